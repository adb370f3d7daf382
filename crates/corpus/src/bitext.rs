//! Text and its translation, matched line by line.

use std::fmt;
use std::path::{Path, PathBuf};

use tolmach_store::{Budget, Kind, Reader, Stored, WorkError, Writer, in_memory};

use crate::{Language, LineReader, Lines, ReadError, Text, TextError, display_name, is_blank};

/// Why parallel text could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum BitextError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Text(#[from] TextError),
    #[error(
        "{first} has {first_lines} lines but {second} has {second_lines}; they must match line by line"
    )]
    Unequal { first: String, first_lines: usize, second: String, second_lines: usize },
    #[error(
        "{name}, line {line}: expected a source and a target with one {separator} between them, \
         but found {found}; mend the line, or give each side as a file of its own"
    )]
    Columns { name: String, line: usize, separator: &'static str, found: usize },
    #[error("standard input can stand for only one file")]
    StandardInputTwice,
}

impl BitextError {
    /// Fails unless the inputs, each a name and a number of lines, are equally long.
    pub fn unless_equal(counts: impl IntoIterator<Item = (String, usize)>) -> Result<(), Self> {
        let mut counts = counts.into_iter();
        let Some((first, first_lines)) = counts.next() else { return Ok(()) };
        counts.find(|&(_, lines)| lines != first_lines).map_or(Ok(()), |(second, second_lines)| {
            Err(BitextError::Unequal { first, first_lines, second, second_lines })
        })
    }
}

/// Fails unless each path can be opened, so that a missing file need not wait for a pipe to end.
pub(crate) fn check_inputs(paths: &[&Path]) -> Result<(), BitextError> {
    if paths.iter().filter(|&&path| path == Path::new("-")).count() > 1 {
        return Err(BitextError::StandardInputTwice);
    }
    for &path in paths.iter().filter(|&&path| path != Path::new("-")) {
        path.metadata().map_err(|cause| ReadError::Io { name: display_name(path), cause })?;
    }
    Ok(())
}

/// Reads files of which the first `need_text` must hold more than white space. They are read at once,
/// so one program may feed several pipes.
pub fn read_together(
    paths: &[&Path],
    need_text: usize,
    budget: &Budget,
) -> Result<Vec<Lines>, BitextError> {
    check_inputs(paths)?;
    let read = |i: usize| {
        if i < need_text {
            Lines::read_within(paths[i], budget)
        } else {
            LineReader::open(paths[i])?.read_all(budget)
        }
    };
    Ok(std::thread::scope(|scope| {
        let readers: Vec<_> = (0..paths.len()).map(|i| scope.spawn(move || read(i))).collect();
        let joined = readers
            .into_iter()
            .map(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.collect::<Result<Vec<Lines>, ReadError>>()
    })?)
}

/// As [`read_together`], for files that must have equally many lines.
pub fn read_parallel(
    paths: &[&Path],
    need_text: usize,
    budget: &Budget,
) -> Result<Vec<Lines>, BitextError> {
    let files = read_together(paths, need_text, budget)?;
    let names = paths.iter().map(|path| display_name(path));
    BitextError::unless_equal(names.zip(files.iter().map(Lines::count)))?;
    Ok(files)
}

/// Where parallel text is: in a file a side, or in one file with a tab or `|||` between the sides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitextFiles {
    /// The source side, or both.
    pub source: PathBuf,
    /// The target side, if it has a file of its own.
    pub target: Option<PathBuf>,
}

impl BitextFiles {
    /// The files that one or two paths name.
    pub fn from_paths(paths: &[PathBuf]) -> Option<BitextFiles> {
        let (source, rest) = paths.split_first().filter(|(_, rest)| rest.len() <= 1)?;
        Some(BitextFiles { source: source.clone(), target: rest.first().cloned() })
    }

    /// Its one or two files.
    pub fn paths(&self) -> Vec<&Path> {
        std::iter::once(&self.source).chain(&self.target).map(PathBuf::as_path).collect()
    }

