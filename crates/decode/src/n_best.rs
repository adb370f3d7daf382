//! The best paths through a lattice, found lazily (Huang and Chiang 2005).
//!
//! Most paths differ only in how they cut the same words into phrases. Where distinct words are
//! wanted, dropping repeats at every node, and not just at the goal, keeps their number from exploding.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::f32::consts::LN_10;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use crate::hypothesis::orientation;
use crate::lattice::{Edge, Lattice, NONE};
use crate::lms::LmStates;
use crate::sentence::Sentence;
use crate::stateful::States;
use crate::{Derivation, NBest, Phrase};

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
    sentence: &'a Sentence<'a>,
    nodes: HashMap<u32, Node<'a>>,
    /// Each node with the hash of the words of each path to it, if those are to be distinct.
    seen: Option<HashSet<(u32, u64)>>,
    hasher: DefaultHashBuilder,
}

/// The best derivations, the best first.
pub(crate) fn derivations(
    lattice: &Lattice,
    sentence: &Sentence,
    wanted: NBest,
) -> Vec<Derivation> {
    let seen = wanted.distinct.then(HashSet::new);
    let mut paths = Paths {
        lattice,
        sentence,
        nodes: HashMap::new(),
        seen,
        hasher: DefaultHashBuilder::default(),
    };
    let start = Path { score: 0.0, edge: &lattice.nodes[0], rank: 0, hash: Some(0) };
    paths.nodes.insert(0, Node { found: vec![start], frontier: BinaryHeap::new() });
    let goal = lattice.nodes.len() as u32 - 1;
    (0..wanted.size.max(1))
        .map_while(|rank| paths.find(goal, rank).map(|path| paths.derivation(path)))
        .collect()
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
            let is_new = top
                .hash
                .is_some_and(|hash| self.seen.as_mut().is_none_or(|seen| seen.insert((at, hash))));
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
        let choice = &self.sentence.options(edge.span).choices[edge.choice as usize];
        // By spelling, since two tables and the source may all have the same word.
        let target = self.sentence.target(edge.span, choice).filter(|_| self.seen.is_some());
        target.fold(hash, |hash, word| self.hasher.hash_one((hash, self.sentence.spell(word))))
    }

    /// Recovers the words and the feature values, which the search did not carry.
    fn derivation(&self, path: Path<'a>) -> Derivation {
        let (sentence, decoder) = (self.sentence, self.sentence.decoder);
        let (layout, count) = (&decoder.layout, decoder.weights.as_slice().len());
        let before = |path: &Path<'a>| {
            self.nodes.get(&path.edge.previous).map(|node| node.found[path.rank as usize])
        };
        let mut edges: Vec<&Edge> = Vec::with_capacity(sentence.words.len() + 1);
        edges.extend(std::iter::successors(Some(path), before).map(|path| path.edge));
        edges.pop();
        let mut derivation = Derivation {
            words: Vec::with_capacity(sentence.words.len() * 3 / 2),
            phrases: Vec::with_capacity(edges.len()),
            features: decoder.weights.zeroed(),
            score: path.score,
            steps: vec![0.0; edges.len() * count],
        };
        let (mut states, mut state) = (States::new(decoder), 0);
        let mut joint_state = Default::default();
        let (mut lms, mut lm_state) = (LmStates::new(decoder), 0);
        let (mut previous_start, mut previous_end, mut previous_scores) = (NONE as usize, 0, None);
        for ((left, edge), values) in
            edges.into_iter().enumerate().rev().zip(derivation.steps.chunks_mut(count))
        {
            let (source, options) = (sentence.span(edge.span), sentence.options(edge.span));
            let choice = &options.choices[edge.choice as usize];
            let reordering = &options.scores(choice)[..layout.reordering_scores];
            let written = derivation.words.len();
            derivation.words.extend(sentence.target(edge.span, choice));

            if let Some(states) = &mut states {
                state = sentence.advance(states, state, edge.span, choice, left == 0);
                values.copy_from_slice(&states.values);
            }
            if let Some(joint) = &sentence.joint {
                let own = joint.values(
                    &mut joint_state,
                    source.start,
                    options.joint_words(choice),
                    left == 0,
                );
                values[layout.joint.clone()].copy_from_slice(&own);
            }
            if let Some(lms) = &mut lms {
                let set = |feature: usize, log: f32| values[feature] = log;
                lm_state =
                    lms.advance(lm_state, options.further_ids(decoder, choice), left == 0, set);
            }
            if let Some(table) = choice.origin.map(|origin| origin.table as usize) {
                let own = table
                    .checked_sub(layout.translation.len())
                    .map(|kind| layout.offers[kind].clone());
                let features = layout.translation[if own.is_some() { 0 } else { table }]
                    .clone()
                    .chain(own.unwrap_or(0..0));
                features
                    .zip(options.table_scores(decoder, choice))
                    .for_each(|(feature, &score)| values[feature] = score);
            }
            values[layout.phrase_penalty] = 1.0;
            values[layout.word_penalty] -= (derivation.words.len() - written) as f32;
            values[layout.distortion] -= source.start.abs_diff(previous_end) as f32;
            values[layout.lm] = edge.lm * LN_10;
            let slots =
                &layout.reordering[orientation(previous_start, previous_end, &source) as usize];
            for (slots, scores) in slots.iter().zip([reordering].into_iter().chain(previous_scores))
            {
                slots.iter().for_each(|&(slot, feature)| values[feature] = scores[slot]);
            }
            derivation.features += values;
            (previous_start, previous_end, previous_scores) =
                (source.start, source.end, Some(reordering));
            derivation.phrases.push(Phrase {
                source,
                target: written..derivation.words.len(),
                origin: choice.origin,
            });
        }
        derivation
    }
}
