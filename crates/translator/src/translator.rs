//! The one front door of every engine.

use std::collections::HashSet;
use std::path::Path;

use crate::{Glossary, Learnt, Source};
use rayon::prelude::*;
use serde::Serialize;
use tolmach_corpus::{Language, Term, Tokenizer};
use tolmach_decode::{Features, NBest};
use tolmach_documents::{Link, marks};
use tolmach_memory::Memory;
use tolmach_rules::{Level, Options, Stages};

use crate::config::{self, Engine};
use crate::{Error, Explanation, Input, Model, PhraseTranslator, RuleModel};

/// A model of any engine.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum AnyModel {
    Phrase(Box<Model>),
    Rules(Box<RuleModel>),
    #[cfg(feature = "neural")]
    Neural(Box<crate::NeuralModel>),
}

impl AnyModel {
    /// The engine of the model in the folder `model`, or else of the built-in one of that name.
    pub fn engine(model: &Path) -> Result<Engine, Error> {
        config::built_in(model).map_or_else(|| config::engine(model), |_| Ok(Engine::Rules))
    }

    /// Opens it.
    pub fn open(model: impl AsRef<Path>) -> Result<AnyModel, Error> {
        Ok(match AnyModel::engine(model.as_ref())? {
            Engine::Phrase => AnyModel::Phrase(Model::open(model)?.into()),
            Engine::Rules => AnyModel::Rules(RuleModel::open(model, &[])?.into()),
            #[cfg(feature = "neural")]
            Engine::Neural => AnyModel::Neural(crate::NeuralModel::open_folder(model)?.into()),
            #[cfg(not(feature = "neural"))]
            Engine::Neural => return Err(Error::WithoutNeural),
        })
    }
}

/// How much is told of how a translation was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Its score and features.
    #[default]
    Scores,
    /// Also which words became which.
    Links,
    /// Also its [`Reasons`].
    Reasons,
    /// The same, with all that a phrase model had to choose from.
    Options,
}

/// How a pack translated a line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleExplanation {
    /// The original line.
    pub source: String,
    /// Its translation.
    pub translation: String,
    /// The model's score.
    pub score: f32,
    /// The values of the features.
    pub features: Features,
    /// How much of a parse its worst sentence got.
    pub level: Level,
    /// The five stages of each sentence.
    pub sentences: Vec<Stages>,
}

/// Where a network looked while it translated one sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attention {
    /// The tokens of the sentence.
    pub source_tokens: Vec<String>,
    /// Those of its translation.
    pub target_tokens: Vec<String>,
    /// For each of those, the share of each source token. A row adds up to 1.
    pub attention: Vec<Vec<f32>>,
}

/// How a network translated a line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NeuralExplanation {
    /// The original line.
    pub source: String,
    /// Its translation.
    pub translation: String,
    /// The model's score.
    pub score: f32,
    /// The values of the features.
    pub features: Features,
    /// The language that the line was taken to be in.
    pub from: Language,
    /// The attention of each sentence.
    pub sentences: Vec<Attention>,
}

/// How a translation was made.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Reasons {
    Phrase(Explanation),
    Rules(RuleExplanation),
    Neural(NeuralExplanation),
    /// It is an exact match of the translation memory.
    Memory {
        source: String,
        translation: String,
        percent: u8,
    },
}

/// One translation of a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// Its text.
    pub text: String,
    /// The higher, the better.
    pub score: f32,
    /// What the score is made of.
    pub features: Features,
    /// If they were asked for.
    pub reasons: Option<Reasons>,
    /// The bytes of each word of the line and of a word that translates it, from [`Detail::Links`] on.
    pub links: Vec<Link>,
    /// The same of each phrase.
    pub phrases: Vec<Link>,
}

impl Translation {
    /// Neighbours that translate the same words, as phrases.
    pub(crate) fn joined(links: &[Link]) -> Vec<Link> {
        let mut links = links.to_vec();
        links.sort_by_key(|link| link[1].start);
        links.dedup_by(|later, first| {
            let is_same = later[0] == first[0] || later[1].start < first[1].end;
            if is_same {
                *first = [0, 1].map(|side| {
                    first[side].start.min(later[side].start)..first[side].end.max(later[side].end)
                });
            }
            is_same
        });
        links
    }
}

