use crate::Metric;
use crate::ngrams::Ngrams;
use crate::tokenize::is_space;

const ORDER: usize = 6;
/// Recall counts twice as much as precision.
const BETA_SQUARED: f64 = 4.0;

/// chrF (Popović 2015): the F-score of character n-grams up to six long, without white space.
///
/// Its statistics are the hypothesis, reference and matching n-grams of each order, against the
/// reference that scores best.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chrf;

#[derive(Debug)]
pub struct Reference {
    ngrams: Ngrams<ORDER>,
    length: usize,
}

fn characters(text: &str) -> Vec<u32> {
    text.chars().filter(|&c| !is_space(c)).map(u32::from).collect()
}

impl Metric for Chrf {
    type References = Vec<Reference>;

    fn name(&self) -> &'static str {
        "chrF2"
    }

    fn settings(&self) -> String {
        format!("case:mixed|eff:yes|nc:{ORDER}|nw:0|space:no")
    }

    fn prepare(&self, references: &[&str]) -> Vec<Reference> {
        let prepare = |text: &&str| {
            let (symbols, mut ngrams) = (characters(text), Ngrams::default());
            ngrams.add_reference(&symbols);
            Reference { ngrams, length: symbols.len() }
        };
        references.iter().map(prepare).collect()
    }

    fn statistics(&self, hypothesis: &str, references: &Vec<Reference>) -> Vec<f64> {
        let symbols = characters(hypothesis);
        let against = |reference: &Reference| -> Vec<f64> {
            let orders = reference.ngrams.matches(&symbols).into_iter().enumerate();
            let counts = orders.flat_map(|(n, matched)| {
                let wanted = reference.length.saturating_sub(n);
                let given = if wanted == 0 { 0 } else { symbols.len().saturating_sub(n) };
                [given as f64, wanted as f64, matched.into()]
            });
            counts.collect()
        };
        let better = |best: Vec<f64>, next: Vec<f64>| {
            if self.score(&next) > self.score(&best) { next } else { best }
        };
        references.iter().map(against).reduce(better).unwrap_or_else(|| vec![0.0; 3 * ORDER])
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let (mut precision, mut recall, mut orders) = (0.0, 0.0, 0.0);
        for &[given, wanted, matched] in statistics.as_chunks().0 {
            if given > 0.0 && wanted > 0.0 {
                precision += matched / given;
                recall += matched / wanted;
                orders += 1.0;
            }
        }
        if precision + recall == 0.0 {
            return 0.0;
        }
        let (precision, recall) = (precision / orders, recall / orders);
        100.0 * ((1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall))
    }
}
