use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Added to the score for each source word that is copied for want of a translation. It is large so
/// that any phrase that covers the word is preferred, and it is not tuned.
pub const UNKNOWN_PENALTY: f32 = -100.0;

/// A number for each feature: the values of a translation, or the weights of a model. Logs are
/// natural, and the signs are those of Moses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Features {
    /// The logs of p(f|e), lex(f|e), p(e|f) and lex(e|f), where f is the source.
    pub translation: [f32; 4],
    /// The number of phrases.
    pub phrase_penalty: f32,
    /// Minus the number of target words.
    pub word_penalty: f32,
    /// The logs of the probabilities of monotone, swap and discontinuous orientations towards the
    /// previous phrase, and then towards the next.
    pub reordering: [f32; 6],
    /// Minus the number of source words jumped over.
    pub distortion: f32,
    /// The log of the language model's probability.
    pub lm: f32,
}

impl Features {
    /// The number of features.
    pub const COUNT: usize = size_of::<Features>() / size_of::<f32>();

    /// Weights for a model that has not been tuned.
    pub const DEFAULT_WEIGHTS: Features = Features {
        translation: [0.2; 4],
        phrase_penalty: 0.2,
        word_penalty: -1.0,
        reordering: [0.3; 6],
        distortion: 0.3,
        lm: 0.5,
    };

    /// The weights that make the score log P(f|e) + log P(e).
    pub const NOISY_CHANNEL: Features = Features {
        translation: [1.0, 0.0, 0.0, 0.0],
        phrase_penalty: 0.0,
        word_penalty: 0.0,
        reordering: [0.0; 6],
        distortion: 0.0,
        lm: 1.0,
    };

    /// The numbers, in the order of the fields.
    pub fn as_slice(&self) -> &[f32] {
        bytemuck::cast_ref::<_, [f32; Self::COUNT]>(self)
    }

    /// As [`as_slice`](Self::as_slice).
    pub fn as_mut_slice(&mut self) -> &mut [f32] {
        bytemuck::cast_mut::<_, [f32; Self::COUNT]>(self)
    }

    /// Each field's name and numbers.
    pub fn groups(&self) -> [(&'static str, &[f32]); 6] {
        use std::slice::from_ref;
        [
            ("translation", &self.translation),
            ("phrase_penalty", from_ref(&self.phrase_penalty)),
            ("word_penalty", from_ref(&self.word_penalty)),
            ("reordering", &self.reordering),
            ("distortion", from_ref(&self.distortion)),
            ("lm", from_ref(&self.lm)),
        ]
    }

    /// The weighted sum.
    pub fn dot(&self, weights: &Features) -> f32 {
        self.as_slice().iter().zip(weights.as_slice()).map(|(value, weight)| value * weight).sum()
    }
}

impl std::ops::AddAssign<&Features> for Features {
    #[inline]
    fn add_assign(&mut self, other: &Features) {
        self.as_mut_slice().iter_mut().zip(other.as_slice()).for_each(|(sum, value)| *sum += value);
    }
}

/// A stored log probability, made finite even if its table is damaged, so that scores can always be
/// compared and the search always ends.
#[inline]
pub(crate) fn finite(log: f32) -> f32 {
    if log.abs() < 1e4 { log } else { -1e4 }
}
