//! Filtering and mining.

use tolmach_align::{DEFAULT_MARGIN, Fault, Knowledge, filter, mine};
use tolmach_corpus::Text;

use crate::{bitext, pairs, train};

#[test]
fn the_filter_drops_each_kind_of_noise_and_little_else() {
    let clean = pairs(1, 1000);
    let mut noisy = clean.clone();
    (0..1000).step_by(10).for_each(|at| noisy[at].target = clean[(at + 370) % 1000].target.clone());
    noisy[1].target = noisy[1].source.to_uppercase();
    noisy[3] = noisy[2].clone();
    noisy[4].source.clear();
    let saved = train(&pairs(2, 500), Knowledge::default());
    for aligner in [None, Some(&saved)] {
        let verdicts =
            filter(&bitext(&noisy), Knowledge { aligner, dictionary: None }, None, |_| {})
                .unwrap()
                .verdicts;
        assert_eq!(
            [1, 2, 3, 4].map(|at| verdicts[at].fault),
            [Some(Fault::Untranslated), None, Some(Fault::Duplicate), Some(Fault::Empty)]
        );
        let dropped = |is_noise: bool| {
            (0..1000)
                .filter(|&at| {
                    (at % 10 == 0) == is_noise && verdicts[at].fault == Some(Fault::Misaligned)
                })
                .count()
        };
        assert!(
            dropped(true) >= 95 && dropped(false) <= 10,
            "{} and {}",
            dropped(true),
            dropped(false)
        );
    }
}

#[test]
fn the_filter_drops_nothing_that_it_cannot_judge() {
    let filtered = filter(&bitext(&pairs(3, 20)), Knowledge::default(), None, |_| {}).unwrap();
    assert!(
        filtered.threshold.is_none()
            && filtered.verdicts.iter().all(|verdict| verdict.fault.is_none())
    );
}

#[test]
fn mining_finds_the_hidden_pairs_once_each() {
    let (aligner, hidden) = (train(&pairs(4, 800), Knowledge::default()), pairs(5, 100));
    let source: Vec<String> = pairs(6, 400)
        .into_iter()
        .chain(hidden.clone())
        .chain(hidden.clone())
        .map(|pair| pair.source)
        .chain([String::new()])
        .collect();
    let target: Vec<String> =
        hidden.into_iter().rev().chain(pairs(7, 400)).map(|pair| pair.target).collect();
    let mined = mine(
        &aligner,
        &Text::from_tokens(&source).unwrap(),
        &Text::from_tokens(&target).unwrap(),
        DEFAULT_MARGIN,
    );
    let right =
        mined.iter().filter(|pair| pair.target < 100 && pair.source + pair.target == 499).count();
    assert!(right >= 95 && mined.len() - right <= 5, "{right} of {}", mined.len());
}
