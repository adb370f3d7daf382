//! A class for every word, known or not.

use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::{Numbering, Vocabulary};

/// Words with their classes or their usual tags. Rare and unknown words go by their looks.
#[derive(Clone, Debug)]
pub struct Classes {
    words: Vocabulary,
    classes: Array<u32>,
    names: Vocabulary,
}

impl Classes {
    /// Each of the distinct `words` is a word, or a [`stand_in`](Self::stand_in), with its class.
    pub fn new<'a>(words: impl IntoIterator<Item = (&'a str, &'a str)>) -> Classes {
        let mut names = Numbering::default();
        let (words, classes): (Vec<&str>, Vec<u32>) =
            words.into_iter().map(|(word, name)| (word, names.number(name))).unzip();
        Classes { words: Vocabulary::new(words), classes: classes.into(), names: names.finish() }
    }

    /// What stands for a word that is too rare to have a class of its own. It is no token.
    pub fn stand_in(word: &str) -> String {
        match word.chars().next_back() {
            _ if word.starts_with(char::is_numeric) => " 0".to_owned(),
            _ if word.starts_with(char::is_uppercase) => " A".to_owned(),
            last => format!(" -{}", last.unwrap_or('-')),
        }
    }

    /// The name of a word's class.
    pub fn of(&self, word: &str) -> &str {
        let id = self.words.id(word).or_else(|| self.words.id(&Classes::stand_in(word)));
        id.and_then(|id| self.classes.get(id as usize)).map_or("?", |&class| self.names.word(class))
    }

    /// Whether the classes have numbers for names, as induced ones do and tags do not.
    pub fn are_numbered(&self) -> bool {
        self.names.iter().all(|name| name.parse::<u32>().is_ok())
    }
}

impl Stored for Classes {
    const KIND: Kind = Kind::new("classes", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.words.write(writer);
        writer.array(&self.classes);
        self.names.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Classes {
            words: Stored::read(reader)?,
            classes: reader.array()?,
            names: Stored::read(reader)?,
        })
    }
}
