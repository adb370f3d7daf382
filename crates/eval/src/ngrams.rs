//! Clipped n-gram matching over any symbols: words for BLEU, characters for chrF.

use hashbrown::HashMap;

const ROOT: u32 = u32::MAX;

/// The n-grams of some references, up to order `N`, as a trie.
#[derive(Debug, Default)]
pub(crate) struct Ngrams<const N: usize> {
    children: HashMap<u64, u32>,
    /// For each node, its count in the reference that has most of it.
    counts: Vec<u32>,
}

fn edge(node: u32, symbol: u32) -> u64 {
    u64::from(node) << 32 | u64::from(symbol)
}

impl<const N: usize> Ngrams<N> {
    pub fn add_reference(&mut self, symbols: &[u32]) {
        self.children.reserve(symbols.len() * N);
        let mut counts = vec![0; self.counts.len() + symbols.len() * N];
        for start in 0..symbols.len() {
            let mut node = ROOT;
            for &symbol in symbols[start..].iter().take(N) {
                let new = self.children.len() as u32;
                node = *self.children.entry(edge(node, symbol)).or_insert(new);
                counts[node as usize] += 1;
            }
        }
        self.counts.resize(self.children.len(), 0);
        self.counts.iter_mut().zip(counts).for_each(|(most, count)| *most = count.max(*most));
    }

    /// For each order, how many n-grams of `symbols` the references allow.
    pub fn matches(&self, symbols: &[u32]) -> [u32; N] {
        let mut left = self.counts.clone();
        let mut matches = [0; N];
        for start in 0..symbols.len() {
            let mut node = ROOT;
            for (matched, &symbol) in matches.iter_mut().zip(&symbols[start..]) {
                let Some(&child) = self.children.get(&edge(node, symbol)) else { break };
                node = child;
                let allowed = u32::from(left[node as usize] > 0);
                left[node as usize] -= allowed;
                *matched += allowed;
            }
        }
        matches
    }
}
