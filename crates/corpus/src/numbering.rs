//! Words to ids, on every thread, with the most frequent word first.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;
use tolmach_store::{Budget, Buffer, WorkError, in_order};

use crate::{END, Vocabulary, WordId};

/// Numbers strings in the order in which they first come.
#[derive(Default)]
struct Interner {
    hasher: DefaultHashBuilder,
    ids: HashTable<WordId>,
    text: String,
    spans: Vec<Range<usize>>,
    counts: Vec<u64>,
}

impl Interner {
    fn word(&self, id: usize) -> &str {
        &self.text[self.spans[id].clone()]
    }

    #[inline]
    fn add(&mut self, word: &str, count: u64) -> WordId {
        let Interner { hasher, ids, text, spans, counts } = self;
        let bytes = |id: &WordId| &text.as_bytes()[spans[*id as usize].clone()];
        let hash = hasher.hash_one(word.as_bytes());
        let entry =
            ids.entry(hash, |id| bytes(id) == word.as_bytes(), |id| hasher.hash_one(bytes(id)));
        let id = *entry.or_insert(spans.len() as WordId).get();
        if id as usize == spans.len() {
            spans.push(text.len()..text.len() + word.len());
            text.push_str(word);
            counts.push(0);
        }
        counts[id as usize] += count;
        id
    }
}

/// The sentences of one job, with ids of its own.
#[derive(Default)]
pub(crate) struct Sentences {
    interner: Interner,
    words: Vec<WordId>,
}

impl Sentences {
    #[inline]
    pub fn push(&mut self, word: &str) {
        self.words.push(self.interner.add(word, 1));
    }

    pub fn end(&mut self) {
        self.words.push(END);
    }
}

/// The vocabulary and the ids of the sentences that `job` gives for each number below `jobs`.
pub(crate) fn number(
    jobs: usize,
    budget: &Budget,
    job: impl Fn(usize, &mut Sentences) + Sync,
) -> Result<(Vocabulary, Buffer<WordId>), WorkError> {
    let renumber = |words: &mut [WordId], ids: &[WordId]| {
        words.iter_mut().for_each(|word| *word = ids.get(*word as usize).copied().unwrap_or(END));
    };
    let (mut all, mut spool) = (Interner::default(), budget.spool());
    let fill = |index: usize| {
        let mut sentences = Sentences::default();
        job(index, &mut sentences);
        sentences
    };
    in_order(0..jobs, fill, |Sentences { interner: own, mut words }| {
        let merged: Vec<WordId> =
            (0..own.spans.len()).map(|id| all.add(own.word(id), own.counts[id])).collect();
        renumber(&mut words, &merged);
        spool.push(&words)
    })?;

    let mut by_frequency: Vec<usize> = (0..all.spans.len()).collect();
    by_frequency.sort_by_key(|&id| Reverse(all.counts[id]));
    let mut ranks = vec![0; by_frequency.len()];
    (0..).zip(&by_frequency).for_each(|(rank, &id)| ranks[id] = rank);
    let mut words = spool.finish()?;
    words.par_chunks_mut(1 << 16).for_each(|words| renumber(words, &ranks));
    Ok((Vocabulary::new(by_frequency.iter().map(|&id| all.word(id))), words))
}
