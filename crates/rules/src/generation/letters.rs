//! The target's alphabet: its letters, their classes, and the signs that suffixes are written with.

use hashbrown::HashMap;
use tolmach_corpus::Language;

use crate::notation::{Line, Parsed};

/// A bit for each letter or sign.
pub(super) type Class = u128;

/// The numbers of a character that no rule names, of what lies beyond either end of the text, of the
/// join after a stem, of that after a suffix, and of a space.
const OTHER: u8 = 0;
pub(super) const EDGE: u8 = 1;
pub(super) const AFTER_STEM: u8 = 2;
pub(super) const AFTER_SUFFIX: u8 = 3;
const SPACE: u8 = 4;

/// One character of a word on its way to being spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Letter {
    pub(super) text: char,
    pub(super) number: u8,
    /// Whether rules see it but it is not written.
    pub(super) is_silent: bool,
}

impl Letter {
    pub(super) fn join(number: u8) -> Letter {
        Letter { text: if number == AFTER_STEM { '=' } else { '+' }, number, is_silent: false }
    }

    pub(super) fn is_join(self) -> bool {
        matches!(self.number, AFTER_STEM | AFTER_SUFFIX)
    }
}

#[derive(Debug)]
pub(super) struct Alphabet {
    language: Language,
    /// By code point, for both cases of a letter.
    numbers: Vec<u8>,
    /// In suffixes and rules, these capitals stand for a sound that depends on its neighbours.
    signs: HashMap<char, u8>,
    classes: HashMap<String, Class>,
    count: u8,
}

impl Alphabet {
    pub fn new(language: &Language) -> Alphabet {
        let mut numbers = vec![OTHER; 128];
        numbers[b' ' as usize] = SPACE;
        let classes = [("Edge", 1 << EDGE | 1 << SPACE), ("Space", 1 << SPACE)];
        let classes = classes.map(|(name, class)| (name.to_owned(), class)).into();
        let (language, signs) = (language.clone(), HashMap::new());
        Alphabet { language, numbers, signs, classes, count: SPACE + 1 }
    }

    fn next_number(&mut self) -> Parsed<u8> {
        if u32::from(self.count) == Class::BITS {
            return Err(format!("rules can tell {} letters apart at most", Class::BITS - 5));
        }
        self.count += 1;
        Ok(self.count - 1)
    }

    /// A character of a stem.
    #[inline]
    pub fn letter(&self, text: char) -> Letter {
        let number = self.numbers.get(text as usize).copied().unwrap_or(OTHER);
        Letter { text, number, is_silent: false }
    }

    /// A character of a rule or a suffix.
    fn sign(&mut self, text: char) -> Parsed<Letter> {
        let number = match text {
            '=' => AFTER_STEM,
            '+' => AFTER_SUFFIX,
            _ if self.signs.contains_key(&text) => self.signs[&text],
            _ if text.is_uppercase() => {
                return Err(format!("`{text}` is not among the `signs:` of `== letters`"));
            }
            _ if self.letter(text).number != OTHER => self.letter(text).number,
            _ => {
                let (number, small) = (self.next_number()?, text.to_string());
                let capital = self.language.uppercase(&small).parse::<char>().unwrap_or(text);
                self.numbers.resize(self.numbers.len().max(text.max(capital) as usize + 1), OTHER);
                (self.numbers[text as usize], self.numbers[capital as usize]) = (number, number);
                number
            }
        };
        Ok(Letter { text, number, is_silent: false })
    }

    /// A suffix, or what a rule writes. Letters between braces are silent.
    pub fn signs(&mut self, text: &str) -> Parsed<Vec<Letter>> {
        let signs = silenced(text).map(|(c, is_silent)| Ok(Letter { is_silent, ..self.sign(c)? }));
        signs.collect()
    }

    /// A class by its name, or several letters and classes with `|` between them.
    pub fn class(&mut self, text: &str) -> Parsed<Class> {
        text.split('|').try_fold(0, |all, name| match (self.classes.get(name), name.parse()) {
            (Some(class), _) => Ok(all | class),
            (None, Ok(letter)) => Ok(all | 1 << self.sign(letter)?.number),
            (None, Err(_)) => Err(format!("`{name}` is neither one letter nor a class of letters")),
        })
    }

    /// `Vowel: a e i o u`, or `signs: A I`.
    pub fn read_class(&mut self, line: &mut Line) -> Parsed<()> {
        let name = line.name("the name of a class")?;
        line.expect(":")?;
        let mut class = 0;
        while let Some(member) = line.field()? {
            if name == "signs" {
                let sign = member.parse().map_err(|_| format!("`{member}` is not one letter"))?;
                let number = self.next_number()?;
                self.signs.insert(sign, number);
            }
            class |= self.class(member)?;
        }
        self.classes.insert(name.to_owned(), class);
        Ok(())
    }
}

/// Each character, and whether it stands between braces.
pub(super) fn silenced(text: &str) -> impl Iterator<Item = (char, bool)> {
    let mut is_silent = false;
    text.chars().filter_map(move |c| {
        is_silent = c == '{' || is_silent && c != '}';
        (c != '{' && c != '}').then_some((c, is_silent))
    })
}
