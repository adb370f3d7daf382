//! A few values that stand for many, with little squared error (Lloyd 1982).

use rayon::prelude::*;

const ITERATIONS: usize = 200;

pub(crate) struct Codebook {
    /// Ascending.
    pub centres: Vec<f32>,
    /// The value halfway between each centre and the next.
    borders: Vec<f32>,
}

impl Codebook {
    /// At most `size` centres. If there are no more distinct values than that, each is its own.
    pub fn new(mut values: Vec<f32>, size: usize) -> Codebook {
        values.par_sort_unstable_by(f32::total_cmp);
        let distinct: Vec<f32> = values.chunk_by(|a, b| a == b).map(|same| same[0]).collect();
        if distinct.len() <= size {
            return Codebook::of(distinct);
        }
        let mut sums = vec![0.0];
        values.iter().for_each(|&value| sums.push(sums[sums.len() - 1] + f64::from(value)));
        let mut book = Codebook::of(
            (0..size).map(|code| distinct[(2 * code + 1) * distinct.len() / (2 * size)]).collect(),
        );
        for _ in 0..ITERATIONS {
            let ends =
                book.borders.iter().map(|&border| values.partition_point(|&value| value <= border));
            let cuts: Vec<usize> = [0].into_iter().chain(ends).chain([values.len()]).collect();
            let mean = |(&[from, to], &centre): (&[usize; 2], &f32)| {
                if from < to {
                    ((sums[to] - sums[from]) / (to - from) as f64) as f32
                } else {
                    centre
                }
            };
            book = Codebook::of(cuts.array_windows().zip(&book.centres).map(mean).collect());
        }
        book
    }

    fn of(centres: Vec<f32>) -> Codebook {
        Codebook {
            borders: centres.array_windows().map(|[low, high]| low.midpoint(*high)).collect(),
            centres,
        }
    }

    /// The index of the nearest centre.
    pub fn code(&self, value: f32) -> usize {
        self.borders.partition_point(|&border| border < value)
    }
}
