//! The best translations of a source phrase, with all of their score that needs no context.

use std::f32::consts::LN_10;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;
use tolmach_lm::{LanguageModel, State};
use tolmach_phrase::{Entries, Entry};

use crate::features::{dot, finite};
use crate::{Decoder, Origin, Tables};

/// Source phrases with fewer entries than this are rare, and quick to rank again.
const WORTH_CACHING: usize = 8;
/// The cache starts afresh when it has this many choices, which take about 100 MB.
const MOST_CACHED: usize = 400_000;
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

/// An entry that is being considered, with the part of its score that is quick to work out.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    origin: Origin,
    entry: Entry<'a>,
    score: f32,
    /// The guess of the stateful features.
    guess: f32,
}

impl Decoder {
    fn penalties(&self, words: usize) -> f32 {
        self.weight(self.layout.phrase_penalty)
            - self.weight(self.layout.word_penalty) * words as f32
    }

    /// The entries of one table with the best estimates, up to the option limit.
    fn best_entries<'a>(&self, table: usize, entries: Entries<'a>) -> Vec<Candidate<'a>> {
        let limit = self
            .settings
            .option_limit
            .min(*self.tables.option_limits.get(table).unwrap_or(&usize::MAX))
            .max(1);
        let weights = &self.weights.as_slice()[self.layout.translation[table].clone()];
        let spelt = |entry: &Entry| {
            entry
                .target
                .iter()
                .map(|&id| self.tables.phrases[table].target_words().word(id))
                .collect::<Vec<_>>()
        };
        let few = entries.len() <= limit;
        let candidates = entries.zip(0..).map(|(entry, index)| Candidate {
            origin: Origin { table: table as u32, entry: index },
            score: dot(entry.scores().map(finite), weights) + self.penalties(entry.target.len()),
            guess: if self.stateful.is_empty() {
                0.0
            } else {
                self.stateful_estimate(&spelt(&entry))
            },
            entry,
        });
        if few {
            return candidates.collect();
        }
        let lm_weight = self.weight(self.layout.lm) * LN_10;
        let mut best: Vec<(f32, Candidate)> = Vec::with_capacity(limit + 1);
        for candidate in candidates {
            let worst = if best.len() < limit { f32::NEG_INFINITY } else { best[limit - 1].0 };
            let (mut estimate, mut state) = (candidate.score + candidate.guess, State::default());
            for &id in candidate.entry.target {
                // A log probability can only lower the estimate, so most entries need no query.
                if estimate <= worst && lm_weight >= 0.0 {
                    break;
                }
                let log10;
                (log10, state) = self.lm().score(&state, self.lm_id(table as u32, id));
                estimate += lm_weight * finite(log10);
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

    #[inline]
    fn lm_id(&self, table: u32, id: u32) -> u32 {
        let Some(known) = self.cache.lm_ids[table as usize].get(id as usize) else {
            return self.lm().unknown();
        };
        known.load(Relaxed).checked_sub(1).unwrap_or_else(|| {
            let lm = self.lm().id(self.tables.phrases[table as usize].target_words().word(id));
            known.store(lm.wrapping_add(1), Relaxed);
            lm
        })
    }

    /// The options of a source phrase, if a table has it. `ids` holds its ids in each table in turn.
    pub(crate) fn options(&self, ids: &[u32]) -> Option<Arc<Options>> {
        if let Some(cached) =
            self.cache.options.read().unwrap_or_else(PoisonError::into_inner).0.get(ids)
        {
            return Some(cached.clone());
        }
        let (mut candidates, mut count) = (Vec::new(), 0);
        for (table, (phrases, ids)) in self
            .tables
            .phrases
            .iter()
            .zip(ids.chunks(ids.len() / self.tables.phrases.len()))
            .enumerate()
        {
            let entries = phrases.lookup(ids);
            count += entries.len();
            candidates.append(&mut self.best_entries(table, entries));
        }
        if candidates.is_empty() {
            return None;
        }
        let options = Arc::new(Options::new(self, &candidates));
        if count >= WORTH_CACHING {
            let (cache, size) =
                &mut *self.cache.options.write().unwrap_or_else(PoisonError::into_inner);
            if *size > MOST_CACHED {
                (*cache, *size) = Default::default();
            }
            *size += options.choices.len();
            cache.insert(ids.to_vec(), options.clone());
        }
        Some(options)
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

    fn new(decoder: &Decoder, candidates: &[Candidate]) -> Options {
        let mut options = Options::default();
        options.choices.reserve_exact(candidates.len());
        options
            .words
            .reserve_exact(candidates.iter().map(|candidate| candidate.entry.target.len()).sum());
        options.scores.reserve_exact(
            candidates
                .iter()
                .map(|Candidate { entry, .. }| entry.reordering.len() + entry.scores().len())
                .sum(),
        );
        let words = |candidate: &Candidate<'_>| {
            let table = candidate.origin.table;
            move |&id: &u32| (id, decoder.lm_id(table, id))
        };
        let fetch = |candidate: &Candidate| {
            decoder.lm().prefetch_phrase(
                candidate.entry.target.iter().map(words(candidate)).map(|(_, lm)| lm),
            )
        };
        candidates.iter().take(LOOKAHEAD).for_each(fetch);
        for (at, candidate) in candidates.iter().enumerate() {
            candidates.get(at + LOOKAHEAD).inspect(|ahead| fetch(ahead));
            let Candidate { origin, entry, score, guess } = *candidate;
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
        options.rank()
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
            score,
            backward,
            forward,
            best_forward: best_of(forward),
            first: self.words.get(start).copied(),
            words: start as u32..self.words.len() as u32,
            state,
            estimate: score + guess + decoder.weight(decoder.layout.lm) * LN_10 * inside,
            origin,
            scores,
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

/// Options by the ids of their source phrase, and how many choices they have in all.
type Cached = (HashMap<Vec<u32>, Arc<Options>>, usize);

/// What sentences can share. It changes no result.
pub(crate) struct OptionCache {
    /// For each table's target words: one more than the id in the language model, or 0 until needed.
    lm_ids: Vec<Vec<AtomicU32>>,
    options: RwLock<Cached>,
}

impl OptionCache {
    pub fn new(tables: &Tables) -> Self {
        OptionCache {
            lm_ids: tables
                .phrases
                .iter()
                .map(|table| bytemuck::zeroed_vec(table.target_words().len()))
                .collect(),
            options: RwLock::default(),
        }
    }
}
