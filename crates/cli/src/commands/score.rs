use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;
use tolmach_corpus::{Lines, display_name, read_parallel};
use tolmach_eval::{Bleu, Chrf, Metric, TestSet};

use crate::output::to_stdout;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum MetricName {
    Bleu,
    Chrf,
}

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach score test.out --ref test.en
  tolmach score ours.txt theirs.txt --ref ref.A --ref ref.B --metric chrf --json")]
pub struct Score {
    /// Each system's translations, as raw text
    #[arg(value_name = "HYP", default_value = "-")]
    systems: Vec<PathBuf>,
    /// A reference translation. May be repeated
    #[arg(long = "ref", value_name = "REF", required = true)]
    references: Vec<PathBuf>,
    /// The metrics, between commas
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "bleu,chrf")]
    metric: Vec<MetricName>,
    /// Print an array of {"system", "metric", "score", "signature"}
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    system: String,
    #[serde(flatten)]
    score: &'a tolmach_eval::Score,
}

fn score_all(
    metric: impl Metric,
    references: &[Vec<&str>],
    systems: &[Vec<&str>],
) -> Result<Vec<tolmach_eval::Score>, tolmach_eval::Error> {
    let test_set = TestSet::new(metric, references)?;
    systems.iter().map(|system| test_set.score(system)).collect()
}

impl Score {
    pub fn run(self) -> Result<()> {
        let paths: Vec<&Path> =
            self.references.iter().chain(&self.systems).map(PathBuf::as_path).collect();
        let files = read_parallel(&paths, self.references.len(), &Default::default())?;
        let lines: Vec<Vec<&str>> = files.iter().map(Lines::to_vec).collect();
        let (references, systems) = lines.split_at(self.references.len());
        let by_metric = self.metric.iter().map(|metric| match metric {
            MetricName::Bleu => score_all(Bleu::default(), references, systems),
            MetricName::Chrf => score_all(Chrf, references, systems),
        });
        let by_metric = by_metric.collect::<Result<Vec<_>, _>>()?;
        let rows: Vec<Row> = (self.systems.iter().enumerate())
            .flat_map(|(i, path)| {
                by_metric
                    .iter()
                    .map(move |scores| Row { system: display_name(path), score: &scores[i] })
            })
            .collect();
        to_stdout(|out| {
            if self.json {
                return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)?);
            }
            let width = rows.iter().map(|row| row.system.chars().count()).max().unwrap_or(0);
            for Row { system, score } in &rows {
                writeln!(
                    out,
                    "{system:<width$}  {:<5} {:>6.2}  {}",
                    score.metric, score.score, score.signature
                )?;
            }
            Ok(())
        })
    }
}
