//! Treebanks: reading their files, and the experiment that trains an analyser on one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tolmach_analysis::{Accuracy, Analyzer, Sentence, conllu};
use tolmach_corpus::{BitextError, Lines, display_name};
use tolmach_store::{Small, Stored};

use crate::manifest::{Download, Place, check_name};
use crate::stages::{Key, Stages};
use crate::{Error, Experiment, ManifestError, Progress};

/// Files of CoNLL-U, with their names.
#[derive(Clone, Debug, Default)]
pub struct Treebanks(pub(crate) Vec<(String, Lines)>);

impl Treebanks {
    /// Reads them.
    pub fn read(paths: &[PathBuf]) -> Result<Treebanks, Error> {
        let read = |path: &PathBuf| {
            Ok((display_name(path), Lines::read(path).map_err(BitextError::from)?))
        };
        Ok(Treebanks(paths.iter().map(read).collect::<Result<_, Error>>()?))
    }

    /// The sentences of all the files.
    pub fn sentences(&self) -> Result<Vec<Sentence<'_>>, Error> {
        let mut sentences = Vec::new();
        for (name, text) in &self.0 {
            sentences.extend(
                conllu::parse(text.as_str())
                    .map_err(|cause| Error::Treebank { name: name.clone(), cause })?,
            );
        }
        Ok(sentences)
    }

    pub(crate) fn key(&self) -> Key {
        Key::of_files(self.0.iter().map(|(_, text)| text))
    }

    /// As a stage of this name.
    pub(crate) fn train(&self, stage: &str, stages: &mut Stages) -> Result<Analyzer, Error> {
        stages.run(stage, self.key(), |_| Ok(Analyzer::train(&self.sentences()?)?))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    treebank: Description,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    #[serde(default)]
    folder: PathBuf,
    #[serde(default)]
    credit: String,
    train: Vec<PathBuf>,
    #[serde(default)]
    tests: BTreeMap<String, Vec<PathBuf>>,
    /// For cross-validation on `train`.
    folds: Option<u8>,
    #[serde(default)]
    downloads: BTreeMap<PathBuf, Download>,
}

/// How the analyser of a treebank did.
#[derive(Clone, Debug, Serialize)]
pub struct TreebankReport {
    /// Who made the treebank.
    pub credit: String,
    /// The file of the analyser.
    pub analyzer: PathBuf,
    /// By the name of each test.
    pub tests: Vec<(String, Accuracy)>,
}

fn read(path: &Path) -> Result<Option<Description>, ManifestError> {
    let text = Lines::read(path)?;
    if !text.as_str().parse::<toml::Table>().is_ok_and(|table| table.contains_key("treebank")) {
        return Ok(None);
    }
    let checked = toml::from_str(text.as_str()).map_err(|error| error.to_string()).and_then(
        |Manifest { treebank }| {
            treebank.downloads.keys().try_for_each(|name| check_name(name)).map(|()| treebank)
        },
    );
    checked.map(Some).map_err(|message| ManifestError::invalid(path, &message))
}

impl Experiment {
    /// If the manifest describes a treebank and not a corpus: trains its analyser, saves it and tests it.
    pub fn run_treebank(&self, progress: Progress) -> Result<Option<TreebankReport>, Error> {
        let Some(Description { folder, credit, train, tests, folds, downloads }) =
            read(&self.manifest)?
        else {
            return Ok(None);
        };
        let open = |names: &[PathBuf]| {
            Treebanks::read(&self.locate_all(
                Place { folder: &folder, downloads: &downloads },
                names,
                progress,
            )?)
        };
        let (train, file) = (open(&train)?, self.out.join("analyzer.tol"));
        let tests = tests
            .into_iter()
            .map(|(name, files)| Ok((name, open(&files)?)))
            .collect::<Result<Vec<_>, Error>>()?;
        let mut stages = Stages::new(&self.out.join("stages"), &self.memory, progress)?;
        tolmach_store::check_replaceable(&file)?;
        let analyzer = train.train("train", &mut stages)?;
        analyzer.table().save_sharing(&file, &stages.files)?;
        let test = |(name, test): (String, Treebanks)| {
            Ok((name, Accuracy::of(&analyzer, &test.sentences()?)))
        };
        let mut tests = tests.into_iter().map(test).collect::<Result<Vec<_>, Error>>()?;
        if let Some(folds) = folds {
            let Small(accuracy) = stages.run("folds", Key::of(&(train.key(), folds)), |_| {
                Ok(Small(Accuracy::by_cross_validation(&train.sentences()?, folds.into())?))
            })?;
            tests.push((format!("{folds}-fold cross-validation"), accuracy));
        }
        stages.sweep();
        Ok(Some(TreebankReport { credit, analyzer: file, tests }))
    }
}
