//! From an aligned corpus to its phrase table.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_align::{Alignment, LinksError};
use tolmach_corpus::{Bitext, Suffixes, WordId};

use crate::extract::Side;
use crate::score::{Corpus, TargetPhrases};
use crate::shard::{DISCOUNTED, Format};
use crate::{MAX_LENGTH, PhraseTable, Reordering, lexical};

/// A shard takes source words until it has this many positions. The number is fixed, so that the
/// table does not depend on the number of threads.
const SHARD_POSITIONS: usize = 1 << 15;

/// How the two conditional probabilities are estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Smoothing {
    /// Relative frequencies
    None,
    /// Relative frequencies, with the counts of rare pairs discounted
    #[default]
    GoodTuring,
}

/// How to build a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The most words on a side of a pair, from 1 to [`MAX_LENGTH`].
    pub max_length: usize,
    /// How the conditional probabilities are estimated.
    pub smoothing: Smoothing,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { max_length: MAX_LENGTH, smoothing: Smoothing::default() }
    }
}

impl Settings {
    /// Checks that a table can be built with these settings.
    pub fn check(&self) -> Result<(), Error> {
        if (1..=MAX_LENGTH).contains(&self.max_length) {
            Ok(())
        } else {
            Err(Error::Length(self.max_length))
        }
    }
}

/// Why no table can be built.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Links(#[from] LinksError),
    #[error("the longest phrase is from 1 to {MAX_LENGTH} words, not {0}")]
    Length(usize),
    #[error("the links give no phrase pair")]
    NoPairs,
}

/// Extracts and scores every consistent phrase pair. `report` is told how many shards are done, and
/// of how many.
pub fn build(
    bitext: &Bitext,
    alignment: &Alignment,
    settings: &Settings,
    report: impl Fn(usize, usize) + Sync,
) -> Result<PhraseTable, Error> {
    let max_length = settings.max_length;
    settings.check()?;
    alignment.check(bitext)?;
    let (source_text, target_text) = (bitext.source(), bitext.target());
    let (mut source, mut target) = rayon::join(
        || Side::new(source_text, target_text, alignment, |link| (link.source, link.target)),
        || Side::new(target_text, source_text, alignment, |link| (link.target, link.source)),
    );
    let factors =
        rayon::join(|| lexical::factors(&source, &target), || lexical::factors(&target, &source));
    for (side, factors) in [(&mut source, factors.0), (&mut target, factors.1)] {
        side.tokens.par_iter_mut().zip(factors).for_each(|(token, factor)| token.lexical = factor);
    }
    let source_words = source_text.vocabulary().len();
    let (target_phrases, suffixes) = rayon::join(
        || TargetPhrases::count(target_text, &target, &source, max_length),
        || Suffixes::sort(source_text.words(), source_words, max_length as u8),
    );

    let mut first_words = Vec::new();
    let mut ranges: Vec<std::ops::Range<usize>> = Vec::new();
    for word in 0..source_words as WordId {
        match ranges.last_mut() {
            Some(last) if last.len() < SHARD_POSITIONS => last.end = suffixes.ranks(word).end,
            _ => {
                first_words.push(word);
                ranges.push(suffixes.ranks(word));
            }
        }
    }
    let corpus = Corpus { source, target, target_phrases, suffixes, max_length };
    let done = AtomicUsize::new(0);
    let (shards, having_count): (Vec<_>, Vec<_>) = (ranges.par_iter().with_max_len(1))
        .map(|ranks| corpus.score(ranks.clone()))
        .inspect(|_| report(done.fetch_add(1, Relaxed) + 1, ranges.len()))
        .unzip();
    let having_count: [u64; DISCOUNTED + 1] =
        std::array::from_fn(|count| having_count.iter().map(|shard| shard[count]).sum());
    let smoothed = settings.smoothing == Smoothing::GoodTuring;
    let discounts = if smoothed { good_turing(having_count) } else { [0.0; DISCOUNTED] };
    let format = Format::new(4, vec![Reordering::MSD_BIDIRECTIONAL], max_length, Some(discounts));
    let mut table = PhraseTable::new(
        [source_text, target_text].map(|text| text.vocabulary().clone()),
        format,
        first_words,
        shards,
    );
    table.guessed_discounts = smoothed && having_count[1..=2].contains(&0);
    if table.is_empty() { Err(Error::NoPairs) } else { Ok(table) }
}

/// The log of the factor by which Good-Turing lowers each count (Foster, Kuhn and Johnson 2006),
/// from the number of pairs that have each.
///
/// In a small corpus those numbers are erratic or zero. So each gets a little added, and a factor
/// is at most one and no less than that of the count below.
fn good_turing(having_count: [u64; DISCOUNTED + 1]) -> [f32; DISCOUNTED] {
    let mass = |count: usize| count as f64 * (having_count[count] as f64 + 0.1);
    let mut factors = [0.01; DISCOUNTED];
    for count in 1..DISCOUNTED {
        factors[count] = (mass(count + 1) / mass(count)).clamp(factors[count - 1], 1.0);
    }
    factors.map(|factor| factor.ln() as f32)
}
