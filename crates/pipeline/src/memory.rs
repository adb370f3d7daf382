//! How much memory a run may take, and how much it has taken.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tolmach_store::{Budget, WorkError};

const SAMPLING_INTERVAL: Duration = Duration::from_millis(10);
/// Set aside, with an eighth of the limit, for what cannot spill: vocabularies, tables of word pairs
/// and each thread's buffers.
const RESERVE: usize = 120_000_000;
const RESERVE_PER_THREAD: usize = 30_000_000;

/// The memory that a run may take, mapped files aside. It changes no result.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// In bytes. The default is half of what the machine or the process's cgroup has.
    pub limit: Option<usize>,
    /// Where the rest spills to. The default is beside the result, since a system's temporary folder
    /// is often held in memory.
    pub temp: Option<PathBuf>,
}

impl Memory {
    /// The limit in bytes, with the default filled in.
    pub fn bytes(&self) -> usize {
        self.limit.unwrap_or_else(|| allowed().map_or(usize::MAX, |bytes| bytes / 2))
    }

    /// The budget of a run whose results go to `folder`.
    pub fn budget(&self, folder: &Path) -> Result<Budget, WorkError> {
        let limit = self.bytes();
        let reserve = RESERVE + RESERVE_PER_THREAD * rayon::current_num_threads() + limit / 8;
        Budget::new(limit.saturating_sub(reserve), self.temp.as_deref().unwrap_or(folder))
    }
}

/// The most memory that this process can have, if the system tells.
fn allowed() -> Option<usize> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing(),
    );
    let cgroup = system.process(own).and_then(|process| process.cgroup_limits());
    let bytes = cgroup.map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory());
    usize::try_from(bytes).ok().filter(|&bytes| bytes > 0)
}

/// What is resident. Only Linux tells mapped files apart, and they are then left out.
fn resident() -> usize {
    if !cfg!(target_os = "linux") {
        return memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok());
    kib.unwrap_or(0) * 1024
}

/// Systems keep only one peak for a whole process, so that of a stage has to be sampled.
pub(crate) fn with_peak<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let (working, ended) = channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut peak = resident();
            while ended.recv_timeout(SAMPLING_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(resident());
            }
            peak.max(resident())
        });
        let result = work();
        drop(working);
        (result, watcher.join().unwrap_or(0))
    })
}
