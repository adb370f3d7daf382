//! A paragraph's text and markup, and how that is cut into segments.

use std::ops::Range;

use tolmach_corpus::{Token, Tokenizer, is_protected, sentence_pieces};

use crate::edit::Chunk;
use crate::marks::{self, Kind, Mark};
use crate::segment::Code;
use crate::{Segment, Status};

/// A sentence with more tokens than this becomes several segments.
const LONGEST: usize = 250;
/// Pairs that are nested more deeply than this are taken as halves.
pub(crate) const DEEPEST: usize = 64;

/// What some markup is to the text around it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// It is closed by the next markup with the same key.
    Open(String),
    Close(String),
    /// A bookmark, a footnote's number or the like, which clings to a word.
    Point,
    /// Raised or lowered text. Inside a word, it makes a formula of that.
    Index,
    /// Code, an image or a variable, which takes the place of a word.
    Word,
    /// A line break or a tab.
    Break,
    /// The end of a line that is only wrapped. Inside a segment it is a space.
    Wrap,
}

impl Role {
    /// What stands in the text for it.
    fn stand_in(&self) -> &'static str {
        match self {
            Role::Word => "{}",
            Role::Break | Role::Wrap => " ",
            _ => "",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Split {
    Sentences,
    Never,
}

#[derive(Clone, Debug)]
struct Markup {
    at: usize,
    role: Role,
    chunks: Vec<Chunk>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    text: String,
    markup: Vec<Markup>,
    /// Text that may still go on.
    pending: String,
}

/// The bytes of each template expression, and of text that would be taken for a mark.
fn literals(text: &str) -> Vec<Range<usize>> {
    /// Bounds each look ahead.
    const LONGEST_EXPRESSION: usize = 200;
    let expression = |(start, _): (usize, &str)| {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST_EXPRESSION)];
        let (_, close) =
            [("{{", "}}"), ("{%", "%}")].into_iter().find(|(open, _)| rest.starts_with(open))?;
        Some(start..start + 2 + rest[2..].find(close)? + 2)
            .filter(|own| text[own.clone()].contains(' '))
    };
    let mut found = Vec::from_iter(
        text.match_indices('{').filter_map(expression).chain(marks::find(text).map(|own| own.0)),
    );
    found.sort_by_key(|own| own.start);
    found.dedup_by(|later, earlier| later.start < earlier.end);
    found
}

impl Flow {
    pub fn of_text(text: &str) -> Flow {
        Flow { pending: text.to_owned(), ..Flow::default() }
    }

    pub fn text(&mut self, text: &str) {
        self.pending += text;
    }

    pub fn markup(&mut self, role: Role, chunks: Vec<Chunk>) {
        self.settle();
        self.push(role, chunks);
    }

    pub fn copy(&mut self, role: Role, range: Range<usize>) {
        self.markup(role, vec![Chunk::Copy(range)]);
    }

    fn push(&mut self, role: Role, chunks: Vec<Chunk>) {
        let stand_in = role.stand_in();
        self.markup.push(Markup { at: self.text.len(), role, chunks });
        self.text += stand_in;
    }

    fn settle(&mut self) {
        let (text, mut done) = (std::mem::take(&mut self.pending), 0);
        for literal in literals(&text) {
            self.text += &text[done..literal.start];
            self.push(Role::Word, vec![Chunk::Text(text[literal.clone()].to_owned())]);
            done = literal.end;
        }
        self.text += &text[done..];
    }

    /// Its words alone, on one line.
    pub fn plain(mut self) -> String {
        self.text += &self.pending;
        for own in self.markup.iter().rev().filter(|own| own.role == Role::Word) {
            let literal = if let [Chunk::Text(text)] = &own.chunks[..] { text } else { " " };
            self.text.replace_range(own.at..own.at + own.role.stand_in().len(), literal);
        }
        marks::single_spaced(&self.text)
    }

