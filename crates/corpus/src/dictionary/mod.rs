//! Word lists: a word or phrase and its translations in each row.

mod cell;
mod columns;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Language, Lines, ReadError, Text, Tokenizer, display_name, is_blank};
use cell::{alternatives, headwords, without_remarks};
pub use columns::PartOfSpeech;
use columns::{Column, columns, drop_leading_columns, is_header, languages};

/// Why a word list could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum DictionaryError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(
        "{name}, line {line}: expected a word and its translation with {separator} between them; \
         remove the line if it is a title or a note"
    )]
    Row { name: String, line: usize, separator: &'static str },
    #[error("{name}, line {line}: a quotation mark opens a cell that does not end on its line")]
    Quote { name: String, line: usize },
    #[error(
        "{name}, line {line}: a carriage return stands alone; save the file with LF or CRLF line ends"
    )]
    Return { name: String, line: usize },
    #[error("{0} has columns for more than two languages; keep those of the source and the target")]
    Languages(String),
}

/// Each with its rank. Of those that most lines have, the lowest in rank is the separator, and of equals
/// the one that comes first in a line. Hunalign's ` @ ` has the translation first.
const SEPARATORS: [(u8, &str, &str); 10] = [
    (0, "\t", "a tab"),
    (1, "|||", "`|||`"),
    (2, " @ ", "` @ `"),
    (3, " = ", "` = `"),
    (3, " - ", "` - `"),
    (3, " – ", "` – `"),
    (3, ": ", "a colon"),
    (3, ";", "a semicolon"),
    (3, ",", "a comma"),
    (4, " ", "a space"),
];

fn separator(lines: &[(usize, &str)]) -> (&'static str, &'static str) {
    let fit = |&(rank, mark, called): &(u8, &'static str, &'static str)| {
        // What is between quotation marks is a cell's own.
        let place = |line: &str| {
            let start = line.strip_prefix('"').and_then(|rest| rest.find('"')).unwrap_or(0);
            line.get(start..).unwrap_or(line).find(mark)
        };
        let mut places: Vec<usize> = lines.iter().filter_map(|(_, line)| place(line)).collect();
        places.sort_unstable();
        Some((rank, *places.get(lines.len() / 2)?, mark, called))
    };
    let (.., mark, called) =
        SEPARATORS.iter().filter_map(fit).min().unwrap_or((0, 0, "\t", "a tab"));
    (mark, called)
}

/// Words or phrases, each with one translation and perhaps its part of speech.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dictionary(Vec<([String; 2], Option<PartOfSpeech>)>);

impl<S: AsRef<str>> FromIterator<([S; 2], Option<PartOfSpeech>)> for Dictionary {
    /// The entries that have text on both sides, each once.
    fn from_iter<I: IntoIterator<Item = ([S; 2], Option<PartOfSpeech>)>>(entries: I) -> Self {
        let mut seen = hashbrown::HashSet::new();
        let entries = entries
            .into_iter()
            .map(|(entry, part)| (entry.map(|side| side.as_ref().trim().to_owned()), part));
        Dictionary(
            entries
                .filter(|entry| {
                    !entry.0.iter().any(|side| is_blank(side)) && seen.insert(entry.clone())
                })
                .collect(),
        )
    }
}

impl Dictionary {
    /// The entries that have text on both sides.
    pub fn new<S: AsRef<str>>(entries: impl IntoIterator<Item = [S; 2]>) -> Dictionary {
        entries.into_iter().map(|entry| (entry, None)).collect()
    }

    /// Reads a list with a word and its translations in each row. The separator and the meaning of the
    /// columns are found from the rows. A line that starts with `# ` is a comment.
    pub fn read(path: &Path) -> Result<Dictionary, DictionaryError> {
        Dictionary::read_between(path, &Default::default())
    }

