//! What `score` reads and prints.

use std::io::Write;

use serde_json::{Value, json};

use crate::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", "The cat sat on the mat.\nR&D costs <5 euros\nYes\n");
    sandbox.write("b", "A cat is on a mat.\n\nYes indeed\n");
    sandbox.write("x", "The cat is on the mat.\nR&D costs 5 euros\nYes\n");
    sandbox.write("y", "On the mat the cat sat.\ncosts R&D\nNo\n");
    sandbox
}

fn json(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.stdout(&format!("score --json {arguments}"))).unwrap()
}

#[test]
fn every_way_of_naming_the_files_gives_the_same_scores() {
    let sandbox = sandbox();
    let expected = sandbox.stdout("score x y --ref a --ref b -b --metric bleu,ter");
    assert_eq!(expected.lines().map(|line| line.split('\t').count()).collect::<Vec<_>>(), [2, 2]);
    let paste = |left: &str, right: &str| -> String {
        let (left, right) = (sandbox.read(left), sandbox.read(right));
        left.lines()
            .zip(right.lines())
            .map(|(left, right)| format!("{left}\t{right}\r\n"))
            .collect()
    };
    sandbox.write("both", paste("a", "b"));
    for arguments in [
        "a b -i x y -m bleu ter",
        "a -r b -i x y -m bleu,ter",
        "-m BLEU ter x y -r a -r b",
        "both -nr=2 -i x y -m bleu -m ter",
    ] {
        assert_eq!(
            sandbox.stdout(&format!("--threads 1 score -b {arguments}")),
            expected,
            "{arguments}"
        );
    }
    assert_eq!(sandbox.run("score -r a -r b -b -m bleu ter", &paste("x", "y")).0, expected);
    assert!(sandbox.failure("score -r a", "a\tb\nc\nd\n").contains("line 2: expected 2 systems"));
    assert!(sandbox.failure("score x -r a -nr 2", "").contains("a, line 1: expected 2 references"));
    assert!(sandbox.failure("score x", "").contains("no reference"));
    assert!(sandbox.failure("score x -r a -pbs", "").contains("at least two"));
    assert!(sandbox.failure("score x -r a --report a", "").contains("also an input"));
}

#[test]
fn json_has_four_fields_and_more_on_request() {
    let sandbox = sandbox();
    let signature =
        "nrefs:1|case:mixed|tok:none|version:tolmach-".to_owned() + env!("CARGO_PKG_VERSION");
    let plain = json!([{"system": "x", "metric": "WER", "score": 18.2, "signature": signature}]);
    assert_eq!(json(&sandbox, "x -r a -m wer -w 1"), plain);
    assert_eq!(
        json(&sandbox, "x -r a -m wer --details")[0]["details"],
        json!({"num_edits": 2, "ref_length": 11.0})
    );
    let sentences = json(&sandbox, "x y -r a -sl");
    assert_eq!((&sentences[4]["system"], &sentences[4]["line"]), (&json!("x"), &json!(3)));
    assert_eq!(sentences[4]["score"], 100.0);
    assert_eq!(json(&sandbox, "x -r a -sl --effective-order=no")[2]["score"], 0.0);
}

#[test]
fn a_blank_reference_is_empty_unless_it_is_said_to_be_missing() {
    let sandbox = sandbox();
    let length = |more: &str| {
        let found = &json(&sandbox, &format!("x -r a -r b -m ter --details {more}"))[0];
        (
            found["details"]["ref_length"].as_f64().unwrap(),
            found["signature"].as_str().unwrap()[..8].to_owned(),
        )
    };
    assert_eq!(length(""), (9.5, "nrefs:2|".to_owned()));
    assert_eq!(length("--missing-refs"), (11.5, "nrefs:va".to_owned()));
    assert!(sandbox.run("score x -r a -r b", "").1.contains("--missing-refs"));
    assert_eq!(sandbox.run("score x -r a -r b --missing-refs", "").1, "");
}

#[test]
fn tokenised_and_unspaced_text_is_warned_of() {
    let sandbox = sandbox();
    sandbox.write("tokens", "it is so .\n".repeat(20));
    sandbox.write("chinese", "就是这样。\n".repeat(20));
    assert!(sandbox.run("score tokens -r tokens", "").1.contains("tokens looks tokenised"));
    assert!(sandbox.run("score chinese -r chinese", "").1.contains("without spaces"));
    for quiet in [
        "tokens -r tokens --force",
        "tokens -r tokens -tok none",
        "chinese -r chinese -l en-US-zh-Hant",
    ] {
        assert_eq!(
            sandbox.run(&format!("score -b {quiet}"), ""),
            ("100.00\n".to_owned(), String::new())
        );
    }
}

#[test]
fn both_tests_tell_a_worse_system_from_a_copy_under_every_metric() {
    let sandbox = Sandbox::new();
    let without = |period: usize| -> String {
        let damage = |line: &str| {
            let kept = (1..).zip(line.split(' ')).filter(|(number, _)| number % period != 0);
            kept.map(|(_, word)| word).collect::<Vec<_>>().join(" ") + "\n"
        };
        sandbox.read("test.en").lines().map(damage).collect()
    };
    sandbox.write("good", without(6));
    sandbox.write("bad", without(4));
    for (test, least) in [("-pbs", 1.0 / 1001.0), ("-ci -par -parn 500", 1.0 / 501.0)] {
        let arguments = format!("good good bad -r test.en -m bleu chrf chrf++ ter nist wer {test}");
        let found = json(&sandbox, &format!("{arguments} --threads 1"));
        assert_eq!(found, json(&sandbox, &format!("{arguments} --threads 3")));
        for (index, row) in found.as_array().unwrap().iter().enumerate() {
            let [low, score, high] =
                [&row["interval"]["low"], &row["score"], &row["interval"]["high"]];
            assert!(low.as_f64() < score.as_f64() && score.as_f64() < high.as_f64(), "{row}");
            assert_eq!(row["p_value"].as_f64(), [None, Some(1.0), Some(least)][index / 6], "{row}");
        }
    }
}

