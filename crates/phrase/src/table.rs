use std::sync::Arc;

use tolmach_corpus::{Bitext, Vocabulary, WordId};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::Entries;
use crate::shard::Shard;

/// Counts below this may be discounted.
pub(crate) const DISCOUNTED: usize = 10;

/// Source phrases and their scored translations. Cloning it copies no entry.
#[derive(Clone, Debug)]
pub struct PhraseTable {
    source_words: Vocabulary,
    target_words: Vocabulary,
    max_length: usize,
    /// For each low count, the log of its discount. It is added when an entry is read, since it is
    /// known only after every entry has been written.
    discounts: [f32; DISCOUNTED],
    pub(crate) guessed_discounts: bool,
    /// The lowest first word of each shard's phrases.
    first_words: Arc<[WordId]>,
    shards: Arc<[Shard]>,
}

impl PhraseTable {
    pub(crate) fn new(
        bitext: &Bitext,
        max_length: usize,
        discounts: [f32; DISCOUNTED],
        first_words: Vec<WordId>,
        shards: Vec<Shard>,
    ) -> Self {
        let (source_words, target_words) =
            (bitext.source().vocabulary().clone(), bitext.target().vocabulary().clone());
        PhraseTable {
            source_words,
            target_words,
            max_length,
            discounts,
            guessed_discounts: false,
            first_words: first_words.into(),
            shards: shards.into(),
        }
    }

    /// A warning, if the table was just built from too few rare pairs to estimate its discounts.
    pub fn describe_fallback(&self) -> Option<&'static str> {
        self.guessed_discounts.then_some("the corpus is too small or repetitive for Good-Turing; the phrases' discounts are a guess")
    }

    /// The ids of source words.
    pub fn source_words(&self) -> &Vocabulary {
        &self.source_words
    }

    /// The ids of target words.
    pub fn target_words(&self) -> &Vocabulary {
        &self.target_words
    }

    /// No source phrase is longer than this.
    pub fn max_length(&self) -> usize {
        self.max_length
    }

    /// The number of phrase pairs.
    pub fn len(&self) -> u64 {
        self.shards.iter().map(|shard| shard.pairs).sum()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of distinct source phrases.
    pub fn sources(&self) -> u64 {
        self.shards.iter().map(|shard| shard.sources).sum()
    }

    /// The translations of a phrase, which may be none.
    pub fn lookup(&self, source: &[WordId]) -> Entries<'_> {
        let find = || {
            let first = source.first()?;
            let shard = self.first_words.partition_point(|word| word <= first).checked_sub(1)?;
            self.shards[shard].lookup(source, &self.discounts)
        };
        find().unwrap_or_default()
    }

    /// As [`lookup`](Self::lookup), by spelling.
    pub fn lookup_words<'a>(&self, source: impl IntoIterator<Item = &'a str>) -> Entries<'_> {
        let ids: Option<Vec<WordId>> =
            source.into_iter().map(|word| self.source_words.id(word)).collect();
        self.lookup(&ids.unwrap_or_default())
    }

    /// The entries of every source phrase.
    pub fn iter(&self) -> impl Iterator<Item = Entries<'_>> {
        self.shards.iter().flat_map(|shard| shard.iter(&self.discounts))
    }
}

impl Stored for PhraseTable {
    const KIND: Kind = Kind::new("phrases", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(self.max_length as u8, self.discounts, &self.first_words[..]));
        self.source_words.write(writer);
        self.target_words.write(writer);
        self.shards.iter().for_each(|shard| shard.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (max_length, discounts, first_words): (u8, _, Vec<WordId>) = reader.value()?;
        let (source_words, target_words) = (Vocabulary::read(reader)?, Vocabulary::read(reader)?);
        let shards = first_words.iter().map(|_| Shard::read(reader)).collect::<Result<_, _>>()?;
        Ok(PhraseTable {
            source_words,
            target_words,
            max_length: max_length.into(),
            discounts,
            guessed_discounts: false,
            first_words: first_words.into(),
            shards,
        })
    }
}
