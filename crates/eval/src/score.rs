//! A score, with what is needed to repeat it and to judge it.

use serde::Serialize;

use crate::reference::Count;
use crate::{Details, Metric};

/// Why nothing can be scored.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Error {
    #[error("there is no reference to score against")]
    NoReference,
    #[error("expected {expected} lines, as the first reference has, but found {found}")]
    Unequal { expected: usize, found: usize },
    #[error("expected the output of {expected} systems, but found {found}")]
    Systems { expected: usize, found: usize },
    #[error("resampling needs a scoreboard that keeps its sentences, and has some")]
    NoSentences,
    #[error("the scores are not those of these lines")]
    OtherLines,
}

impl Error {
    pub(crate) fn unless_equal(expected: usize, found: usize) -> Result<(), Error> {
        if expected == found { Ok(()) } else { Err(Error::Unequal { expected, found }) }
    }
}

/// The score of a system or of one of its sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The metric's name.
    pub metric: String,
    /// A percentage, except for NIST.
    pub score: f64,
    /// The settings, in sacreBLEU's form.
    pub signature: String,
    /// Its parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// Its 95% confidence interval, if it was resampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// If it was tested, the chance of so large a difference from the first system were they alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value: Option<f64>,
    /// How many decimals it is usually printed with.
    #[serde(skip)]
    pub decimals: usize,
}

/// Where the middle 95% of the resampled scores lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// What follows the sign ±.
    pub fn half_width(&self) -> f64 {
        (self.high - self.low) / 2.0
    }
}

impl Score {
    /// `resampling` is its part of the signature.
    pub(crate) fn new(
        metric: &dyn Metric,
        sum: &[f64],
        references: Count,
        resampling: &str,
    ) -> Score {
        let references = match references {
            Count::Each(count) => count.to_string(),
            _ => "var".to_owned(),
        };
        let (settings, version) = (metric.settings(), env!("CARGO_PKG_VERSION"));
        Score {
            metric: metric.name(),
            score: metric.score(sum),
            signature: format!(
                "nrefs:{references}|{resampling}{settings}|version:tolmach-{version}"
            ),
            details: metric.details(sum),
            interval: None,
            p_value: None,
            decimals: metric.decimals(),
        }
    }

    /// Whether it was tested, and differs from the first system's at the usual level of 0.05.
    pub fn is_significant(&self) -> bool {
        self.p_value.is_some_and(|p| p <= 0.05)
    }
}
