//! Forward-backward for the hidden Markov alignment model (Vogel, Ney and Tillmann 1996), with the
//! empty word of Och and Ney (2003): it remembers the last real position.
//!
//! Position 0 is the start of the sentence, and a last jump goes to the position after its end.
//! Jumps of up to `REACH` have a weight each and longer ones share one, so that a step is a short
//! convolution plus a constant, and takes linear time. Each position may have weights of its own.

use std::array::from_fn;
use std::ops::Range;

use multiversion::multiversion;
use tolmach_ibm1::Matrix;
use tolmach_ibm1::lanes::{Lanes, LogProduct, WIDTH, add, dot, mul, scale, sum};

pub(crate) const REACH: usize = 7;
pub(crate) const NEAR: usize = 2 * REACH + 1;
/// The index of the weight that all longer jumps share.
pub(crate) const FAR: usize = NEAR;

/// A number for each jump of `index - REACH`, and then one for the longer jumps. As weights, no
/// near one may be below the far one, or the convolution would subtract and lose its precision.
pub(crate) type Jumps = [f32; NEAR + 1];

/// Weights that prefer going on to the next word.
pub(crate) fn initial_weights() -> Jumps {
    from_fn(|jump| 1.0 / (1 + if jump == FAR { 0 } else { jump }.abs_diff(REACH + 1)) as f32)
}

pub(crate) fn jump_index(from: usize, to: usize) -> usize {
    if from.abs_diff(to) <= REACH { REACH + to - from } else { FAR }
}

/// The indices of the near jumps that stay within positions 1 to `length + 1`.
#[inline(always)]
fn near_jumps(from: usize, length: usize) -> Range<usize> {
    (REACH + 1).saturating_sub(from)..NEAR.min(REACH + length + 2 - from)
}

/// How many positions each jump can lead to.
#[inline(always)]
fn destinations(from: usize, length: usize) -> Jumps {
    let near = near_jumps(from, length);
    let mut counts: Jumps =
        from_fn(|jump| f32::from(u8::from((jump >= near.start) & (jump < near.end))));
    counts[FAR] = (length + 1 - near.len()) as f32;
    counts
}

/// What turns the weights of the jumps from a position into probabilities.
#[inline(always)]
pub(crate) fn normalizer(weights: &Jumps, empty: f32, from: usize, length: usize) -> f32 {
    (1.0 - empty) / dot(weights.as_chunks().0, destinations(from, length).as_chunks().0)
}

/// The buffers of one thread. The rows of `leaving` and `arriving` have a vector of zeros between
/// them and at both ends, so that a convolution needs no special case at the edges.
#[derive(Default)]
pub struct Trellis {
    /// For each position, the probability of each jump from it, and its normaliser.
    jumps: Vec<(Jumps, f32)>,
    /// For eight positions, by how much each near jump out of them is likelier than a far one.
    outward: Vec<[Lanes; NEAR]>,
    /// The same for the jumps into them.
    inward: Vec<[Lanes; NEAR]>,
    far: Vec<Lanes>,
    /// For each step, the forward probability of being at each position.
    leaving: Vec<Lanes>,
    /// For each step, the probability of all that follows a jump to each position.
    arriving: Vec<Lanes>,
    /// For each step, the forward probability of having jumped to each position.
    jumped: Vec<Lanes>,
    /// For each step: the probability of the empty word, and the factor that rescaled the step.
    steps: Vec<(f32, f32)>,
    current: Vec<Lanes>,
    /// The expected number of jumps from each position.
    departures: Vec<Lanes>,
}

impl Trellis {
    /// The natural log of the pair's likelihood. `weights` are those of positions 0 and up.
    pub(crate) fn forward<'a>(
        &mut self,
        matrix: &mut Matrix,
        empty: f32,
        weights: impl Fn(usize) -> &'a Jumps,
    ) -> f64 {
        let length = matrix.given();
        self.jumps.clear();
        self.jumps.extend((0..=length).map(|from| {
            let normalizer = normalizer(weights(from), empty, from, length);
            (weights(from).map(|weight| weight * normalizer), normalizer)
        }));
        lay_out(self, matrix.lanes());
        forward(self, matrix, empty)
    }

    /// After `forward`, replaces the emissions in `matrix` by posteriors.
    pub(crate) fn backward(&mut self, matrix: &mut Matrix) {
        backward(self, matrix);
    }

    /// After `backward`, gives `emit` each position, how often each jump from it is expected to have
    /// been taken, and how often it would have been taken if its weight were one.
    pub(crate) fn count(&self, mut emit: impl FnMut(usize, Jumps, Jumps)) {
        let length = self.jumps.len() - 1;
        for (lane, jumps) in self.jumps.chunks(WIDTH).enumerate() {
            let crossings = crossings(self, lane);
            for (at, (probabilities, normalizer)) in jumps.iter().enumerate() {
                let (from, departures) = (lane * WIDTH + at, self.departures[lane][at]);
                let mut taken: Jumps = from_fn(|jump| crossings[jump][at] * probabilities[jump]);
                taken[FAR] = (departures - sum(taken.as_chunks().0)).max(0.0);
                emit(
                    from,
                    taken,
                    destinations(from, length).map(|count| count * departures * normalizer),
                );
            }
        }
    }
}

/// The eight floats that lie `tap - REACH` from the middle of three vectors.
#[inline(always)]
fn shifted(window: &[Lanes; 3], tap: usize) -> Lanes {
    from_fn(|lane| window.as_flattened()[WIDTH - REACH + tap + lane])
}

