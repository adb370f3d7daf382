use rayon::prelude::*;

use crate::reference::{Count, count_lines};
use crate::{Error, Metric, Reference, Score, Scorer, accumulate, references_of};

/// References prepared once for one metric, to score any number of systems or single hypotheses.
pub struct TestSet {
    metric: Box<dyn Metric>,
    sentences: Vec<Scorer>,
    references: Count,
}

impl TestSet {
    /// Each of `references` is a whole translation of the test set, a line a sentence.
    pub fn new<R: Reference>(
        metric: impl Into<Box<dyn Metric>>,
        references: &[impl AsRef<[R]> + Sync],
    ) -> Result<Self, Error> {
        let metric = metric.into();
        let prepare = |line: usize| {
            let texts = references_of(references, line);
            (metric.prepare(&texts), texts.len())
        };
        let (sentences, counts): (_, Vec<usize>) =
            (0..count_lines(references)?).into_par_iter().map(prepare).unzip();
        Ok(TestSet {
            metric,
            sentences,
            references: counts.into_iter().fold(Count::NoLines, Count::and),
        })
    }

    /// The metric.
    pub fn metric(&self) -> &dyn Metric {
        &*self.metric
    }

    /// The statistics of one hypothesis for the sentence with this index.
    pub fn statistics(&self, sentence: usize, hypothesis: &str) -> Vec<f64> {
        let mut statistics = vec![0.0; self.metric.width()];
        self.sentences[sentence](hypothesis, &mut statistics);
        statistics
    }

    /// The score of a system's output, a line a sentence.
    pub fn score(&self, hypotheses: &[impl AsRef<str> + Sync]) -> Result<Score, Error> {
        Error::unless_equal(self.sentences.len(), hypotheses.len())?;
        let each = hypotheses.par_iter().enumerate();
        let each: Vec<_> = each.map(|(i, line)| self.statistics(i, line.as_ref())).collect();
        let mut sum = vec![0.0; self.metric.width()];
        each.iter().for_each(|statistics| accumulate(&mut sum, statistics, 1.0));
        Ok(Score::new(self.metric(), &sum, self.references, ""))
    }
}

impl<M: Metric + 'static> From<M> for Box<dyn Metric> {
    fn from(metric: M) -> Self {
        Box::new(metric)
    }
}
