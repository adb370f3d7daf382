//! How many extracted pairs have each target phrase, which p(f|e) is divided by.
//!
//! Most target phrases occur in one place, whose own count is then theirs. Only the
//! others are kept, under a 64-bit hash of their words.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tolmach_corpus::{Piece, Suffixes, Text, WordId};
use tolmach_store::{Array, Budget, Shard, Small, WorkError, prefetch};

use crate::MAX_LENGTH;
use crate::index::Side;
use crate::segment::probes;

/// How many positions ahead their counts are fetched.
const LOOKAHEAD: usize = 12;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Slot {
    hash: u64,
    /// Zero if the slot is free.
    count: u32,
}

/// The lowest first word of a piece's phrases, and their hash table.
pub(crate) type Table = (Small<WordId>, Array<Slot>);

#[inline]
pub(crate) fn hash(phrase: &[WordId]) -> u64 {
    phrase.iter().fold(0, |hash, &word| {
        let product =
            u128::from(hash ^ u64::from(word) ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
        product as u64 ^ (product >> 64) as u64
    })
}

/// For each position of the target text and each length, how many pairs have the phrase there.
pub(crate) fn pairs_by_position(
    [source, target]: &[Side; 2],
    max_length: usize,
    budget: &Budget,
) -> Result<Array<[u8; MAX_LENGTH]>, WorkError> {
    let pairs_at = |position: usize| {
        let mut pairs = [0; MAX_LENGTH];
        target.pairs_from(position + 1, source, max_length, |length, _| pairs[length - 1] += 1);
        pairs
    };
    Ok(budget.tabulate(target.tokens.len() - 1, pairs_at)?.into())
}

/// The tables of one shard's pieces.
pub(crate) fn count(
    text: &Text,
    pairs: &[[u8; MAX_LENGTH]],
    max_length: usize,
    shard: Shard,
    budget: &Budget,
) -> Result<Vec<Table>, WorkError> {
    let suffixes =
        Suffixes::sort(text.words(), text.vocabulary().len(), max_length as u8, shard, budget)?;
    let table = |piece: &Piece| {
        // For each length of the phrases at hand: their pairs, and the positions that have any.
        let (mut open, mut repeated) = ([(0u32, 0u32); MAX_LENGTH], Vec::new());
        for rank in piece.ranks.clone() {
            let ahead = suffixes.positions.get(rank + LOOKAHEAD).map_or(0, |&at| at as usize);
            prefetch(pairs, ahead);
            prefetch(text.words(), ahead);
            let position = suffixes.positions[rank] as usize;
            for ((count, places), pairs) in open.iter_mut().zip(pairs[position]) {
                (*count, *places) =
                    (count.saturating_add(pairs.into()), *places + u32::from(pairs > 0));
            }
            for (length, phrase) in (1..).zip(&mut open).skip(suffixes.continued(rank)) {
                if let (count, 2..) = std::mem::take(phrase) {
                    let hash = hash(&text.words()[position..][..length]);
                    repeated.push(Slot { hash, count });
                }
            }
        }
        let mut slots = budget.zeroed::<Slot>(repeated.len() * 2 + 1)?;
        for slot in repeated {
            if let Some(free) = probes(slot.hash, slots.len()).find(|&at| slots[at].count == 0) {
                slots[free] = slot;
            }
        }
        Ok((Small(piece.words.start), slots.into()))
    };
    suffixes.pieces.par_iter().with_max_len(1).map(table).collect()
}

/// The tables of all shards.
pub(crate) struct TargetCounts {
    tables: Vec<Array<Slot>>,
    /// By first word.
    table_of: Vec<u32>,
}

impl TargetCounts {
    pub fn new(tables: &[Vec<Table>], vocabulary: usize) -> TargetCounts {
        let (mut table_of, tables) = (Vec::new(), || tables.iter().flatten());
        for (before, (first, _)) in (0..).zip(tables().skip(1)) {
            table_of.resize(first.0 as usize, before);
        }
        table_of.resize(vocabulary, tables().count().saturating_sub(1) as u32);
        TargetCounts { tables: tables().map(|(_, slots)| slots.clone()).collect(), table_of }
    }

    #[inline]
    fn table(&self, first: WordId) -> &[Slot] {
        &self.tables[self.table_of[first as usize] as usize]
    }

    /// Starts loading what [`get`](Self::get) will read.
    #[inline]
    pub fn prefetch(&self, first: WordId, hash: u64) {
        let slots = self.table(first);
        prefetch(slots, probes(hash, slots.len()).next().unwrap_or(0));
    }

    /// The count of the phrase with this first word and hash, unless it has pairs in one place alone.
    #[inline]
    pub fn get(&self, first: WordId, hash: u64) -> Option<u32> {
        let slots = self.table(first);
        let mut filled =
            probes(hash, slots.len()).map(|at| slots[at]).take_while(|slot| slot.count != 0);
        filled.find(|slot| { slot.hash } == hash).map(|slot| slot.count)
    }
}
