//! Training: batches, Adam, and the running average of the weights.

mod gradients;
mod network;
mod noise;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_store::{Kind, Reader, Stored, Writer};

use network::{Loss, Network, Workspace};

use crate::lanes::kernel;
use crate::layout::Layout;
use crate::{Course, Error, Examples, Model, Settings};

/// A thread takes its share of a batch in parts of about this many subwords, which stay in the cache.
const PART: usize = 400;
/// The parameters are updated in jobs of this many.
const JOB: usize = 1 << 14;
/// The decay of Adam's two moments.
const BETAS: [f32; 2] = [0.9, 0.98];
/// The average leans on about the last one in so many of the steps so far.
const RECENT: f32 = 8.0;

/// A pair of sentences. The target begins with its language's tag, and both end with the end mark.
#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub source: &'a [u32],
    pub target: &'a [u32],
}

impl Example<'_> {
    /// How many subwords are to be predicted.
    fn size(&self) -> usize {
        self.target.len() - 1
    }
}

/// Cuts examples into runs of about equal size.
fn divide<'a, 'e>(
    examples: &'a [Example<'e>],
    parts: impl Fn(usize) -> usize,
) -> Vec<&'a [Example<'e>]> {
    let (total, mut done) = (examples.iter().map(Example::size).sum::<usize>(), 0);
    let parts = parts(total);
    let is_together = |before: &Example, _: &Example| {
        done += before.size();
        (done - before.size()) * parts / total == done * parts / total
    };
    examples.chunk_by(is_together).collect()
}

/// One update.
#[derive(Clone, Debug)]
pub struct Step {
    /// The sources and targets that it learnt from, as ids.
    pub batch: Vec<[Vec<u32>; 2]>,
    /// The number of their target subwords.
    pub subwords: usize,
    /// The mean negative log probability of those.
    pub loss: f64,
}

/// How far training has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The updates so far.
    pub steps: u64,
    /// The whole passes over the corpus.
    pub epochs: u64,
    /// The examples of this pass that have been used.
    examples: usize,
}

/// All that is needed to go on training as if without a break.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    position: Position,
    /// The parameters, Adam's two moments, and the average of the parameters.
    arrays: [Vec<f32>; 4],
}

impl Stored for State {
    const KIND: Kind = Kind::new("neural-state", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.position);
        self.arrays.iter().for_each(|array| writer.array(array));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let position = reader.value()?;
        let mut array = || Ok::<_, tolmach_store::Error>(reader.array::<f32>()?.to_vec());
        Ok(State { position, arrays: [array()?, array()?, array()?, array()?] })
    }
}

/// What one step's update is made with.
#[derive(Clone, Copy)]
struct Update {
    /// Turns a sum over subwords into a mean.
    mean: f32,
    /// The learning rate, with the first moment's correction.
    rate: f32,
    /// The second moment's correction.
    correction: f32,
    decay: f32,
    /// The weight of this step in the average.
    recency: f32,
}

kernel! {
    /// Adam (Kingma and Ba 2015) with decoupled weight decay. It sums and clears each thread's gradients.
    fn adam([parameters, first, second, average]: [&mut [f32]; 4], gradients: &mut [&mut [f32]], update: Update) {
        let Some((own, others)) = gradients.split_first_mut() else { return };
        for other in others {
            own.iter_mut().zip(other.iter_mut()).for_each(|(own, other)| *own += std::mem::take(other));
        }
        let moments = first.iter_mut().zip(second).zip(own.iter_mut());
        for ((parameter, average), ((first, second), gradient)) in parameters.iter_mut().zip(average).zip(moments) {
            let gradient = std::mem::take(gradient) * update.mean;
            *first += (1.0 - BETAS[0]) * (gradient - *first);
            *second += (1.0 - BETAS[1]) * (gradient * gradient - *second);
            *parameter -= update.rate * *first / ((*second * update.correction).sqrt() + 1e-8) + update.decay * *parameter;
            *average += update.recency * (*parameter - *average);
        }
    }
}

/// Trains a network a step at a time. The same course, settings, machine and number of threads give
/// the same weights.
pub struct Trainer<'a> {
    course: &'a Course,
    settings: Settings,
    seed: u64,
    layout: Layout,
    positions: Vec<f32>,
    state: State,
    /// The examples in the order of this pass.
    order: Vec<u32>,
    /// Each thread's gradients and memory.
    threads: Vec<(Vec<f32>, Workspace)>,
}

impl<'a> Trainer<'a> {
    /// Begins from random weights, or from the `state` of an earlier trainer.
    pub fn new(
        course: &'a Course,
        settings: &Settings,
        seed: u64,
        state: Option<State>,
    ) -> Result<Self, Error> {
        settings.check()?;
        let layout = course.lexicon.layout(settings.shape);
        let state = state.unwrap_or_else(|| {
            let (parameters, zeros) =
                (layout.initial(&mut fastrand::Rng::with_seed(seed)), vec![0.0; layout.length]);
            State {
                position: Position::default(),
                arrays: [parameters.clone(), zeros.clone(), zeros, parameters],
            }
        });
        if state.arrays.iter().any(|array| array.len() != layout.length)
            || state.position.examples >= course.examples.len()
        {
            return Err(Error::OtherState);
        }
        let threads = (0..rayon::current_num_threads())
            .map(|_| (vec![0.0; layout.length], Workspace::default()))
            .collect();
        let settings = Settings {
            dropout: Some(settings.dropout_for(course.examples.subwords())),
            ..settings.clone()
        };
        Ok(Trainer {
            course,
            settings,
            positions: layout.positions(),
            layout,
            state,
            order: Vec::new(),
            threads,
            seed,
        })
    }

