use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use tolmach_align::{
    Aligned, Aligner, Link, MAX_LENGTH, Method, Settings, Symmetrization, format_links,
    is_alignable,
};
use tolmach_corpus::{Bitext, PairReader, Text};
use tolmach_pipeline::Event;
use tolmach_store::Stored;

use super::{Known, Pairs, show_iterations};
use crate::output::to_stdout;
use crate::progress::Reporter;

#[derive(Debug, Args)]
pub struct AlignOptions {
    /// The alignment model [default: backoff]
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// How the links of the two directions are combined [default: attach; in train, grow-diag-final-and]
    #[arg(long, value_enum, value_name = "HOW")]
    symmetrize: Option<Symmetrization>,
    /// Iterations of EM for each model [default: 3]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    /// The probability of the empty word in backoff. Less gives more links [default: 0.2; in train, 0.06]
    #[arg(long, value_name = "P")]
    empty: Option<f32>,
    /// Train each direction of model1, model2 or hmm on its own, by plain EM
    #[arg(long, requires = "method")]
    no_agreement: bool,
}

impl AlignOptions {
    /// `defaults`, with the options that are given.
    pub fn settings(&self, defaults: Settings) -> Settings {
        Settings {
            method: self.method.unwrap_or(defaults.method),
            iterations: self.iterations.unwrap_or(defaults.iterations),
            agreement: !self.no_agreement,
            empty: self.empty.unwrap_or(defaults.empty),
            symmetrize: self.symmetrize.unwrap_or(defaults.symmetrize),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    /// i-j for each link, with source and target positions from 0
    #[default]
    Links,
    /// For each target word, its source position from 1, or 0 for the empty word
    Vector,
    /// An object with each link's probability, and the pair's score
    Json,
}

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach align words corpus.fr corpus.en --save fr-en.aligner > links.txt
  echo 'la gare ||| the station' | tolmach align words --model fr-en.aligner
  tolmach align words more.fr more.en --model fr-en.aligner --save updated.aligner")]
pub struct Words {
    #[command(flatten)]
    pairs: Pairs,
    /// Keep the trained aligner in this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Use this saved aligner, and do not train. With --save, update it with the pairs first
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Start training from this list, with a word and its translation in each row
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    /// What is printed for each pair
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Follow each line with a tab and the pair's score. Translations mostly score above 0
    #[arg(long, conflicts_with = "json")]
    scores: bool,
    #[command(flatten)]
    options: AlignOptions,
}

#[derive(serde::Serialize)]
struct JsonLink {
    source: u32,
    target: u32,
    probability: f32,
}

#[derive(serde::Serialize)]
struct JsonPair {
    links: Vec<JsonLink>,
    score: Option<f32>,
}

impl Words {
    pub fn run(self) -> Result<()> {
        self.save.as_deref().map(tolmach_store::check_replaceable).transpose()?;
        let mut known = Known::read(self.model.as_deref(), self.dictionary.as_deref(), None)?;
        if let Some(aligner) = &mut known.0 {
            aligner.symmetrize = self.options.symmetrize.unwrap_or(aligner.symmetrize);
        }
        let settings =
            self.options.settings(known.0.as_ref().map(Aligner::settings).unwrap_or_default());
        settings.check()?;
        ensure!(
            self.options.empty.is_none() || settings.method == Method::Backoff,
            "--empty is for --method backoff"
        );
        let saved = known.0.as_ref().filter(|_| self.save.is_none());
        if let Some(aligner) = saved {
            let AlignOptions { method, iterations, empty, .. } = self.options;
            let trains = self.dictionary.is_some()
                || method.is_some()
                || iterations.is_some()
                || empty.is_some();
            ensure!(
                !trains,
                "--dictionary, --method, --iterations and --empty are for training; add --save to update the aligner"
            );
            if !self.pairs.files().paths().iter().all(|path| path.is_file()) {
                return self.answer_as_they_come(aligner, &known);
            }
        }

        let bitext = {
            let lines = self.pairs.files().read()?;
            let [source, target] = lines.sides();
            Bitext::from_tokens(&source, &target)?
        };
        known.check_direction([bitext.source(), bitext.target()])?;
        let reporter = Reporter::started("align");
        self.note_unfit(&bitext, saved.is_none(), &reporter)?;
        let aligner = match saved {
            Some(aligner) => aligner.clone(),
            None => {
                Aligner::train(&bitext, &settings, known.knowledge(), show_iterations(&reporter))?
            }
        };
        self.save.as_ref().map(|path| aligner.save(path)).transpose()?;
        let lines = aligner
            .align_each(&bitext, |pair, aligned| self.line(&aligned, bitext.lengths(pair)[1]));
        drop(reporter);
        to_stdout(|out| write_lines(out, &lines))
    }

    fn note_unfit(&self, bitext: &Bitext, trains: bool, reporter: &Reporter) -> Result<()> {
        let unfit: Vec<usize> =
            (0..bitext.len()).filter(|&pair| !is_alignable(bitext.lengths(pair))).collect();
        let why = format!("an empty side or more than {MAX_LENGTH} tokens");
        ensure!(
            !trains || unfit.len() < bitext.len(),
            "{}: every pair has {why}",
            self.pairs.files()
        );
        if let Some(first) = unfit.first() {
            reporter.show(Event::Note(&format!(
                "pairs with {why} get no links: {} in all, the first on line {}",
                unfit.len(),
                first + 1
            )));
        }
        Ok(())
    }

    fn answer_as_they_come(&self, aligner: &Aligner, known: &Known) -> Result<()> {
        let mut reader = PairReader::open(&self.pairs.files())?;
        let answer = |[source, target]: &[String; 2]| {
            let target = target.split_ascii_whitespace();
            self.line(
                &aligner.align(source.split_ascii_whitespace(), target.clone()),
                target.count(),
            )
        };
        to_stdout(|out| {
            let mut is_first = true;
            while let Some(pairs) = reader.next_batch()? {
                if std::mem::take(&mut is_first) {
                    let [source, target] = [0, 1].map(|side| {
                        Text::from_tokens(
                            &pairs.iter().take(100).map(|pair| &pair[side]).collect::<Vec<_>>(),
                        )
                    });
                    known.check_direction([&source?, &target?])?;
                }
                write_lines(out, &pairs.par_iter().map(answer).collect::<Vec<_>>())?;
                out.flush()?;
            }
            Ok(())
        })
    }

    fn line(&self, aligned: &Aligned, target_words: usize) -> String {
        let rounded = |number: f32| (number * 1e4).round() / 1e4;
        let line = match if self.json { Format::Json } else { self.format } {
            Format::Links => {
                format_links(&aligned.links.iter().map(|&(link, _)| link).collect::<Vec<_>>())
            }
            Format::Vector => aligned
                .vector(target_words)
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(" "),
            Format::Json => {
                let link = |&(Link { source, target }, probability): &(Link, f32)| JsonLink {
                    source,
                    target,
                    probability: rounded(probability),
                };
                let pair = JsonPair {
                    links: aligned.links.iter().map(link).collect(),
                    score: aligned.score.map(rounded),
                };
                return serde_json::to_string(&pair).expect("numbers can be written");
            }
        };
        match aligned.score.filter(|_| self.scores) {
            Some(score) => format!("{line}\t{score:.4}"),
            None => line,
        }
    }
}

fn write_lines(out: &mut dyn Write, lines: &[String]) -> Result<()> {
    Ok(lines.iter().try_for_each(|line| writeln!(out, "{line}"))?)
}
