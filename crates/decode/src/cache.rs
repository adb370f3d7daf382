//! What sentences, and rounds of tuning, can share. It changes no result.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;
use tolmach_joint::Joint;
use tolmach_phrase::Entries;

use crate::options::{Options, Unranked};
use crate::{Decoder, Tables};

/// Source phrases with fewer entries than this are rare, and quick to rank again.
const WORTH_CACHING: usize = 8;
/// A cache is full when it has this many choices, which take about 100 MB.
const MOST_CACHED: usize = 400_000;
/// With more entries than this, as in an unpruned table, it is faster to score only the promising ones.
const MOST_REMEMBERED: usize = 128;

/// Values by the ids of their source phrase, and how many choices they have in all.
type Values<T> = (HashMap<Vec<u32>, Arc<T>>, usize);

struct Cache<T>(RwLock<Values<T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(RwLock::default())
    }
}

impl<T> Cache<T> {
    fn get(&self, ids: &[u32]) -> Option<Arc<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).0.get(ids).cloned()
    }

    fn is_full(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).1 > MOST_CACHED
    }

    fn insert(&self, ids: &[u32], value: &Arc<T>, choices: usize) {
        let (values, size) = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        *size += choices;
        values.insert(ids.to_vec(), value.clone());
    }

    fn clear(&self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Default::default();
    }
}

pub(crate) struct OptionCache {
    /// For each table's target words, in each language model in turn: one more than the id, or 0 until needed.
    lm_ids: Vec<Vec<AtomicU32>>,
    /// Under the present weights.
    ranked: Cache<Options>,
    /// For any weights, if the decoder is to remember them.
    unranked: Option<Cache<Unranked>>,
}

/// How many models have an id of their own for a word.
#[inline]
fn id_count(tables: &Tables) -> usize {
    tables.lms.len() + tables.class_lms.len() + usize::from(tables.joint.is_some())
}

impl OptionCache {
    pub fn new(tables: &Tables) -> Self {
        OptionCache {
            lm_ids: tables
                .phrases
                .iter()
                .map(|table| bytemuck::zeroed_vec(table.target_words().len() * id_count(tables)))
                .collect(),
            ranked: Cache::default(),
            unranked: None,
        }
    }

    pub fn remember(&mut self) {
        self.unranked.get_or_insert_default();
    }

    pub fn forget_ranks(&mut self) {
        self.ranked.clear();
    }
}

impl Decoder {
    /// One of the ids of a table's target word, which `find` gives the first time.
    #[inline]
    fn remembered_id(
        &self,
        table: u32,
        id: u32,
        column: usize,
        find: impl FnOnce(&str) -> u32,
    ) -> u32 {
        let place = id as usize * id_count(&self.tables) + column;
        let Some(known) = self.cache.lm_ids[table as usize].get(place) else { return find("") };
        known.load(Relaxed).checked_sub(1).unwrap_or_else(|| {
            let found = find(self.tables.phrases[table as usize].target_words().word(id));
            known.store(found.wrapping_add(1), Relaxed);
            found
        })
    }

    /// The id of a table's target word in the first language model, or for an `lm` from 1 in a further one.
    #[inline]
    pub(crate) fn lm_id(&self, table: u32, id: u32, lm: usize) -> u32 {
        let further = &self.layout.further_lms;
        self.remembered_id(table, id, lm, |word| {
            if lm == 0 { self.lm().id(word) } else { further[lm - 1].id(word) }
        })
    }

    #[inline]
    pub(crate) fn joint_id(&self, joint: &Joint, table: u32, id: u32) -> u16 {
        self.remembered_id(table, id, id_count(&self.tables) - 1, |word| joint.id(word).into())
            as u16
    }

    /// The options of a source phrase, if a table has it. `ids` holds its ids in each table in turn.
    pub(crate) fn options(&self, ids: &[u32]) -> Option<Arc<Options>> {
        let OptionCache { ranked, unranked, .. } = &self.cache;
        if let Some(cached) = ranked.get(ids) {
            return Some(cached);
        }
        let (options, entries) = match unranked.as_ref().and_then(|cache| cache.get(ids)) {
            Some(all) => (all.rank(self), all.len()),
            None => self.look_up(ids)?,
        };
        if options.choices.is_empty() {
            return None;
        }
        let options = Arc::new(options);
        if entries >= WORTH_CACHING {
            if ranked.is_full() {
                ranked.clear();
            }
            ranked.insert(ids, &options, options.choices.len());
        }
        Some(options)
    }

    /// Also gives the number of entries that the options were chosen from.
    fn look_up(&self, ids: &[u32]) -> Option<(Options, usize)> {
        let tables = &self.tables.phrases;
        let found: Vec<(usize, Entries)> = tables
            .iter()
            .zip(ids.chunks(ids.len() / tables.len()))
            .map(|(table, ids)| table.lookup(ids))
            .enumerate()
            .filter(|(_, entries)| entries.len() > 0)
            .collect();
        if found.is_empty() {
            return None;
        }
        let count = found.iter().map(|(_, entries)| entries.len()).sum();
        let Some(cache) = self
            .cache
            .unranked
            .as_ref()
            .filter(|cache| count <= MOST_REMEMBERED && !cache.is_full())
        else {
            return Some((Options::best(self, found), count));
        };
        let all = Arc::new(Unranked::new(self, found));
        cache.insert(ids, &all, count);
        Some((all.rank(self), count))
    }
}
