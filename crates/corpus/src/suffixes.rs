//! A suffix array cut off at a few words, which brings equal n-grams together for every n at once.

use std::ops::Range;

use rayon::prelude::*;

use crate::{END, WordId};

/// The positions of a text, ordered by the words that start at each.
///
/// The occurrences of an n-gram are a run of ranks: the first has `shared < n` and `lengths >= n`,
/// and the rest have `shared >= n`.
#[derive(Debug)]
pub struct Suffixes {
    /// The position at each rank. Equal suffixes are in the order of the text.
    pub positions: Vec<u32>,
    /// How many words each rank has in common with the rank before it.
    pub shared: Vec<u8>,
    /// How many words each rank has before its sentence ends, up to the depth.
    pub lengths: Vec<u8>,
    starts: Vec<usize>,
}

impl Suffixes {
    /// Sorts to `depth` words. Ids are below `vocabulary`, and [`END`] follows each sentence.
    pub fn sort(words: &[WordId], vocabulary: usize, depth: u8) -> Suffixes {
        let mut starts = vec![0; vocabulary + 1];
        for &word in words.iter().filter(|&&word| word != END) {
            starts[word as usize + 1] += 1;
        }
        for word in 0..vocabulary {
            starts[word + 1] += starts[word];
        }
        let mut positions = vec![0; starts[vocabulary]];
        let mut next = starts.clone();
        for (position, &word) in (0..).zip(words).filter(|&(_, &word)| word != END) {
            positions[next[word as usize]] = position;
            next[word as usize] += 1;
        }
        let (mut shared, mut lengths) = (vec![0; positions.len()], vec![0; positions.len()]);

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
        buckets.into_par_iter().with_max_len(8).for_each(|(positions, shared, lengths)| {
            if depth > 1 && positions.len() > 1 {
                let mut keys: Vec<u64> =
                    positions.iter().map(|&position| position.into()).collect();
                refine(words, &mut keys, shared, 1, depth);
                positions.iter_mut().zip(keys).for_each(|(position, key)| *position = key as u32);
            } else {
                shared.iter_mut().skip(1).for_each(|shared| *shared = 1);
            }
            for (length, &position) in lengths.iter_mut().zip(&*positions) {
                let ahead = words[position as usize..].iter().take(depth.into());
                *length = ahead.take_while(|&&word| word != END).count() as u8;
            }
        });
        Suffixes { positions, shared, lengths, starts }
    }

    /// The ranks of the suffixes that start with `word`.
    pub fn ranks(&self, word: WordId) -> Range<usize> {
        self.starts[word as usize]..self.starts[word as usize + 1]
    }

    /// The run of ranks of each distinct n-gram within `ranks`, in order.
    pub fn ngrams(&self, n: u8, ranks: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut next = ranks.start;
        std::iter::from_fn(move || {
            let start = (next..ranks.end).find(|&rank| self.lengths[rank] >= n)?;
            next = (start + 1..ranks.end).find(|&rank| self.shared[rank] < n).unwrap_or(ranks.end);
            Some(start..next)
        })
    }
}

/// Sorts suffixes that agree on `done` words. Each key holds a position in its low half.
fn refine(words: &[WordId], keys: &mut [u64], shared: &mut [u8], done: u8, depth: u8) {
    shared[1..].fill(done);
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
        if group.len() > 1 && (group[0] >> 32) as WordId != END {
            refine(words, group, &mut shared[at..at + group.len()], done + 1, depth);
        }
        at += group.len();
    }
}
