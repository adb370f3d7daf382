//! The aligner, the language model and the scorer. The first two take tokens between spaces.

use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use rayon::prelude::*;
use tolmach_corpus::{Bitext, LineReader, Text};
use tolmach_eval::{Metrics, Scoreboard};
use tolmach_lm::SentenceScore;
use tolmach_store::Stored;

use crate::text::{Read, Source};
use crate::{Failure, detached};

/// For each pair of lines, the indices of each source token and target token that are linked.
#[pyfunction]
pub fn align(py: Python, source: Source, target: Source) -> PyResult<Vec<Bound<PyList>>> {
    let (alignment, pairs) = detached(py, || {
        let bitext = source.with_lines(|source| {
            target.with_lines(|target| Ok(Bitext::from_tokens(source, target)?))
        })?;
        Ok((tolmach_align::align(&bitext, &Default::default(), |_| {})?, bitext.len()))
    })?;
    // Millions of links share a few thousand tuples.
    let mut tuples = HashMap::new();
    let list = |pair: usize| {
        let list = PyList::empty(py);
        for link in alignment.links(pair) {
            list.append(&*match tuples.entry((link.source, link.target)) {
                Entry::Occupied(own) => own.into_mut(),
                Entry::Vacant(own) => own.insert(PyTuple::new(py, [link.source, link.target])?),
            })?;
        }
        Ok(list)
    };
    (0..pairs).map(list).collect()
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
        let texts = references.iter().map(Source::read).collect::<Result<Vec<_>, _>>()?;
        let references = Vec::from_iter(texts.iter().map(Read::lines));
        let metrics = tokenize
            .map(named)
            .transpose()?
            .map_or(Metrics::default(), |how| Metrics::default().tokenizing(how));
        let mut board = Scoreboard::new(vec![metrics.get(named(metric)?, &references)], 1);
        board.add(&references, &[hypotheses.read()?.lines()])?;
        let found = board.scores().swap_remove(0).swap_remove(0);
        Ok(Score { metric: found.metric, score: found.score, signature: found.signature })
    })
}
