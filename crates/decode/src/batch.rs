//! The fast search: each stack is filled all at once from the stacks before it.
//!
//! Every possible extension has a cheap outlook, which ignores only the context of the stateful
//! features. As in cube pruning (Huang and Chiang 2007), hypotheses and options are sorted, so the
//! best extensions lie in the corner of each group's grid. But they are found by one threshold and
//! not through a heap, and are then scored as a batch, which lets their cache misses overlap.

use std::ops::Range;

use multiversion::multiversion;

use crate::hypothesis::{Hypothesis, Move, Place, Scorer};
use crate::lattice::Lattice;
use crate::lms::LmStates;
use crate::recombine::{Recombiner, rank};
use crate::sentence::Sentence;

/// How many extensions are scored in full for each place in the beam.
const TRIED_PER_KEPT: usize = 4;
/// How many extensions ahead the language model is fetched.
const LOOKAHEAD: usize = 8;

/// The hypotheses of a stack that have the same place, and so the same moves.
struct Group {
    place: Place,
    /// Their indices in the stack, the best first.
    members: Range<u32>,
    /// For each orientation, the best score of a member, and the best of the members' `forward`.
    best: [f32; 4],
    best_forward: [f32; 4],
}

#[derive(Default)]
struct Stack {
    hypotheses: Vec<Hypothesis>,
    groups: Vec<Group>,
    /// The lattice node of the first hypothesis.
    first_node: u32,
}

/// The extensions of one group by the choices of one move.
struct Grid {
    /// The best outlook among them.
    outlook: f32,
    step: Move,
    stack: u32,
    group: u32,
}

#[derive(Clone, Copy)]
struct Extension {
    outlook: f32,
    grid: u32,
    hypothesis: u32,
    choice: u32,
}

struct Search<'a> {
    sentence: &'a Sentence<'a>,
    beam: usize,
    scorer: Scorer<'a>,
    lattice: Lattice,
    /// Only the last `longest` stacks can still be extended, so they take turns in a ring.
    stacks: Vec<Stack>,
    grids: Vec<Grid>,
    extensions: Vec<Extension>,
    /// How far below the best outlook the last stack's extensions reached: a guess for the next.
    width: f32,
    /// The scored extensions, and after them some from earlier stacks.
    scored: Vec<Hypothesis>,
    ranks: Vec<u64>,
    recombiner: Recombiner,
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(crate) fn search(sentence: &Sentence, keep_recombined: bool) -> Lattice {
    let mut search = Search {
        sentence,
        beam: sentence.decoder.settings.beam,
        scorer: Scorer::new(sentence),
        lattice: Lattice::new(keep_recombined),
        stacks: (0..=sentence.longest).map(|_| Stack::default()).collect(),
        grids: Vec::new(),
        extensions: Vec::new(),
        width: 0.0,
        scored: vec![Hypothesis::start(sentence)],
        ranks: Vec::new(),
        recombiner: Recombiner::default(),
    };
    search.make_stack(0, 1);
    for covered in 1..=sentence.words.len() {
        search.find_grids(covered);
        search.choose_extensions();
        search.score_extensions();
        search.make_stack(covered, search.extensions.len());
    }
    search.lattice
}

