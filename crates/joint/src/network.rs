//! One network, and a step of its training by noise-contrastive estimation.
//!
//! Its one hidden layer is a sum of terms that a search can work out beforehand: for each of the last
//! target words, for the source around this word's place and around the last one's, and for the jump between them.

use fastrand::Rng;
use multiversion::multiversion;
use ndarray::Array2;

use crate::lessons::{Lessons, Pair};
use crate::weights::{Matrix, Table, add_scaled, dot, rows};
use crate::windows::{self, Sources};
use crate::words::{EDGE, UNKNOWN};

pub(crate) const HISTORY: usize = 3;
/// Longer jumps are like one of this length.
const FARTHEST: isize = 8;
pub(crate) const JUMPS: usize = 2 * FARTHEST as usize + 1;
/// The rivals of each word, and of its place.
const RIVALS: [usize; 2] = [6, 2];
/// What the loss of places counts for beside that of words.
const PLACE_WEIGHT: f32 = 0.5;
/// The learning rates of the embeddings, the output weights and the layers.
const RATES: [f32; 3] = [0.07, 0.05, 0.12];
/// The share of source words that are taken for unknown, and of histories that are cut short.
const MASKED: [f32; 2] = [0.04, 0.1];

#[inline(always)]
pub(crate) fn jump(from: usize, to: usize) -> usize {
    ((to as isize - from as isize).clamp(-FARTHEST, FARTHEST) + FARTHEST) as usize
}

#[inline(always)]
fn sigmoid(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}

pub(crate) struct Network<'a> {
    lessons: &'a Lessons,
    pub embedding: usize,
    pub hidden: usize,
    /// Of the source and of the target.
    pub embeddings: [Table<'a>; 2],
    pub outputs: Table<'a>,
    /// For the two windows, and for the history.
    pub layers: [Matrix; 3],
    pub jumps: Matrix,
    /// The one row that scores a place.
    pub place: Matrix,
    pub random: Rng,
}

/// The rows of the three layers' products for one target word at one place.
type Rows = [usize; 3];

struct Terms {
    values: [Array2<f32>; 3],
    gradients: [Array2<f32>; 3],
    hidden: Vec<f32>,
    back: Vec<f32>,
}

impl<'a> Network<'a> {
    pub fn new(lessons: &'a Lessons, embedding: usize, hidden: usize, mut random: Rng) -> Self {
        let layer = |inputs: usize| {
            Matrix::new([inputs, hidden], (inputs as f32).sqrt().recip(), &mut random)
        };
        let layers =
            [windows::length(0, embedding), windows::length(1, embedding), HISTORY * embedding]
                .map(layer);
        Network {
            lessons,
            embedding,
            hidden,
            embeddings: lessons
                .words
                .each_ref()
                .map(|own| Table::new(own, embedding, 0.05, &mut random)),
            outputs: Table::new(&lessons.words[1], hidden, 0.01, &mut random),
            layers,
            jumps: Matrix::new([JUMPS, hidden], 0.1, &mut random),
            place: Matrix::new([1, hidden], 0.1, &mut random),
            random,
        }
    }

    /// Works out the hidden layer, and begins its gradient with that of whether this is the right place.
    #[inline(always)]
    fn forward(&mut self, terms: &mut Terms, rows: Rows, is_right: bool) {
        terms.hidden.copy_from_slice(self.jumps.row(jump(rows[1], rows[0] + 1)));
        for (values, row) in terms.values.iter().zip(rows) {
            add_scaled(
                &mut terms.hidden,
                values.row(row).to_slice().expect("rows are contiguous"),
                1.0,
            );
        }
        terms.hidden.iter_mut().for_each(|value| *value = if *value > 0.0 { *value } else { 0.0 });
        let error = sigmoid(dot(self.place.row(0), &terms.hidden)) - f32::from(is_right);
        let error = error * PLACE_WEIGHT;
        terms
            .back
            .iter_mut()
            .zip(self.place.row(0))
            .for_each(|(back, weight)| *back = error * weight);
        add_scaled(self.place.gradient(0), &terms.hidden, error);
    }

    #[inline(always)]
    fn backward(&mut self, terms: &mut Terms, rows: Rows) {
        terms
            .back
            .iter_mut()
            .zip(&terms.hidden)
            .for_each(|(back, &value)| *back = if value > 0.0 { *back } else { 0.0 });
        add_scaled(self.jumps.gradient(jump(rows[1], rows[0] + 1)), &terms.back, 1.0);
        for (gradients, row) in terms.gradients.iter_mut().zip(rows) {
            add_scaled(
                gradients.row_mut(row).into_slice().expect("rows are contiguous"),
                &terms.back,
                1.0,
            );
        }
    }

