//! Training a network: its corpora, its subwords, and checkpoints until it stops getting better.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tolmach_corpus::{Bitext, Language, Text, Truecaser};
use tolmach_eval::{Metric, TestSet};
use tolmach_neural::{Course, Direction, Examples, Shape, State, Trainer};
use tolmach_store::{Executor, Small, Stored};
use tolmach_translator::{NeuralModel, NeuralTranslator, Translator};

use crate::inputs::Inputs;
use crate::report::Checkpoint;
use crate::stages::{Key, Stages};
use crate::{CorpusReport, Error, Event, Preset, References, Settings, Training};

/// A checkpoint comes after each pass over the corpus, but within so many steps.
const CHECKPOINT_STEPS: [u64; 2] = [100, 1000];
/// The most dev sentences of all directions together.
const MOST_VALIDATED: usize = 2000;

/// The settings of the neural engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NeuralSettings {
    /// The network, and each step of its training.
    pub network: tolmach_neural::Settings,
    /// The most passes over the corpus.
    pub epochs: u64,
    /// The most minutes of training, those of earlier runs that it goes on from included.
    pub minutes: Option<f64>,
    /// Training stops after so many checkpoints that bring no better score or loss on the dev set.
    pub patience: usize,
    /// Whether each corpus is also learnt from its target to its source.
    pub both_ways: bool,
}

impl Default for NeuralSettings {
    fn default() -> Self {
        NeuralSettings {
            network: Default::default(),
            epochs: 200,
            minutes: None,
            patience: 20,
            both_ways: false,
        }
    }
}

impl NeuralSettings {
    pub(crate) fn check(&self) -> Result<(), tolmach_neural::Error> {
        if self.epochs == 0
            || self.patience == 0
            || self.minutes.is_some_and(|own| !(own > 0.0 && own < 1e9))
        {
            return Err(tolmach_neural::Error::Setting(
                "epochs, patience and the time must be more than 0",
            ));
        }
        self.network.check()
    }
}

/// The corpora of all directions.
#[derive(Default)]
struct Material {
    casing: Vec<Truecaser>,
    corpora: Vec<(Direction, Bitext)>,
    dev: Vec<(Direction, References)>,
    keys: Vec<Key>,
}

impl Material {
    fn add(&mut self, Inputs { job, prepared, .. }: &Inputs, both_ways: bool) -> Result<(), Error> {
        let is_first = self.casing.is_empty();
        let [from, to] = prepared.casing.each_ref().map(|own| {
            // The sides of a lone corpus are two languages, whatever their names.
            let known = self.casing.iter().position(|other| other.language() == own.language());
            known.filter(|_| !is_first).unwrap_or_else(|| {
                self.casing.push(own.clone());
                self.casing.len() - 1
            })
        });
        let (bitext, reverse) = (&prepared.bitext, Direction { from: to, to: from });
        self.corpora.push((Direction { from, to }, bitext.clone()));
        self.dev.extend(job.dev.clone().map(|dev| (Direction { from, to }, dev)));
        if both_ways {
            self.corpora
                .push((reverse, Bitext::new(bitext.target().clone(), bitext.source().clone())?));
            let reversed = |dev: &References| References {
                source: dev.references[0].clone(),
                references: vec![dev.source.clone()],
            };
            self.dev.extend(job.dev.as_ref().map(|dev| (reverse, reversed(dev))));
        }
        self.keys.push(Key::of(&(
            job.corpus_key,
            job.dev.as_ref().map(References::key),
            both_ways,
        )));
        let languages = self.languages();
        let is_repeated = |(at, own): (usize, &Language)| {
            languages[..at].contains(own) || *own == Language::default()
        };
        if self.corpora.len() > 1 && languages.iter().enumerate().any(is_repeated) {
            return Err(Error::UnnamedDirections);
        }
        Ok(())
    }

    fn languages(&self) -> Vec<Language> {
        self.casing.iter().map(|own| own.language().clone()).collect()
    }

    fn model(&self, network: tolmach_neural::Model) -> NeuralModel {
        NeuralModel { network, casing: self.casing.clone(), search: Default::default() }
    }
}

/// The dev sets, ready to be scored.
struct Validation<'a> {
    examples: Examples,
    sets: Vec<(Direction, Vec<&'a str>, TestSet)>,
}

fn translator(
    model: &NeuralModel,
    direction: Direction,
    settings: &Settings,
) -> Result<NeuralTranslator, Error> {
    let [from, to] = [direction.from, direction.to].map(|own| Some(model.casing[own].language()));
    Ok(NeuralTranslator::new(model.clone(), settings.input(), from, to)?)
}

