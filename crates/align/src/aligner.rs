//! A trained aligner: it links, scores and looks up, and is kept as a table file.

use std::cell::RefCell;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use tolmach_corpus::{Bitext, Text, Vocabulary, WordId};
use tolmach_ibm1::{Direction, MAX_LENGTH, Matrix};
use tolmach_store::{
    Executor, Kind, Reader, RowSpool, Rows, Shard, Stored, WorkError, Writer, in_memory, in_order,
};

use crate::backoff::{Backoff, LinkCount, Scratch};
use crate::classic::Classic;
use crate::corpus::{Corpus, jobs, pairs_of};
use crate::forms::{Forms, Sides, Word};
use crate::posterior::Posteriors;
use crate::trellis::Trellis;
use crate::{Alignment, Link, Method, Settings, Symmetrization};

#[derive(Clone, Debug)]
pub(crate) enum Model {
    Backoff(Box<Backoff>),
    Classic(Box<Classic>),
}

/// A trained word aligner. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct Aligner {
    pub(crate) model: Model,
    /// How its two directions are combined.
    pub symmetrize: Symmetrization,
}

/// What an aligner makes of one pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aligned {
    /// The links in order, each with its probability.
    pub links: Vec<(Link, f32)>,
    /// How much likelier each side is given the other than on its own: the natural log of that
    /// ratio, for each word. Translations mostly score above 0, and unrelated sentences below.
    /// `None` if the pair cannot be aligned.
    pub score: Option<f32>,
}

impl Aligned {
    /// For each of the `target_words`, its likeliest source position from 1, or 0 if it has no link.
    pub fn vector(&self, target_words: usize) -> Vec<u32> {
        let mut best = vec![(0, f32::NEG_INFINITY); target_words];
        for &(link, probability) in &self.links {
            if let Some(best) =
                best.get_mut(link.target as usize).filter(|best| probability > best.1)
            {
                *best = (link.source + 1, probability);
            }
        }
        best.into_iter().map(|(position, _)| position).collect()
    }
}

/// One entry of the word translation table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Translation<'a> {
    /// The word that is translated. `None` is the empty word.
    pub given: Option<&'a str>,
    /// A translation of it.
    pub word: &'a str,
    /// t(word | given).
    pub probability: f32,
}

/// Whether a pair with these numbers of tokens can be aligned: from 1 to [`MAX_LENGTH`] on each side.
pub fn is_alignable(lengths: [usize; 2]) -> bool {
    lengths.iter().all(|length| (1..=MAX_LENGTH).contains(length))
}

/// The buffers of one thread.
#[derive(Default)]
pub(crate) struct Workspace {
    pub words: Sides<Vec<Word>>,
    /// Counts that the model is to do without.
    pub left_out: Vec<LinkCount>,
    pub scratch: Scratch,
    pub matrices: [Matrix; 2],
    pub trellis: Trellis,
}

impl Workspace {
    /// Takes the words of a pair, and says whether it can be aligned.
    pub fn load(&mut self, corpus: &Corpus, vocabularies: &Sides<Vec<Word>>, pair: usize) -> bool {
        for (side, vocabulary) in vocabularies.iter().enumerate() {
            self.load_side(side, corpus.texts[side], corpus.sentences(pair, side), vocabulary);
        }
        self.is_alignable()
    }

    pub fn load_side(
        &mut self,
        side: usize,
        text: &Text,
        sentences: Range<usize>,
        vocabulary: &[Word],
    ) {
        self.words[side].clear();
        for sentence in sentences {
            self.words[side]
                .extend(text.sentence(sentence).iter().map(|&id| vocabulary[id as usize]));
        }
    }

    pub fn is_alignable(&self) -> bool {
        is_alignable(self.words.each_ref().map(Vec::len))
    }

    fn per_word(&self, likelihood: f64) -> f32 {
        (likelihood / (self.words[0].len() + self.words[1].len()) as f64) as f32
    }
}

impl Aligner {
    /// The model that it was trained as.
    pub fn method(&self) -> Method {
        match &self.model {
            Model::Backoff(_) => Method::Backoff,
            Model::Classic(model) => model.method(),
        }
    }

    /// The settings that go on training it as it was trained.
    pub fn settings(&self) -> Settings {
        let settings =
            Settings { method: self.method(), symmetrize: self.symmetrize, ..Settings::default() };
        match &self.model {
            Model::Backoff(model) => Settings { empty: model.empty, ..settings },
            Model::Classic(_) => settings,
        }
    }

