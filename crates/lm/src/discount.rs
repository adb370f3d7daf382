/// What modified Kneser-Ney takes from the counts of one order (Chen and Goodman 1998).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Discounts {
    /// For counts of one, two, and three or more.
    pub amounts: [f64; 3],
    /// Whether the text was too small or repetitive to estimate them, so that fixed ones stand in.
    pub fallback: bool,
}

/// How many n-grams have each count from 0 to 4.
pub(crate) type HavingCount = [u64; 5];

pub(crate) fn having_count(counts: &[u32]) -> HavingCount {
    std::array::from_fn(|wanted| {
        counts.iter().filter(|&&count| count == wanted as u32).count() as u64
    })
}

impl Discounts {
    pub(crate) fn estimate(having: HavingCount) -> Discounts {
        let n = having.map(|number| number as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let amounts = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k]);
        // A missing count gives NaN or minus infinity, and both fail this test.
        let fallback = !amounts.iter().all(|&amount| amount > 0.0);
        Discounts { amounts: if fallback { [0.5, 1.0, 1.5] } else { amounts }, fallback }
    }

    #[inline]
    pub(crate) fn of(&self, count: u32) -> f64 {
        let [one, two, more] = self.amounts;
        [0.0, one, two, more][count.min(3) as usize]
    }
}
