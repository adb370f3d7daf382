//! The models of several domains, interpolated into one back-off model.
//!
//! Each is estimated over the n-grams of all the text, so their probabilities can be added up n-gram
//! by n-gram. Back-off weights are then chosen to make each context's probabilities sum to one.

use tolmach_corpus::{Text, WordId};
use tolmach_store::{Array, Budget, WorkError};

use crate::model::Marks;
use crate::smooth::{Shape, Smoothed};
use crate::tree::Tree;

const MOST_ITERATIONS: usize = 500;
/// EM stops when no weight moves by more than this.
const SETTLED: f64 = 1e-5;
/// Less probability than this, left over from one, is mostly rounding.
const ROUNDING: f64 = 1e-5;

impl Shape {
    /// The counts of a part of the text, for each n-gram of the whole.
    pub fn counts_of(&self, part: &Tree, budget: &Budget) -> Result<Vec<Array<u32>>, WorkError> {
        let (mut places, mut levels) = (part.0[0].first.clone(), vec![part.0[0].counts.clone()]);
        for (n, ngrams) in part.0.iter().enumerate().skip(1) {
            places = self.tree.follow(n - 1, ngrams, &places, budget)?;
            let mut counts = budget.zeroed(self.tree.0[n].counts.len())?;
            places
                .iter()
                .zip(&*ngrams.counts)
                .for_each(|(&at, &count)| counts[at as usize] = count);
            levels.push(counts.into());
        }
        Ok(levels)
    }

    /// The index of each n-gram that ends `words`, the shortest first.
    fn endings(&self, words: &[WordId]) -> Vec<usize> {
        let mut found: Vec<usize> = words.last().map(|&word| word as usize).into_iter().collect();
        for (n, &first) in (0..self.tree.0.len() - 1).zip(words.iter().rev().skip(1)) {
            let Some(longer) = self.tree.child(n, found[n], first) else { break };
            found.push(longer);
        }
        found
    }

    /// The weights that make the known words of `dev` likeliest, by EM.
    pub fn weigh(&self, models: &[Vec<Smoothed>], text: &Text, dev: &Text) -> Vec<f64> {
        let marks = Marks::after(text.vocabulary());
        let id = |&word: &WordId| {
            text.vocabulary().id(dev.vocabulary().word(word)).unwrap_or(marks.unknown)
        };
        let mut probabilities: Vec<f64> = Vec::new();
        for sentence in dev.sentences() {
            let words: Vec<WordId> = [marks.start]
                .into_iter()
                .chain(sentence.iter().map(id))
                .chain([marks.end])
                .collect();
            for at in (1..words.len()).filter(|&at| words[at] != marks.unknown) {
                let (contexts, ngrams) = (self.endings(&words[..at]), self.endings(&words[..=at]));
                let n = ngrams.len() - 1;
                probabilities.extend(models.iter().map(|model| {
                    let backoffs = model
                        .iter()
                        .zip(&contexts)
                        .skip(n)
                        .filter_map(|(level, &i)| level.backoffs.get(i));
                    backoffs.fold(f64::from(model[n].probabilities[ngrams[n]]), |p, &backoff| {
                        p * f64::from(backoff)
                    })
                }));
            }
        }
        let mut weights = vec![1.0 / models.len() as f64; models.len()];
        let words = probabilities.len() / models.len();
        for _ in (0..MOST_ITERATIONS).filter(|_| words > 0) {
            let mut next = vec![0.0; weights.len()];
            for word in probabilities.chunks(weights.len()) {
                let shares =
                    || word.iter().zip(&weights).map(|(probability, weight)| probability * weight);
                let total = shares().sum::<f64>() * words as f64;
                next.iter_mut().zip(shares()).for_each(|(sum, share)| *sum += share / total);
            }
            let is_settled =
                next.iter().zip(&weights).all(|(new, old)| (new - old).abs() < SETTLED);
            weights = next;
            if is_settled {
                break;
            }
        }
        weights
    }

    /// The weighted sum of `models`.
    pub fn mix(
        &self,
        models: &[Vec<Smoothed>],
        weights: &[f64],
        budget: &Budget,
    ) -> Result<Vec<Smoothed>, WorkError> {
        let mut levels: Vec<Smoothed> = Vec::new();
        for (n, ngrams) in self.tree.0.iter().enumerate() {
            let probabilities = budget.tabulate(ngrams.counts.len(), |i| {
                let shares = models
                    .iter()
                    .zip(weights)
                    .map(|(model, weight)| weight * f64::from(model[n].probabilities[i]));
                shares.sum::<f64>() as f32
            })?;
            if let Some(below) = levels.last_mut() {
                // For each context: what its n-grams take, here and in the order below.
                let mut sums = budget.zeroed::<[f64; 2]>(below.probabilities.len())?;
                for i in (0..probabilities.len()).filter(|&i| self.kept.has(n, i)) {
                    let [own, lower] = &mut sums[self.contexts[n][i] as usize];
                    *own += f64::from(probabilities[i]);
                    *lower += f64::from(below.probabilities[ngrams.suffix[i] as usize]);
                }
                below.backoffs = budget.tabulate(sums.len(), |i| {
                    let [own, lower] = sums[i].map(|taken| 1.0 - taken);
                    if own.min(lower) > ROUNDING {
                        (own / lower) as f32
                    } else {
                        models[0][n - 1].backoffs[i]
                    }
                })?;
            }
            levels.push(Smoothed { probabilities, backoffs: budget.zeroed(0)? });
        }
        Ok(levels)
    }
}
