//! Edit distance, 64 cells at a time (Myers 1999, in the blocks of Hyyrö 2003).

use crate::block::Block;

/// Measures hypotheses against one reference. Its memory grows with the greatest symbol.
pub struct Levenshtein<'a> {
    reference: &'a [u32],
    block: Block,
    /// For each word of the hypothesis, whether the distance rises and whether it falls with it,
    /// given the blocks so far.
    steps: Vec<[u8; 2]>,
}

impl<'a> Levenshtein<'a> {
    /// For this reference.
    pub fn new(reference: &'a [u32]) -> Self {
        Levenshtein { reference, block: Block::new(reference), steps: Vec::new() }
    }

    /// The fewest insertions, deletions and substitutions that make `hypothesis` the reference.
    pub fn distance(&mut self, hypothesis: &[u32]) -> usize {
        self.steps.clear();
        self.steps.resize(hypothesis.len(), [1, 0]);
        for symbols in self.reference.chunks(64) {
            self.block.holding(symbols, |block| {
                // Where the distance rises and falls with each word of the block.
                let (mut plus, mut minus) = (u64::MAX, 0);
                for (&symbol, step) in hypothesis.iter().zip(&mut self.steps) {
                    let [rise, fall] = step.map(u64::from);
                    let equal = block.positions(symbol) | fall;
                    let same = ((equal & plus).wrapping_add(plus) ^ plus) | equal | minus;
                    let (rises, falls) = (minus | !(same | plus), same & plus);
                    *step = [rises, falls].map(|bits| (bits >> (symbols.len() - 1)) as u8 & 1);
                    let (rises, falls) = (rises << 1 | rise, falls << 1 | fall);
                    (plus, minus) = (falls | !(same | rises), same & rises);
                }
            });
        }
        let follow = |distance, &[rise, fall]: &[u8; 2]| distance + rise as usize - fall as usize;
        self.steps.iter().fold(self.reference.len(), follow)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_the_textbook_table() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let symbols = random.u32(1..9);
            let [a, b]: [Vec<u32>; 2] = std::array::from_fn(|_| {
                (0..random.usize(..200)).map(|_| random.u32(..symbols)).collect()
            });
            let mut row: Vec<usize> = (0..=b.len()).collect();
            for x in &a {
                let above = row.clone();
                row[0] += 1;
                for (j, y) in b.iter().enumerate() {
                    row[j + 1] = (above[j] + usize::from(x != y)).min(above[j + 1].min(row[j]) + 1);
                }
            }
            assert_eq!(Levenshtein::new(&b).distance(&a), row[b.len()]);
        }
    }
}
