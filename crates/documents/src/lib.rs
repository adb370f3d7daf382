//! Segments out of documents, translations back in, and pairs out of translation memories.
//!
//! A segment is a string in which [numbered marks](marks) stand for the document's own markup.
//!
//! ```
//! use tolmach_documents::{Document, Format, Target};
//!
//! let page = "<p>A <a href='/cat'>black cat</a>.\n It sleeps.</p>";
//! let document = Document::parse("page.html", page.into(), Format::Html, &["en".parse()?, "fr".parse()?])?;
//! let sources: Vec<&str> = document.segments().iter().map(|segment| &*segment.source).collect();
//! assert_eq!(sources, ["A <1>black cat</1>.", "It sleeps."]);
//!
//! let targets = ["Un <1>chat noir</1>.", "Il dort."].map(|text| Some(Target::unreviewed(text)));
//! assert_eq!(document.write(&targets)?, b"<p>Un <a href='/cat'>chat noir</a>.\n Il dort.</p>");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod document;
mod edit;
mod encoding;
mod flow;
mod formats;
mod lifted;
pub mod marks;
mod pairs;
mod segment;
mod wrap;
mod xml;

pub use document::{Document, Format};
pub use formats::tmx::write_tmx;
pub use lifted::{Lifted, Link, anchor};
pub use pairs::{PairFile, Summary};
pub use segment::{Segment, Status, Target};
pub use xml::Xml;

/// Why a document cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] tolmach_corpus::ReadError),
    #[error("{name}{}: {message}", line.map_or(String::new(), |line| format!(", line {line}")))]
    Malformed { name: String, line: Option<usize>, message: String },
    #[error("{name} has {found}; say which two are wanted with `from` and `to`")]
    WhichLanguages { name: String, found: String },
    #[error("{name} has no finished translation from {from} to {to}; it has {found}")]
    NoPairs { name: String, from: String, to: String, found: String },
    #[error(
        "the translation of segment {0} must have each tag of its source once, properly nested"
    )]
    Marks(usize),
}

impl Error {
    fn malformed(name: &str, line: Option<usize>, message: impl ToString) -> Error {
        Error::Malformed { name: name.to_owned(), line, message: message.to_string() }
    }
}
