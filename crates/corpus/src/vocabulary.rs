use std::borrow::Cow;

use hashbrown::HashMap;
use tolmach_store::{Array, Kind, Reader, Stored, Writer, prefetch};
use xxhash_rust::xxh3::xxh3_64;

use crate::WordId;

const FREE: WordId = WordId::MAX;
/// The bytes of the longest word that its signature spells out.
const SHORT: usize = 15;

/// A short word's bytes and length, which no other word shares, or else a hash of the word.
type Signature = [u64; 2];

const IS_SPACE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_whitespace();
        byte += 1;
    }
    table
};

/// Words and their ids, both ways, in flat arrays. No string is reserved.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The words that are too long for their signatures.
    bytes: Array<u8>,
    /// Where each word starts in `bytes`, and where the last ends.
    starts: Array<u64>,
    signatures: Array<Signature>,
    /// An open-addressed hash table of ids.
    slots: Array<WordId>,
}

impl Vocabulary {
    /// Numbers distinct `words` from 0, in order.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut bytes, mut starts, mut signatures) = (Vec::new(), vec![0], Vec::new());
        for word in words {
            if word.len() > SHORT {
                bytes.extend_from_slice(word.as_bytes());
            }
            starts.push(bytes.len() as u64);
            signatures.push(signature(word.as_bytes(), word.len()));
        }
        let mut slots = vec![FREE; (signatures.len() * 2).next_power_of_two()];
        for (id, &signature) in signatures.iter().enumerate() {
            if let Some(slot) = probes(signature, slots.len()).find(|&slot| slots[slot] == FREE) {
                slots[slot] = id as WordId;
            }
        }
        Vocabulary {
            bytes: bytes.into(),
            starts: starts.into(),
            signatures: signatures.into(),
            slots: slots.into(),
        }
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Whether there is no word.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id of `word`, which is below [`len`](Self::len).
    #[inline]
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.find(word.as_bytes(), signature(word.as_bytes(), word.len()))
    }

    /// The id of each word. The cache misses of the look-ups overlap.
    #[inline]
    pub fn ids<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Option<WordId>> {
        self.find_all(
            words
                .into_iter()
                .map(|word| (word.as_bytes(), signature(word.as_bytes(), word.len())))
                .collect(),
        )
    }

    /// As [`ids`](Self::ids) for the words of `line`, split at ASCII white space, and faster.
    #[inline]
    pub fn ids_of_line(&self, line: &str) -> impl Iterator<Item = Option<WordId>> {
        // Where each word starts and ends, found with no branch that depends on the text.
        let bytes = line.as_bytes();
        let (mut edges, mut count, mut was_space) = (vec![0; bytes.len() + 1], 0, true);
        for (at, &byte) in bytes.iter().enumerate() {
            let is_space = IS_SPACE[usize::from(byte)];
            edges[count] = at;
            count += usize::from(is_space != was_space);
            was_space = is_space;
        }
        edges[count] = bytes.len();
        let sign = |&[start, end]: &[usize; 2]| {
            (&bytes[start..end], signature(&bytes[start..], end - start))
        };
        self.find_all(edges[..=count].as_chunks().0.iter().map(sign).collect())
    }

    #[inline(always)]
    fn find_all(&self, words: Vec<(&[u8], Signature)>) -> impl Iterator<Item = Option<WordId>> {
        for &(_, signature) in &words {
            prefetch(&self.slots, probes(signature, self.slots.len()).next().unwrap_or(0));
        }
        words.into_iter().map(|(word, signature)| self.find(word, signature))
    }

    #[inline(always)]
    fn find(&self, word: &[u8], signature: Signature) -> Option<WordId> {
        for slot in probes(signature, self.slots.len()) {
            // A free slot has no signature.
            let id = self.slots[slot];
            if *self.signatures.get(id as usize)? == signature
                && (word.len() <= SHORT || self.bytes_of(id) == Some(word))
            {
                return Some(id);
            }
        }
        None
    }

    /// The word with this id, or the empty string if there is none.
    #[inline]
    pub fn word(&self, id: WordId) -> &str {
        self.bytes_of(id).and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or("")
    }

    /// The words, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as WordId).map(|id| self.word(id))
    }

    #[inline]
    fn bytes_of(&self, id: WordId) -> Option<&[u8]> {
        let (&length, short) =
            bytemuck::bytes_of(self.signatures.get(id as usize)?).split_last()?;
        if let Some(word) = short.get(..length.into()) {
            return Some(word);
        }
        let &[start, end] = self.starts.get(id as usize..)?.first_chunk()?;
        self.bytes.get(start as usize..end as usize)
    }
}

/// The signature of the first `length` bytes of `text`.
#[inline(always)]
fn signature(text: &[u8], length: usize) -> Signature {
    if length > SHORT {
        return [xxh3_64(&text[..length]), u64::MAX];
    }
    let bytes = text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; SHORT + 1];
        padded[..text.len()].copy_from_slice(text);
        padded
    });
    let word = u128::from_le_bytes(bytes) & ((1 << (8 * length)) - 1);
    [word as u64, (word >> 64) as u64 | (length as u64) << 56]
}

/// Each slot at most once, so that a damaged table cannot make a look-up endless.
#[inline(always)]
fn probes([low, high]: Signature, slots: usize) -> impl Iterator<Item = usize> {
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
    let home = (low.wrapping_mul(MIXER).rotate_left(32) ^ high)
        .wrapping_mul(MIXER)
        .rotate_left(slots.trailing_zeros());
    (0..slots).map(move |step| (home as usize).wrapping_add(step) & (slots - 1))
}

impl Stored for Vocabulary {
    const KIND: Kind = Kind::new("vocabulary", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.bytes);
        writer.array(&self.starts);
        writer.array(&self.signatures);
        writer.array(&self.slots);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let vocabulary = Vocabulary {
            bytes: reader.array()?,
            starts: reader.array()?,
            signatures: reader.array()?,
            slots: reader.array()?,
        };
        if vocabulary.signatures.len() != vocabulary.len() {
            return Err(reader.damaged("the parts of its vocabulary differ in length"));
        }
        Ok(vocabulary)
    }
}

/// Numbers words in the order in which they first come.
#[derive(Debug, Default)]
pub struct Numbering<'a>(HashMap<Cow<'a, str>, WordId>);

impl<'a> Numbering<'a> {
    /// One with room for so many words.
    pub fn with_capacity(words: usize) -> Self {
        Numbering(HashMap::with_capacity(words))
    }

    /// The number of a word, which is the next one if the word is new.
    pub fn number(&mut self, word: impl Into<Cow<'a, str>>) -> WordId {
        let new = self.0.len() as WordId;
        *self.0.entry(word.into()).or_insert(new)
    }

    /// The words so far, with their numbers as their ids.
    pub fn finish(&self) -> Vocabulary {
        let mut words = vec![""; self.0.len()];
        self.0.iter().for_each(|(word, &number)| words[number as usize] = word);
        Vocabulary::new(words)
    }
}
