//! Taking the marks out of a segment, and putting them around the same words in its translation.

use std::collections::HashSet;
use std::ops::Range;

use crate::flow::DEEPEST;
use crate::marks::{self, Kind, Mark};

/// The bytes of a source word, and of a target word that translates it.
pub type Link = [Range<usize>; 2];

/// What it costs to take a word into a pair whose source lies outside it, where one from inside gains 1.
const STRAY: f32 = 0.6;

/// Where in a target something goes that stood at byte `at` of the source: after the translation of the word
/// before, or else before that of the word after. Also says whether it is the first.
pub fn anchor(source: &str, at: Range<usize>, links: &[Link], length: usize) -> (usize, bool) {
    let before = links
        .iter()
        .filter(|link| link[0].end <= at.start)
        .max_by_key(|link| (link[0].end, link[1].end));
    let after = links
        .iter()
        .filter(|link| link[0].start >= at.end)
        .min_by_key(|link| (link[0].start, link[1].start));
    let (left, right) = (&source[..at.start], &source[at.end..]);
    let clings_right =
        left.ends_with(char::is_whitespace) && right.starts_with(char::is_alphanumeric);
    match (before, after) {
        _ if left.trim().is_empty() => (0, false),
        _ if right.trim().is_empty() => (length, true),
        (_, Some(after)) if clings_right => (after[1].start, false),
        (Some(before), _) => (before[1].end, true),
        (None, after) => (after.map_or(0, |own| own[1].start), false),
    }
}

/// A mark, or a pair of them with all that it holds.
#[derive(Clone, Debug)]
struct Node {
    mark: Mark,
    is_pair: bool,
    span: Range<usize>,
    children: Vec<Node>,
}

/// A segment as an engine should see it.
#[derive(Clone, Debug)]
pub struct Lifted {
    /// Its text. A lone mark that stands as a word is still there, and must be in the translation once.
    pub text: String,
    nodes: Vec<Node>,
}

impl Lifted {
    /// Takes the marks out of a segment.
    pub fn new(segment: &str) -> Lifted {
        let found = Vec::from_iter(marks::find(segment));
        let closed: HashSet<u32> =
            found.iter().filter(|own| own.1.kind == Kind::Close).map(|own| own.1.number).collect();
        let (mut text, mut done, mut open, mut nodes) = (String::new(), 0, Vec::new(), Vec::new());
        for (index, (span, mark)) in found.iter().cloned().enumerate() {
            text += &segment[done..span.start];
            done = span.end;
            let next = found[index + 1..]
                .iter()
                .take(DEEPEST)
                .fold(done, |at, own| if own.0.start == at { own.0.end } else { at });
            let clings = text.ends_with(|c: char| c.is_alphanumeric() || ".,;:!?".contains(c))
                || segment[next..].starts_with(char::is_alphanumeric);
            let lone =
                Node { mark, is_pair: false, span: text.len()..text.len(), children: Vec::new() };
            match mark.kind {
                Kind::Lone if !clings => text += &segment[span],
                Kind::Open if open.len() < DEEPEST && closed.contains(&mark.number) => {
                    open.push((lone, std::mem::take(&mut nodes)))
                }
                Kind::Close
                    if let Some((first, siblings)) =
                        open.pop_if(|own| own.0.mark.number == mark.number) =>
                {
                    let children = std::mem::replace(&mut nodes, siblings);
                    nodes.push(Node {
                        is_pair: true,
                        span: first.span.start..text.len(),
                        children,
                        ..first
                    });
                }
                _ => nodes.push(lone),
            }
        }
        while let Some((first, siblings)) = open.pop() {
            nodes = [siblings, vec![first], nodes].concat();
        }
        Lifted { text: text + &segment[done..], nodes }
    }

