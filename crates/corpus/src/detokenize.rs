//! Tokens to text with the ordinary spacing of its language.

use std::ops::Range;

use crate::Language;
use crate::chars::{is_apostrophe, is_unspaced};
use crate::language::{Conventions, Suffixes, listed};

/// What a token wants on one side. Where two meet, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Free,
    Spaced,
    Attached,
}

use Side::{Attached, Free, Spaced};

/// Joins the tokens of one language.
#[derive(Clone, Debug)]
pub struct Detokenizer {
    conventions: Conventions,
}

impl Detokenizer {
    /// The detokeniser of `language`.
    pub fn new(language: &Language) -> Self {
        Detokenizer { conventions: language.conventions() }
    }

    /// The text of `tokens`.
    pub fn detokenize(&self, tokens: &[impl AsRef<str>]) -> String {
        self.detokenize_with(tokens, |_| false, |_| {})
    }

    /// The text of `tokens`, giving `place` the bytes of each in turn. Where the language has no
    /// rule, token `i` touches the one before it if `touches(i)`.
    pub fn detokenize_with(
        &self,
        tokens: &[impl AsRef<str>],
        touches: impl Fn(usize) -> bool,
        mut place: impl FnMut(Range<usize>),
    ) -> String {
        let word = |i: usize| tokens.get(i).map_or("", AsRef::as_ref);
        let mut text = String::with_capacity(tokens.len() * 7);
        let mut open_quotes = Vec::new();
        let mut wanted = Attached;
        for i in 0..tokens.len() {
            let (previous, token, next) = (word(i.wrapping_sub(1)), word(i), word(i + 1));
            let (left, right) = self.sides(previous, token, next, &mut open_quotes);
            let spaced = match wanted.max(left) {
                Attached => false,
                Spaced => true,
                Free => {
                    !(touches(i)
                        || (token.starts_with(is_unspaced) && previous.ends_with(is_unspaced)))
                }
            };
            if spaced {
                text.push(' ');
            }
            place(text.len()..text.len() + token.len());
            text.push_str(token);
            wanted = right;
        }
        text
    }

    fn sides(&self, previous: &str, token: &str, next: &str, open: &mut Vec<char>) -> (Side, Side) {
        let conventions = &self.conventions;
        let first = token.chars().next().unwrap_or(' ');
        let rest = token.get(first.len_utf8()..).unwrap_or("");
        if first.is_alphanumeric() {
            let elided = token
                .strip_suffix(is_apostrophe)
                .is_some_and(|word| listed(conventions.elisions, word));
            return (Free, if elided { Attached } else { Free });
        }
        let before_number =
            next.starts_with(|c: char| c.is_numeric() || (c == '-' && next.len() > 1));
        let after_number = previous.ends_with(char::is_numeric);
        match first {
            '\'' | '’' if rest.starts_with(char::is_alphanumeric) => (Attached, Free),
            '-' if listed(conventions.clitics, rest) => (Attached, Free),
            '?' | '!' | ':' | ';' if conventions.spaced_punctuation => (Spaced, Free),
            '.' if rest.starts_with(char::is_alphanumeric) => (Free, Free),
            '.' | '?' | '!' => (Attached, Free),
            _ if !rest.is_empty() => (Free, Free),
            ',' | ':' | ';' | '…' | ')' | ']' | '}' | '™' | '®' | '।' | '॥' | '،' | '؛' | '؟'
            | '۔' => (Attached, Free),
            '(' | '[' | '{' | '¿' | '¡' => (Free, Attached),
            '/' | '\\' => (Attached, Attached),
            '\u{3001}'..='\u{3011}' | '，' | '！' | '？' | '：' | '；' | '（' | '）' | '・' => {
                (Attached, Attached)
            }
            '%' if conventions.leading_percent && before_number => (Free, Attached),
            '%' if after_number => {
                (if conventions.spaced_percent { Spaced } else { Attached }, Free)
            }
            '$' | '£' | '€' | '¥' | '₹' | '₺' | '#' if before_number && !after_number => {
                (Free, Attached)
            }
            '"' | '\'' | '“' | '”' | '„' | '‘' | '’' | '‚' | '«' | '»' | '‹' | '›' => {
                self.quote_sides(previous, first, next, open)
            }
            _ => (Free, Free),
        }
    }

    /// Whether a quotation mark opens or closes depends on the marks that are still open.
    fn quote_sides(
        &self,
        previous: &str,
        mark: char,
        next: &str,
        open: &mut Vec<char>,
    ) -> (Side, Side) {
        let conventions = &self.conventions;
        if is_apostrophe(mark) {
            let before_suffix =
                matches!(conventions.suffixes, Suffixes::Listed(list) if listed(list, next));
            if before_suffix || listed(conventions.elisions, previous) {
                return (Attached, Attached);
            }
        }
        let closes_last = open.last().is_some_and(|&last| match last {
            '„' => mark == '“' || mark == '”',
            '‚' => mark == '‘' || mark == '’',
            '“' => mark == '”',
            '‘' => mark == '’',
            '«' | '»' => mark != last && "«»".contains(mark),
            '‹' | '›' => mark != last && "‹›".contains(mark),
            _ => mark == last,
        });
        let cannot_open = match mark {
            '”' | '’' => true,
            '»' | '›' if conventions.spaced_punctuation => true,
            // The possessive of a plural.
            '\'' if matches!(conventions.suffixes, Suffixes::Listed(_))
                && previous.len() > 3
                && previous.ends_with(['s', 'S']) =>
            {
                true
            }
            _ => matches!(next, "" | "." | "," | ")" | ";" | "?" | "!"),
        };
        let inner = if conventions.spaced_punctuation && "«»‹›".contains(mark) {
            Spaced
        } else {
            Attached
        };
        let outer = |neighbour: &str| if neighbour.contains(is_unspaced) { Attached } else { Free };
        if closes_last {
            open.pop();
        } else if !cannot_open {
            open.push(mark);
            return (outer(previous), inner);
        }
        (inner, outer(next))
    }
}
