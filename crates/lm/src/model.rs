use std::ops::Range;

use multiversion::multiversion;
use tolmach_corpus::{Vocabulary, WordId};
use tolmach_store::{Array, Budget, Kind, Reader, Stored, WorkError, Writer, in_memory};

use crate::batch::Batch;
use crate::index::{Entry, Index, Listed};
use crate::probing::{self, Level, Probing};
use crate::trie::Trie;
use crate::{MAX_ORDER, State, query};

/// The ids of the three marks. They follow the vocabulary and have no spelling, so that `<s>` in a
/// text is a word like any other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    pub unknown: WordId,
    pub start: WordId,
    pub end: WordId,
}

impl Marks {
    pub fn after(vocabulary: &Vocabulary) -> Marks {
        let unknown = vocabulary.len() as WordId;
        Marks { unknown, start: unknown + 1, end: unknown + 2 }
    }

    /// The number of ids, the marks included.
    pub fn words(self) -> usize {
        self.end as usize + 1
    }
}

/// The score of a sentence, with its end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SentenceScore {
    /// The log10 of its probability.
    pub log10: f64,
    /// The number of its words, and one for its end.
    pub tokens: usize,
    /// How many of its words the model does not know.
    pub unknown: usize,
    /// The part of `log10` that is due to those.
    pub unknown_log10: f64,
}

impl SentenceScore {
    /// Adds the score of another sentence.
    pub fn add(&mut self, other: &SentenceScore) {
        self.log10 += other.log10;
        self.tokens += other.tokens;
        self.unknown += other.unknown;
        self.unknown_log10 += other.unknown_log10;
    }

    /// The perplexity of all tokens.
    pub fn perplexity(&self) -> f64 {
        10f64.powf(-self.log10 / self.tokens as f64)
    }

    /// The perplexity of the known tokens.
    pub fn perplexity_of_known(&self) -> f64 {
        10f64.powf((self.unknown_log10 - self.log10) / (self.tokens - self.unknown) as f64)
    }
}

#[derive(Clone, Debug)]
enum Layout {
    Exact(Probing),
    Compact(Trie),
}

/// A back-off n-gram model. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct LanguageModel {
    vocabulary: Vocabulary,
    counts: Vec<u64>,
    unigrams: Array<Entry>,
    layout: Layout,
    marks: Marks,
}

impl LanguageModel {
    pub(crate) fn new(
        vocabulary: Vocabulary,
        levels: Vec<Level>,
        budget: &Budget,
    ) -> Result<Self, WorkError> {
        let (unigrams, tables) = probing::build(&levels, budget)?;
        let counts = levels.iter().map(|level| level.probabilities.len() as u64).collect();
        Ok(LanguageModel {
            marks: Marks::after(&vocabulary),
            vocabulary,
            counts,
            unigrams,
            layout: Layout::Exact(tables),
        })
    }

    /// The same n-grams in about a fifth of the space, with scores of eight bits and slower queries.
    pub fn to_compact(&self) -> LanguageModel {
        in_memory(|budget| self.to_compact_within(budget))
    }

    /// As [`to_compact`](Self::to_compact), within a budget.
    pub fn to_compact_within(&self, budget: &Budget) -> Result<LanguageModel, WorkError> {
        let trie = Trie::new(self.list(budget)?, self.unigrams.len(), budget)?;
        Ok(LanguageModel { layout: Layout::Compact(trie), ..self.clone() })
    }

    /// Whether its scores are rounded to eight bits.
    pub fn is_compact(&self) -> bool {
        matches!(self.layout, Layout::Compact(_))
    }

    /// The same model, with words that Moses's tokeniser escaped spelt as they are written.
    pub fn unescaped(self) -> LanguageModel {
        LanguageModel { vocabulary: self.vocabulary.unescaped(), ..self }
    }

    pub(crate) fn unigrams(&self) -> &[Entry] {
        &self.unigrams
    }

    /// The n-grams from bigrams up.
    pub(crate) fn list(&self, budget: &Budget) -> Result<Vec<Listed>, WorkError> {
        match &self.layout {
            Layout::Exact(index) => index.list(self.order() - 1, self.unigrams.len(), budget),
            Layout::Compact(index) => index.list(self.order() - 1, self.unigrams.len(), budget),
        }
    }

    /// The length of the longest n-grams.
    pub fn order(&self) -> usize {
        self.counts.len()
    }

    /// The number of n-grams of each order. Unigrams include the three marks.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The words that the model knows.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The id of `word`, or else [`unknown`](Self::unknown).
    #[inline]
    pub fn id(&self, word: &str) -> WordId {
        self.vocabulary.id(word).unwrap_or(self.marks.unknown)
    }

    /// The id that stands for every unknown word.
    pub fn unknown(&self) -> WordId {
        self.marks.unknown
    }

