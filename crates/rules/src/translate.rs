//! A line's way through a pack: tokens, sentences, their readings, and text.

use std::cell::Cell;
use std::ops::Range;

use hashbrown::HashSet;
use serde::Serialize;
use tolmach_corpus::{
    Term, join_terms, search_pieces, sentence_ends, sentence_pieces, split_tokens,
};

use crate::analysis::{Chart, LONGEST_PARSE, Words};
use crate::choices::{Choices, cheapest_first};
use crate::sentence::{Sentence, Trace};
use crate::sieve::Memory;
use crate::{Pack, Stages};

/// How many readings of a sentence a ranker chooses among, if fewer are wanted.
const RANKED: usize = 16;
/// Different parses often give the same words. This many are tried for each reading that is wanted.
const TRIES: usize = 8;

/// How much of a parse a translation rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// One tree over all the words of each sentence.
    #[default]
    Full,
    /// The phrases that were found, in the source's order.
    Phrases,
    /// Word for word.
    Words,
}

/// Gives some words of the target a score, which is added to the negated cost of their reading.
pub type Ranker<'a> = &'a dyn Fn(&[Word]) -> f32;

/// What is wanted of a line.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The most readings to give. Their words differ.
    pub most: usize,
    /// Whether to take and give tokens between spaces, and leave their case alone.
    pub tokenized: bool,
    /// Whether to fill [`Translation::sentences`].
    pub explain: bool,
    /// Whether to fill [`Translation::links`].
    pub link: bool,
    /// Words whose translation is given. They are taken for nouns or names, and get suffixes as such.
    pub terms: &'a [Term<'a>],
    /// Has a say in which readings are best.
    pub ranker: Option<Ranker<'a>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { most: 1, tokenized: false, explain: false, link: false, terms: &[], ranker: None }
    }
}

/// A word of a translation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// In the case that it has in mid-sentence.
    pub text: String,
    /// The tokens of the line that it translates, unless a rule added it.
    pub source: Option<Range<usize>>,
    /// Whether it was passed through, perhaps with suffixes, for want of a translation.
    pub is_copied: bool,
    /// Whether it begins a sentence or a quotation that the source began with a capital.
    pub takes_capital: bool,
}

/// One reading of a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// The line in the target language.
    pub text: String,
    /// That of its worst sentence.
    pub level: Level,
    /// The sum of the costs of the rules and senses that it used.
    pub cost: i64,
    /// What the [`Ranker`] gave it.
    pub ranking: f32,
    /// Its words.
    pub words: Vec<Word>,
    /// The bytes of some words of the line and of a word of the text that translates them, if that was asked for.
    pub links: Vec<[Range<usize>; 2]>,
    /// How each sentence was translated, if that was asked for.
    pub sentences: Vec<Stages>,
}

impl Translation {
    /// The higher, the better.
    pub fn score(&self) -> f32 {
        self.ranking - self.cost as f32
    }

    fn followed_by(&self, next: &Translation, _: usize) -> Translation {
        Translation {
            text: String::new(),
            links: Vec::new(),
            level: self.level.max(next.level),
            cost: self.cost + next.cost,
            ranking: self.ranking + next.ranking,
            words: [&self.words[..], &next.words].concat(),
            sentences: [&self.sentences[..], &next.sentences].concat(),
        }
    }
}

thread_local! {
    static WORKSPACE: Cell<(Chart, Memory)> = Cell::default();
}

impl Pack {
    /// The best translation of a line.
    pub fn translate(&self, line: &str) -> String {
        self.readings(line, &Options::default()).swap_remove(0).text
    }

    /// The readings of a line, the best first. There is always at least one.
    pub fn readings(&self, line: &str, options: &Options) -> Vec<Translation> {
        let lexicon = &self.0.rules.lexicon;
        let mut tokens = match options.tokenized {
            true => split_tokens(line).collect(),
            false => lexicon.tokenizer.tokenize(line),
        };
        let terms = join_terms(&mut tokens, options.terms);
        let words = Words::new(lexicon, &self.0.vocabulary, tokens, &terms, !options.tokenized);

        let pieces = sentence_pieces(&words.tokens, LONGEST_PARSE);
        let is_cut = words.tokens.len() > LONGEST_PARSE
            && pieces.len() > sentence_ends(&words.tokens).count();
        let (most, search) =
            (options.most.max(1), |piece| self.search(line, &words, piece, options));
        let mut found =
            search_pieces(&pieces, most, &search, Translation::score, Translation::followed_by);
        if found.is_empty() {
            return vec![Translation::default()];
        }
        for translation in &mut found {
            translation.text = match options.tokenized {
                true => Vec::from_iter(translation.words.iter().map(|word| word.text.as_str()))
                    .join(" "),
                false => self.write(
                    &translation.words,
                    &words,
                    options.link.then_some(&mut translation.links),
                ),
            };
            if is_cut {
                translation.level = translation.level.max(Level::Phrases);
            }
        }
        if found.len() > 1 {
            // Different words can become the same text when it is recased.
            let mut seen = HashSet::new();
            found.retain(|translation| seen.insert(translation.text.clone()));
        }
        found
    }

    fn search(
        &self,
        line: &str,
        words: &Words,
        piece: Range<usize>,
        options: &Options,
    ) -> Vec<Translation> {
        let (readings, most) = (words.readings(piece.clone()), options.most.max(1));
        let wanted = if options.ranker.is_some() { most.max(RANKED) } else { most };
        let (mut chart, mut memory) = WORKSPACE.take();
        memory.tidy();
        chart.parse(&self.0.rules.grammar, &readings, piece.len(), wanted > 1, &mut memory);
        let (start, tokens) = (piece.start, &words.tokens[piece]);
        let sentence = Sentence {
            pack: &self.0,
            line,
            terms: &words.terms,
            tokens,
            start,
            readings: &readings,
            chart: &chart,
        };
        let mut run = |choices: &mut Choices, extra_cost| {
            let mut trace = options.explain.then(Trace::default);
            let (words, level, cost) = sentence.translate(choices, &mut memory, trace.as_mut());
            let sentences = Vec::from_iter(trace.map(|trace| sentence.explain(trace, level)));
            Translation {
                level,
                cost: i64::from(cost + extra_cost),
                words,
                sentences,
                ..Default::default()
            }
        };
        let mut found = Vec::new();
        if wanted == 1 {
            found.push(run(&mut Choices::default(), 0));
        } else {
            let (mut seen, mut tries) = (HashSet::new(), 0);
            cheapest_first(|choices, extra_cost| {
                let reading = run(choices, extra_cost);
                if seen.insert(Vec::from_iter(reading.words.iter().map(|word| word.text.clone()))) {
                    found.push(reading);
                }
                tries += 1;
                found.len() == wanted || tries / TRIES >= wanted
            });
        }
        WORKSPACE.set((chart, memory));
        if let Some(ranker) = options.ranker {
            found.iter_mut().for_each(|reading| reading.ranking = ranker(&reading.words));
            found.sort_by(|a, b| b.score().total_cmp(&a.score()));
            found.truncate(most);
        }
        found
    }
}
