//! EM in which the two directions agree (Liang, Taskar and Klein 2006), and each pair is aligned by
//! the counts of all the others (Wang, Utiyama, Finch, Watanabe and Sumita 2015).

use tolmach_corpus::{Dictionary, WordId};
use tolmach_ibm1::FIXED_ONE;
use tolmach_store::{Budget, Executor, Rows, WorkError};

use super::association::associate;
use super::counts::PairCounts;
use super::expect::{Expectations, JUMP_NUMBERS, Total, UNIT};
use super::jumps::JumpTable;
use super::{Backoff, LinkCount, prior, sizes};
use crate::corpus::Corpus;
use crate::forms::{LEVELS, Sides, Word};

/// The first guess is made from evenly spaced pairs with at most this many source words.
const GUESSING_WORDS: usize = 4_000_000;

/// A model, and what each pair of its corpus has added to it.
pub(crate) struct Learnt {
    pub model: Backoff,
    /// By shard. Empty before the first iteration.
    expected: Vec<Expectations>,
}

impl Learnt {
    /// Adds to `own` what a pair has added to the model. `words` are those of the corpus's vocabularies.
    pub fn add_own_counts(&self, pair: usize, words: &Sides<Vec<Word>>, own: &mut Vec<LinkCount>) {
        let shard = self.expected.iter().rfind(|shard| shard.first_pair <= pair);
        let links = shard.map_or(&[][..], |shard| shard.links.row(pair - shard.first_pair));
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
        Learnt { model: self.prior.clone(), expected: Vec::new() }
    }

    /// Trains on the pairs of `corpus`, which has the texts that this trainer was made with.
    /// `report` is given the log likelihood of each direction at each iteration.
    pub fn train(
        &self,
        corpus: &Corpus,
        iterations: usize,
        executor: &Executor,
        mut report: impl FnMut([f64; 2]),
    ) -> Result<Learnt, WorkError> {
        let model = executor.single("guess", || Ok(self.guess(corpus)))?;
        let (mut learnt, budget) = (Learnt { model, expected: Vec::new() }, &executor.budget);
        for iteration in 1..=iterations {
            learnt.expected = executor.sharded(&format!("expect {iteration}"), |shard| {
                self.expect(corpus, &learnt, shard, budget)
            })?;
            learnt.model = executor.single(&format!("maximize {iteration}"), || {
                self.maximize(&learnt.expected, budget)
            })?;
            let jobs = || learnt.expected.iter().flat_map(|shard| shard.likelihoods.iter());
            report([0, 1].map(|direction| jobs().map(|job| job[direction]).sum()));
        }
        Ok(learnt)
    }

    fn guess(&self, corpus: &Corpus) -> Backoff {
        let words: usize = (0..corpus.len()).map(|pair| corpus.ids(pair, 0).count()).sum();
        let stride = words.div_ceil(GUESSING_WORDS).max(1);
        let level = LEVELS - 1;
        let distinct = |side: usize| {
            let mut last_pair = vec![usize::MAX; self.prior.forms[level][side].len()];
            let stems: Vec<WordId> =
                self.words[side].iter().map(|word| word.forms[level]).collect();
            Rows::new((0..corpus.len()).step_by(stride).map(|pair| {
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
        let mut model = self.prior.clone();
        model.counts[level] =
            self.count(level, |add| guesses.iter().for_each(|&(pair, count)| add(pair, count)));
        model
    }

    /// The prior counts of a level, with those that `each` gives.
    #[inline]
    fn count(&self, level: usize, each: impl Fn(&mut dyn FnMut(Sides<WordId>, f32))) -> PairCounts {
        PairCounts::collect(sizes(&self.prior.forms, level), |add| {
            self.prior.counts[level].each(&mut *add);
            each(add);
        })
    }

    /// The M step.
    fn maximize(&self, shards: &[Expectations], budget: &Budget) -> Result<Backoff, WorkError> {
        let mut totals = budget.spool();
        shards.iter().try_for_each(|shard| totals.push(&shard.totals))?;
        let mut totals = totals.finish()?;
        totals.sort_unstable_by_key(Total::key);
        let of_level = |level: usize| {
            let forms = self
                .words
                .each_ref()
                .map(|words| words.iter().map(|word| word.forms[level]).collect::<Vec<_>>());
            self.count(level, |add| {
                for same in totals.chunk_by(|a, b| a.words == b.words) {
                    let units: u64 = same.iter().map(|total| total.units).sum();
                    let pair = [0, 1].map(|side| forms[side][same[0].words[side] as usize]);
                    add(pair, units as f32 * UNIT);
                }
            })
        };
        let counts = rayon::join(|| of_level(0), || of_level(1)).into();
        let mut totals = (0..JUMP_NUMBERS)
            .map(|at| shards.iter().map(|shard| shard.jumps[at]).sum::<u64>() as f32 / FIXED_ONE);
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
        Ok(Backoff::new(self.prior.forms.clone(), counts, jumps, self.prior.empty))
    }
}
