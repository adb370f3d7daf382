use std::sync::Arc;

use tolmach_corpus::{Vocabulary, WordId};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::shard::{Format, Shard};
use crate::{Entries, Reordering};

/// Source phrases and their scored translations. Cloning it copies no entry.
#[derive(Clone, Debug)]
pub struct PhraseTable {
    source_words: Vocabulary,
    target_words: Vocabulary,
    format: Format,
    pub(crate) guessed_discounts: bool,
    /// The lowest first word of each shard's phrases.
    first_words: Arc<[WordId]>,
    shards: Arc<[Shard]>,
}

impl PhraseTable {
    pub(crate) fn new(
        [source_words, target_words]: [Vocabulary; 2],
        format: Format,
        first_words: Vec<WordId>,
        shards: Vec<Shard>,
    ) -> Self {
        PhraseTable {
            source_words,
            target_words,
            format,
            guessed_discounts: false,
            first_words: first_words.into(),
            shards: shards.into(),
        }
    }

    /// The number of scores of each pair.
    pub fn scores(&self) -> usize {
        self.format.scores as usize
    }

    /// The reordering models whose scores each pair has.
    pub fn reordering(&self) -> &[Reordering] {
        &self.format.models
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
        self.format.max_length.into()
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
            self.shards[shard].lookup(source, &self.format)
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
        self.shards.iter().flat_map(|shard| shard.iter(&self.format))
    }
}

impl Stored for PhraseTable {
    const KIND: Kind = Kind::new("phrases", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.format, &self.first_words[..]));
        self.source_words.write(writer);
        self.target_words.write(writer);
        self.shards.iter().for_each(|shard| shard.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (format, first_words): (Format, Vec<WordId>) = reader.value()?;
        let (source_words, target_words) = (Vocabulary::read(reader)?, Vocabulary::read(reader)?);
        let shards = first_words.iter().map(|_| Shard::read(reader)).collect::<Result<_, _>>()?;
        Ok(PhraseTable::new([source_words, target_words], format, first_words, shards))
    }
}
