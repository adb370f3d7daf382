//! Queries: a state and a word give a score and a state.

use tolmach_corpus::{Vocabulary, WordId};
use tolmach_store::{Array, Kind, Reader, Stored, Writer, prefetch};

use crate::MAX_ORDER;
use crate::table::{Bucket, Entry, Keys, Level, build, extend, home};

const MAX_CONTEXT: usize = MAX_ORDER - 1;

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

/// The fewest past words that can still affect a score. Equal states score every future alike.
/// The default is the empty context.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// The latest first, and zero past `length`.
    words: [WordId; MAX_CONTEXT],
    /// The back-off weight and the filter of each context, shortest first.
    backoffs: [f32; MAX_CONTEXT],
    followers: [u16; MAX_CONTEXT],
    length: u32,
}

impl State {
    /// The words that it remembers, the latest first.
    #[inline]
    pub fn context(&self) -> &[WordId] {
        &self.words[..self.length as usize]
    }
}

impl PartialEq for State {
    #[inline]
    fn eq(&self, other: &State) -> bool {
        self.length == other.length && self.words == other.words
    }
}

impl Eq for State {}

impl std::hash::Hash for State {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        for &[newer, older] in self.words.as_chunks().0 {
            hasher.write_u64(u64::from(newer) << 32 | u64::from(older));
        }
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

/// A back-off n-gram model. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct LanguageModel {
    vocabulary: Vocabulary,
    counts: Vec<u64>,
    unigrams: Array<Entry>,
    /// From bigrams up.
    tables: Vec<Array<Bucket>>,
    marks: Marks,
    keys: Keys,
}

impl LanguageModel {
    pub(crate) fn new(vocabulary: Vocabulary, levels: &[Level]) -> Self {
        let (unigrams, tables) = build(levels);
        let counts = levels.iter().map(|level| level.probabilities.len() as u64).collect();
        Self::from_parts(vocabulary, counts, unigrams, tables)
    }

    fn from_parts(
        vocabulary: Vocabulary,
        counts: Vec<u64>,
        unigrams: Array<Entry>,
        tables: Vec<Array<Bucket>>,
    ) -> Self {
        let keys = Keys::new(unigrams.len(), tables.iter().map(|table| table.len()));
        LanguageModel {
            marks: Marks::after(&vocabulary),
            vocabulary,
            counts,
            unigrams,
            tables,
            keys,
        }
    }

    /// The length of the longest n-grams.
    pub fn order(&self) -> usize {
        self.tables.len() + 1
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
        let (follower, mut hash) = (self.keys.follower(word), extend(0, word));
        for (n, table) in self.tables.iter().take(2).enumerate() {
            if state.followers[n] & follower == 0 {
                break;
            }
            hash = extend(hash, state.words[n]);
            prefetch(table, home(hash, table.len()));
        }
    }

    /// The log10 probability of `word` in `state`, and the state after it.
    #[inline]
    pub fn score(&self, state: &State, word: WordId) -> (f32, State) {
        let word = if word as usize >= self.unigrams.len() { self.marks.unknown } else { word };
        let mut entry = self.unigrams[word as usize];
        let (follower, mut hash, mut slot) =
            (self.keys.follower(word), extend(0, word), word as usize);
        let mut next = State::default();
        // The number of context words in the longest n-gram found, and that n-gram's first word.
        let (mut matched, mut first) = (0, word);
        while matched < MAX_CONTEXT {
            if entry.followers != 0 {
                next.words[matched] = first;
                next.backoffs[matched] = entry.backoff;
                next.followers[matched] = entry.followers as u16;
                next.length = matched as u32 + 1;
            }
            if state.followers[matched] & follower == 0 {
                break;
            }
            let Some(table) = self.tables.get(matched) else { break };
            first = state.words[matched];
            hash = extend(hash, first);
            let Some(longer) = self.keys.find(table, hash, slot, first) else { break };
            (slot, entry) = longer;
            matched += 1;
        }
        let unmatched = state.backoffs.iter().take(state.length as usize).skip(matched);
        (unmatched.fold(entry.probability, |sum, backoff| sum + backoff), next)
    }

    /// The score of a whole sentence.
    pub fn score_sentence<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> SentenceScore {
        let ids: Vec<WordId> =
            words.into_iter().map(|word| self.id(word)).chain([self.end()]).collect();
        // Every n-gram's bucket is known from the words alone, so the cache misses can overlap.
        for (at, &word) in ids.iter().enumerate() {
            let mut hash = extend(0, word);
            let context = ids[..at].iter().rev().chain([&self.marks.start]);
            for (table, &first) in self.tables.iter().zip(context) {
                hash = extend(hash, first);
                prefetch(table, home(hash, table.len()));
            }
        }
        let mut total = SentenceScore { tokens: ids.len(), ..SentenceScore::default() };
        let mut state = self.start();
        for word in ids {
            let log10;
            (log10, state) = self.score(&state, word);
            total.log10 += f64::from(log10);
            if word == self.marks.unknown {
                total.unknown += 1;
                total.unknown_log10 += f64::from(log10);
            }
        }
        total
    }
}

impl Stored for LanguageModel {
    const KIND: Kind = Kind::new("lm", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.counts);
        self.vocabulary.write(writer);
        writer.array(&self.unigrams);
        self.tables.iter().for_each(|table| writer.array(table));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let counts: Vec<u64> = reader.value()?;
        let (vocabulary, unigrams) = (Vocabulary::read(reader)?, reader.array::<Entry>()?);
        if !(1..=MAX_ORDER).contains(&counts.len())
            || unigrams.len() != Marks::after(&vocabulary).words()
        {
            return Err(reader.damaged("its order or its vocabulary is impossible"));
        }
        let tables = counts[1..].iter().map(|_| reader.array()).collect::<Result<_, _>>()?;
        Ok(Self::from_parts(vocabulary, counts, unigrams, tables))
    }
}
