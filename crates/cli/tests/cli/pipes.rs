//! Pipes serve wherever files do.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use crate::Sandbox;

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train tiny.fr tiny.en --out m");
    sandbox.stdout("align words tiny.fr tiny.en --save aligner");
    for (arguments, line, expected) in [
        ("translate m", "un chat", "a cat"),
        ("tokenize", "un chat", "un chat"),
        ("detokenize", "un chat", "un chat"),
        ("lm score m", "un chat", "\t2"),
        ("align words --model aligner", "un chat\ta cat", "0-0 1-1"),
        ("align words - tiny.en --model aligner --format vector", "", " 0"),
    ] {
        let mut child = sandbox.command(arguments).spawn().unwrap();
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for _ in 0..4 {
            writeln!(input, "{line}").unwrap();
            assert!(answers.next().unwrap().unwrap().ends_with(expected), "{arguments}");
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command("tokenize train.fr").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn one_writer_can_feed_both_sides_through_named_pipes() {
    let sandbox = Sandbox::new();
    assert!(
        Command::new("mkfifo")
            .args([sandbox.path("pipe.fr"), sandbox.path("pipe.en")])
            .status()
            .unwrap()
            .success()
    );
    let child = sandbox
        .command("train pipe.fr pipe.en --out piped --rounds 0 --threads 1")
        .spawn()
        .unwrap();
    let mut pipes = ["pipe.en", "pipe.fr"].map(|name| File::create(sandbox.path(name)).unwrap());
    for (english, french) in sandbox.read("train.en").lines().zip(sandbox.read("train.fr").lines())
    {
        writeln!(pipes[0], "{english}").and_then(|()| writeln!(pipes[1], "{french}")).unwrap();
    }
    drop(pipes);
    assert!(child.wait_with_output().unwrap().status.success());
    sandbox.stdout("train train.fr train.en --out filed --rounds 0");
    assert!(sandbox.files("piped") == sandbox.files("filed"));
}
