//! The table against the definitions of consistency and of each score, applied by brute force.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_align::{Alignment, Link};
use tolmach_corpus::Bitext;
use tolmach_phrase::{Entry, PhraseTable, Settings, Smoothing, build};
use tolmach_store::Stored;

type Phrase = Vec<u32>;
type Links = Vec<(usize, usize)>;
type Occurrence = (Links, [usize; 2]);

fn corpus() -> impl Strategy<Value = (Bitext, Alignment)> {
    let pair = (
        prop::collection::vec("[abc]", 1..10),
        prop::collection::vec("[xyz]", 1..10),
        prop::collection::vec((0u32..10, 0u32..4), 1..9),
    );
    prop::collection::vec(pair, 1..8).prop_map(|pairs| {
        let (source, target): (Vec<_>, Vec<_>) =
            pairs.iter().map(|(f, e, _)| (f.join(" "), e.join(" "))).unzip();
        let links = pairs.iter().map(|(f, e, links)| {
            links
                .iter()
                .map(|(i, shift)| Link {
                    source: i % f.len() as u32,
                    target: (i + shift) % e.len() as u32,
                })
                .collect()
        });
        (Bitext::from_tokens(&source, &target).unwrap(), Alignment::new(links.collect()))
    })
}

fn plain(links: &[Link]) -> Links {
    links.iter().map(|link| (link.source as usize, link.target as usize)).collect()
}

/// Each occurrence of each pair: its inner links, and its orientations as slots of the six scores.
fn occurrences(
    bitext: &Bitext,
    alignment: &Alignment,
    longest: usize,
) -> BTreeMap<(Phrase, Phrase), Vec<Occurrence>> {
    let spans = |length: usize| {
        (0..length).flat_map(move |start| {
            (start + 1..=length.min(start + longest)).map(move |end| start..end)
        })
    };
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for pair in 0..bitext.len() {
        let (f, e, links) = (
            bitext.source().sentence(pair),
            bitext.target().sentence(pair),
            plain(alignment.links(pair)),
        );
        // Shifted by one, with a link before the first words and one after the last.
        let corners: BTreeSet<_> = links
            .iter()
            .map(|(i, j)| (i + 1, j + 1))
            .chain([(0, 0), (f.len() + 1, e.len() + 1)])
            .collect();
        let orientation =
            |monotone, swap| match (corners.contains(&monotone), corners.contains(&swap)) {
                (true, false) => 0,
                (false, true) => 1,
                _ => 2,
            };
        for (s, t) in spans(f.len()).flat_map(|s| spans(e.len()).map(move |t| (s.clone(), t))) {
            let inside: Links = links
                .iter()
                .filter(|(i, _)| s.contains(i))
                .map(|(i, j)| (i - s.start, j.wrapping_sub(t.start)))
                .collect();
            if !inside.is_empty() && links.iter().all(|(i, j)| s.contains(i) == t.contains(j)) {
                let slots = [
                    orientation((s.start, t.start), (s.end + 1, t.start)),
                    3 + orientation((s.end + 1, t.end + 1), (s.start, t.end + 1)),
                ];
                found.entry((f[s].to_vec(), e[t].to_vec())).or_default().push((inside, slots));
            }
        }
    }
    found
}

