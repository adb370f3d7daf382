//! How likely each kind of bead is before its sides are compared.

use super::lattice::{SHAPES, Step};
use crate::forms::Sides;

/// The share of each of [`SHAPES`], near those of Gale and Church (1993), and then of each side's gaps.
const SHARES: [f32; SHAPES.len() + 2] = [
    0.80, 0.06, 0.06, 0.012, 0.008, 0.008, 0.002, 0.002, 0.002, 0.002, 0.0005, 0.0005, 0.0005,
    0.01, 0.01,
];
/// How many beads those shares count for.
const WEIGHT: f32 = 50.0;

pub(super) struct Prior {
    /// The log probability of each of [`SHAPES`].
    pub shapes: [f32; SHAPES.len()],
    /// The probability that a gap opens on each side.
    pub gaps: Sides<f32>,
}

impl Prior {
    /// The estimates from earlier paths, of which there may be none.
    pub fn new(paths: &[Vec<Step>]) -> Prior {
        let mut counts = SHARES.map(|share| share * WEIGHT);
        for run in paths.iter().flat_map(|path| path.chunk_by(|a, b| a.shape == b.shape)) {
            match SHAPES.iter().position(|&shape| shape == run[0].shape) {
                Some(kind) => counts[kind] += run.len() as f32,
                None => counts[SHAPES.len() + run[0].shape[1]] += 1.0,
            }
        }
        let total: f32 = counts.iter().sum();
        Prior {
            shapes: std::array::from_fn(|kind| (counts[kind] / total).ln()),
            gaps: [0, 1].map(|side| counts[SHAPES.len() + side] / total),
        }
    }
}
