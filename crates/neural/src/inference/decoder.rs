//! The network for translation: the encoder at once, and the decoder a subword at a time.

use std::ops::Range;

use super::Precision;
use super::quantized::{self, Multiplier, Packed};
use crate::Model;
use crate::lanes::{
    LANES, add_scaled, exp, fold_lanes, greatest, kernel, mask, sized, softmax, sum_of,
};
use crate::layers::{self, Attention, embed, normalize, relu, row_ranges};
use crate::layout::{Block, Linear, Mix, Norm, Shape};
use crate::lexicon::Source;

/// The subwords that may be written, with their embeddings as a matrix.
#[derive(Debug)]
pub(crate) struct Output {
    pub(super) ids: Vec<u32>,
    /// 0, and then for the padding a score that is never chosen.
    bias: Vec<f32>,
    exact: Vec<f32>,
    packed: Packed,
}

impl Output {
    pub(super) fn new(model: &Model, ids: Vec<u32>, precision: Precision) -> Output {
        let (width, mut bias) = (model.shape().width, vec![0.0; ids.len()]);
        bias.resize(ids.len().next_multiple_of(LANES), -1e30);
        let (mut exact, mut packed) = (Vec::new(), Packed::default());
        match precision {
            Precision::Float => {
                let embeddings = &model.parameters[model.layout.embeddings.clone()];
                ids.iter()
                    .for_each(|&id| exact.extend(&embeddings[id as usize * width..][..width]));
                exact.resize(bias.len() * width, 0.0);
            }
            Precision::Int8 => packed = model.quantized.gather(&ids, width),
        }
        Output { ids, bias, exact, packed }
    }

    /// The length of a row of scores.
    pub(super) fn width(&self) -> usize {
        self.bias.len()
    }
}

/// Sums each four neighbours.
#[inline(always)]
fn add_fours(values: &[f32], sums: &mut [f32]) {
    for (sum, [a, b, c, d]) in sums.iter_mut().zip(values.as_chunks().0) {
        *sum = (a + b) + (c + d);
    }
}

/// One query's attention to the rows of `memory` that `seen` lists. `weights` gets a padded row for each head.
#[inline(always)]
fn attend_in_heads(
    size: usize,
    query: &[f32],
    memory: &[f32],
    seen: &[u32],
    [weights, fours, lanes]: &mut [Vec<f32>; 3],
    out: &mut [f32],
) {
    let (width, step) = (query.len(), seen.len().next_multiple_of(LANES));
    let (count, scale) = (width / size * step, (size as f32).sqrt().recip());
    let (weights, fours, lanes) =
        (sized(weights, count), sized(fours, 4 * count), sized(lanes, LANES * count));
    // Summing across the lanes of one product is slow, so that is done for all of them at once.
    for (at, &row) in seen.iter().enumerate() {
        let keys = memory[row as usize * 2 * width..][..width].chunks_exact(size);
        for (head, (query, key)) in query.chunks_exact(size).zip(keys).enumerate() {
            lanes.as_chunks_mut().0[head * step + at] =
                fold_lanes([query, key], 0.0, |a, b| a * b, |a, b| a + b);
        }
    }
    add_fours(lanes, fours);
    add_fours(fours, weights);
    for weights in weights.chunks_exact_mut(step) {
        mask(weights, seen.len(), scale);
    }
    softmax(weights, step);
    for (head, (weights, out)) in
        weights.chunks_exact(step).zip(out.chunks_exact_mut(size)).enumerate()
    {
        out.fill(0.0);
        for (&row, &weight) in seen.iter().zip(weights) {
            let values = &memory[(2 * row as usize + 1) * width + head * size..][..size];
            for (out, values) in
                out.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks::<LANES>().0)
            {
                *out = std::array::from_fn(|i| out[i] + values[i] * weight);
            }
        }
    }
}

kernel! {
    /// The log of the sum of the exponentials.
    pub(super) fn log_total(scores: &[f32]) -> f32 {
        let most = greatest(scores);
        most + sum_of(scores, |score| exp(score - most)).ln()
    }

    fn attend(shape: Shape, query: &[f32], memory: &[f32], seen: &[u32], room: &mut [Vec<f32>; 3], out: &mut [f32]) {
        // The usual sizes get their loops unrolled.
        match shape.width / shape.heads {
            32 => attend_in_heads(32, query, memory, seen, room, out),
            64 => attend_in_heads(64, query, memory, seen, room, out),
            size => attend_in_heads(size, query, memory, seen, room, out),
        }
    }

    fn add(to: &mut [f32], values: &[f32]) {
        add_scaled(to, values, 1.0);
    }
}

