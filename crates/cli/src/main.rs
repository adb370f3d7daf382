//! The `tolmach` command.

use clap::Parser;
use tolmach_cli::Cli;

fn main() -> std::process::ExitCode {
    let Cli { threads, command } = Cli::parse();
    tolmach_cli::run(&threads, || command.run())
}
