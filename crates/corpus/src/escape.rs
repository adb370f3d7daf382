//! The spelling of tokens in the text formats of Moses and KenLM, which reserve some strings.

use std::borrow::Cow;

use crate::Vocabulary;

/// The ampersand is first to be escaped and last to be unescaped.
const ENTITIES: [(char, &str); 8] = [
    ('&', "&amp;"),
    ('|', "&#124;"),
    ('<', "&lt;"),
    ('>', "&gt;"),
    ('\'', "&apos;"),
    ('"', "&quot;"),
    ('[', "&#91;"),
    (']', "&#93;"),
];

/// `token` as Moses's tokeniser writes it.
pub fn escape(token: &str) -> Cow<'_, str> {
    let needed = ENTITIES.iter().filter(|(c, _)| token.contains(*c));
    needed.fold(token.into(), |text, (c, entity)| text.replace(*c, entity).into())
}

/// The inverse of [`escape`].
pub fn unescape(token: &str) -> Cow<'_, str> {
    let needed =
        ENTITIES.iter().rev().filter(|(_, entity)| token.contains('&') && token.contains(entity));
    needed.fold(token.into(), |text, (c, entity)| {
        text.replace(entity, c.encode_utf8(&mut [0; 4])).into()
    })
}

/// Which words an export escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escaping {
    /// Every word, as Moses's tokeniser does.
    All,
    /// Only `<s>`, `</s>` and `<unk>`, which is all that an ARPA file needs.
    Marks,
    /// Also words with a `|` or between square brackets, which is all that Moses needs.
    Reserved,
}

impl Escaping {
    fn applies_to(self, word: &str) -> bool {
        let is_mark = matches!(word, "<s>" | "</s>" | "<unk>" | "<UNK>");
        match self {
            Escaping::All => true,
            Escaping::Marks => is_mark,
            Escaping::Reserved => {
                is_mark || word.contains('|') || (word.starts_with('[') && word.ends_with(']'))
            }
        }
    }
}

impl Vocabulary {
    /// Whether every word is already as Moses's tokeniser would write it.
    pub fn is_escaped(&self) -> bool {
        self.iter().all(|word| escape(&unescape(word)) == word)
    }

    /// The spelling of each word in an export. No two are the same.
    pub fn exported(&self, escaping: Escaping) -> Vec<Cow<'_, str>> {
        let spell = |word| {
            let mut spelling = if escaping.applies_to(word) { escape(word) } else { word.into() };
            while escaping != Escaping::All && spelling != word && self.id(&spelling).is_some() {
                spelling = spelling.replace('&', "&amp;").into();
            }
            spelling
        };
        self.iter().map(spell).collect()
    }

    /// The same ids, with each word unescaped.
    pub fn unescaped(&self) -> Vocabulary {
        let words: Vec<Cow<str>> = self.iter().map(unescape).collect();
        Vocabulary::new(words.iter().map(|word| &**word))
    }
}
