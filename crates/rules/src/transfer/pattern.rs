//! `have V (subject: $owner) !(content:)`: a node and its surroundings.

use crate::frame::{Frame, NodeId};
use crate::notation::{Line, Parsed, Symbol, Test};

const MOST_VARIABLES: usize = 12;
pub(super) const DEEPEST: usize = 16;

/// The nodes that a pattern's variables stand for.
pub(super) type Bindings = [Option<NodeId>; MOST_VARIABLES];

/// The names of a rule's variables. A dependent of the rule's own node is named by its role.
#[derive(Default)]
pub(super) struct Variables(Vec<Symbol>);

impl Variables {
    pub fn find(&self, name: Symbol) -> Option<u8> {
        self.0.iter().position(|&known| known == name).map(|at| at as u8)
    }

    fn add(&mut self, name: Symbol) -> Parsed<u8> {
        if self.0.len() == MOST_VARIABLES {
            return Err(format!("a rule can name {MOST_VARIABLES} words at most"));
        }
        self.0.push(name);
        Ok(self.0.len() as u8 - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    Child,
    Parent,
    Below,
    Anywhere,
}

const LINKS: [(&str, Link); 4] =
    [("(", Link::Child), ("^(", Link::Parent), (">(", Link::Below), ("~(", Link::Anywhere)];

#[derive(Clone, Debug)]
struct Neighbour {
    link: Link,
    is_absent: bool,
    pattern: Pattern,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub test: Test,
    /// That of its name, and that of its role.
    variables: [Option<u8>; 2],
    neighbours: Vec<Neighbour>,
}

impl Pattern {
    /// One whose variables are not used.
    pub fn read_alone(line: &mut Line) -> Parsed<Pattern> {
        Pattern::read(line, &mut Variables::default(), 1)
    }

    pub(super) fn read(
        line: &mut Line,
        variables: &mut Variables,
        depth: usize,
    ) -> Parsed<Pattern> {
        if depth > DEEPEST {
            return Err(format!("brackets can nest {DEEPEST} deep at most"));
        }
        let mut pattern =
            Pattern { test: Test::read(line)?, variables: [None; 2], neighbours: Vec::new() };
        if line.take("$") {
            let name = line.name("a variable's name")?;
            pattern.variables[0] = Some(variables.add(line.symbol(name))?);
        }
        loop {
            let is_absent = line.take("!");
            let Some(&(_, link)) = LINKS.iter().find(|(mark, _)| line.take(mark)) else {
                return if is_absent { Err(line.expected("`(`")) } else { Ok(pattern) };
            };
            let mut inner = Pattern::read(line, variables, depth + 1)?;
            line.expect(")")?;
            if let (0, Link::Child, false, &[role]) = (depth, link, is_absent, &*inner.test.roles) {
                inner.variables[1] = Some(variables.add(role)?);
            }
            pattern.neighbours.push(Neighbour { link, is_absent, pattern: inner });
        }
    }

    /// Whether it asks for more than a lemma and a category.
    pub fn has_context(&self) -> bool {
        !self.test.roles.is_empty()
            || !self.test.condition.is_empty()
            || !self.neighbours.is_empty()
    }

    /// A bit for each role, one of which a dependent must have.
    pub(super) fn needed_roles(&self) -> Option<u64> {
        let is_needed = |own: &&Neighbour| own.link == Link::Child && !own.is_absent;
        let mut roles = self.neighbours.iter().filter(is_needed).map(|own| &own.pattern.test.roles);
        let roles = roles.rfind(|roles| !roles.is_empty())?;
        Some(roles.iter().fold(0, |all, &role| all | role_bit(role)))
    }

    /// Its role, if it asks for nothing else.
    pub fn bare_role(&self) -> Option<Symbol> {
        let Test { roles, lemmas, categories, condition } = &self.test;
        let is_bare =
            lemmas.is_empty() && *categories == Test::ANY_CATEGORY && condition.is_empty();
        (is_bare && self.neighbours.is_empty() && roles.len() == 1).then(|| roles[0])
    }

    #[inline]
    pub fn fits(&self, frame: &Frame, id: NodeId) -> bool {
        self.matches(frame, id, &mut Bindings::default())
    }

    #[inline(always)]
    pub(super) fn matches(&self, frame: &Frame, id: NodeId, bindings: &mut Bindings) -> bool {
        let (node, test) = (&frame[id], &self.test);
        test.has_role(node.role)
            && test.accepts(node.content.concept, node.content.category, node.content.features)
            && self.matches_around(frame, id, bindings)
    }

    /// Whether the neighbours fit of a node that has passed its test.
    pub(super) fn matches_around(
        &self,
        frame: &Frame,
        id: NodeId,
        bindings: &mut Bindings,
    ) -> bool {
        for &variable in self.variables.iter().flatten() {
            bindings[variable as usize] = Some(id);
        }
        self.neighbours.iter().all(|Neighbour { link, is_absent, pattern }| {
            let mut fits = |other| other != id && pattern.matches(frame, other, bindings);
            let is_there = match link {
                Link::Child => frame.children(id).any(fits),
                Link::Parent => frame.parent(id).is_some_and(fits),
                Link::Below => frame.find_below(id, &mut fits).is_some(),
                Link::Anywhere => frame.find_below(Frame::TOP, &mut fits).is_some(),
            };
            is_there != *is_absent
        })
    }
}

/// Several roles share a bit, so a clear one rules a role out and a set one proves nothing.
#[inline]
pub(super) fn role_bit(role: Symbol) -> u64 {
    1 << (role % 64)
}
