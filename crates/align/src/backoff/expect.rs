//! The E step: the links and jumps that a model expects in a share of the corpus.

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_corpus::WordId;
use tolmach_ibm1::{FIXED_ONE, Matrix};
use tolmach_store::{
    Array, Budget, Kind, Reader, RowSpool, Rows, Shard, Stored, WorkError, Writer, in_order,
};

use super::jumps::{self, CLASSES, JumpCounts};
use super::{Learnt, Trainer, class_at};
use crate::aligner::Workspace;
use crate::corpus::{Corpus, jobs, pairs_of};
use crate::forms::Sides;

/// Jumps are counted in at most about this many jobs, which is plenty for the few words that have them.
const JUMP_JOBS: usize = 100;
/// A link that is less likely than this is not counted.
const LEAST_COUNT: f32 = 0.004;
/// Counts are whole numbers of these, so that they add up the same in any order, and leaving one out
/// undoes it exactly.
pub(super) const UNIT: f32 = 1.0 / 1024.0;

/// The numbers in the jump counts of both directions.
pub(super) const JUMP_NUMBERS: usize = 2 * CLASSES * size_of::<JumpCounts>() / size_of::<f32>();

/// An expected link between two words, by their ids in the corpus.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Expected {
    pub words: Sides<WordId>,
    pub count: f32,
}

/// The sum of the expected links between two words, in [`UNIT`]s.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Total {
    pub words: Sides<WordId>,
    pub units: u64,
}

impl Total {
    pub fn key(&self) -> u64 {
        bytemuck::cast(self.words)
    }
}

/// What one shard expects.
pub(super) struct Expectations {
    pub first_pair: usize,
    /// By pair.
    pub links: Rows<Expected>,
    /// Sorted by their words.
    pub totals: Array<Total>,
    /// In fixed point.
    pub jumps: Array<u64>,
    /// The log likelihood of each direction, by job.
    pub likelihoods: Array<[f64; 2]>,
}

impl Stored for Expectations {
    const KIND: Kind = Kind::new("expectations", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.first_pair);
        self.links.write(writer);
        writer.array(&self.totals);
        writer.array(&self.jumps);
        writer.array(&self.likelihoods);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Expectations {
            first_pair: reader.value()?,
            links: Rows::read(reader)?,
            totals: reader.array()?,
            jumps: reader.array()?,
            likelihoods: reader.array()?,
        })
    }
}

impl Trainer {
    pub(super) fn expect(
        &self,
        corpus: &Corpus,
        before: &Learnt,
        shard: Shard,
        budget: &Budget,
    ) -> Result<Expectations, WorkError> {
        let jobs = jobs(corpus.len());
        let job = |job: usize| {
            let (mut work, mut jump_counts, mut likelihoods) =
                (Workspace::default(), Vec::new(), [0.0; 2]);
            if job.is_multiple_of(jobs.div_ceil(JUMP_JOBS)) {
                jump_counts.resize(2 * CLASSES, JumpCounts::default());
            }
            let links = Rows::new(pairs_of(job, corpus.len()).map(|pair| {
                self.expect_pair(
                    corpus,
                    before,
                    pair,
                    &mut work,
                    &mut jump_counts,
                    &mut likelihoods,
                )
            }));
            (links, jump_counts, likelihoods)
        };
        let (mut spool, mut sums) = (RowSpool::new(budget), HashMap::<u64, u64>::new());
        let (mut jumps, mut likelihoods) = (vec![0; JUMP_NUMBERS], Vec::new());
        in_order(shard.of(jobs), job, |(links, jump_counts, likelihood)| {
            for link in links.items() {
                *sums.entry(bytemuck::cast(link.words)).or_default() += (link.count / UNIT) as u64;
            }
            for (total, count) in jumps.iter_mut().zip(jump_counts.as_flattened().as_flattened()) {
                *total += (count * FIXED_ONE) as u64;
            }
            likelihoods.push(likelihood);
            spool.push(&links)
        })?;
        let mut totals = budget.zeroed(sums.len())?;
        for (total, (words, units)) in totals.iter_mut().zip(sums) {
            *total = Total { words: bytemuck::cast(words), units };
        }
        totals.par_sort_unstable_by_key(Total::key);
        Ok(Expectations {
            first_pair: pairs_of(shard.of(jobs).start, corpus.len()).start,
            links: spool.finish()?,
            totals: totals.into(),
            jumps: jumps.into(),
            likelihoods: likelihoods.into(),
        })
    }

    /// The E step for one pair. `jump_counts` has those of both directions, or is empty.
    fn expect_pair(
        &self,
        corpus: &Corpus,
        before: &Learnt,
        pair: usize,
        work: &mut Workspace,
        jump_counts: &mut [JumpCounts],
        likelihoods: &mut [f64; 2],
    ) -> Vec<Expected> {
        if !work.load(corpus, &self.words, pair) {
            return Vec::new();
        }
        work.left_out.clear();
        before.add_own_counts(pair, &self.words, &mut work.left_out);
        let Workspace { words, left_out, scratch, matrices, trellis } = work;
        before.model.emit([&words[0], &words[1]], left_out, scratch, matrices);
        for (direction, matrix) in matrices.iter_mut().enumerate() {
            let given = &words[direction];
            likelihoods[direction] += before.model.forward(direction, given, matrix, trellis)
                + before.model.forms[0][1 - direction].log_probability(&words[1 - direction]);
            trellis.backward(matrix);
            if let Some(counts) = jump_counts.chunks_exact_mut(CLASSES).nth(direction) {
                trellis.count(|position, taken, offered| {
                    jumps::add(&mut counts[class_at(given, position)], &[taken, offered])
                });
            }
        }
        agreed(matrices, [0, 1].map(|side| corpus.ids(pair, side).collect()))
    }
}

/// The links that both directions believe in, each counted by the product of its posteriors.
fn agreed([forward, reverse]: &[Matrix; 2], ids: Sides<Vec<WordId>>) -> Vec<Expected> {
    let mut links = Vec::with_capacity(2 * ids[1].len());
    forward.above(LEAST_COUNT, |j, i, posterior| {
        let count = posterior * reverse.cell(i, j);
        if count > LEAST_COUNT {
            links.push(Expected {
                words: [ids[0][i], ids[1][j]],
                count: f32::from((count / UNIT) as u16) * UNIT,
            });
        }
    });
    links
}