    /// The same, where a header that names both of these languages says which columns they are in.
    pub fn read_between(
        path: &Path,
        wanted: &[Language; 2],
    ) -> Result<Dictionary, DictionaryError> {
        let text = Lines::read(path)?;
        let is_comment = |line: &str| {
            line.strip_prefix("# ").is_some_and(|rest| !rest.starts_with(['|', '@', '=']))
        };
        let lines: Vec<(usize, &str)> = (1..)
            .zip(text.to_vec())
            .filter(|(_, line)| !is_blank(line) && !is_comment(line))
            .collect();
        let (separator, called) = separator(&lines);
        let row = |&(line, text): &(usize, &str)| {
            let name = || display_name(path);
            if text.trim_end().contains('\r') {
                return Err(DictionaryError::Return { name: name(), line });
            }
            let mut cells = cells(text, separator)
                .ok_or_else(|| DictionaryError::Quote { name: name(), line })?;
            if cells.len() < 2
                || (separator == " " && cells.len() > 2 && cells[2].parse::<f64>().is_err())
            {
                return Err(DictionaryError::Row { name: name(), line, separator: called });
            }
            if separator == " @ " {
                cells.swap(0, 1);
            }
            Ok(cells)
        };
        let mut rows = lines.iter().map(row).collect::<Result<Vec<_>, _>>()?;
        // A spreadsheet pads its titles with empty cells.
        rows.retain(|row| row.iter().filter(|cell| !is_blank(cell)).count() > 1);
        let column = |wanted: &Language| {
            rows.first()?
                .iter()
                .position(|title| Language::of_title(title).is_some_and(|own| own.serves(wanted)))
        };
        if let Some(sides) = column(&wanted[0]).zip(column(&wanted[1])).filter(|own| own.0 != own.1)
        {
            let pick = |row: &Vec<String>| {
                Some(vec![row.get(sides.0)?.clone(), row.get(sides.1)?.clone()])
            };
            rows = rows[1..].iter().filter_map(pick).collect();
        }
        drop_leading_columns(&mut rows);
        let header = rows.first().is_some_and(|first| is_header(first)).then(|| rows.remove(0));
        if header.as_deref().is_some_and(|header| languages(header) > 2) {
            return Err(DictionaryError::Languages(display_name(path)));
        }
        let columns = columns(header.as_deref(), &rows);
        // English lists mark their verbs so, but a few `to` are prepositions.
        let marks_verbs =
            rows.iter().filter(|row| row[0].starts_with("to ")).count() * 20 > rows.len();
        let mut entries = Vec::new();
        for row in &rows {
            let cells = |kind: Column| {
                row[1..]
                    .iter()
                    .zip(&columns)
                    .filter(move |(_, own)| **own == kind)
                    .map(|(cell, _)| cell)
            };
            let (head, marked) = without_remarks(&row[0]);
            let part =
                cells(Column::PartOfSpeech).find_map(|cell| PartOfSpeech::of(cell)).or(marked);
            for cell in cells(Column::Translation) {
                let mut headwords = headwords(&head, cell);
                let verb = head
                    .strip_prefix("to ")
                    .filter(|_| part.map_or(marks_verbs, |part| part == PartOfSpeech::Verb));
                headwords.extend(verb.filter(|_| headwords.len() == 1));
                for (translation, own) in alternatives(cell, &head).into_iter().map(without_remarks)
                {
                    let entry =
                        |word: &&str| ([(*word).to_owned(), translation.clone()], own.or(part));
                    entries.extend(headwords.iter().map(entry));
                }
            }
        }
        Ok(entries.into_iter().collect())
    }

    /// Each word or phrase with one translation.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = [&str; 2]> {
        self.with_parts().map(|(entry, _)| entry)
    }

    /// The same, each with any part of speech.
    pub fn with_parts(&self) -> impl ExactSizeIterator<Item = ([&str; 2], Option<PartOfSpeech>)> {
        self.0.iter().map(|(entry, part)| (entry.each_ref().map(String::as_str), *part))
    }

    /// The same entries, as `change` makes them of each side's index and text.
    pub fn map(&self, change: impl Fn(usize, &str) -> String) -> Dictionary {
        self.with_parts()
            .map(|(entry, part)| ([0, 1].map(|side| change(side, entry[side])), part))
            .collect()
    }

    /// Whether far more entries have the letters or the words of these texts if its columns are swapped.
    pub fn is_reversed(&self, [source, target]: [&Text; 2]) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let scripts = crate::distinct_scripts([source, target]);
        let found = |[first, second]: [&str; 2]| match &scripts {
            Some([own, other]) => first.contains(&own[..]) && second.contains(&other[..]),
            None => source.vocabulary().id(first).and(target.vocabulary().id(second)).is_some(),
        };
        let swapped = self
            .entries()
            .filter(|&[first, second]| first != second && found([second, first]))
            .count();
        swapped
            > 1 + 3 * self.entries().filter(|&entry| entry[0] != entry[1] && found(entry)).count()
    }

    /// The same entries as tokens between spaces.
    pub fn tokenized(&self, tokenizers: &[Tokenizer; 2]) -> Dictionary {
        self.map(|side, text| {
            tokenizers[side]
                .tokenize(text)
                .iter()
                .map(|token| &*token.text)
                .collect::<Vec<_>>()
                .join(" ")
        })
    }
}

/// The cells of one line, or `None` if a quoted one does not end.
fn cells(line: &str, separator: &str) -> Option<Vec<String>> {
    let is_balanced = line.matches('"').count().is_multiple_of(2);
    match separator.as_bytes() {
        b" " => Some(line.split_whitespace().map(str::to_owned).collect()),
        b"," | b";" if !is_balanced => None,
        // Between tabs, a quotation mark may be a word.
        &[delimiter]
            if line.contains('"') && is_balanced && !line.split('\t').any(|cell| cell == "\"") =>
        {
            // People put a space after the comma, where a quotation mark would no longer open a cell.
            let line = line.replace(&format!("{separator} \""), &format!("{separator}\""));
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .from_reader(line.as_bytes());
            Some(reader.records().next()?.ok()?.iter().map(str::to_owned).collect())
        }
        _ => Some(line.split(separator).map(str::to_owned).collect()),
    }
}
