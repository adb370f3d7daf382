//! Offers and class language models score as the tables that they stand for would.

use tolmach_corpus::{Classes, Text};
use tolmach_decode::{Algorithm, Decoder, Features, NBest, Offer, Offers, Settings, Tables};
use tolmach_lm::LanguageModel;
use tolmach_phrase::{Pair, PhraseTable, Reordering, TableBuilder};

type Row = (&'static str, &'static str, f32);

const KNOWN: [Row; 4] =
    [("a", "A", -1.0), ("a b", "B A", -2.0), ("b", "B", -0.5), ("c", "C A", -0.7)];
const OFFERED: [Row; 3] = [("b", "D", -0.6), ("x", "X C", -1.5), ("c x a b", "D D", -3.0)];
const REORDERING: [f32; 6] = [-0.1, -0.9, -1.7, -0.2, -1.3, -0.8];

fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

/// The second score is 1 for the rows that could be offered.
fn table(rows: &[Row], scores: usize) -> PhraseTable {
    let mut builder = TableBuilder::new(scores, vec![Reordering::MSD_BIDIRECTIONAL]);
    for row @ (source, target, score) in rows {
        let (source, target, scores) =
            (&words(source), &words(target), &[*score, OFFERED.contains(row).into()][..scores]);
        builder
            .add(&Pair { source, target, scores, reordering: &REORDERING, ..Pair::default() })
            .unwrap();
    }
    builder.finish()
}

fn lm(lines: &[&str]) -> LanguageModel {
    tolmach_lm::estimate(&Text::from_tokens(lines).unwrap(), 3).unwrap().model
}

#[test]
fn offers_and_classes_change_no_score() {
    let (first, source) = (lm(&["B A C A", "D D X", "A X C B"]), words("c x a b q"));
    let of_classes = lm(&["1 2 2 1", "2 2 1"]);
    let classes = Classes::new([("A", "1"), ("B", "2"), ("C", "2"), ("D", "1")]);
    let weights = Features::default_weights().with("class_lm", &[0.4]);
    let offer = |&(phrase, target, score): &Row| {
        let start =
            source.windows(words(phrase).len()).position(|part| part == words(phrase)).unwrap();
        Offer {
            // As if the sentence were a later piece of its line.
            source: 10 + start..10 + start + words(phrase).len(),
            target: words(target).into_iter().map(str::to_owned).collect(),
            kind: 0,
            translation: vec![score],
            reordering: REORDERING.into(),
            values: vec![1.0],
        }
    };
    let offers: Vec<Offer> =
        OFFERED.iter().map(offer).chain([Offer { source: 3..11, ..Offer::default() }]).collect();
    for algorithm in [Algorithm::Batch, Algorithm::Stack] {
        let decoder = |tables: Tables, weights: Features| {
            let tables =
                Tables { class_lms: vec![(classes.clone(), of_classes.clone())], ..tables };
            Decoder::new(
                tables,
                weights,
                Settings { algorithm, beam: 100_000, ..Settings::default() },
            )
            .unwrap()
        };
        let whole = decoder(
            Tables::new(table(&[&KNOWN[..], &OFFERED].concat(), 2), first.clone()),
            weights.clone().with("translation", &[0.3, -0.2]),
        );
        let tables =
            Tables { offers: vec![("extra", 1)], ..Tables::new(table(&KNOWN, 1), first.clone()) };
        let offered =
            decoder(tables, weights.clone().with("translation", &[0.3]).with("extra", &[-0.2]));
        let expected = whole.decode(&source, NBest::distinct(30));
        let found =
            offered.decode_with(&source, Offers { all: &offers, start: 10 }, NBest::distinct(30));
        assert_eq!([found.len(), expected.len()], [30; 2]);
        for (found, expected) in found.iter().zip(&expected) {
            assert!((found.score - expected.score).abs() < 1e-3);
            let text = offered.spell_with(found, &source, &offers);
            let log10 =
                of_classes.score_sentence(text.iter().map(|word| classes.of(word))).log10 as f32;
            assert!((found.features["class_lm"][0] - log10 * 10f32.ln()).abs() < 1e-3);
            let weights = weights.clone().with("translation", &[0.3]).with("extra", &[-0.2]);
            assert!((found.features.dot(&weights) - 100.0 - found.score).abs() < 1e-3, "{found:?}");
        }
    }
}
