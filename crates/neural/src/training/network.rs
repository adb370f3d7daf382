//! One thread's way forward through some examples, and back. Nothing is padded.

use std::ops::Range;

use super::Example;
use super::gradients::{
    Dropout, add_residual, cross_entropy, drop_out, normalize_backward, relu_backward,
};
use crate::lanes::{add_scaled, sized};
use crate::layers::{Attention, embed, linear, normalize, relu, row_ranges};
use crate::layout::{Block, Layout, Linear, Mix, Stack};
use crate::matrix::{Into, View, multiply};

/// So many subwords are scored at once, which keeps their scores in the cache.
const SCORED_TOGETHER: usize = 128;

/// What the way back needs of a block, or of the norm after the last.
#[derive(Default)]
struct Saved {
    input: Vec<f32>,
    moments: Vec<[f32; 2]>,
    normal: Vec<f32>,
    first: Vec<f32>,
    memory: Vec<f32>,
    weights: Vec<f32>,
    mixed: Vec<f32>,
}

/// The subwords that go into the encoder or the decoder.
struct Side {
    ids: Vec<u32>,
    rows: Vec<Range<usize>>,
    /// That of the embeddings' dropout. Each block's follows from it.
    seed: u32,
}

impl Side {
    fn new<'a>(sentences: impl Iterator<Item = &'a [u32]> + Clone, seed: u32) -> Side {
        let rows = row_ranges(sentences.clone().map(<[u32]>::len));
        Side { ids: sentences.flatten().copied().collect(), rows, seed }
    }
}

/// The encoder's output, and the rows of its sentences.
type Memory<'a> = Option<(&'a [f32], &'a [Range<usize>])>;

/// A network's parameters, and how it is regularised.
#[derive(Clone, Copy)]
pub(crate) struct Network<'a> {
    pub layout: &'a Layout,
    pub parameters: &'a [f32],
    pub positions: &'a [f32],
    pub dropout: f32,
    pub smoothing: f32,
}

/// Keeps its memory from step to step.
#[derive(Default)]
pub(crate) struct Workspace {
    saved: [Vec<Saved>; 2],
    scores: Vec<f32>,
    of_encoder: Vec<f32>,
    of_decoder: Vec<f32>,
    scratch: [Vec<f32>; 6],
}

/// Sums over subwords.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Loss {
    pub smoothed: f64,
    pub plain: f64,
    pub subwords: usize,
}

impl std::ops::Add for Loss {
    type Output = Loss;

    fn add(self, other: Loss) -> Loss {
        Loss {
            smoothed: self.smoothed + other.smoothed,
            plain: self.plain + other.plain,
            subwords: self.subwords + other.subwords,
        }
    }
}

