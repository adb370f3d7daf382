//! The word translation table, and EM for IBM Models 1 and 2 (Brown et al. 1993).
//!
//! Both directions are trained at once, since they look at the same cells of the table. Any other
//! [`AlignmentModel`] can be trained by the same [`Em`].
//!
//! ```
//! use tolmach_corpus::Bitext;
//! use tolmach_ibm1::{Direction, Em, Estimation, Model1};
//!
//! let bitext = Bitext::from_tokens(&["das Haus", "das Buch", "ein Buch"], &["the house", "the book", "a book"])?;
//! let mut em = Em::new(&bitext, Estimation::PLAIN, &Default::default())?;
//! for _ in 0..20 {
//!     em.iterate(&mut [Model1, Model1]);
//! }
//! let haus = bitext.source().vocabulary().id("Haus").unwrap();
//! let house = bitext.target().vocabulary().id("house").unwrap();
//! assert!(em.table().probability(Direction::Forward, Some(haus), house) > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod counts;
mod em;
pub mod lanes;
mod matrix;
mod models;
mod table;

pub use cells::MAX_LENGTH;
pub use em::{Em, Estimation};
pub use matrix::Matrix;
pub use models::{Model1, Model2};
pub use table::TranslationTable;

/// Which side generates the other. Arrays of two hold the forward direction first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each target word comes from one source word, or from the empty word.
    Forward,
    /// Each source word comes from one target word, or from the empty word.
    Reverse,
}

/// A distribution over the alignments of one direction.
pub trait AlignmentModel: Sync {
    /// One thread's buffers, and the counts that it has gathered for the model's own parameters.
    type Workspace: Default + Send;

    /// The E step for one pair: replaces the translation probabilities in `matrix` by the posterior
    /// probability of each link, and returns the natural log of the pair's likelihood.
    fn expect(&self, matrix: &mut Matrix, workspace: &mut Self::Workspace) -> f64;

    /// The M step for the model's own parameters, if it has any. The result must not depend on how
    /// the pairs were shared among the workspaces.
    fn maximize(&mut self, _workspaces: &[Self::Workspace]) {}
}

/// Expected counts are integers, this many to one, so that they add up the same in any order.
pub const FIXED_ONE: f32 = (1 << 24) as f32;
