//! The kinds of lexicalised reordering model, under the names that Moses gives them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where a phrase's source words lie against those of the phrase before it in the translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// Right after them.
    Monotone,
    /// Right before them.
    Swap,
    /// Further to the left.
    Left,
    /// Further to the right.
    Right,
}

impl Orientation {
    /// Each, in the order of its number.
    pub const ALL: [Orientation; 4] =
        [Orientation::Monotone, Orientation::Swap, Orientation::Left, Orientation::Right];
}

/// For each set of classes: its name, and the class of each [`Orientation`].
const CLASSES: [(&str, [u8; 4]); 4] = [
    ("msd", [0, 1, 2, 2]),
    ("mslr", [0, 1, 2, 3]),
    ("monotonicity", [0, 1, 1, 1]),
    ("leftright", [0, 1, 1, 0]),
];

/// A reordering model, such as `wbe-msd-bidirectional-fe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Reordering {
    /// Whether a phrase is placed against whole blocks of phrases (Galley and Manning 2008).
    pub hierarchical: bool,
    /// Whether the scores depend on the source phrase alone.
    pub by_source: bool,
    classes: usize,
    backward: bool,
    forward: bool,
}

/// A name that is no reordering model's.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot use the reordering type `{0}`; its parts are wbe, phrase or hier; msd, mslr, \
     monotonicity or leftright; backward, forward or bidirectional; and f or fe"
)]
pub struct UnknownReordering(String);

impl Reordering {
    /// The model that [`build`](crate::build) estimates.
    pub const MSD_BIDIRECTIONAL: Reordering = Reordering {
        hierarchical: false,
        by_source: false,
        classes: 0,
        backward: true,
        forward: true,
    };

    fn per_direction(&self) -> usize {
        CLASSES[self.classes].1.into_iter().max().map_or(0, |last| usize::from(last) + 1)
    }

    /// The number of scores for each phrase pair.
    pub fn scores(&self) -> usize {
        self.per_direction() * (usize::from(self.backward) + usize::from(self.forward))
    }

    /// Which score a phrase gets for its own orientation, and which for that of the next phrase.
    #[inline]
    pub fn slots(&self, orientation: Orientation) -> [Option<usize>; 2] {
        let class = usize::from(CLASSES[self.classes].1[orientation as usize]);
        [
            self.backward.then_some(class),
            self.forward.then(|| self.scores() - self.per_direction() + class),
        ]
    }
}

impl FromStr for Reordering {
    type Err = UnknownReordering;

    fn from_str(name: &str) -> Result<Self, UnknownReordering> {
        let mut model =
            Reordering { classes: CLASSES.len(), forward: false, ..Reordering::MSD_BIDIRECTIONAL };
        let unknown = || UnknownReordering(name.to_owned());
        for part in name.split('-') {
            match part {
                "wbe" | "phrase" | "hier" => model.hierarchical = part == "hier",
                "backward" | "unidirectional" => (model.backward, model.forward) = (true, false),
                "forward" | "bidirectional" => {
                    (model.backward, model.forward) = (part != "forward", true)
                }
                "f" | "fe" => model.by_source = part == "f",
                "allff" => {}
                _ => {
                    model.classes =
                        CLASSES.iter().position(|(name, _)| *name == part).ok_or_else(unknown)?
                }
            }
        }
        if model.classes < CLASSES.len() { Ok(model) } else { Err(unknown()) }
    }
}

impl fmt::Display for Reordering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match (self.backward, self.forward) {
            (true, true) => "bidirectional",
            (true, false) => "backward",
            (false, _) => "forward",
        };
        let (unit, condition) = (
            if self.hierarchical { "hier" } else { "wbe" },
            if self.by_source { "f" } else { "fe" },
        );
        write!(f, "{unit}-{}-{direction}-{condition}", CLASSES[self.classes].0)
    }
}

impl TryFrom<String> for Reordering {
    type Error = UnknownReordering;

    fn try_from(name: String) -> Result<Self, UnknownReordering> {
        name.parse()
    }
}

impl From<Reordering> for String {
    fn from(model: Reordering) -> String {
        model.to_string()
    }
}
