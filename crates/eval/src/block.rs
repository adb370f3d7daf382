//! Up to 64 symbols of a reference as bit masks, so that one instruction compares them all.

/// For each symbol, the positions of the block that have it. It is empty between uses.
#[derive(Debug)]
pub(crate) struct Block(Vec<u64>);

impl Block {
    /// For parts of `reference`.
    pub fn new(reference: &[u32]) -> Block {
        // The last mask stays empty, and serves every greater symbol.
        Block(vec![0; reference.iter().copied().fold(0, u32::max) as usize + 2])
    }

    /// Does `work` while the block holds `symbols`.
    #[inline(always)]
    pub fn holding<T>(&mut self, symbols: &[u32], work: impl FnOnce(&Block) -> T) -> T {
        symbols.iter().enumerate().for_each(|(at, &symbol)| self.0[symbol as usize] |= 1 << at);
        let result = work(self);
        symbols.iter().for_each(|&symbol| self.0[symbol as usize] = 0);
        result
    }

    #[inline(always)]
    pub fn positions(&self, symbol: u32) -> u64 {
        self.0[(symbol as usize).min(self.0.len() - 1)]
    }
}
