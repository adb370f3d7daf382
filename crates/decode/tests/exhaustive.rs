//! The search against every derivation, enumerated and scored from the definitions.

use std::collections::BTreeMap;
use std::f32::consts::LN_10;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_align::{Alignment, Link};
use tolmach_corpus::Bitext;
use tolmach_decode::{Decoder, Features, Settings, UNKNOWN_PENALTY};
use tolmach_lm::LanguageModel;
use tolmach_phrase::{Entry, PhraseTable};

#[derive(Debug)]
struct Model {
    phrases: PhraseTable,
    lm: LanguageModel,
    weights: Features,
}

/// A source span and its entry, which a copied word lacks.
type Step<'a> = (Range<usize>, Option<Entry<'a>>);

impl Model {
    fn decoder(&self, settings: Settings) -> Decoder {
        Decoder::new(self.phrases.clone(), self.lm.clone(), self.weights, settings).unwrap()
    }

    fn score(&self, source: &[String], steps: &[Step]) -> (String, Features, f32) {
        let (mut words, mut features, mut penalty) = (Vec::new(), Features::default(), 0.0);
        for (at, (span, entry)) in steps.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| &steps[at]);
            let end = previous.map_or(0, |step| step.0.end);
            let orientation = if span.start == end {
                0
            } else {
                2 - usize::from(previous.is_some_and(|step| step.0.start == span.end))
            };
            features.distortion -= span.start.abs_diff(end) as f32;
            features.phrase_penalty += 1.0;
            features.reordering[3 + orientation] += previous
                .and_then(|step| step.1)
                .map_or(0.0, |entry| entry.reordering[3 + orientation]);
            if let Some(entry) = entry {
                words.extend(entry.target.iter().map(|&id| self.phrases.target_words().word(id)));
                features.reordering[orientation] += entry.reordering[orientation];
                (0..4).for_each(|i| features.translation[i] += entry.scores[i]);
            } else {
                words.push(&source[span.start]);
                penalty += UNKNOWN_PENALTY;
            }
        }
        features.word_penalty = -(words.len() as f32);
        features.lm = self.lm.score_sentence(words.iter().copied()).log10 as f32 * LN_10;
        (words.join(" "), features, features.dot(&self.weights) + penalty)
    }

    /// The best score of each translation that can follow `steps`.
    fn enumerate<'a>(
        &'a self,
        source: &[String],
        limit: usize,
        steps: &mut Vec<Step<'a>>,
        best: &mut BTreeMap<String, f32>,
    ) {
        let free: Vec<bool> =
            (0..source.len()).map(|at| steps.iter().all(|step| !step.0.contains(&at))).collect();
        let Some(gap) = free.iter().position(|&free| free) else {
            let (text, _, score) = self.score(source, steps);
            best.entry(text).and_modify(|best| *best = best.max(score)).or_insert(score);
            return;
        };
        let previous_end = steps.last().map_or(0, |step| step.0.end);
        for span in (0..source.len())
            .flat_map(|start| (start + 1..=source.len()).map(move |end| start..end))
        {
            let reachable = span.start.abs_diff(previous_end) <= limit
                && (span.start == gap || span.end.saturating_sub(gap) <= limit);
            if !reachable || free[span.clone()].contains(&false) {
                continue;
            }
            let mut entries: Vec<_> = self
                .phrases
                .lookup_words(source[span.clone()].iter().map(String::as_str))
                .map(Some)
                .collect();
            if entries.is_empty() && span.len() == 1 {
                entries.push(None);
            }
            for entry in entries {
                steps.push((span.clone(), entry));
                self.enumerate(source, limit, steps, best);
                steps.pop();
            }
        }
    }
}

