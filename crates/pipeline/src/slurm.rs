//! The steps of a stage as Slurm job arrays over a shared folder.
//!
//! Slurm does all the scheduling. A run submits the shards of one step that have no result yet, and
//! waits for their files. Each job goes through the same stages, finds all that comes before its own
//! step already saved, and stops after that.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tolmach_store::{Cluster, Job, Shard, WorkError, write_atomically};

use crate::stages::Key;
use crate::{Event, Memory, Progress};

/// All that varies comes as arguments, so that no path needs quoting.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID\"\n";
/// The folder is looked at this often. The controller is asked only by `sbatch --wait`.
const POLLING_INTERVAL: Duration = Duration::from_millis(100);
/// For this many looks after the jobs have ended, a network folder may still be catching up.
const LAST_LOOKS: usize = 30;
const LOG_LINES: usize = 5;

/// How to run on a Slurm cluster.
#[derive(Clone, Debug)]
pub struct Slurm {
    /// How many jobs share a step that can be divided. It changes no result.
    pub shards: usize,
    /// Arguments for `sbatch`, such as `--partition=short`.
    pub options: Vec<OsString>,
    /// A program that every node can run, and its first arguments. It must pass the three arguments
    /// that follow those to [`run_job`](crate::run_job), and must be the program that starts the run.
    pub command: Vec<OsString>,
}

/// Why a step has no result.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum SlurmError {
    #[error("cannot run sbatch: {0}; --executor slurm needs Slurm's commands on PATH")]
    Start(io::Error),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{failed} of {shards} jobs of `{step}` ended without a result; {} {ending}", log.display())]
    Failed { step: String, failed: usize, shards: usize, log: PathBuf, ending: String },
    #[error("this job belongs to another run, or to another build of the program")]
    Stray,
    /// What ends a job's way through the stages.
    #[error("the job has done its step")]
    Done,
}

impl From<SlurmError> for WorkError {
    fn from(error: SlurmError) -> WorkError {
        WorkError::Cluster(Box::new(error))
    }
}

/// What a process is to a run on a cluster.
pub(crate) enum Role {
    /// It submits the jobs, each of which starts from this file.
    Submitter { slurm: Slurm, inputs: PathBuf },
    /// It does one shard of the step with this file name.
    Job { step: String, index: usize, shards: usize },
}

impl Role {
    /// Cancels any jobs that an interrupted run in the same folder has left behind.
    pub fn submitter(
        slurm: &Slurm,
        memory: &Memory,
        inputs: PathBuf,
        progress: Progress,
    ) -> Result<Role, WorkError> {
        let script = inputs.with_extension("sh");
        write_atomically(&script, |file| file.write_all(SCRIPT.as_bytes()))
            .map_err(|cause| SlurmError::Io { path: script, cause })?;
        let name = format!("tolmach-{}", Key::of(&inputs.parent().map(Path::as_os_str)));
        let _ = Command::new("scancel").args(["--name", &name]).stdin(Stdio::null()).output();
        progress(Event::Note(&format!(
            "if this run is interrupted, its jobs finish their step; `scancel --name {name}` stops them"
        )));

        let mut options = Vec::new();
        let has_own =
            slurm.options.iter().any(|option| option.as_encoded_bytes().starts_with(b"--mem"));
        // With a quarter more, for the mapped files.
        let limit = memory.limit.filter(|_| !has_own);
        options.extend(
            limit.map(|bytes| format!("--mem={}M", (bytes / 4).div_ceil(1 << 20) * 5).into()),
        );
        options.extend(slurm.options.iter().cloned());
        options.push(format!("--job-name={name}").into());
        Ok(Role::Submitter { slurm: Slurm { options, ..slurm.clone() }, inputs })
    }
}

/// The steps of one stage.
pub(crate) struct Steps<'a> {
    pub role: &'a Role,
    pub folder: &'a Path,
    /// How the names of the stage's files begin.
    pub stem: &'a str,
    pub progress: Progress<'a>,
}

