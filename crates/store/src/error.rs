use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing a table.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, and with which file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What can be wrong with a table file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a Tolmach table")]
    Foreign,
    #[error("expected a table of kind `{expected}`, but this one is of kind `{found}`")]
    WrongKind { expected: &'static str, found: String },
    #[error("the table has format version {found}, and this release reads version {expected}")]
    WrongVersion { expected: u32, found: u32 },
    #[error("the table is truncated after {found} bytes; copy or build it again")]
    Truncated { found: u64 },
    #[error("the table is damaged ({0}); copy or build it again")]
    Damaged(&'static str),
    #[error("this exists and is not a Tolmach table, so it is left alone; choose another path")]
    NotReplaceable,
}

impl Error {
    /// `problem`, with the file at `path`.
    pub fn new(path: &Path, problem: impl Into<Problem>) -> Self {
        Error { path: path.to_owned(), problem: problem.into() }
    }
}

/// Why work within a [`Budget`](crate::Budget) or on a [`Cluster`](crate::Cluster) stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum WorkError {
    #[error("cannot write temporary files in {}: {cause}", folder.display())]
    Spill { folder: PathBuf, cause: io::Error },
    #[error("this needs {} MB of memory at once, which is not available", .0 / 1_000_000)]
    Memory(usize),
    #[error(transparent)]
    Table(#[from] Error),
    #[error(transparent)]
    Cluster(Box<dyn std::error::Error + Send + Sync>),
}
