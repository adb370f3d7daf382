//! The tutorial's commands print what the tutorial says.

use std::path::Path;
use std::process::Command;

use crate::{Sandbox, repository};

#[test]
fn the_tutorial_is_true() {
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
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
    assert!(checked >= 10);
}
