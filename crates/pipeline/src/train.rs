//! Training: prepare, align, phrases, language model, tune, save.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tolmach_align::Iteration;
use tolmach_corpus::{BitextError, BitextFiles, Cleaning, Language, LineReader, Lines, Text};
use tolmach_decode::{Features, Tables};
use tolmach_lm::{Discounts, LanguageModel};
use tolmach_store::Stored;
use tolmach_translator::{Input, Model};

use crate::prepare::{FEWEST_TO_HOLD_OUT, Prepared, prepare, tokenize, truecase};
use crate::stages::{Key, Small, Stages};
use crate::{
    CorpusReport, Error, Event, Progress, References, StageReport, TuneSettings, Tuned, tune,
};

/// How to estimate the language model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LmSettings {
    /// The length of the longest n-grams.
    pub order: usize,
    /// Whether to keep it in the compact form, with scores of eight bits.
    pub compact: bool,
}

impl Default for LmSettings {
    fn default() -> Self {
        LmSettings { order: 5, compact: false }
    }
}

/// Reads alignment settings, with those for phrases where none is given.
#[derive(Deserialize)]
#[serde(
    remote = "tolmach_align::Settings",
    default = "tolmach_align::Settings::for_phrases",
    deny_unknown_fields
)]
struct AlignSettings {
    method: tolmach_align::Method,
    iterations: usize,
    agreement: bool,
    empty: f32,
    symmetrize: tolmach_align::Symmetrization,
}

/// The settings of every stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether all text is tokens between spaces, to be taken as they are.
    pub tokenized: bool,
    /// Decides which pairs are set aside, and the path that tuning takes.
    pub seed: u64,
    /// Which pairs are trained on.
    pub clean: Cleaning,
    /// Word alignment.
    #[serde(deserialize_with = "AlignSettings::deserialize")]
    pub align: tolmach_align::Settings,
    /// The phrase table.
    pub phrases: tolmach_phrase::Settings,
    /// The language model.
    pub lm: LmSettings,
    /// Tuning.
    pub tune: TuneSettings,
    /// The limits of the model's search.
    pub search: tolmach_decode::Settings,
    /// The weights that tuning starts from, or that an untuned model keeps.
    pub weights: Features,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            tokenized: false,
            seed: 1,
            clean: Default::default(),
            align: tolmach_align::Settings::for_phrases(),
            phrases: Default::default(),
            lm: Default::default(),
            tune: Default::default(),
            search: Default::default(),
            weights: Features::default_weights(),
        }
    }
}

impl Settings {
    /// Finds a bad setting before any time is spent.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.align.check()?;
        self.phrases.check()?;
        tolmach_lm::check_order(self.lm.order)?;
        self.search.check(&self.weights)?;
        let needed = Features::default_weights();
        if let Some((name, values)) =
            needed.groups().find(|(name, values)| self.weights[*name].len() != values.len())
        {
            return Err(tolmach_decode::Error::Weights {
                name: name.to_owned(),
                expected: values.len(),
            }
            .into());
        }
        if let Some((name, _)) = self.weights.groups().find(|(name, _)| needed[*name].is_empty()) {
            return Err(tolmach_decode::Error::Unused(name.to_owned()).into());
        }
        Ok(self.tune.search(self.search).check(&self.weights)?)
    }
}

/// What to train on, and how.
#[derive(Clone, Debug)]
pub struct Training {
    /// The parallel text.
    pub corpus: BitextFiles,
    /// The tuning set, as for [`References::read`]. Without one, a slice of the corpus serves.
    pub dev: Option<Vec<PathBuf>>,
    /// More text in the target language.
    pub monolingual: Vec<PathBuf>,
    /// The user's own language model, as an ARPA file or a table. None is then estimated.
    pub lm: Option<PathBuf>,
    /// The user's own word links, a line a pair. They imply that the text is tokenised.
    pub links: Option<PathBuf>,
    /// The source and target languages, where the names of the files are not to decide.
    pub languages: [Option<Language>; 2],
    /// The settings of every stage.
    pub settings: Settings,
}

