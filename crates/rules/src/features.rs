//! Sets of features, and the two things that rules do with them: test and update.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A set of the features that a pack declares.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct Features([u64; 4]);

impl Features {
    /// How many the frame and one language can have between them.
    pub const CAPACITY: usize = 256;
    pub const NONE: Features = Features([0; 4]);

    pub const fn only(bit: usize) -> Features {
        let mut words = [0; 4];
        words[bit / 64] = 1 << (bit % 64);
        Features(words)
    }

    #[inline]
    fn zip(self, other: Features, join: impl Fn(u64, u64) -> u64) -> Features {
        Features(std::array::from_fn(|i| join(self.0[i], other.0[i])))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn intersects(self, other: Features) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub fn without(self, other: Features) -> Features {
        self.zip(other, |a, b| a & !b)
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

impl PartialEq for Features {
    /// The derived comparison is a call to `memcmp`.
    #[inline]
    fn eq(&self, other: &Features) -> bool {
        self.zip(*other, |a, b| a ^ b).is_empty()
    }
}

impl std::hash::Hash for Features {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u64(word));
    }
}

impl BitOr for Features {
    type Output = Features;

    #[inline]
    fn bitor(self, other: Features) -> Features {
        self.zip(other, |a, b| a | b)
    }
}

impl BitOrAssign for Features {
    #[inline]
    fn bitor_assign(&mut self, other: Features) {
        *self = *self | other;
    }
}

impl BitAnd for Features {
    type Output = Features;

    #[inline]
    fn bitand(self, other: Features) -> Features {
        self.zip(other, |a, b| a & b)
    }
}

/// `[past !negative first|second]`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    pub all: Features,
    pub none: Features,
    /// One of each of these.
    pub any: Vec<Features>,
}

impl Condition {
    #[inline]
    pub fn holds(&self, features: Features) -> bool {
        (self.all.without(features) | (self.none & features)).is_empty()
            && self.any.iter().all(|&set| features.intersects(set))
    }

    /// Those that could help it to hold.
    pub fn wanted(&self) -> Features {
        self.any.iter().fold(self.all, |all, &any| all | any)
    }

    pub fn is_empty(&self) -> bool {
        (self.all | self.none).is_empty() && self.any.is_empty()
    }
}

/// `[past -negative]`. To set a feature clears the rest of its group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Update {
    pub clear: Features,
    pub set: Features,
}

impl Update {
    #[inline]
    pub fn apply(&self, features: Features) -> Features {
        features.without(self.clear) | self.set
    }
}
