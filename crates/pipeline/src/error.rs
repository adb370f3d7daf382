use std::io;
use std::path::{Path, PathBuf};

use tolmach_store::WorkError;

use crate::{CorporaError, DownloadError, ManifestError};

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
    #[error("links are for one corpus; join the corpora, or leave the links out")]
    LinksOfSeveral,
    #[error("no corpus can be added to {}: {why}", path.display())]
    Base { path: PathBuf, why: &'static str },
    #[error("links are for the corpus alone, so no pairs can be mined; leave out one or the other")]
    LinksOfMined,
    #[error("{name}, {cause}")]
    Treebank { name: String, cause: tolmach_analysis::conllu::FormatError },
    #[error("{0}: its words are not those of one side of the corpus")]
    TreebankSide(String),
    #[error("{0} is already trained, so it must be the only treebank of its language")]
    TwoAnalyzers(String),
    #[error("the {0} has target words in its first column; swap its columns")]
    Reversed(&'static str),
    #[error("the pack is from {} to {}, and the corpus from {} to {}", .0[0], .0[1], .1[0], .1[1])]
    PackLanguages(Box<[tolmach_corpus::Language; 2]>, Box<[tolmach_corpus::Language; 2]>),
    #[error("the {side} has the token `{token}`, which lacks the factors {factors}")]
    Factors { side: &'static str, token: String, factors: tolmach_analysis::Factors },
    #[error(transparent)]
    Document(#[from] tolmach_documents::Error),
    #[error("only phrase-based and neural models are trained; a pack is written")]
    TrainedRules,
    #[error("the neural engine takes no {0}")]
    NotForNeural(&'static str),
    #[error("only the neural engine learns several pairs of languages")]
    OneDirection,
    #[error(
        "with several directions, each side needs a language of its own; name the files as in train.fr"
    )]
    UnnamedDirections,
    #[error("the loss is no longer a number; lower the learning rate")]
    Diverged,
    #[cfg(feature = "neural")]
    #[error(transparent)]
    Neural(#[from] tolmach_neural::Error),
    #[error("a part is named both with and without; choose one")]
    WithAndWithout,
    #[error("factors are one list for both sides, or one for each")]
    FactorLists,
    #[error("the number of classes is from 2 to 1000, not {0}")]
    Classes(usize),
    #[error(transparent)]
    Analyzer(#[from] tolmach_analysis::NoTags),
    #[error(transparent)]
    Names(#[from] tolmach_analysis::TransliterationError),
    #[error(transparent)]
    Dictionary(#[from] tolmach_corpus::DictionaryError),
    #[error("variant `{name}`: {cause}")]
    Variant { name: String, cause: Box<Error> },
    #[error(transparent)]
    Work(#[from] WorkError),
    #[error(transparent)]
    Corpora(#[from] CorporaError),
    #[error(transparent)]
    Arpa(#[from] tolmach_lm::ArpaError),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error(transparent)]
    Corpus(#[from] tolmach_corpus::BitextError),
    #[error(transparent)]
    Align(tolmach_align::TrainError),
    #[error(transparent)]
    Phrases(tolmach_phrase::Error),
    #[error(transparent)]
    Lm(tolmach_lm::Error),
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
    /// Says which system of an experiment an error is about, unless it is the main one.
    pub(crate) fn in_system(name: &str) -> impl FnOnce(Error) -> Error {
        move |cause| match name {
            crate::manifest::MAIN => cause,
            _ => Error::Variant { name: name.to_owned(), cause: Box::new(cause) },
        }
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { path: path.to_owned(), cause }
    }
}

impl From<tolmach_corpus::TextError> for Error {
    fn from(cause: tolmach_corpus::TextError) -> Error {
        Error::Corpus(cause.into())
    }
}

/// Converts the error of a stage that has steps. A step's own error is the same in every stage.
macro_rules! from_stage {
    ($variant:ident, $($error:ident)::+) => {
        impl From<$($error)::+> for Error {
            fn from(cause: $($error)::+) -> Error {
                match cause {
                    $($error)::+::Work(cause) => Error::Work(cause),
                    cause => Error::$variant(cause),
                }
            }
        }
    };
}

from_stage!(Align, tolmach_align::TrainError);
from_stage!(Phrases, tolmach_phrase::Error);
from_stage!(Lm, tolmach_lm::Error);
