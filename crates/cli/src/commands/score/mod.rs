pub mod habits;
mod inputs;
mod options;
pub mod print;
mod warnings;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use tolmach_eval::mteval::{Entities, Table};
use tolmach_eval::{MetricName, Metrics, Scoreboard, Smoothing, Tokenization};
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

    pub fn run(self) -> Result<()> {
        crate::use_small_pages();
        check_outputs(&self.report, self.inputs.paths())?;
        let tokenization = self.options.tokenization()?;
        let metrics = self.options.metrics(tokenization, self.sentence_level)?;
        let job = Job { command: &self, chosen: self.metric_names(), metrics, tokenization };
        to_stdout(|out| match self.printer.format() {
            Format::Mteval => job.mteval(out),
            _ if self.sentence_level => job.sentences(out),
            _ => job.corpus(out),
        })
    }
}

struct Job<'a> {
    command: &'a Score,
    chosen: Vec<MetricName>,
    metrics: Metrics,
    tokenization: Option<Tokenization>,
}

impl Job<'_> {
    /// Gives `take` the lines a batch at a time, and then warns of what it saw. Gives the systems' names.
    fn read(
        &self,
        entities: Entities,
        mut take: impl FnMut(&Translations) -> Result<()>,
    ) -> Result<Vec<String>> {
        let whole = self.command.report.is_some() || self.chosen.contains(&MetricName::Nist);
        let (mut names, mut signs) = (Vec::new(), Signs::default());
        self.command.inputs.read(whole, entities, |batch| {
            signs.add(batch);
            names.clone_from(&batch.names);
            take(batch)
        })?;
        if !self.command.force {
            signs.tell(&names, &self.chosen, &self.metrics, self.tokenization);
        }
        Ok(names)
    }

    fn board(&self, first: &Translations, keeps_sentences: bool) -> Scoreboard {
        let each = self.chosen.iter().map(|&name| self.metrics.get(name, &first.references));
        let board = Scoreboard::new(each.collect(), first.names.len());
        if keeps_sentences { board.keeping_sentences() } else { board }
    }

    fn corpus(&self, out: &mut dyn Write) -> Result<()> {
        let Score { printer, report, resampling: options, .. } = self.command;
        let (resampling, mut board) = (options.resampling(report.is_some()), None);
        let names = self.read(Entities::Decode, |batch| {
            ensure!(
                batch.names.len() > 1 || !options.is_paired(),
                "a paired test compares systems with the first, so it needs at least two"
            );
            let board = board.get_or_insert_with(|| self.board(batch, resampling.is_some()));
            board.add(&batch.references, &batch.systems)?;
            // For a report, the one batch has every line.
            if let (Some(path), Some(resampling)) = (report, resampling) {
                let page = batch.page(board, &board.resample(&resampling)?, self.metrics.bleu)?;
                to_file(path, |file| Ok(file.write_all(page.as_bytes())?))?;
            }
            Ok(())
        })?;
        let board = board.ok_or(tolmach_eval::Error::NoReference)?;
        let scores =
            options.resampling(false).map_or(Ok(board.scores()), |how| board.resample(&how))?;
        Ok(printer.corpus(out, &names, &scores)?)
    }

    fn sentences(&self, out: &mut dyn Write) -> Result<()> {
        let (printer, mut done) = (&self.command.printer, 0);
        ensure!(
            printer.format() != Format::Latex,
            "the scores of sentences are printed as text or JSON"
        );
        self.read(Entities::Decode, |batch| {
            let mut board = self.board(batch, true);
            board.add(&batch.references, &batch.systems)?;
            printer.sentences(out, &batch.names, &board, done)?;
            done += board.sentences();
            Ok(())
        })?;
        Ok(printer.end_sentences(out)?)
    }

    fn mteval(&self, out: &mut dyn Write) -> Result<()> {
        let (command, bleu) = (self.command, self.metrics.bleu);
        let has_more = command.sentence_level
            || !command.metric.is_empty()
            || command.printer.has_number_options()
            || command.resampling.resampling(command.report.is_some()).is_some()
            || bleu.smoothing != Smoothing::Exp;
        ensure!(
            !has_more,
            "mteval's table is fixed, apart from the tokeniser and the case; for more, use -m nist bleu"
        );
        let entities =
            if bleu.tokenization == Tokenization::V13a { Entities::Keep } else { Entities::Decode };
        self.read(entities, |Translations { references, names, systems, .. }| {
            let table = Table::new(bleu.tokenization, bleu.lowercase, references, names, systems)?;
            Ok(write!(out, "{}\n\n{table}", table.signature)?)
        })?;
        Ok(())
    }
}
