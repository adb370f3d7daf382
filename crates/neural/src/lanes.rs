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

/// Joins `term` of each pair of values, lane by lane. Both rows are whole lanes.
#[inline(always)]
pub(crate) fn fold_lanes(
    [a, b]: [&[f32]; 2],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> [f32; LANES] {
    let mut lanes = [start; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for i in 0..LANES {
            lanes[i] = join(lanes[i], term(a[i], b[i]));
        }
    }
    lanes
}

/// Joins all the lanes of that.
#[inline(always)]
pub(crate) fn fold(
    rows: [&[f32]; 2],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    // Left to see both steps, the compiler makes the loop as narrow as the last joins.
    let lanes = std::hint::black_box(fold_lanes(rows, start, term, &join));
    let four: [f32; 4] = std::array::from_fn(|i| {
        join(join(lanes[i], lanes[i + 8]), join(lanes[i + 4], lanes[i + 12]))
    });
    let four = std::hint::black_box(four);
    join(join(four[0], four[2]), join(four[1], four[3]))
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

/// Changes each value of a row of whole lanes. A plain loop would take a short row one value at a time.
#[inline(always)]
pub(crate) fn each_lane(row: &mut [f32], change: impl Fn(f32) -> f32) {
    for lanes in row.as_chunks_mut::<LANES>().0 {
        lanes.iter_mut().for_each(|value| *value = change(*value));
        // Or the compiler would vectorise across the chunks, with gathers.
        std::hint::black_box(());
    }
}

/// Turns each row of scores into probabilities. Each pass takes several rows, so that none waits for its own last step.
#[inline(always)]
pub(crate) fn softmax(rows: &mut [f32], width: usize) {
    for rows in rows.chunks_mut(8 * width) {
        let mut own = [0.0; 8];
        for (most, row) in own.iter_mut().zip(rows.chunks_exact(width)) {
            *most = greatest(row);
        }
        for (most, row) in own.iter().zip(rows.chunks_exact_mut(width)) {
            each_lane(row, |score| exp(score - most));
        }
        for (share, row) in own.iter_mut().zip(rows.chunks_exact(width)) {
            *share = sum_of(row, |value| value).recip();
        }
        for (share, row) in own.iter().zip(rows.chunks_exact_mut(width)) {
            each_lane(row, |value| value * share);
        }
    }
}

/// Masks all but the first `kept` scores of a row, and scales those.
#[inline(always)]
pub(crate) fn mask(row: &mut [f32], kept: usize, scale: f32) {
    for (first, own) in (0..).step_by(LANES).zip(row.as_chunks_mut::<LANES>().0) {
        *own = std::array::from_fn(|i| {
            if first + (i as u32) < kept as u32 { own[i] * scale } else { f32::NEG_INFINITY }
        });
    }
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
