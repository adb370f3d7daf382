//! Jumps that depend on the word that they leave (He 2007).

use std::array::from_fn;

use tolmach_corpus::WordId;
use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::trellis::{FAR, Jumps, initial_weights};

/// This many of the most frequent words have jumps of their own.
pub(crate) const OWN: usize = 1024;
/// The class of all other words.
const REST: usize = OWN;
/// The class of the start of a sentence.
pub(crate) const START: usize = OWN + 1;
pub(crate) const CLASSES: usize = OWN + 2;
/// How many jumps of the average word each class is given in advance.
const PRIOR: f32 = 20.0;
/// Weights are raised to this power, since the model is surer of its jumps than it should be.
const FLATTENING: f32 = 0.85;
/// The least weight of a far jump, as a share of the greatest weight.
const FLOOR: f32 = 1e-4;

#[inline]
pub(crate) fn class(word: WordId) -> usize {
    REST.min(word as usize)
}

/// How often each jump was taken, and how often it was on offer.
pub(crate) type JumpCounts = [Jumps; 2];

#[inline]
pub(crate) fn add(sum: &mut JumpCounts, counts: &JumpCounts) {
    sum.as_flattened_mut()
        .iter_mut()
        .zip(counts.as_flattened())
        .for_each(|(sum, count)| *sum += count);
}

/// The jumps of one direction, by class.
#[derive(Clone, Debug)]
pub(crate) struct JumpTable {
    pub counts: Array<JumpCounts>,
    pub weights: Array<Jumps>,
}

impl JumpTable {
    pub fn new(counts: Vec<JumpCounts>) -> JumpTable {
        // One jump by the initial weights serves where nothing is known.
        let mut all = [initial_weights(), Jumps::default().map(|_| 1.0)];
        counts.iter().for_each(|counts| add(&mut all, counts));
        let share = PRIOR / all[0].iter().sum::<f32>();
        let is_trained = counts.iter().any(|counts| *counts != JumpCounts::default());
        let power = if is_trained { FLATTENING } else { 1.0 };
        let weights = |[taken, offered]: &JumpCounts| {
            let weights: Jumps = from_fn(|jump| {
                ((taken[jump] + share * all[0][jump]) / (offered[jump] + share * all[1][jump]))
                    .powf(power)
            });
            let far = weights[FAR].max(weights.into_iter().fold(0.0, f32::max) * FLOOR);
            weights.map(|weight| weight.max(far))
        };
        JumpTable {
            weights: counts.iter().map(weights).collect::<Vec<_>>().into(),
            counts: counts.into(),
        }
    }
}

impl Stored for JumpTable {
    const KIND: Kind = Kind::new("jumps", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.counts);
        writer.array(&self.weights);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let table = JumpTable { counts: reader.array()?, weights: reader.array()? };
        if [table.counts.len(), table.weights.len()] != [CLASSES; 2] {
            return Err(reader.damaged("its table of jumps has the wrong size"));
        }
        Ok(table)
    }
}
