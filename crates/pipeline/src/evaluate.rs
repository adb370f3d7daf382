//! Testing a model: translate a test set, and score it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::Serialize;
use tolmach_eval::{Bleu, Chrf, Score, TestSet};
use tolmach_store::{Executor, Shard, Small};
use tolmach_translator::{Input, Model, Translator};

use crate::{Error, Event, Progress, References};

const SAMPLES: usize = 3;

/// One sentence of a test set.
#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    /// The line.
    pub source: String,
    /// What the model made of it.
    pub translation: String,
    /// Its first reference.
    pub reference: String,
}

/// How a model did on one test set.
#[derive(Clone, Debug, Serialize)]
pub struct TestReport {
    /// The set's name.
    pub name: String,
    /// Its number of lines.
    pub sentences: usize,
    /// BLEU and chrF.
    pub scores: Vec<Score>,
    /// A few sentences, evenly spaced.
    pub samples: Vec<Sample>,
}

pub(crate) fn translate(
    model: &Model,
    lines: &[String],
    input: Input,
    executor: &Executor,
    progress: Progress,
) -> Result<Vec<String>, Error> {
    let (translator, done) = (Translator::new(model, input)?, AtomicUsize::new(0));
    let report = |_: &String| {
        progress(Event::Advanced {
            done: done.fetch_add(1, Relaxed) + 1,
            total: lines.len(),
            detail: "",
        })
    };
    let decode = |shard: Shard| {
        let lines = lines[shard.of(lines.len())].par_iter().with_max_len(8);
        Ok(Small(lines.map(|line| translator.translate(line)).inspect(report).collect::<Vec<_>>()))
    };
    Ok(executor.sharded("decode", decode)?.into_iter().flat_map(|shard| shard.0).collect())
}

pub(crate) fn score(
    name: &str,
    test: &References,
    output: &[String],
    bleu: Bleu,
) -> Result<TestReport, Error> {
    let scores = vec![
        TestSet::new(bleu, &test.references)?.score(output)?,
        TestSet::new(Chrf, &test.references)?.score(output)?,
    ];
    let sample = |i: usize| Sample {
        source: test.source[i].clone(),
        translation: output[i].clone(),
        reference: test.references[0][i].clone(),
    };
    let samples = (0..output.len()).step_by(output.len().div_ceil(SAMPLES)).map(sample).collect();
    Ok(TestReport { name: name.to_owned(), sentences: output.len(), scores, samples })
}
