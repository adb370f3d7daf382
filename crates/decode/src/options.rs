//! The best translations of a source phrase, with all of their score that needs no context.

use std::f32::consts::LN_10;
use std::ops::Range;

use tolmach_lm::{LanguageModel, State};
use tolmach_phrase::{Entries, Entry};

use crate::features::{dot, finite};
use crate::{Decoder, Origin};

/// How many entries ahead the language model is fetched.
const LOOKAHEAD: usize = 4;

/// A word of a [`Choice`].
#[derive(Clone, Copy)]
pub(crate) struct TargetWord {
    /// Its id in the phrase table. A copied word has none that means anything.
    pub id: u32,
    /// Its id in the language model.
    pub lm: u32,
    /// The language model's log10 of the words after it, given nothing before the phrase.
    rest: f32,
}

/// One translation option.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    /// The weighted score of the features that need no context.
    pub score: f32,
    /// By orientation: the weighted reordering score for its own, and for that of the next phrase.
    pub backward: [f32; 4],
    pub forward: [f32; 4],
    pub best_forward: f32,
    /// A copy of the first word, which is all that most extensions need. `None` if it has no words.
    pub first: Option<TargetWord>,
    words: Range<u32>,
    /// The language model's state after the phrase on its own.
    state: State,
    /// The language model's log10 of the phrase on its own.
    inside: f32,
    /// `score`, and the weighted guess of the features that need context.
    estimate: f32,
    pub origin: Option<Origin>,
    /// Where its reordering scores, and then its table's scores, are in [`Options::scores`].
    scores: Range<u32>,
}

/// The choices for one source phrase.
#[derive(Default)]
pub(crate) struct Options {
    pub choices: Vec<Choice>,
    words: Vec<TargetWord>,
    scores: Vec<f32>,
    /// For each orientation in turn: every choice's outlook and index, the best first.
    ranked: Vec<(f32, u32)>,
}

#[inline]
pub(crate) fn best_of(values: [f32; 4]) -> f32 {
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    greater(greater(values[0], values[1]), greater(values[2], values[3]))
}

/// An entry or a choice that is being considered, with the part of its score that is quick to work out.
#[derive(Clone, Copy)]
struct Candidate<T> {
    origin: Origin,
    item: T,
    score: f32,
    /// The guess of the stateful features.
    guess: f32,
}

impl Decoder {
    fn penalties(&self, words: usize) -> f32 {
        self.weight(self.layout.phrase_penalty)
            - self.weight(self.layout.word_penalty) * words as f32
    }

    #[inline]
    fn candidate<T>(
        &self,
        origin: Origin,
        item: T,
        scores: impl Iterator<Item = f32>,
        target: impl ExactSizeIterator<Item = u32>,
    ) -> Candidate<T> {
        let table = origin.table as usize;
        let weights = &self.weights.as_slice()[self.layout.translation[table].clone()];
        let score = dot(scores.map(finite), weights) + self.penalties(target.len());
        let spelt = target.map(|id| self.tables.phrases[table].target_words().word(id));
        let guess = if self.stateful.is_empty() {
            0.0
        } else {
            self.stateful_estimate(&spelt.collect::<Vec<_>>())
        };
        Candidate { origin, item, score, guess }
    }

