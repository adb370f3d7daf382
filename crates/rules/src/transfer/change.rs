//! `vermek (object: karar) -(modifier:)`: what a rule does to the node that it has matched.

use super::pattern::{Bindings, DEEPEST, Pattern, Variables};
use crate::features::{Features, Update};
use crate::frame::{Content, Frame, NodeId};
use crate::notation::{Category, IMPLIED, Line, NOTHING, Parsed, Side, Symbol};

/// `$name`.
#[derive(Clone, Copy, Debug)]
enum Reference {
    Variable(u8),
    /// The dependent of the rule's own node with this role, if there is one.
    Role(Symbol),
}

/// Which node a change is made to.
#[derive(Clone, Copy, Debug)]
enum Origin {
    /// The rule's own node, or its parent.
    Given,
    /// Each dependent with the role.
    Existing,
    /// A new dependent.
    New,
    /// The one that the pattern has found there.
    Found(Reference),
    /// `$name`: that node moves here. In the place of the rule's own node, it replaces that.
    Moved(Reference),
    /// `+$name`: the same, but the features of the two are joined.
    Joined(Reference),
    /// `&name`: a new node like that one, without its dependents.
    Copied(Reference),
}

#[derive(Clone, Debug)]
enum Removal {
    Found(Reference),
    Each(Pattern),
}

#[derive(Clone, Debug)]
pub(super) struct Change {
    origin: Origin,
    side: Side,
    role: Symbol,
    pub word: Symbol,
    category: Option<Category>,
    update: Update,
    /// `[person=$subject]`.
    copies: Vec<(Features, Reference)>,
    dependents: Vec<Change>,
    removals: Vec<Removal>,
    parent: Option<Box<Change>>,
}

fn read_reference(line: &mut Line, variables: &Variables, in_brackets: bool) -> Parsed<Reference> {
    // Among features, a second word would be the next of them.
    let name = if in_brackets { line.word().map(|word| line.symbol(word)) } else { line.lemma()? };
    let name = name.ok_or_else(|| line.expected("a variable or a role"))?;
    Ok(variables.find(name).map_or_else(|| Reference::Role(line.role(name)), Reference::Variable))
}

impl Change {
    pub fn read(line: &mut Line, variables: &Variables) -> Parsed<Change> {
        Change::read_nested(line, variables, 0, false)
    }

    fn read_nested(
        line: &mut Line,
        variables: &Variables,
        depth: usize,
        is_dependent: bool,
    ) -> Parsed<Change> {
        if depth > DEEPEST {
            return Err(format!("brackets can nest {DEEPEST} deep at most"));
        }
        let (mut role, mut word) = (NOTHING, line.lemma()?);
        if let Some(name) = word.filter(|_| line.take(":")) {
            if let Some(feature) = line.peek_feature() {
                return Err(format!(
                    "write `[{feature}]` for the feature, or `\"{feature}\"` for a word"
                ));
            }
            (role, word) = (line.role(name), line.lemma()?);
        } else if is_dependent {
            return Err(line.expected("a role and `:`"));
        }
        let found = variables.find(role).filter(|_| depth == 1);
        let origin = match () {
            () if line.take("+$") => Origin::Joined(read_reference(line, variables, false)?),
            () if line.take("$") => Origin::Moved(read_reference(line, variables, false)?),
            () if line.take("&") => Origin::Copied(read_reference(line, variables, false)?),
            () if !is_dependent => Origin::Given,
            () => match (found, word) {
                (Some(variable), _) => Origin::Found(Reference::Variable(variable)),
                (None, Some(_)) => Origin::New,
                (None, None) => Origin::Existing,
            },
        };
        let mut change = Change {
            origin,
            side: line.side,
            role,
            word: word.unwrap_or(NOTHING),
            category: line.any_category(),
            update: Update::default(),
            copies: Vec::new(),
            dependents: Vec::new(),
            removals: Vec::new(),
            parent: None,
        };
        line.bracketed(|line| {
            if let Some(features) = line.update_item(&mut change.update)? {
                line.expect("=$")?;
                change.copies.push((features, read_reference(line, variables, true)?));
            }
            Ok(())
        })?;
        loop {
            if line.take("(") {
                change.dependents.push(Change::read_nested(line, variables, depth + 1, true)?);
            } else if line.take("^(") {
                change.parent =
                    Some(Change::read_nested(line, variables, depth + 2, false)?.into());
            } else if line.take("-(") {
                change.removals.push(Removal::read(line, variables, depth)?);
            } else {
                return Ok(change);
            }
            line.expect(")")?;
        }
    }

    /// Whether it does more than give a word.
    pub fn is_elaborate(&self) -> bool {
        !matches!(self.origin, Origin::Given)
            || self.role != NOTHING
            || self.category.is_some()
            || self.update != Update::default()
            || self.parent.is_some()
            || self.copies.len() + self.dependents.len() + self.removals.len() > 0
    }

