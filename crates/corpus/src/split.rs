//! Cutting a line that is too long for one search.

use std::ops::Range;

use crate::Token;
use crate::chars::ends_sentence;

/// Covers `tokens` with pieces of at most `limit`, each ending at the last end of a sentence that
/// fits, or else of a clause, or else at the limit.
pub fn split_long_line(tokens: &[Token<'_>], limit: usize) -> Vec<Range<usize>> {
    let limit = limit.max(1);
    let ends_clause = |token: &str| matches!(token, ";" | ":" | "；" | "؛");
    let is_comma = |token: &str| matches!(token, "," | "，" | "、" | "،");
    let mut pieces = Vec::new();
    let mut start = 0;
    while tokens.len() - start > limit {
        let window = &tokens[start..start + limit];
        let last = |test: &dyn Fn(&str) -> bool| window.iter().rposition(|token| test(&token.text));
        let cut = last(&ends_sentence).or_else(|| last(&ends_clause)).or_else(|| last(&is_comma));
        let end = start + cut.map_or(limit, |at| at + 1);
        pieces.push(start..end);
        start = end;
    }
    pieces.push(start..tokens.len());
    pieces
}
