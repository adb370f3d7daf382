//! The best translations of a source phrase, with all of their score that needs no context.

mod select;
mod unranked;

use std::f32::consts::LN_10;
use std::ops::Range;

use tolmach_align::Link;
use tolmach_lm::{LanguageModel, State};
use tolmach_phrase::{Entries, Entry};

use crate::features::{dot, finite};
use crate::{Decoder, Offer, Origin};
use select::Candidate;
pub(crate) use unranked::Unranked;

/// How many entries ahead the language model is fetched.
const LOOKAHEAD: usize = 4;

/// A word of a [`Choice`].
#[derive(Clone, Copy)]
pub(crate) struct TargetWord {
    /// Its id in the phrase table, or its place in an offer. A copied word has none that means anything.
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
    /// Where its scores are in [`Options::scores`].
    scores: Range<u32>,
}

/// The choices for one source phrase.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub choices: Vec<Choice>,
    words: Vec<TargetWord>,
    /// The ids of each word in every further language model.
    further_ids: Vec<u32>,
    /// With a joint model: each word's id there, and the word of the source phrase that it belongs to.
    joint_words: Vec<[u16; 2]>,
    scores: Vec<f32>,
    /// For each orientation in turn: every choice's outlook and index, the best first.
    ranked: Vec<(f32, u32)>,
}

#[inline]
pub(crate) fn best_of(values: [f32; 4]) -> f32 {
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    greater(greater(values[0], values[1]), greater(values[2], values[3]))
}

fn source_length(found: &[(usize, Entries)]) -> usize {
    found.first().map_or(0, |(_, entries)| entries.source().len())
}

impl Options {
    /// The one option of a word that has no translation.
    pub fn copy(decoder: &Decoder, word: &str) -> Options {
        let mut options = Options::default();
        let score = decoder.penalties(1) + decoder.settings.unknown_penalty;
        options.add_spelt(decoder, (1, &[word]), &[], score, None);
        options.rank()
    }

