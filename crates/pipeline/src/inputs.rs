//! Reading and preparing all that a run is given, so that no later stage or job opens its text files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tolmach_corpus::{BitextError, LineReader, Lines, ParallelLines, Text, display_name};
use tolmach_lm::LanguageModel;
use tolmach_store::{Budget, Executor, Kind, Reader, Small, Stored, Writer};
use tolmach_translator::Input;

use crate::base::Base;
use crate::knowledge::{self, Knowledge};
use crate::part::Given;
use crate::prepare::{Prepared, Raw, prepare, truecase, words};
use crate::stages::{Key, Stages};
use crate::{Error, Event, Memory, Part, References, Settings, Training};

/// Each domain costs a language model. With more corpora or monolingual files than this, they are one.
const MOST_DOMAINS: usize = 8;

/// What is to be made of the text.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub settings: Settings,
    pub parts: BTreeSet<Part>,
    /// Of the prepared corpus, and of the model that it is added to.
    pub corpus_key: Key,
    /// Of what the language model is made from.
    pub fluent_key: Key,
    /// The name and the number of sentences of each part of [`Inputs::fluent`].
    pub domains: Vec<(String, usize)>,
    pub dev: Option<References>,
    /// The name and the lines of each test set.
    pub tests: Vec<(String, Vec<String>)>,
    pub base: Option<Base>,
    /// The fields of [`Memory`], in a form that can hold any path.
    memory: (Option<usize>, Option<OsString>),
    pub shards: usize,
}

impl Job {
    pub fn memory(&self) -> Memory {
        Memory { limit: self.memory.0, temp: self.memory.1.clone().map(PathBuf::from) }
    }
}

pub(crate) struct Inputs {
    pub job: Job,
    pub prepared: Prepared,
    /// The text of the language model.
    pub fluent: Text,
    /// The user's own language model.
    pub lm: Option<LanguageModel>,
    pub knowledge: Knowledge,
}

struct Files {
    corpora: Vec<ParallelLines>,
    links: Option<Lines>,
    dev: Option<References>,
    monolingual: Vec<Lines>,
    lm: Option<LanguageModel>,
    knowledge: knowledge::Files,
}

impl Training {
    /// Everything is read first, so that a bad file costs no training.
    fn read(
        &self,
        tokenized: bool,
        budget: &Budget,
        progress: crate::Progress,
    ) -> Result<Files, Error> {
        if self.lm.is_some() && !self.monolingual.is_empty() {
            return Err(Error::TwoLms);
        }
        if self.links.is_some() && self.files().count() > 1 {
            return Err(Error::LinksOfSeveral);
        }
        if self.links.is_some() && self.comparable.is_some() {
            return Err(Error::LinksOfMined);
        }
        let (mut corpora, mut links) = (Vec::new(), None);
        for files in self.files() {
            let lines;
            (lines, links) = crate::read_pairs(
                files,
                &self.languages,
                self.links.as_deref(),
                (budget, progress),
            )?;
            corpora.push(lines);
        }
        let dev = self
            .dev
            .as_deref()
            .map(|paths| References::read_between(paths, &self.languages))
            .transpose()?;
        let monolingual: Result<_, _> =
            self.monolingual.iter().map(|path| Lines::read_within(path, budget)).collect();
        let monolingual = monolingual.map_err(BitextError::from)?;
        let lm = self.lm.as_deref().map(|path| read_lm(path, tokenized)).transpose()?;
        Ok(Files { corpora, links, dev, monolingual, lm, knowledge: knowledge::Files::read(self)? })
    }

