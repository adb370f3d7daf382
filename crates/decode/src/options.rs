//! The best translations of a source phrase, with all of their score that needs no context.

use std::f32::consts::LN_10;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;
use tolmach_lm::{LanguageModel, State};
use tolmach_phrase::{Entries, Entry, PhraseTable};

use crate::features::finite;
use crate::lattice::NONE;
use crate::{Decoder, Features, UNKNOWN_PENALTY};

/// Source phrases with fewer entries than this are rare, and quick to rank again.
const WORTH_CACHING: usize = 8;
/// About 200 MB at the default option limit.
const MOST_CACHED: usize = 50_000;

/// A word of a [`Choice`].
#[derive(Clone, Copy)]
pub(crate) struct TargetWord {
    /// Its id in the phrase table, or [`NONE`] for a copied word that is no target word.
    pub id: u32,
    /// Its id in the language model.
    pub lm: u32,
    /// The language model's log10 of the words after it, given nothing before the phrase.
    rest: f32,
}

/// One translation option.
pub(crate) struct Choice {
    /// The weighted score of the features that need no context, without the language model.
    pub score: f32,
    /// The weighted reordering scores towards the previous phrase, and towards the next.
    pub backward: [f32; 3],
    pub forward: [f32; 3],
    words: Range<u32>,
    /// The language model's state after the phrase on its own.
    state: State,
    /// `score`, and the weighted language model score of the phrase on its own.
    estimate: f32,
    pub entry: Option<u32>,
    pub translation: [f32; 4],
    pub reordering: [f32; 6],
}

/// The choices for one source phrase.
#[derive(Default)]
pub(crate) struct Options {
    pub choices: Vec<Choice>,
    words: Vec<TargetWord>,
    /// For each orientation in turn: every choice's outlook and index, the best first.
    ranked: Vec<(f32, u32)>,
}

impl Choice {
    /// What the choice is likely to add in all, if it is placed in this orientation.
    fn outlook(&self, orientation: usize) -> f32 {
        self.estimate + self.backward[orientation] + best_of(self.forward)
    }
}

#[inline]
pub(crate) fn best_of([a, b, c]: [f32; 3]) -> f32 {
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    greater(greater(a, b), c)
}

impl Options {
    /// The one option of a word that has no translation.
    pub fn copy(decoder: &Decoder, word: &str) -> Options {
        let mut options = Options::default();
        let score = decoder.weights.phrase_penalty - decoder.weights.word_penalty + UNKNOWN_PENALTY;
        let id = decoder.phrases.target_words().id(word).unwrap_or(NONE);
        options.add(decoder, [(id, decoder.lm.id(word))].into_iter(), score, None);
        options.rank()
    }

    fn best(decoder: &Decoder, entries: Entries) -> Options {
        let (weights, limit) = (&decoder.weights, decoder.settings.option_limit);
        let context_free = |entry: &Entry| {
            let values = Features {
                translation: entry.scores.map(finite),
                phrase_penalty: 1.0,
                word_penalty: -(entry.target.len() as f32),
                ..Features::default()
            };
            values.dot(weights)
        };
        let lm_id = |&id: &u32| decoder.cache.lm_id(decoder, id);
        // The estimate, the rest of the score, and the entry, of the best so far.
        let mut best: Vec<(f32, f32, u32, Entry)> =
            Vec::with_capacity(entries.len().min(limit) + 1);
        let prune = entries.len() > limit;
        for (index, entry) in (0..).zip(entries) {
            let score = context_free(&entry);
            let worst = if best.len() < limit { f32::NEG_INFINITY } else { best[limit - 1].0 };
            let (mut estimate, mut state) = (score, State::default());
            // A log probability can only lower the estimate, so most entries need no query at all.
            let hopeless = |estimate: f32| estimate <= worst && weights.lm >= 0.0;
            for word in entry.target.iter().filter(|_| prune) {
                if hopeless(estimate) {
                    break;
                }
                let log10;
                (log10, state) = decoder.lm.score(&state, lm_id(word));
                estimate += weights.lm * LN_10 * finite(log10);
            }
            if estimate > worst {
                best.insert(
                    best.partition_point(|other| other.0 >= estimate),
                    (estimate, score, index, entry),
                );
                best.truncate(limit);
            }
        }
        let mut options = Options::default();
        options.choices.reserve_exact(best.len());
        options.words.reserve_exact(best.iter().map(|(.., entry)| entry.target.len()).sum());
        for (_, score, index, entry) in &best {
            options.add(
                decoder,
                entry.target.iter().map(|id| (*id, lm_id(id))),
                *score,
                Some((*index, entry)),
            );
        }
        options.rank()
    }

