//! What the columns of a word list mean.

use hashbrown::HashSet;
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

fn is_among(titles: &str, cell: &str) -> bool {
    let letters = letters(cell);
    titles.split_whitespace().any(|title| title == letters)
}

fn is_language_name(cell: &str) -> bool {
    Some(letters(cell))
        .is_some_and(|name| name.len() > 3 && crate::Language::of_title(&name).is_some())
}

fn is_code(cell: &str) -> bool {
    !cell.contains('.') && crate::Language::of_file(format!("x.{}", cell.trim()).as_ref()).is_some()
}

/// How many languages a header names.
pub(super) fn languages(header: &[String]) -> usize {
    let named = header.iter().filter(|cell| is_language_name(cell) || is_code(cell));
    named.map(|cell| letters(cell)).collect::<HashSet<_>>().len()
}

/// Whether a first row names the columns.
pub(super) fn is_header(row: &[String]) -> bool {
    let [first, others @ ..] = row else { return false };
    let any = |test: &dyn Fn(&str) -> bool| others.iter().any(|cell| test(cell));
    (is_among(HEADWORD_TITLES, first) || is_language_name(first))
        && any(&|cell| is_among(TRANSLATION_TITLES, cell) || is_language_name(cell))
        // `de` and `en` are also words, so they are titles only over more than two columns or in capitals.
        || is_code(first) && any(&is_code) && (row.len() > 2 || !first.contains(char::is_lowercase))
}

/// Takes away a column of numbers before the headwords, and moves one of parts of speech after them.
pub(super) fn drop_leading_columns(rows: &mut [Vec<String>]) {
    let mostly = |rows: &[Vec<String>], test: &dyn Fn(&str) -> bool| {
        rows.iter().all(|row| row.len() > 2)
            && 2 * rows.iter().filter(|row| test(&row[0])).count() > rows.len()
    };
    if mostly(rows, &|cell| cell.trim().parse::<f64>().is_ok()) {
        rows.iter_mut().for_each(|row| drop(row.remove(0)));
    }
    if mostly(rows, &|cell| PartOfSpeech::of(cell).is_some()) {
        rows.iter_mut().for_each(|row| row[..3].rotate_left(1));
    }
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
    let is_latin =
        |column| mostly(column, &|cell| cell.contains(|c: char| c.is_ascii_alphabetic()));
    let title =
        |column: usize| Some(letters(header?.get(column)?)).filter(|title| !title.is_empty());
    let (width, mut first) = (rows.iter().map(Vec::len).max().unwrap_or(0), None);
    let kind = |column: usize| {
        let is_last_chance = first.is_none() && column + 1 == width;
        if !is_last_chance && mostly(column, &|cell| PartOfSpeech::of(cell).is_some()) {
            return Column::PartOfSpeech;
        }
        // Subjects, levels and genders are the same few words over and over.
        let is_label = cells(column).collect::<HashSet<_>>().len() * 8 < cells(column).count();
        if is_label && !is_last_chance {
            return Column::Other;
        }
        let first = *first.get_or_insert(column);
        let is_more = match title(column) {
            Some(own) => {
                Some(&own) == title(first).as_ref()
                    || TRANSLATION_TITLES.split(' ').any(|title| title == own)
            }
            // Counts and probabilities are no translations, notes and examples are longer, and pronunciations are in another script.
            None => {
                mostly(column, &|cell| {
                    cell.contains(char::is_alphabetic) && cell.trim().parse::<f64>().is_err()
                }) && words(column) <= words(first) + 0.75
                    && is_latin(column) == is_latin(first)
            }
        };
        if column == first || is_more { Column::Translation } else { Column::Other }
    };
    (1..width).map(kind).collect()
}
