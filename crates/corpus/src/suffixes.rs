//! A suffix array cut off at a few words, which brings equal n-grams together for every n at once.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_store::{Budget, Buffer, Shard, WorkError};

use crate::{END, WordId};

/// A piece takes words until it has this many positions, unless that would make too many pieces.
const PIECE_POSITIONS: usize = 1 << 15;
const MOST_PIECES: usize = 1 << 12;

/// The positions of a text, ordered by the words that start at each.
///
/// The occurrences of an n-gram are a run of ranks: the first has `shared < n` and `lengths >= n`,
/// and the rest have `shared >= n`.
pub struct Suffixes {
    /// The position at each rank. Equal suffixes are in the order of the text.
    pub positions: Buffer<u32>,
    /// How many words each rank has in common with the rank before it.
    pub shared: Buffer<u8>,
    /// How many words each rank has before its sentence ends, up to the depth.
    pub lengths: Buffer<u8>,
    /// The pieces that were sorted, in order.
    pub pieces: Vec<Piece>,
    starts: Vec<usize>,
}

/// The suffixes that start with a range of words: one thread's job. The ranges depend on the text
/// alone, and together they hold every id of its vocabulary.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The words.
    pub words: Range<WordId>,
    /// Their suffixes.
    pub ranks: Range<usize>,
}

/// The ranges of words of a shard's pieces, from the frequency of each word.
fn cut(frequencies: &[usize], shard: Shard) -> Vec<Range<WordId>> {
    let total: usize = frequencies.iter().sum();
    let (least, own) = (PIECE_POSITIONS.max(total / MOST_PIECES), shard.of(total + 1));
    let (mut ranges, mut first, mut before, mut size) = (Vec::new(), 0, 0, 0);
    for (end, frequency) in (1..).zip(frequencies) {
        size += frequency;
        if size >= least || end as usize == frequencies.len() {
            ranges.extend(own.contains(&before).then_some(first..end));
            (first, before, size) = (end, before + size, 0);
        }
    }
    ranges
}

impl Suffixes {
    /// Sorts one shard's share of the pieces to `depth` words. Ids are below `vocabulary`, and [`END`]
    /// follows each sentence.
    pub fn sort(
        words: &[WordId],
        vocabulary: usize,
        depth: u8,
        shard: Shard,
        budget: &Budget,
    ) -> Result<Suffixes, WorkError> {
        let mut frequencies = vec![0; vocabulary];
        words.iter().filter(|&&word| word != END).for_each(|&word| frequencies[word as usize] += 1);
        let ranges = cut(&frequencies, shard);
        let own = ranges.first().zip(ranges.last()).map_or(0..0, |(a, b)| a.start..b.end);
        let mut starts = vec![0; vocabulary + 1];
        for (word, frequency) in frequencies.into_iter().enumerate() {
            starts[word + 1] =
                starts[word] + if own.contains(&(word as WordId)) { frequency } else { 0 };
        }
        let mut positions = budget.zeroed(starts[vocabulary])?;
        let mut next = starts.clone();
        for (position, &word) in (0..).zip(words).filter(|(_, word)| own.contains(word)) {
            positions[next[word as usize]] = position;
            next[word as usize] += 1;
        }
        let (mut shared, mut lengths) =
            (budget.zeroed(positions.len())?, budget.zeroed(positions.len())?);

        let mut rest = (&mut positions[..], &mut shared[..], &mut lengths[..]);
        let buckets: Vec<_> = (starts.windows(2))
            .filter_map(|bucket| {
                let size = ..bucket[1] - bucket[0];
                Some((
                    rest.0.split_off_mut(size)?,
                    rest.1.split_off_mut(size)?,
                    rest.2.split_off_mut(size)?,
                ))
            })
            .collect();
        // The first few buckets hold most of the text, so jobs must be small to share it out.
        buckets.into_par_iter().with_max_len(8).try_for_each(|(positions, shared, lengths)| {
            let mut keys = budget.zeroed::<u64>(positions.len())?;
            keys.iter_mut().zip(&*positions).for_each(|(key, &position)| *key = position.into());
            refine(words, &mut keys, (shared, lengths), 1, depth);
            positions.iter_mut().zip(&*keys).for_each(|(position, &key)| *position = key as u32);
            Ok::<_, WorkError>(())
        })?;
        let piece = |words: Range<WordId>| Piece {
            ranks: starts[words.start as usize]..starts[words.end as usize],
            words,
        };
        let pieces = ranges.into_iter().map(piece).collect();
        Ok(Suffixes { positions, shared, lengths, pieces, starts })
    }

    /// How many words `rank` has in common with the next. Longer n-grams have their last occurrence there.
    #[inline]
    pub fn continued(&self, rank: usize) -> usize {
        self.shared.get(rank + 1).map_or(0, |&shared| shared.into())
    }

    /// The ranks of the suffixes that start with `word`.
    pub fn ranks(&self, word: WordId) -> Range<usize> {
        self.starts[word as usize]..self.starts[word as usize + 1]
    }
}

/// Sorts suffixes that agree on `done` words. Each key holds a position in its low half.
fn refine(
    words: &[WordId],
    keys: &mut [u64],
    (shared, lengths): (&mut [u8], &mut [u8]),
    done: u8,
    depth: u8,
) {
    if let [only] = keys {
        let ahead = words[*only as u32 as usize..].iter().take(depth.into());
        lengths[0] = ahead.take_while(|&&word| word != END).count() as u8;
        return;
    }
    shared.iter_mut().skip(1).for_each(|shared| *shared = done);
    lengths.fill(done);
    if done == depth {
        return;
    }
    for key in keys.iter_mut() {
        let position = *key as u32;
        *key = u64::from(words[position as usize + usize::from(done)]) << 32 | u64::from(position);
    }
    keys.sort_unstable();
    let mut at = 0;
    for group in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        let ranks = at..at + group.len();
        at = ranks.end;
        if (group[0] >> 32) as WordId != END {
            refine(
                words,
                group,
                (&mut shared[ranks.clone()], &mut lengths[ranks]),
                done + 1,
                depth,
            );
        }
    }
}
