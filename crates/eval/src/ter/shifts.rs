//! The greedy search for shifts: make the one that saves most edits, until none saves any.

use std::cmp::Reverse;

use super::beam::{Alignment, Beam};
use crate::edit_rate::unordered_edits;
use crate::levenshtein::Levenshtein;

const LONGEST_PHRASE: usize = 10;
const FARTHEST: usize = 50;
/// The search ends once it has met this many shifts in all, without making the best of the last ones.
const MOST_SHIFTS: usize = 1000;
/// Past this length, the distance without a beam costs more than the one that it would bound.
const LONGEST_TO_BOUND: usize = 1500;

/// Among shifts that save as much, the least in this order is made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    length: Reverse<usize>,
    start: usize,
    target: usize,
}

impl Shift {
    fn apply(self, words: &[u32], shifted: &mut [u32]) {
        let Shift { length: Reverse(length), start, target } = self;
        shifted.copy_from_slice(words);
        if target < start {
            shifted[target..start + length].rotate_right(length);
        } else if target > start + length {
            shifted[start..target].rotate_left(length);
        } else {
            shifted[start..words.len().min(target + length)].rotate_left(length);
        }
    }
}

/// The shifts of a phrase with a wrong word to a place where the reference has it and lacks a match.
fn find(
    words: &[u32],
    reference: &[u32],
    alignment: &Alignment,
    most: usize,
    shifts: &mut Vec<Shift>,
) {
    shifts.clear();
    for (start, &word) in words.iter().enumerate() {
        let near = start.saturating_sub(FARTHEST)..reference.len().min(start + FARTHEST + 1);
        for place in near.filter(|&place| reference[place] == word) {
            let pairs = words[start..].iter().zip(&reference[place..]).take(LONGEST_PHRASE);
            let (mut moves_wrong, mut mends_wrong) = (false, false);
            for length in 1..=pairs.take_while(|(a, b)| a == b).count() {
                moves_wrong |= alignment.hypothesis_wrong[start + length - 1];
                mends_wrong |= alignment.reference_wrong[place + length - 1];
                let is_there =
                    (start + 1..=start + length).contains(&alignment.prefixes[place + 1]);
                if moves_wrong && mends_wrong && !is_there {
                    let targets = alignment.prefixes[place..=place + length].chunk_by(usize::eq);
                    let length = Reverse(length);
                    shifts.extend(targets.map(|same| Shift { length, start, target: same[0] }));
                }
            }
        }
        if shifts.len() >= most {
            return;
        }
    }
}

/// The number of shifts and other edits.
pub fn edits(hypothesis: &[u32], reference: &[u32]) -> usize {
    if hypothesis.is_empty() || reference.is_empty() {
        return hypothesis.len().max(reference.len());
    }
    let (mut words, mut shifted) = (hypothesis.to_vec(), hypothesis.to_vec());
    let (mut beam, mut alignment) = (Beam::new(reference, words.len()), Alignment::default());
    let (mut levenshtein, least) =
        (Levenshtein::new(reference), unordered_edits(&words, reference));
    let (mut shifts, mut bounded) = (Vec::new(), Vec::new());
    let (mut distance, mut made, mut left) = (beam.distance(&words), 0, MOST_SHIFTS);
    while distance > least {
        beam.align(&words, &mut alignment);
        find(&words, reference, &alignment, left, &mut shifts);
        if shifts.len() >= left {
            break;
        }
        left -= shifts.len();
        shifts.sort_unstable();
        shifts.dedup();

        // The distance without a beam is quick, never greater, and nearly always the same. So the
        // beam need only confirm the most promising shift.
        bounded.clear();
        for &shift in &shifts {
            shift.apply(&words, &mut shifted);
            let is_long = reference.len() > LONGEST_TO_BOUND;
            let bound = if is_long { least } else { levenshtein.distance(&shifted) };
            bounded.extend((bound < distance).then_some((bound, shift)));
        }
        bounded.sort_unstable();
        let (mut best, mut in_beam) = (None, None);
        for &(bound, shift) in &bounded {
            if best.is_some_and(|best| best < (bound, shift)) {
                break;
            }
            shift.apply(&words, &mut shifted);
            in_beam = Some((beam.distance(&shifted), shift));
            best = best.into_iter().chain(in_beam).min();
        }
        let Some((shorter, shift)) = best.filter(|&(shorter, _)| shorter < distance) else { break };
        shift.apply(&words, &mut shifted);
        std::mem::swap(&mut words, &mut shifted);
        (distance, made) =
            (if best == in_beam { shorter } else { beam.distance(&words) }, made + 1);
    }
    made + distance
}
