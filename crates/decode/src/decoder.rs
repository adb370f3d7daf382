use serde::{Deserialize, Serialize};
use tolmach_lm::LanguageModel;

use crate::cache::OptionCache;
use crate::coverage::WINDOW;
use crate::sentence::Sentence;
use crate::tables::Layout;
use crate::{Derivation, Features, Offer, Offers, Stateful, Tables, Word, batch, n_best, stack};

/// No weight is larger than this, so that no score overflows.
const LARGEST_WEIGHT: f32 = 1e6;

/// How the best translation is searched for. Without pruning, both find the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Algorithm {
    /// Fills each stack at once, and scores only the most promising extensions in full
    #[default]
    Batch,
    /// The textbook's stack search, which scores every extension in full
    Stack,
}

/// The limits of the search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The search.
    pub algorithm: Algorithm,
    /// The most hypotheses kept for each number of translated words.
    pub beam: usize,
    /// The longest jump between the source phrases of neighbours. Zero keeps the source's order.
    pub distortion_limit: usize,
    /// The most translations that a table offers for a source phrase.
    pub option_limit: usize,
    /// Added to the score for each source word that is copied for want of a translation. It is
    /// large so that any phrase that covers the word is preferred, and it is not tuned.
    pub unknown_penalty: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            algorithm: Algorithm::default(),
            beam: 200,
            distortion_limit: 6,
            option_limit: 20,
            unknown_penalty: -100.0,
        }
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
    Range,
    #[error(
        "the weights need `{name}`, with as many numbers as that feature has values: {expected}"
    )]
    Weights { name: String, expected: usize },
    #[error("there are weights for `{0}`, but the model has no such feature")]
    Unused(String),
    #[error(
        "a model needs a language model, and phrase tables that all have the same reordering models"
    )]
    Tables,
}

impl Settings {
    /// The widest distortion limit.
    pub const MAX_DISTORTION: usize = WINDOW;

    /// Checks that these settings and the numbers in `weights` are within their bounds.
    pub fn check(&self, weights: &Features) -> Result<(), Error> {
        if self.beam == 0 || self.option_limit == 0 {
            return Err(Error::Zero);
        }
        if self.distortion_limit > WINDOW {
            return Err(Error::Distortion(self.distortion_limit));
        }
        if !weights
            .as_slice()
            .iter()
            .chain([&self.unknown_penalty])
            .all(|weight| weight.abs() <= LARGEST_WEIGHT)
        {
            return Err(Error::Range);
        }
        Ok(())
    }
}

/// How many translations of a sentence are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NBest {
    /// The most to give.
    pub size: usize,
    /// Whether to give only the best derivation of the same words.
    pub distinct: bool,
}

impl NBest {
    /// The best alone.
    pub const ONE: NBest = NBest { size: 1, distinct: false };

    /// Up to `size` with different words.
    pub fn distinct(size: usize) -> NBest {
        NBest { size, distinct: true }
    }
}

/// A model with its weights. One decoder serves any number of threads.
pub struct Decoder {
    pub(crate) tables: Tables,
    pub(crate) stateful: Vec<Stateful>,
    pub(crate) weights: Features,
    pub(crate) layout: Layout,
    pub(crate) settings: Settings,
    pub(crate) cache: OptionCache,
}

impl Decoder {
    /// A decoder of these tables.
    pub fn new(tables: Tables, weights: Features, settings: Settings) -> Result<Decoder, Error> {
        Decoder::with_features(tables, Vec::new(), weights, settings)
    }

    /// A decoder with further features, each of which has its weights under its own name.
    pub fn with_features(
        tables: Tables,
        features: Vec<Stateful>,
        weights: Features,
        settings: Settings,
    ) -> Result<Decoder, Error> {
        settings.check(&weights)?;
        let mut stateful = tables.further_features();
        stateful.extend(features);
        let layout = tables.layout(&stateful, &weights)?;
        Ok(Decoder {
            cache: OptionCache::new(&tables),
            tables,
            stateful,
            weights,
            layout,
            settings,
        })
    }

