//! A few values that stand for many, with little squared error.

use rayon::prelude::*;

pub(crate) struct Codebook {
    /// Ascending.
    pub centres: Vec<f32>,
    /// The value halfway between each centre and the next.
    borders: Vec<f32>,
}

impl Codebook {
    /// At most `size` centres. If there are no more distinct values than that, each is its own.
    ///
    /// The cell with the greatest error is split at its mean until there are enough. That serves the
    /// tails better than cells of equal population do, and the most used n-grams lie in the tails.
    pub fn new(values: &mut [f32], size: usize) -> Codebook {
        values.par_sort_unstable_by(f32::total_cmp);
        let mut cells: Vec<Cell> = Cell::new(values).into_iter().collect();
        while cells.len() < size {
            let worst = (0..cells.len()).max_by(|&a, &b| cells[a].error.total_cmp(&cells[b].error));
            let Some(at) = worst.filter(|&at| cells[at].error > 0.0) else { break };
            let Cell { values, mean, .. } = cells[at];
            // Rounding must not leave either half empty.
            let cut = values.partition_point(|&value| f64::from(value) < mean);
            let (low, high) = values.split_at(cut.clamp(1, values.len() - 1));
            cells.splice(at..=at, [low, high].into_iter().filter_map(Cell::new));
        }
        let centres: Vec<f32> = cells.iter().map(|cell| cell.mean as f32).collect();
        let borders = centres.array_windows().map(|[low, high]| low.midpoint(*high)).collect();
        Codebook { centres, borders }
    }

    /// The index of the nearest centre.
    pub fn code(&self, value: f32) -> usize {
        self.borders.partition_point(|&border| border < value)
    }
}

/// A run of the sorted values.
#[derive(Clone, Copy)]
struct Cell<'a> {
    values: &'a [f32],
    mean: f64,
    error: f64,
}

impl<'a> Cell<'a> {
    fn new(values: &'a [f32]) -> Option<Cell<'a>> {
        // Counted from the first value, so that equal values have no error at all.
        let first = f64::from(*values.first()?);
        let offsets = || values.iter().map(|&value| f64::from(value) - first);
        let shift = offsets().sum::<f64>() / values.len() as f64;
        let error = offsets().map(|offset| (offset - shift).powi(2)).sum();
        Some(Cell { values, mean: first + shift, error })
    }
}
