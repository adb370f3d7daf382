use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use rayon::prelude::*;
use tolmach_analysis::{Accuracy, Analyzer, Annotator, Induced, Sentence, Word};
use tolmach_corpus::{Language, Lines, Text, Token, Tokenizer, display_name, split_tokens};
use tolmach_pipeline::Treebanks;
use tolmach_store::Stored;
use tolmach_translator::Model;

use crate::markup::Cell;
use crate::output::{each_line, to_stdout};
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    after_help = "Example:
  tolmach analyze train en_ewt-ud-train.conllu --out en.analyzer
  echo \"The trains didn't stop.\" | tolmach analyze en.analyzer --lang en"
)]
pub struct Analyze {
    #[command(subcommand)]
    task: Option<Task>,
    /// A file from `analyze train` or `analyze induce`, or a model that analyses its source
    #[arg(required = true)]
    analyzer: Option<PathBuf>,
    /// The text, a sentence a line. Of a .conllu file, the words are kept and analysed anew
    #[arg(default_value = "-")]
    file: PathBuf,
    /// What to print
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
    /// Take the text as CoNLL-U, whatever its name
    #[arg(long, conflicts_with = "tokenized")]
    conllu: bool,
    #[command(flatten)]
    text: TextOptions,
}

#[derive(Debug, Args)]
struct TextOptions {
    /// Take the text as tokens between spaces
    #[arg(long)]
    tokenized: bool,
    /// The text's language, for its tokens [default: from the file's name, or else general rules]
    #[arg(long, short, value_name = "LANG", alias = "language")]
    lang: Option<Language>,
}

impl TextOptions {
    fn tokenizer(&self, file: &Path) -> Option<Tokenizer> {
        let language = self.lang.clone().or_else(|| Language::of_file(file)).unwrap_or_default();
        (!self.tokenized).then(|| Tokenizer::new(&language))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
enum Format {
    /// Ten fields for each word, and a blank line after each sentence
    #[default]
    Conllu,
    /// A line for each sentence, of surface|lemma|tag|features
    Factors,
    /// Every reading of each word: form, lemma, tags, features, and its count in the treebank
    Readings,
}

#[derive(Debug, Subcommand)]
enum Task {
    /// Train a tagger, lemmatiser and parser on CoNLL-U
    #[command(
        after_help = "Example:\n  tolmach analyze train en_ewt-ud-train.conllu --out en.analyzer"
    )]
    Train {
        /// The treebank's files
        #[arg(required = true)]
        treebanks: Vec<PathBuf>,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Find word classes and stems in plain text, for a language without a treebank
    #[command(after_help = "Example:\n  tolmach analyze induce corpus.mr --out mr.analyzer")]
    Induce {
        /// The text
        file: PathBuf,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// How many classes
        #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(2..=1000))]
        classes: u16,
        #[command(flatten)]
        text: TextOptions,
    },
    /// Print how often an analyser agrees with a treebank, given its words
    #[command(
        override_usage = "tolmach analyze eval <ANALYZER> <TREEBANK>...\n       tolmach analyze eval --folds <N> <TREEBANK>...",
        after_help = "Example:\n  tolmach analyze eval en.analyzer en_ewt-ud-test.conllu"
    )]
    Eval {
        /// The analyser, and the treebank's files
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Take no analyser: cut the treebank into this many parts, and test each on one of the rest
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..))]
        folds: Option<u8>,
    },
}

fn open(path: &Path) -> Result<Annotator> {
    if path.is_dir() {
        return Model::open(path)?
            .parts
            .annotator
            .with_context(|| format!("{} does not analyse its source", path.display()));
    }
    let reader = tolmach_store::Reader::open(path)?;
    Ok(match reader.summary().kind {
        kind if kind == Induced::KIND.name => Annotator::Induced(reader.parse::<Induced>()?.into()),
        _ => Annotator::Trained(reader.parse::<Analyzer>()?.into()),
    })
}

