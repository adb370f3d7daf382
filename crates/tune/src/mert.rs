//! Minimum error rate training (Och 2003): exact line searches along axes and random directions.

use fastrand::Rng;
use rayon::prelude::*;
use tolmach_eval::{Metric, accumulate};

use crate::list::{List, choose, merit, sum};
use crate::normalized;

/// Searches from perturbed weights, besides the one from the given weights.
const RESTARTS: usize = 3;
const MOST_PASSES: usize = 10;
/// A pass over the directions that gains fewer points than this ends a search.
const LEAST_GAIN: f64 = 0.01;
/// How far past the last change a step goes, when the best interval has no end.
const MARGIN: f32 = 0.01;

pub(crate) fn optimize(
    lists: &[&List],
    metric: &dyn Metric,
    start: Vec<f32>,
    mut random: Rng,
) -> Vec<f32> {
    let mut best = climb(lists, metric, start.clone(), &mut random);
    for _ in 0..RESTARTS {
        let perturbed = start
            .iter()
            .zip(random_direction(start.len(), &mut random))
            .map(|(weight, noise)| weight + noise / 2.0);
        let found = climb(lists, metric, perturbed.collect(), &mut random);
        if found.0 > best.0 {
            best = found;
        }
    }
    best.1
}

fn random_direction(features: usize, random: &mut Rng) -> Vec<f32> {
    normalized((0..features).map(|_| random.f32() - 0.5).collect())
}

/// A local optimum near `weights`, and its score.
fn climb(
    lists: &[&List],
    metric: &dyn Metric,
    mut weights: Vec<f32>,
    random: &mut Rng,
) -> (f64, Vec<f32>) {
    let features = weights.len();
    let mut score = merit(metric, &choose(lists, &weights).1);
    for _ in 0..MOST_PASSES {
        let before = score;
        let axes = (0..features).map(|axis| (0..features).map(|i| f32::from(i == axis)).collect());
        let mut directions: Vec<Vec<f32>> =
            axes.chain((0..features / 2).map(|_| random_direction(features, random))).collect();
        random.shuffle(&mut directions);
        for direction in directions {
            let (found, step) = line_search(lists, metric, &weights, &direction);
            if found > score {
                score = found;
                weights = normalized(
                    weights
                        .iter()
                        .zip(&direction)
                        .map(|(weight, along)| weight + step * along)
                        .collect(),
                );
            }
        }
        if score - before < LEAST_GAIN {
            break;
        }
    }
    (score, weights)
}

/// The best score on the line `weights + step * direction`, and a step that reaches it.
fn line_search(
    lists: &[&List],
    metric: &dyn Metric,
    weights: &[f32],
    direction: &[f32],
) -> (f64, f32) {
    let envelope_of = |(heights, slopes): &mut (Vec<f32>, Vec<f32>), list: &&List| {
        list.scores(weights, heights);
        list.scores(direction, slopes);
        upper_envelope(heights, slopes)
    };
    let envelopes: Vec<Vec<(f32, usize)>> =
        lists.par_iter().map_init(Default::default, envelope_of).collect();
    let mut corpus = sum(lists, envelopes.iter().map(|envelope| envelope[0].1));
    let mut changes: Vec<_> = (lists.iter().zip(&envelopes))
        .flat_map(|(list, envelope)| {
            envelope.windows(2).map(move |pair| (pair[1].0, list, pair[0].1, pair[1].1))
        })
        .collect();
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut best = (merit(metric, &corpus), changes.first().map_or(0.0, |first| first.0 - MARGIN));
    for (i, &(step, list, from, to)) in changes.iter().enumerate() {
        accumulate(&mut corpus, list.statistics(from), -1.0);
        accumulate(&mut corpus, list.statistics(to), 1.0);
        let next = changes.get(i + 1).map_or(step + 2.0 * MARGIN, |next| next.0);
        let (score, middle) = (merit(metric, &corpus), step.midpoint(next));
        // An interval that rounding could miss is no use.
        if next - step > 1e-5 * step.abs().max(1.0)
            && (score > best.0 || (score == best.0 && middle.abs() < best.1.abs()))
        {
            best = (score, middle);
        }
    }
    best
}

/// Each line that is on top somewhere, from the left, and the step from which it is.
fn upper_envelope(heights: &[f32], slopes: &[f32]) -> Vec<(f32, usize)> {
    let mut lines: Vec<(f32, f32, usize)> =
        (0..heights.len()).map(|line| (slopes[line], heights[line], line)).collect();
    let mut top = lines
        .iter()
        .copied()
        .fold(lines[0], |top, line| if (-line.0, line.1) > (-top.0, top.1) { line } else { top });
    let mut envelope = vec![(f32::NEG_INFINITY, top.2)];
    // Few lines reach the top, so walking from one to the next is quicker than sorting them all.
    loop {
        lines.retain(|line| line.0 > top.0);
        let crossings = lines.iter().map(|line| ((top.1 - line.1) / (line.0 - top.0), line));
        let Some((step, &next)) =
            crossings.reduce(|first, other| if other.0 < first.0 { other } else { first })
        else {
            return envelope;
        };
        envelope.push((step.max(envelope[envelope.len() - 1].0), next.2));
        top = next;
    }
}