enum Inner {
    Phrase(Box<PhraseTranslator>),
    Rules(Box<RuleModel>),
    #[cfg(feature = "neural")]
    Neural(Box<crate::NeuralTranslator>),
}

/// Translates lines, from any number of threads. A line's result depends on that line alone.
pub struct Translator {
    engine: Inner,
    pub(crate) input: Input,
    pub(crate) languages: [Language; 2],
    pub(crate) tokenizers: [Tokenizer; 2],
    glossary: Option<Glossary>,
    pub(crate) memory: Option<Memory>,
}

impl From<PhraseTranslator> for Translator {
    fn from(own: PhraseTranslator) -> Translator {
        Translator::of(
            own.input,
            [own.model.from().clone(), own.model.to.clone()],
            Inner::Phrase(own.into()),
        )
    }
}

#[cfg(feature = "neural")]
impl From<crate::NeuralTranslator> for Translator {
    fn from(own: crate::NeuralTranslator) -> Translator {
        Translator::of(own.input, own.languages(), Inner::Neural(own.into()))
    }
}

impl Translator {
    fn of(input: Input, languages: [Language; 2], engine: Inner) -> Translator {
        let tokenizers = languages.each_ref().map(Tokenizer::new);
        Translator { engine, input, languages, tokenizers, glossary: None, memory: None }
    }

    /// A translator of a phrase model, with its weights and limits as they are now.
    pub fn new(model: &Model, input: Input) -> Result<Translator, Error> {
        Ok(PhraseTranslator::new(model, input)?.into())
    }

    /// A translator of a pack.
    pub fn of_rules(model: RuleModel, input: Input) -> Translator {
        Translator::of(
            input,
            [model.pack.from().clone(), model.pack.to().clone()],
            Inner::Rules(model.into()),
        )
    }

    /// A translator of the model in the folder `model`, or else of the built-in one of that name.
    pub fn open(model: impl AsRef<Path>, input: Input) -> Result<Translator, Error> {
        Ok(match AnyModel::open(&model)? {
            AnyModel::Phrase(own) => Translator::new(&own, input)?,
            AnyModel::Rules(own) => Translator::of_rules(*own, input),
            #[cfg(feature = "neural")]
            AnyModel::Neural(own) => crate::NeuralTranslator::new(*own, input, None, None)?.into(),
        })
    }

    /// A translator of raw text for each pair of languages that a model has.
    pub fn open_each(model: impl AsRef<Path>) -> Result<Vec<Translator>, Error> {
        #[cfg(feature = "neural")]
        if AnyModel::engine(model.as_ref())? == Engine::Neural {
            let own = crate::NeuralModel::open_folder(model)?;
            let pairs = own
                .side(0)
                .into_iter()
                .flat_map(|from| own.side(1).into_iter().map(move |to| [from, to]));
            let translator = |pair: [usize; 2]| {
                let [from, to] = pair.map(|index| Some(own.casing[index].language()));
                Ok(crate::NeuralTranslator::new(own.clone(), Input::Raw, from, to)?.into())
            };
            return pairs.filter(|pair| pair[0] != pair[1]).map(translator).collect();
        }
        Ok(vec![Translator::open(model, Input::Raw)?])
    }

    /// The same, but each translation has the terms of a glossary.
    pub fn with_glossary(mut self, glossary: Glossary) -> Result<Translator, Error> {
        if let Inner::Phrase(own) = &mut self.engine {
            **own = own.taking_given(None)?;
        }
        Ok(Translator { glossary: Some(glossary), ..self })
    }

    /// The same, but an exact match wins over the engine.
    pub fn with_memory(self, memory: Memory) -> Translator {
        Translator { memory: Some(memory), ..self }
    }

    /// Its source and its target. A source that is chosen line by line is `und`.
    pub fn languages(&self) -> &[Language; 2] {
        &self.languages
    }

    /// Its translation memory.
    pub fn memory(&self) -> Option<&Memory> {
        self.memory.as_ref()
    }

