//! A translation with its reasons: which words became which, and what each step scored.

use std::ops::Range;

use serde::Serialize;
use tolmach_corpus::split_long_line;
use tolmach_decode::{Derivation, Features, Offers, Origin, Phrase};

use crate::{PhraseTranslator, Source};

/// A stretch of a line. Offsets count Unicode code points from 0, and `end` is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Span {
    /// The text, exactly as it stands in the line.
    pub text: String,
    /// Where it starts.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
}

/// One step of a translation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PhrasePair {
    /// The words in the original line. If the model has brought them together, this reaches from the
    /// first of them to the last.
    pub source: Span,
    /// Their indices in [`Explanation::source_tokens`], in the order that they were searched in.
    pub source_tokens: Vec<usize>,
    /// The words in the translation.
    pub target: Span,
    /// Whether it is a word that was copied for want of a translation.
    pub unknown: bool,
    /// Pairs of indices into [`Explanation::source_tokens`] and [`Explanation::target_tokens`].
    pub links: Vec<[usize; 2]>,
    /// What it adds to the features, given the phrases before it.
    pub features: Features,
}

/// What the search had to choose from for some words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpanOptions {
    /// Their indices in [`Explanation::source_tokens`].
    pub source_tokens: Vec<usize>,
    /// The best few translations, each with its score out of context.
    pub translations: Vec<(String, f32)>,
}

/// A translation and how it was made.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    /// The original line.
    pub source: String,
    /// Its translation.
    pub translation: String,
    /// The model's score.
    pub score: f32,
    /// The values of the features.
    pub features: Features,
    /// The tokens of the line.
    pub source_tokens: Vec<Span>,
    /// The tokens of the translation.
    pub target_tokens: Vec<Span>,
    /// The phrases, in the order of the translation.
    pub phrases: Vec<PhrasePair>,
    /// Empty unless they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<SpanOptions>,
}

/// A line and the bytes of its tokens.
struct Tokens<'a> {
    line: &'a str,
    bytes: Vec<Range<usize>>,
    character_starts: Vec<usize>,
}

impl<'a> Tokens<'a> {
    fn new(line: &'a str, bytes: Vec<Range<usize>>) -> Self {
        Tokens { line, bytes, character_starts: line.char_indices().map(|(at, _)| at).collect() }
    }

    fn span(&self, tokens: &Range<usize>) -> Span {
        let covered = self.bytes.get(tokens.clone()).unwrap_or_default();
        let bytes =
            covered.first().zip(covered.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let characters = |byte: usize| self.character_starts.partition_point(|&start| start < byte);
        Span {
            text: self.line[bytes.clone()].to_owned(),
            start: characters(bytes.start),
            end: characters(bytes.end),
        }
    }

    fn each(&self) -> Vec<Span> {
        (0..self.bytes.len()).map(|i| self.span(&(i..i + 1))).collect()
    }
}

impl PhraseTranslator {
    /// The best few options of each span of `source` that has any.
    pub fn options(&self, source: &Source) -> Vec<SpanOptions> {
        const SHOWN: usize = 5;
        let of_piece = |piece: Range<usize>| {
            let offers = Offers { all: &source.offers, start: piece.start };
            let spans = self.decoder.best_options(&source.words[piece.clone()], offers, SHOWN);
            spans.into_iter().map(move |(span, translations)| SpanOptions {
                source_tokens: span.map(|word| source.place(piece.start + word)).collect(),
                translations,
            })
        };
        split_long_line(&source.words, self.longest_search).into_iter().flat_map(of_piece).collect()
    }

    /// The links of a phrase, as indices of the tokens of the line and of its translation.
    pub(crate) fn links(&self, source: &Source, phrase: &Phrase) -> Vec<[usize; 2]> {
        let words = source.words[phrase.source.clone()].iter().map(|word| &**word);
        let entry = |Origin { table, entry }| {
            self.decoder
                .tables()
                .phrases
                .get(table as usize)?
                .lookup_words(words)
                .nth(entry as usize)
        };
        let inside: Vec<[usize; 2]> = match phrase.origin.and_then(entry) {
            Some(entry) => entry
                .links()
                .iter()
                .map(|link| [link.source as usize, link.target as usize])
                .collect(),
            // What no table has is linked as a whole.
            None => (0..phrase.source.len())
                .flat_map(|i| (0..phrase.target.len()).map(move |j| [i, j]))
                .collect(),
        };
        inside
            .into_iter()
            .map(|[i, j]| [source.place(phrase.source.start + i), phrase.target.start + j])
            .collect()
    }

    /// A derivation of `source` in terms of the two texts.
    pub fn explain(&self, source: &Source, derivation: &Derivation) -> Explanation {
        let mut placed = Vec::new();
        let translation = self.write(source, derivation, |bytes| placed.push(bytes));
        let from = Tokens::new(
            source.line,
            source.tokens.iter().map(|token| token.span.clone()).collect(),
        );
        let to = Tokens::new(&translation, placed);
        let pair = |(phrase, features): (&Phrase, Features)| {
            let tokens: Vec<usize> = phrase.source.clone().map(|word| source.place(word)).collect();
            let covered = tokens
                .iter()
                .min()
                .zip(tokens.iter().max())
                .map_or(0..0, |(&first, last)| first..last + 1);
            PhrasePair {
                source: from.span(&covered),
                target: to.span(&phrase.target),
                unknown: phrase.origin.is_none(),
                links: self.links(source, phrase),
                features,
                source_tokens: tokens,
            }
        };
        Explanation {
            source: source.line.to_owned(),
            score: derivation.score,
            features: derivation.features.clone(),
            source_tokens: from.each(),
            target_tokens: to.each(),
            phrases: derivation
                .phrases
                .iter()
                .zip(derivation.phrase_features())
                .map(pair)
                .collect(),
            translation,
            options: Vec::new(),
        }
    }
}