impl Search<'_> {
    /// Finds every group and move that together cover `covered` words.
    #[inline(always)]
    fn find_grids(&mut self, covered: usize) {
        self.grids.clear();
        for length in 1..=self.sentence.longest.min(covered) {
            let stack = (covered - length) % self.stacks.len();
            for (number, group) in (0..).zip(&self.stacks[stack].groups) {
                group.place.moves(length, self.sentence, |step| {
                    let orientation = step.orientation as usize;
                    let outlook = group.best[orientation]
                        + (step.jump + step.future)
                        + self.sentence.outlook(step.span)[orientation];
                    self.grids.push(Grid { outlook, step, stack: stack as u32, group: number });
                });
            }
        }
    }

    /// Finds the extensions with the best outlooks, by lowering a threshold until enough pass.
    #[inline(always)]
    fn choose_extensions(&mut self) {
        let wanted = self.beam.saturating_mul(TRIED_PER_KEPT);
        let best = self.grids.iter().map(|grid| grid.outlook).fold(f32::NEG_INFINITY, f32::max);
        let mut threshold = best - self.width;
        loop {
            let best_left_out = self.extensions_above(threshold);
            if self.extensions.len() >= wanted || best_left_out == f32::NEG_INFINITY {
                break;
            }
            // The number of extensions grows roughly as a power of the width.
            let factor =
                (1.3 * wanted as f32 / self.extensions.len().max(1) as f32).sqrt().sqrt().min(2.0);
            threshold = (best - (best - threshold) * factor).min(best_left_out).next_down();
        }
        if self.extensions.len() > wanted {
            self.ranks.clear();
            self.ranks.extend(
                self.extensions
                    .iter()
                    .enumerate()
                    .map(|(index, extension)| rank(extension.outlook, index)),
            );
            threshold = self.extensions
                [*self.ranks.select_nth_unstable(wanted - 1).1 as u32 as usize]
                .outlook;
            let mut kept = 0;
            for index in 0..self.extensions.len() {
                // Half are dropped, at random as the processor sees it, so there is no branch.
                let extension = self.extensions[index];
                self.extensions[kept] = extension;
                kept += usize::from(extension.outlook >= threshold);
            }
            self.extensions.truncate(kept);
        }
        self.width = (best - threshold) * 1.1;
    }

    /// Lists the extensions whose outlook reaches `threshold`, and returns a bound on the others.
    #[inline(always)]
    fn extensions_above(&mut self, threshold: f32) -> f32 {
        let mut left_out = f32::NEG_INFINITY;
        let mut passes = |outlook: f32| {
            if outlook < threshold {
                left_out = if outlook > left_out { outlook } else { left_out };
            }
            outlook >= threshold
        };
        self.extensions.clear();
        for (number, grid) in (0..).zip(&self.grids) {
            if !passes(grid.outlook) {
                continue;
            }
            let (stack, orientation) =
                (&self.stacks[grid.stack as usize], grid.step.orientation as usize);
            let (group, ranked) = (
                &stack.groups[grid.group as usize],
                self.sentence.options(grid.step.span).ranked(orientation),
            );
            let shift = grid.step.jump + grid.step.future;
            for hypothesis in group.members.clone() {
                let member = &stack.hypotheses[hypothesis as usize];
                if !passes(
                    member.edge.score + group.best_forward[orientation] + shift + ranked[0].0,
                ) {
                    break;
                }
                let base = member.edge.score + member.forward[orientation] + shift;
                for &(outlook, choice) in
                    ranked.iter().take_while(|(outlook, _)| passes(base + outlook))
                {
                    self.extensions.push(Extension {
                        outlook: base + outlook,
                        grid: number,
                        hypothesis,
                        choice,
                    });
                }
            }
        }
        left_out
    }

    /// Scores the chosen extensions in full.
    #[inline(always)]
    fn score_extensions(&mut self) {
        let (sentence, lm) = (self.sentence, self.sentence.decoder.lm());
        self.scorer.lms.iter_mut().for_each(LmStates::begin_stack);
        if self.scored.len() < self.extensions.len() {
            self.scored.resize(self.extensions.len(), self.scored[0]);
        }
        let parts = |extension: &Extension| {
            let grid = &self.grids[extension.grid as usize];
            let stack = &self.stacks[grid.stack as usize];
            (
                &stack.hypotheses[extension.hypothesis as usize],
                stack.first_node + extension.hypothesis,
                &grid.step,
            )
        };
        for (index, (extension, new)) in self.extensions.iter().zip(&mut self.scored).enumerate() {
            if let Some(ahead) = self.extensions.get(index + LOOKAHEAD) {
                let (previous, _, step) = parts(ahead);
                sentence.options(step.span).choices[ahead.choice as usize]
                    .first
                    .inspect(|first| lm.prefetch(&previous.state, first.lm));
            }
            let (previous, node, step) = parts(extension);
            self.scorer.extend(previous, node, step, extension.choice, new);
        }
    }

    /// Makes the best of the first `scored` extensions the stack for `covered` words.
    #[inline(always)]
    fn make_stack(&mut self, covered: usize, scored: usize) {
        self.recombiner.prune(
            &mut self.scored[..scored],
            self.beam,
            &mut self.lattice,
            &mut self.ranks,
        );
        let scored = &self.scored;
        self.ranks.sort_unstable_by(|&a, &b| {
            let (first, second) = (&scored[a as u32 as usize], &scored[b as u32 as usize]);
            first
                .place
                .cmp(&second.place)
                .then(second.edge.score.total_cmp(&first.edge.score))
                .then(a.cmp(&b))
        });

        let ring = self.stacks.len();
        let stack = &mut self.stacks[covered % ring];
        stack.first_node = self.lattice.nodes.len() as u32;
        stack.hypotheses.clear();
        stack.hypotheses.extend(self.ranks.iter().map(|&rank| scored[rank as u32 as usize]));
        self.lattice.nodes.extend(stack.hypotheses.iter().map(|hypothesis| hypothesis.edge));
        stack.groups.clear();
        for members in stack.hypotheses.chunk_by(|a, b| a.place == b.place) {
            let start = stack.groups.last().map_or(0, |last| last.members.end);
            let best = |value: fn(&Hypothesis, usize) -> f32| {
                std::array::from_fn(|orientation| {
                    members
                        .iter()
                        .map(|member| value(member, orientation))
                        .fold(f32::NEG_INFINITY, f32::max)
                })
            };
            stack.groups.push(Group {
                place: members[0].place,
                members: start..start + members.len() as u32,
                best: best(|member, orientation| member.edge.score + member.forward[orientation]),
                best_forward: best(|member, orientation| member.forward[orientation]),
            });
        }
    }
}
