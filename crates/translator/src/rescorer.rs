//! A neural model that has the last word on a phrase model's best translations.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tolmach_corpus::Language;
use tolmach_store::Writer;

use crate::{Error, Input};

/// How a phrase model's translations are rescored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rescoring {
    /// How many of them are.
    pub n_best: usize,
    /// Of the phrase model's score, the network's log probability, and the number of subwords.
    pub weights: [f32; 3],
}

impl Default for Rescoring {
    fn default() -> Rescoring {
        Rescoring { n_best: 200, weights: [1.0, 0.3, 0.0] }
    }
}

/// A neural model as a part of a phrase model. Without the feature `neural` there are none.
#[derive(Clone, Debug)]
pub struct Rescorer {
    #[cfg(feature = "neural")]
    model: crate::NeuralModel,
    #[cfg(not(feature = "neural"))]
    model: std::convert::Infallible,
    /// How it is used.
    pub settings: Rescoring,
}

/// Gives a line's translations their values of the network's two features, unless it is too long.
pub(crate) type Scorer = Box<dyn Fn(&str, &[String]) -> Option<Vec<(f32, usize)>> + Send + Sync>;

#[cfg(feature = "neural")]
impl Rescorer {
    /// One that is still to be tuned.
    pub fn new(model: crate::NeuralModel) -> Rescorer {
        Rescorer { model, settings: Rescoring::default() }
    }

    pub(crate) fn open(path: &Path, settings: Rescoring) -> Result<Rescorer, Error> {
        Ok(Rescorer { model: tolmach_store::Stored::open(path)?, settings })
    }

    pub(crate) fn table(&self) -> Writer<'_> {
        tolmach_store::Stored::table(&self.model)
    }

    pub(crate) fn scorer(&self, input: Input, [from, to]: [&Language; 2]) -> Result<Scorer, Error> {
        let translator =
            crate::NeuralTranslator::new(self.model.clone(), input, Some(from), Some(to))?;
        Ok(Box::new(move |line, translations| translator.rescore(line, translations)))
    }
}

#[cfg(not(feature = "neural"))]
impl Rescorer {
    pub(crate) fn open(_: &Path, _: Rescoring) -> Result<Rescorer, Error> {
        Err(Error::WithoutNeural)
    }

    pub(crate) fn table(&self) -> Writer<'_> {
        match self.model {}
    }

    pub(crate) fn scorer(&self, _: Input, _: [&Language; 2]) -> Result<Scorer, Error> {
        match self.model {}
    }
}
