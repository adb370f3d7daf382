//! Translation with a trained network: 8-bit products, a decoder with cached keys and values, and beam search.

mod decoder;
mod dots;
mod quantized;
mod rescore;
mod search;

pub(crate) use decoder::Output;
pub(crate) use quantized::Quantized;
pub use search::{Hypothesis, Precision, Search};
