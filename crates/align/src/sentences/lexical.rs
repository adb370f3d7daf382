//! What the words of a bead's sentences say of it: IBM Model 1, in both directions (Moore 2002).

use std::collections::VecDeque;
use std::ops::Range;

use tolmach_ibm1::lanes::{Lanes, LogProduct, sum};

use super::band::Band;
use super::lattice::LONGEST;
use crate::aligner::Workspace;
use crate::forms::Sides;
use crate::scorer::Scorer;

/// Only this many words of a sentence are looked at.
const MOST_WORDS: usize = 200;
/// The probability that a word translates none of the other side.
const UNRELATED: f32 = 0.5;

/// For two sentences and each side: the log likelihood ratio of that side's sentence, given the other
/// sentence with 0, 1 and more of those before it.
pub(super) type Evidence = Sides<[f32; LONGEST]>;

/// For two sentences and each side, each word's sum of ratios with the other's words.
struct Sums {
    words: Sides<Vec<f32>>,
}

/// The evidence of the two sentences that end at each node in some rows of the band, whose sentences
/// are counted from `origin`. `taught_by` gives the training pair that a source sentence is in.
pub(super) fn evidence(
    scorer: &Scorer,
    band: &Band,
    rows: Range<usize>,
    origin: Sides<usize>,
    taught_by: &[Option<usize>],
) -> Vec<Evidence> {
    let mut work = Workspace::default();
    let load = |side: usize, end: usize, work: &mut Workspace| {
        scorer.load(side, origin[side] + end - 1..origin[side] + end, work);
        work.words[side].truncate(MOST_WORDS);
    };
    // The latest rows, the newest first, each with its first column.
    let mut recent: VecDeque<(usize, Vec<Sums>)> = VecDeque::new();
    let mut evidence = Vec::new();
    for i in rows.start.saturating_sub(LONGEST - 1)..rows.end {
        let columns = band.rows()[i].clone();
        if i > 0 {
            load(0, i, &mut work);
            scorer.leave_out(taught_by[origin[0] + i - 1], &mut work);
        }
        let sums_at = |j: usize| {
            if i == 0 || j == 0 {
                return Sums { words: Default::default() };
            }
            load(1, j, &mut work);
            scorer.aligner.emit(&mut work);
            let sums = |side: usize| {
                let sum = |row: &mut [Lanes]| {
                    row[0][0] = 0.0;
                    sum(row)
                };
                work.matrices[1 - side].rows_mut().map(sum).collect()
            };
            Sums { words: [0, 1].map(sums) }
        };
        recent.truncate(LONGEST - 1);
        recent.push_front((columns.start, columns.clone().map(sums_at).collect()));
        if rows.contains(&i) {
            let at = |back: usize, j: usize| {
                recent.get(back).and_then(|(first, row)| row.get(j.checked_sub(*first)?))
            };
            let mut totals = Vec::new();
            for j in columns {
                let source = spans(
                    0,
                    (0..LONGEST).map_while(|back| at(0, j.checked_sub(back)?)),
                    &mut totals,
                );
                evidence.push([
                    source,
                    spans(1, (0..LONGEST).map_while(|back| at(back, j)), &mut totals),
                ]);
            }
        }
    }
    evidence
}

/// The evidence of one side's sentence, given more and more of the other's.
fn spans<'a>(
    side: usize,
    pairs: impl Iterator<Item = &'a Sums>,
    totals: &mut Vec<f32>,
) -> [f32; LONGEST] {
    let (mut evidence, mut given) = ([f32::NEG_INFINITY; LONGEST], 0);
    totals.clear();
    for (evidence, sums) in
        evidence.iter_mut().zip(pairs.take_while(|sums| !sums.words[side].is_empty()))
    {
        totals.resize(sums.words[side].len(), 0.0);
        given += sums.words[1 - side].len();

        let (mut product, scale) = (LogProduct::ONE, (1.0 - UNRELATED) / given as f32);
        for (total, sum) in totals.iter_mut().zip(&sums.words[side]) {
            *total += sum;
            product.multiply(UNRELATED + scale * *total);
        }
        *evidence = product.ln() as f32;
    }
    evidence
}
