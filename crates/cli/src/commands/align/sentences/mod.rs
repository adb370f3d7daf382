mod documents;
mod formats;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tolmach_align::{Bead, SentenceMethod, align_sentences};
use tolmach_corpus::{BitextFiles, Language, Tokenizer};
use tolmach_pipeline::Event;

use super::{Known, TextOptions};
use crate::output::{check_outputs, to_file, to_stdout};
use crate::progress::{Reporter, say};
use formats::{Aligned, Format, Printer};

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach align sentences book.fr book.en > book.beads
  tolmach align sentences letter.fr.txt letter.en.txt --split --format tmx > letter.tmx
  tolmach align sentences french/ english/ --from fr --to en --format tsv --out aligned/")]
pub struct Sentences {
    /// A document and its translation, a sentence a line, or two folders of files with matching names.
    /// Further pairs may follow, and all learn from each other
    #[arg(value_names = ["SRC", "TGT"], num_args = 2.., required = true)]
    files: Vec<PathBuf>,
    /// Take the documents as running text, and split them into sentences
    #[arg(long)]
    split: bool,
    /// What sentences are matched by
    #[arg(long, value_enum, default_value_t)]
    method: SentenceMethod,
    /// Take the translations of words from this saved aligner
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Start from this list, with a word and its translation in each row
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    dictionary: Option<PathBuf>,
    /// What is printed [default: beads, or tsv with --split]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Follow each bead with a tab and the probability that it is right
    #[arg(long)]
    scores: bool,
    /// Print only the beads with two sides and at least this probability
    #[arg(long, value_name = "P", value_parser = super::probability)]
    min_confidence: Option<f32>,
    /// Write a file for each pair of documents in this folder, named after the source
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    text: TextOptions,
}

fn has_two_sides(bead: &Bead) -> bool {
    !bead.source.is_empty() && !bead.target.is_empty()
}

impl Sentences {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.method != SentenceMethod::Length
                || (self.model.is_none() && self.dictionary.is_none()),
            "--method length looks at no words, so it can use neither --model nor --dictionary"
        );
        let pairs = documents::pair_up(&self.files)?;
        let format = self.format.unwrap_or(if self.split { Format::Tsv } else { Format::Beads });
        let output = |folder: &PathBuf| {
            pairs
                .iter()
                .map(|[source, _]| {
                    folder.join(format!("{}.{}", documents::name(source), format.extension()))
                })
                .collect()
        };
        let outputs: Vec<PathBuf> = self.out.as_ref().map_or(Vec::new(), output);
        check_outputs(
            &outputs,
            pairs
                .as_flattened()
                .iter()
                .chain(&self.model)
                .chain(&self.dictionary)
                .map(PathBuf::as_path),
        )?;

        let reporter = Reporter::started("sentences");
        let tokenizing = self.text.choose(&self.named(&pairs[0]), &reporter);
        ensure!(
            format != Format::Tmx || !tokenizing.languages.contains(&Language::default()),
            "a translation memory must name its languages; give --from and --to"
        );
        let known = Known::read(
            self.model.as_deref(),
            self.dictionary.as_deref(),
            tokenizing.tokenizers.as_ref(),
        )?;
        let splitters = self.split.then(|| tokenizing.languages.each_ref().map(Tokenizer::new));
        let documents = pairs
            .iter()
            .map(|pair| documents::read(pair, splitters.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        let texts = tokenizing.texts(
            &[0, 1].map(|side| documents.iter().flat_map(|document| &document[side]).collect()),
        )?;
        for (side, text) in texts.iter().enumerate() {
            ensure!(text.word_count() > 0, "{} has no text", self.files[side].display());
        }
        known.check_direction(texts.each_ref())?;
        let sizes: Vec<[usize; 2]> =
            documents.iter().map(|document| document.each_ref().map(Vec::len)).collect();
        let report =
            |done: usize, total: usize| reporter.show(Event::Advanced { done, total, detail: "" });
        let mut beads =
            align_sentences(texts.each_ref(), &sizes, self.method, known.knowledge(), report)?;
        drop(reporter);

        let matched = || beads.iter().flatten().filter(|bead| has_two_sides(bead));
        let left = [
            texts[0].len() - matched().map(|bead| bead.source.len()).sum::<usize>(),
            texts[1].len() - matched().map(|bead| bead.target.len()).sum::<usize>(),
        ];
        say(format_args!(
            "{} beads with two sides; {} source and {} target lines have no counterpart",
            matched().count(),
            left[0],
            left[1]
        ));
        if let Some(least) = self.min_confidence {
            beads.iter_mut().for_each(|beads| {
                beads.retain(|bead| has_two_sides(bead) && bead.confidence >= least)
            });
        }
        let aligned: Vec<Aligned> = documents
            .iter()
            .zip(beads)
            .map(|([source, target], beads)| Aligned { sentences: [source, target], beads })
            .collect();
        let printer = Printer { format, languages: &tokenizing.languages, scores: self.scores };
        let Some(folder) = &self.out else {
            return to_stdout(|out| Ok(printer.write(out, &aligned)?));
        };
        std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        outputs
            .iter()
            .zip(aligned.chunks(1))
            .try_for_each(|(path, document)| to_file(path, |out| Ok(printer.write(out, document)?)))
    }

    /// What names the languages: the first documents, or else their folders.
    fn named(&self, first: &[PathBuf; 2]) -> BitextFiles {
        let [source, target] = [0, 1].map(|side| {
            if Language::of_file(&first[side]).is_some() { &first[side] } else { &self.files[side] }
        });
        BitextFiles { source: source.clone(), target: Some(target.clone()) }
    }
}
