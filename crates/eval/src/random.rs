//! The random numbers of NumPy's `default_rng`, so that a seed draws the samples that sacreBLEU draws.

use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;

pub(crate) struct Random {
    generator: Pcg64,
    /// The high half of the last 64 bits.
    spare: Option<u32>,
    /// Unused bits, below a 1 that marks their end.
    bits: u64,
}

/// Hashes words one after another, with a multiplier that changes for each.
fn hasher(mut multiplier: u32, factor: u32) -> impl FnMut(u32) -> u32 {
    move |word| {
        let word = word ^ multiplier;
        multiplier = multiplier.wrapping_mul(factor);
        fold(word.wrapping_mul(multiplier))
    }
}

fn fold(word: u32) -> u32 {
    word ^ word >> 16
}

impl Random {
    /// Spreads the seed as O'Neill's `seed_seq_fe` does, which is NumPy's `SeedSequence`.
    pub fn new(seed: u64) -> Random {
        let mut hash = hasher(0x43B0_D7E5, 0x931E_8875);
        let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
        for from in 0..4 {
            for to in (0..4).filter(|&to| to != from) {
                let other = hash(pool[from]).wrapping_mul(0x4973_F715);
                pool[to] = fold(pool[to].wrapping_mul(0xCA01_F9DD).wrapping_sub(other));
            }
        }
        let mut hash = hasher(0x8B51_F9DD, 0x58F3_8DED);
        let [state, stream] = [pool, pool].map(|pool| {
            let [a, b, c, d] = pool.map(&mut hash).map(u128::from);
            b << 96 | a << 64 | d << 32 | c
        });
        Random { generator: Pcg64::new(state, stream), spare: None, bits: 1 }
    }

    #[inline]
    fn word(&mut self) -> u32 {
        self.spare.take().unwrap_or_else(|| {
            let both = self.generator.next_u64();
            self.spare = Some((both >> 32) as u32);
            both as u32
        })
    }

    /// A number below `limit`, without bias (Lemire 2019).
    #[inline]
    pub fn below(&mut self, limit: u32) -> usize {
        loop {
            let product = u64::from(self.word()) * u64::from(limit);
            if product as u32 >= limit || product as u32 >= limit.wrapping_neg() % limit {
                return (product >> 32) as usize;
            }
        }
    }

    #[inline]
    pub fn bit(&mut self) -> bool {
        if self.bits == 1 {
            self.bits = u64::from(self.word()) | 1 << 32;
        }
        let bit = self.bits & 1 == 1;
        self.bits >>= 1;
        bit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_what_numpy_draws() {
        let mut random = Random::new(12345);
        assert_eq!([(); 6].map(|()| random.below(1000)), [699, 227, 788, 316, 204, 797]);
        let mut random = Random::new(12345);
        assert_eq!([(); 9].map(|()| u8::from(random.bit())), [1, 0, 1, 1, 1, 0, 0, 1, 1]);
    }
}
