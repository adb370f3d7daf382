//! Telling when two sentences are the same words, whatever their side, case and punctuation.

use hashbrown::HashMap;
use tolmach_corpus::Text;

use crate::backoff::lowercase;
use crate::forms::{Sides, is_punctuation};

/// A pair is untranslated if its sides share this much of their words.
const COPIED: f32 = 0.9;

pub(crate) struct Copies<'a> {
    texts: Sides<&'a Text>,
    /// For each word but punctuation: a number that both sides share, and whether it has a letter.
    words: Sides<Vec<Option<(usize, bool)>>>,
}

impl<'a> Copies<'a> {
    pub fn new(texts: Sides<&'a Text>) -> Copies<'a> {
        let mut numbers = HashMap::new();
        let words = texts.map(|text| {
            let number = |word: &'a str| {
                let next = numbers.len();
                (!is_punctuation(word)).then(|| {
                    (
                        *numbers.entry(lowercase(word)).or_insert(next),
                        word.contains(char::is_alphabetic),
                    )
                })
            };
            text.vocabulary().iter().map(number).collect()
        });
        Copies { texts, words }
    }

    /// The words of a sentence.
    pub fn words(&self, side: usize, sentence: usize) -> impl Iterator<Item = (usize, bool)> {
        self.texts[side]
            .sentence(sentence)
            .iter()
            .filter_map(move |&id| self.words[side][id as usize])
    }

    /// Whether a source and a target sentence have nearly the same words. Numbers do not count.
    pub fn is_untranslated(&self, sentences: Sides<usize>) -> bool {
        let [source, target] = [0, 1].map(|side| {
            let mut words: Vec<usize> = self
                .words(side, sentences[side])
                .filter_map(|(word, has_letter)| has_letter.then_some(word))
                .collect();
            words.sort_unstable();
            words
        });
        let mut rest = target.iter().peekable();
        let is_copied = |word: &&usize| {
            while rest.next_if(|other| other < word).is_some() {}
            rest.next_if_eq(word).is_some()
        };
        let copied = source.iter().filter(is_copied).count();
        copied > 0 && copied as f32 >= COPIED * source.len().max(target.len()) as f32
    }
}
