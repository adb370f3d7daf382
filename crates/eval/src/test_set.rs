use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Metric, accumulate};

/// Why nothing can be scored.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Error {
    #[error("there is no reference to score against")]
    NoReference,
    #[error("expected {expected} lines, as the first reference has, but found {found}")]
    Unequal { expected: usize, found: usize },
}

/// A corpus score, with what is needed to repeat it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The metric's name.
    pub metric: String,
    /// From 0 to 100.
    pub score: f64,
    /// The settings, in sacreBLEU's form.
    pub signature: String,
}

/// References prepared once, to score any number of systems.
pub struct TestSet<M: Metric> {
    metric: M,
    sentences: Vec<M::References>,
    references: usize,
}

impl<M: Metric> TestSet<M> {
    /// Each of `references` is a whole translation of the test set, a line a sentence.
    pub fn new<S: AsRef<str> + Sync>(
        metric: M,
        references: &[impl AsRef<[S]> + Sync],
    ) -> Result<Self, Error> {
        let length = references.first().map_or(0, |first| first.as_ref().len());
        if length == 0 {
            return Err(Error::NoReference);
        }
        references
            .iter()
            .try_for_each(|reference| check_length(length, reference.as_ref().len()))?;
        let prepare = |i: usize| {
            metric.prepare(
                &references.iter().map(|lines| lines.as_ref()[i].as_ref()).collect::<Vec<_>>(),
            )
        };
        let sentences = (0..length).into_par_iter().map(prepare).collect();
        Ok(TestSet { metric, sentences, references: references.len() })
    }

    /// The metric.
    pub fn metric(&self) -> &M {
        &self.metric
    }

    /// The statistics of one hypothesis for the sentence with this index.
    pub fn statistics(&self, sentence: usize, hypothesis: &str) -> Vec<f64> {
        self.metric.statistics(hypothesis, &self.sentences[sentence])
    }

    /// The score of a system's output, a line a sentence.
    pub fn score(&self, hypotheses: &[impl AsRef<str> + Sync]) -> Result<Score, Error> {
        check_length(self.sentences.len(), hypotheses.len())?;
        let each: Vec<_> = hypotheses
            .par_iter()
            .enumerate()
            .map(|(i, line)| self.statistics(i, line.as_ref()))
            .collect();
        let mut sum = vec![0.0; each[0].len()];
        each.iter().for_each(|statistics| accumulate(&mut sum, statistics, 1.0));
        let (settings, version) = (self.metric.settings(), env!("CARGO_PKG_VERSION"));
        Ok(Score {
            metric: self.metric.name().to_owned(),
            score: self.metric.score(&sum),
            signature: format!("nrefs:{}|{settings}|version:tolmach-{version}", self.references),
        })
    }
}

fn check_length(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Unequal { expected, found }) }
}
