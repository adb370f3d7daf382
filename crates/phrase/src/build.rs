//! From an aligned corpus to its phrase table.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_align::{Alignment, LinksError};
use tolmach_corpus::{Bitext, Piece, Suffixes, WordId};
use tolmach_store::{Executor, Shard, Small, WorkError};

use crate::index::index;
use crate::occurrences::{Extractor, Runs};
use crate::prune::Pruning;
use crate::score::{Corpus, HavingCount};
use crate::segment::{DISCOUNTED, Format, Segment};
use crate::targets::{self, TargetCounts};
use crate::{MAX_LENGTH, PhraseTable, Reordering};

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
    /// Whether to leave out the pairs that translation can do without. The others keep their scores.
    pub prune: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { max_length: MAX_LENGTH, smoothing: Smoothing::default(), prune: false }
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
    #[error("a corpus can have about 4 billion links")]
    TooLarge,
    #[error(transparent)]
    Work(#[from] WorkError),
}

/// Extracts and scores every consistent phrase pair. `report` is told how many parts are done, and
/// of how many.
pub fn build(
    bitext: &Bitext,
    alignment: &Alignment,
    settings: &Settings,
    report: impl Fn(usize, usize) + Sync,
) -> Result<PhraseTable, Error> {
    build_on(bitext, alignment, settings, &Executor::default(), report)
}

/// A segment, with its lowest first word and its counts of counts.
type Scored = (Small<(WordId, HavingCount)>, Segment);

/// As [`build`], within a budget or on a cluster.
pub fn build_on(
    bitext: &Bitext,
    alignment: &Alignment,
    settings: &Settings,
    executor: &Executor,
    report: impl Fn(usize, usize) + Sync,
) -> Result<PhraseTable, Error> {
    settings.check()?;
    alignment.check(bitext)?;
    u32::try_from(alignment.link_count()).map_err(|_| Error::TooLarge)?;
    let (source, target) = (bitext.source(), bitext.target());
    let (max_length, budget) = (settings.max_length, &executor.budget);
    let (sides, pairs) = executor.single("index", || {
        let sides = index(bitext, alignment, budget)?;
        targets::pairs_by_position(&sides, max_length, budget).map(|pairs| (sides, pairs))
    })?;
    let counts = executor
        .sharded("count", |shard| targets::count(target, &pairs, max_length, shard, budget))?;

    let extract = |shard: Shard| -> Result<Vec<Scored>, WorkError> {
        let suffixes = Suffixes::sort(
            source.words(),
            source.vocabulary().len(),
            max_length as u8,
            shard,
            budget,
        )?;
        let extractor = Extractor {
            texts: [source.words(), target.words()],
            sides: &sides,
            pairs: &pairs,
            max_length,
        };
        let corpus = Corpus {
            extractor,
            runs: Runs::extract(extractor, &suffixes.positions, budget)?,
            targets: TargetCounts::new(&counts, target.vocabulary().len()),
            suffixes,
            pruning: settings.prune.then(|| Pruning::for_corpus(source.word_count())),
        };
        let (pieces, done) = (&corpus.suffixes.pieces, AtomicUsize::new(0));
        let score = |piece: &Piece| {
            let (segment, having_count) = corpus.score(piece.ranks.clone(), budget)?;
            report(done.fetch_add(1, Relaxed) + 1, pieces.len());
            Ok((Small((piece.words.start, having_count)), segment))
        };
        pieces.par_iter().with_max_len(1).map(score).collect()
    };
    let scored = executor.sharded("extract", extract)?;
    let table = executor.single("merge", || Ok(merge(bitext, &scored, settings)))?;
    if table.is_empty() { Err(Error::NoPairs) } else { Ok(table) }
}

fn merge(bitext: &Bitext, shards: &[Vec<Scored>], settings: &Settings) -> PhraseTable {
    let scored = || shards.iter().flatten();
    let having_count: HavingCount =
        std::array::from_fn(|count| scored().map(|(Small((_, having)), _)| having[count]).sum());
    let smoothed = settings.smoothing == Smoothing::GoodTuring;
    let discounts = if smoothed { good_turing(having_count) } else { [0.0; DISCOUNTED] };
    let mut format =
        Format::new(4, vec![Reordering::MSD_BIDIRECTIONAL], settings.max_length, Some(discounts));
    format.guessed_discounts = smoothed && having_count[1..=2].contains(&0);
    let (first_words, segments) =
        scored().map(|(Small((first, _)), segment)| (*first, segment.clone())).unzip();
    let words = [bitext.source(), bitext.target()].map(|text| text.vocabulary().clone());
    PhraseTable::new(words, format, first_words, segments)
}

/// The log of the factor by which Good-Turing lowers each count (Foster, Kuhn and Johnson 2006),
/// from the number of pairs that have each.
///
/// In a small corpus those numbers are erratic or zero. So each gets a little added, and a factor
/// is at most one and no less than that of the count below.
fn good_turing(having_count: HavingCount) -> [f32; DISCOUNTED] {
    let mass = |count: usize| count as f64 * (having_count[count] as f64 + 0.1);
    let mut factors = [0.01; DISCOUNTED];
    for count in 1..DISCOUNTED {
        factors[count] = (mass(count + 1) / mass(count)).clamp(factors[count - 1], 1.0);
    }
    factors.map(|factor| factor.ln() as f32)
}
