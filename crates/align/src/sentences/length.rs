//! What the lengths of a bead's sentences say of it (Gale and Church 1993).

use std::ops::Range;

use crate::forms::Sides;

/// The variance of the difference in length, for each character, that Gale and Church found.
const VARIANCE: f32 = 6.8;
/// How many beads the first estimates count for.
const PRIOR: f32 = 10.0;
/// The degrees of freedom of the differences. Their tails are heavier than a normal distribution's.
const FREEDOM: f32 = 5.0;
/// The log of the density of Student's t at 0, with those degrees of freedom.
const LOG_PEAK: f32 = -0.9686;

/// The lengths of one side's sentences.
pub(super) struct Lengths {
    pub each: Vec<f32>,
    /// For the sentences before each: the sum of their lengths, and of those lengths' log densities.
    sums: Vec<[f64; 2]>,
}

impl Lengths {
    pub fn new(each: Vec<f32>) -> Lengths {
        // On their own, lengths are log-normal.
        let logs = || each.iter().map(|&length| f64::from(length).ln());
        let mean = logs().sum::<f64>() / each.len().max(1) as f64;
        let spread =
            (logs().map(|log| (log - mean).powi(2)).sum::<f64>() + 1.0) / (each.len() + 2) as f64;
        // Lines of one length must not be easier to foretell without their translations than with them.
        let variance = spread.max(f64::from(VARIANCE) / mean.exp());
        let mut sums = vec![[0.0; 2]];
        for (&length, log) in each.iter().zip(logs()) {
            let density = -log
                - (log - mean).powi(2) / (2.0 * variance)
                - (std::f64::consts::TAU * variance).ln() / 2.0;
            let [lengths, densities] = sums[sums.len() - 1];
            sums.push([lengths + f64::from(length), densities + density]);
        }
        Lengths { each, sums }
    }

    #[inline]
    fn of(&self, span: &Range<usize>) -> [f32; 2] {
        [0, 1].map(|part| (self.sums[span.end][part] - self.sums[span.start][part]) as f32)
    }

    fn mean(&self) -> f32 {
        self.of(&(0..self.each.len()))[0].max(1.0) / self.each.len().max(1) as f32
    }
}

pub(super) struct LengthModel<'a> {
    lengths: &'a Sides<Lengths>,
    /// What makes the lengths of the two sides comparable.
    scales: Sides<f32>,
    /// The squared scale of the difference in length, for each character.
    spread: f32,
}

impl<'a> LengthModel<'a> {
    /// The model of some sure beads. Without any, sentences are taken to match in length on average,
    /// which a missing chapter does not change.
    pub fn new(lengths: &'a Sides<Lengths>, beads: &[Sides<Range<usize>>]) -> LengthModel<'a> {
        let totals = [0, 1].map(|side| {
            beads.iter().map(|bead| f64::from(lengths[side].of(&bead[side])[0])).sum::<f64>() as f32
                + PRIOR * lengths[side].mean()
        });
        let scale = (totals[1] / totals[0]).sqrt();
        let mut model = LengthModel { lengths, scales: [scale, scale.recip()], spread: VARIANCE };
        let mut squares: Vec<f32> = beads
            .iter()
            .map(|bead| model.compare(bead))
            .map(|(difference, mean)| difference * difference / mean)
            .collect();
        squares.sort_unstable_by(f32::total_cmp);
        // The median of the square of Student's t is about a half.
        let seen = squares
            .get(squares.len() / 2)
            .map_or(0.0, |median| 2.0 * median * squares.len() as f32);
        model.spread = ((seen + PRIOR * VARIANCE) / (squares.len() as f32 + PRIOR)).max(0.25);
        model
    }

    /// The difference and the mean of the scaled lengths.
    #[inline]
    fn compare(&self, bead: &Sides<Range<usize>>) -> (f32, f32) {
        let [source, target] =
            [0, 1].map(|side| self.lengths[side].of(&bead[side])[0] * self.scales[side]);
        (target - source, (source + target) / 2.0)
    }

    /// The log of how much likelier a bead's lengths are if it is a translation than if it is not, as
    /// the mean of the two directions. A side's total is cut into its sentences anywhere alike.
    #[inline]
    pub fn score(&self, bead: &Sides<Range<usize>>) -> f32 {
        let (difference, mean) = self.compare(bead);
        let variance = self.spread * mean;
        let (mut alone, mut cuts) = (0.0, 1.0);
        for (lengths, span) in self.lengths.iter().zip(bead) {
            let [length, density] = lengths.of(span);
            alone += density;
            (1..span.len()).for_each(|cut| cuts *= cut as f32 / length);
        }
        // One logarithm serves the density of the difference and both sides' cuts.
        let tail = f64::from(1.0 + difference * difference / (FREEDOM * variance))
            .powi(FREEDOM as i32 + 1);
        LOG_PEAK + ((f64::from(cuts / variance) / tail).ln() as f32 - alone) / 2.0
    }
}
