//! Testing a model: translate a test set, and see how that went.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_decode::NBest;
use tolmach_eval::Score;
use tolmach_store::{Executor, Shard, Small};
use tolmach_translator::{Detail, Input, Model, PhrasePair, PhraseTranslator, Reasons, Translator};

use crate::{Error, Event, Progress, References};

const SAMPLES: usize = 3;
const UNKNOWN_WORDS: usize = 40;

/// One step of a sample's translation.
#[derive(Clone, Debug, Serialize)]
pub struct SamplePhrase {
    /// Its place among the phrases in the source's order, from 1.
    pub place: usize,
    /// Its words in the source.
    pub source: String,
    /// Its words in the translation.
    pub target: String,
    /// Whether it was copied for want of a translation.
    pub unknown: bool,
}

/// One sentence of a test set.
#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    /// The line.
    pub source: String,
    /// What the model made of it.
    pub translation: String,
    /// Its first reference.
    pub reference: String,
    /// How, in the order of the translation.
    pub phrases: Vec<SamplePhrase>,
}

/// How a model did on one test set.
#[derive(Clone, Debug, Serialize)]
pub struct TestReport {
    /// The set's name.
    pub name: String,
    /// Its number of lines.
    pub sentences: usize,
    /// Each metric's, with its interval and, for a variant, its p-value against the first system.
    pub scores: Vec<Score>,
    /// The number of tokens in the source.
    pub tokens: usize,
    /// How many were copied for want of a translation.
    pub unknown: usize,
    /// The most frequent of those, with their counts.
    pub unknown_words: Vec<(String, usize)>,
    /// A few sentences, evenly spaced.
    pub samples: Vec<Sample>,
}

/// What became of one line.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Translated {
    pub text: String,
    pub tokens: usize,
    pub unknown: Vec<String>,
}

pub(crate) fn translate(
    model: &Model,
    lines: &[String],
    input: Input,
    executor: &Executor,
    progress: Progress,
) -> Result<Vec<Translated>, Error> {
    let (translator, done) = (PhraseTranslator::new(model, input)?, AtomicUsize::new(0));
    let translate = |line: &String| {
        let source = translator.prepare(line);
        let best = &translator.best(&source, NBest::ONE)[0];
        let copied = best.phrases.iter().filter(|phrase| phrase.origin.is_none());
        let unknown = copied.map(|phrase| source.token(phrase.source.start));
        progress(Event::Advanced {
            done: done.fetch_add(1, Relaxed) + 1,
            total: lines.len(),
            detail: "",
        });
        Translated {
            text: translator.text(&source, best),
            tokens: source.len(),
            unknown: unknown.map(|token| token.text.to_string()).collect(),
        }
    };
    let decode = |shard: Shard| {
        let lines = lines[shard.of(lines.len())].par_iter().with_max_len(8);
        Ok(Small(lines.map(translate).collect::<Vec<_>>()))
    };
    Ok(executor.sharded("decode", decode)?.into_iter().flat_map(|shard| shard.0).collect())
}

fn sample(translator: &Translator, line: &str, reference: &str) -> Sample {
    let best = translator.translations(line, NBest::ONE, Detail::Reasons).swap_remove(0);
    let pairs =
        if let Some(Reasons::Phrase(own)) = best.reasons { own.phrases } else { Vec::new() };
    let phrase = |pair: &PhrasePair| SamplePhrase {
        place: pairs.iter().filter(|other| other.source.start <= pair.source.start).count(),
        source: pair.source.text.clone(),
        target: pair.target.text.clone(),
        unknown: pair.unknown,
    };
    Sample {
        phrases: pairs.iter().map(phrase).collect(),
        source: line.to_owned(),
        translation: best.text,
        reference: reference.to_owned(),
    }
}

impl TestReport {
    /// Without scores, which wait for the other systems.
    pub(crate) fn new(
        name: &str,
        test: &References,
        output: &[Translated],
        translator: &Translator,
    ) -> TestReport {
        let mut counts = BTreeMap::new();
        for word in output.iter().flat_map(|line| &line.unknown) {
            *counts.entry(word.clone()).or_insert(0) += 1;
        }
        let unknown = counts.values().sum();
        let mut unknown_words = Vec::from_iter(counts);
        unknown_words.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        unknown_words.truncate(UNKNOWN_WORDS);
        let sampled = (0..output.len()).step_by(output.len().div_ceil(SAMPLES).max(1));
        TestReport {
            name: name.to_owned(),
            sentences: output.len(),
            scores: Vec::new(),
            tokens: output.iter().map(|line| line.tokens).sum(),
            unknown,
            unknown_words,
            samples: sampled
                .map(|i| sample(translator, &test.source[i], &test.references[0][i]))
                .collect(),
        }
    }
}
