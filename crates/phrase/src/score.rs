//! Counting and scoring the pairs of one shard.
//!
//! No list of all occurrences is ever made. Source positions are visited in suffix order, so the
//! occurrences of a source phrase come together, and are scored as soon as the last has come.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_corpus::{Suffixes, Text, WordId};
use tolmach_store::prefetch;

use crate::MAX_LENGTH;
use crate::extract::Side;
use crate::shard::{DISCOUNTED, NewEntry, Shard, ShardBuilder};

/// Added to the count of each orientation.
const ORIENTATION_PRIOR: f32 = 0.5;
/// How many positions ahead the corpus is fetched.
const LOOKAHEAD: usize = 6;

/// For each target position and length: the phrase's id in the high half, and in the low half the
/// number of extracted pairs that have it. The id is the position where the phrase first occurs.
pub(crate) struct TargetPhrases(Vec<[AtomicU64; MAX_LENGTH]>);

impl TargetPhrases {
    pub fn count(text: &Text, target: &Side, source: &Side, max_length: usize) -> TargetPhrases {
        let here = |position: usize| {
            let mut phrases = [(position as u64) << 32; MAX_LENGTH];
            target.pairs_from(position, source, max_length, |length, _| phrases[length - 1] += 1);
            phrases.map(AtomicU64::new)
        };
        let phrases: Vec<_> = (0..target.tokens.len()).into_par_iter().map(here).collect();
        let suffixes = Suffixes::sort(text.words(), text.vocabulary().len(), max_length as u8);
        // Each word's job touches only its own positions; the atomics merely allow the scattering.
        (0..text.vocabulary().len() as WordId).into_par_iter().with_max_len(8).for_each(|word| {
            for length in 1..=max_length {
                for ranks in suffixes
                    .ngrams(length as u8, suffixes.ranks(word))
                    .filter(|ranks| ranks.len() > 1)
                {
                    let copies = || {
                        suffixes.positions[ranks.clone()]
                            .iter()
                            .map(|&at| &phrases[at as usize + 1][length - 1])
                    };
                    let count = copies()
                        .fold(0u32, |sum, copy| sum.saturating_add(copy.load(Relaxed) as u32));
                    let id = u64::from(suffixes.positions[ranks.start]) + 1;
                    copies().for_each(|copy| copy.store(id << 32 | u64::from(count), Relaxed));
                }
            }
        });
        TargetPhrases(phrases)
    }
}

/// One occurrence of a phrase pair.
#[derive(Clone, Copy)]
struct Occurrence {
    /// The target phrase's id, then its length in the low byte.
    target: u64,
    /// Bit `s * target length + t` says that source word `s` is linked to target word `t`.
    links: u64,
    target_start: u32,
    target_count: u32,
    /// lex(f|e) and lex(e|f), as logs.
    lexical: [f32; 2],
    orientations: [u8; 2],
}

/// What all shards are scored from.
pub(crate) struct Corpus {
    pub source: Side,
    pub target: Side,
    pub target_phrases: TargetPhrases,
    pub suffixes: Suffixes,
    pub max_length: usize,
}

/// The shard being filled, and how many of its pairs have each low count.
struct Scorer<'a> {
    corpus: &'a Corpus,
    shard: ShardBuilder,
    /// The row of reordering scores for each set of orientation counts.
    rows: HashMap<[[u32; 3]; 2], u32>,
    pairs: Vec<Range<usize>>,
    having_count: [u64; DISCOUNTED + 1],
}

impl Corpus {
    /// The shard of the source phrases at these ranks, and its counts of counts.
    pub fn score(&self, ranks: Range<usize>) -> (Shard, [u64; DISCOUNTED + 1]) {
        let shard = ShardBuilder::with_room_for(ranks.len());
        let mut scorer = Scorer {
            corpus: self,
            shard,
            rows: HashMap::new(),
            pairs: Vec::new(),
            having_count: [0; DISCOUNTED + 1],
        };
        let mut by_length: [Vec<Occurrence>; MAX_LENGTH] = Default::default();
        for rank in ranks {
            self.fetch_ahead(rank);
            let start = self.suffixes.positions[rank] as usize + 1;
            self.source.pairs_from(start, &self.target, self.max_length, |length, target| {
                by_length[length - 1].push(self.occurrence(start..start + length, target));
            });
            let continued =
                self.suffixes.shared.get(rank + 1).map_or(0, |&shared| usize::from(shared));
            for (length, occurrences) in (1..).zip(&mut by_length).skip(continued) {
                if !occurrences.is_empty() {
                    scorer.add_source(start..start + length, occurrences);
                    occurrences.clear();
                }
            }
        }
        (scorer.shard.finish(), scorer.having_count)
    }

