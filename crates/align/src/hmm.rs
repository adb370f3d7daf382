//! The hidden Markov alignment model (Vogel, Ney and Tillmann 1996), with the empty word of Och and
//! Ney (2003): it remembers the last real position.
//!
//! Position 0 is the start of the sentence, and a last jump goes to the position after its end.
//! Jumps of up to `REACH` have a weight each and longer ones share one, so that a step of
//! forward-backward is a short convolution plus a constant, and takes linear time.

use multiversion::multiversion;
use tolmach_ibm1::lanes::{Lanes, LogProduct, WIDTH, add, dot, mul, scale, sum};
use tolmach_ibm1::{AlignmentModel, FIXED_ONE, Matrix};

const REACH: usize = 7;
const NEAR: usize = 2 * REACH + 1;
/// The index of the weight that all longer jumps share.
const FAR: usize = NEAR;
/// No weight falls below this share of the greatest, so that no alignment is impossible.
const FLOOR: f64 = 1e-5;

/// The jump model of one direction.
#[derive(Clone, Debug)]
pub struct Hmm {
    /// The weight of a jump of `index - REACH`, and then that of each longer jump.
    weights: [f32; NEAR + 1],
    /// The probability of the empty word.
    empty: f32,
}

impl Hmm {
    /// An untrained model that prefers going on to the next word.
    pub fn new(empty: f32) -> Hmm {
        let mut weights =
            std::array::from_fn(|index| 1.0 / (1.0 + index.abs_diff(REACH + 1) as f32));
        weights[FAR] = weights[0];
        Hmm { weights, empty }
    }

    /// The probability of a jump between two positions, in a sentence of `length` words.
    pub fn transition(&self, from: usize, to: usize, length: usize) -> f32 {
        let index = if from.abs_diff(to) <= REACH { REACH + to - from } else { FAR };
        self.weights[index] * self.normalizer(from, length)
    }

    /// What turns the weights of the jumps from a position into probabilities.
    fn normalizer(&self, from: usize, length: usize) -> f32 {
        let (near, far) = possible_jumps(from, length);
        (1.0 - self.empty)
            / (self.weights[near].iter().sum::<f32>() + self.weights[FAR] * far as f32)
    }
}

/// The indices of the near jumps that stay within positions 1 to `length + 1`, and the number of
/// far ones.
fn possible_jumps(from: usize, length: usize) -> (std::ops::Range<usize>, usize) {
    let near = (REACH + 1).saturating_sub(from)..NEAR.min(REACH + length + 2 - from);
    (near.clone(), length + 1 - near.len())
}

#[derive(Default)]
pub struct Workspace {
    /// For each step, the forward probability of being at each position, times its normaliser.
    leaving: Vec<Lanes>,
    /// For each step, the probability of all that follows a jump to each position.
    arriving: Vec<Lanes>,
    /// For each step, the forward probability of having jumped to each position.
    jumped: Vec<Lanes>,
    /// For each step: the probability of the empty word, and the factor that rescaled the step.
    steps: Vec<(f32, f32)>,
    normalizers: Vec<Lanes>,
    current: Vec<Lanes>,
    departures: Vec<Lanes>,
    /// How often each jump is expected to have been taken.
    taken: [u64; NEAR + 1],
    /// How often it would have been taken if its weight were one.
    offered: [u64; NEAR + 1],
}

impl AlignmentModel for Hmm {
    type Workspace = Workspace;

    fn expect(&self, matrix: &mut Matrix, workspace: &mut Workspace) -> f64 {
        let likelihood = forward(self, matrix, workspace);
        backward(self, matrix, workspace);
        count_jumps(self, matrix, workspace);
        likelihood
    }

