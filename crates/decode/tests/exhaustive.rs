//! Both searches against every derivation, enumerated and scored from the definitions.

use std::collections::BTreeMap;
use std::f32::consts::LN_10;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::Text;
use tolmach_decode::{Algorithm, Decoder, Features, NBest, Settings, Tables};
use tolmach_phrase::{Entry, Pair, Reordering, TableBuilder};

const BOTH: [Algorithm; 2] = [Algorithm::Batch, Algorithm::Stack];

#[derive(Debug)]
struct Model {
    tables: Tables,
    weights: Features,
}

/// A source span with its table and entry, which a copied word lacks.
type Step<'a> = (Range<usize>, Option<(usize, Entry<'a>)>);

/// Monotone, swap, left or right, as 0 to 3, of the last of `spans` towards those before it.
/// The second is as the phrase before sees it.
fn orientations(spans: &[Range<usize>], hierarchical: bool) -> [usize; 2] {
    let (span, before) = spans.split_last().unwrap();
    let Some(last) = before.last() else { return [if span.start == 0 { 0 } else { 3 }; 2] };
    let side = if span.start < last.start { 2 } else { 3 };
    let against = |block: Range<usize>| {
        if span.start == block.end {
            0
        } else if span.end == block.start {
            1
        } else {
            side
        }
    };
    if !hierarchical {
        return [against(last.clone()); 2];
    }
    // Neighbours that touch are joined until none do, and the last block is what counts.
    let mut blocks = before.to_vec();
    while let Some(at) = blocks
        .windows(2)
        .position(|pair| pair[0].end == pair[1].start || pair[1].end == pair[0].start)
    {
        let next = blocks.remove(at + 1);
        blocks[at] = blocks[at].start.min(next.start)..blocks[at].end.max(next.end);
    }
    let is_free = |word: usize| !before.iter().any(|span| span.contains(&word));
    let ahead = if side == 3 && is_free(last.end) {
        0
    } else if side == 2 && is_free(last.start - 1) {
        1
    } else {
        side
    };
    [against(blocks.pop().unwrap()), ahead]
}

impl Model {
    fn decoder(&self, settings: Settings) -> Decoder {
        Decoder::new(self.tables.clone(), self.weights.clone(), settings).unwrap()
    }

