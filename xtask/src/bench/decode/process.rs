//! Running a decoder once, and watching its time and memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const MEMORY_INTERVAL: Duration = Duration::from_millis(10);

pub struct Run {
    pub lines: Vec<String>,
    pub seconds: f64,
    pub first_line_seconds: f64,
    pub peak_bytes: Option<u64>,
}

/// The most memory that a running process has had resident.
fn peak_bytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// Runs a command that must answer each line of `input` with one line.
pub fn run(mut command: Command, input: &[&str], log: &Path) -> Result<Run> {
    // From a file, so that every decoder can read ahead as far as it likes.
    let path = log.with_file_name("decoder-input");
    writeln!(File::create(&path)?, "{}", input.join("\n"))?;
    command.stdin(File::open(path)?).stdout(Stdio::piped()).stderr(File::create(log)?);
    let start = Instant::now();
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (id, (running, ended)) = (child.id(), channel::<()>());
    let watcher = std::thread::spawn(move || {
        let ticks = std::iter::from_fn(|| {
            (ended.recv_timeout(MEMORY_INTERVAL) == Err(RecvTimeoutError::Timeout)).then_some(id)
        });
        ticks.filter_map(peak_bytes).max()
    });
    let (mut lines, mut first_line_seconds) = (Vec::new(), None);
    for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
        first_line_seconds.get_or_insert_with(|| start.elapsed().as_secs_f64());
        lines.push(line?);
    }
    let status = child.wait()?;
    let seconds = start.elapsed().as_secs_f64();
    drop(running);
    ensure!(status.success(), "it failed; see {}", log.display());
    ensure!(lines.len() == input.len(), "it answered {} lines with {}", input.len(), lines.len());
    Ok(Run {
        lines,
        seconds,
        first_line_seconds: first_line_seconds.unwrap_or(seconds),
        peak_bytes: watcher.join().ok().flatten(),
    })
}
