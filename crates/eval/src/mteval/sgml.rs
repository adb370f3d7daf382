//! mteval's SGML, which no XML parser takes: any case, bare values, and bare `&` and `<` in the text.

use quick_xml::events::BytesStart;

use super::sets::{Entities, Event, Listener, SetError, invalid};

pub(super) fn read(text: &str, entities: Entities, listen: Listener) -> Result<(), SetError> {
    // ASCII letters alone change, so offsets serve for both.
    let (lower, mut at) = (text.to_ascii_lowercase(), 0);
    while let Some(start) = lower[at..].find('<').map(|found| at + found) {
        let fail = |message: String| invalid(text, start, message);
        let find = |from: usize, end: &str| {
            let found = lower[from..].find(end).map(|found| from + found);
            found.ok_or_else(|| fail(format!("the file ends before `{end}`")))
        };
        if lower[start..].starts_with("<!--") {
            at = find(start, "-->")?;
            continue;
        }
        at = find(start, ">")? + 1;
        let name = lower[start + 1..at - 1].split_whitespace().next().unwrap_or_default();
        let is_empty = text[..at].ends_with("/>");
        let tag = BytesStart::from_content(
            &text[start + 1..at - 1 - usize::from(is_empty && at - start > 2)],
            0,
        );
        let attributes = tag.html_attributes().flatten().map(|attribute| {
            (attribute.key.as_ref().to_ascii_lowercase(), attribute.value.into_owned())
        });
        listen(Event::Tag { name: name.to_owned(), attributes: attributes.collect() })
            .map_err(fail)?;
        if name == "seg" {
            let end = if is_empty { at } else { find(at, "</seg")? };
            if lower[at..end].contains("<seg ") {
                return Err(fail("this <seg> is not closed".to_owned()));
            }
            let mut words = text[at..end].split_ascii_whitespace().collect::<Vec<_>>().join(" ");
            if entities == Entities::Decode {
                words = decode(&words);
            }
            listen(Event::Text(words)).map_err(fail)?;
            at = end;
        }
    }
    Ok(())
}

/// An `&` that starts no entity is text.
fn decode(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let piece = format!("&{piece}");
        let (entity, rest) = piece.split_at(piece.find(';').map_or(0, |end| end + 1));
        decoded.extend([&*quick_xml::escape::unescape(entity).unwrap_or(entity.into()), rest]);
    }
    decoded
}
