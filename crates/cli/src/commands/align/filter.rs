use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use tolmach_align::{Fault, Filtered, Verdict};
use tolmach_corpus::Bitext;

use super::{Known, Pairs, TextOptions, show_iterations};
use crate::markup::Cell;
use crate::output::{check_outputs, to_file, to_stdout};
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
#[command(after_help = "A row of the list is `line<TAB>fault<TAB>score<TAB>source<TAB>target`.

Example:
  tolmach align filter noisy.fr noisy.en --out clean.fr clean.en > dropped.tsv
  tolmach align filter noisy.fr-en.tsv --dropped dropped.tsv > clean.fr-en.tsv")]
pub struct Filter {
    #[command(flatten)]
    pairs: Pairs,
    /// Write the pairs that are kept to a file a side, or to one with a tab between the sides
    /// [default: standard output]
    #[arg(long, num_args = 1..=2, value_name = "FILE", action = clap::ArgAction::Set)]
    out: Vec<PathBuf>,
    /// List the pairs that are dropped in this file [default: standard output, if --out is given]
    #[arg(long, value_name = "FILE")]
    dropped: Option<PathBuf>,
    /// List every pair, with `kept` in place of a fault
    #[arg(long)]
    list_all: bool,
    /// Drop pairs that score below this [default: what nearly all mismatched pairs score below]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, value_parser = super::finite)]
    threshold: Option<f32>,
    /// Judge by this saved aligner [default: one trained on the corpus]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Start training from this list, with a word and its translation in each row
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    dictionary: Option<PathBuf>,
    #[command(flatten)]
    text: TextOptions,
}

impl Filter {
    pub fn run(mut self) -> Result<()> {
        if self.out == [Path::new("-")] {
            self.out.clear();
        }
        for path in self.out.iter().chain(&self.dropped) {
            ensure!(
                path != Path::new("-"),
                "only all the kept pairs together can go to standard output; name a file"
            );
            ensure!(
                std::path::absolute(path)?.parent().is_some_and(Path::is_dir),
                "{}: its folder does not exist",
                path.display()
            );
        }
        let files = self.pairs.files();
        let inputs = files
            .paths()
            .into_iter()
            .chain(self.model.as_deref())
            .chain(self.dictionary.as_deref());
        check_outputs(self.out.iter().chain(&self.dropped), inputs)?;
        ensure!(
            !self.list_all || self.dropped.is_some() || !self.out.is_empty(),
            "--list-all needs --out or --dropped, or the list has nowhere to go"
        );
        let reporter = Reporter::started("filter");
        let lines = files.read()?;
        let (sides, tokenizing) = (lines.sides(), self.text.choose(&files, &reporter));
        let known = Known::read(
            self.model.as_deref(),
            self.dictionary.as_deref(),
            tokenizing.tokenizers.as_ref(),
        )?;
        let [source, target] = tokenizing.texts(&sides)?;
        known.check_direction([&source, &target])?;
        let filtered = tolmach_align::filter(
            &Bitext::new(source, target)?,
            known.knowledge(),
            self.threshold,
            show_iterations(&reporter),
        )?;
        drop(reporter);

        let kept = || {
            (0..)
                .zip(&filtered.verdicts)
                .filter(|(_, verdict)| verdict.fault.is_none())
                .map(|(pair, _): (usize, _)| pair)
        };
        let both = |out: &mut dyn Write| {
            Ok(kept().try_for_each(|pair| {
                writeln!(out, "{}\t{}", Cell(sides[0][pair]), Cell(sides[1][pair]))
            })?)
        };
        let list = |out: &mut dyn Write| self.write_list(out, &filtered.verdicts, &sides);
        self.dropped.as_ref().map(|path| to_file(path, list)).transpose()?;
        match &self.out[..] {
            [] => to_stdout(both)?,
            [path] => to_file(path, both)?,
            [source, target, ..] => {
                let side = |out: &mut dyn Write, side: usize| {
                    kept()
                        .try_for_each(|pair| writeln!(out, "{}", sides[side][pair]))
                        .and_then(|()| out.flush())
                };
                // Neither file appears until both are written, so they cannot get out of step.
                to_file(source, |out| {
                    side(out, 0)?;
                    to_file(target, |out| Ok(side(out, 1)?))
                })?;
            }
        }
        summarize(&filtered);
        match (&self.dropped, self.out.is_empty()) {
            (None, false) => to_stdout(list)?,
            (None, true) if kept().count() < sides[0].len() => {
                say("note: --dropped FILE lists the pairs that are dropped")
            }
            _ => {}
        }
        Ok(())
    }

    fn write_list(
        &self,
        out: &mut dyn Write,
        verdicts: &[Verdict],
        sides: &[Vec<&str>; 2],
    ) -> Result<()> {
        for (pair, verdict) in verdicts
            .iter()
            .enumerate()
            .filter(|(_, verdict)| self.list_all || verdict.fault.is_some())
        {
            let fault = verdict.fault.map_or("kept".to_owned(), |fault| fault.to_string());
            let score = verdict.score.map_or(String::new(), |score| format!("{score:.4}"));
            writeln!(
                out,
                "{}\t{fault}\t{score}\t{}\t{}",
                pair + 1,
                Cell(sides[0][pair]),
                Cell(sides[1][pair])
            )?;
        }
        Ok(())
    }
}

fn summarize(Filtered { verdicts, threshold }: &Filtered) {
    let mut counts = BTreeMap::new();
    verdicts
        .iter()
        .filter_map(|verdict| verdict.fault)
        .for_each(|fault| *counts.entry(fault).or_insert(0) += 1);
    let dropped: String =
        counts.iter().map(|(fault, count)| format!(", {count} {fault}")).collect();
    say(format_args!(
        "{} pairs: {} kept{dropped}",
        verdicts.len(),
        verdicts.len() - counts.values().sum::<usize>()
    ));
    if counts.get(&Fault::Misaligned).is_some_and(|count| count * 5 > verdicts.len()) {
        say(
            "note: with so much noise, some may be left; if the sides have slipped out of step, `align sentences` mends them",
        );
    }
    match threshold {
        Some(threshold) => say(format_args!("the threshold was {threshold:.3}")),
        None if verdicts.iter().all(|verdict| verdict.fault.is_some()) => {}
        None => say(
            "note: no pair was dropped as misaligned: the corpus is too small to learn from, or mostly out of step. \
             Give --model or --threshold, or use `align sentences`",
        ),
    }
}
