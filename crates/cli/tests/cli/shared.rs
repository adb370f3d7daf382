//! Agreement with what Moses, KenLM and sacreBLEU give on public data. That data cannot be kept in
//! the repository, so these run only on request, and `.ci/run` requests them.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;
use tolmach_align::format_links;
use tolmach_corpus::Lines;
use tolmach_lm::{LanguageModel, State};
use tolmach_phrase::PhraseTable;
use tolmach_store::Stored;

use crate::{Sandbox, repository};

fn shared(name: &str) -> PathBuf {
    repository().join("../shared").join(name)
}

fn numbers(text: &str) -> Vec<f32> {
    text.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

/// Runs a command in a folder of the shared data. `out` is its last argument.
fn run_in(folder: &str, arguments: &str, out: Option<&PathBuf>) -> String {
    let output =
        Sandbox::new().command(arguments).args(out).current_dir(shared(folder)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn phrase_and_reordering_scores_equal_those_of_moses() {
    let sandbox = Sandbox::new();
    run_in(
        "reference/extract",
        "phrases build corpus.de corpus.en links.txt --smoothing none --out",
        Some(&sandbox.path("table")),
    );
    let table = PhraseTable::open(sandbox.path("table")).unwrap();
    let [phrases, reordering] = ["phrase-table.gz", "reordering-table.gz"]
        .map(|name| Lines::read(&shared("reference/extract").join(name)).unwrap());
    assert_eq!(table.len(), phrases.to_vec().len() as u64);

    let error = |log: f32, expected: f32| (log.exp() / expected - 1.0).abs();
    let (mut worst, mut worst_lexical, mut ties) = (0f32, 0f32, 0);
    for (line, orientations) in phrases.to_vec().into_iter().zip(reordering.to_vec()) {
        let fields: Vec<&str> = line.split(" ||| ").collect();
        let target: Vec<u32> =
            fields[1].split(' ').map(|word| table.target_words().id(word).unwrap()).collect();
        let entry =
            table.lookup_words(fields[0].split(' ')).find(|entry| entry.target == target).unwrap();
        let (scores, own) = (numbers(fields[2]), entry.scores().collect::<Vec<_>>());
        assert_eq!(entry.count as f32, numbers(fields[4])[2], "{line}");
        let reordering = entry
            .reordering
            .iter()
            .copied()
            .zip(numbers(orientations.rsplit("|||").next().unwrap()));
        worst = reordering
            .chain([0, 2].map(|i| (own[i], scores[i])))
            .map(|(log, expected)| error(log, expected))
            .fold(worst, f32::max);

        let lexical = error(own[1], scores[1]).max(error(own[3], scores[3]));
        let links = format_links(&entry.links());
        let same_links = links.len() == fields[3].len()
            && fields[3].split(' ').all(|link| links.split(' ').any(|ours| ours == link));
        if same_links && lexical < 5e-4 {
            worst_lexical = worst_lexical.max(lexical);
        } else {
            assert!(entry.count > 1, "{line}");
            ties += 1;
        }
    }
    println!(
        "{} pairs; worst relative error {worst:e}, lexical {worst_lexical:e}; {ties} ties settled otherwise",
        table.len()
    );
    // The reference has 77 pairs whose most frequent inner links are tied.
    assert!(worst < 1e-5 && ties <= 77);
}

#[test]
#[ignore = "needs ../shared"]
fn ngram_probabilities_equal_those_of_kenlm() {
    let sandbox = Sandbox::new();
    run_in("reference/lm", "lm train train.txt --order 4 --out", Some(&sandbox.path("lm")));
    let lm = LanguageModel::open(sandbox.path("lm")).unwrap();
    let arpa = Lines::read(&shared("reference/lm/model.arpa.gz")).unwrap();
    let rows = arpa
        .to_vec()
        .into_iter()
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .filter(|fields| fields.len() > 1);
    let ngrams: HashMap<&str, (f32, f32)> = rows
        .map(|fields| {
            (
                fields[1],
                (numbers(fields[0])[0], fields.get(2).map_or(0.0, |backoff| numbers(backoff)[0])),
            )
        })
        .collect();
    assert_eq!(lm.counts().iter().sum::<u64>(), ngrams.len() as u64);

    let step = |(_, state): (f32, State), word: &str| match word {
        "<s>" => (0.0, lm.start()),
        "</s>" => lm.score(&state, lm.end()),
        _ => lm.score(&state, lm.id(word)),
    };
    let after = |words: &str| words.split_whitespace().fold((0.0, State::default()), step);
    // An unknown word backs off all the way, which lays the back-off weights bare.
    let unknown_after = |words: &str| step(after(words), "<unk>").0;
    let mut worst = 0f32;
    for (ngram, (probability, backoff)) in &ngrams {
        let shorter = ngram.split_once(' ').map_or("", |(_, rest)| rest);
        worst = worst
            .max((after(ngram).0 - probability).abs())
            .max((unknown_after(ngram) - unknown_after(shorter) - backoff).abs());
    }
    println!("{} n-grams; worst error in log10 {worst:e}", ngrams.len());
    assert!(worst < 1e-5);

    sandbox.write("test.txt", std::fs::read(shared("reference/lm/test.txt")).unwrap());
    let (scores, log) = sandbox.run("lm score lm test.txt", "");
    let expected = numbers(&std::fs::read_to_string(shared("reference/lm/scores.txt")).unwrap());
    assert_eq!(numbers(&scores).len(), expected.len());
    assert!(
        numbers(&scores)
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-4)
    );
    assert!(log.contains("perplexity 46.2854, or 36.0606"), "{log}");
}

#[test]
#[ignore = "needs ../shared"]
fn every_score_equals_that_of_sacrebleu() {
    let expected: Vec<Value> =
        serde_json::from_slice(&std::fs::read(shared("data/metrics/sacrebleu.json")).unwrap())
            .unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut checked = 0;
    for row in &expected {
        let option = |(name, value): (&String, &Value)| match &**name {
            "tokenize" => format!(" --tokenize {}", text(value)),
            "lowercase" if value == true => " --lowercase".to_owned(),
            "word_order" => format!(" --chrf-word-order {value}"),
            _ => panic!("{row}"),
        };
        let options: String = row["options"].as_object().unwrap().iter().map(option).collect();
        let references: String = row["refs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| format!(" --ref ref.{}.gz", text(name)))
            .collect();
        let arguments = format!(
            "score systems/{}.gz --json --details --metric {}{references}{options}",
            text(&row["system"]),
            text(&row["metric"])
        );
        let found: Value = serde_json::from_str(&run_in(
            &format!("data/metrics/{}", text(&row["pair"])),
            &arguments,
            None,
        ))
        .unwrap();
        assert!(
            (found[0]["score"].as_f64().unwrap() - row["score"].as_f64().unwrap()).abs() < 1e-9,
            "{found} for {row}"
        );
        assert_eq!(
            text(&found[0]["signature"]).split("version").next(),
            text(&row["signature"]).split("version").next()
        );
        for (name, value) in row["details"].as_object().into_iter().flatten() {
            let ours = &found[0]["details"][name];
            let gap = ours.as_f64().zip(value.as_f64()).map(|(ours, theirs)| (ours - theirs).abs());
            assert!(gap.map_or(ours == value, |gap| gap < 1e-9), "{found} for {row}");
        }
        checked += 1;
    }
    assert_eq!(checked, 100);
}

#[test]
#[ignore = "needs ../shared"]
fn the_tables_of_mteval_are_printed_digit_for_digit() {
    let table = |text: &str| {
        let lines = text.lines().skip_while(|line| !line.starts_with("NIST score"));
        lines.take_while(|line| !line.starts_with("MT eval")).collect::<Vec<_>>().join("\n")
    };
    for (system, references) in
        ["Facebook-AI", "Online-B"].into_iter().flat_map(|one| [(one, "A"), (one, "AB")])
    {
        for (case, option) in [("case", ""), ("nocase", "--lowercase")] {
            let printed =
                shared(&format!("data/metrics/mteval/{system}.ref{references}.{case}.txt"));
            let expected = table(&std::fs::read_to_string(printed).unwrap());
            let arguments = format!("score {system}.sgm --ref ref.{references}.sgm {option}");
            let found =
                run_in("data/metrics/mteval", &format!("{arguments} --format mteval"), None);
            assert_eq!(table(&found), expected);
            let nist = run_in("data/metrics/mteval", &format!("{arguments} -m nist -b"), None);
            assert!(expected.starts_with(&format!("NIST score = {} ", nist.trim())), "{nist}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn an_imported_model_scores_and_searches_as_well_as_moses2() {
    const FOLDER: &str = "reference/multi30k-de-en";
    let sandbox = Sandbox::new();
    run_in(FOLDER, "import moses.ini --out", Some(&sandbox.path("m")));
    let read = |name: &str| Lines::read(&shared(FOLDER).join(name)).unwrap();
    let input = read("input.txt");
    sandbox.write("input", input.as_str());
    let mean = |text: &str| {
        text.lines()
            .map(|line| line.split('\t').next().unwrap().parse::<f64>().unwrap())
            .sum::<f64>()
            / 1000.0
    };
    let (ours, theirs) = (
        mean(&sandbox.stdout("translate m input --tokenized --scores")),
        mean(read("best.pop1000.txt").as_str()),
    );
    println!("mean score {ours:.4}, and {theirs:.4} for Moses2 at pop limit 1000");
    assert!(ours > theirs - 0.001);

    // A derivation is known by its words and by its features other than the language model's.
    let parse = |line: &str| {
        let fields: Vec<&str> = line.split("|||").map(str::trim).collect();
        let group = |name: &str| {
            fields[2]
                .split(name)
                .nth(1)
                .unwrap()
                .split_whitespace()
                .map_while(|text| text.parse::<f32>().ok())
                .collect::<Vec<_>>()
        };
        let features =
            ["TranslationModel0=", "LexicalReordering0=", "Distortion0=", "PhrasePenalty0="]
                .map(group)
                .concat();
        (format!("{} {}", fields[0], fields[1]), features, numbers(fields[3])[0])
    };
    sandbox.write("first", input.to_vec()[..200].join("\n"));
    let mut found = HashMap::<String, Vec<_>>::new();
    for (words, features, total) in
        sandbox.stdout("translate m first --tokenized --n-best 1000 --beam 1000").lines().map(parse)
    {
        found.entry(words).or_default().push((features, total));
    }
    let expected: Vec<_> = read("nbest.pop1000.txt.gz").to_vec().into_iter().map(parse).collect();
    let difference = |(words, features, total): &(String, Vec<f32>, f32)| {
        let same = found
            .get(words)?
            .iter()
            .filter(|(ours, _)| ours.iter().zip(features).all(|(a, b)| (a - b).abs() < 1e-3));
        same.map(|(_, ours)| (ours - total).abs()).reduce(f32::min)
    };
    let differences: Vec<f32> = expected.iter().filter_map(difference).collect();
    let worst = differences.iter().copied().fold(0.0, f32::max);
    println!(
        "{} of {} derivations found; worst difference {worst}",
        differences.len(),
        expected.len()
    );
    assert!(worst < 0.001 && differences.len() * 100 >= expected.len() * 99);
}

/// A figure of `align eval --json`.
fn evaluate(sandbox: &Sandbox, folder: &str, files: &str, figure: &str) -> f64 {
    let files = files.replace('@', &sandbox.path("").display().to_string());
    let figures: Value =
        serde_json::from_str(&run_in(folder, &format!("align eval --json {files}"), None)).unwrap();
    println!("{folder}: {figures}");
    figures[figure].as_f64().unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn links_have_fewer_errors_than_those_of_eflomal() {
    let sandbox = Sandbox::new();
    for (folder, files, eflomal) in [
        ("data/hansards", "corpus.en.xz corpus.fr.xz", 0.071),
        ("data/xl-wa/es", "corpus.en.gz corpus.es.gz", 0.195),
        ("data/xl-wa/hu", "corpus.en.gz corpus.hu.gz", 0.345),
        ("data/xl-wa/ru", "corpus.en.gz corpus.ru.gz", 0.219),
    ] {
        sandbox.write("links", run_in(folder, &format!("align words {files}"), None));
        assert!(evaluate(&sandbox, folder, "@links gold.txt --from-line 1", "aer") < eflomal);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn beads_of_articles_aligned_one_by_one_beat_those_of_hunalign() {
    let (sandbox, mut files) = (Sandbox::new(), String::new());
    for name in (0..7).map(|article| format!("test{article}")) {
        sandbox.write(
            &name,
            run_in("data/textberg", &format!("align sentences {name}.de {name}.fr"), None),
        );
        files += &format!("@{name} {name}.gold ");
    }
    assert!(evaluate(&sandbox, "data/textberg", &files, "f1") >= 0.84);
}

/// The number after `name` in what a command printed.
fn figure(printed: &str, name: &str) -> f32 {
    let after = printed.split_once(name).unwrap_or_else(|| panic!("{printed}")).1;
    after.split([' ', ',', '%', '\n']).find_map(|word| word.parse().ok()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn two_fifths_of_unseen_names_are_spelt_right() {
    let sandbox = Sandbox::new();
    run_in(
        "data/names",
        "transliterate train en-hi.train.tsv.gz --out",
        Some(&sandbox.path("names")),
    );
    let output = sandbox
        .command("transliterate eval names")
        .arg(shared("data/names/en-hi.test.tsv.gz"))
        .output()
        .unwrap();
    assert!(figure(&String::from_utf8(output.stdout).unwrap(), "words,") >= 40.0);
}

/// What an experiment of the repository prints. It writes to `out`.
fn experiment(name: &str, options: &str, sandbox: &Sandbox) -> String {
    let mut command = sandbox.command(&format!("experiment --out out {options}"));
    command
        .arg(repository().join(format!("corpora/{name}.toml")))
        .arg("--data")
        .arg(shared("data"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn english_and_turkish_are_analysed_accurately() {
    let english = [("UPOS", 94.0), ("lemmas", 96.0), ("UAS", 82.0)];
    for (name, floors) in [("ud-en-ewt", &english[..]), ("ud-tr-imst", &[("UPOS", 92.0)])] {
        let printed = experiment(name, "", &Sandbox::new());
        let line = printed.lines().find(|line| line.starts_with("test")).unwrap();
        assert!(floors.iter().all(|&(what, least)| figure(line, what) >= least), "{printed}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn hindi_gains_from_its_parts_and_gets_words_and_forms_that_its_corpus_lacks() {
    let sandbox = Sandbox::new();
    // Three points above Moses.
    assert!(figure(&experiment("tourism-en-hi", "--only full", &sandbox), "\nfull ") >= 23.05);

    let read = |name: &str| Lines::read(&shared("data").join(name)).unwrap().as_str().to_owned();
    let [english, hindi, dev] =
        ["train.en", "train.hi", "dev.en"].map(|name| read(&format!("tourism-en-hi/{name}.gz")));
    let [plain, full] =
        ["main", "full"].map(|name| sandbox.run(&format!("translate out/{name}/model"), &dev).0);
    let latin = |text: &str| {
        text.split_whitespace()
            .filter(|word| word.contains(|c: char| c.is_ascii_alphabetic()))
            .count()
    };
    assert!(latin(&full) * 10 <= latin(&plain));

    let translates = |word: &str, into: &str| {
        dev.lines()
            .zip(full.lines())
            .any(|(source, target)| source.contains(word) && target.contains(into))
    };
    assert!(!english.to_lowercase().contains("hullabaloo") && translates("hullabaloo", "कोलाहल"));
    let (plural, dictionary) = ("गलतफहमियों", read("dictionaries/en-hi.tsv.gz"));
    assert!(
        !(hindi + &dictionary).replace('\u{93C}', "").contains(plural)
            && translates("misunderstandings", plural)
    );
}

/// UniMorph's tags as the Turkish pack's categories and features, for `pack inflect`.
fn pack_features(tags: &[&str]) -> String {
    let has = |tag| tags.contains(&tag);
    let if_has = |tag, feature| if has(tag) { feature } else { "" };
    let person = |digit: &str, number: &str| {
        format!("{digit}{}", if number.starts_with('S') { "sg" } else { "pl" })
    };
    let clause = [if_has("NEG", "negative"), if_has("INTR", "asking")].join(" ");
    let (number, copular) =
        (if_has("PL", "plural"), if has("PST") { "was" } else { if_has("LGSPEC2", "evidential") });
    match tags {
        ["V", _, digit, number, ..] => {
            let tense = match () {
                () if has("FUT") => "will",
                () if has("PROG") => &format!("continuous {copular}"),
                () if has("PST") => "witnessed",
                () => "aorist",
            };
            format!("V {tense} a{} {clause}", person(digit, number))
        }
        ["ADJ", _, _, digit, number, ..] => {
            format!("Adj\tCopula a{} {copular} {clause}", person(digit, number))
        }
        ["N", "LGSPEC1", subject, ..] => {
            format!(
                "N {number}\tCopula a{} {copular} {number}",
                person(&subject[..1], &subject[1..])
            )
        }
        ["N", case, _, owner @ ..] => {
            let cases = ["nominative", "accusative", "dative", "locative", "ablative", "genitive"];
            let case = cases.iter().find(|name| name.starts_with(&case.to_lowercase())).unwrap();
            let owner = owner
                .first()
                .map_or(String::new(), |tag| format!("p{}", person(&tag[3..4], &tag[4..])));
            format!("N {number} {case} {owner}")
        }
        _ => panic!("{tags:?}"),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_turkish_pack_inflects_as_unimorph_does() {
    let (sandbox, text) =
        (Sandbox::new(), Lines::read(&shared("data/inflection/tur.tsv.xz")).unwrap());
    let rows: Vec<Vec<&str>> =
        text.to_vec().into_iter().map(|row| row.split(['\t', ';']).collect()).collect();
    // Some tables have the first person singular's forms under the third plural's tag: `gemim` as PSS3P.
    let is_mislabelled = |row: &[&str]| {
        row.ends_with(&["SG", "PSS3P"]) && !["ları", "leri"].iter().any(|own| row[1].contains(own))
    };
    sandbox.write(
        "cells",
        String::from_iter(
            rows.iter().map(|row| format!("{}\t{}\n", row[0], pack_features(&row[2..]))),
        ),
    );
    let forms = sandbox.stdout("pack inflect en-tr cells");
    for (part, least) in [("N", 97.0), ("V", 93.0), ("ADJ", 97.0)] {
        let own = Vec::from_iter(rows.iter().zip(forms.lines()).filter(|(row, _)| row[2] == part));
        let right = own.iter().filter(|(row, form)| row[1].trim_end_matches('?') == *form).count();
        let faulty = own.iter().filter(|(row, _)| is_mislabelled(row)).count();
        let [of_all, of_sound] =
            [0, faulty].map(|less| 100.0 * right as f64 / (own.len() - less) as f64);
        println!(
            "{part}: {right} of {} forms, {of_all:.2}%; without {faulty} mislabelled, {of_sound:.2}%",
            own.len()
        );
        assert!(of_sound >= least);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_turkish_pack_translates_short_sentences() {
    let sandbox = Sandbox::new();
    let objects = run_in("data/short-en-tr", "translate en-tr dev.en --json", None);
    let objects =
        Vec::from_iter(objects.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let parsed = objects.iter().filter(|object| object["level"] == "full").count();
    sandbox.write(
        "out",
        String::from_iter(
            objects.iter().flat_map(|own| [own["translation"].as_str().unwrap(), "\n"]),
        ),
    );
    let arguments =
        "score --ref dev.tr.0 --ref dev.tr.1 --ref dev.tr.2 --ref dev.tr.3 --metric chrf --json";
    let scores: Value =
        serde_json::from_str(&run_in("data/short-en-tr", arguments, Some(&sandbox.path("out"))))
            .unwrap();
    println!("chrF {}, {parsed} of {} parsed", scores[0]["score"], objects.len());
    assert!(scores[0]["score"].as_f64().unwrap() >= 65.0 && 100 * parsed >= 95 * objects.len());
}