    /// The id of the end of a sentence.
    pub fn end(&self) -> WordId {
        self.marks.end
    }

    /// The state at the start of a sentence.
    pub fn start(&self) -> State {
        self.score(&State::default(), self.marks.start).1
    }

    /// Starts loading what [`score`](Self::score) will read first.
    #[inline]
    pub fn prefetch(&self, state: &State, word: WordId) {
        match &self.layout {
            Layout::Exact(index) => query::prefetch(index, state, word),
            Layout::Compact(index) => query::prefetch(index, state, word),
        }
    }

    /// Starts loading the n-grams of a phrase that is about to be scored without context.
    #[inline]
    pub fn prefetch_phrase(&self, words: impl Iterator<Item = WordId>) {
        if let Layout::Exact(index) = &self.layout {
            query::prefetch_phrase(index, words);
        }
    }

    /// The log10 probability of `word` in `state`, and the state after it.
    #[inline]
    pub fn score(&self, state: &State, word: WordId) -> (f32, State) {
        let mut next = State::default();
        (self.score_into(state, word, &mut next), next)
    }

    /// As [`score`](Self::score), for a caller that has a place for the next state and would not
    /// have it copied there.
    #[inline(always)]
    pub fn score_into(&self, state: &State, word: WordId, next: &mut State) -> f32 {
        let word = if word as usize >= self.unigrams.len() { self.marks.unknown } else { word };
        match &self.layout {
            Layout::Exact(index) => query::score(index, &self.unigrams, state, word, next),
            Layout::Compact(index) => score_compact(index, &self.unigrams, state, word, next),
        }
    }

    /// The score of a whole sentence.
    pub fn score_sentence<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> SentenceScore {
        self.score_ids([self.vocabulary.ids(words)])[0]
    }

    /// The score of each line, split at ASCII white space. A few thousand at a time are fastest.
    pub fn score_lines(&self, lines: &[&str]) -> Vec<SentenceScore> {
        self.score_ids(lines.iter().map(|line| self.vocabulary.ids_of_line(line)))
    }

    fn score_ids(
        &self,
        sentences: impl IntoIterator<Item = impl Iterator<Item = Option<WordId>>>,
    ) -> Vec<SentenceScore> {
        let Marks { unknown, start, end } = self.marks;
        let (mut words, mut spans) = (Vec::with_capacity(64), Vec::new());
        for sentence in sentences {
            let from = words.len();
            words.push(start);
            words.extend(sentence.map(|id| id.unwrap_or(unknown)));
            words.push(end);
            spans.push(from..words.len());
        }
        let batch = Batch {
            unigrams: &self.unigrams,
            levels: self.order() - 1,
            words: &words,
            sentences: &spans,
        };
        let scores = score_batch(&self.layout, &batch);
        let total = |span: &Range<usize>| {
            let mut total = SentenceScore { tokens: span.len() - 1, ..SentenceScore::default() };
            for (&word, &log10) in words[span.clone()].iter().zip(&scores[span.clone()]).skip(1) {
                total.log10 += f64::from(log10);
                if word == unknown {
                    total.unknown += 1;
                    total.unknown_log10 += f64::from(log10);
                }
            }
            total
        };
        spans.iter().map(total).collect()
    }
}

// The compact layout counts bits, which the oldest x86-64 processors have no instruction for.
#[multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn score_compact(
    index: &Trie,
    unigrams: &[Entry],
    state: &State,
    word: WordId,
    next: &mut State,
) -> f32 {
    query::score(index, unigrams, state, word, next)
}

#[multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn score_batch(layout: &Layout, batch: &Batch) -> Vec<f32> {
    match layout {
        Layout::Exact(index) => batch.score(index),
        Layout::Compact(index) => batch.score(index),
    }
}

impl Stored for LanguageModel {
    const KIND: Kind = Kind::new("lm", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.counts, self.is_compact()));
        self.vocabulary.write(writer);
        writer.array(&self.unigrams);
        match &self.layout {
            Layout::Exact(index) => index.write(writer),
            Layout::Compact(index) => index.write(writer),
        }
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (counts, is_compact): (Vec<u64>, bool) = reader.value()?;
        let (vocabulary, unigrams) = (Vocabulary::read(reader)?, reader.array::<Entry>()?);
        let marks = Marks::after(&vocabulary);
        if !(1..=MAX_ORDER).contains(&counts.len()) || unigrams.len() != marks.words() {
            return Err(reader.damaged("its order or its vocabulary is impossible"));
        }
        let (levels, words) = (counts.len() - 1, marks.words());
        let layout = if is_compact {
            Layout::Compact(Trie::read(reader, levels, words)?)
        } else {
            Layout::Exact(Probing::read(reader, levels, words)?)
        };
        Ok(LanguageModel { vocabulary, counts, unigrams, layout, marks })
    }
}
