//! Pairs of spans of sentences, which is what an aligner is trained on.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::{Bitext, Text, WordId};

use crate::forms::{Sides, Word};

/// Jobs do not depend on the number of threads or shards, so neither do the sums of their floats.
const PAIRS_PER_JOB: usize = 256;

/// How many jobs this many pairs make.
pub(crate) fn jobs(pairs: usize) -> usize {
    pairs.div_ceil(PAIRS_PER_JOB)
}

/// Those of this many pairs that one job has.
pub(crate) fn pairs_of(job: usize, pairs: usize) -> Range<usize> {
    job * PAIRS_PER_JOB..pairs.min((job + 1) * PAIRS_PER_JOB)
}

pub(crate) struct Corpus<'a> {
    pub texts: Sides<&'a Text>,
    /// How many pairs there are of one sentence from the same place in each text. They come first.
    parallel: usize,
    /// The sentences on each side of each further pair.
    pub further: Vec<Sides<Range<usize>>>,
}

impl<'a> Corpus<'a> {
    /// With no pair yet.
    pub fn new(texts: Sides<&'a Text>) -> Corpus<'a> {
        Corpus { texts, parallel: 0, further: Vec::new() }
    }

    pub fn of_bitext(bitext: &'a Bitext) -> Corpus<'a> {
        Corpus { parallel: bitext.len(), ..Corpus::new([bitext.source(), bitext.target()]) }
    }

    pub fn len(&self) -> usize {
        self.parallel + self.further.len()
    }

    #[inline]
    pub fn sentences(&self, pair: usize, side: usize) -> Range<usize> {
        pair.checked_sub(self.parallel).map_or(pair..pair + 1, |at| self.further[at][side].clone())
    }

    #[inline]
    pub fn ids(&self, pair: usize, side: usize) -> impl Iterator<Item = WordId> {
        self.sentences(pair, side)
            .flat_map(move |sentence| self.texts[side].sentence(sentence))
            .copied()
    }

    /// What `word` makes of each word of each side's vocabulary.
    pub fn words(&self, word: impl Fn(usize, &str) -> Word + Sync) -> Sides<Vec<Word>> {
        [0, 1].map(|side| {
            let vocabulary = self.texts[side].vocabulary();
            (0..vocabulary.len() as WordId)
                .into_par_iter()
                .map(|id| word(side, vocabulary.word(id)))
                .collect()
        })
    }
}

/// Pairs of one sentence from each of two texts of these sizes, far enough apart to be unrelated.
pub(crate) fn mismatches(
    sizes: Sides<usize>,
    count: usize,
) -> impl Iterator<Item = Sides<Range<usize>>> {
    (0..if sizes.contains(&0) { 0 } else { count }).map(move |draw| {
        let [source, level] = sizes.map(|size| draw * size / count);
        let target = (level + sizes[1].div_ceil(4) + draw * 7919 % sizes[1].div_ceil(2)) % sizes[1];
        [source..source + 1, target..target + 1]
    })
}
