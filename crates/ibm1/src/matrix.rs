use crate::lanes::{Lanes, WIDTH};

/// The probabilities of one pair in one direction, with a row for each generated word.
///
/// Column 0 is the empty word, and columns 1 to [`given`](Self::given) are the words of the other
/// side. At least one column of zeros follows, up to a whole number of [`Lanes`].
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    values: Vec<Lanes>,
    generated: usize,
    given: usize,
}

impl Matrix {
    /// Makes this a matrix of zeros.
    pub fn reset(&mut self, generated: usize, given: usize) {
        (self.generated, self.given) = (generated, given);
        self.values.clear();
        self.values.resize(generated * self.lanes(), [0.0; WIDTH]);
    }

    /// The number of generated words, and so of rows.
    #[inline]
    pub fn generated(&self) -> usize {
        self.generated
    }

    /// The number of words on the other side, without the empty word.
    #[inline]
    pub fn given(&self) -> usize {
        self.given
    }

    /// The number of vectors in a row.
    #[inline]
    pub fn lanes(&self) -> usize {
        (self.given + 2).div_ceil(WIDTH)
    }

    /// The empty word's and each given word's probability, for generated word `j`.
    #[inline]
    pub fn row(&self, j: usize) -> &[f32] {
        &self.values[j * self.lanes()..].as_flattened()[..=self.given]
    }

    /// As [`row`](Self::row).
    #[inline]
    pub fn row_mut(&mut self, j: usize) -> &mut [f32] {
        let start = j * self.lanes();
        &mut self.values[start..].as_flattened_mut()[..=self.given]
    }

    /// The probability of given word `i`, from 0, for generated word `j`.
    #[inline]
    pub fn cell(&self, j: usize, i: usize) -> f32 {
        self.values.as_flattened()[j * self.lanes() * WIDTH + i + 1]
    }

    /// As [`cell`](Self::cell).
    #[inline]
    pub fn cell_mut(&mut self, j: usize, i: usize) -> &mut f32 {
        let at = j * self.lanes() * WIDTH + i + 1;
        &mut self.values.as_flattened_mut()[at]
    }

    /// Gives `emit` the `j`, `i` and value of each [`cell`](Self::cell) above `least`, in order.
    #[inline]
    pub fn above(&self, least: f32, mut emit: impl FnMut(usize, usize, f32)) {
        for (j, row) in self.values.chunks_exact(self.lanes()).enumerate() {
            // A mask for 64 columns at a time, since a branch on each would be mispredicted.
            for (part, vectors) in row.chunks(64 / WIDTH).enumerate() {
                let bits = |vector: &Lanes| {
                    (0..WIDTH).fold(0u8, |bits, lane| bits | u8::from(vector[lane] > least) << lane)
                };
                let mut mask =
                    vectors.iter().rfold(0, |mask, vector| mask << WIDTH | u64::from(bits(vector)));
                mask &= !u64::from(part == 0);
                while mask != 0 {
                    let at = mask.trailing_zeros() as usize;
                    emit(j, part * 64 + at - 1, vectors.as_flattened()[at]);
                    mask &= mask - 1;
                }
            }
        }
    }

    /// The rows, with their padding.
    #[inline]
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, Lanes> {
        let lanes = self.lanes();
        self.values.chunks_exact_mut(lanes)
    }

    /// The probability that given word `i` has in each row.
    #[inline]
    pub fn column(&self, i: usize) -> impl Iterator<Item = f32> {
        self.values.as_flattened().chunks_exact(self.lanes() * WIDTH).map(move |row| row[i + 1])
    }

    /// As [`column`](Self::column).
    #[inline]
    pub fn column_mut(&mut self, i: usize) -> impl Iterator<Item = &mut f32> {
        self.rows_mut().map(move |row| &mut row.as_flattened_mut()[i + 1])
    }
}
