//! The n-grams of all shards as one tree, in which the children of an n-gram put a word before it.

use std::ops::Range;

use tolmach_corpus::WordId;
use tolmach_store::{Array, Budget, WorkError, prefetch};

use crate::count::Counted;

/// How many n-grams ahead each of two dependent reads is fetched.
const LOOKAHEAD: usize = 12;

/// The n-grams of one order. Unigrams are numbered by word id and have no suffix.
pub(crate) struct Ngrams {
    pub first: Array<WordId>,
    pub counts: Array<u32>,
    /// The index, a level down, of the n-gram without its first word.
    pub suffix: Array<u32>,
    /// Where the children of each start a level up, and where the last end. Empty at the highest order.
    starts: Array<u32>,
}

impl Ngrams {
    #[inline]
    pub fn children(&self, index: usize) -> Range<usize> {
        self.starts[index] as usize..self.starts[index + 1] as usize
    }
}

/// By order, from unigrams up.
pub(crate) struct Tree(pub Vec<Ngrams>);

impl Tree {
    /// `start` is the mark that nothing comes before.
    pub fn new(shards: &[Vec<Counted>], start: WordId, budget: &Budget) -> Result<Tree, WorkError> {
        let (order, mut levels) = (shards[0].len(), Vec::<Ngrams>::new());
        for n in 0..order {
            let all = |part: fn(&Counted) -> &Array<u32>| {
                budget
                    .concat(&shards.iter().map(|shard| part(&shard[n]).clone()).collect::<Vec<_>>())
            };
            let (first, counts) = (all(|part| &part.first)?, all(|part| &part.counts)?);
            let number_children = || {
                let mut starts =
                    budget.zeroed::<u32>(if n + 1 < order { first.len() + 1 } else { 0 })?;
                let mut end = 0;
                for ((slot, &first), &count) in starts.iter_mut().skip(1).zip(&*first).zip(&*counts)
                {
                    end += if first == start { 0 } else { count };
                    *slot = end;
                }
                Ok::<_, WorkError>(starts.into())
            };
            let link_suffixes = || {
                let Some(below) = levels.last() else {
                    return Ok::<_, WorkError>(Array::default());
                };
                // Each n-gram marks its first child, with no branch, and the marks are then carried on.
                let mut suffix = budget.zeroed::<u32>(first.len())?;
                for (index, &child) in (0..).zip(&*below.starts) {
                    if let Some(slot) = suffix.get_mut(child as usize) {
                        *slot = index;
                    }
                }
                let mut last = 0;
                for slot in &mut *suffix {
                    last = last.max(*slot);
                    *slot = last;
                }
                Ok(suffix.into())
            };
            let (starts, suffix) = rayon::join(number_children, link_suffixes);
            levels.push(Ngrams { suffix: suffix?, starts: starts?, first, counts });
        }
        Ok(Tree(levels))
    }

    /// The n-gram of level `n + 1` that puts `first` before one of level `n`.
    #[inline]
    pub fn child(&self, n: usize, index: usize, first: WordId) -> Option<usize> {
        let children = self.0[n].children(index);
        // Frequent words have low ids, and no word lies further in than its id.
        let words =
            &self.0[n + 1].first[children.start..][..children.len().min(first as usize + 1)];
        Some(children.start + words.binary_search(&first).ok()?)
    }

    /// For each of `ngrams`, its first word's child of the n-gram of level `n` that `of_suffix` gives
    /// for its suffix. There must be one.
    pub fn follow(
        &self,
        n: usize,
        ngrams: &Ngrams,
        of_suffix: &[u32],
        budget: &Budget,
    ) -> Result<Array<u32>, WorkError> {
        let parent = |i: usize| {
            ngrams.suffix.get(i).map_or(0, |&suffix| of_suffix[suffix as usize] as usize)
        };
        let (starts, words) = (&*self.0[n].starts, &*self.0[n + 1].first);
        let child = |i: usize| {
            prefetch(starts, parent(i + 2 * LOOKAHEAD));
            prefetch(words, starts[parent(i + LOOKAHEAD)] as usize);
            self.child(n, parent(i), ngrams.first[i]).unwrap_or(0) as u32
        };
        Ok(budget.tabulate(ngrams.first.len(), child)?.into())
    }

    /// For each level, the index a level down of each n-gram without its last word.
    pub fn contexts(&self, budget: &Budget) -> Result<Vec<Array<u32>>, WorkError> {
        let mut contexts = vec![Array::default()];
        for (n, ngrams) in self.0.iter().enumerate().skip(1) {
            contexts.push(match n {
                1 => ngrams.first.clone(),
                _ => self.follow(n - 2, ngrams, &contexts[n - 1], budget)?,
            });
        }
        Ok(contexts)
    }
}
