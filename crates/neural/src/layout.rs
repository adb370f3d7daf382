//! The Transformer (Vaswani et al. 2017) with normalisation before each block, and where its
//! parameters lie in one flat array.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::lanes::LANES;

/// Later subwords of a sentence all have the last position.
pub(crate) const POSITIONS: usize = 512;

/// The sizes of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape {
    /// Of an embedding.
    pub width: usize,
    /// The width inside a feed-forward block.
    pub feed_forward: usize,
    /// Of each attention.
    pub heads: usize,
    /// Of the encoder.
    pub encoder_layers: usize,
    /// Of the decoder.
    pub decoder_layers: usize,
}

impl Default for Shape {
    /// Transformer-Tiny of Wu et al. (2021).
    fn default() -> Shape {
        Shape { width: 128, feed_forward: 256, heads: 4, encoder_layers: 4, decoder_layers: 4 }
    }
}

impl Shape {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_whole =
            |size: usize, unit: usize| (1..=8192).contains(&size) && size.is_multiple_of(unit);
        let has_layers = [self.heads, self.encoder_layers, self.decoder_layers]
            .iter()
            .all(|count| (1..=64).contains(count));
        match has_layers
            && is_whole(self.width, self.heads * LANES)
            && is_whole(self.feed_forward, LANES)
        {
            true => Ok(()),
            false => Err(Error::Setting(
                "a network has 1 to 64 heads and layers, a width that is a multiple of 16 for each head, and a \
                 feed-forward width that is a multiple of 16, both at most 8192",
            )),
        }
    }
}

/// `y = x Wᵀ + b`. The weights are a row for each output.
#[derive(Clone, Debug)]
pub(crate) struct Linear {
    pub weights: Range<usize>,
    pub bias: Range<usize>,
    /// Its index among all those of the network.
    pub number: usize,
}

impl Linear {
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn inputs(&self) -> usize {
        self.weights.len() / self.bias.len()
    }
}

/// The gains of a layer normalisation, followed by its biases.
pub(crate) type Norm = Range<usize>;

/// What a block does between its two linear maps.
#[derive(Clone, Debug)]
pub(crate) enum Mix {
    /// The first map gives queries, keys and values.
    SelfAttention,
    /// The first map gives queries, and this one the keys and values of the encoder's output.
    CrossAttention(Linear),
    Relu,
}

/// `x + last(mix(first(norm(x))))`.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub norm: Norm,
    pub first: Linear,
    pub mix: Mix,
    pub last: Linear,
}

/// The encoder or the decoder.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    pub blocks: Vec<Block>,
    pub norm: Norm,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub shape: Shape,
    /// A row for each subword, shared by both inputs and the output (Press and Wolf 2017).
    pub embeddings: Range<usize>,
    /// Only so many of the first subwords can be written.
    pub outputs: usize,
    pub encoder: Stack,
    pub decoder: Stack,
    /// The name and the size of each parameter, with its place.
    pub named: Vec<(String, Vec<usize>, Range<usize>)>,
    pub linears: Vec<Linear>,
    pub length: usize,
}

impl Layout {
    pub fn new(shape: Shape, subwords: usize, outputs: usize) -> Layout {
        let empty = || Stack { blocks: Vec::new(), norm: 0..0 };
        let (encoder, decoder, named, linears) = (empty(), empty(), Vec::new(), Vec::new());
        let mut layout = Layout {
            shape,
            embeddings: 0..0,
            outputs,
            encoder,
            decoder,
            named,
            linears,
            length: 0,
        };
        layout.embeddings = layout.take("embeddings", &[subwords, shape.width]);
        layout.encoder = layout.stack("encoder", shape.encoder_layers);
        layout.decoder = layout.stack("decoder", shape.decoder_layers);
        layout
    }

    fn take(&mut self, name: &str, size: &[usize]) -> Range<usize> {
        let place = self.length..self.length + size.iter().product::<usize>();
        self.length = place.end;
        self.named.push((name.to_owned(), size.to_vec(), place.clone()));
        place
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Linear {
        let weights = self.take(&format!("{name}.weight"), &[outputs, inputs]);
        let (bias, number) = (self.take(&format!("{name}.bias"), &[outputs]), self.linears.len());
        self.linears.push_mut(Linear { weights, bias, number }).clone()
    }

    fn norm(&mut self, name: &str) -> Norm {
        let [gains, biases] = ["weight", "bias"]
            .map(|part| self.take(&format!("{name}.norm.{part}"), &[self.shape.width]));
        gains.start..biases.end
    }

    fn stack(&mut self, side: &str, layers: usize) -> Stack {
        let Shape { width, feed_forward, .. } = self.shape;
        let mut blocks = Vec::new();
        for layer in 0..layers {
            for kind in ["self_attention", "cross_attention", "feed_forward"] {
                let name = format!("{side}.{layer}.{kind}");
                let (mix, [first, last]) = match kind {
                    "self_attention" => (Mix::SelfAttention, [3 * width, width]),
                    "feed_forward" => (Mix::Relu, [feed_forward; 2]),
                    _ if side == "encoder" => continue,
                    _ => (
                        Mix::CrossAttention(self.linear(
                            &format!("{name}.memory"),
                            width,
                            2 * width,
                        )),
                        [width; 2],
                    ),
                };
                let (norm, first) =
                    (self.norm(&name), self.linear(&format!("{name}.first"), width, first));
                blocks.push(Block {
                    norm,
                    first,
                    mix,
                    last: self.linear(&format!("{name}.last"), last, width),
                });
            }
        }
        Stack { blocks, norm: self.norm(side) }
    }

    /// Random weights (Glorot and Bengio 2010), gains of 1 and biases of 0.
    pub fn initial(&self, random: &mut fastrand::Rng) -> Vec<f32> {
        let mut parameters = vec![0.0; self.length];
        for (name, size, place) in &self.named {
            let bound = match size[..] {
                _ if *place == self.embeddings => (3.0 / self.shape.width as f32).sqrt(),
                [outputs, inputs] => (6.0 / (inputs + outputs) as f32).sqrt(),
                _ => 0.0,
            };
            let mean = f32::from(name.ends_with("norm.weight"));
            parameters[place.clone()].fill_with(|| mean + bound * (2.0 * random.f32() - 1.0));
        }
        parameters
    }

    /// A row for each position: its sines, and then its cosines.
    pub fn positions(&self) -> Vec<f32> {
        let half = self.shape.width / 2;
        let rates = Vec::from_iter((0..half).map(|at| 1e-4f32.powf(at as f32 / half as f32)));
        let row = |position: usize| {
            let angles = || rates.iter().map(move |rate| rate * position as f32);
            angles().map(f32::sin).chain(angles().map(f32::cos))
        };
        (0..POSITIONS).flat_map(row).collect()
    }
}
