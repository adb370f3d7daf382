//! The engine, with packs of a few lines.

use proptest::prelude::*;
use tolmach_rules::{Error, File, Options, Pack, Sources};

const TOY: &str = r#"== frame
categories: N V NP
roles: subject object extra
number: singular plural
== source features
finite
== target features
marked
== source settings
verbs: V
== lexicon
cat N
dog N
see V [finite]
saw = see V
== endings
-s N => [plural]
== guesses
word N +5
== grammar
NP -> head: N
Sentence -> subject: NP, head: V [finite], object: NP
Fragment -> head: NP +5
== dictionary
cat N = mi
dog N = wu ; bau
see V (object: dog) = spy
see V = vid
== transfer
object: => [marked]
== order
V => * (subject:) ...
== letters
signs: A
Vowel: a i u
== suffixes
number: [plural] Ak
case: [marked] t
== paradigms
N => number case
== spelling
A > u / u =? _
A > a
"#;

fn compile(texts: &[&str]) -> Result<Pack, Error> {
    let file = |(at, text): (usize, &&str)| File {
        name: format!("file{at}"),
        text: text.to_string().into(),
    };
    let files = texts.iter().enumerate().map(file).collect();
    Pack::new(Sources { from: "en".parse().unwrap(), to: "eo".parse().unwrap(), files })
}

fn with(more: &str, line: &str) -> String {
    compile(&[TOY, more]).unwrap().translate(line)
}

#[test]
fn the_engine_needs_no_language_of_its_own() {
    assert_eq!(with("", "cats saw cat"), "vid miak mit");
    assert_eq!(with("", "cat see dogs"), "spy mi wuukt");
    assert_eq!(with("", "dogs cats"), "wuuk miak");
    assert_eq!(with("", "bird see cat"), "vid bird mit");
}

#[test]
fn a_later_file_adds_and_overrides_words() {
    assert_eq!(with("cat N = neko\nbird N = tori", "birds see cat"), "vid toriak nekot");
    assert_eq!(with("see V = mir", "cat see dog"), "spy mi wut");
    assert_eq!(with("big cat N = tora", "big cats see cat"), "vid toraak mit");
}

#[test]
fn rules_move_copy_add_and_remove_nodes() {
    let rule = |rule: &str| with(&format!("== transfer\n{rule}"), "cats see dog");
    assert_eq!(rule("V (subject: $a) (object: $b) => (subject: $b) (object: $a)"), "spy wut miak");
    assert_eq!(rule("V (subject:) => (object: [number=$subject])"), "spy miak wuukt");
    assert_eq!(rule("V => (extra: &subject [singular])"), "spy miak mi wut");
    assert_eq!(rule("V => (extra: ya)"), "spy miak ya wut");
    assert_eq!(rule("V => -(object:)"), "spy miak");
    assert_eq!(rule("V (object: $b) => $b"), "miak wut");
    assert_eq!(rule("subject: ^(V !(extra:)) ~(dog) => [implied]"), "spy wut");
    // A node without a word is a clitic.
    assert_eq!(rule("V => (extra: \"\" N [marked])"), "spy miakt wut");
}

#[test]
fn rules_that_never_end_are_stopped() {
    assert!(with("== transfer\nN => (extra: x N)", "cat").len() < 2000);
    assert_eq!(with("== grammar\nNP -> head: NP\nN -> head: NP", "cat see cat"), "vid mi mit");
    assert_eq!(
        with("== transfer\nN $a ^($b) => (extra: $b) -($a)", "cat see cat").split(' ').count(),
        3
    );
}

#[test]
fn a_mistake_is_reported_with_its_file_and_line() {
    for (text, line, part) in [
        ("\n# words\ncat = mi", 3, "expected a category (N, V, NP, ...), found `=`"),
        ("cat N mi", 1, "expected `=`, found `mi`"),
        ("cat N =", 1, "expected a translation"),
        ("cat N = mi [markd]", 1, "there is no feature `markd`"),
        ("cat N [finite] = mi", 1, "`finite` belongs to the other language"),
        ("see V (objekt: dog) = x", 1, "`objekt` is no role"),
        ("see V (object: dog = x", 1, "expected `)`"),
        ("cat N = \"mi", 1, "not closed"),
        ("cat N = mi [number]", 1, "a group cannot be set"),
        ("== gramar", 1, "there is no section `gramar`"),
        ("== grammar\nNP -> N, N", 2, "one daughter with `head:`"),
        ("== grammar\nNP -> head: N -1", 2, "cannot cost less than 0"),
        ("== order\nN => (extra:) *", 2, "`...`"),
        ("== suffixes\ncase: [] Et", 2, "`E` is not among the `signs:`"),
        ("== paradigms\nN => tense", 2, "no slot `tense`"),
        ("== spelling\na > e / Vowl _", 2, "`Vowl` is neither"),
        ("== frame\nplural", 2, "declared twice"),
        ("== target settings\ndates: day.day.year", 2, "expected a date"),
        (&format!("cat N {} = x", "(".repeat(100_000)), 1, "nest 16 deep"),
    ] {
        let message = compile(&[TOY, text]).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("file1, line {line}: ")) && message.contains(part),
            "{message}"
        );
    }
}

#[test]
fn line_ends_and_spacing_do_not_matter() {
    let untidy = TOY
        .replace('\n', " \t # a note\r\n\r\n  ")
        .replace(" = ", "\t=  ")
        .replace("== order", "==  Order");
    assert_eq!(compile(&[&untidy]).unwrap().translate("cat see dogs"), "spy mi wuukt");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn a_damaged_pack_fails_cleanly_or_translates(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..3), 1..4)) {
        let mut pieces: Vec<&str> = TOY.split_inclusive([' ', '\n', ':', '[', '(']).collect();
        for (at, from, edit) in edits {
            let (at, piece) = (at.index(pieces.len()), *from.get(&pieces));
            match edit {
                0 => pieces[at] = piece,
                1 => pieces.insert(at, piece),
                _ => drop(pieces.remove(at)),
            }
        }
        match compile(&[&pieces.concat()]) {
            Ok(pack) => {
                let options = Options { most: 4, explain: true, ..Options::default() };
                prop_assert!(!pack.readings("cats saw dogs see bird", &options).is_empty());
                prop_assert!(!pack.readings("cat see dog", &options).is_empty());
            }
            Err(error) => prop_assert!(error.to_string().starts_with("file0, line ")),
        }
    }
}
