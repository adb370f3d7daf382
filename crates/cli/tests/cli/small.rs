//! What helps a small corpus, on English into a made-up language that has another script, puts its verbs
//! last, and marks the plural with `и`.

use serde_json::Value;

use crate::Sandbox;

const NOUNS: [(&str, &str); 12] = [
    ("cat", "мур"),
    ("dog", "гав"),
    ("bird", "чирик"),
    ("horse", "игог"),
    ("cow", "мукал"),
    ("goat", "бек"),
    ("duck", "кряк"),
    ("frog", "квак"),
    ("lion", "рык"),
    ("snake", "шип"),
    ("bee", "жуж"),
    ("owl", "ух"),
];
const VERBS: [(&str, &str); 4] =
    [("saw", "зрел"), ("heard", "внял"), ("spotted", "зрел"), ("fed", "дал")];

fn name(random: &mut fastrand::Rng) -> [String; 2] {
    let letters = [("ptkmnl", "пткмнл"), ("aiu", "аиу")].repeat(3);
    let places: Vec<usize> = letters.iter().map(|(latin, _)| random.usize(..latin.len())).collect();
    let spell = |side: usize| -> String {
        letters
            .iter()
            .zip(&places)
            .map(|(&(a, b), &at)| [a, b][side].chars().nth(at).unwrap())
            .collect()
    };
    [spell(0)[..1].to_uppercase() + &spell(0)[1..], spell(1)]
}