    /// Makes each word with an index inside it, such as H₂O, one piece of markup.
    fn join_formulas(&mut self) {
        let mut next = self.markup.len();
        while let Some(index) = self.markup[..next].iter().rposition(|own| own.role == Role::Index)
        {
            let (before, after) = self.text.split_at(self.markup[index].at);
            let word = before.trim_end_matches(char::is_alphanumeric).len()
                ..self.text.len() - after.trim_start_matches(char::is_alphanumeric).len();
            let first = self.markup.partition_point(|own| own.at <= word.start);
            let is_inside =
                |own: &&Markup| own.at < word.end || own.at == word.end && own.role == Role::Index;
            let inside = first..first + self.markup[first..].iter().take_while(is_inside).count();
            let is_formula =
                self.markup[inside.clone()].first().is_some_and(|own| own.at < word.end)
                    && self.markup[inside.clone()].iter().all(|own| own.role == Role::Index);
            next = first.min(index);
            if is_formula {
                let (chunks, stand_in) =
                    (self.gap(word.clone(), inside.clone()), Role::Word.stand_in());
                self.markup[inside.end..]
                    .iter_mut()
                    .for_each(|own| own.at = own.at + stand_in.len() - word.len());
                self.markup.splice(inside, [Markup { at: word.start, role: Role::Word, chunks }]);
                self.text.replace_range(word, stand_in);
            }
        }
    }

    /// The index of the other half of each piece of markup.
    fn partners(&self) -> Vec<Option<usize>> {
        let (mut partners, mut open) = (vec![None; self.markup.len()], Vec::new());
        for (index, own) in self.markup.iter().enumerate() {
            match &own.role {
                Role::Open(key) => open.push((index, key)),
                Role::Close(key) => {
                    if let Some(back) = open.iter().rev().take(DEEPEST).position(|own| own.1 == key)
                    {
                        let (depth, other) = (open.len() - 1 - back, open[open.len() - 1 - back].0);
                        open.truncate(depth);
                        if depth < DEEPEST {
                            (partners[index], partners[other]) = (Some(other), Some(index));
                        }
                    }
                }
                _ => {}
            }
        }
        partners
    }

    /// The bytes of each segment.
    fn sentences(&self, split: Split, tokenizer: &Tokenizer) -> Vec<Range<usize>> {
        let tokens = tokenizer.tokenize(&self.text);
        let span = |tokens: &[Token]| Some(tokens.first()?.span.start..tokens.last()?.span.end);
        if split == Split::Never {
            return Vec::from_iter(span(&tokens));
        }
        // Menus, addresses and tables have a break between items, but a sentence may run over one.
        let breaks = Vec::from_iter(
            self.markup.iter().filter(|own| own.role == Role::Break).map(|own| own.at),
        );
        let goes_on = |before: &Token, after: &Token| {
            let next = breaks.get(breaks.partition_point(|&at| at < before.span.end));
            next.is_none_or(|&at| at >= after.span.start)
                || after.text.starts_with(char::is_lowercase)
        };
        let pieces = tokens
            .chunk_by(goes_on)
            .flat_map(|own| sentence_pieces(own, LONGEST).into_iter().map(|piece| &own[piece]));
        let is_text =
            |token: &Token| token.text.contains(char::is_alphabetic) && !is_protected(&token.text);
        pieces.filter(|own| own.iter().any(is_text)).filter_map(span).collect()
    }

    /// Goes through some bytes of the text and some of the markup, which is taken to lie among them.
    fn walk(
        &self,
        bytes: Range<usize>,
        markup: Range<usize>,
    ) -> impl Iterator<Item = (&str, Option<usize>)> {
        let mut done = bytes.start;
        markup.map(Some).chain([None]).map(move |index| {
            let own = index.map(|index| &self.markup[index]);
            let (start, end) = (done, own.map_or(bytes.end, |own| own.at.clamp(done, bytes.end)));
            let is_here = |own: &&Markup| own.at == end;
            done = (end + own.filter(is_here).map_or(0, |own| own.role.stand_in().len()))
                .min(bytes.end);
            (&self.text[start..end], index)
        })
    }

