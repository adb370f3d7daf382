//! Links between words, for a whole corpus, and their `i-j` text form.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::{Bitext, Lines};
use tolmach_store::{Budget, Kind, Reader, RowSpool, Rows, Stored, WorkError, Writer, in_order};

use crate::corpus::{jobs, pairs_of};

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
#[derive(Debug, thiserror::Error)]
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
    #[error(transparent)]
    Work(#[from] WorkError),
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
pub struct Alignment(pub(crate) Rows<Link>);

/// The links of each line, or else the index of the first bad line and its first bad link.
fn parse_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Alignment, (usize, &'a str)> {
    let parse = |(i, line): (usize, &'a str)| {
        line.split_ascii_whitespace().map(|text| text.parse().map_err(|_| (i, text))).collect()
    };
    Ok(Alignment::new(lines.enumerate().map(parse).collect::<Result<_, _>>()?))
}

impl Alignment {
    /// The links of each pair, in any order.
    pub fn new(mut pairs: Vec<Vec<Link>>) -> Alignment {
        for links in &mut pairs {
            links.sort_unstable();
            links.dedup();
        }
        Alignment(Rows::new(pairs))
    }

    /// Reads a line of `i-j` links for each pair of `bitext`.
    pub fn parse(lines: &[impl AsRef<str>], bitext: &Bitext) -> Result<Alignment, LinksError> {
        let alignment = parse_lines(lines.iter().map(AsRef::as_ref))
            .map_err(|(i, text)| LinksError::malformed(i + 1, text))?;
        alignment.check(bitext).map(|()| alignment)
    }

    /// As [`parse`](Self::parse) for a whole file, on every thread and within a budget.
    pub fn from_file(
        file: &Lines,
        bitext: &Bitext,
        budget: &Budget,
    ) -> Result<Alignment, LinksError> {
        let batches: Vec<&str> = file.batches().collect();
        let (mut spool, mut done) = (RowSpool::new(budget), 0);
        in_order(
            0..batches.len(),
            |job| parse_lines(batches[job].lines()),
            |parsed| {
                let part = parsed.map_err(|(i, text)| LinksError::malformed(done + i + 1, text))?;
                done += part.len();
                spool.push(&part.0).map_err(LinksError::from)
            },
        )?;
        let alignment = Alignment(spool.finish()?);
        alignment.check(bitext).map(|()| alignment)
    }

    pub(crate) fn concat(parts: &[Alignment], budget: &Budget) -> Result<Alignment, WorkError> {
        if let [only] = parts {
            return Ok(only.clone());
        }
        let mut spool = RowSpool::new(budget);
        parts.iter().try_for_each(|part| spool.push(&part.0))?;
        spool.finish().map(Alignment)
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

    /// The number of links in all pairs.
    pub fn link_count(&self) -> usize {
        self.0.items().len()
    }

    /// The pairs that pass a test of their index.
    pub fn filter(
        &self,
        keep: impl Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Alignment, WorkError> {
        let mut spool = RowSpool::new(budget);
        for job in 0..jobs(self.len()) {
            let kept = pairs_of(job, self.len()).filter(|&pair| keep(pair));
            spool.push(&Rows::new(kept.map(|pair| self.links(pair).iter().copied())))?;
        }
        spool.finish().map(Alignment)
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