    /// Learns to tell a word from rivals for the same source word.
    #[inline(always)]
    fn contrast(&mut self, terms: &mut Terms, [source, word]: [u16; 2], rate: f32) {
        let mut words = [word; 1 + RIVALS[0]];
        words[1..].fill_with(|| self.lessons.rival(source, &mut self.random));
        words.sort_unstable();
        let norm = dot(&terms.hidden, &terms.hidden);
        for same in words.chunk_by(|a, b| a == b) {
            let mut score = -(RIVALS[0] as f32).ln();
            for row in self.outputs.rows(same[0]) {
                score += dot(row, &terms.hidden);
            }
            let error = same.len() as f32 * sigmoid(score) - f32::from(same[0] == word);
            if error.abs() > 0.01 {
                for row in self.outputs.rows(same[0]) {
                    add_scaled(&mut terms.back, row, error);
                }
                self.outputs.descend(same[0], (&terms.hidden, norm), error, rate);
            }
        }
    }

    /// The words before each target word. Some are hidden, as they are from a search's first guess.
    fn histories(&mut self, pairs: &[&Pair]) -> Vec<u16> {
        let mut all = Vec::new();
        for pair in pairs {
            let mut history = [EDGE; HISTORY];
            for &(word, _) in &pair.target {
                let seen = if self.random.f32() < MASKED[1] {
                    self.random.usize(..HISTORY)
                } else {
                    HISTORY
                };
                all.extend(
                    (0..HISTORY).map(|back| if back < seen { history[back] } else { UNKNOWN }),
                );
                history.rotate_right(1);
                history[0] = word;
            }
        }
        all
    }
}

/// Learns from some pairs, at a share of the full learning rates.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn step(network: &mut Network, pairs: &[&Pair], pace: f32) {
    let (width, rates) = (network.embedding, RATES.map(|rate| rate * pace));
    let (mut sources, histories) =
        (Sources::new(pairs.iter().map(|pair| &pair.source[..])), network.histories(pairs));
    for word in &mut sources.words {
        if network.random.f32() < MASKED[0] {
            *word = UNKNOWN;
        }
    }
    let embedded =
        [network.embeddings[0].gather(&sources.words), network.embeddings[1].gather(&histories)];
    let windows = [sources.windows(0, &embedded[0]), sources.windows(1, &embedded[0])];
    let inputs = [windows[0].view(), windows[1].view(), rows(&embedded[1], HISTORY * width)];
    let values = [0, 1, 2].map(|at| inputs[at].dot(&network.layers[at].values));
    let gradients = values.each_ref().map(|own| Array2::zeros(own.dim()));
    let mut terms = Terms {
        values,
        gradients,
        hidden: vec![0.0; network.hidden],
        back: vec![0.0; network.hidden],
    };

    let (mut start, mut index, mut open, mut near) = (0, 0, Vec::new(), Vec::new());
    for pair in pairs {
        // A search chooses only among the source words that are still to be translated.
        let (mut last, end) = (start, start + pair.source.len());
        open.clear();
        open.extend(start..end);
        for &(word, place) in &pair.target {
            let row = start + usize::from(place);
            network.forward(&mut terms, [row, last, index], true);
            network.contrast(&mut terms, [pair.at(place), word], rates[1]);
            network.backward(&mut terms, [row, last, index]);
            open.retain(|&own| own != row);
            near.clear();
            near.extend(open.iter().filter(|&own| (own + 1).abs_diff(last) < FARTHEST as usize));
            near.extend(
                [end].into_iter().chain((last > start).then(|| last - 1)).filter(|&own| own != row),
            );
            for _ in 0..RIVALS[1].min(near.len()) {
                let rival = near.swap_remove(network.random.usize(..near.len()));
                network.forward(&mut terms, [rival, last, index], false);
                network.backward(&mut terms, [rival, last, index]);
            }
            (last, index) = (row + 1, index + 1);
        }
        start = end + 1;
    }

    let mut sums = vec![0.0; embedded[0].len()];
    for (role, inputs) in inputs.into_iter().enumerate() {
        let back = network.layers[role].backward(inputs, terms.gradients[role].view());
        let back = back.as_standard_layout();
        let back = back.as_slice().expect("it is contiguous");
        match role {
            0 | 1 => sources.backward(role, back, &mut sums),
            _ => network.embeddings[1].scatter(&histories, back, rates[0]),
        }
        network.layers[role].descend(rates[2]);
    }
    network.embeddings[0].scatter(&sources.words, &sums, rates[0]);
    network.jumps.descend(rates[2]);
    network.place.descend(rates[2]);
}
