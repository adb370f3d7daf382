//! The default aligner: a hidden Markov model whose translation probabilities back off from words
//! to stems, and from stems to likeness of spelling.
//!
//! The model is a set of counts, shared by both directions. They are sparse, so training needs no
//! table of all the words that meet, and they add up, so more text or a dictionary can join them.

mod association;
mod counts;
mod emission;
mod expect;
mod jumps;
mod prior;
mod train;

use std::borrow::Cow;

use tolmach_corpus::WordId;
use tolmach_ibm1::Matrix;
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::forms::{Forms, LEVELS, Sides, Word, is_punctuation};
use crate::spelling::Spelling;
use crate::trellis::Trellis;
use counts::PairCounts;
pub(crate) use emission::{LinkCount, Scratch};
use jumps::JumpTable;
pub(crate) use train::{Learnt, Trainer};

/// The characters of a stem.
const STEM: usize = 4;
/// Words with more tokens than this are not compared by spelling.
const RARE: f32 = 100.0;

/// A word in NFC and in small letters. The dot of a Turkish `İ` is not left behind.
pub(crate) fn lowercase(token: &str) -> Cow<'_, str> {
    let token = tolmach_corpus::normalize(token);
    if token.chars().any(char::is_uppercase) {
        token.replace('İ', "i").to_lowercase().into()
    } else {
        token
    }
}

fn stem(word: &str) -> &str {
    word.char_indices().nth(STEM).map_or(word, |(end, _)| &word[..end])
}

#[derive(Clone, Debug)]
pub(crate) struct Backoff {
    pub forms: [Sides<Forms>; LEVELS],
    counts: [PairCounts; LEVELS],
    /// By the side whose positions are jumped between.
    jumps: Sides<JumpTable>,
    /// The share of each side's tokens that have no link.
    unlinked: Sides<f32>,
    /// The probability of the empty word.
    pub empty: f32,
}

impl Backoff {
    fn new(
        forms: [Sides<Forms>; LEVELS],
        counts: [PairCounts; LEVELS],
        jumps: Sides<JumpTable>,
        empty: f32,
    ) -> Backoff {
        let links = counts[0].total();
        let unlinked = forms[0].each_ref().map(|forms| (1.0 - links / forms.total).max(0.05));
        Backoff { forms, counts, jumps, unlinked, empty }
    }

    pub fn word(&self, side: usize, token: &str) -> Word {
        word(&self.forms, side, token)
    }

    /// The log of the likelihood ratio of one direction, whose `given` words are of side `direction`.
    pub fn forward(
        &self,
        direction: usize,
        given: &[Word],
        matrix: &mut Matrix,
        trellis: &mut Trellis,
    ) -> f64 {
        let weights = &self.jumps[direction].weights;
        trellis.forward(matrix, self.empty, |position| &weights[class_at(given, position)])
    }

    /// Gives `emit` each word of side `direction`, or the empty word, with each word that it has been
    /// linked to and that word's share of its links.
    pub fn translations(
        &self,
        direction: usize,
        mut emit: impl FnMut(Option<WordId>, WordId, f32),
    ) {
        let (counts, generated) = (&self.counts[0], &self.forms[0][1 - direction]);
        counts.each(|pair, count| {
            emit(
                Some(pair[direction]),
                pair[1 - direction],
                count / counts.links(direction, pair[direction]),
            )
        });
        let unlinked = |word: WordId| {
            (generated.usage(word).tokens - counts.links(1 - direction, word)).max(0.0)
        };
        let words = 0..generated.len() as WordId;
        let total: f32 = words.clone().map(unlinked).sum();
        words
            .filter(|&word| unlinked(word) > 0.0)
            .for_each(|word| emit(None, word, unlinked(word) / total));
    }
}

fn word([words, stems]: &[Sides<Forms>; LEVELS], side: usize, token: &str) -> Word {
    let lower = lowercase(token);
    let forms = [words[side].id(&lower), stems[side].id(stem(&lower))];
    let is_rare = words[side].usage(forms[0]).tokens <= RARE;
    Word {
        forms,
        spelling: if is_rare { Spelling::of(&lower) } else { Spelling::default() },
        is_punctuation: is_punctuation(token),
    }
}

fn sizes(forms: &[Sides<Forms>; LEVELS], level: usize) -> Sides<usize> {
    forms[level].each_ref().map(Forms::len)
}

#[inline]
fn class_at(words: &[Word], position: usize) -> usize {
    position.checked_sub(1).map_or(jumps::START, |at| jumps::class(words[at].forms[0]))
}

impl Stored for Backoff {
    const KIND: Kind = Kind::new("backoff", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.forms.write(writer);
        self.counts.write(writer);
        self.jumps.write(writer);
        writer.value(&(self.unlinked, self.empty));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (forms, counts, jumps) =
            (Stored::read(reader)?, Stored::read(reader)?, Stored::read(reader)?);
        let (unlinked, empty) = reader.value()?;
        Ok(Backoff { forms, counts, jumps, unlinked, empty })
    }
}
