//! Recombination: of the hypotheses with the same future, only the best can be in the best path.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::hypothesis::Hypothesis;
use crate::lattice::{Edge, Lattice};

/// A key whose order as an integer is by falling outlook, and then by index.
#[inline]
pub(crate) fn rank(outlook: f32, index: usize) -> u64 {
    let bits = outlook.to_bits();
    u64::from(if bits >> 31 == 0 { bits ^ (u32::MAX >> 1) } else { bits }) << 32 | index as u64
}

#[derive(Default)]
pub(crate) struct Recombiner {
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// The indices of the hypotheses that have won so far.
    winners: Vec<u32>,
}

impl Recombiner {
    /// Recombines `hypotheses`, and puts the [`rank`]s of the best `beam` winners in `ranks`.
    pub fn prune(
        &mut self,
        hypotheses: &mut [Hypothesis],
        beam: usize,
        lattice: &mut Lattice,
        ranks: &mut Vec<u64>,
    ) {
        self.table.clear();
        self.table.reserve(hypotheses.len(), |_| 0);
        self.winners.clear();
        for index in 0..hypotheses.len() as u32 {
            let new = &hypotheses[index as usize];
            let forward = |hypothesis: &Hypothesis| hypothesis.forward.map(f32::to_bits);
            let same = |&rival: &u32| {
                let rival = &hypotheses[self.winners[rival as usize] as usize];
                rival.place == new.place
                    && rival.state == new.state
                    && rival.states == new.states
                    && rival.joint == new.joint
                    && forward(rival) == forward(new)
            };
            // The table has room for all, so it never asks for a hash again.
            match self.table.entry(
                self.hasher.hash_one((
                    new.place,
                    new.state,
                    new.states[0] ^ new.states[1].rotate_left(16),
                    forward(new)[0] ^ new.joint.digest(),
                )),
                same,
                |_| 0,
            ) {
                Entry::Vacant(free) => {
                    free.insert(self.winners.len() as u32);
                    self.winners.push(index);
                }
                Entry::Occupied(rival) => {
                    let winner = &mut self.winners[*rival.get() as usize];
                    let (old, new) = (hypotheses[*winner as usize].edge, new.edge);
                    let loser = if new.score > old.score {
                        *winner = index;
                        old
                    } else {
                        new
                    };
                    if let Some(recombined) = &mut lattice.recombined {
                        hypotheses[*winner as usize].edge.next = recombined.len() as u32;
                        recombined.push(Edge { next: old.next, ..loser });
                    }
                }
            }
        }
        ranks.clear();
        ranks.extend(
            self.winners
                .iter()
                .map(|&index| rank(hypotheses[index as usize].outlook, index as usize)),
        );
        if ranks.len() > beam {
            ranks.select_nth_unstable(beam);
            ranks.truncate(beam);
        }
    }
}