    /// `tests` has the name and the lines of each set that is to be translated.
    pub(crate) fn inputs(
        &self,
        out: &Path,
        tests: Vec<(String, Vec<String>)>,
        stages: &mut Stages,
    ) -> Result<Inputs, Error> {
        let settings = Settings {
            tokenized: self.settings.input() != Input::Raw || self.links.is_some(),
            ..self.settings.clone()
        };
        let base = self
            .base
            .as_ref()
            .map(|folder| Base::new(folder, self, settings.tokenized, out))
            .transpose()?;
        let (budget, progress) = (stages.budget.clone(), stages.progress);
        let Files { corpora, links, dev, monolingual, lm, knowledge } =
            stages.time("read", || self.read(settings.tokenized, &budget, progress))?;
        let base_model = base.as_ref().map(Base::model).transpose()?;
        let languages = match &base_model {
            Some(base) => [base.from().clone(), base.to.clone()],
            None => self.choose_languages(stages.progress),
        };
        // Once it is mapped from a file, it leaves the memory to the other stages.
        let lm_key = lm.as_ref().map(|lm| Key::of(&lm.table().checksum()));
        let lm =
            lm.zip(lm_key).map(|(lm, key)| stages.run("import", key, |_| Ok(lm))).transpose()?;

        let holds_out = dev.is_none() && settings.tune.rounds > 0;
        let texts = corpora.iter().flat_map(|lines| [lines.side(0), lines.side(1)]).chain(&links);
        let files: Vec<String> = self.files().map(|files| display_name(&files.source)).collect();
        let corpus_key = Key::of(&(
            Key::of_files(texts),
            &languages,
            (settings.tokenized, settings.clean, holds_out.then_some(settings.seed)),
            base.as_ref().map(|base| base.key),
        ));
        let raw = Raw { corpora, links, languages, base: base_model, holds_out };
        let mut prepared =
            stages.run("prepare", corpus_key, |_| prepare(self, &settings, raw, &budget))?;
        // The files may have been renamed since.
        prepared.report.files.iter_mut().zip(files).for_each(|((name, _), now)| *name = now);
        if !prepared.report.left_out.is_empty() {
            let (kept, report) = (prepared.bitext.len(), &prepared.report);
            let note = format!(
                "training on {kept} of {} pairs; left out: {}",
                report.pairs,
                report.reasons()
            );
            (stages.progress)(Event::Note(&note));
        }

        let fluent_key = Key::of(&(corpus_key, Key::of_files(&monolingual), lm_key));
        let (fluent, Small(sizes)) = if monolingual.is_empty() {
            (prepared.target.clone(), Small(Vec::new()))
        } else {
            stages.run("monolingual", fluent_key, |executor| {
                with_monolingual(&prepared, monolingual, &settings, executor)
            })?
        };
        let knowledge = knowledge.prepare(&prepared, &settings, stages)?;
        let mut dev = dev.or_else(|| prepared.held_out.clone());
        let given = Given {
            tuning: settings.can_weigh(dev.as_ref(), &prepared),
            dictionary: !self.dictionaries.is_empty(),
            names: !self.names.is_empty(),
            factors: knowledge.analyzers.iter().any(Option::is_some)
                || !settings.factors.is_empty(),
            parser: knowledge.analyzers[0].as_ref().is_some_and(|analyzer| analyzer.can_parse()),
        };
        dev.iter_mut().for_each(|dev| dev.strip(settings.factors_of(1)));
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(Error::io(path));
        let job = Job {
            parts: if base.is_some() { BTreeSet::new() } else { settings.parts(&given) },
            settings,
            corpus_key,
            fluent_key,
            domains: self.domains(&prepared.target_sizes, &sizes),
            dev,
            tests,
            base,
            memory: (
                self.memory.limit,
                self.memory.temp.as_ref().map(absolute).transpose()?.map(OsString::from),
            ),
            shards: self.slurm.as_ref().map_or(1, |slurm| slurm.shards),
        };
        let inputs = Inputs { job, prepared, fluent, lm, knowledge };
        if let Some(slurm) = &self.slurm {
            stages.submit_to(slurm, &self.memory, &inputs)?;
        }
        Ok(inputs)
    }

    /// From the sentences that each pair of files, and each monolingual file, gives the language model.
    fn domains(&self, parallel: &[usize], monolingual: &[usize]) -> Vec<(String, usize)> {
        let mut parallel = parallel.iter();
        let corpora = self
            .corpora
            .iter()
            .map(|corpus| (corpus.name.clone(), parallel.by_ref().take(corpus.files.len()).sum()));
        let monolingual = self
            .monolingual
            .iter()
            .zip(monolingual)
            .map(|(path, &size)| (display_name(path), size));
        let pooled = |name: &str, each: Vec<(String, usize)>| {
            if each.len() <= MOST_DOMAINS {
                each
            } else {
                vec![(name.to_owned(), each.iter().map(|(_, size)| size).sum())]
            }
        };
        let all = [
            pooled("the corpora", corpora.collect()),
            pooled("the monolingual text", monolingual.collect()),
        ];
        all.into_iter().flatten().filter(|&(_, size)| size > 0).collect()
    }
}

fn read_lm(path: &Path, tokenized: bool) -> Result<LanguageModel, Error> {
    let lm = if path.is_file() && tolmach_store::summarize(path).is_ok() {
        LanguageModel::open(path)?
    } else {
        LanguageModel::read_arpa(LineReader::open(path).map_err(BitextError::from)?)?
    };
    // Raw text is not escaped here, but a model made for Moses has `&apos;s` for `'s`.
    Ok(if !tokenized && lm.vocabulary().is_escaped() { lm.unescaped() } else { lm })
}

/// The corpus's target text followed by that of `files`, and the number of sentences in each of those.
fn with_monolingual(
    prepared: &Prepared,
    files: Vec<Lines>,
    settings: &Settings,
    Executor { budget, .. }: &Executor,
) -> Result<(Text, Small<Vec<usize>>), Error> {
    let (casing, mut texts) = (&prepared.casing[1], vec![prepared.target.clone()]);
    for file in files {
        let text = words([&file], casing.language(), settings, budget)?;
        let text = truecase(text, casing, settings, budget)?;
        texts.push(
            text.select_within((0..text.len()).filter(|&i| !text.span(i).is_empty()), budget)?,
        );
    }
    Ok((Text::concat(&texts, budget)?, Small(texts[1..].iter().map(Text::len).collect())))
}

impl Stored for Inputs {
    const KIND: Kind = Kind::new("inputs", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.job);
        self.prepared.write(writer);
        self.fluent.write(writer);
        self.lm.write(writer);
        self.knowledge.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Inputs {
            job: reader.value()?,
            prepared: Stored::read(reader)?,
            fluent: Stored::read(reader)?,
            lm: Stored::read(reader)?,
            knowledge: Stored::read(reader)?,
        })
    }
}
