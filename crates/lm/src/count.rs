//! The n-grams of a text, with the adjusted counts of Kneser-Ney.

use rayon::prelude::*;
use tolmach_corpus::{END, Suffixes, Text, WordId};

use crate::model::Marks;

/// The n-grams of one order. Unigrams are numbered by word id and have counts alone.
#[derive(Default)]
pub(crate) struct Ngrams {
    /// The first word of each.
    pub first: Vec<WordId>,
    /// The n-gram of the next lower order without the first word.
    pub suffix: Vec<u32>,
    /// The n-gram of the next lower order without the last word.
    pub context: Vec<u32>,
    /// At the highest order or the start of a sentence, how often it occurs. Otherwise, how many
    /// different words come before it.
    pub counts: Vec<u32>,
}

/// The n-grams of each order from 1.
pub(crate) fn count(text: &Text, order: u8, marks: Marks) -> Vec<Ngrams> {
    // With each sentence backwards, sorting groups the n-grams that share their last words.
    let mut words = Vec::with_capacity(text.words().len() + 2 * text.len());
    for sentence in text.sentences() {
        words.push(marks.end);
        words.extend(sentence.iter().rev());
        words.extend([marks.start, END]);
    }
    let suffixes = Suffixes::sort(&words, marks.words(), order);
    let all = 0..suffixes.positions.len();
    let adjusted = |n: u8, ranks: std::ops::Range<usize>| -> u32 {
        let extended = n < order && suffixes.lengths[ranks.start] > n;
        if extended {
            suffixes.shared[ranks].iter().filter(|&&shared| shared <= n).count() as u32
        } else {
            ranks.len() as u32
        }
    };

    let of_order = |n: u8| {
        let mut ngrams = Ngrams::default();
        if n == 1 {
            let count = |word: WordId| {
                Some(suffixes.ranks(word))
                    .filter(|ranks| !ranks.is_empty() && word != marks.start)
                    .map_or(0, |ranks| adjusted(1, ranks))
            };
            ngrams.counts = (0..marks.words() as WordId).map(count).collect();
            return ngrams;
        }
        // The shorter n-gram that ends at each position. A bigram's is the word itself.
        let mut shorter = Vec::new();
        if n > 2 {
            shorter = vec![0; words.len()];
            for (id, ranks) in (0..).zip(suffixes.ngrams(n - 1, all.clone())) {
                suffixes.positions[ranks]
                    .iter()
                    .for_each(|&position| shorter[position as usize] = id);
            }
        }
        let shorter = if n > 2 { &shorter } else { &words };
        let positions: Vec<u32>;
        (positions, ngrams.counts) = suffixes
            .ngrams(n, all.clone())
            .map(|ranks| (suffixes.positions[ranks.start], adjusted(n, ranks)))
            .unzip();
        (ngrams.suffix, ngrams.context) =
            positions.iter().map(|&at| (shorter[at as usize], shorter[at as usize + 1])).unzip();
        ngrams.first =
            positions.iter().map(|&at| words[at as usize + usize::from(n) - 1]).collect();
        ngrams
    };
    (1..=order).into_par_iter().with_max_len(1).map(of_order).collect()
}
