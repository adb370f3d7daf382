//! The TOML file that describes a corpus and an experiment on it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use tolmach_corpus::{Language, Lines, ReadError};

use crate::Settings;

/// Why an experiment's file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ManifestError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{}: {message}", path.display())]
    Invalid { path: PathBuf, message: String },
    #[error(
        "{} does not exist; --data names the folder that holds the corpus's folder",
        .0.display()
    )]
    Missing(PathBuf),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub from: Option<Language>,
    pub to: Option<Language>,
    pub corpus: Corpus,
    #[serde(default)]
    pub settings: Settings,
}

/// Each set is a source file and its translations, or one file that holds both sides.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Corpus {
    /// Holds the files, and lies beside the manifest or in the data folder.
    #[serde(default)]
    pub folder: PathBuf,
    #[serde(default)]
    pub credit: String,
    pub train: Vec<PathBuf>,
    pub dev: Option<Vec<PathBuf>>,
    #[serde(default)]
    pub tests: BTreeMap<String, Vec<PathBuf>>,
    #[serde(default)]
    pub monolingual: Vec<PathBuf>,
    pub lm: Option<PathBuf>,
    pub links: Option<PathBuf>,
    pub base: Option<PathBuf>,
    #[serde(default)]
    pub downloads: BTreeMap<PathBuf, Download>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Download {
    pub url: String,
    pub sha256: String,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest, ManifestError> {
        let invalid = |message: &str| ManifestError::Invalid {
            path: path.to_owned(),
            message: message.trim_end().to_owned(),
        };
        let manifest: Manifest = toml::from_str(Lines::read(path)?.as_str())
            .map_err(|error| invalid(&error.to_string()))?;
        let corpus = &manifest.corpus;
        if corpus.train.is_empty() {
            return Err(invalid(
                "`train` names a source and a target file, one file that holds both, or several files and folders",
            ));
        }
        if corpus.dev.iter().chain(corpus.tests.values()).any(Vec::is_empty) {
            return Err(invalid(
                "`dev` and each test set name a source file and its references, or one file that holds both",
            ));
        }
        // These become the names of files in the output folder, and must not lead out of it.
        let mut written =
            corpus.downloads.keys().map(PathBuf::as_path).chain(corpus.tests.keys().map(Path::new));
        if let Some(name) = written.find(|name| {
            !matches!(name.components().collect::<Vec<_>>()[..], [Component::Normal(_)])
        }) {
            return Err(invalid(&format!(
                "`{}` must be a plain name, without folders",
                name.display()
            )));
        }
        Ok(manifest)
    }
}