    /// Each position normalises the weights anew, so their maximum has no closed form. Scaling each
    /// by how often it was taken against how often it was on offer maximises a lower bound that
    /// touches the likelihood, which therefore cannot fall.
    fn maximize(&mut self, workspaces: &[Workspace]) {
        let mut counts: [[u64; 2]; NEAR + 1] = std::array::from_fn(|jump| {
            let taken = workspaces.iter().map(|workspace| workspace.taken[jump]).sum();
            let offered = workspaces.iter().map(|workspace| workspace.offered[jump]).sum();
            [taken, offered]
        });
        let ratio = |&[taken, offered]: &[u64; 2]| {
            if offered == 0 { 0.0 } else { taken as f64 / offered as f64 }
        };
        let mut weights = counts.each_ref().map(ratio);
        // No near jump may weigh less than a far one, or the convolution would subtract and lose
        // its precision. The best weights under that rule pool the lighter jumps with the far ones.
        let mut pool = counts[FAR];
        counts[..NEAR].sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        for near in &counts[..NEAR] {
            if ratio(near) < ratio(&pool) {
                pool = [pool[0] + near[0], pool[1] + near[1]];
            }
        }
        weights[FAR] = 0.0;
        let weights = weights.map(|weight| weight.max(ratio(&pool)));
        let greatest = weights.into_iter().fold(0.0, f64::max);
        if greatest > 0.0 {
            self.weights = weights.map(|weight| (weight / greatest).max(FLOOR) as f32);
        }
    }
}

/// For each of the eight positions in the middle of `window`, the sum of its neighbours times `taps`.
#[inline(always)]
fn convolve(window: &[Lanes], taps: &[f32; NEAR], constant: f32) -> Lanes {
    let window = &window.as_flattened()[..3 * WIDTH];
    // Three sums, so that an addition need not wait for the one before it.
    let mut sums = [[constant; WIDTH], [0.0; WIDTH], [0.0; WIDTH]];
    for (tap, &weight) in taps.iter().enumerate() {
        sums[tap % 3] = add(sums[tap % 3], scale(shifted(window, tap), weight));
    }
    add(add(sums[0], sums[1]), sums[2])
}

/// The eight floats that lie `tap - REACH` from the middle of three vectors.
#[inline(always)]
fn shifted(window: &[f32], tap: usize) -> Lanes {
    std::array::from_fn(|lane| window[WIDTH - REACH + tap + lane])
}

fn zeroed(buffer: &mut Vec<Lanes>, length: usize) {
    buffer.clear();
    buffer.resize(length, [0.0; WIDTH]);
}

/// The rows of `leaving` and `arriving` have a vector of zeros between them and at both ends, so
/// that a convolution needs no special case at the edges.
#[multiversion(targets("x86_64+avx2"))]
fn forward(hmm: &Hmm, matrix: &mut Matrix, work: &mut Workspace) -> f64 {
    let (length, lanes, steps) = (matrix.given(), matrix.lanes(), matrix.generated());
    let Workspace { leaving, jumped, normalizers, current, .. } = work;
    zeroed(leaving, (steps + 1) * (lanes + 1) + 1);
    zeroed(jumped, steps * lanes);
    zeroed(normalizers, lanes);
    zeroed(current, lanes);
    work.steps.clear();
    for (from, normalizer) in normalizers.as_flattened_mut()[..=length].iter_mut().enumerate() {
        *normalizer = hmm.normalizer(from, length);
    }
    let far = hmm.weights[FAR];
    let taps: [f32; NEAR] = std::array::from_fn(|tap| hmm.weights[NEAR - 1 - tap] - far);

    let mut likelihood = LogProduct::ONE;
    current[0][0] = 1.0;
    leaving[1][0] = normalizers[0][0];
    for (step, (emissions, jumped)) in
        matrix.rows_mut().zip(jumped.chunks_exact_mut(lanes)).enumerate()
    {
        let empty = std::mem::take(&mut emissions[0][0]) * hmm.empty;
        let (before, after) = leaving[step * (lanes + 1)..].split_at_mut(lanes + 2);
        let constant = far * sum(before);
        for (((window, &emission), jumped), current) in
            before.windows(3).zip(&*emissions).zip(jumped).zip(current.iter_mut())
        {
            *jumped = mul(convolve(window, &taps, constant), emission);
            *current = add(*jumped, scale(*current, empty));
        }
        let total = sum(current);
        let rescale = total.recip();
        for ((current, &normalizer), leaving) in current.iter_mut().zip(&*normalizers).zip(after) {
            *current = scale(*current, rescale);
            *leaving = mul(*current, normalizer);
        }
        work.steps.push((empty, rescale));
        likelihood.multiply(total);
    }
    let last = leaving[steps * (lanes + 1) + 1..].as_flattened();
    let jump_to_end = |from: usize| {
        hmm.weights[if length + 1 - from <= REACH { REACH + length + 1 - from } else { FAR }]
    };
    let stop: f32 = (0..=length).map(|from| last[from] * jump_to_end(from)).sum();
    work.steps.push((0.0, stop.recip()));
    likelihood.multiply(stop);
    likelihood.ln()
}

