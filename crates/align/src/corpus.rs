//! Pairs of spans of sentences, which is what an aligner is trained on.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::{Bitext, Text, WordId};

use crate::forms::{Sides, Word};

pub(crate) struct Corpus<'a> {
    pub texts: Sides<&'a Text>,
    /// The sentences on each side of each pair.
    pub pairs: Vec<Sides<Range<usize>>>,
}

impl<'a> Corpus<'a> {
    pub fn of_bitext(bitext: &'a Bitext) -> Corpus<'a> {
        let pairs = (0..bitext.len()).map(|pair| [pair..pair + 1, pair..pair + 1]).collect();
        Corpus { texts: [bitext.source(), bitext.target()], pairs }
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    #[inline]
    pub fn ids(&self, pair: usize, side: usize) -> impl Iterator<Item = WordId> {
        self.pairs[pair][side]
            .clone()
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