impl<'a> Validation<'a> {
    fn new(
        material: &'a Material,
        course: &Course,
        model: &NeuralModel,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (most, mut sets, mut corpora) =
            (MOST_VALIDATED / material.dev.len().max(1), Vec::new(), Vec::new());
        for (direction, dev) in &material.dev {
            let first = |lines: &'a Vec<String>| &lines[..lines.len().min(most)];
            let (translator, lines) = (
                translator(model, *direction, settings)?,
                [first(&dev.source), first(&dev.references[0])],
            );
            let text = |side: usize| {
                Text::from_words(lines[side].len(), &Default::default(), |at| {
                    translator.words(&lines[side][at], side == 0)
                })
            };
            corpora.push((*direction, Bitext::new(text(0)?, text(1)?)?));
            let (references, to) = (
                Vec::from_iter(dev.references.iter().map(first)),
                model.casing[direction.to].language(),
            );
            let references = settings.tune.test_set(&references, settings.input(), to)?;
            sets.push((*direction, lines[0].iter().map(String::as_str).collect(), references));
        }
        Ok(Validation { examples: course.encode(&corpora), sets })
    }

    /// The loss, and the mean of the directions' scores. None without a dev set.
    fn measure(&self, model: &NeuralModel, settings: &Settings) -> Result<Option<[f64; 2]>, Error> {
        let mut total = 0.0;
        for (direction, lines, references) in &self.sets {
            let output =
                Translator::from(translator(model, *direction, settings)?).translate_all(lines);
            total += references.score(&output)?.score;
        }
        Ok((!self.sets.is_empty())
            .then(|| [model.network.loss(&self.examples), total / self.sets.len() as f64]))
    }
}

/// The index of the checkpoint with the best score, and of the last that brought any gain.
fn best_of(history: &[Checkpoint], metric: Option<&dyn Metric>) -> [usize; 2] {
    let best = |key: fn([f64; 2]) -> (f64, f64)| {
        let of_dev =
            |([loss, score], metric): ([f64; 2], &dyn Metric)| key([loss, metric.merit(score)]);
        let keys = history
            .iter()
            .map(|own| own.dev.zip(metric).map_or((own.steps as f64, 0.0), of_dev))
            .enumerate();
        keys.rev()
            .max_by(|a, b| a.1.partial_cmp(&b.1).unwrap_or(std::cmp::Ordering::Less))
            .map_or(0, |own| own.0)
    };
    let by_score = best(|[loss, score]| (score, -loss));
    [by_score, by_score.max(best(|[loss, _]| (-loss, 0.0)))]
}

fn clock(seconds: f64) -> String {
    match seconds.max(0.0).round() as u64 {
        own @ ..90 => format!("{own} s"),
        own @ ..5400 => format!("{} min", (own + 30) / 60),
        own => format!("{:.1} h", own as f64 / 3600.0),
    }
}

/// What a killed run goes on from: the trainer, the best model, and every checkpoint so far.
type Saved = (State, (NeuralModel, Small<Vec<Checkpoint>>));

fn learn(
    material: &Material,
    course: &Course,
    settings: &Settings,
    file: &Path,
    progress: crate::Progress,
) -> Result<(NeuralModel, Small<Vec<Checkpoint>>), Error> {
    let NeuralSettings { network, epochs, minutes, patience, .. } = &settings.neural;
    let saved = tolmach_store::verify(file).and_then(|_| Saved::open(file)).ok();
    let (state, earlier) = saved.unzip();
    let mut trainer = Trainer::new(course, network, settings.seed, state)?;
    let (mut best, Small(mut history)) =
        earlier.unwrap_or_else(|| (material.model(trainer.model()), Small(Vec::new())));
    let validation = Validation::new(material, course, &best, settings)?;
    progress(Event::Note(&match history.last() {
        Some(last) => format!("going on from step {}", last.steps),
        None => format!(
            "the network has {} parameters and {} subwords",
            best.network.parameters(),
            best.network.subwords()[0]
        ),
    }));
    if validation.sets.is_empty() {
        progress(Event::Note(
            "with no dev set, training goes on to the last epoch and keeps its weights",
        ));
    }
    let (before, start) = (history.last().map_or(0.0, |last| last.seconds), Instant::now());
    let (seconds, budget) = (
        || before + start.elapsed().as_secs_f64(),
        minutes.map_or(f64::INFINITY, |own| 60.0 * own),
    );
    let (per_epoch, metric) =
        (trainer.steps_per_epoch(), validation.sets.first().map(|set| set.2.metric()));
    let best_of = |history: &[Checkpoint]| best_of(history, metric);
    let is_over = |trainer: &Trainer| {
        trainer.position().steps > 0
            && (trainer.position().epochs >= *epochs || seconds() >= budget)
    };
    while !is_over(&trainer) && history.len() <= best_of(&history)[1] + patience {
        let (mut subwords, mut loss, mut busy) = (0, 0.0, Duration::ZERO);
        for _ in 0..per_epoch.clamp(CHECKPOINT_STEPS[0], CHECKPOINT_STEPS[1]) {
            let begun = Instant::now();
            let step = trainer.step();
            (subwords, loss, busy) = (
                subwords + step.subwords,
                loss + step.loss * step.subwords as f64,
                busy + begun.elapsed(),
            );
            if is_over(&trainer) {
                break;
            }
        }
        if !loss.is_finite() {
            return Err(Error::Diverged);
        }
        let (model, steps) = (material.model(trainer.model()), trainer.position().steps);
        let (dev, speed) =
            (validation.measure(&model, settings)?, subwords as f64 / busy.as_secs_f64());
        let own = *history.push_mut(Checkpoint {
            steps,
            seconds: seconds(),
            speed,
            loss: loss / subwords as f64,
            dev,
        });
        if best_of(&history)[0] + 1 == history.len() {
            best = model;
        }
        let saved: Saved = (trainer.state().clone(), (best.clone(), Small(history.clone())));
        saved.save(file)?;

        let left = (own.seconds * ((epochs * per_epoch) as f64 / steps as f64 - 1.0))
            .min(budget - own.seconds);
        let dev = dev.zip(metric).map_or(String::new(), |([loss, score], metric)| {
            format!(", dev loss {loss:.3}, dev {} {score:.2}", metric.name())
        });
        let detail = format!(
            "loss {:.3}{dev}, {speed:.0} subwords/s, at most {} left",
            own.loss,
            clock(left)
        );
        progress(Event::Advanced {
            done: trainer.position().epochs as usize,
            total: *epochs as usize,
            detail: &detail,
        });
    }
    Ok((best, Small(history)))
}

