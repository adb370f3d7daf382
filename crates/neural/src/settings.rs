//! What training can be told.

use serde::{Deserialize, Serialize};

use crate::{Error, Shape};

/// The settings of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The sizes of the network.
    pub shape: Shape,
    /// The most subwords. A small corpus gets fewer.
    pub subwords: usize,
    /// The target subwords of one step.
    pub batch: usize,
    /// At its highest.
    pub learning_rate: f32,
    /// The steps that it takes to rise to that.
    pub warm_up: u64,
    /// The share of values that are dropped, if not as suits the size of the corpus.
    pub dropout: Option<f32>,
    /// The share of each subword's probability that is spread over all the others.
    pub label_smoothing: f32,
    /// How much of each weight is lost in a step, for each unit of the learning rate.
    pub weight_decay: f32,
    /// The share of examples that restore a damaged target, in a model with pairs of languages that no corpus has.
    pub denoising: f32,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            shape: Shape::default(),
            subwords: 8000,
            batch: 2400,
            learning_rate: 0.004,
            warm_up: 1000,
            dropout: None,
            label_smoothing: 0.1,
            weight_decay: 0.03,
            denoising: 0.2,
        }
    }
}

impl Settings {
    /// Finds a bad setting before any time is spent.
    pub fn check(&self) -> Result<(), Error> {
        let shares = [
            self.dropout.unwrap_or(0.0),
            self.label_smoothing,
            self.weight_decay,
            self.denoising,
            self.learning_rate,
        ];
        if !shares.iter().all(|share| (0.0..1.0).contains(share)) || self.learning_rate == 0.0 {
            return Err(Error::Setting(
                "dropout, label_smoothing, weight_decay, denoising and learning_rate lie between 0 and 1",
            ));
        }
        if self.batch == 0 || self.warm_up == 0 || !(300..=100_000).contains(&self.subwords) {
            return Err(Error::Setting(
                "batch and warm_up are at least 1, and subwords is from 300 to 100,000",
            ));
        }
        self.shape.check()
    }

    /// 0.3 up to half a million target subwords, and 0.1 less for each fourfold, down to 0.05.
    pub(crate) fn dropout_for(&self, subwords: usize) -> f32 {
        self.dropout
            .unwrap_or_else(|| (0.3 - 0.05 * (subwords as f32 / 5e5).log2()).clamp(0.05, 0.3))
    }
}
