//! The stages from prepared text to a tuned model: align, phrases, language model, tune.
//!
//! The run and each of its jobs on a cluster go through this same code.

use std::path::Path;

use tolmach_align::Iteration;
use tolmach_corpus::Text;
use tolmach_decode::Tables;
use tolmach_lm::{Discounts, Domains, LanguageModel};
use tolmach_phrase::PhraseTable;
use tolmach_store::{Executor, Small, Stored, WorkError};
use tolmach_translator::Model;

use crate::evaluate::Translated;
use crate::inputs::Inputs;
use crate::linking::{Linked, disorder};
use crate::prepare::FEWEST_TO_HOLD_OUT;
use crate::slurm::{Role, SlurmError};
use crate::stages::{Key, Stages};
use crate::{Error, Event, Part, Progress, Tuned, base, evaluate, tuning};

/// With less disorder than this, the search finds the order as well by itself.
const LEAST_DISORDER: f64 = 0.15;
/// Reordering works outside the memory budget, so a source of more words has it only if asked.
const MOST_TO_REORDER: usize = 10_000_000;

/// A line for a log.
pub fn describe_iteration(iteration: &Iteration) -> String {
    let [forward, reverse] = iteration.log_likelihoods;
    format!("{}, log likelihood {forward:.0} forward and {reverse:.0} reverse", iteration.method)
}

/// A warning, if the discounts of any order could not be estimated.
pub fn describe_fallbacks(discounts: &[Discounts]) -> Option<String> {
    let orders: Vec<String> = (1..)
        .zip(discounts)
        .filter(|(_, discounts)| discounts.fallback)
        .map(|(order, _)| format!("{order}-grams"))
        .collect();
    (!orders.is_empty()).then(|| format!("the text is too small or repetitive to estimate discounts for {}; fixed discounts are used", orders.join(", ")))
}

/// A model that is not yet saved.
pub(crate) struct Built {
    pub model: Model,
    pub tuned: Option<Tuned>,
    /// Of each iteration of word alignment.
    pub log_likelihoods: Vec<[f64; 2]>,
    key: Key,
}

impl Inputs {
    pub fn build(&self, stages: &mut Stages) -> Result<Built, Error> {
        let (job, settings, progress) = (&self.job, &self.job.settings, stages.progress);
        let base = job.base.as_ref().map(base::Base::model).transpose()?;

        let mut corpus = self.corpus(stages)?;
        let mut sides = [self.side(&corpus, 0, stages)?, self.side(&corpus, 1, stages)?];
        let linked = self.link(&corpus, &sides, base.as_ref(), stages)?;
        let is_open = self.may_choose(Part::Reordering)
            && !corpus.parts.contains(&Part::Reordering)
            && corpus.bitext.source().word_count() <= MOST_TO_REORDER;
        let disorder = disorder(&linked.links);
        if is_open && disorder >= LEAST_DISORDER {
            progress(Event::Note(&format!(
                "{:.0}% of nearby words change places, so the source will be reordered",
                100.0 * disorder
            )));
            corpus.parts.insert(Part::Reordering);
            sides[0] = self.side(&corpus, 0, stages)?;
        }
        let linked = self.reorder(&corpus, &sides, linked, stages)?;
        let phrases_key = Key::of(&(linked.key, settings.phrases));
        let phrases = stages
            .run("phrases", phrases_key, |executor| self.phrases(&linked, executor, progress))?;

        let dev_key = job.dev.as_ref().map(|dev| dev.key());
        let lm_key = Key::of(&(
            corpus.fluent_key,
            &settings.lm,
            &job.domains,
            dev_key.filter(|_| job.domains.len() > 1),
        ));
        let lm =
            stages.run("lm", lm_key, |executor| self.lm(&corpus.fluent, executor, progress))?;

        let (casing, aligner) = (self.prepared.casing[0].clone(), linked.aligner.clone());
        let mut model = match base {
            Some(base) => base::extend(base, casing, phrases, lm, aligner),
            None => Model {
                casing,
                to: self.prepared.casing[1].language().clone(),
                moses_tokens: false,
                escaped: false,
                tables: Tables::new(phrases, lm),
                parts: Default::default(),
                search: settings.search,
                weights: settings.weights.clone(),
                aligner,
            },
        };
        let key = Key::of(&(
            self.add_extras(&mut model, phrases_key, (&corpus, &sides, &linked), stages)?,
            lm_key,
        ));
        let tuned = self.tune(&model, Key::of(&(key, dev_key)), stages)?;
        model.weights = tuned.as_ref().map_or(model.weights, |tuned| tuned.weights.clone());
        let key = Key::of(&(key, &model.weights, model.search));
        Ok(Built { model, tuned, log_likelihoods: linked.log_likelihoods, key })
    }