    fn add(
        &mut self,
        decoder: &Decoder,
        words: impl Iterator<Item = (u32, u32)>,
        score: f32,
        entry: Option<(u32, &Entry)>,
    ) {
        let (start, mut state) = (self.words.len(), State::default());
        for (id, lm) in words {
            let log10;
            (log10, state) = decoder.lm.score(&state, lm);
            self.words.push(TargetWord { id, lm, rest: finite(log10) });
        }
        let inside = self.words[start..]
            .iter_mut()
            .rev()
            .fold(0.0, |after, word| after + std::mem::replace(&mut word.rest, after));
        let reordering = entry.map_or([0.0; 6], |(_, entry)| entry.reordering.map(finite));
        let weighted = |from: usize| {
            std::array::from_fn(|i| reordering[from + i] * decoder.weights.reordering[from + i])
        };
        self.choices.push(Choice {
            score,
            backward: weighted(0),
            forward: weighted(3),
            words: start as u32..self.words.len() as u32,
            state,
            estimate: score + decoder.weights.lm * LN_10 * inside,
            entry: entry.map(|(index, _)| index),
            translation: entry.map_or([0.0; 4], |(_, entry)| entry.scores.map(finite)),
            reordering,
        });
    }

    fn rank(mut self) -> Options {
        self.ranked.reserve_exact(3 * self.choices.len());
        for orientation in 0..3 {
            let start = self.ranked.len();
            self.ranked.extend(
                self.choices
                    .iter()
                    .zip(0..)
                    .map(|(choice, index)| (choice.outlook(orientation), index)),
            );
            self.ranked[start..].sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        self
    }

    /// Each choice's outlook and index in one orientation, the best first.
    #[inline]
    pub fn ranked(&self, orientation: usize) -> &[(f32, u32)] {
        &self.ranked[orientation * self.choices.len()..][..self.choices.len()]
    }

    #[inline]
    pub fn words(&self, choice: &Choice) -> &[TargetWord] {
        &self.words[choice.words.start as usize..choice.words.end as usize]
    }

    /// The language model's log10 of a choice after `state`, and the state after it.
    #[inline]
    pub fn in_context(&self, choice: &Choice, state: &State, lm: &LanguageModel) -> (f32, State) {
        let (mut total, mut state) = (0.0, *state);
        for (seen, word) in (1..).zip(self.words(choice)) {
            let log10;
            (log10, state) = lm.score(&state, word.lm);
            total += log10;
            // Once the state has forgotten what came before the phrase, the rest is known already.
            if state.context().len() <= seen {
                return (finite(total + word.rest), choice.state);
            }
        }
        (finite(total), state)
    }
}

/// What sentences can share. It changes no result.
pub(crate) struct OptionCache {
    /// For each target word, one more than its id in the language model, or 0 until it is needed.
    lm_ids: Vec<AtomicU32>,
    options: RwLock<HashMap<Vec<u32>, Arc<Options>>>,
}

impl OptionCache {
    pub fn new(phrases: &PhraseTable) -> Self {
        OptionCache {
            lm_ids: bytemuck::zeroed_vec(phrases.target_words().len()),
            options: RwLock::default(),
        }
    }

    #[inline]
    fn lm_id(&self, decoder: &Decoder, id: u32) -> u32 {
        let Some(known) = self.lm_ids.get(id as usize) else { return decoder.lm.unknown() };
        known.load(Relaxed).checked_sub(1).unwrap_or_else(|| {
            let lm = decoder.lm.id(decoder.phrases.target_words().word(id));
            known.store(lm.wrapping_add(1), Relaxed);
            lm
        })
    }

    /// The options of a source phrase, if the table has it.
    pub fn options(&self, decoder: &Decoder, source: &[u32]) -> Option<Arc<Options>> {
        if let Some(cached) =
            self.options.read().unwrap_or_else(PoisonError::into_inner).get(source)
        {
            return Some(cached.clone());
        }
        let entries = decoder.phrases.lookup(source);
        let count = Some(entries.len()).filter(|&count| count > 0)?;
        let options = Arc::new(
            Some(Options::best(decoder, entries)).filter(|options| !options.choices.is_empty())?,
        );
        if count >= WORTH_CACHING {
            let mut cache = self.options.write().unwrap_or_else(PoisonError::into_inner);
            if cache.len() == MOST_CACHED {
                cache.clear();
            }
            cache.insert(source.to_vec(), options.clone());
        }
        Some(options)
    }
}
