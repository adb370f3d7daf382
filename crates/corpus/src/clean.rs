//! Which pairs are fit to train on.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Limits on the pairs that are trained on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cleaning {
    /// The most tokens on a side.
    pub max_length: usize,
    /// The most tokens on one side for each on the other.
    pub max_ratio: f64,
}

impl Default for Cleaning {
    fn default() -> Self {
        Cleaning { max_length: 100, max_ratio: 9.0 }
    }
}

/// Why a pair is left out of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// A side has no tokens.
    Empty,
    /// A side has more than [`Cleaning::max_length`].
    TooLong,
    /// The sides differ by more than [`Cleaning::max_ratio`].
    Uneven,
    /// It is kept for tuning.
    HeldOut,
}

impl Cleaning {
    /// Why a pair with sides of these lengths is unfit, if it is.
    pub fn judge(&self, [source, target]: [usize; 2]) -> Option<Reason> {
        match (source.min(target), source.max(target)) {
            (0, _) => Some(Reason::Empty),
            (_, long) if long > self.max_length => Some(Reason::TooLong),
            (short, long) if long as f64 > short as f64 * self.max_ratio => Some(Reason::Uneven),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::Empty => "empty",
            Reason::TooLong => "too long",
            Reason::Uneven => "uneven in length",
            Reason::HeldOut => "set aside for tuning",
        })
    }
}
