//! Options that outlast a change of weights.

use tolmach_phrase::Entries;

use super::select::Candidate;
use super::{Choice, Options, source_length};
use crate::{Decoder, Origin};

/// Every translation of a source phrase, with all that the weights do not change.
pub(crate) struct Unranked {
    all: Options,
    /// The language model's log10 of each of its words.
    logs: Vec<f32>,
}

impl Unranked {
    /// `found` has the entries of each table that has any.
    pub fn new(decoder: &Decoder, found: Vec<(usize, Entries)>) -> Unranked {
        let sources = source_length(&found);
        let candidates: Vec<_> = found
            .into_iter()
            .flat_map(|(table, entries)| decoder.candidates(table, entries))
            .collect();
        let all = Options::new(decoder, sources, &candidates);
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
                let (scores, words) =
                    (all.table_scores(decoder, choice).iter().copied(), all.words(choice));
                decoder.candidate(origin(choice), choice, scores, words.iter().map(|word| word.id))
            });
            let logs = |choice: &&Choice| {
                let first = &self.logs[choice.words.start as usize..choice.words.end as usize];
                (first.iter().copied(), all.further_logs(decoder, choice).iter().copied())
            };
            let best = decoder.select(origin(&choices[0]).table as usize, candidates, logs);
            options.choices.reserve_exact(best.len());
            for Candidate { item, score, guess, .. } in best {
                let words =
                    options.words.len() as u32..(options.words.len() + item.words.len()) as u32;
                options.words.extend(all.words(item));
                options.further_ids.extend(all.further_ids(decoder, item));
                options.joint_words.extend(all.joint_words(item));
                options.scores.extend(all.scores(item));
                options.push(decoder, Choice { words, score, ..item.clone() }, guess);
            }
        }
        options.rank()
    }
}
