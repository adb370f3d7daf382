//! Alignment of words and of sentences, and the filtering and mining of parallel text.
//!
//! ```
//! use tolmach_align::{Aligner, Direction, Knowledge, Settings, format_links};
//! use tolmach_corpus::Bitext;
//!
//! let bitext = Bitext::from_tokens(
//!     &["la maison", "la fleur", "une maison", "une fleur"],
//!     &["the house", "the flower", "a house", "a flower"],
//! )?;
//! let aligner = Aligner::train(&bitext, &Settings::default(), Knowledge::default(), |_| {})?;
//! assert_eq!(format_links(aligner.align_all(&bitext).links(2)), "0-0 1-1");
//!
//! let new = aligner.align("la maison de Marie".split(' '), "the house of Mary".split(' '));
//! assert!(new.links.iter().any(|(link, _)| (link.source, link.target) == (3, 3)));
//! assert_eq!(aligner.translations(Direction::Forward, &["fleur"], 0.5)[0][0].word, "flower");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Aligner`] is saved and opened through [`tolmach_store::Stored`]. [`align_sentences`] makes
//! pairs of documents, [`mine`] finds them in unordered text, and [`filter`] judges them.

mod aligner;
mod backoff;
mod classic;
mod copies;
mod corpus;
mod eval;
mod filter;
mod forms;
mod hmm;
mod links;
mod mine;
mod posterior;
mod scorer;
mod sentences;
mod spelling;
mod symmetrize;
mod train;
mod trellis;

pub use aligner::{Aligned, Aligner, Translation, is_alignable};
pub use eval::{Agreement, GoldLinks, MalformedBead, parse_beads};
pub use filter::{Fault, Filtered, Verdict, filter};
pub use hmm::Hmm;
pub use links::{Alignment, Link, LinksError, format_links};
pub use mine::{DEFAULT_MARGIN, Mined, mine};
pub use sentences::{Bead, SentenceMethod, align_sentences};
pub use symmetrize::Symmetrization;
pub use tolmach_ibm1::{Direction, MAX_LENGTH};
pub use train::{Iteration, Knowledge, Method, Settings, TrainError, align};
