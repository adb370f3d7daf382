//! Sentences as one flat array of word ids.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;
use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::{Tokenizer, Vocabulary, WordId};

/// Follows each sentence in [`Text::words`].
pub const END: WordId = WordId::MAX;

const SENTENCES_PER_JOB: usize = 8192;
/// Positions are 32 bits wide, with room for the sentence marks that a language model adds.
const MOST_POSITIONS: usize = u32::MAX as usize / 3 * 2;

/// A text with too many words to number.
#[derive(Debug, thiserror::Error)]
#[error("the text is too large: one side of a corpus can hold about 2.5 billion words")]
pub struct TooLarge;

/// Sentences of word ids. The more frequent a word, the lower its id.
#[derive(Clone, Debug)]
pub struct Text {
    vocabulary: Vocabulary,
    words: Array<WordId>,
    /// Where each sentence starts in `words`, and where the last one's [`END`] ends.
    starts: Array<u32>,
}

/// Numbers strings in the order in which they first come.
#[derive(Default)]
struct Interner {
    hasher: DefaultHashBuilder,
    ids: HashTable<WordId>,
    text: String,
    spans: Vec<Range<usize>>,
    counts: Vec<u64>,
}

impl Interner {
    fn word(&self, id: usize) -> &str {
        &self.text[self.spans[id].clone()]
    }

    #[inline]
    fn add(&mut self, word: &str, count: u64) -> WordId {
        let Interner { hasher, ids, text, spans, counts } = self;
        let bytes = |id: &WordId| &text.as_bytes()[spans[*id as usize].clone()];
        let hash = hasher.hash_one(word.as_bytes());
        let entry =
            ids.entry(hash, |id| bytes(id) == word.as_bytes(), |id| hasher.hash_one(bytes(id)));
        let id = *entry.or_insert(spans.len() as WordId).get();
        if id as usize == spans.len() {
            spans.push(text.len()..text.len() + word.len());
            text.push_str(word);
            counts.push(0);
        }
        counts[id as usize] += count;
        id
    }
}

impl Text {
    /// A text of `count` sentences, where `sentence(i, push)` pushes the words of each.
    pub fn collect(
        count: usize,
        sentence: impl Fn(usize, &mut dyn FnMut(&str)) + Sync,
    ) -> Result<Text, TooLarge> {
        let mut parts: Vec<(Interner, Vec<WordId>)> = (0..count.div_ceil(SENTENCES_PER_JOB))
            .into_par_iter()
            .map(|job| {
                let (mut interner, mut words) = (Interner::default(), Vec::new());
                for i in job * SENTENCES_PER_JOB..count.min((job + 1) * SENTENCES_PER_JOB) {
                    sentence(i, &mut |word| words.push(interner.add(word, 1)));
                    words.push(END);
                }
                (interner, words)
            })
            .collect();
        let positions: usize = parts.iter().map(|(_, words)| words.len()).sum();
        if positions + count > MOST_POSITIONS {
            return Err(TooLarge);
        }

        let mut all = Interner::default();
        let merged: Vec<Vec<WordId>> = (parts.iter())
            .map(|(part, _)| {
                (0..part.spans.len()).map(|id| all.add(part.word(id), part.counts[id])).collect()
            })
            .collect();
        let mut by_frequency: Vec<usize> = (0..all.spans.len()).collect();
        by_frequency.sort_by_key(|&id| Reverse(all.counts[id]));
        let mut rank = vec![0; by_frequency.len()];
        for (place, &id) in by_frequency.iter().enumerate() {
            rank[id] = place as WordId;
        }
        parts.par_iter_mut().zip(&merged).for_each(|((_, words), merged)| {
            for word in words.iter_mut().filter(|word| **word != END) {
                *word = rank[merged[*word as usize] as usize];
            }
        });
        let mut words = Vec::with_capacity(positions);
        parts.into_iter().for_each(|(_, part)| words.extend(part));
        Ok(Text::from_ids(Vocabulary::new(by_frequency.iter().map(|&id| all.word(id))), words))
    }

