//! Sentence alignment, on documents whose beads are known.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_align::{Bead, Knowledge, SentenceMethod, align_sentences};
use tolmach_corpus::{Dictionary, Text};

use crate::{Pair, pairs, train, word};

const METHODS: [SentenceMethod; 3] =
    [SentenceMethod::Both, SentenceMethod::Length, SentenceMethod::Dictionary];

#[derive(Default)]
struct Document {
    sides: [Vec<String>; 2],
    beads: Vec<String>,
}

impl Document {
    /// Adds a bead with this many sentences on each side, cut at different places.
    fn push(&mut self, pairs: &[Pair], shape: [usize; 2]) {
        let starts = self.sides.each_ref().map(Vec::len);
        for (side, sentences) in
            self.sides.iter_mut().enumerate().filter(|&(side, _)| shape[side] > 0)
        {
            let words: Vec<&str> = pairs
                .iter()
                .flat_map(|pair| [&pair.source, &pair.target][side].split(' '))
                .collect();
            sentences.extend((0..shape[side]).map(|part| {
                words[part * words.len() / shape[side]..(part + 1) * words.len() / shape[side]]
                    .join(" ")
            }));
        }
        self.beads.push(
            Bead {
                source: starts[0]..starts[0] + shape[0],
                target: starts[1]..starts[1] + shape[1],
                confidence: 1.0,
            }
            .to_string(),
        );
    }

    fn align(&self, method: SentenceMethod, knowledge: Knowledge) -> Vec<Bead> {
        let texts = self.sides.each_ref().map(|side| Text::from_tokens(side).unwrap());
        align_sentences(
            texts.each_ref(),
            &[texts.each_ref().map(Text::len)],
            method,
            knowledge,
            |_, _| {},
        )
        .unwrap()
        .remove(0)
    }

    /// The share of the true beads that are found.
    fn recall(&self, method: SentenceMethod, knowledge: Knowledge) -> f64 {
        let found: std::collections::HashSet<String> =
            self.align(method, knowledge).iter().map(Bead::to_string).collect();
        self.beads.iter().filter(|&bead| found.contains(bead)).count() as f64
            / self.beads.len() as f64
    }
}

#[test]
fn beads_of_every_shape_are_found() {
    let mut document = Document::default();
    let shapes = [[1, 2], [2, 1], [1, 0], [0, 1], [3, 2], [2, 3], [1, 4], [4, 1], [1, 3]];
    for (pairs, shape) in pairs(1, 27 * 12).chunks(12).zip(shapes.into_iter().cycle()) {
        pairs[3..].chunks(1).for_each(|pair| document.push(pair, [1, 1]));
        document.push(&pairs[..if shape.contains(&0) { 1 } else { 3 }], shape);
    }
    let (aligner, dictionary) = (
        train(&pairs(2, 500), Knowledge::default()),
        Dictionary::new((1..600).map(|meaning| [word(0, meaning), word(1, meaning)])),
    );
    for (method, aligner, dictionary, least) in [
        (SentenceMethod::Both, None, None, 0.97),
        (SentenceMethod::Both, Some(&aligner), None, 0.99),
        (SentenceMethod::Dictionary, None, Some(&dictionary), 0.95),
        (SentenceMethod::Length, None, None, 0.85),
    ] {
        let recall = document.recall(method, Knowledge { aligner, dictionary });
        assert!(recall >= least, "{method:?}: {recall}");
    }
}

#[test]
fn a_preface_and_a_missing_chapter_do_not_derail_it() {
    let mut document = Document::default();
    for (at, pair) in pairs(3, 3000).chunks(1).enumerate() {
        document.push(
            pair,
            match at {
                0..200 => [0, 1],
                1200..2000 => [1, 0],
                _ => [1, 1],
            },
        );
    }
    for method in [SentenceMethod::Both, SentenceMethod::Length] {
        let recall = document.recall(method, Knowledge::default());
        assert!(recall > 0.98, "{method:?}: {recall}");
    }
}

#[test]
fn unrelated_documents_get_no_sure_bead_and_identical_lines_match() {
    let (mut unrelated, mut identical) = (Document::default(), Document::default());
    pairs(4, 400)
        .chunks(1)
        .zip([[1, 0], [0, 1]].into_iter().cycle())
        .for_each(|(pair, shape)| unrelated.push(pair, shape));
    let beads = unrelated.align(SentenceMethod::Both, Knowledge::default());
    let matched = || beads.iter().filter(|bead| !bead.source.is_empty() && !bead.target.is_empty());
    let (all, sure) = (matched().count(), matched().filter(|bead| bead.confidence > 0.9).count());
    assert!(all < 30 && sure == 0, "{all} beads, {sure} of them sure");
    (0..100).for_each(|_| identical.push(&pairs(5, 1), [1, 1]));
    assert_eq!(identical.recall(SentenceMethod::Both, Knowledge::default()), 1.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_sentence_is_in_exactly_one_bead(
        documents in prop::collection::vec(prop::array::uniform2(prop::collection::vec("([a-c]{1,5} ){0,6}", 0..60)), 1..4),
        method in prop::sample::select(&METHODS[..]),
    ) {
        let texts = [0, 1].map(|side| Text::from_tokens(&documents.iter().flat_map(|document| &document[side]).collect::<Vec<_>>()).unwrap());
        let sizes: Vec<[usize; 2]> = documents.iter().map(|document| document.each_ref().map(Vec::len)).collect();
        let aligned = align_sentences(texts.each_ref(), &sizes, method, Knowledge::default(), |_, _| {}).unwrap();
        prop_assert_eq!(aligned.len(), sizes.len());
        for (beads, size) in aligned.iter().zip(sizes) {
            prop_assert!(beads.iter().flat_map(|bead| bead.source.clone()).eq(0..size[0]));
            prop_assert!(beads.iter().flat_map(|bead| bead.target.clone()).eq(0..size[1]));
            prop_assert!(beads.iter().all(|bead| (0.0..=1.0).contains(&bead.confidence) && bead.source.len() + bead.target.len() > 0));
        }
    }
}
