//! The TOML file that describes a corpus and an experiment on it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use tolmach_corpus::{Language, Lines, ReadError};
use toml::{Table, Value};

use crate::{Scoring, Settings};

/// The system that a file describes before its variants change it.
pub(crate) const MAIN: &str = "main";
/// What the output folder holds besides the systems.
const RESULTS: [&str; 3] = ["downloads", "report.json", "report.html"];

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

impl ManifestError {
    pub(crate) fn invalid(path: &Path, message: &str) -> ManifestError {
        ManifestError::Invalid { path: path.to_owned(), message: message.trim_end().to_owned() }
    }
}

/// Where the files of a manifest are to be had.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub folder: &'a Path,
    pub downloads: &'a BTreeMap<PathBuf, Download>,
}

impl Corpus {
    pub fn place(&self) -> Place<'_> {
        Place { folder: &self.folder, downloads: &self.downloads }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub from: Option<Language>,
    pub to: Option<Language>,
    pub corpus: Corpus,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub score: Scoring,
    #[serde(default)]
    variants: Table,
    /// What makes it a variant, as TOML.
    #[serde(skip)]
    pub changes: String,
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
    #[serde(default)]
    pub also: Vec<[PathBuf; 2]>,
    pub dev: Option<Vec<PathBuf>>,
    #[serde(default)]
    pub tests: BTreeMap<String, Vec<PathBuf>>,
    #[serde(default)]
    pub monolingual: Vec<PathBuf>,
    #[serde(default)]
    pub dictionaries: Vec<PathBuf>,
    #[serde(default)]
    pub treebanks: Vec<PathBuf>,
    #[serde(default)]
    pub names: Vec<PathBuf>,
    pub comparable: Option<[PathBuf; 2]>,
    pub pack: Option<PathBuf>,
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

/// Whether a name can be that of a file in the output folder, and leads nowhere else.
pub(crate) fn check_name(name: &Path) -> Result<(), String> {
    match name.components().collect::<Vec<_>>()[..] {
        [Component::Normal(plain)] if plain == name.as_os_str() => Ok(()),
        _ => Err(format!("`{}` must be a plain name, without folders", name.display())),
    }
}

/// Tables are merged key by key, and any other value is replaced.
fn merge(table: &mut Table, changes: &Table) {
    for (key, change) in changes {
        match (table.get_mut(key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => merge(inner, changes),
            _ => drop(table.insert(key.clone(), change.clone())),
        }
    }
}

impl Manifest {
    /// Each system's name and manifest: `main`, and then the variants.
    pub fn read(path: &Path) -> Result<Vec<(String, Manifest)>, ManifestError> {
        Manifest::parse(Lines::read(path)?.as_str())
            .map_err(|message| ManifestError::invalid(path, &message))
    }

    fn parse(text: &str) -> Result<Vec<(String, Manifest)>, String> {
        // Straight from the text, so that a message has the line.
        let main: Manifest = toml::from_str(text).map_err(|error| error.to_string())?;
        main.check()?;
        let (table, variants) = (text.parse::<Table>().unwrap_or_default(), main.variants.clone());
        let mut systems = vec![(MAIN.to_owned(), main)];
        for (name, changes) in variants {
            check_name(Path::new(&name))?;
            // Some file systems ignore case.
            let is_same = |other: &str| other.to_lowercase() == name.to_lowercase();
            if systems.iter().map(|(name, _)| &**name).chain(RESULTS).any(is_same) {
                return Err(format!("the name `{name}` is taken; give the variant another"));
            }
            let variant = Manifest::variant(table.clone(), &changes);
            systems
                .push((name.clone(), variant.map_err(|why| format!("variant `{name}`: {why}"))?));
        }
        Ok(systems)
    }

    fn variant(mut table: Table, changes: &Value) -> Result<Manifest, String> {
        let is_allowed = |(key, value): (&String, &Value)| {
            key == "settings" || key == "corpus" && value.get("tests").is_none()
        };
        let changes = changes.as_table().filter(|changes| changes.iter().all(is_allowed));
        let changes =
            changes.ok_or("it may change only `settings`, and `corpus` apart from its tests")?;
        merge(&mut table, changes);
        let manifest: Manifest = table.try_into().map_err(|error| error.to_string())?;
        manifest.check().map(|()| Manifest { changes: changes.to_string(), ..manifest })
    }

    fn check(&self) -> Result<(), String> {
        let corpus = &self.corpus;
        if corpus.train.is_empty() {
            return Err("`train` names a source and a target file, one file that holds both, or several files and folders".into());
        }
        if corpus.dev.iter().chain(corpus.tests.values()).any(Vec::is_empty) {
            return Err("`dev` and each test set name a source file and its references, or one file that holds both".into());
        }
        if self.score.metrics.is_empty() {
            return Err("`score.metrics` names at least one metric".into());
        }
        let downloads = corpus.downloads.keys().map(PathBuf::as_path);
        downloads.chain(corpus.tests.keys().map(Path::new)).try_for_each(check_name)
    }
}
