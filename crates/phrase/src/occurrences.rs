//! The occurrences of phrase pairs, in the order of their source phrases.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::WordId;
use tolmach_store::{Budget, Buffer, WorkError, in_order, prefetch};

use crate::MAX_LENGTH;
use crate::index::Side;
use crate::targets;

/// How many positions ahead the corpus is fetched.
const LOOKAHEAD: usize = 6;
const RANKS_PER_JOB: usize = 1 << 14;

/// Occurrences of a phrase pair with the same links and orientations.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Occurrences {
    /// The hash of the target phrase.
    pub target: u64,
    /// The small fields, with the links highest.
    shape: u64,
    /// lex(f|e) and lex(e|f), as logs.
    pub lexical: [f32; 2],
    /// Where one of them is in the target text.
    pub target_start: u32,
    pub count: u32,
}

impl Occurrences {
    /// Bit `s * width + t` says that source word `s` is linked to target word `t`.
    pub fn links(&self) -> u64 {
        self.shape >> 15
    }

    /// How many pairs have the target phrase at `target_start`.
    pub fn pairs_there(&self) -> u32 {
        self.shape as u32 >> 10 & 31
    }

    /// The number of source words.
    pub fn height(&self) -> usize {
        self.shape as usize >> 7 & 7
    }

    /// The number of target words.
    pub fn width(&self) -> usize {
        self.shape as usize >> 4 & 7
    }

    pub fn orientation(&self, direction: usize) -> usize {
        self.shape as usize >> (2 * direction) & 3
    }
}

/// Sorts by target phrase and then by links, and adds up equals.
pub(crate) fn merge(occurrences: &mut Vec<Occurrences>) {
    occurrences.sort_unstable_by_key(|same| (same.target, same.shape));
    occurrences.dedup_by(|next, kept| {
        let is_equal = (next.target, next.shape) == (kept.target, kept.shape);
        kept.count += if is_equal { next.count } else { 0 };
        is_equal
    });
}

pub(crate) fn total(occurrences: &[Occurrences]) -> u32 {
    occurrences.iter().fold(0, |sum, same| sum.saturating_add(same.count))
}

/// All that extraction reads, and reads at random.
#[derive(Clone, Copy)]
pub(crate) struct Extractor<'a> {
    pub texts: [&'a [WordId]; 2],
    pub sides: &'a [Side; 2],
    /// As [`targets::pairs_by_position`] gives them.
    pub pairs: &'a [[u8; MAX_LENGTH]],
    pub max_length: usize,
}

impl Extractor<'_> {
    /// Gives `emit` each pair that starts at the first of `positions` in the source text. The others are
    /// those to come.
    #[inline]
    pub fn at(&self, positions: &[u32], mut emit: impl FnMut(Occurrences)) {
        self.fetch_ahead(positions);
        let start = positions[0] as usize + 1;
        self.sides[0].pairs_from(start, &self.sides[1], self.max_length, |length, target| {
            emit(self.occurrence(start..start + length, target))
        });
    }

    /// The source words are fetched first, since they say which target words to fetch.
    #[inline]
    fn fetch_ahead(&self, positions: &[u32]) {
        let [source, target] = self.sides.each_ref().map(|side| &*side.tokens);
        let [near, far] = [LOOKAHEAD, 2 * LOOKAHEAD]
            .map(|ahead| *positions.get(ahead).unwrap_or(&positions[0]) as usize);
        [0, 4, 8].into_iter().for_each(|offset| prefetch(source, far + offset));
        prefetch(self.texts[0], near);
        let first = source[near..].iter().skip(1).take(2).map(|token| token.first as usize).min();
        let linked = first.unwrap_or(0).saturating_sub(1);
        [0, 4, 8].into_iter().for_each(|offset| prefetch(target, linked + offset));
        prefetch(self.texts[1], linked);
        prefetch(self.pairs, linked);
    }

    #[inline]
    fn occurrence(&self, source: Range<usize>, target: Range<usize>) -> Occurrences {
        let [source_side, target_side] = self.sides;
        let tokens = [&source_side.tokens[source.clone()], &target_side.tokens[target.clone()]];
        let (start, height, width) = (target.start - 1, source.len(), target.len());
        let mut links = 0;
        for (row, position) in source.clone().enumerate() {
            for &linked in source_side.links(position) {
                links |= 1 << (row * width + linked as usize - target.start);
            }
        }
        let [before, after] = source_side.orientations(source, target).map(u64::from);
        let pairs_there = u64::from(self.pairs[start][width - 1]);
        Occurrences {
            target: targets::hash(&self.texts[1][start..][..width]),
            shape: links << 15
                | pairs_there << 10
                | (height << 7 | width << 4) as u64
                | after << 2
                | before,
            lexical: tokens.map(|tokens| tokens.iter().map(|token| token.lexical).sum()),
            target_start: start as u32,
            count: 1,
        }
    }

    fn bytes(&self) -> usize {
        self.sides.iter().map(Side::bytes).sum::<usize>()
            + size_of_val(self.pairs)
            + size_of_val(self.texts[1])
    }
}

/// The occurrences of a corpus that is too large to be read at random. It is cut into blocks that are
/// not, and those of each block are written out in order, to be merged as they are read back.
pub(crate) struct Runs {
    /// The source positions in a block.
    block: usize,
    /// Here `count` holds the rank at which an occurrence starts.
    runs: Vec<Buffer<Occurrences>>,
}

impl Runs {
    /// `None` if the whole corpus fits the budget. `positions` has the source position at each rank.
    pub fn extract(
        extractor: Extractor,
        positions: &[u32],
        budget: &Budget,
    ) -> Result<Option<Runs>, WorkError> {
        let blocks @ 2.. = budget.parts(extractor.bytes()) else { return Ok(None) };
        let block = extractor.texts[0].len().div_ceil(blocks);
        let run = |index: usize| {
            let job = |job: usize| {
                let ranks = job * RANKS_PER_JOB..positions.len().min((job + 1) * RANKS_PER_JOB);
                let own = ranks
                    .map(|rank| (rank as u32, positions[rank]))
                    .filter(|&(_, at)| at as usize / block == index);
                let ((ranks, own), mut found): ((Vec<u32>, Vec<u32>), Vec<_>) =
                    (own.unzip(), Vec::new());
                for (i, &count) in ranks.iter().enumerate() {
                    extractor.at(&own[i..], |one| found.push(Occurrences { count, ..one }));
                }
                found
            };
            let mut spool = budget.spool_on_disk();
            in_order(0..positions.len().div_ceil(RANKS_PER_JOB), job, |found| spool.push(&found))?;
            spool.finish()
        };
        Ok(Some(Runs { block, runs: (0..blocks).map(run).collect::<Result<_, _>>()? }))
    }

    /// A reader from `rank` on.
    pub fn from(&self, rank: usize) -> Cursor<'_> {
        let rest = self
            .runs
            .iter()
            .map(|run| &run[run.partition_point(|one| (one.count as usize) < rank)..]);
        Cursor { block: self.block, rest: rest.collect() }
    }
}

pub(crate) struct Cursor<'a> {
    block: usize,
    rest: Vec<&'a [Occurrences]>,
}

impl Cursor<'_> {
    /// As [`Extractor::at`] for the next rank, which has `position`.
    #[inline]
    pub fn at(&mut self, rank: usize, position: usize, mut emit: impl FnMut(Occurrences)) {
        let rest = &mut self.rest[position / self.block];
        while let Some((one, after)) =
            rest.split_first().filter(|(one, _)| one.count as usize == rank)
        {
            emit(Occurrences { count: 1, ..*one });
            *rest = after;
        }
    }
}
