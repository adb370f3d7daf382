//! The built-in pack.

use std::sync::LazyLock;

use proptest::prelude::*;
use tolmach_rules::{Level, Options, Pack, Translation, Word};

static PACK: LazyLock<Pack> = LazyLock::new(Pack::english_turkish);

fn readings(line: &str, most: usize) -> Vec<Translation> {
    PACK.readings(line, &Options { most, ..Options::default() })
}

fn texts(line: &str, most: usize) -> Vec<String> {
    readings(line, most).into_iter().map(|reading| reading.text).collect()
}

#[test]
fn each_construction_is_parsed_and_translated() {
    let lines = include_str!("sentences.txt").lines().filter(|line| !line.starts_with('#'));
    let pairs: Vec<_> = lines.filter_map(|line| line.split_once(" | ")).collect();
    let found =
        pairs.iter().map(|&(english, turkish)| (english, turkish, readings(english, 1).remove(0)));
    let wrong: Vec<_> = found
        .filter(|(_, turkish, ours)| ours.text != *turkish || ours.level != Level::Full)
        .map(|(english, turkish, ours)| {
            format!("{english} | {turkish} | {} {:?}", ours.text, ours.level)
        })
        .collect();
    assert!(pairs.len() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_dictionary_is_large() {
    assert!(PACK.size().lemmas >= 6000);
}

#[test]
fn words_are_inflected() {
    for (lemma, parts, form) in [
        ("ev", "N plural p1pl ablative", "evlerimizden"),
        ("okul", "N p2pl locative", "okulunuzda"),
        ("göz", "N p1sg accusative", "gözümü"),
        ("kitap", "N accusative", "kitabı"),
        ("kitap", "N locative", "kitapta"),
        ("renk", "N dative", "renge"),
        ("top", "N accusative", "topu"),
        ("hukuk", "N accusative", "hukuku"),
        ("araba", "N dative", "arabaya"),
        ("araba", "N p3sg genitive", "arabasının"),
        ("su", "N p3sg", "suyu"),
        ("burun", "N p1sg", "burnum"),
        ("hak", "N accusative", "hakkı"),
        ("saat", "N plural locative", "saatlerde"),
        ("kalp", "N p1sg", "kalbim"),
        ("otobüs durağı", "N plural p1sg", "otobüs duraklarım"),
        ("otobüs durağı", "N locative", "otobüs durağında"),
        ("ben", "Pron dative", "bana"),
        ("o", "Pron instrumental", "onunla"),
        ("İzmir", "Name ablative", "İzmir'den"),
        ("gelmek", "V aorist a3sg", "gelir"),
        ("yapmak", "V aorist a1sg", "yaparım"),
        ("gitmek", "V aorist a2sg asking", "gider misin"),
        ("gitmek", "V aorist negative a1sg", "gitmem"),
        ("kaybetmek", "V aorist a3sg", "kaybeder"),
        ("öğretmek", "V aorist a3sg", "öğretir"),
        ("söylemek", "V continuous was a1pl", "söylüyorduk"),
        ("demek", "V will a1sg", "diyeceğim"),
        ("yemek", "V continuous a3pl asking", "yiyorlar mı"),
        ("okumak", "V passive witnessed a3sg", "okundu"),
        ("görmek", "V ability negative factive p2sg accusative", "göremediğini"),
        ("küçük", "Adj, Copula a1sg", "küçüğüm"),
        ("hasta", "Adj, Copula was negative asking a2sg", "hasta değil miydin"),
    ] {
        let parts = parts.split(',').map(str::split_whitespace);
        assert_eq!(PACK.inflect(lemma, parts).unwrap(), form);
    }
    assert!(PACK.inflect("ev", [["N", "plurall"]]).unwrap_err().to_string().contains("`plurall`"));
}

#[test]
fn there_is_an_answer_at_each_level() {
    let answer =
        |line| readings(line, 1).into_iter().map(|own| (own.text, own.level)).next().unwrap();
    assert_eq!(answer("I saw the dog."), ("Köpeği gördüm.".into(), Level::Full));
    assert_eq!(
        answer("in the garden ) my old friends"),
        ("bahçede) eski arkadaşlarım".into(), Level::Phrases)
    );
    assert_eq!(answer("water ) bread"), ("su) ekmek".into(), Level::Words));
    assert_eq!(answer(" \u{a0}").0, "");
}

#[test]
fn the_other_readings_follow_the_best() {
    let found = readings("I saw a man with a telescope.", 4);
    assert!(found.is_sorted_by_key(|reading| reading.cost));
    let found: Vec<_> = found.iter().map(|reading| reading.text.as_str()).collect();
    assert_eq!(found[0], PACK.translate("I saw a man with a telescope."));
    assert!(found.contains(&"Bir teleskopla bir adam gördüm."), "{found:?}");
    assert!(found.contains(&"Teleskoplu bir adam gördüm."), "{found:?}");

    let both = texts("I saw the bank. I saw the bank.", 3);
    assert_eq!(both[0], "Bankayı gördüm. Bankayı gördüm.");
    assert!(both[1..].contains(&"Bankayı gördüm. Kıyıyı gördüm.".to_owned()), "{both:?}");
}

#[test]
fn a_ranker_can_overrule_the_costs() {
    let shore =
        |words: &[Word]| 10.0 * f32::from(words.iter().any(|word| word.text.starts_with("kıyı")));
    let best =
        PACK.readings("I saw the bank.", &Options { ranker: Some(&shore), ..Options::default() });
    assert_eq!((best.len(), best[0].text.as_str(), best[0].ranking), (1, "Kıyıyı gördüm.", 10.0));
}

#[test]
fn what_is_not_language_comes_through() {
    let line = "Send {name} to https://example.org/a?b=1 and <b>wait</b> for %1$s 👍🏽 1.2.3";
    let translation = PACK.translate(line);
    for token in ["{name}", "https://example.org/a?b=1", "<b>", "</b>", "%1$s", "👍🏽", "1.2.3"]
    {
        assert!(translation.contains(token), "{token} in {translation}");
    }
}

#[test]
fn a_long_line_is_translated_whole() {
    let sentences = PACK.translate(&"I saw the dog. ".repeat(5000));
    assert_eq!(sentences, "Köpeği gördüm. ".repeat(5000).trim_end());
    let endless = readings(&"the old man with the dog and ".repeat(2000), 1).remove(0);
    assert_eq!((endless.text.matches("adam").count(), endless.level), (2000, Level::Phrases));
}

#[test]
fn an_explanation_cites_the_lines_that_fired() {
    let options = Options { explain: true, ..Options::default() };
    let stages = PACK.readings("The apples were eaten.", &options).remove(0).sentences.remove(0);
    let tags: Vec<_> = stages.words.iter().map(|word| word.category.as_str()).collect();
    assert_eq!(tags, ["Token", "N", "Aux", "V", "Punct"]);
    assert_eq!(stages.verbs[0].lemma, "eat");
    assert!(
        ["tense=past", "passive"]
            .iter()
            .all(|own| stages.verbs[0].features.contains(&own.to_string()))
    );
    assert_eq!(stages.forms[0].morphemes, "elma=lAr");
    let rules = stages.tree.iter().flat_map(|phrase| &phrase.rule);
    let steps = [&stages.dictionary, &stages.transfer].into_iter().flatten().map(|step| &step.rule);
    for rule in rules.chain(steps) {
        let file = PACK.files().iter().find(|file| file.name == rule.file).unwrap();
        assert_eq!(file.text.lines().nth(rule.line - 1).unwrap().trim(), rule.text);
    }
}

const WORDS: &str = "I you he it they my his the a this that these no any all both is was be been have has had do \
    don't will can't to of in on with for by than as and or but if when because who what which how not never \
    there please let 's saw want give go going look up turn made dog dogs time man old more very too one 2 3rd \
    , . ? \" ( ) % $ - Zorblat Quimby";

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn no_name_is_lost_from_a_jumble(picks in prop::collection::vec(any::<prop::sample::Index>(), 1..14)) {
        let words: Vec<&str> = WORDS.split_whitespace().collect();
        let line = picks.iter().map(|pick| *pick.get(&words)).collect::<Vec<_>>().join(" ");
        let all = PACK.readings(&line, &Options { most: 3, explain: true, ..Options::default() });
        prop_assert_eq!(&all[0].text, &PACK.translate(&line));
        for name in ["Zorblat", "Quimby"] {
            prop_assert_eq!(all[0].text.matches(name).count(), line.matches(name).count(), "{} as {}", line, all[0].text);
        }
    }

    #[test]
    fn any_text_gets_one_line(line in "[^\n]{0,60}") {
        prop_assert!(!PACK.translate(&line).contains('\n'));
    }
}
