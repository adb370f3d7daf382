//! Tuning the weights with which a network rescores a phrase model's translations.

use rayon::prelude::*;
use tolmach_translator::{Input, Model, PhraseTranslator};
use tolmach_tune::{List, Method};

use crate::{Error, References, TuneSettings};

/// Tunes the weights of the model's rescorer, if it has one. Gives the dev set's score without it and with it.
pub fn tune_rescorer(
    model: &mut Model,
    dev: &References,
    input: Input,
    settings: &TuneSettings,
    seed: u64,
) -> Result<Option<[f64; 2]>, Error> {
    let (translator, references) = (
        PhraseTranslator::new(model, input)?,
        settings.test_set(&dev.references, input, &model.to)?,
    );
    let Some(rescorer) = &mut model.parts.rescorer else { return Ok(None) };
    let list = |(index, line): (usize, &String)| {
        let mut list = List::new(rescorer.settings.weights.len());
        for (_, text, values) in translator.rescored(&translator.prepare(line), 1) {
            list.add(&values, || references.statistics(index, &text));
        }
        list
    };
    let (lists, metric): (Vec<List>, _) =
        (dev.source.par_iter().enumerate().map(list).collect(), references.metric());
    // With three weights, a search along lines finds the best.
    let weights = Method::Mert.optimize(&lists, metric, &rescorer.settings.weights, seed);
    rescorer.settings.weights.copy_from_slice(&weights);
    Ok(Some([&[1.0, 0.0, 0.0], &weights[..]].map(|own| tolmach_tune::score(&lists, metric, own))))
}
