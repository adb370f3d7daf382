//! The options for memory and for a cluster, and the command that a cluster's jobs run.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tolmach_pipeline::{Memory, Slurm};
use tolmach_store::Executor;

const DEFAULT_SHARDS: u16 = 8;

fn parse_size(text: &str) -> Result<usize, String> {
    // A bare number could as well be meant as megabytes, or as gigabytes.
    let bytes = parse_size::parse_size(text).ok().filter(|_| text.ends_with(char::is_alphabetic));
    bytes
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or_else(|| "expected a size such as 500M or 4G".to_owned())
}

#[derive(Debug, Args)]
pub struct MemoryOptions {
    /// Use at most this much memory, such as 4G, and temporary files for the rest [default: half of
    /// what the machine or its cgroup has]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<usize>,
    /// The folder for those files [default: beside the result]
    #[arg(long, value_name = "DIR")]
    temp: Option<PathBuf>,
}

impl MemoryOptions {
    pub fn memory(self) -> Memory {
        Memory { limit: self.memory, temp: self.temp }
    }

    /// For a command that writes the file `out`.
    pub fn executor(self, out: &Path) -> Result<Executor<'static>> {
        // A pipe or a device has no folder to spill to.
        let is_file =
            out.metadata().map_or(true, |found| found.is_file()) && !out.starts_with("/dev");
        let folder = out.parent().filter(|folder| is_file && !folder.as_os_str().is_empty());
        Ok(Executor {
            budget: self.memory().budget(folder.unwrap_or(Path::new(".")))?,
            cluster: None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
enum Kind {
    /// This machine's threads
    #[default]
    Local,
    /// Slurm job arrays. Every node must see --out and this program at the same paths
    Slurm,
}

#[derive(Debug, Args)]
pub struct ClusterOptions {
    /// Where the stages run
    #[arg(long, value_enum, value_name = "WHERE", default_value_t)]
    executor: Kind,
    /// How many Slurm jobs share each step [default: 8]
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroU16>,
    /// An argument for sbatch, such as --sbatch=--cpus-per-task=8. May be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
}

impl ClusterOptions {
    pub fn slurm(self) -> Result<Option<Slurm>> {
        if self.executor == Kind::Local {
            ensure!(
                self.shards.is_none() && self.sbatch.is_empty(),
                "--shards and --sbatch need --executor slurm"
            );
            return Ok(None);
        }
        let program =
            std::env::current_exe().context("cannot find this program, for the jobs to run")?;
        Ok(Some(Slurm {
            shards: self.shards.map_or(DEFAULT_SHARDS, NonZeroU16::get).into(),
            options: self.sbatch,
            command: vec![program.into(), "job".into()],
        }))
    }
}

/// One job of a run with `--executor slurm`.
#[derive(Debug, Args)]
#[command(
    hide = true,
    after_help = "Example:\n  tolmach train corpus.fr corpus.en --out fr-en --executor slurm"
)]
pub struct Job {
    inputs: PathBuf,
    step: String,
    shard: usize,
}

impl Job {
    /// Does the job.
    pub fn run(self) -> Result<()> {
        Ok(tolmach_pipeline::run_job(&self.inputs, &self.step, self.shard)?)
    }
}
