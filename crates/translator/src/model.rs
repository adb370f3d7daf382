use std::io;
use std::path::{Path, PathBuf};

use tolmach_corpus::{Language, ReadError, Truecaser};
use tolmach_decode::{Features, Settings};
use tolmach_lm::LanguageModel;
use tolmach_phrase::PhraseTable;
use tolmach_store::Stored;

use crate::config::{self, Config, Engine, FORMAT, Tables};
use crate::folder::{self, table_name};

/// Why a model cannot be opened or saved.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{} is not a model: expected a folder with a model.toml, as `tolmach train` writes", .0.display())]
    NotAModel(PathBuf),
    #[error("{} exists and is not a model, so it is left alone; choose another path", .0.display())]
    NotReplaceable(PathBuf),
    #[error("{}: {message}", path.display())]
    Config { path: PathBuf, message: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Table(#[from] tolmach_store::Error),
}

impl Error {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Error {
        Error::Io { path: path.to_owned(), cause }
    }
}

/// All that is needed to translate. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct Model {
    /// The source language, and the usual case of its words.
    pub casing: Truecaser,
    /// The target language.
    pub to: Language,
    /// The phrase table.
    pub phrases: PhraseTable,
    /// The language model.
    pub lm: LanguageModel,
    /// The limits of the search.
    pub search: Settings,
    /// The weight of each feature.
    pub weights: Features,
}

impl Model {
    /// Maps the model in `folder`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Model, Error> {
        let folder = folder.as_ref();
        let Config { from, to, tables, search, weights, .. } = Config::read(folder)?;
        Ok(Model {
            casing: Truecaser::open(folder.join(tables.casing))?.with_language(from),
            to,
            phrases: PhraseTable::open(folder.join(tables.phrases))?,
            lm: LanguageModel::open(folder.join(tables.lm))?,
            search,
            weights,
        })
    }

    /// The table files of the model in `folder`.
    pub fn table_paths(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        Ok(Config::read(folder)?.tables.names().iter().map(|name| folder.join(name)).collect())
    }

    /// The source language.
    pub fn from(&self) -> &Language {
        self.casing.language()
    }

    /// Writes the model as `folder`, which must be free, empty or a model. An earlier model stays
    /// whole until the new one is, and other files in its folder are kept.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.save_sharing(folder.as_ref(), &[])
    }

    /// As [`save`](Self::save), but with a hard link to any of `copies` that holds one of the tables.
    pub fn save_sharing(&self, folder: &Path, copies: &[PathBuf]) -> Result<(), Error> {
        let (casing, phrases, lm) = (self.casing.table(), self.phrases.table(), self.lm.table());
        let tables = Tables {
            casing: table_name("casing", &casing),
            phrases: table_name("phrases", &phrases),
            lm: table_name("lm", &lm),
        };
        let config = Config {
            format: FORMAT,
            engine: Engine::Phrase,
            from: self.from().clone(),
            to: self.to.clone(),
            tables,
            search: self.search,
            weights: self.weights,
        };
        let named: Vec<_> = config.tables.names().into_iter().zip([casing, phrases, lm]).collect();
        folder::save(folder, &named, &config.to_text(), copies)
    }

    /// Changes the weights of the model in `folder`, and nothing else.
    pub fn save_weights(folder: &Path, weights: &Features) -> Result<(), Error> {
        folder::write_config(folder, &config::with_weights(folder, weights)?)
    }
}
