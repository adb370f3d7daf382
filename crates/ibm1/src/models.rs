//! The alignment models whose links are independent of each other.

use multiversion::multiversion;

use crate::lanes::{LogProduct, scale_all, sum};
use crate::{AlignmentModel, Matrix};

/// IBM Model 1: every position, and the empty word, is equally likely.
#[derive(Clone, Copy, Debug)]
pub struct Model1;

impl AlignmentModel for Model1 {
    type Workspace = ();

    fn expect(&self, matrix: &mut Matrix, _: &mut ()) -> f64 {
        normalize_rows(matrix) - matrix.generated() as f64 * (matrix.given() as f64 + 1.0).ln()
    }
}

/// IBM Model 2 with the diagonal prior of Dyer, Chahuneau and Smith (2013): position `i` of `n`
/// generates position `j` of `m` in proportion to `exp(-tension * |i/n - j/m|)`.
#[derive(Clone, Copy, Debug)]
pub struct Model2 {
    /// How strongly links keep to the diagonal.
    pub tension: f32,
    /// The probability of the empty word.
    pub empty: f32,
}

impl Default for Model2 {
    fn default() -> Self {
        Model2 { tension: 4.0, empty: 0.08 }
    }
}

impl AlignmentModel for Model2 {
    type Workspace = [Vec<f32>; 3];

    fn expect(&self, matrix: &mut Matrix, buffers: &mut [Vec<f32>; 3]) -> f64 {
        apply_diagonal_prior(self, matrix, buffers);
        normalize_rows(matrix)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn apply_diagonal_prior(
    model: &Model2,
    matrix: &mut Matrix,
    [rising, falling, prior]: &mut [Vec<f32>; 3],
) {
    // exp(-|a - b|) is the lesser of exp(a) / exp(b) and its inverse, so a cell needs no `exp`.
    let curve = |at: usize, of: usize| (model.tension * (at as f32 - 0.5) / of as f32).exp();
    let (given, generated) = (matrix.given(), matrix.generated());
    for buffer in [&mut *rising, &mut *falling, &mut *prior] {
        buffer.clear();
        buffer.resize(matrix.lanes() * crate::lanes::WIDTH, 0.0);
    }
    for i in 1..=given {
        rising[i] = curve(i, given);
        falling[i] = rising[i].recip();
    }
    for (j, row) in matrix.rows_mut().enumerate() {
        let here = curve(j + 1, generated);
        let inverse = here.recip();
        for ((prior, rising), falling) in prior.iter_mut().zip(&*rising).zip(&*falling) {
            *prior = (rising * inverse).min(falling * here);
        }
        let factor = (1.0 - model.empty) / sum(prior.as_chunks().0);
        let row = row.as_flattened_mut();
        let empty = row[0] * model.empty;
        row.iter_mut().zip(&*prior).for_each(|(value, prior)| *value *= prior * factor);
        row[0] = empty;
    }
}

/// Scales each row to sum to one, and returns the log of the product of the sums.
#[multiversion(targets("x86_64+avx2"))]
fn normalize_rows(matrix: &mut Matrix) -> f64 {
    let mut likelihood = LogProduct::ONE;
    for row in matrix.rows_mut() {
        let total = sum(row);
        scale_all(row, total.recip());
        likelihood.multiply(total);
    }
    likelihood.ln()
}