/// A saved model, and how its training went.
#[derive(Debug)]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// What became of the pairs.
    pub corpus: CorpusReport,
    /// How tuning went, if there was any.
    pub tuned: Option<Tuned>,
    /// What each stage cost.
    pub stages: Vec<StageReport>,
}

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

/// The source and target languages: as `given`, or else from the names of the files.
pub fn choose_languages(
    files: &BitextFiles,
    given: &[Option<Language>; 2],
    progress: Progress,
) -> [Language; 2] {
    let named = files.languages();
    std::array::from_fn(|side| {
        given[side].clone().or_else(|| named[side].clone()).unwrap_or_else(|| {
            let (which, option) = [("source", "from"), ("target", "to")][side];
            progress(Event::Note(&format!("the file names give no {which} language, so general rules for text apply; name one with `{option}`")));
            Language::default()
        })
    })
}

impl Training {
    /// Training on `corpus` with the default settings.
    pub fn new(corpus: BitextFiles) -> Training {
        Training {
            corpus,
            dev: None,
            monolingual: Vec::new(),
            lm: None,
            links: None,
            languages: [None, None],
            settings: Settings::default(),
        }
    }

    /// Trains a model and saves it as the folder `out`.
    pub fn run(&self, out: &Path, progress: Progress) -> Result<Trained, Error> {
        Ok(self.run_stages(out, &mut Stages::new(progress))?.0)
    }

    pub(crate) fn is_tokenized(&self) -> bool {
        self.settings.tokenized || self.links.is_some()
    }

    pub(crate) fn input(&self) -> Input {
        if self.is_tokenized() { Input::Tokenized } else { Input::Raw }
    }

    /// The source and target languages: as given, or else from the names of the files.
    pub fn choose_languages(&self, progress: Progress) -> [Language; 2] {
        choose_languages(&self.corpus, &self.languages, progress)
    }

    fn read_lm(&self) -> Result<Option<LanguageModel>, Error> {
        let Some(path) = &self.lm else { return Ok(None) };
        if !self.monolingual.is_empty() {
            return Err(Error::TwoLms);
        }
        let lm = if path.is_file() && tolmach_store::summarize(path).is_ok() {
            LanguageModel::open(path)?
        } else {
            LanguageModel::read_arpa(LineReader::open(path).map_err(BitextError::from)?)?
        };
        // Raw text is not escaped here, but a model made for Moses has `&apos;s` for `'s`.
        Ok(Some(if !self.is_tokenized() && lm.vocabulary().is_escaped() {
            lm.unescaped()
        } else {
            lm
        }))
    }

