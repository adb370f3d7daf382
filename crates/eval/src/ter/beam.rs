//! Edit distance within a beam around the diagonal, and the alignment that it gives.

use std::ops::Range;

/// How far the beam reaches on either side.
const REACH: usize = 25;
const OUTSIDE: u32 = u32::MAX / 2;

/// The table of distances, with a row for each prefix of the hypothesis.
pub struct Beam<'a> {
    reference: &'a [u32],
    /// The columns of each row, and where they begin in `cells`.
    rows: Vec<(Range<usize>, usize)>,
    cells: Vec<u32>,
    /// The latest row, at full width.
    row: Vec<u32>,
}

/// Which words the cheapest edits change.
#[derive(Default)]
pub struct Alignment {
    pub hypothesis_wrong: Vec<bool>,
    pub reference_wrong: Vec<bool>,
    /// For each prefix of the reference, the length of the prefix of the hypothesis that goes with it.
    pub prefixes: Vec<usize>,
}

impl<'a> Beam<'a> {
    /// For hypotheses of `length` words, which is at least 1.
    pub fn new(reference: &'a [u32], length: usize) -> Self {
        let (columns, slope) = (reference.len() + 1, reference.len() as f64 / length as f64);
        // On a steep diagonal, rows would otherwise not meet.
        let reach =
            REACH + if slope / 2.0 > REACH as f64 { (slope / 2.0).ceil() as usize } else { 0 };
        let mut size = 0;
        let row = |i: usize| {
            let diagonal = (i as f64 * slope) as usize;
            let end = if i == 0 || i == length { columns } else { columns.min(diagonal + reach) };
            let (range, start) = (diagonal.saturating_sub(reach)..end, size);
            size += range.len();
            (range, start)
        };
        let rows = (0..=length).map(row).collect();
        let mut cells = vec![0; size];
        cells.iter_mut().zip(0..columns as u32).for_each(|(cell, j)| *cell = j);
        Beam { reference, rows, cells, row: vec![0; columns] }
    }

    /// Fills the table for `hypothesis`.
    pub fn distance(&mut self, hypothesis: &[u32]) -> usize {
        let Beam { reference, rows, cells, row } = self;
        row.copy_from_slice(&cells[..=reference.len()]);
        for (&word, [(above, _), (columns, start)]) in hypothesis.iter().zip(rows.array_windows()) {
            let first = columns.start.max(1);
            let (mut corner, mut left) = (row[first - 1], OUTSIDE);
            if columns.start == 0 {
                row[0] += 1;
                left = row[0];
            }
            for (cell, &wanted) in row[first..columns.end].iter_mut().zip(&reference[first - 1..]) {
                left = (corner + u32::from(word != wanted)).min(*cell + 1).min(left + 1);
                corner = std::mem::replace(cell, left);
            }
            row[above.start..columns.start].fill(OUTSIDE);
            row[columns.end..above.end.max(columns.end)].fill(OUTSIDE);
            cells[*start..][..columns.len()].copy_from_slice(&row[columns.clone()]);
        }
        row[reference.len()] as usize
    }

    fn cell(&self, i: usize, j: usize) -> u32 {
        let (columns, start) = &self.rows[i];
        if columns.contains(&j) { self.cells[start + j - columns.start] } else { OUTSIDE }
    }

    /// Traces the table of `hypothesis` back. Ties go to pairing two words, then to dropping one.
    pub fn align(&self, hypothesis: &[u32], alignment: &mut Alignment) {
        let Alignment { hypothesis_wrong, reference_wrong, prefixes } = alignment;
        let (mut i, mut j) = (hypothesis.len(), self.reference.len());
        for (wrong, length) in [(&mut *hypothesis_wrong, i), (&mut *reference_wrong, j)] {
            wrong.clear();
            wrong.resize(length, true);
        }
        prefixes.clear();
        prefixes.resize(j + 1, 0);
        while i > 0 && j > 0 {
            let (here, differ) = (self.cell(i, j), hypothesis[i - 1] != self.reference[j - 1]);
            prefixes[j] = i;
            if self.cell(i - 1, j - 1) + u32::from(differ) == here {
                (i, j) = (i - 1, j - 1);
                (hypothesis_wrong[i], reference_wrong[j]) = (differ, differ);
            } else if self.cell(i - 1, j) + 1 == here {
                i -= 1;
                prefixes[j] = 0;
            } else {
                j -= 1;
            }
        }
    }
}
