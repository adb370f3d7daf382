//! From parallel text to translations.

use clap::CommandFactory;
use serde_json::Value;

use crate::Sandbox;

fn bleu(sandbox: &Sandbox, model: &str) -> f64 {
    sandbox.stdout(&format!("translate {model} test.fr --out test.out --beam 20"));
    let scores: Value =
        serde_json::from_str(&sandbox.stdout("score test.out --ref test.en --json")).unwrap();
    assert_eq!(
        (&scores[0]["system"], &scores[0]["metric"], &scores[1]["metric"]),
        (&"test.out".into(), &"BLEU".into(), &"chrF2".into())
    );
    scores[0]["score"].as_f64().unwrap()
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    // Enough text for several shards and jobs, and no dev set, so that a slice is set aside.
    for side in ["fr", "en"] {
        let text = sandbox.read(&format!("train.{side}"));
        sandbox
            .write(&format!("big.{side}"), text + &sandbox.read(&format!("dev.{side}")).repeat(18));
    }
    let run = |threads: usize| {
        let (_, log) = sandbox.run(
            &format!("train big.fr big.en --out m{threads} --rounds 2 --threads {threads}"),
            "",
        );
        assert!(log.contains("set aside for tuning") && log.contains("tune: 2/2"), "{log}");
        (
            sandbox.files(&format!("m{threads}")),
            sandbox.stdout(&format!(
                "translate m{threads} test.fr --n-best 3 --beam 20 --threads {threads}"
            )),
        )
    };
    let one = run(1);
    assert!(one == run(2) && one == run(5));
    assert!(bleu(&sandbox, "m1") > 40.0);
}

#[test]
fn tuning_repairs_bad_weights() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train train.fr train.en --out m --rounds 0");
    let spoilt = sandbox
        .read("m/model.toml")
        .replace("word_penalty = -1.0", "word_penalty = 2.0")
        .replace("lm = 0.5", "lm = 2.0");
    sandbox.write("m/model.toml", &spoilt);
    let before = bleu(&sandbox, "m");
    for tuner in ["mira", "mert"] {
        sandbox.write("m/model.toml", &spoilt);
        sandbox.stdout(&format!("tune m dev.fr dev.en --rounds 3 --tuner {tuner}"));
        assert!(bleu(&sandbox, "m") > before + 5.0, "{tuner}");
    }
}

#[test]
fn lines_come_out_one_for_one_whatever_their_neighbours() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train train.fr train.en --out m --rounds 0");
    let lines =
        ["Où est la gare ?", "", "Le train\u{2028}est\rlà.", " ", "J'ai faim.", "Où est la gare ?"];
    let together = sandbox.run("translate m --scores", &lines.join("\r\n")).0;
    let apart: Vec<String> = lines
        .iter()
        .map(|line| sandbox.run("translate m --scores", &format!("{line}\n")).0)
        .collect();
    assert_eq!(together, apart.concat());
    assert!(
        apart[0].ends_with("\tWhere is the station?\n") && apart[1] == "\n" && apart[3] == "\n",
        "{apart:?}"
    );

    let json: Value = serde_json::from_str(&sandbox.run("translate m --json", lines[0]).0).unwrap();
    assert_eq!(json["translation"], "Where is the station?");
    assert_eq!(json["phrases"][0]["source"]["start"], 0);
    let n_best = sandbox.run("translate m --n-best 4", "la gare ||| ici").0;
    assert_eq!(n_best.lines().map(|line| line.split("|||").count()).collect::<Vec<_>>(), [4; 4]);
}

#[test]
fn pairs_left_out_are_counted_and_listed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fr", format!("un chat\n\nun\n{}\nun chien\n", "mot ".repeat(101)));
    sandbox.write(
        "a.en",
        format!("a cat\nnothing\n{}\n{}\na dog\n", "word ".repeat(10), "word ".repeat(101)),
    );
    let (_, log) = sandbox.run("train a.fr a.en --out m --left-out left", "");
    assert!(log.contains("2 of 5 pairs; left out: 1 empty, 1 too long, 1 uneven"), "{log}");
    assert!(log.contains("default weights") && log.contains("fixed discounts"), "{log}");
    assert_eq!(sandbox.read("left"), "2\tempty\n3\tuneven in length\n4\ttoo long\n");
}

#[test]
fn odd_corpora_train() {
    let sandbox = Sandbox::new();
    for (corpus, line, expected) in [
        ("oui\tyes\n".to_owned(), "oui", "yes\n"),
        ("un chat\ta cat\n".repeat(3000), "un chat", "a cat\n"),
        ("a b a\tA B A\nb b\tB B\na\tA\n".repeat(9), "b a a", "B A A\n"),
    ] {
        sandbox.write("odd.tsv", corpus);
        sandbox.stdout("train odd.tsv --out m --tokenized");
        assert_eq!(sandbox.run("translate m --tokenized", line).0, expected);
    }
}

#[test]
fn the_users_own_links_and_monolingual_text_are_used() {
    let sandbox = Sandbox::new();
    sandbox.write("links", "0-1 1-0\n0-1 1-0\n0-1 1-0\n0-1 1-0 2-2\n");
    sandbox.write("more.en", "a zebra sleeps\n");
    sandbox.stdout("train tiny.fr tiny.en --links links --monolingual more.en --out m");
    assert!(sandbox.stdout("phrases lookup m un").starts_with("un ||| cat |||"));
    assert!(sandbox.run("lm score m", "a zebra\n").0.ends_with("\t0\n"));
}

#[test]
fn word_based_translation_has_single_words_alone() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train tiny.fr tiny.en --max-phrase-length 1 --out m");
    assert!(sandbox.stdout("info m").contains("5 pairs for 5 source phrases of up to 1 words"));
    assert_eq!(sandbox.run("translate m", "Un chien dort").0, "A dog sleeps\n");
}

#[test]
fn every_command_has_an_example() {
    fn check(command: &clap::Command) {
        assert!(
            command.get_after_help().is_some_and(|help| help.to_string().contains("tolmach ")),
            "{}",
            command.get_name()
        );
        command.get_subcommands().for_each(check);
    }
    check(&tolmach_cli::Cli::command());
    assert!(Sandbox::new().stdout("completions bash").contains("--monolingual"));
}

#[test]
fn tuning_improves_the_metric_that_it_aims_at() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train train.fr train.en --rounds 0 --out m");
    // Weights that favour long output, which every metric dislikes.
    let mut weights = tolmach_translator::Model::open(sandbox.path("m")).unwrap().weights;
    let word_penalty = weights["translation"].len() + weights["phrase_penalty"].len();
    weights.as_mut_slice()[word_penalty] = -3.0;
    for (metric, sign) in [("chrf", 1.0), ("nist", 1.0), ("ter", -1.0), ("wer", -1.0)] {
        tolmach_translator::Model::save_weights(&sandbox.path("m"), &weights).unwrap();
        let score = || -> f64 {
            let output = sandbox.stdout("translate m dev.fr --beam 30");
            sandbox
                .run(&format!("score --ref dev.en -b -m {metric}"), &output)
                .0
                .trim()
                .parse()
                .unwrap()
        };
        let before = score();
        let log = sandbox.run(&format!("tune m dev.fr dev.en --rounds 3 --metric {metric}"), "").1;
        assert!(log.to_lowercase().contains(&format!("dev {metric}")), "{log}");
        assert!(sign * (score() - before) > 0.05 * before, "{metric}: {before}, then {}", score());
    }
}