    /// Also gives the key of the tables and weights.
    pub(crate) fn run_stages(
        &self,
        out: &Path,
        stages: &mut Stages,
    ) -> Result<(Trained, Key), Error> {
        let (settings, progress, tokenized) =
            (&self.settings, stages.progress, self.is_tokenized());
        settings.check()?;
        tolmach_translator::check_replaceable(out)?;
        // Everything is read first, so that a bad file costs no training.
        let ((corpus, links), dev, monolingual, own_lm) = stages.time("read", || {
            let corpus = self.corpus.read_with(self.links.as_deref())?;
            let dev = self.dev.as_deref().map(References::read).transpose()?;
            let monolingual: Result<Vec<Lines>, _> =
                self.monolingual.iter().map(|path| Lines::read(path)).collect();
            Ok((corpus, dev, monolingual.map_err(BitextError::from)?, self.read_lm()?))
        })?;
        let languages = self.choose_languages(progress);

        let (sides, links) = (corpus.sides(), links.as_ref().map(Lines::to_vec));
        let held_out_by = (dev.is_none() && settings.tune.rounds > 0).then_some(settings.seed);
        let inputs =
            (sides.each_ref().map(|side| Key::of_lines(side)), links.as_deref().map(Key::of_lines));
        let prepare_key = Key::of(&(inputs, &languages, tokenized, settings.clean, held_out_by));
        let Prepared { report, bitext, target, casing: [casing, target_casing], links } = stages
            .run("prepare", prepare_key, || prepare(self, &sides, links.as_deref(), &languages))?;
        if !report.left_out.is_empty() {
            progress(Event::Note(&format!(
                "training on {} of {} pairs; left out: {}",
                bitext.len(),
                report.pairs,
                report.reasons()
            )));
        }
        let dev = dev
            .or_else(|| References::select(&sides, report.held_out()))
            .filter(|_| settings.tune.rounds > 0);
        drop(sides);
        drop(corpus);

        let align_key = Key::of(&(prepare_key, settings.align));
        let report_iteration = |iteration: Iteration| {
            progress(Event::Advanced {
                done: iteration.done,
                total: iteration.total,
                detail: &describe_iteration(&iteration),
            })
        };
        let links = match links {
            Some(links) => links,
            None => stages.run("align", align_key, || {
                Ok(tolmach_align::align(&bitext, &settings.align, report_iteration)?)
            })?,
        };
        let phrases_key = Key::of(&(align_key, settings.phrases));
        let phrases = stages.run("phrases", phrases_key, || {
            let table =
                tolmach_phrase::build(&bitext, &links, &settings.phrases, |done, total| {
                    progress(Event::Advanced { done, total, detail: "" })
                })?;
            table.describe_fallback().inspect(|note| progress(Event::Note(note)));
            Ok(table)
        })?;
        drop((bitext, links));

        let monolingual: Vec<&str> = monolingual
            .iter()
            .flat_map(Lines::to_vec)
            .filter(|line| !tolmach_corpus::is_blank(line))
            .collect();
        let lm_key = Key::of(&(
            prepare_key,
            Key::of_lines(&monolingual),
            own_lm.as_ref().map(|lm| lm.table().checksum()),
            settings.lm,
        ));
        let lm = stages.run("lm", lm_key, || {
            let finish =
                |lm: LanguageModel| Ok(if settings.lm.compact { lm.to_compact() } else { lm });
            if let Some(lm) = own_lm {
                return finish(lm);
            }
            let mut texts = vec![target];
            if !monolingual.is_empty() {
                texts.push(truecase(
                    tokenize(&monolingual, &languages[1], tokenized)?,
                    &target_casing,
                    tokenized,
                )?);
            }
            let estimate = tolmach_lm::estimate(&Text::concat(&texts)?, settings.lm.order)?;
            describe_fallbacks(&estimate.discounts).inspect(|note| progress(Event::Note(note)));
            finish(estimate.model)
        })?;

        let [_, to] = languages;
        let mut model = Model {
            casing,
            to,
            moses_tokens: false,
            escaped: false,
            tables: Tables::new(phrases, lm),
            search: settings.search,
            weights: settings.weights.clone(),
        };
        let tuned = match dev {
            Some(dev) => {
                let search = settings.tune.search(settings.search);
                let key = Key::of(&(
                    phrases_key,
                    lm_key,
                    dev.key(),
                    settings.tune,
                    search,
                    &settings.weights,
                    settings.seed,
                ));
                Some(
                    stages
                        .run("tune", key, || {
                            tune(
                                &model,
                                &dev,
                                self.input(),
                                &settings.tune,
                                settings.seed,
                                progress,
                            )
                            .map(Small)
                        })?
                        .0,
                )
            }
            None => {
                if settings.tune.rounds > 0 {
                    progress(Event::Note(&format!(
                        "with no dev set and fewer than {FEWEST_TO_HOLD_OUT} different pairs, all are trained on and the model keeps the default weights"
                    )));
                }
                None
            }
        };
        model.weights = tuned.as_ref().map_or(model.weights, |tuned| tuned.weights.clone());
        let copies = stages.files.clone();
        stages.time("save", || Ok(model.save_sharing(out, &copies)?))?;
        let key = Key::of(&(phrases_key, lm_key, &model.weights, model.search));
        Ok((Trained { model, corpus: report, tuned, stages: stages.reports.clone() }, key))
    }
}
