//! The forward steps that training and translation share. Rows are subwords, sentence after sentence.

use std::ops::Range;

use crate::lanes::{LANES, add_scaled, kernel, mask, softmax, sum_of};
use crate::layout::{POSITIONS, Shape};
use crate::matrix::{Into, View, multiply};

kernel! {
    /// Adds the embedding of a subword and of its position to `rows`.
    pub(crate) fn embed(rows: &mut Vec<f32>, [embeddings, positions]: [&[f32]; 2], id: u32, position: usize) {
        let width = positions.len() / POSITIONS;
        let start = rows.len();
        rows.extend(&positions[position.min(POSITIONS - 1) * width..][..width]);
        let embedding = embeddings.get(id as usize * width..).unwrap_or(&[]);
        add_scaled(&mut rows[start..], embedding, (width as f32).sqrt());
    }

    /// Layer normalisation (Ba et al. 2016). `moments` gets the mean of each row and one over its deviation.
    pub(crate) fn normalize(rows: &[f32], norm: &[f32], out: &mut [f32], moments: &mut Vec<[f32; 2]>) {
        let (gains, biases) = norm.split_at(norm.len() / 2);
        let share = 1.0 / gains.len() as f32;
        moments.clear();
        for (row, out) in rows.chunks_exact(gains.len()).zip(out.chunks_exact_mut(gains.len())) {
            let mean = sum_of(row, |value| value) * share;
            let scale = 1.0 / (sum_of(row, |value| (value - mean) * (value - mean)) * share + 1e-5).sqrt();
            for ((out, value), (gain, bias)) in out.iter_mut().zip(row).zip(gains.iter().zip(biases)) {
                *out = (value - mean) * scale * gain + bias;
            }
            moments.push([mean, scale]);
        }
    }

    pub(crate) fn relu(values: &mut [f32]) {
        values.iter_mut().for_each(|value| *value = crate::lanes::greater(*value, 0.0));
    }

    /// Row `i` sees its first `keys` columns, and no more than `i + 1` of them if `is_causal`.
    fn softmax_rows(scores: &mut [f32], keys: usize, is_causal: bool) {
        let step = keys.next_multiple_of(LANES);
        for (at, row) in scores.chunks_exact_mut(step).enumerate() {
            mask(row, if is_causal { at + 1 } else { keys }, 1.0);
        }
        softmax(scores, step);
    }
}

/// `out = rows · weightsᵀ + bias`.
pub(crate) fn linear(rows: &[f32], weights: &[f32], bias: &[f32], out: &mut [f32]) {
    let inputs = weights.len() / bias.len();
    out.chunks_exact_mut(bias.len()).for_each(|row| row.copy_from_slice(bias));
    multiply(
        Into::Add,
        (out, bias.len()),
        View::new(rows, inputs),
        View::new(weights, inputs).transposed(),
        1.0,
    );
}

/// Scaled dot-product attention of whole sentences.
///
/// Queries begin each row of one matrix. Keys and then values end each row of another, or of the same.
#[derive(Clone, Copy)]
pub(crate) struct Attention<'a> {
    pub shape: Shape,
    /// The rows of each sentence among the queries, and among the keys.
    pub rows: [&'a [Range<usize>]; 2],
    /// The widths of the two matrices.
    pub steps: [usize; 2],
    pub is_causal: bool,
}

/// Where one head of one sentence lies.
pub(crate) struct Head {
    /// The numbers of its queries and keys.
    pub size: [usize; 2],
    pub queries: usize,
    pub keys: usize,
    pub values: usize,
    pub out: usize,
    /// Its rows of weights, each padded to whole lanes.
    pub weights: Range<usize>,
}

impl Attention<'_> {
    pub fn head_width(&self) -> usize {
        self.shape.width / self.shape.heads
    }

    pub fn scale(&self) -> f32 {
        (self.head_width() as f32).sqrt().recip()
    }

    pub fn each_head(&self, mut work: impl FnMut(Head)) {
        let (Shape { width, .. }, mut end) = (self.shape, 0);
        for (queries, keys) in self.rows[0].iter().zip(self.rows[1]) {
            for column in (0..width).step_by(self.head_width()) {
                let (start, values) = (end, (keys.start + 1) * self.steps[1] - width + column);
                end += queries.len() * keys.len().next_multiple_of(LANES);
                work(Head {
                    size: [queries.len(), keys.len()],
                    queries: queries.start * self.steps[0] + column,
                    keys: values - width,
                    values,
                    out: queries.start * width + column,
                    weights: start..end,
                });
            }
        }
    }

    /// A head's part of the matrix of queries (0), or of that of keys and values (1).
    pub fn part<'v>(&self, head: &Head, side: usize, from_there: &'v [f32]) -> View<'v> {
        View::within(from_there, [head.size[side], self.head_width()], self.steps[side])
    }

    pub fn forward(
        &self,
        queries: &[f32],
        memory: &[f32],
        weights: &mut Vec<f32>,
        out: &mut [f32],
    ) {
        self.each_head(|head| {
            let own = &mut crate::lanes::sized(weights, head.weights.end)[head.weights.start..];
            let (step, keys) =
                (head.size[1].next_multiple_of(LANES), self.part(&head, 1, &memory[head.keys..]));
            let queries = self.part(&head, 0, &queries[head.queries..]);
            multiply(Into::Set, (own, step), queries, keys.transposed(), self.scale());
            softmax_rows(own, head.size[1], self.is_causal);
            let values = self.part(&head, 1, &memory[head.values..]);
            multiply(
                Into::Set,
                (&mut out[head.out..], self.shape.width),
                View::within(own, head.size, step),
                values,
                1.0,
            );
        });
    }
}

/// The rows of sentences of these lengths.
pub(crate) fn row_ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}
