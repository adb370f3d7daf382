//! Arithmetic on rows of floats, written so that the compiler vectorises it.
//!
//! These are inlined into kernels, which [`kernel!`] clones for each kind of processor.

/// Every width in a network is a multiple of this.
pub(crate) const LANES: usize = 16;

/// Has functions cloned for AVX-512 and AVX2, and chosen among at run time.
macro_rules! kernel {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
        $function
    )*};
}
pub(crate) use kernel;

/// Joins lanes by halves.
#[inline(always)]
pub(crate) fn across(lanes: [f32; LANES], join: impl Fn(f32, f32) -> f32) -> f32 {
    let eight: [f32; 8] = std::array::from_fn(|i| join(lanes[i], lanes[i + 8]));
    let four: [f32; 4] = std::array::from_fn(|i| join(eight[i], eight[i + 4]));
    join(join(four[0], four[2]), join(four[1], four[3]))
}

/// Joins `term` of each pair of values. Both rows are whole lanes.
#[inline(always)]
pub(crate) fn fold(
    [a, b]: [&[f32]; 2],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let mut lanes = [start; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for i in 0..LANES {
            lanes[i] = join(lanes[i], term(a[i], b[i]));
        }
    }
    across(lanes, join)
}

/// Unlike `f32::max`, one instruction.
#[inline(always)]
pub(crate) fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    fold([a, b], 0.0, |a, b| a * b, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn sum_of(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold([row, row], 0.0, |a, _| term(a), |a, b| a + b)
}

#[inline(always)]
pub(crate) fn greatest(row: &[f32]) -> f32 {
    fold([row, row], f32::MIN, |a, _| a, greater)
}

/// Adding this to a small float leaves the nearest integer in the low bits of the sum.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// e to a power of at most 0, within 4 parts in a million. Below -80 it is 0.
#[inline(always)]
pub(crate) fn exp(power: f32) -> f32 {
    let binary = greater(power, -80.0) * std::f32::consts::LOG2_E;
    let whole = binary + ROUNDER;
    let rest = (binary - (whole - ROUNDER)) * std::f32::consts::LN_2;
    let series = [24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 120.0, |sum, factorial| sum * rest + 1.0 / factorial);
    let value = f32::from_bits(series.to_bits().wrapping_add(whole.to_bits() << 23));
    if power > -80.0 { value } else { 0.0 }
}

/// Turns scores into probabilities, and gives the log of the sum of their exponentials in two parts:
/// the greatest score, and the sum relative to it.
#[inline(always)]
pub(crate) fn softmax(row: &mut [f32]) -> (f32, f32) {
    let most = greatest(row);
    row.iter_mut().for_each(|score| *score = exp(*score - most));
    let total = sum_of(row, |value| value);
    let share = 1.0 / total;
    row.iter_mut().for_each(|value| *value *= share);
    (most, total)
}

#[inline(always)]
pub(crate) fn add_scaled(to: &mut [f32], row: &[f32], scale: f32) {
    to.iter_mut().zip(row).for_each(|(to, value)| *to += value * scale);
}

/// Makes `values` this long, with any contents.
#[inline]
pub(crate) fn sized<T: Clone + Default>(values: &mut Vec<T>, length: usize) -> &mut [T] {
    if values.len() < length {
        values.resize(length, T::default());
    }
    &mut values[..length]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_exponential_is_close() {
        for power in (0..8000).map(|step| step as f32 * -0.00999) {
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 1e-5, "{power}");
        }
        assert_eq!([super::exp(0.0), super::exp(f32::NEG_INFINITY)], [1.0, 0.0]);
    }
}
