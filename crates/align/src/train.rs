//! From a corpus and settings to an aligner.

use serde::{Deserialize, Serialize};
use tolmach_corpus::{Bitext, Dictionary, Text};
use tolmach_store::{Budget, Executor, WorkError};

use crate::aligner::Model;
use crate::backoff::Trainer;
use crate::classic::Classic;
use crate::corpus::Corpus;
use crate::{Aligner, Alignment, Symmetrization, is_alignable};

/// Why no aligner can be trained.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TrainError {
    #[error(transparent)]
    Work(#[from] WorkError),
    #[error(transparent)]
    Corpus(#[from] tolmach_corpus::BitextError),
    #[error(
        "only the back-off HMM keeps the counts that an update needs; train {0} again on all the text"
    )]
    Update(Method),
    #[error(
        "the back-off HMM always trains its two directions to agree; choose the method model1, model2 or hmm"
    )]
    Agreement,
    #[error("the probability of the empty word is from 0.001 to 0.9, not {0}")]
    Empty(f32),
}

/// The model that gives the links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// IBM Model 1
    Model1,
    /// IBM Model 2 with a diagonal prior
    Model2,
    /// The hidden Markov model, started from Model 1
    Hmm,
    /// A hidden Markov model that backs off from words to stems and spelling
    #[default]
    Backoff,
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Method::Model1 => "Model 1",
            Method::Model2 => "Model 2",
            Method::Hmm => "HMM",
            Method::Backoff => "back-off HMM",
        })
    }
}

/// How to align.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// The model that gives the links.
    pub method: Method,
    /// Iterations of EM for each model.
    pub iterations: usize,
    /// Whether the two directions learn to agree. Without it, a textbook model is trained by plain EM.
    pub agreement: bool,
    /// The probability of the empty word in the back-off HMM. Less gives more links.
    pub empty: f32,
    /// How the two directions are combined.
    pub symmetrize: Symmetrization,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            method: Method::default(),
            iterations: 3,
            agreement: true,
            empty: 0.2,
            symmetrize: Symmetrization::default(),
        }
    }
}

impl Settings {
    /// The settings whose links make the best phrase tables. They leave fewer words unlinked than
    /// people do.
    pub fn for_phrases() -> Settings {
        Settings {
            empty: 0.06,
            symmetrize: Symmetrization::GrowDiagFinalAnd,
            ..Settings::default()
        }
    }

    /// Numbers the iterations whose likelihoods it is given, and passes them to `report`.
    pub(crate) fn numbered<R: FnMut(Iteration)>(
        &self,
        mut report: R,
    ) -> impl FnMut(Method, [f64; 2]) + use<R> {
        let (mut done, total) =
            (0, self.iterations * if self.method == Method::Hmm { 2 } else { 1 });
        move |method, log_likelihoods| {
            done += 1;
            report(Iteration { method, done, total, log_likelihoods });
        }
    }

    /// Finds settings that cannot be trained with.
    pub fn check(&self) -> Result<(), TrainError> {
        if self.method == Method::Backoff && !self.agreement {
            return Err(TrainError::Agreement);
        }
        if (0.001..=0.9).contains(&self.empty) {
            Ok(())
        } else {
            Err(TrainError::Empty(self.empty))
        }
    }
}

/// One finished iteration of EM.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// The model being trained.
    pub method: Method,
    /// How many iterations are done, of all models.
    pub done: usize,
    /// How many there will be.
    pub total: usize,
    /// The natural log of the corpus's likelihood, forward and reverse.
    pub log_likelihoods: [f64; 2],
}

/// What is known before training.
#[derive(Clone, Copy, Debug, Default)]
pub struct Knowledge<'a> {
    /// An aligner to go on from. The new one has its counts and those of the corpus.
    pub aligner: Option<&'a Aligner>,
    /// Words and their translations, as tokens between spaces.
    pub dictionary: Option<&'a Dictionary>,
}

impl Knowledge<'_> {
    pub(crate) fn trainer(
        &self,
        corpus: &Corpus,
        settings: &Settings,
    ) -> Result<Trainer, TrainError> {
        let earlier = self.aligner.map(|aligner| match &aligner.model {
            Model::Backoff(model) => Ok(&**model),
            Model::Classic(model) => Err(TrainError::Update(model.method())),
        });
        Ok(Trainer::new(
            corpus,
            earlier.transpose()?,
            self.dictionary.unwrap_or(&Dictionary::default()),
            settings.empty,
        ))
    }
}

impl Aligner {
    /// Trains on `bitext`, and tells `report` of each iteration.
    pub fn train(
        bitext: &Bitext,
        settings: &Settings,
        knowledge: Knowledge,
        report: impl FnMut(Iteration),
    ) -> Result<Aligner, TrainError> {
        Aligner::train_on(bitext, settings, knowledge, &Executor::default(), report)
    }

    /// As [`train`](Self::train), within a budget or on a cluster. The textbook models are one job, and
    /// keep their translation table in memory.
    pub fn train_on(
        bitext: &Bitext,
        settings: &Settings,
        knowledge: Knowledge,
        executor: &Executor,
        report: impl FnMut(Iteration),
    ) -> Result<Aligner, TrainError> {
        settings.check()?;
        let mut report = settings.numbered(report);
        let model = match settings.method {
            Method::Backoff => {
                // Words that cannot be aligned would seem to go unlinked.
                let fit = (0..bitext.len()).filter(|&pair| is_alignable(bitext.lengths(pair)));
                let selected = (fit.clone().count() < bitext.len())
                    .then(|| bitext.select_within(fit, &executor.budget))
                    .transpose()?;
                let corpus = Corpus::of_bitext(selected.as_ref().unwrap_or(bitext));
                let learnt = knowledge.trainer(&corpus, settings)?.train(
                    &corpus,
                    settings.iterations,
                    executor,
                    |likelihoods| report(Method::Backoff, likelihoods),
                )?;
                Model::Backoff(learnt.model.into())
            }
            method if knowledge.aligner.is_some() => return Err(TrainError::Update(method)),
            _ => {
                let extended = knowledge
                    .dictionary
                    .map(|dictionary| with_entries(bitext, dictionary, &executor.budget))
                    .transpose()?;
                let bitext = extended.as_ref().unwrap_or(bitext);
                let train = || Classic::train(bitext, settings, &executor.budget, report);
                Model::Classic(executor.single("train", train)?.into())
            }
        };
        Ok(Aligner { model, symmetrize: settings.symmetrize })
    }
}

/// `bitext`, followed by each entry as a pair.
fn with_entries(
    bitext: &Bitext,
    dictionary: &Dictionary,
    budget: &Budget,
) -> Result<Bitext, tolmach_corpus::BitextError> {
    let side = |text: &Text, side: usize| {
        let entries: Vec<&str> = dictionary.entries().map(|entry| entry[side]).collect();
        Text::concat(&[text.clone(), Text::from_tokens(&entries)?], budget)
    };
    Bitext::new(side(bitext.source(), 0)?, side(bitext.target(), 1)?)
}

/// Trains an aligner, and links the words of every pair with it.
pub fn align(
    bitext: &Bitext,
    settings: &Settings,
    report: impl FnMut(Iteration),
) -> Result<Alignment, TrainError> {
    Ok(Aligner::train(bitext, settings, Knowledge::default(), report)?.align_all(bitext))
}
