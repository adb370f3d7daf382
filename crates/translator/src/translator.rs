//! The one front door of every engine.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;
use tolmach_decode::{Features, NBest};
use tolmach_rules::{Level, Options, Stages};

use crate::config::{self, Engine};
use crate::{Error, Explanation, Input, Model, PhraseTranslator, RuleModel};

/// A model of any engine.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum AnyModel {
    Phrase(Box<Model>),
    Rules(Box<RuleModel>),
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
        })
    }
}

/// How much is told of how a translation was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Its score and features.
    #[default]
    Scores,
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

/// How a translation was made.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Reasons {
    Phrase(Explanation),
    Rules(RuleExplanation),
}

/// One translation of a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// Its text.
    pub text: String,
    /// The higher, the better.
    pub score: f32,
    /// What the score is made of.
    pub features: Features,
    /// If they were asked for.
    pub reasons: Option<Reasons>,
}

enum Inner {
    Phrase(Box<PhraseTranslator>),
    Rules(Box<RuleModel>, Input),
}

/// Translates lines, from any number of threads. A line's result depends on that line alone.
pub struct Translator(Inner);

impl From<PhraseTranslator> for Translator {
    fn from(translator: PhraseTranslator) -> Translator {
        Translator(Inner::Phrase(translator.into()))
    }
}

impl Translator {
    /// A translator of a phrase model, with its weights and limits as they are now.
    pub fn new(model: &Model, input: Input) -> Result<Translator, tolmach_decode::Error> {
        Ok(PhraseTranslator::new(model, input)?.into())
    }

    /// A translator of a pack.
    pub fn of_rules(model: RuleModel, input: Input) -> Translator {
        Translator(Inner::Rules(model.into(), input))
    }

    /// A translator of the model in the folder `model`, or else of the built-in one of that name.
    pub fn open(model: impl AsRef<Path>, input: Input) -> Result<Translator, Error> {
        Ok(match AnyModel::open(&model)? {
            AnyModel::Phrase(own) => Translator::new(&own, input)
                .map_err(|error| config::invalid(model.as_ref(), error))?,
            AnyModel::Rules(own) => Translator::of_rules(*own, input),
        })
    }

    /// The best translation of a line.
    pub fn translate(&self, line: &str) -> String {
        self.translations(line, NBest::ONE, Detail::Scores).swap_remove(0).text
    }

    /// The best translations of a line, the best first. There is always at least one. Those of a pack
    /// are always distinct.
    pub fn translations(&self, line: &str, wanted: NBest, detail: Detail) -> Vec<Translation> {
        match &self.0 {
            Inner::Phrase(translator) => by_phrases(translator, line, wanted, detail),
            Inner::Rules(model, input) => {
                let (tokenized, explain) = (*input != Input::Raw, detail != Detail::Scores);
                by_rules(
                    model,
                    line,
                    Options { most: wanted.size, tokenized, explain, ranker: None },
                )
            }
        }
    }
}

fn by_phrases(
    translator: &PhraseTranslator,
    line: &str,
    wanted: NBest,
    detail: Detail,
) -> Vec<Translation> {
    let source = translator.prepare(line);
    let options = if detail == Detail::Options { translator.options(&source) } else { Vec::new() };
    let translation = |derivation: tolmach_decode::Derivation| Translation {
        text: translator.text(&source, &derivation),
        reasons: (detail != Detail::Scores).then(|| {
            Reasons::Phrase(Explanation {
                options: options.clone(),
                ..translator.explain(&source, &derivation)
            })
        }),
        score: derivation.score,
        features: derivation.features,
    };
    let mut found = Vec::from_iter(translator.search(&source, wanted).into_iter().map(translation));
    if wanted.distinct {
        // Different words can become the same text when it is recased.
        let mut seen = HashSet::new();
        found.retain(|translation| seen.insert(translation.text.clone()));
    }
    found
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
        Translation { text: reading.text, score, features, reasons }
    };
    model.readings(line, options).into_iter().map(translation).collect()
}
