use std::fmt;
use std::ops::{AddAssign, Index, Range};
use std::sync::Arc;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Named groups of numbers: the feature values of a translation, or the weights of a model.
///
/// | Name | Value |
/// |---|---|
/// | `translation` | The log of each score of the phrase table |
/// | `phrase_penalty` | The number of phrases |
/// | `word_penalty` | Minus the number of target words |
/// | `reordering` | The log of each reordering score, for the orientations taken |
/// | `distortion` | Minus the number of source words jumped over |
/// | `lm` | The log of the language model's probability |
/// | `class_lm` | The same for a model over word classes or tags |
/// | `joint` | The sums of the joint model's [values](tolmach_joint::VALUES) |
///
/// A second table or model of a kind is `translation2`, `reordering2` or `lm2`. Logs are natural.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    groups: Arc<Vec<(String, Range<usize>)>>,
    values: Vec<f32>,
}

impl Features {
    /// These groups, in order.
    pub fn new<'a>(groups: impl IntoIterator<Item = (&'a str, &'a [f32])>) -> Features {
        groups
            .into_iter()
            .fold(Features::default(), |features, (name, values)| features.with(name, values))
    }

    /// Weights for a model that Tolmach has trained and not tuned.
    pub fn default_weights() -> Features {
        Features::new([
            ("translation", &[0.2; 4][..]),
            ("phrase_penalty", &[0.2]),
            ("word_penalty", &[-1.0]),
            ("reordering", &[0.3; 6]),
            ("distortion", &[0.3]),
            ("lm", &[0.5]),
        ])
    }

    /// The weights that make such a model's score log P(f|e) + log P(e).
    pub fn noisy_channel() -> Features {
        Features::default_weights()
            .zeroed()
            .with("translation", &[1.0, 0.0, 0.0, 0.0])
            .with("lm", &[1.0])
    }

    /// The name of table or model `index` of a kind, counted from 0.
    pub fn name(kind: &str, index: usize) -> String {
        if index == 0 { kind.to_owned() } else { format!("{kind}{}", index + 1) }
    }

    /// With a group replaced, or added at the end.
    pub fn with(mut self, name: &str, values: &[f32]) -> Features {
        match self.range(name) {
            Some(range) if range.len() == values.len() => {
                self.values[range].copy_from_slice(values)
            }
            Some(_) => {
                return Features::new(
                    self.groups().map(|group| if group.0 == name { (name, values) } else { group }),
                );
            }
            None => {
                Arc::make_mut(&mut self.groups)
                    .push((name.to_owned(), self.values.len()..self.values.len() + values.len()));
                self.values.extend(values);
            }
        }
        self
    }

    /// The same groups, with zeros.
    pub fn zeroed(&self) -> Features {
        Features { groups: self.groups.clone(), values: vec![0.0; self.values.len()] }
    }

    pub(crate) fn range(&self, name: &str) -> Option<Range<usize>> {
        self.groups.iter().find(|group| group.0 == name).map(|group| group.1.clone())
    }

    /// All the numbers, group after group.
    pub fn as_slice(&self) -> &[f32] {
        &self.values
    }

    /// As [`as_slice`](Self::as_slice).
    pub fn as_mut_slice(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// Each group's name and numbers.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = (&str, &[f32])> {
        self.groups.iter().map(|(name, range)| (name.as_str(), &self.values[range.clone()]))
    }

    /// The weighted sum, for weights with the same groups.
    pub fn dot(&self, weights: &Features) -> f32 {
        dot(self.values.iter().copied(), &weights.values)
    }
}

#[inline]
pub(crate) fn dot(values: impl Iterator<Item = f32>, weights: &[f32]) -> f32 {
    values.zip(weights).map(|(value, weight)| value * weight).sum()
}

impl Index<&str> for Features {
    type Output = [f32];

    /// The numbers of a group, or none if there is no such group.
    fn index(&self, name: &str) -> &[f32] {
        &self.values[self.range(name).unwrap_or(0..0)]
    }
}

impl AddAssign<&[f32]> for Features {
    #[inline]
    fn add_assign(&mut self, other: &[f32]) {
        self.values.iter_mut().zip(other).for_each(|(sum, value)| *sum += value);
    }
}

/// A group as people write it.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
enum Numbers {
    One(f32),
    Many(Vec<f32>),
}

impl Serialize for Features {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.collect_map(self.groups());
        }
        let numbers = |values: &[f32]| {
            if let &[one] = values { Numbers::One(one) } else { Numbers::Many(values.to_vec()) }
        };
        serializer.collect_map(self.groups().map(|(name, values)| (name, numbers(values))))
    }
}

impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Features, D::Error> {
        struct Groups {
            human: bool,
        }

        impl<'de> Visitor<'de> for Groups {
            type Value = Features;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a table of numbers and lists of numbers")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Features, A::Error> {
                let mut features = Features::default();
                while let Some(name) = map.next_key::<String>()? {
                    features = match if self.human {
                        map.next_value()?
                    } else {
                        Numbers::Many(map.next_value()?)
                    } {
                        Numbers::One(value) => features.with(&name, &[value]),
                        Numbers::Many(values) => features.with(&name, &values),
                    };
                }
                Ok(features)
            }
        }

        let human = deserializer.is_human_readable();
        deserializer.deserialize_map(Groups { human })
    }
}

/// A log probability, made finite even if its table is damaged, so that scores can always be
/// compared and the search always ends.
#[inline]
pub(crate) fn finite(log: f32) -> f32 {
    if log.abs() < 1e4 { log } else { -1e4 }
}
