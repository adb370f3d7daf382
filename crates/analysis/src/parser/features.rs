//! What a transition depends on, after Huang and Sagae (2010) and Zhang and Nivre (2011).

use super::Token;
use super::search::Tree;
use crate::linear::{Atom, Features, conjoin};

pub fn bucket(distance: u32) -> Atom {
    Atom::from(if distance < 5 { distance } else { distance.ilog2() + 3 })
}

/// `stack` has the top tree first, and `next` is the first word after it.
#[inline]
pub fn describe(features: &mut Features, tokens: &[Token], stack: [&Tree; 3], next: u32) {
    let edge = Token::default();
    let at = |word: u32| tokens.get(word as usize).unwrap_or(&edge);
    let [s0, s1, s2] = stack.map(|tree| at(tree.head));
    let [q0, q1, q2] = [0, 1, 2].map(|ahead| at(next + ahead));
    let [[[l0, k0], [r0, p0]], [[l1, k1], [r1, p1]]] =
        [0, 1].map(|tree| stack[tree].children.map(|side| side.map(at)));
    let [[vl0, vr0], [vl1, vr1]] = [0, 1].map(|tree| stack[tree].valency.map(Atom::from));
    // The words at the edges of the trees.
    let (first0, last0, first1, last1) = (
        at(stack[0].start),
        at(next.wrapping_sub(1)),
        at(stack[1].start),
        at(stack[0].start.wrapping_sub(1)),
    );
    let (gap, ahead) = (
        bucket(stack[0].head.wrapping_sub(stack[1].head)),
        bucket(next.wrapping_sub(stack[0].head)),
    );
    let marks = Atom::from(s0.marks.saturating_sub(s1.marks).min(3));
    let (t0, t1, u0, u1) = (s0.tag, s1.tag, s0.universal, s1.universal);
    features.start(0);
    conjoin!(features;
        [s0.word], [t0], [s0.word, t0], [s1.word], [t1], [s1.word, t1], [q0.word], [q0.tag], [q0.word, q0.tag], [q1.word], [q1.tag],
        [s0.word, s1.word], [t0, t1], [u0, u1], [t0, q0.tag], [s0.word, t1], [t0, s1.word], [s0.word, t0, t1], [t0, s1.word, t1],
        [s0.word, q0.word], [s0.word, q0.tag], [t0, q0.word], [t1, q0.tag], [s1.word, q0.word],
        [t0, q0.tag, q1.tag], [t1, t0, q0.tag], [s0.word, q0.tag, q1.tag], [t1, s0.word, q0.tag], [t1, t0, q0.word],
        [s1.word, t0, q0.tag], [q0.tag, q1.tag, q2.tag], [u1, u0, q0.universal, q1.universal], [t0, q0.word, q1.tag],
        [u0, q0.universal, q1.universal, q2.universal],
        [s2.tag, t1, t0], [s2.universal, u1, u0, q0.universal], [s2.word, u1, u0],
        [t1, l1.tag, t0], [t1, r1.tag, t0], [t1, t0, r0.tag], [t1, t0, l0.tag], [t1, l1.tag, s0.word], [t1, r1.tag, s0.word],
        [t1, s0.word, l0.tag], [t1, t0, l0.word], [s1.word, l0.word], [s1.word, u0, l0.tag], [t1, l0.word, s0.word], [t1, l1.word, t0],
        [l1.word, l0.word], [t1, r1.word, t0], [t1, t0, r0.word], [t0, l0.tag, q0.tag], [t0, l0.word, q0.tag], [t0, r0.tag, q0.tag],
        [t0, l0.tag, k0.tag], [t0, r0.tag, p0.tag], [t1, l1.tag, k1.tag], [t1, r1.tag, p1.tag],
        [u1, u0, l0.universal, k0.universal], [u1, u0, k0.word], [u1, l1.universal, u0, l0.universal], [u1, r1.universal, u0, l0.word],
        [t0, vl0], [t0, vr0], [t1, vl1], [t1, vr1], [s1.word, vr1], [s0.word, vl0], [u1, u0, vl0, vr1],
        [t0, gap], [t1, gap], [t0, t1, gap], [s0.word, gap], [s1.word, gap], [t0, q0.tag, ahead], [u0, u1, marks],
        [u1, last1.tag, first0.tag, u0], [u1, last1.word, u0], [u1, first0.word, u0], [u0, last0.tag, q0.tag], [first1.tag, u1, u0],
        [s0.bundle, t0], [s1.bundle, t1], [s0.bundle, s1.bundle], [s1.bundle, u1, t0], [s0.bundle, u0, t1], [s0.bundle, u0, q0.tag],
        [s1.bundle, s0.word], [s0.bundle, q0.bundle], [s1.suffix, t0], [s0.suffix, t1]);
}
