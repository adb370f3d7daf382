//! The translations of one sentence, gathered over the rounds of tuning.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashSet};
use multiversion::multiversion;
use rayon::prelude::*;
use tolmach_eval::{Metric, accumulate};

/// Candidate translations, each as its feature values and its metric's statistics.
#[derive(Clone, Debug)]
pub struct List {
    /// By feature and then by candidate, so that scoring all candidates is vector work.
    columns: Vec<Vec<f32>>,
    statistics: Vec<f64>,
    seen: HashSet<u64>,
    hasher: DefaultHashBuilder,
}

impl List {
    /// An empty list for this many features.
    pub fn new(features: usize) -> List {
        List {
            columns: vec![Vec::new(); features],
            statistics: Vec::new(),
            seen: HashSet::new(),
            hasher: DefaultHashBuilder::default(),
        }
    }

    fn hash(&self, features: &[f32]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        features.iter().for_each(|value| hasher.write_u32(value.to_bits()));
        hasher.finish()
    }

    /// Whether it has a candidate with these features.
    pub fn contains(&self, features: &[f32]) -> bool {
        self.seen.contains(&self.hash(features))
    }

    /// Adds a candidate, unless one with the same features is there. Only then is `statistics` called.
    pub fn add(&mut self, features: &[f32], statistics: impl FnOnce() -> Vec<f64>) -> bool {
        let is_new = self.seen.insert(self.hash(features));
        if is_new {
            let values = features.iter().copied().chain(std::iter::repeat(0.0));
            self.columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
            self.statistics.extend(statistics());
        }
        is_new
    }

    /// The number of candidates.
    pub fn len(&self) -> usize {
        self.seen.len()
    }

    /// Whether there is no candidate.
    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(crate) fn all_statistics(&self) -> std::slice::ChunksExact<'_, f64> {
        self.statistics.chunks_exact(self.statistics.len() / self.len())
    }

    pub(crate) fn statistics(&self, candidate: usize) -> &[f64] {
        let width = self.statistics.len() / self.len();
        &self.statistics[candidate * width..][..width]
    }

    pub(crate) fn features(&self, candidate: usize) -> impl Iterator<Item = f32> {
        self.columns.iter().map(move |column| column[candidate])
    }

    /// Puts each candidate's weighted sum in `scores`.
    pub(crate) fn scores(&self, weights: &[f32], scores: &mut Vec<f32>) {
        scores.clear();
        scores.resize(self.len(), 0.0);
        add_weighted(&self.columns, weights, scores);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_weighted(columns: &[Vec<f32>], weights: &[f32], scores: &mut [f32]) {
    for (column, &weight) in columns.iter().zip(weights).filter(|&(_, &weight)| weight != 0.0) {
        scores.iter_mut().zip(column).for_each(|(score, value)| *score += weight * value);
    }
}

/// The index of the first of the greatest values.
#[inline]
pub(crate) fn argmax(values: impl Iterator<Item = f32>) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, value) in values.enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// The candidate that `weights` prefer in each list, and the sum of their statistics.
pub(crate) fn choose(lists: &[&List], weights: &[f32]) -> (Vec<usize>, Vec<f64>) {
    let best = |scores: &mut Vec<f32>, list: &&List| {
        list.scores(weights, scores);
        argmax(scores.iter().copied())
    };
    let chosen: Vec<usize> = lists.par_iter().map_init(Vec::new, best).collect();
    let sum = sum(lists, chosen.iter().copied());
    (chosen, sum)
}

/// The summed statistics of one candidate from each list.
pub(crate) fn sum(lists: &[&List], chosen: impl Iterator<Item = usize>) -> Vec<f64> {
    let mut sum = vec![0.0; lists.first().map_or(0, |list| list.statistics(0).len())];
    lists
        .iter()
        .zip(chosen)
        .for_each(|(list, candidate)| accumulate(&mut sum, list.statistics(candidate), 1.0));
    sum
}

/// The [merit](Metric::merit) of the corpus of candidates that `weights` prefer.
pub fn score(lists: &[List], metric: &dyn Metric, weights: &[f32]) -> f64 {
    let lists: Vec<&List> = lists.iter().filter(|list| !list.is_empty()).collect();
    merit(metric, &choose(&lists, weights).1)
}

/// What the optimisers raise, also for a metric where lower is better.
#[inline]
pub(crate) fn merit(metric: &dyn Metric, sum: &[f64]) -> f64 {
    metric.merit(metric.score(sum))
}