#[test]
fn a_name_stays_text_in_latex() {
    let sandbox = sandbox();
    sandbox.write(r"[a]_b&\input{c}%", sandbox.read("x"));
    let table = sandbox.stdout(r"score a [a]_b&\input{c}% -r a -m wer -f latex -w 1");
    assert!(table.contains(r"{[}a]\_b\&\textbackslash{}input\{c\}\% & 18.2 \\"), "{table}");
}

const SGML: &str = r#"<REFSET setid="s" srclang="de" trglang="en">
<DOC sysid="A" docid="one"><p><seg id=1> The cat sat
on the mat. </seg></p><!-- <seg id=7> -->
<seg id="2">R&D costs &lt;5 euros</seg></DOC><doc docid="two" sysid="A"><seg id="1">Yes</seg></doc>
<doc sysid="B" docid="two"><seg id="1">Yes indeed</seg></doc>
<doc sysid="B" docid="one"><seg id="1">A cat is on a mat.</seg></doc>
</REFSET>"#;

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mteval SYSTEM "mteval-xml-v1.3.dtd">
<mteval><tstset setid="s" sysid="x &amp; co">
<doc docid="two"><seg id="1">Y&#101;s</seg></doc>
<doc docid="one"><seg id="2"><![CDATA[R&D]]> costs 5 euros</seg><seg id="1">The <b>cat</b> is on the mat.</seg></doc>
</tstset></mteval>"#;

#[test]
fn sgml_and_xml_are_matched_by_their_ids() {
    let sandbox = sandbox();
    sandbox.write("ref.sgm", format!("<!DOCTYPE refset>\n<!-- a > b -->\n{SGML}"));
    sandbox.write("sys.xml", XML);
    let all = "-b -w 8 -m bleu chrf ter nist wer";
    let expected = sandbox.stdout(&format!("score x -r a -r b --missing-refs {all}"));
    assert_eq!(sandbox.stdout(&format!("score sys.xml -r ref.sgm {all}")), expected);
    assert_eq!(sandbox.stdout(&format!("score x -r ref.sgm {all}")), expected);
    assert_eq!(sandbox.run(&format!("score -r ref.sgm {all}"), XML).0, expected);
    assert_eq!(json(&sandbox, "sys.xml -r ref.sgm")[0]["system"], "x & co");

    for (text, message) in [
        (
            XML.replace(r#"<seg id="1">Y&#101;s</seg>"#, ""),
            "`x & co` lacks segment 1 of document `two`",
        ),
        (XML.replace("two", "three"), "line 4: segment 1 of document `three` is in no reference"),
        (XML.replace(r#"id="2""#, r#"id="1""#), "twice"),
        (XML.replace("</tstset></mteval>", ""), "ends inside"),
        (XML.replace("tstset", "srcset"), "no <tstset>"),
        (SGML.replace("mat. </seg>", "mat."), "line 2: this <seg> is not closed"),
        (SGML.replace(" id=1", ""), "no `id`"),
    ] {
        sandbox.write("bad", text);
        let found = sandbox.failure("score bad -r ref.sgm", "");
        assert!(found.starts_with("error: bad: ") && found.contains(message), "{found}");
    }
}

#[test]
fn long_files_with_lines_of_other_sizes_stay_in_step() {
    let sandbox = sandbox();
    let lines = |padding: &str| {
        (0..60_000).map(|n| format!("line {n} of{padding} many\n")).collect::<String>()
    };
    sandbox.write("short", lines(""));
    sandbox.write("long", lines(&" ".repeat(30)));
    assert_eq!(sandbox.stdout("score short -r long -m wer bleu -b"), "0.00\t100.00\n");
    let message = sandbox.failure("score short x -r long", "");
    assert!(message.contains("long has 60000 lines but x has 3"), "{message}");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_lines() {
    const BLOCKS: usize = 100;
    let sandbox = sandbox();
    let block: String =
        (0..10_000).map(|n| format!("this is line {n} of a very long file\n")).collect();
    sandbox.write("reference", block.repeat(BLOCKS));
    let mut child = sandbox.command("score -r reference -b --threads 2").spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut peak_after = |blocks: usize| -> usize {
        (0..blocks).for_each(|_| input.write_all(block.as_bytes()).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let (early, late) = (peak_after(BLOCKS / 4), peak_after(BLOCKS - BLOCKS / 4));
    // Meanwhile, 57 MB of text have gone by.
    assert!(late < early + 12_000, "{early} kB, then {late} kB");
    drop(input);
    assert_eq!(child.wait_with_output().unwrap().stdout, b"100.00\n");
}

#[cfg(unix)]
#[test]
fn one_writer_may_fill_one_pipe_before_it_starts_on_the_other() {
    let sandbox = sandbox();
    let text: String = (0..100_000).map(|n| format!("line {n} of many\n")).collect();
    let made = std::process::Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap();
    assert!(made.success());
    let mut child = sandbox.command("score -r pipe -m wer -b").spawn().unwrap();
    sandbox.write("pipe", &text);
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"0.00\n");
}
