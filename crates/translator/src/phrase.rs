//! A line's way through a model: tokenise, truecase, search, recase, detokenise.

use std::borrow::Cow;
use std::ops::Range;

use tolmach_corpus::{
    Casing, Detokenizer, Term, Token, Tokenizer, escape, join_terms, search_pieces,
    split_long_line, split_tokens, touching, unescape,
};
use tolmach_decode::{Decoder, Derivation, Features, NBest, Offer, Offers, Stateful, Word};

use crate::learning::{GIVEN, Phrases};
use crate::rescorer::Scorer;
use crate::{Error, Model};

/// A line with more tokens than this is searched in pieces.
const LONGEST_SEARCH: usize = 250;

/// The form of the text on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// As people write it.
    Raw,
    /// Tokens between spaces, which are neither split further nor recased.
    Tokenized,
    /// The same, but source tokens have the factors of the model's corpus, as in `cats|cat|NNS`.
    Factored,
}

/// The steps of translating with a phrase model, for those who need more than a [`Translator`](crate::Translator).
pub struct PhraseTranslator {
    pub(crate) model: Model,
    pub(crate) input: Input,
    escaped: bool,
    pub(crate) longest_search: usize,
    tokenizer: Tokenizer,
    scorer: Option<Scorer>,
    pub(crate) decoder: Decoder,
    detokenizer: Detokenizer,
}

/// A line that is ready to be searched.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    pub(crate) line: &'a str,
    /// As they were written.
    pub(crate) tokens: Vec<Token<'a>>,
    /// As the model knows them, and in the order that they are searched in.
    pub(crate) words: Vec<Cow<'a, str>>,
    /// The index of the token of each word, unless they are in the same order.
    order: Vec<usize>,
    pub(crate) offers: Vec<Offer>,
    casing: Casing,
}

impl Source<'_> {
    /// The words as the model knows them, in the order that a [`Derivation`] counts them in.
    pub fn words(&self) -> &[Cow<'_, str>] {
        &self.words
    }

    /// The token of one of those words, as it was written.
    pub fn token(&self, word: usize) -> &Token<'_> {
        &self.tokens[self.place(word)]
    }

    /// Its index in the line.
    pub(crate) fn place(&self, word: usize) -> usize {
        self.order.get(word).copied().unwrap_or(word)
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether the line is blank.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }
}

impl PhraseTranslator {
    /// A translator of `model`, with its weights and limits as they are now.
    pub fn new(model: &Model, input: Input) -> Result<PhraseTranslator, Error> {
        let scorer =
            model.parts.rescorer.as_ref().map(|own| own.scorer(input, [model.from(), &model.to]));
        Ok(PhraseTranslator {
            input,
            escaped: model.escaped && input == Input::Raw,
            longest_search: LONGEST_SEARCH,
            tokenizer: model.tokenizer(),
            model: model.clone(),
            scorer: scorer.transpose()?,
            decoder: model.decoder()?,
            detokenizer: Detokenizer::new(&model.to),
        })
    }

    /// The same, but it searches each line whole, however long.
    pub fn without_splitting(self) -> PhraseTranslator {
        PhraseTranslator { longest_search: usize::MAX, ..self }
    }

    /// The same, with a decoder that is [remembering](Decoder::remembering).
    pub fn remembering(self) -> PhraseTranslator {
        PhraseTranslator { decoder: self.decoder.remembering(), ..self }
    }

    /// One that takes terms and learnt phrases as its last kind of offer, perhaps with a feature, its name and its weight.
    pub(crate) fn taking_given(
        &self,
        feature: Option<(Stateful, &str, f32)>,
    ) -> Result<PhraseTranslator, Error> {
        let mut own = PhraseTranslator::new(&self.model, self.input)?;
        let (mut tables, mut weights) =
            (own.decoder.tables().clone(), own.model.weights.clone().with(GIVEN, &[1.0]));
        tables.offers.push((GIVEN, 1));
        if let Some((_, name, weight)) = &feature {
            weights = weights.with(name, &[*weight]);
        }
        let features = Vec::from_iter(feature.map(|own| own.0));
        own.decoder = Decoder::with_features(tables, features, weights, own.model.search)?;
        Ok(PhraseTranslator { longest_search: self.longest_search, ..own })
    }

    /// Changes the weights.
    pub fn set_weights(&mut self, weights: Features) -> Result<(), tolmach_decode::Error> {
        self.decoder.set_weights(weights.clone())?;
        self.model.weights = weights;
        Ok(())
    }

    /// The best translation of a line.
    pub fn translate(&self, line: &str) -> String {
        let source = self.prepare(line);
        self.text(&source, &self.best(&source, NBest::ONE)[0])
    }

