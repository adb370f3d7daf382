//! Edge cases, against the scores that sacreBLEU 2.6.0 gives for them.

use tolmach_eval::{Bleu, Chrf, Error, MetricName, Metrics, TestSet};

fn check(output: &[&str], references: &[&[&str]], bleu: f64, chrf: f64) {
    let found = TestSet::new(Bleu::default(), references).unwrap().score(output).unwrap();
    assert!((found.score - bleu).abs() < 1e-9, "{found:?}");
    let found = TestSet::new(Chrf::default(), references).unwrap().score(output).unwrap();
    assert!((found.score - chrf).abs() < 1e-9, "{found:?}");
}

#[test]
fn several_references() {
    check(
        &["The cat sat on the mat.", "It costs $1,200.50 (5-6%)."],
        &[
            &["The cat is on the mat.", "It costs $1,200.50, or 5-6%."],
            &["A cat sat on a mat!", "The price is $1,200.50."],
        ],
        53.7284965911771,
        69.60116690250442,
    );
}

#[test]
fn orders_without_a_match_or_without_ngrams() {
    check(&["a b c d e"], &[&["a x c y e z"]], 11.51015341649912, 10.344827586206897);
    check(&["a b c"], &[&["a b c"]], 0.0, 100.0);
    check(&["no match"], &[&["ab"]], 0.0, 16.666666666666664);
}

#[test]
fn blank_lines_and_unusual_spaces() {
    check(
        &["", "Ça va très bien , merci"],
        &[&["rien", "Ça va bien,\u{a0}merci"]],
        37.99178428257963,
        65.43115498850658,
    );
}

#[test]
fn unequal_lengths_are_an_error() {
    let test_set = TestSet::new(Chrf::default(), &[["a", "b"]]).unwrap();
    assert_eq!(test_set.score(&["a"]), Err(Error::Unequal { expected: 2, found: 1 }));
}

#[test]
fn missing_references_are_left_out() {
    let output = ["The dog bit the man.", "It wasn't surprising.", "He is late"];
    let references = [
        [None, Some("It was not unexpected."), Some("He is very late")],
        [Some("The dog had bit the man."), Some("No one was surprised."), None],
    ];
    let metrics = [MetricName::Bleu, MetricName::Chrf, MetricName::Ter];
    for (name, expected) in
        metrics.into_iter().zip([33.101755145111014, 47.80252127489702, 35.714285714285715])
    {
        let test_set = TestSet::new(Metrics::default().get(name, &references), &references);
        let found = test_set.unwrap().score(&output).unwrap();
        assert!((found.score - expected).abs() < 1e-9, "{found:?}");
        assert!(found.signature.starts_with("nrefs:var|"));
    }
}
