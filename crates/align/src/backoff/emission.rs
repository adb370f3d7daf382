//! The translation probabilities of one sentence pair.
//!
//! Each is kept as a ratio to the generated word's own frequency, which changes no posterior and
//! lets both directions share one number. At each level, the ratio of a pair with count `c` is
//!
//! ```text
//! (c / sqrt(p(e) p(f)) + PRIOR * ratio of the level below) / sqrt((c(e) + PRIOR) (c(f) + PRIOR))
//! ```
//!
//! the geometric mean of a Dirichlet estimate's two directions. All but `c` is a factor of one word.

use tolmach_corpus::WordId;
use tolmach_ibm1::Matrix;

use super::Backoff;
use crate::forms::{LEVELS, Sides, UNKNOWN, Word};

/// The weight of the level below, in links.
const PRIOR: f32 = 3.0;
/// The ratio of a word to a punctuation mark, before any count.
const MISMATCH: f32 = 0.135;
/// A likeness of spelling below this is chance.
const CHANCE: f32 = 0.4;
/// The log of the ratio of words that are spelt the same.
const SAME_SPELLING: f32 = 9.0;
/// The weight, in tokens, of the average word's habit of going unlinked.
const UNLINKED_PRIOR: f32 = 8.0;
const BUCKETS: usize = 1024;

/// A count that two words have added to the model.
#[derive(Clone, Copy)]
pub(crate) struct LinkCount {
    pub forms: Sides<[WordId; LEVELS]>,
    pub count: f32,
}

/// Where each form is in one sentence.
#[derive(Default)]
struct Positions {
    /// For each bucket, one more than the last position in it.
    heads: Vec<u16>,
    /// For each position: its form, and one more than the position before it in its bucket.
    chains: Vec<(WordId, u16)>,
}

impl Positions {
    fn set(&mut self, forms: impl Iterator<Item = WordId>) {
        self.heads.resize(BUCKETS, 0);
        self.chains.drain(..).for_each(|(form, _)| self.heads[form as usize % BUCKETS] = 0);
        for (next, form) in (1..=u16::MAX).zip(forms) {
            let head = &mut self.heads[form as usize % BUCKETS];
            self.chains
                .push((form, if form == UNKNOWN { 0 } else { std::mem::replace(head, next) }));
        }
    }

    #[inline(always)]
    fn each(&self, form: WordId, mut emit: impl FnMut(usize)) {
        let mut next = self.heads[form as usize % BUCKETS];
        while let Some(at) = usize::from(next).checked_sub(1) {
            let found;
            (found, next) = self.chains[at];
            if found == form {
                emit(at);
            }
        }
    }
}

/// The buffers of one thread.
#[derive(Default)]
pub(crate) struct Scratch {
    positions: [Sides<Positions>; LEVELS],
    /// For each position, what turns a count into a ratio.
    count_factors: [Sides<Vec<f32>>; LEVELS],
    /// For each position, what is left for the levels below.
    rest: Sides<Vec<f32>>,
    /// The counts to leave out, by source and then target position.
    own: Vec<f32>,
    templates: [Vec<f32>; 2],
    spelt: Vec<usize>,
}

#[inline(always)]
fn add([forward, reverse]: &mut [Matrix; 2], [i, j]: Sides<usize>, ratio: f32) {
    *forward.cell_mut(j, i) += ratio;
    *reverse.cell_mut(i, j) += ratio;
}

impl Backoff {
    /// Fills the matrices of both directions, as if the counts in `left_out` had not been made.
    /// Leaving out a pair's own counts keeps rare words from vouching for themselves.
    pub fn emit(
        &self,
        words: Sides<&[Word]>,
        left_out: &[LinkCount],
        scratch: &mut Scratch,
        matrices: &mut [Matrix; 2],
    ) {
        for (side, words) in words.into_iter().enumerate() {
            self.weigh(side, words, left_out, scratch);
        }
        for (direction, matrix) in matrices.iter_mut().enumerate() {
            self.fill_background(direction, words, scratch, matrix);
        }
        self.add_spelling(words, scratch, matrices);
        for level in 0..LEVELS {
            self.add_counts(level, words, left_out, scratch, matrices);
        }
    }

