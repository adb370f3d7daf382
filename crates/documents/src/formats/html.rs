//! HTML, as tokens. No tree is built, so what is not translated stays byte for byte.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::edit::Reader;
use crate::flow::{DEEPEST, Flow, Role, Split};
use crate::xml::{escape, with_attribute};

const PAIRS: &str = "a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q s small span strike strong time u";
const CODE: &str = "code kbd samp tt var svg math";
/// Blocks whose text is no language.
const VERBATIM: &str = "script style pre textarea xmp plaintext iframe noscript noembed";
const VOID: &str = "area base br col embed hr img input link meta param source track wbr";
/// These may end without an end tag, where the next begins.
const UNCLOSED: &str = "p li dt dd tr td th option";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

/// What an element is within running text.
pub enum Inline {
    Pair,
    /// It has no end tag.
    Empty(Role),
    /// Its content is not translated.
    Opaque(Role),
    /// It ends the running text.
    No,
}

pub fn classify(name: &str) -> Inline {
    match name {
        "br" => Inline::Empty(Role::Break),
        "img" | "input" => Inline::Empty(Role::Word),
        "wbr" => Inline::Empty(Role::Point),
        "sup" | "sub" => Inline::Opaque(Role::Index),
        "rt" | "rp" => Inline::Opaque(Role::Point),
        _ if is_among(CODE, name) => Inline::Opaque(Role::Word),
        _ if is_among(PAIRS, name) => Inline::Pair,
        _ => Inline::No,
    }
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap_or_default()
}

fn attribute<'a>(tag: &'a StartTag<usize>, name: &str) -> &'a str {
    tag.attributes.get(name.as_bytes()).map_or("", |own| text(&own.value))
}

fn escape_text(text: &str) -> String {
    escape(text).replace('\u{A0}', "&nbsp;")
}

