//! From the source's tokens to a frame: readings, the chart, and its read-out.

mod chart;
mod grammar;
mod lexicon;
mod readout;
mod tag;
mod tokens;

pub(crate) use chart::Chart;
pub(crate) use grammar::Grammar;
pub(crate) use lexicon::Lexicon;
pub(crate) use readout::{Branch, Readout};
pub(crate) use tag::{Reading, Words};

/// The most tokens that are parsed together. This bound is what makes time linear in a line's length.
pub(crate) const LONGEST_PARSE: usize = 40;
