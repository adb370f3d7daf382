//! The readings of a sentence in order of cost, by Lawler's method (1972).
//!
//! A reading is a run of the parse's read-out and the dictionary, in which a few choices depart from
//! the cheapest. Each run lists the departures that could follow its last one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::notation::Cost;

/// The number of a choice in its run, and that of the alternative taken.
type Departure = (u32, usize);

#[derive(Default)]
pub(crate) struct Choices {
    departures: Vec<Departure>,
    made: u32,
    /// None where only the best reading is wanted.
    further: Option<Vec<(Departure, Cost)>>,
}

impl Choices {
    /// Which alternative to take: 0 for the best, or one more than an index into `extra_costs`.
    #[inline]
    pub fn choose(&mut self, extra_costs: impl Iterator<Item = Cost>) -> usize {
        let Some(further) = &mut self.further else { return 0 };
        let now = self.made;
        self.made += 1;
        if self.departures.last().is_none_or(|&(last, _)| last < now) {
            further.extend((1..).zip(extra_costs).map(|(other, cost)| ((now, other), cost)));
        }
        self.departures.iter().find(|&&(at, _)| at == now).map_or(0, |&(_, other)| other)
    }
}

/// Calls `run` with the choices of each reading and what they cost beyond the best, until it says
/// that it has enough.
pub(crate) fn cheapest_first(mut run: impl FnMut(&mut Choices, Cost) -> bool) {
    let mut waiting = BinaryHeap::from([Reverse((0, Vec::new()))]);
    while let Some(Reverse((cost, departures))) = waiting.pop() {
        let mut choices = Choices { departures, made: 0, further: Some(Vec::new()) };
        if run(&mut choices, cost) {
            return;
        }
        for (departure, extra) in choices.further.into_iter().flatten() {
            waiting.push(Reverse((cost + extra, [&choices.departures[..], &[departure]].concat())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_combination_comes_once_and_in_order() {
        let mut seen = Vec::new();
        cheapest_first(|choices, cost| {
            let first = choices.choose([1, 5].into_iter());
            // The second choice exists only after some of the first.
            let second = (first != 2).then(|| choices.choose([2].into_iter()));
            seen.push((cost, first, second));
            false
        });
        assert_eq!(
            seen,
            [(0, 0, Some(0)), (1, 1, Some(0)), (2, 0, Some(1)), (3, 1, Some(1)), (5, 2, None)]
        );
    }
}