    /// The same, but it looks each source phrase up and scores its translations only once, and keeps
    /// them when its weights change. That suits tuning, and takes up to 100 MB.
    pub fn remembering(mut self) -> Decoder {
        self.cache.remember();
        self
    }

    /// Changes the weights. Options are then ranked under the new ones.
    pub fn set_weights(&mut self, weights: Features) -> Result<(), Error> {
        self.settings.check(&weights)?;
        self.layout = self.tables.layout(&self.stateful, &weights)?;
        self.weights = weights;
        self.cache.forget_ranks();
        Ok(())
    }

    /// The tables.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline]
    pub(crate) fn lm(&self) -> &LanguageModel {
        &self.tables.lms[0]
    }

    #[inline]
    pub(crate) fn weight(&self, feature: usize) -> f32 {
        self.weights.as_slice()[feature]
    }

    /// The best translations that the search finds, the best first. There is always at least one.
    pub fn decode(&self, source: &[impl AsRef<str>], wanted: NBest) -> Vec<Derivation> {
        self.decode_with(source, Offers::default(), wanted)
    }

    /// The same, with more options than the tables have. A word that has an offer is not copied.
    pub fn decode_with(
        &self,
        source: &[impl AsRef<str>],
        offers: Offers,
        wanted: NBest,
    ) -> Vec<Derivation> {
        let words: Vec<&str> = source.iter().map(AsRef::as_ref).collect();
        let sentence = Sentence::new(self, &words, offers);
        let lattice = match self.settings.algorithm {
            Algorithm::Batch => batch::search(&sentence, wanted.size > 1),
            Algorithm::Stack => stack::search(&sentence, wanted.size > 1),
        };
        n_best::derivations(&lattice, &sentence, wanted)
    }

    /// Each span that has options, with the words of the best of them and their estimates out of context.
    pub fn best_options(
        &self,
        source: &[impl AsRef<str>],
        offers: Offers,
        most: usize,
    ) -> Vec<SpanOptions> {
        let words: Vec<&str> = source.iter().map(AsRef::as_ref).collect();
        let sentence = Sentence::new(self, &words, offers);
        let best = |number: u32| {
            let options = sentence.options(number);
            let spell = |&(estimate, choice): &(f32, u32)| {
                let target = sentence.target(number, &options.choices[choice as usize]);
                (Vec::from_iter(target.map(|word| sentence.spell(word))).join(" "), estimate)
            };
            (sentence.span(number), options.ranked(0).iter().take(most).map(spell).collect())
        };
        sentence.spans_with_options().map(best).collect()
    }

    /// The words of a derivation of `source`.
    pub fn spell<'a>(
        &'a self,
        derivation: &Derivation,
        source: &'a [impl AsRef<str>],
    ) -> Vec<&'a str> {
        self.spell_with(derivation, source, &[])
    }

    /// The same for a derivation that may have taken some of `offers`.
    pub fn spell_with<'a>(
        &'a self,
        derivation: &Derivation,
        source: &'a [impl AsRef<str>],
        offers: &'a [Offer],
    ) -> Vec<&'a str> {
        derivation.words.iter().map(|&word| self.spell_word(word, source, offers)).collect()
    }

    #[inline]
    pub(crate) fn spell_word<'a>(
        &'a self,
        word: Word,
        source: &'a [impl AsRef<str>],
        offers: &'a [Offer],
    ) -> &'a str {
        match word {
            Word::Target { table, id } => {
                self.tables.phrases[table as usize].target_words().word(id)
            }
            Word::Offered { offer, word } => offers
                .get(offer as usize)
                .and_then(|offer| offer.target.get(word as usize))
                .map_or("", String::as_str),
            Word::Copy(position) => source[position as usize].as_ref(),
        }
    }
}

/// A span, and some of its translations with their estimates.
pub type SpanOptions = (std::ops::Range<usize>, Vec<(String, f32)>);
