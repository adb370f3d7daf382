//! Words that a person has changed in an otherwise good translation, with any engine.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use tolmach_corpus::{Casing, Token};

use super::linked;
use crate::{Translation, Translator};

/// A correction has at most so many words on a side.
const LONGEST: usize = 3;
/// An edit is light if it has at most so many changes.
const MOST_CHANGES: usize = 2;
/// A change between words that are no longer than this is grammar, and holds for its own sentence alone.
const SHORT: usize = 3;

/// In small letters: the words of the source, and what they are not to become.
struct Correction {
    source: String,
    wrong: String,
    right: String,
}

#[derive(Default)]
pub(super) struct Corrections(Vec<Correction>);

fn bytes(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.span.start..tokens.last()?.span.end)
}

/// The bytes of each run of tokens that is `words` in small letters.
fn occurrences(translator: &Translator, side: usize, text: &str, words: &str) -> Vec<Range<usize>> {
    let small = |text| translator.languages[side].lowercase(text);
    if !small(text).contains(words) {
        return Vec::new();
    }
    let [tokens, sought] = [text, words].map(|own| translator.tokenizers[side].tokenize(own));
    tokens
        .windows(sought.len().max(1))
        .filter_map(bytes)
        .filter(|own| small(&text[own.clone()]) == words)
        .collect()
}

impl Corrections {
    pub fn add(&mut self, translator: &Translator, [source, suggested, target]: [&str; 3]) {
        let has = |side: usize, text: &str, words: &str| {
            !occurrences(translator, side, text, words).is_empty()
        };
        self.0.retain(|own| !has(0, source, &own.source) || has(1, target, &own.right));
        let [old, new] = [suggested, target].map(|own| translator.tokenizers[1].tokenize(own));
        let small =
            |side: usize, text: &str| translator.languages[side].lowercase(text).into_owned();
        let [before, after] =
            [&old, &new].map(|own| Vec::from_iter(own.iter().map(|token| small(1, &token.text))));
        let operations = capture_diff_slices(Algorithm::Myers, &before, &after);
        let changes = Vec::from_iter(
            operations.iter().map(|own| own.as_tag_tuple()).filter(|own| own.0 != DiffTag::Equal),
        );
        if changes.is_empty()
            || changes.len() > MOST_CHANGES
            || 2 * changes.iter().map(|own| own.1.len()).sum::<usize>() >= old.len()
        {
            return;
        }
        let links = translator.align(source, suggested);
        let correction = |(_, removed, added): (DiffTag, Range<usize>, Range<usize>)| {
            let (removed, added) = (&old[removed], &new[added]);
            let is_word = |token: &Token| token.text.starts_with(char::is_alphabetic);
            let is_content =
                removed.iter().chain(added).any(|token| token.text.chars().count() > SHORT)
                    || translator.languages[1].is_unspaced();
            let is_small = removed.len().max(added.len()) <= LONGEST
                && removed.iter().chain(added).all(is_word);
            let (wrong, right) =
                (bytes(removed).filter(|_| is_content && is_small)?, bytes(added)?);
            let own = small(0, &source[linked(&links, 1, &wrong)?]);
            let right =
                if right.start == 0 { small(1, &target[right]) } else { target[right].to_owned() };
            Some(Correction { source: own, wrong: small(1, &suggested[wrong]), right })
        };
        for own in changes.into_iter().filter_map(correction) {
            self.0.retain(|other| (&other.source, &other.wrong) != (&own.source, &own.wrong));
            self.0.push(own);
        }
    }

    /// Makes each correction where its source's words have become the wrong ones. The `terms` of a glossary prevail.
    pub fn apply(
        &self,
        translator: &Translator,
        source: &str,
        terms: &[Range<usize>],
        translation: &mut Translation,
    ) {
        let small = translator.languages[0].lowercase(source);
        let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        for own in self.0.iter().filter(|own| small.contains(&own.source)) {
            let sources = occurrences(translator, 0, source, &own.source);
            let right = occurrences(
                translator,
                1,
                &translation.text,
                &translator.languages[1].lowercase(&own.right),
            );
            for wrong in occurrences(translator, 1, &translation.text, &own.wrong).into_iter().rev()
            {
                let is_origin = |span: &&Range<usize>| {
                    translation
                        .links
                        .iter()
                        .any(|link| overlap(&link[0], span) && overlap(&link[1], &wrong))
                };
                let origin = sources
                    .iter()
                    .find(is_origin)
                    .filter(|span| !terms.iter().any(|term| overlap(term, span)));
                if let Some(origin) =
                    origin.filter(|_| !right.iter().any(|done| overlap(done, &wrong)))
                {
                    let mut words = [own.right.as_str().into()];
                    if wrong.start == 0 && translation.text.starts_with(char::is_uppercase) {
                        Casing::Sentence.restore(&mut words, &translator.languages[1], &[]);
                    }
                    translation.splice(wrong, &words[0], Some(origin.clone()));
                }
            }
        }
    }
}
