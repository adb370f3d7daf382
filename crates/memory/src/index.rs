//! The words of each source, and the sources of each word.

use hashbrown::HashMap;
use rayon::prelude::*;

/// So many units are tokenised at once.
const BATCH: usize = 1 << 14;
/// The id of a word that no source has.
pub(crate) const UNKNOWN: u32 = u32::MAX;

/// A bit for each word. A bit that only one of two segments has is a word that the other lacks.
pub(crate) fn signature(ids: &[u32]) -> u128 {
    ids.iter()
        .filter(|&&id| id != UNKNOWN)
        .fold(0, |bits, id| bits | 1 << (id.wrapping_mul(0x9E37_79B1) >> 25))
}

#[derive(Default)]
pub(crate) struct Index {
    vocabulary: HashMap<String, u32>,
    /// For each word, each unit that has it, with that unit's length.
    postings: Vec<Vec<[u32; 2]>>,
    pub signatures: Vec<u128>,
    ids: Vec<u32>,
    ends: Vec<usize>,
}

impl Index {
    pub fn new<T: Sync>(units: &[T], words: impl Fn(&T) -> Vec<String> + Sync) -> Index {
        let mut index = Index::default();
        for batch in units.chunks(BATCH) {
            // Most words are known, and are looked up on every thread.
            let look_up = |unit: &T| {
                Some(words(unit))
                    .map(|own| (index.ids(&own), own))
                    .map(|(ids, own)| if ids.contains(&UNKNOWN) { Err(own) } else { Ok(ids) })
            };
            for found in batch.par_iter().filter_map(look_up).collect::<Vec<_>>() {
                match found {
                    Ok(ids) => index.push(&ids),
                    Err(words) => index.add(&words),
                }
            }
        }
        index
    }

    pub fn add(&mut self, words: &[String]) {
        let mut number = |word: &String| {
            let next = self.vocabulary.len() as u32;
            *self.vocabulary.entry_ref(word.as_str()).or_insert(next)
        };
        let ids = Vec::from_iter(words.iter().map(&mut number));
        self.postings.resize_with(self.vocabulary.len(), Vec::new);
        self.push(&ids);
    }

    fn push(&mut self, ids: &[u32]) {
        let posting = [self.ends.len() as u32, ids.len() as u32];
        for &id in ids {
            let own = &mut self.postings[id as usize];
            own.extend((own.last() != Some(&posting)).then_some(posting));
        }
        self.signatures.push(signature(ids));
        self.ids.extend(ids);
        self.ends.push(self.ids.len());
    }

    pub fn ids(&self, words: &[String]) -> Vec<u32> {
        words
            .iter()
            .map(|word| self.vocabulary.get(word.as_str()).copied().unwrap_or(UNKNOWN))
            .collect()
    }

    pub fn postings(&self, id: u32) -> &[[u32; 2]] {
        self.postings.get(id as usize).map_or(&[], |own| own)
    }

    pub fn source(&self, unit: u32) -> &[u32] {
        let unit = unit as usize;
        &self.ids[unit.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[unit]]
    }
}
