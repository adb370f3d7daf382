//! The n-grams of a text, with the adjusted counts of Kneser-Ney.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::{END, Piece, Suffixes, Text, WordId};
use tolmach_store::{
    Array, Budget, Buffer, Kind, Reader, Shard, Stored, WorkError, Writer, prefetch,
};

use crate::MAX_ORDER;
use crate::discount::{HavingCount, having_count};
use crate::model::Marks;

/// How many ranks ahead the text is fetched.
const LOOKAHEAD: usize = 12;

/// The n-grams of one order that end in a range of words, sorted from their last word back.
pub(crate) struct Counted {
    /// The first word of each. Every word of the range is a unigram.
    pub first: Array<WordId>,
    /// At the highest order or the start of a sentence, how often it occurs. Otherwise, how many
    /// different words come before it.
    pub counts: Array<u32>,
    pub having_count: HavingCount,
}

/// One shard's n-grams in some sentences, for each order from 1.
pub(crate) fn count(
    text: &Text,
    sentences: Range<usize>,
    order: usize,
    shard: Shard,
    budget: &Budget,
) -> Result<Vec<Counted>, WorkError> {
    let marks = Marks::after(text.vocabulary());
    let words = backwards(text, sentences, marks, budget)?;
    let suffixes = Suffixes::sort(&words, marks.words(), order as u8, shard, budget)?;
    // The orders, less one, of the n-grams above unigrams that first occur at a rank.
    let new_at = |rank: usize| {
        usize::from(suffixes.shared[rank].max(1))..usize::from(suffixes.lengths[rank])
    };

    let size = |piece: &Piece| {
        let mut sizes = [0; MAX_ORDER];
        sizes[0] = piece.words.len();
        for new in piece.ranks.clone().map(new_at) {
            (0..).zip(&mut sizes).for_each(|(n, size)| *size += usize::from(new.contains(&n)));
        }
        sizes
    };
    let sizes: Vec<_> = suffixes.pieces.par_iter().map(size).collect();
    let level = |n: usize| {
        let total = sizes.iter().map(|sizes| sizes[n]).sum();
        Ok([budget.zeroed::<u32>(total)?, budget.zeroed(total)?])
    };
    let mut levels = (0..order).map(level).collect::<Result<Vec<_>, WorkError>>()?;
    let mut rest: Vec<_> =
        levels.iter_mut().map(|level| level.each_mut().map(|all| &mut all[..])).collect();
    let mut split = |sizes: &[usize; MAX_ORDER]| -> Vec<[&mut [u32]; 2]> {
        let own = rest.iter_mut().zip(sizes);
        own.map(|(rest, &size)| {
            rest.each_mut().map(|rest| rest.split_off_mut(..size).unwrap_or_default())
        })
        .collect()
    };
    let jobs: Vec<_> = suffixes.pieces.iter().zip(sizes.iter().map(&mut split)).collect();

    jobs.into_par_iter().with_max_len(1).for_each(|(piece, mut levels)| {
        let mut filled = [0; MAX_ORDER];
        for word in piece.words.clone() {
            levels[0][0][filled[0]] = word;
            filled[0] += 1;
            // The start mark is only ever a context.
            for rank in suffixes.ranks(word).filter(|_| word != marks.start) {
                prefetch(
                    &words,
                    suffixes.positions.get(rank + LOOKAHEAD).map_or(0, |&at| at as usize + 2),
                );
                let (position, new) = (suffixes.positions[rank] as usize, new_at(rank));
                let longest = new.end - 1;
                for n in new {
                    levels[n - 1][1][filled[n - 1] - 1] += 1;
                    levels[n][0][filled[n]] = words[position + n];
                    filled[n] += 1;
                }
                levels[longest][1][filled[longest] - 1] += 1;
            }
        }
    });
    let finish = |[first, counts]: [Buffer<u32>; 2]| Counted {
        having_count: having_count(&counts),
        first: first.into(),
        counts: counts.into(),
    };
    Ok(levels.into_par_iter().map(finish).collect())
}

/// Each sentence backwards between its marks, so that sorting groups n-grams by their last words.
fn backwards(
    text: &Text,
    sentences: Range<usize>,
    marks: Marks,
    budget: &Budget,
) -> Result<Buffer<WordId>, WorkError> {
    let mut words = budget.zeroed(sentences.clone().map(|i| text.span(i).len() + 3).sum())?;
    let mut filled = 0;
    for sentence in sentences.map(|i| text.sentence(i)) {
        let own = &mut words[filled..][..sentence.len() + 3];
        own[0] = marks.end;
        own[1..].iter_mut().zip(sentence.iter().rev()).for_each(|(slot, &word)| *slot = word);
        own[sentence.len() + 1..].copy_from_slice(&[marks.start, END]);
        filled += own.len();
    }
    Ok(words)
}

impl Stored for Counted {
    const KIND: Kind = Kind::new("counted", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.first);
        writer.array(&self.counts);
        writer.value(&self.having_count);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Counted {
            first: reader.array()?,
            counts: reader.array()?,
            having_count: reader.value()?,
        })
    }
}