    /// The candidates of one table's entries.
    fn candidates<'a>(
        &self,
        table: usize,
        entries: Entries<'a>,
    ) -> impl ExactSizeIterator<Item = Candidate<Entry<'a>>> {
        entries.enumerate().map(move |(index, entry)| {
            let origin = Origin { table: table as u32, entry: index as u32 };
            self.candidate(origin, entry, entry.scores(), entry.target.iter().copied())
        })
    }

    /// The language model's log10 of each word of an entry, given nothing before it.
    #[inline]
    fn logs(&self, table: u32, target: &[u32]) -> impl Iterator<Item = f32> {
        target.iter().scan(State::default(), move |state, &id| {
            let log10;
            (log10, *state) = self.lm().score(state, self.lm_id(table, id));
            Some(finite(log10))
        })
    }

    /// The candidates of one table with the best estimates, up to the option limit.
    #[inline]
    fn select<T, L: Iterator<Item = f32>>(
        &self,
        table: usize,
        candidates: impl ExactSizeIterator<Item = Candidate<T>>,
        logs: impl Fn(&T) -> L,
    ) -> Vec<Candidate<T>> {
        let limit = self
            .settings
            .option_limit
            .min(*self.tables.option_limits.get(table).unwrap_or(&usize::MAX))
            .max(1);
        if candidates.len() <= limit {
            return candidates.collect();
        }
        let lm_weight = self.weight(self.layout.lm) * LN_10;
        let mut best: Vec<(f32, Candidate<T>)> = Vec::with_capacity(limit + 1);
        for candidate in candidates {
            let worst = if best.len() < limit { f32::NEG_INFINITY } else { best[limit - 1].0 };
            let (mut estimate, mut logs) =
                (candidate.score + candidate.guess, logs(&candidate.item));
            // A log probability can only lower the estimate, so most entries need no query.
            while (estimate > worst || lm_weight < 0.0)
                && let Some(log10) = logs.next()
            {
                estimate += lm_weight * log10;
            }
            if estimate > worst {
                best.insert(
                    best.partition_point(|other| other.0 >= estimate),
                    (estimate, candidate),
                );
                best.truncate(limit);
            }
        }
        best.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

/// Every translation of a source phrase, with all that the weights do not change.
pub(crate) struct Unranked {
    all: Options,
    /// The language model's log10 of each of its words.
    logs: Vec<f32>,
}

impl Unranked {
    /// `found` has the entries of each table that has any.
    pub fn new(decoder: &Decoder, found: Vec<(usize, Entries)>) -> Unranked {
        let candidates: Vec<_> = found
            .into_iter()
            .flat_map(|(table, entries)| decoder.candidates(table, entries))
            .collect();
        let all = Options::new(decoder, &candidates);
        let logs =
            candidates.iter().flat_map(|entry| decoder.logs(entry.origin.table, entry.item.target));
        Unranked { all, logs: logs.collect() }
    }

    pub fn len(&self) -> usize {
        self.all.choices.len()
    }

    /// What [`Options::best`] would give, with no look-up.
    pub fn rank(&self, decoder: &Decoder) -> Options {
        let (all, mut options) = (&self.all, Options::default());
        options.words.reserve_exact(all.words.len());
        options.scores.reserve_exact(all.scores.len());
        let origin = |choice: &Choice| choice.origin.unwrap_or(Origin { table: 0, entry: 0 });
        for choices in all.choices.chunk_by(|a, b| origin(a).table == origin(b).table) {
            let candidates = choices.iter().map(|choice| {
                let scores = all.scores(choice)[decoder.layout.reordering_scores..].iter().copied();
                decoder.candidate(
                    origin(choice),
                    choice,
                    scores,
                    all.words(choice).iter().map(|word| word.id),
                )
            });
            let logs = |choice: &&Choice| {
                self.logs[choice.words.start as usize..choice.words.end as usize].iter().copied()
            };
            let best = decoder.select(origin(&choices[0]).table as usize, candidates, logs);
            options.choices.reserve_exact(best.len());
            for Candidate { item, score, guess, .. } in best {
                let words =
                    options.words.len() as u32..(options.words.len() + item.words.len()) as u32;
                options.words.extend(all.words(item));
                options.scores.extend(all.scores(item));
                options.push(decoder, Choice { words, score, ..item.clone() }, guess);
            }
        }
        options.rank()
    }
}

impl Options {
    /// The one option of a word that has no translation.
    pub fn copy(decoder: &Decoder, word: &str) -> Options {
        let mut options =
            Options { scores: vec![0.0; decoder.layout.reordering_scores], ..Options::default() };
        let score = decoder.penalties(1) + decoder.settings.unknown_penalty;
        options.add(
            decoder,
            [(0, decoder.lm().id(word))].into_iter(),
            [score, decoder.stateful_estimate(&[word])],
            None,
        );
        options.rank()
    }

    /// The best of the entries that each table has `found`.
    pub fn best<'a>(decoder: &Decoder, found: Vec<(usize, Entries<'a>)>) -> Options {
        let mut best = Vec::new();
        for (table, entries) in found {
            let logs = |entry: &Entry<'a>| decoder.logs(table as u32, entry.target);
            best.append(&mut decoder.select(table, decoder.candidates(table, entries), logs));
        }
        Options::new(decoder, &best).rank()
    }

    fn new(decoder: &Decoder, candidates: &[Candidate<Entry>]) -> Options {
        let mut options = Options::default();
        options.choices.reserve_exact(candidates.len());
        options
            .words
            .reserve_exact(candidates.iter().map(|candidate| candidate.item.target.len()).sum());
        options.scores.reserve_exact(
            candidates
                .iter()
                .map(|Candidate { item: entry, .. }| entry.reordering.len() + entry.scores().len())
                .sum(),
        );
        let words = |candidate: &Candidate<Entry>| {
            let table = candidate.origin.table;
            move |&id: &u32| (id, decoder.lm_id(table, id))
        };
        let fetch = |candidate: &Candidate<Entry>| {
            decoder.lm().prefetch_phrase(
                candidate.item.target.iter().map(words(candidate)).map(|(_, lm)| lm),
            )
        };
        candidates.iter().take(LOOKAHEAD).for_each(fetch);
        for (at, candidate) in candidates.iter().enumerate() {
            candidates.get(at + LOOKAHEAD).inspect(|ahead| fetch(ahead));
            let Candidate { origin, item: entry, score, guess } = *candidate;
            options
                .scores
                .extend(entry.reordering.iter().copied().chain(entry.scores()).map(finite));
            options.add(
                decoder,
                entry.target.iter().map(words(candidate)),
                [score, guess],
                Some(origin),
            );
        }
        options
    }

    /// Adds the choice whose scores have just been put at the end of `self.scores`.
    fn add(
        &mut self,
        decoder: &Decoder,
        words: impl Iterator<Item = (u32, u32)>,
        [score, guess]: [f32; 2],
        origin: Option<Origin>,
    ) {
        let (start, mut state) = (self.words.len(), State::default());
        for (id, lm) in words {
            let log10;
            (log10, state) = decoder.lm().score(&state, lm);
            self.words.push(TargetWord { id, lm, rest: finite(log10) });
        }
        let inside = self.words[start..]
            .iter_mut()
            .rev()
            .fold(0.0, |after, word| after + std::mem::replace(&mut word.rest, after));
        let choice = Choice {
            score,
            first: self.words.get(start).copied(),
            words: start as u32..self.words.len() as u32,
            state,
            inside,
            origin,
            ..Choice::default()
        };
        self.push(decoder, choice, guess);
    }

    /// As [`add`](Self::add) for a choice that has its words and its score, and lacks the rest of what
    /// depends on the weights.
    #[inline]
    fn push(&mut self, decoder: &Decoder, choice: Choice, guess: f32) {
        let scores =
            self.choices.last().map_or(0, |last| last.scores.end)..self.scores.len() as u32;
        let weighted = |direction: usize| {
            let weigh = |&(slot, feature): &(usize, usize)| {
                self.scores[scores.start as usize + slot] * decoder.weight(feature)
            };
            decoder
                .layout
                .reordering
                .each_ref()
                .map(|slots| slots[direction].iter().map(weigh).sum())
        };
        let (backward, forward) = (weighted(0), weighted(1));
        self.choices.push(Choice {
            backward,
            forward,
            best_forward: best_of(forward),
            estimate: choice.score
                + guess
                + decoder.weight(decoder.layout.lm) * LN_10 * choice.inside,
            scores,
            ..choice
        });
    }

    fn rank(mut self) -> Options {
        self.ranked.reserve_exact(4 * self.choices.len());
        self.ranked.extend((0..self.choices.len() as u32).map(|index| (0.0, index)));
        for orientation in 0..4 {
            // Each order is much like the one before, and so quick to sort from it.
            let start = orientation * self.choices.len();
            if orientation > 0 {
                self.ranked.extend_from_within(start - self.choices.len()..);
            }
            for (outlook, index) in &mut self.ranked[start..] {
                let choice = &self.choices[*index as usize];
                *outlook = choice.estimate + choice.backward[orientation] + choice.best_forward;
            }
            self.ranked[start..].sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        self
    }

    /// What each choice is likely to add in all in one orientation, and its index, the best first.
    #[inline]
    pub fn ranked(&self, orientation: usize) -> &[(f32, u32)] {
        &self.ranked[orientation * self.choices.len()..][..self.choices.len()]
    }

    #[inline]
    pub fn words(&self, choice: &Choice) -> &[TargetWord] {
        &self.words[choice.words.start as usize..choice.words.end as usize]
    }

    /// A choice's reordering scores, and then its table's scores.
    pub fn scores(&self, choice: &Choice) -> &[f32] {
        &self.scores[choice.scores.start as usize..choice.scores.end as usize]
    }

    /// The language model's log10 of a choice after `state`. `next` becomes the state after it.
    #[inline(always)]
    pub fn in_context(
        &self,
        choice: &Choice,
        state: &State,
        lm: &LanguageModel,
        next: &mut State,
    ) -> f32 {
        let Some(mut word) = choice.first else {
            *next = *state;
            return 0.0;
        };
        let mut total = lm.score_into(state, word.lm, next);
        for seen in 1.. {
            // Once the state has forgotten what came before the phrase, the rest is known already.
            if next.context().len() <= seen {
                *next = choice.state;
                return finite(total + word.rest);
            }
            let Some(&following) = self.words(choice).get(seen) else { break };
            word = following;
            let log10;
            (log10, *next) = lm.score(next, word.lm);
            total += log10;
        }
        finite(total)
    }
}
