//! The marks in a segment: `<1>` and `</1>` around words, and `<2/>` alone. Markup that goes on
//! in another segment has only one of the first two.

use std::ops::Range;

/// Which of the three forms a mark has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    Open,
    Close,
    Lone,
}

/// It stands for some of a document's markup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Mark {
    pub number: u32,
    pub kind: Kind,
}

impl std::fmt::Display for Mark {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            Kind::Open => write!(out, "<{}>", self.number),
            Kind::Close => write!(out, "</{}>", self.number),
            Kind::Lone => write!(out, "<{}/>", self.number),
        }
    }
}

/// Each mark of a segment, with its bytes.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Mark)> + '_ {
    text.match_indices('<').filter_map(|(start, _)| {
        let length = text[start..].bytes().take(12).position(|byte| byte == b'>')?;
        let inside = &text[start + 1..start + length];
        let (digits, kind) = match (inside.strip_prefix('/'), inside.strip_suffix('/')) {
            (Some(digits), _) => (digits, Kind::Close),
            (_, Some(digits)) => (digits, Kind::Lone),
            _ => (inside, Kind::Open),
        };
        let number = digits.parse().ok().filter(|_| !digits.starts_with(['+', '0']))?;
        Some((start..start + length + 1, Mark { number, kind }))
    })
}

/// A segment with each mark replaced by what `change` makes of it, and the text between by what `escape` does.
pub fn map(
    text: &str,
    escape: impl Fn(&str) -> String,
    mut change: impl FnMut(Mark) -> String,
) -> String {
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for (span, mark) in find(text) {
        out += &escape(&text[done..span.start]);
        out += &change(mark);
        done = span.end;
    }
    out + &escape(&text[done..])
}

/// A segment without its marks, and with single spaces.
pub fn plain(text: &str) -> String {
    single_spaced(&map(text, str::to_owned, |_| String::new()))
}

pub(crate) fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_ascii_whitespace()).join(" ")
}
