//! Expected counts for the translation table, in fixed point.

use rayon::prelude::*;
use tolmach_corpus::WordId;

use crate::{Direction, FIXED_ONE, Matrix, TranslationTable};

pub(crate) struct Counts {
    /// A count for each cell: one array a direction, or one for both when they are made to agree.
    cells: Vec<Vec<u64>>,
    pub empty: [Vec<u64>; 2],
}

#[inline]
fn fixed(probability: f32) -> u64 {
    (probability * FIXED_ONE) as u32 as u64
}

impl Counts {
    pub fn new(table: &TranslationTable, agreement: bool) -> Counts {
        let cells = (0..if agreement { 1 } else { 2 }).map(|_| vec![0; table.size()]).collect();
        Counts { cells, empty: table.vocabularies().map(|size| vec![0; size]) }
    }

    pub fn bytes(&self) -> usize {
        self.cells.iter().chain(&self.empty).map(|counts| size_of_val(&counts[..])).sum()
    }

    pub fn cells(&self, direction: Direction) -> &[u64] {
        &self.cells[direction as usize % self.cells.len()]
    }

    /// Adds the posteriors of one pair.
    pub fn add(
        &mut self,
        table: &TranslationTable,
        [source, target]: [&[WordId]; 2],
        columns: &[u32],
        [forward, reverse]: &[Matrix; 2],
    ) {
        for (i, (&word, columns)) in
            source.iter().zip(columns.chunks_exact(target.len())).enumerate()
        {
            let (row, cells) = (reverse.row(i), table.row(word));
            self.empty[1][word as usize] += fixed(row[0]);
            let links = columns.iter().zip(forward.column(i).zip(&row[1..]));
            match &mut self.cells[..] {
                [both] => {
                    let counts = &mut both[cells];
                    // Most products round to nothing, and skipping them saves a cache miss.
                    for (&column, (forward, reverse)) in links {
                        let count = fixed(forward * reverse);
                        if count > 0 {
                            counts[column as usize] += count;
                        }
                    }
                }
                apart => {
                    for (&column, (forward, &reverse)) in links {
                        apart[0][cells.start + column as usize] += fixed(forward);
                        apart[1][cells.start + column as usize] += fixed(reverse);
                    }
                }
            }
        }
        for (j, &word) in target.iter().enumerate() {
            self.empty[0][word as usize] += fixed(forward.row(j)[0]);
        }
    }

    fn arrays(&mut self) -> impl Iterator<Item = &mut Vec<u64>> {
        self.cells.iter_mut().chain(&mut self.empty)
    }

    /// Moves the counts of `other` here.
    pub fn absorb(&mut self, other: &mut Counts) {
        for (sums, counts) in self.arrays().zip(other.arrays()) {
            sums.par_iter_mut().zip(counts).for_each(|(sum, count)| *sum += std::mem::take(count));
        }
    }

    pub fn clear(&mut self) {
        self.arrays()
            .for_each(|counts| counts.par_chunks_mut(1 << 16).for_each(|part| part.fill(0)));
    }
}
