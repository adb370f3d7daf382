//! What the two layouts of a model have in common.
//!
//! In both, an n-gram is found from the n-gram without its first word, so a query grows leftwards
//! from the predicted word until it finds no more.

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::WordId;
use tolmach_store::{Budget, Buffer, WorkError};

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
pub(crate) struct Listed {
    pub first: Buffer<WordId>,
    /// The index, in the list of the order below, of the n-gram without its first word.
    pub suffix: Buffer<u32>,
    pub entries: Buffer<Entry>,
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
    fn list(&self, levels: usize, words: usize, budget: &Budget) -> Result<Vec<Listed>, WorkError> {
        // By slot: one more than the index in the list of the level below, or 0.
        let mut index_of = budget.tabulate(words, |word| word as u32 + 1)?;
        let list = |level: usize| {
            let linked = |suffix_slot: usize, first: WordId| {
                index_of.get(suffix_slot)?.checked_sub(1).filter(|_| (first as usize) < words)
            };
            let (mut count, mut slots) = (0, 0);
            self.each(level, |slot, suffix_slot, first, _| {
                count += usize::from(linked(suffix_slot, first).is_some());
                slots = slots.max(slot + 1);
            });
            let mut listed = Listed {
                first: budget.zeroed(count)?,
                suffix: budget.zeroed(count)?,
                entries: budget.zeroed(count)?,
            };
            let (mut indices, mut i) = (budget.zeroed(slots)?, 0);
            self.each(level, |slot, suffix_slot, first, entry| {
                if let Some(suffix) = linked(suffix_slot, first) {
                    (listed.first[i], listed.suffix[i], listed.entries[i]) = (first, suffix, entry);
                    i += 1;
                    indices[slot] = i as u32;
                }
            });
            index_of = indices;
            Ok(listed)
        };
        (0..levels).map(list).collect()
    }
}
