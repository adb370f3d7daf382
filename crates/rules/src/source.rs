//! The files that a pack is made of, built in or on disk.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tolmach_corpus::{Language, Lines, normalize};

use crate::Error;

/// One text file of a pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    /// What messages and explanations call it.
    pub name: String,
    /// Its lines.
    pub text: Cow<'static, str>,
}

impl File {
    /// Reads a file from disk.
    pub fn read(path: &Path) -> Result<File, Error> {
        let text = normalize(Lines::read(path)?.as_str()).replace('\u{a0}', " ").into();
        Ok(File { name: path.display().to_string(), text })
    }
}

/// What a [`Pack`](crate::Pack) is compiled from. Later files can use what earlier ones declare.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sources {
    /// The language that it analyses.
    pub from: Language,
    /// The language that it generates.
    pub to: Language,
    /// Its files, in order.
    pub files: Vec<File>,
}

type Embedded = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../packs/", $name)))),*] };
}

const FRAME: Embedded = embed!["frame.txt"];
const ENGLISH: Embedded = embed![
    "en/forms.txt",
    "en/lexicon.txt",
    "en/irregular.txt",
    "en/function-words.txt",
    "en/verbs.txt",
    "en/grammar.txt",
    "en/meaning.txt",
];
const TURKISH: Embedded = embed![
    "tr/morphology.txt",
    "tr/stems.txt",
    "tr/verbs.txt",
    "tr/nouns.txt",
    "tr/modifiers.txt",
    "tr/names.txt",
    "tr/function-words.txt",
    "tr/transfer.txt",
    "tr/order.txt",
];

/// What is built in: the frame alone, English analysed to the frame, and a whole pack.
const BUILT_IN: [(&str, &[Embedded]); 3] =
    [("frame", &[FRAME]), ("en", &[FRAME, ENGLISH]), ("en-tr", &[FRAME, ENGLISH, TURKISH])];

impl Sources {
    /// The files of a built-in base, which a pack of one's own can begin with.
    pub fn base(name: &str) -> Result<Vec<File>, Error> {
        let (_, parts) =
            (BUILT_IN.iter().find(|(own, _)| *own == name)).ok_or_else(|| Error::NotBuiltIn {
                name: name.to_owned(),
                known: BUILT_IN.map(|base| base.0).join(", "),
            })?;
        let file =
            |&(name, text): &(&str, &'static str)| File { name: name.into(), text: text.into() };
        Ok(parts.iter().copied().flatten().map(file).collect())
    }

    /// The built-in pack of this name, such as `en-tr`.
    pub fn built_in(name: &str) -> Option<Sources> {
        let (from, to) = name.split_once('-')?;
        let files = Sources::base(name).ok()?;
        Some(Sources { from: from.parse().ok()?, to: to.parse().ok()?, files })
    }
}
