//! A list of rules, each tried once on every node.

use super::Firing;
use super::change::Change;
use super::pattern::{Bindings, Pattern, Variables, role_bit};
use crate::frame::{Frame, NodeId};
use crate::notation::{Line, Parsed, Place};
use crate::sieve::{Memory, Sieve, set_bits};

#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    change: Change,
    place: Place,
}

#[derive(Debug, Default)]
pub(crate) struct Pass {
    rules: Vec<Rule>,
    sieve: Sieve,
    needed_roles: Vec<Option<u64>>,
}

impl Pass {
    pub fn read_rule(&mut self, line: &mut Line) -> Parsed<()> {
        let mut variables = Variables::default();
        let pattern = Pattern::read(line, &mut variables, 0)?;
        line.expect("=>")?;
        let change = Change::read(line, &variables)?;
        self.rules.push(Rule { pattern, change, place: line.place });
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn finish(&mut self) {
        self.sieve =
            Sieve::new(self.rules.iter().map(|rule| Some(rule.pattern.test.clone())).collect());
        self.needed_roles = self.rules.iter().map(|rule| rule.pattern.needed_roles()).collect();
    }

    /// The first rule from index `from` on that matches a node.
    fn next_match(
        &self,
        from: usize,
        frame: &Frame,
        id: NodeId,
        memory: &mut Memory,
        bindings: &mut Bindings,
    ) -> Option<usize> {
        let (role, content) = (frame[id].role, &frame[id].content);
        let answer =
            self.sieve.sift(memory, [role, content.concept], content.category, content.features);
        let roles = frame.children(id).fold(0, |all, child| all | role_bit(frame[child].role));
        (from / 64..self.sieve.words()).find_map(|index| {
            let earlier = from.saturating_sub(64 * index);
            set_bits(memory.word(answer, index) >> earlier << earlier, index).find(|&at| {
                self.needed_roles[at].is_none_or(|needed| needed & roles != 0)
                    && self.rules[at].pattern.matches_around(frame, id, bindings)
            })
        })
    }

    pub fn run(&self, frame: &mut Frame, memory: &mut Memory, mut fired: Option<&mut Vec<Firing>>) {
        let mut bindings = Bindings::default();
        frame.each_node(|frame, id| {
            let mut from = 0;
            while let Some(at) = self.next_match(from, frame, id, memory, &mut bindings) {
                let rule = &self.rules[at];
                rule.change.apply(frame, id, &bindings);
                fired.iter_mut().for_each(|fired| fired.push((rule.place, frame[id].content)));
                from = at + 1;
            }
        });
    }
}
