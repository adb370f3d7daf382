//! The crate's tests, and two made-up languages whose true links are known.

mod aligner;
mod em;
mod links;
mod selection;
mod sentences;

use std::collections::BTreeSet;

use tolmach_align::{Aligner, Knowledge, Link, Settings};
use tolmach_corpus::Bitext;

#[derive(Clone, Debug)]
struct Pair {
    source: String,
    target: String,
    links: BTreeSet<Link>,
}

/// A word that has nothing in common with its translation, not even a script.
fn word(side: usize, meaning: usize) -> String {
    let letters: Vec<char> = ["bdfglmnprt", "аеиоушщюяэ"][side].chars().collect();
    let mut rng = fastrand::Rng::with_seed((2 * meaning + side) as u64);
    (0..4 + meaning % 5).map(|_| letters[rng.usize(..letters.len())]).collect()
}

/// Sentences of Zipfian words, translated word for word with some neighbours swapped.
fn pairs(seed: u64, count: usize) -> Vec<Pair> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let pair = |_| {
        let meanings: Vec<usize> =
            (0..rng.usize(5..22)).map(|_| 600f64.powf(rng.f64()) as usize).collect();
        let mut order: Vec<usize> = (0..meanings.len()).collect();
        order
            .chunks_exact_mut(2)
            .filter(|two| meanings[two[0]].is_multiple_of(3))
            .for_each(<[usize]>::reverse);
        let spell = |side: usize, places: &mut dyn Iterator<Item = usize>| {
            places.map(|at| word(side, meanings[at])).collect::<Vec<_>>().join(" ")
        };
        Pair {
            source: spell(0, &mut (0..meanings.len())),
            target: spell(1, &mut order.iter().copied()),
            links: (0..)
                .zip(&order)
                .map(|(target, &source)| Link { source: source as u32, target })
                .collect(),
        }
    };
    (0..count).map(pair).collect()
}

fn bitext(pairs: &[Pair]) -> Bitext {
    let (source, target): (Vec<&str>, Vec<&str>) =
        pairs.iter().map(|pair| (&*pair.source, &*pair.target)).unzip();
    Bitext::from_tokens(&source, &target).unwrap()
}

fn train(pairs: &[Pair], knowledge: Knowledge) -> Aligner {
    Aligner::train(&bitext(pairs), &Settings::default(), knowledge, |_| {}).unwrap()
}
