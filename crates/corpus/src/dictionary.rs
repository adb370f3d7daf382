//! Word lists: a word or phrase and its translation in each row.

use std::path::Path;

use crate::{Lines, ReadError, Text, Tokenizer, display_name, is_blank};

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
}

/// In the order in which they are preferred. Hunalign's ` @ ` has the translation first.
const SEPARATORS: [(&str, &str); 6] = [
    ("\t", "a tab"),
    ("|||", "`|||`"),
    (" @ ", "` @ `"),
    (";", "a semicolon"),
    (",", "a comma"),
    (" ", "a space"),
];

/// Words or phrases, each with one translation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dictionary(Vec<[String; 2]>);

impl Dictionary {
    /// The entries that have text on both sides.
    pub fn new<S: AsRef<str>>(entries: impl IntoIterator<Item = [S; 2]>) -> Dictionary {
        let entries =
            entries.into_iter().map(|entry| entry.map(|side| side.as_ref().trim().to_owned()));
        Dictionary(entries.filter(|entry| !entry.iter().any(|side| is_blank(side))).collect())
    }

    /// Reads a list whose first two columns are the word and its translation. The separator is the
    /// first that most lines have, of a tab, `|||`, ` @ `, a semicolon, a comma and a space.
    pub fn read(path: &Path) -> Result<Dictionary, DictionaryError> {
        let text = Lines::read(path)?;
        let lines: Vec<(usize, &str)> =
            (1..).zip(text.to_vec()).filter(|(_, line)| !is_blank(line)).collect();
        let is_usual = |(separator, _): &(&str, &str)| {
            lines.iter().filter(|(_, line)| line.contains(separator)).count() * 2 > lines.len()
        };
        let (separator, called) = SEPARATORS.into_iter().find(is_usual).unwrap_or(SEPARATORS[0]);
        let entry = |&(line, text): &(usize, &str)| {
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
            cells.truncate(2);
            if separator == " @ " {
                cells.reverse();
            }
            Ok([cells.remove(0), cells.remove(0)])
        };
        Ok(Dictionary::new(lines.iter().map(entry).collect::<Result<Vec<_>, _>>()?))
    }

    /// Each word or phrase with its translation.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = [&str; 2]> {
        self.0.iter().map(|entry| entry.each_ref().map(String::as_str))
    }

    /// Whether far more entries have both words in these texts if its columns are swapped.
    pub fn is_reversed(&self, [source, target]: [&Text; 2]) -> bool {
        let found = |[first, second]: [&str; 2]| {
            source.vocabulary().id(first).and(target.vocabulary().id(second)).is_some()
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
        let tokens = |side: usize, text: &str| {
            tokenizers[side]
                .tokenize(text)
                .iter()
                .map(|token| &*token.text)
                .collect::<Vec<_>>()
                .join(" ")
        };
        Dictionary::new(
            self.entries().map(|[source, target]| [tokens(0, source), tokens(1, target)]),
        )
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
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .from_reader(line.as_bytes());
            Some(reader.records().next()?.ok()?.iter().map(str::to_owned).collect())
        }
        _ => Some(line.split(separator).map(str::to_owned).collect()),
    }
}