    fn phrases(
        &self,
        Linked { bitext, links, .. }: &Linked,
        executor: &Executor,
        progress: Progress,
    ) -> Result<PhraseTable, Error> {
        let report = |done, total| progress(Event::Advanced { done, total, detail: "" });
        let table =
            tolmach_phrase::build_on(bitext, links, &self.job.settings.phrases, executor, report)?;
        table.describe_fallback().inspect(|note| progress(Event::Note(note)));
        Ok(table)
    }

    fn lm(
        &self,
        fluent: &Text,
        executor: &Executor,
        progress: Progress,
    ) -> Result<LanguageModel, Error> {
        let (job, settings, budget) = (&self.job, &self.job.settings, &executor.budget);
        if let Some(own) = &self.lm {
            return Ok(if settings.lm.compact {
                own.to_compact_within(budget)?
            } else {
                own.clone()
            });
        }
        let (names, mut sizes): (Vec<&str>, Vec<usize>) =
            job.domains.iter().map(|(name, size)| (&**name, size)).unzip();
        // Any mined sentences come last, and are too few for a model of their own.
        if let Some(last) = sizes.last_mut() {
            *last += fluent.len() - self.fluent.len();
        }
        let dev_text = |lines: Vec<String>| {
            let casing = &self.prepared.casing[1];
            if settings.tokenized {
                return Text::from_tokens(&lines);
            }
            casing.apply_to_text(
                &Text::from_raw(&lines, &tolmach_corpus::Tokenizer::new(casing.language()))?,
                budget,
            )
        };
        let dev = job
            .dev
            .as_ref()
            .filter(|_| sizes.len() > 1)
            .map(|dev| dev_text(dev.references.concat()))
            .transpose()?;
        let domains = dev.as_ref().map(|dev| Domains { sizes: &sizes, dev });
        let estimate = tolmach_lm::estimate_on(fluent, &settings.lm, domains, executor)?;
        describe_fallbacks(&estimate.discounts).inspect(|note| progress(Event::Note(note)));
        if domains.is_some() {
            let named = ["all the text"].iter().chain(&names).zip(&estimate.weights);
            let weights: Vec<String> =
                named.map(|(name, weight)| format!("{weight:.2} for {name}")).collect();
            progress(Event::Note(&format!(
                "the dev set weights the language models {}",
                weights.join(", ")
            )));
        }
        Ok(estimate.model)
    }

    /// `key` is that of the tables and the dev set.
    fn tune(&self, model: &Model, key: Key, stages: &mut Stages) -> Result<Option<Tuned>, Error> {
        let (settings, progress) = (&self.job.settings, stages.progress);
        if settings.tune.rounds == 0 {
            return Ok(None);
        }
        let Some(dev) = &self.job.dev else {
            let which = if self.job.base.is_some() { "its" } else { "the default" };
            progress(Event::Note(&format!(
                "with no dev set and fewer than {FEWEST_TO_HOLD_OUT} different pairs, all are trained on and the model keeps {which} weights"
            )));
            return Ok(None);
        };
        let key = Key::of(&(
            key,
            settings.tune,
            settings.tune.search(model.search),
            &model.weights,
            settings.seed,
        ));
        let tune = |executor: &Executor| {
            tuning::tune_on(
                model,
                dev,
                settings.input(),
                &settings.tune,
                settings.seed,
                executor,
                progress,
            )
            .map(Small)
        };
        Ok(Some(stages.run_search("tune", key, tune)?.0))
    }

    /// The translation of the test set with this index.
    pub fn translate(
        &self,
        test: usize,
        built: &Built,
        stages: &mut Stages,
    ) -> Result<Vec<Translated>, Error> {
        let ((name, lines), progress) = (&self.job.tests[test], stages.progress);
        let translate = |executor: &Executor| {
            evaluate::translate(&built.model, lines, self.job.settings.input(), executor, progress)
                .map(Small)
        };
        Ok(stages
            .run_search(&format!("translate {name}"), Key::of(&(built.key, lines)), translate)?
            .0)
    }
}

/// Does one job of a run on a cluster, given the arguments that [`Slurm`](crate::Slurm) ends its command with.
pub fn run_job(inputs: &Path, step: &str, index: usize) -> Result<(), Error> {
    let (folder, inputs) = (inputs.parent().unwrap_or(Path::new("")), Inputs::open(inputs)?);
    let role = Role::Job { step: step.to_owned(), index, shards: inputs.job.shards };
    let mut stages = Stages::of_job(folder, role, &inputs.job.memory())?;
    let all = inputs.build(&mut stages).and_then(|built| {
        (0..inputs.job.tests.len())
            .try_for_each(|test| inputs.translate(test, &built, &mut stages).map(drop))
    });
    match all {
        Err(Error::Work(WorkError::Cluster(end)))
            if matches!(end.downcast_ref(), Some(SlurmError::Done)) =>
        {
            Ok(())
        }
        other => other,
    }
}
