//! Alignments against gold ones: the error rate of links (Och and Ney 2003), and the F1 of beads.

use std::collections::BTreeSet;

use crate::{Link, LinksError};

/// The links of one pair: `0-1` is sure, and `0?1` or `0p1` is only possible.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GoldLinks {
    /// The links that must be found.
    pub sure: BTreeSet<Link>,
    /// The links that may be, the sure ones among them.
    pub possible: BTreeSet<Link>,
}

impl GoldLinks {
    /// Reads one line. An error calls it number `line`.
    pub fn parse(text: &str, line: usize) -> Result<GoldLinks, LinksError> {
        let mut links = GoldLinks::default();
        for word in text.split_whitespace() {
            let link = word
                .replacen(['?', 'p', 'P'], "-", 1)
                .parse()
                .map_err(|_| LinksError::malformed(line, word))?;
            links.possible.insert(link);
            links.sure.extend(word.contains('-').then_some(link));
        }
        Ok(links)
    }

    /// The links that these stand for if they count words from 1. `None` if one has position 0.
    pub fn counted_from_one(&self) -> Option<GoldLinks> {
        let lower = |link: &Link| {
            Some(Link { source: link.source.checked_sub(1)?, target: link.target.checked_sub(1)? })
        };
        Some(GoldLinks {
            sure: self.sure.iter().map(lower).collect::<Option<_>>()?,
            possible: self.possible.iter().map(lower).collect::<Option<_>>()?,
        })
    }
}

/// Counts that add up over a corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    /// How many were proposed.
    pub proposed: usize,
    /// How many gold ones are sure.
    pub sure: usize,
    /// How many of the proposed ones are sure.
    pub proposed_sure: usize,
    /// How many of the proposed ones are sure or possible.
    pub proposed_possible: usize,
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

impl Agreement {
    /// Adds the links of one pair, or the beads of one document.
    pub fn add<T: Ord>(
        &mut self,
        proposed: &BTreeSet<T>,
        sure: &BTreeSet<T>,
        possible: &BTreeSet<T>,
    ) {
        self.proposed += proposed.len();
        self.sure += sure.len();
        self.proposed_sure += proposed.intersection(sure).count();
        self.proposed_possible += proposed.intersection(possible).count();
    }

    /// The share of the proposed ones that are possible. It is 1 if there is none.
    pub fn precision(&self) -> f64 {
        share(self.proposed_possible, self.proposed)
    }

    /// The share of the sure ones that were proposed. It is 1 if there is none.
    pub fn recall(&self) -> f64 {
        share(self.proposed_sure, self.sure)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        let (precision, recall) = (self.precision(), self.recall());
        if precision + recall == 0.0 {
            0.0
        } else {
            2.0 * precision * recall / (precision + recall)
        }
    }

    /// The alignment error rate.
    pub fn error_rate(&self) -> f64 {
        1.0 - share(self.proposed_sure + self.proposed_possible, self.proposed + self.sure)
    }
}

/// A line that is no bead.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("line {0}: expected a bead such as `[0,1]:[0]`")]
pub struct MalformedBead(usize);

/// The line numbers on each side of those beads that have two sides. Whatever follows a bead on its
/// line, such as a confidence, is passed over.
pub fn parse_beads(lines: &[&str]) -> Result<BTreeSet<[BTreeSet<usize>; 2]>, MalformedBead> {
    let side = |text: &str| -> Option<BTreeSet<usize>> {
        let (inside, _) = text.trim_start().strip_prefix('[')?.split_once(']')?;
        inside
            .split(',')
            .map(str::trim)
            .filter(|number| !number.is_empty())
            .map(|number| number.parse().ok())
            .collect()
    };
    let mut beads = BTreeSet::new();
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !tolmach_corpus::is_blank(line)) {
        // A lone carriage return would hide the beads after it.
        let bead = line
            .split_once(':')
            .filter(|_| !line.trim_end().contains('\r'))
            .and_then(|(source, target)| Some([side(source)?, side(target)?]));
        beads.extend(
            Some(bead.ok_or(MalformedBead(number))?)
                .filter(|bead| bead.iter().all(|side| !side.is_empty())),
        );
    }
    Ok(beads)
}
