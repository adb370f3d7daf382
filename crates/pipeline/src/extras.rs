//! The stages that add tables and features to a plain model.

use std::collections::BTreeMap;

use tolmach_analysis::{Annotated, TransliterationError, Transliterator};
use tolmach_backoff::{DICTIONARY_WEIGHT, Lemmas, Sides};
use tolmach_corpus::{Classes, Text, distinct_scripts};
use tolmach_decode::Features;
use tolmach_joint::Joint;
use tolmach_lm::LanguageModel;
use tolmach_store::{Executor, Stored};
use tolmach_translator::Model;

use crate::factoring::{Corpus, Side};
use crate::inputs::Inputs;
use crate::linking::Linked;
use crate::stages::{Key, Stages};
use crate::{Error, Event, Part, Progress};

/// Unless transliteration is asked for, a corpus must show it this often.
const FEWEST_MINED: usize = 200;
/// The weight that tuning starts from.
const CLASS_LM_WEIGHT: f32 = 0.2;
const JOINT_WEIGHTS: [f32; tolmach_joint::VALUES] = [0.2, 0.1, 0.3];

/// The tag that each word mostly has.
fn usual_tags(text: &Annotated) -> Classes {
    let (counts, forms) = (text.forms().counts(), text.forms());
    let mut tags: BTreeMap<String, BTreeMap<String, u32>> = BTreeMap::new();
    for index in 0..forms.len() {
        for (word, &id) in text.sentence(index).iter().zip(forms.sentence(index)) {
            let stand_in = (counts[id as usize] == 1).then(|| Classes::stand_in(word.form));
            for key in stand_in.into_iter().chain([word.form.to_owned()]) {
                *tags.entry(key).or_default().entry(word.cell().replace(' ', "/")).or_default() +=
                    1;
            }
        }
    }
    Classes::new(tags.iter().filter_map(|(word, tags)| {
        Some((&**word, &**tags.iter().max_by_key(|&(_, count)| count)?.0))
    }))
}

fn class_lm(
    classes: Classes,
    text: &Text,
    executor: &Executor,
) -> Result<(Classes, LanguageModel), Error> {
    let text = text.map(&executor.budget, |word| classes.of(word))?;
    let lm = tolmach_lm::estimate_on(&text, &Default::default(), None, executor)?.model;
    Ok((classes, lm))
}

/// Gives a new feature the weights to start from, unless the settings have some.
fn start_with(model: &mut Model, name: &str, weights: &[f32]) {
    if model.weights[name].is_empty() {
        model.weights = model.weights.clone().with(name, weights);
    }
}

impl Inputs {
    fn transliterator(
        &self,
        linked: &Linked,
        is_wanted: bool,
        progress: Progress,
    ) -> Result<Option<Transliterator>, Error> {
        let candidates = tolmach_backoff::WordPairs::new(&linked.bitext, &linked.links);
        let list: Vec<[&str; 2]> = self.knowledge.names.entries().collect();
        match Transliterator::train(&list, &candidates.pairs) {
            Ok(trained) if is_wanted || trained.pairs() >= FEWEST_MINED.max(candidates.copied) => {
                progress(Event::Note(&format!(
                    "unknown words will be transliterated, as {} pairs of words show",
                    trained.pairs()
                )));
                Ok(Some(trained))
            }
            Err(TransliterationError::NoPairs) if is_wanted => {
                progress(Event::Note(
                    "the corpus shows no transliteration, so unknown words will be copied",
                ));
                Ok(None)
            }
            Ok(_) | Err(TransliterationError::NoPairs) => Ok(None),
            Err(other) => Err(other.into()),
        }
    }

