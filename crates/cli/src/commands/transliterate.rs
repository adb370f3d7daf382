use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use rayon::prelude::*;
use tolmach_analysis::{Transliterator, from_wx, to_wx};
use tolmach_corpus::{Dictionary, Language, Tokenizer, is_protected, normalize, normalize_hindi};
use tolmach_store::Stored;
use tolmach_translator::Model;

use crate::markup::Cell;
use crate::output::{map_lines, to_stdout};
use crate::progress::say;

#[derive(Debug, Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    after_help = "Example:
  tolmach transliterate train names.en-hi.tsv --out en-hi.names
  echo Shimla | tolmach transliterate en-hi.names
  echo namaswe | tolmach transliterate convert from-wx"
)]
pub struct Transliterate {
    #[command(subcommand)]
    task: Option<Task>,
    /// A file from `transliterate train`, or a model that has mined its corpus for names
    #[arg(required = true)]
    model: Option<PathBuf>,
    /// The text. Each word in it is transliterated
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Take each line as one name, and print it and its N best spellings, between tabs
    #[arg(long, value_name = "N")]
    n_best: Option<NonZeroU8>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Conversion {
    /// Devanagari to WX notation
    ToWx,
    /// WX notation to Devanagari
    FromWx,
    /// Hindi to NFC, with ASCII digits, no joiners, and the nukta and the danda in their usual forms
    Hindi,
}

#[derive(Debug, Subcommand)]
enum Task {
    /// Train on a list of words and their transliterations
    #[command(
        after_help = "Example:\n  tolmach transliterate train names.en-hi.tsv --out en-hi.names"
    )]
    Train {
        /// The list, in any form that a dictionary can have
        list: PathBuf,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// The list has other translations too, so find the transliterations among them
        #[arg(long)]
        mine: bool,
    },
    /// Print how often the first spelling, and one of the first five, is in a list
    #[command(after_help = "Example:\n  tolmach transliterate eval en-hi.names test.en-hi.tsv")]
    Eval {
        /// A file from `transliterate train`, or a model
        model: PathBuf,
        /// The list
        list: PathBuf,
    },
    /// Convert by fixed rules
    #[command(after_help = "Example:\n  echo नमस्ते | tolmach transliterate convert to-wx")]
    Convert {
        /// How
        conversion: Conversion,
        /// The text
        #[arg(default_value = "-")]
        file: PathBuf,
    },
}

fn open(path: &Path) -> Result<Transliterator> {
    match path.is_dir() {
        true => Model::open(path)?.parts.names.with_context(|| {
            format!("{} does not transliterate; train it with `--with names`", path.display())
        }),
        false => Ok(Transliterator::open(path)?),
    }
}

impl Task {
    fn run(self) -> Result<()> {
        match self {
            Task::Train { list, out, mine } => {
                tolmach_store::check_replaceable(&out)?;
                let list = Dictionary::read(&list)?;
                let pairs: Vec<[&str; 2]> = list.entries().collect();
                let trained = if mine {
                    Transliterator::train(&[], &pairs)
                } else {
                    Transliterator::train(&pairs, &[])
                }?;
                trained.save(&out)?;
                say(format_args!(
                    "trained {} on {} pairs of words",
                    out.display(),
                    trained.pairs()
                ));
                Ok(())
            }
            Task::Eval { model, list } => {
                let (model, list, mut right) =
                    (open(&model)?, Dictionary::read(&list)?, BTreeMap::new());
                list.entries().for_each(|[word, spelling]| {
                    right
                        .entry(word)
                        .or_insert_with(Vec::new)
                        .push(normalize(spelling).to_lowercase())
                });
                let rank = |(word, right): (&&str, &Vec<String>)| {
                    model
                        .transliterate(word, 5)
                        .iter()
                        .position(|spelling| right.contains(&spelling.text.to_lowercase()))
                };
                let ranks: Vec<usize> = right.par_iter().filter_map(rank).collect();
                let [first, five] = [1, 5].map(|most| {
                    100.0 * ranks.iter().filter(|&&rank| rank < most).count() as f64
                        / right.len().max(1) as f64
                });
                to_stdout(|out| {
                    Ok(writeln!(
                        out,
                        "{} words, {first:.1}% right at the first try, {five:.1}% within five",
                        right.len()
                    )?)
                })
            }
            Task::Convert { conversion: Conversion::ToWx, file } => map_lines(&file, to_wx),
            Task::Convert { conversion: Conversion::FromWx, file } => map_lines(&file, from_wx),
            Task::Convert { conversion: Conversion::Hindi, file } => {
                map_lines(&file, normalize_hindi)
            }
        }
    }
}

impl Transliterate {
    pub fn run(self) -> Result<()> {
        if let Some(task) = self.task {
            return task.run();
        }
        let (model, tokenizer) =
            (open(&self.model.context("expected a model")?)?, Tokenizer::new(&Language::default()));
        map_lines(&self.file, |line| {
            if let Some(most) = self.n_best {
                let spellings = model.transliterate(line.trim(), most.get().into());
                let cells = [line.trim()]
                    .into_iter()
                    .chain(spellings.iter().map(|spelling| &*spelling.text));
                return cells.map(|cell| Cell(cell).to_string()).collect::<Vec<_>>().join("\t");
            }
            let (mut text, mut copied) = (String::new(), 0);
            for token in tokenizer.tokenize(line).iter().filter(|token| !is_protected(&token.text))
            {
                if let Some(best) = model.transliterate(&token.text, 1).first() {
                    text.extend([
                        &line[copied.min(token.span.start)..token.span.start],
                        &best.text,
                    ]);
                    copied = token.span.end;
                }
            }
            text + &line[copied..]
        })
    }
}