    fn entries<'a>(
        &'a self,
        table: usize,
        words: &[String],
    ) -> impl Iterator<Item = (usize, Entry<'a>)> + use<'a> {
        self.tables.phrases[table]
            .lookup_words(words.iter().map(String::as_str))
            .map(move |entry| (table, entry))
    }

    fn score(&self, source: &[String], steps: &[Step]) -> (String, Features, f32) {
        let mut values: BTreeMap<String, Vec<f32>> = self
            .weights
            .zeroed()
            .groups()
            .map(|(name, zeros)| (name.to_owned(), zeros.to_vec()))
            .collect();
        let mut add = |kind: &str, index: usize, slot: usize, value: f32| {
            values.get_mut(&Features::name(kind, index)).unwrap()[slot] += value
        };
        let (mut words, mut penalty) = (Vec::new(), 0.0);
        let spans: Vec<_> = steps.iter().map(|step| step.0.clone()).collect();
        for (at, (span, entry)) in steps.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| &steps[at]);
            add(
                "distortion",
                0,
                0,
                -(span.start.abs_diff(previous.map_or(0, |step| step.0.end)) as f32),
            );
            add("phrase_penalty", 0, 0, 1.0);
            let mut offset = 0;
            for (index, model) in self.tables.phrases[0].reordering().iter().enumerate() {
                let name = model.to_string();
                let classes = [
                    ("msd", [0, 1, 2, 2]),
                    ("mslr", [0, 1, 2, 3]),
                    ("monotonicity", [0, 1, 1, 1]),
                    ("leftright", [0, 1, 1, 0]),
                ];
                let classes = classes.iter().find(|(kind, _)| name.contains(kind)).unwrap().1;
                let [back, ahead] = orientations(&spans[..=at], model.hierarchical)
                    .map(|orientation| classes[orientation]);
                let ahead =
                    ahead + if name.contains("bidirectional") { model.scores() / 2 } else { 0 };
                let scored = [
                    (entry.filter(|_| !name.contains("forward")), back),
                    (
                        previous.and_then(|step| step.1).filter(|_| !name.contains("backward")),
                        ahead,
                    ),
                ];
                for (entry, slot) in scored {
                    entry.inspect(|(_, entry)| {
                        add("reordering", index, slot, entry.reordering[offset + slot])
                    });
                }
                offset += model.scores();
            }
            if let Some((table, entry)) = entry {
                words.extend(
                    entry
                        .target
                        .iter()
                        .map(|&id| self.tables.phrases[*table].target_words().word(id)),
                );
                entry
                    .scores()
                    .enumerate()
                    .for_each(|(slot, score)| add("translation", *table, slot, score));
            } else {
                words.push(&source[span.start]);
                penalty += Settings::default().unknown_penalty;
            }
        }
        add("word_penalty", 0, 0, -(words.len() as f32));
        for (index, lm) in self.tables.lms.iter().enumerate() {
            add("lm", index, 0, lm.score_sentence(words.iter().copied()).log10 as f32 * LN_10);
        }
        let features =
            Features::new(self.weights.groups().map(|(name, _)| (name, &values[name][..])));
        let score = features.dot(&self.weights) + penalty;
        (words.join(" "), features, score)
    }

    /// The words and the score of each derivation that begins with `steps`.
    fn enumerate<'a>(
        &'a self,
        source: &[String],
        limit: usize,
        steps: &mut Vec<Step<'a>>,
        all: &mut Vec<(String, f32)>,
    ) {
        let free: Vec<bool> =
            (0..source.len()).map(|at| steps.iter().all(|step| !step.0.contains(&at))).collect();
        let Some(gap) = free.iter().position(|&free| free) else {
            let (text, _, score) = self.score(source, steps);
            return all.push((text, score));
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
            let mut entries: Vec<_> = (0..self.tables.phrases.len())
                .flat_map(|table| self.entries(table, &source[span.clone()]))
                .map(Some)
                .collect();
            if entries.is_empty() && span.len() == 1 {
                entries.push(None);
            }
            for entry in entries {
                steps.push((span.clone(), entry));
                self.enumerate(source, limit, steps, all);
                steps.pop();
            }
        }
    }
}

