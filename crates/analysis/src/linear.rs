//! Linear models over hashed features. A feature's weights for all classes lie side by side in one
//! table, wherever its hash falls, so scoring takes no look-up and a feature takes no memory of its own.

use multiversion::multiversion;
use tolmach_store::{Array, Kind, Reader, Stored, Writer, prefetch};
use xxhash_rust::xxh3::xxh3_64;

/// A word, tag or number, as a part of features.
pub(crate) type Atom = u64;

pub(crate) fn atom(text: &str) -> Atom {
    xxh3_64(text.as_bytes())
}

/// The features of one decision.
#[derive(Default)]
pub(crate) struct Features {
    hashes: Vec<u32>,
    template: u64,
}

impl Features {
    /// Starts anew. Decisions of different kinds that share a table differ in `kind`.
    #[inline]
    pub fn start(&mut self, kind: u64) {
        self.hashes.clear();
        self.hashes.reserve(128);
        self.template = kind << 16;
    }

    /// Adds the conjunction of some atoms. The templates are told apart by their order.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, atoms: [Atom; N]) {
        self.template += 1;
        self.add_alike(atoms);
    }

    /// Adds one more under the last template.
    #[inline(always)]
    pub fn add_alike<const N: usize>(&mut self, atoms: [Atom; N]) {
        let mix = |hash: u64, atom: Atom| {
            (hash.rotate_left(27) ^ atom).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        self.hashes.push((atoms.into_iter().fold(mix(0, self.template), mix) >> 32) as u32);
    }

    /// Drops each at random, so that training leans on none alone.
    pub fn drop_out(&mut self, share: f32, random: &mut fastrand::Rng) {
        self.hashes.retain(|_| random.f32() >= share);
    }

    /// Where the weights of each begin, in a table of `length` with `width` for each.
    #[inline(always)]
    fn places(&self, length: usize, width: usize) -> impl Iterator<Item = usize> {
        let range = (length + 1).saturating_sub(width) as u64;
        self.hashes.iter().map(move |&hash| ((u64::from(hash) * range) >> 32) as usize)
    }
}

/// Adds one feature for each list of atoms.
macro_rules! conjoin {
    ($features:expr; $($atoms:expr),+ $(,)?) => {{ $($features.add($atoms);)+ }};
}
pub(crate) use conjoin;

/// Weights that can score.
pub(crate) trait Weights: Sync {
    type Weight: Copy + Into<f32>;

    fn weights(&self) -> &[Self::Weight];

    /// The score of each of `N` classes.
    #[inline(always)]
    fn few<const N: usize>(&self, features: &Features) -> [f32; N] {
        let weights = self.weights();
        let rows = features
            .places(weights.len(), N)
            .filter_map(|at| weights.get(at..)?.first_chunk::<N>());
        rows.fold([0.0; N], |sum, row| std::array::from_fn(|class| sum[class] + row[class].into()))
    }

    /// The same for any number of classes.
    fn many(&self, features: &Features, classes: usize) -> Vec<f32> {
        sum_rows(self.weights(), features, classes)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn sum_rows<W: Copy + Into<f32>>(weights: &[W], features: &Features, classes: usize) -> Vec<f32> {
    let (mut sum, line) = (vec![0.0; classes], 64 / size_of::<W>());
    for at in features.places(weights.len(), classes) {
        (at..at + classes).step_by(line).for_each(|at| prefetch(weights, at));
    }
    for at in features.places(weights.len(), classes) {
        let row = weights.get(at..).unwrap_or_default();
        sum.iter_mut().zip(row).for_each(|(sum, &weight)| *sum += weight.into());
    }
    sum
}

/// Trained weights, scaled to 16 bits.
#[derive(Clone, Debug)]
pub(crate) struct Linear {
    weights: Array<i16>,
    /// What a weight of 1 stood for.
    pub unit: f32,
}

impl Linear {
    fn new(weights: &[f32]) -> Linear {
        let unit = weights.iter().fold(1e-6, |most: f32, weight| most.max(weight.abs()))
            / f32::from(i16::MAX);
        Linear {
            weights: weights
                .iter()
                .map(|weight| (weight / unit).round() as i16)
                .collect::<Vec<_>>()
                .into(),
            unit,
        }
    }
}

impl Weights for Linear {
    type Weight = i16;

    fn weights(&self) -> &[i16] {
        &self.weights
    }
}

impl Stored for Linear {
    const KIND: Kind = Kind::new("linear", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.unit);
        writer.array(&self.weights);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Linear { unit: reader.value()?, weights: reader.array()? })
    }
}

/// The size of a table that has `per_word` weights for each word of its training text.
pub(crate) fn table_size(words: usize, per_word: usize) -> usize {
    (words * per_word).clamp(1 << 16, 1 << 24)
}

/// The averaged perceptron (Collins 2002).
pub(crate) struct Perceptron {
    weights: Vec<f32>,
    /// Each change times the step at which it was made.
    timed: Vec<f64>,
    steps: f64,
}

impl Perceptron {
    pub fn new(size: usize) -> Perceptron {
        Perceptron { weights: vec![0.0; size], timed: vec![0.0; size], steps: 1.0 }
    }

    pub fn step(&mut self) {
        self.steps += 1.0;
    }

    /// Changes the weights of one of `classes`.
    pub fn change(&mut self, features: &Features, class: usize, classes: usize, by: f32) {
        for at in features.places(self.weights.len(), classes) {
            self.weights[at + class] += by;
            self.timed[at + class] += f64::from(by) * self.steps;
        }
    }

    pub fn average(mut self) -> Linear {
        let each = self.weights.iter_mut().zip(self.timed);
        each.for_each(|(weight, timed)| *weight -= (timed / self.steps) as f32);
        Linear::new(&self.weights)
    }
}

impl Weights for Perceptron {
    type Weight = f32;

    fn weights(&self) -> &[f32] {
        &self.weights
    }
}

/// Gradient descent with a rate for each weight (Duchi, Hazan and Singer 2011), for one class.
pub(crate) struct AdaGrad {
    weights: Vec<f32>,
    squares: Vec<f32>,
    rate: f32,
}

impl AdaGrad {
    /// The greater `caution`, the more evidence a weight needs before it moves.
    pub fn new(size: usize, rate: f32, caution: f32) -> AdaGrad {
        AdaGrad { weights: vec![0.0; size], squares: vec![caution; size], rate }
    }

    pub fn descend(&mut self, features: &Features, gradient: f32) {
        for at in features.places(self.weights.len(), 1) {
            self.squares[at] += gradient * gradient;
            self.weights[at] -= self.rate * gradient / self.squares[at].sqrt();
        }
    }

    pub fn finish(self) -> Linear {
        Linear::new(&self.weights)
    }
}

impl Weights for AdaGrad {
    type Weight = f32;

    fn weights(&self) -> &[f32] {
        &self.weights
    }
}

/// Every index below `count`, `epochs` times over, in an order that is random and always the same.
pub(crate) fn shuffled(count: usize, epochs: usize) -> Vec<usize> {
    let (mut random, mut order) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..epochs {
        let start = order.len();
        order.extend(0..count);
        random.shuffle(&mut order[start..]);
    }
    order
}
