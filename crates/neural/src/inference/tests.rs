//! Translation's network against training's, which has no cache and no 8-bit weights.

use tolmach_corpus::Bitext;

use super::Precision;
use super::decoder::{Decoder, Output, Row, log_total};
use crate::lexicon::tag;
use crate::{Course, Direction, Examples, Model, Settings, Shape, Trainer};

const SOURCES: [&str; 2] = ["le chat noir dort sous la table du jardin", "un chien"];
const TARGETS: [&str; 2] =
    ["the black cat sleeps under the garden table", "a dog in the black garden sleeps"];

/// The mean loss of all pairs of a source and a target: by steps, and as training works it out.
fn losses(precision: Precision) -> [f64; 2] {
    let shape =
        Shape { width: 96, feed_forward: 80, heads: 2, encoder_layers: 2, decoder_layers: 2 };
    let (settings, direction) =
        (Settings { shape, ..Settings::default() }, Direction { from: 0, to: 1 });
    let corpus = [(direction, Bitext::from_tokens(&SOURCES, &TARGETS).unwrap())];
    let course =
        Course::new(&["fr".parse().unwrap(), "en".parse().unwrap()], &corpus, &settings, 1)
            .unwrap();
    let mut trainer = Trainer::new(&course, &settings, 1, None).unwrap();
    (0..100).for_each(|_| _ = trainer.step());
    let model: Model = trainer.model();

    let words = |line: &'static str| Vec::from_iter(line.split(' '));
    let sources = SOURCES.map(|line| model.lexicon.source(&words(line), 1));
    let targets = TARGETS
        .map(|line| [vec![tag(1)], model.lexicon.target(&words(line), &[], &sources[0])].concat());
    let output = Output::new(&model, (0..model.lexicon.outputs as u32).collect(), precision);
    let (mut decoder, mut total, mut scores) =
        (Decoder::new(&model, &sources, precision), 0.0, Vec::new());
    // A source, a target, and the pair's row in the last step.
    let mut pairs = vec![[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]];
    let examples = Examples::new(&Vec::from_iter(
        pairs.iter().map(|own| [sources[own[0]].ids.clone(), targets[own[1]].clone()]),
    ));
    for at in 0.. {
        // Rows change places and end at different times, as in a beam.
        pairs.retain(|own| at + 1 < targets[own[1]].len());
        pairs.reverse();
        if pairs.is_empty() {
            break;
        }
        decoder.step(&Vec::from_iter(pairs.iter().map(|&[sentence, target, parent]| Row {
            sentence,
            parent,
            id: targets[target][at],
        })));
        for (row, own) in pairs.iter_mut().enumerate() {
            let scores = decoder.scores(row..row + 1, &output, &mut scores);
            total += f64::from(log_total(scores) - scores[targets[own[1]][at + 1] as usize]);
            own[2] = row;
        }
    }
    [total / examples.subwords() as f64, model.loss(&examples)]
}

#[test]
fn cached_decoding_agrees_with_uncached() {
    let [cached, uncached] = losses(Precision::Float);
    assert!(uncached > 0.5 && (cached - uncached).abs() < 1e-5, "{cached} and {uncached}");
}

#[test]
fn eight_bits_are_close_to_the_training_model() {
    let [rounded, exact] = losses(Precision::Int8);
    assert!(rounded != exact && (rounded - exact).abs() < 0.01, "{rounded} and {exact}");
}
