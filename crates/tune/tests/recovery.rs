//! Both optimisers find weights that were hidden in made-up n-best lists.

use tolmach_eval::{Metric, Scorer};
use tolmach_tune::{List, Method, score};

/// The share of sentences that are right.
struct Accuracy;

impl Metric for Accuracy {
    fn name(&self) -> String {
        "accuracy".to_owned()
    }

    fn settings(&self) -> String {
        String::new()
    }

    fn width(&self) -> usize {
        2
    }

    fn prepare(&self, references: &[&str]) -> Scorer {
        let reference = references[0].to_owned();
        Box::new(move |hypothesis, out| {
            out.copy_from_slice(&[f64::from(hypothesis == reference), 1.0])
        })
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        100.0 * statistics[0] / statistics[1]
    }
}

/// In each list, the right candidate is the best under `[2, -1, 0.5, 0]`.
fn lists(seed: u64) -> Vec<List> {
    let mut random = fastrand::Rng::with_seed(seed);
    let list = |_| {
        let candidates: Vec<[f32; 4]> =
            (0..10).map(|_| std::array::from_fn(|_| random.f32() * 10.0)).collect();
        let hidden = |[a, b, c, _]: &[f32; 4]| 2.0 * a - b + 0.5 * c;
        let best = candidates.iter().map(hidden).fold(f32::MIN, f32::max);
        let mut list = List::new(4);
        for features in &candidates {
            assert!(list.add(features, || vec![f64::from(hidden(features) == best), 1.0]));
            assert!(!list.add(features, || unreachable!()));
        }
        list
    };
    (0..300).map(list).chain([List::new(4)]).collect()
}

#[test]
fn tuned_weights_carry_over_to_new_lists() {
    let (dev, test, start) = (lists(1), lists(2), [0.25; 4]);
    assert!(score(&test, &Accuracy, &start) < 40.0);
    for method in [Method::Mira, Method::Mert] {
        let weights = method.optimize(&dev, &Accuracy, &start, 1);
        assert!(score(&test, &Accuracy, &weights) > 88.0, "{method:?}: {weights:?}");
        assert!((weights.iter().map(|weight| weight.abs()).sum::<f32>() - 1.0).abs() < 1e-5);
        assert_eq!(weights, method.optimize(&dev, &Accuracy, &start, 1));
    }
}

#[test]
fn a_long_step_is_shortened_and_a_short_one_is_not() {
    assert_eq!(tolmach_tune::limit_step(&[8.0, 0.0], &[0.0, 1.0]), [0.75, 0.25]);
    assert_eq!(tolmach_tune::limit_step(&[1.0, 1.0], &[0.625, 0.375]), [0.625, 0.375]);
    assert_eq!(tolmach_tune::limit_step(&[1.0, 1.0], &[0.5, 0.5]), [0.5, 0.5]);
}
