//! The textbook hidden Markov model, whose jumps are the same from every word.

use tolmach_ibm1::{AlignmentModel, FIXED_ONE, Matrix};

use crate::trellis::{FAR, Jumps, NEAR, Trellis, initial_weights, jump_index, normalizer};

/// No weight falls below this share of the greatest, so that no alignment is impossible.
const FLOOR: f64 = 1e-5;

/// The jump model of one direction.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Hmm {
    weights: Jumps,
    /// The probability of the empty word.
    empty: f32,
}

impl Hmm {
    /// An untrained model that prefers going on to the next word.
    pub fn new(empty: f32) -> Hmm {
        Hmm { weights: initial_weights(), empty }
    }

    /// The probability of a jump between two positions, in a sentence of `length` words.
    pub fn transition(&self, from: usize, to: usize, length: usize) -> f32 {
        self.weights[jump_index(from, to)] * normalizer(&self.weights, self.empty, from, length)
    }

    pub(crate) fn forward(&self, matrix: &mut Matrix, trellis: &mut Trellis) -> f64 {
        trellis.forward(matrix, self.empty, |_| &self.weights)
    }
}

#[derive(Default)]
pub struct Workspace {
    trellis: Trellis,
    taken: [u64; NEAR + 1],
    offered: [u64; NEAR + 1],
}

impl AlignmentModel for Hmm {
    type Workspace = Workspace;

    fn expect(&self, matrix: &mut Matrix, workspace: &mut Workspace) -> f64 {
        let likelihood = self.forward(matrix, &mut workspace.trellis);
        workspace.trellis.backward(matrix);
        let mut sums = [Jumps::default(); 2];
        workspace.trellis.count(|_, taken, offered| {
            sums.as_flattened_mut()
                .iter_mut()
                .zip([taken, offered].as_flattened())
                .for_each(|(sum, count)| *sum += count);
        });
        for (totals, counts) in [&mut workspace.taken, &mut workspace.offered].into_iter().zip(sums)
        {
            totals
                .iter_mut()
                .zip(counts)
                .for_each(|(total, count)| *total += (count * FIXED_ONE) as u64);
        }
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
        // No near jump may weigh less than a far one. The best weights under that rule pool the
        // lighter jumps with the far ones.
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
