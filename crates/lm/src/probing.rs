//! The exact layout: a hash table for each order, with a cache line to a bucket.
//!
//! An n-gram's bucket comes from a hash of its words, so it can be fetched ahead of time. Its key is
//! exact: its first word, and the slot of the rest in the table below. The key's spare bits are a
//! filter of the words that follow the n-gram, which answers most misses without a probe. An n-gram
//! of the highest order has no back-off weight, and keeps the slot of its context there.

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::WordId;
use tolmach_store::{Array, Budget, Buffer, Reader, WorkError, Writer, prefetch};

use crate::index::{Entry, Found, Index, extend};

const SLOTS: usize = 4;
/// The share of slots that are filled, in percent.
const LOAD: usize = 76;
/// How many insertions ahead a bucket is fetched.
const LOOKAHEAD: usize = 16;
/// How many n-grams are sifted at a time for those of one part of a table.
const BATCH: usize = 4096;
/// Slots are numbered in 32 bits.
pub(crate) const MOST_NGRAMS: usize = u32::MAX as usize / 100 * LOAD - SLOTS;

/// The n-grams of one order, in any order. Unigrams are numbered by word id and have no links.
#[derive(Default)]
pub(crate) struct Level<Ids = Array<u32>, Logs = Array<f32>> {
    pub first: Ids,
    /// The index, a level down, of the n-gram without its first word.
    pub suffix: Ids,
    /// The index, a level down, of the n-gram without its last word.
    pub context: Ids,
    pub probabilities: Logs,
    /// Empty at the highest order.
    pub backoffs: Logs,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    /// Filled from the front. Zero is free.
    keys: [u64; SLOTS],
    /// The bits of the probability, and those of the back-off weight or the context's slot.
    values: [[u32; 2]; SLOTS],
}

impl Bucket {
    #[inline(always)]
    fn is_full(&self) -> bool {
        self.keys[SLOTS - 1] != 0
    }
}

/// How the 64 bits of a key are shared between an n-gram's identity and its filter.
#[derive(Clone, Copy, Debug)]
struct Keys {
    words: u64,
    filter_bits: u32,
}

impl Keys {
    fn new(words: usize, buckets: impl Iterator<Item = usize>) -> Keys {
        let slots = (buckets.max().unwrap_or(0) * SLOTS).max(words) as u64;
        let filter_bits = (slots + 1).saturating_mul(words as u64).leading_zeros().min(u16::BITS);
        Keys { words: words as u64, filter_bits }
    }

    #[inline(always)]
    fn identity(self, suffix_slot: usize, first: WordId) -> u64 {
        (suffix_slot as u64).wrapping_mul(self.words).wrapping_add(u64::from(first) + 1)
    }

    /// A bit for the slot of `bucket` that holds the n-gram with `first` before `suffix`.
    #[inline(always)]
    fn hits(self, bucket: &Bucket, suffix: &Found, first: WordId) -> u32 {
        let identity = self.identity(suffix.slot, first);
        (0..SLOTS).fold(0, |hits, slot| {
            hits | u32::from(bucket.keys[slot] >> self.filter_bits == identity) << slot
        })
    }

    /// The bit that stands for `word` in a filter.
    #[inline(always)]
    fn follower(self, word: WordId) -> u16 {
        1 << ((u64::from(word.wrapping_mul(0x9E37_79B1)) * u64::from(self.filter_bits)) >> 32)
    }

    #[inline(always)]
    fn entry(self, bucket: &Bucket, slot: usize) -> Entry {
        let [probability, backoff] = bucket.values[slot];
        let followers = bucket.keys[slot] as u32 & ((1 << self.filter_bits) - 1);
        Entry {
            probability: f32::from_bits(probability),
            backoff: f32::from_bits(if followers == 0 { 0 } else { backoff }),
            followers,
        }
    }
}