    /// The source and target languages that the names give.
    pub fn languages(&self) -> [Option<Language>; 2] {
        let both = |path: &Path| <[Language; 2]>::try_from(Language::of_sides(path)).ok();
        match (both(&self.source), &self.target) {
            (Some(pair), None) => pair.map(Some),
            (None, None) => [None, None],
            // As in `train.de-en.src` and `train.de-en.tgt`.
            (Some(pair), Some(target)) if both(target).as_ref() == Some(&pair) => pair.map(Some),
            (_, Some(target)) => [Language::of_file(&self.source), Language::of_file(target)],
        }
    }

    /// Reads both sides.
    pub fn read(&self) -> Result<ParallelLines, BitextError> {
        Ok(self.read_with(None, &Budget::default())?.0)
    }

    /// Reads both sides, and any third file that has a line for each pair.
    pub fn read_with(
        &self,
        third: Option<&Path>,
        budget: &Budget,
    ) -> Result<(ParallelLines, Option<Lines>), BitextError> {
        let mut paths = self.paths();
        let sides = paths.len();
        paths.extend(third);
        let mut files = read_parallel(&paths, sides, budget)?;
        let third = files.split_off(sides).pop();
        if let [both] = &files[..] {
            files = split_columns(both, &self.source, budget)?.into();
        }
        Ok((ParallelLines { files }, third))
    }
}

impl fmt::Display for BitextFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&display_name(&self.source))?;
        self.target.iter().try_for_each(|target| write!(f, " and {}", display_name(target)))
    }
}

/// What stands between the sides of a line, and what messages call it.
#[derive(Clone, Copy)]
pub(crate) struct Separator(&'static str, &'static str);

impl Separator {
    /// The one that more lines of `text` have.
    pub fn of(text: &str) -> Separator {
        let having = |separator: &str| text.lines().filter(|line| line.contains(separator)).count();
        if having("|||") > having("\t") {
            Separator("|||", "`|||`")
        } else {
            Separator("\t", "tab")
        }
    }

    /// The sides of line `number` of a file.
    pub fn split<'a>(
        self,
        line: &'a str,
        path: &Path,
        number: usize,
    ) -> Result<[&'a str; 2], BitextError> {
        match line.split_once(self.0) {
            _ if is_blank(line) => Ok(["", ""]),
            // A spreadsheet may leave empty columns on the right.
            Some((source, target)) if !target.trim_end().contains(self.0) => {
                Ok([source, target.trim_end_matches('\t')])
            }
            _ => Err(BitextError::Columns {
                name: display_name(path),
                line: number,
                separator: self.1,
                found: line.matches(self.0).count(),
            }),
        }
    }
}

/// The two sides of a file that has one tab, or one `|||`, on every line with text.
fn split_columns(lines: &Lines, path: &Path, budget: &Budget) -> Result<[Lines; 2], BitextError> {
    let (all, separator) = (lines.as_str(), Separator::of(lines.as_str()));
    (1..)
        .zip(all.lines())
        .try_for_each(|(number, line)| separator.split(line, path, number).map(drop))?;
    let rows = |text| str::lines(text).flat_map(|line| separator.split(line, path, 0));

    // A spreadsheet quotes every cell, or every cell with a quotation mark, which it then doubles.
    let cells = || rows(all).flatten().filter(|cell| !cell.is_empty());
    let inside = |cell: &'_ str| {
        cell.strip_prefix('"')?
            .strip_suffix('"')
            .filter(|inside| !inside.replace("\"\"", "").contains('"'))
            .map(str::to_owned)
    };
    let is_quoted = separator.0 == "\t"
        && cells().all(|cell| !cell.contains('"') || inside(cell).is_some())
        && (cells().all(|cell| cell.contains('"')) || cells().any(|cell| cell.contains("\"\"")));
    let text = |cell: &str| {
        inside(cell)
            .filter(|_| is_quoted)
            .map_or_else(|| cell.to_owned(), |inside| inside.replace("\"\"", "\""))
    };
    let side = |side: usize| -> Result<Lines, ReadError> {
        let mut spool = budget.spool();
        for batch in lines.batches() {
            spool.push(
                rows(batch).map(|row| text(row[side]) + "\n").collect::<String>().as_bytes(),
            )?;
        }
        Ok(Lines::of_spool(spool)?)
    };
    Ok([side(0)?, side(1)?])
}

