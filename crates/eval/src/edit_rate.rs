//! What TER and the word error rate share: the fewest edits to any reference, over their mean length.

use crate::words::{Numbering, Words};
use crate::{Details, Metric, Scorer};

/// A way to count edits. Every such way is a [`Metric`].
pub(crate) trait EditRate: Copy + Send + Sync + 'static {
    const NAME: &str;

    fn signed_settings(&self) -> String;

    fn words<'a>(&self, line: &'a str, is_reference: bool) -> Words<'a>;

    fn edits(hypothesis: &[u32], reference: &[u32]) -> usize;
}

/// The edits that are needed in any order of the words.
pub(crate) fn unordered_edits(hypothesis: &[u32], reference: &[u32]) -> usize {
    let mut left = vec![0u32; reference.iter().copied().fold(0, u32::max) as usize + 1];
    reference.iter().for_each(|&word| left[word as usize] += 1);
    let mut shared = 0;
    for &word in hypothesis {
        if let Some(left) = left.get_mut(word as usize) {
            shared += usize::from(*left > 0);
            *left = left.saturating_sub(1);
        }
    }
    hypothesis.len().max(reference.len()) - shared
}

impl<E: EditRate> Metric for E {
    fn name(&self) -> String {
        E::NAME.to_owned()
    }

    fn settings(&self) -> String {
        self.signed_settings()
    }

    fn width(&self) -> usize {
        2
    }

    fn prepare(&self, references: &[&str]) -> Scorer {
        let (metric, mut numbering) = (*self, Numbering::default());
        let references: Vec<Vec<u32>> =
            references.iter().map(|line| numbering.add(&metric.words(line, true))).collect();
        let words: usize = references.iter().map(Vec::len).sum();
        let length = words as f64 / references.len().max(1) as f64;
        Box::new(move |hypothesis, statistics| {
            let words = numbering.find(&metric.words(hypothesis, false));
            let mut nearest: Vec<(usize, &Vec<u32>)> =
                references.iter().map(|other| (unordered_edits(&words, other), other)).collect();
            nearest.sort_by_key(|&(least, _)| least);
            let mut fewest = None;
            for (least, reference) in nearest {
                if fewest.is_none_or(|fewest| least < fewest) {
                    fewest = Some(E::edits(&words, reference).min(fewest.unwrap_or(usize::MAX)));
                }
            }
            statistics.copy_from_slice(&[fewest.unwrap_or(words.len()) as f64, length]);
        })
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        match *statistics {
            [edits, length] if length > 1e-9 => 100.0 * (edits / length),
            [edits, _] if edits > 0.0 => 100.0,
            _ => 0.0,
        }
    }

    fn merit(&self, score: f64) -> f64 {
        100.0 - score
    }

    fn details(&self, statistics: &[f64]) -> Option<Details> {
        let &[edits, ref_length] = statistics else { return None };
        Some(Details::Edits { num_edits: edits as u64, ref_length })
    }
}
