//! Training: several networks, each on a thread of its own, whose scores are averaged.

use fastrand::Rng;
use rayon::prelude::*;
use tolmach_align::Alignment;
use tolmach_corpus::Bitext;

use crate::Joint;
use crate::lessons::{Lessons, Pair};
use crate::network::{Network, step};
use crate::weights::LANES;

/// The target words of one step.
const BATCH: usize = 200;
/// More would learn a small corpus by heart.
const MOST_PASSES: usize = 8;

/// How large the model is, and how long it learns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How many networks there are.
    pub networks: u8,
    /// The width of an embedding, which is rounded up to a multiple of 16.
    pub embedding: usize,
    /// The same of a network's hidden layer.
    pub hidden: usize,
    /// How many target words a network learns from in all: so many, or so many passes over the corpus if that is more.
    pub words: (usize, f32),
    /// The most that this may come to. A larger corpus is sampled.
    pub most_words: usize,
    /// Decides the first weights, the order of the pairs, and the rivals.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            networks: 2,
            embedding: 32,
            hidden: 96,
            words: (1_400_000, 1.3),
            most_words: 6_000_000,
            seed: 1,
        }
    }
}

impl Joint {
    /// Learns from a corpus and its links. `progress` is told how many passes are done, and of how many.
    /// The result does not depend on the number of threads.
    pub fn train(
        bitext: &Bitext,
        links: &Alignment,
        settings: &Settings,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Joint {
        let lessons = Lessons::new(bitext, links, settings.most_words);
        let (count, (words, passes)) = (lessons.word_count(), settings.words);
        let total = words
            .max((count as f32 * passes) as usize)
            .min(settings.most_words)
            .min(MOST_PASSES * count);
        let [embedding, hidden] =
            [settings.embedding, settings.hidden].map(|width| width.max(1).next_multiple_of(LANES));
        let learn = |number: u8| {
            let random =
                Rng::with_seed(settings.seed.wrapping_mul(257).wrapping_add(number.into()));
            let mut network = Network::new(&lessons, embedding, hidden, random);
            let (mut pairs, mut done) = (Vec::from_iter(&lessons.pairs), 0);
            while done < total {
                network.random.shuffle(&mut pairs);
                let mut rest: &[&Pair] = &pairs;
                while !rest.is_empty() && done < total {
                    let (pace, full) = (1.0 - done as f32 / total as f32, done + BATCH);
                    let last = rest.iter().position(|pair| {
                        done += pair.target.len();
                        done >= full
                    });
                    let batch;
                    (batch, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
                    step(&mut network, batch, (2.0 * pace).min(1.0));
                }
                if number == 0 {
                    progress(
                        done.div_ceil(lessons.word_count()),
                        total.div_ceil(lessons.word_count()),
                    );
                }
            }
            network
        };
        let count = settings.networks.max(1);
        Joint::new(
            &lessons,
            &(0..count).into_par_iter().with_max_len(1).map(learn).collect::<Vec<_>>(),
        )
    }
}