impl Task {
    fn run(self) -> Result<()> {
        match self {
            Task::Train { treebanks, out } => {
                tolmach_store::check_replaceable(&out)?;
                let (files, reporter) =
                    (Treebanks::read(&treebanks)?, Reporter::started("analyze"));
                let sentences = files.sentences()?;
                let analyzer = Analyzer::train(&sentences)?;
                analyzer.save(&out)?;
                drop(reporter);
                let parser =
                    if analyzer.can_parse() { "" } else { "; with no trees, it has no parser" };
                say(format_args!(
                    "trained {} on {} sentences{parser}",
                    out.display(),
                    sentences.len()
                ));
            }
            Task::Induce { file, out, classes, text } => {
                tolmach_store::check_replaceable(&out)?;
                let text = Text::from_files(
                    [&Lines::read(&file)?],
                    text.tokenizer(&file).as_ref(),
                    &Default::default(),
                )?;
                Induced::train(&text, [], classes.into()).save(&out)?;
            }
            Task::Eval { files, folds } => {
                let accuracy = match folds {
                    Some(folds) => Accuracy::by_cross_validation(
                        &Treebanks::read(&files)?.sentences()?,
                        folds.into(),
                    )?,
                    None => {
                        ensure!(files.len() > 1, "expected an analyser and a treebank, or --folds");
                        Accuracy::of(
                            &Analyzer::open(&files[0])?,
                            &Treebanks::read(&files[1..])?.sentences()?,
                        )
                    }
                };
                to_stdout(|out| Ok(writeln!(out, "{accuracy}")?))?;
            }
        }
        Ok(())
    }
}

impl Format {
    fn print<'a>(self, annotator: &'a Annotator, mut sentence: Sentence<'a>) -> String {
        if self == Format::Readings {
            let row = |(word, count): (Word, usize)| {
                let Word { form, lemma, tag, fine_tag, features, .. } = &word;
                [*form, lemma, tag, fine_tag, features]
                    .map(|cell| Cell(cell).to_string())
                    .join("\t")
                    + &format!("\t{count}\n")
            };
            return sentence
                .words
                .iter()
                .flat_map(|word| annotator.readings(word.form))
                .map(row)
                .collect::<String>()
                + "\n";
        }
        let analyzed = annotator.analyze(&sentence.forms(), self == Format::Conllu);
        sentence
            .words
            .iter_mut()
            .zip(analyzed)
            .for_each(|(word, new)| *word = Word { misc: word.misc, ..new });
        match self {
            Format::Factors => {
                sentence.words.iter().map(Word::factored).collect::<Vec<_>>().join(" ") + "\n"
            }
            // CoNLL-U has no empty sentence.
            _ if sentence.words.is_empty() => String::new(),
            _ => sentence.to_string(),
        }
    }
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        if let Some(task) = self.task {
            return task.run();
        }
        let annotator = open(&self.analyzer.context("expected an analyser")?)?;
        if self.conllu
            || display_name(&self.file)
                .to_lowercase()
                .split('.')
                .skip(1)
                .any(|ending| ending == "conllu")
        {
            let files = Treebanks::read(&[self.file])?;
            let printed: Vec<String> = files
                .sentences()?
                .into_par_iter()
                .map(|one| self.format.print(&annotator, one))
                .collect();
            return to_stdout(|out| {
                Ok(printed.iter().try_for_each(|text| out.write_all(text.as_bytes()))?)
            });
        }
        let tokenizer = self.text.tokenizer(&self.file);
        let answer = |index: usize, line: &str| {
            let tokens: Vec<Token> = tokenizer
                .as_ref()
                .map_or_else(|| split_tokens(line).collect(), |rules| rules.tokenize(line));
            let mut sentence = match &annotator {
                Annotator::Trained(analyzer) if tokenizer.is_some() => {
                    analyzer.words_of(line, &tokens)
                }
                _ => Sentence {
                    words: tokens.iter().map(|token| Word::new(&token.text)).collect(),
                    ..Sentence::default()
                },
            };
            let text = tolmach_corpus::normalize(line)
                .split(|c: char| c.is_whitespace() || c.is_control())
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" ");
            sentence.comments = vec![
                format!("# sent_id = {}", index + 1).into(),
                format!("# text = {text}").into(),
            ];
            self.format.print(&annotator, sentence)
        };
        to_stdout(|out| {
            each_line(&self.file, out, answer, |out: &mut dyn Write, text| {
                out.write_all(text.as_bytes())
            })
        })
    }
}
