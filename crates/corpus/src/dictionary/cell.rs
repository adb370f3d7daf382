//! The words and the parts of speech in one cell of a word list.

use super::PartOfSpeech;

/// A cell without its remarks in brackets or a label such as `adj.` before it, and any part of speech among those.
pub(super) fn without_remarks(cell: &str) -> (String, Option<PartOfSpeech>) {
    let (mut text, mut part, mut rest) = (String::new(), None, cell);
    while let Some((before, (remark, after))) = rest
        .split_once(['(', '[', '{'])
        .and_then(|(before, inside)| Some((before, inside.split_once([')', ']', '}'])?)))
    {
        text += before;
        (part, rest) = (part.or(PartOfSpeech::of(remark)), after);
    }
    text += rest;
    let mut words: Vec<&str> = text.split_whitespace().collect();
    if let [label, _, ..] = words[..]
        && label.ends_with('.')
        && label.starts_with(char::is_lowercase)
        && let Some(own) = PartOfSpeech::of(label)
    {
        part = part.or(Some(own));
        words.remove(0);
    }
    let is_text = words.is_empty() && part.is_none();
    (if is_text { cell.to_owned() } else { words.join(" ") }, part)
}

/// The words that share a row. Commas part only single words, and none that the `translation` has too.
pub(super) fn headwords<'a>(cell: &'a str, translation: &str) -> Vec<&'a str> {
    let found = alternatives(cell, translation);
    let is_phrase = cell.contains(',') && found.iter().any(|word| word.trim().contains(' '));
    if is_phrase { vec![cell] } else { found }
}

/// The senses of `1. bank 2. shore`, or else the whole cell.
fn senses(cell: &str) -> Vec<&str> {
    let Some(mut rest) = cell.trim_start().strip_prefix("1. ").filter(|rest| rest.contains(" 2. "))
    else {
        return vec![cell];
    };
    let mut found = Vec::new();
    while let Some((sense, after)) = rest.split_once(&format!(" {}. ", found.len() + 2)) {
        found.push(sense);
        rest = after;
    }
    found.push(rest);
    found
}

/// The translations in a cell.
pub(super) fn alternatives<'a>(cell: &'a str, headword: &str) -> Vec<&'a str> {
    senses(cell).into_iter().flat_map(|sense| split(sense, headword)).collect()
}

/// A comma or a slash that the `other` side also has is text, and so is one inside a number.
fn split<'a>(cell: &'a str, other: &str) -> Vec<&'a str> {
    let is_sentence = cell.trim_end().ends_with(['.', '!', '?', '।', '。'])
        && cell.split_whitespace().count() > 3;
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in cell.char_indices() {
        depth += i32::from(matches!(c, '(' | '[' | '{')) - i32::from(matches!(c, ')' | ']' | '}'));
        let (before, after) = (&cell[..at], &cell[at + c.len_utf8()..]);
        let parts = match c {
            ';' | '|' | '；' => !(is_sentence && other.contains(c)),
            ',' | '，' | '،' => {
                !(is_sentence
                    || other.contains(c)
                    || before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric))
            }
            // `km/h` is one word.
            '/' => {
                !other.contains(c)
                    && [before, after].iter().all(|side| {
                        side.chars().nth(1).is_some() && !side.trim().chars().all(char::is_numeric)
                    })
            }
            _ => false,
        };
        if parts && depth <= 0 && cell.contains(char::is_alphanumeric) {
            found.push(&cell[start..at]);
            start = at + c.len_utf8();
        }
    }
    found.push(&cell[start..]);
    found
}
