//! The innermost loop of an 8-bit product, for each kind of processor. All give the same integers.

/// A tile has the products of so many rows with so many outputs.
pub(super) const ROWS: usize = 4;
pub(super) const COLUMNS: usize = 64;
/// What is added to an input, since the fastest instruction wants one factor unsigned.
pub(super) const OFFSET: i32 = 128;

/// Four weights in a row for each output.
pub(super) type Quads = [[i8; 4]; COLUMNS];
pub(super) type Tile = [[i32; COLUMNS]; ROWS];
pub(super) type Inputs<'a> = [&'a [[u8; 4]]; ROWS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Vnni,
}

/// Instructions that this processor has been found to have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dots(Instructions);

impl Dots {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Dots> {
        #[cfg(target_arch = "x86_64")]
        let special = [
            (
                Instructions::Vnni,
                is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni"),
            ),
            (Instructions::Avx2, is_x86_feature_detected!("avx2")),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let special = [];
        special
            .into_iter()
            .chain([(Instructions::Portable, true)])
            .filter_map(|(own, is_there)| is_there.then_some(Dots(own)))
    }

    /// The products of the inputs, less their offset, with the weights. `sums` has the sum of each output's weights.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn tile(self, inputs: Inputs, weights: &[Quads], sums: &[i32; COLUMNS], tile: &mut Tile) {
        match self.0 {
            Instructions::Portable => portable(inputs, weights, sums, tile),
            // SAFETY: only `available` makes this value, after finding the features that the function needs.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { x86::avx2(inputs, weights, tile) },
            // SAFETY: the same.
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => unsafe { x86::vnni(inputs, weights, sums, tile) },
        }
    }
}

fn portable(inputs: Inputs, weights: &[Quads], sums: &[i32; COLUMNS], tile: &mut Tile) {
    for (row, totals) in inputs.into_iter().zip(tile) {
        *totals = sums.map(|sum| sum.wrapping_mul(-OFFSET));
        for (four, quads) in row.iter().zip(weights) {
            for (total, quad) in totals.iter_mut().zip(quads) {
                *total = total
                    .wrapping_add((0..4).map(|i| i32::from(four[i]) * i32::from(quad[i])).sum());
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{COLUMNS, Inputs, OFFSET, Quads, ROWS, Tile};

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn vnni(inputs: Inputs, weights: &[Quads], sums: &[i32; COLUMNS], tile: &mut Tile) {
        let [a, b, c, d] = inputs;
        let start = cast::<_, [__m512i; 4]>(*sums)
            .map(|sum| _mm512_mullo_epi32(sum, _mm512_set1_epi32(-OFFSET)));
        let mut totals = [start; ROWS];
        for (quads, ((a, b), (c, d))) in weights.iter().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
            let quads: [__m512i; 4] = cast(*quads);
            for (four, totals) in [a, b, c, d].into_iter().zip(&mut totals) {
                let four = _mm512_set1_epi32(i32::from_le_bytes(*four));
                for (total, &quads) in totals.iter_mut().zip(&quads) {
                    *total = _mm512_dpbusd_epi32(*total, four, quads);
                }
            }
        }
        *tile = cast(totals);
    }

    /// The input's sign is moved to the weight, so that no pair of products can overflow 16 bits.
    #[target_feature(enable = "avx2")]
    pub fn avx2(inputs: Inputs, weights: &[Quads], tile: &mut Tile) {
        for (row, out) in inputs.into_iter().zip(tile) {
            let mut totals = [_mm256_setzero_si256(); 8];
            for (four, quads) in row.iter().zip(weights) {
                let four = _mm256_set1_epi32((u32::from_le_bytes(*four) ^ 0x8080_8080) as i32);
                for (total, quads) in totals.iter_mut().zip(cast::<_, [__m256i; 8]>(*quads)) {
                    let pairs =
                        _mm256_maddubs_epi16(_mm256_abs_epi8(four), _mm256_sign_epi8(quads, four));
                    *total =
                        _mm256_add_epi32(*total, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                }
            }
            *out = cast(totals);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_products() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut value = || [-127, 127, random.i8(-127..=127)][random.usize(..3)];
        let rows: [[[i8; 4]; 24]; ROWS] =
            std::array::from_fn(|_| std::array::from_fn(|_| [0; 4].map(|_| value())));
        let weights: [Quads; 24] =
            std::array::from_fn(|_| std::array::from_fn(|_| [0; 4].map(|_| value())));
        let column =
            |output: usize| weights.iter().flat_map(move |quads| quads[output].map(i32::from));
        let expected: Tile = rows.map(|row| {
            std::array::from_fn(|output| {
                row.as_flattened().iter().zip(column(output)).map(|(&a, b)| i32::from(a) * b).sum()
            })
        });
        let shifted =
            rows.map(|row| row.map(|four| four.map(|own| (i32::from(own) + OFFSET) as u8)));
        for dots in Dots::available() {
            let mut tile = [[0; COLUMNS]; ROWS];
            dots.tile(
                shifted.each_ref().map(|row| &row[..]),
                &weights,
                &std::array::from_fn(|at| column(at).sum()),
                &mut tile,
            );
            assert_eq!(tile, expected, "{dots:?}");
        }
    }
}
