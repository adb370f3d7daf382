//! Training and translating.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tolmach_corpus::{Language, open_bytes};
use tolmach_decode::NBest;
use tolmach_documents::{Document, Format};
use tolmach_pipeline::Training;
use tolmach_translator::{Detail, Glossary};

use crate::text::Source;
use crate::{Failure, detached};

#[derive(FromPyObject)]
enum Terms {
    #[pyo3(annotation = "a path")]
    File(PathBuf),
    #[pyo3(annotation = "a dict of strings")]
    Pairs(BTreeMap<String, String>),
}

fn languages([from, to]: [Option<&str>; 2]) -> Result<[Option<Language>; 2], Failure> {
    Ok([from.map(str::parse).transpose()?, to.map(str::parse).transpose()?])
}

/// The first of a model's translators that fits, which with `is_strict` must be the only one.
fn open(
    model: &Path,
    wanted: &[Option<Language>; 2],
    is_strict: bool,
) -> Result<tolmach_translator::Translator, Failure> {
    let mut all = tolmach_translator::Translator::open_each(model)?;
    let pairs = Vec::from_iter(
        all.iter().map(|own| own.languages().each_ref().map(Language::to_string).join(" to ")),
    )
    .join(", ");
    all.retain(|own| {
        own.languages()
            .iter()
            .zip(wanted)
            .all(|(own, wanted)| wanted.as_ref().is_none_or(|wanted| own.serves(wanted)))
    });
    let is_clear = all.len() == 1 || !is_strict;
    all.into_iter().next().filter(|_| is_clear).ok_or_else(|| {
        format!("the model translates {pairs}; choose with source_language and target_language")
            .into()
    })
}

/// A model of any engine: its folder, or "en-tr". Threads may share it.
#[pyclass(frozen, module = "tolmach")]
pub struct Translator(tolmach_translator::Translator);

#[pymethods]
impl Translator {
    #[new]
    #[pyo3(signature = (model, *, source_language = None, target_language = None, glossary = None, tm = None))]
    fn new(
        py: Python,
        model: PathBuf,
        source_language: Option<&str>,
        target_language: Option<&str>,
        glossary: Option<Terms>,
        tm: Option<PathBuf>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut own = open(&model, &languages([source_language, target_language])?, true)?;
            let pair = own.languages().clone();
            own = match glossary {
                Some(Terms::File(path)) => own.with_glossary(Glossary::read(&path, &pair)?)?,
                Some(Terms::Pairs(terms)) => own.with_glossary(Glossary::new(
                    terms.iter().map(|(source, target)| [&**source, target]),
                    &pair,
                ))?,
                None => own,
            };
            Ok(Translator(if let Some(path) = tm {
                own.with_memory(tolmach_pipeline::read_memory(&[path], &pair)?)
            } else {
                own
            }))
        })
    }

    /// The tags of its source and its target.
    #[getter]
    fn languages(&self) -> (String, String) {
        self.0.languages().each_ref().map(Language::to_string).into()
    }

    /// A string for a string, and a list for a list or for the lines of a pathlib.Path. Line ends are kept.
    fn translate<'py>(
        &self,
        py: Python<'py>,
        text: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if text.is_instance_of::<PyString>() {
            let text: String = text.extract()?;
            return Ok(
                PyString::new(py, &py.detach(|| self.0.translate_texts(&[&text]))[0]).into_any()
            );
        }
        let source: Source = text.extract()?;
        detached(py, || source.with_lines(|lines| Ok(self.0.translate_texts(lines))))?
            .into_pyobject(py)
    }

    /// Up to n different translations of a line with their scores, the best first.
    fn n_best(&self, py: Python, line: &str, n: usize) -> Vec<(String, f32)> {
        let found =
            py.detach(|| self.0.translations(line, NBest::distinct(n.max(1)), Detail::Scores));
        found.into_iter().take(n).map(|own| (own.text, own.score)).collect()
    }

    /// Translates a text, Markdown, HTML, DOCX, SRT, XLIFF or PO file into another of its kind.
    fn translate_file(&self, py: Python, path: PathBuf, out: PathBuf) -> PyResult<()> {
        detached(py, || {
            let (name, mut bytes) = (path.display().to_string(), Vec::new());
            let format = Format::of(&path)
                .ok_or_else(|| format!("the name of {name} says no kind of document"))?;
            open_bytes(&path)
                .and_then(|mut file| file.read_to_end(&mut bytes))
                .map_err(|cause| format!("{name}: {cause}"))?;
            if out.canonicalize().ok() == path.canonicalize().ok() {
                return Err(format!(
                    "{name} is the input, so it is left alone; choose another path"
                )
                .into());
            }
            let document = Document::parse(&name, bytes, format, self.0.languages())?;
            self.0.check_languages(&name, &document)?;
            let bytes = self.0.translate_document(&document)?;
            Ok(tolmach_store::write_atomically(&out, |file| file.write_all(&bytes))
                .map_err(|cause| format!("{}: {cause}", out.display()))?)
        })
    }
}

/// Trains a model as the folder out. Without a target, the source is a file or a folder with both sides.
/// The settings are those of an experiment's file.
#[pyfunction]
#[pyo3(signature = (source, target = None, *, out, dev = None, source_language = None, target_language = None, settings = None))]
#[allow(clippy::too_many_arguments)]
pub fn train(
    py: Python,
    source: Source,
    target: Option<Source>,
    out: PathBuf,
    dev: Option<(Source, Source)>,
    source_language: Option<&str>,
    target_language: Option<&str>,
    settings: Option<&Bound<PyDict>>,
) -> PyResult<Translator> {
    let settings = settings
        .map(|own| py.import("json")?.call_method1("dumps", (own,))?.extract::<String>())
        .transpose()?;
    detached(py, || {
        let folder = tempfile::tempdir()?;
        let files = |sides: Vec<&Source>, set: &str| -> Result<Vec<PathBuf>, Failure> {
            sides
                .iter()
                .zip(["source", "target"])
                .map(|(own, side)| own.as_file(folder.path(), &format!("{set}-{side}")))
                .collect()
        };
        let mut training = Training {
            dev: dev
                .as_ref()
                .map(|(source, target)| files(vec![source, target], "dev"))
                .transpose()?,
            languages: languages([source_language, target_language])?,
            settings: serde_json::from_str(settings.as_deref().unwrap_or("{}"))
                .map_err(|cause| format!("settings: {cause}"))?,
            ..Training::default()
        };
        let paths = files([&source].into_iter().chain(&target).collect(), "corpus")?;
        training.find_corpora(&paths, std::slice::from_ref(&out), &|_| {})?;
        training.run(&out, &|_| {})?;
        Ok(Translator(open(&out, &training.languages, false)?))
    })
}
