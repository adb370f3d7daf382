//! A file's text, and the places in it where translations go. All other bytes are copied.

use std::ops::Range;

use tolmach_corpus::{Language, Tokenizer};

use crate::flow::{Flow, Split};
use crate::marks;
use crate::{Segment, Status, Target};

/// Some of a file that is no segment.
#[derive(Clone, Debug)]
pub(crate) enum Chunk {
    /// Its own bytes, with any translations that lie inside them.
    Copy(Range<usize>),
    Markup(String),
    /// To be escaped.
    Text(String),
}

/// Running text: a gap, and then a segment and a gap in turn.
#[derive(Clone, Debug)]
pub(crate) struct Passage {
    pub gaps: Vec<Vec<Chunk>>,
    pub segments: Range<usize>,
}

type Write = Box<dyn Fn(&Writer) -> String + Send + Sync>;

/// What replaces some bytes once one of its segments is translated. With no segments, once any is.
pub(crate) struct Edit {
    range: Range<usize>,
    segments: Range<usize>,
    write: Write,
}

/// Gathers the segments and the edits of one file.
pub(crate) struct Reader<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub languages: &'a [Language; 2],
    pub segments: &'a mut Vec<Segment>,
    pub edits: Vec<Edit>,
}

impl Reader<'_> {
    pub fn tokenizer(&self) -> Tokenizer {
        Tokenizer::new(&self.languages[0])
    }

    pub fn passage(&mut self, flow: Flow, split: Split) -> Passage {
        let ((gaps, segments), first) = (flow.cut(split, &self.tokenizer()), self.segments.len());
        self.segments.extend(segments);
        Passage { gaps, segments: first..self.segments.len() }
    }

    /// A unit of a bilingual file, with the translation that it has.
    pub fn unit(&mut self, source: Flow, target: Flow, status: Status) -> Passage {
        let (passage, text) = (self.passage(source, Split::Never), self.text);
        let found = target.cut(Split::Never, &self.tokenizer()).1.pop();
        let spelt = |chunks: &[Chunk]| {
            String::from_iter(chunks.iter().map(|chunk| match chunk {
                Chunk::Copy(range) => &text[range.clone()],
                Chunk::Markup(own) | Chunk::Text(own) => own,
            }))
        };
        if let Some(own) = self.segments[passage.segments.clone()].first_mut() {
            let mut unused =
                Vec::from_iter(own.codes.iter().map(|code| (spelt(&code.chunks), code.mark)));
            own.status = status;
            own.target = found.filter(|_| status != Status::Open).map(|found| {
                marks::map(&found.source, str::to_owned, |mark| {
                    let markup = found.code(mark).map(|code| spelt(&code.chunks));
                    let same = unused.iter().position(|(other, _)| Some(other) == markup.as_ref());
                    same.map_or(String::new(), |at| unused.remove(at).1.to_string())
                })
            });
        }
        passage
    }

    /// Has `write` give the bytes of `range` if there are `segments`, and one of them is translated.
    pub fn edit(
        &mut self,
        range: Range<usize>,
        segments: Range<usize>,
        write: impl Fn(&Writer) -> String + Send + Sync + 'static,
    ) {
        self.edits.extend((!segments.is_empty()).then(|| Edit {
            range,
            segments,
            write: Box::new(write),
        }));
    }

    /// Replaces some bytes if anything is translated.
    pub fn replace(&mut self, range: Range<usize>, text: String) {
        self.edits.push(Edit { range, segments: 0..0, write: Box::new(move |_| text.clone()) });
    }

    /// Its edits, each before those that lie inside it.
    pub fn finish(mut self) -> Vec<Edit> {
        self.edits.sort_by_key(|edit| (edit.range.start, std::cmp::Reverse(edit.range.end)));
        self.edits
    }
}

/// Writes one file with some translations.
pub(crate) struct Writer<'a> {
    pub text: &'a str,
    pub edits: &'a [Edit],
    pub segments: &'a [Segment],
    pub targets: &'a [Option<Target>],
}

impl Writer<'_> {
    fn targets(&self, segments: &Range<usize>) -> impl Iterator<Item = Option<&Target>> {
        segments.clone().map(|index| self.targets.get(index).and_then(Option::as_ref))
    }

    pub fn has_target(&self, segments: &Range<usize>) -> bool {
        self.targets(segments).any(|target| target.is_some())
    }

    /// Whether nothing is left to do for these segments.
    pub fn is_reviewed(&self, segments: &Range<usize>) -> bool {
        let mut each = self.targets(segments).zip(&self.segments[segments.clone()]);
        each.all(|(target, own)| {
            target.map_or(matches!(own.status, Status::Finished | Status::Locked), |own| {
                own.is_reviewed
            })
        })
    }

    pub fn copy(&self, range: Range<usize>) -> String {
        let (mut out, mut done) = (String::with_capacity(range.len()), range.start);
        let later =
            &self.edits[self.edits.partition_point(|edit| edit.range.start < range.start)..];
        for edit in later.iter().take_while(|edit| edit.range.start < range.end) {
            let segments =
                if edit.segments.is_empty() { &(0..self.segments.len()) } else { &edit.segments };
            if edit.range.start >= done && edit.range.end <= range.end && self.has_target(segments)
            {
                out += &self.text[done..edit.range.start];
                out += &(edit.write)(self);
                done = edit.range.end;
            }
        }
        out + &self.text[done..range.end]
    }

    /// A segment without a translation keeps its source.
    pub fn passage(&self, passage: &Passage, escape: impl Fn(&str) -> String) -> String {
        let spell = |chunks: &[Chunk]| {
            String::from_iter(chunks.iter().map(|chunk| match chunk {
                Chunk::Copy(range) => self.copy(range.clone()),
                Chunk::Markup(markup) => markup.clone(),
                Chunk::Text(text) => escape(text),
            }))
        };
        let mut out = spell(&passage.gaps[0]);
        let segments =
            self.targets(&passage.segments).zip(&self.segments[passage.segments.clone()]);
        for ((target, segment), gap) in segments.zip(&passage.gaps[1..]) {
            let text = target.map_or(&segment.source, |own| &own.text);
            let mut text = marks::single_spaced(&text.replace(char::is_control, " "));
            for mark in
                segment.codes.iter().filter(|code| code.is_break).map(|code| code.mark.to_string())
            {
                text = text.replacen(&format!(" {mark}"), &mark, 1).replacen(
                    &format!("{mark} "),
                    &mark,
                    1,
                );
            }
            out += &marks::map(&text, &escape, |mark| {
                segment.code(mark).map_or(String::new(), |code| spell(&code.chunks))
            });
            out += &spell(gap);
        }
        out
    }
}