/// The lines of both sides, equally many.
#[derive(Debug)]
pub struct ParallelLines {
    files: Vec<Lines>,
}

impl ParallelLines {
    /// The pairs that `read` gives to the function that it is handed, and what it returns. No side may have a line end.
    pub fn collect<T>(
        budget: &Budget,
        read: impl FnOnce(&mut dyn FnMut([&str; 2])) -> T,
    ) -> Result<(ParallelLines, T), WorkError> {
        let (mut spools, mut written) = ([budget.spool(), budget.spool()], Ok(()));
        let result = read(&mut |pair| {
            for (spool, line) in spools.iter_mut().zip(pair) {
                if written.is_ok() {
                    written = spool.push(line.as_bytes()).and_then(|()| spool.push(b"\n"));
                }
            }
        });
        written?;
        Ok((
            ParallelLines {
                files: spools.into_iter().map(Lines::of_spool).collect::<Result<_, _>>()?,
            },
            result,
        ))
    }

    /// The source side for 0, and the target side for 1.
    pub fn side(&self, side: usize) -> &Lines {
        &self.files[side]
    }

    /// The source lines and the target lines.
    pub fn sides(&self) -> [Vec<&str>; 2] {
        [self.files[0].to_vec(), self.files[1].to_vec()]
    }
}

/// Two texts with equally many sentences.
#[derive(Clone, Debug)]
pub struct Bitext {
    source: Text,
    target: Text,
}

impl Bitext {
    /// Pairs the sentences of two texts.
    pub fn new(source: Text, target: Text) -> Result<Bitext, BitextError> {
        let sides = [("the source", &source), ("the target", &target)];
        BitextError::unless_equal(sides.map(|(name, text)| (name.to_owned(), text.len())))?;
        Ok(Bitext { source, target })
    }

    /// Pairs lines that are already tokenised.
    pub fn from_tokens(
        source: &[impl AsRef<str> + Sync],
        target: &[impl AsRef<str> + Sync],
    ) -> Result<Bitext, BitextError> {
        Bitext::new(Text::from_tokens(source)?, Text::from_tokens(target)?)
    }

    /// The source side.
    pub fn source(&self) -> &Text {
        &self.source
    }

    /// The target side.
    pub fn target(&self) -> &Text {
        &self.target
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.source.len()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    /// The numbers of source and target words in pair `i`.
    #[inline]
    pub fn lengths(&self, i: usize) -> [usize; 2] {
        [self.source.span(i).len(), self.target.span(i).len()]
    }

    /// The pairs with these indices.
    pub fn select(&self, indices: &[usize]) -> Bitext {
        in_memory(|budget| self.select_within(indices.iter().copied(), budget))
    }

    /// As [`select`](Self::select), within a budget.
    pub fn select_within(
        &self,
        indices: impl Iterator<Item = usize> + Clone,
        budget: &Budget,
    ) -> Result<Bitext, WorkError> {
        Ok(Bitext {
            source: self.source.select_within(indices.clone(), budget)?,
            target: self.target.select_within(indices, budget)?,
        })
    }
}

impl Stored for Bitext {
    const KIND: Kind = Kind::new("bitext", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.source.write(writer);
        self.target.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Bitext::new(Text::read(reader)?, Text::read(reader)?)
            .map_err(|_| reader.damaged("its sides differ in length"))
    }
}
