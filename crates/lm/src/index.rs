//! What the two layouts of a model have in common.
//!
//! In both, an n-gram is found from the n-gram without its first word, so a query grows leftwards
//! from the predicted word until it finds no more.

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::WordId;

/// What the model knows of one n-gram. Probabilities are log10.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    pub probability: f32,
    pub backoff: f32,
    /// The union of [`Index::follower`] over the words that follow it. Zero if it can affect no
    /// later score, so that a state may forget it.
    pub followers: u32,
}

/// An n-gram that has been found.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Found {
    /// Its place among the n-grams of its order.
    pub slot: usize,
    pub hash: u64,
    pub entry: Entry,
}

/// The hash of an n-gram, from that of the n-gram without its `first` word. The empty n-gram's is 0.
#[inline(always)]
pub(crate) fn extend(hash: u64, first: WordId) -> u64 {
    (hash.rotate_left(29) ^ (u64::from(first) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// The n-grams of one order, as they are listed for export or conversion.
#[derive(Default)]
pub(crate) struct Listed {
    pub first: Vec<WordId>,
    /// The index, in the list of the order below, of the n-gram without its first word.
    pub suffix: Vec<u32>,
    pub entries: Vec<Entry>,
}

/// The n-grams above unigrams. Level 0 holds the bigrams.
pub(crate) trait Index {
    type Location: Copy;

    /// How many levels can be prefetched from the words alone.
    const FORESEEN: usize;

    /// The bit that stands for `word` in [`Entry::followers`].
    fn follower(&self, word: WordId) -> u16;

    /// Starts loading what a look-up reads first.
    fn prefetch(&self, level: usize, suffix: &Found, first: WordId);

    /// Where to look for the n-gram that puts `first` before `suffix`. It starts loading that too.
    fn locate(&self, level: usize, suffix: &Found, first: WordId) -> Self::Location;

    /// That n-gram, if it is there.
    fn find(
        &self,
        level: usize,
        suffix: &Found,
        first: WordId,
        at: Self::Location,
    ) -> Option<Found>;

    /// The slot of an n-gram of the highest order without its last word, if the layout keeps it.
    fn context_slot(&self, _longest: &Found) -> Option<usize> {
        None
    }

    /// Gives `emit` the slot, the suffix's slot, the first word and the entry of each n-gram.
    fn each(&self, level: usize, emit: impl FnMut(usize, usize, WordId, Entry));

    /// The n-grams of `levels` levels. Those that a damaged table has cut loose are left out.
    fn list(&self, levels: usize, words: usize) -> Vec<Listed> {
        let mut index_of: Vec<u32> = (0..words as u32).collect();
        let list = |level: usize| {
            let (mut listed, mut indices) = (Listed::default(), Vec::new());
            self.each(level, |slot, suffix_slot, first, entry| {
                if let Some(&suffix) = index_of
                    .get(suffix_slot)
                    .filter(|&&suffix| suffix != u32::MAX && (first as usize) < words)
                {
                    indices.resize(indices.len().max(slot + 1), u32::MAX);
                    indices[slot] = listed.first.len() as u32;
                    listed.first.push(first);
                    listed.suffix.push(suffix);
                    listed.entries.push(entry);
                }
            });
            index_of = indices;
            listed
        };
        (0..levels).map(list).collect()
    }
}