    /// The source and target words that it knows. [`Method::Backoff`] keeps them in small letters.
    pub fn vocabularies(&self) -> [&Vocabulary; 2] {
        self.forms().each_ref().map(|forms| &forms.vocabulary)
    }

    /// Whether the two texts are plainly those of its target and its source, in that order.
    pub fn is_reversed(&self, texts: [&Text; 2]) -> bool {
        /// Fewer tokens could be a name that happens to be known on the other side.
        const ENOUGH: usize = 20;
        /// How much likelier each token must be under the other side's frequencies, in natural logs.
        const PLAINLY: f64 = 1.5;
        let is_other = |side: usize| {
            let (text, sample) = (texts[side], texts[side].sentences().flatten().take(1000));
            let likelihood = |side: usize, token: &str| {
                f64::from(self.forms()[side].probability(self.word(side, token).forms[0]).ln())
            };
            let gains: Vec<f64> = sample
                .map(|&id| text.vocabulary().word(id))
                .map(|token| likelihood(1 - side, token) - likelihood(side, token))
                .collect();
            gains.len() >= ENOUGH && gains.iter().sum::<f64>() > PLAINLY * gains.len() as f64
        };
        is_other(0) && is_other(1)
    }

    pub(crate) fn forms(&self) -> &Sides<Forms> {
        match &self.model {
            Model::Backoff(model) => &model.forms[0],
            Model::Classic(model) => &model.forms,
        }
    }

    pub(crate) fn word(&self, side: usize, token: &str) -> Word {
        match &self.model {
            Model::Backoff(model) => model.word(side, token),
            Model::Classic(model) => model.word(side, token),
        }
    }

    /// Fills the workspace's matrices with the ratio of each translation probability to the
    /// generated word's own frequency.
    pub(crate) fn emit(&self, work: &mut Workspace) {
        let words = [&work.words[0][..], &work.words[1]];
        match &self.model {
            Model::Backoff(model) => {
                model.emit(words, &work.left_out, &mut work.scratch, &mut work.matrices)
            }
            Model::Classic(model) => model.emit(words, &mut work.matrices),
        }
    }

    /// After `emit`, the score of the workspace's pair. With `posteriors`, its matrices are left holding them.
    pub(crate) fn expect(&self, work: &mut Workspace, posteriors: bool) -> f32 {
        let of_direction = |(direction, matrix): (usize, &mut Matrix)| match &self.model {
            Model::Backoff(model) => {
                let likelihood =
                    model.forward(direction, &work.words[direction], matrix, &mut work.trellis);
                if posteriors {
                    work.trellis.backward(matrix);
                }
                likelihood
            }
            Model::Classic(model) => model.expect(direction, matrix, &mut work.trellis),
        };
        let likelihood = work.matrices.iter_mut().enumerate().map(of_direction).sum();
        work.per_word(likelihood)
    }

    fn align_loaded(&self, work: &mut Workspace) -> Aligned {
        if !work.is_alignable() {
            return Aligned::default();
        }
        self.emit(work);
        let score = Some(self.expect(work, true));
        let posteriors =
            Posteriors { matrices: &work.matrices, words: &work.words, forms: self.forms() };
        Aligned { links: posteriors.links(self.symmetrize), score }
    }

