//! What comes through a translator, and what saving a model may touch.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_align::Alignment;
use tolmach_corpus::{Bitext, Truecaser};
use tolmach_decode::{Features, NBest, Tables};
use tolmach_translator::{Error, Input, Model, PhraseTranslator};

fn model(order: usize) -> Model {
    let bitext = Bitext::from_tokens(
        &["le chat noir dort .", "l' été , le chat mange .", "voici <s> | NULL", "le chat"],
        &["the black cat sleeps .", "the summer , the cat eats .", "here </s> ||| <unk>", "a cat"],
    )
    .unwrap();
    let links =
        ["0-0 1-2 2-1 3-3 4-4", "0-0 1-1 2-2 3-3 4-4 5-5 6-6", "0-0 1-1 2-2 3-3", "0-0 1-1"];
    Model {
        aligner: None,
        parts: Default::default(),
        casing: Truecaser::train(bitext.source(), &"fr".parse().unwrap()),
        to: "en".parse().unwrap(),
        moses_tokens: false,
        escaped: false,
        tables: Tables::new(
            tolmach_phrase::build(
                &bitext,
                &Alignment::parse(&links, &bitext).unwrap(),
                &Default::default(),
                |_, _| {},
            )
            .unwrap(),
            tolmach_lm::estimate(bitext.target(), order).unwrap().model,
        ),
        search: Default::default(),
        weights: Features::default_weights(),
    }
}

fn translator() -> PhraseTranslator {
    PhraseTranslator::new(&model(3), Input::Raw).unwrap()
}

#[test]
fn the_translation_is_cased_like_the_source() {
    let translator = translator();
    for (line, expected) in [
        ("Le chat noir dort.", "The black cat sleeps."),
        ("le chat noir dort", "the black cat sleeps"),
        ("LE CHAT NOIR DORT.", "THE BLACK CAT SLEEPS."),
        ("Le Chat Noir Dort.", "The black cat sleeps."),
        (
            "L’e\u{301}te\u{301}, le\u{a0}chat man\u{ad}ge. Le chat noir dort.",
            "The summer, the cat eats. The black cat sleeps.",
        ),
        ("<b>Le chat noir dort</b> / %1%2.", "<b>The black cat sleeps</b> / %1%2."),
        ("Le chat noir dort ! le chat noir dort.", "The black cat sleeps! the black cat sleeps."),
        (" \t", ""),
    ] {
        assert_eq!(translator.translate(line), expected);
    }
}

#[test]
fn no_string_is_reserved() {
    assert_eq!(translator().translate("voici <s> | NULL"), "here </s> ||| <unk>");
    let tokens = PhraseTranslator::new(&model(3), Input::Tokenized).unwrap();
    assert_eq!(tokens.translate("voici <s> | NULL Chat, &amp;"), "here </s> ||| <unk> Chat, &amp;");
}

#[test]
fn a_long_line_is_translated_whole() {
    let translator = translator();
    assert_eq!(
        translator.translate(&"Le chat noir dort. ".repeat(200)),
        "The black cat sleeps. ".repeat(200).trim_end()
    );
    let line = "mange ".repeat(700);
    let source = translator.prepare(&line);
    assert_eq!(
        translator.explain(&source, &translator.search(&source, NBest::ONE)[0]).target_tokens.len(),
        700
    );

    let line = "le chat mange. ".repeat(100);
    let source = translator.prepare(&line);
    let found = translator.search(&source, NBest::distinct(8));
    assert_eq!(found.len(), 8);
    assert!(
        found
            .windows(2)
            .all(|pair| pair[0].score >= pair[1].score && pair[0].words != pair[1].words)
    );
}

