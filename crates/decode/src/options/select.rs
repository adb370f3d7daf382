//! Choosing the options of a source phrase among a table's entries.

use std::f32::consts::LN_10;

use tolmach_lm::State;
use tolmach_phrase::{Entries, Entry};

use crate::features::{dot, finite};
use crate::{Decoder, Origin};

/// An entry or a choice that is being considered, with the part of its score that is quick to work out.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    pub origin: Origin,
    pub item: T,
    pub score: f32,
    /// The guess of the stateful features.
    pub guess: f32,
}

impl Decoder {
    pub(super) fn penalties(&self, words: usize) -> f32 {
        self.weight(self.layout.phrase_penalty)
            - self.weight(self.layout.word_penalty) * words as f32
    }

    #[inline]
    pub(super) fn candidate<T>(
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
    pub(super) fn candidates<'a>(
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
    pub(super) fn logs(&self, table: u32, target: &[u32]) -> impl Iterator<Item = f32> {
        target.iter().scan(State::default(), move |state, &id| {
            let log10;
            (log10, *state) = self.lm().score(state, self.lm_id(table, id, 0));
            Some(finite(log10))
        })
    }

    /// The natural log that each further language model gives the whole entry.
    #[inline]
    pub(super) fn further_logs(&self, table: u32, target: &[u32]) -> impl Iterator<Item = f32> {
        (1..).zip(&self.layout.further_lms).map(move |(lm, further)| {
            further.score(&mut State::default(), target.iter().map(|&id| self.lm_id(table, id, lm)))
        })
    }

    /// Each of those, weighted.
    #[inline]
    pub(super) fn weigh_further(
        &self,
        logs: impl Iterator<Item = f32>,
    ) -> impl Iterator<Item = f32> {
        logs.zip(&self.layout.further_lms).map(|(log, further)| log * self.weight(further.feature))
    }

    /// The candidates of one table with the best estimates, up to the option limit. `logs` gives a
    /// candidate's [`logs`](Self::logs) and its [`further_logs`](Self::further_logs).
    #[inline]
    pub(super) fn select<T, L: Iterator<Item = f32>, F: Iterator<Item = f32>>(
        &self,
        table: usize,
        candidates: impl ExactSizeIterator<Item = Candidate<T>>,
        logs: impl Fn(&T) -> (L, F),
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
        let can_rise = lm_weight < 0.0
            || self.layout.further_lms.iter().any(|further| self.weight(further.feature) < 0.0);
        let mut best: Vec<(f32, Candidate<T>)> = Vec::with_capacity(limit + 1);
        for candidate in candidates {
            let worst = if best.len() < limit { f32::NEG_INFINITY } else { best[limit - 1].0 };
            let (mut estimate, (first, further)) =
                (candidate.score + candidate.guess, logs(&candidate.item));
            let mut terms = first.map(|log10| lm_weight * log10).chain(self.weigh_further(further));
            // A log probability can only lower the estimate, so most entries need no query.
            while (estimate > worst || can_rise)
                && let Some(term) = terms.next()
            {
                estimate += term;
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
