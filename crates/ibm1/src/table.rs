//! The word translation probabilities of both directions.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::WordId;

use crate::counts::Counts;
use crate::{Direction, FIXED_ONE, Matrix};

/// No probability falls below this, so no pair is impossible and no float becomes subnormal.
const FLOOR: f32 = 1e-9;

/// t(target | source) and t(source | target) for all words that meet in some pair: a sparse matrix
/// with a row for each source word.
#[derive(Clone, Debug)]
pub struct TranslationTable {
    row_starts: Vec<usize>,
    /// The target word of each cell, ascending within a row.
    targets: Vec<WordId>,
    /// Each cell's probability in each direction.
    cells: Vec<[f32; 2]>,
    /// In each direction, the probability of each generated word given the empty word.
    empty: [Vec<f32>; 2],
}

impl TranslationTable {
    pub(crate) fn uniform(rows: &[Vec<WordId>], target_words: usize) -> Self {
        let mut row_starts = vec![0];
        rows.iter().for_each(|row| row_starts.push(row_starts[row_starts.len() - 1] + row.len()));
        let targets = rows.concat();
        let sizes = [target_words, rows.len()];
        let uniform = sizes.map(|size| (size as f32).recip());
        let empty = [0, 1].map(|direction| vec![uniform[direction]; sizes[direction]]);
        TranslationTable { row_starts, cells: vec![uniform; targets.len()], targets, empty }
    }

    /// The probability that `given`, or the empty word, generates `generated`.
    pub fn probability(
        &self,
        direction: Direction,
        given: Option<WordId>,
        generated: WordId,
    ) -> f32 {
        let find = || {
            let (source, target) = match (direction, given) {
                (_, None) => {
                    return self.empty[direction as usize].get(generated as usize).copied();
                }
                (Direction::Forward, Some(given)) => (given, generated),
                (Direction::Reverse, Some(given)) => (generated, given),
            };
            self.row_starts.get(source as usize + 1)?;
            let column = self.targets[self.row(source)].binary_search(&target).ok()?;
            Some(self.cells[self.row(source)][column][direction as usize])
        };
        find().unwrap_or(0.0)
    }

    /// Each target word that meets `source`, with the pair's probability in each direction.
    pub fn cells(&self, source: WordId) -> impl Iterator<Item = (WordId, [f32; 2])> {
        let row =
            if (source as usize) < self.row_starts.len() - 1 { self.row(source) } else { 0..0 };
        self.targets[row.clone()].iter().copied().zip(self.cells[row].iter().copied())
    }

    #[inline]
    pub(crate) fn row(&self, source: WordId) -> Range<usize> {
        self.row_starts[source as usize]..self.row_starts[source as usize + 1]
    }

    /// The number of cells.
    pub(crate) fn size(&self) -> usize {
        self.cells.len()
    }

    /// The number of words that each direction can generate.
    pub(crate) fn vocabularies(&self) -> [usize; 2] {
        self.empty.each_ref().map(Vec::len)
    }

    /// Fills the matrices of one pair.
    pub(crate) fn gather(
        &self,
        [source, target]: [&[WordId]; 2],
        columns: &[u32],
        [forward, reverse]: &mut [Matrix; 2],
    ) {
        forward.reset(target.len(), source.len());
        reverse.reset(source.len(), target.len());
        for (i, (&word, columns)) in
            source.iter().zip(columns.chunks_exact(target.len())).enumerate()
        {
            let cells = &self.cells[self.row(word)];
            let row = reverse.row_mut(i);
            row[0] = self.empty[1][word as usize];
            for ((forward, reverse), &column) in
                forward.column_mut(i).zip(&mut row[1..]).zip(columns)
            {
                [*forward, *reverse] = cells[column as usize];
            }
        }
        for (j, &word) in target.iter().enumerate() {
            forward.row_mut(j)[0] = self.empty[0][word as usize];
        }
    }

    /// The M step: relative frequencies, after adding `smoothing` to the count of every word pair,
    /// seen or not (Moore 2004).
    pub(crate) fn maximize(&mut self, counts: &Counts, smoothing: f32) {
        let added = smoothing * FIXED_ONE;
        let sizes = self.vocabularies();
        let scale = |direction: usize, total: u64| {
            (total as f32 + added * sizes[direction] as f32).max(1.0).recip()
        };
        let probability =
            |count: u64, scale: f32| ((count as i64 as f32 + added) * scale).max(FLOOR);

        let mut column_totals = vec![0; sizes[0]];
        for (&target, &count) in self.targets.iter().zip(counts.cells(Direction::Reverse)) {
            column_totals[target as usize] += count;
        }
        let column_scales: Vec<f32> =
            column_totals.into_iter().map(|total| scale(1, total)).collect();
        let mut rest = &mut self.cells[..];
        let rows: Vec<_> = (self.row_starts.windows(2))
            .filter_map(|row| Some((row[0]..row[1], rest.split_off_mut(..row[1] - row[0])?)))
            .collect();
        rows.into_par_iter().with_max_len(256).for_each(|(row, cells)| {
            let forward = &counts.cells(Direction::Forward)[row.clone()];
            let reverse = &counts.cells(Direction::Reverse)[row.clone()];
            let row_scale = scale(0, forward.iter().sum());
            for (((cell, &forward), &reverse), &target) in
                cells.iter_mut().zip(forward).zip(reverse).zip(&self.targets[row])
            {
                *cell = [
                    probability(forward, row_scale),
                    probability(reverse, column_scales[target as usize]),
                ];
            }
        });
        for (direction, (empty, counts)) in self.empty.iter_mut().zip(&counts.empty).enumerate() {
            let scale = scale(direction, counts.iter().sum());
            empty
                .iter_mut()
                .zip(counts)
                .for_each(|(value, &count)| *value = probability(count, scale));
        }
    }
}