/// A network that has been saved.
pub(crate) struct Learnt {
    pub model: NeuralModel,
    pub corpus: CorpusReport,
    pub checkpoints: Vec<Checkpoint>,
    /// The translator of the first corpus's direction.
    pub translator: Translator,
}

impl Training {
    fn check_neural(&self) -> Result<(), Error> {
        let settings = &self.settings;
        let for_phrases = [
            (
                !self.monolingual.is_empty() || self.lm.is_some(),
                "language model or monolingual text",
            ),
            (self.links.is_some() || self.comparable.is_some(), "links or comparable text"),
            (
                self.dictionaries.len() + self.treebanks.len() + self.names.len() > 0
                    || self.pack.is_some(),
                "dictionary, treebank, names or pack",
            ),
            (
                settings.factors.len() + settings.with.len() + settings.without.len() > 0,
                "factors or parts",
            ),
            (self.base.is_some() || self.slurm.is_some(), "base model or cluster"),
        ];
        for_phrases.iter().find(|own| own.0).map_or(Ok(()), |own| Err(Error::NotForNeural(own.1)))
    }

    pub(crate) fn learn_network(&self, out: &Path, stages: &mut Stages) -> Result<Learnt, Error> {
        self.check_neural()?;
        let (mut settings, mut material) = (self.settings.clone(), Material::default());
        if settings.preset == Preset::Best && settings.neural.network == Default::default() {
            let shape = Shape {
                width: 256,
                feed_forward: 1024,
                heads: 4,
                encoder_layers: 6,
                decoder_layers: 3,
            };
            settings.neural.network = tolmach_neural::Settings {
                shape,
                subwords: 16_000,
                learning_rate: 0.002,
                ..Default::default()
            };
        }
        let settings = &settings;
        let first = self.inputs(out, Vec::new(), stages)?;
        material.add(&first, settings.neural.both_ways)?;
        for files in &self.also {
            let other = Training {
                settings: settings.clone(),
                memory: self.memory.clone(),
                ..Training::new(files.clone())
            };
            material.add(&other.inputs(out, Vec::new(), stages)?, settings.neural.both_ways)?;
        }
        let network = &settings.neural.network;
        let key = Key::of(&(&material.keys, network.subwords, settings.seed));
        let course = stages.run("subwords", key, |_| {
            Ok(Course::new(&material.languages(), &material.corpora, network, settings.seed)?)
        })?;
        // More time or epochs go on from where fewer were interrupted.
        let key = Key::of(&(key, network, settings.tune.metric, settings.tune.tokenize));
        let (file, progress) =
            (stages.folder().join(format!("checkpoint-{key}.tol")), stages.progress);
        let work = |_: &Executor| learn(&material, &course, settings, &file, progress);
        let (model, Small(checkpoints)) =
            stages.run("network", Key::of(&(key, &settings.neural)), work)?;
        stages.time("save", || Ok(model.save_folder(out)?))?;
        let _ = std::fs::remove_file(file);
        let translator = translator(&model, material.corpora[0].0, settings)?.into();
        Ok(Learnt { model, corpus: first.prepared.report, checkpoints, translator })
    }
}
