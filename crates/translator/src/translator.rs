//! The one front door of every engine.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use tolmach_corpus::Language;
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
    #[cfg(feature = "neural")]
    Neural(Box<crate::NeuralTranslator>),
}

/// Translates lines, from any number of threads. A line's result depends on that line alone.
pub struct Translator(Inner);

impl From<PhraseTranslator> for Translator {
    fn from(translator: PhraseTranslator) -> Translator {
        Translator(Inner::Phrase(translator.into()))
    }
}

#[cfg(feature = "neural")]
impl From<crate::NeuralTranslator> for Translator {
    fn from(translator: crate::NeuralTranslator) -> Translator {
        Translator(Inner::Neural(translator.into()))
    }
}

impl Translator {
    /// A translator of a phrase model, with its weights and limits as they are now.
    pub fn new(model: &Model, input: Input) -> Result<Translator, Error> {
        Ok(PhraseTranslator::new(model, input)?.into())
    }

    /// A translator of a pack.
    pub fn of_rules(model: RuleModel, input: Input) -> Translator {
        Translator(Inner::Rules(model.into(), input))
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

    /// The best translation of a line.
    pub fn translate(&self, line: &str) -> String {
        self.translations(line, NBest::ONE, Detail::Scores).swap_remove(0).text
    }

    /// The best translations of a line, the best first. There is always at least one. Those of a pack
    /// are always distinct.
    pub fn translations(&self, line: &str, wanted: NBest, detail: Detail) -> Vec<Translation> {
        self.batch(&[line], wanted, detail).swap_remove(0)
    }

    /// The best translation of each line, on every thread.
    pub fn translate_all(&self, lines: &[impl AsRef<str> + Sync]) -> Vec<String> {
        let batch = |lines: &[_]| {
            self.batch(&Vec::from_iter(lines.iter().map(AsRef::as_ref)), NBest::ONE, Detail::Scores)
        };
        lines
            .par_chunks(self.batch_size())
            .flat_map_iter(batch)
            .map(|mut found| found.swap_remove(0).text)
            .collect()
    }

    /// How many lines are best given to [`batch`](Self::batch) at once.
    pub fn batch_size(&self) -> usize {
        match self.0 {
            #[cfg(feature = "neural")]
            Inner::Neural(_) => crate::neural::BATCH,
            _ => 1,
        }
    }

    /// The [`translations`](Self::translations) of each line, on this thread.
    pub fn batch(&self, lines: &[&str], wanted: NBest, detail: Detail) -> Vec<Vec<Translation>> {
        let mut found: Vec<Vec<Translation>> = match &self.0 {
            Inner::Phrase(own) => {
                lines.iter().map(|line| by_phrases(own, line, wanted, detail)).collect()
            }
            Inner::Rules(model, input) => {
                let (tokenized, explain) = (*input != Input::Raw, detail != Detail::Scores);
                let options = Options { most: wanted.size, tokenized, explain, ranker: None };
                lines.iter().map(|line| by_rules(model, line, options)).collect()
            }
            #[cfg(feature = "neural")]
            Inner::Neural(own) => own.translate(lines, wanted.size.max(1), detail),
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
    translator.best(&source, wanted).into_iter().map(translation).collect()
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
