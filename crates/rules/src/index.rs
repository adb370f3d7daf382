//! Entries filed under words.

use crate::notation::Symbol;

/// The entries of each symbol, side by side.
#[derive(Debug)]
pub(crate) struct Index<T> {
    entries: Vec<T>,
    starts: Vec<u32>,
    /// Indices of entries, by symbol.
    filed: Vec<u32>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Index { entries: Vec::new(), starts: Vec::new(), filed: Vec::new() }
    }
}

impl<T> Index<T> {
    /// Adds an entry, which is found once the index is [filed](Self::file).
    pub fn push(&mut self, entry: T) {
        self.entries.push(entry);
    }

    /// Files each entry under the first part of its key, in the order of the second.
    pub fn file<K: Ord>(&mut self, key: impl Fn(&T) -> (Symbol, K)) {
        let mut keys: Vec<_> = self.entries.iter().map(key).zip(0..).collect();
        keys.sort_unstable();
        self.starts.clear();
        for (at, ((symbol, _), _)) in (0..).zip(&keys) {
            self.starts.resize(*symbol as usize + 1, at);
        }
        self.starts.push(keys.len() as u32);
        self.filed = keys.into_iter().map(|(_, index)| index).collect();
    }

    /// Takes out each entry that `gives_way` to another under the same symbol.
    pub fn unfile(&mut self, gives_way: impl Fn(&T, &T) -> bool) {
        let (mut kept, mut from) = (Vec::with_capacity(self.filed.len()), 0);
        for start in &mut self.starts {
            let row = &self.filed[std::mem::replace(&mut from, *start as usize)..*start as usize];
            let entry = |index: &u32| &self.entries[*index as usize];
            kept.extend(
                row.iter()
                    .filter(|own| !row.iter().any(|other| gives_way(entry(own), entry(other)))),
            );
            *start = kept.len() as u32;
        }
        self.filed = kept;
    }

    /// The entries of `symbol`.
    #[inline]
    pub fn of(&self, symbol: Symbol) -> impl Iterator<Item = &T> + Clone {
        let filed = match self.starts.get(symbol as usize..) {
            Some(&[start, end, ..]) => &self.filed[start as usize..end as usize],
            _ => &[],
        };
        filed.iter().map(|&index| &self.entries[index as usize])
    }

    /// Every entry, in the order that they were added in.
    pub fn all(&self) -> &[T] {
        &self.entries
    }
}
