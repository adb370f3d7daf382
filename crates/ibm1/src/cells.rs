//! Where each pair's words meet in the translation table. Found once, and used by every iteration.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use tolmach_corpus::{Bitext, Suffixes, WordId};
use tolmach_store::{Budget, Buffer, Shard, WorkError};

use crate::TranslationTable;

/// A pair with more words than this on a side is not aligned: its cost grows with the square.
pub const MAX_LENGTH: usize = 1024;

pub(crate) struct Cells {
    /// For each pair, source word and target word: the target word's place in the source word's row.
    columns: Buffer<u32>,
    starts: Vec<usize>,
}

impl Cells {
    /// The cells of every pair, and a uniform table with just those cells.
    pub fn find(bitext: &Bitext, budget: &Budget) -> Result<(Cells, TranslationTable), WorkError> {
        let (source, target) = (bitext.source(), bitext.target());
        let mut starts = vec![0];
        let mut pair_of = budget.zeroed(source.words().len())?;
        for pair in 0..bitext.len() {
            let [i, j] = bitext.lengths(pair);
            starts.push(starts[pair] + if i.max(j) <= MAX_LENGTH { i * j } else { 0 });
            pair_of[source.span(pair)].fill(pair as u32);
        }
        let mut cells = budget.zeroed(starts[bitext.len()])?;
        // Each source word writes its own parts, scattered through the array: hence the atomics.
        let columns = cells.atomics();

        // Going word by word, one dense array does the work of a hash table.
        let occurrences =
            Suffixes::sort(source.words(), source.vocabulary().len(), 1, Shard::WHOLE, budget)?;
        let row = |column_of: &mut Vec<u32>, word: WordId| {
            let meetings =
                occurrences.positions[occurrences.ranks(word)].iter().filter_map(|&position| {
                    let pair = pair_of[position as usize] as usize;
                    let (i, words) =
                        (position as usize - source.span(pair).start, target.sentence(pair));
                    (starts[pair] < starts[pair + 1])
                        .then(|| (starts[pair] + i * words.len(), words))
                });
            let meetings: Vec<_> = meetings.collect();
            let mut row: Vec<WordId> = Vec::new();
            for &other in meetings.iter().flat_map(|&(_, words)| words) {
                if std::mem::replace(&mut column_of[other as usize], 1) == 0 {
                    row.push(other);
                }
            }
            // Frequent words have low ids, so sorting puts the busy cells in the same cache lines.
            row.sort_unstable();
            (0..).zip(&row).for_each(|(column, &other)| column_of[other as usize] = column);
            for (start, words) in meetings {
                for (cell, &other) in columns[start..].iter().zip(words) {
                    cell.store(column_of[other as usize], Relaxed);
                }
            }
            row.iter().for_each(|&other| column_of[other as usize] = 0);
            row
        };
        let scratch: Vec<Mutex<Vec<u32>>> = (0..rayon::current_num_threads())
            .map(|_| Mutex::new(vec![0; target.vocabulary().len()]))
            .collect();
        let own = || {
            scratch[rayon::current_thread_index().unwrap_or(0)]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let rows: Vec<Vec<WordId>> = (0..source.vocabulary().len() as WordId)
            .into_par_iter()
            .with_max_len(32)
            .map(|word| row(&mut own(), word))
            .collect();
        Ok((
            Cells { columns: cells, starts },
            TranslationTable::uniform(&rows, target.vocabulary().len()),
        ))
    }

    /// The columns of one pair, source word by source word. Empty if it cannot be aligned.
    #[inline]
    pub fn of(&self, pair: usize) -> &[u32] {
        &self.columns[self.starts[pair]..self.starts[pair + 1]]
    }
}
