//! The `tolmach` command.

use tolmach_cli::Cli;

fn main() -> std::process::ExitCode {
    let Cli { threads, command } = Cli::of_process();
    tolmach_cli::run(&threads, command.waits(), || command.run())
}
