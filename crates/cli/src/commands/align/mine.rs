use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use tolmach_align::{DEFAULT_MARGIN, Mined};
use tolmach_corpus::{BitextFiles, read_together};

use super::{Known, TextOptions};
use crate::markup::Cell;
use crate::output::to_stdout;
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
#[command(after_help = "Each row is `source<TAB>target`, ready to train on.

Example:\n  tolmach align mine news.fr news.en --model fr-en.aligner > mined.fr-en.tsv")]
pub struct Mine {
    /// Source sentences, one a line, in any order
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Target sentences
    #[arg(value_name = "TGT")]
    target: PathBuf,
    /// A file from `align words --save`, best trained on the output of `tolmach tokenize`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// By how much two sentences must match better than with any other. More gives fewer, surer pairs
    #[arg(long, value_name = "M", default_value_t = DEFAULT_MARGIN, allow_negative_numbers = true, value_parser = super::finite)]
    margin: f32,
    /// Add three cells to each row: the margin, and the two line numbers from 1
    #[arg(long)]
    scores: bool,
    #[command(flatten)]
    text: TextOptions,
}

impl Mine {
    pub fn run(self) -> Result<()> {
        let known = Known::read(Some(&self.model), None, None)?;
        let reporter = Reporter::started("mine");
        let lines = read_together(&[&self.source, &self.target], 2, &Default::default())?;
        let sides = [lines[0].to_vec(), lines[1].to_vec()];
        let files = BitextFiles { source: self.source, target: Some(self.target) };
        let [source, target] = self.text.choose(&files, &reporter).texts(&sides)?;
        known.check_direction([&source, &target])?;
        let mined = tolmach_align::mine(
            known.0.as_ref().context("no aligner")?,
            &source,
            &target,
            self.margin,
        );
        drop(reporter);
        say(format_args!(
            "{} pairs among {} and {} sentences",
            mined.len(),
            source.len(),
            target.len()
        ));
        to_stdout(|out| {
            for Mined { source, target, margin } in mined {
                let more = if self.scores {
                    format!("\t{margin:.4}\t{}\t{}", source + 1, target + 1)
                } else {
                    String::new()
                };
                writeln!(out, "{}\t{}{more}", Cell(sides[0][source]), Cell(sides[1][target]))?;
            }
            Ok(())
        })
    }
}