    fn gap(&self, bytes: Range<usize>, markup: Range<usize>) -> Vec<Chunk> {
        let chunks = |(text, index): (&str, Option<usize>)| {
            let own = index.into_iter().flat_map(|index| self.markup[index].chunks.clone());
            (!text.is_empty()).then(|| Chunk::Text(text.to_owned())).into_iter().chain(own)
        };
        self.walk(bytes, markup).flat_map(chunks).collect()
    }

    fn segment(
        &self,
        bytes: Range<usize>,
        markup: Range<usize>,
        partners: &[Option<usize>],
    ) -> Segment {
        let (mut source, mut codes, mut numbers) =
            (String::new(), Vec::new(), vec![0; markup.len()]);
        let mut last = 0;
        for (text, index) in self.walk(bytes, markup.clone()) {
            source += text;
            let Some(index) = index else { break };
            let Markup { role, chunks, .. } = &self.markup[index];
            source.extend(matches!(role, Role::Break | Role::Wrap).then_some(' '));
            let partner = partners[index].filter(|other| markup.contains(other));
            let mark = match partner {
                _ if *role == Role::Wrap => continue,
                Some(other) if other < index => {
                    Mark { number: numbers[other - markup.start], kind: Kind::Close }
                }
                _ => {
                    last += 1;
                    let kind = match role {
                        Role::Open(_) => Kind::Open,
                        Role::Close(_) => Kind::Close,
                        _ => Kind::Lone,
                    };
                    Mark { number: last, kind }
                }
            };
            numbers[index - markup.start] = mark.number;
            source += &mark.to_string();
            let is_half = partner.is_none() && matches!(role, Role::Open(_) | Role::Close(_));
            codes.push(Code {
                mark,
                chunks: chunks.clone(),
                is_half,
                is_break: *role == Role::Break,
            });
        }
        codes.sort_by_key(|code| code.mark);
        Segment { source: marks::single_spaced(&source), target: None, status: Status::Open, codes }
    }

    /// The segments, and the gaps around them. Markup at a segment's edge stays out of it if it can.
    pub fn cut(mut self, split: Split, tokenizer: &Tokenizer) -> (Vec<Vec<Chunk>>, Vec<Segment>) {
        self.settle();
        self.join_formulas();
        let (partners, markup) = (self.partners(), &self.markup);
        let (mut gaps, mut segments, mut done, mut used) = (Vec::new(), Vec::new(), 0, 0);
        for bytes in self.sentences(split, tokenizer) {
            let first = markup
                .partition_point(|own| own.at + own.role.stand_in().len() <= bytes.start)
                .max(used);
            let inside = first..markup.partition_point(|own| own.at < bytes.end).max(first);
            // Only spaces may lie between the segment and the other half of a pair that it takes in.
            let start = self.text[..bytes.start].trim_end().len();
            let end = self.text.len() - self.text[bytes.end..].trim_start().len();
            let mut own = inside.clone();
            for other in inside.filter_map(|index| partners[index]).filter(|&other| other >= used) {
                let between = if other < own.start {
                    other..own.start
                } else {
                    own.end..own.end.max(other + 1)
                };
                if (start..=end).contains(&markup[other].at)
                    && markup[between].iter().all(|own| own.role.stand_in().is_empty())
                {
                    own = own.start.min(other)..own.end.max(other + 1);
                }
            }
            gaps.push(self.gap(done..bytes.start, used..own.start));
            (done, used) = (bytes.end, own.end);
            segments.push(self.segment(bytes, own, &partners));
        }
        gaps.push(self.gap(done..self.text.len(), used..markup.len()));
        (gaps, segments)
    }
}
