//! From the chart to one tree, and from that to a frame.

use std::ops::Range;

use super::Reading;
use super::chart::{Chart, Edge, ItemId, NONE, Source};
use super::grammar::{Daughter, Function, Grammar, MOST_DAUGHTERS};
use crate::Level;
use crate::choices::Choices;
use crate::features::Features;
use crate::frame::{Content, Frame, NodeId};
use crate::notation::{Category, Cost, FRAGMENT, GAPPED, NOTHING, Place, Symbol};

/// One phrase of the tree. They are listed from the top down.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    pub depth: usize,
    pub category: Category,
    pub tokens: Range<u8>,
    pub role: Symbol,
    /// The rule that made it, or else the index of the reading that it is.
    pub origin: Result<Place, u16>,
}

/// A phrase's node, and that of its gap if it has one to fill.
#[derive(Clone, Copy)]
struct Built {
    node: NodeId,
    gap: Option<NodeId>,
}

pub(crate) struct Readout<'a> {
    pub chart: &'a Chart,
    pub grammar: &'a Grammar,
    pub readings: &'a [Reading<'a>],
    pub choices: &'a mut Choices,
    pub frame: &'a mut Frame,
    /// Filled only for an explanation.
    pub tree: Option<&'a mut Vec<Branch>>,
}

impl Readout<'_> {
    /// Fills the frame. Gives how much of a parse there was, and what the best one cost.
    pub fn run(mut self) -> (Level, Cost) {
        let (chart, sentences) = (self.chart, self.chart.sentences());
        let item = |id: ItemId| &chart.items[id as usize];
        if let Some((&best, others)) = sentences.split_first() {
            let extra = others.iter().map(|&other| item(other).cost - item(best).cost);
            let chosen = sentences[self.choices.choose(extra)];
            let built = self.phrase(chosen, NOTHING, 0);
            self.frame.attach(built.node, Frame::TOP);
            return (Level::Full, item(best).cost);
        }
        let (cover, cost) = chart.fragments(self.grammar);
        let mut level = Level::Words;
        for (id, rule) in cover {
            let built = match rule {
                Some(number) => {
                    let rule = &self.grammar.rules[number as usize];
                    self.note(id, FRAGMENT, NOTHING, 0, Ok(rule.place));
                    let inherited = rule.head.map_or(Features::NONE, |_| item(id).features);
                    self.combine(number, &[id], rule.update.apply(inherited), 0)
                }
                None => self.phrase(id, NOTHING, 0),
            };
            self.frame.attach(built.node, Frame::TOP);
            if item(id).end - item(id).start > 1 {
                level = Level::Phrases;
            }
        }
        (level, cost)
    }

    fn note(
        &mut self,
        id: ItemId,
        category: Category,
        role: Symbol,
        depth: usize,
        origin: Result<Place, u16>,
    ) {
        if let Some(tree) = &mut self.tree {
            let item = &self.chart.items[id as usize];
            tree.push(Branch { depth, category, tokens: item.start..item.end, role, origin });
        }
    }

    fn phrase(&mut self, id: ItemId, role: Symbol, depth: usize) -> Built {
        let chart = self.chart;
        let item = &chart.items[id as usize];
        let edges = || {
            let next = |edge: &&Edge| (edge.next != NONE).then(|| &chart.edges[edge.next as usize]);
            std::iter::successors(Some(&chart.edges[item.edge as usize]), next)
        };
        let chosen =
            self.choices.choose(edges().skip(1).map(|edge| (edge.cost - item.cost).max(0)));
        match edges().nth(chosen).expect("the choice is among the edges").source {
            Source::Reading(index) => {
                self.note(id, item.category, role, depth, Err(index));
                let reading = &self.readings[index as usize];
                let node = self.frame.add(Content {
                    features: item.features,
                    concept: reading.lemma,
                    category: reading.category,
                    reading: Some(index),
                    ..Content::empty(item.start)
                });
                Built { node, gap: None }
            }
            Source::Rule(number, daughters) => {
                let place = self.grammar.rules[number as usize].place;
                self.note(id, item.category, role, depth, Ok(place));
                self.combine(number, &daughters, item.features, depth)
            }
        }
    }

    fn combine(
        &mut self,
        number: u16,
        found: &[ItemId],
        features: Features,
        depth: usize,
    ) -> Built {
        let (chart, rule) = (self.chart, &self.grammar.rules[number as usize]);
        let mut parts: [Option<(&Daughter, Built)>; MOST_DAUGHTERS + 1] = Default::default();
        for (at, (daughter, &id)) in rule.daughters.iter().zip(found).enumerate() {
            parts[at] = Some((daughter, self.phrase(id, daughter.function.role(), depth + 1)));
        }
        if let Some(gap) = &rule.gap {
            let end = chart.items[found[rule.daughters.len() - 1] as usize].end;
            let node = self.frame.add(Content::empty(end - 1));
            parts[MOST_DAUGHTERS] = Some((gap, Built { node, gap: Some(node) }));
        }
        let parts = || parts.iter().flatten();
        let (_, head) = parts().find(|part| part.0.function == Function::Head).expect("one is");
        let gap = parts().find_map(|(_, built)| built.gap);
        let frame = &mut *self.frame;
        frame[head.node].content.features = features;
        for &(daughter, Built { node, .. }) in parts() {
            frame[node].content.features = daughter.marks.apply(frame[node].content.features);
            match (daughter.function, head.gap) {
                (Function::Head | Function::Particle, _) => {}
                (Function::Relation, _) => {
                    frame[head.node].role = frame[node].content.concept;
                    frame.dissolve(node, head.node);
                }
                (Function::Merge | Function::Marker, _) => frame.dissolve(node, head.node),
                (Function::Filler, Some(gap)) => {
                    let (own, filler) = (frame[gap].content, frame[node].content);
                    let features = own.features | filler.features;
                    frame[gap].content = Content { features, position: own.position, ..filler };
                    frame.dissolve(node, gap);
                }
                (Function::Dependent(_) | Function::Filler, _) => {
                    // A phrase with a preposition has its role already.
                    if frame[node].role == NOTHING {
                        frame[node].role = daughter.function.role();
                    }
                    frame.attach(node, head.node);
                }
            }
        }
        Built { node: head.node, gap: gap.filter(|_| features.intersects(GAPPED)) }
    }
}
