//! Stack search (Koehn 2004), with one stack for each number of translated words.
//!
//! A stack is filled all at once from the stacks before it. Every possible extension has a cheap
//! outlook that ignores only the language model's context; the best of them by outlook are scored in
//! full, recombined, and cut down to the beam.

use std::f32::consts::LN_10;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};
use tolmach_lm::State;

use crate::Decoder;
use crate::coverage::Coverage;
use crate::features::finite;
use crate::lattice::{Edge, Lattice, NONE, orientation};
use crate::options::best_of;
use crate::sentence::Sentence;

/// How many extensions are scored in full for each place in the beam.
const TRIED_PER_KEPT: usize = 3;
/// How many extensions ahead the language model is fetched.
const LOOKAHEAD: usize = 8;

/// What decides which phrases can follow a hypothesis, and at what cost in reordering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    coverage: Coverage,
    /// Where the last source phrase ends.
    end: u32,
    /// Where it starts, or [`NONE`] if the word before it is covered and so nothing can swap with it.
    start: u32,
}

/// Hypotheses that agree in `place`, `state` and `forward` have the same futures, and are recombined.
#[derive(Clone, Copy)]
struct Hypothesis {
    place: Place,
    state: State,
    /// The last phrase's weighted scores for the orientation of the next.
    forward: [f32; 3],
    /// The score so far, and the best that can be expected of the rest.
    outlook: f32,
    edge: Edge,
}

/// The hypotheses of a stack that have the same place, and so the same extensions.
struct Group {
    place: Place,
    /// Their indices in the stack, the best first.
    members: Range<u32>,
    /// For each orientation, the best score of a member, and the best of the members' `forward`.
    best: [f32; 3],
    best_forward: [f32; 3],
}

#[derive(Default)]
struct Stack {
    hypotheses: Vec<Hypothesis>,
    groups: Vec<Group>,
    /// The lattice node of the first hypothesis.
    first_node: u32,
}

/// The extensions of one group by the choices of one span.
struct Cube {
    /// The best outlook among them.
    outlook: f32,
    /// The weighted distortion of the jump.
    jump: f32,
    /// What the words left after the span are expected to add.
    future: f32,
    place: Place,
    span: u32,
    stack: u8,
    orientation: u8,
    group: u32,
}

#[derive(Clone, Copy)]
struct Extension {
    outlook: f32,
    cube: u32,
    hypothesis: u32,
    choice: u32,
}

struct Search<'a> {
    decoder: &'a Decoder,
    sentence: &'a Sentence,
    keep_recombined: bool,
    lattice: Lattice,
    /// Only the last `longest` stacks can still be extended, so they take turns in a ring.
    stacks: Vec<Stack>,
    cubes: Vec<Cube>,
    extensions: Vec<Extension>,
    /// How far below the best outlook the last stack's extensions reached: a guess for the next.
    width: f32,
    fresh: Vec<Hypothesis>,
    recombination: HashTable<u32>,
    hasher: DefaultHashBuilder,
    order: Vec<(f32, u32)>,
}

pub(crate) fn search(decoder: &Decoder, sentence: &Sentence, keep_recombined: bool) -> Lattice {
    let mut search = Search {
        decoder,
        sentence,
        keep_recombined,
        lattice: Lattice::default(),
        stacks: (0..=sentence.longest).map(|_| Stack::default()).collect(),
        cubes: Vec::new(),
        extensions: Vec::new(),
        width: 0.0,
        fresh: Vec::new(),
        recombination: HashTable::new(),
        hasher: DefaultHashBuilder::default(),
        order: Vec::new(),
    };
    search.fresh.push(Hypothesis {
        place: Place { start: NONE, ..Place::default() },
        state: decoder.lm.start(),
        forward: [0.0; 3],
        outlook: 0.0,
        edge: Edge { score: 0.0, lm: 0.0, previous: NONE, span: NONE, choice: NONE, next: NONE },
    });
    search.keep_best(0);
    for covered in 1..=sentence.length {
        search.find_cubes(covered);
        search.choose_extensions();
        search.score_extensions(covered == sentence.length);
        search.keep_best(covered);
    }
    search.lattice
}

