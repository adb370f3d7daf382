//! Letter case by the rules of a language, and the way back from truecased words to a sentence.

use std::borrow::Cow;

use icu_casemap::CaseMapper;

use crate::Language;
use crate::chars::ends_sentence;
use crate::protected::{is_protected, is_tag};

/// Which letters of a word are capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// No letter has case, or the token is a URL or the like, whose case must stay.
    Uncased,
    Lower,
    /// `Paris`, `A` and `Well-Known`.
    Capital,
    /// Two or more letters, all of them capitals.
    Upper,
    /// `iPhone` and `mW`.
    Mixed,
}

impl Shape {
    pub fn of(word: &str) -> Shape {
        let (mut lower, mut upper, mut inner_upper) = (0, 0, false);
        let mut in_part = false;
        for c in word.chars() {
            lower += usize::from(c.is_lowercase());
            upper += usize::from(c.is_uppercase());
            inner_upper |= in_part && c.is_uppercase();
            in_part = c.is_alphabetic();
        }
        match (lower, upper) {
            (0, 0) => Shape::Uncased,
            _ if is_protected(word) => Shape::Uncased,
            (_, 0) => Shape::Lower,
            (0, 2..) => Shape::Upper,
            _ if inner_upper => Shape::Mixed,
            _ => Shape::Capital,
        }
    }
}

impl Language {
    /// `word` in lower case: `I` gives `ı` in Turkish.
    pub fn lowercase<'a>(&self, word: &'a str) -> Cow<'a, str> {
        CaseMapper::new().lowercase_to_string(word, &self.0)
    }

    /// `word` in capitals: `i` gives `İ` in Turkish.
    pub fn uppercase<'a>(&self, word: &'a str) -> Cow<'a, str> {
        CaseMapper::new().uppercase_to_string(word, &self.0)
    }

    fn capitalize<'a>(&self, word: &'a str) -> Cow<'a, str> {
        let mut options = icu_casemap::options::TitlecaseOptions::default();
        options.trailing_case = Some(icu_casemap::options::TrailingCase::Unchanged);
        CaseMapper::new().titlecase_segment_with_only_case_data_to_string(word, &self.0, options)
    }
}

/// How a line was cased, and so how its translation should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Casing {
    /// It begins with a small letter, as a fragment does.
    Lower,
    /// Its sentences begin with capitals, or its script has none.
    Sentence,
    /// It is all in capitals.
    Upper,
}

impl Casing {
    /// Gives truecased `words` this casing. URLs, placeholders and units keep their own. If the
    /// `original` tokens make as many sentences, each sentence begins as its original does.
    pub fn restore(
        self,
        words: &mut [Cow<'_, str>],
        language: &Language,
        original: &[crate::Token],
    ) {
        if self == Casing::Upper {
            let mut after_number = false;
            for word in words {
                if !(after_number && is_unit(word))
                    && matches!(Shape::of(word), Shape::Lower | Shape::Capital)
                {
                    *word = language.uppercase(word).into_owned().into();
                }
                after_number = word.ends_with(char::is_numeric);
            }
            return;
        }
        let (starts, original_starts) = (sentence_starts(words), sentence_starts(original));
        for (sentence, &at) in starts.iter().enumerate() {
            let small = match sentence {
                0 => self == Casing::Lower,
                _ => {
                    starts.len() == original_starts.len()
                        && Shape::of(&original[original_starts[sentence]].text) == Shape::Lower
                }
            };
            if !small
                && words[at].starts_with(char::is_lowercase)
                && Shape::of(&words[at]) == Shape::Lower
            {
                words[at] = language.capitalize(&words[at]).into_owned().into();
            }
        }
    }
}

/// Whether a token can be the first word of a sentence, as punctuation and tags cannot.
pub(crate) fn is_word(token: &str) -> bool {
    token.contains(char::is_alphanumeric) && !is_tag(token)
}

fn sentence_starts(tokens: &[impl AsRef<str>]) -> Vec<usize> {
    let (mut starts, mut waiting) = (Vec::new(), true);
    for (at, token) in tokens.iter().map(AsRef::as_ref).enumerate() {
        if waiting && is_word(token) {
            starts.push(at);
            waiting = false;
        }
        waiting |= ends_sentence(token);
    }
    starts
}

/// Symbols of units, which mean something else or nothing in another case.
pub(crate) fn is_unit(word: &str) -> bool {
    matches!(
        word,
        "mm" | "cm"
            | "m"
            | "km"
            | "mg"
            | "g"
            | "kg"
            | "ml"
            | "cl"
            | "l"
            | "ms"
            | "s"
            | "min"
            | "h"
            | "Hz"
            | "Pa"
            | "m²"
            | "km²"
            | "m³"
    )
}
