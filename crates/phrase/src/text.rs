//! The text tables of Moses: `source ||| target ||| scores ||| links ||| counts`.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_align::{Link, format_links};
use tolmach_corpus::{Escaping, LineReader, ReadError, display_name};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Entries, Entry, Pair, PhraseTable, Reordering, TableBuilder};

/// The log that Moses gives a probability of zero.
const LOWEST: f32 = -100.0;

/// Why a text table cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TextError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{name}, line {line}: {message}")]
    Malformed { name: String, line: usize, message: String },
    #[error("{0} has no phrase pair that can be used")]
    Empty(String),
}

/// One line, split and with the logs of its scores.
struct Row<'a> {
    source: Vec<&'a str>,
    target: Vec<&'a str>,
    scores: Vec<f32>,
    links: Vec<Link>,
    count: usize,
    /// Stand for the source phrase and for the pair. They are too wide to collide.
    keys: [u128; 2],
}

impl<'a> Row<'a> {
    fn parse(line: &'a str, has_target: bool, expected: usize) -> Result<Row<'a>, String> {
        let mut fields = line.split("|||").map(str::split_ascii_whitespace).peekable();
        let source: Vec<&str> = fields.next().into_iter().flatten().collect();
        let target: Vec<&str> =
            if has_target { fields.next().into_iter().flatten().collect() } else { Vec::new() };
        // The oldest tables have two fields of links in brackets before the scores.
        while fields
            .next_if(|field| field.clone().next().is_some_and(|first| first.starts_with('(')))
            .is_some()
        {}
        let score = |text: &str| match text.parse::<f64>() {
            Ok(score @ 0.0..f64::INFINITY) => Ok((score.ln() as f32).max(LOWEST)),
            _ => Err(format!("expected a probability, but found `{text}`")),
        };
        let scores = fields
            .next()
            .ok_or("expected phrases and scores between `|||`")?
            .map(score)
            .collect::<Result<Vec<f32>, _>>()?;
        if scores.len() != expected {
            return Err(format!("expected {expected} scores, but found {}", scores.len()));
        }
        let link = |text: &str| {
            text.parse()
                .map_err(|_| format!("expected links such as `0-0 1-2`, but found `{text}`"))
        };
        let mut links = fields.next().into_iter().flatten().peekable();
        // Old tables have counts where newer ones have links.
        let links = if links.peek().is_some_and(|first| first.contains('-')) {
            links.map(link).collect::<Result<_, _>>()?
        } else {
            Vec::new()
        };
        let count =
            fields.next().and_then(|mut counts| counts.nth(2)?.parse::<f64>().ok()).unwrap_or(0.0)
                as usize;
        let by_source = xxh3_128(source.join(" ").as_bytes());
        let keys = [by_source, by_source.rotate_left(1) ^ xxh3_128(target.join(" ").as_bytes())];
        Ok(Row { source, target, scores, links, count, keys })
    }
}

/// Gives `take` each line of a table, in order.
fn each_row(
    path: &Path,
    has_target: bool,
    scores: usize,
    mut take: impl FnMut(Row) -> Result<(), String>,
) -> Result<(), TextError> {
    let (mut reader, mut done) = (LineReader::open(path)?, 0);
    while let Some(batch) = reader.next_batch()? {
        let lines = batch.to_vec();
        let rows: Vec<_> = lines
            .par_iter()
            .map(|line| {
                (!line.trim_ascii().is_empty()).then(|| Row::parse(line, has_target, scores))
            })
            .collect();
        for row in rows {
            done += 1;
            row.map_or(Ok(()), |row| take(row?)).map_err(|message| TextError::Malformed {
                name: display_name(path),
                line: done,
                message,
            })?;
        }
    }
    Ok(())
}

/// A table whose scores are added to the pairs of another.
struct Joined {
    has_target: bool,
    width: usize,
    starts: HashMap<u128, usize>,
    scores: Vec<f32>,
}

impl Joined {
    fn read(path: &Path, has_target: bool, width: usize) -> Result<Joined, TextError> {
        let mut table = Joined { has_target, width, starts: HashMap::new(), scores: Vec::new() };
        each_row(path, has_target, width, |row| {
            table.starts.insert(row.keys[usize::from(has_target)], table.scores.len());
            table.scores.extend(row.scores);
            Ok(())
        })?;
        Ok(table)
    }

    fn of(&self, row: &Row) -> Option<&[f32]> {
        self.starts
            .get(&row.keys[usize::from(self.has_target)])
            .map(|&start| &self.scores[start..][..self.width])
    }
}

/// Reads phrase tables, and gives their pairs the scores of some reordering tables.
pub struct TextReader {
    models: Vec<Reordering>,
    reordering: Vec<Joined>,
}

impl TextReader {
    /// Reads the reordering tables. A pair that one of them lacks gets no score from it.
    pub fn new(reordering: &[(Reordering, PathBuf)]) -> Result<TextReader, TextError> {
        let tables = reordering
            .iter()
            .map(|(model, path)| Joined::read(path, !model.by_source, model.scores()));
        Ok(TextReader {
            models: reordering.iter().map(|(model, _)| *model).collect(),
            reordering: tables.collect::<Result<_, _>>()?,
        })
    }