    /// Links the tokens of one pair. A pair with an empty side, or with more than [`MAX_LENGTH`]
    /// tokens on one, gets no links.
    pub fn align<'a>(
        &self,
        source: impl IntoIterator<Item = &'a str>,
        target: impl IntoIterator<Item = &'a str>,
    ) -> Aligned {
        thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());
        let words = [
            source.into_iter().map(|token| self.word(0, token)).collect(),
            target.into_iter().map(|token| self.word(1, token)).collect(),
        ];
        WORKSPACE.with_borrow_mut(|work| {
            work.words = words;
            self.align_loaded(work)
        })
    }

    /// Aligns the pairs of `bitext` by their indices.
    fn by_index<'a>(
        &'a self,
        bitext: &'a Bitext,
    ) -> impl Fn(&mut Workspace, usize) -> Aligned + Sync + 'a {
        let corpus = Corpus::of_bitext(bitext);
        let vocabularies = corpus.words(|side, token| self.word(side, token));
        move |work, pair| {
            work.load(&corpus, &vocabularies, pair);
            self.align_loaded(work)
        }
    }

    /// What `finish` makes of each pair's index and its result from [`align`](Self::align).
    pub fn align_each<T: Send>(
        &self,
        bitext: &Bitext,
        finish: impl Fn(usize, Aligned) -> T + Sync,
    ) -> Vec<T> {
        let align = self.by_index(bitext);
        (0..bitext.len())
            .into_par_iter()
            .with_max_len(1024)
            .map_init(Workspace::default, |work, pair| finish(pair, align(work, pair)))
            .collect()
    }

    /// The links of every pair.
    pub fn align_all(&self, bitext: &Bitext) -> Alignment {
        in_memory(|_| self.align_all_on(bitext, &Executor::default()))
    }

    /// As [`align_all`](Self::align_all), within a budget or on a cluster.
    pub fn align_all_on(
        &self,
        bitext: &Bitext,
        executor: &Executor,
    ) -> Result<Alignment, WorkError> {
        let link = |shard: Shard| {
            let (align, mut spool) = (self.by_index(bitext), RowSpool::new(&executor.budget));
            let job = |job: usize| {
                let mut work = Workspace::default();
                let links = |pair| align(&mut work, pair).links.into_iter().map(|(link, _)| link);
                Rows::new(pairs_of(job, bitext.len()).map(links))
            };
            in_order(shard.of(jobs(bitext.len())), job, |rows| spool.push(&rows))?;
            spool.finish().map(Alignment)
        };
        let parts = executor.sharded("link", link)?;
        executor.single("merge", || Alignment::concat(&parts, &executor.budget))
    }

    pub(crate) fn each_translation(
        &self,
        direction: usize,
        emit: impl FnMut(Option<WordId>, WordId, f32),
    ) {
        match &self.model {
            Model::Backoff(model) => model.translations(direction, emit),
            Model::Classic(model) => model.translations(direction, emit),
        }
    }

    /// The word translation table from probability `least` up: the empty word first, then the most
    /// frequent words, each with its likeliest translations first.
    pub fn entries(&self, direction: Direction, least: f32) -> Vec<Translation<'_>> {
        self.select(direction, |_, probability| probability >= least)
    }

    /// The [`entries`](Self::entries) of each of some words. One call reads the whole table once.
    pub fn translations(
        &self,
        direction: Direction,
        words: &[&str],
        least: f32,
    ) -> Vec<Vec<Translation<'_>>> {
        let side = direction as usize;
        let ids: Vec<WordId> = words.iter().map(|word| self.word(side, word).forms[0]).collect();
        let wanted: HashSet<WordId> = ids.iter().copied().collect();
        let found = self.select(direction, |given, probability| {
            probability >= least && given.is_some_and(|given| wanted.contains(&given))
        });
        let rows: HashMap<_, _> =
            found.chunk_by(|a, b| a.given == b.given).map(|row| (row[0].given, row)).collect();
        let row = |id: WordId| {
            rows.get(&Some(self.vocabularies()[side].word(id)))
                .map_or(Vec::new(), |row| row.to_vec())
        };
        ids.into_iter().map(row).collect()
    }

    fn select(
        &self,
        direction: Direction,
        keep: impl Fn(Option<WordId>, f32) -> bool,
    ) -> Vec<Translation<'_>> {
        let (side, mut entries) = (direction as usize, Vec::new());
        self.each_translation(side, |given, word, probability| {
            if keep(given, probability) {
                entries.push((given, probability, word));
            }
        });
        entries.par_sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2))
        });
        let vocabularies = self.vocabularies();
        let spell = |(given, probability, word): (Option<WordId>, f32, WordId)| Translation {
            given: given.map(|given| vocabularies[side].word(given)),
            word: vocabularies[1 - side].word(word),
            probability,
        };
        entries.into_iter().map(spell).collect()
    }
}

impl Stored for Aligner {
    const KIND: Kind = Kind::new("aligner", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(self.symmetrize, self.method()));
        match &self.model {
            Model::Backoff(model) => model.write(writer),
            Model::Classic(model) => model.write(writer),
        }
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (symmetrize, method) = reader.value()?;
        let model = match method {
            Method::Backoff => Model::Backoff(Backoff::read(reader)?.into()),
            _ => Model::Classic(Classic::read(reader)?.into()),
        };
        Ok(Aligner { model, symmetrize })
    }
}
