//! A neural joint model (Devlin et al. 2014): how well a target word fits the words before it and
//! those around its source word, and whether that source word is the one to come next.
//!
//! ```
//! use tolmach_align::Alignment;
//! use tolmach_corpus::Bitext;
//! use tolmach_joint::{Joint, Settings, State};
//!
//! // Only its noun tells how `the` is translated.
//! let sources = ["the house", "the cat"].repeat(200);
//! let bitext = Bitext::from_tokens(&sources, &["la maison", "le chat"].repeat(200))?;
//! let links = Alignment::parse(&["0-0 1-1"; 400], &bitext)?;
//! let joint = Joint::train(&bitext, &links, &Settings::default(), |_, _| {});
//!
//! let sentence = joint.sentence(&["the", "cat"]);
//! let fit = |word| sentence.advance(&mut State::default(), joint.id(word), 0)[0];
//! assert!(fit("le") > fit("la") + 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod lessons;
mod model;
mod network;
mod train;
mod weights;
mod windows;
mod words;

pub use lessons::affiliations;
pub use model::{Joint, Sentence, State, VALUES};
pub use train::Settings;
