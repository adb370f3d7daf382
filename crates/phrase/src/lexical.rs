//! Lexical weights (Koehn, Och and Marcu 2003), a word at a time.
//!
//! A consistent phrase pair holds all the links of its words. So a word's factor in the lexical
//! weight is the same in every pair that covers it, and is worked out once.

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_corpus::{END, WordId};

use crate::extract::Side;

/// For each position of `side`, the log of its word's mean probability given the words linked to
/// it, or given the empty word. Probabilities are the relative frequencies of links.
pub(crate) fn factors(side: &Side, other: &Side) -> Vec<f32> {
    // An unlinked word is linked to the empty word, for which `END` stands here.
    let given = |position: usize| {
        let links = side.links(position);
        links
            .iter()
            .map(|&at| other.tokens[at as usize].word)
            .chain(links.is_empty().then_some(END))
    };
    let key = |given: WordId, word: WordId| u64::from(given) << 32 | u64::from(word);

    let mut pairs: HashMap<u64, u32> = HashMap::new();
    let mut unlinked = 0;
    for (position, word) in side.words() {
        given(position).for_each(|given| *pairs.entry(key(given, word)).or_default() += 1);
        unlinked += usize::from(side.links(position).is_empty());
    }
    let mut totals = vec![0; other.vocabulary];
    for (position, word) in other.words() {
        totals[word as usize] += other.links(position).len().max(1);
    }
    let factor = |position: usize| {
        let word = side.tokens[position].word;
        if word == END {
            return 0.0;
        }
        let probability = |given: WordId| {
            pairs[&key(given, word)] as f32
                / *totals.get(given as usize).unwrap_or(&unlinked) as f32
        };
        (given(position).map(probability).sum::<f32>() / side.links(position).len().max(1) as f32)
            .ln()
    };
    (0..side.tokens.len()).into_par_iter().map(factor).collect()
}
