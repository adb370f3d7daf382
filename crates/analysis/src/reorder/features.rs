//! What the order of two words depends on.

use std::ops::Range;

use hashbrown::HashMap;
use tolmach_corpus::Classes;

use crate::Word;
use crate::linear::{Atom, Features, atom, conjoin};
use crate::parser::bucket;
use crate::seen::near;

#[derive(Clone, Default)]
struct Node {
    word: Atom,
    lemma: Atom,
    tag: Atom,
    fine_tag: Atom,
    class: Atom,
    relation: Atom,
    /// How many marks of punctuation, and how many verbs, there are up to it.
    marks: u32,
    verbs: u32,
    /// The words under it.
    span: Range<usize>,
    /// Its first child, which for a noun is often its preposition.
    marker: Option<usize>,
}

/// Where two words part in the tree: a head, and the two of it and its children that hold them. The
/// head is one past the words if they have none in common.
type Fork = [usize; 3];

/// Some words that are ordered together.
pub struct Phrase {
    nodes: Vec<Node>,
    forks: Vec<Fork>,
    /// For each pair of words.
    fork_numbers: Vec<u16>,
}

impl Phrase {
    pub fn new(words: &[Word], piece: Range<usize>, classes: &Classes) -> Phrase {
        let (length, mut marks, mut verbs) = (piece.len(), 0, 0);
        let head = |at: usize| {
            words[piece.start + at].head?.checked_sub(piece.start + 1).filter(|&head| head < length)
        };
        let mut node = |(at, word): (usize, &Word)| {
            marks += u32::from(!word.form.contains(char::is_alphanumeric));
            verbs += u32::from(matches!(word.tag, "VERB" | "AUX"));
            let [tag, fine_tag, class, relation] =
                [word.any_tag(), word.fine_tag, classes.of(word.form), word.relation].map(atom);
            let [word, lemma] = [word.form, &word.lemma].map(|text| atom(&text.to_lowercase()));
            Node {
                word,
                lemma,
                tag,
                fine_tag,
                class,
                relation,
                marks,
                verbs,
                span: at..at + 1,
                marker: None,
            }
        };
        let mut nodes: Vec<Node> = words[piece.clone()].iter().enumerate().map(&mut node).collect();
        // From the top of the tree down to each word.
        let path = |at: usize| {
            let upwards: Vec<usize> = std::iter::successors(Some(at), |&at| head(at))
                .take(length)
                .chain([length])
                .collect();
            Vec::from_iter(upwards.into_iter().rev())
        };
        let paths: Vec<Vec<usize>> = (0..length).map(path).collect();
        for (at, path) in paths.iter().enumerate() {
            for &above in &path[1..] {
                nodes[above].span =
                    nodes[above].span.start.min(at)..nodes[above].span.end.max(at + 1);
            }
            head(at)
                .filter(|&head| at < head)
                .inspect(|&head| _ = nodes[head].marker.get_or_insert(at));
        }
        let (mut numbers, mut forks, mut fork_numbers) =
            (HashMap::new(), Vec::new(), vec![0; length * length]);
        let is_parsed = words.iter().any(|word| word.head.is_some());
        for (first, second) in
            (0..length).flat_map(|second| (0..second).map(move |first| (first, second)))
        {
            let (left, right) = (&paths[first], &paths[second]);
            let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
            let fork = [
                left[shared - 1],
                *left.get(shared).unwrap_or(&first),
                *right.get(shared).unwrap_or(&second),
            ];
            let fork = if is_parsed { fork } else { [length; 3] };
            fork_numbers[first * length + second] = *numbers.entry(fork).or_insert_with(|| {
                forks.push(fork);
                forks.len() as u16 - 1
            });
        }
        Phrase { nodes, forks, fork_numbers }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn forks(&self) -> usize {
        self.forks.len()
    }

    pub fn fork(&self, first: usize, second: usize) -> usize {
        self.fork_numbers[first * self.len() + second].into()
    }

    /// The sides of the head that the branches are on, their relations to it, and the three as one.
    fn pattern(&self, [head, a, b]: Fork) -> [Atom; 4] {
        let side = |at: usize| (at.cmp(&head) as i64 + 1) as Atom;
        let relation = |at: usize| if at == head { 0 } else { self.nodes[at].relation };
        let [p, ra, rb] = [3 * side(a) + side(b), relation(a), relation(b)];
        [p, ra, rb, p ^ ra.rotate_left(17) ^ rb.rotate_left(41)]
    }

    pub fn describe_fork(&self, features: &mut Features, fork: usize) {
        let (edge, fork @ [head, first, second]) = (Node::default(), self.forks[fork]);
        features.start(1);
        if first == self.len() {
            return;
        }
        let at = |word: usize| self.nodes.get(word).unwrap_or(&edge);
        let ([h, a, b], [p, ra, rb, kind]) = (fork.map(at), self.pattern(fork));
        let [ma, mb] = [first, second].map(|word| {
            self.nodes[word].marker.filter(|_| word != head).map_or(0, |marker| at(marker).word)
        });
        let [sa, sb] = [first, second]
            .map(|word| if word == head { word..word + 1 } else { self.nodes[word].span.clone() });
        let (gap, [na, nb]) = (
            bucket(sb.start.saturating_sub(sa.end) as u32),
            [&sa, &sb].map(|span| bucket(span.len() as u32)),
        );
        let marks = Atom::from(at(sb.start).marks.saturating_sub(at(sa.end - 1).marks).min(2));
        let (before_b, first_b, first_a) =
            (at(sb.start.wrapping_sub(1)), at(sb.start), at(sa.start));
        conjoin!(features; [kind], [kind, h.tag], [kind, h.fine_tag], [kind, h.lemma], [kind, h.relation], [kind, a.tag, b.tag],
            [kind, a.fine_tag, b.fine_tag], [kind, a.word], [kind, b.word], [kind, a.class], [kind, b.class], [kind, ma], [kind, mb],
            [kind, ma, mb], [kind, mb, h.tag], [kind, mb, h.lemma], [kind, mb, b.fine_tag], [kind, ma, a.fine_tag], [kind, gap], [kind, marks],
            [kind, na], [kind, nb], [kind, mb, nb], [kind, first_b.word], [kind, first_a.word], [kind, before_b.word], [kind, first_b.fine_tag, before_b.fine_tag],
            [p, ra, h.tag], [p, rb, h.tag], [p, ra, a.word], [p, rb, b.word], [p, rb, mb], [p, ra, ma], [p, a.tag, b.tag], [a.lemma, b.lemma], [p, a.lemma, mb]);
    }

    #[inline]
    pub fn describe_words(
        &self,
        features: &mut Features,
        first: usize,
        second: usize,
        fork: usize,
    ) {
        let (edge, fork @ [_, left, right]) = (Node::default(), self.forks[fork]);
        let [[before_a, a, after_a], [before_b, b, after_b]] =
            [first, second].map(|at| [-1, 0, 1].map(|offset| near(&self.nodes, at, offset, &edge)));
        let [.., kind] = self.pattern(fork);
        let (gap, near) = (bucket((second - first) as u32), (second - first).min(4) as Atom);
        let (marks, verbs) = (
            Atom::from((before_b.marks - a.marks).min(2)),
            Atom::from((before_b.verbs - a.verbs).min(2)),
        );
        let (ta, tb) = (a.fine_tag, b.fine_tag);
        features.start(0);
        conjoin!(features; [ta, tb, near], [a.word, gap], [b.word, gap], [a.word, b.tag, near], [a.tag, b.word, near], [a.word, b.word],
            [a.class, b.class], [a.tag, b.tag, marks, verbs], [a.word, marks, verbs], [b.word, marks, verbs],
            [before_a.fine_tag, ta, b.tag], [ta, after_a.fine_tag, b.tag], [a.tag, before_b.fine_tag, tb], [a.tag, tb, after_b.fine_tag],
            [before_a.word, a.tag, near], [after_a.word, a.tag, near], [before_b.word, b.tag, near], [after_b.word, b.tag, near],
            [after_a.word, before_b.word], [a.word, after_a.word, marks], [before_b.word, b.word],
            [kind, a.relation, Atom::from(first == left)], [kind, b.relation, Atom::from(second == right)], [a.relation, b.relation, near],
            [kind, a.word], [kind, b.word], [kind, marks, gap]);
    }
}
