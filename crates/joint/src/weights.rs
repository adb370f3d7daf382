//! Parameters that learn by AdaGrad: matrices, and tables whose rows are used a few at a time.

use fastrand::Rng;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2};

use crate::words::Words;

/// Every width is a multiple of this.
pub(crate) const LANES: usize = 16;

/// What the sums of squares of a matrix and of a table begin with. Large first steps would kill hidden units.
const FIRST_SQUARES: [f32; 2] = [100.0, 0.02];

/// In lanes, so that the compiler may vectorise it.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut lanes = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|i| lanes[i] += a[i] * b[i]);
    }
    // Left to see both steps, the compiler makes the loop as narrow as the last sums.
    let lanes = std::hint::black_box(lanes);
    let four: [f32; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (four[0] + four[2]) + (four[1] + four[3])
}

#[inline(always)]
pub(crate) fn add_scaled(to: &mut [f32], row: &[f32], scale: f32) {
    to.iter_mut().zip(row).for_each(|(to, value)| *to += value * scale);
}

/// Values as the rows of a matrix.
pub(crate) fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values)
        .expect("the values have that many rows")
}

fn uniform(size: f32, random: &mut Rng) -> f32 {
    size * (2.0 * random.f32() - 1.0)
}

pub(crate) struct Matrix {
    pub values: Array2<f32>,
    squares: Array2<f32>,
    gradient: Array2<f32>,
}

impl Matrix {
    pub fn new(shape: [usize; 2], size: f32, random: &mut Rng) -> Matrix {
        let values = Array2::from_shape_simple_fn(shape, || uniform(size, random));
        Matrix {
            values,
            squares: Array2::from_elem(shape, FIRST_SQUARES[0]),
            gradient: Array2::zeros(shape),
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        self.values.row(row).to_slice().expect("rows are contiguous")
    }

    #[inline(always)]
    pub fn gradient(&mut self, row: usize) -> &mut [f32] {
        self.gradient.row_mut(row).into_slice().expect("rows are contiguous")
    }

    /// Takes the gradient of its product with `inputs`, and gives that of those.
    pub fn backward(&mut self, inputs: ArrayView2<f32>, gradient: ArrayView2<f32>) -> Array2<f32> {
        general_mat_mul(1.0, &inputs.t(), &gradient, 1.0, &mut self.gradient);
        gradient.dot(&self.values.t())
    }

    #[inline(always)]
    pub fn descend(&mut self, rate: f32) {
        let [values, squares, gradient] = [&mut self.values, &mut self.squares, &mut self.gradient]
            .map(|own| own.as_slice_mut().expect("it is contiguous"));
        for ((value, square), gradient) in values.iter_mut().zip(squares).zip(gradient) {
            *square += *gradient * *gradient;
            *value -= rate * std::mem::take(gradient) / square.sqrt();
        }
    }
}

/// A word's row is the sum of those of its pieces.
pub(crate) struct Table<'a> {
    words: &'a Words,
    width: usize,
    values: Vec<f32>,
    /// One for each row.
    squares: Vec<f32>,
}

impl<'a> Table<'a> {
    pub fn new(words: &'a Words, width: usize, size: f32, random: &mut Rng) -> Table<'a> {
        let values = (0..words.piece_count * width).map(|_| uniform(size, random)).collect();
        Table { words, width, values, squares: vec![FIRST_SQUARES[1]; words.piece_count] }
    }

    #[inline(always)]
    pub fn rows(&self, word: u16) -> impl Iterator<Item = &[f32]> {
        self.words.pieces[usize::from(word)]
            .iter()
            .map(|&piece| &self.values[piece as usize * self.width..][..self.width])
    }

    /// The rows of some words, one after another.
    #[inline(always)]
    pub fn gather(&self, words: &[u16]) -> Vec<f32> {
        let mut all = vec![0.0; words.len() * self.width];
        for (sum, &word) in all.chunks_exact_mut(self.width).zip(words) {
            for row in self.rows(word) {
                add_scaled(sum, row, 1.0);
            }
        }
        all
    }

    /// The gradient is `scale` times `direction`, whose squares sum to `norm`.
    #[inline(always)]
    pub fn descend(&mut self, word: u16, (direction, norm): (&[f32], f32), scale: f32, rate: f32) {
        for &piece in &self.words.pieces[usize::from(word)] {
            let square = &mut self.squares[piece as usize];
            *square += scale * scale * norm / self.width as f32;
            add_scaled(
                &mut self.values[piece as usize * self.width..][..self.width],
                direction,
                -rate * scale / square.sqrt(),
            );
        }
    }

    /// The same for each word that was gathered.
    #[inline(always)]
    pub fn scatter(&mut self, words: &[u16], gradient: &[f32], rate: f32) {
        for (&word, own) in words.iter().zip(gradient.chunks_exact(self.width)) {
            self.descend(word, (own, dot(own, own)), 1.0, rate);
        }
    }
}
