//! Phrase-based decoding: a log-linear model, and a stack search for its best translations.
//!
//! ```
//! use tolmach_align::Alignment;
//! use tolmach_corpus::{Bitext, Text};
//! use tolmach_decode::{Decoder, Features, Settings};
//!
//! let bitext = Bitext::from_tokens(&["la maison", "bleue"], &["the house", "blue"])?;
//! let links = Alignment::parse(&["0-0 1-1", "0-0"], &bitext)?;
//! let phrases = tolmach_phrase::build(&bitext, &links, &Default::default(), |_, _| {})?;
//! let lm = tolmach_lm::estimate(&Text::from_tokens(&["the blue house"; 9])?, 3)?.model;
//! let weights = Features { lm: 2.0, ..Features::DEFAULT_WEIGHTS };
//! let decoder = Decoder::new(phrases, lm, weights, Settings::default())?;
//!
//! let source = ["la", "maison", "bleue"];
//! let best = &decoder.decode(&source, 1)[0];
//! assert_eq!(decoder.spell(best, &source), ["the", "blue", "house"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coverage;
mod decoder;
mod derivation;
mod features;
mod lattice;
mod n_best;
mod options;
mod search;
mod sentence;

pub use decoder::{Decoder, Error, Settings};
pub use derivation::{Derivation, Phrase, Word};
pub use features::{Features, UNKNOWN_PENALTY};
