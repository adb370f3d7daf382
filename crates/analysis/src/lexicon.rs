//! The readings that a treebank gives each form.

use std::borrow::Cow;
use std::cmp::Reverse;

use hashbrown::HashMap;
use tolmach_corpus::{Numbering, Vocabulary};
use tolmach_store::{Array, Kind, Reader, Rows, Stored, Writer};

use crate::linear::{Atom, atom};
use crate::tagset::{Cell, Tagset};
use crate::{Sentence, Word};

/// Training sees each tenth of a treebank through the lexicon of the rest, and so meets unknown words.
pub(crate) const FOLDS: usize = 10;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Reading {
    pub cell: Cell,
    pub lemma: u32,
    pub count: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Lexicon {
    /// Whether `I` is the capital of `ı`.
    is_turkic: bool,
    pub forms: Vocabulary,
    /// The most frequent first.
    readings: Rows<Reading>,
    pub lemmas: Vocabulary,
    /// In lower case, and for each a bit for every universal tag that it has.
    stems: Vocabulary,
    stem_tags: Array<u64>,
}

/// One of 64 bits.
pub(crate) fn tag_bit(tag: &str) -> u64 {
    1 << (atom(tag) % 61)
}

fn lowercase(word: &str, is_turkic: bool) -> Cow<'_, str> {
    match word {
        _ if !word.contains(char::is_uppercase) => word.into(),
        _ if is_turkic => word.replace('I', "ı").replace('İ', "i").to_lowercase().into(),
        _ => word.to_lowercase().into(),
    }
}

impl Lexicon {
    pub fn new<'a>(words: impl Iterator<Item = (&'a Word<'a>, Cell)> + Clone) -> Lexicon {
        let (dotless, all) = (
            words.clone().filter(|(word, _)| word.form.contains('ı')).count(),
            words.clone().count(),
        );
        let is_turkic = dotless * 50 > all;
        let [mut forms, mut lemmas, mut stems] = [(); 3].map(|()| Numbering::default());
        let (mut counts, mut stem_tags) = (HashMap::new(), Vec::new());
        for (word, cell) in words {
            let lemma = if word.lemma == crate::NONE { word.form } else { &word.lemma };
            *counts.entry((forms.number(word.form), cell, lemmas.number(lemma))).or_insert(0) += 1;
            let stem = stems.number(lowercase(lemma, is_turkic)) as usize;
            stem_tags.resize(stem_tags.len().max(stem + 1), 0);
            stem_tags[stem] |= tag_bit(word.tag);
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(key, count)| (key.0, Reverse(count), key));
        let readings = counts.chunk_by(|a, b| a.0.0 == b.0.0).map(|same| {
            same.iter().map(|&((_, cell, lemma), count)| Reading { cell, lemma, count })
        });
        Lexicon {
            is_turkic,
            forms: forms.finish(),
            readings: Rows::new(readings),
            lemmas: lemmas.finish(),
            stems: stems.finish(),
            stem_tags: stem_tags.into(),
        }
    }

    pub fn lowercase<'a>(&self, word: &'a str) -> Cow<'a, str> {
        lowercase(word, self.is_turkic)
    }

    pub fn readings(&self, form: &str) -> &[Reading] {
        self.forms.id(form).map_or(&[], |id| self.readings.row(id as usize))
    }

    /// The bits of the tags of a lemma in lower case, or 0 if there is none.
    pub fn stem_tags(&self, lemma: &str) -> u64 {
        self.stems.id(lemma).and_then(|id| self.stem_tags.get(id as usize).copied()).unwrap_or(0)
    }

    /// The usual tag of a form, and the set of those that are not rare for it. They are 0 if it is unknown.
    pub fn ambiguity(&self, form: &str) -> [Atom; 2] {
        let readings = self.readings(form);
        let total = readings.iter().map(|reading| u64::from(reading.count)).sum::<u64>();
        let (mut usual, mut set) = ((0, 0), 0u64);
        for (index, reading) in readings.iter().enumerate() {
            let same = |other: &&Reading| other.cell.tag == reading.cell.tag;
            if !readings[..index].iter().any(|other| same(&other)) {
                let count: u64 =
                    readings.iter().filter(same).map(|other| u64::from(other.count)).sum();
                let tag = u64::from(reading.cell.tag) + 1;
                usual = usual.max((count, tag));
                set ^= if count * 30 >= total {
                    tag.wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(tag as u32)
                } else {
                    0
                };
            }
        }
        [usual.1, set]
    }
}

/// A treebank, with the lexicons that training needs.
pub(crate) struct Lessons<'a> {
    pub sentences: &'a [Sentence<'a>],
    pub tagset: Tagset,
    pub cells: Vec<Vec<Cell>>,
    pub words: usize,
    pub whole: Lexicon,
    folds: Vec<Lexicon>,
}

impl<'a> Lessons<'a> {
    pub fn new(sentences: &'a [Sentence<'a>]) -> Lessons<'a> {
        use rayon::prelude::*;
        let tagset = Tagset::new(sentences);
        let cells: Vec<Vec<Cell>> = sentences
            .par_iter()
            .map(|sentence| sentence.words.iter().map(|word| tagset.cell(word)).collect())
            .collect();
        let without =
            |fold: usize| {
                let kept =
                    (0..sentences.len()).filter(|&index| index * FOLDS / sentences.len() != fold);
                Lexicon::new(kept.flat_map(|index| {
                    sentences[index].words.iter().zip(cells[index].iter().copied())
                }))
            };
        let (folds, whole) =
            rayon::join(|| (0..FOLDS).into_par_iter().map(without).collect(), || without(FOLDS));
        Lessons { sentences, words: cells.iter().map(Vec::len).sum(), tagset, cells, whole, folds }
    }

    /// The lexicon that has not seen a sentence, nor its neighbours.
    pub fn blind_to(&self, sentence: usize) -> &Lexicon {
        &self.folds[sentence * FOLDS / self.sentences.len()]
    }
}

impl Stored for Lexicon {
    const KIND: Kind = Kind::new("lexicon", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.is_turkic);
        [&self.forms, &self.lemmas, &self.stems].into_iter().for_each(|words| words.write(writer));
        self.readings.write(writer);
        writer.array(&self.stem_tags);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Lexicon {
            is_turkic: reader.value()?,
            forms: Stored::read(reader)?,
            lemmas: Stored::read(reader)?,
            stems: Stored::read(reader)?,
            readings: Stored::read(reader)?,
            stem_tags: reader.array()?,
        })
    }
}
