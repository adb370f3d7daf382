pub mod habits;
mod inputs;
mod options;
pub mod print;
mod warnings;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use rayon::prelude::*;
use tolmach_eval::mteval::{Entities, Table};
use tolmach_eval::{MetricName, Metrics, Scoreboard, Tokenization};
use tolmach_pipeline::Translations;

use crate::output::{check_outputs, to_file, to_stdout};
use inputs::Inputs;
use options::{MetricOptions, ResamplingOptions};
use print::{Format, Printer};
use warnings::Signs;

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach score test.out --ref test.en
  tolmach translate en-zh test.en | tolmach score --ref test.zh -l en-zh -b
  tolmach score old.txt new.txt --ref ref.A --ref ref.B -m bleu chrf ter --paired-bs --report report.html
  tolmach score system.sgm --ref ref.sgm --format mteval --lowercase")]
pub struct Score {
    #[command(flatten)]
    inputs: Inputs,
    /// The metrics, between commas or spaces [default: bleu,chrf, and bleu with -b or --sentence-level]
    #[arg(
        short,
        long,
        alias = "metrics",
        value_name = "NAME",
        value_delimiter = ',',
        ignore_case = true
    )]
    metric: Vec<MetricName>,
    /// Score each line, as it arrives [alias: -sl]
    #[arg(long, conflicts_with_all = ["confidence", "paired_bs", "paired_ar", "report"])]
    sentence_level: bool,
    /// Also write a page that compares the systems
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Give no warning about the text
    #[arg(short = 'q', long, alias = "quiet")]
    force: bool,
    #[command(flatten, next_help_heading = "Output")]
    printer: Printer,
    #[command(flatten, next_help_heading = "Significance")]
    resampling: ResamplingOptions,
    #[command(flatten, next_help_heading = "Metrics")]
    options: MetricOptions,
}

impl Score {
    fn metric_names(&self) -> Vec<MetricName> {
        match &self.metric[..] {
            [] if self.printer.format() == Format::Mteval => {
                vec![MetricName::Nist, MetricName::Bleu]
            }
            [] if self.printer.score_only || self.sentence_level => vec![MetricName::Bleu],
            [] => vec![MetricName::Bleu, MetricName::Chrf],
            chosen => chosen.to_vec(),
        }
    }

    fn check(&self) -> Result<()> {
        let (format, resamples) =
            (self.printer.format(), self.resampling.resampling(false).is_some());
        ensure!(
            !self.sentence_level || matches!(format, Format::Text | Format::Json),
            "the scores of sentences are printed as text or JSON"
        );
        ensure!(
            format != Format::Mteval || !resamples && self.metric.is_empty(),
            "mteval's table has NIST and BLEU alone, without significance; for that, use -m nist bleu"
        );
        check_outputs(&self.report, self.inputs.paths())
    }

    pub fn run(self) -> Result<()> {
        self.check()?;
        let (tokenization, chosen) = (self.options.tokenization()?, self.metric_names());
        let metrics = self.options.metrics(tokenization, self.sentence_level)?;
        let resampling = self.resampling.resampling(false);
        let is_mteval = self.printer.format() == Format::Mteval;
        let decodes_itself = is_mteval && metrics.bleu.tokenization == Tokenization::V13a;
        let entities =
            if decodes_itself && self.report.is_none() { Entities::Keep } else { Entities::Decode };
        let whole = self.report.is_some() || chosen.contains(&MetricName::Nist);
        let keeps = self.sentence_level || resampling.is_some() || self.report.is_some();

        let (mut board, mut names, mut signs, mut done) = (None, Vec::new(), Signs::default(), 0);
        to_stdout(|out| {
            self.inputs.read(whole, entities, |batch| {
                ensure!(
                    batch.names.len() > 1 || !self.resampling.is_paired(),
                    "a paired test compares systems with the first, so it needs at least two"
                );
                signs.add(batch);
                names.clone_from(&batch.names);
                if is_mteval {
                    print_mteval(out, batch, &metrics)?;
                }
                if is_mteval && self.report.is_none() {
                    return Ok(());
                }
                let board = board.get_or_insert_with(|| {
                    let each = chosen.iter().map(|&name| metrics.get(name, &batch.references));
                    let board = Scoreboard::new(each.collect(), names.len());
                    if keeps { board.keeping_sentences() } else { board }
                });
                board.add(&batch.references, &batch.systems)?;
                if self.sentence_level {
                    self.print_sentences(out, &names, board, done)?;
                    done += board.sentences();
                    board.clear();
                }
                if let (Some(path), Some(resampling)) =
                    (&self.report, self.resampling.resampling(true))
                {
                    let page = batch.page(board, &board.resample(&resampling)?, metrics.bleu)?;
                    to_file(path, |file| Ok(file.write_all(page.as_bytes())?))?;
                }
                Ok(())
            })?;
            if !self.force && tokenization != Some(Tokenization::None) {
                let splits = [MetricName::Bleu, MetricName::Nist, MetricName::Wer];
                signs.tell(
                    &names,
                    tokenization.is_none() && splits.iter().any(|name| chosen.contains(name)),
                );
            }
            match board.filter(|_| !is_mteval) {
                Some(_) if self.sentence_level && self.printer.format() == Format::Json => {
                    writeln!(out, "]")?
                }
                Some(board) if !self.sentence_level => {
                    let scores =
                        resampling.map_or(Ok(board.scores()), |how| board.resample(&how))?;
                    self.printer.corpus(out, &names, &scores)?;
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn print_sentences(
        &self,
        out: &mut dyn Write,
        names: &[String],
        board: &Scoreboard,
        done: usize,
    ) -> Result<()> {
        let each = (0..board.sentences()).into_par_iter().with_min_len(64);
        let each = each.map(|index| self.printer.sentence(names, board, index, done + index + 1));
        for text in each.collect::<Vec<_>>() {
            out.write_all(text?.as_bytes())?;
        }
        Ok(out.flush()?)
    }
}

fn print_mteval(
    out: &mut dyn Write,
    batch: &Translations,
    Metrics { bleu, .. }: &Metrics,
) -> Result<()> {
    let Translations { references, names, systems, .. } = batch;
    let table = Table::new(bleu.tokenization, bleu.lowercase, references, names, systems)?;
    Ok(write!(out, "{}\n\n{table}", table.signature)?)
}