    /// Adds to `model` what the run's parts call for. `key` is that of its tables, as is the result.
    pub(crate) fn add_extras(
        &self,
        model: &mut Model,
        key: Key,
        (corpus, sides, linked): (&Corpus, &[Side; 2], &Linked),
        stages: &mut Stages,
    ) -> Result<Key, Error> {
        let (job, knowledge, progress) = (&self.job, &self.knowledge, stages.progress);
        let (has, mut keys) = (|part| corpus.parts.contains(&part), vec![key]);
        let mut keep = |key: Key| *keys.push_mut(key);
        if knowledge.dictionary.entries().len() > 0 {
            let build = |_: &Executor| {
                Ok(tolmach_backoff::dictionary_table(
                    &knowledge.dictionary,
                    &linked.bitext,
                    &linked.links,
                ))
            };
            let weights = [&model.weights["translation"], &[DICTIONARY_WEIGHT]].concat();
            start_with(model, &Features::name("translation", model.tables.phrases.len()), &weights);
            model.tables.phrases.push(stages.run("dictionary", keep(linked.key), build)?);
        }
        if job.base.is_some() {
            return Ok(Key::of(&keys));
        }

        let classes = sides[1].induced.as_ref().filter(|_| has(Part::ClassLm));
        if let Some((induced, key)) = classes {
            let build =
                |executor: &Executor| class_lm(induced.classes().clone(), &corpus.fluent, executor);
            model.tables.class_lms.push(stages.run("class lm", keep(*key), build)?);
        }
        if let Some(target) = sides[1].factored.as_ref().filter(|_| has(Part::TagLm)) {
            let build =
                |executor: &Executor| class_lm(usual_tags(&target.text), &corpus.fluent, executor);
            model.tables.class_lms.push(stages.run(
                "tag lm",
                keep(Key::of(&(target.key, corpus.fluent_key))),
                build,
            )?);
        }
        (0..model.tables.class_lms.len()).for_each(|index| {
            start_with(model, &Features::name("class_lm", index), &[CLASS_LM_WEIGHT])
        });

        if has(Part::Joint) {
            let settings = job.settings.joint();
            let report = |done, total| progress(Event::Advanced { done, total, detail: "" });
            let train =
                |_: &Executor| Ok(Joint::train(&linked.bitext, &linked.links, &settings, report));
            let key = keep(Key::of(&(linked.key, job.settings.preset, settings.seed)));
            model.tables.joint = Some(stages.run("joint", key, train)?);
            start_with(model, "joint", &JOINT_WEIGHTS);
        }

        let parts = &mut model.parts;
        if let (Some(source), Some(target), true) =
            (&sides[0].factored, &sides[1].factored, has(Part::Lemmas))
        {
            let both = Sides {
                texts: [&source.text, &target.text],
                annotators: [&source.annotator, &target.annotator],
            };
            let train = |_: &Executor| {
                Ok(Lemmas::train(both, &linked.original_links, &knowledge.dictionary))
            };
            parts.lemmas = Some(stages.run(
                "lemmas",
                keep(Key::of(&(linked.key, source.key, target.key))),
                train,
            )?);
        }
        let may_be_useful = || {
            self.may_choose(Part::Names)
                && distinct_scripts([linked.bitext.source(), linked.bitext.target()]).is_some()
        };
        if has(Part::Names) || may_be_useful() {
            let key = keep(Key::of(&(linked.key, knowledge.keys.names, has(Part::Names))));
            parts.names = stages
                .run("names", key, |_| self.transliterator(linked, has(Part::Names), progress))?;
        }
        if has(Part::Paraphrases) {
            let pivot = |_: &Executor| Ok(tolmach_backoff::paraphrases(&model.tables.phrases));
            parts.paraphrases = Some(stages.run("paraphrases", keep(key), pivot)?);
        }
        let shows_compounds =
            || tolmach_backoff::has_compounds(&model.tables.phrases[0], model.casing.language());
        parts.compounds =
            has(Part::Compounds) || self.may_choose(Part::Compounds) && shows_compounds();
        keep(Key::of(&parts.compounds));
        parts.pack = knowledge.pack.clone().inspect(|pack| {
            keep(Key::of(&pack.table().checksum()));
        });
        parts.factors = job.settings.factors_of(0).cloned();
        parts.target_factors = job.settings.factors.get(1).cloned();
        parts.reorderer = linked.reorderer.clone();
        let needs_factors = parts.reorderer.is_some() || parts.lemmas.is_some();
        parts.annotator = sides[0]
            .factored
            .as_ref()
            .filter(|_| needs_factors)
            .map(|source| source.annotator.clone());
        model
            .parts
            .features()
            .into_iter()
            .for_each(|(name, weights)| start_with(model, name, weights));
        Ok(Key::of(&(keys, &corpus.parts)))
    }
}