/// Writes `small.en` and `small.ru`, and the same with factors. Owls never come in the plural.
fn sandbox() -> Sandbox {
    let (sandbox, mut random, mut files) =
        (Sandbox::new(), fastrand::Rng::with_seed(1), [const { String::new() }; 4]);
    for _ in 0..900 {
        let mut phrase = || {
            let ((en, ru), kind) = (NOUNS[random.usize(..NOUNS.len())], random.u8(..4));
            match kind {
                0 => name(&mut random).map(|name| format!("{name}|{name}|NNP")),
                1 if en != "owl" => {
                    [format!("the|the|DT {en}s|{en}|NNS"), format!("{ru}и|{ru}|NNS")]
                }
                _ => [format!("the|the|DT {en}|{en}|NN"), format!("{ru}|{ru}|NN")],
            }
        };
        let ([s, s2], [o, o2], [p, p2], (v, v2)) =
            (phrase(), phrase(), phrase(), VERBS[random.usize(..VERBS.len())]);
        // Words that are always there could be linked to anything.
        let (near, near2) = if random.bool() {
            (format!(" near|near|IN {p}"), format!(" {p2} у|у|IN"))
        } else {
            Default::default()
        };
        let (then, then2) =
            if random.bool() { ("then|then|RB ", "вот|вот|RB ") } else { ("", "") };
        let lines = [
            format!("{then}{s} {v}|{v}|VBD {o}{near} .|.|.\n"),
            format!("{then2}{s2}{near2} {o2} {v2}|{v2}|VBD .|.|.\n"),
        ];
        for (side, line) in lines.iter().enumerate() {
            files[side] += &(line
                .split(' ')
                .map(|token| token.split('|').next().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
                + "\n");
            files[2 + side] += line;
        }
    }
    ["small.en", "small.ru", "factored.en", "factored.ru"]
        .iter()
        .zip(files)
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn the_source_is_reordered_and_offsets_stay_those_of_the_line() {
    let sandbox = sandbox();
    sandbox.stdout("train small.en small.ru --with reordering,class-lm --out m");
    let config =
        sandbox.read("m/model.toml").replace("distortion_limit = 6", "distortion_limit = 0");
    sandbox.write("m/model.toml", config);
    let line = "then  the cats fed Timuka near the owl.";
    let found: Value = serde_json::from_str(&sandbox.run("translate m --json", line).0).unwrap();
    assert_eq!(found["translation"], "вот мури ух у тимука дал.");
    let text = |side: &str, index: &Value| {
        let token = &found[side][index.as_u64().unwrap() as usize];
        let whole: Vec<char> = found
            [if side == "source_tokens" { "source" } else { "translation" }]
        .as_str()
        .unwrap()
        .chars()
        .collect();
        String::from_iter(
            &whole[token["start"].as_u64().unwrap() as usize
                ..token["end"].as_u64().unwrap() as usize],
        )
    };
    let links = found["phrases"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|phrase| phrase["links"].as_array().unwrap());
    let links: Vec<String> = links
        .map(|link| text("source_tokens", &link[0]) + "=" + &text("target_tokens", &link[1]))
        .collect();
    assert!(
        ["cats=мури", "fed=дал", "Timuka=тимука", "owl=ух"]
            .iter()
            .all(|link| links.contains(&link.to_string())),
        "{links:?}"
    );
    assert_eq!(found["source_tokens"][3]["text"], "fed");

    assert_eq!(sandbox.run("transliterate m", "Lupani, {name} 42").0, "лупани, {name} 42\n");
    assert!(sandbox.stdout("info m").contains("parts: reordering, class-lm, names"));
    let refusal = sandbox.output("export m --out moses", "");
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("`--preset fast`"));
    sandbox.stdout("verify m");
    assert_eq!(sandbox.run("transliterate m", "Lúpani-Timuka").0, "лупани-тимука\n");
    let kept = sandbox.run("translate m", "then A320 fed plan.txt near XIV").0;
    assert!(["A320", "plan.txt", "XIV"].iter().all(|word| kept.contains(word)), "{kept}");
    assert_eq!(
        sandbox
            .run("translate m", &format!("\n{}\n", [line; 60].join(" ")))
            .0
            .matches("дал")
            .count(),
        60
    );
}

#[test]
fn every_part_gives_the_same_model_on_any_threads() {
    let sandbox = sandbox();
    sandbox.write("words.csv", "yak,хрю\n");
    for threads in [1, 3] {
        sandbox.stdout(&format!(
            "train small.en small.ru --dictionary words.csv --comparable small.en small.ru --threads {threads} --out m{threads} \
             --with lemma-links,lemmas,class-lm,tag-lm,reordering,names,paraphrases"
        ));
    }
    assert!(sandbox.files("m1") == sandbox.files("m3"));
    assert!(sandbox.stdout("phrases paraphrase m1 spotted").starts_with("spotted ||| saw ||| 0."));
    sandbox.stdout("train small.en small.ru --without names --out m1");
    assert_eq!(sandbox.files("m1").len(), 5);
    assert!(sandbox.run("translate m1", "then Timuka").0.contains("Timuka"));
}

#[test]
fn a_dictionary_serves_its_headwords_and_their_forms() {
    let sandbox = sandbox();
    sandbox.write("words.csv", "English;Part of speech;Russian;Note\r\nyak;n.;\"хрюк, хрюпак\";a hairy ox of Tibet\r\nsea cow;n.;мукал вод;\r\n");
    sandbox.stdout("train small.en small.ru --dictionary words.csv --out m");
    let translate = |noun: &str| {
        sandbox.run("translate m", &format!("then the dog saw the {noun} near the cat.")).0
    };
    let found = ["yak", "yaks", "sea cow", "owls"].map(translate);
    assert!(
        found[0].contains(" хрюк ")
            && found[1].contains(" хрюки ")
            && found[2].contains("мукал вод"),
        "{found:?}"
    );

    assert!(sandbox.run("export m --out moses", "").1.contains("`lemmas`, so it is left out"));
    sandbox.stdout("import moses/moses.ini --out again");
    assert!(sandbox.run("translate again", "the yak").0.contains("хрюк"));

    sandbox.write("swapped.tsv", NOUNS.map(|(en, ru)| format!("{ru}\t{en}\n")).concat());
    let refusal = sandbox.output("train small.en small.ru --dictionary swapped.tsv --out m", "");
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("swap its columns"));
}

