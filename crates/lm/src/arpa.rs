//! The ARPA text format, as KenLM, SRILM and IRSTLM write it.

use std::fmt::Write as _;
use std::io::{self, Write};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use tolmach_corpus::{Escaping, LineReader, ReadError, Vocabulary, WordId};
use tolmach_store::in_memory;

use crate::model::Marks;
use crate::probing::Level;
use crate::{LanguageModel, MAX_ORDER};

const MARKS: [&str; 3] = ["<unk>", "<s>", "</s>"];
/// The log10 probability of an unknown word in a model that has no `<unk>`, as in KenLM.
const MISSING: f32 = -100.0;
const LINES_PER_JOB: usize = 4096;

/// Why an ARPA file cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ArpaError {
    #[error(
        "{0}; a binary language model must first be turned back into ARPA text by the tool that made it"
    )]
    NotText(ReadError),
    #[error(transparent)]
    Read(ReadError),
    #[error("{name}, line {line}: {message}")]
    Malformed { name: String, line: usize, message: String },
}

type Parsed<T> = Result<T, String>;

/// The scores and the words of one line.
fn split(line: &str, order: usize) -> Parsed<(f32, [&str; MAX_ORDER], f32)> {
    let expected = || {
        format!(
            "expected a log probability, {order} words and perhaps a back-off weight, but found `{}`",
            line.chars().take(80).collect::<String>()
        )
    };
    let number = |text: &str| {
        text.parse::<f32>()
            .ok()
            .filter(|&number| number < f32::INFINITY)
            .map(|number| number.max(MISSING))
            .ok_or_else(expected)
    };
    let mut fields = line.split([' ', '\t']).filter(|field| !field.is_empty());
    // IRSTLM's rounding can give a probability just above one.
    let probability = number(fields.next().unwrap_or(""))?.min(0.0);
    let mut words = [""; MAX_ORDER];
    for word in &mut words[..order] {
        *word = fields.next().ok_or_else(expected)?;
    }
    let backoff = fields.next().map_or(Ok(0.0), number)?;
    if fields.next().is_some() { Err(expected()) } else { Ok((probability, words, backoff)) }
}

fn mark(word: &str) -> Option<usize> {
    if word == "<UNK>" { Some(0) } else { MARKS.iter().position(|&mark| mark == word) }
}

/// An n-gram above unigrams, with its suffix and its context if the file has had both.
struct Ngram {
    words: [WordId; MAX_ORDER],
    probability: f32,
    backoff: f32,
    links: Option<(u32, u32)>,
}

#[derive(Default)]
struct Parser {
    /// What the header promises for each order.
    counts: Vec<usize>,
    /// The order being read, which is 0 in the header, and how many of its n-grams have come.
    section: Option<(usize, usize)>,
    ended: bool,
    unigrams: Vec<(String, f32, f32)>,
    vocabulary: Vocabulary,
    levels: Vec<Level<Vec<u32>, Vec<f32>>>,
    /// For each level, the index of each n-gram by its suffix and first word.
    indices: Vec<HashMap<(u32, WordId), u32>>,
}

impl Parser {
    /// Takes a line that is not an n-gram.
    fn heading(&mut self, line: &str) -> Parsed<()> {
        let Some((order, seen)) = self.section else {
            if matches!(line, "iARPA" | "qARPA") || line.starts_with("qARPA ") {
                return Err("this is IRSTLM's own format; convert it with `compile-lm --text=yes`"
                    .to_owned());
            }
            // Anything may stand before the header.
            self.section = (line == "\\data\\").then_some((0, 0));
            return Ok(());
        };
        if let Some(count) = line.strip_prefix("ngram").filter(|_| order == 0) {
            let parts = count.split_once('=').and_then(|(order, count)| {
                Some((order.trim().parse::<usize>().ok()?, count.trim().parse().ok()?))
            });
            let next = self.counts.len() + 1;
            self.counts.push(
                parts
                    .filter(|parts| parts.0 == next)
                    .ok_or(format!("expected `ngram {next}=COUNT`"))?
                    .1,
            );
            return if next > MAX_ORDER {
                Err(format!("the highest order that Tolmach can use is {MAX_ORDER}"))
            } else {
                Ok(())
            };
        }
        if order > 0 && seen != self.counts[order - 1] {
            return Err(format!(
                "the header promises {} {order}-grams, but there are {seen}",
                self.counts[order - 1]
            ));
        }
        self.ended = order == self.counts.len() && order > 0;
        let expected =
            if self.ended { "\\end\\".to_owned() } else { format!("\\{}-grams:", order + 1) };
        if line != expected || self.counts.is_empty() {
            return Err(format!(
                "expected `{expected}` after the header's counts or the last section"
            ));
        }
        if order == 1 {
            self.number_words()?;
        }
        if order > 0 && !self.ended {
            self.levels.push(Level::default());
            self.indices.push(HashMap::new());
        }
        self.section = Some((order + 1, 0));
        Ok(())
    }

