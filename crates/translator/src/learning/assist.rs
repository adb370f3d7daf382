//! What a person is offered for one segment: a translation, other words for a phrase, and a way to go on.

use tolmach_corpus::Token;
use tolmach_decode::NBest;
use tolmach_documents::{Lifted, Link, marks};

use super::{Learnt, linked};
use crate::{Detail, Translation, Translator};

/// So many alternatives are offered for a phrase.
const ALTERNATIVES: usize = 8;
/// A completion is sought among so many translations of a phrase model, or of another.
const CANDIDATES: [usize; 2] = [60, 8];

/// The machine's translation of a segment, with the others that it thought of.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// With the segment's marks.
    pub text: String,
    lifted: Lifted,
    /// The best first.
    candidates: Vec<Translation>,
}

impl Suggestion {
    /// The source and the translation as the bytes of [`links`](Self::links) and [`phrases`](Self::phrases) count them.
    pub fn sides(&self) -> [&str; 2] {
        [&self.lifted.text, &self.candidates[0].text]
    }

    /// Between words.
    pub fn links(&self) -> &[Link] {
        &self.candidates[0].links
    }

    /// Between phrases.
    pub fn phrases(&self) -> &[Link] {
        &self.candidates[0].phrases
    }
}

impl Translator {
    /// The best translation of a segment with its marks, given what has been learnt.
    pub fn translate_adapted(&self, learnt: &Learnt, segment: &str) -> String {
        self.suggest_among(learnt, segment, 1).text
    }

    /// The same, with what is needed for alternatives and completions.
    pub fn suggest(&self, learnt: &Learnt, segment: &str) -> Suggestion {
        self.suggest_among(learnt, segment, CANDIDATES[usize::from(self.phrases().is_none())])
    }

    fn suggest_among(&self, learnt: &Learnt, segment: &str, most: usize) -> Suggestion {
        let lifted = Lifted::new(segment);
        let candidates = self.adapted(learnt, &lifted, most);
        Suggestion {
            text: lifted.restore(&candidates[0].text, &candidates[0].links),
            lifted,
            candidates,
        }
    }

    /// Other words for one of a suggestion's phrases, each with the whole translation that it gives.
    pub fn alternatives(&self, suggestion: &Suggestion, phrase: usize) -> Vec<[String; 2]> {
        let Some([source, target]) = suggestion.phrases().get(phrase).cloned() else {
            return Vec::new();
        };
        let [line, best] = suggestion.sides();
        let in_context = suggestion.candidates.iter().filter_map(|own| {
            let span = linked(&own.phrases, 0, &source)
                .filter(|span| linked(&own.phrases, 1, span).as_ref() == Some(&source))?;
            Some(own.text[span].to_owned())
        });
        let alone = self
            .batch(&[&line[source.clone()]], NBest::distinct(2 * ALTERNATIVES), Detail::Scores)
            .swap_remove(0);
        let (mut seen, mut found) = (vec![best[target.clone()].to_lowercase()], Vec::new());
        let marks_of = |text: &str| Vec::from_iter(marks::find(text).map(|own| own.1));
        for words in in_context.chain(alone.into_iter().map(|own| own.text)) {
            if !seen.contains(&words.to_lowercase())
                && !words.is_empty()
                && marks_of(&words) == marks_of(&best[target.clone()])
                && found.len() < ALTERNATIVES
            {
                let mut own = suggestion.candidates[0].clone();
                own.splice(target.clone(), &words, Some(source.clone()));
                seen.push(words.to_lowercase());
                found.push([words, suggestion.lifted.restore(&own.text, &own.links)]);
            }
        }
        found
    }

    /// What may follow `typed`: the rest of the translation whose beginning is most like it (Koehn 2009).
    pub fn complete(&self, suggestion: &Suggestion, typed: &str) -> String {
        let (tokenizer, small) =
            (&self.tokenizers[1], |text: &str| self.languages[1].lowercase(text).into_owned());
        let mut words = tokenizer.tokenize(typed);
        let partial = words.pop_if(|last| {
            last.span.end == typed.len() && last.text.ends_with(char::is_alphanumeric)
        });
        let (words, partial) = (
            Vec::from_iter(words.iter().map(|own| small(&own.text))),
            partial.map(|own| &typed[own.span]),
        );
        let rest_of = |text: &str, token: &Token, partial: &str| {
            let end = token.span.start + partial.len();
            text.get(token.span.start..end)
                .is_some_and(|own| small(own) == small(partial))
                .then_some(end)
        };
        let mut best = (usize::MAX, String::new());
        for candidate in &suggestion.candidates {
            let text = suggestion.lifted.restore(&candidate.text, &candidate.links);
            let tokens = tokenizer.tokenize(&text);
            // The cost of making each beginning of it into what was typed. A change is the cheapest edit.
            let mut costs = Vec::from_iter((0..=tokens.len()).map(|count| 3 * count));
            let own = Vec::from_iter(tokens.iter().map(|token| small(&token.text)));
            for word in &words {
                let mut diagonal = std::mem::replace(&mut costs[0], usize::MAX);
                costs[0] = diagonal + 3;
                for at in 1..costs.len() {
                    let cost = (diagonal + 2 * usize::from(own[at - 1] != *word))
                        .min(costs[at].min(costs[at - 1]) + 3);
                    diagonal = std::mem::replace(&mut costs[at], cost);
                }
            }
            for (at, &cost) in costs.iter().enumerate() {
                let (cost, start) = match (partial, tokens.get(at)) {
                    (None, token) => (
                        cost,
                        token.map_or(text.len(), |own| {
                            if typed.ends_with(' ') || at == 0 {
                                own.span.start
                            } else {
                                tokens[at - 1].span.end
                            }
                        }),
                    ),
                    (Some(partial), Some(token)) => rest_of(&text, token, partial)
                        .map_or((cost + 4, token.span.end), |end| (cost, end)),
                    (Some(_), None) => (cost + 5, text.len()),
                };
                if cost < best.0 {
                    best = (cost, text[start..].to_owned());
                }
            }
        }
        // No mark comes twice.
        let used = Vec::from_iter(marks::find(typed).map(|own| own.1));
        marks::map(&best.1, str::to_owned, |mark| {
            if used.contains(&mark) { String::new() } else { mark.to_string() }
        })
    }
}
