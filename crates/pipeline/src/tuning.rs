//! Tuning: translate the dev set, add its n-best lists to those so far, optimise, and go round again.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_corpus::{BitextError, BitextFiles, Language, normalize, read_parallel};
use tolmach_decode::{Features, NBest};
use tolmach_eval::{Bleu, TestSet, Tokenization};
use tolmach_translator::{Input, Model, Translator};
use tolmach_tune::{List, Method};

use crate::stages::Key;
use crate::{Error, Event, Progress};

/// Source lines with one or more translations of each.
#[derive(Clone, Debug)]
pub struct References {
    /// The lines to translate.
    pub source: Vec<String>,
    /// Each is a translation of all the lines.
    pub references: Vec<Vec<String>>,
}

impl References {
    /// Reads a source file and its reference files, or one file that holds both sides.
    pub fn read(paths: &[PathBuf]) -> Result<References, BitextError> {
        let owned = |lines: Vec<&str>| lines.into_iter().map(str::to_owned).collect::<Vec<_>>();
        let mut columns: Vec<Vec<String>> = match BitextFiles::from_paths(paths) {
            Some(files) => files.read()?.sides().map(owned).into(),
            None => read_parallel(
                &paths.iter().map(PathBuf::as_path).collect::<Vec<&Path>>(),
                paths.len(),
            )?
            .iter()
            .map(|file| owned(file.to_vec()))
            .collect(),
        };
        let references = columns.split_off(columns.len().min(1));
        Ok(References { source: columns.pop().unwrap_or_default(), references })
    }

    pub(crate) fn select(
        sides: &[Vec<&str>; 2],
        pairs: impl Iterator<Item = usize>,
    ) -> Option<References> {
        let (source, target): (Vec<String>, _) =
            pairs.map(|pair| (sides[0][pair].to_owned(), sides[1][pair].to_owned())).unzip();
        (!source.is_empty()).then(|| References { source, references: vec![target] })
    }

    pub(crate) fn key(&self) -> Key {
        Key::of(&(&self.source, &self.references))
    }
}

/// BLEU as it is reported for this form of text.
pub(crate) fn bleu(input: Input, language: &Language) -> Bleu {
    let raw = if language.is_unspaced() { Tokenization::Char } else { Tokenization::V13a };
    Bleu { tokenization: if input == Input::Raw { raw } else { Tokenization::None } }
}

/// How to tune.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TuneSettings {
    /// The optimiser.
    pub method: Method,
    /// The most times that the dev set is translated. With 0, there is no tuning.
    pub rounds: usize,
    /// How many translations of each sentence a round adds.
    pub n_best: usize,
    /// The beam while tuning.
    pub beam: usize,
}

impl Default for TuneSettings {
    fn default() -> Self {
        TuneSettings { method: Method::default(), rounds: 6, n_best: 100, beam: 30 }
    }
}

impl TuneSettings {
    pub(crate) fn search(&self, model: tolmach_decode::Settings) -> tolmach_decode::Settings {
        tolmach_decode::Settings { beam: self.beam, algorithm: Default::default(), ..model }
    }
}

/// The result of tuning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuned {
    /// The new weights.
    pub weights: Features,
    /// The dev set's BLEU at the start of each round.
    pub dev_bleu: Vec<f64>,
}

/// Finds weights for `model`, starting from its own. The aim is the BLEU of the finished text, cased
/// and detokenised, which is what will be reported.
pub fn tune(
    model: &Model,
    dev: &References,
    input: Input,
    settings: &TuneSettings,
    seed: u64,
    progress: Progress,
) -> Result<Tuned, Error> {
    // Translations of raw text are in NFC, and must be able to match references that are not.
    let normal = |line: &String| {
        if input == Input::Raw { normalize(line).into_owned() } else { line.clone() }
    };
    let references: Vec<Vec<String>> =
        dev.references.iter().map(|lines| lines.iter().map(normal).collect()).collect();
    let references = TestSet::new(bleu(input, &model.to), &references)?;
    let mut model = Model { search: settings.search(model.search), ..model.clone() };
    let mut lists = vec![List::new(model.weights.as_slice().len()); dev.references[0].len()];
    let mut dev_bleu = Vec::new();
    let mut seeds = fastrand::Rng::with_seed(seed);
    for round in 1..=settings.rounds {
        let translator = Translator::new(&model, input)?;
        let translate = |(sentence, (line, list)): (usize, (&String, &mut List))| {
            let source = translator.prepare(line);
            let derivations = translator.search(&source, NBest::distinct(settings.n_best));
            // The penalty for unknown words is not tuned, so a candidate with more is never chosen.
            let rivals = derivations
                .iter()
                .filter(|derivation| derivation.unknown() == derivations[0].unknown());
            let before = list.len();
            for derivation in rivals {
                list.add(derivation.features.as_slice(), || {
                    references.statistics(sentence, &translator.text(&source, derivation))
                });
            }
            (translator.text(&source, &derivations[0]), list.len() - before)
        };
        let (best, added): (Vec<String>, Vec<usize>) = dev
            .source
            .par_iter()
            .zip(&mut lists)
            .enumerate()
            .with_max_len(8)
            .map(translate)
            .unzip();
        let score = references.score(&best)?.score;
        dev_bleu.push(score);
        progress(Event::Advanced {
            done: round,
            total: settings.rounds,
            detail: &format!("dev BLEU {score:.2}"),
        });
        if added.iter().all(|&added| added == 0) {
            break;
        }
        let weights = settings.method.optimize(
            &lists,
            references.metric(),
            model.weights.as_slice(),
            seeds.u64(..),
        );
        model.weights.as_mut_slice().copy_from_slice(&weights);
    }
    Ok(Tuned { weights: model.weights, dev_bleu })
}
