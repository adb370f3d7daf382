//! From words to the ids that a network sees, and back.
//!
//! The ids are the end mark, the slots, a tag for each language, the subwords that a target has, and
//! then those that only sources have.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tolmach_corpus::{Language, is_protected};
use tolmach_store::{Array, Kind, Reader, Rows, Stored, Writer};

use crate::layout::Layout;
use crate::{Shape, Subwords};

pub(crate) const END: u32 = 0;
/// A slot stands for a word that must come through unchanged. Further such words use them again in turn.
pub(crate) const SLOTS: usize = 4;
pub(crate) const NO_ID: u32 = u32::MAX;
/// A word of more subwords than this is no language that the model knows.
const MOST_SUBWORDS: usize = 24;
/// So many of a language's commonest subwords are on every shortlist.
const COMMON: usize = 100;

pub(crate) fn slot(index: usize) -> u32 {
    1 + (index % SLOTS) as u32
}

/// The index of the slot that an id is.
pub(crate) fn as_slot(id: u32) -> Option<usize> {
    (id as usize).checked_sub(1).filter(|&index| index < SLOTS)
}

pub(crate) fn tag(language: usize) -> u32 {
    (1 + SLOTS + language) as u32
}

/// Numbers, addresses, placeholders and the like.
pub(crate) fn is_literal(word: &str) -> bool {
    word.contains(char::is_numeric) || is_protected(word)
}

/// Indices into a model's languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Direction {
    pub from: usize,
    pub to: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Lexicon {
    pub languages: Vec<Language>,
    /// Those that it was trained on.
    pub directions: Vec<Direction>,
    /// The ids below this can be written.
    pub outputs: usize,
    pub subwords: Subwords,
    /// By subword. One that no training sentence had has none.
    pub ids: Array<u32>,
    /// By id.
    pub subword_of: Array<u32>,
    /// For each language, the ids of its subwords with their counts, the commonest first.
    pub inventories: Rows<[u32; 2]>,
    /// For each direction, the likely translations of each id.
    pub translations: Vec<Rows<u32>>,
}

/// A sentence as the encoder sees it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    pub ids: Vec<u32>,
    /// For each id, the index of its word, unless it is a mark.
    pub words: Vec<Option<usize>>,
    /// The words that each slot stands for. Neighbours stay together, as a telephone number must.
    pub literals: Vec<Range<usize>>,
    /// With no word to translate, a network would only make some up. All the words are then one literal.
    pub is_copied: bool,
}

impl Lexicon {
    pub fn layout(&self, shape: Shape) -> Layout {
        Layout::new(shape, self.subword_of.len(), self.outputs)
    }

    /// Adds the ids below `limit` that spell a word, and says whether there are any such.
    pub fn spell(&self, word: &str, limit: usize, ids: &mut Vec<u32>) -> bool {
        let (start, mut waiting) = (ids.len(), self.subwords.encode(word));
        waiting.reverse();
        while let Some(subword) = waiting.pop() {
            match (self.ids.get(subword as usize), self.subwords.parts(subword)) {
                _ if ids.len() == start + MOST_SUBWORDS => break,
                (Some(&id), _) if (id as usize) < limit => {
                    ids.push(id);
                    if waiting.is_empty() {
                        return true;
                    }
                }
                (_, Some([first, second])) => waiting.extend([second, first]),
                _ => break,
            }
        }
        ids.truncate(start);
        false
    }

    /// The encoder's first id. It is told the target only where there are several (Johnson et al. 2017).
    pub fn source_tag(&self, to: usize) -> Option<u32> {
        self.directions.iter().any(|other| other.to != to).then(|| tag(to))
    }

    pub fn source(&self, words: &[&str], to: usize) -> Source {
        let mut source = Source::default();
        source.ids.extend(self.source_tag(to));
        source.words.resize(source.ids.len(), None);
        source.is_copied = true;
        for (at, word) in words.iter().enumerate() {
            if !is_literal(word) && self.spell(word, self.subword_of.len(), &mut source.ids) {
                source.is_copied &= !word.contains(char::is_alphabetic);
            } else if let Some(last) = source.literals.last_mut().filter(|last| last.end == at) {
                last.end += 1;
            } else {
                source.ids.push(slot(source.literals.len()));
                source.literals.push(at..at + 1);
            }
            source.words.resize(source.ids.len(), Some(at));
        }
        source.ids.push(END);
        source.words.push(None);
        if source.is_copied {
            source.literals = Vec::from_iter(std::iter::once(0..words.len()));
        }
        source
    }

    /// A translation of `words` as the decoder would write it, without its tag.
    pub fn target(&self, mut translation: &[&str], words: &[&str], source: &Source) -> Vec<u32> {
        let mut ids = Vec::new();
        while let Some(word) = translation.first() {
            let is_here = |own: &Range<usize>| {
                !own.is_empty() && translation.starts_with(&words[own.clone()])
            };
            let literal = source.literals.iter().position(is_here);
            if literal.is_some() || !self.spell(word, self.outputs, &mut ids) {
                ids.push(slot(literal.unwrap_or(source.literals.len())));
            }
            translation = &translation[literal.map_or(1, |at| source.literals[at].len())..];
        }
        ids.push(END);
        ids
    }

    pub fn piece(&self, id: u32) -> &[u8] {
        self.subword_of.get(id as usize).map_or(&[], |&subword| self.subwords.piece(subword))
    }

    /// What may be written in a language: with a `source`, only what is likely for that, if the
    /// direction has a table. Sorted, so the end mark and the slots come first.
    pub fn shortlist(&self, direction: Direction, source: Option<&Source>) -> Vec<u32> {
        let own = self.inventories.row(direction.to).iter().map(|&[id, _]| id);
        let mut ids = Vec::from_iter(0..=SLOTS as u32);
        match source.zip(self.table(direction)) {
            Some((source, table)) => {
                ids.extend(own.take(COMMON));
                // A name is copied in the subwords that it came in.
                ids.extend(
                    source.ids.iter().flat_map(|id| table.row(*id as usize).iter().chain([id])),
                );
            }
            None => ids.extend(own),
        }
        ids.retain(|&id| {
            (id as usize) < self.outputs && (id <= SLOTS as u32 || !self.piece(id).is_empty())
        });
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Whether it can be asked for a direction that it was not trained on, which is into one of several targets.
    pub fn has_unseen_pair(&self) -> bool {
        let with_each_target = |own: &Direction| {
            Vec::from_iter(self.directions.iter().map(|other| Direction { to: other.to, ..*own }))
        };
        self.directions
            .iter()
            .flat_map(with_each_target)
            .any(|own| own.from != own.to && self.table(own).is_none())
    }

    pub fn table(&self, direction: Direction) -> Option<&Rows<u32>> {
        self.translations.get(self.directions.iter().position(|&own| own == direction)?)
    }
}

impl Stored for Lexicon {
    const KIND: Kind = Kind::new("neural-lexicon", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.languages, &self.directions, self.outputs));
        self.subwords.write(writer);
        writer.array(&self.ids);
        writer.array(&self.subword_of);
        self.inventories.write(writer);
        self.translations.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (languages, directions, outputs) = reader.value()?;
        Ok(Lexicon {
            languages,
            directions,
            outputs,
            subwords: Stored::read(reader)?,
            ids: reader.array()?,
            subword_of: reader.array()?,
            inventories: Stored::read(reader)?,
            translations: Stored::read(reader)?,
        })
    }
}
