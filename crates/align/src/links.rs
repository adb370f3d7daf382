//! Links between words, for a whole corpus, and their `i-j` text form.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tolmach_corpus::Bitext;
use tolmach_store::{Kind, Reader, Rows, Stored, Writer};

/// Two positions in a pair, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    /// The position in the source sentence.
    pub source: u32,
    /// The position in the target sentence.
    pub target: u32,
}

impl std::str::FromStr for Link {
    type Err = std::num::ParseIntError;

    /// Reads `i-j`.
    fn from_str(text: &str) -> Result<Link, Self::Err> {
        let (source, target) = text.split_once('-').unwrap_or((text, ""));
        Ok(Link { source: source.parse()?, target: target.parse()? })
    }
}

/// Why links do not fit a corpus. Lines count from 1.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum LinksError {
    #[error("line {line}: expected links such as `0-0 1-2`, but found `{found}`")]
    Malformed { line: usize, found: String },
    #[error(
        "line {line}: the link {}-{} is outside a pair of {} and {} tokens; links are source-target \
         and count from 0",
        link.source, link.target, lengths[0], lengths[1]
    )]
    Outside { line: usize, link: Link, lengths: [usize; 2] },
    #[error("there are {lines} lines of links for {pairs} pairs")]
    Unequal { lines: usize, pairs: usize },
}

impl LinksError {
    /// Fails unless every link of a line joins two words of a pair with sides of these lengths.
    pub fn check<'a>(
        line: usize,
        links: impl IntoIterator<Item = &'a Link>,
        lengths: [usize; 2],
    ) -> Result<(), LinksError> {
        let is_outside =
            |link: &&Link| link.source as usize >= lengths[0] || link.target as usize >= lengths[1];
        links
            .into_iter()
            .find(is_outside)
            .map_or(Ok(()), |&link| Err(LinksError::Outside { line, link, lengths }))
    }

    pub(crate) fn malformed(line: usize, text: &str) -> LinksError {
        LinksError::Malformed { line, found: text.chars().take(40).collect() }
    }
}

/// Links as `0-0 1-2`.
pub fn format_links(links: &[Link]) -> String {
    let mut text = String::with_capacity(links.len() * 6);
    for Link { source, target } in links {
        let _ = write!(text, "{source}-{target} ");
    }
    text.pop();
    text
}

/// The links of each pair of a corpus, sorted and distinct.
#[derive(Clone, Debug)]
pub struct Alignment(Rows<Link>);

impl Alignment {
    /// The links of each pair, in any order.
    pub fn new(mut pairs: Vec<Vec<Link>>) -> Alignment {
        pairs.par_iter_mut().for_each(|links| {
            links.sort_unstable();
            links.dedup();
        });
        Alignment(Rows::new(pairs))
    }

    /// Reads a line of `i-j` links for each pair of `bitext`.
    pub fn parse(
        lines: &[impl AsRef<str> + Sync],
        bitext: &Bitext,
    ) -> Result<Alignment, LinksError> {
        let parse_line = |(i, line): (usize, &_)| {
            AsRef::<str>::as_ref(line)
                .split_ascii_whitespace()
                .map(|text| text.parse().map_err(|_| LinksError::malformed(i + 1, text)))
                .collect()
        };
        // Collected in two steps so that the error is always that of the first bad line.
        let pairs: Vec<Result<Vec<Link>, LinksError>> =
            lines.par_iter().enumerate().map(parse_line).collect();
        let alignment = Alignment::new(pairs.into_iter().collect::<Result<_, _>>()?);
        alignment.check(bitext)?;
        Ok(alignment)
    }

    /// Checks that every link joins two words of its pair.
    pub fn check(&self, bitext: &Bitext) -> Result<(), LinksError> {
        if self.len() != bitext.len() {
            return Err(LinksError::Unequal { lines: self.len(), pairs: bitext.len() });
        }
        (0..self.len()).try_for_each(|pair| {
            LinksError::check(pair + 1, self.links(pair), bitext.lengths(pair))
        })
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The links of one pair.
    pub fn links(&self, pair: usize) -> &[Link] {
        self.0.row(pair)
    }

    /// The pairs with these indices.
    pub fn select(&self, indices: &[usize]) -> Alignment {
        Alignment::new(indices.iter().map(|&pair| self.links(pair).to_vec()).collect())
    }
}

impl Stored for Alignment {
    const KIND: Kind = Kind::new("links", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.0.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Rows::read(reader).map(Alignment)
    }
}
