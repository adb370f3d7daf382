//! CSV, and TSV with a header: a column for each language.

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use tolmach_corpus::Language;

use crate::Error;
use crate::marks::single_spaced;
use crate::pairs::Visit;
use crate::xml::Stream;

/// A header may have titles above it, in fewer rows than this.
const FIRST_ROWS: usize = 10;
/// The separator is chosen on so many lines.
const SAMPLE: usize = 50;

/// The index of the column of each side, with its language.
type Columns = Vec<(usize, Option<Language>)>;

fn columns(row: &csv::StringRecord) -> Option<Columns> {
    let named = Vec::from_iter(
        row.iter().map(Language::of_title).enumerate().filter(|own| own.1.is_some()),
    );
    // `id` is also the tag of Indonesian.
    let is_key = |own: &(usize, _)| {
        named.len() > 2 && own.0 == 0 && row[0].trim().eq_ignore_ascii_case("id")
    };
    let titled = |titles: [&str; 2]| {
        row.iter()
            .position(|cell| titles.iter().any(|title| cell.trim().eq_ignore_ascii_case(title)))
    };
    let sides = titled(["source", "src"]).zip(titled(["target", "translation"]));
    match &named[..] {
        [first, second, ..] if first.1 != second.1 => {
            Some(named.iter().filter(|own| !is_key(own)).cloned().collect())
        }
        _ => sides.map(|(source, target)| vec![(source, None), (target, None)]),
    }
}

fn reader<R: Read>(input: R, delimiter: u8, quoting: bool) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .quoting(quoting)
        .has_headers(false)
        .flexible(true)
        .from_reader(input)
}

/// The first lines, and the separator that cuts the most of them into equally many cells.
fn head(stream: &mut Stream) -> std::io::Result<(String, u8)> {
    let mut head = String::new();
    for _ in 0..SAMPLE {
        stream.read_line(&mut head)?;
    }
    let evenness = |&delimiter: &u8| {
        let widths = Vec::from_iter(
            reader(head.as_bytes(), delimiter, true).records().flatten().map(|row| row.len()),
        );
        widths
            .iter()
            .filter(|&&width| width > 1)
            .map(|width| widths.iter().filter(|&own| own == width).count())
            .max()
    };
    let delimiter = [b',', b';', b'\t'].into_iter().max_by_key(evenness).unwrap_or(b',');
    Ok((head, delimiter))
}

/// The index of the header among the rows, and its columns.
fn header(head: &str, delimiter: u8) -> Option<(usize, Columns)> {
    let rows = Vec::from_iter(
        reader(head.as_bytes(), delimiter, true).records().take(FIRST_ROWS).flatten(),
    );
    let first = rows
        .iter()
        .position(|row| row.iter().filter(|cell| !cell.trim().is_empty()).count() > 1)?;
    Some((first, columns(&rows[first])?))
}

pub(crate) fn has_header(mut stream: Stream) -> bool {
    head(&mut stream).is_ok_and(|(head, delimiter)| header(&head, delimiter).is_some())
}

pub(crate) fn pairs(
    (name, mut stream): (&str, Stream),
    path: &Path,
    visit: Visit,
) -> Result<(), Error> {
    let (head, delimiter) = head(&mut stream).map_err(|cause| stream.error(name, cause))?;
    let found = header(&head, delimiter);
    let mut named = Language::of_sides(path).into_iter().map(Some).collect::<Vec<_>>();
    if named.len() != 2 {
        named = vec![None, None];
    }
    let (skipped, columns) = found
        .clone()
        .map_or((0, named.into_iter().enumerate().collect()), |(row, columns)| (row + 1, columns));
    // Between tabs, only a spreadsheet quotes, and then the whole of every cell that has a quotation mark.
    let is_whole = |cell: &str| !cell.contains('"') || cell.starts_with('"') && cell.ends_with('"');
    let quoting = delimiter != b'\t'
        || head.contains('"') && head.lines().flat_map(|line| line.split('\t')).all(is_whole);
    let mut width = 2;
    let read = || {
        for (index, row) in
            reader(Cursor::new(head).chain(&mut stream), delimiter, quoting).records().enumerate()
        {
            let row = row?;
            let filled = Vec::from_iter(row.iter())
                .iter()
                .rposition(|cell| !cell.trim().is_empty())
                .map_or(0, |last| last + 1);
            if index < skipped {
                width = row.len();
            } else if filled > width {
                return Ok(Some((row.position().map(|own| own.line() as usize), filled)));
            } else if filled > 0 {
                let version = |(at, language): &(usize, Option<Language>)| {
                    (language.clone(), single_spaced(row.get(*at).unwrap_or_default()))
                };
                if !visit(vec![columns.iter().map(version).collect()]) {
                    break;
                }
            }
        }
        Ok::<_, csv::Error>(None)
    };
    match { read }().map_err(|cause| stream.error(name, cause))? {
        Some((line, filled)) => {
            let cure = "quote each cell that has the separator, and name the columns with a header such as en,fr";
            Err(Error::malformed(
                name,
                line,
                format!("expected {width} cells, but found {filled}; {cure}"),
            ))
        }
        None => Ok(()),
    }
}
