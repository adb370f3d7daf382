//! A translation memory: exact and fuzzy matches, and a concordance.
//!
//! ```
//! use tolmach_memory::Memory;
//!
//! let mut memory = Memory::new(["en".parse()?, "fr".parse()?]);
//! memory.add("The black cat sleeps.", "Le chat noir dort.");
//! assert_eq!(memory.exact("The black  cat sleeps."), Some("Le chat noir dort."));
//!
//! let found = &memory.matches("The white cat sleeps.", 70, 5)[0];
//! assert_eq!((found.percent, &*found.target), (80, "Le chat noir dort."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod concordance;
mod index;
mod matches;

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use tolmach_corpus::{Language, Token, Tokenizer, normalize};

pub use concordance::Occurrence;
use index::Index;
pub use matches::{Change, Match};

/// Pairs of segments. A source may have several translations, of which the latest counts first.
pub struct Memory {
    languages: [Language; 2],
    tokenizers: [Tokenizer; 2],
    units: Vec<[Arc<str>; 2]>,
    /// The latest unit of each source.
    latest: HashMap<Arc<str>, u32>,
    /// Exact matches need none, so it is made by the first search that does.
    index: OnceLock<Index>,
}

/// A segment as it is kept, with no difference that cannot be seen.
fn tidy(text: &str) -> String {
    Vec::from_iter(normalize(text).split_whitespace()).join(" ")
}

impl Memory {
    /// An empty one from a source language to a target language.
    pub fn new(languages: [Language; 2]) -> Memory {
        let tokenizers = languages.each_ref().map(Tokenizer::new);
        Memory {
            languages,
            tokenizers,
            units: Vec::new(),
            latest: HashMap::new(),
            index: OnceLock::new(),
        }
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.units.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    /// Adds a pair, unless a side is blank or it is the latest of its source already.
    pub fn add(&mut self, source: &str, target: &str) {
        let (source, target) = (tidy(source), target.trim());
        if source.is_empty() || target.is_empty() || self.exact_tidy(&source) == Some(target) {
            return;
        }
        let words = self.index.get().map(|_| self.words(0, &source).1);
        self.index.get_mut().zip(words).into_iter().for_each(|(index, words)| index.add(&words));
        let source: Arc<str> = source.into();
        self.latest.insert(source.clone(), self.units.len() as u32);
        self.units.push([source, target.into()]);
    }

    fn exact_tidy(&self, source: &str) -> Option<&str> {
        Some(&self.units[*self.latest.get(source)? as usize][1])
    }

    /// The latest translation of just this text.
    pub fn exact(&self, source: &str) -> Option<&str> {
        self.exact_tidy(&tidy(source))
    }

    /// The tokens of some text of one side, and the same in small letters.
    fn words<'a>(&self, side: usize, text: &'a str) -> (Vec<Token<'a>>, Vec<String>) {
        let tokens = self.tokenizers[side].tokenize(text);
        let small = |token: &Token| match token.text.contains(char::is_uppercase) {
            true => self.languages[side].lowercase(&token.text).replace('’', "'"),
            false => token.text.replace('’', "'"),
        };
        let words = tokens.iter().map(small).collect();
        (tokens, words)
    }

    /// Makes the index now, so that no search has to wait for it.
    pub fn prepare(&self) {
        self.index();
    }

    fn index(&self) -> &Index {
        // Not inside the cell's lock, since a thread that waits for others may take up another search.
        self.index.get().unwrap_or_else(|| {
            let index = Index::new(&self.units, |unit| self.words(0, &unit[0]).1);
            self.index.get_or_init(|| index)
        })
    }
}
