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
//! let model = folder.path().join("model");
//! training.run(&model, &|_| {})?;
//! assert_eq!(Translator::open(&model, Input::Raw)?.translate("Le chien"), "The dog");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod base;
mod corpora;
mod download;
mod error;
mod evaluate;
mod experiment;
mod extras;
mod factoring;
mod graph;
mod inputs;
mod knowledge;
mod linking;
mod manifest;
mod memory;
mod mining;
mod names;
#[cfg(feature = "neural")]
mod neural;
mod page;
mod pairs;
mod part;
mod prepare;
mod references;
mod report;
mod rescoring;
mod settings;
mod slurm;
mod stages;
mod train;
mod treebank;
mod tuning;

pub use corpora::{CorporaError, Corpus};
pub use download::DownloadError;
pub use error::Error;
pub use evaluate::{Sample, SamplePhrase, TestReport};
pub use experiment::{Experiment, Plan, System};
pub use graph::{describe_fallbacks, describe_iteration, run_job};
pub use manifest::ManifestError;
pub use memory::Memory;
#[cfg(feature = "neural")]
pub use neural::NeuralSettings;
pub use page::Translations;
pub use pairs::{read_memory, read_pairs};
pub use part::{Part, Preset};
pub use prepare::CorpusReport;
pub use references::References;
pub use report::{Checkpoint, Report, Scoring, SystemReport};
pub use rescoring::tune_rescorer;
pub use settings::Settings;
pub use slurm::{Slurm, SlurmError};
pub use stages::{Event, Progress, StageReport};
pub use train::{Trained, Training, choose_languages};
pub use treebank::{TreebankReport, Treebanks};
pub use tuning::{TuneSettings, Tuned, tune};