/// The linear maps of a model at one precision.
struct Maps<'m> {
    model: &'m Model,
    precision: Precision,
    multiplier: Multiplier,
    moments: Vec<[f32; 2]>,
    normal: Vec<f32>,
}

impl Maps<'_> {
    fn apply<'o>(&mut self, map: &Linear, rows: &[f32], out: &'o mut Vec<f32>) -> &'o mut [f32] {
        let (out, parameters) =
            (sized(out, rows.len() / map.inputs() * map.outputs()), &self.model.parameters);
        let bias = &parameters[map.bias.clone()];
        match self.precision {
            Precision::Float => layers::linear(rows, &parameters[map.weights.clone()], bias, out),
            Precision::Int8 => quantized::linear(
                &mut self.multiplier,
                rows,
                self.model.quantized.map(map),
                bias,
                out,
            ),
        }
        out
    }

    fn normalize(&mut self, norm: &Norm, rows: &[f32], out: &mut Vec<f32>) {
        out.resize(rows.len(), 0.0);
        normalize(rows, &self.model.parameters[norm.clone()], out, &mut self.moments);
    }

    /// Takes `rows` through a block, where `attention` turns the first map's output into the last's input.
    fn block(
        &mut self,
        block: &Block,
        rows: &mut [f32],
        [first, mixed, last]: &mut [Vec<f32>; 3],
        attention: impl FnOnce(&[f32], &mut [f32]),
    ) {
        let mut normal = std::mem::take(&mut self.normal);
        self.normalize(&block.norm, rows, &mut normal);
        let first = self.apply(&block.first, &normal, first);
        self.normal = normal;
        let mixed = if let Mix::Relu = block.mix {
            relu(first);
            first
        } else {
            attention(first, sized(mixed, rows.len()));
            &mixed[..rows.len()]
        };
        add(rows, self.apply(&block.last, mixed, last));
    }
}

/// A subword to go on from.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub sentence: usize,
    /// The row of the step before that it follows.
    pub parent: usize,
    pub id: u32,
}

/// The translation of a batch of sentences, a step at a time.
pub(super) struct Decoder<'m> {
    maps: Maps<'m>,
    sources: Vec<Range<usize>>,
    /// 0, 1, 2 and on, so that a source's rows can be listed.
    numbers: Vec<u32>,
    /// For each block, the keys and values of the sources, or else of every row of every step so far.
    cache: Vec<Vec<f32>>,
    /// How many rows all steps have had.
    entries: u32,
    steps: usize,
    /// For each row of the last step, the entry of each of its subwords.
    paths: Vec<u32>,
    /// Where each entry looked in its source, if that is wanted.
    pub attention: Option<Vec<Vec<f32>>>,
    states: Vec<f32>,
    rows: Vec<f32>,
    /// The last attention's weights, and room for its sums.
    weights: [Vec<f32>; 3],
    scratch: [Vec<f32>; 3],
}

