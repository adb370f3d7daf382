//! The textbook's stack search (Koehn 2004), kept plain as the reference for the fast one.
//!
//! Stack `n` holds the hypotheses that cover `n` source words. Each stack in turn is recombined and
//! cut down to the beam, and every survivor is extended in every way.

use crate::hypothesis::{Hypothesis, Scorer};
use crate::lattice::Lattice;
use crate::recombine::Recombiner;
use crate::sentence::Sentence;

pub(crate) fn search(sentence: &Sentence, keep_recombined: bool) -> Lattice {
    let (mut lattice, mut scorer, mut recombiner) =
        (Lattice::new(keep_recombined), Scorer::new(sentence), Recombiner::default());
    let mut stacks: Vec<Vec<Hypothesis>> = vec![Vec::new(); sentence.words.len() + 1];
    stacks[0].push(Hypothesis::start(sentence));
    for covered in 0..stacks.len() {
        let mut stack = std::mem::take(&mut stacks[covered]);
        let mut survivors = Vec::new();
        recombiner.prune(&mut stack, sentence.decoder.settings.beam, &mut lattice, &mut survivors);
        for hypothesis in survivors.into_iter().map(|rank| &stack[rank as u32 as usize]) {
            let node = lattice.nodes.len() as u32;
            lattice.nodes.push(hypothesis.edge);
            for (length, later) in (1..=sentence.longest).zip(&mut stacks[covered + 1..]) {
                hypothesis.place.moves(length, sentence, |step| {
                    for choice in 0..sentence.options(step.span).choices.len() as u32 {
                        let mut new = *hypothesis;
                        scorer.extend(hypothesis, node, &step, choice, &mut new);
                        later.push(new);
                    }
                });
            }
        }
    }
    lattice
}
