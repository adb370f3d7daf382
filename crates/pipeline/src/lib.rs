//! The stage graph: parallel text in, a tuned model out, and experiments that also test and report.
//!
//! ```
//! use tolmach_corpus::BitextFiles;
//! use tolmach_pipeline::Training;
//! use tolmach_translator::{Input, Translator};
//!
//! let folder = tempfile::tempdir()?;
//! let corpus = folder.path().join("tiny.fr-en.tsv");
//! std::fs::write(&corpus, "un chat\ta cat\nun chien\ta dog\nle chat\tthe cat\n")?;
//!
//! let training = Training::new(BitextFiles { source: corpus, target: None });
//! let trained = training.run(&folder.path().join("model"), &|_| {})?;
//! assert_eq!(Translator::new(&trained.model, Input::Raw)?.translate("Le chien"), "The dog");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod download;
mod error;
mod evaluate;
mod experiment;
mod manifest;
mod prepare;
mod stages;
mod train;
mod tuning;

pub use download::DownloadError;
pub use error::Error;
pub use evaluate::{Sample, TestReport};
pub use experiment::{Experiment, Plan, Report};
pub use manifest::ManifestError;
pub use prepare::CorpusReport;
pub use stages::{Event, Progress, StageReport};
pub use train::{
    LmSettings, Settings, Trained, Training, choose_languages, describe_fallbacks,
    describe_iteration,
};
pub use tuning::{References, TuneSettings, Tuned, tune};
