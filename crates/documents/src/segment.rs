//! One piece of text to translate.

use serde::Serialize;

use crate::edit::Chunk;
use crate::marks::{self, Kind, Mark};

/// What a document says of a segment's translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// There is none.
    Open,
    /// It is fuzzy, or awaits review.
    Draft,
    /// It is done.
    Finished,
    /// The segment is not to be translated.
    Locked,
}

/// A segment's new translation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// With the marks of its source.
    pub text: String,
    /// Unless it is, XLIFF and PO mark it as needing review.
    pub is_reviewed: bool,
}

impl Target {
    /// A machine's translation.
    pub fn unreviewed(text: impl Into<String>) -> Target {
        Target { text: text.into(), is_reviewed: false }
    }
}

/// The markup that a mark stands for.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub mark: Mark,
    pub chunks: Vec<Chunk>,
    /// Half of a pair whose other half is elsewhere. If it moved into another pair, the two would cross.
    pub is_half: bool,
    /// A line break or a tab, which takes the place of a space.
    pub is_break: bool,
}

/// A sentence, or a unit of an XLIFF or PO file.
#[derive(Clone, Debug)]
pub struct Segment {
    /// On one line, with [marks](crate::marks).
    pub source: String,
    /// The translation that the document has already.
    pub target: Option<String>,
    /// How far that has come.
    pub status: Status,
    /// Sorted by mark.
    pub(crate) codes: Vec<Code>,
}

impl Segment {
    pub(crate) fn code(&self, mark: Mark) -> Option<&Code> {
        Some(&self.codes[self.codes.binary_search_by_key(&mark, |code| code.mark).ok()?])
    }

    /// The marks of some text, sorted, and each half with the pair that it lies in. None if pairs cross.
    fn structure(&self, text: &str) -> Option<(Vec<Mark>, Vec<[u32; 2]>)> {
        let (mut all, mut halves, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for (_, mark) in marks::find(text) {
            match mark.kind {
                _ if self.code(mark)?.is_half => {
                    halves.push([open.last().copied().unwrap_or(0), mark.number])
                }
                Kind::Open => open.push(mark.number),
                Kind::Close => _ = open.pop().filter(|&number| number == mark.number)?,
                Kind::Lone => {}
            }
            all.push(mark);
        }
        all.sort_unstable();
        halves.sort_by_key(|&[parent, _]| parent);
        Some((all, halves))
    }

    /// A translation that it accepts. If the marks are wrong, they come after the words, in the source's order.
    pub fn mend(&self, target: String) -> String {
        if self.accepts(&target) {
            target
        } else {
            marks::plain(&target)
                + &marks::map(&self.source, |_| String::new(), |mark| mark.to_string())
        }
    }

    /// Whether a translation has each mark of the source once, and would leave the document well formed.
    pub fn accepts(&self, target: &str) -> bool {
        self.structure(target).is_some_and(|own| Some(own) == self.structure(&self.source))
    }
}
