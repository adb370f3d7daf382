//! Whole commands, timed side by side with their peers on the same files.

mod assist;
mod decode;
#[cfg(feature = "neural")]
mod neural;
mod phrases;
mod score;
mod stages;
mod workshop;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;
use tolmach_pipeline::Experiment;

use stages::Stage;
use workshop::Workshop;

#[derive(Args)]
pub struct Bench {
    /// The stages to time [default: all but neural]
    #[arg(value_name = "STAGE")]
    stages: Vec<Stage>,
    /// The experiment whose corpus is used: a name in corpora/, or a file
    #[arg(long, value_name = "NAME", default_value = "starter")]
    corpus: PathBuf,
    /// A folder of corpus folders, to use in place of downloads
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder for working files and bench.json [default: experiments/bench-NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Take the median of this many runs. The Moses pipeline runs once
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    #[command(flatten, next_help_heading = "Decoding")]
    decode: decode::Options,
    #[command(flatten, next_help_heading = "Scoring")]
    score: score::Options,
    /// The neural model to translate with [default: one trained on the corpus for five minutes]
    #[arg(long, value_name = "DIR", help_heading = "Neural")]
    network: Option<PathBuf>,
}

/// One program's time on one task.
#[derive(Serialize)]
struct Row {
    task: &'static str,
    program: &'static str,
    /// `None` if the program is not on PATH.
    seconds: Option<f64>,
    remark: String,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let manifest = crate::manifest(&self.corpus)?;
        if self.stages.contains(&Stage::Neural) || crate::is_neural(&manifest) {
            crate::require_neural()?;
        }
        let name = manifest.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| Path::new("experiments").join(format!("bench-{name}")));
        let plan = Experiment {
            manifest,
            data: self.data.clone(),
            out: out.clone(),
            ..Default::default()
        }
        .plan(&|_| {})?;
        let workshop = Workshop::new(&plan, &out.join("bench-files"), self.runs.get())?;

        let mut stdout = std::io::stdout();
        writeln!(stdout, "{} threads", rayon::current_num_threads())?;
        let mut rows: Vec<Row> = Vec::new();
        let usual = Vec::from_iter(
            Stage::value_variants().iter().copied().filter(|&own| own != Stage::Neural),
        );
        for stage in if self.stages.is_empty() { &usual } else { &self.stages } {
            for row in stage.run(&workshop, &self, &out)? {
                if rows.is_empty() {
                    writeln!(stdout, "\n{name:<28}{:>9}{:>8}", "seconds", "ratio")?;
                }
                // Each task's first row is this project's.
                let ours = rows.iter().find(|first| first.task == row.task).unwrap_or(&row).seconds;
                let times = match row.seconds.zip(ours) {
                    Some((seconds, ours)) => {
                        format!("{seconds:>9.3}{:>8.1}  {}", seconds / ours, row.remark)
                    }
                    None => "not on PATH".to_owned(),
                };
                writeln!(stdout, "{:<16}{:<12}{}", row.task, row.program, times.trim_end())?;
                rows.push(row);
            }
        }
        Ok(std::fs::write(out.join("bench.json"), serde_json::to_string_pretty(&rows)? + "\n")?)
    }
}
