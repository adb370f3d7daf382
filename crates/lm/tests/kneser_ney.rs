//! The model against the definition of interpolated modified Kneser-Ney.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::Text;
use tolmach_lm::{Domains, Error, Estimate, LanguageModel, Settings, State, estimate, estimate_on};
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

    #[test]
    fn pruned_and_mixed_models_sum_to_one_and_keep_the_frequent_ngrams(
        lines in prop::collection::vec("((a|a|a|b|b|c|[d-h]) ){0,9}", 2..20),
        dev in "([a-dz] ){0,9}",
        (order, threshold, mixes) in (2usize..=5, 0u32..3, any::<bool>()),
    ) {
        let (text, dev) = (Text::from_tokens(&lines).unwrap(), Text::from_tokens(&[dev]).unwrap());
        let domains = Domains { sizes: &[lines.len() / 2, lines.len().div_ceil(2)], dev: &dev };
        let settings = Settings { order, prune: vec![0, threshold], compact: false };
        let model = &estimate_on(&text, &settings, mixes.then_some(domains), &Default::default()).unwrap().model;
        let marked: Vec<Vec<u32>> = text.sentences().map(|words| [&[START], words, &[model.end()]].concat()).collect();
        for n in 2..=order {
            let mut counts = std::collections::BTreeMap::<_, u32>::new();
            marked.iter().flat_map(|words| words.windows(n)).for_each(|ngram| *counts.entry(ngram).or_default() += 1);
            prop_assert_eq!(model.counts()[n - 1], counts.values().filter(|&&count| count > threshold).count() as u64);
        }
        for words in text.sentences() {
            let mut state = model.start();
            for &word in words.iter().chain(words.iter().rev()) {
                let sum: f64 = predictable(model).map(|word| 10f64.powf(model.score(&state, word).0.into())).sum();
                prop_assert!((sum - 1.0).abs() < 1e-4, "{sum}");
                state = model.score(&state, word).1;
            }
        }
    }
}

#[test]
fn the_domain_that_is_like_the_dev_set_gets_the_weight() {
    let lines = ["a b c d", "b c d a", "c d a b", "d c b a", "c b a d", "b a d c"];
    let text = Text::from_tokens(&lines).unwrap();
    for (line, domain) in [("a b c d a b", 1), ("d c b a d c", 2)] {
        let dev = Text::from_tokens(&[line]).unwrap();
        let (settings, domains) =
            (Settings { order: 2, ..Settings::default() }, Domains { sizes: &[3, 3], dev: &dev });
        let mixed = estimate_on(&text, &settings, Some(domains), &Default::default()).unwrap();
        assert!(
            mixed.weights[domain] > 0.7 && (mixed.weights.iter().sum::<f64>() - 1.0).abs() < 1e-9,
            "{:?}",
            mixed.weights
        );
        let score = |model: &LanguageModel| model.score_sentence(line.split(' ')).log10;
        assert!(score(&mixed.model) > score(&estimate(&text, 2).unwrap().model) + 0.2);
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
    assert!(matches!(estimate(&text, 8), Err(Error::Order(8))));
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