/// The index of the first token after the element that starts at `at`. `open` has the elements around it.
fn end_of(tokens: &[Token<usize>], at: usize, name: &str, open: &[&str]) -> usize {
    let mut inside = Vec::new();
    for (index, token) in tokens.iter().enumerate().skip(at + 1) {
        match token {
            Token::StartTag(tag)
                if text(&tag.name) == name && is_among(UNCLOSED, name) && inside.is_empty() =>
            {
                return index;
            }
            Token::StartTag(tag) if !tag.self_closing && !is_among(VOID, text(&tag.name)) => {
                inside.push(text(&tag.name))
            }
            Token::EndTag(tag) => {
                match inside.iter().rev().take(DEEPEST).position(|&own| own == text(&tag.name)) {
                    Some(back) => inside.truncate(inside.len() - 1 - back),
                    None if text(&tag.name) == name => return index + 1,
                    None if open.iter().rev().take(DEEPEST).any(|&own| own == text(&tag.name)) => {
                        return index;
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }
    tokens.len()
}

/// Links with nothing but a separator between them are a menu, and no sentence.
fn follows_link(before: &[Token<usize>]) -> bool {
    let is_separator = |token: &&Token<usize>| matches!(token, Token::String(own) if text(own).chars().all(|c| c.is_whitespace() || "|·•›»>".contains(c)));
    matches!(before.iter().rev().find(|own| !is_separator(own)), Some(Token::EndTag(tag)) if text(&tag.name) == "a")
}

fn read_attributes(reader: &mut Reader, tag: &StartTag<usize>, offset: usize) {
    let is_button = is_among("submit button reset", attribute(tag, "type"));
    for (name, value) in &tag.attributes {
        let is_shown = match text(name) {
            "content" => attribute(tag, "name") == "description",
            "value" => is_button,
            name => is_among("alt title placeholder aria-label", name),
        };
        if is_shown {
            let (name, passage) = (
                text(name).to_owned(),
                reader.passage(Flow::of_text(text(value)), Split::Sentences),
            );
            let found = &reader.text[offset + value.span.start..offset + value.span.end];
            reader.edit(
                offset + value.span.start
                    ..offset + value.span.start + found.trim_end().trim_end_matches('>').len(),
                passage.segments.clone(),
                move |writer| {
                    format!(
                        "{name}=\"{}\"",
                        writer.passage(&passage, |text| escape_text(text).replace('"', "&quot;"))
                    )
                },
            );
        }
    }
}

/// A page says which language it is in, and which way that runs.
fn name_language(reader: &mut Reader, tag: &StartTag<usize>, range: Range<usize>) {
    let (to, mut own) = (&reader.languages[1], reader.text[range.clone()].to_owned());
    let direction = if to.is_right_to_left() { "rtl" } else { "ltr" };
    for (name, value) in
        [("lang", &*to.to_string()), ("xml:lang", &to.to_string()), ("dir", direction)]
    {
        if to.code() != "und" && (!attribute(tag, name).is_empty() || value == "rtl") {
            own = with_attribute(&own, name, Some(value));
        }
    }
    reader.replace(range, own);
}

pub fn read(reader: &mut Reader, range: Range<usize>) {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let tokens = Tokenizer::new_with_emitter(&reader.text[range.clone()], emitter).flatten();
    let tokens = Vec::from_iter(tokens.filter(|token| !matches!(token, Token::Error(_))));
    let span = |at: usize| {
        let own = match &tokens[at] {
            Token::StartTag(own) => own.span,
            Token::EndTag(own) => own.span,
            Token::String(own) | Token::Comment(own) => own.span,
            Token::Doctype(own) => own.span,
            Token::ProcessingInstruction(own) => own.span,
            Token::Error(own) => own.span,
        };
        range.start + own.start..range.start + own.end
    };
    let flush = |reader: &mut Reader, flow: Flow, bytes: Range<usize>| {
        let (passage, line_end) = (
            reader.passage(flow, Split::Sentences),
            if reader.text[bytes.clone()].contains("\r\n") { "\r\n" } else { "\n" },
        );
        reader.edit(bytes, passage.segments.clone(), move |writer| {
            writer.passage(&passage, |text| escape_text(text).replace('\n', line_end))
        });
    };
    let (mut flow, mut start, mut open, mut at) = (Flow::default(), range.start, Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let mut next = at + 1;
        let role = match token {
            Token::String(own) => {
                flow.text(text(own));
                at = next;
                continue;
            }
            Token::StartTag(tag) => {
                let name = text(&tag.name);
                let is_kept = attribute(tag, "translate").eq_ignore_ascii_case("no")
                    || is_among(attribute(tag, "class"), "notranslate");
                let (kind, has_content) =
                    (classify(name), !tag.self_closing && !is_among(VOID, name));
                if name == "a" && follows_link(&tokens[..at]) {
                    let here = span(at).start.max(start);
                    flush(
                        reader,
                        std::mem::take(&mut flow),
                        std::mem::replace(&mut start, here)..here,
                    );
                }
                if name == "html" {
                    name_language(reader, tag, span(at));
                } else if !is_kept {
                    read_attributes(reader, tag, range.start);
                }
                if has_content
                    && (is_kept || is_among(VERBATIM, name) || matches!(kind, Inline::Opaque(_)))
                {
                    next = end_of(&tokens, at, name, &open);
                } else if has_content {
                    open.push(name);
                }
                match kind {
                    Inline::Pair if is_kept => Some(Role::Word),
                    Inline::Pair if has_content => Some(Role::Open(name.to_owned())),
                    Inline::Pair => Some(Role::Point),
                    Inline::Empty(role) | Inline::Opaque(role) => Some(role),
                    Inline::No => None,
                }
            }
            Token::EndTag(tag) => {
                let name = text(&tag.name);
                if let Some(back) = open.iter().rev().take(DEEPEST).position(|&own| own == name) {
                    open.truncate(open.len() - 1 - back);
                }
                matches!(classify(name), Inline::Pair).then(|| Role::Close(name.to_owned()))
            }
            Token::Comment(_) | Token::ProcessingInstruction(_) => Some(Role::Point),
            _ => None,
        };
        let bytes = span(at).start.max(start)..span(next - 1).end.max(start);
        match role {
            Some(role) => flow.copy(role, bytes),
            None => flush(
                reader,
                std::mem::take(&mut flow),
                std::mem::replace(&mut start, bytes.end)..bytes.start,
            ),
        }
        at = next;
    }
    // A tag that the file ends inside is no token, and stays as it is.
    flush(reader, flow, start..at.checked_sub(1).map_or(start, |last| span(last).end.max(start)));
}
