//! The arguments, progress and printing of the `tolmach` command, which `cargo xtask` shares.
//!
//! ```
//! use clap::Parser;
//!
//! let folder = tempfile::tempdir()?;
//! let (text, lm) = (folder.path().join("text.en"), folder.path().join("en.lm"));
//! std::fs::write(&text, "the train is late\n")?;
//!
//! let arguments = ["tolmach", "lm", "train", text.to_str().unwrap(), "--out", lm.to_str().unwrap()];
//! tolmach_cli::Cli::try_parse_from(arguments)?.command.run()?;
//! assert!(lm.exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod commands;
mod markup;
mod output;
mod progress;

use std::io::{self, ErrorKind};
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::{Args, Parser};

pub use commands::Command;
pub use commands::experiment::{ExperimentOptions, run_experiment};
pub use commands::resources::Job;

/// Training makes and drops large arrays, whose pages this allocator reuses.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Machine translation: parallel text in, a translator out.
#[derive(Debug, Parser)]
#[command(
    name = "tolmach",
    version,
    after_help = "Example:
  tolmach train corpus.fr corpus.en --out fr-en
  echo \"Le train arrive.\" | tolmach translate fr-en"
)]
pub struct Cli {
    /// How many threads to use.
    #[command(flatten)]
    pub threads: Threads,
    /// What to do.
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Parses the arguments of the process, taking sacreBLEU's spellings too, or exits with a message.
    pub fn of_process() -> Cli {
        Cli::parse_from(commands::score::habits::respell(std::env::args_os()))
    }
}

/// The `--threads` option.
#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
pub struct Threads {
    /// Use this many threads [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    threads: Option<NonZeroU16>,
}

/// Does `work` with the chosen threads, and turns its error into a message and an exit code.
/// Unless the work [waits](Command::waits), this thread is one of them, so that small batches need wake no other.
pub fn run(threads: &Threads, waits: bool, work: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.threads.map_or(0, |threads| threads.get().into()));
    let pool = if waits { pool } else { pool.use_current_thread() };
    let Err(error) = pool.build_global().map_err(Into::into).and_then(|()| work()) else {
        return ExitCode::SUCCESS;
    };
    // Whoever closes the pipe has had all that they want.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    progress::say(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

/// For a command that touches little memory, where clearing huge pages can take longer than all the rest.
fn use_small_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
