//! The stages before alignment that only some runs have: surface forms, mined pairs, classes and factors.

use std::collections::BTreeSet;

use tolmach_analysis::{Analyzer, Annotated, Annotator, Induced, Sentence};
use tolmach_corpus::{Bitext, Text};
use tolmach_store::Executor;

use crate::inputs::Inputs;
use crate::stages::{Key, Stages};
use crate::{Error, Part};

/// No more sentences than this teach an analyser the factors that a corpus came with.
const MOST_TO_IMITATE: usize = 10_000;
const SIDES: [&str; 2] = ["source", "target"];

/// The text that the tables are made from.
pub(crate) struct Corpus {
    pub bitext: Bitext,
    pub key: Key,
    /// For the language models.
    pub fluent: Text,
    pub fluent_key: Key,
    /// The job's, and any that the corpus is found to call for.
    pub parts: BTreeSet<Part>,
}

/// One side of it with its factors.
pub(crate) struct Factored {
    pub annotator: Annotator,
    pub text: Annotated,
    pub key: Key,
}

/// What the parts of a model need to know of one side.
#[derive(Default)]
pub(crate) struct Side {
    pub induced: Option<(Induced, Key)>,
    pub factored: Option<Factored>,
}

fn side_of(bitext: &Bitext, side: usize) -> &Text {
    [bitext.source(), bitext.target()][side]
}

impl Inputs {
    /// The prepared corpus without any factors that it came with, and with any mined pairs.
    pub(crate) fn corpus(&self, stages: &mut Stages) -> Result<Corpus, Error> {
        let (job, settings) = (&self.job, &self.job.settings);
        let Inputs { prepared, fluent, knowledge, .. } = self;
        let mut corpus = Corpus {
            bitext: prepared.bitext.clone(),
            key: job.corpus_key,
            fluent: fluent.clone(),
            fluent_key: job.fluent_key,
            parts: job.parts.clone(),
        };
        if !settings.factors.is_empty() {
            (corpus.key, corpus.fluent_key) = [corpus.key, corpus.fluent_key]
                .map(|key| Key::of(&(key, &settings.factors)))
                .into();
            (corpus.bitext, corpus.fluent) =
                stages.run("factors", corpus.fluent_key, |executor| self.surfaces(executor))?;
        }
        if let Some(texts) = &knowledge.comparable {
            self.add_mined(&mut corpus, texts, stages)?;
        }
        Ok(corpus)
    }

    fn surfaces(&self, Executor { budget, .. }: &Executor) -> Result<(Bitext, Text), Error> {
        let settings = &self.job.settings;
        let strip =
            |side: usize, text: &Text| text.map(budget, |token| settings.surface(side, token));
        let side = |side: usize| {
            let text = side_of(&self.prepared.bitext, side);
            let mut tokens = text.vocabulary().iter();
            match settings.factors_of(side).and_then(|factors| {
                Some((factors, tokens.find(|token| factors.read(token).is_none())?))
            }) {
                Some((factors, token)) => Err(Error::Factors {
                    side: SIDES[side],
                    token: token.to_owned(),
                    factors: factors.clone(),
                }),
                None => Ok(strip(side, text)?),
            }
        };
        Ok((Bitext::new(side(0)?, side(1)?)?, strip(1, &self.fluent)?))
    }

    /// An analyser of the factors that a side came with, so that plain text can be given them too.
    fn imitate(&self, side: usize) -> Option<Analyzer> {
        let (factors, text) =
            (self.job.settings.factors_of(side)?, side_of(&self.prepared.bitext, side));
        let sentence = |index: usize| Sentence {
            words: text.spell(index).into_iter().filter_map(|token| factors.read(token)).collect(),
            ..Sentence::default()
        };
        let sample = (0..text.len()).step_by(text.len().div_ceil(MOST_TO_IMITATE).max(1));
        Analyzer::train(&sample.map(sentence).collect::<Vec<_>>()).ok()
    }

    /// Induces and annotates what the run's parts need of one side.
    pub(crate) fn side(
        &self,
        corpus: &Corpus,
        side: usize,
        stages: &mut Stages,
    ) -> Result<Side, Error> {
        let (settings, knowledge, has) =
            (&self.job.settings, &self.knowledge, |part| corpus.parts.contains(&part));
        let (text, name, factors) =
            (side_of(&corpus.bitext, side), SIDES[side], settings.factors_of(side));
        let needs_factors = has(Part::Lemmas)
            || has(Part::LemmaLinks)
            || has([Part::Reordering, Part::TagLm][side]);
        let mut analyzer = knowledge.analyzers[side].clone();
        if needs_factors && analyzer.is_none() && factors.is_some() {
            analyzer =
                stages.run(&format!("{name} tagger"), corpus.key, |_| Ok(self.imitate(side)))?;
        }

        let mut found = Side::default();
        if has([Part::Reordering, Part::ClassLm][side]) || needs_factors && analyzer.is_none() {
            let (all, text_key) = [(text, corpus.key), (&corpus.fluent, corpus.fluent_key)][side];
            let key = Key::of(&(text_key, settings.classes, knowledge.keys.dictionary));
            let listed = knowledge
                .dictionary
                .entries()
                .flat_map(|entry| entry[side].split_ascii_whitespace());
            let induce = |_: &Executor| Ok(Induced::train(all, listed, settings.classes));
            found.induced = Some((stages.run(&format!("{name} classes"), key, induce)?, key));
        }
        let induced = || {
            found.induced.clone().map(|(induced, key)| (Annotator::Induced(induced.into()), key))
        };
        let trained = analyzer
            .map(|analyzer| (Annotator::Trained(analyzer.into()), knowledge.keys.analyzers[side]));
        if let Some((annotator, key)) = trained.or_else(induced).filter(|_| needs_factors) {
            let (parses, tokens) =
                (side == 0 && has(Part::Reordering), side_of(&self.prepared.bitext, side));
            let annotate = |_: &Executor| {
                Ok(Annotated::new(text, |index, forms| {
                    let mut words = annotator.analyze(forms, parses);
                    if let Some(factors) = factors.filter(|_| index < tokens.len()) {
                        words
                            .iter_mut()
                            .zip(tokens.spell(index))
                            .for_each(|(word, token)| factors.impose(token, word));
                    }
                    words
                }))
            };
            let key = Key::of(&(corpus.key, key, parses));
            let text = stages.run(&format!("{name} analysis"), key, annotate)?;
            found.factored = Some(Factored { annotator, text, key });
        }
        Ok(found)
    }
}
