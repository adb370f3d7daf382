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

/// The best `n` results for all of `pieces`, given each piece's own from `search`, the best first.
/// `join` is also told how many tokens the first of its two results covers.
///
/// Pieces are joined by halves, so that a long line's words are not copied once for each piece.
pub fn search_pieces<T>(
    pieces: &[Range<usize>],
    n: usize,
    search: &impl Fn(Range<usize>) -> Vec<T>,
    score: fn(&T) -> f32,
    join: fn(&T, &T, usize) -> T,
) -> Vec<T> {
    let (first, second) = match pieces {
        [] => return Vec::new(),
        [piece] => return search(piece.clone()),
        _ => pieces.split_at(pieces.len() / 2),
    };
    let [before, after] = [first, second].map(|half| search_pieces(half, n, search, score, join));
    // The pair of ranks i and j has (i + 1)(j + 1) - 1 pairs that are no worse.
    let mut pairs: Vec<_> = (1..)
        .zip(&before)
        .flat_map(|(rank, first)| after.iter().take(n / rank).map(move |second| (first, second)))
        .collect();
    pairs.sort_by(|a, b| (score(b.0) + score(b.1)).total_cmp(&(score(a.0) + score(a.1))));
    pairs.into_iter().take(n).map(|(a, b)| join(a, b, second[0].start - first[0].start)).collect()
}

/// The sentences of running text, each on one line.
///
/// A blank line ends a sentence. So does any other line end, unless the text looks wrapped and the
/// next word would not have fitted.
pub fn split_sentences(text: &str, tokenizer: &Tokenizer) -> Vec<String> {
    let mut sentences = Vec::new();
    let lines = Vec::from_iter(text.lines().map(|line| line.trim_matches(is_space)));
    for own in paragraph_lines(text, tokenizer) {
        let mut paragraph = String::new();
        for line in &lines[own] {
            paragraph.extend(
                (!paragraph.is_empty() && !line.starts_with(crate::chars::is_unspaced))
                    .then_some(' '),
            );
            paragraph += line;
        }
        let tokens = tokenizer.tokenize(&paragraph);
        let mut start = 0;
        for end in sentence_ends(&tokens) {
            let until = tokens.get(end).map_or(paragraph.len(), |next| next.span.start);
            sentences.push(paragraph[start..until].trim_end_matches(is_space).to_owned());
            start = until;
        }
    }
    sentences
}

/// Each sentence, or its pieces if it has more than `limit` tokens.
pub fn sentence_pieces(tokens: &[Token<'_>], limit: usize) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for end in sentence_ends(tokens) {
        let own = split_long_line(&tokens[start..end], limit);
        pieces.extend(own.into_iter().map(|piece| start + piece.start..start + piece.end));
        start = end;
    }
    pieces
}

/// The index after the last token of each sentence.
pub fn sentence_ends(tokens: &[Token<'_>]) -> impl Iterator<Item = usize> {
    (1..=tokens.len()).filter(|&end| is_sentence_end(tokens, end))
}

/// The indices of the lines of each paragraph, as [`split_sentences`] finds them.
pub fn paragraph_lines(text: &str, tokenizer: &Tokenizer) -> Vec<Range<usize>> {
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

    let mut paragraphs: Vec<Range<usize>> = Vec::new();
    for (at, &line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        let before = at.checked_sub(1).map(|at| lines[at]).filter(|before| !is_blank(before));
        let goes_on = before.is_some_and(|before| {
            is_wrapped && (is_full(before, line) || line.starts_with(char::is_lowercase))
        });
        match paragraphs.last_mut().filter(|_| goes_on) {
            Some(paragraph) => paragraph.end = at + 1,
            None => paragraphs.push(at..at + 1),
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
