//! Tokens to text with the ordinary spacing of its language.

use std::ops::Range;

use crate::chars::{is_apostrophe, is_unspaced};
use crate::language::{Conventions, Suffixes, listed};
use crate::protected::is_markup;
use crate::{Language, Token};

/// What a token wants on one side. Where two meet, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Free,
    /// Attached, unless the original says otherwise.
    Leaning,
    Spaced,
    Attached,
}

use Side::{Attached, Free, Leaning, Spaced};

/// Whether two neighbours in a translation should touch, as far as the original can tell. Each comes
/// with the position of the `original` token that it repeats, if it repeats one.
pub fn touching(original: &[Token], left: Option<usize>, right: Option<usize>) -> Option<bool> {
    let touches_next =
        |at: usize| matches!(original.get(at..), Some([a, b, ..]) if a.span.end == b.span.start);
    // Tags and slashes keep their own spacing, whatever their neighbours have become.
    let keeps_spacing =
        |&at: &usize| is_markup(&original[at].text) || matches!(&*original[at].text, "/" | "\\");
    let together = left.filter(|&left| right == Some(left + 1));
    let before = together
        .or(left.filter(keeps_spacing))
        .or(right.filter(keeps_spacing).and_then(|right| right.checked_sub(1)));
    before.map(touches_next)
}

#[derive(Default)]
struct Quotes {
    open: Vec<char>,
    /// Whether a later token could close the present one.
    closed_later: bool,
}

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
        self.detokenize_with(tokens, |_| None, |_| {})
    }

    /// The text of `tokens`, giving `place` the bytes of each in turn. Where the language has no
    /// rule, `touches(i)` may say whether token `i` touches the one before it.
    pub fn detokenize_with(
        &self,
        tokens: &[impl AsRef<str>],
        touches: impl Fn(usize) -> Option<bool>,
        mut place: impl FnMut(Range<usize>),
    ) -> String {
        let word = |i: usize| tokens.get(i).map_or("", AsRef::as_ref);
        let mut text = String::with_capacity(tokens.len() * 7);
        let could_close = |i: &usize| {
            matches!(word(*i), "'" | "”") && !word(i.wrapping_sub(1)).ends_with(['s', 'S'])
        };
        let last_closer = (0..tokens.len()).rfind(could_close).unwrap_or(0);
        let mut quotes = Quotes::default();
        let mut wanted = Attached;
        for i in 0..tokens.len() {
            let (previous, token, next) = (word(i.wrapping_sub(1)), word(i), word(i + 1));
            quotes.closed_later = i < last_closer && word(last_closer) == token;
            let (left, right) = self.sides(previous, token, next, &mut quotes);
            let spaced = match wanted.max(left) {
                Attached => false,
                Spaced => true,
                Leaning => touches(i) == Some(false),
                Free => {
                    let (before, after) =
                        (previous.ends_with(is_unspaced), token.starts_with(is_unspaced));
                    let unspaced = if self.conventions.never_spaced {
                        before || after
                    } else {
                        before && after
                    };
                    !(unspaced || touches(i) == Some(true))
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

    fn sides(&self, previous: &str, token: &str, next: &str, quotes: &mut Quotes) -> (Side, Side) {
        let conventions = &self.conventions;
        let first = token.chars().next().unwrap_or(' ');
        let rest = token.get(first.len_utf8()..).unwrap_or("");
        if first.is_alphanumeric() {
            let elided = token.ends_with(is_apostrophe) && !conventions.elisions.is_empty();
            return (Free, if elided { Attached } else { Free });
        }
        let before_number =
            next.starts_with(|c: char| c.is_numeric() || (c == '-' && next.len() > 1));
        let after_number = previous.ends_with(char::is_numeric);
        match first {
            '\'' | '’' if rest.starts_with(char::is_alphanumeric) => (Attached, Free),
            '-' if listed(conventions.clitics, rest) => (Attached, Free),
            '?' | '!' | ':' | ';' if conventions.spaced_punctuation => (Spaced, Free),
            '.' if rest.contains(char::is_alphanumeric) => (Free, Free),
            '.' | '?' | '!' => (Attached, Free),
            _ if !rest.is_empty() => (Free, Free),
            ',' | ':' | ';' | '…' | ')' | ']' | '}' | '™' | '®' | '।' | '॥' | '،' | '؛' | '؟'
            | '۔' => (Attached, Free),
            '(' | '[' | '{' | '¿' | '¡' => (Free, Attached),
            '/' | '\\' => (Leaning, Leaning),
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
                self.quote_sides(previous, first, next, quotes)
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
        quotes: &mut Quotes,
    ) -> (Side, Side) {
        let conventions = &self.conventions;
        if is_apostrophe(mark) {
            let before_suffix =
                matches!(conventions.suffixes, Suffixes::Listed(list) if listed(list, next));
            let after_name = matches!(conventions.suffixes, Suffixes::Any)
                && previous.starts_with(|c: char| c.is_uppercase() || c.is_numeric())
                && quotes.open.is_empty()
                && !quotes.closed_later
                && next.starts_with(char::is_lowercase);
            if before_suffix || after_name || listed(conventions.elisions, previous) {
                return (Attached, Attached);
            }
        }
        let closes_last = quotes.open.last().is_some_and(|&last| match last {
            '„' => mark == '“' || mark == '”',
            '‚' => mark == '‘' || mark == '’',
            '“' => mark == '”',
            '‘' => mark == '’',
            '«' | '»' => mark != last && "«»".contains(mark),
            '‹' | '›' => mark != last && "‹›".contains(mark),
            _ => mark == last,
        });
        let cannot_open = match mark {
            '\'' | '”' if quotes.closed_later => false,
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
            quotes.open.pop();
        } else if !cannot_open {
            quotes.open.push(mark);
            return (outer(previous), inner);
        }
        (inner, outer(next))
    }
}
