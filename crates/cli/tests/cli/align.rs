//! The commands of `tolmach align`.

use crate::Sandbox;

/// With the starter corpus as `tokens.fr` and `tokens.en`, its `links`, and its `aligner`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for language in ["fr", "en"] {
        sandbox.write(
            &format!("tokens.{language}"),
            sandbox.stdout(&format!("tokenize train.{language}")),
        );
    }
    sandbox.write("links", sandbox.stdout("align words tokens.fr tokens.en --save aligner"));
    sandbox
}

fn error(sandbox: &Sandbox, arguments: &str, input: &str) -> String {
    let output = sandbox.output(arguments, input);
    assert_eq!(output.status.code(), Some(1), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_saved_aligner_repeats_its_links_from_files_and_from_a_pipe() {
    let sandbox = sandbox();
    let links = sandbox.read("links");
    assert_eq!(sandbox.stdout("align words tokens.fr tokens.en --model aligner"), links);
    let (source, target) = (sandbox.read("tokens.fr"), sandbox.read("tokens.en"));
    let both: String = source
        .lines()
        .zip(target.lines())
        .take(100)
        .map(|(source, target)| format!("{source} ||| {target}\n"))
        .collect();
    let piped = sandbox.run("align words --model aligner", &both).0;
    assert!(piped.lines().eq(links.lines().take(100)));
    assert!(sandbox.stdout("info aligner").contains("back-off HMM"));

    let pair = "\nle train de Kyiv\tthe Kiev train\n";
    assert_eq!(
        sandbox.run("align words --model aligner --symmetrize posterior", pair).0,
        "\n0-0 1-2 3-1\n"
    );
    assert_eq!(sandbox.run("align words --model aligner --format vector", pair).0, "\n1 4 2\n");
    let json = sandbox.run("align words --model aligner --json", pair).0;
    let json: serde_json::Value = serde_json::from_str(json.lines().nth(1).unwrap()).unwrap();
    assert!(
        json["links"][0]["probability"].as_f64().unwrap() > 0.5
            && json["score"].as_f64().unwrap() > 0.0
    );

    assert!(
        error(&sandbox, "align words tokens.en tokens.fr --model aligner", "")
            .contains("swap the two sides")
    );
    assert!(
        error(&sandbox, "align words - tiny.en --model aligner", "un chat\n")
            .contains("has 1 lines but tiny.en has 4")
    );
    assert!(error(&sandbox, "align words --model aligner", "a\tb\nc\n").contains("line 2"));
    assert!(error(&sandbox, "align words tiny.fr tiny.en --save tiny.en", "").contains("tiny.en"));
}

#[test]
fn an_update_and_a_dictionary_reach_the_table() {
    let sandbox = sandbox();
    sandbox.write("words.csv", "ze\u{300}bre;zebra\r\n\r\n\"=1+1\";two\r\n");
    sandbox.stdout(
        "align words tiny.fr tiny.en --model aligner --save aligner --dictionary words.csv",
    );
    sandbox.write("reversed", "cat chat\ndog chien\n");
    assert!(
        error(&sandbox, "align words tiny.fr tiny.en --dictionary reversed", "")
            .contains("swap its columns")
    );
    let found = sandbox.stdout("align lookup aligner Train zèbre =1+1 --min-probability 0.5");
    let rows: Vec<_> = found.lines().map(|row| row.rsplit_once('\t').unwrap().0).collect();
    assert_eq!(rows, ["train\ttrain", "zèbre\tzebra", " =1+1\ttwo"]);
    assert!(
        sandbox.stdout("align export aligner --reverse").contains("\nzebra\tzèbre\t1.000000\n")
    );
}

#[test]
fn the_filter_lists_what_it_drops_and_keeps_the_rest_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "noisy.fr",
        sandbox.read("train.fr") + "Le train arrive à la gare ce soir.\nGood morning!\n\n",
    );
    sandbox.write(
        "noisy.en",
        sandbox.read("train.en")
            + "I would like a room with two beds, please.\nGood morning.\nYes.\n",
    );
    let (list, log) = sandbox.run("align filter noisy.fr noisy.en --out clean.fr clean.en", "");
    let faults: Vec<_> = list.lines().map(|row| row.split('\t').nth(1).unwrap()).collect();
    assert!(
        faults.ends_with(&["misaligned", "untranslated", "empty"]) && faults.len() < 40,
        "{list}{log}"
    );
    let dropped: Vec<usize> =
        list.lines().map(|row| row.split('\t').next().unwrap().parse().unwrap()).collect();
    let noisy = sandbox.read("noisy.fr");
    let kept =
        (1..).zip(noisy.lines()).filter(|(line, _)| !dropped.contains(line)).map(|(_, text)| text);
    assert!(sandbox.read("clean.fr").lines().eq(kept));
    for (out, named) in
        [("noisy.fr x", "also an input"), ("x x", "two results"), ("x.gz", "plain text")]
    {
        assert!(
            error(&sandbox, &format!("align filter noisy.fr noisy.en --out {out}"), "")
                .contains(named)
        );
    }
}

