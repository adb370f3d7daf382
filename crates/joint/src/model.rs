//! The networks side by side as one wide one, with the terms of its hidden layer in 16 bits.

use ndarray::{Array2, Axis, s};
use tolmach_corpus::Vocabulary;
use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::lessons::Lessons;
use crate::network::{HISTORY, JUMPS, Network, jump};
use crate::weights::rows;
use crate::windows::{self, Sources};
use crate::words::{self, EDGE, UNKNOWN};

/// The values of a word: the log of how much likelier the context makes it, the same with gains levelled
/// off, and the log probability that its place is right.
pub const VALUES: usize = 3;
/// What 1 is in a hidden term, and in an output weight.
const UNITS: [f32; 2] = [256.0, 1024.0];

/// A trained model. Cloning it copies no weights.
#[derive(Clone, Debug)]
pub struct Joint {
    /// The number of networks, and the widths of one's embeddings and hidden layer.
    shape: [usize; 3],
    words: [Vocabulary; 2],
    /// For each network in turn: the source's embeddings, and its layers for the two windows.
    embeddings: Array<f32>,
    layers: Array<f32>,
    /// For each target word: its term at each place in a history, and its output weights.
    targets: Array<i16>,
    /// The term of each jump, and the weights that score a place.
    jumps: Array<i16>,
}

/// All of a translation that the values of its next words depend on. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    history: [u16; HISTORY],
    /// One past the place of the last word.
    row: u32,
}

impl State {
    /// Some bits that are the same for equal states, and quicker to hash.
    #[inline]
    pub fn digest(self) -> u32 {
        (u32::from(self.history[1]) << 16 | u32::from(self.history[2])) ^ self.row << 10
    }

    /// For a guess: after any words that have translated all before a place.
    pub fn before(place: usize) -> State {
        State { history: [UNKNOWN; HISTORY], row: place as u32 }
    }
}

/// The rows of each network's matrix side by side, in whole units.
fn side_by_side(parts: impl Iterator<Item = Array2<f32>>, unit: f32) -> Array2<i16> {
    let parts = Vec::from_iter(
        parts.map(|own| own.mapv(|value| (value * unit + 0.5f32.copysign(value)) as i16)),
    );
    let width = parts[0].ncols();
    let mut all = Array2::zeros((parts[0].nrows(), parts.len() * width));
    all.axis_chunks_iter_mut(Axis(1), width)
        .zip(&parts)
        .for_each(|(mut own, part)| own.assign(part));
    all
}

/// The first row of each, then the second, and so on.
fn interleaved(parts: &[Array2<i16>]) -> Vec<i16> {
    let rows = (0..parts[0].nrows()).flat_map(|row| parts.iter().map(move |own| own.row(row)));
    rows.fold(Vec::new(), |mut all, row| {
        all.extend(row.to_slice().expect("rows are contiguous"));
        all
    })
}

/// Within 0.15 of the log of the logistic function, at a fraction of the cost.
#[inline(always)]
fn log_sigmoid(value: f32) -> f32 {
    0.5 * (value - (value * value + 1.4).sqrt())
}

impl Joint {
    pub(crate) fn new(lessons: &Lessons, networks: &[Network]) -> Joint {
        let ([embedding, hidden], words) = (
            [networks[0].embedding, networks[0].hidden],
            lessons.words.each_ref().map(|own| own.known.clone()),
        );
        let ids = words.each_ref().map(|own| Vec::from_iter(0..own.len() as u16));
        let embedded = Vec::from_iter(networks.iter().map(|own| own.embeddings[1].gather(&ids[1])));
        let in_history = |back: usize| {
            let term = |(own, embedded): (&Network, &Vec<f32>)| {
                let layer =
                    own.layers[2].values.slice(s![back * embedding..(back + 1) * embedding, ..]);
                rows(embedded, embedding).dot(&layer)
            };
            side_by_side(networks.iter().zip(&embedded).map(term), UNITS[0])
        };
        let outputs =
            networks.iter().map(|own| rows(&own.outputs.gather(&ids[1]), hidden).to_owned());
        let targets =
            Vec::from_iter((0..HISTORY).map(in_history).chain([side_by_side(outputs, UNITS[1])]));
        let jumps = side_by_side(networks.iter().map(|own| own.jumps.values.clone()), UNITS[0]);
        let place = side_by_side(networks.iter().map(|own| own.place.values.clone()), UNITS[1]);
        Joint {
            shape: [networks.len(), embedding, hidden],
            words,
            embeddings: Vec::from_iter(
                networks.iter().flat_map(|own| own.embeddings[0].gather(&ids[0])),
            )
            .into(),
            layers: Vec::from_iter(
                networks
                    .iter()
                    .flat_map(|own| &own.layers[..2])
                    .flat_map(|own| own.values.iter().copied()),
            )
            .into(),
            targets: interleaved(&targets).into(),
            jumps: Vec::from_iter(jumps.into_iter().chain(place)).into(),
        }
    }

    /// The number of its networks, and the widths of each one's embeddings and hidden layer.
    pub fn shape(&self) -> [usize; 3] {
        self.shape
    }

    /// The id of a target word. A rare one goes by its ending.
    pub fn id(&self, word: &str) -> u16 {
        words::id(&self.words[1], word)
    }

