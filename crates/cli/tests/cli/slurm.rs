//! Runs on a real Slurm. They need one, so they run only on request, and `.ci/run` requests them
//! under `.ci/with-slurm`.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::Sandbox;

const ON_SLURM: &str = "--executor slurm --shards 4";

#[test]
#[ignore = "needs Slurm"]
fn an_experiment_gives_the_same_model_and_translations() {
    let sandbox = Sandbox::new();
    // Enough text for every shard to have some.
    for side in ["fr", "en"] {
        sandbox.write(&format!("more.{side}"), sandbox.read(&format!("train.{side}")).repeat(4));
    }
    sandbox.write(
        "x.toml",
        "[corpus]\ntrain = ['train.fr', 'train.en', 'more.fr', 'more.en']\ndev = ['dev.fr', 'dev.en']\n\
         tests.'100% new' = ['test.fr', 'test.en']\n[settings]\npreset = 'fast'\nalign.iterations = 2\ntune.rounds = 2",
    );
    sandbox.stdout("experiment x.toml --out here");
    let mut command = sandbox.command(&format!("experiment x.toml {ON_SLURM} --memory 100M --out"));
    let output = command.arg("it's $there").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    for step in
        ["align: expect 2", "phrases: extract", "lm: count", "tune: decode 2", "100% new: decode"]
    {
        assert!(log.contains(&format!("{step}, 4 jobs")), "{log}");
    }
    assert!(sandbox.files("here/main/model") == sandbox.files("it's $there/main/model"));
    assert_eq!(
        sandbox.read("here/main/100% new.out"),
        sandbox.read("it's $there/main/100% new.out")
    );
    assert!(
        sandbox
            .files("here/main/stages")
            .keys()
            .eq(sandbox.files("it's $there/main/stages").keys())
    );
}

#[test]
#[ignore = "needs Slurm"]
fn after_a_job_is_killed_only_that_job_runs_again() {
    let sandbox = Sandbox::new();
    let train =
        "train train.fr train.en --dev dev.fr dev.en --iterations 1 --rounds 1 --preset fast";
    sandbox.stdout(&format!("{train} --out here"));

    // This passes everything to the real sbatch, but has one job wait, so that it cannot finish before
    // it is killed.
    let id = sandbox.path("id");
    sandbox.write(
        "sbatch",
        format!(
            "#!/bin/bash\nPATH=${{PATH#*:}}\nfor a; do [[ $a == *.sh && ${{*: -1}} == *.extract.* ]] && \
             sed -i '1a [ $SLURM_ARRAY_TASK_ID = 2 ] && echo ${{SLURM_ARRAY_JOB_ID}}_2 >{} && sleep 600' \"$a\"; done\n\
             exec sbatch \"$@\"\n",
            id.display()
        ),
    );
    std::fs::set_permissions(sandbox.path("sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path(".").display(), std::env::var("PATH").unwrap());
    let mut run = sandbox
        .command(&format!("{train} --out there {ON_SLURM}"))
        .env("PATH", path)
        .spawn()
        .unwrap();
    while !std::fs::read_to_string(&id).is_ok_and(|id| id.ends_with('\n'))
        && run.try_wait().unwrap().is_none()
    {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let killed = id.exists()
        && Command::new("scancel").arg(sandbox.read("id").trim()).status().unwrap().success();
    let log: Vec<String> =
        BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap).collect();
    let log = log.join("\n");
    assert!(killed && run.wait().unwrap().code() == Some(1), "{log}");
    assert!(
        log.contains("error: 1 of 4 jobs of `extract` ended without a result")
            && log.contains("CANCELLED"),
        "{log}"
    );

    let (_, log) = sandbox.run(&format!("{train} --out there {ON_SLURM}"), "");
    assert!(
        log.contains("align: unchanged")
            && log.contains("phrases: extract, 1 job\n")
            && !log.contains("phrases: index"),
        "{log}"
    );
    assert!(
        sandbox.files("here") == sandbox.files("there")
            && !sandbox.path("there.unfinished").exists()
    );
}

#[test]
#[ignore = "needs Slurm"]
fn what_sbatch_refuses_is_passed_on() {
    let output = Sandbox::new()
        .output(&format!("train tiny.fr tiny.en --out m {ON_SLURM} --sbatch --partition=none"), "");
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && log.contains("invalid partition"), "{log}");
}