    /// The pairs of up to `longest` source words that are in all of `tables`, with the scores of
    /// each in turn. A table is a file and its number of scores.
    pub fn read(
        &self,
        tables: &[(PathBuf, usize)],
        longest: usize,
    ) -> Result<PhraseTable, TextError> {
        let ((path, width), others) = tables
            .split_first()
            .ok_or_else(|| TextError::Empty("the list of tables".to_owned()))?;
        let others = others
            .iter()
            .map(|(path, width)| Joined::read(path, true, *width))
            .collect::<Result<Vec<_>, _>>()?;
        let mut builder =
            TableBuilder::new(tables.iter().map(|(_, width)| width).sum(), self.models.clone());
        let (mut scores, mut reordering) = (Vec::new(), Vec::new());
        each_row(path, true, *width, |row| {
            if row.source.len() > longest || others.iter().any(|other| other.of(&row).is_none()) {
                return Ok(());
            }
            scores.clone_from(&row.scores);
            scores.extend(others.iter().filter_map(|other| other.of(&row)).flatten());
            reordering.clear();
            for table in &self.reordering {
                let end = reordering.len() + table.width;
                reordering.extend(table.of(&row).unwrap_or_default());
                reordering.resize(end, 0.0);
            }
            let pair = Pair {
                source: &row.source,
                target: &row.target,
                scores: &scores,
                reordering: &reordering,
                links: &row.links,
                count: row.count,
            };
            builder.add(&pair).map_err(|error| error.to_string())
        })?;
        Some(builder.finish())
            .filter(|table| !table.is_empty())
            .ok_or_else(|| TextError::Empty(display_name(path)))
    }
}

/// The probabilities of these logs, to six digits and between spaces.
pub fn format_probabilities(logs: impl IntoIterator<Item = f32>) -> String {
    let mut text = String::new();
    for probability in logs.into_iter().map(|log| f64::from(log).exp()) {
        let _ = if probability < 1e-4 {
            write!(text, "{probability:.5e} ")
        } else {
            let scale = 10f64.powi(5 - probability.log10().floor() as i32);
            write!(text, "{} ", (probability * scale).round() / scale)
        };
    }
    text.pop();
    text
}

impl PhraseTable {
    /// Writes the pairs as a Moses phrase table.
    pub fn write_text(&self, out: &mut dyn Write, escaping: Escaping) -> io::Result<()> {
        self.write_lines(out, escaping, true, |entry| {
            let counts = entry
                .totals()
                .map(|[target, source]| format!(" ||| {target} {source} {}", entry.count));
            format!(
                "{} ||| {}{}",
                format_probabilities(entry.scores()),
                format_links(&entry.links()),
                counts.unwrap_or_default()
            )
        })
    }

    /// Writes the scores of the reordering model with this index, as a Moses reordering table.
    pub fn write_reordering(
        &self,
        out: &mut dyn Write,
        escaping: Escaping,
        model: usize,
    ) -> io::Result<()> {
        let (before, Some(own)) =
            (self.reordering().iter().take(model), self.reordering().get(model))
        else {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the table has no such reordering model",
            ));
        };
        let start: usize = before.map(Reordering::scores).sum();
        self.write_lines(out, escaping, !own.by_source, |entry| {
            format_probabilities(entry.reordering[start..][..own.scores()].iter().copied())
        })
    }

    /// A line for each pair, or without `has_target` for each source phrase.
    fn write_lines(
        &self,
        out: &mut dyn Write,
        escaping: Escaping,
        has_target: bool,
        rest: impl Fn(&Entry) -> String + Sync,
    ) -> io::Result<()> {
        let (source_words, target_words) =
            (self.source_words().exported(escaping), self.target_words().exported(escaping));
        let phrase = |text: &mut String, ids: &[u32], words: &[Cow<str>]| {
            ids.iter()
                .filter_map(|&id| words.get(id as usize))
                .for_each(|word| text.extend([word, " "]));
            text.push_str("||| ");
        };
        let lines = |entries: Entries| {
            let (mut text, source) = (String::new(), entries.source());
            for entry in entries.take(if has_target { usize::MAX } else { 1 }) {
                phrase(&mut text, source, &source_words);
                if has_target {
                    phrase(&mut text, entry.target, &target_words);
                }
                text.extend([&rest(&entry), "\n"]);
            }
            text
        };
        let mut sources = self.iter().peekable();
        while sources.peek().is_some() {
            let batch: Vec<Entries> = sources.by_ref().take(1 << 14).collect();
            batch
                .into_par_iter()
                .map(lines)
                .collect::<Vec<_>>()
                .iter()
                .try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }
}
