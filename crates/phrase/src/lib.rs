//! Phrase pairs from word-aligned text, their scores, and the table that holds them.
//!
//! ```
//! use tolmach_align::Alignment;
//! use tolmach_corpus::Bitext;
//! use tolmach_phrase::{Settings, build};
//!
//! let bitext = Bitext::from_tokens(&["la maison bleue"], &["the blue house"])?;
//! let alignment = Alignment::parse(&["0-0 1-2 2-1"], &bitext)?;
//! let table = build(&bitext, &alignment, &Settings::default(), |_, _| {})?;
//!
//! let entry = table.lookup_words(["maison", "bleue"]).next().unwrap();
//! let words: Vec<&str> = entry.target.iter().map(|&id| table.target_words().word(id)).collect();
//! assert_eq!(words, ["blue", "house"]);
//! assert_eq!(table.lookup_words(["la", "maison"]).len(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod builder;
mod extract;
mod index;
mod lexical;
mod occurrences;
mod prune;
mod reordering;
mod score;
mod segment;
mod table;
mod targets;
mod text;

pub use build::{Error, Settings, Smoothing, build, build_on};
pub use builder::{Pair, PairError, TableBuilder};
pub use reordering::{Orientation, Reordering, UnknownReordering};
pub use segment::{Entries, Entry};
pub use table::PhraseTable;
pub use text::{TextError, TextReader, format_probabilities};

/// The most words on a side of an extracted phrase pair.
pub const MAX_LENGTH: usize = 7;
