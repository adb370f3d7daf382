//! Options that no table has, made for one sentence.

use std::ops::Range;

/// A translation of some words of one sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    /// The words that it translates.
    pub source: Range<usize>,
    /// Its words.
    pub target: Vec<String>,
    /// Its index in [`Tables::offers`](crate::Tables::offers).
    pub kind: usize,
    /// What it adds to the features of the first phrase table. Values that are left out are 0, here and below.
    pub translation: Vec<f32>,
    /// Its scores under the reordering models.
    pub reordering: Vec<f32>,
    /// The values of the feature of its kind.
    pub values: Vec<f32>,
}

/// The offers of a line, for a search of the piece of it that begins at word `start`.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Offers<'a> {
    pub all: &'a [Offer],
    pub start: usize,
}

impl<'a> Offers<'a> {
    /// Those inside a piece of `length` words, each with its span there and its index.
    pub(crate) fn inside(self, length: usize) -> impl Iterator<Item = (Range<usize>, usize)> + 'a {
        self.all.iter().enumerate().filter_map(move |(index, offer)| {
            let span = offer.source.start.checked_sub(self.start)?
                ..offer.source.end.checked_sub(self.start)?;
            (!span.is_empty() && span.end <= length && span.len() <= crate::coverage::WINDOW)
                .then_some((span, index))
        })
    }
}
