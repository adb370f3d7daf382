//! From the subwords that a search chose to words.

use crate::lanes::add_scaled;
use crate::lexicon::{Lexicon, SLOTS, Source, as_slot};

/// One translation of a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hypothesis {
    /// Its words.
    pub words: Vec<String>,
    /// For each of them, the index of the source word that it is an unchanged copy of, if it is one.
    pub copied: Vec<Option<usize>>,
    /// Its subwords, without the end mark.
    pub ids: Vec<u32>,
    /// Natural, of its subwords and the end mark.
    pub log_probability: f32,
    /// How many of those there are.
    pub length: usize,
    /// For each word, the share of its attention that each source word got.
    pub attention: Vec<Vec<f32>>,
}

impl Hypothesis {
    /// The mean log probability of a subword, by which hypotheses are ranked.
    pub fn score(&self) -> f32 {
        self.log_probability / self.length.max(1) as f32
    }
}

impl Hypothesis {
    /// Gives it the words of its ids. `attention` has a row over the source's ids for each, if it is wanted.
    pub(super) fn spell(
        &mut self,
        lexicon: &Lexicon,
        (words, source): (&[&str], &Source),
        attention: Option<Vec<&[f32]>>,
    ) {
        let looked_at = if attention.is_some() { words.len() } else { 0 };
        // The bytes of each word, what it copies, and its attention.
        let mut found: Vec<(Vec<u8>, Option<usize>, Vec<f32>)> = Vec::new();
        let copy = |at: usize| {
            (words[at].into(), Some(at), (0..looked_at).map(|own| f32::from(own == at)).collect())
        };
        let mut literals: [_; SLOTS] =
            std::array::from_fn(|slot| source.literals.iter().skip(slot).step_by(SLOTS).cloned());
        for (index, &id) in self.ids.iter().enumerate() {
            if let Some(slot) = as_slot(id) {
                found.extend(literals[slot].next().into_iter().flatten().map(copy));
                continue;
            }
            let piece = lexicon.piece(id);
            if piece.starts_with(b" ") || found.last().is_none_or(|last| last.1.is_some()) {
                found.push((Vec::new(), None, vec![0.0; looked_at]));
            }
            let (bytes, _, shares) = found.last_mut().expect("one has just been added");
            bytes.extend(piece.strip_prefix(b" ").unwrap_or(piece));
            for (word, &weight) in
                source.words.iter().zip(attention.iter().flat_map(|rows| rows[index]))
            {
                word.iter().for_each(|&word| shares[word] += weight);
            }
        }
        // What a translation that was cut short, or never begun, still owes.
        let mut owed = Vec::from_iter(literals.into_iter().flatten().flatten());
        owed.sort_unstable();
        found.extend(owed.into_iter().map(copy));
        for (bytes, copied, shares) in found {
            // A character's bytes can come in the wrong order, and are then no text.
            let word = String::from_iter(bytes.utf8_chunks().map(|chunk| chunk.valid()));
            if !word.is_empty() {
                self.words.push(word);
                self.copied.push(copied);
                if attention.is_some() {
                    let share = shares.iter().sum::<f32>().max(1e-30).recip();
                    add_scaled(self.attention.push_mut(vec![0.0; looked_at]), &shares, share);
                }
            }
        }
    }
}