/// Replaces the emissions in `matrix` by posteriors.
#[multiversion(targets("x86_64+avx2"))]
fn backward(hmm: &Hmm, matrix: &mut Matrix, work: &mut Workspace) {
    let (length, lanes, steps) = (matrix.given(), matrix.lanes(), matrix.generated());
    let Workspace { leaving, arriving, jumped, normalizers, current, departures, .. } = work;
    zeroed(arriving, leaving.len());
    zeroed(departures, lanes);
    zeroed(current, lanes);
    let far = hmm.weights[FAR];
    let taps: [f32; NEAR] = std::array::from_fn(|tap| hmm.weights[tap] - far);

    arriving[steps * (lanes + 1) + 1..].as_flattened_mut()[length + 1] = work.steps[steps].1;
    let mut rows = matrix.rows_mut().zip(jumped.chunks_exact(lanes)).rev();
    for step in (0..=steps).rev() {
        let (start, (empty, rescale)) = (step * (lanes + 1), work.steps[step]);
        let after = &arriving[start..start + lanes + 2];
        let constant = far * sum(after);
        let sources = normalizers.iter().zip(&leaving[start + 1..]).zip(departures.iter_mut());
        for ((window, current), ((&normalizer, &leaving), departures)) in
            after.windows(3).zip(current.iter_mut()).zip(sources)
        {
            let onward = convolve(window, &taps, constant);
            *departures = add(*departures, mul(leaving, onward));
            *current = add(mul(onward, normalizer), scale(*current, empty * rescale));
        }
        let Some((row, jumped)) = rows.next() else { break };
        let rescale = work.steps[step - 1].1;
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

#[multiversion(targets("x86_64+avx2"))]
fn count_jumps(hmm: &Hmm, matrix: &Matrix, work: &mut Workspace) {
    let mut taken = [0.0; NEAR + 1];
    let leaving = &work.leaving[1..work.leaving.len() - 1];
    for (tap, taken) in taken[..NEAR].iter_mut().enumerate() {
        let arriving = work.arriving.as_flattened()[WIDTH - REACH + tap..].as_chunks().0;
        *taken = hmm.weights[tap] * dot(leaving, &arriving[..leaving.len()]);
    }
    taken[FAR] = sum(&work.departures) - taken.iter().sum::<f32>();

    let mut offered = [0.0; NEAR + 1];
    let positions = work.departures.as_flattened().iter().zip(work.normalizers.as_flattened());
    for (from, (departures, normalizer)) in positions.take(matrix.given() + 1).enumerate() {
        let (near, far) = possible_jumps(from, matrix.given());
        offered[near].iter_mut().for_each(|offered| *offered += departures * normalizer);
        offered[FAR] += departures * normalizer * far as f32;
    }
    for (totals, counts) in [(&mut work.taken, taken), (&mut work.offered, offered)] {
        totals
            .iter_mut()
            .zip(counts)
            .for_each(|(total, count)| *total += (count * FIXED_ONE) as u64);
    }
}
