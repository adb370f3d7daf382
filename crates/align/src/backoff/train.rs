//! EM in which the two directions agree (Liang, Taskar and Klein 2006), and each pair is aligned by
//! the counts of all the others (Wang, Utiyama, Finch, Watanabe and Sumita 2015).

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tolmach_corpus::{Dictionary, WordId};
use tolmach_ibm1::{FIXED_ONE, Matrix};
use tolmach_store::Rows;

use super::association::associate;
use super::counts::PairCounts;
use super::jumps::{self, CLASSES, JumpCounts, JumpTable};
use super::{Backoff, LinkCount, class_at, prior, sizes};
use crate::aligner::Workspace;
use crate::corpus::Corpus;
use crate::forms::{LEVELS, Sides, Word};

/// Jobs do not depend on the number of threads, so neither do the sums of their floats.
const PAIRS_PER_JOB: usize = 256;
/// Jumps are counted in at most about this many jobs, which is plenty for the few words that have them.
const JUMP_JOBS: usize = 100;
/// A link that is less likely than this is not counted.
const LEAST_COUNT: f32 = 0.004;
/// Counts are whole numbers of these, so that leaving one out undoes it exactly.
const UNIT: f32 = 1.0 / 1024.0;

/// An expected link between two words, by their ids in the corpus.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Expected {
    words: Sides<WordId>,
    count: f32,
}

/// A model, and what each pair of its corpus has added to it.
pub(crate) struct Learnt {
    pub model: Backoff,
    /// By job, and then by pair. Empty before the first iteration.
    links: Vec<Rows<Expected>>,
}

impl Learnt {
    /// Adds to `own` what a pair has added to the model. `words` are those of the corpus's vocabularies.
    pub fn add_own_counts(&self, pair: usize, words: &Sides<Vec<Word>>, own: &mut Vec<LinkCount>) {
        let links = self
            .links
            .get(pair / PAIRS_PER_JOB)
            .map_or(&[][..], |job| job.row(pair % PAIRS_PER_JOB));
        own.extend(links.iter().map(|link| LinkCount {
            forms: [0, 1].map(|side| words[side][link.words[side] as usize].forms),
            count: link.count,
        }));
    }
}

/// What training starts from.
pub(crate) struct Trainer {
    /// The earlier model and the dictionary, with the forms of the corpus.
    prior: Backoff,
    /// Each word of the corpus's vocabularies.
    pub words: Sides<Vec<Word>>,
}

impl Trainer {
    pub fn new(
        corpus: &Corpus,
        earlier: Option<&Backoff>,
        dictionary: &Dictionary,
        empty: f32,
    ) -> Trainer {
        let prior = prior::new(corpus.texts, earlier, dictionary, empty);
        Trainer { words: corpus.words(|side, token| prior.word(side, token)), prior }
    }

    /// The model that knows nothing of the corpus but how frequent its words are.
    pub fn untrained(&self) -> Learnt {
        Learnt { model: self.prior.clone(), links: Vec::new() }
    }

    /// Trains on the pairs of `corpus`, which has the texts that this trainer was made with.
    /// `report` is given the log likelihood of each direction at each iteration.
    pub fn train(
        &self,
        corpus: &Corpus,
        iterations: usize,
        mut report: impl FnMut([f64; 2]),
    ) -> Learnt {
        let mut learnt = self.guess(corpus);
        for _ in 0..iterations {
            let likelihoods;
            (learnt, likelihoods) = self.iterate(corpus, &learnt);
            report(likelihoods);
        }
        learnt
    }

    fn guess(&self, corpus: &Corpus) -> Learnt {
        let level = LEVELS - 1;
        let distinct = |side: usize| {
            let mut last_pair = vec![usize::MAX; self.prior.forms[level][side].len()];
            let stems: Vec<WordId> =
                self.words[side].iter().map(|word| word.forms[level]).collect();
            Rows::new((0..corpus.len()).map(|pair| {
                let stems = corpus.ids(pair, side).map(|id| stems[id as usize]);
                stems
                    .filter(|&stem| std::mem::replace(&mut last_pair[stem as usize], pair) != pair)
                    .collect::<Vec<_>>()
            }))
        };
        let guesses = associate(
            &rayon::join(|| distinct(0), || distinct(1)).into(),
            sizes(&self.prior.forms, level),
        );
        let mut learnt = self.untrained();
        learnt.model.counts[level] =
            self.count(level, |add| guesses.iter().for_each(|&(pair, count)| add(pair, count)));
        learnt
    }

    /// The prior counts of a level, with those that `each` gives.
    #[inline]
    fn count(&self, level: usize, each: impl Fn(&mut dyn FnMut(Sides<WordId>, f32))) -> PairCounts {
        PairCounts::collect(sizes(&self.prior.forms, level), |add| {
            self.prior.counts[level].each(&mut *add);
            each(add);
        })
    }

    fn iterate(&self, corpus: &Corpus, before: &Learnt) -> (Learnt, [f64; 2]) {
        let jump_totals: Vec<AtomicU64> =
            bytemuck::zeroed_vec(2 * CLASSES * size_of::<JumpCounts>() / size_of::<f32>());
        let jobs = corpus.len().div_ceil(PAIRS_PER_JOB);
        let job = |work: &mut Workspace, job: usize| {
            let (mut jump_counts, mut likelihoods) = (Vec::new(), [0.0; 2]);
            if job.is_multiple_of(jobs.div_ceil(JUMP_JOBS)) {
                jump_counts.resize(2 * CLASSES, JumpCounts::default());
            }
            let pairs = job * PAIRS_PER_JOB..corpus.len().min((job + 1) * PAIRS_PER_JOB);
            let links = Rows::new(pairs.map(|pair| {
                self.expect(corpus, before, pair, work, &mut jump_counts, &mut likelihoods)
            }));
            for (total, &count) in jump_totals
                .iter()
                .zip(jump_counts.as_flattened().as_flattened())
                .filter(|&(_, &count)| count > 0.0)
            {
                total.fetch_add((count * FIXED_ONE) as u64, Relaxed);
            }
            (links, likelihoods)
        };

        let (links, likelihoods): (Vec<Rows<Expected>>, Vec<[f64; 2]>) =
            (0..jobs).into_par_iter().with_max_len(4).map_init(Workspace::default, job).unzip();

        let of_level = |level: usize| {
            let forms = self
                .words
                .each_ref()
                .map(|words| words.iter().map(|word| word.forms[level]).collect::<Vec<_>>());
            self.count(level, |add| {
                for &Expected { words: [source, target], count } in
                    links.iter().flat_map(Rows::items)
                {
                    add([forms[0][source as usize], forms[1][target as usize]], count);
                }
            })
        };
        let counts = rayon::join(|| of_level(0), || of_level(1)).into();
        let mut totals = jump_totals.into_iter().map(|total| total.into_inner() as f32 / FIXED_ONE);
        let jumps = self.prior.jumps.each_ref().map(|prior| {
            let mut counts = prior.counts.to_vec();
            counts
                .as_flattened_mut()
                .as_flattened_mut()
                .iter_mut()
                .zip(&mut totals)
                .for_each(|(count, total)| *count += total);
            JumpTable::new(counts)
        });
        let model = Backoff::new(self.prior.forms.clone(), counts, jumps, self.prior.empty);
        (
            Learnt { model, links },
            [0, 1].map(|direction| likelihoods.iter().map(|job| job[direction]).sum()),
        )
    }

    /// The E step for one pair. `jump_counts` has those of both directions, or is empty.
    fn expect(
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