    /// Whether any mark was taken out.
    pub fn has_marks(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// A translation of its text, with the marks put back.
    pub fn restore(&self, target: &str, links: &[Link]) -> String {
        let mut target = target.to_owned();
        // An engine that has learnt such marks from its corpus may write some of its own.
        for (span, _) in marks::find(&target.clone()).filter(|own| own.1.kind != Kind::Lone) {
            target.replace_range(span.clone(), &" ".repeat(span.len()));
        }
        let mut links = links.to_vec();
        links.sort_by_key(|link| (link[1].start, link[1].end));
        let (mut placed, mut out, mut done) = (Vec::new(), String::new(), 0);
        self.place(&self.nodes, [0..self.text.len(), 0..target.len()], &links, &mut placed);
        for (at, mark) in placed {
            out += &target[done..at.max(done)];
            out += &mark.to_string();
            done = at.max(done);
        }
        out + &target[done..]
    }

    /// The run of `links` that best matches the words of a pair, and is free.
    fn best_run(
        &self,
        span: &Range<usize>,
        links: &[Link],
        taken: &[Range<usize>],
    ) -> Option<Range<usize>> {
        let (mut best, mut run) = (None::<(f32, Range<usize>)>, None::<(f32, usize)>);
        for same in links.chunk_by(|a, b| a[1] == b[1]) {
            let word = &same[0][1];
            let inside = same
                .iter()
                .filter(|link| link[0].start < span.end && span.start < link[0].end)
                .count();
            let gain = if inside > 0 { inside as f32 / same.len() as f32 } else { -STRAY };
            let (score, start) = run.filter(|own| own.0 > 0.0).unwrap_or((0.0, word.start));
            let is_free =
                |from: usize| !taken.iter().any(|other| other.start < word.end && from < other.end);
            run =
                [(score + gain, start), (gain, word.start)].into_iter().find(|own| is_free(own.1));
            if let Some((score, start)) =
                run.filter(|own| own.0 > best.as_ref().map_or(0.0, |best| best.0))
            {
                best = Some((score, start..word.end));
            }
        }
        best.map(|own| own.1)
    }

    /// Adds the marks of `nodes`, which lie in some bytes of the source, in their order in some of the target.
    fn place(
        &self,
        nodes: &[Node],
        [source, target]: Link,
        all: &[Link],
        placed: &mut Vec<(usize, Mark)>,
    ) {
        let links = Vec::from_iter(
            all.iter()
                .filter(|link| target.start <= link[1].start && link[1].end <= target.end)
                .cloned(),
        );
        let words = |range: Range<usize>| self.text[range].trim();
        let mut pairs = Vec::from_iter(
            (0..nodes.len()).filter(|&at| !words(nodes[at].span.clone()).is_empty()),
        );
        pairs.sort_by_key(|&at| nodes[at].span.len());
        let (mut spans, mut taken) = (vec![None; nodes.len()], Vec::new());
        let point = |span: &Range<usize>| match span {
            _ if words(source.start..span.start).is_empty() => target.start,
            _ if words(span.end..source.end).is_empty() => target.end,
            _ => anchor(&self.text, span.clone(), &links, target.end)
                .0
                .clamp(target.start, target.end),
        };
        for &at in &pairs {
            let is_whole = words(nodes[at].span.clone()) == words(source.clone());
            spans[at] = if is_whole {
                Some(target.clone())
            } else {
                self.best_run(&nodes[at].span, &links, &taken)
            };
            taken.extend(spans[at].clone());
        }
        // A link with no text could not be followed, so a pair whose words have gone takes the nearest.
        for &at in pairs.iter().filter(|&&at| spans[at].is_none()).collect::<Vec<_>>() {
            let free = links.iter().map(|link| &link[1]).filter(|word| {
                !taken.iter().any(|own| own.start < word.end && word.start < own.end)
            });
            let place = point(&nodes[at].span);
            spans[at] = free.min_by_key(|word| word.start.abs_diff(place)).cloned();
            taken.extend(spans[at].clone());
        }
        // Lone marks keep their order, since one may begin what another ends.
        let outside = |at: usize| {
            taken.iter().find(|own| own.start < at && at < own.end).map_or(at, |own| own.end)
        };
        let lone = nodes.iter().zip(&spans).filter(|own| own.1.is_none());
        let mut points = Vec::from_iter(lone.map(|(node, _)| outside(point(&node.span))));
        points.sort_unstable_by(|a, b| b.cmp(a));
        let mut next = || points.pop().map_or(target.end..target.end, |at| at..at);
        let mut ordered =
            Vec::from_iter(spans.into_iter().map(|span| span.unwrap_or_else(&mut next)).zip(nodes));
        ordered.sort_by_key(|(span, _)| (span.start, span.end));
        for (span, node) in ordered {
            placed.push((span.start, node.mark));
            if node.is_pair {
                self.place(&node.children, [node.span.clone(), span.clone()], &links, placed);
                placed.push((span.end, Mark { kind: Kind::Close, ..node.mark }));
            }
        }
    }
}
