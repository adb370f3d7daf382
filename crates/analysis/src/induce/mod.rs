//! Factors for a language without a treebank: classes, stems and endings, found in its text.

mod exchange;

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use tolmach_corpus::{Classes, Text, Vocabulary};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::Word;
pub use exchange::induce_classes;

const SHORTEST_STEM: usize = 3;
const LONGEST_ENDING: usize = 6;
/// A start with more endings than this is no stem, but the start of many.
const MOST_ENDINGS: usize = 40;
/// A pair of endings may be this many times rarer than the commonest.
const RAREST: usize = 25;

/// Word classes and stems.
#[derive(Clone, Debug)]
pub struct Induced {
    classes: Classes,
    stems: Vocabulary,
    /// Each as a feature.
    endings: Vocabulary,
}

/// Each stem and ending of a word, the shortest stem first.
fn cuts(word: &str) -> impl Iterator<Item = (&str, &str)> {
    let skipped = SHORTEST_STEM.max(word.chars().count().saturating_sub(LONGEST_ENDING));
    word.char_indices()
        .map(|(at, _)| at)
        .chain([word.len()])
        .skip(skipped)
        .map(|at| word.split_at(at))
}

fn as_feature(ending: &str) -> String {
    if ending.is_empty() { crate::NONE.to_owned() } else { format!("Suffix={ending}") }
}

impl Induced {
    /// Learns from `text`, and finds stems among `more` words too.
    ///
    /// Endings are the pairs that most often alternate after the same stem (Goldsmith 2001).
    pub fn train<'a>(
        text: &'a Text,
        more: impl IntoIterator<Item = &'a str>,
        classes: usize,
    ) -> Induced {
        let words = text
            .vocabulary()
            .iter()
            .chain(more)
            .filter(|word| !word.contains(|c: char| c.is_numeric() || c == '-'));
        let words: BTreeSet<String> = words.map(str::to_lowercase).collect();
        let stems = || {
            let mut after: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            words
                .iter()
                .flat_map(|word| cuts(word))
                .for_each(|(stem, ending)| after.entry(stem).or_default().push(ending));
            after.retain(|_, endings| endings.len() <= MOST_ENDINGS);
            let mut counts = HashMap::new();
            after
                .values()
                .flat_map(|endings| alternations(endings))
                .for_each(|pair| *counts.entry(pair).or_insert(0) += 1);
            let least = (counts.values().max().unwrap_or(&0) / RAREST).max(2);
            let is_common = |pair: &[&str; 2]| counts[pair] >= least;
            let endings: BTreeSet<String> = counts
                .keys()
                .filter(|pair| is_common(pair))
                .flatten()
                .map(|ending| as_feature(ending))
                .collect();
            // A whole word is a stem too, since a form of it may yet come.
            let is_stem = |endings: &[&str]| {
                endings.contains(&"") || alternations(endings).any(|pair| is_common(&pair))
            };
            let stems = after.iter().filter(|(_, endings)| is_stem(endings)).map(|(&stem, _)| stem);
            (Vocabulary::new(stems), Vocabulary::new(endings.iter().map(String::as_str)))
        };
        let (classes, (stems, endings)) = rayon::join(|| induce_classes(text, classes), stems);
        Induced { classes, stems, endings }
    }

    /// The classes.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// A word with its stem in lower case as its lemma, its class as its fine tag, and its ending as the
    /// feature `Suffix`.
    pub fn analyze<'a>(&'a self, form: &'a str) -> Word<'a> {
        let lower = form.to_lowercase();
        let known = cuts(&lower).find_map(|(stem, ending)| {
            let ending = self.endings.id(&as_feature(ending))?;
            self.stems.id(stem).map(|_| (stem, self.endings.word(ending)))
        });
        let (stem, features) = known.unwrap_or((&lower, crate::NONE));
        Word {
            lemma: stem.to_owned().into(),
            fine_tag: self.classes.of(form),
            features,
            ..Word::new(form)
        }
    }
}

/// The pairs of endings that differ from their first letter on.
fn alternations<'a>(endings: &[&'a str]) -> impl Iterator<Item = [&'a str; 2]> {
    let pairs = (0..endings.len())
        .flat_map(move |i| endings[..i].iter().map(move |&earlier| [earlier, endings[i]]));
    pairs.filter(|[a, b]| a.chars().next() != b.chars().next())
}

impl Stored for Induced {
    const KIND: Kind = Kind::new("induced", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.classes.write(writer);
        self.stems.write(writer);
        self.endings.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Induced {
            classes: Stored::read(reader)?,
            stems: Stored::read(reader)?,
            endings: Stored::read(reader)?,
        })
    }
}
