//! Back-off queries for many sentences at once, so that their cache misses overlap.

use std::hint::select_unpredictable;
use std::ops::Range;

use tolmach_corpus::WordId;

use crate::index::{Entry, Found, Index, extend};
use crate::query::unigram;

/// How many look-ups are under way together: few enough that their lines stay in the first cache.
const IN_FLIGHT: usize = 48;

/// Sentences, each from its start mark to its end mark.
pub(crate) struct Batch<'a> {
    pub unigrams: &'a [Entry],
    /// The number of orders above unigrams.
    pub levels: usize,
    pub words: &'a [WordId],
    pub sentences: &'a [Range<usize>],
}

/// A position, and the longest n-gram found that ends there.
#[derive(Clone, Copy)]
struct Match {
    at: usize,
    found: Found,
}

impl Batch<'_> {
    /// The log10 probability of each word, given those before it. That of a start mark is meaningless.
    #[inline(always)]
    pub fn score(&self, index: &impl Index) -> Vec<f32> {
        let mut scores = vec![0.0; self.words.len()];
        let rest = self.score_known_endings(index, &mut scores);
        self.score_by_growing(index, &rest, &mut scores);
        scores
    }

    /// Puts one more word before each n-gram, and keeps those that the model has.
    #[inline(always)]
    fn grow<I: Index>(
        &self,
        index: &I,
        level: usize,
        matches: &mut Vec<Match>,
        locations: &mut Vec<I::Location>,
    ) {
        let first = |at: usize| self.words[at - level - 1];
        let mut kept = 0;

        for start in (0..matches.len()).step_by(IN_FLIGHT) {
            let part = start..matches.len().min(start + IN_FLIGHT);
            for Match { at, found } in &matches[part.clone()] {
                index.prefetch(level, found, first(*at));
            }
            locations.clear();
            for Match { at, found } in &matches[part.clone()] {
                locations.push(index.locate(level, found, first(*at)));
            }
            for (i, &location) in part.zip(&*locations) {
                let Match { at, found } = matches[i];
                if let Some(found) = index.find(level, &found, first(at), location) {
                    matches[kept] = Match { at, found };
                    kept += 1;
                }
            }
        }
        matches.truncate(kept);
    }

    /// Scores each sentence from its end backwards for as long as the model has its n-grams of the
    /// highest order. Each leads to the next, so a word takes one probe. Returns what is left.
    #[inline(always)]
    fn score_known_endings(&self, index: &impl Index, scores: &mut [f32]) -> Vec<Range<usize>> {
        let mut rest = self.sentences.to_vec();
        let Some(top) = self.levels.checked_sub(1) else { return rest };
        let (mut matches, mut locations) = (Vec::new(), Vec::new());
        for sentence in rest.iter().filter(|sentence| sentence.len() > self.levels) {
            let at = sentence.end - 1;
            matches.push(Match { at, found: unigram(self.unigrams, self.words[at]) });
        }
        (0..top).for_each(|level| self.grow(index, level, &mut matches, &mut locations));
        while !matches.is_empty() {
            self.grow(index, top, &mut matches, &mut locations);
            let mut sentences = rest.iter_mut();
            matches.retain_mut(|Match { at, found }| {
                let Some(sentence) = sentences.find(|sentence| sentence.end > *at) else {
                    return false;
                };
                (scores[*at], sentence.end) = (found.entry.probability, *at);
                let Some(slot) = index.context_slot(found) else { return false };
                let hash = self.words[*at - self.levels..*at]
                    .iter()
                    .rfold(0, |hash, &word| extend(hash, word));
                (*at, *found) = (*at - 1, Found { slot, hash, entry: Entry::default() });
                sentence.len() > self.levels
            });
        }
        rest
    }

    /// Scores these spans, each of which starts a sentence. All positions grow by one word together.
    #[inline(always)]
    fn score_by_growing<I: Index>(&self, index: &I, spans: &[Range<usize>], scores: &mut [f32]) {
        let mut matches = Vec::with_capacity(self.words.len());
        // The back-off weights of the contexts that are too long for each position's n-gram.
        let mut backoffs = vec![0.0; self.words.len() + 1];
        let mut is_predicted = vec![false; self.words.len() + 1];
        for span in spans {
            is_predicted[span.start + 1..span.end].fill(true);
            matches.extend(
                span.clone().map(|at| Match { at, found: unigram(self.unigrams, self.words[at]) }),
            );
        }
        let mut locations = Vec::new();
        for level in 0..=self.levels {
            let (mut context, mut kept) =
                (Match { at: usize::MAX - 1, found: Found::default() }, 0);
            for i in 0..matches.len() {
                let Match { at, found } = matches[i];
                let follows = (context.at + 1 == at) & is_predicted[at];
                scores[at] = found.entry.probability;
                // The weights of shorter contexts no longer count.
                backoffs[at] =
                    select_unpredictable(context.at + 1 == at, context.found.entry.backoff, 0.0);
                backoffs[at + 1] += found.entry.backoff;
                let may_grow =
                    context.found.entry.followers as u16 & index.follower(self.words[at]) != 0;
                context = matches[i];
                matches[kept] = context;
                kept += usize::from(follows & may_grow);
            }
            matches.truncate(kept);
            self.grow(index, level, &mut matches, &mut locations);
        }
        for at in spans.iter().flat_map(Range::clone) {
            scores[at] += backoffs[at];
        }
    }
}
