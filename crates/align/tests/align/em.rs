//! Each model's E step against its definition, and EM against its guarantee.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_align::{Hmm, Method, Settings, align, format_links};
use tolmach_corpus::Bitext;
use tolmach_ibm1::{AlignmentModel, Direction, Em, Estimation, Matrix, Model1, Model2};

fn corpus() -> impl Strategy<Value = Bitext> {
    prop::collection::vec(("([a-f] ){0,20}", "([u-z] ){0,20}"), 1..10).prop_map(|pairs| {
        let (source, target): (Vec<String>, Vec<String>) = pairs.into_iter().unzip();
        Bitext::from_tokens(&source, &target).unwrap()
    })
}

fn assert_never_falls<M: AlignmentModel + Clone>(em: &mut Em, model: M) {
    let mut models = [model.clone(), model];
    let history: Vec<[f64; 2]> = (0..8).map(|_| em.iterate(&mut models)).collect();
    for step in history.windows(2) {
        assert!(
            (0..2).all(|direction| step[1][direction] >= step[0][direction] - 1e-3),
            "{history:?}"
        );
    }
}

/// Sums `prior(alignment)` times the emissions over every alignment, and compares the E step.
fn assert_matches_enumeration<M: AlignmentModel>(
    model: &M,
    rows: &[Vec<f32>],
    prior: impl Fn(&[usize]) -> f32,
) {
    let columns = rows[0].len();
    let (mut total, mut marginals) = (0.0, vec![vec![0.0; columns]; rows.len()]);
    for code in 0..columns.pow(rows.len() as u32) {
        let alignment: Vec<usize> =
            (0..rows.len()).map(|j| code / columns.pow(j as u32) % columns).collect();
        let probability = f64::from(
            prior(&alignment)
                * rows.iter().zip(&alignment).map(|(row, &i)| row[i]).product::<f32>(),
        );
        total += probability;
        marginals.iter_mut().zip(&alignment).for_each(|(row, &i)| row[i] += probability);
    }
    let mut matrix = Matrix::default();
    matrix.reset(rows.len(), columns - 1);
    rows.iter().enumerate().for_each(|(j, row)| matrix.row_mut(j).copy_from_slice(row));
    assert!((model.expect(&mut matrix, &mut Default::default()) - total.ln()).abs() < 1e-4);
    for (j, row) in marginals.iter().enumerate() {
        assert!(
            row.iter()
                .zip(matrix.row(j))
                .all(|(marginal, &found)| (marginal / total - f64::from(found)).abs() < 1e-4)
        );
    }
}

fn emissions() -> impl Strategy<Value = Vec<Vec<f32>>> {
    (2usize..20).prop_flat_map(|columns| {
        prop::collection::vec(prop::collection::vec(0.01f32..1.0, columns), 1..4)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn plain_em_never_lowers_the_likelihood(bitext in corpus()) {
        let new = || Em::new(&bitext, Estimation::PLAIN, &Default::default()).unwrap();
        assert_never_falls(&mut new(), Model1);
        assert_never_falls(&mut new(), Model2::default());
        assert_never_falls(&mut new(), Hmm::new(0.2));
    }

    #[test]
    fn each_words_translations_sum_to_one(bitext in corpus()) {
        let mut em = Em::new(&bitext, Estimation::PLAIN, &Default::default()).unwrap();
        em.iterate(&mut [Model1, Model1]);
        em.iterate(&mut [Hmm::new(0.2), Hmm::new(0.2)]);
        for (direction, given, generated) in [(Direction::Forward, bitext.source(), bitext.target()), (Direction::Reverse, bitext.target(), bitext.source())] {
            let aligned = (0..bitext.len()).filter(|&pair| !bitext.lengths(pair).contains(&0));
            for word in aligned.flat_map(|pair| given.sentence(pair).iter().copied().map(Some).chain([None])) {
                let sum: f32 = (0..generated.vocabulary().len() as u32).map(|other| em.table().probability(direction, word, other)).sum();
                prop_assert!((sum - 1.0).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn posteriors_equal_the_sum_over_all_alignments(rows in emissions(), bitext in corpus()) {
        let (given, generated) = (rows[0].len() - 1, rows.len());
        assert_matches_enumeration(&Model1, &rows, |_| (given as f32 + 1.0).powi(-(generated as i32)));

        let model2 = Model2::default();
        let closeness = |i: usize, j: usize| (-model2.tension * ((i as f32 - 0.5) / given as f32 - (j as f32 + 0.5) / generated as f32).abs()).exp();
        let link = |(j, &i): (usize, &usize)| match i {
            0 => model2.empty,
            _ => (1.0 - model2.empty) * closeness(i, j) / (1..=given).map(|i| closeness(i, j)).sum::<f32>(),
        };
        assert_matches_enumeration(&model2, &rows, |alignment| alignment.iter().enumerate().map(link).product());

        let mut hmms = [Hmm::new(0.2), Hmm::new(0.2)];
        Em::new(&bitext, Estimation::PLAIN, &Default::default()).unwrap().iterate(&mut hmms);
        let hmm = &hmms[0];
        for from in 0..=given {
            prop_assert!(((1..=given + 1).map(|to| hmm.transition(from, to, given)).sum::<f32>() + 0.2 - 1.0).abs() < 1e-5);
        }
        assert_matches_enumeration(hmm, &rows, |alignment| {
            let mut at = 0;
            let step = |&i: &usize| if i == 0 { 0.2 } else { hmm.transition(std::mem::replace(&mut at, i), i, given) };
            alignment.iter().chain(&[given + 1]).map(step).product()
        });
    }
}

#[test]
fn every_method_finds_a_swap_and_skips_pairs_that_cannot_be_aligned() {
    let long = "chat ".repeat(tolmach_align::MAX_LENGTH + 1);
    let source = [
        "un chat noir",
        "un chien noir",
        "un chat blanc",
        "le chien",
        "le chat",
        "noir",
        "",
        &long,
    ];
    let target =
        ["a black cat", "a black dog", "a white cat", "the dog", "the cat", "black", "cat", "cat"];
    let bitext = Bitext::from_tokens(&source, &target).unwrap();
    for method in [Method::Model1, Method::Model2, Method::Hmm, Method::Backoff] {
        let alignment =
            align(&bitext, &Settings { method, iterations: 10, ..Settings::default() }, |_| {})
                .unwrap();
        assert_eq!(
            [0, 6, 7].map(|pair| format_links(alignment.links(pair))),
            ["0-0 1-2 2-1", "", ""],
            "{method}"
        );
    }
}
