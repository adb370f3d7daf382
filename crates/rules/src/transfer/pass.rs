//! A list of rules, each tried once on every node.

use super::Firing;
use super::change::Change;
use super::pattern::{Bindings, Pattern, Variables};
use crate::frame::Frame;
use crate::notation::{Line, Parsed, Place};

#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    change: Change,
    place: Place,
}

#[derive(Debug, Default)]
pub(crate) struct Pass {
    rules: Vec<Rule>,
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

    pub fn run(&self, frame: &mut Frame, mut fired: Option<&mut Vec<Firing>>) {
        let mut bindings = Bindings::default();
        frame.each_node(|frame, id| {
            for rule in &self.rules {
                if rule.pattern.matches(frame, id, &mut bindings) {
                    rule.change.apply(frame, id, &bindings);
                    fired.iter_mut().for_each(|fired| fired.push((rule.place, frame[id].content)));
                }
            }
        });
    }
}
