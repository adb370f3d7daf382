//! Weights that make a linear model prefer the translations that a metric prefers.
//!
//! ```
//! use tolmach_eval::{Bleu, TestSet};
//! use tolmach_tune::{List, Method};
//!
//! let references = TestSet::new(Bleu::default(), &[["the train leaves at noon"]])?;
//! let mut list = List::new(2);
//! for (features, text) in [([-1.0, -3.0], "the noon leaves at train"), ([-2.0, -1.0], "the train leaves at noon")] {
//!     list.add(&features, || references.statistics(0, text));
//! }
//! let lists = [list];
//! let weights = Method::Mert.optimize(&lists, references.metric(), &[1.0, 0.0], 1);
//! assert_eq!(tolmach_tune::score(&lists, references.metric(), &weights), 100.0);
//! # Ok::<(), tolmach_eval::Error>(())
//! ```

mod list;
mod mert;
mod mira;

use serde::{Deserialize, Serialize};
use tolmach_eval::Metric;

pub use list::{List, score};

/// How weights are optimised over n-best lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// Batch MIRA (Cherry and Foster 2012)
    #[default]
    Mira,
    /// Minimum error rate training (Och 2003)
    Mert,
}

impl Method {
    /// Better weights than `start` for `lists`, scaled so that their absolute values sum to one.
    /// The result depends on the seed, and not on the number of threads.
    pub fn optimize(
        self,
        lists: &[List],
        metric: &dyn Metric,
        start: &[f32],
        seed: u64,
    ) -> Vec<f32> {
        let (start, random) = (normalized(start.to_vec()), fastrand::Rng::with_seed(seed));
        let lists: Vec<&List> = lists.iter().filter(|list| !list.is_empty()).collect();
        normalized(match self {
            _ if lists.is_empty() => start,
            Method::Mira => mira::optimize(&lists, metric, start, random),
            Method::Mert => mert::optimize(&lists, metric, start, random),
        })
    }
}

/// The weights on the way from `start` to `optimized` that lists made with `start` can be trusted
/// for. Further off, translations that are in no list win, and they may be far worse.
pub fn limit_step(start: &[f32], optimized: &[f32]) -> Vec<f32> {
    /// The most that the absolute changes of the scaled weights may sum to.
    const LONGEST: f32 = 0.5;
    let start = normalized(start.to_vec());
    let steps = || start.iter().zip(optimized).map(|(old, new)| (old, new - old));
    let share = (LONGEST / steps().map(|(_, step)| step.abs()).sum::<f32>()).min(1.0);
    normalized(steps().map(|(old, step)| old + share * step).collect())
}

/// Scaling changes no ranking, and keeps step sizes meaningful from one round to the next.
fn normalized(mut weights: Vec<f32>) -> Vec<f32> {
    let total: f32 = weights.iter().map(|weight| weight.abs()).sum();
    if total > 0.0 {
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    weights
}
