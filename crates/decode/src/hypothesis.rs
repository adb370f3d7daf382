//! What both searches share: how a partial translation may be extended, and what that scores.

use std::f32::consts::LN_10;
use std::ops::Range;

use tolmach_lm::State;
use tolmach_phrase::Orientation;

use crate::coverage::Coverage;
use crate::features::{dot, finite};
use crate::lattice::{Edge, NONE};
use crate::lms::LmStates;
use crate::sentence::Sentence;
use crate::stateful::States;

/// What decides which phrases can follow a hypothesis, and at what cost in reordering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    coverage: Coverage,
    /// Where the last source phrase ends.
    end: u32,
    /// Where it starts, or [`NONE`] if the word before it is covered and so nothing can swap with it.
    start: u32,
}

/// A partial translation. Those that agree in all but `outlook` and `edge` have the same futures.
#[derive(Clone, Copy)]
pub(crate) struct Hypothesis {
    pub place: Place,
    pub state: State,
    /// The number of the further language models' states, and that of the stateful features'.
    pub states: [u32; 2],
    pub joint: tolmach_joint::State,
    /// The last phrase's weighted scores for the orientation of the next.
    pub forward: [f32; 4],
    /// The score so far, and the best that can be expected of the rest.
    pub outlook: f32,
    pub edge: Edge,
}

impl Hypothesis {
    pub fn start(sentence: &Sentence) -> Hypothesis {
        Hypothesis {
            place: Place { start: NONE, ..Place::default() },
            state: sentence.decoder.lm().start(),
            states: [0; 2],
            joint: Default::default(),
            forward: [0.0; 4],
            outlook: 0.0,
            edge: Edge {
                score: 0.0,
                lm: 0.0,
                previous: NONE,
                span: NONE,
                choice: NONE,
                next: NONE,
            },
        }
    }
}

/// How `span` lies against the source phrase translated before it.
#[inline]
pub(crate) fn orientation(
    previous_start: usize,
    previous_end: usize,
    span: &Range<usize>,
) -> Orientation {
    if span.start == previous_end {
        Orientation::Monotone
    } else if span.end == previous_start {
        Orientation::Swap
    } else if span.start < previous_end {
        Orientation::Left
    } else {
        Orientation::Right
    }
}

/// The translation of one span, from one place.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    /// Where it leads.
    pub place: Place,
    pub span: u32,
    /// Its first word.
    pub start: u32,
    pub orientation: Orientation,
    /// Whether it covers the last words.
    pub is_last: bool,
    /// The weighted distortion of the jump.
    pub jump: f32,
    /// What the words left after it are expected to add.
    pub future: f32,
}

impl Place {
    /// Gives `emit` each allowed move of `length` words that has options.
    #[inline(always)]
    pub fn moves(&self, length: usize, sentence: &Sentence, mut emit: impl FnMut(Move)) {
        let decoder = sentence.decoder;
        let (limit, distortion) =
            (decoder.settings.distortion_limit, decoder.weight(decoder.layout.distortion));
        let (first_gap, end) = (self.coverage.first_gap as usize, self.end as usize);
        // A phrase past the first gap must end where a jump back to the gap is still allowed.
        let near: u64 = (2 << limit.saturating_sub(length).min(end + limit - first_gap)) - 1;
        let mut starts =
            near & self.coverage.free_runs(length) & sentence.starts(first_gap, length);
        while starts != 0 {
            let start = first_gap + starts.trailing_zeros() as usize;
            starts &= starts - 1;
            let span = start..start + length;
            let coverage = self.coverage.with(span.clone());
            let is_last = coverage.first_gap as usize == sentence.words.len();
            // The jumps back to the first gap, and on over the covered words, are already certain
            // (Moore and Quirk 2007).
            let owed = if is_last {
                0
            } else {
                span.end.abs_diff(coverage.first_gap as usize) + coverage.ahead()
            };
            let can_swap = start > 0 && coverage.is_free(start - 1);
            emit(Move {
                place: Place {
                    coverage,
                    end: span.end as u32,
                    start: if can_swap { start as u32 } else { NONE },
                },
                span: sentence.number(&span),
                start: start as u32,
                orientation: orientation(self.start as usize, end, &span),
                is_last,
                jump: -distortion * start.abs_diff(end) as f32,
                future: sentence.future(coverage) - distortion * owed as f32,
            });
        }
    }
}

/// Scores extensions in full.
pub(crate) struct Scorer<'a> {
    sentence: &'a Sentence<'a>,
    lm_weight: f32,
    pub lms: Option<LmStates<'a>>,
    states: Option<States<'a>>,
}

impl<'a> Scorer<'a> {
    pub fn new(sentence: &'a Sentence) -> Self {
        let decoder = sentence.decoder;
        Scorer {
            sentence,
            lm_weight: decoder.weight(decoder.layout.lm) * LN_10,
            lms: LmStates::new(decoder),
            states: States::new(decoder),
        }
    }

    /// Makes `new` the hypothesis `previous`, which is lattice node `node`, extended by one choice.
    #[inline(always)]
    pub fn extend(
        &mut self,
        previous: &Hypothesis,
        node: u32,
        step: &Move,
        index: u32,
        new: &mut Hypothesis,
    ) {
        let (decoder, options) = (self.sentence.decoder, self.sentence.options(step.span));
        let (choice, lm, orientation) =
            (&options.choices[index as usize], decoder.lm(), step.orientation as usize);
        let mut log10 = options.in_context(choice, &previous.state, lm, &mut new.state);
        let mut gain =
            step.jump + previous.forward[orientation] + choice.backward[orientation] + choice.score;
        (new.place, new.forward, new.states) = (step.place, choice.forward, [0; 2]);
        if let Some(joint) = &self.sentence.joint {
            new.joint = previous.joint;
            gain += joint.score(
                &mut new.joint,
                step.start as usize,
                options.joint_words(choice),
                step.is_last,
            );
        }
        if let Some(lms) = &mut self.lms {
            let add = |feature: usize, log: f32| gain += decoder.weight(feature) * log;
            new.states[0] = lms.advance(
                previous.states[0],
                options.further_ids(decoder, choice),
                step.is_last,
                add,
            );
        }
        if let Some(states) = &mut self.states {
            new.states[1] =
                self.sentence.advance(states, previous.states[1], step.span, choice, step.is_last);
            gain += dot(states.values.iter().copied(), decoder.weights.as_slice());
        }
        let mut future = step.future + choice.best_forward;
        if step.is_last {
            // Nothing follows, so all finished hypotheses recombine into one goal.
            log10 += finite(lm.score(&new.state, lm.end()).0);
            (new.place, new.state, new.forward, new.states, new.joint, future) = Default::default();
        }
        let score = previous.edge.score + (gain + self.lm_weight * log10);
        new.outlook = score + future;
        new.edge =
            Edge { score, lm: log10, previous: node, span: step.span, choice: index, next: NONE };
    }
}
