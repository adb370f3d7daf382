//! Translation edit rate, with the text handling and the search limits of Tercom as sacreBLEU has them.

mod beam;
mod shifts;

use crate::Tokenization;
use crate::edit_rate::EditRate;
use crate::metric::{case, yes_no};
use crate::split::{Class, is_space, spaces_only, split, western};
use crate::tokenize::unescaped;
use crate::words::{Words, cased};

/// TER (Snover et al. 2006): edits for each 100 words of reference, where moving a phrase is one edit.
///
/// Its statistics are the edits to the nearest reference, and the references' mean length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ter {
    /// Whether case counts.
    pub case_sensitive: bool,
    /// Whether entities are replaced, and punctuation and `'s` split off.
    pub normalized: bool,
    /// Whether common punctuation is removed.
    pub no_punct: bool,
    /// Whether those two also cover Chinese characters and East Asian punctuation.
    pub asian_support: bool,
}

fn is_asian_punctuation(c: char) -> bool {
    matches!(c as u32, 0x3001 | 0x3002 | 0x3008..=0x3011 | 0x3014..=0x301F | 0x30FB | 0xFF61..=0xFF65)
        || matches!(c, '．' | '，' | '？' | '：' | '；' | '！' | '＂' | '（' | '）')
}

fn is_asian(c: char) -> bool {
    let is_ideograph = matches!(c as u32,
        0x2E80..=0x2EFF | 0x31C0..=0x31EF | 0x3200..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF
        | 0xFE30..=0xFE4F);
    is_ideograph || is_asian_punctuation(c)
}

impl Ter {
    fn normalize(&self, line: &str) -> String {
        let line = unescaped(&line.replace("\n-", "").replace('\n', " "));
        let (mut spaced, mut copied) = (String::with_capacity(line.len() + 8), 0);
        let ends_word = |c: char| c == ' ' || western(c) == Class::Alone;
        for (at, suffix) in line.match_indices("'s") {
            if line[at + suffix.len()..].chars().next().is_none_or(ends_word) {
                spaced.extend([&line[copied..at], " "]);
                copied = at;
            }
        }
        spaced += &line[copied..];
        let class = |c| if self.asian_support && is_asian(c) { Class::Alone } else { western(c) };
        let words = Words { spans: split(&spaced, true, class), text: spaced.into() };
        words.iter().collect::<Vec<_>>().join(" ")
    }

    fn clean(&self, line: &str) -> String {
        let line = cased(line.trim_end_matches(is_space), !self.case_sensitive);
        let mut line = if self.normalized { self.normalize(&line) } else { line.into_owned() };
        if self.no_punct {
            line.retain(|c| {
                !(".,?:;!\"()".contains(c) || self.asian_support && is_asian_punctuation(c))
            });
        }
        line
    }
}

impl EditRate for Ter {
    const NAME: &str = "TER";

    fn signed_settings(&self) -> String {
        let [normalized, punctuation, asian] =
            [self.normalized, !self.no_punct, self.asian_support].map(yes_no);
        let case = case(!self.case_sensitive);
        format!("case:{case}|tok:tercom|norm:{normalized}|punct:{punctuation}|asian:{asian}")
    }

    fn words<'a>(&self, line: &'a str, is_reference: bool) -> Words<'a> {
        if !self.normalized && !self.no_punct {
            return Tokenization::None.words(line, !self.case_sensitive);
        }
        // sacreBLEU cleans a reference twice, which splits the `'s` of `John's.` there alone.
        let text = if is_reference { self.clean(&self.clean(line)) } else { self.clean(line) };
        Words { spans: split(&text, false, spaces_only), text: text.into() }
    }

    fn edits(hypothesis: &[u32], reference: &[u32]) -> usize {
        shifts::edits(hypothesis, reference)
    }
}
