//! Which pairs a small table can do without.
//!
//! A pair that shorter pairs can be put together to give adds little to a model, which is the ground
//! of entropy pruning (Zens, Stanton and Xu 2012). For a pair that was seen once, its own links
//! show whether they can. Other pairs are cut by their rank.

/// The most translations that a source phrase keeps. It is twice what the search takes of them, so that
/// the weights still have a choice.
const MOST: usize = 40;
/// A pair that was seen once must be among the first few translations: as many as the times that the
/// corpus fits into this many words, since a small corpus can spare less.
const LARGE: usize = 5_000_000;
const FEWEST_SINGLES: usize = 2;
/// Source phrases of up to this many words are kept even if they can be put together.
const SHORT: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Pruning {
    singles: usize,
}

impl Pruning {
    pub fn for_corpus(source_words: usize) -> Pruning {
        Pruning { singles: (LARGE / source_words.max(1)).clamp(FEWEST_SINGLES, MOST) }
    }

    /// `rank` counts from 0. Bit `s * width + t` of `links` joins source word `s` to target word `t`.
    #[inline]
    pub fn keeps(self, rank: usize, count: u32, links: u64, [height, width]: [usize; 2]) -> bool {
        if count > 1 {
            return rank < MOST;
        }
        rank < self.singles && (height <= SHORT || !is_composed(links, height, width))
    }
}

/// Whether the pair is one pair followed by another.
fn is_composed(links: u64, height: usize, width: usize) -> bool {
    let targets = |rows: std::ops::Range<usize>| {
        rows.fold(0, |all, row| all | links >> (row * width)) & ((1 << width) - 1)
    };
    (1..height).any(|cut| {
        let (before, after) = (targets(0..cut), targets(cut..height));
        before != 0 && after != 0 && before.ilog2() < after.trailing_zeros()
    })
}
