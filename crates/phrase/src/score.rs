//! Counting and scoring the pairs of one segment.
//!
//! Source positions are visited in suffix order, so the occurrences of a source phrase come together,
//! and are scored as soon as the last has come.

use std::ops::Range;

use hashbrown::HashMap;
use tolmach_corpus::Suffixes;
use tolmach_store::{Budget, WorkError};

use crate::MAX_LENGTH;
use crate::occurrences::{Extractor, Occurrences, Runs, merge, total};
use crate::prune::Pruning;
use crate::segment::{DISCOUNTED, NewEntry, Segment, SegmentBuilder};
use crate::targets::TargetCounts;

/// Added to the count of each orientation.
const ORIENTATION_PRIOR: f32 = 0.5;
/// With this many occurrences at hand, equal ones are merged before more room is taken.
const CROWDED: usize = 1 << 12;

/// All the occurrences of a pair.
struct Pair {
    /// Those with its most frequent links, which give the lexical weights.
    usual: Occurrences,
    count: u32,
    all: Range<usize>,
}

/// What all segments are scored from.
pub(crate) struct Corpus<'a> {
    pub extractor: Extractor<'a>,
    /// What the extractor gives, if that has been written out.
    pub runs: Option<Runs>,
    pub targets: TargetCounts,
    pub suffixes: Suffixes,
    pub pruning: Option<Pruning>,
}

/// How many pairs, kept or not, have each low count.
pub(crate) type HavingCount = [u64; DISCOUNTED + 1];

/// The segment being filled.
struct Scorer<'a> {
    corpus: &'a Corpus<'a>,
    segment: SegmentBuilder,
    /// The row of reordering scores for each set of orientation counts.
    rows: HashMap<[u64; 3], u32>,
    pairs: Vec<Pair>,
    having_count: HavingCount,
}

impl Corpus<'_> {
    /// The segment of the source phrases at these ranks.
    pub fn score(
        &self,
        ranks: Range<usize>,
        budget: &Budget,
    ) -> Result<(Segment, HavingCount), WorkError> {
        let mut scorer = Scorer {
            corpus: self,
            segment: SegmentBuilder::new(budget),
            rows: HashMap::new(),
            pairs: Vec::new(),
            having_count: HavingCount::default(),
        };
        let mut by_length: [Vec<Occurrences>; MAX_LENGTH] = Default::default();
        let mut cursor = self.runs.as_ref().map(|runs| runs.from(ranks.start));
        for rank in ranks {
            let add = |one: Occurrences| {
                if self.pruning.is_none() {
                    self.targets
                        .prefetch(self.extractor.texts[1][one.target_start as usize], one.target);
                }
                let occurrences = &mut by_length[one.height() - 1];
                if occurrences.len() == occurrences.capacity().max(CROWDED) {
                    merge(occurrences);
                    occurrences.reserve(occurrences.len());
                }
                occurrences.push(one);
            };
            let start = self.suffixes.positions[rank] as usize;
            match &mut cursor {
                Some(cursor) => cursor.at(rank, start, add),
                None => self.extractor.at(&self.suffixes.positions[rank..], add),
            }
            let continued = self.suffixes.continued(rank);
            for (length, occurrences) in (1..).zip(&mut by_length).skip(continued) {
                if !occurrences.is_empty() {
                    scorer.add_source(start..start + length, occurrences)?;
                    occurrences.clear();
                }
            }
        }
        Ok((scorer.segment.finish()?, scorer.having_count))
    }
}

impl Scorer<'_> {
    /// Leaves in `self.pairs` those to be kept of a source phrase's: the most frequent first, and
    /// among equals, that with the best lexical weights.
    fn rank(&mut self, height: usize, occurrences: &[Occurrences]) {
        self.pairs.clear();
        let mut start = 0;
        for copies in occurrences.chunk_by(|a, b| a.target == b.target) {
            let usual =
                copies.chunk_by(|a, b| a.links() == b.links()).max_by_key(|same| total(same));
            let (count, all) = (total(copies), start..start + copies.len());
            start = all.end;
            self.pairs.push(Pair { usual: usual.unwrap_or(copies)[0], count, all });
            if let Some(having) = self.having_count.get_mut(count as usize) {
                *having += 1;
            }
        }
        let lexical = |pair: &Pair| pair.usual.lexical[0] + pair.usual.lexical[1];
        self.pairs.sort_unstable_by(|a, b| {
            b.count
                .cmp(&a.count)
                .then(lexical(b).total_cmp(&lexical(a)))
                .then(a.all.start.cmp(&b.all.start))
        });
        if let Some(pruning) = self.corpus.pruning {
            let mut rank = 0;
            self.pairs.retain(|Pair { usual, count, .. }| {
                rank += 1;
                pruning.keeps(rank - 1, *count, usual.links(), [height, usual.width()])
            });
        }
    }

    /// Scores the pairs of one source phrase, and stores them.
    fn add_source(
        &mut self,
        source: Range<usize>,
        occurrences: &mut Vec<Occurrences>,
    ) -> Result<(), WorkError> {
        merge(occurrences);
        self.rank(source.len(), occurrences);
        if self.pairs.is_empty() {
            return Ok(());
        }
        let Scorer {
            corpus: Corpus { extractor: Extractor { texts, .. }, targets, .. },
            segment,
            rows,
            pairs,
            ..
        } = self;
        let words = texts[0][source.clone()].iter().copied();
        let (kept, source_count) = (segment.begin_source(words, pairs.len())?, total(occurrences));
        for Pair { usual, count, all } in &pairs[..kept] {
            let share = |total: u32| {
                if *count == total { 0.0 } else { (*count as f32 / total as f32).ln() }
            };
            let (target, links) =
                (&texts[1][usual.target_start as usize..][..usual.width()], usual.links());
            let entry = NewEntry {
                count: *count as usize,
                scores: &[
                    share(targets.get(target[0], usual.target).unwrap_or(usual.pairs_there())),
                    usual.lexical[0],
                    share(source_count),
                    usual.lexical[1],
                ],
                reordering_row: reordering_row(&occurrences[all.clone()], rows, segment),
                links: &[links as u32, (links >> 32) as u32]
                    [..(source.len() * target.len()).div_ceil(32)],
            };
            segment.add_entry(target.iter().copied(), &entry);
        }
        Ok(())
    }
}

fn reordering_row(
    copies: &[Occurrences],
    rows: &mut HashMap<[u64; 3], u32>,
    segment: &mut SegmentBuilder,
) -> u32 {
    let mut counts = [0u32; 6];
    for same in copies {
        counts[same.orientation(0)] += same.count;
        counts[3 + same.orientation(1)] += same.count;
    }
    *rows.entry(bytemuck::cast(counts)).or_insert_with(|| {
        let all = total(copies) as f32 + 3.0 * ORIENTATION_PRIOR;
        segment.add_reordering_row(
            &counts.map(|count| ((count as f32 + ORIENTATION_PRIOR) / all).ln()),
        )
    })
}
