use std::ops::Range;

use crate::Features;

/// A word of a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A target word of a phrase table.
    Target {
        /// The table's index.
        table: u32,
        /// The word's id there.
        id: u32,
    },
    /// A word of an [`Offer`](crate::Offer).
    Offered {
        /// The offer's index.
        offer: u32,
        /// The word's place in it.
        word: u32,
    },
    /// The source word at this position, which has no translation.
    Copy(u32),
}

/// Where an option comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The phrase table's index. The kinds of offer are numbered on from the last table.
    pub table: u32,
    /// Which of the source phrase's entries there it is, or the offer's index.
    pub entry: u32,
}

/// One step of a derivation.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// The source words that it translates.
    pub source: Range<usize>,
    /// Its place in [`Derivation::words`].
    pub target: Range<usize>,
    /// `None` for a copied word.
    pub origin: Option<Origin>,
}

/// A translation, and how it was made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Derivation {
    /// The target words.
    pub words: Vec<Word>,
    /// The phrases, in the order of the target.
    pub phrases: Vec<Phrase>,
    /// The values of the features.
    pub features: Features,
    /// The weighted features, and the penalty for each copied word.
    pub score: f32,
    /// What each phrase in turn adds to the features.
    pub(crate) steps: Vec<f32>,
}

impl Derivation {
    /// The number of copied words.
    pub fn unknown(&self) -> usize {
        self.phrases.iter().filter(|phrase| phrase.origin.is_none()).count()
    }

    /// What each phrase adds to the features, given the phrases before it.
    pub fn phrase_features(&self) -> impl Iterator<Item = Features> {
        self.steps.chunks(self.features.as_slice().len().max(1)).map(|values| {
            let mut features = self.features.zeroed();
            features += values;
            features
        })
    }

    /// Goes on with the derivation of a later piece of the line, which starts at source word `offset`.
    pub fn append(&mut self, next: &Derivation, offset: usize) {
        let shift = |span: &Range<usize>, by: usize| span.start + by..span.end + by;
        let written = self.words.len();
        self.phrases.extend(next.phrases.iter().map(|phrase| Phrase {
            source: shift(&phrase.source, offset),
            target: shift(&phrase.target, written),
            ..*phrase
        }));
        self.words.extend(next.words.iter().map(|&word| match word {
            Word::Copy(position) => Word::Copy(position + offset as u32),
            target => target,
        }));
        self.steps.extend(&next.steps);
        self.features += next.features.as_slice();
        self.score += next.score;
    }
}
