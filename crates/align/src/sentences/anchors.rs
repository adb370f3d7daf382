//! Sentences that surely translate each other, found without comparing all pairs.
//!
//! As in patience diff, clues that are rare and equally frequent on both sides propose pairs, and the
//! longest rising chain of them is kept. Wide stretches between anchors are searched again, since
//! more clues are rare within them. A clue is the start of a word, or a run of rises and falls in length.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_store::Rows;

use super::band::WIDEST;
use crate::forms::Sides;

/// A stretch that is no wider than this needs no anchors.
const NARROW: usize = 40;
/// A clue that is this much more frequent on one side tells nothing.
const UNEVEN: f32 = 1.25;
/// A clue with no more occurrences than this on a side is rare.
const RARE: usize = 3;
/// Lengths are in proportion if their log ratios have less than this share of their logs' variance.
const SCATTER: f32 = 0.1;
/// How many times a stretch is searched again.
const DEPTH: usize = 4;

type Point = Sides<usize>;

/// What is known of each sentence of one side.
pub(super) struct Clues<'a> {
    pub keys: &'a Rows<u64>,
    pub lengths: &'a [f32],
}

/// Anchors in a stretch of each side, in order.
pub(super) fn find(clues: &Sides<Clues>, stretch: &Sides<Range<usize>>) -> Vec<Point> {
    search(clues, stretch, DEPTH)
}

fn search(clues: &Sides<Clues>, stretch: &Sides<Range<usize>>, depth: usize) -> Vec<Point> {
    if depth == 0 || stretch.iter().any(|side| side.len() <= NARROW) {
        return Vec::new();
    }
    let chain_of = |most: usize| {
        let words = [0, 1].map(|side| {
            stretch[side]
                .clone()
                .flat_map(|at| clues[side].keys.row(at).iter().map(move |&key| (key, at)))
                .collect()
        });
        let mut proposed = pair_off(words, most, stretch[0].len());
        proposed.extend(by_length(clues, stretch, most));
        supported(&longest_chain(proposed))
    };
    let mut chain = chain_of(RARE);
    // Text that repeats itself has no rare clue.
    if chain.is_empty() && stretch.iter().all(|side| side.len() > 2 * WIDEST) {
        chain = chain_of(usize::MAX);
    }
    if chain.is_empty() {
        return chain;
    }
    let gap = |at: usize| {
        let within = [0, 1].map(|side| {
            at.checked_sub(1).map_or(stretch[side].start, |before| chain[before][side] + 1)
                ..chain.get(at).map_or(stretch[side].end, |next| next[side])
        });
        search(clues, &within, depth - 1).into_iter().chain(chain.get(at).copied())
    };
    (0..=chain.len()).into_par_iter().flat_map_iter(gap).collect()
}

/// Pairs the occurrences of each key that has at `most` so many, from the rarest keys on, until there are `enough`.
fn pair_off(mut occurrences: Sides<Vec<(u64, usize)>>, most: usize, enough: usize) -> Vec<Point> {
    for side in &mut occurrences {
        side.par_sort_unstable();
        side.dedup();
    }
    let mut targets = occurrences[1].chunk_by(|a, b| a.0 == b.0).peekable();
    let mut keys = Vec::new();
    for source in occurrences[0].chunk_by(|a, b| a.0 == b.0) {
        while targets.next_if(|target| target[0].0 < source[0].0).is_some() {}
        let is_even = |target: &&[_]| {
            source.len().max(target.len()) as f32 <= UNEVEN * source.len().min(target.len()) as f32
        };
        keys.extend(
            targets
                .next_if(|target| target[0].0 == source[0].0)
                .filter(is_even)
                .map(|target| (source, target)),
        );
    }
    keys.sort_by_key(|(source, target)| source.len() + target.len());
    let mut points = Vec::new();
    for (source, target) in keys {
        if points.len() < enough && source.len() <= most {
            points.extend(source.iter().zip(target).map(|(source, target)| [source.1, target.1]));
        }
    }
    points
}

/// Pairs that begin the same pattern of rises and falls, with lengths in one proportion.
fn by_length(clues: &Sides<Clues>, stretch: &Sides<Range<usize>>, most: usize) -> Vec<Point> {
    // Long enough that few patterns match by chance.
    let window = (stretch[0].len().max(stretch[1].len()).ilog2() as usize * 3 / 2).clamp(10, 40);
    let patterns = [0, 1].map(|side| {
        let pattern = |lengths: &[f32]| {
            lengths.windows(2).fold(0, |bits, pair| bits << 1 | u64::from(pair[1] > pair[0]))
        };
        clues[side].lengths[stretch[side].clone()]
            .windows(window + 1)
            .map(pattern)
            .zip(stretch[side].clone())
            .collect()
    });
    let is_proportional = |&[i, j]: &Point| {
        let logs = [(0, i), (1, j)].map(|(side, at)| {
            clues[side].lengths[at..=at + window]
                .iter()
                .map(|length| length.ln())
                .collect::<Vec<_>>()
        });
        let variance = |values: &dyn Fn(usize) -> f32| {
            let mean = (0..=window).map(values).sum::<f32>() / (window + 1) as f32;
            (0..=window).map(|at| (values(at) - mean).powi(2)).sum::<f32>()
        };
        variance(&|at| logs[0][at] - logs[1][at])
            < SCATTER * (variance(&|at| logs[0][at]) + variance(&|at| logs[1][at]))
    };
    pair_off(patterns, most, usize::MAX).into_par_iter().filter(is_proportional).collect()
}

/// The most points that rise on both sides.
fn longest_chain(mut points: Vec<Point>) -> Vec<Point> {
    points.par_sort_unstable_by_key(|&[i, j]| (i, std::cmp::Reverse(j)));
    // For each length, the point that ends the lowest chain of it. For each point, the one before it.
    let (mut ends, mut before): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (at, point) in points.iter().enumerate() {
        let length = ends.partition_point(|&end| points[end][1] < point[1]);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        ends.splice(length..ends.len().min(length + 1), [at]);
    }
    let mut chain: Vec<Point> = std::iter::successors(ends.last().copied(), |&at| before[at])
        .map(|at| points[at])
        .collect();
    chain.reverse();
    chain
}

/// The points that are in step with their neighbours on both sides, as those of chance seldom are.
fn supported(chain: &[Point]) -> Vec<Point> {
    let in_step = |from: &Point, to: &Point| {
        let [down, across] = [0, 1].map(|side| to[side] - from[side]);
        down.abs_diff(across) <= 1 + down.min(across).isqrt() / 2 + down.min(across).min(12) / 3
    };
    let is_supported =
        |points: &&[Point; 5]| points.windows(2).all(|step| in_step(&step[0], &step[1]));
    chain.array_windows().filter(is_supported).map(|points| points[2]).collect()
}
