//! Training, saving, updating and seeding an aligner.

use tolmach_align::{
    Agreement, Aligner, Direction, Knowledge, Method, Settings, Symmetrization, format_links,
};
use tolmach_corpus::{Bitext, Dictionary};
use tolmach_store::Stored;

use crate::{Pair, bitext, pairs, train, word};

const METHODS: [Method; 4] = [Method::Backoff, Method::Hmm, Method::Model2, Method::Model1];

fn links(aligner: &Aligner, source: &str, target: &str) -> String {
    let aligned = aligner.align(source.split(' '), target.split(' '));
    format_links(&aligned.links.iter().map(|&(link, _)| link).collect::<Vec<_>>())
}

fn error_rate(aligner: &Aligner, pairs: &[Pair]) -> f64 {
    let (alignment, mut agreement) = (aligner.align_all(&bitext(pairs)), Agreement::default());
    for (at, pair) in pairs.iter().enumerate() {
        agreement.add(&alignment.links(at).iter().copied().collect(), &pair.links, &pair.links);
    }
    agreement.error_rate()
}

#[test]
fn a_saved_aligner_gives_the_training_runs_links_pair_by_pair() {
    let (pairs, folder) = (pairs(1, 300), tempfile::tempdir().unwrap());
    for method in METHODS {
        let mut likelihoods = Vec::new();
        let settings = Settings { method, ..Settings::default() };
        let aligner =
            Aligner::train(&bitext(&pairs), &settings, Knowledge::default(), |iteration| {
                likelihoods.push(iteration.log_likelihoods[0])
            })
            .unwrap();
        assert!(likelihoods.is_sorted() && likelihoods[2] < 0.0, "{method}: {likelihoods:?}");
        assert!(
            error_rate(&aligner, &pairs) < if method == Method::Model1 { 0.4 } else { 0.15 },
            "{method}"
        );
        aligner.save(folder.path().join("aligner")).unwrap();
        let saved = Aligner::open(folder.path().join("aligner")).unwrap();
        for (pair, expected) in
            pairs.iter().zip(aligner.align_each(&bitext(&pairs), |_, aligned| aligned))
        {
            assert_eq!(saved.align(pair.source.split(' '), pair.target.split(' ')), expected);
            assert!(
                expected.links.iter().all(|(_, probability)| (0.0..=1.0).contains(probability))
            );
        }
        let best = saved.translations(Direction::Reverse, &[&word(1, 2)], 0.0)[0][0];
        assert_eq!((best.given, best.word), (Some(&*word(1, 2)), &*word(0, 2)));
        for row in saved.entries(Direction::Forward, 0.0).chunk_by(|a, b| a.given == b.given) {
            assert!(row.iter().map(|translation| translation.probability).sum::<f32>() < 1.001);
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_aligner() {
    let checksum = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train(&pairs(2, 1500), Knowledge::default()).table().checksum())
    };
    assert_eq!(checksum(1), checksum(3));
}

#[test]
fn unknown_words_are_linked_by_their_stems_and_their_spelling() {
    let aligner = train(&pairs(3, 500), Knowledge::default());
    assert!(error_rate(&aligner, &pairs(4, 100)) < 0.06);
    let inflected = |side: usize, meanings: [usize; 3]| {
        meanings.map(|meaning| word(side, meaning).to_uppercase() + "x").join(" ")
    };
    assert_eq!(
        links(&aligner, &inflected(0, [7, 8, 11]), &inflected(1, [11, 8, 7])),
        "0-2 1-1 2-0"
    );
    assert_eq!(
        links(&aligner, "Tchaikovsky 1877 Petersburg", "Петербург 1877 Чайковский"),
        "0-2 1-1 2-0"
    );
}

#[test]
fn an_update_keeps_what_was_known_and_learns_more() {
    let (first, second, new) = (pairs(5, 60), pairs(6, 400), pairs(7, 100));
    let rename = |pairs: &[Pair]| -> Vec<Pair> {
        let prefixed = |text: &str| {
            text.split(' ').map(|word| format!("z{word}")).collect::<Vec<_>>().join(" ")
        };
        pairs.iter().map(|pair| Pair { source: prefixed(&pair.source), ..pair.clone() }).collect()
    };
    let earlier = train(&second, Knowledge::default());
    let updated = train(&rename(&first), Knowledge { aligner: Some(&earlier), dictionary: None });
    assert!(error_rate(&updated, &new) < error_rate(&earlier, &new) + 0.02);
    assert!(error_rate(&updated, &rename(&new)) < error_rate(&earlier, &rename(&new)) / 2.0);

    let hmm = Settings { method: Method::Hmm, ..Settings::default() };
    let classic = Aligner::train(&bitext(&first), &hmm, Knowledge::default(), |_| {}).unwrap();
    assert!(
        Aligner::train(
            &bitext(&first),
            &classic.settings(),
            Knowledge { aligner: Some(&classic), dictionary: None },
            |_| {}
        )
        .is_err()
    );
}

#[test]
fn a_dictionary_makes_up_for_a_small_corpus() {
    let (pairs, dictionary) = (
        pairs(8, 15),
        Dictionary::new((1..600).map(|meaning| [word(0, meaning), word(1, meaning)])),
    );
    for method in [Method::Backoff, Method::Model2] {
        let [with, without] = [Some(&dictionary), None].map(|dictionary| {
            let settings = Settings { method, ..Settings::default() };
            error_rate(
                &Aligner::train(
                    &bitext(&pairs),
                    &settings,
                    Knowledge { aligner: None, dictionary },
                    |_| {},
                )
                .unwrap(),
                &pairs,
            )
        });
        assert!(with < without / 2.0, "{method}: {with} and {without}");
    }
}

#[test]
fn an_unlinked_article_follows_its_noun() {
    let noun = |side: usize, at: usize| word(side, 1000 + at % 700);
    let source: Vec<String> = (0..3000)
        .map(|at| format!("{} the {} ; the {}", noun(0, at), noun(0, at * 3 + 1), noun(0, at / 3)))
        .collect();
    let target: Vec<String> = (0..3000)
        .map(|at| format!("{} {} ; {}", noun(1, at), noun(1, at * 3 + 1), noun(1, at / 3)))
        .collect();
    let mut aligner = Aligner::train(
        &Bitext::from_tokens(&source, &target).unwrap(),
        &Settings::default(),
        Knowledge::default(),
        |_| {},
    )
    .unwrap();
    assert_eq!(links(&aligner, &source[50], &target[50]), "0-0 1-1 2-1 3-2 4-3 5-3");
    assert_eq!(
        aligner.align(source[50].split(' '), target[50].split(' ')).vector(4)[..3],
        [1, 3, 4]
    );
    aligner.symmetrize = Symmetrization::Posterior;
    assert_eq!(links(&aligner, &source[50], &target[50]), "0-0 2-1 3-2 5-3");
}

#[test]
fn a_damaged_aligner_does_not_panic() {
    let (pairs, folder) = (pairs(9, 3), tempfile::tempdir().unwrap());
    let (path, text) = (folder.path().join("aligner"), bitext(&pairs));
    for method in [Method::Backoff, Method::Hmm] {
        let _ = std::fs::remove_file(&path);
        Aligner::train(
            &text,
            &Settings { method, ..Settings::default() },
            Knowledge::default(),
            |_| {},
        )
        .unwrap()
        .save(&path)
        .unwrap();
        let (whole, mut rng, mut opened) =
            (std::fs::read(&path).unwrap(), fastrand::Rng::with_seed(1), 0);
        for _ in 0..100 {
            let mut damaged = whole.clone();
            // The tables of jumps fill most of the file, and are mostly unused.
            (0..10).for_each(|_| damaged[rng.usize(320..whole.len().min(12_000))] = 0xFF);
            std::fs::write(&path, damaged).unwrap();
            let Ok(aligner) = Aligner::open(&path) else { continue };
            opened += 1;
            assert_eq!(aligner.align_all(&text).len(), 3);
            aligner.entries(Direction::Reverse, 0.0);
            let knowledge = Knowledge { aligner: Some(&aligner), dictionary: None };
            let _ = Aligner::train(&text, &aligner.settings(), knowledge, |_| {});
            tolmach_align::mine(&aligner, text.source(), text.target(), 0.0);
            tolmach_align::filter(&text, knowledge, None, |_| {}).unwrap();
            tolmach_align::align_sentences(
                [text.source(), text.target()],
                &[[3, 3]],
                Default::default(),
                knowledge,
                |_, _| {},
            )
            .unwrap();
        }
        assert!(opened > 50);
    }
}