    /// The terms of its glossary that a line has.
    pub fn terms(&self, line: &str) -> Vec<Term<'_>> {
        self.glossary.as_ref().map_or(Vec::new(), |own| own.find(line))
    }

    pub(crate) fn phrases(&self) -> Option<&PhraseTranslator> {
        if let Inner::Phrase(own) = &self.engine { Some(own) } else { None }
    }

    /// Whether a word would only break up the phrases around it.
    pub(crate) fn stumbles_over(&self, word: &str) -> bool {
        self.phrases().is_some_and(|own| {
            own.model.tables.phrases.iter().all(|table| table.source_words().id(word).is_none())
        })
    }

    /// The best translation of a line.
    pub fn translate(&self, line: &str) -> String {
        self.translate_lines(&[line]).swap_remove(0)
    }

    /// The best translations of a line, the best first. There is always at least one. Those of a pack
    /// are always distinct.
    pub fn translations(&self, line: &str, wanted: NBest, detail: Detail) -> Vec<Translation> {
        self.batch(&[line], wanted, detail).swap_remove(0)
    }

    /// The best translation of each line, on every thread.
    pub fn translate_all(&self, lines: &[impl AsRef<str> + Sync]) -> Vec<String> {
        let batch =
            |lines: &[_]| self.translate_lines(&Vec::from_iter(lines.iter().map(AsRef::as_ref)));
        lines.par_chunks(self.batch_size()).flat_map_iter(batch).collect()
    }

    /// How many lines are best given to [`batch`](Self::batch) at once.
    pub fn batch_size(&self) -> usize {
        match self.engine {
            #[cfg(feature = "neural")]
            Inner::Neural(_) => crate::neural::BATCH,
            _ => 1,
        }
    }

    /// The [`translations`](Self::translations) of each line, on this thread. Tags and placeholders are words like any other.
    pub fn batch(&self, lines: &[&str], wanted: NBest, detail: Detail) -> Vec<Vec<Translation>> {
        self.guided(lines, lines, wanted, detail, None)
    }

    pub(crate) fn exact<'a>(&'a self, line: &str, learnt: Option<&'a Learnt>) -> Option<&'a str> {
        let mut memories = learnt.map(|own| &own.memory).into_iter().chain(&self.memory);
        memories.find_map(|own| own.exact(line).or_else(|| own.exact(&marks::plain(line))))
    }

    /// With the memory and the glossary. The engine is given `shown`, which is `lines` with some words blanked.
    pub(crate) fn guided(
        &self,
        lines: &[&str],
        shown: &[&str],
        wanted: NBest,
        detail: Detail,
        learnt: Option<&Learnt>,
    ) -> Vec<Vec<Translation>> {
        let exact = Vec::from_iter(lines.iter().map(|line| self.exact(line, learnt)));
        let is_needed =
            |&at: &usize| exact[at].is_none() || wanted.size > 1 || detail >= Detail::Reasons;
        let (mut open, mut found) =
            (Vec::from_iter((0..lines.len()).filter(is_needed)), vec![Vec::new(); lines.len()]);
        // A term that the engine gets right by itself fits its sentence best, so only the others are forced.
        let (terms, mut forced) = (
            Vec::from_iter(shown.iter().map(|line| self.terms(line))),
            vec![Vec::new(); lines.len()],
        );
        for round in 0..3 {
            let (some, given): (Vec<&str>, Vec<_>) =
                open.iter().map(|&at| (shown[at], forced[at].clone())).unzip();
            open.iter()
                .zip(self.search(&some, &given, wanted, detail, learnt))
                .for_each(|(&at, own)| found[at] = own);
            let Some(glossary) = &self.glossary else { break };
            open.retain(|&at| {
                let missing = Vec::from_iter(
                    found[at]
                        .iter()
                        .flat_map(|own: &Translation| glossary.missing(&terms[at], &own.text)),
                );
                let is_due = missing.iter().any(|term| !forced[at].contains(term));
                forced[at] = terms[at]
                    .iter()
                    .filter(|term| round > 0 || missing.contains(term))
                    .cloned()
                    .collect();
                is_due
            });
        }
        for ((line, own), text) in lines.iter().zip(&mut found).zip(exact) {
            let Some(text) = text else { continue };
            let links = if detail == Detail::Scores { Vec::new() } else { self.align(line, text) };
            let reasons = (detail >= Detail::Reasons).then(|| Reasons::Memory {
                source: (*line).to_owned(),
                translation: text.to_owned(),
                percent: 100,
            });
            own.insert(
                0,
                Translation {
                    text: text.to_owned(),
                    reasons,
                    phrases: Translation::joined(&links),
                    links,
                    ..Default::default()
                },
            );
            own.truncate(wanted.size.max(1));
        }
        found
    }

    /// The engine's own translations, with some terms forced in each line.
    pub(crate) fn search(
        &self,
        lines: &[&str],
        terms: &[Vec<Term>],
        wanted: NBest,
        detail: Detail,
        learnt: Option<&Learnt>,
    ) -> Vec<Vec<Translation>> {
        let each = lines.iter().zip(terms);
        let mut found: Vec<Vec<Translation>> = match &self.engine {
            Inner::Phrase(own) => {
                let learnt = learnt.map(|own| &own.phrases);
                let adapted = learnt.and_then(|learnt| learnt.adapt(own));
                let (own, learnt) = adapted.as_ref().map_or((&**own, None), |own| (own, learnt));
                each.map(|(line, terms)| {
                    by_phrases(own, &own.prepare_with(line, terms, learnt), wanted, detail)
                })
                .collect()
            }
            Inner::Rules(model) => {
                let (tokenized, explain, link) =
                    (self.input != Input::Raw, detail >= Detail::Reasons, detail != Detail::Scores);
                each.map(|(line, terms)| {
                    by_rules(
                        model,
                        line,
                        Options {
                            most: wanted.size,
                            tokenized,
                            explain,
                            link,
                            terms,
                            ranker: None,
                        },
                    )
                })
                .collect()
            }
            #[cfg(feature = "neural")]
            Inner::Neural(own) => own.translate(lines, terms, wanted.size.max(1), detail),
        };
        // Different words can become the same text when it is recased.
        for own in found.iter_mut().filter(|_| wanted.distinct) {
            let mut seen = HashSet::new();
            own.retain(|translation| seen.insert(translation.text.clone()));
        }
        found
    }
}

