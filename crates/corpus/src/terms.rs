//! Words of a line whose translation is given.

use std::ops::Range;

use crate::Token;

/// Some bytes of a line, and what they must become.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Term<'a> {
    pub span: Range<usize>,
    pub target: &'a str,
}

/// Makes one token, with the text of its first, of those of each term. The terms are in order and apart.
/// Gives the index of each such token, and its target.
pub fn join_terms<'t>(tokens: &mut Vec<Token>, terms: &[Term<'t>]) -> Vec<(usize, &'t str)> {
    if terms.is_empty() {
        return Vec::new();
    }
    let term_of = |token: &Token| {
        let at = terms.partition_point(|term| term.span.end <= token.span.start);
        terms.get(at).is_some_and(|term| term.span.start < token.span.end).then_some(at)
    };
    tokens.dedup_by(|later, first| {
        let is_same = term_of(later).is_some_and(|own| Some(own) == term_of(first));
        if is_same {
            first.span.end = later.span.end;
        }
        is_same
    });
    tokens
        .iter()
        .enumerate()
        .filter_map(|(index, token)| Some((index, terms[term_of(token)?].target)))
        .collect()
}
