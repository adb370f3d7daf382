//! Choosing a metric by its name.

use serde::{Deserialize, Serialize};

use crate::{Bleu, Chrf, Metric, Nist, Reference, Ter, Tokenization, Wer};

/// The metrics of this crate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum MetricName {
    /// Matching word n-grams
    #[default]
    Bleu,
    /// Matching character n-grams
    Chrf,
    /// chrF with words and pairs of words
    #[serde(rename = "chrf++")]
    #[cfg_attr(feature = "clap", value(name = "chrf++"))]
    ChrfPlusPlus,
    /// Edits, with moved phrases; lower is better
    Ter,
    /// Matching word n-grams, weighted by how much they tell
    Nist,
    /// Edits, without moved phrases; lower is better
    Wer,
}

/// The settings of every metric. NIST splits words and treats case as BLEU does.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Metrics {
    pub bleu: Bleu,
    pub chrf: Chrf,
    pub ter: Ter,
    pub wer: Wer,
}

impl Metrics {
    /// The same, where BLEU, NIST and the word error rate split words in this way.
    pub fn tokenizing(mut self, tokenization: Tokenization) -> Metrics {
        (self.bleu.tokenization, self.wer.tokenization) = (tokenization, tokenization);
        self
    }

    /// One metric. Only NIST reads `references`, which must then be those of the whole test set.
    pub fn get<R: Reference>(
        &self,
        name: MetricName,
        references: &[impl AsRef<[R]>],
    ) -> Box<dyn Metric> {
        match name {
            MetricName::Bleu => Box::new(self.bleu),
            MetricName::Chrf => Box::new(self.chrf),
            MetricName::ChrfPlusPlus => Box::new(Chrf { word_order: 2, ..self.chrf }),
            MetricName::Ter => Box::new(self.ter),
            MetricName::Nist => {
                let lines = crate::reference::all(references);
                Box::new(Nist::new(self.bleu.tokenization, self.bleu.lowercase, lines))
            }
            MetricName::Wer => Box::new(self.wer),
        }
    }
}
