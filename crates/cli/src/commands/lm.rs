use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use tolmach_corpus::{Lines, Text};
use tolmach_lm::{LanguageModel, SentenceScore};
use tolmach_pipeline::{Event, LmSettings, describe_fallbacks};
use tolmach_store::Stored;
use tolmach_translator::Model;

use crate::output::{each_line, to_stdout};
use crate::progress::{Reporter, say};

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
        /// The length of the longest n-grams, from 1 to 7
        #[arg(long, value_name = "N", default_value_t = LmSettings::default().order)]
        order: usize,
        /// The file to write
        #[arg(long, value_name = "LM")]
        out: PathBuf,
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
            Lm::Train { text, order, out } => train(&text, order, &out),
            Lm::Score { lm, text } => score(
                &if lm.is_dir() { Model::open(lm)?.lm } else { LanguageModel::open(lm)? },
                &text,
            ),
        }
    }
}

fn train(text: &Path, order: usize, out: &Path) -> Result<()> {
    tolmach_lm::check_order(order)?;
    tolmach_store::check_replaceable(out)?;
    let text = Text::from_tokens(&Lines::read(text)?.to_vec())?;
    let reporter = Reporter::started("lm");
    let estimate = tolmach_lm::estimate(&text, order)?;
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
    let mut total = SentenceScore::default();
    to_stdout(|out| {
        each_line(
            text,
            out,
            |_, line| lm.score_sentence(line.split_ascii_whitespace()),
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
