//! Weights and inputs in 8 bits, each row with a scale of its own.
//!
//! No row's scale depends on another, so neither does a sentence's translation on those in its batch.

use bytemuck::{Pod, Zeroable};
use tolmach_store::{Array, Reader, Writer};

use super::dots::{COLUMNS, Dots, OFFSET, Quads, ROWS};
use crate::lanes::{ROUNDER, fold, greater, kernel, sized};
use crate::layout::{Layout, Linear};

/// What turns the integer products of 64 outputs back into floats.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scales {
    scales: [f32; COLUMNS],
    sums: [i32; COLUMNS],
}

/// A matrix as the kernels read it: for each 64 outputs, all their weights, four inputs at a time.
#[derive(Clone, Debug, Default)]
pub(super) struct Packed {
    pub weights: Vec<Quads>,
    pub scales: Vec<Scales>,
}

/// Rounds a row so that its greatest value is 127, adds `offset`, and gives the scale that undoes the first.
#[inline(always)]
fn round(row: &[f32], offset: i32, out: &mut [u8]) -> f32 {
    let most = fold([row, row], f32::MIN_POSITIVE.sqrt(), |value, _| value.abs(), greater);
    let (scale, shift) = (127.0 / most, ROUNDER + offset as f32);
    out.iter_mut().zip(row).for_each(|(out, value)| *out = (value * scale + shift).to_bits() as u8);
    most / 127.0
}

/// A row of weights, with its scale and its sum.
type Row<'a> = (&'a [i8], f32, i32);

impl Packed {
    fn push<'a>(&mut self, rows: impl Iterator<Item = Row<'a>>) {
        for (at, (row, scale, sum)) in rows.enumerate() {
            let (column, fours) = (at % COLUMNS, row.as_chunks::<4>().0);
            if column == 0 {
                self.weights.resize(self.weights.len() + fours.len(), [[0; 4]; COLUMNS]);
                self.scales.push(Scales::zeroed());
            }
            let start = self.weights.len() - fours.len();
            self.weights[start..]
                .iter_mut()
                .zip(fours)
                .for_each(|(quads, four)| quads[column] = *four);
            if let Some(own) = self.scales.last_mut() {
                (own.scales[column], own.sums[column]) = (scale, sum);
            }
        }
    }
}

/// A matrix in 8 bits, row after row.
#[derive(Clone, Debug)]
struct Rounded {
    values: Array<i8>,
    scales: Array<f32>,
    sums: Array<i32>,
}

impl Rounded {
    fn new(weights: &[f32], inputs: usize) -> Rounded {
        let mut values = vec![0i8; weights.len()];
        let rows = weights.chunks_exact(inputs).zip(values.chunks_exact_mut(inputs));
        let scales =
            Vec::from_iter(rows.map(|(row, out)| round(row, 0, bytemuck::cast_slice_mut(out))));
        let sums = Vec::from_iter(
            values.chunks_exact(inputs).map(|row| row.iter().map(|&own| i32::from(own)).sum()),
        );
        Rounded { values: values.into(), scales: scales.into(), sums: sums.into() }
    }

    fn row(&self, at: usize, inputs: usize) -> Row<'_> {
        (&self.values[at * inputs..][..inputs], self.scales[at], self.sums[at])
    }
}

/// Every linear map of a network, and the embeddings that it can write.
#[derive(Clone, Debug)]
pub(crate) struct Quantized {
    weights: Array<Quads>,
    scales: Array<Scales>,
    /// Where each map begins in those two, and where the last ends.
    starts: Vec<[usize; 2]>,
    embeddings: Rounded,
}

fn starts(layout: &Layout) -> Vec<[usize; 2]> {
    let mut starts = vec![[0, 0]];
    for map in &layout.linears {
        let ([weights, scales], blocks) = (starts[map.number], map.outputs().div_ceil(COLUMNS));
        starts.push([weights + blocks * map.inputs() / 4, scales + blocks]);
    }
    starts
}

