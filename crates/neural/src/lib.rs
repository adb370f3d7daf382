//! A small Transformer for translation, trained and run on an ordinary processor. Words go in and
//! words come out: tokenising and casing are the caller's.
//!
//! ```
//! use tolmach_corpus::Bitext;
//! use tolmach_neural::{Course, Direction, Search, Settings, Shape, Trainer};
//!
//! let bitext = Bitext::from_tokens(&["un chat", "un chien", "le chat"], &["a cat", "a dog", "the cat"])?;
//! let shape = Shape { width: 32, feed_forward: 32, heads: 2, encoder_layers: 1, decoder_layers: 1 };
//! let settings = Settings { shape, warm_up: 50, dropout: Some(0.0), ..Settings::default() };
//! let direction = Direction { from: 0, to: 1 };
//! let course = Course::new(&["fr".parse()?, "en".parse()?], &[(direction, bitext)], &settings, 1)?;
//!
//! let mut trainer = Trainer::new(&course, &settings, 1, None)?;
//! while trainer.position().steps < 600 {
//!     trainer.step();
//! }
//! let found = trainer.model().translate(&[&["un", "chien"]], direction, &Search::default());
//! assert_eq!(found[0][0].words, ["a", "dog"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod course;
mod inference;
mod lanes;
mod layers;
mod layout;
mod lexicon;
mod matrix;
mod model;
mod settings;
mod subwords;
mod training;

pub use course::{Course, Examples};
pub use inference::{Hypothesis, Precision, Search};
pub use layout::Shape;
pub use lexicon::Direction;
pub use model::Model;
pub use settings::Settings;
pub use subwords::Subwords;
pub use training::{Position, State, Step, Trainer};

/// Why a network cannot be trained or exported.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{0}")]
    Setting(&'static str),
    #[error("there is no pair of sentences to train on")]
    NoExamples,
    #[error("the state to go on from is that of another network or corpus")]
    OtherState,
    #[error(transparent)]
    Text(#[from] tolmach_corpus::TextError),
    #[error(transparent)]
    Bitext(#[from] tolmach_corpus::BitextError),
    #[error(transparent)]
    Work(#[from] tolmach_store::WorkError),
    #[error(transparent)]
    Export(#[from] safetensors::SafeTensorError),
}
