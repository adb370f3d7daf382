//! What the search leaves behind: every kept hypothesis, and the ways to reach it.

/// Ends a list of edges, and stands for no position.
pub(crate) const NONE: u32 = u32::MAX;

/// One way to reach a node: a node before it, and a phrase.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// The score of the best path that ends with this edge.
    pub score: f32,
    /// The language model's log10 of the phrase here.
    pub lm: f32,
    pub previous: u32,
    pub span: u32,
    pub choice: u32,
    /// The next way to the same node, in [`Lattice::recombined`].
    pub next: u32,
}

pub(crate) struct Lattice {
    /// The best edge into each node. The first node is the start, and the last the goal.
    pub nodes: Vec<Edge>,
    /// The edges that lost in recombination, if more than the best path is wanted.
    pub recombined: Option<Vec<Edge>>,
}

impl Lattice {
    pub fn new(keep_recombined: bool) -> Lattice {
        Lattice { nodes: Vec::new(), recombined: keep_recombined.then(Vec::new) }
    }

    /// The edges into a node, the best first.
    pub fn edges(&self, node: u32) -> impl Iterator<Item = &Edge> {
        std::iter::successors(Some(&self.nodes[node as usize]), |edge| {
            self.recombined.as_ref()?.get(edge.next as usize)
        })
    }
}