impl Quantized {
    pub fn new(layout: &Layout, parameters: &[f32]) -> Quantized {
        let mut packed = Packed::default();
        for map in &layout.linears {
            let rounded = Rounded::new(&parameters[map.weights.clone()], map.inputs());
            packed.push((0..map.outputs()).map(|at| rounded.row(at, map.inputs())));
        }
        let written = &parameters[layout.embeddings.clone()][..layout.outputs * layout.shape.width];
        let embeddings = Rounded::new(written, layout.shape.width);
        Quantized {
            weights: packed.weights.into(),
            scales: packed.scales.into(),
            starts: starts(layout),
            embeddings,
        }
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.weights);
        writer.array(&self.scales);
        writer.array(&self.embeddings.values);
        writer.array(&self.embeddings.scales);
        writer.array(&self.embeddings.sums);
    }

    pub fn read(reader: &mut Reader, layout: &Layout) -> tolmach_store::Result<Quantized> {
        let (weights, scales, starts) = (reader.array()?, reader.array()?, starts(layout));
        let embeddings =
            Rounded { values: reader.array()?, scales: reader.array()?, sums: reader.array()? };
        let lengths = [
            embeddings.values.len() / layout.shape.width,
            embeddings.scales.len(),
            embeddings.sums.len(),
        ];
        if starts.last() != Some(&[weights.len(), scales.len()]) || lengths != [layout.outputs; 3] {
            return Err(reader.damaged("its 8-bit weights do not fit its sizes"));
        }
        Ok(Quantized { weights, scales, starts, embeddings })
    }

    pub(super) fn map(&self, map: &Linear) -> (&[Quads], &[Scales]) {
        let [start, end] = [self.starts[map.number], self.starts[map.number + 1]];
        (&self.weights[start[0]..end[0]], &self.scales[start[1]..end[1]])
    }

    /// The embeddings of some ids, as a matrix.
    pub(super) fn gather(&self, ids: &[u32], width: usize) -> Packed {
        let blocks = ids.len().div_ceil(COLUMNS);
        let mut packed = Packed {
            weights: Vec::with_capacity(blocks * width / 4),
            scales: Vec::with_capacity(blocks),
        };
        packed.push(ids.iter().map(|&id| self.embeddings.row(id as usize, width)));
        packed
    }
}

/// Room for the inputs of a product in 8 bits.
pub(super) struct Multiplier {
    dots: Dots,
    bytes: Vec<u8>,
    scales: Vec<f32>,
}

impl Default for Multiplier {
    fn default() -> Self {
        Multiplier {
            dots: Dots::available().next().expect("one is portable"),
            bytes: Vec::new(),
            scales: Vec::new(),
        }
    }
}

kernel! {
    /// `out = rows · weightsᵀ + bias`.
    pub(super) fn linear(
        multiplier: &mut Multiplier,
        rows: &[f32],
        (weights, scales): (&[Quads], &[Scales]),
        bias: &[f32],
        out: &mut [f32],
    ) {
        let inputs = 4 * weights.len() / scales.len();
        let count = rows.len() / inputs;
        let (bytes, row_scales) = (sized(&mut multiplier.bytes, rows.len()), sized(&mut multiplier.scales, count));
        for ((row, bytes), scale) in rows.chunks_exact(inputs).zip(bytes.chunks_exact_mut(inputs)).zip(&mut *row_scales) {
            *scale = round(row, OFFSET, bytes);
        }
        let mut tile = [[0; COLUMNS]; ROWS];
        let blocks = weights.chunks_exact(inputs / 4).zip(scales).zip(bias.chunks(COLUMNS));
        for (block, ((weights, scales), own_bias)) in blocks.enumerate() {
            for first in (0..count).step_by(ROWS) {
                // The last tile repeats its last row.
                let row = |at: usize| bytes[(first + at).min(count - 1) * inputs..][..inputs].as_chunks().0;
                multiplier.dots.tile([row(0), row(1), row(2), row(3)], weights, &scales.sums, &mut tile);
                for (at, totals) in (first..count).zip(&tile) {
                    let (out, row_scale) = (&mut out[at * bias.len() + block * COLUMNS..][..own_bias.len()], row_scales[at]);
                    for ((out, bias), (&total, scale)) in out.iter_mut().zip(own_bias).zip(totals.iter().zip(&scales.scales)) {
                        *out = total as f32 * (scale * row_scale) + bias;
                    }
                }
            }
        }
    }
}
