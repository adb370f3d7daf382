//! Counted n-grams of any order, in time linear in the text.

use hashbrown::HashMap;

pub(crate) const ROOT: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Trie {
    children: HashMap<(u32, u32), u32>,
    counts: Vec<u32>,
    order: usize,
}

impl Trie {
    pub fn new(order: usize) -> Trie {
        Trie { children: HashMap::new(), counts: Vec::new(), order }
    }

    /// Each n-gram with its count in the reference that has most of it.
    pub fn of_most(references: &[Vec<u32>], order: usize) -> Trie {
        let mut trie = Trie::new(order);
        for symbols in references {
            trie.children.reserve(symbols.len() * order.min(4));
            let zeros = vec![0; trie.counts.len()];
            let most = std::mem::replace(&mut trie.counts, zeros);
            trie.add(symbols);
            trie.counts.iter_mut().zip(most).for_each(|(count, most)| *count = most.max(*count));
        }
        trie
    }

    /// Counts the n-grams of one more sentence.
    pub fn add(&mut self, symbols: &[u32]) {
        for start in 0..symbols.len() {
            let mut node = ROOT;
            for &symbol in symbols[start..].iter().take(self.order) {
                node = *self.children.entry((node, symbol)).or_insert_with(|| {
                    self.counts.push(0);
                    self.counts.len() as u32 - 1
                });
                self.counts[node as usize] += 1;
            }
        }
    }

    /// The n-gram that continues `node` with `symbol`, and its count.
    pub fn child(&self, node: u32, symbol: u32) -> Option<(u32, u32)> {
        self.children.get(&(node, symbol)).map(|&child| (child, self.counts[child as usize]))
    }

    /// Goes through the n-grams of `symbols` that are here, by start and then by length. `visit` is
    /// given the order from 0, the last symbol, and whether the count allows this copy to match.
    pub fn clip(&self, symbols: &[u32], mut visit: impl FnMut(usize, u32, bool)) {
        let mut left = self.counts.clone();
        for start in 0..symbols.len() {
            let mut node = ROOT;
            for (n, &symbol) in symbols[start..].iter().take(self.order).enumerate() {
                let Some(&child) = self.children.get(&(node, symbol)) else { break };
                node = child;
                let matches = left[node as usize] > 0;
                left[node as usize] -= u32::from(matches);
                visit(n, symbol, matches);
            }
        }
    }
}
