use serde::{Deserialize, Serialize};
use tolmach_lm::LanguageModel;
use tolmach_phrase::PhraseTable;

use crate::coverage::WINDOW;
use crate::options::OptionCache;
use crate::sentence::Sentence;
use crate::{Derivation, Features, Word, n_best, search};

/// No weight is larger than this, so that no score overflows.
const LARGEST_WEIGHT: f32 = 1e6;

/// The limits of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The most hypotheses kept for each number of translated words.
    pub beam: usize,
    /// The longest jump between the source phrases of neighbours. Zero keeps the source's order.
    pub distortion_limit: usize,
    /// The most translations tried for a source phrase.
    pub option_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { beam: 200, distortion_limit: 6, option_limit: 20 }
    }
}

/// Why a decoder cannot be made.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the beam and the option limit must be at least 1")]
    Zero,
    #[error("the distortion limit is at most {WINDOW}, not {0}")]
    Distortion(usize),
    #[error("each weight must be a number between -{LARGEST_WEIGHT} and {LARGEST_WEIGHT}")]
    Weight,
}

impl Settings {
    /// Checks that a decoder can be made with these settings and `weights`.
    pub fn check(&self, weights: &Features) -> Result<(), Error> {
        if self.beam == 0 || self.option_limit == 0 {
            return Err(Error::Zero);
        }
        if self.distortion_limit > WINDOW {
            return Err(Error::Distortion(self.distortion_limit));
        }
        if !weights.as_slice().iter().all(|weight| weight.abs() <= LARGEST_WEIGHT) {
            return Err(Error::Weight);
        }
        Ok(())
    }
}

/// A model with its weights. One decoder serves any number of threads.
pub struct Decoder {
    pub(crate) phrases: PhraseTable,
    pub(crate) lm: LanguageModel,
    pub(crate) weights: Features,
    pub(crate) settings: Settings,
    pub(crate) cache: OptionCache,
}

impl Decoder {
    /// A decoder of these tables.
    pub fn new(
        phrases: PhraseTable,
        lm: LanguageModel,
        weights: Features,
        settings: Settings,
    ) -> Result<Decoder, Error> {
        settings.check(&weights)?;
        Ok(Decoder { cache: OptionCache::new(&phrases), phrases, lm, weights, settings })
    }

    /// The phrase table.
    pub fn phrases(&self) -> &PhraseTable {
        &self.phrases
    }

    /// Up to `n` translations with different words, the best first. There is always at least one.
    pub fn decode(&self, source: &[impl AsRef<str>], n: usize) -> Vec<Derivation> {
        let sentence = Sentence::new(self, source);
        let lattice = search::search(self, &sentence, n > 1);
        n_best::derivations(&lattice, &sentence, n.max(1))
    }

    /// The words of a derivation of `source`.
    pub fn spell<'a>(
        &'a self,
        derivation: &Derivation,
        source: &'a [impl AsRef<str>],
    ) -> Vec<&'a str> {
        let spell = |word: &Word| match *word {
            Word::Target(id) => self.phrases.target_words().word(id),
            Word::Copy(position) => source[position as usize].as_ref(),
        };
        derivation.words.iter().map(spell).collect()
    }
}
