//! Eight floats at a time, written as plain arrays that the compiler turns into vector instructions.
//!
//! Kernels built from these are cloned for each instruction set by `multiversion`. The width and
//! the order of additions are fixed, so every clone gives the same bits.

use std::array::from_fn;

/// The number of floats in [`Lanes`].
pub const WIDTH: usize = 8;

/// A vector of floats.
pub type Lanes = [f32; WIDTH];

/// `a + b`.
#[inline(always)]
pub fn add(a: Lanes, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] + b[lane])
}

/// `a * b`.
#[inline(always)]
pub fn mul(a: Lanes, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] * b[lane])
}

/// `a * factor`.
#[inline(always)]
pub fn scale(a: Lanes, factor: f32) -> Lanes {
    from_fn(|lane| a[lane] * factor)
}

/// The sum of all the floats.
#[inline(always)]
pub fn sum(vectors: &[Lanes]) -> f32 {
    vectors.iter().fold([0.0; WIDTH], |sum, &vector| add(sum, vector)).iter().sum()
}

/// The sum of the products of two equally long rows of floats.
#[inline(always)]
pub fn dot(a: &[Lanes], b: &[Lanes]) -> f32 {
    // Four sums, so that an addition need not wait for the one before it.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [[0.0; WIDTH]; 4];
    for (a, b) in a.iter().zip(b) {
        sums = from_fn(|i| add(sums[i], mul(a[i], b[i])));
    }
    let total = add(add(sums[0], sums[1]), add(sums[2], sums[3]));
    sum(&[a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| add(total, mul(a, b)))])
}

/// Multiplies all the floats by `factor`.
#[inline(always)]
pub fn scale_all(vectors: &mut [Lanes], factor: f32) {
    vectors.iter_mut().for_each(|vector| *vector = scale(*vector, factor));
}

/// The log of a product of many factors, with few calls to `ln`.
#[derive(Clone, Copy, Debug)]
pub struct LogProduct {
    product: f64,
    log: f64,
}

impl LogProduct {
    /// The product of nothing.
    pub const ONE: LogProduct = LogProduct { product: 1.0, log: 0.0 };

    /// Takes in one factor.
    #[inline(always)]
    pub fn multiply(&mut self, factor: f32) {
        self.product *= f64::from(factor);
        if !(1e-250..1e250).contains(&self.product) {
            *self = LogProduct { product: 1.0, log: self.ln() };
        }
    }

    /// The natural log of the product.
    pub fn ln(self) -> f64 {
        self.log + self.product.ln()
    }
}
