use std::sync::Arc;

use tolmach_corpus::{Vocabulary, WordId};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::segment::{Format, Segment};
use crate::{Entries, Reordering};

/// Source phrases and their scored translations. Cloning it copies no entry.
#[derive(Clone, Debug)]
pub struct PhraseTable {
    source_words: Vocabulary,
    target_words: Vocabulary,
    format: Format,
    /// The lowest first word of each segment's phrases.
    first_words: Arc<[WordId]>,
    segments: Arc<[Segment]>,
}

impl PhraseTable {
    pub(crate) fn new(
        [source_words, target_words]: [Vocabulary; 2],
        format: Format,
        first_words: Vec<WordId>,
        segments: Vec<Segment>,
    ) -> Self {
        PhraseTable {
            source_words,
            target_words,
            format,
            first_words: first_words.into(),
            segments: segments.into(),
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

    /// A warning, if the table was built from too few rare pairs to estimate its discounts.
    pub fn describe_fallback(&self) -> Option<&'static str> {
        self.format.guessed_discounts.then_some("the corpus is too small or repetitive for Good-Turing; the phrases' discounts are a guess")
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
        self.segments.iter().map(|segment| segment.pairs).sum()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of distinct source phrases.
    pub fn sources(&self) -> u64 {
        self.segments.iter().map(|segment| segment.sources).sum()
    }

    /// The translations of a phrase, which may be none.
    pub fn lookup(&self, source: &[WordId]) -> Entries<'_> {
        let find = || {
            let first = source.first()?;
            let segment = self.first_words.partition_point(|word| word <= first).checked_sub(1)?;
            self.segments[segment].lookup(source, &self.format)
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
        self.segments.iter().flat_map(|segment| segment.iter(&self.format))
    }
}

impl Stored for PhraseTable {
    const KIND: Kind = Kind::new("phrases", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.format, &self.first_words[..]));
        self.source_words.write(writer);
        self.target_words.write(writer);
        self.segments.iter().for_each(|segment| segment.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (format, first_words): (Format, Vec<WordId>) = reader.value()?;
        let (source_words, target_words) = (Vocabulary::read(reader)?, Vocabulary::read(reader)?);
        let segments =
            first_words.iter().map(|_| Segment::read(reader)).collect::<Result<_, _>>()?;
        Ok(PhraseTable::new([source_words, target_words], format, first_words, segments))
    }
}