    fn from_ids(vocabulary: Vocabulary, words: Vec<WordId>) -> Text {
        let ends = (1..).zip(&words).filter(|&(_, &word)| word == END).map(|(end, _)| end);
        let starts: Vec<u32> = std::iter::once(0).chain(ends).collect();
        Text { vocabulary, words: words.into(), starts: starts.into() }
    }

    /// Lines that are already tokenised, split at ASCII white space.
    pub fn from_tokens(lines: &[impl AsRef<str> + Sync]) -> Result<Text, TooLarge> {
        Text::collect(lines.len(), |i, push| {
            lines[i].as_ref().split_ascii_whitespace().for_each(push)
        })
    }

    /// Lines of raw text.
    pub fn from_raw(
        lines: &[impl AsRef<str> + Sync],
        tokenizer: &Tokenizer,
    ) -> Result<Text, TooLarge> {
        Text::collect(lines.len(), |i, push| {
            tokenizer.tokenize(lines[i].as_ref()).iter().for_each(|token| push(&token.text));
        })
    }

    /// The sentences of several texts, one after another.
    pub fn concat(texts: &[Text]) -> Result<Text, TooLarge> {
        if let [only] = texts {
            return Ok(only.clone());
        }
        let sentences: Vec<_> =
            texts.iter().flat_map(|text| (0..text.len()).map(move |i| (text, i))).collect();
        Text::collect(sentences.len(), |i, push| {
            let (text, i) = sentences[i];
            text.sentence(i).iter().for_each(|&id| push(text.vocabulary.word(id)));
        })
    }

    /// The sentences with these indices, with the same ids.
    pub fn select(&self, indices: &[usize]) -> Text {
        let mut words = Vec::with_capacity(self.words.len());
        for &i in indices {
            words.extend_from_slice(self.sentence(i));
            words.push(END);
        }
        Text::from_ids(self.vocabulary.clone(), words)
    }

    /// The words behind the ids.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The number of sentences.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is no sentence.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of words in all sentences.
    pub fn word_count(&self) -> usize {
        self.words.len() - self.len()
    }

    /// The number of characters in the words of each sentence.
    pub fn characters(&self) -> Vec<usize> {
        let of_word: Vec<usize> = self.vocabulary.iter().map(|word| word.chars().count()).collect();
        self.sentences()
            .map(|words| words.iter().map(|&word| of_word[word as usize]).sum())
            .collect()
    }

    /// Every word by its position, with [`END`] after each sentence.
    pub fn words(&self) -> &[WordId] {
        &self.words
    }

    /// The positions of the words of sentence `i`.
    #[inline]
    pub fn span(&self, i: usize) -> Range<usize> {
        self.starts[i] as usize..self.starts[i + 1] as usize - 1
    }

    /// The words of sentence `i`.
    #[inline]
    pub fn sentence(&self, i: usize) -> &[WordId] {
        &self.words[self.span(i)]
    }

    /// Every sentence, in order.
    pub fn sentences(&self) -> impl ExactSizeIterator<Item = &[WordId]> {
        (0..self.len()).map(|i| self.sentence(i))
    }
}

impl Stored for Text {
    const KIND: Kind = Kind::new("text", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.vocabulary.write(writer);
        writer.array(&self.words);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let vocabulary = Vocabulary::read(reader)?;
        // Training reads every word many times over, so checking each once costs nothing.
        let words: Array<WordId> = reader.array()?;
        let valid = |&word: &WordId| word == END || (word as usize) < vocabulary.len();
        if !words.iter().all(valid) || words.last().is_some_and(|&last| last != END) {
            return Err(reader.damaged("it has a word outside its vocabulary"));
        }
        Ok(Text::from_ids(vocabulary, words.to_vec()))
    }
}
