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
        if order <= 6 && references.iter().all(|symbols| symbols.len() <= LONGEST_FOR_MASKS) {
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
            Ngrams::Short(references) => tell(&count::<6>(references, hypothesis)),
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

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq+bmi1", "x86_64+avx2+bmi1"))]
fn count<const N: usize>(references: &[Vec<u32>], hypothesis: &[u32]) -> [u64; N] {
    let length = hypothesis.len();
    let mut buffer = vec![0; 3 * N * length];
    let mut rest = &mut buffer[..];
    // Each has a row for each order, and in it a cell for each start in the hypothesis.
    let [places, taken, matched] =
        [(); 3].map(|()| rest.split_off_mut(..N * length).unwrap_or_default());
    for reference in references {
        let (mut block, mut rest) = (Block::new(reference), &reference[..]);
        while !rest.is_empty() && length > 0 {
            // Blocks overlap, so that each n-gram lies whole in the one where it may start.
            let starts = if rest.len() <= 64 { rest.len() } else { 64 - (N - 1) };
            block.holding(&rest[..rest.len().min(64)], |block| {
                places
                    .iter_mut()
                    .zip(hypothesis)
                    .for_each(|(cell, &symbol)| *cell = block.positions(symbol));
            });
            for n in 1..N {
                let (shorter, row) = places[(n - 1) * length..].split_at_mut(length);
                let pairs = shorter.iter().zip(&shorter[1..]);
                row.iter_mut().zip(pairs).for_each(|(cell, (here, next))| *cell = here & next >> 1);
            }
            places.iter_mut().zip(&*taken).for_each(|(cell, taken)| *cell &= !taken);
            take_places::<N>(places, u64::MAX >> (64 - starts));
            for (taken, &cell) in taken.iter_mut().zip(&*places) {
                *taken |= u64::from(cell != 0).wrapping_neg();
            }
            rest = &rest[starts..];
        }
        // Every reference serves the copies of an n-gram in the same order, so the one that has most
        // serves all that the others do.
        matched
            .iter_mut()
            .zip(&mut *taken)
            .for_each(|(matched, taken)| *matched |= std::mem::take(taken) & 1);
    }
    let mut counts = [0; N];
    for (count, row) in counts.iter_mut().zip(matched.chunks(length.max(1))) {
        *count = row.iter().sum();
    }
    counts
}

/// Each n-gram in turn takes the first of its places that is still free. Its cell is left 0 if none is.
/// The orders go side by side, since each step waits for the one before.
#[inline(always)]
fn take_places<const N: usize>(mut places: &mut [u64], free: u64) {
    let (length, mut free) = (places.len() / N, [free; N]);
    let mut rows =
        [(); N].map(|()| &mut places.split_off_mut(..length).unwrap_or_default()[..length]);
    for start in 0..length {
        for (row, free) in rows.iter_mut().zip(&mut free) {
            row[start] &= *free;
            *free ^= row[start] & row[start].wrapping_neg();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_and_trie_both_give_the_clipped_counts() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let (symbols, order) = (random.u32(1..6), random.usize(1..=6));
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