    fn number_words(&mut self) -> Parsed<()> {
        let mut unigrams = std::mem::take(&mut self.unigrams);
        let mut seen = HashSet::new();
        if let Some((twice, ..)) = unigrams
            .iter()
            .find(|(word, ..)| !seen.insert(mark(word).map_or(word.as_str(), |mark| MARKS[mark])))
        {
            return Err(format!("the 1-grams have `{twice}` twice"));
        }
        if let Some(missing) = MARKS[1..].iter().find(|&mark| !seen.contains(mark)) {
            return Err(format!(
                "the 1-grams lack `{missing}`; build the model with sentence marks"
            ));
        }
        let has_unknown = seen.contains(MARKS[0]);
        drop(seen);
        unigrams.extend((!has_unknown).then(|| (MARKS[0].to_owned(), MISSING, 0.0)));
        // Likely words first, so that they share cache lines, and the marks last.
        unigrams.sort_by(|a, b| mark(&a.0).cmp(&mark(&b.0)).then(b.1.total_cmp(&a.1)));
        self.vocabulary = Vocabulary::new(
            unigrams[..unigrams.len() - MARKS.len()].iter().map(|(word, ..)| word.as_str()),
        );
        let (probabilities, backoffs) =
            unigrams.iter().map(|&(_, probability, backoff)| (probability, backoff)).unzip();
        self.levels.push(Level { probabilities, backoffs, ..Level::default() });
        self.indices.push(HashMap::new());
        Ok(())
    }

    fn find(&self, words: &[WordId]) -> Option<u32> {
        let (&last, before) = words.split_last()?;
        before
            .iter()
            .rev()
            .zip(&self.indices[1..])
            .try_fold(last, |suffix, (&first, indices)| indices.get(&(suffix, first)).copied())
    }

    fn parse(&self, line: &str, order: usize) -> Parsed<Ngram> {
        let (probability, spellings, backoff) = split(line, order)?;
        let mut words = [0; MAX_ORDER];
        for (id, word) in words.iter_mut().zip(&spellings[..order]) {
            let as_mark = || Some(Marks::after(&self.vocabulary).unknown + mark(word)? as WordId);
            *id = self
                .vocabulary
                .id(word)
                .or_else(as_mark)
                .ok_or_else(|| format!("`{word}` is not among the 1-grams"))?;
        }
        Ok(Ngram {
            words,
            probability,
            backoff,
            links: self.find(&words[1..order]).zip(self.find(&words[..order - 1])),
        })
    }

    /// The index of an n-gram. Pruning can drop one that a longer one needs as its suffix or
    /// context; it is then put back with the probability that backing off gives it.
    fn find_or_add(&mut self, words: &[WordId]) -> u32 {
        self.find(words).unwrap_or_else(|| {
            let (suffix, context) =
                (self.find_or_add(&words[1..]), self.find_or_add(&words[..words.len() - 1]));
            let below = &self.levels[words.len() - 2];
            let probability =
                below.probabilities[suffix as usize] + below.backoffs[context as usize];
            self.add(words, (suffix, context), probability, 0.0);
            self.levels[words.len() - 1].first.len() as u32 - 1
        })
    }

    /// Whether the n-gram was new.
    fn add(
        &mut self,
        words: &[WordId],
        (suffix, context): (u32, u32),
        probability: f32,
        backoff: f32,
    ) -> bool {
        let level = &mut self.levels[words.len() - 1];
        let is_new = self.indices[words.len() - 1]
            .insert((suffix, words[0]), level.first.len() as u32)
            .is_none();
        level.first.push(words[0]);
        level.suffix.push(suffix);
        level.context.push(context);
        level.probabilities.push(probability);
        level.backoffs.push(backoff);
        is_new
    }

    /// Takes numbered lines of the present section. An error comes with its line.
    fn ngrams(&mut self, lines: &[(usize, &str)], order: usize) -> Result<(), (usize, String)> {
        if order == 1 {
            for &(number, line) in lines {
                let (probability, words, backoff) =
                    split(line, 1).map_err(|message| (number, message))?;
                self.unigrams.push((words[0].to_owned(), probability, backoff));
            }
            return Ok(());
        }
        let parsed: Vec<Parsed<Ngram>> =
            lines.par_iter().map(|(_, line)| self.parse(line, order)).collect();
        for (&(number, _), ngram) in lines.iter().zip(parsed) {
            let Ngram { words, probability, backoff, links } =
                ngram.map_err(|message| (number, message))?;
            let links = links.unwrap_or_else(|| {
                (self.find_or_add(&words[1..order]), self.find_or_add(&words[..order - 1]))
            });
            if !self.add(&words[..order], links, probability, backoff) {
                return Err((number, "this n-gram has come before".to_owned()));
            }
        }
        Ok(())
    }

