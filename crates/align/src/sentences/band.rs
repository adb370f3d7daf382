//! The part of the lattice that is searched. Node `[i, j]` has `i` source and `j` target sentences
//! behind it.

use std::ops::Range;

use crate::forms::Sides;

/// A stretch with no anchor is searched this far from its diagonal.
pub(super) const WIDEST: usize = 300;

pub(super) type Node = Sides<usize>;

/// For each `i`, a range of `j`. Some path leads from the first node to the last.
pub(super) struct Band {
    rows: Vec<Range<usize>>,
    /// The number of nodes before each row, and of all.
    starts: Vec<usize>,
}

impl Band {
    /// The nodes within `margin` of any way from `[0, 0]` to `end` that goes through some nodes in order.
    pub fn around(through: impl Iterator<Item = Node>, end: Node, margin: usize) -> Band {
        let mut rows = vec![Range { start: usize::MAX, end: 0 }; end[0] + 1];
        let mut from = [0, 0];
        for to in through.chain([end]) {
            let [down, across] = [0, 1].map(|side| to[side] - from[side]);
            // A long gap could as well lie a little earlier or later.
            let margin = margin + down.abs_diff(across).checked_ilog2().unwrap_or(0) as usize;
            let reach =
                if down.min(across) > 2 * WIDEST { WIDEST * across.div_ceil(down) } else { across };
            let near = from[0].saturating_sub(margin)..=end[0].min(to[0] + margin);
            for (i, row) in near.clone().zip(&mut rows[near]) {
                let middle = from[1] + (i.clamp(from[0], to[0]) - from[0]) * across / down.max(1);
                row.start =
                    row.start.min(middle.saturating_sub(reach).max(from[1]).saturating_sub(margin));
                row.end = row.end.max(end[1].min(to[1].min(middle + reach) + margin) + 1);
            }
            from = to;
        }
        let mut starts = vec![0];
        rows.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len()));
        Band { rows, starts }
    }

    pub fn rows(&self) -> &[Range<usize>] {
        &self.rows
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.starts[self.rows.len()]
    }

    /// The number of a node, if it is inside.
    #[inline(always)]
    pub fn index(&self, [i, j]: Node) -> Option<usize> {
        let row = self.rows.get(i).filter(|row| row.contains(&j))?;
        Some(self.starts[i] + j - row.start)
    }

    /// Every node, in the order of their numbers.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.rows.iter().enumerate().flat_map(|(i, row)| row.clone().map(move |j| [i, j]))
    }
}
