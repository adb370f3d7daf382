//! XML as a stream of small trees, whose elements know their bytes.

use std::fmt;
use std::io::{self, BufRead, Read};
use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};
use tolmach_corpus::{LineReader, Lines, ReadError};

use crate::Error;

/// Elements may be nested so deeply.
const DEEPEST: usize = 200;

/// The text of an XML element. Characters that XML cannot hold become spaces.
pub struct Xml<'a>(pub &'a str);

impl fmt::Display for Xml<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_illegal =
            |c: char| (c < ' ' && c != '\t' && c != '\n') || matches!(c, '\u{FFFE}' | '\u{FFFF}');
        out.write_str(&quick_xml::escape::partial_escape(self.0.replace(is_illegal, " ")))
    }
}

pub(crate) fn escape(text: &str) -> String {
    Xml(text).to_string()
}

/// A start tag with an attribute changed or added, or with `None` taken out. The value needs no escapes.
pub(crate) fn with_attribute(tag: &str, name: &str, value: Option<&str>) -> String {
    let inside = tag[..tag.len().saturating_sub(1)].trim_end_matches('/').trim_end();
    let mut attributes =
        Attributes::html(inside, inside.find(char::is_whitespace).unwrap_or(inside.len()));
    let keys = Vec::from_iter(attributes.with_checks(false).flatten().map(|own| own.key.0));
    let start =
        |key: &&str| inside[..key.as_ptr().addr() - inside.as_ptr().addr()].trim_end().len();
    let old = keys.iter().position(|key| key.eq_ignore_ascii_case(name));
    let [start, end] =
        [0, 1].map(|next| old.and_then(|at| keys.get(at + next)).map_or(inside.len(), start));
    format!(
        "{}{}{}",
        &tag[..start],
        value.map_or(String::new(), |value| format!(" {name}=\"{value}\"")),
        &tag[end..]
    )
}

#[derive(Debug)]
pub(crate) enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug)]
pub(crate) struct Element {
    /// With its prefix.
    pub name: String,
    attributes: Vec<(String, String)>,
    pub outer: Range<usize>,
    /// Between its tags. For `<a/>`, empty and at its end.
    pub inner: Range<usize>,
    pub children: Vec<Node>,
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl Element {
    fn new(tag: &BytesStart, outer: Range<usize>) -> Result<Element, quick_xml::Error> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            attributes.push((
                attribute.key.0.to_owned(),
                attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned(),
            ));
        }
        Ok(Element {
            name: tag.name().0.to_owned(),
            attributes,
            inner: outer.end..outer.end,
            outer,
            children: Vec::new(),
        })
    }

    pub fn local_name(&self) -> &str {
        local(&self.name)
    }

    /// By its name without a prefix.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let exact = self.attributes.iter().find(|own| own.0 == name);
        exact
            .or_else(|| {
                self.attributes
                    .iter()
                    .find(|own| local(&own.0) == name && !own.0.starts_with("xmlns"))
            })
            .map(|own| &*own.1)
    }

    pub fn start_tag(&self) -> Range<usize> {
        self.outer.start..self.inner.start
    }

    pub fn end_tag(&self) -> Range<usize> {
        self.inner.end..self.outer.end
    }

    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.children
            .iter()
            .filter_map(|node| if let Node::Element(own) = node { Some(own) } else { None })
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.elements().find(|own| own.local_name() == name)
    }

    /// The outermost elements inside it that pass a test.
    pub fn find<'a>(&'a self, test: &dyn Fn(&Element) -> bool) -> Vec<&'a Element> {
        self.elements().flat_map(|own| if test(own) { vec![own] } else { own.find(test) }).collect()
    }

    pub fn text(&self) -> String {
        let text = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(own) => own.text(),
        };
        self.children.iter().map(text).collect()
    }
}

/// Text that comes in batches, and the line that has been reached.
pub(crate) struct Stream {
    reader: Option<LineReader>,
    batch: Lines,
    used: usize,
    lines_before: usize,
    failure: Option<ReadError>,
}