impl<'m> Decoder<'m> {
    /// Runs the encoder.
    pub fn new(model: &'m Model, sources: &[Source], precision: Precision) -> Decoder<'m> {
        let mut maps = Maps {
            model,
            precision,
            multiplier: Multiplier::default(),
            moments: Vec::new(),
            normal: Vec::new(),
        };
        let (mut rows, mut weights, mut states, mut scratch) =
            (Vec::new(), Vec::new(), Vec::new(), Default::default());
        let (layout, ranges) =
            (&model.layout, row_ranges(sources.iter().map(|source| source.ids.len())));
        for source in sources {
            (0..)
                .zip(&source.ids)
                .for_each(|(position, &id)| embed(&mut rows, model.tables(), id, position));
        }
        let attention = Attention {
            shape: layout.shape,
            rows: [&ranges; 2],
            steps: [3 * layout.shape.width; 2],
            is_causal: false,
        };
        for block in &layout.encoder.blocks {
            maps.block(block, &mut rows, &mut scratch, |first, out| {
                attention.forward(first, first, &mut weights, out)
            });
        }
        maps.normalize(&layout.encoder.norm, &rows, &mut states);
        let cache = Vec::from_iter(layout.decoder.blocks.iter().map(|block| match &block.mix {
            Mix::CrossAttention(map) => {
                let mut own = Vec::new();
                maps.apply(map, &states, &mut own);
                own
            }
            Mix::SelfAttention => Vec::with_capacity(16 * states.len()),
            Mix::Relu => Vec::new(),
        }));
        let numbers = (0..(rows.len() / layout.shape.width) as u32).collect();
        let paths = Vec::new();
        Decoder {
            maps,
            sources: ranges,
            numbers,
            cache,
            entries: 0,
            steps: 0,
            paths,
            attention: None,
            states,
            rows,
            weights: Default::default(),
            scratch,
        }
    }

    /// Takes each row one subword further, and gives the entry of the first.
    pub fn step(&mut self, new: &[Row]) -> usize {
        let (model, length, first_entry) = (self.maps.model, self.steps + 1, self.entries);
        let (shape, stack) = (model.shape(), &model.layout.decoder);
        let earlier = std::mem::replace(&mut self.paths, Vec::with_capacity(new.len() * length));
        self.rows.clear();
        for (entry, row) in (first_entry..).zip(new) {
            self.paths.extend(&earlier[row.parent * self.steps..][..self.steps]);
            self.paths.push(entry);
            embed(&mut self.rows, model.tables(), row.id, self.steps);
        }
        // The last layer but one aligns best (Garg et al. 2019).
        let shown = 3 * shape.decoder_layers.saturating_sub(2) + 1;
        for (index, (block, cache)) in stack.blocks.iter().zip(&mut self.cache).enumerate() {
            let attention = |first: &[f32], out: &mut [f32]| {
                let is_own = matches!(block.mix, Mix::SelfAttention);
                let first = first.chunks_exact(block.first.outputs());
                if is_own {
                    first.clone().for_each(|row| cache.extend(&row[shape.width..]));
                }
                for (at, (first, out)) in first.zip(out.chunks_exact_mut(shape.width)).enumerate() {
                    let seen = match is_own {
                        true => &self.paths[at * length..][..length],
                        false => &self.numbers[self.sources[new[at].sentence].clone()],
                    };
                    let step = seen.len().next_multiple_of(LANES);
                    attend(shape, &first[..shape.width], cache, seen, &mut self.weights, out);
                    if let Some(kept) = self.attention.as_mut().filter(|_| index == shown) {
                        let mean = kept.push_mut(vec![0.0; seen.len()]);
                        self.weights[0][..shape.heads * step]
                            .chunks_exact(step)
                            .for_each(|head| add_scaled(mean, head, 1.0 / shape.heads as f32));
                    }
                }
            };
            self.maps.block(block, &mut self.rows, &mut self.scratch, attention);
        }
        self.maps.normalize(&stack.norm, &self.rows, &mut self.states);
        (self.steps, self.entries) = (length, first_entry + new.len() as u32);
        first_entry as usize
    }

    /// The score of each subword of `output`, for some rows of the last step.
    pub fn scores<'s>(
        &mut self,
        rows: Range<usize>,
        output: &Output,
        scores: &'s mut Vec<f32>,
    ) -> &'s mut [f32] {
        let width = self.maps.model.shape().width;
        let (states, scores) = (
            &self.states[rows.start * width..rows.end * width],
            sized(scores, rows.len() * output.width()),
        );
        let Output { bias, exact, packed, .. } = output;
        match self.maps.precision {
            Precision::Float => layers::linear(states, exact, bias, scores),
            Precision::Int8 => quantized::linear(
                &mut self.maps.multiplier,
                states,
                (&packed.weights, &packed.scales),
                bias,
                scores,
            ),
        }
        scores
    }
}

impl Model {
    fn tables(&self) -> [&[f32]; 2] {
        [&self.parameters[self.layout.embeddings.clone()], &self.positions]
    }

    /// All that can be written in a language.
    pub(super) fn whole_output(
        &self,
        direction: crate::Direction,
        precision: Precision,
    ) -> &Output {
        let new = || Output::new(self, self.lexicon.shortlist(direction, None), precision);
        self.whole_outputs[direction.to][precision as usize].get_or_init(new)
    }
}
