//! Which source words a hypothesis has translated.

use std::ops::Range;

/// The widest distortion limit that [`Coverage`] can hold.
pub(crate) const WINDOW: usize = 63;

/// Everything before the first gap, and a window of words after it. The distortion limit keeps the
/// covered words inside the window, so a sentence of any length needs no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Coverage {
    pub first_gap: u32,
    /// Bit `i` is the word at `first_gap + i`.
    window: u64,
}

impl Coverage {
    /// Whether a word is uncovered.
    #[inline]
    pub fn is_free(self, word: usize) -> bool {
        word.checked_sub(self.first_gap as usize)
            .is_some_and(|offset| self.window.unbounded_shr(offset as u32) & 1 == 0)
    }

    /// Bit `i` says that the `length` words from `first_gap + i` on are uncovered.
    #[inline]
    pub fn free_runs(self, length: usize) -> u64 {
        !(0..length).fold(0, |blocked, ahead| blocked | self.window >> ahead)
    }

    /// With an uncovered span that ends within the window covered too.
    #[inline]
    pub fn with(self, span: Range<usize>) -> Coverage {
        let window =
            self.window | ((1 << span.len()) - 1) << (span.start - self.first_gap as usize);
        let closed = window.trailing_ones();
        Coverage { first_gap: self.first_gap + closed, window: window >> closed }
    }

    /// Gives `gap` each run of uncovered words that has a covered one after it, and returns where
    /// the last, open run starts.
    #[inline]
    pub fn gaps(self, mut gap: impl FnMut(Range<usize>)) -> usize {
        let (mut at, mut window) = (self.first_gap as usize, self.window);
        while window != 0 {
            let free = window.trailing_zeros();
            gap(at..at + free as usize);
            let passed = free + (window >> free).trailing_ones();
            at += passed as usize;
            window = window.unbounded_shr(passed);
        }
        at
    }

    /// The number of covered words after the first gap.
    #[inline]
    pub fn ahead(self) -> usize {
        self.window.count_ones() as usize
    }
}