/// One or two tables of each kind, any reordering models, and weights of either sign.
fn model() -> impl Strategy<Value = Model> {
    let words =
        |letters: &'static str, lengths: Range<usize>| prop::collection::vec(letters, lengths);
    let pair = (
        prop_oneof![words("[a-d]", 1..2), words("[a-d]", 1..4)],
        words("[w-z]", 0..4),
        prop::collection::vec(-3f32..0.0, 18),
    );
    let tables = prop::collection::vec(prop::collection::vec(pair, 2..7), 1..3);
    let lms =
        prop::collection::vec((prop::collection::vec("([w-z] ){1,6}", 1..8), 1usize..6), 1..3);
    let reordering = prop::collection::vec(
        "(wbe|wbe|hier)-(msd|mslr|monotonicity|leftright)-(backward|forward|bidirectional)-fe",
        0..3,
    );
    (tables, lms, reordering, prop::collection::vec(-0.3f32..1.0, 30)).prop_map(
        |(tables, lms, reordering, numbers)| {
            let models: Vec<Reordering> =
                reordering.iter().map(|name| name.parse().unwrap()).collect();
            let table = |pairs: &Vec<(Vec<String>, Vec<String>, Vec<f32>)>| {
                let mut builder = TableBuilder::new(2, models.clone());
                for (source, target, scores) in pairs {
                    let [source, target] = [source, target]
                        .map(|words| words.iter().map(String::as_str).collect::<Vec<_>>());
                    let reordering = &scores[2..][..models.iter().map(Reordering::scores).sum()];
                    builder
                        .add(&Pair {
                            source: &source,
                            target: &target,
                            scores: &scores[..2],
                            reordering,
                            ..Pair::default()
                        })
                        .unwrap();
                }
                builder.finish()
            };
            let lm = |(lines, order): &(Vec<String>, usize)| {
                tolmach_lm::estimate(&Text::from_tokens(lines).unwrap(), *order).unwrap().model
            };
            let sizes = [
                ("translation", vec![2; tables.len()]),
                ("lm", vec![1; lms.len()]),
                ("reordering", models.iter().map(Reordering::scores).collect()),
                ("phrase_penalty", vec![1]),
                ("word_penalty", vec![1]),
                ("distortion", vec![1]),
            ];
            let mut weights = Features::default();
            for (kind, (index, &size)) in sizes
                .iter()
                .flat_map(|(kind, sizes)| sizes.iter().enumerate().map(move |each| (kind, each)))
            {
                let used = weights.as_slice().len();
                weights = weights.with(&Features::name(kind, index), &numbers[used..used + size]);
            }
            Model {
                tables: Tables::of(
                    tables.iter().map(table).collect(),
                    lms.iter().map(lm).collect(),
                ),
                weights,
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn search_without_pruning_equals_exhaustive_search(
        model in model(),
        source in prop::collection::vec("[a-dx]", 1..=5),
        distortion_limit in 0usize..6,
        distinct: bool,
    ) {
        let mut expected = Vec::new();
        model.enumerate(&source, distortion_limit, &mut Vec::new(), &mut expected);
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut seen = std::collections::HashSet::new();
        expected.retain(|(text, _)| seen.insert(text.clone()) || !distinct);
        expected.truncate(15);
        for algorithm in BOTH {
            let decoder = model.decoder(Settings { algorithm, beam: usize::MAX, distortion_limit, option_limit: usize::MAX, ..Settings::default() });
            prop_assert!((decoder.decode(&source, NBest::ONE)[0].score - expected[0].1).abs() < 2e-3);
            let found = decoder.decode(&source, NBest { size: 15, distinct });
            prop_assert_eq!(found.len(), expected.len());
            prop_assert!(found.iter().zip(&expected).all(|(found, expected)| (found.score - expected.1).abs() < 2e-3));
        }
    }

    #[test]
    fn a_pruned_search_reports_the_true_features_of_what_it_finds(
        model in model(),
        source in prop::collection::vec("[a-dq]", 1..90),
        (beam, distortion_limit, option_limit) in (1usize..6, prop_oneof![5 => 0usize..8, 1 => Just(63)], 1usize..4),
        algorithm in prop::sample::select(&BOTH[..]),
    ) {
        let decoder = model.decoder(Settings { algorithm, beam, distortion_limit, option_limit, ..Settings::default() });
        let found = decoder.decode(&source, NBest::distinct(3));
        prop_assert_eq!(found[0].score, decoder.decode(&source, NBest::ONE)[0].score);
        for derivation in found {
            let entry = |span: &Range<usize>, origin: tolmach_decode::Origin| model.entries(origin.table as usize, &source[span.clone()]).nth(origin.entry as usize);
            let steps: Vec<Step> = derivation.phrases.iter().map(|phrase| (phrase.source.clone(), phrase.origin.and_then(|origin| entry(&phrase.source, origin)))).collect();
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
    fn remembered_options_are_ranked_under_new_weights_as_fresh_ones_are(
        model in model(),
        source in prop::collection::vec("[a-dq]", 1..12),
        option_limit in 1usize..4,
    ) {
        let settings = Settings { beam: 5, option_limit, ..Settings::default() };
        let mut remembering = model.decoder(settings).remembering();
        for turn in 0..3 {
            let mut weights = model.weights.clone();
            weights.as_mut_slice().rotate_left(turn);
            remembering.set_weights(weights.clone()).unwrap();
            let fresh = Decoder::new(model.tables.clone(), weights, settings).unwrap();
            let [found, expected] = [&remembering, &fresh].map(|decoder| format!("{:?}", decoder.decode(&source, NBest::distinct(5))));
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_search_in_which_everything_ties_still_ends(model in model(), source in prop::collection::vec("[a-d]", 30)) {
        let decoder = Model { weights: model.weights.zeroed(), ..model }.decoder(Settings { beam: 5, ..Settings::default() });
        prop_assert_eq!(decoder.decode(&source, NBest::distinct(5))[0].phrases.iter().map(|phrase| phrase.source.len()).sum::<usize>(), 30);
    }
}
