//! Clipped n-gram matching over any symbols: words for BLEU, characters for chrF.

use multiversion::multiversion;

use crate::block::Block;
use crate::trie::Trie;

/// Bit masks take time in the product of the lengths, so past this a trie is quicker.
const LONGEST_FOR_MASKS: usize = 1200;

/// The n-grams of some references. Each may match as often as it occurs in any one of them.
#[derive(Debug)]
pub(crate) enum Ngrams {
    Short(Vec<Vec<u32>>),
    Long(Trie),
}

impl Ngrams {
    pub fn new(references: Vec<Vec<u32>>, order: usize) -> Ngrams {
        if order <= 8 && references.iter().all(|symbols| symbols.len() <= LONGEST_FOR_MASKS) {
            Ngrams::Short(references)
        } else {
            Ngrams::Long(Trie::of_most(&references, order))
        }
    }

    /// Tells `found` each order from 0, and how many n-grams of `hypothesis` match at it.
    pub fn matches(&self, hypothesis: &[u32], order: usize, mut found: impl FnMut(usize, f64)) {
        let mut tell = |counts: &[u64]| (0..order).for_each(|n| found(n, counts[n] as f64));
        match self {
            _ if order == 0 => {}
            Ngrams::Short(references) if order <= 4 => tell(&count::<4>(references, hypothesis)),
            Ngrams::Short(references) => tell(&count::<8>(references, hypothesis)),
            Ngrams::Long(trie) => {
                let mut counts = vec![0; order];
                trie.clip(hypothesis, |n, _, matches| counts[n] += u64::from(matches));
                tell(&counts);
            }
        }
    }
}

/// How many n-grams there are at order `n`, counted from 0.
pub(crate) fn total(length: usize, n: usize) -> f64 {
    length.saturating_sub(n) as f64
}

fn count<const N: usize>(references: &[Vec<u32>], hypothesis: &[u32]) -> [u64; N] {
    // Every reference serves the copies of an n-gram in the same order, so the one that has most
    // serves all that the others do.
    let both = |mut all: Vec<[u64; N]>, next: Vec<[u64; N]>| {
        all.as_flattened_mut().iter_mut().zip(next.as_flattened()).for_each(|(a, b)| *a &= b);
        all
    };
    let each = references.iter().map(|reference| unmatched(reference, hypothesis));
    let add =
        |counts: [u64; N], open: &[u64; N]| std::array::from_fn(|n| counts[n] + (!open[n] & 1));
    each.reduce(both).unwrap_or_default().iter().fold([0; N], add)
}

/// For each start in `hypothesis` and each order, all ones if that n-gram is left without a match.
/// Each takes the first place in the reference that has it and is still free.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn unmatched<const N: usize>(reference: &[u32], hypothesis: &[u32]) -> Vec<[u64; N]> {
    let mut open = vec![[u64::MAX; N]; hypothesis.len()];
    let (mut block, mut rest) = (Block::new(reference), reference);
    while !rest.is_empty() {
        // Blocks overlap, so that each n-gram lies whole in the one where it may start.
        let starts = if rest.len() <= 64 { rest.len() } else { 64 - (N - 1) };
        let mut free = [u64::MAX >> (64 - starts); N];
        block.holding(
            &rest[..rest.len().min(64)],
            #[inline(always)]
            |block| {
                let mut places = [0; N];
                for (&symbol, open) in hypothesis.iter().zip(&mut open).rev() {
                    let (here, next) = (block.positions(symbol), places);
                    for n in 0..N {
                        places[n] = if n == 0 { here } else { here & next[n - 1] >> 1 };
                        let offered = places[n] & free[n] & open[n];
                        free[n] ^= offered & offered.wrapping_neg();
                        open[n] &= u64::from(offered != 0).wrapping_sub(1);
                    }
                }
            },
        );
        rest = &rest[starts..];
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_and_trie_both_give_the_clipped_counts() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let (symbols, order) = (random.u32(1..6), random.usize(1..=8));
            let mut text = || (0..random.usize(..200)).map(|_| random.u32(..symbols)).collect();
            let (hypothesis, references): (Vec<u32>, Vec<Vec<u32>>) =
                (text(), (0..=round % 3).map(|_| text()).collect());
            let copies = |text: &[u32], ngram: &[u32]| {
                text.windows(ngram.len()).filter(|&other| other == ngram).count()
            };
            let clipped = |n: usize| {
                let is_allowed = |&(at, ngram): &(usize, &[u32])| {
                    let rank = copies(&hypothesis[..at + n], ngram);
                    references.iter().any(|reference| copies(reference, ngram) >= rank)
                };
                hypothesis.windows(n).enumerate().filter(is_allowed).count() as f64
            };
            let expected: Vec<f64> = (1..=order).map(clipped).collect();
            let trie = Trie::of_most(&references, order);
            for ngrams in [Ngrams::Long(trie), Ngrams::Short(references.clone())] {
                let mut found = Vec::new();
                ngrams.matches(&hypothesis, order, |_, count| found.push(count));
                assert_eq!(found, expected);
            }
        }
    }
}
