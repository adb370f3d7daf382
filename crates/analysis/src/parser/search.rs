//! The beam search. States share their stacks, so a step copies none.

use super::Token;
use super::features::describe;
use crate::linear::{Features, Weights};

/// The weights of a feature: one for each action, and one that fills the vector.
pub const WIDTH: usize = 4;
pub const NONE: u32 = u32::MAX;
const BEAM: usize = 4;
const MARGIN: f32 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Shift,
    /// The second tree of the stack becomes a child of the first.
    Left,
    Right,
}

/// A tree on the stack.
#[derive(Clone, Copy)]
pub struct Tree {
    pub head: u32,
    /// The two outermost children on each side, and how many it has there.
    pub children: [[u32; 2]; 2],
    pub valency: [u32; 2],
    /// Its first word.
    pub start: u32,
}

impl Tree {
    pub const NONE: Tree =
        Tree { head: NONE, children: [[NONE; 2]; 2], valency: [0; 2], start: NONE };

    fn with(mut self, side: usize, child: &Tree) -> Tree {
        self.children[side] = [child.head, self.children[side][0]];
        self.valency[side] += 1;
        Tree { start: self.start.min(child.start), ..self }
    }
}

#[derive(Clone, Copy)]
struct State {
    score: f32,
    top: Tree,
    /// The state whose top is the next tree down.
    below: u32,
    /// The first word that has not been shifted.
    next: u32,
    previous: u32,
    action: Action,
}

pub struct Search<'a> {
    tokens: &'a [Token],
    /// The first has an empty stack, and lies below itself.
    states: Vec<State>,
    features: Features,
}

impl<'a> Search<'a> {
    pub fn new(tokens: &'a [Token]) -> Search<'a> {
        let start = State {
            score: 0.0,
            top: Tree::NONE,
            below: 0,
            next: 0,
            previous: 0,
            action: Action::Shift,
        };
        Search { tokens, states: vec![start], features: Features::default() }
    }

    fn describe(&mut self, state: u32) {
        let first = &self.states[state as usize];
        let second = &self.states[first.below as usize];
        let stack = [&first.top, &second.top, &self.states[second.below as usize].top];
        describe(&mut self.features, self.tokens, stack, first.next);
    }

    fn scores(&mut self, state: u32, weights: &impl Weights) -> [f32; WIDTH] {
        self.describe(state);
        weights.few(&self.features).map(|score| score + self.states[state as usize].score)
    }

    fn push(&mut self, previous: u32, action: Action, score: f32) -> u32 {
        let State { top, below, next, .. } = self.states[previous as usize];
        let second = &self.states[below as usize];
        let (top, below, next) = match action {
            Action::Shift => (Tree { head: next, start: next, ..Tree::NONE }, previous, next + 1),
            Action::Left => (top.with(0, &second.top), second.below, next),
            Action::Right => (second.top.with(1, &top), second.below, next),
        };
        self.states.push(State { score, top, below, next, previous, action });
        self.states.len() as u32 - 1
    }

    /// The best states that follow those of `beam`, the best first. `cost` is added to each move.
    fn step(
        &mut self,
        beam: &[u32],
        weights: &impl Weights,
        cost: impl Fn(u32, Action) -> f32,
    ) -> Vec<u32> {
        let mut moves = Vec::with_capacity(3 * beam.len());
        for &state in beam {
            let (scores, State { below, next, .. }) =
                (self.scores(state, weights), self.states[state as usize]);
            let allowed = [(next as usize) < self.tokens.len(), below != 0, below != 0];
            for action in [Action::Shift, Action::Left, Action::Right]
                .into_iter()
                .filter(|&action| allowed[action as usize])
            {
                moves.push((scores[action as usize] + cost(state, action), state, action));
            }
        }
        moves.sort_by(|a, b| b.0.total_cmp(&a.0));
        moves
            .into_iter()
            .take(BEAM)
            .map(|(score, state, action)| self.push(state, action, score))
            .collect()
    }

    /// Each word's head, from 1.
    pub fn heads(mut self, weights: &impl Weights) -> Vec<usize> {
        let mut beam = vec![0];
        for _ in 1..2 * self.tokens.len() {
            beam = self.step(&beam, weights, |_, _| 0.0);
        }
        let (mut heads, mut state) = (vec![0; self.tokens.len()], self.states[beam[0] as usize]);
        while state.previous != 0 {
            if state.action != Action::Shift {
                let child = state.top.children[usize::from(state.action == Action::Right)][0];
                heads[child as usize] = state.top.head as usize + 1;
            }
            state = self.states[state.previous as usize];
        }
        heads
    }

    /// The changes that favour `oracle` up to where it trails the search by most (Huang, Fayong and
    /// Guo 2012). There is none if it wins throughout.
    pub fn violation(
        mut self,
        weights: &impl Weights,
        oracle: &[Action],
    ) -> Vec<(Features, Action, f32)> {
        let (mut beam, mut gold, mut worst) = (vec![0], 0, (0.0, [0, 0]));
        for &right in oracle {
            let before = gold;
            beam = self.step(&beam, weights, |state, action| {
                if state == before && action != right { MARGIN } else { 0.0 }
            });
            let is_gold = |&&state: &&u32| {
                (self.states[state as usize].previous, self.states[state as usize].action)
                    == (before, right)
            };
            gold = beam.iter().find(is_gold).copied().unwrap_or_else(|| {
                let score = self.scores(before, weights)[right as usize];
                self.push(before, right, score)
            });
            let gap = self.states[beam[0] as usize].score - self.states[gold as usize].score;
            if beam[0] != gold && gap >= worst.0 {
                worst = (gap, [gold, beam[0]]);
            }
        }
        let (mut changes, mut pair) = (Vec::new(), worst.1);
        while pair[0] != pair[1] {
            for (state, by) in pair.iter_mut().zip([1.0, -1.0]) {
                let State { previous, action, .. } = self.states[*state as usize];
                self.describe(previous);
                changes.push((std::mem::take(&mut self.features), action, by));
                *state = previous;
            }
        }
        changes
    }
}
