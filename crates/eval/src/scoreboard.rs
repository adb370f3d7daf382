//! Several systems under several metrics, a batch of lines at a time.

use std::ops::Range;

use rayon::prelude::*;

use crate::reference::{Count, count_lines};
use crate::{Error, Metric, Reference, Score, accumulate, references_of};

/// The most statistics that wait to be summed.
const MOST_WAITING: usize = 1 << 18;

/// Sums the statistics of systems. Unless it keeps those of each sentence, its memory does not grow.
///
/// Systems, metrics and lines are indexed from 0, in the order that they were given.
pub struct Scoreboard {
    metrics: Vec<Box<dyn Metric>>,
    systems: usize,
    /// Where each metric's statistics begin among those of one system, and where the last end.
    starts: Vec<usize>,
    /// Like each row, by system and then by metric.
    pub(crate) sum: Vec<f64>,
    references: Count,
    keeps: bool,
    /// The statistics of each line that is kept.
    pub(crate) rows: Vec<f64>,
    /// Its number of references.
    counts: Vec<usize>,
}

impl Scoreboard {
    /// With no line yet.
    pub fn new(metrics: Vec<Box<dyn Metric>>, systems: usize) -> Scoreboard {
        let mut starts = vec![0];
        metrics.iter().for_each(|metric| starts.push(starts[starts.len() - 1] + metric.width()));
        Scoreboard {
            sum: vec![0.0; systems * starts[metrics.len()]],
            metrics,
            systems,
            starts,
            references: Count::NoLines,
            keeps: false,
            rows: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// The same, but it keeps the statistics of each sentence, for their scores and for resampling.
    pub fn keeping_sentences(self) -> Scoreboard {
        Scoreboard { keeps: true, ..self }
    }

    /// Scores the next lines, given those of each reference and of each system.
    pub fn add<R: Reference, S: AsRef<str> + Sync>(
        &mut self,
        references: &[impl AsRef<[R]> + Sync],
        systems: &[impl AsRef<[S]> + Sync],
    ) -> Result<(), Error> {
        let (lines, width) = (count_lines(references)?, self.sum.len().max(1));
        if systems.len() != self.systems {
            return Err(Error::Systems { expected: self.systems, found: systems.len() });
        }
        systems.iter().try_for_each(|system| Error::unless_equal(lines, system.as_ref().len()))?;
        let step = MOST_WAITING.div_ceil(width);
        for first in (0..lines).step_by(step) {
            let mut rows = vec![0.0; step.min(lines - first) * width];
            let score_line = |(index, row): (usize, &mut [f64])| {
                let texts = references_of(references, first + index);
                for (m, metric) in self.metrics.iter().enumerate() {
                    let scorer = metric.prepare(&texts);
                    for (s, system) in systems.iter().enumerate() {
                        scorer(
                            system.as_ref()[first + index].as_ref(),
                            &mut row[self.columns(s, m)],
                        );
                    }
                }
                texts.len()
            };
            let each = rows.par_chunks_mut(width).enumerate().with_max_len(32);
            let counts: Vec<usize> = each.map(score_line).collect();
            // In the order of the lines, so that no sum depends on the threads.
            rows.chunks(width).for_each(|row| accumulate(&mut self.sum, row, 1.0));
            self.references = counts.iter().copied().fold(self.references, Count::and);
            if self.keeps {
                self.rows.extend(rows);
                self.counts.extend(counts);
            }
        }
        Ok(())
    }

    /// Its metrics.
    pub fn metrics(&self) -> &[Box<dyn Metric>] {
        &self.metrics
    }

    /// The number of systems.
    pub fn systems(&self) -> usize {
        self.systems
    }

    /// The number of sentences that it keeps.
    pub fn sentences(&self) -> usize {
        self.counts.len()
    }

    pub(crate) fn columns(&self, system: usize, metric: usize) -> Range<usize> {
        let offset = system * self.starts[self.metrics.len()];
        offset + self.starts[metric]..offset + self.starts[metric + 1]
    }

    /// The statistics of a sentence that it keeps.
    pub fn statistics(&self, line: usize, system: usize, metric: usize) -> &[f64] {
        &self.rows[line * self.sum.len()..][self.columns(system, metric)]
    }

    /// The score of a sentence that it keeps.
    pub fn sentence(&self, line: usize, system: usize, metric: usize) -> Score {
        let references = Count::Each(self.counts[line]);
        Score::new(&*self.metrics[metric], self.statistics(line, system, metric), references, "")
    }

    /// The score of some of the sentences that it keeps, taken as a corpus.
    pub fn score_of(&self, lines: &[usize], system: usize, metric: usize) -> f64 {
        let mut sum = vec![0.0; self.metrics[metric].width()];
        for &line in lines {
            accumulate(&mut sum, self.statistics(line, system, metric), 1.0);
        }
        self.metrics[metric].score(&sum)
    }

    /// The scores of all the lines so far, by system and then by metric.
    pub fn scores(&self) -> Vec<Vec<Score>> {
        self.signed_scores("")
    }

    pub(crate) fn signed_scores(&self, resampling: &str) -> Vec<Vec<Score>> {
        let score = |system: usize, metric: usize| {
            let sum = &self.sum[self.columns(system, metric)];
            Score::new(&*self.metrics[metric], sum, self.references, resampling)
        };
        (0..self.systems).map(|s| (0..self.metrics.len()).map(|m| score(s, m)).collect()).collect()
    }
}
