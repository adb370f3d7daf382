//! The source words that a network sees around a place.

use ndarray::Array2;

use crate::weights::{LANES, add_scaled};
use crate::words::EDGE;

/// The first and the last word of a window, from this word's place and from one past the last word's.
const WINDOWS: [[isize; 2]; 2] = [[-4, 4], [-2, 0]];
const PADDING: usize = 5;

/// Each word of a window, and how much of its embedding is used. Far words get half, which saves a third of the work.
#[inline(always)]
fn parts(role: usize, width: usize) -> impl Iterator<Item = (isize, usize)> {
    let [first, last] = WINDOWS[role];
    (first..last + 1).map(move |at| {
        (at, if role == 0 && at.abs() > 1 { (width / 2).next_multiple_of(LANES) } else { width })
    })
}

/// The length of a window.
pub(crate) fn length(role: usize, width: usize) -> usize {
    parts(role, width).map(|own| own.1).sum()
}

/// Some sources with edges around each.
pub(crate) struct Sources {
    pub words: Vec<u16>,
    /// Where each word of each source is among those, and its end.
    places: Vec<usize>,
}

impl Sources {
    pub fn new<'a>(sources: impl Iterator<Item = &'a [u16]>) -> Sources {
        let (mut words, mut places) = (vec![EDGE; PADDING], Vec::new());
        for source in sources {
            places.extend(words.len()..=words.len() + source.len());
            words.extend(source.iter().chain(&[EDGE; PADDING]));
        }
        Sources { words, places }
    }

    /// A row for each place, given the embeddings of the words.
    #[inline(always)]
    pub fn windows(&self, role: usize, embedded: &[f32]) -> Array2<f32> {
        let width = embedded.len() / self.words.len();
        let shape = [self.places.len(), length(role, width)];
        let mut all = Vec::with_capacity(shape[0] * shape[1]);
        for place in &self.places {
            for (at, used) in parts(role, width) {
                all.extend_from_slice(&embedded[place.wrapping_add_signed(at) * width..][..used]);
            }
        }
        Array2::from_shape_vec(shape, all).expect("each window has that length")
    }

    /// Adds the gradient of those rows to that of the embeddings.
    #[inline(always)]
    pub fn backward(&self, role: usize, mut gradient: &[f32], sums: &mut [f32]) {
        let width = sums.len() / self.words.len();
        for place in &self.places {
            for (at, used) in parts(role, width) {
                add_scaled(
                    &mut sums[place.wrapping_add_signed(at) * width..],
                    &gradient[..used],
                    1.0,
                );
                gradient = &gradient[used..];
            }
        }
    }
}
