//! Rules that rewrite a frame: the passes of either language, and the dictionary between them.

mod change;
mod dictionary;
mod pass;
mod pattern;

pub(crate) use dictionary::Dictionary;
pub(crate) use pass::Pass;
pub(crate) use pattern::Pattern;

use crate::frame::Content;
use crate::notation::Place;

/// A rule that applied, and what its node was just afterwards.
pub(crate) type Firing = (Place, Content);
