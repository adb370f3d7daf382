//! What the columns of a word list mean, and the translations and parts of speech in a cell.

use serde::{Deserialize, Serialize};

use crate::is_blank;

/// A part of speech, as far as dictionaries and treebanks agree on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum PartOfSpeech {
    Noun,
    Verb,
    Adjective,
    Adverb,
    Other,
}

const LABELS: [(PartOfSpeech, &str); 5] = [
    (PartOfSpeech::Noun, "n noun nn nns nnp propn nm nf m f s subst substantive name pl"),
    (PartOfSpeech::Verb, "v verb vb vt vi vti vtr vr phrv phrvt phrvi aux"),
    (PartOfSpeech::Adjective, "a adj adjective jj"),
    (PartOfSpeech::Adverb, "adv adverb rb"),
    (
        PartOfSpeech::Other,
        "prep preposition postp postposition adp pron pronoun relpron conj conjunction cconj sconj det determiner art \
         article num numeral part particle interj intj int interjection idm idiom phr phrase expr abbr pref prefix suff suffix",
    ),
];

const HEADWORD_TITLES: &str = "source src word words headword term lemma entry original from front";
const TRANSLATION_TITLES: &str =
    "target tgt trg translation translations meaning meanings equivalent gloss to back";
const LANGUAGE_NAMES: &str = "arabic bengali chinese czech dutch english french german greek hindi hungarian italian \
    japanese korean marathi persian polish portuguese romanian russian spanish swedish tamil telugu turkish ukrainian urdu";

fn letters(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

impl PartOfSpeech {
    /// For a label such as `N`, `adj.`, `v.t.` or `NOUN`. Of `N/V`, the first counts.
    pub fn of(label: &str) -> Option<PartOfSpeech> {
        let label = letters(label.split(['/', ',']).next()?);
        LABELS
            .iter()
            .find(|(_, labels)| labels.split(' ').any(|known| known == label))
            .map(|(part, _)| *part)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Translation,
    PartOfSpeech,
    Other,
}

/// Whether a first row names the columns.
pub(super) fn is_header(row: &[String]) -> bool {
    let is =
        |titles: &str, cell: &String| titles.split_whitespace().any(|title| title == letters(cell));
    let is_code =
        |cell: &String| crate::Language::of_file(format!("x.{}", cell.trim()).as_ref()).is_some();
    let ([first, others @ ..], names) = (row, LANGUAGE_NAMES) else { return false };
    let any = |test: &dyn Fn(&String) -> bool| others.iter().any(test);
    (is(HEADWORD_TITLES, first) || is(names, first))
        && any(&|cell| is(TRANSLATION_TITLES, cell) || is(names, cell))
        || is_code(first) && any(&is_code) && any(&|cell| is("pos", cell))
}

/// What each column after the first holds.
pub(super) fn columns(header: Option<&[String]>, rows: &[Vec<String>]) -> Vec<Column> {
    let cells = |column: usize| {
        rows.iter().filter_map(move |row| row.get(column)).filter(|cell| !is_blank(cell))
    };
    let mostly = |column, test: &dyn Fn(&str) -> bool| {
        2 * cells(column).filter(|cell| test(cell)).count() > cells(column).count()
    };
    let words = |column| {
        cells(column).map(|cell| cell.split_whitespace().count()).sum::<usize>() as f32
            / cells(column).count() as f32
    };
    let title =
        |column: usize| Some(letters(header?.get(column)?)).filter(|title| !title.is_empty());
    let (width, mut first) = (rows.iter().map(Vec::len).max().unwrap_or(0), None);
    let kind = |column: usize| {
        let is_last_chance = first.is_none() && column + 1 == width;
        if !is_last_chance && mostly(column, &|cell| PartOfSpeech::of(cell).is_some()) {
            return Column::PartOfSpeech;
        }
        let first = *first.get_or_insert(column);
        let is_more = match title(column) {
            Some(own) => {
                Some(&own) == title(first).as_ref()
                    || TRANSLATION_TITLES.split(' ').any(|title| title == own)
            }
            // Counts and probabilities are no translations, and notes and examples are longer.
            None => {
                mostly(column, &|cell| {
                    cell.contains(char::is_alphabetic) && cell.trim().parse::<f64>().is_err()
                }) && words(column) <= words(first) + 0.75
            }
        };
        if column == first || is_more { Column::Translation } else { Column::Other }
    };
    (1..width).map(kind).collect()
}

/// A cell without its remarks in brackets, and any part of speech among those.
pub(super) fn without_remarks(cell: &str) -> (String, Option<PartOfSpeech>) {
    let (mut text, mut part, mut rest) = (String::new(), None, cell);
    while let Some((before, (remark, after))) = rest
        .split_once(['(', '['])
        .and_then(|(before, inside)| Some((before, inside.split_once([')', ']'])?)))
    {
        text += before;
        (part, rest) = (part.or(PartOfSpeech::of(remark)), after);
    }
    let text = (text + rest).split_whitespace().collect::<Vec<_>>().join(" ");
    if text.is_empty() { (cell.to_owned(), None) } else { (text, part) }
}

/// The translations in a cell. A mark that the headword also has is text, and so is one inside a number.
pub(super) fn alternatives<'a>(cell: &'a str, headword: &str) -> Vec<&'a str> {
    let is_sentence = cell.trim_end().ends_with(['.', '!', '?', '।', '。'])
        && cell.split_whitespace().count() > 3;
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in cell.char_indices() {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        let (before, after) = (&cell[..at], &cell[at + c.len_utf8()..]);
        let parts = match c {
            ';' | '|' | '；' => true,
            ',' | '，' | '،' => {
                !(is_sentence
                    || before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric))
            }
            // `km/h` is one word.
            '/' => before.chars().count() > 2 && after.chars().count() > 2,
            _ => false,
        };
        if parts && depth <= 0 && !headword.contains(c) && cell.contains(char::is_alphanumeric) {
            found.push(&cell[start..at]);
            start = at + c.len_utf8();
        }
    }
    found.push(&cell[start..]);
    found
}
