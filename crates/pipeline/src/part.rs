//! The optional parts of a model, and which of them a run makes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Settings;

/// A part that a model can be trained with or without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Part {
    /// Align lemmas, and not the forms of words
    LemmaLinks,
    /// Translate a rare word's lemma and morphology apart, and generate the form
    Lemmas,
    /// A language model over induced word classes
    ClassLm,
    /// A language model over the target's tags
    TagLm,
    /// Put the source in the target's order
    Reordering,
    /// Transliterate unknown words
    Names,
    /// Look for unseen source phrases through their paraphrases
    Paraphrases,
}

/// What a run has been given.
pub(crate) struct Given {
    pub dictionary: bool,
    pub names: bool,
    /// Whether either side has an analyser, or factors in its corpus.
    pub factors: bool,
    pub parser: bool,
}

impl Settings {
    /// Those that were asked for, and those that are of use with what is `given`. Names may also be
    /// transliterated without being among them, if the corpus calls for it.
    pub(crate) fn parts(&self, given: &Given) -> BTreeSet<Part> {
        let usual = [
            (Part::Lemmas, given.dictionary || given.factors),
            (Part::ClassLm, given.factors),
            (Part::Reordering, given.parser),
            (Part::Names, given.names),
        ];
        let usual = usual.into_iter().filter_map(|(part, is_useful)| is_useful.then_some(part));
        usual.chain(self.with.iter().copied()).filter(|part| !self.without.contains(part)).collect()
    }
}
