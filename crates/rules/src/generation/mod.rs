//! The fifth stage: the target's order, and its words' forms.

mod letters;
mod morphology;
mod order;
mod spelling;

pub(crate) use letters::Letter;
pub(crate) use morphology::{Morphology, Word};
pub(crate) use order::Order;
