//! Counting and scoring the pairs of one segment.
//!
//! No list of all occurrences is ever made. Source positions are visited in suffix order, so the
//! occurrences of a source phrase come together, and are scored as soon as the last has come.

use std::ops::Range;

use hashbrown::HashMap;
use tolmach_corpus::Suffixes;
use tolmach_store::{Budget, WorkError, prefetch};

use crate::MAX_LENGTH;
use crate::index::Side;
use crate::prune::Pruning;
use crate::segment::{DISCOUNTED, NewEntry, Segment, SegmentBuilder};
use crate::targets::{self, TargetCounts};

/// Added to the count of each orientation.
const ORIENTATION_PRIOR: f32 = 0.5;
/// How many positions ahead the corpus is fetched.
const LOOKAHEAD: usize = 6;
/// With this many occurrences at hand, equal ones are merged before more room is taken.
const CROWDED: usize = 1 << 12;

/// Occurrences of a phrase pair with the same links and orientations.
#[derive(Clone, Copy)]
struct Occurrences {
    /// The hash of the target phrase.
    target: u64,
    /// From the high bits: the links, the target's length in a byte, and each orientation in two bits.
    shape: u64,
    /// lex(f|e) and lex(e|f), as logs.
    lexical: [f32; 2],
    /// Where one of them is.
    target_start: u32,
    count: u32,
}

impl Occurrences {
    /// Bit `s * width + t` says that source word `s` is linked to target word `t`.
    fn links(&self) -> u64 {
        self.shape >> 12
    }

    fn width(&self) -> usize {
        usize::from((self.shape >> 4) as u8)
    }

    fn orientation(&self, direction: usize) -> usize {
        (self.shape >> (2 * direction)) as usize & 3
    }
}

/// Sorts by target phrase and then by links, and adds up equals.
fn merge(occurrences: &mut Vec<Occurrences>) {
    occurrences.sort_unstable_by_key(|same| (same.target, same.shape));
    occurrences.dedup_by(|next, kept| {
        let is_equal = (next.target, next.shape) == (kept.target, kept.shape);
        kept.count += if is_equal { next.count } else { 0 };
        is_equal
    });
}

fn total(occurrences: &[Occurrences]) -> u32 {
    occurrences.iter().fold(0, |sum, same| sum.saturating_add(same.count))
}

/// All the occurrences of a pair.
struct Pair {
    /// Those with its most frequent links, which give the lexical weights.
    usual: Occurrences,
    count: u32,
    all: Range<usize>,
}

/// What all segments are scored from.
pub(crate) struct Corpus<'a> {
    pub sides: &'a [Side; 2],
    pub targets: TargetCounts,
    pub suffixes: Suffixes,
    pub max_length: usize,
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
        for rank in ranks {
            self.fetch_ahead(rank);
            let start = self.suffixes.positions[rank] as usize + 1;
            self.sides[0].pairs_from(start, &self.sides[1], self.max_length, |length, target| {
                let occurrences = &mut by_length[length - 1];
                if occurrences.len() == occurrences.capacity().max(CROWDED) {
                    merge(occurrences);
                    occurrences.reserve(occurrences.len());
                }
                occurrences.push(self.occurrence(start..start + length, target));
            });
            let continued =
                self.suffixes.shared.get(rank + 1).map_or(0, |&shared| usize::from(shared));
            for (length, occurrences) in (1..).zip(&mut by_length).skip(continued) {
                if !occurrences.is_empty() {
                    scorer.add_source(start..start + length, occurrences)?;
                    occurrences.clear();
                }
            }
        }
        Ok((scorer.segment.finish()?, scorer.having_count))
    }

    /// Suffix order jumps all over the corpus. The source words are fetched first, since they say
    /// which target words to fetch.
    #[inline]
    fn fetch_ahead(&self, rank: usize) {
        let [source, target] = self.sides.each_ref().map(|side| &*side.tokens);
        let position =
            |ahead: usize| self.suffixes.positions.get(rank + ahead).map_or(0, |&at| at as usize);
        [0, 3, 6, 8]
            .into_iter()
            .for_each(|offset| prefetch(source, position(2 * LOOKAHEAD) + offset));
        let near = source[position(LOOKAHEAD)..].iter().skip(1).take(2);
        let linked = near.map(|token| token.first as usize).min().unwrap_or(0).saturating_sub(1);
        [0, 3, 6, 9].into_iter().for_each(|offset| prefetch(target, linked + offset));
    }

    #[inline]
    fn occurrence(&self, source: Range<usize>, target: Range<usize>) -> Occurrences {
        let [source_side, target_side] = self.sides;
        let words = [&source_side.tokens[source.clone()], &target_side.tokens[target.clone()]];
        let hash = targets::hash(words[1]);
        if self.pruning.is_none() {
            self.targets.prefetch(words[1][0].word, hash);
        }
        let mut links = 0;
        for (row, position) in source.clone().enumerate() {
            for &linked in source_side.links(position) {
                links |= 1 << (row * target.len() + linked as usize - target.start);
            }
        }
        let [before, after] = source_side.orientations(source, target.clone());
        Occurrences {
            target: hash,
            shape: links << 12 | (target.len() as u64) << 4 | u64::from(after << 2 | before),
            lexical: words.map(|words| words.iter().map(|token| token.lexical).sum()),
            target_start: target.start as u32,
            count: 1,
        }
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
            corpus: Corpus { sides, targets, max_length, .. }, segment, rows, pairs, ..
        } = self;
        let words = sides[0].tokens[source.clone()].iter().map(|token| token.word);
        let (kept, source_count) = (segment.begin_source(words, pairs.len())?, total(occurrences));
        for Pair { usual, count, all } in &pairs[..kept] {
            let share = |total: u32| {
                if *count == total { 0.0 } else { (*count as f32 / total as f32).ln() }
            };
            let (start, width, links) = (usual.target_start as usize, usual.width(), usual.links());
            let entry = NewEntry {
                count: *count as usize,
                scores: &[
                    share(targets.get(usual.target, start, width, sides, *max_length)),
                    usual.lexical[0],
                    share(source_count),
                    usual.lexical[1],
                ],
                reordering_row: reordering_row(&occurrences[all.clone()], rows, segment),
                links: &[links as u32, (links >> 32) as u32][..(source.len() * width).div_ceil(32)],
            };
            segment.add_entry(
                sides[1].tokens[start..start + width].iter().map(|token| token.word),
                &entry,
            );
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
