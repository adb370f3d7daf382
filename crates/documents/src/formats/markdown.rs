//! CommonMark, with GitHub's extensions and front matter.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::html::{self, Inline, classify};
use super::message;
use crate::edit::{Chunk, Reader};
use crate::flow::{Flow, Role, Split};

type Spanned<'a> = (Event<'a>, Range<usize>);

/// Escapes what would become markup. A word that the `original` has as it stands is known not to.
fn escape(text: &str, original: &HashSet<String>) -> String {
    let mut out = String::with_capacity(text.len());
    for (index, piece) in text.split_inclusive(' ').enumerate() {
        let word = piece.trim_end();
        let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_marker = if rest == word {
            !word.is_empty() && word.chars().all(|c| "#>+-=".contains(c))
        } else {
            matches!(rest, "." | ")")
        };
        for (at, c) in piece.char_indices() {
            let is_inside = word[..at.min(word.len())].ends_with(char::is_alphanumeric)
                && word.get(at + 1..).is_some_and(|own| own.starts_with(char::is_alphanumeric));
            let is_markup = "\\`*[]<|~$".contains(c)
                || c == '_' && !is_inside
                || c == '&' && word.contains(';');
            if is_markup
                && !original.contains(word.trim_end_matches(['.', ',', ':', ';', '!', '?']))
                || index == 0 && is_marker && at == word.len() - rest.len()
            {
                out.push('\\');
            }
            out.push(c);
        }
    }
    out
}

/// The index of the event that ends the one at `at`.
fn end_of(events: &[Spanned], at: usize) -> usize {
    let mut depth = 0;
    let ends = |(event, _): &Spanned| {
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        depth == 0
    };
    at + events[at..].iter().position(ends).unwrap_or(0)
}

fn is_inline((event, _): &Spanned) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    match event {
        Event::Start(tag) => {
            matches!(tag.to_end(), Emphasis | Strong | Strikethrough | Link | Image)
        }
        Event::End(tag) => matches!(tag, Emphasis | Strong | Strikethrough | Link | Image),
        // The fence of a container or an admonition, as site generators have them.
        Event::Text(own) => !own.starts_with(":::") && !own.starts_with("!!! "),
        _ => !matches!(event, Event::Html(_) | Event::Rule | Event::TaskListMarker(_)),
    }
}

