use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tolmach_pipeline::Report;

use super::resources::{ClusterOptions, MemoryOptions};
use crate::output::{bytes, to_stdout};
use crate::progress::Reporter;

/// Where an experiment's data and results are, and what it runs on.
#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
pub struct ExperimentOptions {
    /// A folder of corpus folders, to use in place of downloads
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// The folder for the model and the report [default: experiments/NAME]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    memory: MemoryOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  tolmach experiment corpora/multi30k-de-en.toml --out runs/multi30k"
)]
pub struct Experiment {
    /// The experiment's file
    #[arg(value_name = "FILE.toml")]
    manifest: PathBuf,
    #[command(flatten)]
    options: ExperimentOptions,
}

impl Experiment {
    pub fn run(self) -> Result<()> {
        run_experiment(&self.manifest, self.options)
    }
}

/// Runs the experiment that `manifest` describes, and prints its report.
pub fn run_experiment(
    manifest: &Path,
    ExperimentOptions { data, out, memory, cluster }: ExperimentOptions,
) -> Result<()> {
    let out = out
        .unwrap_or_else(|| Path::new("experiments").join(manifest.file_stem().unwrap_or_default()));
    let experiment = tolmach_pipeline::Experiment {
        manifest: manifest.to_owned(),
        data,
        out,
        memory: memory.memory(),
        slurm: cluster.slurm()?,
    };
    let reporter = Reporter::default();
    let report = experiment.run(&|event| reporter.show(event))?;
    to_stdout(|out| {
        print(&report, out)?;
        Ok(writeln!(
            out,
            "\nmodel   {}\nreport  {}",
            experiment.model().display(),
            experiment.report().display()
        )?)
    })
}

fn print(report: &Report, out: &mut dyn Write) -> std::io::Result<()> {
    let Report { experiment, from, to, pairs, threads, credit, .. } = report;
    writeln!(out, "\n{experiment}: {from} to {to}, {pairs} pairs, {threads} threads")?;
    if !credit.is_empty() {
        writeln!(out, "{credit}")?;
    }
    writeln!(out, "\n{:<16}{:>9}{:>13}", "stage", "seconds", "peak memory")?;
    for stage in &report.stages {
        let cached = if stage.cached { "  unchanged" } else { "" };
        writeln!(
            out,
            "{:<16}{:>9.2}{:>13}{cached}",
            stage.stage,
            stage.seconds,
            bytes(stage.peak_bytes as u64)
        )?;
    }
    writeln!(
        out,
        "{:<16}{:>9.2}",
        "total",
        report.stages.iter().map(|stage| stage.seconds).sum::<f64>()
    )?;
    for test in &report.tests {
        let scores: Vec<String> = test
            .scores
            .iter()
            .map(|score| format!("{} {:.2}", score.metric, score.score))
            .collect();
        writeln!(out, "\n{}, {} sentences: {}", test.name, test.sentences, scores.join(", "))?;
        for sample in &test.samples {
            writeln!(
                out,
                "\n  source     {}\n  output     {}\n  reference  {}",
                sample.source, sample.translation, sample.reference
            )?;
        }
    }
    Ok(())
}
