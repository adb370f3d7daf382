//! Cutting text into sentences, and a line that is too long for one search into pieces.

use std::ops::Range;

use crate::chars::{ends_sentence, is_space};
use crate::{Token, Tokenizer, is_blank};

/// A text with longer lines than this has not been wrapped.
const WIDEST_WRAP: usize = 160;

/// Covers `tokens` with pieces of at most `limit`, each ending at the last end of a sentence that
/// fits, or else of a clause, or else at the limit.
pub fn split_long_line(tokens: &[impl AsRef<str>], limit: usize) -> Vec<Range<usize>> {
    let limit = limit.max(1);
    let ends_clause = |token: &str| matches!(token, ";" | ":" | "；" | "؛");
    let is_comma = |token: &str| matches!(token, "," | "，" | "、" | "،");
    let mut pieces = Vec::new();
    let mut start = 0;
    while tokens.len() - start > limit {
        let window = &tokens[start..start + limit];
        let last =
            |test: &dyn Fn(&str) -> bool| window.iter().rposition(|token| test(token.as_ref()));
        let cut = last(&ends_sentence).or_else(|| last(&ends_clause)).or_else(|| last(&is_comma));
        let end = start + cut.map_or(limit, |at| at + 1);
        pieces.push(start..end);
        start = end;
    }
    pieces.push(start..tokens.len());
    pieces
}

/// The sentences of running text, each on one line.
///
/// A blank line ends a sentence. So does any other line end, unless the text looks wrapped and the
/// next word would not have fitted.
pub fn split_sentences(text: &str, tokenizer: &Tokenizer) -> Vec<String> {
    let mut sentences = Vec::new();
    for paragraph in paragraphs(text, tokenizer) {
        let tokens = tokenizer.tokenize(&paragraph);
        let mut start = 0;
        for end in (1..=tokens.len()).filter(|&end| is_sentence_end(&tokens, end)) {
            let until = tokens.get(end).map_or(paragraph.len(), |next| next.span.start);
            sentences.push(paragraph[start..until].trim_end_matches(is_space).to_owned());
            start = until;
        }
    }
    sentences
}

fn paragraphs(text: &str, tokenizer: &Tokenizer) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(|line| line.trim_matches(is_space)).collect();
    // A few lines, such as addresses, may be longer than the wrapping allows.
    let mut widths: Vec<usize> =
        lines.iter().map(|line| line.chars().count()).filter(|&width| width > 0).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() * 9 / 10).copied().unwrap_or(0);
    let is_full = |line: &str, next: &str| {
        let word = next.split(is_space).next().unwrap_or("").chars().count();
        line.chars().count() + 1 + word > width * 4 / 5
    };
    let ends = |line: &str| {
        let tokens = tokenizer.tokenize(line);
        tokens
            .iter()
            .rfind(|token| !is_closing(&token.text))
            .is_some_and(|last| ends_sentence(&last.text))
    };
    // Wrapping breaks most full lines inside a sentence, and not always before a capital.
    let full =
        || lines.array_windows().filter(|[line, next]| !is_blank(next) && is_full(line, next));
    let is_wrapped = width <= WIDEST_WRAP
        && full()
            .any(|[_, next]| next.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()))
        && full().filter(|[line, _]| ends(line)).count() * 2 <= full().count();

    let mut paragraphs: Vec<String> = Vec::new();
    for (at, &line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        let before = at.checked_sub(1).map(|at| lines[at]).filter(|before| !is_blank(before));
        let goes_on = before.is_some_and(|before| {
            is_wrapped && (is_full(before, line) || line.starts_with(char::is_lowercase))
        });
        match paragraphs.last_mut().filter(|_| goes_on) {
            Some(paragraph) => {
                paragraph.extend((!line.starts_with(crate::chars::is_unspaced)).then_some(' '));
                paragraph.push_str(line);
            }
            None => paragraphs.push(line.to_owned()),
        }
    }
    paragraphs
}

fn is_closing(token: &str) -> bool {
    matches!(token, "\"" | "'" | "”" | "“" | "’" | "‘" | "»" | "«" | ")" | "]" | "」" | "』" | "）")
}

/// Whether a sentence ends before token `end`. The number of an item in a list is no sentence.
fn is_sentence_end(tokens: &[Token<'_>], end: usize) -> bool {
    let Some(next) = tokens.get(end) else { return true };
    let touches = |at: usize| tokens[at - 1].span.end == tokens[at].span.start;
    // A mark that can also open a quotation does so if a word touches it. French sets its closing
    // guillemet off with a space.
    let closes = |at: usize| {
        let mark = &*tokens[at].text;
        let may_open = matches!(mark, "\"" | "'" | "“" | "‘" | "«" | "»");
        let opens = may_open
            && tokens.get(at + 1).is_some_and(|word| {
                touches(at + 1) && word.text.starts_with(char::is_alphanumeric)
            });
        is_closing(mark) && !opens && (touches(at) || mark == "»")
    };
    let Some(stop) = (0..end).rev().take(4).find(|&at| at == 0 || !closes(at)) else {
        return false;
    };
    let mark = &*tokens[stop].text;
    let is_apart = !touches(end) || !mark.is_ascii();
    (ends_sentence(mark) || matches!(mark, "..." | "…"))
        && !(stop == 1 && tokens[0].text.bytes().all(|byte| byte.is_ascii_digit()))
        && is_apart
        && !closes(end)
        && !ends_sentence(&next.text)
        && !next.text.starts_with(|c: char| c.is_lowercase() || matches!(c, ',' | ';' | ':'))
}
