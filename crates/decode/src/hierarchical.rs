//! The stateful feature that a model's own tables can call for.

use std::ops::Range;

use tolmach_phrase::{Orientation, Reordering};

use crate::{Feature, Features, Step};

/// Hierarchical reordering (Galley and Manning 2008): a phrase is placed against the largest block
/// of phrases that can be joined into one span.
pub(crate) struct Hierarchical {
    pub index: usize,
    pub model: Reordering,
    /// Where its scores are among an entry's.
    pub scores: Range<usize>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Blocks {
    /// The stack of a shift-reduce parser over the source spans.
    stack: Vec<Range<usize>>,
    last: Range<usize>,
    /// The bits of the last phrase's score for each orientation of the next.
    forward: [u32; 4],
}

impl Feature for Hierarchical {
    type State = Blocks;

    fn name(&self) -> String {
        Features::name("reordering", self.index)
    }

    fn values(&self) -> usize {
        self.model.scores()
    }

    fn start(&self) -> Blocks {
        Blocks::default()
    }

    fn advance(&self, state: &Blocks, step: &Step, values: &mut [f32]) -> Blocks {
        let (span, last, scores) =
            (&step.source, &state.last, &step.reordering[self.scores.clone()]);
        let top = state.stack.last().map_or((usize::MAX, 0), |top| (top.start, top.end));
        if let [Some(slot), _] =
            self.model.slots(crate::hypothesis::orientation(top.0, top.1, span))
        {
            values[slot] = scores[slot];
        }
        let mut stack = state.stack.clone();
        let mut block = span.clone();
        while let Some(top) = stack.pop_if(|top| top.end == block.start || top.start == block.end) {
            block = block.start.min(top.start)..block.end.max(top.end);
        }
        stack.push(block);

        // The block that will follow is not yet known. It can still touch the last phrase if the
        // word next to that phrase is free.
        let is_free = |word: usize| !stack.iter().any(|block| block.contains(&word));
        let orientation = match span.start >= last.end {
            true if span.start == last.end || is_free(last.end) => Orientation::Monotone,
            true => Orientation::Right,
            false if span.end == last.start || is_free(last.start - 1) => Orientation::Swap,
            false => Orientation::Left,
        };
        if let [_, Some(slot)] = self.model.slots(orientation) {
            values[slot] = f32::from_bits(state.forward[orientation as usize]);
        }
        let forward = Orientation::ALL
            .map(|next| self.model.slots(next)[1].map_or(0, |slot| scores[slot].to_bits()));
        Blocks { stack, last: span.clone(), forward }
    }
}