    fn lines(&mut self, mut lines: &[(usize, &str)]) -> Result<(), (usize, String)> {
        while let Some(&(number, line)) = lines.first().filter(|_| !self.ended) {
            let taken = match self.section {
                Some((order @ 1.., seen)) if !line.starts_with('\\') => {
                    let count =
                        lines.iter().take_while(|(_, line)| !line.starts_with('\\')).count();
                    self.section = Some((order, seen + count));
                    self.ngrams(&lines[..count], order).map(|()| count)?
                }
                _ => self.heading(line).map(|()| 1).map_err(|message| (number, message))?,
            };
            lines = &lines[taken..];
        }
        Ok(())
    }
}

impl LanguageModel {
    /// Reads a model in ARPA format.
    pub fn read_arpa(mut reader: LineReader) -> Result<LanguageModel, ArpaError> {
        let name = reader.name().to_owned();
        let malformed =
            |(line, message)| ArpaError::Malformed { name: name.clone(), line, message };
        let unreadable = |error| {
            if matches!(error, ReadError::NotText { line: ..=3, .. }) {
                ArpaError::NotText(error)
            } else {
                ArpaError::Read(error)
            }
        };
        let (mut parser, mut done) = (Parser::default(), 0);
        while let Some(batch) = reader.next_batch().map_err(unreadable)? {
            let lines = batch.to_vec();
            let numbered: Vec<_> = (done + 1..)
                .zip(lines.iter().map(|line| line.trim_ascii()))
                .filter(|(_, line)| !line.is_empty())
                .collect();
            parser.lines(&numbered).map_err(malformed)?;
            done += lines.len();
        }
        let Parser { ended: true, vocabulary, mut levels, .. } = parser else {
            let message = if parser.section.is_none() {
                "there is no `\\data\\` line, so this is not an ARPA file"
            } else {
                "the file ends before `\\end\\`"
            };
            return Err(malformed((done, message.to_owned())));
        };
        drop(parser.indices);
        if let Some(highest) = levels.last_mut() {
            highest.backoffs.clear();
        }
        let finish = |level: Level<Vec<u32>, Vec<f32>>| Level {
            first: level.first.into(),
            suffix: level.suffix.into(),
            context: level.context.into(),
            probabilities: level.probabilities.into(),
            backoffs: level.backoffs.into(),
        };
        let levels = levels.into_iter().map(finish).collect();
        Ok(in_memory(|budget| LanguageModel::new(vocabulary, levels, budget)))
    }

    /// Writes the model in ARPA format.
    pub fn write_arpa(&self, out: &mut dyn Write, escaping: Escaping) -> io::Result<()> {
        let mut spellings = self.vocabulary().exported(escaping);
        spellings.extend(MARKS.map(Into::into));
        let lists = in_memory(|budget| self.list(budget));
        let entries =
            |level: usize| if level == 0 { self.unigrams() } else { &lists[level - 1].entries };
        let line = |text: &mut String, level: usize, mut index: usize| {
            let entry = entries(level)[index];
            let _ = write!(text, "{}\t", entry.probability);
            for list in lists[..level].iter().rev() {
                text.extend([&spellings[list.first[index] as usize], " "]);
                index = list.suffix[index] as usize;
            }
            text.push_str(&spellings[index]);
            let _ = if level < lists.len() {
                writeln!(text, "\t{}", entry.backoff)
            } else {
                writeln!(text)
            };
        };
        writeln!(out, "\\data\\")?;
        (0..self.order())
            .try_for_each(|level| writeln!(out, "ngram {}={}", level + 1, entries(level).len()))?;
        for level in 0..self.order() {
            writeln!(out, "\n\\{}-grams:", level + 1)?;
            let count = entries(level).len();
            let job = |start: &usize| {
                let mut text = String::new();
                (*start..count.min(start + LINES_PER_JOB))
                    .for_each(|index| line(&mut text, level, index));
                text
            };
            for starts in (0..count).step_by(LINES_PER_JOB).collect::<Vec<_>>().chunks(64) {
                starts
                    .par_iter()
                    .map(job)
                    .collect::<Vec<_>>()
                    .iter()
                    .try_for_each(|text| out.write_all(text.as_bytes()))?;
            }
        }
        writeln!(out, "\n\\end\\")
    }
}
