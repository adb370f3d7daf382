//! The finished translations in a TMX, XLIFF, PO or CSV file, read as a stream.

use std::path::{Path, PathBuf};

use tolmach_corpus::{Language, ReadError, display_name, open_bytes};

use crate::document::extension;
use crate::encoding::{Declaration, Encoded};
use crate::formats::{po, table, tmx, xliff};
use crate::xml::Stream;
use crate::{Error, Format};

/// The languages of a file are taken from so many units.
const SAMPLE: usize = 2000;

/// One text in several languages. A format that does not name a language gives `None`, and the source first.
pub(crate) type Versions = Vec<(Option<Language>, String)>;

/// Is given each unit: the versions of each of its segments or plural forms, with no text where it is not
/// finished. Says whether to go on.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(Vec<Versions>) -> bool;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Tmx,
    Xliff,
    Po,
    Table,
}

/// A file that has both sides of some pairs.
#[derive(Clone, Debug)]
pub struct PairFile {
    path: PathBuf,
    kind: Kind,
}

/// What a file was found to have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Its translation units, entries or rows. In XLIFF 2, its segments.
    pub units: usize,
    /// Those that gave no pair: fuzzy, untranslated, not to be translated, or in other languages.
    pub left_out: usize,
    /// The pairs that the others gave.
    pub pairs: usize,
    /// Those that it names, the source first.
    pub languages: Vec<Language>,
}

impl Summary {
    fn names(&self) -> String {
        let names = Vec::from_iter(self.languages.iter().map(Language::to_string));
        if names.is_empty() { "no named language".to_owned() } else { names.join(", ") }
    }
}

/// The indices of the source and the target among some versions.
fn sides(versions: &Versions, wanted: &[Option<Language>; 2]) -> Option<[usize; 2]> {
    // The lower, the better.
    let fit = |side: usize, at: usize| match (&wanted[side], &versions[at].0) {
        (Some(wanted), Some(own)) if own == wanted => Some(0),
        (Some(wanted), Some(own)) => own.serves(wanted).then_some(1),
        _ => Some(if at == side { 2 } else { 3 }),
    };
    let all = (0..versions.len())
        .flat_map(|from| (0..versions.len()).map(move |to| [from, to]))
        .filter(|own| own[0] != own[1]);
    all.filter_map(|own| Some((fit(0, own[0])? + fit(1, own[1])?, own))).min().map(|own| own.1)
}

impl PairFile {
    /// None unless the name says TMX, XLIFF, PO or CSV, or it is a TSV file whose header names languages.
    pub fn of(path: &Path) -> Option<PairFile> {
        let kind = match (&*extension(path)?, Format::of(path)) {
            ("tmx", _) => Kind::Tmx,
            ("csv" | "tsv", _) => Kind::Table,
            (_, Some(Format::Xliff)) => Kind::Xliff,
            (_, Some(Format::Po)) => Kind::Po,
            _ => return None,
        };
        let file = PairFile { path: path.to_owned(), kind };
        let has_header = || path.is_file() && file.stream().is_ok_and(table::has_header);
        (extension(path)? != "tsv" || has_header()).then_some(file)
    }

    fn stream(&self) -> Result<Stream, Error> {
        let name = display_name(&self.path);
        let declaration = match self.kind {
            Kind::Tmx | Kind::Xliff => Declaration::Xml,
            Kind::Po => Declaration::Po,
            Kind::Table => Declaration::None,
        };
        let bytes =
            open_bytes(&self.path).map_err(|cause| ReadError::Io { name: name.clone(), cause })?;
        Ok(Stream::new(Encoded::open(&name, bytes, declaration)?.1))
    }

    fn scan(
        &self,
        most: usize,
        wanted: &[Option<Language>; 2],
        mut take: impl FnMut([&str; 2]),
    ) -> Result<Summary, Error> {
        let (mut summary, name) = (Summary::default(), display_name(&self.path));
        let visit = &mut |unit: Vec<Versions>| {
            let before = summary.pairs;
            for versions in &unit {
                for language in versions.iter().filter_map(|own| own.0.as_ref()) {
                    summary
                        .languages
                        .extend((!summary.languages.contains(language)).then(|| language.clone()));
                }
                let pair = sides(versions, wanted).map(|own| own.map(|at| &*versions[at].1));
                if let Some(pair) = pair.filter(|own| !own.contains(&"")) {
                    take(pair);
                    summary.pairs += 1;
                }
            }
            summary.units += 1;
            summary.left_out += usize::from(summary.pairs == before);
            summary.units < most
        };
        let input = (&*name, self.stream()?);
        match self.kind {
            Kind::Tmx => tmx::pairs(input, visit),
            Kind::Xliff => xliff::pairs(input, visit),
            Kind::Po => po::pairs(input, &self.path, wanted, visit),
            Kind::Table => table::pairs(input, &self.path, visit),
        }?;
        Ok(summary)
    }

    /// Counts its units, and its pairs between any two languages.
    pub fn summary(&self) -> Result<Summary, Error> {
        self.scan(usize::MAX, &[None, None], |_| {})
    }

    /// Whether it is CSV or TSV.
    pub fn is_table(&self) -> bool {
        self.kind == Kind::Table
    }

    /// Whether any of its first units is a pair between these languages. A table must name them.
    pub fn has(&self, wanted: &[Option<Language>; 2]) -> Result<bool, Error> {
        match self.scan(SAMPLE, wanted, |_| {}) {
            found if self.is_table() => {
                Ok(found.is_ok_and(|own| own.pairs > 0 && !own.languages.is_empty()))
            }
            found => Ok(found?.pairs > 0),
        }
    }

    /// Fills in the languages that are not given from those of its first units.
    pub fn languages(&self, given: &[Option<Language>; 2]) -> Result<[Option<Language>; 2], Error> {
        if given.iter().all(Option::is_some) || !self.path.is_file() {
            return Ok(given.clone());
        }
        let summary = self.scan(SAMPLE, &[None, None], |_| {})?;
        let others = |known: &Option<Language>| {
            let is_exact = known.as_ref().is_some_and(|known| summary.languages.contains(known));
            let is_it = |own: &Language| {
                known.as_ref().is_some_and(|known| own == known || !is_exact && own.serves(known))
            };
            Vec::from_iter(summary.languages.iter().filter(|own| !is_it(own)).cloned())
        };
        let from = given[0].clone().or_else(|| others(&given[1]).into_iter().next());
        let to = match (&given[1], &others(&from)[..]) {
            (Some(to), _) | (None, [to]) => Some(to.clone()),
            (None, []) => None,
            (None, [first, rest @ ..]) if rest.iter().all(|own| own.code() == first.code()) => {
                first.code().parse().ok()
            }
            _ => {
                return Err(Error::WhichLanguages {
                    name: display_name(&self.path),
                    found: summary.names(),
                });
            }
        };
        Ok([from, to])
    }

    /// Gives `take` each finished pair as plain text on one line. `pt-BR` serves `pt`, and the other way round.
    /// It is an error if there is none.
    pub fn read(
        &self,
        wanted: &[Option<Language>; 2],
        take: impl FnMut([&str; 2]),
    ) -> Result<Summary, Error> {
        let summary = self.scan(usize::MAX, &self.languages(wanted)?, take)?;
        if summary.pairs == 0 {
            let [from, to] = wanted
                .each_ref()
                .map(|own| own.as_ref().map_or("any language".to_owned(), Language::to_string));
            let found = format!("{} units in {}", summary.units, summary.names());
            return Err(Error::NoPairs { name: display_name(&self.path), from, to, found });
        }
        Ok(summary)
    }
}
