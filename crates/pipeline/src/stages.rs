//! Running a stage: timing it, watching its memory, and skipping it if its result is at hand.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tolmach_store::{Kind, Reader, Stored, TEMPORARY_PREFIX, Writer};
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;

const MEMORY_INTERVAL: Duration = Duration::from_millis(10);

/// What a run tells whoever is watching.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Event<'a> {
    /// A stage has begun.
    Started(&'a str),
    /// The stage has done some of its steps. `detail` may be empty.
    Advanced { done: usize, total: usize, detail: &'a str },
    /// Something that the user should know.
    Note(&'a str),
    /// The stage has ended.
    Finished(&'a StageReport),
}

/// Is told of each [`Event`], from any thread.
pub type Progress<'a> = &'a (dyn Fn(Event) + Sync);

/// What one stage cost.
#[derive(Clone, Debug, Serialize)]
pub struct StageReport {
    /// The stage's name.
    pub stage: String,
    /// Its wall-clock time.
    pub seconds: f64,
    /// The most memory that the process had resident meanwhile, mapped files included.
    pub peak_bytes: usize,
    /// Whether the result of an earlier run was used.
    pub cached: bool,
}

/// Stands for everything that a stage's result depends on.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Key(u64);

impl Key {
    pub fn of(inputs: &impl Serialize) -> Key {
        Key(xxh3_64(&postcard::to_stdvec(inputs).expect("settings are plain data")))
    }

    pub fn of_lines(lines: &[&str]) -> Key {
        Key(lines
            .iter()
            .fold(0, |hash, line| xxhash_rust::xxh3::xxh3_64_with_seed(line.as_bytes(), hash)))
    }
}

/// A small result, kept in a table's header.
pub(crate) struct Small<T>(pub T);

impl<T: Serialize + DeserializeOwned> Stored for Small<T> {
    const KIND: Kind = Kind::new("stage", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.0);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        reader.value().map(Small)
    }
}

pub(crate) struct Stages<'a> {
    pub progress: Progress<'a>,
    pub reports: Vec<StageReport>,
    /// Where results are kept, and the key of the program that makes them.
    cache: Option<(PathBuf, Key)>,
    /// The cached results of this run.
    pub files: Vec<PathBuf>,
}

impl<'a> Stages<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Stages { progress, reports: Vec::new(), cache: None, files: Vec::new() }
    }

    pub fn cached_in(folder: &Path, progress: Progress<'a>) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // The program is an input too: whoever changes a stage's code must not see its old result.
        let program = std::env::current_exe().and_then(fs::read).map_or(0, |bytes| xxh3_64(&bytes));
        let program = Key::of(&(program, env!("CARGO_PKG_VERSION")));
        Ok(Stages { cache: Some((folder.to_owned(), program)), ..Stages::new(progress) })
    }

    /// Runs a stage whose result is not kept.
    pub fn time<T>(
        &mut self,
        stage: &str,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.measure(stage, || Ok((work()?, false)))
    }

    /// Runs a stage, unless the result for `key` is in the cache.
    pub fn run<T: Stored>(
        &mut self,
        stage: &str,
        key: Key,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some((folder, program)) = self.cache.clone() else { return self.time(stage, work) };
        let path = folder.join(format!(
            "{}-{:016x}.tol",
            stage.replace(' ', "-"),
            Key::of(&(program, key)).0
        ));
        self.files.push(path.clone());
        self.measure(stage, || {
            if let Ok(result) = tolmach_store::verify(&path).and_then(|_| T::open(&path)) {
                return Ok((result, true));
            }
            // Whatever has this name and fails to open is a damaged result.
            let _ = fs::remove_file(&path);
            work()?.save(&path)?;
            Ok((T::open(&path)?, false))
        })
    }

    /// Removes the cached results that this run did not use, and what a killed run left.
    pub fn sweep(&self) {
        let entries =
            self.cache.iter().flat_map(|(folder, _)| fs::read_dir(folder)).flatten().flatten();
        for entry in entries.filter(|entry| !self.files.contains(&entry.path())) {
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
                || tolmach_store::summarize(entry.path()).is_ok()
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn measure<T>(
        &mut self,
        stage: &str,
        work: impl FnOnce() -> Result<(T, bool), Error>,
    ) -> Result<T, Error> {
        (self.progress)(Event::Started(stage));
        let start = Instant::now();
        let (result, peak_bytes) = with_peak_memory(work);
        let (result, cached) = result?;
        let report = StageReport {
            stage: stage.to_owned(),
            seconds: start.elapsed().as_secs_f64(),
            peak_bytes,
            cached,
        };
        (self.progress)(Event::Finished(&report));
        self.reports.push(report);
        Ok(result)
    }
}

/// Systems keep only one peak for a whole process, so that of a stage has to be sampled.
fn with_peak_memory<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let resident = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    let (working, ended) = channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut peak = resident();
            while ended.recv_timeout(MEMORY_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(resident());
            }
            peak.max(resident())
        });
        let result = work();
        drop(working);
        (result, watcher.join().unwrap_or(0))
    })
}
