//! The model against the definition of interpolated modified Kneser-Ney.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::Text;
use tolmach_lm::{Error, Estimate, LanguageModel, State, estimate};
use tolmach_store::Stored;

const START: u32 = u32::MAX;

/// Chen and Goodman's formulas over maps, with no regard for speed.
struct Definition {
    counts: BTreeMap<Vec<u32>, u32>,
    discounts: Vec<[f64; 3]>,
    words: usize,
}

impl Definition {
    fn new(text: &Text, estimate: &Estimate) -> Definition {
        let order = estimate.model.order();
        let (mut counts, mut before) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<u32>>::new());
        for sentence in text.sentences() {
            let padded = [&[START], sentence, &[estimate.model.end()]].concat();
            for ngram in
                (1..=order).flat_map(|n| padded.windows(n)).filter(|&ngram| ngram != [START])
            {
                *counts.entry(ngram.to_vec()).or_default() += 1;
                before.entry(ngram[1..].to_vec()).or_default().insert(ngram[0]);
            }
        }
        for (ngram, count) in &mut counts {
            *count = before.get(ngram).map_or(*count, |words| words.len() as u32);
        }
        Definition {
            counts,
            discounts: estimate.discounts.iter().map(|discounts| discounts.amounts).collect(),
            words: text.vocabulary().len() + 2,
        }
    }

    fn probability(&self, context: &[u32], word: u32) -> f64 {
        let lower = if context.is_empty() {
            1.0 / self.words as f64
        } else {
            self.probability(&context[1..], word)
        };
        let (mut total, mut mass) = (0.0, 0.0);
        for (ngram, &count) in
            self.counts.iter().filter(|(ngram, _)| ngram[..ngram.len() - 1] == *context)
        {
            let discount = self.discounts[context.len()][count.min(3) as usize - 1];
            total += f64::from(count);
            mass += discount * lower
                + if ngram[context.len()] == word { f64::from(count) - discount } else { 0.0 };
        }
        if total == 0.0 { lower } else { mass / total }
    }
}

fn predictable(model: &LanguageModel) -> impl Iterator<Item = u32> {
    (0..model.vocabulary().len() as u32).chain([model.unknown(), model.end()])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_context_sums_to_one_and_follows_the_definition(
        lines in prop::collection::vec("((a|a|a|b|b|c|[d-h]|<s>|</s>|<unk>) ){0,9}", 1..20),
        unseen in "([a-dz] ){0,9}",
        order in 1usize..=7,
    ) {
        let text = Text::from_tokens(&lines).unwrap();
        let estimate = estimate(&text, order).unwrap();
        let (model, definition) = (&estimate.model, Definition::new(&text, &estimate));
        let sum = |state: &State| predictable(model).map(|word| 10f64.powf(model.score(state, word).0.into())).sum::<f64>();
        prop_assert!((sum(&State::default()) - 1.0).abs() < 1e-4);
        // Lines that start in one way and end in another are scored partly from each end.
        let spliced = lines.iter().flat_map(|line| [format!("{unseen}{line}"), format!("{line}{unseen}")]);
        let queries: Vec<String> = lines.iter().cloned().chain(spliced).collect();
        let together = model.score_lines(&queries.iter().map(String::as_str).collect::<Vec<_>>());
        for (line, together) in queries.iter().zip(together) {
            let (mut history, mut state, mut total) = (vec![START], model.start(), 0.0);
            for word in line.split_whitespace().map(|word| model.id(word)).chain([model.end()]) {
                prop_assert!((sum(&state) - 1.0).abs() < 1e-4);
                let expected = definition.probability(&history[history.len().saturating_sub(order - 1)..], word).log10();
                let (found, next) = model.score(&state, word);
                prop_assert!((f64::from(found) - expected).abs() < 1e-4, "{found} for {expected}");
                history.push(word);
                (state, total) = (next, total + expected);
            }
            prop_assert!((together.log10 - total).abs() < 1e-3);
            prop_assert_eq!(model.score_sentence(line.split_whitespace()), together);
        }
    }
}

#[test]
fn discounts_come_from_counts_of_counts_or_fall_back() {
    // Four words once (the end among them), two twice, one three times and one four times.
    let text = Text::from_tokens(&["a b c d d e e f f f g g g g"]).unwrap();
    let discounts = estimate(&text, 1).unwrap().discounts[0];
    assert_eq!((discounts.amounts, discounts.fallback), ([0.5, 1.25, 1.0], false));

    let repeated = estimate(&Text::from_tokens(&["a b"; 50]).unwrap(), 3).unwrap();
    assert!(repeated.discounts.iter().all(|discounts| discounts.fallback));
    assert!(repeated.model.score_sentence(["b", "x"]).log10.is_finite());
    assert_eq!(estimate(&text, 8).unwrap_err(), Error::Order(8));
}

#[test]
fn a_saved_model_scores_alike_and_a_damaged_one_does_not_panic() {
    let model =
        estimate(&Text::from_tokens(&["a b c", "a b d", "c a b"]).unwrap(), 3).unwrap().model;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lm");
    let score = |model: &LanguageModel| model.score_sentence("a b c a b x d".split(' '));
    for model in [model.to_compact(), model] {
        let _ = std::fs::remove_file(&path);
        model.save(&path).unwrap();
        assert_eq!(score(&LanguageModel::open(&path).unwrap()), score(&model));
        let whole = std::fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 0xFF;
            std::fs::write(&path, damaged).unwrap();
            if let Ok(model) = LanguageModel::open(&path) {
                assert_eq!(score(&model).tokens, 8);
                model.write_arpa(&mut std::io::sink(), tolmach_corpus::Escaping::Marks).unwrap();
            }
        }
    }
}
