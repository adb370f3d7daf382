use hashbrown::HashMap;

use crate::ngrams::Ngrams;
use crate::{Metric, Tokenization};

const ORDER: usize = 4;

/// BLEU (Papineni et al. 2002), cased, with mteval's smoothing.
///
/// Its statistics are the matches and the totals of each order, then the reference length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bleu {
    /// How text is split into words.
    pub tokenization: Tokenization,
}

#[derive(Debug, Default)]
pub struct References {
    words: HashMap<String, u32>,
    ngrams: Ngrams<ORDER>,
    lengths: Vec<usize>,
}

impl Metric for Bleu {
    type References = References;

    fn name(&self) -> &'static str {
        "BLEU"
    }

    fn settings(&self) -> String {
        format!("case:mixed|eff:no|tok:{}|smooth:exp", self.tokenization.name())
    }

    fn prepare(&self, references: &[&str]) -> References {
        let mut prepared = References::default();
        for reference in references {
            let mut ids = Vec::new();
            self.tokenization.split(reference, |word| {
                let new = prepared.words.len() as u32;
                ids.push(*prepared.words.entry_ref(word).or_insert(new));
            });
            prepared.ngrams.add_reference(&ids);
            prepared.lengths.push(ids.len());
        }
        prepared
    }

    fn statistics(&self, hypothesis: &str, references: &References) -> Vec<f64> {
        let unseen = references.words.len() as u32;
        let mut ids = Vec::with_capacity(hypothesis.len() / 3);
        self.tokenization
            .split(hypothesis, |word| ids.push(*references.words.get(word).unwrap_or(&unseen)));
        let closest =
            references.lengths.iter().min_by_key(|&&length| (length.abs_diff(ids.len()), length));
        let matches = references.ngrams.matches(&ids).map(f64::from);
        let totals = (0..ORDER).map(|n| ids.len().saturating_sub(n) as f64);
        matches.into_iter().chain(totals).chain([*closest.unwrap_or(&0) as f64]).collect()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let Some(([matches, totals], [reference_length])) = split(statistics) else { return 0.0 };
        if matches[0] <= 0.0 || totals[ORDER - 1] <= 0.0 {
            return 0.0;
        }
        let (mut product, mut smoothed) = (1.0, 1.0);
        for (&matched, total) in matches.iter().zip(totals) {
            if matched <= 0.0 {
                smoothed /= 2.0;
            }
            product *= if matched > 0.0 { matched } else { smoothed } / total;
        }
        let brevity = if totals[0] < *reference_length {
            (1.0 - reference_length / totals[0]).exp()
        } else {
            1.0
        };
        100.0 * brevity * product.sqrt().sqrt()
    }
}

fn split(statistics: &[f64]) -> Option<(&[[f64; ORDER]; 2], &[f64; 1])> {
    let (counts, length) = statistics.as_chunks();
    Some((counts.try_into().ok()?, length.try_into().ok()?))
}
