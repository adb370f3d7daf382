//! From the scores of all beads in a band to the beads that are likeliest to be right.
//!
//! A run of sentences with no counterpart costs little more than one, so a missing chapter is one gap
//! and not many: a path is in one of three states, after a match or in a gap of either side.

use super::band::{Band, Node};
use crate::forms::Sides;

/// The most sentences on one side of a bead.
pub(super) const LONGEST: usize = 5;
/// The numbers of sentences in each kind of bead that has two sides.
pub(super) const SHAPES: [Sides<usize>; 13] = [
    [1, 1],
    [2, 1],
    [1, 2],
    [2, 2],
    [3, 1],
    [1, 3],
    [3, 2],
    [2, 3],
    [4, 1],
    [1, 4],
    [3, 3],
    [5, 1],
    [1, 5],
];
const GAPS: [Sides<usize>; 2] = [[1, 0], [0, 1]];
const MATCHED: usize = 2;
/// The probability that a gap goes on.
const EXTENSION: f64 = 0.6;
/// Terms this far below the greatest are left out of a sum of logs.
const NEGLIGIBLE: f64 = -12.0;

/// For each of [`SHAPES`], the log weight of the bead that ends at a node.
pub(super) type Scores = [f32; SHAPES.len()];

/// One bead of a path.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub to: Node,
    pub shape: Sides<usize>,
    pub confidence: f32,
}

#[inline(always)]
fn log_sum<const N: usize>(terms: [f64; N]) -> f64 {
    let greatest = terms.iter().fold(f64::NEG_INFINITY, |a, &b| if b > a { b } else { a });
    let mut sum = 0.0;
    for term in terms {
        if term - greatest > NEGLIGIBLE {
            sum += if term == greatest { 1.0 } else { ((term - greatest) as f32).exp() };
        }
    }
    if sum > 1.0 { greatest + f64::from(sum.ln()) } else { greatest }
}

/// The paths through a band, and how likely each bead is.
pub(super) struct Lattice<'a> {
    band: &'a Band,
    scores: &'a [Scores],
    /// The log weight of opening a gap on each side, of going on with one, and of ending one.
    open: Sides<f64>,
    extend: f64,
    close: f64,
    forward: Vec<[f64; 3]>,
    backward: Vec<[f64; 3]>,
}

/// The shape of each kind of bead: those of [`SHAPES`], and then a gap of each side.
#[inline(always)]
fn shape(kind: usize) -> Sides<usize> {
    if kind < SHAPES.len() { SHAPES[kind] } else { GAPS[kind - SHAPES.len()] }
}

fn probability(log: f64) -> f32 {
    if log > NEGLIGIBLE { (log as f32).exp() } else { 0.0 }
}

