//! The phrase pairs that are consistent with the links: no word inside is linked to one outside.

use std::ops::Range;

use crate::index::{Side, Token};

impl Side {
    /// Gives `emit` each consistent pair that begins at `start` on this side, as its length here
    /// and its positions on the `other` side.
    #[inline]
    pub fn pairs_from(
        &self,
        start: usize,
        other: &Side,
        max_length: usize,
        mut emit: impl FnMut(usize, Range<usize>),
    ) {
        let (mut first, mut last) = (u32::MAX, 0);
        for (length, token) in (1..=max_length).zip(&self.tokens[start..]) {
            if token.is_end() {
                return;
            }
            (first, last) = (first.min(token.first), last.max(token.last));
            if first > last {
                continue;
            }
            let linked = first as usize..last as usize + 1;
            if linked.len() > max_length {
                return;
            }
            let back =
                other.tokens[linked.clone()].iter().fold((u32::MAX, 0), |(first, last), token| {
                    (token.first.min(first), token.last.max(last))
                });
            if (back.0 as usize) < start {
                return;
            }
            if back.1 as usize >= start + length {
                continue;
            }
            // The pair may take in unlinked words at either end.
            let room = max_length - linked.len();
            let before = other.tokens[..linked.start]
                .iter()
                .rev()
                .take(room)
                .take_while(|token| !token.is_linked())
                .count();
            let after = other.tokens[linked.end..]
                .iter()
                .take(room)
                .take_while(|token| !token.is_linked())
                .count();
            for left in 0..=before {
                for right in 0..=after.min(room - left) {
                    emit(length, linked.start - left..linked.end + right);
                }
            }
        }
    }

    /// A pair's orientation towards the target words before and after it, from the links at its
    /// corners (Koehn et al. 2005): 0 is monotone, 1 swap and 2 discontinuous.
    #[inline]
    pub fn orientations(&self, source: Range<usize>, target: Range<usize>) -> [u8; 2] {
        let orientation = |target: usize, in_order: usize, swapped: usize| {
            let linked = |source: usize| {
                let (Token { first, last, .. }, target) = (self.tokens[source], target as u32);
                (first..=last).contains(&target) && self.links(source).contains(&target)
            };
            match (linked(in_order), linked(swapped)) {
                (true, false) => 0,
                (false, true) => 1,
                _ => 2,
            }
        };
        [
            orientation(target.start - 1, source.start - 1, source.end),
            orientation(target.end, source.end, source.start - 1),
        ]
    }
}
