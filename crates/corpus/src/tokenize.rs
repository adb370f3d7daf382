//! Raw text to tokens that remember where they stood.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use icu_segmenter::{GraphemeClusterSegmenter, WordSegmenter, WordSegmenterBorrowed};

use crate::Language;
use crate::chars::{is_apostrophe, is_mark, is_space, is_unspaced, is_word_start};
use crate::language::{Conventions, Suffixes, listed};
use crate::normalize::Normalized;
use crate::protected::{path_length, protected_length};

static WORD_SEGMENTER: LazyLock<WordSegmenterBorrowed<'static>> =
    LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));

/// A word, number or mark of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// What a model sees.
    pub text: Cow<'a, str>,
    /// The token's bytes in the original line.
    pub span: Range<usize>,
}

impl AsRef<str> for Token<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Splits text that is already tokenised at ASCII white space, and changes nothing.
pub fn split_tokens(line: &str) -> impl Iterator<Item = Token<'_>> {
    line.split_ascii_whitespace().map(move |word| {
        let start = offset_in(line, word);
        Token { text: word.into(), span: start..start + word.len() }
    })
}

fn offset_in(line: &str, part: &str) -> usize {
    part.as_ptr().addr() - line.as_ptr().addr()
}

/// Splits the raw text of one language.
#[derive(Clone, Debug)]
pub struct Tokenizer {
    conventions: Conventions,
    /// Whether to split where Moses's tokeniser does.
    as_moses: bool,
}

impl Tokenizer {
    /// The tokeniser of `language`.
    pub fn new(language: &Language) -> Self {
        Tokenizer { conventions: language.conventions(), as_moses: false }
    }

    /// For a model whose text went through Moses's tokeniser, which splits at every apostrophe and
    /// at no hyphen, and keeps less punctuation inside words.
    pub fn for_moses(language: &Language) -> Self {
        let suffixes = if language.code() == "en" { Suffixes::Any } else { Suffixes::None };
        Tokenizer {
            conventions: Conventions { clitics: "", suffixes, ..language.conventions() },
            as_moses: true,
        }
    }

