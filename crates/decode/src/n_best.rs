//! The best paths through a lattice that have different words, found lazily (Huang and Chiang 2005).
//!
//! Most paths differ only in how they cut the same words into phrases. Dropping repeats at every
//! node, and not just at the goal, keeps their number from exploding.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::f32::consts::LN_10;

use hashbrown::{HashMap, HashSet};

use crate::lattice::{Edge, Lattice, NONE, orientation};
use crate::sentence::Sentence;
use crate::{Derivation, Features, Phrase, Word};

/// An edge after the path of some rank to the node before it.
#[derive(Clone, Copy)]
struct Path<'a> {
    score: f32,
    edge: &'a Edge,
    rank: u32,
    /// Of the words. `None` while `score` is only a bound.
    hash: Option<u64>,
}

impl Ord for Path<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(self.hash.is_some().cmp(&other.hash.is_some()))
    }
}

impl PartialOrd for Path<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Path<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Path<'_> {}

struct Node<'a> {
    found: Vec<Path<'a>>,
    frontier: BinaryHeap<Path<'a>>,
}

struct Paths<'a> {
    lattice: &'a Lattice,
    sentence: &'a Sentence,
    nodes: HashMap<u32, Node<'a>>,
    seen: HashSet<(u32, u64)>,
}

/// Up to `n` derivations, the best first.
pub(crate) fn derivations(lattice: &Lattice, sentence: &Sentence, n: usize) -> Vec<Derivation> {
    let mut paths = Paths { lattice, sentence, nodes: HashMap::new(), seen: HashSet::new() };
    let start = Path { score: 0.0, edge: &lattice.nodes[0], rank: 0, hash: Some(0) };
    paths.nodes.insert(0, Node { found: vec![start], frontier: BinaryHeap::new() });
    let goal = lattice.nodes.len() as u32 - 1;
    (0..n).map_while(|rank| paths.find(goal, rank).map(|path| paths.derivation(path))).collect()
}

impl<'a> Paths<'a> {
    fn node(&mut self, node: u32) -> &mut Node<'a> {
        let unopened = |edge: &'a Edge| Path { score: edge.score, edge, rank: 0, hash: None };
        let lattice = self.lattice;
        self.nodes.entry(node).or_insert_with(|| {
            let mut edges = lattice.edges(node);
            // Pushed one at a time after the best, which therefore stays on top through any tie.
            let mut frontier: BinaryHeap<_> = edges.next().map(unopened).into_iter().collect();
            edges.for_each(|edge| frontier.push(unopened(edge)));
            Node { found: Vec::new(), frontier }
        })
    }

    /// The path of some rank to `goal`. It keeps a stack of its own, as a path may be very long.
    fn find(&mut self, goal: u32, rank: usize) -> Option<Path<'a>> {
        let mut wanted = vec![(goal, rank)];
        while let Some(&(at, rank)) = wanted.last() {
            let node = self.node(at);
            let Some(&top) = node.frontier.peek().filter(|_| node.found.len() <= rank) else {
                wanted.pop();
                continue;
            };
            let before = self.node(top.edge.previous);
            let prefix = before.found.get(top.rank as usize).copied();
            if prefix.is_none() && !before.frontier.is_empty() {
                wanted.push((top.edge.previous, top.rank as usize));
                continue;
            }
            let is_new = top.hash.is_some_and(|hash| self.seen.insert((at, hash)));
            let next = prefix.map(|prefix| match top.hash {
                Some(_) => Path { rank: top.rank + 1, hash: None, ..top },
                None => {
                    let loss = self.lattice.nodes[top.edge.previous as usize].score - prefix.score;
                    Path {
                        score: top.edge.score - loss,
                        hash: prefix.hash.map(|hash| self.extend_hash(hash, top.edge)),
                        ..top
                    }
                }
            });
            let node = self.node(at);
            node.frontier.pop();
            node.frontier.extend(next);
            if is_new {
                node.found.push(top);
            }
        }
        self.node(goal).found.get(rank).copied()
    }

    fn extend_hash(&self, hash: u64, edge: &Edge) -> u64 {
        let options = self.sentence.options(edge.span);
        let choice = &options.choices[edge.choice as usize];
        let spelling = |id: u32| match id {
            NONE => {
                1 << 32 | u64::from(self.sentence.first_copy[self.sentence.span(edge.span).start])
            }
            id => u64::from(id) + 1,
        };
        options.words(choice).iter().fold(hash, |hash, word| {
            (hash.rotate_left(31) ^ spelling(word.id)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        })
    }

    /// Recovers the words and the feature values, which the search did not carry.
    fn derivation(&self, path: Path<'a>) -> Derivation {
        let before = |path: &Path<'a>| {
            self.nodes.get(&path.edge.previous).map(|node| node.found[path.rank as usize])
        };
        let mut edges: Vec<&Edge> = Vec::with_capacity(self.sentence.length + 1);
        edges.extend(std::iter::successors(Some(path), before).map(|path| path.edge));
        let mut derivation = Derivation {
            words: Vec::with_capacity(self.sentence.length * 3 / 2),
            phrases: Vec::with_capacity(edges.len()),
            features: Features::default(),
            score: path.score,
        };
        let (mut previous_start, mut previous_end, mut previous_scores) =
            (NONE as usize, 0, &[0.0; 6]);
        for edge in edges.into_iter().rev().skip(1) {
            let (source, options) =
                (self.sentence.span(edge.span), self.sentence.options(edge.span));
            let choice = &options.choices[edge.choice as usize];
            let written = derivation.words.len();
            match choice.entry {
                Some(_) => derivation
                    .words
                    .extend(options.words(choice).iter().map(|word| Word::Target(word.id))),
                None => derivation.words.push(Word::Copy(source.start as u32)),
            }
            let target = written..derivation.words.len();
            let mut features = Features {
                translation: choice.translation,
                phrase_penalty: 1.0,
                word_penalty: -(target.len() as f32),
                reordering: [0.0; 6],
                distortion: 0.0 - source.start.abs_diff(previous_end) as f32,
                lm: edge.lm * LN_10,
            };
            let orientation = orientation(previous_start, previous_end, &source);
            features.reordering[orientation] = choice.reordering[orientation];
            features.reordering[3 + orientation] = previous_scores[3 + orientation];
            derivation.features += &features;
            (previous_start, previous_end, previous_scores) =
                (source.start, source.end, &choice.reordering);
            derivation.phrases.push(Phrase {
                source,
                target,
                entry: choice.entry.map(|entry| entry as usize),
                features,
            });
        }
        derivation
    }
}