impl Search<'_> {
    /// Finds every group and span that together cover `covered` words.
    fn find_cubes(&mut self, covered: usize) {
        let (sentence, limit) = (self.sentence, self.decoder.settings.distortion_limit);
        let distortion = self.decoder.weights.distortion;
        self.cubes.clear();
        for length in 1..=sentence.longest.min(covered) {
            let stack = (covered - length) % self.stacks.len();
            for (number, group) in (0..).zip(&self.stacks[stack].groups) {
                let Place { coverage, end, start: previous_start } = group.place;
                let (first_gap, end) = (coverage.first_gap as usize, end as usize);
                // A phrase past the first gap must end where a jump back to the gap is still allowed.
                let last_start = (first_gap + limit.saturating_sub(length))
                    .min(end + limit)
                    .min(sentence.length - length);
                for start in first_gap..=last_start {
                    let span = start..start + length;
                    let Some(outlooks) = sentence.outlook(sentence.number(&span)) else { continue };
                    if coverage.free_from(start) < length {
                        continue;
                    }
                    let orientation = orientation(previous_start as usize, end, &span);
                    let coverage = coverage.with(span.clone());
                    let jump = -distortion * start.abs_diff(end) as f32;
                    // The jumps back to the first gap, and on over the covered words, are already
                    // certain (Moore and Quirk 2007).
                    let owed = if covered == sentence.length {
                        0
                    } else {
                        span.end.abs_diff(coverage.first_gap as usize) + coverage.ahead()
                    };
                    let future = sentence.future(coverage) - distortion * owed as f32;
                    let can_swap = start > 0 && coverage.free_from(start - 1) > 0;
                    self.cubes.push(Cube {
                        outlook: group.best[orientation] + (jump + future) + outlooks[orientation],
                        jump,
                        future,
                        place: Place {
                            coverage,
                            end: span.end as u32,
                            start: if can_swap { start as u32 } else { NONE },
                        },
                        span: sentence.number(&span),
                        stack: stack as u8,
                        orientation: orientation as u8,
                        group: number,
                    });
                }
            }
        }
    }

    /// Finds the extensions with the best outlooks, by lowering a threshold until enough pass.
    fn choose_extensions(&mut self) {
        let wanted = self.decoder.settings.beam.saturating_mul(TRIED_PER_KEPT);
        let best = self.cubes.iter().map(|cube| cube.outlook).fold(f32::NEG_INFINITY, f32::max);
        let mut threshold = best - self.width;
        loop {
            let best_left_out = self.extensions_above(threshold);
            if self.extensions.len() >= wanted || best_left_out == f32::NEG_INFINITY {
                break;
            }
            // The number of extensions grows roughly as a power of the width.
            let factor =
                (1.3 * wanted as f32 / self.extensions.len().max(1) as f32).powf(0.3).min(2.0);
            threshold = (best - (best - threshold) * factor).min(best_left_out).next_down();
        }
        if self.extensions.len() > wanted {
            self.order.clear();
            self.order.extend(self.extensions.iter().map(|extension| (extension.outlook, 0)));
            threshold =
                self.order.select_nth_unstable_by(wanted - 1, |a, b| b.0.total_cmp(&a.0)).1.0;
            self.extensions.retain(|extension| extension.outlook >= threshold);
        }
        self.width = (best - threshold) * 1.1;
    }

    /// Lists the extensions whose outlook reaches `threshold`, and returns a bound on the others.
    fn extensions_above(&mut self, threshold: f32) -> f32 {
        let mut left_out = f32::NEG_INFINITY;
        let mut passes = |outlook: f32| {
            if outlook < threshold && outlook > left_out {
                left_out = outlook;
            }
            outlook >= threshold
        };
        self.extensions.clear();
        for (number, cube) in (0..).zip(&self.cubes) {
            if !passes(cube.outlook) {
                continue;
            }
            let (stack, orientation) =
                (&self.stacks[usize::from(cube.stack)], usize::from(cube.orientation));
            let (group, ranked) = (
                &stack.groups[cube.group as usize],
                self.sentence.options(cube.span).ranked(orientation),
            );
            let shift = cube.jump + cube.future;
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
                        cube: number,
                        hypothesis,
                        choice,
                    });
                }
            }
        }
        left_out
    }

    /// Scores the chosen extensions in full, and recombines them.
    fn score_extensions(&mut self, complete: bool) {
        let (lm, lm_weight) = (&self.decoder.lm, self.decoder.weights.lm * LN_10);
        let parts = |extension: &Extension| {
            let cube = &self.cubes[extension.cube as usize];
            let (stack, options) =
                (&self.stacks[usize::from(cube.stack)], self.sentence.options(cube.span));
            (
                cube,
                stack,
                &stack.hypotheses[extension.hypothesis as usize],
                options,
                &options.choices[extension.choice as usize],
            )
        };
        let hash = |hypothesis: &Hypothesis| {
            self.hasher.hash_one((
                hypothesis.place,
                hypothesis.state,
                hypothesis.forward[0].to_bits(),
            ))
        };
        self.fresh.clear();
        self.recombination.clear();
        self.recombination.reserve(self.extensions.len(), |_| 0);
        for (at, extension) in self.extensions.iter().enumerate() {
            if let Some((_, _, previous, options, choice)) =
                self.extensions.get(at + LOOKAHEAD).map(parts)
                && let Some(first) = options.words(choice).first()
            {
                lm.prefetch(&previous.state, first.lm);
            }
            let (cube, stack, previous, options, choice) = parts(extension);
            let (mut log10, mut state) = options.in_context(choice, &previous.state, lm);
            let (mut place, mut forward) = (cube.place, choice.forward);
            if complete {
                // Nothing follows, so all finished hypotheses recombine into one goal.
                log10 += finite(lm.score(&state, lm.end()).0);
                (place, state, forward) = Default::default();
            }
            let orientation = usize::from(cube.orientation);
            let reordering =
                cube.jump + previous.forward[orientation] + choice.backward[orientation];
            let score = previous.edge.score + (reordering + choice.score + lm_weight * log10);
            let edge = Edge {
                score,
                lm: log10,
                previous: stack.first_node + extension.hypothesis,
                span: cube.span,
                choice: extension.choice,
                next: NONE,
            };
            let mut new = Hypothesis {
                place,
                state,
                forward,
                outlook: score + cube.future + best_of(forward),
                edge,
            };

            let same = |&other: &u32| {
                let other = &self.fresh[other as usize];
                other.place == place
                    && other.state == state
                    && other.forward.map(f32::to_bits) == forward.map(f32::to_bits)
            };
            match self
                .recombination
                .entry(hash(&new), same, |&other| hash(&self.fresh[other as usize]))
            {
                Entry::Vacant(free) => {
                    free.insert(self.fresh.len() as u32);
                    self.fresh.push(new);
                }
                Entry::Occupied(rival) => {
                    let kept = &mut self.fresh[*rival.get() as usize];
                    let others = kept.edge.next;
                    if score > kept.edge.score {
                        std::mem::swap(kept, &mut new);
                    }
                    if self.keep_recombined {
                        kept.edge.next = self.lattice.recombined.len() as u32;
                        self.lattice.recombined.push(Edge { next: others, ..new.edge });
                    }
                }
            }
        }
    }

    /// Makes the best of the fresh hypotheses the stack for `covered` words.
    fn keep_best(&mut self, covered: usize) {
        let (beam, fresh) = (self.decoder.settings.beam, &self.fresh);
        self.order.clear();
        self.order
            .extend(fresh.iter().zip(0..).map(|(hypothesis, index)| (hypothesis.outlook, index)));
        if self.order.len() > beam {
            self.order.select_nth_unstable_by(beam, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            self.order.truncate(beam);
        }
        self.order.sort_unstable_by(|&(_, a), &(_, b)| {
            let (first, second) = (&fresh[a as usize], &fresh[b as usize]);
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
        stack.hypotheses.extend(self.order.iter().map(|&(_, index)| fresh[index as usize]));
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