#[test]
fn mining_finds_translations_in_another_order() {
    let sandbox = sandbox();
    let (french, english) = (sandbox.read("test.fr"), sandbox.read("test.en"));
    sandbox.write(
        "mixed.en",
        sandbox.read("dev.en") + &english.lines().rev().collect::<Vec<_>>().join("\n"),
    );
    let mined = sandbox.stdout("align mine test.fr mixed.en --model aligner");
    let right = french
        .lines()
        .zip(english.lines())
        .filter(|(french, english)| mined.contains(&format!("{french}\t{english}\n")))
        .count();
    assert!(
        right * 10 > french.lines().count() * 7 && right * 10 > mined.lines().count() * 9,
        "{right}"
    );
}

#[test]
fn running_text_becomes_a_table_or_a_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fr", "Avis\n\nM. Dupont est arrivé à Lyon en 1998, avec sa\nfamille & son chien. Il pleuvait. Il faisait très\nfroid. Son livre <Voyages> a paru en 2004 chez\nGallimard, à Paris.\n");
    sandbox.write("a.en", "Notice\nMr. Dupont arrived in Lyon in 1998, with his family & his dog. It was raining and very cold. His book <Voyages> was published in 2004 by Gallimard, in Paris.");
    let table = sandbox.stdout("align sentences a.fr a.en --split");
    assert_eq!(
        table.lines().nth(2),
        Some("Il pleuvait. Il faisait très froid.\tIt was raining and very cold."),
        "{table}"
    );
    assert_eq!(
        sandbox.stdout("align sentences a.fr a.en --split --format beads"),
        "[0]:[0]\n[1]:[1]\n[2,3]:[2]\n[4]:[3]\n"
    );
    let memory = sandbox.stdout("align sentences a.fr a.en --split --format tmx");
    assert!(
        memory.matches("<tu>").count() == 4
            && memory.contains("<tuv xml:lang=\"en\"><seg>His book &lt;Voyages&gt; was"),
        "{memory}"
    );
}

#[test]
fn folders_are_paired_by_name_and_scored_together() {
    let sandbox = Sandbox::new();
    for language in ["fr", "en"] {
        std::fs::create_dir(sandbox.path(language)).unwrap();
        for name in ["dev", "test"] {
            sandbox.write(
                &format!("{language}/{name}.{language}.txt"),
                sandbox.read(&format!("{name}.{language}")),
            );
        }
    }
    sandbox.stdout("align sentences fr en --out beads --scores");
    for name in ["dev", "test"] {
        let lines = sandbox.read(&format!("{name}.fr")).lines().count();
        sandbox.write(name, (0..lines).map(|at| format!("[{at}]:[{at}]\n")).collect::<String>());
    }
    assert_eq!(
        sandbox.stdout("align eval beads/dev.beads dev beads/test.beads test"),
        "precision  1.0000\nrecall     1.0000\nF1         1.0000\n"
    );
    sandbox.write("en/more.en.txt", "More.");
    assert!(
        error(&sandbox, "align sentences fr en", "").contains("more.en.txt has no counterpart")
    );
}

#[test]
fn links_are_scored_and_drawn_against_gold_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("pairs", "un <chat> noir\ta black cat\nle chat\tthe cat\n");
    sandbox.write("links", "0-0 1-1 1-2\n0-0 1-1\n");
    sandbox.write("gold", "0-0 1-2 2-1 0?2\n");
    assert!(error(&sandbox, "align eval links gold", "").contains("--from-line"));
    assert!(sandbox.stdout("align eval links gold --from-line 1").ends_with("AER        0.3333\n"));
    let grid = "line 1\n┌ a\n│ ┌ black\n│ │ ┌ cat\n■ · o  un\n· x ■  <chat>\n· □ ·  noir\n\n";
    assert_eq!(sandbox.stdout("align show pairs links --gold gold --line 1"), grid);
    let svg = sandbox.stdout("align show pairs links --svg -");
    assert!(
        svg.matches("class=\"link\"").count() == 5
            && svg.contains("&lt;chat&gt;")
            && !svg.contains("<chat>")
    );
    assert!(error(&sandbox, "align show pairs links --line 3", "").contains("no line 3"));
}
