//! The words of one side that a network knows, and the pieces that their embeddings are summed from.

use hashbrown::HashMap;
use tolmach_corpus::{Numbering, Text, Vocabulary};

/// What lies beyond a sentence, and what is not known.
pub(crate) const EDGE: u16 = 0;
pub(crate) const UNKNOWN: u16 = 1;
const MOST_WORDS: usize = 24_000;
const MOST_ENDINGS: usize = 1500;
/// A rarer word goes by its ending.
const FEWEST: u32 = 2;
/// So many of the commonest words have nothing to learn from words like them.
const COMMON: usize = 200;
const STEM: usize = 4;

/// No token has a space.
fn ending(word: &str) -> String {
    let start = word.char_indices().nth_back(1).map_or(0, |(at, _)| at);
    match word.chars().next() {
        Some(first) if first.is_numeric() => " 0".to_owned(),
        Some(first) if first.is_uppercase() => format!(" A{}", &word[start..]),
        _ => format!(" -{}", &word[start..]),
    }
}

pub(crate) fn id(known: &Vocabulary, word: &str) -> u16 {
    let found = known.id(word).or_else(|| known.id(&ending(word)));
    found.and_then(|id| id.try_into().ok()).unwrap_or(UNKNOWN)
}

pub(crate) struct Words {
    pub known: Vocabulary,
    /// For each id: itself, and for most words its ending and its stem.
    pub pieces: Vec<Vec<u32>>,
    pub piece_count: usize,
}

impl Words {
    pub fn new(text: &Text) -> Words {
        let commonest = |mut counted: Vec<(&str, u32)>, most: usize| {
            counted.sort_unstable_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
            let kept = counted.into_iter().take_while(|own| own.1 >= FEWEST).take(most);
            Vec::from_iter(kept.map(|own| own.0.to_owned()))
        };
        let mut endings = HashMap::new();
        text.vocabulary().iter().for_each(|word| *endings.entry(ending(word)).or_default() += 1);
        let endings =
            commonest(endings.iter().map(|(own, &count)| (&**own, count)).collect(), MOST_ENDINGS);
        let words = commonest(text.vocabulary().iter().zip(text.counts()).collect(), MOST_WORDS);
        let known = Vocabulary::new(
            [" edge", " unknown"].into_iter().chain(endings.iter().chain(&words).map(|own| &**own)),
        );

        let (first, mut stems) = (known.len() - words.len() + COMMON, Numbering::default());
        let pieces = |(index, word): (usize, &str)| {
            let mut pieces = vec![index as u32];
            if index >= first {
                let stem = String::from_iter(word.to_lowercase().chars().take(STEM));
                pieces.extend([
                    id(&known, &ending(word)).into(),
                    known.len() as u32 + stems.number(stem),
                ]);
            }
            pieces
        };
        let pieces = known.iter().enumerate().map(pieces).collect();
        Words { piece_count: known.len() + stems.finish().len(), known, pieces }
    }
}
