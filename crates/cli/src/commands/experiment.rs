use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tolmach_pipeline::{Report, Sample, SystemReport};

use super::resources::{ClusterOptions, MemoryOptions};
use super::score::print::Printer;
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
    /// Run these variants alone, beside the main system
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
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
    ExperimentOptions { data, out, only, memory, cluster }: ExperimentOptions,
) -> Result<()> {
    let out = out
        .unwrap_or_else(|| Path::new("experiments").join(manifest.file_stem().unwrap_or_default()));
    let experiment = tolmach_pipeline::Experiment {
        manifest: manifest.to_owned(),
        data,
        out,
        only,
        memory: memory.memory(),
        slurm: cluster.slurm()?,
    };
    let reporter = Reporter::default();
    if let Some(report) = experiment.run_treebank(&|event| reporter.show(event))? {
        let tests: String =
            report.tests.iter().map(|(name, accuracy)| format!("{name}: {accuracy}\n")).collect();
        return to_stdout(|out| {
            Ok(writeln!(
                out,
                "\n{}\n\n{tests}\nanalyser  {}",
                report.credit,
                report.analyzer.display()
            )?)
        });
    }
    let report = experiment.run(&|event| reporter.show(event))?;
    to_stdout(|out| {
        print(&report, out)?;
        writeln!(out)?;
        for system in &report.systems {
            writeln!(out, "model   {}", experiment.model(&system.name).display())?;
        }
        Ok(writeln!(out, "report  {}", experiment.report().display())?)
    })
}

fn print(report: &Report, out: &mut dyn Write) -> std::io::Result<()> {
    let Report { experiment, from, to, threads, credit, systems } = report;
    let (main, pairs) = (&systems[0], systems[0].pairs);
    writeln!(out, "\n{experiment}: {from} to {to}, {pairs} pairs, {threads} threads")?;
    if !credit.is_empty() {
        writeln!(out, "{credit}")?;
    }
    writeln!(out, "\n{:<16}{:>9}{:>13}", "stage", "seconds", "peak memory")?;
    for stage in &main.stages {
        let (cached, peak) =
            (if stage.cached { "  unchanged" } else { "" }, bytes(stage.peak_bytes as u64));
        writeln!(out, "{:<16}{:>9.2}{peak:>13}{cached}", stage.stage, stage.seconds)?;
    }
    writeln!(out, "{:<16}{:>9.2}", "total", main.seconds())?;
    for (index, test) in main.tests.iter().enumerate() {
        if systems.len() > 1 {
            let of_system =
                |system: &SystemReport| (system.name.clone(), system.tests[index].scores.clone());
            let (names, scores): (Vec<_>, Vec<_>) = systems.iter().map(of_system).unzip();
            writeln!(out, "\n{}, {} sentences:\n", test.name, test.sentences)?;
            Printer::default().table(out, &names, &scores)?;
            continue;
        }
        let scores =
            test.scores.iter().map(|one| format!("{} {:.*}", one.metric, one.decimals, one.score));
        let scores = scores.collect::<Vec<_>>().join(", ");
        writeln!(out, "\n{}, {} sentences: {scores}", test.name, test.sentences)?;
        for Sample { source, translation, reference, .. } in &test.samples {
            writeln!(
                out,
                "\n  source     {source}\n  output     {translation}\n  reference  {reference}"
            )?;
        }
    }
    Ok(())
}