/// Reads a run of inline events. The text of an image is a run of its own, unless it is in another's.
fn read_run(reader: &mut Reader, events: &[Spanned], is_image: bool) {
    let (text, Some(first)) = (reader.text, events.first()) else { return };
    let (mut flow, mut closes, mut at, mut done) = (Flow::default(), Vec::new(), 0, first.1.start);
    while let Some((event, range)) = events.get(at).cloned() {
        let (next_start, mut end) =
            (events.get(at + 1).map_or(range.end, |own| own.1.start.max(range.end)), range.end);
        match event {
            Event::Text(own) => flow.text(&own),
            // The marks of any quotation or list that the next line begins with go with the break.
            Event::SoftBreak => flow.copy(Role::Wrap, range.start..next_start),
            Event::HardBreak => flow.copy(Role::Break, range.start..next_start),
            Event::FootnoteReference(_) => flow.copy(Role::Point, range),
            Event::InlineHtml(ref own) => {
                let name =
                    message::tag(own).map_or(String::new(), |own| own.1.to_ascii_lowercase());
                let is_end = |other: &Spanned| matches!(&other.0, Event::InlineHtml(own) if own.eq_ignore_ascii_case(&format!("</{name}>")));
                let close = events[at + 1..]
                    .iter()
                    .take_while(|own| !matches!(own.0, Event::Start(_) | Event::End(_)))
                    .take(20)
                    .position(is_end);
                let is_kept = own.contains("translate=\"no\"") || own.contains("notranslate");
                let role = match (
                    if is_kept { Inline::Opaque(Role::Word) } else { classify(&name) },
                    close,
                ) {
                    (Inline::Opaque(role), Some(count)) => {
                        at += count + 1;
                        role
                    }
                    (Inline::Empty(role), _) => role,
                    _ if name.is_empty() => Role::Point,
                    _ if own.starts_with("</") => Role::Close(name),
                    _ => Role::Open(name),
                };
                end = events[at].1.end;
                flow.copy(role, range.start..end);
            }
            Event::Start(
                Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }
                | Tag::Image { .. },
            ) => {
                let last = end_of(events, at);
                if !is_image
                    && matches!(
                        event,
                        Event::Start(Tag::Image {
                            link_type: LinkType::Inline | LinkType::Reference,
                            ..
                        })
                    )
                {
                    read_run(reader, &events[at + 1..last], true);
                }
                flow.copy(Role::Word, range);
                at = last;
            }
            Event::Start(tag) => {
                let width =
                    if tag == Tag::Strong || text[range.start..].starts_with("~~") { 2 } else { 1 };
                // The text of `[label]` is about to change, so its label must be spelt out.
                closes.push(match tag {
                    Tag::Link {
                        link_type: LinkType::Shortcut | LinkType::Collapsed, id, ..
                    } => Some(format!("][{id}]")),
                    _ => None,
                });
                end = range.start + width;
                flow.copy(Role::Open(format!("#{}", closes.len())), range.start..end);
            }
            Event::End(_) => {
                let role = Role::Close(format!("#{}", closes.len()));
                flow.markup(
                    role,
                    vec![
                        closes
                            .pop()
                            .flatten()
                            .map_or(Chunk::Copy(done.min(end)..end), Chunk::Markup),
                    ],
                );
            }
            _ => flow.copy(Role::Word, range),
        }
        (at, done) = (
            at + 1,
            if matches!(events[at].0, Event::SoftBreak | Event::HardBreak) {
                next_start
            } else {
                end
            },
        );
    }
    let (passage, range) = (reader.passage(flow, Split::Sentences), first.1.start..done);
    let is_harmless = |word: &&str| {
        word.len() == 1
            || word.contains("://")
            || !word.contains(['*', '`', '~']) && !word.starts_with('_')
    };
    let words = text[range.clone()]
        .split_whitespace()
        .map(|word| word.trim_end_matches(['.', ',', ':', ';', '!', '?']));
    let original = HashSet::from_iter(words.filter(is_harmless).map(str::to_owned));
    reader.edit(range, passage.segments.clone(), move |writer| {
        writer.passage(&passage, |text| escape(text, &original))
    });
}

pub fn read(reader: &mut Reader) {
    let (text, blocks) = (
        reader.text,
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
            | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS,
    );
    let github = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    let options = blocks | github | Options::ENABLE_MATH | Options::ENABLE_HEADING_ATTRIBUTES;
    let (mut events, mut at) =
        (Vec::from_iter(Parser::new_ext(text, options).into_offset_iter()), 0);
    // The parser leaves the backslash of an escape, and the `[]` of a reference, out of their ranges.
    let mut done = 0;
    for (event, range) in &mut events {
        match event {
            Event::Text(_) if range.start > done && text[..range.start].ends_with('\\') => {
                range.start -= 1
            }
            Event::End(TagEnd::Link)
                if text[range.end..].starts_with("[]") && text[..range.end].ends_with(']') =>
            {
                range.end += 2
            }
            _ => {}
        }
        done = if matches!(event, Event::Start(_)) { range.start } else { range.end };
    }
    while let Some((event, range)) = events.get(at) {
        let run = events[at..].iter().take_while(|own| is_inline(own)).count();
        if let Event::Start(tag @ (Tag::CodeBlock(_) | Tag::MetadataBlock(_) | Tag::HtmlBlock)) =
            event
        {
            let last = end_of(&events, at);
            // In a quotation or a list, its lines have marks between them.
            if *tag == Tag::HtmlBlock
                && events[at + 1..last]
                    .is_sorted_by(|a, b| text[a.1.end..b.1.start.max(a.1.end)].trim().is_empty())
            {
                html::read(reader, range.clone());
            }
            at = last;
        }
        read_run(reader, &events[at..at + run], false);
        at += run.max(1);
    }
}
