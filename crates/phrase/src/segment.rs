//! The layout of one part of a phrase table: the phrases that begin with a range of source words.
//!
//! Records are 32-bit words. A source phrase is its number of entries and its length in one word,
//! its words, and its entries. An entry is its count and length in one word, its row of reordering
//! scores, its scores, its target words, and a bit for each possible link.

use tolmach_align::Link;
use tolmach_corpus::WordId;
use tolmach_store::{Array, Budget, Kind, Reader, Spool, Stored, WorkError, Writer};

use crate::Reordering;

/// Counts below this may be discounted.
pub(crate) const DISCOUNTED: usize = 10;

/// What all the entries of a table have in common.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Format {
    pub scores: u32,
    pub models: Vec<Reordering>,
    reordering_scores: u32,
    pub max_length: u8,
    /// For a table of the four classic scores, the log of each low count's discount. It is added
    /// when an entry is read, since it is known only after every entry has been written.
    discounts: Option<[f32; DISCOUNTED]>,
    /// Whether too few pairs were rare to estimate those.
    pub guessed_discounts: bool,
}

impl Format {
    pub fn new(
        scores: usize,
        models: Vec<Reordering>,
        max_length: usize,
        discounts: Option<[f32; DISCOUNTED]>,
    ) -> Format {
        let reordering_scores = models.iter().map(Reordering::scores).sum::<usize>() as u32;
        Format {
            scores: scores as u32,
            models,
            reordering_scores,
            max_length: max_length as u8,
            discounts,
            guessed_discounts: false,
        }
    }
}

/// The most that fits beside a length.
const MOST: usize = (1 << 24) - 1;
/// A slot of the index is some bits of the hash above a record's offset plus one. Zero is free.
const OFFSET_BITS: u32 = 40;

fn pack(number: usize, length: usize) -> u32 {
    (number.min(MOST) << 8 | length) as u32
}

fn unpack(word: u32) -> (usize, usize) {
    (word as usize >> 8, word as usize & 0xFF)
}

fn hash(words: &[WordId]) -> u64 {
    words.iter().fold(0, |hash: u64, &word| {
        let mixed = (hash ^ (u64::from(word) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        mixed ^ mixed >> 32
    })
}

/// Each slot at most once, so that a damaged table cannot make a look-up endless.
#[inline]
pub(crate) fn probes(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    let home = ((u128::from(hash) * slots as u128) >> 64) as usize;
    (home..slots).chain(0..home)
}

/// One translation of a source phrase.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The target words.
    pub target: &'a [WordId],
    /// The natural logs of the scores of each of the table's [`Reordering`] models in turn.
    pub reordering: &'a [f32],
    /// How often the pair was extracted, or 0 if that is not known.
    pub count: usize,
    scores: &'a [f32],
    discount: Option<f32>,
    links: &'a [u32],
}

impl Entry<'_> {
    /// The natural logs of its scores. In a table that Tolmach built, they are p(f|e), lex(f|e),
    /// p(e|f) and lex(e|f), where f is the source.
    #[inline]
    pub fn scores(&self) -> impl ExactSizeIterator<Item = f32> {
        let discount = self.discount.unwrap_or(0.0);
        self.scores
            .iter()
            .enumerate()
            .map(move |(i, score)| if i % 2 == 0 { score + discount } else { *score })
    }

    /// How often its target phrase and its source phrase were extracted, if Tolmach counted them.
    pub(crate) fn totals(&self) -> Option<[f64; 2]> {
        let &[given_target, _, given_source, _] = self.scores else { return None };
        self.discount.map(|_| {
            [given_target, given_source]
                .map(|log| (self.count as f64 / f64::from(log).exp()).round())
        })
    }

    /// The links inside the pair, sorted.
    pub fn links(&self) -> Vec<Link> {
        let width = self.target.len().max(1) as u32;
        let set = (0..self.links.len() as u32 * 32)
            .filter(|bit| self.links[*bit as usize / 32] >> (bit % 32) & 1 == 1);
        set.map(|bit| Link { source: bit / width, target: bit % width }).collect()
    }
}

/// The translations of one source phrase, the most frequent first.
#[derive(Clone, Debug, Default)]
pub struct Entries<'a> {
    source: &'a [WordId],
    records: &'a [u32],
    reordering: &'a [f32],
    format: Option<&'a Format>,
    left: usize,
}

impl<'a> Entries<'a> {
    /// The source phrase.
    pub fn source(&self) -> &'a [WordId] {
        self.source
    }

    #[inline]
    fn parse(&mut self) -> Option<Entry<'a>> {
        let format = self.format?;
        let (&[head, row], rest) = self.records.split_first_chunk()?;
        let (count, length) = unpack(head);
        let (scores, rest) = rest.split_at_checked(format.scores as usize)?;
        let (target, rest) = rest.split_at_checked(length)?;
        let (links, rest) = rest.split_at_checked((self.source.len() * length).div_ceil(32))?;
        self.records = rest;
        let width = format.reordering_scores as usize;
        let reordering = self.reordering.get(row as usize * width..)?.get(..width)?;
        let discount =
            format.discounts.as_ref().map(|discounts| discounts.get(count).copied().unwrap_or(0.0));
        Some(Entry {
            target,
            scores: bytemuck::cast_slice(scores),
            discount,
            reordering,
            count,
            links,
        })
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        self.left = self.left.checked_sub(1)?;
        self.parse()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Entries<'_> {}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub sources: u64,
    pub pairs: u64,
    records: Array<u32>,
    /// Most pairs occur once or twice, so few distinct rows serve them all.
    reordering: Array<f32>,
    slots: Array<u64>,
}

