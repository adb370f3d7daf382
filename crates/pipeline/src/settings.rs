//! The settings of every stage: all that a model depends on, besides its text.

use serde::{Deserialize, Serialize};
use tolmach_corpus::Cleaning;
use tolmach_decode::Features;
use tolmach_translator::Input;

use crate::{Error, TuneSettings};

/// Reads alignment settings, with those for phrases where none is given.
#[derive(Deserialize)]
#[serde(
    remote = "tolmach_align::Settings",
    default = "tolmach_align::Settings::for_phrases",
    deny_unknown_fields
)]
struct AlignSettings {
    method: tolmach_align::Method,
    iterations: usize,
    agreement: bool,
    empty: f32,
    symmetrize: tolmach_align::Symmetrization,
}

fn pruned_phrases() -> tolmach_phrase::Settings {
    tolmach_phrase::Settings { prune: true, ..Default::default() }
}

/// Reads phrase settings, with pruning unless it is turned off.
#[derive(Deserialize)]
#[serde(remote = "tolmach_phrase::Settings", default = "pruned_phrases", deny_unknown_fields)]
struct PhraseSettings {
    max_length: usize,
    smoothing: tolmach_phrase::Smoothing,
    prune: bool,
}

/// The settings of every stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether all text is tokens between spaces, to be taken as they are.
    pub tokenized: bool,
    /// Decides which pairs are set aside, and the path that tuning takes.
    pub seed: u64,
    /// Which pairs are trained on.
    pub clean: Cleaning,
    /// Word alignment.
    #[serde(deserialize_with = "AlignSettings::deserialize")]
    pub align: tolmach_align::Settings,
    /// The phrase table.
    #[serde(deserialize_with = "PhraseSettings::deserialize")]
    pub phrases: tolmach_phrase::Settings,
    /// The language model.
    pub lm: tolmach_lm::Settings,
    /// Tuning.
    pub tune: TuneSettings,
    /// The limits of the model's search.
    pub search: tolmach_decode::Settings,
    /// The weights that tuning starts from, or that an untuned model keeps.
    pub weights: Features,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            tokenized: false,
            seed: 1,
            clean: Default::default(),
            align: tolmach_align::Settings::for_phrases(),
            phrases: pruned_phrases(),
            lm: Default::default(),
            tune: Default::default(),
            search: Default::default(),
            weights: Features::default_weights(),
        }
    }
}

impl Settings {
    pub(crate) fn input(&self) -> Input {
        if self.tokenized { Input::Tokenized } else { Input::Raw }
    }

    /// Finds a bad setting before any time is spent.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.align.check()?;
        self.phrases.check()?;
        self.lm.check()?;
        self.search.check(&self.weights)?;
        let needed = Features::default_weights();
        if let Some((name, values)) =
            needed.groups().find(|(name, values)| self.weights[*name].len() != values.len())
        {
            return Err(tolmach_decode::Error::Weights {
                name: name.to_owned(),
                expected: values.len(),
            }
            .into());
        }
        if let Some((name, _)) = self.weights.groups().find(|(name, _)| needed[*name].is_empty()) {
            return Err(tolmach_decode::Error::Unused(name.to_owned()).into());
        }
        Ok(self.tune.search(self.search).check(&self.weights)?)
    }
}
