//! The compact layout: a trie of sorted, bit-packed records with 8-bit scores.
//!
//! The n-grams that share a suffix lie together, sorted by first word. Where each run starts is
//! kept in unary, in about four bits for each suffix, so that it is found in one cache line.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tolmach_corpus::WordId;
use tolmach_store::{Array, Budget, Buffer, Reader, WorkError, Writer, prefetch};

use crate::index::{Entry, Found, Index, Listed};
use crate::quantize::Codebook;

const SUFFIXES_PER_BLOCK: usize = 128;
const UNARY_BITS: usize = 7 * 64;

/// Where the runs of [`SUFFIXES_PER_BLOCK`] suffixes start.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block {
    start: u32,
    /// If the runs are too long for `unary`, one more than the block's place in [`Level::plain`].
    plain: u32,
    /// For each suffix: a zero for each of its n-grams, then a one.
    unary: [u64; 7],
}

#[derive(Clone, Debug)]
struct Level {
    blocks: Array<Block>,
    plain: Array<[u32; SUFFIXES_PER_BLOCK + 1]>,
    /// From the low bits: the first word, the probability's code, and any back-off's code.
    records: Array<u8>,
    record_bits: usize,
    probabilities: Array<f32>,
    /// Code 0 is an n-gram that a state may forget.
    backoffs: Array<f32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Trie {
    word_bits: u32,
    levels: Vec<Level>,
}

/// The position of set bit number `rank`, from 0.
#[inline(always)]
fn select(words: &[u64; 7], mut rank: u32) -> usize {
    for (at, &word) in words.iter().enumerate() {
        if rank < word.count_ones() {
            // Halving, with no branch that depends on the bits.
            let mut position = 0;
            for width in [32, 16, 8, 4, 2, 1] {
                let below = (word >> position & ((1 << width) - 1)).count_ones();
                let beyond = u32::from(rank >= below);
                (rank, position) = (rank - beyond * below, position + beyond * width);
            }
            return at * 64 + position as usize;
        }
        rank -= word.count_ones();
    }
    UNARY_BITS
}

impl Level {
    /// The n-grams that end in `suffix`.
    #[inline(always)]
    fn run(&self, suffix: usize) -> Option<Range<usize>> {
        let (block, within) =
            (self.blocks.get(suffix / SUFFIXES_PER_BLOCK)?, suffix % SUFFIXES_PER_BLOCK);
        if let Some(plain) = block.plain.checked_sub(1) {
            let starts = self.plain.get(plain as usize)?;
            return Some(starts[within] as usize..starts[within + 1] as usize);
        }
        let from = if within == 0 { 0 } else { select(&block.unary, within as u32 - 1) + 1 };
        let mut to = from;
        while let zeros @ 1.. = (block.unary.get(to / 64)? >> (to % 64)).trailing_zeros() as usize {
            to += zeros.min(64 - to % 64);
        }
        let start = (block.start as usize + from).checked_sub(within)?;
        Some(start..start + (to - from))
    }

    #[inline(always)]
    fn record(&self, slot: usize) -> u64 {
        let bit = slot.wrapping_mul(self.record_bits);
        let bytes = self.records.get(bit / 8..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes) >> (bit % 8))
    }

    #[inline(always)]
    fn entry(&self, codes: u64) -> Entry {
        let probability = self.probabilities.get(codes as usize & 0xFF).copied().unwrap_or(0.0);
        let code = codes as usize >> 8 & 0xFF;
        let backoff = self.backoffs.get(code).filter(|_| code != 0);
        Entry {
            probability,
            backoff: backoff.copied().unwrap_or(0.0),
            followers: backoff.is_some().into(),
        }
    }

    /// The level of `listed`, whose suffixes are at `suffix_slots`, and the slot of each n-gram.
    fn new(
        listed: &Listed,
        suffix_slots: &[u32],
        word_bits: u32,
        budget: &Budget,
    ) -> Result<(Level, Buffer<u32>), WorkError> {
        let count = listed.first.len();
        let mut sorted = budget.tabulate(count, |i| {
            [suffix_slots[listed.suffix[i] as usize], listed.first[i], i as u32]
        })?;
        sorted.par_sort_unstable_by_key(|&[suffix, first, _]| (suffix, first));
        let mut values = budget.tabulate(count, |i| listed.entries[i].probability)?;
        let probabilities = Codebook::new(&mut values, 256);
        let remembered = listed.entries.iter().filter(|entry| entry.followers != 0);
        let filled =
            values.iter_mut().zip(remembered).map(|(value, entry)| *value = entry.backoff).count();
        let backoffs = Codebook::new(&mut values[..filled], 255);
        drop(values);
        let has_backoffs = !backoffs.centres.is_empty();
        let record_bits = word_bits as usize + if has_backoffs { 16 } else { 8 };
        let record = |slot: usize| {
            let [_, first, i] = sorted[slot];
            let entry = listed.entries[i as usize];
            let backoff = if entry.followers == 0 { 0 } else { backoffs.code(entry.backoff) + 1 };
            ((backoff << 8 | probabilities.code(entry.probability)) as u64) << word_bits
                | u64::from(first)
        };

        let mut records = budget.zeroed::<u8>((count * record_bits).div_ceil(8) + 8)?;
        let mut slots = budget.zeroed(count)?;
        let mut starts =
            budget.zeroed::<u32>(suffix_slots.len().next_multiple_of(SUFFIXES_PER_BLOCK) + 1)?;
        for (slot, (record, &[suffix, _, i])) in
            budget.tabulate(count, record)?.iter().zip(&*sorted).enumerate()
        {
            let bit = slot * record_bits;
            records[bit / 8..]
                .iter_mut()
                .zip((record << (bit % 8)).to_le_bytes())
                .for_each(|(byte, bits)| *byte |= bits);
            slots[i as usize] = slot as u32;
            starts[suffix as usize + 1] += 1;
        }
        (1..starts.len()).for_each(|suffix| starts[suffix] += starts[suffix - 1]);

        let mut plain = Vec::new();
        let block = |starts: &[u32; SUFFIXES_PER_BLOCK + 1]| {
            let mut block = Block { start: starts[0], plain: 0, unary: [0; 7] };
            if (starts[SUFFIXES_PER_BLOCK] - starts[0]) as usize + SUFFIXES_PER_BLOCK > UNARY_BITS {
                plain.push(*starts);
                block.plain = plain.len() as u32;
            } else {
                let ones = starts[1..]
                    .iter()
                    .enumerate()
                    .map(|(before, end)| (end - starts[0]) as usize + before);
                ones.for_each(|bit| block.unary[bit / 64] |= 1 << (bit % 64));
            }
            block
        };
        let blocks: Vec<Block> =
            starts.array_windows().step_by(SUFFIXES_PER_BLOCK).map(block).collect();
        let backoffs =
            if has_backoffs { [&[0.0], &backoffs.centres[..]].concat() } else { Vec::new() };
        let level = Level {
            blocks: blocks.into(),
            plain: plain.into(),
            records: records.into(),
            record_bits,
            probabilities: probabilities.centres.into(),
            backoffs: backoffs.into(),
        };
        Ok((level, slots))
    }
}

