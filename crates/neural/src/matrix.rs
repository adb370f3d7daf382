//! Products of matrices that lie anywhere in slices.

/// A matrix within a slice.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    values: &'a [f32],
    size: [usize; 2],
    /// From one row to the next, and from one column to the next.
    steps: [usize; 2],
}

impl<'a> View<'a> {
    /// All of `values`, as rows of this many columns.
    pub fn new(values: &'a [f32], columns: usize) -> View<'a> {
        View::within(values, [values.len() / columns, columns], columns)
    }

    /// The top left corner of a matrix whose rows are `step` apart.
    pub fn within(values: &'a [f32], size: [usize; 2], step: usize) -> View<'a> {
        View { values, size, steps: [step, 1] }
    }

    pub fn transposed(self) -> View<'a> {
        let View { values, size: [rows, columns], steps: [down, across] } = self;
        View { values, size: [columns, rows], steps: [across, down] }
    }
}

/// Whether a product replaces what is there, or is added to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Into {
    Set,
    Add,
}

/// Puts `scale · a · b` into the top left corner of `out`, whose rows are `step` apart.
#[allow(unsafe_code)]
pub(crate) fn multiply(into: Into, (out, step): (&mut [f32], usize), a: View, b: View, scale: f32) {
    let ([rows, inner], columns) = (a.size, b.size[1]);
    if rows == 0 || columns == 0 {
        return;
    }
    let fits = |length: usize, size: [usize; 2], steps: [usize; 2]| {
        (size[0] - 1) * steps[0] + (size[1] - 1) * steps[1] < length
    };
    assert!(inner > 0 && inner == b.size[0] && step >= columns);
    assert!([a, b].iter().all(|view| fits(view.values.len(), view.size, view.steps)));
    assert!(fits(out.len(), [rows, columns], [step, 1]));
    let [a_steps, b_steps] = [a, b].map(|view| view.steps.map(|step| step as isize));
    // SAFETY: the last element of each matrix has just been found to lie inside its slice, and the
    // rows of `out`, which is borrowed alone, do not overlap.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            out.as_mut_ptr(),
            1,
            step as isize,
            into == Into::Add,
            a.values.as_ptr(),
            a_steps[1],
            a_steps[0],
            b.values.as_ptr(),
            b_steps[1],
            b_steps[0],
            1.0,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