impl<'a> Lattice<'a> {
    /// `gaps` is the probability that a gap opens on each side.
    pub fn new(band: &'a Band, scores: &'a [Scores], gaps: Sides<f32>) -> Lattice<'a> {
        let (open, extend, close) =
            (gaps.map(|gap| f64::from(gap).ln()), EXTENSION.ln(), (1.0 - EXTENSION).ln());
        let mut lattice = Lattice {
            band,
            scores,
            open,
            extend,
            close,
            forward: Vec::new(),
            backward: Vec::new(),
        };
        (lattice.forward, lattice.backward) =
            rayon::join(|| lattice.forward(), || lattice.backward());
        lattice
    }

    #[inline(always)]
    fn before(&self, [i, j]: Node, shape: Sides<usize>) -> Option<usize> {
        self.band.index([i.checked_sub(shape[0])?, j.checked_sub(shape[1])?])
    }

    /// For each node, the log weight of all paths to it that are in a gap of each side, and of all
    /// that are free to start any bead.
    fn forward(&self) -> Vec<[f64; 3]> {
        let mut weights: Vec<[f64; 3]> = Vec::with_capacity(self.band.len());
        for (node, scores) in self.band.nodes().zip(self.scores) {
            let gap = |side: usize| {
                self.before(node, GAPS[side]).map_or(f64::NEG_INFINITY, |from| {
                    log_sum([
                        weights[from][side] + self.extend,
                        weights[from][MATCHED] + self.open[side],
                    ])
                })
            };
            let gaps = [gap(0), gap(1)];
            let term = |kind: usize| match kind.checked_sub(SHAPES.len()) {
                Some(side) => gaps[side] + self.close,
                None => self.before(node, SHAPES[kind]).map_or(f64::NEG_INFINITY, |from| {
                    weights[from][MATCHED] + f64::from(scores[kind])
                }),
            };
            let free = if node == [0, 0] {
                0.0
            } else {
                log_sum::<{ SHAPES.len() + 2 }>(std::array::from_fn(term))
            };
            weights.push([gaps[0], gaps[1], free]);
        }
        weights
    }

    /// For each node and state, the log weight of all paths on from it.
    fn backward(&self) -> Vec<[f64; 3]> {
        let mut weights = vec![[f64::NEG_INFINITY; 3]; self.band.len()];
        for (at, [i, j]) in (0..weights.len()).rev().zip(self.band.nodes().rev()) {
            let after = |shape: Sides<usize>| self.band.index([i + shape[0], j + shape[1]]);
            let gaps = [0, 1]
                .map(|side| after(GAPS[side]).map_or(f64::NEG_INFINITY, |to| weights[to][side]));
            let term = |kind: usize| match kind.checked_sub(SHAPES.len()) {
                Some(side) => gaps[side] + self.open[side],
                None => after(SHAPES[kind]).map_or(f64::NEG_INFINITY, |to| {
                    weights[to][MATCHED] + f64::from(self.scores[to][kind])
                }),
            };
            let free = if at + 1 == weights.len() {
                0.0
            } else {
                log_sum::<{ SHAPES.len() + 2 }>(std::array::from_fn(term))
            };
            let [source, target] = gaps.map(|gap| log_sum([gap + self.extend, free + self.close]));
            weights[at] = [source, target, free];
        }
        weights
    }

    /// The log posterior of the bead of one of [`SHAPES`] between two nodes.
    #[inline(always)]
    fn matched(&self, from: usize, to: usize, kind: usize) -> f64 {
        self.forward[from][MATCHED] + f64::from(self.scores[to][kind]) + self.backward[to][MATCHED]
            - self.backward[0][MATCHED]
    }

    /// The last node and the kind of each bead with two sides that could be right, in order.
    pub fn plausible(&self) -> Vec<(Node, usize)> {
        let mut beads = Vec::new();
        for (to, node) in self.band.nodes().enumerate() {
            let is_plausible = |&kind: &usize| {
                self.before(node, SHAPES[kind])
                    .is_some_and(|from| self.matched(from, to, kind) > NEGLIGIBLE)
            };
            beads.extend((0..SHAPES.len()).filter(is_plausible).map(|kind| (node, kind)));
        }
        beads
    }

    /// The path that puts the most sentences in the right beads, as far as can be expected.
    pub fn best_path(&self) -> Vec<Step> {
        // A sentence may be left out at any of several nodes, which all make the same bead.
        let end = self.band.nodes().next_back().unwrap_or_default();
        let mut unmatched = end.map(|sentences| vec![0.0; sentences + 1]);
        for (node, (forward, backward)) in
            self.band.nodes().zip(self.forward.iter().zip(&self.backward))
        {
            (0..2).for_each(|side| {
                unmatched[side][node[side]] +=
                    probability(forward[side] + backward[side] - self.backward[0][MATCHED])
            });
        }
        let confidence = |node: Node, from: usize, to: usize, kind: usize| match kind
            .checked_sub(SHAPES.len())
        {
            Some(side) => unmatched[side][node[side]],
            None => probability(self.matched(from, to, kind)),
        };

        // For each node, the most that a path to it is worth, and the kind of its last bead.
        let mut best: Vec<(f64, usize)> = Vec::with_capacity(self.band.len());
        for (to, node) in self.band.nodes().enumerate() {
            let mut choice = (if to == 0 { 0.0 } else { f64::NEG_INFINITY }, 0);
            for kind in (0..SHAPES.len() + 2).rev() {
                if let Some(from) = self.before(node, shape(kind)) {
                    let sentences = (shape(kind)[0] + shape(kind)[1]) as f32;
                    let worth =
                        best[from].0 + f64::from(confidence(node, from, to, kind) * sentences);
                    if worth > choice.0 {
                        choice = (worth, kind);
                    }
                }
            }
            best.push(choice);
        }
        let (mut path, mut node, mut to) = (Vec::new(), end, self.band.len() - 1);
        while let Some(from) = self.before(node, shape(best[to].1)) {
            let kind = best[to].1;
            path.push(Step {
                to: node,
                shape: shape(kind),
                confidence: confidence(node, from, to, kind).min(1.0),
            });
            (node, to) = ([0, 1].map(|side| node[side] - shape(kind)[side]), from);
        }
        path.reverse();
        path
    }
}