    /// Suffix order jumps all over the corpus. The source words are fetched first, since they say
    /// which target words to fetch.
    #[inline]
    fn fetch_ahead(&self, rank: usize) {
        let position =
            |ahead: usize| self.suffixes.positions.get(rank + ahead).map_or(0, |&at| at as usize);
        [0, 3, 6, 8]
            .into_iter()
            .for_each(|offset| prefetch(&self.source.tokens, position(2 * LOOKAHEAD) + offset));
        let near = self.source.tokens[position(LOOKAHEAD)..].iter().skip(1).take(2);
        let linked = near.map(|token| token.first as usize).min().unwrap_or(0).saturating_sub(1);
        [0, 3, 6, 9].into_iter().for_each(|offset| prefetch(&self.target.tokens, linked + offset));
        (0..3).for_each(|offset| prefetch(&self.target_phrases.0, linked + offset));
    }

    #[inline]
    fn occurrence(&self, source: Range<usize>, target: Range<usize>) -> Occurrence {
        let phrase = self.target_phrases.0[target.start][target.len() - 1].load(Relaxed);
        let mut links = 0;
        for (row, position) in source.clone().enumerate() {
            for &linked in self.source.links(position) {
                links |= 1 << (row * target.len() + linked as usize - target.start);
            }
        }
        let lexical = |side: &Side, span: &Range<usize>| {
            side.tokens[span.clone()].iter().map(|token| token.lexical).sum()
        };
        Occurrence {
            target: phrase >> 32 << 8 | target.len() as u64,
            links,
            target_start: target.start as u32,
            target_count: phrase as u32,
            lexical: [lexical(&self.source, &source), lexical(&self.target, &target)],
            orientations: self.source.orientations(source, target),
        }
    }
}

impl Scorer<'_> {
    /// Scores every pair of one source phrase, and stores them with the most frequent first.
    fn add_source(&mut self, source: Range<usize>, occurrences: &mut [Occurrence]) {
        occurrences.sort_unstable_by_key(|occurrence| (occurrence.target, occurrence.links));
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        for copies in occurrences.chunk_by(|a, b| a.target == b.target) {
            let start = pairs.last().map_or(0, |last| last.end);
            pairs.push(start..start + copies.len());
        }
        pairs.sort_unstable_by_key(|copies| (Reverse(copies.len()), copies.start));

        let Corpus { source: source_side, target: target_side, .. } = self.corpus;
        let kept = self.shard.begin_source(
            source_side.tokens[source.clone()].iter().map(|token| token.word),
            pairs.len(),
        );
        for copies in &pairs[..kept] {
            let copies = &occurrences[copies.clone()];
            // The lexical weights are those of the pair's most frequent links.
            let usual = copies
                .chunk_by(|a, b| a.links == b.links)
                .max_by_key(|same| same.len())
                .unwrap_or(copies)[0];
            let share = |total: usize| {
                if copies.len() == total { 0.0 } else { (copies.len() as f32 / total as f32).ln() }
            };
            let target = &target_side.tokens[usual.target_start as usize..]
                [..usize::from(usual.target as u8)];
            let entry = NewEntry {
                count: copies.len(),
                scores: &[
                    share(usual.target_count as usize),
                    usual.lexical[0],
                    share(occurrences.len()),
                    usual.lexical[1],
                ],
                reordering_row: self.reordering_row(copies),
                links: &[usual.links as u32, (usual.links >> 32) as u32]
                    [..(source.len() * target.len()).div_ceil(32)],
            };
            self.shard.add_entry(target.iter().map(|token| token.word), &entry);
            if let Some(having) = self.having_count.get_mut(copies.len()) {
                *having += 1;
            }
        }
        self.pairs = pairs;
    }

    fn reordering_row(&mut self, copies: &[Occurrence]) -> u32 {
        let mut counts = [[0; 3]; 2];
        for copy in copies {
            counts[0][usize::from(copy.orientations[0])] += 1;
            counts[1][usize::from(copy.orientations[1])] += 1;
        }
        *self.rows.entry(counts).or_insert_with(|| {
            let total = copies.len() as f32 + 3.0 * ORIENTATION_PRIOR;
            let score = |slot: usize| {
                ((counts[slot / 3][slot % 3] as f32 + ORIENTATION_PRIOR) / total).ln()
            };
            self.shard.add_reordering_row(&std::array::from_fn::<_, 6, _>(score))
        })
    }
}