impl Network<'_> {
    fn apply<'o>(&self, map: &Linear, rows: &[f32], out: &'o mut Vec<f32>) -> &'o mut [f32] {
        out.resize(rows.len() / map.inputs() * map.outputs(), 0.0);
        linear(
            rows,
            &self.parameters[map.weights.clone()],
            &self.parameters[map.bias.clone()],
            out,
        );
        out
    }

    fn dropout(&self, side: &Side, place: usize) -> Dropout {
        Dropout { rate: self.dropout, seed: side.seed.wrapping_add((place as u32) << 24) }
    }

    fn attention<'a>(&self, block: &Block, side: &'a Side, memory: Memory<'a>) -> Attention<'a> {
        let (shape, step) = (self.layout.shape, block.first.outputs());
        match (&block.mix, memory) {
            (Mix::CrossAttention(map), Some((_, rows))) => Attention {
                shape,
                rows: [&side.rows, rows],
                steps: [step, map.outputs()],
                is_causal: false,
            },
            _ => Attention {
                shape,
                rows: [&side.rows; 2],
                steps: [step; 2],
                is_causal: memory.is_some(),
            },
        }
    }

    /// Leaves the stack's output as the `normal` of the last that is saved.
    fn forward(&self, stack: &Stack, side: &Side, memory: Memory, saved: &mut Vec<Saved>) {
        saved.resize_with(stack.blocks.len() + 1, Saved::default);
        let (input, tables) = (
            &mut saved[0].input,
            [&self.parameters[self.layout.embeddings.clone()], self.positions],
        );
        input.clear();
        for rows in &side.rows {
            (0..)
                .zip(&side.ids[rows.clone()])
                .for_each(|(position, &id)| embed(input, tables, id, position));
        }
        drop_out(input, self.dropout(side, 0));
        for at in 0..saved.len() {
            let (own, later) = saved[at..].split_first_mut().expect("it is in range");
            let norm = stack.blocks.get(at).map_or(&stack.norm, |block| &block.norm);
            own.normal.resize(own.input.len(), 0.0);
            normalize(
                &own.input,
                &self.parameters[norm.clone()],
                &mut own.normal,
                &mut own.moments,
            );
            let Some(block) = stack.blocks.get(at) else { return };
            let first = self.apply(&block.first, &own.normal, &mut own.first);
            let mixed = if let Mix::Relu = block.mix {
                relu(first);
                &*first
            } else {
                let keys = match (&block.mix, memory) {
                    (Mix::CrossAttention(map), Some((rows, _))) => {
                        self.apply(map, rows, &mut own.memory)
                    }
                    _ => &*first,
                };
                own.mixed.resize(own.input.len(), 0.0);
                self.attention(block, side, memory).forward(
                    first,
                    keys,
                    &mut own.weights,
                    &mut own.mixed,
                );
                &own.mixed
            };
            let output = self.apply(&block.last, mixed, &mut later[0].input);
            add_residual(output, &own.input, self.dropout(side, at + 1));
        }
    }

    /// Takes the gradient of the stack's output back to its embeddings. `of_memory` is added to.
    fn backward(
        &self,
        (stack, side, memory, saved): (&Stack, &Side, Memory, &[Saved]),
        (of_normal, of_memory): (&mut [f32], &mut [f32]),
        gradients: &mut [f32],
        [of_input, of_last, of_mixed, of_first, of_keys, scratch]: &mut [Vec<f32>; 6],
    ) {
        let (parameters, of_input) = (self.parameters, sized(of_input, of_normal.len()));
        of_input.fill(0.0);
        for (at, own) in saved.iter().enumerate().rev() {
            let block = stack.blocks.get(at);
            if let Some(block) = block {
                let (of_last, of_first) =
                    (sized(of_last, of_input.len()), sized(of_first, own.first.len()));
                of_last.copy_from_slice(of_input);
                drop_out(of_last, self.dropout(side, at + 1));
                if let Mix::Relu = block.mix {
                    block.last.backward(
                        (parameters, gradients),
                        &own.first,
                        of_last,
                        (Into::Set, of_first),
                    );
                    relu_backward(&own.first, of_first);
                } else {
                    let (of_mixed, attention) =
                        (sized(of_mixed, of_input.len()), self.attention(block, side, memory));
                    block.last.backward(
                        (parameters, gradients),
                        &own.mixed,
                        of_last,
                        (Into::Set, of_mixed),
                    );
                    if let (Mix::CrossAttention(map), Some((rows, _))) = (&block.mix, memory) {
                        let of_keys = sized(of_keys, own.memory.len());
                        attention.backward(
                            [&own.first, &own.memory, &own.weights, of_mixed],
                            of_first,
                            Some(of_keys),
                            scratch,
                        );
                        map.backward(
                            (parameters, gradients),
                            rows,
                            of_keys,
                            (Into::Add, of_memory),
                        );
                    } else {
                        attention.backward(
                            [&own.first, &own.first, &own.weights, of_mixed],
                            of_first,
                            None,
                            scratch,
                        );
                    }
                }
                block.first.backward(
                    (parameters, gradients),
                    &own.normal,
                    of_first,
                    (Into::Set, of_normal),
                );
            }
            let norm = block.map_or(&stack.norm, |block| &block.norm);
            let (input, of_norm) =
                ((&own.input[..], &own.moments[..]), &mut gradients[norm.clone()]);
            normalize_backward(input, &parameters[norm.clone()], of_normal, of_input, of_norm);
        }
        drop_out(of_input, self.dropout(side, 0));
        let (width, of_embeddings) =
            (self.layout.shape.width, &mut gradients[self.layout.embeddings.clone()]);
        for (&id, row) in side.ids.iter().zip(of_input.chunks_exact(width)) {
            add_scaled(&mut of_embeddings[id as usize * width..], row, (width as f32).sqrt());
        }
    }

    /// The loss of some examples. Its gradient is added to `gradients`, if they are given.
    pub fn run(
        &self,
        examples: &[Example],
        seed: u64,
        mut gradients: Option<&mut [f32]>,
        workspace: &mut Workspace,
    ) -> Loss {
        let Layout { encoder, decoder, outputs, shape, embeddings, .. } = self.layout;
        let source = Side::new(examples.iter().map(|own| own.source), seed as u32);
        let target = Side::new(
            examples.iter().map(|own| &own.target[..own.target.len() - 1]),
            (seed >> 32) as u32,
        );
        let Workspace { saved: [of_source, of_target], scores, of_encoder, of_decoder, scratch } =
            workspace;
        self.forward(encoder, &source, None, of_source);
        let memory = Some((&of_source[encoder.blocks.len()].normal[..], &source.rows[..]));
        self.forward(decoder, &target, memory, of_target);

        let (width, states) = (shape.width, &of_target[decoder.blocks.len()].normal);
        let written = embeddings.start..embeddings.start + outputs * width;
        let table = View::new(&self.parameters[written.clone()], width);
        let (mut loss, mut rights) =
            (Loss::default(), examples.iter().flat_map(|own| &own.target[1..]));
        let of_decoder = sized(of_decoder, states.len());
        let step = width * target.ids.len().div_ceil(target.ids.len().div_ceil(SCORED_TOGETHER));
        for (states, of_states) in states.chunks(step).zip(of_decoder.chunks_mut(step)) {
            let (scores, states) =
                (sized(scores, states.len() / width * outputs), View::new(states, width));
            multiply(Into::Set, (scores, *outputs), states, table.transposed(), 1.0);
            for (row, &right) in scores.chunks_exact_mut(*outputs).zip(&mut rights) {
                let [smoothed, plain] =
                    cross_entropy(row, right as usize, self.smoothing).map(f64::from);
                loss = loss + Loss { smoothed, plain, subwords: 1 };
            }
            if let Some(gradients) = &mut gradients {
                let of_scores = View::new(scores, *outputs);
                multiply(Into::Set, (of_states, width), of_scores, table, 1.0);
                multiply(
                    Into::Add,
                    (&mut gradients[written.clone()], width),
                    of_scores.transposed(),
                    states,
                    1.0,
                );
            }
        }
        if let Some(gradients) = gradients {
            let of_encoder = sized(of_encoder, source.ids.len() * width);
            of_encoder.fill(0.0);
            self.backward(
                (decoder, &target, memory, of_target),
                (of_decoder, of_encoder),
                gradients,
                scratch,
            );
            self.backward(
                (encoder, &source, None, of_source),
                (of_encoder, &mut []),
                gradients,
                scratch,
            );
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn gradients_agree_with_finite_differences() {
        let shape =
            Shape { width: 32, feed_forward: 48, heads: 2, encoder_layers: 2, decoder_layers: 2 };
        let (layout, mut random) = (Layout::new(shape, 24, 16), fastrand::Rng::with_seed(1));
        let mut parameters = layout.initial(&mut random);
        parameters.iter_mut().for_each(|value| *value += 0.2 * (random.f32() - 0.5));
        let long = Vec::from_iter((0..19).map(|at| at * 7 % 16));
        let examples = [
            Example { source: &[20, 3, 17, 0], target: &[1, 5, 5, 9, 0] },
            Example { source: &long, target: &long[1..] },
            Example { source: &[0], target: &[1, 0] },
        ];
        let (positions, mut workspace) = (layout.positions(), Workspace::default());
        let mut loss = |parameters: &[f32], gradients: Option<&mut [f32]>| {
            let network = Network {
                layout: &layout,
                parameters,
                positions: &positions,
                dropout: 0.2,
                smoothing: 0.1,
            };
            network.run(&examples, 0x1234_5678_9abc, gradients, &mut workspace).smoothed
        };
        let mut gradients = vec![0.0; layout.length];
        loss(&parameters, Some(&mut gradients));
        // Along a direction within each parameter in turn: part random, and part its own gradient.
        for (name, _, place) in &layout.named {
            let length =
                |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>().sqrt();
            let (own, noise) = (
                &gradients[place.clone()],
                Vec::from_iter(place.clone().map(|_| random.f32() - 0.5)),
            );
            let (own_length, noise_length) = (length(own), length(&noise));
            let direction = Vec::from_iter(
                own.iter().zip(&noise).map(|(a, b)| a / own_length + b / noise_length),
            );
            let [higher, lower] = [2e-3, -2e-3].map(|step| {
                let mut moved = parameters.clone();
                add_scaled(&mut moved[place.clone()], &direction, step);
                loss(&moved, None)
            });
            let expected: f32 = own.iter().zip(&direction).map(|(a, b)| a * b).sum();
            let found = ((higher - lower) / 4e-3) as f32;
            assert!(
                (found - expected).abs() < 0.02 * expected.abs() + 0.005,
                "{name}: {found} and {expected}"
            );
        }
    }
}