    /// Works out the factors of one side's words.
    fn weigh(&self, side: usize, words: &[Word], left_out: &[LinkCount], scratch: &mut Scratch) {
        let rest = &mut scratch.rest[side];
        rest.clear();
        rest.resize(words.len(), 1.0);
        for level in 0..LEVELS {
            let (positions, factors) =
                (&mut scratch.positions[level][side], &mut scratch.count_factors[level][side]);
            positions.set(words.iter().map(|word| word.forms[level]));
            factors.clear();
            factors
                .extend(words.iter().map(|word| self.counts[level].links(side, word.forms[level])));
            for link in left_out {
                positions.each(link.forms[side][level], |at| factors[at] -= link.count);
            }

            for ((word, factor), rest) in words.iter().zip(factors).zip(&mut *rest) {
                let links = factor.max(0.0) + PRIOR;
                *factor =
                    *rest / (self.forms[level][side].probability(word.forms[level]) * links).sqrt();
                *rest *= (PRIOR / links).sqrt();
            }
        }
    }

    /// The ratios of pairs that have no count, and those of the empty word.
    fn fill_background(
        &self,
        direction: usize,
        words: Sides<&[Word]>,
        scratch: &mut Scratch,
        matrix: &mut Matrix,
    ) {
        let (given, generated) = (direction, 1 - direction);
        for (template, is_punctuation) in scratch.templates.iter_mut().zip([false, true]) {
            let fit =
                |word: &Word| if word.is_punctuation == is_punctuation { 1.0 } else { MISMATCH };
            template.clear();
            template.extend(
                words[given].iter().zip(&scratch.rest[given]).map(|(word, rest)| fit(word) * rest),
            );
        }
        matrix.reset(words[generated].len(), words[given].len());
        for (j, (word, rest)) in words[generated].iter().zip(&scratch.rest[generated]).enumerate() {
            let row = matrix.row_mut(j);
            let template = &scratch.templates[usize::from(word.is_punctuation)];
            row[1..].iter_mut().zip(template).for_each(|(ratio, other)| *ratio = other * rest);
            let tokens = self.forms[0][generated].usage(word.forms[0]).tokens;
            let unlinked = (tokens - self.counts[0].links(generated, word.forms[0])).max(0.0);
            row[0] =
                (unlinked / self.unlinked[generated] + UNLINKED_PRIOR) / (tokens + UNLINKED_PRIOR);
        }
    }

    fn add_spelling(
        &self,
        [source, target]: Sides<&[Word]>,
        scratch: &mut Scratch,
        matrices: &mut [Matrix; 2],
    ) {
        scratch.spelt.clear();
        scratch.spelt.extend((0..target.len()).filter(|&j| !target[j].spelling.is_empty()));
        for (i, word) in source.iter().enumerate().filter(|(_, word)| !word.spelling.is_empty()) {
            for &j in &scratch.spelt {
                let likeness = word.spelling.likeness(&target[j].spelling);
                if likeness > CHANCE {
                    let ratio = (SAME_SPELLING * (likeness - CHANCE) / (1.0 - CHANCE)).exp();
                    // No pair can be likelier than if its words always went together.
                    let [e, f] = [(0, word), (1, &target[j])]
                        .map(|(side, word)| self.forms[0][side].probability(word.forms[0]));
                    add(
                        matrices,
                        [i, j],
                        (ratio - 1.0).min(e.max(f).recip())
                            * scratch.rest[0][i]
                            * scratch.rest[1][j],
                    );
                }
            }
        }
    }

    fn add_counts(
        &self,
        level: usize,
        words: Sides<&[Word]>,
        left_out: &[LinkCount],
        scratch: &mut Scratch,
        matrices: &mut [Matrix; 2],
    ) {
        let (positions, factors, own) =
            (&scratch.positions[level], &scratch.count_factors[level], &mut scratch.own);
        let width = words[1].len();
        own.clear();
        own.resize(words[0].len() * width, 0.0);
        for &LinkCount { forms: [source, target], count } in left_out {
            positions[0].each(source[level], |i| {
                positions[1].each(target[level], |j| own[i * width + j] += count)
            });
        }
        for (side, words) in words.into_iter().enumerate() {
            for word in words {
                tolmach_store::prefetch(self.counts[level].row(side, word.forms[level]), 0);
            }
        }
        for side in 0..2 {
            for (at, word) in words[side].iter().enumerate() {
                for partner in self.counts[level].row(side, word.forms[level]) {
                    positions[1 - side].each(partner.form, |other| {
                        let [i, j] = if side == 0 { [at, other] } else { [other, at] };
                        add(
                            matrices,
                            [i, j],
                            (partner.count - own[i * width + j]).max(0.0)
                                * factors[0][i]
                                * factors[1][j],
                        );
                    });
                }
            }
        }
    }
}
