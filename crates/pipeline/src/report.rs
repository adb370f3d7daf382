//! What an experiment measures, and how its systems are compared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tolmach_corpus::Language;
use tolmach_decode::Features;
use tolmach_eval::{MetricName, Metrics, Resampling, Score, Scoreboard, Tokenization};
use tolmach_translator::Input;

use crate::page::Comparison;
use crate::{Error, References, Settings, StageReport, TestReport, Translations, Tuned};

/// All that an experiment measured. It is saved as `report.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The manifest's name, without its extension.
    pub experiment: String,
    /// Who made the corpus.
    pub credit: String,
    /// The source language.
    pub from: Language,
    /// The target language.
    pub to: Language,
    /// The number of threads.
    pub threads: usize,
    /// `main`, and then each variant.
    pub systems: Vec<SystemReport>,
}

/// A network at one point of its training.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The updates so far.
    pub steps: u64,
    /// The time so far.
    pub seconds: f64,
    /// The target subwords a second of the steps since the last.
    pub speed: f64,
    /// The mean negative log probability of those subwords.
    pub loss: f64,
    /// The same of the dev set, and its score, for the averaged weights.
    pub dev: Option<[f64; 2]>,
}

/// How one system was trained, and how it did.
#[derive(Clone, Debug, Serialize)]
pub struct SystemReport {
    /// Its name, which is also that of its folder.
    pub name: String,
    /// What a variant changes, as TOML.
    pub changes: String,
    /// The settings, with the defaults filled in.
    pub settings: Settings,
    /// How many pairs were read.
    pub pairs: usize,
    /// How many were left out, by reason.
    pub left_out: BTreeMap<String, usize>,
    /// What each stage cost.
    pub stages: Vec<StageReport>,
    /// Of the corpus at each iteration of word alignment, forward and reverse.
    pub log_likelihoods: Vec<[f64; 2]>,
    /// How tuning went, if there was any.
    pub tuned: Option<Tuned>,
    /// The model's weights.
    pub weights: Features,
    /// How a network's training went.
    pub checkpoints: Vec<Checkpoint>,
    /// The result on each test set.
    pub tests: Vec<TestReport>,
}

impl SystemReport {
    /// The time of all its stages.
    pub fn seconds(&self) -> f64 {
        self.stages.iter().map(|stage| stage.seconds).sum()
    }
}

/// How the test sets of an experiment are scored.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scoring {
    /// The first also ranks the sentences of the report.
    pub metrics: Vec<MetricName>,
    /// How BLEU, NIST and the word error rate split words, if not as in tuning.
    pub tokenize: Option<Tokenization>,
    /// Whether the references and the output are put in NFC first, which sacreBLEU does not do.
    pub nfc: bool,
}

impl Default for Scoring {
    fn default() -> Self {
        Scoring { metrics: vec![MetricName::Bleu, MetricName::Chrf], tokenize: None, nfc: false }
    }
}

/// The metrics as they suit this form of text.
pub(crate) fn metrics_for(input: Input, language: &Language) -> Metrics {
    let mut metrics = Metrics::default();
    match input {
        Input::Tokenized | Input::Factored => metrics.tokenizing(Tokenization::None),
        Input::Raw if language.is_unspaced() => {
            (metrics.ter.normalized, metrics.ter.asian_support) = (true, true);
            metrics.tokenizing(
                Tokenization::of_language(language.code()).unwrap_or(Tokenization::Char),
            )
        }
        Input::Raw => metrics,
    }
}

impl Scoring {
    pub(crate) fn normalize(&self, line: &mut String) {
        if self.nfc {
            *line = tolmach_corpus::nfc(line).into_owned();
        }
    }

    /// Scores each system's `outputs` for one test set, and tests them against the first.
    pub(crate) fn compare(
        &self,
        test: &References,
        names: Vec<String>,
        outputs: Vec<Vec<&str>>,
        usual: Metrics,
    ) -> Result<(Vec<Vec<Score>>, Comparison), Error> {
        let metrics = self.tokenize.map_or(usual, |tokenization| usual.tokenizing(tokenization));
        let references =
            test.references.iter().map(|lines| lines.iter().map(|line| Some(&**line)).collect());
        let lines = Translations {
            names,
            systems: outputs,
            references: references.collect(),
            source: Some(test.source.iter().map(String::as_str).collect()),
        };
        let each = self.metrics.iter().map(|&name| metrics.get(name, &lines.references));
        let mut board = Scoreboard::new(each.collect(), lines.names.len()).keeping_sentences();
        board.add(&lines.references, &lines.systems)?;
        let scores = board.resample(&Resampling::default())?;
        let comparison = Comparison::new(&lines, &board, &scores, metrics.bleu)?;
        Ok((scores, comparison))
    }
}
