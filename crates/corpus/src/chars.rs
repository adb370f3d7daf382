//! Classes of characters, each defined once.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};

/// Unicode white space, no-break spaces included, with controls and the zero-width space.
#[inline]
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || c.is_control() || c == '\u{200B}'
}

/// The byte order mark, soft hyphen, word joiner and direction marks, which would hide a word.
#[inline]
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{FEFF}' | '\u{AD}' | '\u{2060}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}'
    )
}

#[inline]
pub(crate) fn is_apostrophe(c: char) -> bool {
    c == '\'' || c == '’'
}

/// Combining marks, the virama among them, and the zero-width joiner and non-joiner.
#[inline]
pub fn is_mark(c: char) -> bool {
    c >= '\u{300}'
        && (matches!(c, '\u{200C}' | '\u{200D}')
            || GeneralCategoryGroup::Mark
                .contains(CodePointMapData::<GeneralCategory>::new().get(c)))
}

/// A letter of a script that puts no spaces between words.
#[inline]
pub(crate) fn is_unspaced(c: char) -> bool {
    c >= '\u{E00}'
        && (c == 'ー'
            || matches!(
                CodePointMapData::<Script>::new().get(c),
                Script::Han
                    | Script::Hiragana
                    | Script::Katakana
                    | Script::Thai
                    | Script::Lao
                    | Script::Khmer
                    | Script::Myanmar
            ))
}

/// A character that can begin a word of a script with spaces.
#[inline]
pub(crate) fn is_word_start(c: char) -> bool {
    (c.is_alphanumeric() && !is_unspaced(c)) || c == '_' || c == '°'
}

/// Whether a token ends a sentence.
pub fn ends_sentence(token: &str) -> bool {
    token == "."
        || (!token.is_empty()
            && token
                .chars()
                .all(|c| matches!(c, '!' | '?' | '。' | '！' | '？' | '।' | '॥' | '؟' | '۔')))
}

/// Whether a line has nothing but white space and invisible characters.
pub fn is_blank(line: &str) -> bool {
    line.chars().all(|c| is_space(c) || is_invisible(c))
}