fn model() -> impl Strategy<Value = Model> {
    let pair = prop::collection::vec(("[a-d]", "[w-z]", 0u32..5), 1..5);
    (
        prop::collection::vec(pair, 2..6),
        1usize..6,
        prop::collection::vec(-0.3f32..1.0, Features::COUNT),
    )
        .prop_map(|(pairs, order, values)| {
            let side = |pick: fn(&(String, String, u32)) -> &str| {
                pairs
                    .iter()
                    .map(|words| words.iter().map(pick).collect::<Vec<_>>().join(" "))
                    .collect::<Vec<_>>()
            };
            let bitext = Bitext::from_tokens(&side(|word| &word.0), &side(|word| &word.1)).unwrap();
            let links = |words: &Vec<(String, String, u32)>| {
                (0..)
                    .zip(words)
                    .map(|(i, word)| Link {
                        source: i,
                        target: (i + word.2 / 4) % words.len() as u32,
                    })
                    .collect()
            };
            let phrases = tolmach_phrase::build(
                &bitext,
                &Alignment::new(pairs.iter().map(links).collect()),
                &Default::default(),
                |_, _| {},
            )
            .unwrap();
            let mut weights = Features::default();
            weights.as_mut_slice().copy_from_slice(&values);
            Model {
                phrases,
                lm: tolmach_lm::estimate(bitext.target(), order).unwrap().model,
                weights,
            }
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn search_without_pruning_equals_exhaustive_search(model in model(), source in prop::collection::vec("[a-dx]", 1..=5), distortion_limit in 0usize..6) {
        let mut best = BTreeMap::new();
        model.enumerate(&source, distortion_limit, &mut Vec::new(), &mut best);
        let mut expected: Vec<f32> = best.values().copied().collect();
        expected.sort_by(|a, b| b.total_cmp(a));
        expected.truncate(15);

        let decoder = model.decoder(Settings { beam: usize::MAX, distortion_limit, option_limit: usize::MAX });
        prop_assert!((decoder.decode(&source, 1)[0].score - expected[0]).abs() < 2e-3);
        let found = decoder.decode(&source, 15);
        prop_assert_eq!(found.len(), expected.len());
        for (derivation, expected) in found.iter().zip(expected) {
            prop_assert!((derivation.score - expected).abs() < 2e-3);
            prop_assert!(best.remove(&decoder.spell(derivation, &source).join(" ")).is_some(), "a translation came twice");
        }
    }

    #[test]
    fn a_pruned_search_reports_the_true_features_of_what_it_finds(
        model in model(),
        source in prop::collection::vec("[a-dq]", 1..90),
        (beam, distortion_limit, option_limit) in (1usize..6, prop_oneof![0usize..8, Just(63)], 1usize..4),
    ) {
        let decoder = model.decoder(Settings { beam, distortion_limit, option_limit });
        let found = decoder.decode(&source, 3);
        prop_assert_eq!(&found[0], &decoder.decode(&source, 1)[0]);
        for derivation in found {
            let entry = |span: &Range<usize>, index| model.phrases.lookup_words(source[span.clone()].iter().map(String::as_str)).nth(index);
            let steps: Vec<Step> = derivation.phrases.iter().map(|phrase| (phrase.source.clone(), phrase.entry.and_then(|index| entry(&phrase.source, index)))).collect();
            let mut covered: Vec<usize> = steps.iter().flat_map(|step| step.0.clone()).collect();
            covered.sort_unstable();
            prop_assert_eq!(covered, (0..source.len()).collect::<Vec<_>>());
            let (text, features, score) = model.score(&source, &steps);
            prop_assert_eq!(text, decoder.spell(&derivation, &source).join(" "));
            prop_assert!((score - derivation.score).abs() < 0.05);
            prop_assert!(features.as_slice().iter().zip(derivation.features.as_slice()).all(|(a, b)| (a - b).abs() < 0.01));
        }
    }

    #[test]
    fn the_noisy_channel_scores_the_two_probabilities_alone(model in model(), source in prop::collection::vec("[a-d]", 1..8)) {
        let best = &Model { weights: Features::NOISY_CHANNEL, ..model }.decoder(Settings::default()).decode(&source, 1)[0];
        prop_assert!((best.score - best.features.translation[0] - best.features.lm - UNKNOWN_PENALTY * best.unknown() as f32).abs() < 1e-3);
    }

    #[test]
    fn a_search_in_which_everything_ties_stays_within_its_beam(model in model(), source in prop::collection::vec("[a-d]", 30)) {
        let decoder = Model { weights: Features::default(), ..model }.decoder(Settings { beam: 5, ..Settings::default() });
        prop_assert_eq!(decoder.decode(&source, 5)[0].phrases.iter().map(|phrase| phrase.source.len()).sum::<usize>(), 30);
    }
}
