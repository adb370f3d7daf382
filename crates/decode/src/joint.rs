//! The joint model's values for whole phrases.

use tolmach_joint::{Sentence, State, VALUES};

use crate::Decoder;
use crate::features::dot;

/// The joint model at work on one sentence.
pub(crate) struct JointScorer<'a> {
    sentence: Sentence<'a>,
    weights: &'a [f32],
}

impl<'a> JointScorer<'a> {
    /// `None` if the decoder has no joint model.
    pub fn new(decoder: &'a Decoder, words: &[&str]) -> Option<Self> {
        let sentence = decoder.tables.joint.as_ref()?.sentence(words);
        Some(JointScorer {
            sentence,
            weights: &decoder.weights.as_slice()[decoder.layout.joint.clone()],
        })
    }

    /// Those of the words of a phrase whose source begins at `start`.
    #[inline(always)]
    pub fn values(
        &self,
        state: &mut State,
        start: usize,
        words: &[[u16; 2]],
        is_last: bool,
    ) -> [f32; VALUES] {
        let mut sum = [0.0; VALUES];
        let mut add = |values: [f32; VALUES]| (0..VALUES).for_each(|at| sum[at] += values[at]);
        for &[id, place] in words {
            add(self.sentence.advance(state, id, start + usize::from(place)));
        }
        if is_last {
            add(self.sentence.end(*state));
        }
        sum
    }

    /// The same, weighted.
    #[inline(always)]
    pub fn score(&self, state: &mut State, start: usize, words: &[[u16; 2]], is_last: bool) -> f32 {
        dot(self.values(state, start, words, is_last).into_iter(), self.weights)
    }
}
