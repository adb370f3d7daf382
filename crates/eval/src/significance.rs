//! Confidence intervals and paired tests. A sample is a weight for each sentence, so the statistics
//! of all samples, systems and metrics are one matrix product.

use std::num::NonZeroUsize;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::random::Random;
use crate::{Error, Interval, Score, Scoreboard};

/// Differences this close are the same but for rounding.
const TIE: f64 = 1e-10;
/// The most samples, and the most weights, that are drawn at a time.
const MOST_AT_ONCE: [usize; 2] = [128, 1 << 22];

/// How each system is compared with the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairedTest {
    /// The paired bootstrap (Koehn 2004), on the samples that give the intervals.
    Bootstrap,
    /// Approximate randomisation (Riezler and Maxwell 2005), with this many trials.
    Randomization(NonZeroUsize),
}

/// What to find by resampling. The default is sacreBLEU's paired bootstrap, with its seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resampling {
    /// The number of bootstrap samples. Without any, there are no intervals and no paired bootstrap.
    pub samples: Option<NonZeroUsize>,
    /// The test, if any.
    pub test: Option<PairedTest>,
    /// The same seed draws the same samples here and in sacreBLEU.
    pub seed: u64,
}

impl Default for Resampling {
    fn default() -> Self {
        Resampling {
            samples: NonZeroUsize::new(1000),
            test: Some(PairedTest::Bootstrap),
            seed: 12345,
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn interval(mut scores: Vec<f64>) -> Interval {
    scores.sort_unstable_by(f64::total_cmp);
    let outside = scores.len() / 40;
    Interval { mean: mean(&scores), low: scores[outside], high: scores[scores.len() - 1 - outside] }
}

/// A tie counts as extreme. Otherwise a system would differ significantly from itself.
fn p_value(by_chance: impl ExactSizeIterator<Item = f64>, observed: f64) -> f64 {
    let samples = by_chance.len();
    let extreme = by_chance.filter(|&difference| difference >= observed - TIE).count();
    (extreme + 1) as f64 / (samples + 1) as f64
}

impl Scoreboard {
    /// As [`scores`](Self::scores), with intervals and p-values.
    pub fn resample(&self, resampling: &Resampling) -> Result<Vec<Vec<Score>>, Error> {
        let Resampling { samples, test, seed } = *resampling;
        let lines = u32::try_from(self.sentences()).ok().filter(|&lines| lines > 0);
        let lines = lines.ok_or(Error::NoSentences)?;
        let trials =
            if let Some(PairedTest::Randomization(trials)) = test { Some(trials) } else { None };
        let field =
            |name, count: Option<_>| count.map_or(String::new(), |n| format!("{name}:{n}|"));
        let signature = format!("{}{}seed:{seed}|", field("bs", samples), field("ar", trials));
        let mut scores = self.signed_scores(&signature);
        let baseline: Vec<f64> = scores.iter().take(1).flatten().map(|one| one.score).collect();
        let cells = || (0..self.systems()).flat_map(|s| (0..baseline.len()).map(move |m| (s, m)));

        if let Some(samples) = samples {
            let mut random = Random::new(seed);
            let draw =
                |weights: &mut [f64]| (0..lines).for_each(|_| weights[random.below(lines)] += 1.0);
            let sampled = self.sample(samples.get(), draw, |sums| {
                cells().map(|(s, m)| self.metrics()[m].score(&sums[self.columns(s, m)])).collect()
            })?;
            for (cell, (s, m)) in cells().enumerate() {
                let score = &mut scores[s][m];
                score.interval = Some(interval(sampled.iter().map(|all| all[cell]).collect()));
                if s > 0 && test == Some(PairedTest::Bootstrap) {
                    let gaps: Vec<f64> =
                        sampled.iter().map(|all| (all[cell] - all[m]).abs()).collect();
                    let (centre, observed) = (mean(&gaps), (score.score - baseline[m]).abs());
                    score.p_value = Some(p_value(gaps.iter().map(|gap| gap - centre), observed));
                }
            }
        }
        if let Some(trials) = trials {
            let mut random = Random::new(seed);
            let draw = |weights: &mut [f64]| weights.fill_with(|| random.bit().into());
            let sampled = self.sample(trials.get(), draw, |swapped| {
                let mut mixed = Vec::new();
                cells().map(|(s, m)| self.gap_after_swap(swapped, s, m, &mut mixed)).collect()
            })?;
            for (cell, (s, m)) in cells().enumerate().filter(|&(_, (s, _))| s > 0) {
                let observed = (scores[s][m].score - baseline[m]).abs();
                scores[s][m].p_value = Some(p_value(sampled.iter().map(|all| all[cell]), observed));
            }
        }
        Ok(scores)
    }

    /// How far a system and the first are apart once they have swapped the sentences summed in `swapped`.
    fn gap_after_swap(
        &self,
        swapped: &[f64],
        system: usize,
        metric: usize,
        mixed: &mut Vec<f64>,
    ) -> f64 {
        let [a, b] = [[0, system], [system, 0]].map(|pair| {
            let [own, other] = pair.map(|system| self.columns(system, metric));
            mixed.clear();
            mixed.extend(own.zip(other).map(|(i, j)| self.sum[i] - swapped[i] + swapped[j]));
            self.metrics()[metric].score(mixed)
        });
        (a - b).abs()
    }

    /// What `judge` makes of the summed statistics of each sample, in the order that they are drawn.
    fn sample(
        &self,
        samples: usize,
        mut draw: impl FnMut(&mut [f64]) + Send,
        judge: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let lines = self.sentences();
        let rows = ArrayView2::from_shape((lines, self.sum.len()), &self.rows);
        let rows = rows.map_err(|_| Error::NoSentences)?;
        let step = (MOST_AT_ONCE[1] / lines).clamp(1, MOST_AT_ONCE[0]);
        let batches = (0..samples).step_by(step).map(|first| {
            let mut weights = Array2::zeros((step.min(samples - first), lines));
            weights
                .as_slice_mut()
                .into_iter()
                .flat_map(|all| all.chunks_mut(lines))
                .for_each(&mut draw);
            (first, weights)
        });
        let judge_all = |(first, weights): (usize, Array2<f64>)| {
            (
                first,
                weights.dot(&rows).rows().into_iter().map(|sums| judge(&sums.to_vec())).collect(),
            )
        };
        let mut judged: Vec<(usize, Vec<_>)> = batches.par_bridge().map(judge_all).collect();
        judged.sort_unstable_by_key(|&(first, _)| first);
        Ok(judged.into_iter().flat_map(|(_, batch)| batch).collect())
    }
}
