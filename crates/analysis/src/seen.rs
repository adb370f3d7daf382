//! What can be told of a word by looking at it and looking it up.

use crate::lexicon::Lexicon;
use crate::linear::{Atom, atom};

/// Only so many characters at either end of a word are looked at.
pub(crate) const LONGEST: usize = 24;

#[derive(Clone, Default)]
pub(crate) struct Seen {
    /// In lower case, as are its parts.
    pub word: Atom,
    pub prefixes: [Atom; 5],
    pub suffixes: [Atom; 7],
    pub shape: Atom,
    /// Its usual tag and the set of its tags, as it is written and in lower case.
    pub usual: Atom,
    pub tags: Atom,
    pub lower_tags: Atom,
    /// Its most frequent bundle of features.
    pub bundle: Atom,
    /// For the two longest lemmas that it begins with: their tags, the ending, and the ending's start.
    pub stems: [[Atom; 3]; 2],
    /// Each run of three characters, if the word is rare.
    pub trigrams: Vec<Atom>,
}

/// The kinds of its characters, with runs cut to two.
fn shape(form: &str) -> Atom {
    let kind = |c: char| match c {
        _ if c.is_uppercase() => 1,
        _ if c.is_numeric() => 2,
        _ if c.is_alphabetic() || c > '\u{2FF}' && !('\u{2000}'..'\u{3040}').contains(&c) => 3,
        _ => u64::from(c),
    };
    let (mut shape, mut last) = (0u64, [0; 2]);
    for kind in form.chars().take(LONGEST).map(kind) {
        if last != [kind; 2] {
            shape = shape.wrapping_mul(1_000_003).wrapping_add(kind);
        }
        last = [last[1], kind];
    }
    shape
}

impl Seen {
    pub fn new(form: &str, lexicon: &Lexicon) -> Seen {
        let lower = lexicon.lowercase(form);
        let starts: Vec<usize> =
            lower.char_indices().map(|(at, _)| at).chain([lower.len()]).collect();
        let length = starts.len() - 1;
        let [lower_usual, lower_tags] = lexicon.ambiguity(&lower);
        let [usual, tags] =
            if lower == form { [lower_usual, lower_tags] } else { lexicon.ambiguity(form) };
        let readings = lexicon.readings(if usual == 0 { &lower } else { form });

        let known = (2..=length.min(LONGEST)).rev().filter_map(|cut| {
            let tags = lexicon.stem_tags(&lower[..starts[cut]]);
            (tags != 0).then(|| {
                [
                    tags,
                    atom(&lower[starts[cut]..]),
                    atom(&lower[starts[cut]..starts[length.min(cut + 2)]]),
                ]
            })
        });
        let mut known = known.take(2);
        let is_rare = readings.first().is_none_or(|first| first.count < 5);
        let trigrams = starts.windows(4).take(if is_rare { LONGEST } else { 0 });
        Seen {
            word: atom(&lower),
            prefixes: std::array::from_fn(|n| atom(&lower[..starts[length.min(n + 1)]])),
            suffixes: std::array::from_fn(|n| atom(&lower[starts[length.saturating_sub(n + 1)]..])),
            shape: shape(form),
            usual: if usual == 0 { lower_usual } else { usual },
            tags,
            lower_tags,
            bundle: readings.first().map_or(0, |first| u64::from(first.cell.bundle) + 1),
            stems: [(); 2].map(|()| known.next().unwrap_or_default()),
            trigrams: trigrams.map(|run| atom(&lower[run[0]..run[3]])).collect(),
        }
    }
}

/// The item `offset` away from `at`, or `edge` outside the sentence.
#[inline]
pub(crate) fn near<'a, T>(items: &'a [T], at: usize, offset: isize, edge: &'a T) -> &'a T {
    items.get(at.wrapping_add_signed(offset)).unwrap_or(edge)
}
