//! The ways in which the same Hindi is typed.

use crate::normalize;

const NUKTA: char = '\u{93C}';
const VIRAMA: char = '\u{94D}';
const ANUSVARA: char = '\u{902}';

pub(crate) fn is_devanagari(c: char) -> bool {
    ('\u{900}'..='\u{97F}').contains(&c)
}

fn is_vowel_sign(c: char) -> bool {
    ('\u{93E}'..='\u{94C}').contains(&c) || ('\u{901}'..='\u{903}').contains(&c)
}

/// Hindi in NFC, with ASCII digits, no joiners, each nukta once and right after its consonant, and a
/// danda for a `|` that follows a word and starts no other.
pub fn normalize_hindi(text: &str) -> String {
    let mut normal: Vec<char> = Vec::with_capacity(text.len() / 2);
    let text = normalize(text);
    for (at, c) in text.char_indices() {
        let last = normal.last().copied().unwrap_or(' ');
        let follows_word =
            || normal.iter().rfind(|c| **c != ' ').is_some_and(|&c| is_devanagari(c));
        match c {
            '\u{200C}' | '\u{200D}' if is_devanagari(last) => {}
            '०'..='९' => normal.push((b'0' + (c as u32 - '०' as u32) as u8).into()),
            NUKTA => {
                let at = normal.len()
                    - normal.iter().rev().take(3).take_while(|&&c| is_vowel_sign(c)).count();
                if normal[..at].last() != Some(&NUKTA) {
                    normal.insert(at, NUKTA);
                }
            }
            '।' | '|' if last == '।' => drop(normal.splice(normal.len() - 1.., ['॥'])),
            '|' if !text[at + 1..].starts_with(char::is_alphanumeric) && follows_word() => {
                normal.push('।')
            }
            _ => normal.push(c),
        }
    }
    normalize(&String::from_iter(normal)).into_owned()
}

/// What the spellings of one word share. Writers also leave out the nukta, and put the anusvara for
/// the candrabindu and for a nasal before a stop of its own row.
pub(crate) fn spelling_key(word: &str) -> String {
    let letters: Vec<char> = normalize_hindi(word).chars().filter(|&c| c != NUKTA).collect();
    let (mut key, mut rest) = (String::with_capacity(word.len()), &letters[..]);
    while let [first, others @ ..] = rest {
        let (c, skipped) = match (first, others) {
            ('ङ', [VIRAMA, 'क'..='घ', ..])
            | ('ञ', [VIRAMA, 'च'..='झ', ..])
            | ('म', [VIRAMA, 'प'..='भ', ..]) => (ANUSVARA, 1),
            ('ण' | 'न', [VIRAMA, 'च'..='झ' | 'ट'..='ढ' | 'त'..='ध', ..]) => {
                (ANUSVARA, 1)
            }
            ('ँ', _) => (ANUSVARA, 0),
            _ => (*first, 0),
        };
        key.push(c);
        rest = &others[skipped..];
    }
    key
}
