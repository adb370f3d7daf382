//! The tokenisers of BLEU. They follow mteval and sacreBLEU, not the rules used for translating.

use std::borrow::Cow;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use serde::{Deserialize, Serialize};

use crate::split::{Class, is_space, spaces_only, split, western};
use crate::words::{Words, cased};

/// How text is split into words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Tokenization {
    /// As mteval-v13a does: ASCII punctuation is split off, except inside numbers
    #[default]
    #[serde(rename = "13a")]
    #[cfg_attr(feature = "clap", value(name = "13a"))]
    V13a,
    /// Every Unicode symbol and punctuation mark is split off, except inside numbers
    Intl,
    /// Into Chinese characters, and the rest nearly as 13a
    Zh,
    /// Into characters, for any script without spaces
    Char,
    /// At white space alone
    None,
}

impl Tokenization {
    /// The name in a signature.
    pub fn name(self) -> &'static str {
        match self {
            Tokenization::V13a => "13a",
            Tokenization::Intl => "intl",
            Tokenization::Zh => "zh",
            Tokenization::Char => "char",
            Tokenization::None => "none",
        }
    }

    /// The one for a language's code, where sacreBLEU does not take `13a`. It splits Japanese and
    /// Korean with MeCab, which is not here.
    pub fn of_language(code: &str) -> Option<Tokenization> {
        match code {
            "zh" => Some(Tokenization::Zh),
            "ja" | "ko" => Some(Tokenization::Char),
            _ => None,
        }
    }

    /// The words of a line.
    pub fn tokenize(self, line: &str) -> Vec<String> {
        self.words(line, false).iter().map(str::to_owned).collect()
    }

    pub(crate) fn words(self, line: &str, lowercase: bool) -> Words<'_> {
        let line = if self == Tokenization::Zh { line.trim_start_matches(is_space) } else { line };
        let mut text = cased(line.trim_end_matches(is_space), lowercase);
        let spans = match self {
            Tokenization::V13a => {
                if memchr::memchr3(b'<', b'&', b'\n', text.as_bytes()).is_some() {
                    text = unescaped(&text.replace("<skipped>", "").replace("-\n", ""));
                }
                split(&text, true, western)
            }
            Tokenization::Intl => split(&text, false, international),
            Tokenization::Zh => {
                split(&text, false, |c| if is_chinese(c) { Class::Alone } else { western(c) })
            }
            Tokenization::Char => {
                let characters = text.char_indices().filter(|&(_, c)| !is_space(c));
                characters.map(|(at, c)| at..at + c.len_utf8()).collect()
            }
            Tokenization::None => split(&text, false, spaces_only),
        };
        Words { text, spans }
    }
}

/// The peers replace one entity after another, so `&amp;lt;` ends as `<`.
pub(crate) fn unescaped(text: &str) -> Cow<'static, str> {
    let text = text.replace("&quot;", "\"").replace("&amp;", "&");
    text.replace("&lt;", "<").replace("&gt;", ">").into()
}

fn international(c: char) -> Class {
    match CodePointMapData::<GeneralCategory>::new().get(c) {
        category if GeneralCategoryGroup::Punctuation.contains(category) => Class::Stop,
        category if GeneralCategoryGroup::Symbol.contains(category) => Class::Alone,
        category if GeneralCategoryGroup::Number.contains(category) => Class::Digit,
        _ => spaces_only(c),
    }
}

/// The characters that `zh` splits off. Where sacreBLEU means the ideographs from U+20000, it gets
/// the punctuation and symbols from U+2001, and published scores depend on that.
#[inline]
fn is_chinese(c: char) -> bool {
    let is_listed = matches!(c as u32,
        0x2001..=0x2A6D | 0x2E80..=0x2FDF | 0x2FF0..=0x303F | 0x3100..=0x312F | 0x31A0..=0x31EF
        | 0x3200..=0x4DB5 | 0x4E00..=0x9FBB | 0xF900..=0xFA2D | 0xFA30..=0xFA6A | 0xFA70..=0xFAD9
        | 0xFE10..=0xFE1F | 0xFE30..=0xFE4F | 0xFF00..=0xFFEF);
    is_listed && !is_space(c)
}

#[cfg(test)]
mod tests {
    use super::Tokenization::*;

    #[test]
    fn splits_as_the_peers_do() {
        for (tokenization, line, expected) in [
            (V13a, "It's well-known: 1,000.5 (3-4).", "It's well-known : 1,000.5 ( 3 - 4 ) ."),
            (V13a, "a..5 1..5 1...5 .5 5.", "a . .5 1 . . 5 1 . . .5 . 5 5 ."),
            (V13a, "&amp;lt; &quot;x<skipped>y\u{a0}z-\nz", "< \" xy zz"),
            (Intl, "«It's» 5€, ३.५ in 2021.", "« It ' s » 5 € , ३.५ in 2021."),
            (Zh, ".5他说：“ok”&amp;\u{20000}\u{20001} 5.", ".5 他 说 ： “ ok ” & amp ; 𠀀𠀁 5."),
            (Char, "a b\u{1f}字", "a b 字"),
            (None, " a,\u{3000}b\u{200b}c ", "a, b\u{200b}c"),
        ] {
            assert_eq!(tokenization.tokenize(line).join(" "), expected);
        }
    }
}
