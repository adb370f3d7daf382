/// What modified Kneser-Ney takes from the counts of one order (Chen and Goodman 1998).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Discounts {
    /// For counts of one, two, and three or more.
    pub amounts: [f64; 3],
    /// Whether the text was too small or repetitive to estimate them, so that fixed ones stand in.
    pub fallback: bool,
}

impl Discounts {
    pub(crate) fn estimate(counts: &[u32]) -> Discounts {
        let mut having = [0u64; 6];
        counts.iter().for_each(|&count| having[count.min(5) as usize] += 1);
        let n = having.map(|number| number as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let amounts = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k]);
        // A missing count gives NaN or minus infinity, and both fail this test.
        let fallback = !amounts.iter().all(|&amount| amount > 0.0);
        Discounts { amounts: if fallback { [0.5, 1.0, 1.5] } else { amounts }, fallback }
    }

    #[inline]
    pub(crate) fn of(&self, count: u32) -> f64 {
        if count == 0 { 0.0 } else { self.amounts[count.min(3) as usize - 1] }
    }
}
