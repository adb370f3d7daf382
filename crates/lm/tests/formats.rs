//! ARPA files as other toolkits write them, and the compact layout.

use std::collections::HashMap;
use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::{Escaping, LineReader, Text};
use tolmach_lm::{LanguageModel, estimate};
use tolmach_store::Stored;

fn read(arpa: &str) -> Result<LanguageModel, String> {
    LanguageModel::read_arpa(LineReader::new(Cursor::new(arpa.to_owned()), "x.arpa"))
        .map_err(|error| error.to_string())
}

fn write(model: &LanguageModel) -> String {
    let mut arpa = Vec::new();
    model.write_arpa(&mut arpa, Escaping::Marks).unwrap();
    String::from_utf8(arpa).unwrap()
}

/// The score of a line, by whole sentence and word by word.
fn score(model: &LanguageModel, line: &str) -> f64 {
    let whole = model.score_sentence(line.split_whitespace()).log10;
    let step = |(total, state): (f64, _), id| {
        let (log10, next) = model.score(&state, id);
        (total + f64::from(log10), next)
    };
    let stepwise = line
        .split_whitespace()
        .map(|word| model.id(word))
        .chain([model.end()])
        .fold((0.0, model.start()), step)
        .0;
    assert!((whole - stepwise).abs() < 1e-3, "{whole} and {stepwise}");
    whole
}

/// Backing off as the ARPA format defines it.
fn back_off(ngrams: &HashMap<Vec<&str>, (f32, f32)>, words: &[&str]) -> f32 {
    ngrams.get(words).map_or_else(
        || {
            ngrams.get(&words[..words.len() - 1]).map_or(0.0, |context| context.1)
                + back_off(ngrams, &words[1..])
        },
        |found| found.0,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pruned_model_backs_off_as_defined(
        listed in prop::collection::vec(("(<s> )?([abc] ){1,3}([abc]|</s>)", -3f32..0.0, prop_oneof![Just(0.0), -1f32..0.5]), 0..40),
        line in "([abcz] ){0,12}",
    ) {
        let mut ngrams: HashMap<Vec<&str>, _> = ["<s>", "</s>", "<unk>", "a", "b", "c"].map(|word| (vec![word], (-1.0, if word == "b" { 0.0 } else { -0.25 }))).into();
        ngrams.extend(listed.iter().map(|(words, probability, backoff)| (words.split(' ').collect(), (*probability, *backoff))));
        let of_order = |n: usize| ngrams.iter().filter(move |(words, _)| words.len() == n);
        let mut arpa = (1..=6).fold("\\data\\\n".to_owned(), |text, n| text + &format!("ngram {n}={}\n", of_order(n).count()));
        for n in 1..=6 {
            arpa = of_order(n).fold(arpa + &format!("\n\\{n}-grams:\n"), |text, (words, (p, b))| text + &format!("{p}\t{}\t{b}\n", words.join(" ")));
        }
        let model = read(&(arpa + "\n\\end\\\n")).unwrap();

        let words: Vec<&str> = ["<s>"].into_iter().chain(line.split_whitespace().map(|word| if word == "z" { "<unk>" } else { word })).chain(["</s>"]).collect();
        let expected: f32 = (2..=words.len()).map(|end| back_off(&ngrams, &words[..end])).sum();
        // With so few different scores, the compact form loses nothing.
        for model in [read(&write(&model)).unwrap(), read(&write(&model.to_compact())).unwrap(), model.to_compact(), model] {
            prop_assert!((score(&model, &line) - f64::from(expected)).abs() < 1e-3);
        }
    }
}

#[test]
fn the_habits_of_other_toolkits_are_accepted() {
    // A preface, padded counts, spaces for tabs, CRLF, no `<unk>`, a missing back-off, -inf, and a
    // probability that is rounded to above one.
    let arpa = "made by a toolkit\n\n\\data\\\nngram  1=    3\nngram  2=    2\n\n\n\\1-grams:\n-inf <s> -0.5\n-1 </s>\n-2 a -0.25\n\\2-grams:\n1e-7 <s> a\n-0.5 a a\n\\end\\";
    let model = read(&arpa.replace('\n', "\r\n")).unwrap();
    assert_eq!([score(&model, "a a"), score(&model, "z")], [-1.75, -101.5]);

    for (from, to, named) in [
        ("\\end\\", "", "ends before"),
        ("\\data\\", "data", "not an ARPA file"),
        ("made by a toolkit", "iARPA", "compile-lm"),
        ("2=    2", "2=5", "promises 5 2-grams"),
        ("-0.5 a a", "-0.5 a b", "line 14: `b` is not among"),
        ("-0.5 a a", "-0.5 <s> a", "line 14: this n-gram has come before"),
        ("-0.5 a a", "nan a a", "line 14: expected a log probability"),
        ("-1 </s>", "-1 b", "lack `</s>`"),
    ] {
        let message = read(&arpa.replace(from, to)).unwrap_err();
        assert!(message.starts_with("x.arpa") && message.contains(named), "{message}");
    }
}

#[test]
fn words_that_look_like_marks_are_exported_apart_from_them() {
    let model =
        estimate(&Text::from_tokens(&["<s> <s> &lt;s&gt; it 's </s>"]).unwrap(), 2).unwrap().model;
    let again = read(&write(&model)).unwrap();
    assert_eq!(
        score(&again, "&amp;lt;s&amp;gt; &lt;s&gt; it 's &lt;/s&gt;"),
        score(&model, "<s> &lt;s&gt; it 's </s>")
    );
}

#[test]
fn the_compact_form_is_small_and_close() {
    let text = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../corpora/starter/train.en"
    ))
    .unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let exact = estimate(&Text::from_tokens(&lines[300..]).unwrap(), 5).unwrap().model;
    let folder = tempfile::tempdir().unwrap();
    let [large, small] = ["exact", "compact"].map(|name| folder.path().join(name));
    exact.save(&large).unwrap();
    exact.to_compact().save(&small).unwrap();
    assert!(small.metadata().unwrap().len() * 3 < large.metadata().unwrap().len());
    let compact = LanguageModel::open(&small).unwrap();
    let errors: Vec<f64> =
        lines.iter().map(|line| (score(&exact, line) - score(&compact, line)).abs()).collect();
    let (mean, worst) = (
        errors.iter().sum::<f64>() / errors.len() as f64,
        errors.iter().copied().fold(0.0, f64::max),
    );
    assert!(mean < 0.02 && worst < 0.15, "{mean} {worst}");
    assert_eq!(read(&write(&compact)).unwrap().counts(), exact.counts());
}