impl Trie {
    pub fn new(lists: Vec<Listed>, words: usize, budget: &Budget) -> Result<Trie, WorkError> {
        let word_bits = words.next_power_of_two().ilog2();
        let mut slots = budget.tabulate(words, |word| word as u32)?;
        let level = |listed: Listed| {
            let level;
            (level, slots) = Level::new(&listed, &slots, word_bits, budget)?;
            Ok(level)
        };
        Ok(Trie {
            word_bits,
            levels: lists.into_iter().map(level).collect::<Result<_, WorkError>>()?,
        })
    }

    #[inline(always)]
    fn first_word(&self, record: u64) -> WordId {
        (record & ((1 << self.word_bits) - 1)) as WordId
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        for level in &self.levels {
            writer.array(&level.blocks);
            writer.array(&level.plain);
            writer.array(&level.records);
            writer.value(&(level.record_bits as u8));
            writer.array(&level.probabilities);
            writer.array(&level.backoffs);
        }
    }

    pub fn read(reader: &mut Reader, levels: usize, words: usize) -> tolmach_store::Result<Trie> {
        let level = |_| {
            Ok(Level {
                blocks: reader.array()?,
                plain: reader.array()?,
                records: reader.array()?,
                record_bits: reader.value::<u8>()?.into(),
                probabilities: reader.array()?,
                backoffs: reader.array()?,
            })
        };
        Ok(Trie {
            word_bits: words.next_power_of_two().ilog2(),
            levels: (0..levels).map(level).collect::<tolmach_store::Result<_>>()?,
        })
    }
}

impl Index for Trie {
    /// The first slot to search, and how many.
    type Location = (usize, usize);

    const FORESEEN: usize = 1;

    #[inline(always)]
    fn follower(&self, _: WordId) -> u16 {
        u16::MAX
    }

    #[inline(always)]
    fn prefetch(&self, level: usize, suffix: &Found, _: WordId) {
        if let Some(level) = self.levels.get(level) {
            prefetch(&level.blocks, suffix.slot / SUFFIXES_PER_BLOCK);
        }
    }

    #[inline(always)]
    fn locate(&self, level: usize, suffix: &Found, first: WordId) -> (usize, usize) {
        let Some(level) = self.levels.get(level) else { return (0, 0) };
        let run = level.run(suffix.slot).unwrap_or(0..0);
        // Frequent words have low ids, and no word lies further into a run than its id.
        let size = run.len().min(first as usize + 1);
        prefetch(&level.records, (run.start + size / 2) * level.record_bits / 8);
        prefetch(&level.records, (run.start + size) * level.record_bits / 8);
        (run.start, size)
    }

    #[inline(always)]
    fn find(
        &self,
        level: usize,
        _: &Found,
        first: WordId,
        (mut slot, mut size): (usize, usize),
    ) -> Option<Found> {
        let level = self.levels.get(level).filter(|_| size > 0)?;
        while size > 1 {
            let half = size / 2;
            slot = std::hint::select_unpredictable(
                self.first_word(level.record(slot + half)) <= first,
                slot + half,
                slot,
            );
            size -= half;
        }
        let record = level.record(slot);
        (self.first_word(record) == first).then(|| Found {
            slot,
            hash: 0,
            entry: level.entry(record >> self.word_bits),
        })
    }

    fn each(&self, level: usize, mut emit: impl FnMut(usize, usize, WordId, Entry)) {
        let level = &self.levels[level];
        let records = level.records.len() * 8 / level.record_bits.max(1);
        for suffix in 0..level.blocks.len() * SUFFIXES_PER_BLOCK {
            for slot in level.run(suffix).filter(|run| run.end <= records).unwrap_or(0..0) {
                let record = level.record(slot);
                emit(slot, suffix, self.first_word(record), level.entry(record >> self.word_bits));
            }
        }
    }
}
