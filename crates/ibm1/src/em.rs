//! Expectation maximisation over a whole corpus, on every core.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use tolmach_corpus::{Bitext, WordId};
use tolmach_store::{Budget, WorkError};

use crate::cells::Cells;
use crate::counts::Counts;
use crate::{AlignmentModel, FIXED_ONE, Matrix, TranslationTable};

const PAIRS_PER_JOB: usize = 64;
/// Each thread counts in an array of its own. Threads past the second are used only while their
/// arrays together stay below this size.
const COUNT_BYTES: usize = 2 << 30;

/// How posteriors become translation probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimation {
    /// Count each link by the product of its posteriors in the two directions, so that they learn
    /// to agree (Liang, Taskar and Klein 2006).
    pub agreement: bool,
    /// Added to every count, which keeps rare words from collecting links (Moore 2004).
    pub smoothing: f32,
}

impl Estimation {
    /// Maximum likelihood, with each direction on its own. No iteration lowers the likelihood.
    pub const PLAIN: Estimation = Estimation { agreement: false, smoothing: 0.0 };
}

/// The training of one corpus.
pub struct Em<'a> {
    bitext: &'a Bitext,
    cells: Cells,
    table: TranslationTable,
    counts: Vec<Counts>,
    smoothing: f32,
}

impl<'a> Em<'a> {
    /// Starts from uniform probabilities. The budget holds four bytes for each two words that meet in a pair.
    pub fn new(
        bitext: &'a Bitext,
        estimation: Estimation,
        budget: &Budget,
    ) -> Result<Self, WorkError> {
        let (cells, table) = Cells::find(bitext, budget)?;
        let mut counts = vec![Counts::new(&table, estimation.agreement)];
        let threads =
            rayon::current_num_threads().min((COUNT_BYTES / counts[0].bytes().max(1)).max(2));
        counts.resize_with(threads, || Counts::new(&table, estimation.agreement));
        Ok(Em { bitext, cells, table, counts, smoothing: estimation.smoothing })
    }

    /// The probabilities so far.
    pub fn table(&self) -> &TranslationTable {
        &self.table
    }

    /// One E step and one M step. Returns each direction's log likelihood before the update.
    pub fn iterate<M: AlignmentModel>(&mut self, models: &mut [M; 2]) -> [f64; 2] {
        let mut counts = std::mem::take(&mut self.counts);
        let next_job = AtomicUsize::new(0);
        let work = |counts: &mut Counts| {
            let mut worker = Worker::<M>::default();
            let jobs = std::iter::repeat_with(|| next_job.fetch_add(PAIRS_PER_JOB, Relaxed));
            let pairs = jobs.flat_map(|start| start..start + PAIRS_PER_JOB);
            for pair in pairs.take_while(|&pair| pair < self.bitext.len()) {
                if self.expect(pair, models, &mut worker) {
                    counts.add(
                        &self.table,
                        self.words(pair),
                        self.cells.of(pair),
                        &worker.matrices,
                    );
                }
            }
            worker
        };
        let workers: Vec<Worker<M>> = counts.par_iter_mut().with_max_len(1).map(work).collect();

        if let [sum, others @ ..] = &mut counts[..] {
            others.iter_mut().for_each(|other| sum.absorb(other));
            self.table.maximize(sum, self.smoothing);
            sum.clear();
        }
        self.counts = counts;
        let total = |direction: usize| {
            workers.iter().map(|worker| worker.likelihoods[direction]).sum::<i64>()
        };
        let likelihoods = [0, 1].map(|direction| total(direction) as f64 / f64::from(FIXED_ONE));
        let (forward, reverse): (Vec<_>, Vec<_>) =
            workers.into_iter().map(|worker| worker.workspaces.into()).unzip();
        models[0].maximize(&forward);
        models[1].maximize(&reverse);
        likelihoods
    }

    fn words(&self, pair: usize) -> [&[WordId]; 2] {
        [self.bitext.source().sentence(pair), self.bitext.target().sentence(pair)]
    }

    /// Leaves the posteriors of `pair` with `worker`, if it can be aligned.
    fn expect<M: AlignmentModel>(
        &self,
        pair: usize,
        models: &[M; 2],
        worker: &mut Worker<M>,
    ) -> bool {
        let columns = self.cells.of(pair);
        if columns.is_empty() {
            return false;
        }
        self.table.gather(self.words(pair), columns, &mut worker.matrices);
        for (direction, model) in models.iter().enumerate() {
            let likelihood =
                model.expect(&mut worker.matrices[direction], &mut worker.workspaces[direction]);
            worker.likelihoods[direction] += (likelihood * f64::from(FIXED_ONE)) as i64;
        }
        true
    }
}

struct Worker<M: AlignmentModel> {
    matrices: [Matrix; 2],
    workspaces: [M::Workspace; 2],
    likelihoods: [i64; 2],
}

impl<M: AlignmentModel> Default for Worker<M> {
    fn default() -> Self {
        Worker { matrices: Default::default(), workspaces: Default::default(), likelihoods: [0; 2] }
    }
}
