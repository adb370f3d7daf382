//! Phrase-based decoding: a log-linear model, and a stack search for its best translations.
//!
//! ```
//! use tolmach_align::Alignment;
//! use tolmach_corpus::{Bitext, Text};
//! use tolmach_decode::{Decoder, Features, NBest, Settings, Tables};
//!
//! let bitext = Bitext::from_tokens(&["la maison", "bleue"], &["the house", "blue"])?;
//! let links = Alignment::parse(&["0-0 1-1", "0-0"], &bitext)?;
//! let phrases = tolmach_phrase::build(&bitext, &links, &Default::default(), |_, _| {})?;
//! let lm = tolmach_lm::estimate(&Text::from_tokens(&["the blue house"; 9])?, 3)?.model;
//! let weights = Features::default_weights().with("lm", &[2.0]);
//! let decoder = Decoder::new(Tables::new(phrases, lm), weights, Settings::default())?;
//!
//! let source = ["la", "maison", "bleue"];
//! let best = &decoder.decode(&source, NBest::ONE)[0];
//! assert_eq!(decoder.spell(best, &source), ["the", "blue", "house"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Feature`] adds a feature function of your own, and an [`Offer`] a translation that no table has.

mod batch;
mod cache;
mod coverage;
mod decoder;
mod derivation;
mod features;
mod hierarchical;
mod hypothesis;
mod joint;
mod lattice;
mod lms;
mod n_best;
mod offer;
mod options;
mod recombine;
mod sentence;
mod stack;
mod stateful;
mod tables;

pub use decoder::{Algorithm, Decoder, Error, NBest, Settings, SpanOptions};
pub use derivation::{Derivation, Origin, Phrase, Word};
pub use features::Features;
pub use offer::{Offer, Offers};
pub use stateful::{Feature, Stateful, Step};
pub use tables::Tables;
