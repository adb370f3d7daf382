//! Back-off queries a word at a time, over either layout.

use tolmach_corpus::WordId;

use crate::MAX_ORDER;
use crate::index::{Entry, Found, Index, extend};

const MAX_CONTEXT: usize = MAX_ORDER - 1;

/// The fewest past words that can still affect a score. Equal states score every future alike.
/// The default is the empty context.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// The latest first, and zero past `length`.
    words: [WordId; MAX_CONTEXT],
    /// The back-off weight and the filter of each context, shortest first, and zero past `length`.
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

#[inline(always)]
pub(crate) fn unigram(unigrams: &[Entry], word: WordId) -> Found {
    Found { slot: word as usize, hash: extend(0, word), entry: unigrams[word as usize] }
}

/// Starts loading the bigram that [`score`] will ask for, and the trigram where its place is known.
#[inline(always)]
pub(crate) fn prefetch<I: Index>(index: &I, state: &State, word: WordId) {
    let mut suffix = Found { slot: word as usize, hash: extend(0, word), entry: Entry::default() };
    for level in 0..I::FORESEEN {
        if state.followers[level] & index.follower(word) == 0 {
            break;
        }
        index.prefetch(level, &suffix, state.words[level]);
        suffix.hash = extend(suffix.hash, state.words[level]);
    }
}

/// Starts loading the bigrams and trigrams inside a phrase.
#[inline(always)]
pub(crate) fn prefetch_phrase(index: &impl Index, words: impl Iterator<Item = WordId>) {
    let mut state = State::default();
    for word in words {
        prefetch(index, &state, word);
        state.words[..2].rotate_right(1);
        state.followers[1] = state.followers[0];
        (state.words[0], state.followers[0]) = (word, u16::MAX);
    }
}

/// The log10 probability of `word` in `state`. `next` becomes the state after it.
#[inline(always)]
pub(crate) fn score(
    index: &impl Index,
    unigrams: &[Entry],
    state: &State,
    word: WordId,
    next: &mut State,
) -> f32 {
    let (follower, mut found) = (index.follower(word), unigram(unigrams, word));
    *next = State::default();
    // The number of context words in the longest n-gram found, and that n-gram's first word.
    let (mut matched, mut first) = (0, word);
    while matched < MAX_CONTEXT {
        if found.entry.followers != 0 {
            next.words[matched] = first;
            next.backoffs[matched] = found.entry.backoff;
            next.followers[matched] = found.entry.followers as u16;
            next.length = matched as u32 + 1;
        }
        if state.followers[matched] & follower == 0 {
            break;
        }
        first = state.words[matched];
        let Some(longer) = index.find(matched, &found, first, index.locate(matched, &found, first))
        else {
            break;
        };
        found = longer;
        matched += 1;
    }
    // All six are added, with zeros for the matched ones, since a loop's end would be mispredicted.
    let unmatched = |level: usize| if level < matched { 0.0 } else { state.backoffs[level] };
    (0..MAX_CONTEXT).fold(found.entry.probability, |sum, level| sum + unmatched(level))
}
