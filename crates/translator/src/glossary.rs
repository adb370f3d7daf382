//! Terms whose translation is fixed.

use std::collections::HashMap;
use std::path::Path;

use tolmach_corpus::{Dictionary, Language, Term, Token, Tokenizer};

use crate::Error;

/// Terms and their translations. A term in small letters is found in any case, and another as it is written
/// or in capitals. Of several translations of a term, the first counts.
#[derive(Clone, Debug)]
pub struct Glossary {
    languages: [Language; 2],
    tokenizer: Tokenizer,
    /// By its tokens in small letters: each way that a term is written, and its translation.
    terms: HashMap<Vec<String>, Vec<[String; 2]>>,
    longest: usize,
}

fn written(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text.replace('’', "'")).collect()
}

impl Glossary {
    /// One from a source language to a target language.
    pub fn new<'a>(
        entries: impl IntoIterator<Item = [&'a str; 2]>,
        languages: &[Language; 2],
    ) -> Glossary {
        let tokenizer = Tokenizer::new(&languages[0]);
        let mut own =
            Glossary { languages: languages.clone(), tokenizer, terms: HashMap::new(), longest: 0 };
        for [source, target] in entries {
            let tokens = own.tokenizer.tokenize(source);
            let key = Vec::from_iter(tokens.iter().map(|token| own.key(0, &token.text)));
            let (written, target) =
                (written(&tokens), Vec::from_iter(target.split_whitespace()).join(" "));
            if !target.is_empty() {
                own.longest = own.longest.max(key.len());
                own.terms.entry(key).or_default().push([written, target]);
            }
        }
        own
    }

    /// Reads a word list. If its header has the two languages the other way round, so have its columns.
    pub fn read(path: &Path, languages: &[Language; 2]) -> Result<Glossary, Error> {
        Ok(Glossary::new(Dictionary::read_between(path, languages)?.entries(), languages))
    }

    fn key(&self, side: usize, word: &str) -> String {
        self.languages[side].lowercase(word).replace('’', "'")
    }

    /// The terms of a line from left to right, each as long as can be.
    pub fn find(&self, line: &str) -> Vec<Term<'_>> {
        let tokens = self.tokenizer.tokenize(line);
        let (keys, mut found, mut start) =
            (Vec::from_iter(tokens.iter().map(|token| self.key(0, &token.text))), Vec::new(), 0);
        while start < tokens.len() {
            let term = |end: usize| {
                let entries = self.terms.get(&keys[start..end])?;
                let written = written(&tokens[start..end]);
                let fits = |own: &&[String; 2]| {
                    !own[0].contains(char::is_uppercase) || !written.contains(char::is_lowercase)
                };
                let [_, target] = entries
                    .iter()
                    .find(|own| own[0] == written)
                    .or_else(|| entries.iter().find(fits))?;
                Some((
                    end,
                    Term { span: tokens[start].span.start..tokens[end - 1].span.end, target },
                ))
            };
            let longest = (start + 1..=tokens.len().min(start + self.longest)).rev().find_map(term);
            start = longest.as_ref().map_or(start + 1, |own| own.0);
            found.extend(longest.map(|own| own.1));
        }
        found
    }

    /// Those of `terms` whose translation is in `text` less often than they are.
    pub(crate) fn missing<'t>(&self, terms: &[Term<'t>], text: &str) -> Vec<Term<'t>> {
        let small = self.key(1, text);
        let count = |target: &str| {
            let (text, target) = if target.contains(char::is_uppercase) {
                (text, target.to_owned())
            } else {
                (&*small, self.key(1, target))
            };
            let is_apart = |&(at, _): &(usize, &str)| {
                self.languages[1].is_unspaced()
                    || !text[..at].ends_with(char::is_alphanumeric)
                        && !text[at + target.len()..].starts_with(char::is_alphanumeric)
            };
            text.match_indices(&*target).filter(is_apart).count()
        };
        let mut owed = HashMap::new();
        terms.iter().for_each(|term| *owed.entry(term.target).or_insert(0) += 1);
        owed.retain(|target, wanted| count(target) < *wanted);
        terms.iter().filter(|term| owed.contains_key(term.target)).cloned().collect()
    }
}
