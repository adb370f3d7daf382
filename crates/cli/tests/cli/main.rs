//! The `tolmach` command, run as users run it.

mod align;
mod corpora;
mod documents;
mod faults;
mod moses;
#[cfg(feature = "neural")]
mod neural;
#[cfg(unix)]
mod pages;
#[cfg(unix)]
mod pipes;
mod presets;
mod resources;
mod rules;
mod sacrebleu;
mod score;
#[cfg(feature = "server")]
mod server;
mod shared;
#[cfg(unix)]
mod slurm;
mod small;
mod training;
#[cfg(unix)]
mod tutorial;
#[cfg(all(unix, feature = "server"))]
mod workbench;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A folder to run commands in.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// With a few pairs as `tiny.fr` and `tiny.en`, and the files of the starter corpus.
    fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        sandbox.write("tiny.fr", "un chat\nun chien\nle chat\nle chien dort\n");
        sandbox.write("tiny.en", "a cat\na dog\nthe cat\nthe dog sleeps\n");
        for name in ["train.fr", "train.en", "dev.fr", "dev.en", "test.fr", "test.en"] {
            fs::copy(repository().join("corpora/starter").join(name), sandbox.path(name)).unwrap();
        }
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        entries
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
            })
            .collect()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tolmach"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn output(&self, arguments: &str, input: &str) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Standard output and standard error of a command that must succeed.
    fn run(&self, arguments: &str, input: &str) -> (String, String) {
        let output = self.output(arguments, input);
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}: {log}");
        (String::from_utf8(output.stdout).unwrap(), log)
    }

    /// Standard error of a command that must fail.
    fn failure(&self, arguments: &str, input: &str) -> String {
        let output = self.output(arguments, input);
        assert!(!output.status.success(), "{arguments}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn stdout(&self, arguments: &str) -> String {
        self.run(arguments, "").0
    }
}