impl Segment {
    fn entries<'a>(&'a self, records: &'a [u32], format: &'a Format) -> Option<Entries<'a>> {
        let (&head, rest) = records.split_first()?;
        let (left, length) = unpack(head);
        let (source, records) = rest.split_at_checked(length)?;
        Some(Entries { source, records, reordering: &self.reordering, format: Some(format), left })
    }

    pub fn lookup<'a>(&'a self, source: &[WordId], format: &'a Format) -> Option<Entries<'a>> {
        let hash = hash(source);
        probes(hash, self.slots.len())
            .map(|at| self.slots[at])
            .take_while(|&slot| slot != 0)
            .map(|slot| slot ^ hash << OFFSET_BITS)
            .filter(|offset| offset >> OFFSET_BITS == 0)
            .filter_map(|offset| {
                self.entries(self.records.get((offset as usize).wrapping_sub(1)..)?, format)
            })
            .find(|entries| entries.source == source)
    }

    pub fn iter<'a>(&'a self, format: &'a Format) -> impl Iterator<Item = Entries<'a>> {
        std::iter::successors(self.entries(&self.records, format), |previous| {
            let mut previous = previous.clone();
            previous.by_ref().for_each(drop);
            self.entries(previous.records, format)
        })
    }
}

impl Stored for Segment {
    const KIND: Kind = Kind::new("segment", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(self.sources, self.pairs));
        writer.array(&self.records);
        writer.array(&self.reordering);
        writer.array(&self.slots);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Segment> {
        let (sources, pairs) = reader.value()?;
        Ok(Segment {
            sources,
            pairs,
            records: reader.array()?,
            reordering: reader.array()?,
            slots: reader.array()?,
        })
    }
}

/// An entry to be stored, less its target words. Its scores are not yet discounted.
pub(crate) struct NewEntry<'a> {
    pub count: usize,
    pub scores: &'a [f32],
    pub reordering_row: u32,
    pub links: &'a [u32],
}

/// Records are handed to the spool when there are this many.
const WAITING: usize = 1 << 16;

pub(crate) struct SegmentBuilder {
    budget: Budget,
    spooled: Spool<u32>,
    /// Those that follow the spooled ones.
    records: Vec<u32>,
    reordering: Vec<f32>,
    rows: u32,
    /// The hash and the offset of each source phrase, likewise.
    spooled_sources: Spool<[u64; 2]>,
    sources: Vec<[u64; 2]>,
    pairs: u64,
}

impl SegmentBuilder {
    pub fn new(budget: &Budget) -> Self {
        SegmentBuilder {
            budget: budget.clone(),
            spooled: budget.spool(),
            records: Vec::new(),
            reordering: Vec::new(),
            rows: 0,
            spooled_sources: budget.spool(),
            sources: Vec::new(),
            pairs: 0,
        }
    }

    fn flush(&mut self) -> Result<(), WorkError> {
        self.spooled.push(&self.records)?;
        self.spooled_sources.push(&self.sources)?;
        self.records.clear();
        self.sources.clear();
        Ok(())
    }

    /// Starts a source phrase, and says how many of its entries are to follow.
    #[inline]
    pub fn begin_source(
        &mut self,
        words: impl ExactSizeIterator<Item = WordId>,
        entries: usize,
    ) -> Result<usize, WorkError> {
        if self.records.len() >= WAITING {
            self.flush()?;
        }
        let start = self.records.len();
        self.records.push(pack(entries, words.len()));
        self.records.extend(words);
        self.sources.push([hash(&self.records[start + 1..]), (self.spooled.len() + start) as u64]);
        Ok(entries.min(MOST))
    }

    #[inline]
    pub fn add_entry(&mut self, target: impl ExactSizeIterator<Item = WordId>, entry: &NewEntry) {
        self.records.extend([pack(entry.count, target.len()), entry.reordering_row]);
        self.records.extend(entry.scores.iter().map(|score| score.to_bits()));
        self.records.extend(target);
        self.records.extend(entry.links.iter().copied());
        self.pairs += 1;
    }

    pub fn add_reordering_row(&mut self, scores: &[f32]) -> u32 {
        self.reordering.extend(scores);
        self.rows += 1;
        self.rows - 1
    }

    pub fn finish(mut self) -> Result<Segment, WorkError> {
        self.flush()?;
        let sources = self.spooled_sources.finish()?;
        let mut slots = self.budget.zeroed(sources.len() * 3 / 2 + 1)?;
        for &[hash, offset] in &*sources {
            if let Some(free) = probes(hash, slots.len()).find(|&at| slots[at] == 0) {
                slots[free] = hash << OFFSET_BITS | (offset + 1);
            }
        }
        Ok(Segment {
            sources: sources.len() as u64,
            pairs: self.pairs,
            records: self.spooled.finish()?.into(),
            reordering: self.reordering.into(),
            slots: slots.into(),
        })
    }
}
