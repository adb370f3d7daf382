//! `cargo xtask`: experiments, benchmarks and checks, run from the checkout.

mod bench;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};
use clap::{Parser, Subcommand};
use tolmach_cli::{ExperimentOptions, Job, Threads};

/// Tasks that run from the checkout.
#[derive(Parser)]
#[command(bin_name = "cargo xtask", after_help = "Example:\n  cargo xtask experiment")]
struct Cli {
    #[command(flatten)]
    threads: Threads,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Train, tune, test and report
    #[command(after_help = "Example:\n  cargo xtask experiment multi30k-de-en")]
    Experiment {
        /// The name of an experiment in corpora/, or its file
        #[arg(value_name = "NAME | FILE.toml", default_value = "starter")]
        experiment: PathBuf,
        #[command(flatten)]
        options: ExperimentOptions,
    },
    /// Time this project beside each peer found on PATH
    #[command(after_help = "Example:\n  cargo xtask bench align --corpus multi30k-de-en")]
    Bench(Box<bench::Bench>),
    /// Run every check, as .ci/run does
    #[command(after_help = "Example:\n  cargo xtask ci")]
    Ci,
    /// Do one job of an experiment with --executor slurm
    Job(Job),
}

fn repository() -> &'static Path {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.parent().unwrap_or(here)
}

/// A cargo command on a package of the checkout, optimised.
fn cargo(command: &str, package: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .args([command, "--release", "--package", package, "--manifest-path"])
        .arg(repository().join("Cargo.toml"));
    cargo
}

/// Whether an experiment may need the neural engine. A wrong yes costs only a build.
fn is_neural(manifest: &Path) -> bool {
    std::fs::read_to_string(manifest).is_ok_and(|text| text.contains("neural"))
}

/// If this program lacks the neural engine, has one that has it do the task, and ends.
fn require_neural() -> Result<()> {
    if !cfg!(feature = "neural") {
        let arguments = std::env::args_os().skip(1);
        let status =
            cargo("run", "xtask").args(["--features", "neural", "--"]).args(arguments).status()?;
        std::process::exit(status.code().unwrap_or(1));
    }
    Ok(())
}

/// The file of an experiment that is given by name or by path.
fn manifest(experiment: &Path) -> Result<PathBuf> {
    if experiment.extension().is_some_and(|extension| extension == "toml") {
        return Ok(experiment.to_owned());
    }
    let mut known = Vec::new();
    for entry in repository().join("corpora").read_dir()? {
        let path = entry?.path();
        match path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) {
            Some(name) if Path::new(name) == experiment => return Ok(path),
            name => known.extend(name.map(str::to_owned)),
        }
    }
    known.sort();
    bail!(
        "there is no experiment `{}`; give a .toml file, or one of {}",
        experiment.display(),
        known.join(", ")
    )
}

fn main() -> ExitCode {
    let Cli { threads, task } = Cli::parse();
    tolmach_cli::run(&threads, false, || match task {
        Task::Experiment { experiment, options } => {
            let manifest = manifest(&experiment)?;
            if is_neural(&manifest) {
                require_neural()?;
            }
            tolmach_cli::run_experiment(&manifest, options)
        }
        Task::Bench(bench) => bench.run(),
        Task::Job(job) => job.run(),
        Task::Ci => {
            ensure!(
                Command::new("bash").arg(repository().join(".ci/run")).status()?.success(),
                "a check failed"
            );
            Ok(())
        }
    })
}
