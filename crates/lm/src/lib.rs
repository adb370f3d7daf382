//! N-gram language models with interpolated modified Kneser-Ney smoothing, as KenLM estimates them.
//!
//! ```
//! use tolmach_corpus::Text;
//!
//! let text = Text::from_tokens(&["the train is late", "the bus is late", "the train is here"])?;
//! let model = tolmach_lm::estimate(&text, 3)?.model;
//! let fluent = model.score_sentence("the bus is here".split(' '));
//! let jumbled = model.score_sentence("here bus the is".split(' '));
//! assert!(fluent.log10 > jumbled.log10);
//!
//! // Word by word: a state and a word give a score and a state.
//! let (log10, state) = model.score(&model.start(), model.id("the"));
//! assert!(log10 > model.score(&state, model.id("the")).0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arpa;
mod batch;
mod count;
mod discount;
mod estimate;
mod index;
mod mixture;
mod model;
mod probing;
mod prune;
mod quantize;
mod query;
mod smooth;
mod tree;
mod trie;

pub use arpa::ArpaError;
pub use discount::Discounts;
pub use estimate::{Domains, Error, Estimate, Settings, estimate, estimate_on};
pub use model::{LanguageModel, SentenceScore};
pub use query::State;

/// The highest order that a model can have.
pub const MAX_ORDER: usize = 7;
