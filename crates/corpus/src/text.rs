//! Sentences as one flat array of word ids.

use std::ops::Range;

use tolmach_store::{Array, Budget, Kind, Reader, Stored, WorkError, Writer, in_memory};

use crate::numbering::{Sentences, number};
use crate::{Lines, Tokenizer, Vocabulary, WordId};

/// Follows each sentence in [`Text::words`].
pub const END: WordId = WordId::MAX;

const SENTENCES_PER_JOB: usize = 8192;

/// Why lines cannot be turned into a [`Text`].
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TextError {
    #[error("the text is too large: one side of a corpus can hold about 4 billion words")]
    TooLarge,
    #[error(transparent)]
    Work(#[from] WorkError),
}

/// Sentences of word ids. The more frequent a word, the lower its id.
#[derive(Clone, Debug)]
pub struct Text {
    vocabulary: Vocabulary,
    words: Array<WordId>,
    /// Where each sentence starts in `words`, and where the last one's [`END`] ends.
    starts: Array<u32>,
}

/// Adds a line's tokens: the tokeniser's, or else those between ASCII white space.
fn add_line(line: &str, tokenizer: Option<&Tokenizer>, sentences: &mut Sentences) {
    match tokenizer {
        Some(tokenizer) => {
            tokenizer.tokenize(line).iter().for_each(|token| sentences.push(&token.text))
        }
        None => line.split_ascii_whitespace().for_each(|word| sentences.push(word)),
    }
    sentences.end();
}

impl Text {
    fn of_jobs(
        jobs: usize,
        budget: &Budget,
        job: impl Fn(usize, &mut Sentences) + Sync,
    ) -> Result<Text, TextError> {
        let (vocabulary, words) = number(jobs, budget, job)?;
        let count = words.iter().filter(|&&word| word == END).count();
        // Positions are 32 bits wide, with room for the sentence marks that a language model adds.
        if words.len() + 2 * count >= u32::MAX as usize {
            return Err(TextError::TooLarge);
        }
        Ok(Text::of_ids(vocabulary, words.into(), count, budget)?)
    }

    fn of_ids(
        vocabulary: Vocabulary,
        words: Array<WordId>,
        count: usize,
        budget: &Budget,
    ) -> Result<Text, WorkError> {
        let mut starts = budget.zeroed(count + 1)?;
        let ends = (1..).zip(&*words).filter(|&(_, &word)| word == END);
        starts[1..].iter_mut().zip(ends).for_each(|(start, (end, _))| *start = end);
        Ok(Text { vocabulary, words, starts: starts.into() })
    }

    /// A text of `count` sentences, where `sentence` adds the one with each index.
    pub(crate) fn collect(
        count: usize,
        budget: &Budget,
        sentence: impl Fn(usize, &mut Sentences) + Sync,
    ) -> Result<Text, TextError> {
        Text::of_jobs(count.div_ceil(SENTENCES_PER_JOB), budget, |job, sentences| {
            (job * SENTENCES_PER_JOB..count.min((job + 1) * SENTENCES_PER_JOB))
                .for_each(|i| sentence(i, sentences))
        })
    }

    /// A text of `count` sentences, where `sentence` gives the words of the one with each index.
    pub fn from_words<W: IntoIterator<Item: AsRef<str>>>(
        count: usize,
        budget: &Budget,
        sentence: impl Fn(usize) -> W + Sync,
    ) -> Result<Text, TextError> {
        Text::collect(count, budget, |i, sentences| {
            sentence(i).into_iter().for_each(|word| sentences.push(word.as_ref()));
            sentences.end();
        })
    }

    /// The same sentences, with each word replaced by what `change` makes of it.
    pub fn map<'a>(
        &'a self,
        budget: &Budget,
        change: impl Fn(&'a str) -> &'a str,
    ) -> Result<Text, TextError> {
        let changed: Vec<&str> = self.vocabulary.iter().map(change).collect();
        Text::from_words(self.len(), budget, |i| {
            self.sentence(i).iter().map(|&id| changed[id as usize])
        })
    }

    /// Lines that are already tokenised, split at ASCII white space.
    pub fn from_tokens(lines: &[impl AsRef<str> + Sync]) -> Result<Text, TextError> {
        Text::collect(lines.len(), &Budget::default(), |i, sentences| {
            add_line(lines[i].as_ref(), None, sentences)
        })
    }

    /// Lines of raw text.
    pub fn from_raw(
        lines: &[impl AsRef<str> + Sync],
        tokenizer: &Tokenizer,
    ) -> Result<Text, TextError> {
        Text::collect(lines.len(), &Budget::default(), |i, sentences| {
            add_line(lines[i].as_ref(), Some(tokenizer), sentences)
        })
    }

    /// The lines of several files, one after another. Without a tokeniser, they are already tokenised.
    pub fn from_files<'a>(
        files: impl IntoIterator<Item = &'a Lines>,
        tokenizer: Option<&Tokenizer>,
        budget: &Budget,
    ) -> Result<Text, TextError> {
        let batches: Vec<&str> = files.into_iter().flat_map(Lines::batches).collect();
        Text::of_jobs(batches.len(), budget, |job, sentences| {
            batches[job].lines().for_each(|line| add_line(line, tokenizer, sentences))
        })
    }

    /// The sentences of several texts, one after another.
    pub fn concat(texts: &[Text], budget: &Budget) -> Result<Text, TextError> {
        if let [only] = texts {
            return Ok(only.clone());
        }
        let jobs: Vec<(&Text, usize)> = (texts.iter())
            .flat_map(|text| (0..text.len()).step_by(SENTENCES_PER_JOB).map(move |i| (text, i)))
            .collect();
        Text::of_jobs(jobs.len(), budget, |job, sentences| {
            let (text, first) = jobs[job];
            for i in first..text.len().min(first + SENTENCES_PER_JOB) {
                text.sentence(i).iter().for_each(|&id| sentences.push(text.vocabulary.word(id)));
                sentences.end();
            }
        })
    }

    /// The sentences with these indices, with the same ids.
    pub fn select(&self, indices: &[usize]) -> Text {
        in_memory(|budget| self.select_within(indices.iter().copied(), budget))
    }

    /// As [`select`](Self::select), within a budget.
    pub fn select_within(
        &self,
        indices: impl Iterator<Item = usize> + Clone,
        budget: &Budget,
    ) -> Result<Text, WorkError> {
        let mut words = budget.zeroed(indices.clone().map(|i| self.span(i).len() + 1).sum())?;
        let (mut filled, mut count) = (0, 0);
        for span in indices.map(|i| self.span(i)) {
            words[filled..=filled + span.len()].copy_from_slice(&self.words[span.start..=span.end]);
            (filled, count) = (filled + span.len() + 1, count + 1);
        }
        Text::of_ids(self.vocabulary.clone(), words.into(), count, budget)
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

    /// The same, as strings.
    pub fn spell(&self, i: usize) -> Vec<&str> {
        self.sentence(i).iter().map(|&id| self.vocabulary.word(id)).collect()
    }

    /// How often each word occurs, by its id.
    pub fn counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.vocabulary.len()];
        self.words.iter().filter(|&&word| word != END).for_each(|&word| counts[word as usize] += 1);
        counts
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
        writer.array(&self.starts);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let vocabulary = Vocabulary::read(reader)?;
        // Training reads every word many times over, so checking each once costs nothing.
        let (words, starts): (Array<WordId>, Array<u32>) = (reader.array()?, reader.array()?);
        let is_sentence = |&[start, end]: &[u32; 2]| {
            let sentence = words.get(start as usize..end as usize).and_then(<[_]>::split_last);
            sentence.is_some_and(|(&last, words)| {
                last == END && words.iter().max().is_none_or(|&id| (id as usize) < vocabulary.len())
            })
        };
        let spans_all = starts.first() == Some(&0) && starts.last() == Some(&(words.len() as u32));
        if !spans_all || !starts.array_windows().all(is_sentence) {
            return Err(reader.damaged("its sentences do not fit its words or its vocabulary"));
        }
        Ok(Text { vocabulary, words, starts })
    }
}
