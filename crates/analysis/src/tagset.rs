//! The tags and the bundles of features that a treebank has.

use serde::{Deserialize, Serialize};

use crate::labels::Labels;
use crate::{Sentence, Word};

/// A tag and a bundle of features, by their numbers.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(C)]
pub(crate) struct Cell {
    pub tag: u32,
    pub bundle: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tagset {
    /// Each is a universal tag, a tab and a fine one.
    pub tags: Labels,
    pub bundles: Labels,
    /// For each tag, the bundles that it occurs with.
    allowed: Vec<Vec<u32>>,
}

fn tag_name(word: &Word) -> String {
    format!("{}\t{}", word.tag, word.fine_tag)
}

impl Tagset {
    pub fn new(sentences: &[Sentence]) -> Tagset {
        let words = || sentences.iter().flat_map(|sentence| &sentence.words);
        let mut tagset = Tagset {
            tags: Labels::new(words().map(tag_name), |name| {
                name.split('\t').enumerate().map(|(field, part)| format!("{field}{part}")).collect()
            }),
            bundles: Labels::new(words().map(|word| word.features.to_owned()), |name| {
                name.split('|').map(str::to_owned).collect()
            }),
            allowed: Vec::new(),
        };
        tagset.allowed = vec![Vec::new(); tagset.tags.len()];
        for cell in std::collections::BTreeSet::from_iter(words().map(|word| tagset.cell(word))) {
            tagset.allowed[cell.tag as usize].push(cell.bundle);
        }
        tagset
    }

    /// Of a word of the treebank.
    pub fn cell(&self, word: &Word) -> Cell {
        Cell { tag: self.tags.id(&tag_name(word)), bundle: self.bundles.id(word.features) }
    }

    pub fn allowed(&self, tag: u32) -> &[u32] {
        self.allowed.get(tag as usize).map_or(&[], Vec::as_slice)
    }

    /// The universal tag and the fine one.
    pub fn names(&self, tag: u32) -> (&str, &str) {
        self.tags.name(tag).split_once('\t').unwrap_or((crate::NONE, crate::NONE))
    }

    pub fn word<'a>(&'a self, form: &'a str, cell: Cell) -> Word<'a> {
        let (tag, fine_tag) = self.names(cell.tag);
        Word { tag, fine_tag, features: self.bundles.name(cell.bundle), ..Word::new(form) }
    }
}