    /// The tokens of `line`, in NFC and without invisible characters.
    pub fn tokenize<'a>(&self, line: &'a str) -> Vec<Token<'a>> {
        let mut tokens = Vec::with_capacity(line.len() / 4 + 1);
        match Normalized::new(line) {
            None => {
                self.scan(line, |span| tokens.push(Token { text: line[span.clone()].into(), span }))
            }
            Some(normal) => self.scan(&normal.text, |span| {
                let text = normal.text[span.clone()].to_owned().into();
                tokens.push(Token { text, span: normal.original(span) });
            }),
        }
        tokens
    }

    fn scan(&self, line: &str, mut emit: impl FnMut(Range<usize>)) {
        for chunk in line.split(is_space).filter(|chunk| !chunk.is_empty()) {
            let start = offset_in(line, chunk);
            let end = start + chunk.len();
            if chunk.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                emit(start..end);
                continue;
            }
            let following = line[end..].chars().find(|&c| !is_space(c));
            let mut last = start..start;
            while last.end < end {
                self.next_tokens(
                    &line[last.clone()],
                    &line[last.end..end],
                    following,
                    &mut |length| {
                        last = last.end..last.end + length;
                        emit(last.clone());
                    },
                );
            }
        }
    }

    /// Gives the length of the first token of `rest`, and of any others that come with it.
    /// `rest` has no spaces. `touching` is the token right before it, if there is no space between
    /// them, and `following` is the first character after the next space.
    fn next_tokens(
        &self,
        touching: &str,
        rest: &str,
        following: Option<char>,
        emit: &mut dyn FnMut(usize),
    ) {
        let previous = touching.chars().next_back();
        let after_number = previous.is_some_and(char::is_numeric)
            && !touching.contains(|c: char| c.is_alphabetic() || c == '%');
        let mut chars = rest.chars();
        let Some(first) = chars.next() else { return };
        let before_digit = chars.next().is_some_and(|c| c.is_ascii_digit());
        let is_percent_sign = first == '%'
            && (after_number
                || (before_digit && self.conventions.leading_percent && !rest.contains('$')));
        let begins_number = matches!(first, '-' | '+' | '−' | '±' | '.')
            && before_digit
            && previous.is_none_or(|c| "([{=:<>~\"'“«$€£".contains(c));

        let path = || path_length(rest).filter(|_| previous.is_none_or(|c| "(\"“«".contains(c)));
        if let Some(length) = protected_length(rest).or_else(path).filter(|_| !is_percent_sign) {
            emit(length);
        } else if is_unspaced(first) {
            let end = rest.find(|c| !is_unspaced(c) && !is_mark(c)).unwrap_or(rest.len());
            let mut start = 0;
            for boundary in WORD_SEGMENTER.segment_str(&rest[..end]).skip(1) {
                emit(boundary - std::mem::replace(&mut start, boundary));
            }
        } else if is_word_start(first) || begins_number {
            let word = &rest[..self.word_length(rest)];
            let after = &rest[word.len()..];
            match self.ending_length(word, after, following) {
                0 => self.split_clitics(word, emit),
                ending => emit(word.len() + ending),
            }
        } else if let Some(length) = self.suffix_length(previous, rest) {
            emit(length);
        } else {
            emit(if self.as_moses && matches!(first, '?' | '!') {
                1
            } else {
                symbol_length(first, rest)
            });
        }
    }

    /// The length of the word that begins `text`, with the punctuation inside it.
    fn word_length(&self, text: &str) -> usize {
        let mut chars = text.char_indices().peekable();
        let mut previous = chars.next().map_or(' ', |(_, c)| c);
        while let Some((at, c)) = chars.next() {
            let inside = is_word_start(c) || is_mark(c) || {
                let next = chars.peek().map_or(' ', |&(_, next)| next);
                is_word_start(next)
                    && match c {
                        '-' | '‐' | '‑' | '.' | '·' => true,
                        ':' | '/' | '–' | '&' | '\'' | '’' if self.as_moses => false,
                        ',' | ':' | '/' | '–' => previous.is_numeric() && next.is_numeric(),
                        '&' => protected_length(&text[at..]).is_none(),
                        '\'' | '’' => {
                            !listed(self.conventions.elisions, &text[..at])
                                && self.suffix_length(Some(previous), &text[at..]).is_none()
                        }
                        _ => false,
                    }
            };
            if !inside {
                return at;
            }
            previous = c;
        }
        text.len()
    }

    /// The length of the apostrophe, hyphen or full stop in `after` that belongs to `word`.
    fn ending_length(&self, word: &str, after: &str, following: Option<char>) -> usize {
        let mut chars = after.chars();
        let Some(first) = chars.next() else { return 0 };
        let next = chars.next();
        let belongs = match first {
            '\'' | '’' => {
                let any_word_elides = self.as_moses && !self.conventions.elisions.is_empty();
                listed(self.conventions.elisions, word)
                    || (any_word_elides && next.is_some_and(char::is_alphabetic))
            }
            // As in "pre- and post-war".
            '-' => matches!(next, None | Some(',')) && word.ends_with(char::is_alphabetic),
            '.' if next != Some('.') => {
                let is_letter = |part: &str| {
                    part.chars().count() == 1
                        && part.starts_with(|c: char| c.is_lowercase() || c.is_uppercase())
                };
                let is_ordinal = self.conventions.ordinal_dot
                    && word.len() <= 2
                    && word.bytes().all(|byte| byte.is_ascii_digit());
                let mid_line = !(following.is_none() && next.is_none_or(|c| "\"'”’»)".contains(c)));
                // A small letter, or English "I", is as likely a word that ends its sentence.
                let is_initial = is_letter(word)
                    && ((word.starts_with(char::is_uppercase) && word != "I")
                        || following.is_some_and(|c| c.is_lowercase() || c.is_numeric()));
                if word.contains('.') {
                    word.split('.').all(is_letter)
                } else {
                    mid_line
                        && (is_initial
                            || is_ordinal
                            || listed(self.conventions.abbreviations, word))
                }
            }
            _ => false,
        };
        if belongs { first.len_utf8() } else { 0 }
    }

    /// The length of an ending such as `'s` at the start of `text`.
    fn suffix_length(&self, previous: Option<char>, text: &str) -> Option<usize> {
        let rest = text.strip_prefix(is_apostrophe)?;
        let letters = rest.find(|c| !is_word_start(c) && !is_mark(c)).unwrap_or(rest.len());
        let is_suffix = match self.conventions.suffixes {
            Suffixes::None => false,
            // A quoted letter is no ending, unless a word comes right before it.
            Suffixes::Listed(list) => {
                listed(list, &rest[..letters])
                    && (previous.is_some() || !rest[letters..].starts_with(is_apostrophe))
            }
            Suffixes::Any => {
                letters > 0 && previous.is_some_and(|c| is_word_start(c) || is_mark(c) || c == '.')
            }
        };
        is_suffix.then_some(text.len() - rest.len() + letters)
    }

    /// Gives `donne-le-moi` as `donne`, `-le` and `-moi`.
    fn split_clitics(&self, word: &str, emit: &mut dyn FnMut(usize)) {
        let mut stem = word;
        let mut clitics = Vec::new();
        while !self.conventions.clitics.is_empty()
            && let Some((hyphen, _)) = stem
                .rmatch_indices('-')
                .take(2)
                .filter(|&(at, _)| at > 0 && listed(self.conventions.clitics, &stem[at + 1..]))
                .last()
        {
            clitics.push(stem.len() - hyphen);
            stem = &stem[..hyphen];
        }
        emit(stem.len());
        clitics.into_iter().rev().for_each(emit);
    }
}

/// The length of a run such as `...` or `?!`, or else of one symbol or emoji sequence.
fn symbol_length(first: char, text: &str) -> usize {
    let run = match first {
        '?' | '!' => text.trim_start_matches(['?', '!']),
        '.' | '-' | '|' | '*' | '=' | '+' | '/' | '#' | '@' | '&' | '<' | '>' => {
            text.trim_start_matches(first)
        }
        _ => text,
    };
    let last = (text.len() - run.len()).saturating_sub(1);
    if text.as_bytes()[last..].iter().take(2).all(u8::is_ascii) {
        return last + 1;
    }
    let cluster = GraphemeClusterSegmenter::new().segment_str(&text[last..]).nth(1);
    cluster.map_or(text.len(), |length| last + length)
}
