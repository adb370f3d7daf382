//! Translation with a trained network: 8-bit products, a decoder with cached keys and values, and beam search.

mod decoder;
mod dots;
mod hypothesis;
mod quantized;
mod rescore;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use decoder::Output;
pub use hypothesis::Hypothesis;
pub(crate) use quantized::Quantized;
pub use search::{Precision, Search};