/// The lexical weight of side `predicted` of a pair.
fn lexical_weight(
    bitext: &Bitext,
    alignment: &Alignment,
    pair: [&[u32]; 2],
    inside: &Links,
    predicted: usize,
) -> f32 {
    let partners = |words: [&[u32]; 2], links: &Links, side: usize, at: usize| {
        let linked: Vec<_> = links
            .iter()
            .map(|&(i, j)| [i, j])
            .filter(|link| link[side] == at)
            .map(|link| Some(words[1 - side][link[1 - side]]))
            .collect();
        if linked.is_empty() { vec![None] } else { linked }
    };
    // Every link as (given, predicted), with unlinked words of either side linked to nothing.
    let mut all = Vec::new();
    for n in 0..bitext.len() {
        let (words, links) =
            ([bitext.source().sentence(n), bitext.target().sentence(n)], plain(alignment.links(n)));
        for (at, &word) in words[predicted].iter().enumerate() {
            all.extend(
                partners(words, &links, predicted, at).into_iter().map(|given| (given, Some(word))),
            );
        }
        let given = words[1 - predicted].iter().enumerate();
        all.extend(
            given
                .filter(|&(at, _)| partners(words, &links, 1 - predicted, at) == [None])
                .map(|(_, &word)| (Some(word), None)),
        );
    }
    let probability = |given, word| {
        all.iter().filter(|&&link| link == (given, Some(word))).count() as f32
            / all.iter().filter(|link| link.0 == given).count() as f32
    };
    let factor = |(at, &word): (usize, &u32)| {
        let given = partners(pair, inside, predicted, at);
        given.iter().map(|&given| probability(given, word)).sum::<f32>() / given.len() as f32
    };
    pair[predicted].iter().enumerate().map(factor).product()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_table_equals_the_definition((bitext, alignment) in corpus(), max_length in 1usize..=7) {
        let expected = occurrences(&bitext, &alignment, max_length);
        let Ok(table) = build(&bitext, &alignment, &Settings { max_length, smoothing: Smoothing::None, prune: false }, |_, _| {}) else {
            prop_assert!(expected.is_empty());
            return Ok(());
        };
        prop_assert_eq!(table.len(), expected.len() as u64);
        prop_assert_eq!(table.iter().flatten().count(), expected.len());
        for ((f, e), copies) in &expected {
            let entry = table.lookup(f).find(|entry| entry.target == e).unwrap();
            prop_assert_eq!(entry.count, copies.len());
            let inside = plain(&entry.links());
            let having = |links: &Links| copies.iter().filter(|copy| copy.0 == *links).count();
            prop_assert_eq!(Some(having(&inside)), copies.iter().map(|copy| having(&copy.0)).max());

            let share = |same: &dyn Fn(&(Phrase, Phrase)) -> bool| copies.len() as f32 / expected.iter().filter(|(key, _)| same(key)).map(|(_, all)| all.len()).sum::<usize>() as f32;
            let lexical = |side| lexical_weight(&bitext, &alignment, [f, e], &inside, side);
            let scores = [share(&|key| key.1 == *e), lexical(0), share(&|key| key.0 == *f), lexical(1)];
            let reordering = (0..6).map(|slot| (copies.iter().filter(|copy| copy.1.contains(&slot)).count() as f32 + 0.5) / (copies.len() as f32 + 1.5));
            for (found, expected) in entry.scores().chain(entry.reordering.iter().copied()).zip(scores.into_iter().chain(reordering)) {
                prop_assert!((found - expected.ln()).abs() < 1e-4, "{entry:?} for {scores:?}");
            }
        }
    }

    #[test]
    fn pruning_drops_the_long_single_pairs_that_are_two_pairs_and_changes_no_score((bitext, alignment) in corpus()) {
        let table = |prune| build(&bitext, &alignment, &Settings { prune, ..Settings::default() }, |_, _| {});
        let (Ok(all), pruned) = (table(false), table(true)) else { return Ok(()) };
        let describe = |entry: Entry| format!("{:?}", (entry.target, entry.count, entry.scores().collect::<Vec<_>>(), entry.reordering));
        for entries in all.iter() {
            let source = entries.source();
            let is_cut = |links: &Links, s: usize, t: usize| {
                links.iter().all(|&(i, j)| (i < s) == (j < t)) && links.iter().any(|link| link.0 < s) && links.iter().any(|link| link.0 >= s)
            };
            let is_two = |entry: &Entry| (0..49).any(|cut| is_cut(&plain(&entry.links()), cut / 7, cut % 7));
            let expected = entries.take(40).filter(|entry| entry.count > 1 || source.len() <= 2 || !is_two(entry));
            let found = pruned.iter().flat_map(|pruned| pruned.lookup(source));
            prop_assert_eq!(found.map(describe).collect::<Vec<_>>(), expected.map(describe).collect::<Vec<_>>());
        }
    }
}

/// Equal occurrences are merged along the way, and target phrases are counted in several pieces.
#[test]
fn frequent_phrases_are_counted_exactly() {
    let source: Vec<String> = (0..90_000).map(|i| format!("f{}", i % 2)).collect();
    let target: Vec<String> = (0..90_000).map(|i| format!("e{}", i % 9)).collect();
    let bitext = Bitext::from_tokens(&source, &target).unwrap();
    let links = Alignment::parse(&["0-0"; 90_000], &bitext).unwrap();
    let table = build(&bitext, &links, &Settings::default(), |_, _| {}).unwrap();
    assert_eq!(table.len(), 18);
    for entry in table.iter().flatten() {
        let scores: Vec<f32> = entry.scores().map(f32::exp).collect();
        assert!(
            entry.count == 5000
                && (scores[0] - 0.5).abs() < 1e-6
                && (scores[2] - 1.0 / 9.0).abs() < 1e-6
        );
    }
}

fn sample() -> PhraseTable {
    // Six pairs once, one twice and none more often.
    let bitext = Bitext::from_tokens(
        &["a", "a", "a", "b", "c", "d", "e", "f"],
        &["x", "x", "y", "y", "y", "y", "y", "y"],
    )
    .unwrap();
    build(
        &bitext,
        &Alignment::parse(&["0-0"; 8], &bitext).unwrap(),
        &Settings::default(),
        |_, _| {},
    )
    .unwrap()
}

#[test]
fn good_turing_discounts_rare_pairs() {
    let table = sample();
    let entry = table.lookup_words(["b"]).next().unwrap();
    let discounted = 2.0 * 1.1 / 6.1;
    assert!((entry.scores().nth(2).unwrap().exp() - discounted).abs() < 1e-5);
    assert!((entry.scores().next().unwrap().exp() - discounted / 6.0).abs() < 1e-5);
    assert_eq!(table.lookup_words(["a"]).map(|entry| entry.count).collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn a_damaged_table_does_not_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("phrases");
    sample().save(&path).unwrap();
    let whole = std::fs::read(&path).unwrap();
    let mut opened = 0;
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0xFF;
        std::fs::write(&path, damaged).unwrap();
        if let Ok(table) = PhraseTable::open(&path) {
            let entries = table
                .iter()
                .flatten()
                .chain(["a", "f", "z"].into_iter().flat_map(|word| table.lookup_words([word])));
            assert!(entries.flat_map(|entry| entry.links()).count() < whole.len());
            opened += 1;
        }
    }
    assert!(opened > whole.len() / 2);
}
