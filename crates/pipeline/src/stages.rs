//! Running a stage: timing it, watching its memory, and skipping it if its result is at hand.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tolmach_corpus::Lines;
use tolmach_store::{Budget, Cluster, Executor, Mapping, Reader, Stored, TEMPORARY_PREFIX};
use xxhash_rust::xxh3::xxh3_64;

use crate::memory::with_peak;
use crate::slurm::{Role, Steps};
use crate::{Error, Memory, Slurm};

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
    /// The most memory that the process had resident meanwhile. On Linux, mapped files are left out.
    pub peak_bytes: usize,
    /// How much went to temporary files for want of memory.
    pub spilled_bytes: usize,
    /// Whether the result of an earlier run was used.
    pub cached: bool,
}

/// Stands for everything that a stage's result depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(u64);

impl Key {
    pub fn of(inputs: &impl Serialize) -> Key {
        Key(xxh3_64(&postcard::to_stdvec(inputs).expect("settings are plain data")))
    }

    pub fn of_files<'a>(files: impl IntoIterator<Item = &'a Lines>) -> Key {
        Key::of(
            &files.into_iter().map(|file| xxh3_64(file.as_str().as_bytes())).collect::<Vec<_>>(),
        )
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Whether a run could have made a file of this name: each has a key after a hyphen.
fn is_ours(name: &str) -> bool {
    let has_key = |rest: &str| {
        rest.split_once('.').is_some_and(|(key, _)| {
            key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    name.starts_with(TEMPORARY_PREFIX)
        || [".tol", ".log", ".sh"].iter().any(|ending| name.ends_with(ending))
            && name.split('-').skip(1).any(has_key)
}

/// Makes `folder` and locks it, where the system can. It waits for any other run there, since one that
/// has just been killed may take a while to end.
fn lock(folder: &Path, progress: Progress) -> std::io::Result<Option<File>> {
    loop {
        fs::create_dir_all(folder)?;
        let Ok(lock) = File::open(folder) else { return Ok(None) };
        if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(Some(lock));
        }
        progress(Event::Note(&format!("waiting for another run in {}", folder.display())));
        // That run may remove the folder, so this lock is only for waiting.
        lock.lock()?;
    }
}

/// Runs stages, and keeps their results in a folder.
pub(crate) struct Stages<'a> {
    pub progress: Progress<'a>,
    pub reports: Vec<StageReport>,
    pub budget: Budget,
    /// The results of this run.
    pub files: Vec<PathBuf>,
    mappings: Vec<Mapping>,
    folder: PathBuf,
    /// The program is an input too: whoever changes a stage's code must not see its old result.
    program: Key,
    limit: usize,
    role: Option<Role>,
    _lock: Option<File>,
}

impl<'a> Stages<'a> {
    pub fn new(folder: &Path, memory: &Memory, progress: Progress<'a>) -> Result<Self, Error> {
        let lock = lock(folder, progress).map_err(Error::io(folder))?;
        let absolute = std::path::absolute(folder).map_err(Error::io(folder))?;
        let stages = Stages::unlocked(&absolute, memory, progress);
        let stages = stages.inspect_err(|_| drop(fs::remove_dir(folder)))?;
        stages.remove(|name| name.starts_with(TEMPORARY_PREFIX));
        Ok(Stages { _lock: lock, ..stages })
    }

    pub fn of_job(folder: &Path, role: Role, memory: &Memory) -> Result<Self, Error> {
        Ok(Stages { role: Some(role), ..Stages::unlocked(folder, memory, &|_| {})? })
    }

    fn unlocked(folder: &Path, memory: &Memory, progress: Progress<'a>) -> Result<Self, Error> {
        let program = std::env::current_exe().and_then(fs::read).map_or(0, |bytes| xxh3_64(&bytes));
        let limit = memory.bytes();
        Ok(Stages {
            progress,
            reports: Vec::new(),
            budget: Memory { limit: Some(limit), ..memory.clone() }.budget(folder)?,
            files: Vec::new(),
            mappings: Vec::new(),
            folder: folder.to_owned(),
            program: Key::of(&(program, env!("CARGO_PKG_VERSION"))),
            limit,
            role: None,
            _lock: None,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Has jobs, which start from `inputs`, do the steps of all later stages.
    pub fn submit_to(
        &mut self,
        slurm: &Slurm,
        memory: &Memory,
        inputs: &impl Stored,
    ) -> Result<(), Error> {
        let path = self.folder.join(format!("inputs-{}.tol", self.program));
        self.role = Some(Role::submitter(slurm, memory, path.clone(), self.progress)?);
        Ok(inputs.save(path)?)
    }

    /// Runs a stage whose result is not kept.
    pub fn time<T>(
        &mut self,
        stage: &str,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.measure(stage, |_| Ok((work()?, false)))
    }

    /// Runs a stage, unless the result for `key` is at hand. The result is mapped from its file.
    pub fn run<T: Stored>(
        &mut self,
        stage: &str,
        key: Key,
        work: impl FnOnce(&Executor) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let stem = format!("{}-{}", stage.replace(' ', "-"), Key::of(&(self.program, key)));
        let path = self.folder.join(format!("{stem}.tol"));
        self.files.push(path.clone());
        let open = || {
            let reader = Reader::open(&path)?;
            Ok::<_, Error>((reader.mapping(), reader.parse()?))
        };
        let (mapping, result) = self.measure(stage, |stages| {
            let Stages { folder, progress, role, budget, .. } = stages;
            // The run that has submitted a job has read every byte already.
            let is_job = matches!(role, Some(Role::Job { .. }));
            if (is_job || tolmach_store::verify(&path).is_ok())
                && let Ok(result) = open()
            {
                return Ok((result, true));
            }
            let steps =
                role.as_ref().map(|role| Steps { role, folder, stem: &stem, progress: *progress });
            let cluster = steps.as_ref().map(|steps| steps as &dyn Cluster);
            let result = work(&Executor { budget: budget.clone(), cluster })?;
            // Whatever has this name and fails to open is a damaged result.
            let _ = fs::remove_file(&path);
            let is_step = |name: &str| name.strip_prefix(&stem).is_some_and(|rest| rest != ".tol");
            result.table().save_sharing(&path, &stages.own_files(|_| true))?;
            drop(result);
            stages.remove(is_step);
            Ok((open()?, false))
        })?;
        self.mappings.push(mapping);
        Ok(result)
    }

    /// As [`run`](Self::run) for a stage that translates, and so reads the earlier results at random.
    pub fn run_search<T: Stored>(
        &mut self,
        stage: &str,
        key: Key,
        work: impl FnOnce(&Executor) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let fits = self.budget.parts(self.mappings.iter().map(Mapping::bytes).sum()) == 1;
        self.mappings.iter().for_each(|mapping| mapping.read_ahead(fits));
        let result = self.run(stage, key, work);
        self.mappings.iter().for_each(|mapping| mapping.read_ahead(true));
        result
    }

    fn own_files(&self, test: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let own = entries.filter(|entry| {
            entry.file_name().to_str().is_some_and(|name| is_ours(name) && test(name))
        });
        own.map(|entry| entry.path()).collect()
    }

    fn remove(&self, test: impl Fn(&str) -> bool) {
        self.own_files(test).iter().for_each(|path| drop(fs::remove_file(path)));
    }

    /// Ends one system of an experiment, and gives what its stages cost. The next may reuse their results.
    pub fn finish_system(&mut self) -> Vec<StageReport> {
        self.mappings.clear();
        self.role = None;
        std::mem::take(&mut self.reports)
    }

    /// Whether the folder has anything to resume from.
    pub fn has_results(&self) -> bool {
        !self.own_files(|name| name.ends_with(".tol")).is_empty()
    }

    /// Removes all but the results of this run.
    pub fn sweep(&self) {
        self.remove(|name| !self.files.contains(&self.folder.join(name)));
    }

    /// Removes every result, and the folder if it has nothing else.
    pub fn clear(&self) {
        self.remove(|_| true);
        let _ = fs::remove_dir(&self.folder);
    }

    fn measure<T>(
        &mut self,
        stage: &str,
        work: impl FnOnce(&Self) -> Result<(T, bool), Error>,
    ) -> Result<T, Error> {
        (self.progress)(Event::Started(stage));
        let (start, spilled) = (Instant::now(), self.budget.spilled());
        let (result, peak_bytes) = with_peak(|| work(self));
        let (result, cached) = result?;
        let report = StageReport {
            stage: stage.to_owned(),
            seconds: start.elapsed().as_secs_f64(),
            peak_bytes,
            spilled_bytes: self.budget.spilled() - spilled,
            cached,
        };
        (self.progress)(Event::Finished(&report));
        let was_within = self.reports.iter().all(|report| report.peak_bytes <= self.limit);
        if cfg!(target_os = "linux") && was_within && peak_bytes > self.limit {
            (self.progress)(Event::Note(&format!(
                "{stage} went past the memory limit, with tables that cannot spill"
            )));
        }
        self.reports.push(report);
        Ok(result)
    }
}
