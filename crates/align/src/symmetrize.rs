//! One set of links from those of the two directions (Koehn, Och and Marcu 2003).

use serde::{Deserialize, Serialize};

use crate::Link;

/// How the links of the two directions are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Symmetrization {
    /// At most one link for each target word
    Forward,
    /// At most one link for each source word
    Reverse,
    /// The links of both directions
    Intersection,
    /// The links of either direction
    Union,
    /// The intersection, grown into neighbouring links of the union that reach an unlinked word
    GrowDiag,
    /// As grow-diag, and then the links of the union between two unlinked words
    GrowDiagFinalAnd,
    /// The links that the two directions find likely, on average
    Posterior,
    /// As posterior, and then unlinked function words follow the words that they go with
    #[default]
    Attach,
}

impl Symmetrization {
    /// Combines the links of one pair. The result is sorted. Bare links have no probabilities, so
    /// `Posterior` and `Attach` treat them as `GrowDiagFinalAnd` does.
    pub fn combine(self, forward: &[Link], reverse: &[Link]) -> Vec<Link> {
        let mut all = match self {
            Symmetrization::Forward => forward.to_vec(),
            Symmetrization::Reverse => reverse.to_vec(),
            _ => [forward, reverse].concat(),
        };
        all.sort_unstable();
        if matches!(self, Symmetrization::Forward | Symmetrization::Reverse | Symmetrization::Union)
        {
            all.dedup();
            return all;
        }
        let mut chosen = Grid::around(&all);
        let mut candidates = Vec::new();
        for copies in all.chunk_by(|a, b| a == b) {
            if copies.len() > 1 { chosen.add(copies[0]) } else { candidates.push(copies[0]) }
        }
        if self == Symmetrization::Intersection {
            return chosen.links;
        }
        loop {
            let before = candidates.len();
            candidates.retain(|&link| {
                let grows = chosen.unlinked_words(link) > 0 && chosen.has_neighbour(link);
                if grows {
                    chosen.add(link);
                }
                !grows
            });
            if candidates.len() == before {
                break;
            }
        }
        if self != Symmetrization::GrowDiag {
            for &link in forward.iter().chain(reverse) {
                if chosen.unlinked_words(link) == 2 {
                    chosen.add(link);
                }
            }
        }
        chosen.links.sort_unstable();
        chosen.links
    }
}

/// A set of links, with a margin of one so that every link has eight neighbours.
struct Grid {
    links: Vec<Link>,
    cells: Vec<bool>,
    sources: Vec<bool>,
    targets: Vec<bool>,
}

impl Grid {
    fn around(links: &[Link]) -> Grid {
        let size = |side: fn(&Link) -> u32| links.iter().map(side).max().unwrap_or(0) as usize + 3;
        let (rows, columns) = (size(|link| link.source), size(|link| link.target));
        Grid {
            links: Vec::with_capacity(links.len()),
            cells: vec![false; rows * columns],
            sources: vec![false; rows],
            targets: vec![false; columns],
        }
    }

    /// The cell above and to the left of `link`.
    fn corner(&self, link: Link) -> usize {
        link.source as usize * self.targets.len() + link.target as usize
    }

    fn add(&mut self, link: Link) {
        let cell = self.corner(link) + self.targets.len() + 1;
        self.cells[cell] = true;
        self.sources[link.source as usize] = true;
        self.targets[link.target as usize] = true;
        self.links.push(link);
    }

    fn unlinked_words(&self, link: Link) -> u8 {
        u8::from(!self.sources[link.source as usize])
            + u8::from(!self.targets[link.target as usize])
    }

    fn has_neighbour(&self, link: Link) -> bool {
        (0..3).any(|row| {
            self.cells[self.corner(link) + row * self.targets.len()..][..3].contains(&true)
        })
    }
}
