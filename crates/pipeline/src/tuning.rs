//! Tuning: translate the dev set, add its n-best lists to those so far, optimise, and go round again.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_corpus::{Language, normalize};
use tolmach_decode::{Features, NBest};
use tolmach_eval::{MetricName, TestSet, Tokenization, accumulate};
use tolmach_store::{Executor, Shard, Small};
use tolmach_translator::{Input, Model, PhraseTranslator, Source};
use tolmach_tune::{List, Method};

use crate::report::metrics_for;
use crate::{Error, Event, Progress, References};

/// Tuning has converged when new weights gain fewer points than this on all the lists so far.
const CONVERGED: f64 = 0.05;

/// How to tune.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TuneSettings {
    /// What the weights are to be good for.
    pub metric: MetricName,
    /// How that metric splits words, if not as suits the language.
    pub tokenize: Option<Tokenization>,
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
        TuneSettings {
            metric: MetricName::Bleu,
            tokenize: None,
            method: Method::default(),
            rounds: 6,
            n_best: 100,
            beam: 30,
        }
    }
}

impl TuneSettings {
    /// References under the metric that is aimed at.
    pub(crate) fn test_set(
        &self,
        references: &[impl AsRef<[String]>],
        input: Input,
        to: &Language,
    ) -> Result<TestSet, Error> {
        // Translations of raw text are in NFC, and must be able to match references that are not.
        let normal = |line: &String| {
            if input == Input::Raw { normalize(line).into_owned() } else { line.clone() }
        };
        let references: Vec<Vec<String>> =
            references.iter().map(|lines| lines.as_ref().iter().map(normal).collect()).collect();
        let metrics = metrics_for(input, to);
        let metric = self
            .tokenize
            .map_or(metrics, |how| metrics.tokenizing(how))
            .get(self.metric, &references);
        Ok(TestSet::new(metric, &references)?)
    }

    pub(crate) fn search(&self, model: tolmach_decode::Settings) -> tolmach_decode::Settings {
        tolmach_decode::Settings { beam: self.beam, algorithm: Default::default(), ..model }
    }
}

/// The result of tuning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuned {
    /// The new weights.
    pub weights: Features,
    /// The name of the metric.
    pub metric: String,
    /// The dev set's score at the start of each round.
    pub dev_scores: Vec<f64>,
}

/// Finds weights for `model`, starting from its own. The aim is the score of the finished text, cased
/// and detokenised, which is what will be reported.
pub fn tune(
    model: &Model,
    dev: &References,
    input: Input,
    settings: &TuneSettings,
    seed: u64,
    progress: Progress,
) -> Result<Tuned, Error> {
    let mut dev = dev.clone();
    let factors = model.parts.target_factors.as_ref().or(model.parts.factors.as_ref());
    dev.strip(factors.filter(|_| input == Input::Factored));
    tune_on(model, &dev, input, settings, seed, &Executor::default(), progress)
}

/// What one round finds for one sentence.
#[derive(Serialize, Deserialize)]
struct Found {
    /// The statistics of its best translation.
    best: Vec<f64>,
    /// The features and the statistics of the translations that its list lacks.
    new: Vec<(Vec<f32>, Vec<f64>)>,
}

fn find(
    translator: &PhraseTranslator,
    source: &Source,
    list: &List,
    n_best: usize,
    statistics: impl Fn(&str) -> Vec<f64>,
) -> Found {
    let derivations = translator.search(source, NBest::distinct(n_best));
    let statistics = |derivation| statistics(&translator.text(source, derivation));
    // The penalty for unknown words is not tuned, so a candidate with more is never chosen.
    let rivals =
        derivations.iter().filter(|derivation| derivation.unknown() == derivations[0].unknown());
    let new = rivals.filter(|derivation| !list.contains(derivation.features.as_slice()));
    Found {
        best: statistics(&derivations[0]),
        new: new
            .map(|derivation| (derivation.features.as_slice().to_vec(), statistics(derivation)))
            .collect(),
    }
}

pub(crate) fn tune_on(
    model: &Model,
    dev: &References,
    input: Input,
    settings: &TuneSettings,
    seed: u64,
    executor: &Executor,
    progress: Progress,
) -> Result<Tuned, Error> {
    let references = settings.test_set(&dev.references, input, &model.to)?;
    if let (expected, found) = (dev.references[0].len(), dev.source.len())
        && expected != found
    {
        return Err(tolmach_eval::Error::Unequal { expected, found }.into());
    }
    let (metric, mut weights) = (references.metric(), model.weights.clone());
    let narrow = Model { search: settings.search(model.search), ..model.clone() };
    let mut translator = PhraseTranslator::new(&narrow, input)?.remembering();
    let sources: Vec<Source> = dev.source.par_iter().map(|line| translator.prepare(line)).collect();
    let mut lists = vec![List::new(weights.as_slice().len()); sources.len()];
    let (mut dev_scores, mut seeds) = (Vec::new(), fastrand::Rng::with_seed(seed));
    for round in 1..=settings.rounds {
        translator.set_weights(weights.clone())?;
        let decode = |shard: Shard| {
            let each = |i: usize| {
                find(&translator, &sources[i], &lists[i], settings.n_best, |text| {
                    references.statistics(i, text)
                })
            };
            Ok(Small(
                shard
                    .of(sources.len())
                    .into_par_iter()
                    .with_max_len(8)
                    .map(each)
                    .collect::<Vec<Found>>(),
            ))
        };
        let shards = executor.sharded(&format!("decode {round}"), decode)?;
        let found: Vec<Found> = shards.into_iter().flat_map(|shard| shard.0).collect();
        let mut sum = vec![0.0; metric.width()];
        found.iter().for_each(|found| accumulate(&mut sum, &found.best, 1.0));
        let score = metric.score(&sum);
        dev_scores.push(score);
        progress(Event::Advanced {
            done: round,
            total: settings.rounds,
            detail: &format!("dev {} {score:.1$}", metric.name(), metric.decimals()),
        });
        if found.iter().all(|found| found.new.is_empty()) {
            break;
        }
        lists.par_iter_mut().zip(found).for_each(|(list, found)| {
            for (features, statistics) in found.new {
                list.add(&features, || statistics);
            }
        });

        let (old, seed) = (weights.as_slice(), seeds.u64(..));
        let optimize = || Ok(Small(settings.method.optimize(&lists, metric, old, seed)));
        let Small(new) = executor.single(&format!("optimize {round}"), optimize)?;
        let gain =
            tolmach_tune::score(&lists, metric, &new) - tolmach_tune::score(&lists, metric, old);
        let has_converged = round > 1 && gain < CONVERGED;
        if !has_converged || gain >= 0.0 {
            let new = tolmach_tune::limit_step(old, &new);
            weights.as_mut_slice().copy_from_slice(&new);
        }
        if has_converged {
            break;
        }
    }
    Ok(Tuned { weights, metric: metric.name(), dev_scores })
}
