//! Aligning documents several times over, each time with what the time before has taught.

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::Text;
use tolmach_store::{Executor, Rows};

use super::anchors::{self, Clues};
use super::band::Band;
use super::judges::{Judges, baseline, spans};
use super::lattice::Step;
use super::length::{LengthModel, Lengths};
use super::prior::Prior;
use super::{SentenceMethod, Spans};
use crate::backoff::Trainer;
use crate::corpus::Corpus;
use crate::forms::Sides;
use crate::scorer::Scorer;
use crate::spelling::Spelling;
use crate::{Knowledge, Settings, TrainError};

const PASSES: usize = 3;
/// Beads with this confidence are learnt from.
const SURE: f32 = 0.8;
/// Iterations of EM for the words of those beads.
const ITERATIONS: usize = 2;
/// Words are learnt from at most this many beads. A corpus that has them needs only two passes.
const MOST_BEADS: usize = 10_000;
/// A run of beads with this confidence holds the next pass in place.
const FIXED: f32 = 0.8;
/// How far from such a run, and from an anchor, a pass searches.
const MARGIN: usize = 2;
const ANCHOR_MARGIN: usize = 4;

/// The path through each document. No sentence of `texts` is empty.
pub(super) fn align(
    texts: Sides<&Text>,
    documents: &[Spans],
    method: SentenceMethod,
    knowledge: Knowledge,
    mut report: impl FnMut(usize, usize),
) -> Result<Vec<Vec<Step>>, TrainError> {
    let lengths = texts.map(|text| {
        Lengths::new(text.characters().into_iter().map(|count| count as f32).collect())
    });

    let mut corpus = Corpus::new(texts);
    let has_words = method != SentenceMethod::Length;
    let saved =
        knowledge.aligner.filter(|_| has_words).map(|aligner| Scorer::of_saved(aligner, texts));
    let trainer = (has_words && saved.is_none())
        .then(|| knowledge.trainer(&corpus, &Settings::default()))
        .transpose()?;

    let mut bands = first_bands(texts, &lengths, documents, has_words);
    let mut paths: Vec<Vec<Step>> = Vec::new();
    let passes = if texts[0].len() > MOST_BEADS { 2 } else { PASSES };
    for pass in 0..passes {
        let beads = documents.iter().zip(&paths).flat_map(|(document, path)| {
            path.iter().map(move |step| (spans(document, step.to, step.shape), step))
        });
        corpus.further = beads
            .filter(|(_, step)| step.confidence >= SURE && !step.shape.contains(&0))
            .map(|(bead, _)| bead)
            .collect();
        let stride = corpus.len().div_ceil(MOST_BEADS).max(1);
        corpus.further = corpus.further.into_iter().step_by(stride).collect();
        let mut taught_by = vec![None; texts[0].len()];
        corpus
            .further
            .iter()
            .enumerate()
            .for_each(|(pair, bead)| taught_by[bead[0].clone()].fill(Some(pair)));
        let learn = |trainer: &Trainer| -> Result<Scorer, TrainError> {
            let learnt = if pass > 0 && method == SentenceMethod::Both {
                trainer.train(&corpus, ITERATIONS, &Executor::default(), |_| {})?
            } else {
                trainer.untrained()
            };
            Ok(Scorer::of_learnt(trainer, learnt, texts))
        };
        let learnt = trainer.as_ref().map(learn).transpose()?;
        // Lengths alone narrow the first band, which is wide, at a tenth of the cost.
        let words = saved
            .as_ref()
            .or(learnt.as_ref())
            .filter(|_| pass > 0 || method == SentenceMethod::Dictionary);
        let judges = Judges {
            prior: Prior::new(&paths),
            length: (method != SentenceMethod::Dictionary)
                .then(|| LengthModel::new(&lengths, &corpus.further)),
            words,
            taught_by,
            baseline: words.filter(|_| pass > 0).map(baseline),
        };
        paths = documents
            .par_iter()
            .zip(&bands)
            .with_max_len(1)
            .map(|(document, band)| judges.align(document, band))
            .collect();
        bands = documents
            .iter()
            .zip(&paths)
            .map(|(document, path)| next_band(document, path))
            .collect();
        report(pass + 1, passes);
    }
    Ok(paths)
}

/// The band around the runs of sure beads, which is free to take any way from one run to the next.
fn next_band(document: &Spans, path: &[Step]) -> Band {
    let is_sure = |step: &Step| step.confidence > FIXED && !step.shape.contains(&0);
    let fixed =
        path.array_windows::<3>().filter(|run| run.iter().all(is_sure)).map(|run| run[1].to);
    Band::around(fixed, document.each_ref().map(Range::len), MARGIN)
}

/// The band around each document's anchors.
fn first_bands(
    texts: Sides<&Text>,
    lengths: &Sides<Lengths>,
    documents: &[Spans],
    has_words: bool,
) -> Vec<Band> {
    let keys = texts.map(|text| {
        let keys: Vec<u64> =
            text.vocabulary().iter().map(|word| Spelling::of(word).key()).collect();
        Rows::new(
            text.sentences()
                .map(|words| words.iter().filter(|_| has_words).map(|&word| keys[word as usize])),
        )
    });
    let clues = [0, 1].map(|side| Clues { keys: &keys[side], lengths: &lengths[side].each });
    let band = |document: &Spans| {
        let anchors = anchors::find(&clues, document)
            .into_iter()
            .map(|anchor| [0, 1].map(|side| anchor[side] - document[side].start));
        Band::around(anchors, document.each_ref().map(Range::len), ANCHOR_MARGIN)
    };
    documents.par_iter().map(band).collect()
}
