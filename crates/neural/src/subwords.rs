//! Subwords by byte-pair encoding (Sennrich et al. 2016). They are built from bytes, so every text has some.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use tolmach_store::{Array, Kind, Reader, Rows, Stored, Writer};

/// A pair that is rarer than this is not worth a subword, whose embedding could not be learnt.
const FEWEST: i64 = 8;
const BYTES: usize = 256;
/// A longer word is encoded a piece at a time, so that time is linear in its length.
const LONGEST: usize = 128;

/// A way to spell any text with a fixed set of pieces. A word's first piece begins with a space.
#[derive(Clone, Debug)]
pub struct Subwords {
    /// The bytes of each. The first 256 are the bytes themselves, and the rest are in the order that they were learnt in.
    pieces: Rows<u8>,
    /// Two subwords and the one that they make, sorted.
    merges: Array<[u32; 3]>,
    /// The two that each was made of, from number 256 on.
    parts: Array<[u32; 2]>,
}

fn bytes_of(word: &str) -> impl Iterator<Item = u32> {
    b" ".iter().chain(word.as_bytes()).map(|&byte| byte.into())
}

fn merge(symbols: &mut Vec<u32>, pair: [u32; 2], merged: u32) {
    symbols.dedup_by(|second, first| {
        let is_pair = [*first, *second] == pair;
        if is_pair {
            *first = merged;
        }
        is_pair
    });
}

impl Subwords {
    /// At most `size` subwords for these words, each with its count.
    pub fn learn<'a>(counts: impl IntoIterator<Item = (&'a str, u32)>, size: usize) -> Subwords {
        let counted = counts.into_iter().filter(|(word, _)| word.len() < LONGEST);
        let mut words = Vec::from_iter(
            counted.map(|(word, count)| (Vec::from_iter(bytes_of(word)), i64::from(count))),
        );
        // The count of each pair, and the words that have had it.
        let mut pairs: HashMap<[u32; 2], (i64, Vec<usize>)> = HashMap::new();
        for (index, (symbols, count)) in words.iter().enumerate() {
            for &pair in symbols.array_windows() {
                let own = pairs.entry(pair).or_default();
                own.0 += count;
                own.1.push(index);
            }
        }
        let mut waiting =
            BinaryHeap::from_iter(pairs.iter().map(|(&pair, own)| (own.0, Reverse(pair))));
        let (mut pieces, mut merges) =
            (Vec::from_iter((0..=u8::MAX).map(|byte| vec![byte])), Vec::new());
        while let Some((count, Reverse(pair))) =
            waiting.pop().filter(|top| top.0 >= FEWEST && pieces.len() < size)
        {
            // Counts only fall once a pair is there, so a stale one is put back at its present count.
            if pairs[&pair].0 != count {
                waiting.push((pairs[&pair].0, Reverse(pair)));
                continue;
            }
            let (merged, mut new_pairs) = (pieces.len() as u32, Vec::new());
            pieces.push(pair.iter().flat_map(|&part| pieces[part as usize].clone()).collect());
            merges.push([pair[0], pair[1], merged]);
            let mut places = std::mem::take(&mut pairs.entry(pair).or_default().1);
            places.dedup();
            for index in places {
                let (symbols, count) = &mut words[index];
                symbols.array_windows().for_each(|&old| pairs.entry(old).or_default().0 -= *count);
                merge(symbols, pair, merged);
                for &new in symbols.array_windows() {
                    let own = pairs.entry(new).or_default();
                    own.0 += *count;
                    if new.contains(&merged) {
                        new_pairs.extend(own.1.is_empty().then_some(new));
                        own.1.push(index);
                    }
                }
            }
            waiting.extend(new_pairs.into_iter().map(|new| (pairs[&new].0, Reverse(new))));
        }
        let parts = Vec::from_iter(merges.iter().map(|&[first, second, _]| [first, second])).into();
        merges.sort_unstable();
        Subwords { pieces: Rows::new(pieces), merges: merges.into(), parts }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        BYTES + self.merges.len()
    }

    /// The bytes of one.
    pub fn piece(&self, subword: u32) -> &[u8] {
        self.pieces.row(subword as usize)
    }

    /// The two earlier subwords that one was made of, unless it is a byte.
    pub(crate) fn parts(&self, subword: u32) -> Option<[u32; 2]> {
        self.parts
            .get((subword as usize).checked_sub(BYTES)?)
            .copied()
            .filter(|parts| parts.iter().all(|&part| part < subword))
    }

    fn merged(&self, pair: [u32; 2]) -> Option<u32> {
        let at =
            self.merges.binary_search_by_key(&pair, |&[first, second, _]| [first, second]).ok()?;
        Some(self.merges[at][2])
    }

    /// The subwords of a word, whose pieces join to a space and that word.
    pub fn encode(&self, word: &str) -> Vec<u32> {
        let encode = |bytes: &[u32]| {
            let mut symbols = bytes.to_vec();
            let earliest = |symbols: &[u32]| {
                symbols.array_windows().filter_map(|&pair| Some((self.merged(pair)?, pair))).min()
            };
            while let Some((merged, pair)) = earliest(&symbols) {
                merge(&mut symbols, pair, merged);
            }
            symbols
        };
        Vec::from_iter(bytes_of(word)).chunks(LONGEST).flat_map(encode).collect()
    }
}

impl Stored for Subwords {
    const KIND: Kind = Kind::new("subwords", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.pieces.write(writer);
        writer.array(&self.merges);
        writer.array(&self.parts);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Subwords {
            pieces: Stored::read(reader)?,
            merges: reader.array()?,
            parts: reader.array()?,
        })
    }
}
