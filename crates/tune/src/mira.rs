//! Batch MIRA (Cherry and Foster 2012): small steps from a feared translation towards a hoped-for one.

use fastrand::Rng;
use rayon::prelude::*;
use tolmach_eval::{Metric, accumulate};

use crate::list::{List, argmax, choose, merit};

/// Passes over the lists.
const EPOCHS: usize = 20;
/// The largest step, C in the paper.
const CAP: f32 = 0.01;
/// One sentence moves a corpus's score less the larger the corpus is, so gains are multiplied by
/// its size in words. A sentence is taken to have this many.
const WORDS: f64 = 20.0;

/// The average weights of the epoch that scores best.
pub(crate) fn optimize(
    lists: &[&List],
    metric: &dyn Metric,
    start: Vec<f32>,
    mut random: Rng,
) -> Vec<f32> {
    let mut weights = start.clone();
    let (mut average, mut total, mut steps) = (start.clone(), vec![0.0; start.len()], 0.0);
    let mut best = (f64::NEG_INFINITY, start);
    let mut gains = vec![Vec::new(); lists.len()];
    let mut order: Vec<usize> = (0..lists.len()).collect();
    let mut scores = Vec::new();
    for epoch in 0..=EPOCHS {
        let (chosen, corpus) = choose(lists, &average);
        let score = merit(metric, &corpus);
        if epoch > 0 && score > best.0 {
            best = (score, average.clone());
        }
        if epoch == EPOCHS {
            break;
        }
        // A candidate's gain is how it would change the corpus's score, with the rest as they are.
        let scale = WORDS * lists.len() as f64 / 100.0;
        (lists, &chosen, &mut gains).into_par_iter().for_each(|(list, &chosen, gains)| {
            let (mut rest, mut with) = (corpus.clone(), corpus.clone());
            accumulate(&mut rest, list.statistics(chosen), -1.0);
            gains.clear();
            gains.extend(list.all_statistics().map(|statistics| {
                with.iter_mut()
                    .zip(&rest)
                    .zip(statistics)
                    .for_each(|((with, rest), own)| *with = rest + own);
                ((merit(metric, &with) - score) * scale) as f32
            }));
        });
        random.shuffle(&mut order);
        for &sentence in &order {
            lists[sentence].scores(&weights, &mut scores);
            step(lists[sentence], &scores, &gains[sentence], &mut weights);
            total.iter_mut().zip(&weights).for_each(|(total, &weight)| *total += f64::from(weight));
            steps += 1.0;
        }
        average = total.iter().map(|total| (total / steps) as f32).collect();
    }
    best.1
}

fn step(list: &List, scores: &[f32], gains: &[f32], weights: &mut [f32]) {
    let hope = argmax(scores.iter().zip(gains).map(|(score, gain)| score + gain));
    let fear = argmax(scores.iter().zip(gains).map(|(score, gain)| score - gain));
    let loss = (gains[hope] - gains[fear]) - (scores[hope] - scores[fear]);
    let difference =
        || list.features(hope).zip(list.features(fear)).map(|(hope, fear)| hope - fear);
    let norm: f32 = difference().map(|value| value * value).sum();
    if loss > 0.0 && norm > 0.0 {
        let size = (loss / norm).min(CAP);
        weights.iter_mut().zip(difference()).for_each(|(weight, value)| *weight += size * value);
    }
}