    /// Works out all that depends only on the source.
    pub fn sentence(&self, source: &[&str]) -> Sentence<'_> {
        let [networks, embedding, hidden] = self.shape;
        let ids = Vec::from_iter(source.iter().map(|word| words::id(&self.words[0], word)));
        let sources = Sources::new([&ids[..]].into_iter());
        let embedded = Vec::from_iter(
            self.embeddings.chunks_exact(self.embeddings.len() / networks).map(|table| {
                let row = |&id: &u16| {
                    table.chunks_exact(embedding).nth(id.into()).unwrap_or(&table[..embedding])
                };
                Vec::from_iter(sources.words.iter().map(row)).concat()
            }),
        );
        let terms = [0, 1].map(|role| {
            let term = |(embedded, layers): (&Vec<f32>, &[f32])| {
                let layers: [&[f32]; 2] =
                    layers.split_at(windows::length(0, embedding) * hidden).into();
                sources.windows(role, embedded).dot(&rows(layers[role], hidden))
            };
            side_by_side(
                embedded
                    .iter()
                    .zip(self.layers.chunks_exact(self.layers.len() / networks))
                    .map(term),
                UNITS[0],
            )
        });
        let (width, scale) = (networks * hidden, 1.0 / (UNITS[0] * UNITS[1] * networks as f32));
        Sentence {
            targets: &self.targets,
            jumps: &self.jumps,
            terms: interleaved(&terms),
            length: source.len(),
            width,
            scale,
        }
    }
}

/// The model at work on one source.
pub struct Sentence<'a> {
    targets: &'a [i16],
    jumps: &'a [i16],
    /// For each word and the end: its term as this word's place, and as one past the last word's.
    terms: Vec<i16>,
    length: usize,
    width: usize,
    scale: f32,
}

impl Sentence<'_> {
    /// The [values](VALUES) of a word that belongs to a place in the source. `state` goes on past it.
    #[inline(always)]
    pub fn advance(&self, state: &mut State, word: u16, place: usize) -> [f32; VALUES] {
        let (State { history, row: last }, row) = (*state, place + 1);
        *state = State { history: [word, history[0], history[1]], row: row as u32 };
        let width = self.width;
        let starts = [
            (&self.terms[..], 2 * place),
            (&self.terms[..], 2 * last as usize + 1),
            (self.jumps, jump(last as usize, row)),
            (self.targets, (HISTORY + 1) * usize::from(history[0])),
            (self.targets, (HISTORY + 1) * usize::from(history[1]) + 1),
            (self.targets, (HISTORY + 1) * usize::from(history[2]) + 2),
            (self.targets, (HISTORY + 1) * usize::from(word) + HISTORY),
            (self.jumps, JUMPS),
        ];
        let mut found = [&self.jumps[..width]; 8];
        for (row, (values, index)) in found.iter_mut().zip(starts) {
            let Some(own) = values.get(index * width..).and_then(|own| own.get(..width)) else {
                return [0.0; VALUES];
            };
            *row = own;
        }
        let ([a, b, c, d, e, f, of_word, of_place], mut sums) = (found, [0i32; 2]);
        for i in 0..width {
            let sum = a[i]
                .wrapping_add(b[i])
                .wrapping_add(c[i])
                .wrapping_add(d[i])
                .wrapping_add(e[i])
                .wrapping_add(f[i]);
            let hidden = i32::from(sum.max(0));
            sums = [
                sums[0].wrapping_add(hidden * i32::from(of_word[i])),
                sums[1].wrapping_add(hidden * i32::from(of_place[i])),
            ];
        }
        let [fit, place] = [sums[0] as f32 * self.scale, sums[1] as f32 * self.scale];
        [fit, log_sigmoid(fit), log_sigmoid(place)]
    }

    /// The values of the translation's end.
    #[inline]
    pub fn end(&self, mut state: State) -> [f32; VALUES] {
        self.advance(&mut state, EDGE, self.length)
    }
}

impl Stored for Joint {
    const KIND: Kind = Kind::new("joint", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.shape);
        self.words.write(writer);
        writer.array(&self.embeddings);
        writer.array(&self.layers);
        writer.array(&self.targets);
        writer.array(&self.jumps);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Joint> {
        let own = Joint {
            shape: reader.value()?,
            words: Stored::read(reader)?,
            embeddings: reader.array()?,
            layers: reader.array()?,
            targets: reader.array()?,
            jumps: reader.array()?,
        };
        let ([networks, embedding, hidden], [sources, targets]) =
            (own.shape, own.words.each_ref().map(Vocabulary::len));
        let fits =
            own.shape.iter().chain(&[sources, targets]).all(|size| (1..1 << 16).contains(size))
                && [own.embeddings.len(), own.layers.len(), own.targets.len(), own.jumps.len()]
                    == [
                        sources * embedding,
                        (windows::length(0, embedding) + windows::length(1, embedding)) * hidden,
                        targets * (HISTORY + 1) * hidden,
                        (JUMPS + 1) * hidden,
                    ]
                    .map(|size| networks * size);
        fits.then_some(own).ok_or_else(|| reader.damaged("its sizes do not agree"))
    }
}