impl Stream {
    pub fn new(reader: LineReader) -> Stream {
        Stream { reader: Some(reader), ..Stream::of_text("") }
    }

    pub fn of_text(text: &str) -> Stream {
        Stream {
            reader: None,
            batch: text.to_owned().into(),
            used: 0,
            lines_before: 0,
            failure: None,
        }
    }

    /// What has gone wrong at the place that has been reached, unless the text itself could not be read.
    pub fn error(&mut self, name: &str, message: impl ToString) -> Error {
        let so_far = &self.batch.as_str().as_bytes()[..self.used.saturating_sub(1)];
        let line = self.lines_before + so_far.iter().filter(|&&byte| byte == b'\n').count() + 1;
        self.failure.take().map_or_else(|| Error::malformed(name, Some(line), message), Error::Read)
    }
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if let Some(reader) =
            self.reader.as_mut().filter(|_| self.used == self.batch.as_str().len())
        {
            match reader.next_batch() {
                Ok(Some(batch)) => {
                    self.lines_before += self.batch.count();
                    (self.batch, self.used) = (batch, 0);
                }
                Ok(None) => self.reader = None,
                Err(failure) => {
                    self.failure = Some(failure);
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
        }
        Ok(&self.batch.as_str().as_bytes()[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

/// Gives `visit` each outermost element that is a unit, whole, and the start tags of those around it, until
/// it says to stop. The root must be called `root`.
pub(crate) fn walk(
    (name, stream): (&str, Stream),
    root: &[&str],
    is_unit: impl Fn(&Element) -> bool,
    mut visit: impl FnMut(&[Element], Element) -> bool,
) -> Result<(), Error> {
    let mut reader = quick_xml::Reader::from_reader(stream);
    let mut read = || -> Result<(), Box<dyn std::error::Error>> {
        let (mut buffer, mut open, mut unit_depth, mut has_root) =
            (Vec::new(), Vec::<Element>::new(), None, false);
        loop {
            buffer.clear();
            let (start, event) =
                (reader.buffer_position() as usize, reader.read_event_into(&mut buffer)?);
            let end = reader.buffer_position() as usize;
            if let Event::Start(tag) | Event::Empty(tag) = &event {
                let element = Element::new(tag, start..end)?;
                if !std::mem::replace(&mut has_root, true) && !root.contains(&element.local_name())
                {
                    return Err(
                        format!("expected <{}>, but found <{}>", root[0], element.name).into()
                    );
                }
                if open.len() == DEEPEST {
                    return Err(format!("elements are nested more than {DEEPEST} deep").into());
                }
                unit_depth = unit_depth.or(is_unit(&element).then_some(open.len()));
                open.push(element);
            }
            let node = match &event {
                Event::Eof if has_root && open.is_empty() => return Ok(()),
                Event::Eof => {
                    return Err(format!(
                        "it ends before </{}>",
                        open.last().map_or(root[0], |own| &own.name)
                    )
                    .into());
                }
                Event::End(_) | Event::Empty(_) => {
                    let mut element = open.pop().ok_or("an end tag has no start")?;
                    (element.inner.end, element.outer.end) = (start.max(element.inner.start), end);
                    if unit_depth.take_if(|depth| *depth == open.len()).is_some() {
                        if visit(&open, element) { continue } else { return Ok(()) }
                    }
                    Node::Element(element)
                }
                _ if unit_depth.is_none() => continue,
                Event::Text(text) => Node::Text(text.xml10_content().into_owned()),
                Event::CData(text) => Node::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(entity) => Node::Text(
                    quick_xml::escape::unescape(&format!("&{};", &**entity))?.into_owned(),
                ),
                _ => continue,
            };
            if let Some(parent) = open.last_mut().filter(|_| unit_depth.is_some()) {
                parent.children.push(node);
            }
        }
    };
    read()
        .map_err(|error| error.to_string())
        .map_err(|message| reader.get_mut().error(name, message))
}
