//! Memory, disk and time run out, and a cluster is used: the model is the same.

use std::time::Instant;

use crate::Sandbox;

const TRAIN: &str = "train train.fr train.en --dev dev.fr dev.en --rounds 2 --preset fast";

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = sandbox.path(folder).read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_budget_changes_no_byte() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("spill")).unwrap();
    sandbox.write("links", sandbox.stdout("align words train.fr train.en"));
    for command in ["lm train train.en --compact", "phrases build train.fr train.en links"] {
        sandbox.stdout(&format!("{command} --out free.tol"));
        sandbox.stdout(&format!("{command} --out bound.tol --memory 1M --temp spill"));
        let [free, bound] =
            ["free.tol", "bound.tol"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
        assert!(free == bound, "{command}");
    }
    for (train, out) in [(TRAIN, "a"), ("train train.fr train.en --method hmm --rounds 0", "b")] {
        assert!(!sandbox.run(&format!("{train} --out {out}"), "").1.contains("spilled"));
        let (_, log) = sandbox.run(&format!("{train} --out bound --memory 1M --temp spill"), "");
        for stage in ["read", "prepare", "align", "phrases", "lm"] {
            let line = log.lines().find(|line| line.starts_with(&format!("{stage}: done")));
            assert!(line.unwrap().ends_with("spilled"), "{log}");
        }
        assert!(sandbox.files(out) == sandbox.files("bound"));
    }
    assert!(names(&sandbox, "spill").is_empty());
}

#[test]
fn a_run_killed_at_twenty_random_moments_resumes_to_the_same_model() {
    let sandbox = Sandbox::new();
    // A short dev set, so that kills fall on every stage.
    for side in ["fr", "en"] {
        let dev = sandbox.read(&format!("dev.{side}"));
        sandbox
            .write(&format!("dev.{side}"), dev.split_inclusive('\n').take(20).collect::<String>());
    }
    let start = Instant::now();
    sandbox.stdout(&format!("{TRAIN} --out whole"));
    let (whole, length, before) = (sandbox.files("whole"), start.elapsed(), names(&sandbox, "."));
    let (train, mut random) = (format!("{TRAIN} --out m --memory 1M"), fastrand::Rng::with_seed(1));
    for _ in 0..20 {
        let mut child = sandbox.command(&train).spawn().unwrap();
        std::thread::sleep(length.mul_f32(random.f32()));
        child.kill().unwrap();
        // The killed run may not have ended yet.
        sandbox.stdout(&train);
        child.wait().unwrap();
        assert!(sandbox.files("m") == whole);
        std::fs::remove_dir_all(sandbox.path("m")).unwrap();
        assert_eq!(names(&sandbox, "."), before);
    }
}

/// A limit on the size of files stands for a full disk.
#[test]
#[cfg(unix)]
fn a_failed_write_is_a_clear_error_and_the_run_resumes() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&format!("{TRAIN} --out whole"));
    let limited = |kib: usize, options: &str| {
        let script =
            format!("trap '' XFSZ; ulimit -f {kib}; exec \"$0\" {TRAIN} --out m {options}");
        let mut bash = std::process::Command::new("bash");
        let output = bash
            .args(["-c", &script, env!("CARGO_BIN_EXE_tolmach")])
            .current_dir(sandbox.path("."))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    let log = limited(100, "--memory 1M");
    assert!(
        log.contains("error: cannot write temporary files in")
            && !sandbox.path("m.unfinished").exists(),
        "{log}"
    );
    let log = limited(1500, "");
    assert!(log.contains("File too large") && log.contains("the next run goes on"), "{log}");
    assert!(!sandbox.path("m").exists());

    let (_, log) = sandbox.run(&format!("{TRAIN} --out m"), "");
    assert!(log.contains("prepare: unchanged") && log.contains("align: unchanged"), "{log}");
    assert!(sandbox.files("m") == sandbox.files("whole") && !sandbox.path("m.unfinished").exists());
}

#[test]
#[cfg(unix)]
fn a_run_waits_for_another_and_leaves_other_files_alone() {
    use std::io::{BufRead, BufReader};

    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("m.unfinished")).unwrap();
    sandbox.write("m.unfinished/notes.log", "mine");
    let held = std::fs::File::open(sandbox.path("m.unfinished")).unwrap();
    held.lock().unwrap();
    let mut run = sandbox.command("train tiny.fr tiny.en --out m").spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.next().unwrap().contains("waiting for another run") && !sandbox.path("m").exists());
    held.unlock().unwrap();
    assert!(log.last().unwrap().starts_with("trained m") && run.wait().unwrap().success());
    assert_eq!(names(&sandbox, "m.unfinished"), ["notes.log"]);
}
