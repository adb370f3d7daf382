//! Models in the text formats of Moses.

mod export;
mod import;
mod ini;
mod old_syntax;

use std::path::PathBuf;

pub use export::{export, feature_name};
pub use import::import;

/// Why a Moses model cannot be imported, or a model exported.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum MosesError {
    #[error("{}: {message}", path.display())]
    Ini { path: PathBuf, message: String },
    #[error("{} is neither empty nor an earlier export, so it is left alone; choose another path", .0.display())]
    NotReplaceable(PathBuf),
    #[error(
        "Moses has nothing like some parts of this model; to export one, train it with `--preset fast`, and leave out any other of `{0}`"
    )]
    Parts(String),
    #[error(transparent)]
    Read(#[from] tolmach_corpus::ReadError),
    #[error(transparent)]
    Phrases(#[from] tolmach_phrase::TextError),
    #[error(transparent)]
    Lm(#[from] tolmach_lm::ArpaError),
    #[error(transparent)]
    Model(#[from] crate::Error),
}
