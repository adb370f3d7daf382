//! The meaning frame: a tree of concepts, each with a role and features.

use crate::features::Features;
use crate::notation::{Category, GAP, NOTHING, Symbol};

pub(crate) type NodeId = u16;
const NO_NODE: NodeId = NodeId::MAX;

/// Rules that add words without end are stopped here. A sentence has a few dozen nodes.
const MOST_NODES: usize = 512;

/// What a node says, as apart from where it hangs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Content {
    pub features: Features,
    /// Named by a lemma of the source, if the lexicon has one.
    pub concept: Symbol,
    /// The target's lemma, once it is chosen.
    pub word: Symbol,
    pub category: Category,
    /// The index of the reading that it came from.
    pub reading: Option<u16>,
    /// Its first token, or that of the word that brought it in. Breaks ties of order.
    pub position: u8,
}

impl Content {
    pub fn empty(position: u8) -> Content {
        let (concept, word) = (NOTHING, NOTHING);
        Content { features: Features::NONE, concept, word, category: GAP, reading: None, position }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub content: Content,
    pub role: Symbol,
    /// The number of the last pass that came by.
    visited: u16,
    parent: NodeId,
    first_child: NodeId,
    next: NodeId,
}

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    nodes: Vec<Node>,
    passes: u16,
}

impl std::ops::Index<NodeId> for Frame {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<NodeId> for Frame {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

#[inline]
fn some(id: NodeId) -> Option<NodeId> {
    (id != NO_NODE).then_some(id)
}

impl Frame {
    /// Stands above the sentence, or its fragments. No rule sees it.
    pub const TOP: NodeId = 0;

    pub fn new(tokens: usize) -> Frame {
        let mut frame = Frame { nodes: Vec::with_capacity(2 * tokens + 4), passes: 0 };
        frame.add(Content::empty(0));
        frame
    }

    /// A node that hangs nowhere yet.
    pub fn add(&mut self, content: Content) -> NodeId {
        let (parent, first_child, next) = (NO_NODE, NO_NODE, NO_NODE);
        self.nodes.push(Node { content, role: NOTHING, visited: 0, parent, first_child, next });
        self.nodes.len() as NodeId - 1
    }

    /// Clears all other features.
    pub fn keep_only(&mut self, features: Features) {
        self.nodes
            .iter_mut()
            .for_each(|node| node.content.features = node.content.features & features);
    }

    /// Whether a rule may add a node.
    pub fn has_room(&self) -> bool {
        self.nodes.len() < MOST_NODES
    }

    #[inline]
    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        some(self[id].parent).filter(|&parent| parent != Frame::TOP)
    }

    #[inline]
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(some(self[id].first_child), |&child| some(self[child].next))
    }

    /// Whether `id` is `ancestor`, or hangs below it.
    pub fn is_within(&self, id: NodeId, ancestor: NodeId) -> bool {
        std::iter::successors(Some(id), |&id| some(self[id].parent)).any(|id| id == ancestor)
    }

    /// The first node below `id` that is `wanted`, from the top down.
    pub fn find_below(
        &self,
        id: NodeId,
        wanted: &mut impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        self.children(id).find_map(|child| {
            if wanted(child) { Some(child) } else { self.find_below(child, wanted) }
        })
    }

    /// The link that points to `wanted` among the children of `parent`.
    fn link_to(&mut self, parent: NodeId, wanted: NodeId) -> &mut NodeId {
        let before = self.children(parent).take_while(|&child| child != wanted).last();
        match before {
            Some(before) => &mut self[before].next,
            None => &mut self[parent].first_child,
        }
    }

    fn detach(&mut self, id: NodeId) {
        if let Some(parent) = some(self[id].parent) {
            *self.link_to(parent, id) = self[id].next;
            (self[id].parent, self[id].next) = (NO_NODE, NO_NODE);
        }
    }

    /// Makes `id` the last child of `parent`, unless that would put it below itself.
    pub fn attach(&mut self, id: NodeId, parent: NodeId) {
        if !self.is_within(parent, id) {
            self.detach(id);
            *self.link_to(parent, NO_NODE) = id;
            self[id].parent = parent;
        }
    }

    /// Takes `id` out. Its children go to `heir`, so that no rule loses words that it does not name.
    pub fn dissolve(&mut self, id: NodeId, heir: NodeId) {
        if !self.is_within(heir, id) {
            self.detach(id);
            while let Some(child) = some(self[id].first_child) {
                self.attach(child, heir);
            }
        }
    }

    /// Has `work` visit each node once, a node before its children. It may change the tree.
    pub fn each_node(&mut self, mut work: impl FnMut(&mut Frame, NodeId)) {
        self.passes += 1;
        let (mut at, pass) = (Frame::TOP, self.passes);
        loop {
            let next = self.children(at).find(|&child| self[child].visited != pass);
            at = match next {
                Some(child) => {
                    self[child].visited = pass;
                    work(self, child);
                    child
                }
                None if at == Frame::TOP => return,
                // A node that has taken itself out has no way up, so the search starts again.
                None => some(self[at].parent).unwrap_or_else(|| {
                    let left = self.find_below(Frame::TOP, &mut |id| self[id].visited != pass);
                    left.map_or(Frame::TOP, |id| self[id].parent)
                }),
            };
        }
    }
}