/// For each of the eight positions in the middle of `window`, the sum of its neighbours times `taps`.
#[inline(always)]
fn convolve(window: &[Lanes; 3], taps: &[Lanes; NEAR], constant: Lanes) -> Lanes {
    // Three sums, so that an addition need not wait for the one before it.
    let mut sums = [constant, [0.0; WIDTH], [0.0; WIDTH]];
    for (tap, &weights) in taps.iter().enumerate() {
        sums[tap % 3] = add(sums[tap % 3], mul(shifted(window, tap), weights));
    }
    add(add(sums[0], sums[1]), sums[2])
}

fn zeroed<T: bytemuck::Zeroable + Clone>(buffer: &mut Vec<T>, length: usize) {
    buffer.clear();
    buffer.resize(length, T::zeroed());
}

#[multiversion(targets("x86_64+avx2"))]
fn lay_out(trellis: &mut Trellis, lanes: usize) {
    let Trellis { jumps, outward, inward, far, .. } = trellis;
    zeroed(outward, lanes + 2);
    zeroed(far, lanes);
    for (from, (probabilities, _)) in jumps.iter().enumerate() {
        far[from / WIDTH][from % WIDTH] = probabilities[FAR];
        for (taps, probability) in outward[from / WIDTH + 1].iter_mut().zip(probabilities) {
            taps[from % WIDTH] = probability - probabilities[FAR];
        }
    }
    inward.clear();
    for around in outward.array_windows::<3>() {
        inward.push(from_fn(|tap| shifted(&from_fn(|side| around[side][NEAR - 1 - tap]), tap)));
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn forward(trellis: &mut Trellis, matrix: &mut Matrix, empty: f32) -> f64 {
    let (length, lanes, count) = (matrix.given(), matrix.lanes(), matrix.generated());
    let Trellis { jumps, inward, far, leaving, jumped, steps, .. } = trellis;
    zeroed(leaving, (count + 1) * (lanes + 1) + 1);
    zeroed(jumped, count * lanes);
    steps.clear();

    let mut likelihood = LogProduct::ONE;
    leaving[1][0] = 1.0;
    for (step, (emissions, jumped)) in
        matrix.rows_mut().zip(jumped.chunks_exact_mut(lanes)).enumerate()
    {
        let empty = std::mem::take(&mut emissions[0][0]) * empty;
        let (before, after) = leaving[step * (lanes + 1)..].split_at_mut(lanes + 2);
        let (after, constant) = (&mut after[..lanes], [dot(&before[1..=lanes], far); WIDTH]);
        let sources = before.array_windows().zip(&*inward);
        for (((window, taps), &emission), (jumped, next)) in
            sources.zip(&*emissions).zip(jumped.iter_mut().zip(&mut *after))
        {
            *jumped = mul(convolve(window, taps, constant), emission);
            *next = add(*jumped, scale(window[1], empty));
        }
        let total = sum(after);
        tolmach_ibm1::lanes::scale_all(after, total.recip());
        steps.push((empty, total.recip()));
        likelihood.multiply(total);
    }
    let last = leaving[count * (lanes + 1) + 1..].as_flattened();
    let stop: f32 =
        (0..=length).map(|from| last[from] * jumps[from].0[jump_index(from, length + 1)]).sum();
    steps.push((0.0, stop.recip()));
    likelihood.multiply(stop);
    likelihood.ln()
}

#[multiversion(targets("x86_64+avx2"))]
fn backward(trellis: &mut Trellis, matrix: &mut Matrix) {
    let (length, lanes, count) = (matrix.given(), matrix.lanes(), matrix.generated());
    let Trellis { outward, far, leaving, arriving, jumped, steps, current, departures, .. } =
        trellis;
    zeroed(arriving, leaving.len());
    zeroed(departures, lanes);
    zeroed(current, lanes);

    arriving[count * (lanes + 1) + 1..].as_flattened_mut()[length + 1] = steps[count].1;
    let mut rows = matrix.rows_mut().zip(jumped.chunks_exact(lanes)).rev();
    for step in (0..=count).rev() {
        let (start, (empty, rescale)) = (step * (lanes + 1), steps[step]);
        let after = &arriving[start..start + lanes + 2];
        let anywhere = sum(&after[1..=lanes]);
        let targets = after.array_windows().zip(outward[1..].iter().zip(&*far));
        let sources =
            leaving[start + 1..].iter().zip(departures.iter_mut()).zip(current.iter_mut());
        for ((window, (taps, &far)), ((&leaving, departures), current)) in targets.zip(sources) {
            let onward = convolve(window, taps, scale(far, anywhere));
            *departures = add(*departures, mul(leaving, onward));
            *current = add(onward, scale(*current, empty * rescale));
        }
        let Some((row, jumped)) = rows.next() else { break };
        let rescale = steps[step - 1].1;
        for (((value, &jumped), &current), arriving) in
            row.iter_mut().zip(jumped).zip(&*current).zip(&mut arriving[start - lanes..])
        {
            let rest = scale(current, rescale);
            *arriving = mul(*value, rest);
            *value = mul(jumped, rest);
        }
        row[0][0] = (1.0 - sum(row)).max(0.0);
    }
}

/// For eight positions and each near jump, its expected count if its probability were one.
#[multiversion(targets("x86_64+avx2"))]
fn crossings(trellis: &Trellis, lane: usize) -> [Lanes; NEAR + 1] {
    let stride = trellis.far.len() + 1;
    let mut sums = [[0.0; WIDTH]; NEAR + 1];
    let windows = trellis.arriving[lane..].array_windows().step_by(stride);
    for (&leaving, window) in trellis.leaving[lane + 1..].iter().step_by(stride).zip(windows) {
        for (tap, sum) in sums[..NEAR].iter_mut().enumerate() {
            *sum = add(*sum, mul(leaving, shifted(window, tap)));
        }
    }
    sums
}
