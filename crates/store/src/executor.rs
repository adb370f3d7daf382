//! Steps of work that run in this process, or as jobs on other machines.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::{Budget, Stored, WorkError};

/// One of several equal shares of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Its number, from 0.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

impl Shard {
    /// The only share of an undivided step.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Its share of the numbers below `total`.
    pub fn of(self, total: usize) -> Range<usize> {
        self.index * total / self.count..(self.index + 1) * total / self.count
    }
}

/// Does one shard of a step, and saves its result at a path.
pub type Job<'a> = Box<dyn FnOnce(Shard, &Path) -> Result<(), WorkError> + 'a>;

/// Has steps done by other processes, which share a folder with this one.
pub trait Cluster: Sync {
    /// How many shards a step that can be divided has.
    fn shards(&self) -> usize;

    /// The file of each shard's result, once `job` has been called for it here or elsewhere.
    fn gather(&self, step: &str, shards: usize, job: Job) -> Result<Vec<PathBuf>, WorkError>;
}

/// Where and within what memory an algorithm runs. The default is this process, with no limit.
///
/// An algorithm is written once, as a sequence of named steps. A job on a cluster runs the same
/// sequence: it finds the results of the earlier steps saved, and stops after its own.
#[derive(Clone, Default)]
pub struct Executor<'a> {
    /// The memory of this process.
    pub budget: Budget,
    /// Without one, each step is one shard on this process's threads.
    pub cluster: Option<&'a dyn Cluster>,
}

impl Executor<'_> {
    /// The result of each shard of a step. What is made of them must not depend on their number.
    pub fn sharded<T: Stored>(
        &self,
        step: &str,
        work: impl FnOnce(Shard) -> Result<T, WorkError>,
    ) -> Result<Vec<T>, WorkError> {
        self.run(step, self.cluster.map_or(1, Cluster::shards).max(1), work)
    }

    /// The result of a step that is not divided.
    pub fn single<T: Stored>(
        &self,
        step: &str,
        work: impl FnOnce() -> Result<T, WorkError>,
    ) -> Result<T, WorkError> {
        let result = self.run(step, 1, |_| work())?.pop();
        result.ok_or_else(|| WorkError::Cluster(format!("`{step}` has no result").into()))
    }

    fn run<T: Stored>(
        &self,
        step: &str,
        shards: usize,
        work: impl FnOnce(Shard) -> Result<T, WorkError>,
    ) -> Result<Vec<T>, WorkError> {
        let Some(cluster) = self.cluster else { return Ok(vec![work(Shard::WHOLE)?]) };
        let job = |shard, path: &Path| Ok(work(shard)?.save(path)?);
        let paths = cluster.gather(step, shards, Box::new(job))?;
        paths.iter().map(|path| Ok(T::open(path)?)).collect()
    }
}

/// Does `jobs` on every thread, and gives their results to `take` in order. Only a few results for
/// each thread are ever waiting.
pub fn in_order<T: Send, E: Send>(
    jobs: Range<usize>,
    work: impl Fn(usize) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (wave, mut waiting) = (8 * rayon::current_num_threads(), Vec::new());
    for start in jobs.clone().step_by(wave) {
        let next = (start..jobs.end.min(start + wave)).into_par_iter().with_max_len(1).map(&work);
        let taken;
        (taken, waiting) =
            rayon::join(|| waiting.into_iter().try_for_each(&mut take), || next.collect());
        taken?;
    }
    waiting.into_iter().try_for_each(take)
}
