//! The tokenisers of BLEU. They follow mteval and sacreBLEU, not the rules used for translating.

use std::borrow::Cow;

/// How BLEU splits text into words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tokenization {
    /// As mteval-v13a does: ASCII punctuation is split off, except inside numbers.
    #[default]
    V13a,
    /// At white space alone.
    None,
    /// Into characters, for scripts without spaces.
    Char,
}

/// White space as Python's `str.split` has it.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

impl Tokenization {
    /// The name in a signature.
    pub fn name(self) -> &'static str {
        match self {
            Tokenization::V13a => "13a",
            Tokenization::None => "none",
            Tokenization::Char => "char",
        }
    }

    pub(crate) fn split(self, line: &str, mut emit: impl FnMut(&str)) {
        match self {
            Tokenization::None => {
                line.split(is_space).filter(|word| !word.is_empty()).for_each(emit)
            }
            Tokenization::Char => line.matches(|c| !is_space(c)).for_each(emit),
            Tokenization::V13a => {
                let line = without_markup(line.trim_end_matches(is_space));
                line.split(is_space).for_each(|word| split_punctuation(word, &mut emit));
            }
        }
    }
}

fn without_markup(line: &str) -> Cow<'_, str> {
    let mut line = Cow::from(line);
    if line.bytes().any(|byte| matches!(byte, b'<' | b'&' | b'\n')) {
        let replacements = [
            ("<skipped>", ""),
            ("-\n", ""),
            ("&quot;", "\""),
            ("&amp;", "&"),
            ("&lt;", "<"),
            ("&gt;", ">"),
        ];
        for (from, to) in replacements {
            line = line.replace(from, to).into();
        }
    }
    line
}

fn split_punctuation(word: &str, emit: &mut impl FnMut(&str)) {
    let bytes = word.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let mut start = 0;
    // mteval's patterns take two characters at a time, so in a run of stops and commas only every
    // second one is seen to follow a non-digit.
    let mut taken = false;
    for (at, &byte) in bytes.iter().enumerate() {
        let after_digit = || is_digit(at.wrapping_sub(1));
        taken = matches!(byte, b'.' | b',') && !taken && !after_digit();
        let alone = match byte {
            b'.' | b',' => taken || !is_digit(at + 1),
            b'-' => after_digit(),
            b'\'' => false,
            _ => byte.is_ascii_punctuation(),
        };
        if alone {
            if start < at {
                emit(&word[start..at]);
            }
            emit(&word[at..=at]);
            start = at + 1;
        }
    }
    if start < word.len() {
        emit(&word[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_mteval_does() {
        for (line, expected) in [
            ("It's well-known: 1,000.5 (3-4).", "It's well-known : 1,000.5 ( 3 - 4 ) ."),
            ("a..5 1..5 1...5 .5 5.", "a . .5 1 . . 5 1 . . .5 . 5 5 ."),
            ("&amp;lt; &quot;x<skipped>y\u{a0}z", "< \" xy z"),
        ] {
            let mut words = Vec::new();
            Tokenization::V13a.split(line, |word| words.push(word.to_owned()));
            assert_eq!(words.join(" "), expected);
        }
    }
}
