//! From a translation's words to its text.

use std::borrow::Cow;
use std::ops::Range;

use tolmach_corpus::{Casing, touching};

use crate::analysis::Words;
use crate::{Pack, Word};

/// Gives a word that a rule added, such as an article, the untranslated token just before its phrase.
fn adopt(origins: &mut [Option<Range<usize>>], tokens: usize) {
    const REACH: usize = 4;
    let mut is_used = vec![false; if origins.is_empty() { 0 } else { tokens }];
    origins.iter().flatten().for_each(|own| is_used[own.clone()].fill(true));
    for at in (1..origins.len()).rev() {
        if let (None, Some(next)) = (&origins[at - 1], &origins[at]) {
            let free = (0..next.start).rev().take(REACH).find(|&token| !is_used[token]);
            origins[at - 1] = free.inspect(|&own| is_used[own] = true).map(|own| own..own + 1);
        }
    }
}

impl Pack {
    pub(crate) fn write(
        &self,
        words: &[Word],
        source: &Words,
        mut links: Option<&mut Vec<[Range<usize>; 2]>>,
    ) -> String {
        let tokens = &source.tokens;
        let repeats =
            |word: &Word| word.source.as_ref().filter(|_| word.is_copied).map(|own| own.start);
        let (mut texts, mut repeated) =
            (Vec::<Cow<str>>::with_capacity(words.len() + 1), Vec::new());
        let mut origins = Vec::new();
        for word in words {
            // The stop of an abbreviation or an ordinal ends its sentence too.
            if word.text == "."
                && texts.last().is_some_and(|last| last.len() > 1 && last.ends_with('.'))
            {
                continue;
            }
            let mut text = [word.text.as_str().into()];
            // An address or a placeholder keeps its case, with its suffix as without.
            let is_code =
                |at: usize| tokens[at].text.contains(|c: char| !c.is_alphabetic() && c != '-');
            match source.casing {
                _ if repeats(word).is_some_and(is_code) => {}
                Casing::Upper => Casing::Upper.restore(&mut text, self.to(), &[]),
                _ if word.takes_capital => Casing::Sentence.restore(&mut text, self.to(), &[]),
                _ => {}
            }
            texts.extend(text);
            repeated.push(repeats(word));
            origins.extend(links.is_some().then(|| word.source.clone()));
        }
        // The source's last stop may have gone with an abbreviation: `in the U.S.`
        if tokens.len() > 1
            && tokens.last().is_some_and(|last| last.text.ends_with('.'))
            && texts.last().is_some_and(|last| last.ends_with(char::is_alphanumeric))
        {
            texts.push(".".into());
            repeated.push(None);
        }
        let touches = |at: usize| touching(tokens, repeated[at.checked_sub(1)?], repeated[at]);
        adopt(&mut origins, tokens.len());
        let mut origins = origins.into_iter();
        self.0.detokenizer.detokenize_with(&texts, touches, |bytes| {
            if let Some((links, Some(own))) = links.as_mut().zip(origins.next()) {
                links.extend(
                    tokens.get(own).and_then(|own| {
                        Some([own.first()?.span.start..own.last()?.span.end, bytes])
                    }),
                );
            }
        })
    }
}
