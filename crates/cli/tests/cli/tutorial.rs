//! The commands of the tutorials print what the tutorials say.

use std::path::Path;
use std::process::Command;

use crate::{Sandbox, repository};

#[test]
fn the_tutorial_is_true() {
    assert!(run_page("tutorial.md") >= 10);
}

#[test]
fn the_tutorial_of_a_second_target_language_is_true() {
    assert!(run_page("new-pack.md") >= 10);
}

#[test]
fn the_page_on_rules_is_true() {
    assert!(run_page("rules.md") >= 5);
}

/// Gives the number of steps that were checked.
fn run_page(name: &str) -> usize {
    let page = std::fs::read_to_string(repository().join("docs").join(name)).unwrap();
    let sandbox = Sandbox(tempfile::tempdir().unwrap());
    let programs = Path::new(env!("CARGO_BIN_EXE_tolmach")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut checked = 0;
    for block in page.split("```").skip(1).step_by(2) {
        // A `sh` block is run as it is. In a `console` block, each command's output follows it.
        let steps: Vec<(&str, &str)> = match block.split_once('\n').unwrap() {
            ("sh", script) => vec![(script, "")],
            ("console", transcript) => transcript[2..]
                .split("\n$ ")
                .map(|step| step.split_once('\n').unwrap_or((step, "")))
                .collect(),
            _ => continue,
        };
        for (script, expected) in steps {
            let output = Command::new("sh")
                .args(["-ec", script])
                .current_dir(sandbox.path(""))
                .env("PATH", &path)
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{script}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            assert_eq!(
                String::from_utf8(output.stdout).unwrap().trim_end(),
                expected.trim_end(),
                "{script}"
            );
            checked += 1;
        }
    }
    checked
}
