//! The language models after the first, over words or over their classes.

use std::f32::consts::LN_10;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use tolmach_corpus::Classes;
use tolmach_lm::{LanguageModel, State};

use crate::Decoder;
use crate::features::finite;

pub(crate) struct FurtherLm {
    pub lm: LanguageModel,
    pub classes: Option<Classes>,
    /// Where its weight is.
    pub feature: usize,
}

impl FurtherLm {
    pub fn id(&self, word: &str) -> u32 {
        self.lm.id(self.classes.as_ref().map_or(word, |classes| classes.of(word)))
    }

    /// The natural log of the probability of some words, after which `state` is left.
    #[inline]
    pub fn score(&self, state: &mut State, ids: impl Iterator<Item = u32>) -> f32 {
        let mut total = 0.0;
        for id in ids {
            let before = *state;
            total += self.lm.score_into(&before, id, state);
        }
        finite(total) * LN_10
    }
}

/// The states of those models in one sentence, each combination once. The start is number 0.
pub(crate) struct LmStates<'a> {
    lms: &'a [FurtherLm],
    states: Vec<State>,
    /// Each combination's hash and number.
    numbers: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
}

impl<'a> LmStates<'a> {
    /// `None` if the decoder has one language model.
    pub fn new(decoder: &'a Decoder) -> Option<Self> {
        let lms = &decoder.layout.further_lms[..];
        let states = lms.iter().map(|further| further.lm.start()).collect();
        (!lms.is_empty()).then(|| LmStates {
            lms,
            states,
            numbers: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
        })
    }

    /// Only hypotheses of one stack recombine, so the next can start with a small table.
    pub fn begin_stack(&mut self) {
        self.numbers.clear();
    }

    /// Gives `add` each model's feature and value for some words, and returns the state after them.
    /// `ids` has those of each word in turn, in every model.
    #[inline]
    pub fn advance(
        &mut self,
        state: u32,
        ids: &[u32],
        is_last: bool,
        mut add: impl FnMut(usize, f32),
    ) -> u32 {
        let (count, new) = (self.lms.len(), self.states.len());
        self.states.extend_from_within(state as usize * count..(state as usize + 1) * count);
        for (index, (further, state)) in self.lms.iter().zip(&mut self.states[new..]).enumerate() {
            let own = ids.chunks_exact(count).map(|word| word[index]);
            add(
                further.feature,
                further.score(state, own.chain(is_last.then(|| further.lm.end()))),
            );
        }
        let (states, hash) = (&self.states, self.hasher.hash_one(&self.states[new..]));
        let is_same = |&(own, number): &(u64, u32)| {
            own == hash && states[number as usize * count..][..count] == states[new..]
        };
        let (_, number) = *self
            .numbers
            .entry(hash, is_same, |&(hash, _)| hash)
            .or_insert((hash, (new / count) as u32))
            .get();
        self.states.truncate(new.max((number as usize + 1) * count));
        number
    }
}
