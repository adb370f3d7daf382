//! The settings of every stage: all that a model depends on, besides its text.

use serde::{Deserialize, Serialize};
use tolmach_analysis::Factors;
use tolmach_corpus::Cleaning;
use tolmach_decode::Features;
use tolmach_translator::{Engine, Input};

use crate::{Error, Part, Preset, TuneSettings};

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
    /// The kind of model. A neural one has only `tokenized`, `seed`, `clean`, the metric of `tune`, and `neural`.
    pub engine: Engine,
    /// How much time is spent for a better model.
    pub preset: Preset,
    /// The neural engine.
    #[cfg(feature = "neural")]
    pub neural: crate::NeuralSettings,
    /// Whether all text is tokens between spaces, to be taken as they are.
    pub tokenized: bool,
    /// The factors that the corpus's tokens have, as one list for both sides or one for each. They
    /// imply `tokenized`.
    pub factors: Vec<Factors>,
    /// Parts to make, besides those that are made by default.
    pub with: Vec<Part>,
    /// Parts not to make.
    pub without: Vec<Part>,
    /// How many word classes are induced, where any are.
    pub classes: usize,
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
            engine: Engine::Phrase,
            preset: Preset::default(),
            #[cfg(feature = "neural")]
            neural: Default::default(),
            tokenized: false,
            factors: Vec::new(),
            with: Vec::new(),
            without: Vec::new(),
            classes: 100,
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
        match self.tokenized {
            _ if !self.factors.is_empty() => Input::Factored,
            true => Input::Tokenized,
            false => Input::Raw,
        }
    }

    /// Those of the source for 0, and of the target for 1.
    pub(crate) fn factors_of(&self, side: usize) -> Option<&Factors> {
        self.factors.get(side).or(self.factors.first())
    }

    /// A token of one side without its factors.
    pub(crate) fn surface<'a>(&self, side: usize, token: &'a str) -> &'a str {
        self.factors_of(side).map_or(token, |factors| factors.surface(token))
    }

    /// Finds a bad setting before any time is spent.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.engine {
            Engine::Phrase => {}
            Engine::Rules => return Err(Error::TrainedRules),
            #[cfg(feature = "neural")]
            Engine::Neural => self.neural.check()?,
            #[cfg(not(feature = "neural"))]
            Engine::Neural => return Err(tolmach_translator::Error::WithoutNeural.into()),
        }
        if self.factors.len() > 2 {
            return Err(Error::FactorLists);
        }
        if self.with.iter().any(|part| self.without.contains(part)) {
            return Err(Error::WithAndWithout);
        }
        if !(2..=1000).contains(&self.classes) {
            return Err(Error::Classes(self.classes));
        }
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
        // The decoder checks those of the optional parts, once it is known which there are.
        let optional = [
            "translation2",
            "joint",
            "compounds",
            "class_lm",
            "class_lm2",
            "lemmas",
            "names",
            "paraphrases",
            "pack",
        ];
        if let Some((name, _)) = self
            .weights
            .groups()
            .find(|(name, _)| needed[*name].is_empty() && !optional.contains(name))
        {
            return Err(tolmach_decode::Error::Unused(name.to_owned()).into());
        }
        Ok(self.tune.search(self.search).check(&self.weights)?)
    }
}