#[test]
fn a_corpus_with_factors_generates_a_form_that_it_never_had() {
    let sandbox = sandbox();
    assert!(!sandbox.read("small.ru").contains("ухи"));
    sandbox.stdout(
        "train factored.en factored.ru --factored surface,lemma,tag --without names --out m",
    );
    let given = "then|then|RB the|the|DT dog|dog|NN saw|saw|VBD the|the|DT owlen|owl|NNS near|near|IN the|the|DT cat|cat|NN .|.|.";
    assert_eq!(sandbox.run("translate m --factored", given).0, "вот гав мур у ухи зрел .\n");
    // Its own tagger has learnt the factors.
    assert!(
        sandbox
            .run("translate m --tokenized", "then the dog saw the owls near the cat .")
            .0
            .contains(" ухи ")
    );
    assert_eq!(
        sandbox.run("analyze m --format factors", "the owls\n\n").0,
        "the|the|DT|_ owls|owl|NNS|_\n\n"
    );
    // With its factors left on, no word of a reference would match.
    let log = sandbox.run("tune m factored.en factored.ru --factored --rounds 1", "").1;
    assert!(log.split("dev BLEU ").nth(1).unwrap()[..4].parse::<f32>().unwrap() > 50.0, "{log}");
    for (options, why) in [("--base m", "had factors"), ("--with names --without names", "both")] {
        let refusal = sandbox.output(&format!("train small.en small.ru {options} --out n"), "");
        assert!(String::from_utf8(refusal.stderr).unwrap().contains(why));
    }
    let refusal =
        sandbox.output("train small.en factored.ru --factored surface,lemma,tag --out m", "");
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("the source has the token `the`"));
}

#[test]
fn pairs_that_are_mined_are_trained_on() {
    let sandbox = sandbox();
    sandbox.write(
        "more.en",
        "nothing like it\nthen the yak fed the lions near the frog near the bee .\n",
    );
    sandbox.write("more.ru", "вот хрюк жуж у квак у рыки дал .\nсовсем иное дело\n");
    let log = sandbox
        .run("train small.en small.ru --comparable more.en more.ru --without names --out m", "")
        .1;
    assert!(log.contains("1 new pairs"), "{log}");
    assert!(sandbox.run("translate m", "then the yak").0.contains("хрюк"));
    let log = sandbox.run("train small.en small.ru --comparable more.en more.ru --dev more.en more.ru --without names --out m", "").1;
    assert!(log.contains("0 new pairs"), "{log}");
}

#[test]
fn a_treebank_finds_its_side_and_analyses_text() {
    let sandbox = sandbox();
    let sentence = |line: &str| {
        let tokens: Vec<Vec<&str>> =
            line.split(' ').map(|token| token.split('|').collect()).collect();
        let verb = tokens.iter().position(|token| token[2] == "VBD").unwrap() + 1;
        let row = |(id, token): (usize, &Vec<&str>)| {
            let head = if token[2] == "DT" { id + 1 } else { usize::from(id != verb) * verb };
            format!("{id}\t{}\t{}\t{}\t_\t_\t{head}\tdep\t_\t_\n", token[0], token[1], token[2])
        };
        (1..).zip(&tokens).map(row).collect::<String>() + "\n"
    };
    for side in ["en", "ru"] {
        sandbox.write(
            &format!("{side}.conllu"),
            sandbox
                .read(&format!("factored.{side}"))
                .lines()
                .take(200)
                .map(sentence)
                .collect::<String>(),
        );
    }
    sandbox.stdout("analyze train en.conllu --out en.tol");
    assert!(
        sandbox
            .stdout("analyze eval en.tol en.conllu")
            .contains("UPOS 100.00, XPOS 100.00, features 100.00, lemmas 100.00, UAS 100.00")
    );
    let printed = sandbox.run("analyze en.tol", "\nthen the dogs fed the bee.").0;
    assert!(
        printed.starts_with("# sent_id = 2\n")
            && printed.contains("3\tdogs\tdog\tNNS\t_\t_\t4\tdep\t_\t_\n"),
        "{printed}"
    );
    assert_eq!(sandbox.run("analyze en.tol --conllu", &printed).0, printed);

    sandbox.write("ud.toml", "[treebank]\ntrain = [\"en.conllu\"]\nfolds = 2\n");
    assert!(sandbox.stdout("experiment ud.toml --out new").contains("2-fold cross-validation"));

    let log =
        sandbox.run("train small.en small.ru --treebank ru.conllu --treebank en.tol --out m", "").1;
    assert!(
        log.contains("target treebank")
            && log.contains("reorder")
            && !log.contains("source treebank"),
        "{log}"
    );
    assert_eq!(
        sandbox.run("translate m", "then the dogs fed the bee near the cow.").0,
        "вот гави мукал у жуж дал.\n"
    );
    let refusal = sandbox.output("train tiny.fr tiny.fr --treebank ru.conllu --out m", "");
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("ru.conllu: its words"));
}
