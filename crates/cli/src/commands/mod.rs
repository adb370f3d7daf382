//! One file for each command: its arguments, and how its result is printed.

mod align;
mod analyze;
pub mod experiment;
mod inspect;
mod lm;
mod memory;
mod moses;
#[cfg(feature = "neural")]
mod neural;
mod pack;
mod phrases;
pub mod resources;
pub mod score;
#[cfg(feature = "server")]
mod serve;
mod tokenize;
mod train;
mod translate;
mod transliterate;
mod tune;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

/// The commands of `tolmach`.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Train and tune a model from parallel text
    Train(Box<train::Train>),
    /// Translate lines of text, or a document
    Translate(Box<translate::Translate>),
    /// Serve the workbench and the LibreTranslate API
    #[cfg(feature = "server")]
    Serve(serve::Serve),
    /// Search a translation memory
    #[command(subcommand)]
    Memory(memory::Search),
    /// Tune the weights of a model on a dev set
    Tune(tune::Tune),
    /// Score translations against references
    Score(Box<score::Score>),
    /// Train, tune, test and report, as a TOML file describes
    Experiment(experiment::Experiment),
    /// Align parallel text
    #[command(subcommand)]
    Align(align::Align),
    /// Train and query language models
    #[command(subcommand)]
    Lm(lm::Lm),
    /// Build and query phrase tables
    #[command(subcommand)]
    Phrases(phrases::Phrases),
    /// Copy and try out rule-based language packs
    #[command(subcommand)]
    Pack(pack::Pack),
    /// Make a model of a moses.ini and its text tables
    Import(moses::Import),
    /// Write a phrase model in the text formats of Moses, or a network's weights as safetensors
    Export(moses::Export),
    /// Split raw text into tokens
    Tokenize(tokenize::Tokenize),
    /// Join tokens into ordinary text
    Detokenize(tokenize::Detokenize),
    /// Tag, lemmatise and parse text
    Analyze(analyze::Analyze),
    /// Write names in another script
    Transliterate(transliterate::Transliterate),
    /// Describe a model, a table or a translation memory
    Info(inspect::Info),
    /// Check every byte of a model or a table against its checksum
    Verify(inspect::Verify),
    /// Do one job of a run with --executor slurm
    Job(resources::Job),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(tolmach completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether its own thread only waits for others, and so must be none of the pool's.
    pub fn waits(&self) -> bool {
        #[cfg(feature = "server")]
        return matches!(self, Command::Serve(_));
        #[cfg(not(feature = "server"))]
        false
    }

    /// Carries the command out.
    pub fn run(self) -> Result<()> {
        match self {
            Command::Train(command) => command.run(),
            Command::Translate(command) => command.run(),
            #[cfg(feature = "server")]
            Command::Serve(command) => command.run(),
            Command::Memory(command) => command.run(),
            Command::Tune(command) => command.run(),
            Command::Score(command) => command.run(),
            Command::Experiment(command) => command.run(),
            Command::Align(command) => command.run(),
            Command::Lm(command) => command.run(),
            Command::Phrases(command) => command.run(),
            Command::Pack(command) => command.run(),
            Command::Import(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Tokenize(command) => command.run(),
            Command::Detokenize(command) => command.run(),
            Command::Analyze(command) => command.run(),
            Command::Transliterate(command) => command.run(),
            Command::Info(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Job(command) => command.run(),
            Command::Completions { shell } => {
                // Through a buffer, since the generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "tolmach", &mut script);
                crate::output::to_stdout(|out| Ok(out.write_all(&script)?))
            }
        }
    }
}