fn by_phrases(
    translator: &PhraseTranslator,
    source: &Source,
    wanted: NBest,
    detail: Detail,
) -> Vec<Translation> {
    let options = if detail == Detail::Options { translator.options(source) } else { Vec::new() };
    let translation = |derivation: tolmach_decode::Derivation| {
        let (mut placed, mut links, mut phrases) = (Vec::new(), Vec::new(), Vec::new());
        let text = translator.write(source, &derivation, |bytes| placed.push(bytes));
        for phrase in derivation.phrases.iter().filter(|_| detail != Detail::Scores) {
            let bytes = |[from, to]: [usize; 2]| {
                Some([source.tokens.get(from)?.span.clone(), placed.get(to)?.clone()])
            };
            links.extend(translator.links(source, phrase).into_iter().filter_map(bytes));
            let places = || phrase.source.clone().map(|word| source.place(word));
            let ends = [
                places().min().zip(phrase.target.clone().next()),
                places().max().zip(phrase.target.clone().last()),
            ];
            if let [Some(first), Some(last)] = ends.map(|own| bytes(own?.into())) {
                phrases.push([0, 1].map(|side| first[side].start..last[side].end));
            }
        }
        let reasons = (detail >= Detail::Reasons).then(|| {
            Reasons::Phrase(Explanation {
                options: options.clone(),
                ..translator.explain(source, &derivation)
            })
        });
        Translation {
            text,
            reasons,
            links,
            phrases,
            score: derivation.score,
            features: derivation.features,
        }
    };
    translator.best(source, wanted).into_iter().map(translation).collect()
}

fn by_rules(model: &RuleModel, line: &str, options: Options) -> Vec<Translation> {
    let translation = |reading: tolmach_rules::Translation| {
        let (score, values) = (reading.score(), [[-reading.cost as f32], [reading.ranking]]);
        let names = if model.lm.is_some() { &["rules", "lm"][..] } else { &["rules"] };
        let features =
            Features::new(names.iter().copied().zip(values.iter().map(|value| &value[..])));
        let reasons = options.explain.then(|| {
            Reasons::Rules(RuleExplanation {
                source: line.to_owned(),
                translation: reading.text.clone(),
                score,
                features: features.clone(),
                level: reading.level,
                sentences: reading.sentences,
            })
        });
        Translation {
            text: reading.text,
            score,
            features,
            reasons,
            phrases: Translation::joined(&reading.links),
            links: reading.links,
        }
    };
    model.readings(line, options).into_iter().map(translation).collect()
}