#[inline(always)]
fn home(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

#[derive(Clone, Debug)]
pub(crate) struct Probing {
    keys: Keys,
    tables: Vec<Array<Bucket>>,
}

impl Probing {
    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.tables.iter().for_each(|table| writer.array(table));
    }

    pub fn read(
        reader: &mut Reader,
        levels: usize,
        words: usize,
    ) -> tolmach_store::Result<Probing> {
        let tables: Vec<Array<Bucket>> =
            (0..levels).map(|_| reader.array()).collect::<Result<_, _>>()?;
        Ok(Probing { keys: Keys::new(words, tables.iter().map(|table| table.len())), tables })
    }
}

impl Index for Probing {
    /// The home bucket, and a bit for its slot that holds the n-gram, if one does.
    type Location = (usize, u32);

    const FORESEEN: usize = 2;

    #[inline(always)]
    fn follower(&self, word: WordId) -> u16 {
        self.keys.follower(word)
    }

    #[inline(always)]
    fn prefetch(&self, level: usize, suffix: &Found, first: WordId) {
        if let Some(buckets) = self.tables.get(level) {
            prefetch(buckets, home(extend(suffix.hash, first), buckets.len()));
        }
    }

    #[inline(always)]
    fn locate(&self, level: usize, suffix: &Found, first: WordId) -> (usize, u32) {
        let Some(buckets) = self.tables.get(level) else { return (0, 0) };
        let at = home(extend(suffix.hash, first), buckets.len());
        let Some(bucket) = buckets.get(at) else { return (0, 0) };
        let hits = self.keys.hits(bucket, suffix, first);
        prefetch(buckets, at + usize::from((hits == 0) & bucket.is_full()));
        (at, hits)
    }

    #[inline(always)]
    fn find(
        &self,
        level: usize,
        suffix: &Found,
        first: WordId,
        (mut at, mut hits): (usize, u32),
    ) -> Option<Found> {
        let buckets = self.tables.get(level)?;
        for _ in 0..buckets.len() {
            if hits != 0 {
                let slot = hits.trailing_zeros() as usize % SLOTS;
                return Some(Found {
                    slot: at * SLOTS + slot,
                    hash: extend(suffix.hash, first),
                    entry: self.keys.entry(&buckets[at], slot),
                });
            }
            if !buckets[at].is_full() {
                break;
            }
            at = if at + 1 == buckets.len() { 0 } else { at + 1 };
            hits = self.keys.hits(&buckets[at], suffix, first);
        }
        None
    }

    #[inline(always)]
    fn context_slot(&self, longest: &Found) -> Option<usize> {
        let bucket = self.tables.last()?.get(longest.slot / SLOTS)?;
        Some(bucket.values[longest.slot % SLOTS][1] as usize)
    }

    fn each(&self, level: usize, mut emit: impl FnMut(usize, usize, WordId, Entry)) {
        let Keys { words, filter_bits } = self.keys;
        for (at, bucket) in self.tables[level].iter().enumerate() {
            for (slot, key) in bucket.keys.iter().enumerate() {
                if let Some(identity) = (key >> filter_bits).checked_sub(1) {
                    emit(
                        at * SLOTS + slot,
                        (identity / words) as usize,
                        (identity % words) as WordId,
                        self.keys.entry(bucket, slot),
                    );
                }
            }
        }
    }
}

