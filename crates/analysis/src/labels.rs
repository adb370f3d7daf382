//! Labels made of parts, such as `Case=Acc|Number=Plur`. A label's score is the sum of its parts', so
//! that a rare label learns from the common ones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::linear::{Features, Perceptron, Weights};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Labels {
    /// Sorted.
    names: Vec<String>,
    parts: Vec<Vec<u32>>,
    width: u32,
}

impl Labels {
    pub fn new(
        names: impl IntoIterator<Item = String>,
        split: impl Fn(&str) -> Vec<String>,
    ) -> Labels {
        let names = Vec::from_iter(std::collections::BTreeSet::from_iter(names));
        let mut numbers = BTreeMap::new();
        let mut number = |part: String| {
            let new = numbers.len() as u32;
            *numbers.entry(part).or_insert(new)
        };
        let parts =
            names.iter().map(|name| split(name).into_iter().map(&mut number).collect()).collect();
        Labels { names, parts, width: numbers.len() as u32 }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The number of weights of a feature.
    pub fn width(&self) -> usize {
        // A multiple of the vectors that add them up.
        (self.width.min(u16::MAX.into()) as usize).next_multiple_of(8)
    }

    pub fn name(&self, label: u32) -> &str {
        self.names.get(label as usize).map_or(crate::NONE, String::as_str)
    }

    /// Of one of the names that it was made with.
    pub fn id(&self, name: &str) -> u32 {
        self.names.partition_point(|other| **other < *name) as u32
    }

    pub fn all(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    fn parts(&self, label: u32) -> impl Iterator<Item = usize> {
        self.parts.get(label as usize).into_iter().flatten().map(|&part| part as usize)
    }

    /// Each candidate with its score.
    pub fn score(
        &self,
        weights: &impl Weights,
        features: &Features,
        candidates: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, f32)> {
        let scores = weights.many(features, self.width());
        candidates
            .map(move |label| (label, self.parts(label).filter_map(|part| scores.get(part)).sum()))
    }

    /// Moves the weights unless `gold` wins by `margin`. Gives the label that they chose before.
    pub fn learn(
        &self,
        perceptron: &mut Perceptron,
        features: &Features,
        candidates: impl Iterator<Item = u32>,
        gold: u32,
        margin: f32,
    ) -> u32 {
        let scored: Vec<(u32, f32)> = self.score(perceptron, features, candidates).collect();
        let handicapped = scored
            .iter()
            .map(|&(label, score)| (label, if label == gold { score - margin } else { score }));
        let rival = best(handicapped);
        for (label, other, by) in [(gold, rival, 1.0), (rival, gold, -1.0)] {
            for part in self
                .parts(label)
                .filter(|&part| part < self.width() && !self.parts(other).any(|same| same == part))
            {
                perceptron.change(features, part, self.width(), by);
            }
        }
        perceptron.step();
        best(scored.into_iter())
    }
}

/// The first with the highest score.
pub(crate) fn best<T: Default>(scored: impl Iterator<Item = (T, f32)>) -> T {
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or_default().0
}
