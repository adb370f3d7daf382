//! From counts to interpolated probabilities and back-off weights.

use tolmach_store::{Array, Budget, Buffer, WorkError, prefetch};

use crate::Discounts;
use crate::prune::Kept;
use crate::tree::Tree;

/// How many n-grams ahead their contexts are fetched.
const LOOKAHEAD: usize = 16;

/// The n-grams that a model gives probabilities to.
pub(crate) struct Shape {
    pub tree: Tree,
    /// As [`Tree::contexts`] gives them.
    pub contexts: Vec<Array<u32>>,
    pub kept: Kept,
}

/// The numbers of one order, not yet logs.
pub(crate) struct Smoothed {
    pub probabilities: Buffer<f32>,
    /// Empty at the highest order.
    pub backoffs: Buffer<f32>,
}

/// Unigrams have no links, and all have the one empty n-gram below them.
#[inline]
fn link(links: &[u32], i: usize) -> usize {
    links.get(i).map_or(0, |&link| link as usize)
}

impl Shape {
    /// The model of these counts, of which any may be zero.
    pub fn smooth(
        &self,
        counts: &[Array<u32>],
        discounts: &[Discounts],
        budget: &Budget,
    ) -> Result<Vec<Smoothed>, WorkError> {
        let mut levels: Vec<Smoothed> = Vec::new();
        // Below unigrams lies the uniform distribution over every word but the start mark.
        let uniform = [1.0 / (counts[0].len() - 1) as f32];
        for (n, (counts, discounts)) in counts.iter().zip(discounts).enumerate() {
            let lower = levels.last().map_or(&uniform[..], |below| &below.probabilities);
            let (context, suffix) = (&*self.contexts[n], &*self.tree.0[n].suffix);
            // What an n-gram gives up to lower orders: all its count, if it is pruned.
            let given_up = |i: usize| {
                if self.kept.has(n, i) { discounts.of(counts[i]) } else { counts[i].into() }
            };
            // For each context: the sum of its n-grams' counts, and of what they give up.
            let mut sums = budget.zeroed::<[f64; 2]>(lower.len())?;
            for (i, &count) in counts.iter().enumerate() {
                prefetch(&sums, link(context, i + LOOKAHEAD));
                let [total, left] = &mut sums[link(context, i)];
                *total += f64::from(count);
                *left += given_up(i);
            }
            let probabilities = budget.tabulate(counts.len(), |i| {
                prefetch(&sums, link(context, i + LOOKAHEAD));
                let ([total, left], lower) = (sums[link(context, i)], lower[link(suffix, i)]);
                let own = f64::from(counts[i]) - given_up(i);
                if total > 0.0 { ((own + left * f64::from(lower)) / total) as f32 } else { lower }
            })?;
            if let Some(below) = levels.last_mut() {
                below.backoffs = budget.tabulate(sums.len(), |i| match sums[i] {
                    [0.0, _] => 1.0,
                    [total, left] => (left / total) as f32,
                })?;
            }
            levels.push(Smoothed { probabilities, backoffs: budget.zeroed(0)? });
        }
        Ok(levels)
    }
}