/// The unigrams by word id, and a hash table for each higher order.
pub(crate) fn build(
    levels: &[Level],
    budget: &Budget,
) -> Result<(Array<Entry>, Probing), WorkError> {
    let words = levels[0].probabilities.len();
    let sizes: Vec<usize> =
        levels[1..].iter().map(|level| level.first.len() * 100 / (LOAD * SLOTS) + 1).collect();
    let keys = Keys::new(words, sizes.iter().copied());

    // The slot and the filter of each n-gram. Its hash and its last word's bit come from its suffix.
    let mut hashes = budget.tabulate(words, |word| extend(0, word as WordId))?;
    let mut bits = budget.tabulate(words, |word| keys.follower(word as WordId))?;
    let mut placed =
        vec![(budget.tabulate(words, |word| word as u32)?, budget.zeroed::<u16>(words)?)];
    for (n, level) in levels.iter().enumerate().skip(1) {
        let (count, suffix) = (level.first.len(), |i: usize| level.suffix[i] as usize);
        hashes = budget.tabulate(count, |i| extend(hashes[suffix(i)], level.first[i]))?;
        bits = budget.tabulate(count, |i| bits[suffix(i)])?;
        let followers = &mut placed[n - 1].1[..];
        let (slots, ()) = rayon::join(
            || place(&hashes, sizes[n - 1], budget),
            || {
                level
                    .context
                    .iter()
                    .zip(&*bits)
                    .for_each(|(&context, bit)| followers[context as usize] |= bit)
            },
        );
        placed.push((slots?, budget.zeroed(count)?));
    }
    drop((hashes, bits));
    // In a pruned model a context may have a back-off weight and nothing to follow it. A state must
    // remember it all the same, and so its suffixes too.
    for n in (0..levels.len()).rev() {
        let (below, here) = placed.split_at_mut(n);
        for (i, (followers, &backoff)) in here[0].1.iter_mut().zip(&*levels[n].backoffs).enumerate()
        {
            *followers = (*followers).max((backoff != 0.0).into());
            if let (1, Some((_, shorter))) = (*followers, below.last_mut()) {
                let suffix = &mut shorter[levels[n].suffix[i] as usize];
                *suffix = (*suffix).max(1);
            }
        }
    }

    let values = |level: &Level, i: usize| {
        [level.probabilities[i], level.backoffs.get(i).copied().unwrap_or(0.0)]
    };
    let unigram = |word: usize| {
        let [probability, backoff] = values(&levels[0], word);
        Entry { probability, backoff, followers: placed[0].1[word].into() }
    };
    let table = |n: usize| {
        let (level, (slots, followers), below) = (&levels[n], &placed[n], &placed[n - 1].0[..]);
        let is_highest = n + 1 == levels.len();
        let fill = |first_bucket: usize, buckets: &mut [Bucket]| {
            let mut own = Vec::with_capacity(BATCH);
            let bucket_of = |i: usize| (slots[i] as usize / SLOTS).wrapping_sub(first_bucket);
            for start in (0..slots.len()).step_by(BATCH) {
                own.resize(BATCH, 0);
                let count = (start..slots.len().min(start + BATCH)).fold(0, |count, i| {
                    own[count] = i;
                    count + usize::from(bucket_of(i) < buckets.len())
                });
                own.truncate(count);
                for (at, &i) in own.iter().enumerate() {
                    let ahead = *own.get(at + LOOKAHEAD).unwrap_or(&i);
                    prefetch(buckets, bucket_of(ahead));
                    let identity =
                        keys.identity(below[level.suffix[i] as usize] as usize, level.first[i]);
                    let mut bits = values(level, i).map(f32::to_bits);
                    if is_highest {
                        prefetch(below, level.context[ahead] as usize);
                        bits[1] = below[level.context[i] as usize];
                    }
                    let (bucket, slot) = (&mut buckets[bucket_of(i)], slots[i] as usize % SLOTS);
                    bucket.keys[slot] = identity << keys.filter_bits | u64::from(followers[i]);
                    bucket.values[slot] = bits;
                }
            }
        };
        budget.scatter(sizes[n - 1], fill).map(Array::from)
    };
    let tables = (1..levels.len()).map(table).collect::<Result<_, _>>()?;
    Ok(((0..words).map(unigram).collect::<Vec<_>>().into(), Probing { keys, tables }))
}

/// The slot of each n-gram: the first that is free from its home bucket on.
fn place(hashes: &[u64], buckets: usize, budget: &Budget) -> Result<Buffer<u32>, WorkError> {
    let (mut filled, mut slots) = (budget.zeroed::<u8>(buckets)?, budget.zeroed(hashes.len())?);
    for (i, (slot, &hash)) in slots.iter_mut().zip(hashes).enumerate() {
        prefetch(&filled, hashes.get(i + LOOKAHEAD).map_or(0, |&hash| home(hash, buckets)));
        let mut at = home(hash, buckets);
        while usize::from(filled[at]) == SLOTS {
            at = if at + 1 == buckets { 0 } else { at + 1 };
        }
        *slot = (at * SLOTS + usize::from(filled[at])) as u32;
        filled[at] += 1;
    }
    Ok(slots)
}