    pub fn apply(&self, frame: &mut Frame, id: NodeId, bindings: &Bindings) {
        Application { root_features: frame[id].content.features, frame, root: id, bindings }
            .at(self, id);
    }
}

impl Removal {
    fn read(line: &mut Line, variables: &Variables, depth: usize) -> Parsed<Removal> {
        if line.take("$") {
            return Ok(Removal::Found(read_reference(line, variables, false)?));
        }
        let pattern = Pattern::read_alone(line)?;
        let found =
            pattern.bare_role().filter(|_| depth == 0).and_then(|role| variables.find(role));
        Ok(found.map_or(Removal::Each(pattern), |at| Removal::Found(Reference::Variable(at))))
    }
}

struct Application<'a> {
    frame: &'a mut Frame,
    root: NodeId,
    /// As they were matched, which is what `=$` copies even after the node is replaced.
    root_features: Features,
    bindings: &'a Bindings,
}

impl Application<'_> {
    fn find(&self, reference: Reference) -> Option<NodeId> {
        match reference {
            Reference::Variable(variable) => self.bindings[variable as usize],
            Reference::Role(role) => {
                self.frame.children(self.root).find(|&child| self.frame[child].role == role)
            }
        }
    }

    /// Makes a change to the rule's own node, or to a parent.
    fn at(&mut self, change: &Change, id: NodeId) {
        if let Origin::Moved(other) | Origin::Joined(other) | Origin::Copied(other) = change.origin
            && let Some(other) = self.find(other).filter(|&other| other != id)
        {
            let own = self.frame[id].content;
            let new = self.frame[other].content;
            let features = match change.origin {
                Origin::Joined(_) => own.features | new.features,
                _ => new.features,
            };
            self.frame[id].content = Content { features, ..new };
            if !matches!(change.origin, Origin::Copied(_)) {
                self.frame.dissolve(other, id);
            }
        }
        self.edit(change, id);
    }

    fn below(&mut self, change: &Change, parent: NodeId) {
        let Content { position, features, .. } = self.frame[parent].content;
        let is_there = |&id: &NodeId| self.frame.is_within(id, Frame::TOP);
        let content = match change.origin {
            Origin::Given | Origin::Existing => {
                let has_role = |&child: &NodeId| self.frame[child].role == change.role;
                let children: Vec<NodeId> = self.frame.children(parent).filter(has_role).collect();
                return children.into_iter().for_each(|child| self.edit(change, child));
            }
            Origin::Moved(other) | Origin::Joined(other) => {
                if let Some(id) = self.find(other) {
                    self.frame.attach(id, parent);
                    self.edit(change, id);
                }
                return;
            }
            Origin::Found(other) if let Some(id) = self.find(other).filter(is_there) => {
                return self.edit(change, id);
            }
            // The one that was found has been removed, and only a word makes a new one.
            Origin::Found(_) if change.word == NOTHING => None,
            // What is added to a word that is not said is not said either.
            Origin::New | Origin::Found(_) => {
                Some(Content { features: features & IMPLIED, ..Content::empty(position) })
            }
            Origin::Copied(other) => self.find(other).map(|other| self.frame[other].content),
        };
        if let Some(content) = content.filter(|_| self.frame.has_room()) {
            let id = self.frame.add(content);
            self.frame.attach(id, parent);
            self.edit(change, id);
        }
    }

    fn edit(&mut self, change: &Change, id: NodeId) {
        let mut features = change.update.apply(self.frame[id].content.features);
        for &(group, other) in &change.copies {
            if let Some(other) = self.find(other) {
                let copied = if other == self.root {
                    self.root_features
                } else {
                    self.frame[other].content.features
                };
                features = features.without(group) | (copied & group);
            }
        }
        let node = &mut self.frame[id];
        node.content.features = features;
        node.content.category = change.category.unwrap_or(node.content.category);
        if change.role != NOTHING {
            node.role = change.role;
        }
        match change.side {
            _ if change.word == NOTHING => {}
            Side::Source => node.content.concept = change.word,
            Side::Target => node.content.word = change.word,
        }
        // Removals come first, so that a dependent can be replaced with one of the same role.
        for removal in &change.removals {
            let removed: Vec<NodeId> = match removal {
                Removal::Found(other) => self.find(*other).into_iter().collect(),
                Removal::Each(pattern) => self
                    .frame
                    .children(id)
                    .filter(|&child| pattern.fits(self.frame, child))
                    .collect(),
            };
            removed.into_iter().for_each(|child| self.frame.dissolve(child, id));
        }
        change.dependents.iter().for_each(|dependent| self.below(dependent, id));
        if let Some((change, parent)) = change.parent.as_ref().zip(self.frame.parent(id)) {
            self.at(change, parent);
        }
    }
}
