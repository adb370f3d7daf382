use std::ops::Range;

use crate::Features;

/// A word of a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The target word with this id in the phrase table.
    Target(u32),
    /// The source word at this position, which has no translation.
    Copy(u32),
}

/// One step of a derivation.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// The source words that it translates.
    pub source: Range<usize>,
    /// Its place in [`Derivation::words`].
    pub target: Range<usize>,
    /// Which of the source phrase's entries in the table it is. `None` for a copied word.
    pub entry: Option<usize>,
    /// What it adds to the features, given the phrases before it.
    pub features: Features,
}

/// A translation, and how it was made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Derivation {
    /// The target words.
    pub words: Vec<Word>,
    /// The phrases, in the order of the target.
    pub phrases: Vec<Phrase>,
    /// The sum of the phrases' features.
    pub features: Features,
    /// The weighted features, and [`UNKNOWN_PENALTY`](crate::UNKNOWN_PENALTY) for each copied word.
    pub score: f32,
}

impl Derivation {
    /// The number of copied words.
    pub fn unknown(&self) -> usize {
        self.phrases.iter().filter(|phrase| phrase.entry.is_none()).count()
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
        self.features += &next.features;
        self.score += next.score;
    }
}
