use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use tolmach_corpus::{Escaping, LineReader, Lines, Text};
use tolmach_lm::{LanguageModel, SentenceScore, Settings};
use tolmach_pipeline::{Event, describe_fallbacks};
use tolmach_store::Stored;
use tolmach_translator::Model;

use super::resources::MemoryOptions;
use crate::output::{each_group, to_stdout};
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
pub struct Compact {
    /// Keep the language model in a fifth of the space, with 8-bit scores and slower queries
    #[arg(long)]
    pub compact: bool,
}

impl Compact {
    pub fn apply(&self, lm: LanguageModel) -> LanguageModel {
        if self.compact { lm.to_compact() } else { lm }
    }
}

#[derive(Debug, Args)]
pub struct LmOptions {
    /// The length of the longest n-grams, from 1 to 7
    #[arg(long, value_name = "N", default_value_t = Settings::default().order)]
    order: usize,
    /// Leave out n-grams seen no more often than this, for each order: 0,0,1 drops those of three words
    /// or more that are seen once
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    prune_ngrams: Vec<u32>,
    #[command(flatten)]
    compact: Compact,
}

impl LmOptions {
    pub fn settings(self) -> Settings {
        Settings { order: self.order, prune: self.prune_ngrams, compact: self.compact.compact }
    }
}

#[derive(Debug, Subcommand)]
#[command(
    after_help = "Example:\n  tolmach lm train text.en --out en.lm\n  tolmach lm score en.lm test.en"
)]
pub enum Lm {
    /// Estimate an interpolated modified Kneser-Ney model from tokenised text
    #[command(
        after_help = "Example:\n  tolmach tokenize text.en | tolmach lm train --order 4 --out en.lm"
    )]
    Train {
        /// Tokens between spaces, a sentence a line
        #[arg(default_value = "-")]
        text: PathBuf,
        /// The file to write
        #[arg(long, value_name = "LM")]
        out: PathBuf,
        #[command(flatten)]
        options: LmOptions,
        #[command(flatten)]
        memory: MemoryOptions,
    },
    /// Make a table of an ARPA file
    #[command(after_help = "Example:\n  tolmach lm import en.arpa.gz --out en.lm")]
    Import {
        /// The ARPA file, plain or compressed
        #[arg(default_value = "-")]
        arpa: PathBuf,
        /// The file to write
        #[arg(long, value_name = "LM")]
        out: PathBuf,
        #[command(flatten)]
        compact: Compact,
    },
    /// Print a language model in ARPA format
    #[command(after_help = "Example:\n  tolmach lm export en.lm > en.arpa")]
    Export {
        /// A language model, or a model's folder
        lm: PathBuf,
    },
    /// Print `log10 probability<TAB>unknown words` for each line, and the perplexity on standard error
    #[command(after_help = "Example:\n  echo \"the train is late\" | tolmach lm score en.lm")]
    Score {
        /// A language model, or a model's folder
        lm: PathBuf,
        /// Tokens between spaces, a sentence a line
        #[arg(default_value = "-")]
        text: PathBuf,
    },
}

impl Lm {
    pub fn run(self) -> Result<()> {
        match self {
            Lm::Train { text, out, options, memory } => {
                train(&text, &options.settings(), memory, &out)
            }
            Lm::Import { arpa, out, compact } => {
                tolmach_store::check_replaceable(&out)?;
                let _reporter = Reporter::started("import");
                Ok(compact.apply(LanguageModel::read_arpa(LineReader::open(&arpa)?)?).save(out)?)
            }
            Lm::Export { lm } => to_stdout(|out| Ok(open(&lm)?.write_arpa(out, Escaping::Marks)?)),
            Lm::Score { lm, text } => score(&open(&lm)?, &text),
        }
    }
}

/// A language model, or the first of a model's folder.
pub fn open(path: &Path) -> Result<LanguageModel> {
    Ok(if path.is_dir() {
        super::inspect::first_table(Model::open(path)?.tables.lms)
    } else {
        LanguageModel::open(path)?
    })
}

fn train(text: &Path, settings: &Settings, memory: MemoryOptions, out: &Path) -> Result<()> {
    settings.check()?;
    tolmach_store::check_replaceable(out)?;
    let executor = memory.executor(out)?;
    let budget = &executor.budget;
    let text = Text::from_files([&Lines::read_within(text, budget)?], None, budget)?;
    let reporter = Reporter::started("lm");
    let estimate = tolmach_lm::estimate_on(&text, settings, None, &executor)?;
    describe_fallbacks(&estimate.discounts).inspect(|note| reporter.show(Event::Note(note)));
    estimate.model.save(out)?;
    drop(reporter);
    for (order, (count, discounts)) in
        (1..).zip(estimate.model.counts().iter().zip(&estimate.discounts))
    {
        let [one, two, more] = discounts.amounts;
        say(format_args!("{count} {order}-grams, discounts {one:.4} {two:.4} {more:.4}"));
    }
    Ok(())
}

fn score(lm: &LanguageModel, text: &Path) -> Result<()> {
    /// Enough that the model's busy parts stay cached while each order is looked up.
    const LINES_PER_BATCH: usize = 8192;
    let mut total = SentenceScore::default();
    to_stdout(|out| {
        each_group(
            text,
            out,
            LINES_PER_BATCH,
            |_, lines| lm.score_lines(lines),
            |out, score| {
                total.add(&score);
                writeln!(out, "{:.6}\t{}", score.log10, score.unknown)
            },
        )
    })?;
    if total.tokens > 0 {
        let SentenceScore { tokens, unknown, .. } = total;
        say(format_args!(
            "perplexity {:.4}, or {:.4} without unknown words; {tokens} tokens, {unknown} unknown",
            total.perplexity(),
            total.perplexity_of_known()
        ));
    }
    Ok(())
}