    /// What a later trainer can go on from.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// How far it has come.
    pub fn position(&self) -> Position {
        self.state.position
    }

    /// A small corpus gets small batches, or a pass would be too few steps to learn from.
    fn batch_size(&self) -> usize {
        self.settings.batch.min(self.course.examples.subwords() / 32).max(1)
    }

    /// About how many steps a pass takes.
    pub fn steps_per_epoch(&self) -> u64 {
        self.course.examples.subwords().div_ceil(self.batch_size()) as u64
    }

    /// A generator that depends only on the seed and on what it is for.
    fn random(&self, purpose: u64, count: u64) -> fastrand::Rng {
        fastrand::Rng::with_seed(
            fastrand::Rng::with_seed(self.seed ^ purpose << 56).u64(..)
                ^ count.wrapping_mul(0x9E37_79B9_7F4A_7C15),
        )
    }

    /// The next batch: examples in random order, up to a number of target subwords.
    fn next_batch(&mut self) -> Vec<[Vec<u32>; 2]> {
        let (examples, Position { epochs, examples: used, .. }) =
            (&self.course.examples, self.state.position);
        if used == 0 || self.order.is_empty() {
            self.order = (0..examples.len() as u32).collect();
            self.random(1, epochs).shuffle(&mut self.order);
        }
        let (mut batch, mut size) = (Vec::new(), 0);
        let mut random = self.random(3, self.state.position.steps);
        let denoising =
            if self.course.lexicon.has_unseen_pair() { self.settings.denoising } else { 0.0 };
        for &index in &self.order[used..] {
            if size >= self.batch_size() {
                break;
            }
            let own = examples.get(index as usize);
            let source = if random.f32() < denoising {
                noise::damaged(own.target, &mut random)
            } else {
                own.source.to_vec()
            };
            batch.push([source, own.target.to_vec()]);
            size += own.size();
        }
        let position = &mut self.state.position;
        position.examples = (used + batch.len()) % examples.len();
        position.epochs += u64::from(position.examples == 0);
        batch
    }

    /// Learns from the next batch.
    pub fn step(&mut self) -> Step {
        let pairs = self.next_batch();
        let batch = Vec::from_iter(pairs.iter().map(|[source, target]| Example { source, target }));
        let Settings {
            dropout,
            label_smoothing: smoothing,
            learning_rate,
            warm_up,
            weight_decay,
            ..
        } = self.settings;
        let (steps, threads) = (self.state.position.steps, self.threads.len());
        let seeds =
            Vec::from_iter((0..threads).map(|thread| self.random(2, steps * 4096 + thread as u64)));
        let (layout, positions, dropout) =
            (&self.layout, &self.positions[..], dropout.unwrap_or(0.0));
        let network =
            Network { layout, parameters: &self.state.arrays[0], positions, dropout, smoothing };
        let shares = divide(&batch, |_| threads).into_par_iter().zip(&mut self.threads).zip(seeds);
        let losses: Vec<Loss> = shares
            .map(|((share, (gradients, workspace)), mut random)| {
                let parts = divide(share, |size| size.div_ceil(PART)).into_iter();
                parts.fold(Loss::default(), |sum, part| {
                    sum + network.run(part, random.u64(..), Some(gradients), workspace)
                })
            })
            .collect();
        let loss = losses.into_iter().fold(Loss::default(), |sum, own| sum + own);

        let step = (steps + 1) as f32;
        // It rises in a line, and then falls with the inverse square root.
        let rate = learning_rate * (step / warm_up as f32).min((warm_up as f32 / step).sqrt());
        let update = Update {
            mean: 1.0 / loss.subwords as f32,
            rate: rate / (1.0 - BETAS[0].powf(step)),
            correction: 1.0 / (1.0 - BETAS[1].powf(step)),
            decay: rate * weight_decay,
            recency: (RECENT + 1.0) / (RECENT + step),
        };
        let mut arrays = self.state.arrays.each_mut().map(|array| array.chunks_mut(JOB));
        let mut gradients =
            Vec::from_iter(self.threads.iter_mut().map(|(own, _)| own.chunks_mut(JOB)));
        let jobs = Vec::from_iter((0..self.layout.length.div_ceil(JOB)).map(|_| {
            let own = arrays.each_mut().map(|chunks| chunks.next().unwrap_or(&mut []));
            (own, Vec::from_iter(gradients.iter_mut().filter_map(Iterator::next)))
        }));
        jobs.into_par_iter().for_each(|(own, mut gradients)| adam(own, &mut gradients, update));
        self.state.position.steps += 1;
        Step { batch: pairs, subwords: loss.subwords, loss: loss.plain / loss.subwords as f64 }
    }

    /// The model of the averaged weights.
    pub fn model(&self) -> Model {
        Model::new(self.course.lexicon.clone(), self.layout.clone(), self.state.arrays[3].clone())
    }
}

impl Model {
    /// The mean negative log probability of the target subwords of some examples, as training works it out.
    pub fn loss(&self, examples: &Examples) -> f64 {
        let all = Vec::from_iter((0..examples.len()).map(|index| examples.get(index)));
        let network = Network {
            layout: &self.layout,
            parameters: &self.parameters,
            positions: &self.positions,
            dropout: 0.0,
            smoothing: 0.0,
        };
        let parts = divide(&all, |size| size.div_ceil(PART)).into_par_iter();
        let losses: Vec<Loss> = parts
            .map_init(Workspace::default, |workspace, part| network.run(part, 0, None, workspace))
            .collect();
        let loss = losses.into_iter().fold(Loss::default(), |sum, own| sum + own);
        loss.plain / loss.subwords.max(1) as f64
    }
}
