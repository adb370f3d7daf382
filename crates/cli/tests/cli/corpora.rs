//! Several corpora in one model.

use crate::Sandbox;

/// Few lines, in which `gare` has a translation that the starter corpus lacks.
fn write_domain(sandbox: &Sandbox) {
    let verbs = [("cherche", "look for"), ("vois", "see"), ("aime", "like"), ("nettoie", "clean")];
    let pairs: Vec<_> = ["Je", "Nous"]
        .into_iter()
        .zip(["I", "We"])
        .flat_map(|(je, i)| {
            verbs.map(|(fr, en)| {
                (
                    format!("{je} {fr} la gare du zorglub.\n"),
                    format!("{i} {en} the depot of the blorp.\n"),
                )
            })
        })
        .collect();
    sandbox.write(
        "rail.fr",
        pairs.iter().map(|pair| &*pair.0).collect::<String>() + "\nzorglub\ngare\n",
    );
    sandbox.write(
        "rail.en",
        pairs.iter().map(|pair| &*pair.1).collect::<String>() + "\nblorp\ndepot\n",
    );
    sandbox.write("rail-dev.tsv", "Je vois la gare du zorglub.\tI see the depot of the blorp.\nNous aime le zorglub.\tWe like the blorp.\n");
}

#[test]
fn the_dev_set_weights_the_domains_and_lines_are_those_of_their_files() {
    let sandbox = Sandbox::new();
    write_domain(&sandbox);
    let log10 = |dev: &str| {
        let train = format!(
            "train train.fr rail.fr train.en rail.en --dev {dev} --rounds 0 --left-out left --out m"
        );
        let (_, log) = sandbox.run(&train, "");
        assert!(log.contains("for rail.fr"), "{log}");
        let score = sandbox.run("lm score m", "we see the depot .").0;
        score.split('\t').next().unwrap().parse::<f32>().unwrap()
    };
    assert!(log10("rail-dev.tsv") > log10("dev.fr dev.en") + 1.0);
    assert!(sandbox.read("left").ends_with("9\tempty\trail.fr\n"));
}

#[test]
fn a_folder_trains_as_its_files_do() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("all")).unwrap();
    for name in ["train.fr", "train.en", "test.fr", "test.en"] {
        sandbox.write(&format!("all/{name}"), sandbox.read(name));
    }
    let (_, log) = sandbox.run("train all --from fr --rounds 0 --out a", "");
    assert!(log.contains("not trained on") && log.contains("test.en"), "{log}");
    sandbox.stdout("train train.fr train.en --rounds 0 --out b");
    assert!(sandbox.files("a") == sandbox.files("b"));
}

#[test]
fn a_corpus_is_added_to_a_model_whose_tables_stay() {
    let sandbox = Sandbox::new();
    write_domain(&sandbox);
    sandbox.stdout("train train.fr train.en --rounds 0 --out base");
    let before = sandbox.files("base");
    sandbox.stdout("train rail.fr rail.en --base base --out more");
    let after = sandbox.files("more");
    assert!(sandbox.files("base") == before);
    assert!(before.keys().all(|name| after.contains_key(name)
        || name.starts_with("aligner")
        || name.starts_with("casing")));
    let translate = |model: &str, line: &str| sandbox.run(&format!("translate {model}"), line).0;
    assert_eq!(translate("base", "Où est le zorglub ?"), "Where is the zorglub?\n");
    assert_eq!(translate("more", "Où est le zorglub ?"), "Where is the blorp?\n");
    // The new text has `We` only where a sentence starts, but the base knows better.
    assert!(sandbox.stdout("phrases lookup more nous").lines().all(|line| !line.contains("We")));
    assert!(sandbox.stdout("phrases lookup more zorglub").contains("blorp"));

    sandbox.stdout("train tiny.fr tiny.en --base more --dev rail-dev.tsv --rounds 2 --out most");
    assert!(sandbox.stdout("info most").contains("lm3"));
    for (arguments, named) in [
        ("rail.en rail.fr --out m", "the other way"),
        ("rail.fr rail.en --out base", "folder of its own"),
    ] {
        let log = sandbox.output(&format!("train --base base {arguments}"), "").stderr;
        assert!(String::from_utf8(log).unwrap().contains(named));
    }
}
