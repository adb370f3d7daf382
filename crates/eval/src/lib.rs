//! Translation metrics, with the same numbers as sacreBLEU.
//!
//! ```
//! use tolmach_eval::{Bleu, Chrf, TestSet};
//!
//! let references = [["The train leaves at noon."], ["The train departs at noon."]];
//! let output = ["The train leaves at midday."];
//! let bleu = TestSet::new(Bleu::default(), &references)?.score(&output)?;
//! let chrf = TestSet::new(Chrf, &references)?.score(&output)?;
//! assert_eq!(format!("{:.1} {:.1}", bleu.score, chrf.score), "53.7 72.0");
//! # Ok::<(), tolmach_eval::Error>(())
//! ```

mod bleu;
mod chrf;
mod ngrams;
mod test_set;
mod tokenize;

pub use bleu::Bleu;
pub use chrf::Chrf;
pub use test_set::{Error, Score, TestSet};
pub use tokenize::Tokenization;

/// A metric is statistics that add up over sentences, and a function of their sum.
pub trait Metric: Sync {
    /// The references of one sentence, prepared for scoring many hypotheses.
    type References: Send + Sync;

    /// The name, as sacreBLEU prints it.
    fn name(&self) -> &'static str;

    /// The settings that affect the score, as in the middle of sacreBLEU's signature.
    fn settings(&self) -> String;

    /// Prepares the references of one sentence.
    fn prepare(&self, references: &[&str]) -> Self::References;

    /// The statistics of one hypothesis. There are equally many for every sentence.
    fn statistics(&self, hypothesis: &str, references: &Self::References) -> Vec<f64>;

    /// The score of summed statistics, from 0 to 100. Higher is better.
    fn score(&self, statistics: &[f64]) -> f64;
}

/// Adds `times` the statistics of a sentence to a sum.
#[inline]
pub fn accumulate(sum: &mut [f64], statistics: &[f64], times: f64) {
    sum.iter_mut().zip(statistics).for_each(|(sum, value)| *sum += times * value);
}
