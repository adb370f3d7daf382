use std::io;
use std::path::{Path, PathBuf};

use crate::{DownloadError, ManifestError};

/// Why training or an experiment stopped: a fault of the run itself, or the error of one stage.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{corpus}: no pair is left to train on ({reasons})")]
    NothingLeft { corpus: String, reasons: String },
    #[error("{name}: {cause}")]
    Links { name: String, cause: tolmach_align::LinksError },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "monolingual text cannot be added to a language model that is already made; give one or the other"
    )]
    TwoLms,
    #[error(transparent)]
    Arpa(#[from] tolmach_lm::ArpaError),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error(transparent)]
    Corpus(#[from] tolmach_corpus::BitextError),
    #[error(transparent)]
    Align(#[from] tolmach_align::TrainError),
    #[error(transparent)]
    Phrases(#[from] tolmach_phrase::Error),
    #[error(transparent)]
    Lm(#[from] tolmach_lm::Error),
    #[error(transparent)]
    Decode(#[from] tolmach_decode::Error),
    #[error(transparent)]
    Score(#[from] tolmach_eval::Error),
    #[error(transparent)]
    Model(#[from] tolmach_translator::Error),
    #[error(transparent)]
    Table(#[from] tolmach_store::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { path: path.to_owned(), cause }
    }
}

impl From<tolmach_corpus::TooLarge> for Error {
    fn from(cause: tolmach_corpus::TooLarge) -> Error {
        Error::Corpus(cause.into())
    }
}
