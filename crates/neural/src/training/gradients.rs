//! The backward step of each layer, and dropout and the loss, which only training has.

use crate::lanes::{LANES, add_scaled, dot, each_lane, exp, fold, greatest, kernel, sized, sum_of};
use crate::layers::Attention;
use crate::layout::Linear;
use crate::matrix::{Into, View, multiply};

/// A mask that is worked out from its seed each time, and so is never stored.
#[derive(Clone, Copy)]
pub(super) struct Dropout {
    pub rate: f32,
    pub seed: u32,
}

impl Dropout {
    /// What the value with this index is multiplied by.
    #[inline(always)]
    fn factors(self) -> impl Fn(u32) -> f32 {
        let (least, kept) = ((self.rate as f64 * u32::MAX as f64) as u32, 1.0 / (1.0 - self.rate));
        move |index| {
            let mixed = index.wrapping_add(self.seed).wrapping_mul(0x9E37_79B1);
            let mixed = (mixed ^ mixed >> 16).wrapping_mul(0x85EB_CA6B);
            if (mixed ^ mixed >> 13).wrapping_mul(0xC2B2_AE35) >= least { kept } else { 0.0 }
        }
    }
}

kernel! {
    pub(super) fn drop_out(values: &mut [f32], dropout: Dropout) {
        let factor = dropout.factors();
        values.iter_mut().enumerate().for_each(|(at, value)| *value *= factor(at as u32));
    }

    /// Drops out of a block's output, and adds its input.
    pub(super) fn add_residual(values: &mut [f32], input: &[f32], dropout: Dropout) {
        let factor = dropout.factors();
        for (at, (value, input)) in values.iter_mut().zip(input).enumerate() {
            *value = *value * factor(at as u32) + input;
        }
    }

    fn add_rows(sum: &mut [f32], rows: &[f32]) {
        rows.chunks_exact(sum.len()).for_each(|row| add_scaled(sum, row, 1.0));
    }

    pub(super) fn relu_backward(outputs: &[f32], gradient: &mut [f32]) {
        gradient.iter_mut().zip(outputs).for_each(|(own, &output)| *own = if output > 0.0 { *own } else { 0.0 });
    }

    /// Given the gradient of the output, adds to that of the input and to that of the parameters.
    pub(super) fn normalize_backward(
        (input, moments): (&[f32], &[[f32; 2]]),
        norm: &[f32],
        of_output: &mut [f32],
        of_input: &mut [f32],
        of_norm: &mut [f32],
    ) {
        let width = norm.len() / 2;
        let ((of_gains, of_biases), share) = (of_norm.split_at_mut(width), 1.0 / width as f32);
        let gradients = of_output.chunks_exact_mut(width).zip(of_input.chunks_exact_mut(width));
        for ((row, &[mean, scale]), (after, before)) in input.chunks_exact(width).zip(moments).zip(gradients) {
            add_scaled(of_biases, after, 1.0);
            for ((of_gain, after), (value, gain)) in of_gains.iter_mut().zip(&mut *after).zip(row.iter().zip(norm)) {
                *of_gain += *after * (value - mean) * scale;
                *after *= gain;
            }
            let plain = sum_of(after, |own| own) * share;
            let weighted = fold([after, row], 0.0, |own, value| own * (value - mean), |a, b| a + b) * share * scale * scale;
            for ((before, after), value) in before.iter_mut().zip(&*after).zip(row) {
                *before += (after - plain - (value - mean) * weighted) * scale;
            }
        }
    }

    fn softmax_backward(weights: &[f32], gradient: &mut [f32], keys: usize) {
        let step = keys.next_multiple_of(LANES);
        for (weights, gradient) in weights.chunks_exact(step).zip(gradient.chunks_exact_mut(step)) {
            // The padding holds what an earlier head left there, and its weights are 0.
            let expected = dot(weights, gradient);
            gradient.iter_mut().zip(weights).for_each(|(own, weight)| *own = (*own - expected) * weight);
        }
    }

    /// Replaces the scores of one subword by the gradient of the cross-entropy with label smoothing
    /// (Szegedy et al. 2016). Gives that loss, and the plain one.
    pub(super) fn cross_entropy(scores: &mut [f32], right: usize, smoothing: f32) -> [f32; 2] {
        let share = 1.0 / scores.len() as f32;
        let (own, mean) = (scores[right], sum_of(scores, |score| score) * share);
        let most = greatest(scores);
        each_lane(scores, |score| exp(score - most));
        let total = sum_of(scores, |value| value);
        let (scale, spread) = (total.recip(), smoothing * share);
        each_lane(scores, |value| value * scale - spread);
        scores[right] -= 1.0 - smoothing;
        let plain = most + total.ln() - own;
        [plain + smoothing * (own - mean), plain]
    }
}

impl Linear {
    /// Given the gradient of the output, adds to those of the parameters, and gives that of the input.
    pub(super) fn backward(
        &self,
        (parameters, gradients): (&[f32], &mut [f32]),
        input: &[f32],
        of_output: &[f32],
        (into, of_input): (Into, &mut [f32]),
    ) {
        let (inputs, after) = (self.inputs(), View::new(of_output, self.outputs()));
        multiply(
            into,
            (of_input, inputs),
            after,
            View::new(&parameters[self.weights.clone()], inputs),
            1.0,
        );
        let of_weights = (&mut gradients[self.weights.clone()], inputs);
        multiply(Into::Add, of_weights, after.transposed(), View::new(input, inputs), 1.0);
        add_rows(&mut gradients[self.bias.clone()], of_output);
    }
}

impl Attention<'_> {
    /// Gives the gradients of the queries, keys and values. Without `of_memory`, all three are in `of_queries`.
    pub(super) fn backward(
        &self,
        [queries, memory, weights, of_out]: [&[f32]; 4],
        of_queries: &mut [f32],
        mut of_memory: Option<&mut [f32]>,
        scratch: &mut Vec<f32>,
    ) {
        self.each_head(|head| {
            let (own, step) =
                (&weights[head.weights.clone()], head.size[1].next_multiple_of(LANES));
            let after = View::within(
                &of_out[head.out..],
                [head.size[0], self.head_width()],
                self.shape.width,
            );
            let (of_scores, values) =
                (sized(scratch, own.len()), self.part(&head, 1, &memory[head.values..]));
            multiply(Into::Set, (of_scores, step), after, values.transposed(), 1.0);
            softmax_backward(own, of_scores, head.size[1]);
            let (of_scores, keys) = (
                View::within(of_scores, head.size, step),
                self.part(&head, 1, &memory[head.keys..]),
            );
            multiply(
                Into::Set,
                (&mut of_queries[head.queries..], self.steps[0]),
                of_scores,
                keys,
                self.scale(),
            );

            let (of_memory, queries) = (
                of_memory.as_deref_mut().unwrap_or(of_queries),
                self.part(&head, 0, &queries[head.queries..]),
            );
            multiply(
                Into::Set,
                (&mut of_memory[head.keys..], self.steps[1]),
                of_scores.transposed(),
                queries,
                self.scale(),
            );
            let own = View::within(own, head.size, step).transposed();
            multiply(Into::Set, (&mut of_memory[head.values..], self.steps[1]), own, after, 1.0);
        });
    }
}
