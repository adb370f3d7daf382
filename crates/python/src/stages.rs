//! The aligner, the language model and the scorer. The first two take tokens between spaces.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rayon::prelude::*;
use tolmach_corpus::{Bitext, LineReader, Text};
use tolmach_eval::{Metrics, TestSet};
use tolmach_lm::SentenceScore;
use tolmach_store::Stored;

use crate::text::Source;
use crate::{Failure, detached};

/// For each pair of lines, the indices of each source token and target token that are linked.
#[pyfunction]
pub fn align(py: Python, source: Source, target: Source) -> PyResult<Vec<Vec<(u32, u32)>>> {
    detached(py, || {
        let bitext = source.with_lines(|source| {
            target.with_lines(|target| Ok(Bitext::from_tokens(source, target)?))
        })?;
        let alignment = tolmach_align::align(&bitext, &Default::default(), |_| {})?;
        Ok((0..bitext.len())
            .map(|pair| {
                alignment.links(pair).iter().map(|link| (link.source, link.target)).collect()
            })
            .collect())
    })
}

/// An n-gram model, from a table or an ARPA file.
#[pyclass(frozen, module = "tolmach")]
pub struct LanguageModel(tolmach_lm::LanguageModel);

impl LanguageModel {
    fn scores(&self, py: Python, text: Source) -> PyResult<Vec<SentenceScore>> {
        const BATCH: usize = 256;
        detached(py, || {
            text.with_lines(|lines| {
                Ok(lines.par_chunks(BATCH).flat_map_iter(|own| self.0.score_lines(own)).collect())
            })
        })
    }
}

#[pymethods]
impl LanguageModel {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || match tolmach_store::summarize(&path) {
            Ok(_) => Ok(LanguageModel(Stored::open(&path)?)),
            Err(_) => {
                Ok(LanguageModel(tolmach_lm::LanguageModel::read_arpa(LineReader::open(&path)?)?))
            }
        })
    }

    /// Estimates one with modified Kneser-Ney smoothing.
    #[staticmethod]
    #[pyo3(signature = (text, order = 5))]
    fn train(py: Python, text: Source, order: usize) -> PyResult<Self> {
        detached(py, || {
            text.with_lines(|lines| {
                Ok(LanguageModel(tolmach_lm::estimate(&Text::from_tokens(lines)?, order)?.model))
            })
        })
    }

    /// Writes it as a table. It replaces only another table.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || match path.exists() && tolmach_store::summarize(&path).is_err() {
            true => Err(format!("{} is no table, so it is left alone", path.display()).into()),
            false => Ok(self.0.save(&path)?),
        })
    }

    /// The log10 probability of each line.
    fn score(&self, py: Python, text: Source) -> PyResult<Vec<f64>> {
        Ok(self.scores(py, text)?.iter().map(|own| own.log10).collect())
    }

    /// That of all the lines together.
    fn perplexity(&self, py: Python, text: Source) -> PyResult<f64> {
        let mut total = SentenceScore::default();
        self.scores(py, text)?.iter().for_each(|own| total.add(own));
        Ok(total.perplexity())
    }
}

/// A metric's value, and what is needed to repeat it.
#[pyclass(frozen, get_all, module = "tolmach")]
pub struct Score {
    metric: String,
    score: f64,
    signature: String,
}

#[pymethods]
impl Score {
    fn __repr__(&self) -> String {
        format!("{}|{} = {:.2}", self.metric, self.signature, self.score)
    }
}

fn named<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, Failure> {
    Ok(serde_json::from_value(name.into())?)
}

/// Scores raw text against one or more references, each with a line for each hypothesis.
#[pyfunction]
#[pyo3(signature = (hypotheses, *references, metric = "bleu", tokenize = None))]
pub fn score(
    py: Python,
    hypotheses: Source,
    references: &Bound<PyTuple>,
    metric: &str,
    tokenize: Option<&str>,
) -> PyResult<Score> {
    let references: Vec<Source> = references.extract()?;
    detached(py, || {
        let owned = |own: &Source| {
            own.with_lines(|lines| Ok(Vec::from_iter(lines.iter().map(|&line| line.to_owned()))))
        };
        let references = references.iter().map(owned).collect::<Result<Vec<_>, _>>()?;
        let metrics = tokenize
            .map(named)
            .transpose()?
            .map_or(Metrics::default(), |how| Metrics::default().tokenizing(how));
        let set = TestSet::new(metrics.get(named(metric)?, &references), &references)?;
        let found = hypotheses.with_lines(|lines| Ok(set.score(lines)?))?;
        Ok(Score { metric: found.metric, score: found.score, signature: found.signature })
    })
}
