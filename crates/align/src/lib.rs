//! Word alignment: IBM Models 1 and 2 and a hidden Markov model, in both directions, symmetrised.
//!
//! ```
//! use tolmach_align::{Settings, align, format_links};
//! use tolmach_corpus::Bitext;
//!
//! let bitext = Bitext::from_tokens(
//!     &["la maison", "la fleur", "une maison", "une fleur"],
//!     &["the house", "the flower", "a house", "a flower"],
//! )?;
//! let alignment = align(&bitext, &Settings::default(), |_| {})?;
//! assert_eq!(format_links(alignment.links(2)), "0-0 1-1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hmm;
mod links;
mod symmetrize;
mod train;

pub use hmm::Hmm;
pub use links::{Alignment, Link, LinksError, format_links};
pub use symmetrize::Symmetrization;
pub use tolmach_ibm1::{MAX_LENGTH, TooManyCells};
pub use train::{Iteration, Method, Settings, align};
