//! `V => (subject:) ... (object:) *`: where a word's dependents stand.

use crate::frame::{Frame, NodeId};
use crate::notation::{Line, Parsed};
use crate::transfer::Pattern;

#[derive(Debug)]
struct Slot {
    pattern: Pattern,
    rank: u16,
    /// `<(...)`: several that fit stand in the reverse of the source's order.
    is_mirrored: bool,
}

#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    slots: Vec<Slot>,
    /// The ranks of `*`, and of `...` with whether it is mirrored.
    head: u16,
    rest: (u16, bool),
}

#[derive(Debug, Default)]
pub(crate) struct Order {
    rules: Vec<Rule>,
}

impl Order {
    pub fn read_rule(&mut self, line: &mut Line) -> Parsed<()> {
        let pattern = Pattern::read_alone(line)?;
        line.expect("=>")?;
        let (mut slots, mut head, mut rest) = (Vec::new(), None, None);
        for rank in 0..u16::MAX {
            let is_mirrored = line.take("<");
            if line.take("(") {
                slots.push(Slot { pattern: Pattern::read_alone(line)?, rank, is_mirrored });
                line.expect(")")?;
            } else if head.is_none() && line.take("*") {
                head = Some(rank);
            } else if rest.is_none() && line.take("...") {
                rest = Some((rank, is_mirrored));
            } else {
                break;
            }
        }
        line.finish()?;
        let (head, rest) = (head.zip(rest))
            .ok_or("an order has `*` for the word itself, and `...` for its other dependents")?;
        self.rules.push(Rule { pattern, slots, head, rest });
        Ok(())
    }

    /// The nodes of a frame from first to last. What no rule orders keeps the source's order.
    pub fn arrange(&self, frame: &Frame) -> Vec<NodeId> {
        let (mut arranged, mut waiting) = (Vec::with_capacity(16), Vec::with_capacity(32));
        for root in frame.children(Frame::TOP) {
            self.arrange_below(frame, root, &mut waiting, &mut arranged);
        }
        arranged
    }

    fn arrange_below(
        &self,
        frame: &Frame,
        head: NodeId,
        waiting: &mut Vec<(u16, i16, NodeId)>,
        arranged: &mut Vec<NodeId>,
    ) {
        if frame.children(head).next().is_none() {
            return arranged.push(head);
        }
        let rule = self.rules.iter().find(|rule| rule.pattern.fits(frame, head));
        let key = |id: NodeId| {
            let (rank, is_mirrored) = match rule {
                None => (0, false),
                Some(rule) if id == head => (rule.head, false),
                Some(rule) => (rule.slots.iter().find(|slot| slot.pattern.fits(frame, id)))
                    .map_or(rule.rest, |slot| (slot.rank, slot.is_mirrored)),
            };
            let position = i16::from(frame[id].content.position);
            (rank, if is_mirrored { -position } else { position }, id)
        };
        let first = waiting.len();
        waiting.extend(frame.children(head).chain([head]).map(key));
        waiting[first..].sort_unstable();
        for at in first..waiting.len() {
            match waiting[at].2 {
                id if id == head => arranged.push(id),
                id => self.arrange_below(frame, id, waiting, arranged),
            }
        }
        waiting.truncate(first);
    }
}