    /// Tokenises and truecases a line, and has the model's [`Parts`](crate::Parts) work on it.
    pub fn prepare<'a>(&self, line: &'a str) -> Source<'a> {
        self.prepare_with(line, &[], None)
    }

    /// The same, where each term has its translation as its only option, and learnt phrases are offered too.
    pub(crate) fn prepare_with<'a>(
        &self,
        line: &'a str,
        terms: &[Term],
        learnt: Option<&Phrases>,
    ) -> Source<'a> {
        let mut tokens: Vec<Token> = match self.input {
            Input::Raw => self.tokenizer.tokenize(line),
            Input::Tokenized | Input::Factored => split_tokens(line).collect(),
        };
        let (mut factored, terms) = (Vec::new(), join_terms(&mut tokens, terms));
        if let (Input::Factored, Some(factors)) = (self.input, &self.model.parts.factors) {
            for token in &mut tokens {
                token.text = factors.surface(factored.push_mut(&line[token.span.clone()])).into();
            }
        }
        let mut words: Vec<_> = tokens.iter().map(|token| token.text.clone()).collect();
        let casing = if self.input == Input::Raw {
            self.model.casing.apply(&mut words)
        } else {
            Casing::Lower
        };
        if self.escaped {
            words.iter_mut().for_each(|word| *word = escape(word).into_owned().into());
        }
        let mut source =
            Source { line, tokens, words, order: Vec::new(), offers: Vec::new(), casing };
        if !self.model.parts.is_empty() {
            let forms: Vec<&str> = source.words.iter().map(|word| &**word).collect();
            (source.order, source.offers) = self.model.parts.apply(
                &self.decoder.tables().phrases[0],
                self.model.casing.language(),
                &forms,
                &factored,
            );
            source.words =
                source.order.iter().map(|&at| std::mem::take(&mut source.words[at])).collect();
        }
        let kind = self.decoder.tables().offers.len().saturating_sub(1);
        if let Some(learnt) = learnt {
            source.offers.extend(learnt.offers(
                self,
                &Vec::from_iter(source.words.iter().map(|word| &**word)),
                kind,
            ));
        }
        for (token, target) in terms {
            let at = source.order.iter().position(|&own| own == token).unwrap_or(token);
            // No table has the empty word.
            source.words[at] = "".into();
            source.offers.retain(|offer| !offer.source.contains(&at));
            let (target, reordering) = (
                target.split(' ').map(str::to_owned).collect(),
                tolmach_backoff::usual_reordering(),
            );
            source.offers.push(Offer {
                source: at..at + 1,
                target,
                kind,
                reordering,
                ..Offer::default()
            });
        }
        source
    }

    /// As [`search`](Self::search), but in the order and with the scores of the model's rescorer, if it has one.
    pub fn best(&self, source: &Source, wanted: NBest) -> Vec<Derivation> {
        let Some(rescorer) = &self.model.parts.rescorer else { return self.search(source, wanted) };
        let rescore = |(mut derivation, _, values): (Derivation, String, [f32; 3])| {
            derivation.score = values
                .iter()
                .zip(rescorer.settings.weights)
                .map(|(value, weight)| value * weight)
                .sum();
            derivation
        };
        let mut found = Vec::from_iter(self.rescored(source, wanted.size).into_iter().map(rescore));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(wanted.size.max(1));
        found
    }

    /// What the rescorer chooses among, which is at least `least` if there are so many: each derivation with its
    /// text and the values that [its weights](crate::Rescoring::weights) are for.
    pub fn rescored(&self, source: &Source, least: usize) -> Vec<(Derivation, String, [f32; 3])> {
        let size = self.model.parts.rescorer.as_ref().map_or(1, |own| own.settings.n_best);
        let found = self.search(source, NBest::distinct(size.max(least).max(1)));
        let texts = Vec::from_iter(found.iter().map(|derivation| self.text(source, derivation)));
        let line = if self.input == Input::Factored {
            &*Vec::from_iter(source.tokens.iter().map(|token| &*token.text)).join(" ")
        } else {
            source.line
        };
        let scores = self.scorer.as_ref().and_then(|scorer| scorer(line, &texts));
        let scores = scores.into_iter().flatten().chain(std::iter::repeat((0.0, 0)));
        let each = found.into_iter().zip(texts).zip(scores);
        each.map(|((own, text), (log, length))| {
            let values = [own.score, log, length as f32];
            (own, text, values)
        })
        .collect()
    }

    /// The best derivations, the best first. There is always at least one.
    pub fn search(&self, source: &Source, wanted: NBest) -> Vec<Derivation> {
        let search = |piece: Range<usize>| {
            let offers = Offers { all: &source.offers, start: piece.start };
            self.decoder.decode_with(&source.words[piece], offers, wanted)
        };
        let join = |first: &Derivation, second: &Derivation, offset| {
            let mut joined = first.clone();
            joined.append(second, offset);
            joined
        };
        let pieces = split_long_line(&source.words, self.longest_search);
        search_pieces(&pieces, wanted.size.max(1), &search, |found| found.score, join)
    }

    /// The text of a derivation of `source`.
    pub fn text(&self, source: &Source, derivation: &Derivation) -> String {
        self.write(source, derivation, |_| {})
    }

    /// Also gives `place` the bytes of each word in the text.
    pub(crate) fn write(
        &self,
        source: &Source,
        derivation: &Derivation,
        mut place: impl FnMut(Range<usize>),
    ) -> String {
        let written: Vec<&str> = (0..source.len()).map(|word| &*source.token(word).text).collect();
        let spelt = self.decoder.spell_with(derivation, &written, &source.offers);
        if self.input != Input::Raw {
            let text = spelt.join(" ");
            split_tokens(&text).for_each(|token| place(token.span));
            return text;
        }
        let is_escaped = |word: &Word| self.escaped && matches!(word, Word::Target { .. });
        let spelt: Vec<Cow<str>> = spelt
            .into_iter()
            .zip(&derivation.words)
            .map(|(text, word)| if is_escaped(word) { unescape(text) } else { text.into() })
            .collect();
        let mut words = spelt.clone();
        source.casing.restore(&mut words, &self.model.to, &source.tokens);
        // What came through unchanged keeps its spacing, so that `C++` and `<b>word</b>` stay whole.
        let mut repeats = vec![None; spelt.len()];
        for phrase in &derivation.phrases {
            let mut unused = phrase.source.clone();
            for at in phrase.target.clone() {
                let found = unused.clone().find(|&word| written[word] == spelt[at]);
                unused.start = found.map_or(unused.start, |word| word + 1);
                repeats[at] = found.map(|word| source.place(word));
            }
        }
        let touches =
            |at: usize| touching(&source.tokens, repeats[at.checked_sub(1)?], repeats[at]);
        self.detokenizer.detokenize_with(&words, touches, place)
    }
}
