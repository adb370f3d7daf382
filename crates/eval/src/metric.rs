//! What every metric is.

use std::fmt;

use serde::Serialize;

/// Writes the statistics of a hypothesis for one sentence, into [`Metric::width`] zeros.
pub type Scorer = Box<dyn Fn(&str, &mut [f64]) + Send + Sync>;

/// A metric is statistics that add up over sentences, and a function of their sum.
pub trait Metric: Send + Sync {
    /// The name, as sacreBLEU prints it.
    fn name(&self) -> String;

    /// The settings that affect the score, as in the middle of sacreBLEU's signature.
    fn settings(&self) -> String;

    /// The number of statistics.
    fn width(&self) -> usize;

    /// Prepares the references of one sentence, for scoring any number of hypotheses.
    fn prepare(&self, references: &[&str]) -> Scorer;

    /// The score of summed statistics.
    fn score(&self, statistics: &[f64]) -> f64;

    /// The score of one sentence, where the corpus's formula would be too harsh.
    fn sentence_score(&self, statistics: &[f64]) -> f64 {
        self.score(statistics)
    }

    /// A score on a common scale, where higher is better and a good translation has up to about 100.
    fn merit(&self, score: f64) -> f64 {
        score
    }

    /// How many decimals a score is usually printed with.
    fn decimals(&self) -> usize {
        2
    }

    /// The parts that a score is made of, if they tell anything.
    fn details(&self, _statistics: &[f64]) -> Option<Details> {
        None
    }
}

/// The parts of a score, under sacreBLEU's names.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Details {
    /// Of BLEU. The precisions are smoothed percentages, and `bp` is the brevity penalty.
    Ngrams {
        counts: [u64; 4],
        totals: [u64; 4],
        precisions: [f64; 4],
        bp: f64,
        sys_len: u64,
        ref_len: u64,
    },
    /// Of TER and the word error rate.
    Edits { num_edits: u64, ref_length: f64 },
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Details::Ngrams { precisions: [a, b, c, d], bp, sys_len, ref_len, .. } => {
                let ratio = if ref_len == 0 { 0.0 } else { sys_len as f64 / ref_len as f64 };
                write!(f, "{a:.1}/{b:.1}/{c:.1}/{d:.1} (BP = {bp:.3} ratio = {ratio:.3} ")?;
                write!(f, "hyp_len = {sys_len} ref_len = {ref_len})")
            }
            Details::Edits { num_edits, ref_length } => {
                write!(f, "(edits = {num_edits} ref_len = {ref_length:.1})")
            }
        }
    }
}

/// Adds `times` the statistics of a sentence to a sum.
#[inline]
pub fn accumulate(sum: &mut [f64], statistics: &[f64], times: f64) {
    sum.iter_mut().zip(statistics).for_each(|(sum, value)| *sum += times * value);
}

pub(crate) fn yes_no(value: bool) -> &'static str {
    if value { "yes" } else { "no" }
}

pub(crate) fn case(lowercase: bool) -> &'static str {
    if lowercase { "lc" } else { "mixed" }
}
