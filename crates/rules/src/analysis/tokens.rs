//! Where the lexicon changes the tokeniser's mind: code is kept whole, and compounds are taken apart.

use std::borrow::Cow;

use tolmach_corpus::{Token, is_protected};

use crate::numbers::is_digits;

/// Joins tokens that touch a sign which the lexicon lacks, as in `C++` and `C:\Users`.
pub(super) fn join_code<'a>(
    tokens: Vec<Token<'a>>,
    is_listed: impl Fn(&str) -> bool,
) -> Vec<Token<'a>> {
    let is_mark = |token: &Token| token.text.bytes().all(|byte| byte.is_ascii_punctuation());
    let is_sign = |token: &Token| is_mark(token) && !is_listed(&token.text);
    if !tokens.iter().any(is_sign) {
        return tokens;
    }
    let is_part = |token: &Token| !is_protected(&token.text);
    let mut joined = Vec::with_capacity(tokens.len());
    for run in tokens.chunk_by(|a, b| a.span.end == b.span.start && is_part(a) && is_part(b)) {
        // Listed marks at either end are the sentence's own.
        let is_inside = |token: &Token| !is_mark(token) || is_sign(token);
        match run.iter().position(is_inside).zip(run.iter().rposition(is_inside)) {
            Some((first, last)) if first < last && run.iter().any(is_sign) => {
                let text = Cow::from_iter(run[first..=last].iter().map(|token| &*token.text));
                joined.extend_from_slice(&run[..first]);
                joined.push(Token { text, span: run[first].span.start..run[last].span.end });
                joined.extend_from_slice(&run[last + 1..]);
            }
            _ => joined.extend_from_slice(run),
        }
    }
    joined
}

/// The parts of a token such as `snow-covered` or `10-year`, if it may have any. All keep its span.
pub(super) fn parts<'a>(token: &Token<'a>) -> Option<Vec<Token<'a>>> {
    let text = &*token.text;
    let is_word = |part: &str| part.len() > 1 && part.chars().all(char::is_alphabetic);
    let (first, rest) = text.split_once('-')?;
    (text.ends_with(char::is_lowercase)
        && (is_word(first) || is_digits(first))
        && rest.split('-').all(is_word))
    .then(|| {
        text.split('-')
            .map(|part| Token { text: part.to_owned().into(), span: token.span.clone() })
            .collect()
    })
}