impl Cluster for Steps<'_> {
    fn shards(&self) -> usize {
        match self.role {
            Role::Submitter { slurm: Slurm { shards, .. }, .. } | Role::Job { shards, .. } => {
                *shards
            }
        }
    }

    fn gather(&self, step: &str, count: usize, job: Job) -> Result<Vec<PathBuf>, WorkError> {
        let name = format!("{}.{}.{count}", self.stem, step.replace(' ', "-"));
        let paths: Vec<PathBuf> =
            (0..count).map(|index| self.folder.join(format!("{name}.{index}.tol"))).collect();
        match self.role {
            Role::Submitter { slurm, inputs } => {
                self.submit(slurm, inputs, [step, &name], &paths)?
            }
            &Role::Job { step: ref own, index, .. } if *own == name => {
                job(Shard { index, count }, paths.get(index).ok_or(SlurmError::Stray)?)?;
                return Err(SlurmError::Done.into());
            }
            Role::Job { .. } if !paths.iter().all(|path| path.exists()) => {
                return Err(SlurmError::Stray.into());
            }
            Role::Job { .. } => {}
        }
        Ok(paths)
    }
}

/// `sbatch --wait`, which is ended when its jobs have saved their results. That cancels none.
struct Waiting(Child);

impl Drop for Waiting {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Steps<'_> {
    /// Has jobs make those of `paths` that are not there. `name` is that of the step's files.
    fn submit(
        &self,
        slurm: &Slurm,
        inputs: &Path,
        [step, name]: [&str; 2],
        paths: &[PathBuf],
    ) -> Result<(), SlurmError> {
        let mut missing: Vec<usize> = (0..paths.len()).collect();
        missing.retain(|&index| tolmach_store::verify(&paths[index]).is_err());
        if missing.is_empty() {
            return Ok(());
        }
        // A test set's name may have a `%`, which means something to `--output`.
        let log_name = |task: &str| format!("job-{}.{task}.log", Key::of(&name));
        let log = |index: usize| self.folder.join(log_name(&index.to_string()));
        for stale in missing.iter().flat_map(|&index| [paths[index].clone(), log(index)]) {
            let _ = fs::remove_file(stale);
        }
        let own_log = self.folder.join(log_name("sbatch"));
        let messages = File::create(&own_log)
            .map_err(|cause| SlurmError::Io { path: own_log.clone(), cause })?;
        let tasks: Vec<String> = missing.iter().map(usize::to_string).collect();
        let sbatch = Command::new("sbatch")
            .args(&slurm.options)
            .args([
                "--wait",
                &format!("--array={}", tasks.join(",")),
                &format!("--output={}", log_name("%a")),
            ])
            .arg("--chdir")
            .args([self.folder, &inputs.with_extension("sh")])
            .args(&slurm.command)
            .args([inputs.as_os_str(), name.as_ref()])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(messages)
            .spawn();
        let mut sbatch = Waiting(sbatch.map_err(SlurmError::Start)?);
        let jobs = if missing.len() == 1 { "job" } else { "jobs" };
        (self.progress)(Event::Advanced {
            done: 0,
            total: 0,
            detail: &format!("{step}, {} {jobs}", missing.len()),
        });

        let mut looks_left = LAST_LOOKS;
        while looks_left > 0 {
            std::thread::sleep(POLLING_INTERVAL);
            looks_left -= usize::from(!matches!(sbatch.0.try_wait(), Ok(None)));
            // Opening the folder makes a network file system forget which names it did not have.
            let _ = fs::read_dir(self.folder);
            missing.retain(|&index| !paths[index].exists());
            if missing.is_empty() {
                return Ok(());
            }
        }
        let log =
            missing.iter().map(|&index| log(index)).find(|log| log.exists()).unwrap_or(own_log);
        let text = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
        let lines: Vec<&str> = text.lines().collect();
        let ending = match lines[lines.len().saturating_sub(LOG_LINES)..].join("\n  ") {
            last if last.is_empty() => "is empty".to_owned(),
            last => format!("ends:\n  {last}"),
        };
        Err(SlurmError::Failed {
            step: step.to_owned(),
            failed: missing.len(),
            shards: paths.len(),
            log,
            ending,
        })
    }
}