#[test]
fn an_explanation_points_into_both_texts() {
    let translator = translator();
    let source = translator.prepare("😀 Le chat  noir dort.");
    let explanation = translator.explain(&source, &translator.search(&source, NBest::ONE)[0]);
    let at = |line: &str, start, end| line.chars().take(end).skip(start).collect::<String>();
    let mut features = explanation.features.zeroed();
    let mut linked = Vec::new();
    for phrase in &explanation.phrases {
        assert_eq!(
            at(&explanation.source, phrase.source.start, phrase.source.end),
            phrase.source.text
        );
        assert_eq!(
            at(&explanation.translation, phrase.target.start, phrase.target.end),
            phrase.target.text
        );
        assert_eq!(phrase.unknown, phrase.source.text == "😀");
        features += phrase.features.as_slice();
        linked.extend(phrase.links.iter().map(|&[i, j]| {
            format!("{}={}", explanation.source_tokens[i].text, explanation.target_tokens[j].text)
        }));
    }
    assert_eq!(linked.join(" "), "😀=😀 Le=The chat=cat noir=black dort=sleeps .=.");
    assert_eq!(features, explanation.features);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_the_model_does_not_know_comes_through_unchanged(
        kept in r"[-+][1-9][0-9]{0,3}(,[0-9]{2})?|https://[a-z]{2,6}\.org/[A-Za-z]{1,5}\?q=[a-z]|[a-z]{1,5}@[a-z]{2,5}\.fr|%[1-9]\$s|\{[a-z_]{1,6}\}|👩‍🔬|👍🏽|C\+\+|x=y|\[x\]|&amp;|</b>|Qu[a-z]{3}",
        capitals: bool,
    ) {
        let line = if capitals { format!("LE CHAT MANGE {kept} L'ÉTÉ.") } else { format!("Le chat mange {kept} l'été.") };
        let translation = translator().translate(&line);
        prop_assert!(translation.contains(&kept), "{translation}");
    }
}

fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn saving_replaces_a_model_and_nothing_else() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("new/model");
    model(3).save(&folder).unwrap();
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    fs::write(folder.join(".tolmach-tmp-left"), "from a killed run").unwrap();
    model(2).save(&folder).unwrap();
    assert_eq!(listing(&folder).len(), 5, "{:?}", listing(&folder));
    assert_eq!(listing(&root.path().join("new")), ["model"]);
    assert_eq!(fs::read_to_string(folder.join("notes.txt")).unwrap(), "mine");

    let moved = root.path().join("moved");
    fs::rename(&folder, &moved).unwrap();
    assert_eq!(Model::open(&moved).unwrap().tables.lms[0].order(), 2);
    for other in [root.path().to_owned(), moved.join("notes.txt")] {
        assert!(matches!(model(3).save(other), Err(Error::NotReplaceable(_))));
    }
    fs::write(root.path().join("new/model.toml"), "name = \"another tool's\"").unwrap();
    assert!(matches!(model(3).save(root.path().join("new")), Err(Error::NotReplaceable(_))));
}

#[test]
fn a_save_that_fails_leaves_the_earlier_model_whole() {
    let root = tempfile::tempdir().unwrap();
    let (folder, other) = (root.path().join("model"), root.path().join("other"));
    model(3).save(&folder).unwrap();
    model(2).save(&other).unwrap();
    // A folder stands where the new language model would go.
    let blocked = listing(&other).into_iter().find(|name| name.starts_with("lm-")).unwrap();
    fs::create_dir(folder.join(blocked)).unwrap();
    let before = listing(&folder);
    assert!(model(2).save(&folder).is_err());
    assert_eq!(listing(&folder), before);
    assert_eq!(Model::open(&folder).unwrap().tables.lms[0].order(), 3);
}

#[test]
fn the_settings_can_be_edited_and_new_weights_keep_the_edits() {
    let root = tempfile::tempdir().unwrap();
    model(3).save(root.path()).unwrap();
    let path = root.path().join("model.toml");
    let text = fs::read_to_string(&path).unwrap();
    let edited = text
        .replace("distortion_limit = 6", "distortion_limit = 0")
        .replace("lm = 0.5", "lm = 2 # mine");
    fs::write(&path, format!("\u{feff}{}", edited.replace('\n', "\r\n"))).unwrap();
    assert_eq!(Model::open(root.path()).unwrap().weights["lm"], [2.0]);

    Model::save_weights(root.path(), &Features::noisy_channel()).unwrap();
    let opened = Model::open(root.path()).unwrap();
    assert_eq!((opened.weights, opened.search.distortion_limit), (Features::noisy_channel(), 0));
    assert!(fs::read_to_string(&path).unwrap().contains("lm = 1.0 # mine"));

    for (from, to, named) in [
        ("beam", "baem", "baem"),
        ("lm = 0.5", "lm = nan", "weight"),
        ("lm = 0.5", "lm = [1, 2]", "`lm`"),
        ("format = 1", "format = 9", "format 9"),
    ] {
        fs::write(&path, text.replace(from, to)).unwrap();
        let message = Model::open(root.path()).unwrap_err().to_string();
        assert!(message.contains("model.toml") && message.contains(named), "{message}");
    }
}
