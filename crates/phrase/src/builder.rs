//! A table from pairs that already have their scores.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_align::Link;
use tolmach_corpus::{Vocabulary, WordId};
use tolmach_store::{Budget, in_memory};

use crate::segment::{Format, NewEntry, SegmentBuilder};
use crate::{PhraseTable, Reordering};

/// The most words on a side of a pair.
const LONGEST: usize = 255;
/// A segment takes first words until it has this many pairs.
const SEGMENT_PAIRS: usize = 1 << 17;

/// A phrase pair to be put in a table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair<'a> {
    /// The source words, at least one.
    pub source: &'a [&'a str],
    /// The target words.
    pub target: &'a [&'a str],
    /// Its scores, as natural logs.
    pub scores: &'a [f32],
    /// The scores of each reordering model in turn, as natural logs.
    pub reordering: &'a [f32],
    /// The links inside it, if they are known.
    pub links: &'a [Link],
    /// How often it was seen, if that is known.
    pub count: usize,
}

/// Why a pair does not fit a table.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PairError {
    #[error("expected {expected} scores, but found {found}")]
    Scores { expected: usize, found: usize },
    #[error("a pair has 1 to {LONGEST} source words, and at most {LONGEST} target words")]
    Length,
    #[error("the link {}-{} is outside the pair", .0.source, .0.target)]
    Link(Link),
}

struct Added {
    /// Where its source words, target words, scores and link bits start in [`TableBuilder::data`].
    start: usize,
    lengths: [u8; 2],
    count: u32,
    row: u32,
}

/// Gathers pairs in any order.
pub struct TableBuilder {
    scores: usize,
    models: Vec<Reordering>,
    words: [HashMap<String, WordId>; 2],
    data: Vec<u32>,
    pairs: Vec<Added>,
    /// The number of each distinct row of reordering scores.
    rows: HashMap<Vec<u32>, u32>,
}

fn by_number<K>(numbered: &HashMap<K, u32>) -> Vec<&K> {
    let mut keys: Vec<_> = numbered.iter().collect();
    keys.sort_unstable_by_key(|&(_, number)| number);
    keys.into_iter().map(|(key, _)| key).collect()
}

impl TableBuilder {
    /// A table with this many scores for each pair, and with those of these reordering models.
    pub fn new(scores: usize, models: Vec<Reordering>) -> TableBuilder {
        TableBuilder {
            scores,
            models,
            words: Default::default(),
            data: Vec::new(),
            pairs: Vec::new(),
            rows: HashMap::new(),
        }
    }

    /// Adds a pair.
    pub fn add(&mut self, pair: &Pair) -> Result<(), PairError> {
        for (expected, found) in [
            (self.scores, pair.scores.len()),
            (self.models.iter().map(Reordering::scores).sum(), pair.reordering.len()),
        ] {
            if expected != found {
                return Err(PairError::Scores { expected, found });
            }
        }
        let (height, width) = (pair.source.len(), pair.target.len());
        if height == 0 || height.max(width) > LONGEST {
            return Err(PairError::Length);
        }
        if let Some(&link) = pair
            .links
            .iter()
            .find(|link| link.source as usize >= height || link.target as usize >= width)
        {
            return Err(PairError::Link(link));
        }
        let new_row = self.rows.len() as u32;
        let row = *self
            .rows
            .entry_ref(bytemuck::cast_slice::<_, u32>(pair.reordering))
            .or_insert(new_row);
        self.pairs.push(Added {
            start: self.data.len(),
            lengths: [height as u8, width as u8],
            count: pair.count.min(u32::MAX as usize) as u32,
            row,
        });
        for (ids, words) in self.words.iter_mut().zip([pair.source, pair.target]) {
            self.data.extend(words.iter().map(|&word| {
                let new = ids.len() as WordId;
                *ids.entry_ref(word).or_insert(new)
            }));
        }
        self.data.extend(pair.scores.iter().map(|score| score.to_bits()));
        let links = self.data.len();
        self.data.resize(links + (height * width).div_ceil(32), 0);
        for bit in pair.links.iter().map(|link| link.source as usize * width + link.target as usize)
        {
            self.data[links + bit / 32] |= 1 << (bit % 32);
        }
        Ok(())
    }

    /// The table of all the pairs.
    pub fn finish(mut self) -> PhraseTable {
        let data = &self.data;
        let source = |pair: &Added| &data[pair.start..][..pair.lengths[0].into()];
        self.pairs.par_sort_by_key(|pair| (source(pair), Reverse(pair.count)));
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for same in self.pairs.chunk_by(|a, b| data[a.start] == data[b.start]) {
            let end = ranges.last().map_or(0, |last| last.end);
            match ranges.last_mut() {
                Some(last) if last.len() < SEGMENT_PAIRS => last.end += same.len(),
                _ => ranges.push(end..end + same.len()),
            }
        }
        let rows = by_number(&self.rows);
        let segment = |range: &Range<usize>, budget: &Budget| {
            let (mut segment, mut own_rows) = (SegmentBuilder::new(budget), HashMap::new());
            for same in self.pairs[range.clone()].chunk_by(|a, b| source(a) == source(b)) {
                for pair in
                    &same[..segment.begin_source(source(&same[0]).iter().copied(), same.len())?]
                {
                    let [height, width] = pair.lengths.map(usize::from);
                    let (target, rest) = data[pair.start + height..].split_at(width);
                    let (scores, links) = rest.split_at(self.scores);
                    let reordering_row = *own_rows.entry(pair.row).or_insert_with(|| {
                        segment.add_reordering_row(bytemuck::cast_slice(rows[pair.row as usize]))
                    });
                    let entry = NewEntry {
                        count: pair.count as usize,
                        scores: bytemuck::cast_slice(scores),
                        reordering_row,
                        links: &links[..(height * width).div_ceil(32)],
                    };
                    segment.add_entry(target.iter().copied(), &entry);
                }
            }
            segment.finish()
        };
        let segments =
            ranges.par_iter().map(|range| in_memory(|budget| segment(range, budget))).collect();
        let first_words = ranges.iter().map(|range| data[self.pairs[range.start].start]).collect();
        let max_length = self.pairs.iter().map(|pair| pair.lengths[0]).max().unwrap_or(1);
        let words = self
            .words
            .each_ref()
            .map(|ids| Vocabulary::new(by_number(ids).into_iter().map(String::as_str)));
        PhraseTable::new(
            words,
            Format::new(self.scores, self.models.clone(), max_length.into(), None),
            first_words,
            segments,
        )
    }
}
