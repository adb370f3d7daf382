//! Features that need context, beyond the language models and phrase-based reordering.
//!
//! Each keeps its typed states in a table of the sentence, and a hypothesis holds one number for
//! them all. A model that has none pays nothing for them.

use std::hash::Hash;
use std::ops::Range;

use hashbrown::HashMap;

use crate::Decoder;
use crate::features::{dot, finite};

/// A phrase that is being added to a translation.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    /// The whole source sentence.
    pub sentence: &'a [&'a str],
    /// The source words that the phrase translates.
    pub source: Range<usize>,
    /// Its target words.
    pub target: &'a [&'a str],
    /// Its reordering scores in the table. They are zeros for a copied word.
    pub reordering: &'a [f32],
    /// Whether it finishes the translation.
    pub is_last: bool,
}

/// A feature function with state. `examples/stateful_feature.rs` shows one.
pub trait Feature: Send + Sync + 'static {
    /// All that later values depend on. Hypotheses are recombined only if their states are equal, so
    /// the less it holds, the better the search.
    type State: Clone + Eq + Hash;

    /// The name of its weights.
    fn name(&self) -> String;

    /// How many values it has.
    fn values(&self) -> usize {
        1
    }

    /// The state before the first phrase.
    fn start(&self) -> Self::State;

    /// Guesses a phrase's values without context. The guess ranks options, and is no part of a score.
    fn estimate(&self, _target: &[&str], _values: &mut [f32]) {}

    /// Sets the values of one step, which come as zeros, and gives the state after it.
    fn advance(&self, state: &Self::State, step: &Step, values: &mut [f32]) -> Self::State;
}

/// Numbers distinct values.
struct Numbered<T> {
    values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn starting_with(first: T) -> Self {
        Numbered { values: vec![first.clone()], numbers: [(first, 0)].into_iter().collect() }
    }

    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

/// One feature at work on one sentence: from a state's number to the next's.
type Run<'a> = Box<dyn FnMut(u32, &Step, &mut [f32]) -> u32 + 'a>;

trait Erased: Send + Sync {
    fn estimate(&self, target: &[&str], values: &mut [f32]);
    fn run(&self) -> Run<'_>;
}

impl<F: Feature> Erased for F {
    fn estimate(&self, target: &[&str], values: &mut [f32]) {
        Feature::estimate(self, target, values);
    }

    fn run(&self) -> Run<'_> {
        let mut states = Numbered::starting_with(self.start());
        Box::new(move |state, step, values| {
            let next = self.advance(&states.values[state as usize], step, values);
            states.number(next)
        })
    }
}

/// A [`Feature`] of any type.
pub struct Stateful {
    pub(crate) name: String,
    pub(crate) values: usize,
    feature: Box<dyn Erased>,
}

impl Stateful {
    /// Wraps a feature for [`Decoder::with_features`].
    pub fn new(feature: impl Feature) -> Stateful {
        Stateful { name: feature.name(), values: feature.values(), feature: Box::new(feature) }
    }
}

impl Decoder {
    /// The weighted guess of all stateful features.
    pub(crate) fn stateful_estimate(&self, target: &[&str]) -> f32 {
        let mut values = self.weights.zeroed();
        for (stateful, range) in self.stateful.iter().zip(&self.layout.stateful) {
            stateful.feature.estimate(target, &mut values.as_mut_slice()[range.clone()]);
        }
        dot(values.as_slice().iter().copied().map(finite), self.weights.as_slice())
    }
}

/// The states of all stateful features in one sentence. The start is number 0.
pub(crate) struct States<'a> {
    runs: Vec<(Run<'a>, Range<usize>)>,
    combined: Numbered<Vec<u32>>,
    /// The values of the last step, in the places of their weights.
    pub values: Vec<f32>,
}

impl<'a> States<'a> {
    /// `None` if the decoder has no stateful feature.
    pub fn new(decoder: &'a Decoder) -> Option<States<'a>> {
        let runs: Vec<_> = decoder
            .stateful
            .iter()
            .map(|stateful| stateful.feature.run())
            .zip(decoder.layout.stateful.iter().cloned())
            .collect();
        (!runs.is_empty()).then(|| States {
            combined: Numbered::starting_with(vec![0; runs.len()]),
            runs,
            values: vec![0.0; decoder.weights.as_slice().len()],
        })
    }

    pub fn advance(&mut self, state: u32, step: &Step) -> u32 {
        self.values.fill(0.0);
        let each = self.runs.iter_mut().zip(&self.combined.values[state as usize]);
        let next = each
            .map(|((run, range), &state)| run(state, step, &mut self.values[range.clone()]))
            .collect();
        self.values.iter_mut().for_each(|value| *value = finite(*value));
        self.combined.number(next)
    }
}
