//! The neural engine, with tiny networks.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::Sandbox;

const TINY: &str = "
[settings]
engine = 'neural'
neural.epochs = 12
neural.network = { learning_rate = 0.01, warm_up = 100, dropout = 0.0, subwords = 1000 }
";
const SHAPE: &str = "shape = { width = 32, feed_forward = 64, heads = 2, encoder_layers = 1, decoder_layers = 1 }, ";

fn experiment(sandbox: &Sandbox, corpus: &str, more: &str) {
    let settings = TINY.replace("learning_rate", &format!("{SHAPE}learning_rate"));
    sandbox.write("run.toml", format!("[corpus]\n{corpus}\n{settings}{more}"));
}

const STARTER: &str = "train = ['train.fr', 'train.en']\ndev = ['dev.fr', 'dev.en']\ntests.test = ['test.fr', 'test.en']";

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_network_is_used_as_any_model_is() {
    let sandbox = Sandbox::new();
    experiment(&sandbox, STARTER, "[variants.phrases]\nsettings.engine = 'phrase'\n");
    let (_, log) = sandbox.run("experiment run.toml --out run", "");
    assert!(log.contains("dev loss") && log.contains("dev BLEU") && log.contains(" left"), "{log}");
    let report = json(&sandbox.read("run/report.json"));
    let (checkpoints, bleu) = (
        report["systems"][0]["checkpoints"].as_array().unwrap(),
        &report["systems"][0]["tests"][0]["scores"][0]["score"],
    );
    assert!(checkpoints[0]["loss"].as_f64() > checkpoints.last().unwrap()["loss"].as_f64());
    assert!(bleu.as_f64() > Some(4.0), "{bleu}");
    assert!(sandbox.read("run/report.html").contains("Dev score by step"));

    let translate = |options: &str, input: &str| {
        sandbox.run(&format!("translate run/main/model {options}"), input).0
    };
    assert_eq!(translate("test.fr --threads 1", ""), sandbox.read("run/main/test.out"));
    let odd = translate(
        "",
        &format!(
            "Il a 1 234,5 chats sur https://a.example/b?c=1.\n\n(42)\n{}\n",
            "le chat, ".repeat(300)
        ),
    );
    let lines = Vec::from_iter(odd.lines());
    assert!(lines[0].contains("234,5") && lines[0].contains("https://a.example/b?c=1"), "{odd}");
    assert_eq!((lines.len(), &lines[1..3]), (4, &["", "(42)"][..]));
    assert_eq!(
        translate("--n-best 6 --float --no-shortlist", "Le chat dort.\n").lines().count(),
        6
    );

    let explained = json(&translate("--json", "Le chat dort. Il pleut.\n"));
    let own = &explained["sentences"][1];
    assert_eq!(own["source_tokens"], json(r#"["Il", "pleut", "."]"#));
    assert_eq!(
        own["attention"].as_array().unwrap().len(),
        own["target_tokens"].as_array().unwrap().len()
    );
    for (drawing, mark, shape) in [("heat-map", "┌", "<rect x="), ("lines", "Le ", "<path ")] {
        assert!(
            translate(&format!("--explain --draw {drawing}"), "Le chat dort.\n").contains(mark)
        );
        let svg = translate(&format!("--explain --draw {drawing} --svg"), "Le <script> & dort.\n");
        assert!(svg.contains(shape) && svg.contains("&amp;") && !svg.contains("<script"), "{svg}");
    }

    assert!(sandbox.stdout("info run/main/model").contains("neural model, fr to en"));
    sandbox.stdout("verify run/main/model");
    sandbox.stdout("export run/main/model --out weights");
    assert!(sandbox.files("weights").contains_key("model.safetensors"));

    let score = || sandbox.stdout("translate run/phrases/model dev.fr --scores");
    let before = score();
    let (_, log) = sandbox
        .run("tune run/phrases/model dev.fr dev.en --rescorer run/main/model --rounds 1", "");
    let scores =
        log.split("from ").last().unwrap().split_whitespace().filter_map(|word| word.parse().ok());
    let scores: Vec<f64> = scores.collect();
    assert!(scores[1] > scores[0] && score() != before, "{log}");
    std::fs::remove_dir_all(sandbox.path("run/main/model")).unwrap();
    sandbox.stdout("translate run/phrases/model dev.fr --out dev.out");
    let found = json(&sandbox.stdout("score dev.out --ref dev.en --metric bleu --json"));
    assert!((found[0]["score"].as_f64().unwrap() - scores[1]).abs() < 0.06, "{found}");
    assert!(sandbox.stdout("info run/phrases/model").contains("rescorer"));
}

#[test]
fn a_killed_run_goes_on_to_the_same_model() {
    let sandbox = Sandbox::new();
    experiment(&sandbox, STARTER, "");
    let mut child = sandbox.command("experiment run.toml --out killed").spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    log.find(|line| line.as_ref().unwrap().contains("dev loss")).unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(sandbox.run("experiment run.toml --out killed", "").1.contains("going on from step"));
    sandbox.stdout("experiment run.toml --out unbroken");
    assert!(sandbox.files("killed/main/model") == sandbox.files("unbroken/main/model"));
}

#[test]
fn one_model_translates_a_pair_that_it_never_saw() {
    const WORDS: [[&str; 3]; 8] = [
        ["cat", "katze", "chat"],
        ["dog", "hund", "chien"],
        ["sees", "sieht", "voit"],
        ["eats", "frisst", "mange"],
        ["and", "und", "et"],
        ["bread", "brot", "pain"],
        ["water", "wasser", "eau"],
        ["today", "heute", "ici"],
    ];
    let sandbox = Sandbox::new();
    for (name, language, column) in [("a", "en", 0), ("a", "de", 1), ("b", "en", 0), ("b", "fr", 2)]
    {
        let line = |number: usize| {
            [0, 3, 6].map(|shift| WORDS[number >> shift & 7][column]).join(" ") + "\n"
        };
        sandbox.write(&format!("{name}.{language}"), String::from_iter((0..512).map(line)));
    }
    experiment(
        &sandbox,
        "train = ['a.en', 'a.de']\nalso = [['b.en', 'b.fr']]",
        "neural.both_ways = true\n",
    );
    sandbox.write("run.toml", sandbox.read("run.toml").replace("epochs = 12", "epochs = 30"));
    sandbox.stdout("experiment run.toml --out run");
    let translate = |options: &str, input: &str| {
        sandbox.run(&format!("translate run/main/model {options}"), input).0
    };
    assert_eq!(
        translate("--to en", "hund frisst brot\nchat voit eau\n"),
        "dog eats bread\ncat sees water\n"
    );
    assert_eq!(translate("--from de --to fr", "hund frisst brot\n"), "chien mange pain\n");
    assert!(
        sandbox
            .failure("translate run/main/model", "")
            .contains("en, de, fr; choose one with --to")
    );
    assert!(sandbox.failure("translate run/main/model --to hi", "").contains("not to hi"));
}

#[test]
fn a_time_limit_ends_training_and_wrong_options_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train train.fr train.en --engine neural --time 0.01s --out network");
    assert_eq!(sandbox.run("translate network", "un chat\nun chien\n").0.lines().count(), 2);
    sandbox.stdout("train tiny.fr tiny.en --out phrases");
    for (arguments, named) in [
        ("train tiny.fr tiny.en --time 1h --out m", "--engine neural"),
        ("train tiny.fr tiny.en --also tiny.fr tiny.en --out m", "only the neural engine"),
        ("train tiny.fr tiny.en --engine neural --time 3 --out m", "such as 90s"),
        ("train tiny.fr tiny.en --engine neural --epochs 0 --out m", "more than 0"),
        ("train tiny.fr tiny.en --engine neural --monolingual tiny.en --out m", "takes no"),
        ("train tiny.fr tiny.en --engine neural --order 3 --out m", "takes no"),
        ("train tiny.fr tiny.en --base network --out m", "neural"),
        ("translate phrases --to en", "is for neural models"),
        ("translate network --search stack", "is for phrase-based models"),
        ("tune network dev.fr dev.en", "neural"),
        ("tune phrases dev.fr dev.en --rescorer phrases", "phrase-based"),
    ] {
        let log = sandbox.failure(arguments, "");
        assert!(log.contains(named), "{arguments}: {log}");
    }
}
