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

/// Multiplies all the floats by `factor`.
#[inline(always)]
pub fn scale_all(vectors: &mut [Lanes], factor: f32) {
    vectors.iter_mut().for_each(|vector| *vector = scale(*vector, factor));
}

/// The log of a product of many small factors, with few calls to `ln`.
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
        if self.product < 1e-250 {
            *self = LogProduct { product: 1.0, log: self.ln() };
        }
    }

    /// The natural log of the product.
    pub fn ln(self) -> f64 {
        self.log + self.product.ln()
    }
}
