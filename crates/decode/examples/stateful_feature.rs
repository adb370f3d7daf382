//! A feature function of one's own, on tables built in memory: English wants "an" before a vowel.
//!
//! Run it with `cargo run --package tolmach-decode --example stateful_feature`.

use tolmach_corpus::Text;
use tolmach_decode::{Decoder, Feature, Features, NBest, Settings, Stateful, Step, Tables};
use tolmach_phrase::{Pair, TableBuilder};

/// Counts each "a" before a vowel, and each "an" before anything else.
struct WrongArticles;

impl Feature for WrongArticles {
    /// If the last word was an article, whether it wants a vowel. The next word may come in a later
    /// phrase, which is why the feature needs a state.
    type State = Option<bool>;

    fn name(&self) -> String {
        "wrong_articles".to_owned()
    }

    fn start(&self) -> Option<bool> {
        None
    }

    fn advance(&self, &state: &Option<bool>, step: &Step, values: &mut [f32]) -> Option<bool> {
        step.target.iter().fold(state, |wants_vowel, &word| {
            let has_vowel = word.starts_with(['a', 'e', 'i', 'o', 'u']);
            values[0] += f32::from(wants_vowel == Some(!has_vowel));
            matches!(word, "a" | "an").then_some(word == "an")
        })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut phrases = TableBuilder::new(1, Vec::new());
    for (source, target, probability) in
        [("une", "a", 0.9f32), ("une", "an", 0.1), ("orange", "orange", 1.0)]
    {
        phrases.add(&Pair {
            source: &[source],
            target: &[target],
            scores: &[probability.ln()],
            ..Pair::default()
        })?;
    }
    let lm =
        tolmach_lm::estimate(&Text::from_tokens(&["a pear", "an apple", "the orange"])?, 2)?.model;
    let tables = Tables::new(phrases.finish(), lm);

    let source = ["une", "orange"];
    for (weight, expected) in [(0.0, "a orange"), (-5.0, "an orange")] {
        let weights = Features::new([
            ("translation", &[1.0][..]),
            ("phrase_penalty", &[0.0]),
            ("word_penalty", &[0.0]),
            ("distortion", &[5.0]),
            ("lm", &[1.0]),
            ("wrong_articles", &[weight]),
        ]);
        let decoder = Decoder::with_features(
            tables.clone(),
            vec![Stateful::new(WrongArticles)],
            weights,
            Settings::default(),
        )?;
        let best = &decoder.decode(&source, NBest::ONE)[0];
        let text = decoder.spell(best, &source).join(" ");
        println!(
            "weight {weight:>2}: {text} (wrong articles: {})",
            best.features["wrong_articles"][0]
        );
        assert_eq!(text, expected);
    }
    Ok(())
}

#[test]
fn the_feature_changes_the_translation() {
    main().unwrap();
}
