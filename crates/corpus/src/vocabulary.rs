use tolmach_store::{Array, Kind, Reader, Stored, Writer};
use xxhash_rust::xxh3::xxh3_64;

use crate::WordId;

const FREE: WordId = WordId::MAX;

/// Words and their ids, both ways, in flat arrays. No string is reserved.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    bytes: Array<u8>,
    /// Where each word starts in `bytes`, and where the last ends.
    starts: Array<u64>,
    /// An open-addressed hash table of ids.
    slots: Array<WordId>,
}

impl Vocabulary {
    /// Numbers distinct `words` from 0, in order.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut bytes, mut starts, mut hashes) = (Vec::new(), vec![0], Vec::new());
        for word in words {
            bytes.extend_from_slice(word.as_bytes());
            starts.push(bytes.len() as u64);
            hashes.push(xxh3_64(word.as_bytes()));
        }
        let mut slots = vec![FREE; (hashes.len() * 2).next_power_of_two()];
        for (id, &hash) in hashes.iter().enumerate() {
            if let Some(slot) = probes(hash, slots.len()).find(|&slot| slots[slot] == FREE) {
                slots[slot] = id as WordId;
            }
        }
        Vocabulary { bytes: bytes.into(), starts: starts.into(), slots: slots.into() }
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
        self.find(word, xxh3_64(word.as_bytes()))
    }

    /// The id of each word. The cache misses of the look-ups overlap.
    #[inline]
    pub fn ids<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Option<WordId>> {
        let mut hashed = Vec::with_capacity(64);
        for word in words {
            let hash = xxh3_64(word.as_bytes());
            tolmach_store::prefetch(
                &self.slots,
                probes(hash, self.slots.len()).next().unwrap_or(0),
            );
            hashed.push((word, hash));
        }
        hashed.into_iter().map(|(word, hash)| self.find(word, hash))
    }

    #[inline]
    fn find(&self, word: &str, hash: u64) -> Option<WordId> {
        probes(hash, self.slots.len())
            .map(|slot| self.slots[slot])
            .take_while(|&id| id != FREE)
            .find(|&id| self.bytes_of(id) == Some(word.as_bytes()))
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
        let &[start, end] = self.starts.get(id as usize..)?.first_chunk()?;
        self.bytes.get(start as usize..end as usize)
    }
}

/// Each slot at most once, so that a damaged table cannot make a look-up endless.
fn probes(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (hash as usize).wrapping_add(step) & (slots - 1))
}

impl Stored for Vocabulary {
    const KIND: Kind = Kind::new("vocabulary", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.bytes);
        writer.array(&self.starts);
        writer.array(&self.slots);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Vocabulary { bytes: reader.array()?, starts: reader.array()?, slots: reader.array()? })
    }
}
