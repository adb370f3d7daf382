//! Bad input gets one message, and a failed or killed run loses nothing.

use std::io::{BufRead, BufReader};

use crate::Sandbox;

#[test]
fn bad_input_gets_one_clear_message() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train tiny.fr tiny.en --out m");
    sandbox.stdout("lm train tiny.en --out lm");
    let model = sandbox.files("m");
    let mut lm = std::fs::read(sandbox.path("lm")).unwrap();
    sandbox.write("cut", &lm[..lm.len() - 10]);
    *lm.last_mut().unwrap() ^= 1;
    sandbox.write("damaged", lm);
    sandbox.write("empty", "");
    sandbox.write("latin1", b"one\ncaf\xe9\nthree\nfour\n");
    sandbox.write("halves", "a\t\n\tb\n");
    sandbox.write("far", "0-0\n0-9\n\n\n");
    for (arguments, named) in [
        ("train none.fr tiny.en --out m", "none.fr"),
        ("train empty tiny.en --out m", "empty has no text"),
        ("train tiny.fr dev.en --out m", "tiny.fr has 4 lines but dev.en has 300"),
        ("train latin1 tiny.en --out m", "latin1, line 2"),
        ("train halves --out m", "no pair is left to train on (2 empty)"),
        ("train tiny.fr --out m", "tiny.fr, line 1"),
        ("train tiny.fr tiny.en --dev dev.fr tiny.en --out m", "dev.fr has 300 lines"),
        ("train tiny.fr tiny.en --links far --out m", "far: line 2"),
        ("train tiny.fr tiny.en --order 0 --out m", "from 1 to 7"),
        ("train tiny.fr tiny.en --prune-ngrams 0,2,1 --out m", "0,0,1"),
        ("train tiny.fr tiny.en --temp none --out m", "temporary files in none"),
        ("train tiny.fr tiny.en --shards 2 --out m", "--executor slurm"),
        ("train tiny.fr tiny.en train.fr train.en --links far --out m", "one corpus"),
        ("train tiny.fr tiny.en --out .", "not a model"),
        ("train tiny.fr tiny.en --out tiny.en", "not a model"),
        ("train tiny.fr tiny.en --out m --left-out tiny.fr", "also an input"),
        ("translate none", "none is not a model"),
        ("translate m latin1 --out tiny.en", "latin1, line 2"),
        ("translate m tiny.fr --out tiny.fr", "also an input"),
        ("tune m tiny.fr dev.en", "tiny.fr has 4 lines"),
        ("score tiny.en --ref dev.en", "dev.en has 300 lines but tiny.en has 4"),
        ("score empty --ref empty", "empty has no text"),
        ("align words tiny.fr dev.en", "tiny.fr has 4 lines"),
        ("align words halves", "every pair"),
        ("align words - -", "only one file"),
        ("lm train empty --out lm", "empty has no text"),
        ("lm train tiny.en --out tiny.en", "left alone"),
        ("lm score cut", "truncated"),
        ("lm score tiny.en", "not a Tolmach table"),
        ("phrases build tiny.fr tiny.en far --out p", "far: line 2"),
        ("phrases lookup lm chat", "of kind `lm`"),
        ("verify damaged", "checksum"),
        ("info empty", "not a Tolmach table"),
        ("experiment tiny.fr", "tiny.fr"),
    ] {
        let output = sandbox.output(arguments, "");
        let log = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}: {log}");
        let errors: Vec<&str> = log.lines().filter(|line| line.starts_with("error: ")).collect();
        assert!(
            errors.len() == 1 && errors[0].contains(named) && output.stdout.is_empty(),
            "{arguments}: {log}"
        );
    }
    assert!(sandbox.files("m") == model);
    assert!(
        sandbox.read("tiny.en").starts_with("a cat")
            && sandbox.read("tiny.fr").starts_with("un chat")
    );
    assert_eq!(sandbox.stdout("verify lm"), "lm: ok\n");
}

/// Kills a command as soon as it logs a line that begins with `sign`.
fn kill_at(sandbox: &Sandbox, arguments: &str, sign: &str) {
    let mut child = sandbox.command(arguments).spawn().unwrap();
    assert!(
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .any(|line| line.unwrap().starts_with(sign))
    );
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_killed_training_leaves_a_whole_model_or_none() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train tiny.fr tiny.en --out old");
    for sign in ["prepare: done", "phrases: done", "lm: done"] {
        for model in ["old", "new"] {
            kill_at(&sandbox, &format!("train train.fr train.en --rounds 0 --out {model}"), sign);
            if model == "old" || sandbox.path(model).exists() {
                assert_eq!(sandbox.stdout(&format!("verify {model}")).lines().count(), 4);
            }
        }
    }
}

#[test]
fn a_killed_experiment_resumes_to_the_same_model() {
    let sandbox = Sandbox::new();
    sandbox.write("x.toml", "corpus.train = ['train.fr', 'train.en']\nsettings.tune.rounds = 1");
    sandbox.stdout("experiment x.toml --out whole");
    kill_at(&sandbox, "experiment x.toml --out resumed", "phrases: done");
    let (_, log) = sandbox.run("experiment x.toml --out resumed", "");
    assert!(log.contains("align: unchanged") && log.contains("phrases: unchanged"), "{log}");
    assert!(sandbox.files("resumed/main/model") == sandbox.files("whole/main/model"));
}