    /// The same choices and some offers, each with its index.
    pub fn with_offers<'a>(
        mut self,
        decoder: &Decoder,
        offers: impl Iterator<Item = (usize, &'a Offer)>,
    ) -> Options {
        let layout = &decoder.layout;
        for (index, offer) in offers {
            let Some(own) = layout.offers.get(offer.kind) else { continue };
            let padded = |values: &'a [f32], length| {
                values.iter().copied().chain(std::iter::repeat(0.0)).take(length).map(finite)
            };
            let parts = [(&offer.translation, &layout.translation[0]), (&offer.values, own)];
            let weighted = parts.map(|(values, range)| {
                dot(padded(values, range.len()), &decoder.weights.as_slice()[range.clone()])
            });
            let scores = padded(&offer.reordering, layout.reordering_scores)
                .chain(parts.into_iter().flat_map(|(values, range)| padded(values, range.len())));
            let words: Vec<&str> = offer.target.iter().map(String::as_str).collect();
            let origin = Origin {
                table: (decoder.tables.phrases.len() + offer.kind) as u32,
                entry: index as u32,
            };
            let score = weighted[0] + weighted[1] + decoder.penalties(words.len());
            self.add_spelt(
                decoder,
                (offer.source.len(), &words),
                &scores.collect::<Vec<_>>(),
                score,
                Some(origin),
            );
        }
        self.ranked.clear();
        self.rank()
    }

    /// Adds a choice for so many source words, whose own are in no table. Reordering scores that `scores` lacks are 0.
    fn add_spelt(
        &mut self,
        decoder: &Decoder,
        (sources, words): (usize, &[&str]),
        scores: &[f32],
        score: f32,
        origin: Option<Origin>,
    ) {
        self.scores.extend(scores);
        self.scores.extend((scores.len()..decoder.layout.reordering_scores).map(|_| 0.0));
        let further = &decoder.layout.further_lms;
        self.further_ids.extend(words.iter().flat_map(|word| further.iter().map(|lm| lm.id(word))));
        if let Some(joint) = &decoder.tables.joint {
            self.affiliate(words.iter().map(|word| joint.id(word)), &[], sources);
        }
        let ids = (0..).zip(words.iter().map(|word| decoder.lm().id(word)));
        self.add(decoder, ids, [score, decoder.stateful_estimate(words)], origin);
    }

    fn affiliate(
        &mut self,
        ids: impl ExactSizeIterator<Item = u16>,
        links: &[Link],
        sources: usize,
    ) {
        let places = tolmach_joint::affiliations(links, [sources, ids.len()]);
        self.joint_words.extend(ids.zip(places).map(|(id, place)| [id, place as u16]));
    }

    /// The same choices, ranked with a further guess for each.
    pub fn guessing(mut self, guess: impl Fn(&[[u16; 2]]) -> f32) -> Options {
        for index in 0..self.choices.len() {
            self.choices[index].estimate += guess(self.joint_words(&self.choices[index]));
        }
        self.ranked.clear();
        self.rank()
    }

    /// The best of the entries that each table has `found`.
    pub fn best<'a>(decoder: &Decoder, found: Vec<(usize, Entries<'a>)>) -> Options {
        let (mut best, sources) = (Vec::new(), source_length(&found));
        for (table, entries) in found {
            let logs = |entry: &Entry<'a>| {
                (
                    decoder.logs(table as u32, entry.target),
                    decoder.further_logs(table as u32, entry.target),
                )
            };
            best.append(&mut decoder.select(table, decoder.candidates(table, entries), logs));
        }
        Options::new(decoder, sources, &best).rank()
    }

    fn new(decoder: &Decoder, sources: usize, candidates: &[Candidate<Entry>]) -> Options {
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
            move |&id: &u32| (id, decoder.lm_id(table, id, 0))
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
            for &id in entry.target {
                let lms = 1..=decoder.layout.further_lms.len();
                options.further_ids.extend(lms.map(|lm| decoder.lm_id(origin.table, id, lm)));
            }
            if let Some(joint) = &decoder.tables.joint {
                let ids = entry.target.iter().map(|&id| decoder.joint_id(joint, origin.table, id));
                options.affiliate(ids, &entry.links(), sources);
            }
            options.add(
                decoder,
                entry.target.iter().map(words(candidate)),
                [score, guess],
                Some(origin),
            );
        }
        options
    }

    /// Adds the choice whose table scores and further ids have just been put at the ends of their lists.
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
        let further = &decoder.layout.further_lms;
        for (index, lm) in further.iter().enumerate() {
            let ids = self.further_ids[start * further.len()..].chunks_exact(further.len());
            self.scores.push(lm.score(&mut State::default(), ids.map(|word| word[index])));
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
        let further =
            self.scores[self.scores.len() - decoder.layout.further_lms.len()..].iter().copied();
        let guess = decoder.weigh_further(further).fold(guess, |sum, term| sum + term);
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

    #[inline]
    pub fn joint_words(&self, choice: &Choice) -> &[[u16; 2]] {
        self.joint_words
            .get(choice.words.start as usize..choice.words.end as usize)
            .unwrap_or_default()
    }

    /// A choice's reordering scores, its table's scores, and its log under each further language model.
    pub fn scores(&self, choice: &Choice) -> &[f32] {
        &self.scores[choice.scores.start as usize..choice.scores.end as usize]
    }

    /// For an offer, these are its values for the first table and then its own.
    pub fn table_scores(&self, decoder: &Decoder, choice: &Choice) -> &[f32] {
        let scores = self.scores(choice);
        &scores[decoder.layout.reordering_scores..scores.len() - decoder.layout.further_lms.len()]
    }

    fn further_logs(&self, decoder: &Decoder, choice: &Choice) -> &[f32] {
        &self.scores(choice)[choice.scores.len() - decoder.layout.further_lms.len()..]
    }

    #[inline]
    pub fn further_ids(&self, decoder: &Decoder, choice: &Choice) -> &[u32] {
        let count = decoder.layout.further_lms.len();
        &self.further_ids[choice.words.start as usize * count..choice.words.end as usize * count]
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
