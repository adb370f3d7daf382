//! Rule-based translation. The engine knows no language: a [`Pack`] of text files tells it how to
//! analyse one into a meaning frame, and how to generate another from that.
//!
//! ```
//! use tolmach_rules::{File, Level, Options, Pack, Sources};
//!
//! let pack = Pack::english_turkish();
//! assert_eq!(pack.translate("A girl eats an apple."), "Bir kız bir elma yiyor.");
//!
//! let readings = pack.readings("I saw the bank.", &Options { most: 2, ..Options::default() });
//! assert_eq!([&readings[0].text, &readings[1].text], ["Bankayı gördüm.", "Kıyıyı gördüm."]);
//! assert_eq!(readings[0].level, Level::Full);
//!
//! // Words of one's own come after the built-in files.
//! let mut sources = Sources::built_in("en-tr").unwrap();
//! sources.files.push(File { name: "mine".into(), text: "gizmo N = zımbırtı".into() });
//! assert_eq!(Pack::new(sources)?.translate("I lost my gizmos."), "Zımbırtılarımı kaybettim.");
//! # Ok::<(), tolmach_rules::Error>(())
//! ```

mod analysis;
mod choices;
mod explain;
mod features;
mod frame;
mod generation;
mod index;
mod inflect;
mod notation;
mod numbers;
mod pack;
mod sentence;
mod sieve;
mod source;
mod text;
mod transfer;
mod translate;

pub use explain::{Concept, Form, Phrase, Rule, Stages, Step, Tagged, Verb};
pub use pack::{Pack, Size};
pub use source::{File, Sources};
pub use translate::{Level, Options, Ranker, Translation, Word};

/// Why a pack cannot be compiled, or a word inflected.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{file}, line {line}: {message}")]
    Line { file: String, line: usize, message: String },
    #[error("nothing called `{name}` is built in; expected one of {known}")]
    NotBuiltIn { name: String, known: String },
    #[error("the pack has no category or feature `{0}`")]
    Undeclared(String),
    #[error("`{0}` cannot go with an earlier feature of its group")]
    Conflict(String),
    #[error(transparent)]
    Read(#[from] tolmach_corpus::ReadError),
}
