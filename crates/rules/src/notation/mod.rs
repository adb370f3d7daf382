//! The notation that every section of a pack shares: names, feature lists and tests.

mod inventory;
mod line;
mod test;

pub(crate) use inventory::{
    Category, FINAL, FRAGMENT, GAP, GAPPED, IMPLIED, INITIAL, Inventory, Named, SENTENCE,
    SEPARABLE, Side, TOKEN, UNTRANSLATED, VERBATIM,
};
pub(crate) use line::{Line, Names, Parsed};
pub(crate) use test::Test;

/// The number of a lemma or a role.
pub(crate) type Symbol = u32;
/// No word of the pack.
pub(crate) const NOTHING: Symbol = Symbol::MAX;
/// The symbol of the empty word, which is numbered first.
pub(crate) const SILENT: Symbol = 0;

/// The lower, the likelier.
pub(crate) type Cost = i32;

/// Where a rule stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
    /// Of the line's first byte.
    pub offset: u32,
}
