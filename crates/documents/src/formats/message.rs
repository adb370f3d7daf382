//! Plain text that may have tags and line breaks in it: a program's message, a subtitle, or a line.

use tolmach_corpus::is_placeholder;

use super::html::{Inline, classify};
use crate::edit::{Chunk, Reader};
use crate::flow::{Flow, Role, Split};

/// Bounds each look ahead.
const LONGEST_TAG: usize = 500;

/// The tag at the start of `text`, with its name.
pub fn tag(text: &str) -> Option<(&str, &str)> {
    let name = text.strip_prefix('<')?.trim_start_matches('/');
    let name = &name[..name.find(|c: char| !c.is_ascii_alphanumeric() && !"-_:".contains(c))?];
    let tag = &text[..text.bytes().take(LONGEST_TAG).position(|byte| byte == b'>')? + 1];
    let rest = tag.split_once(name)?.1.trim_end_matches(['/', '>']);
    // `a <b and c> d` has none.
    let is_tag = rest.trim().is_empty()
        || rest.starts_with(' ') && rest.contains('=') && !rest.contains('<');
    (name.starts_with(char::is_alphanumeric) && is_tag).then_some((tag, name))
}

/// The markup at the start of `text`, and its role.
fn markup(text: &str) -> Option<(&str, Role)> {
    let near = &text[..text.floor_char_boundary(LONGEST_TAG)];
    match text.as_bytes() {
        [b'\n' | b'\r' | b'\t', ..] => {
            Some((&text[..text.len() - text.trim_ascii_start().len()], Role::Break))
        }
        // The position of a subtitle.
        [b'{', b'\\', ..] => Some((&near[..near.find('}')? + 1], Role::Point)),
        _ => {
            let (tag, name) = tag(text)?;
            let end = near
                .find(&format!("</{name}>"))
                .filter(|_| !tag.starts_with("</") && !tag.ends_with("/>"));
            Some(match (classify(&name.to_ascii_lowercase()), end) {
                (Inline::Opaque(role), Some(end)) => (&text[..end + name.len() + 3], role),
                (Inline::Empty(role), _) => (tag, role),
                _ if tag.starts_with("</") => (tag, Role::Close(name.to_owned())),
                (_, Some(_)) | (Inline::Pair, _) if !tag.ends_with("/>") => {
                    (tag, Role::Open(name.to_owned()))
                }
                // As in `open <file>`.
                _ => (tag, Role::Word),
            })
        }
    }
}

/// A directive such as `%H`, `%%`, `%<PRIu64>` or `$HOME`, which the tokeniser does not take for a placeholder.
fn directive(text: &str) -> Option<(&str, Role)> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let rest = match text.as_bytes() {
        [b'%', b'%', ..] => Some(&text[2..]),
        [b'%', b'<', b'P', ..] => text[2..].trim_start_matches(is_name).strip_prefix('>'),
        [b'$', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => Some(text[1..].trim_start_matches(is_name)),
        _ => None,
    };
    if let Some(rest) = rest {
        return Some((&text[..text.len() - rest.len()], Role::Word));
    }
    let rest = text
        .strip_prefix('%')?
        .trim_start_matches(|c: char| c.is_ascii_digit() || "-_'#$".contains(c));
    let own = &text[..text.len() - rest.strip_prefix(|c: char| c.is_ascii_alphabetic())?.len()];
    let is_known =
        (own.len()..own.len() + 3).any(|end| text.get(..end).is_some_and(is_placeholder));
    (!is_known).then_some((own, Role::Word))
}

fn add(flow: &mut Flow, text: &str, find: impl Fn(&str) -> Option<(&str, Role)>) {
    let mut done = 0;
    for (at, _) in text.match_indices(['<', '{', '%', '$', '\n', '\r', '\t']) {
        // As in `%1$s`.
        let is_part =
            text[at..].starts_with('$') && text[..at].ends_with(|c: char| c.is_ascii_digit());
        if let Some((own, role)) =
            Some(&text[at..]).filter(|_| at >= done && !is_part).and_then(&find)
        {
            flow.text(&text[done..at]);
            flow.markup(role, vec![Chunk::Text(own.to_owned())]);
            done = at + own.len();
        }
    }
    flow.text(&text[done..]);
}

pub fn add_text(flow: &mut Flow, text: &str) {
    add(flow, text, markup);
}

/// The same, where white space is only that.
pub fn add_tags(flow: &mut Flow, text: &str) {
    add(flow, text, |text| markup(text).filter(|_| text.starts_with('<')));
}

/// The sign before the access key of a label such as `_Open` or `E&xit`, and the start of its word.
fn access_key(label: &str) -> Option<(usize, usize)> {
    let mut signs = label.match_indices(['_', '&']).map(|own| own.0);
    let at = signs.next().filter(|_| signs.next().is_none())?;
    let (start, after) =
        (label[..at].trim_end_matches(char::is_alphabetic).len(), &label[at + 1..]);
    let rest = after.trim_start_matches(char::is_alphabetic);
    let is_word = start == 0 || label[..start].ends_with(' ');
    // Unlike in `user_name`, `R&D` and `&amp;`.
    let is_key = start == at
        || label[start..].starts_with(char::is_uppercase) && after.starts_with(char::is_lowercase);
    (rest.len() < after.len() && !rest.starts_with(';') && is_word && is_key).then_some((at, start))
}

/// A program's message. Its access key goes to the start of its word.
pub fn flow(message: &str) -> Flow {
    fn find(text: &str) -> Option<(&str, Role)> {
        markup(text).or_else(|| directive(text))
    }
    let mut flow = Flow::default();
    if let Some((at, start)) = access_key(message) {
        add(&mut flow, &message[..start], find);
        flow.markup(Role::Point, vec![Chunk::Text(message[at..=at].to_owned())]);
        add(&mut flow, &[&message[start..at], &message[at + 1..]].concat(), find);
    } else {
        add(&mut flow, message, find);
    }
    flow
}

pub fn read_line(reader: &mut Reader) {
    let mut flow = Flow::default();
    add_text(&mut flow, reader.text);
    let passage = reader.passage(flow, Split::Never);
    reader.edit(0..reader.text.len(), passage.segments.clone(), move |writer| {
        writer.passage(&passage, str::to_owned)
    });
}
