//! From files of plain lines, SGML or XML to the lines of each reference and each system.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use tolmach_corpus::{BitextError, ParallelReader, ReadError, display_name};
use tolmach_eval::is_space;
use tolmach_eval::mteval::{Entities, Role, Set, Sets, is_marked_up, may_be_marked_up};
use tolmach_pipeline::Translations;

#[derive(Debug, Args)]
pub struct Inputs {
    /// Each system's translations: raw text, or mteval's SGML or XML [default: standard input,
    /// where tabs may part several systems]
    #[arg(value_name = "HYP")]
    files: Vec<PathBuf>,
    /// A reference translation. May be repeated
    #[arg(short, long = "ref", value_name = "REF")]
    references: Vec<PathBuf>,
    /// The translations. As in sacreBLEU, the other arguments are then the references
    #[arg(short, long, value_name = "HYP", num_args = 1..)]
    input: Vec<PathBuf>,
    /// Each line of a reference file has this many references, between tabs [alias: -nr]
    #[arg(long, value_name = "N", default_value = "1")]
    num_refs: NonZeroUsize,
    /// Take a blank line of a reference for a missing one, where sacreBLEU takes it for one of no words
    #[arg(long)]
    missing_refs: bool,
    /// The text that was translated, to show in the report
    #[arg(long, value_name = "FILE", requires = "report")]
    source: Option<PathBuf>,
}

struct File<'a> {
    path: &'a Path,
    role: Role,
    /// Between tabs.
    columns: usize,
}

impl File<'_> {
    /// The columns of lines that follow `done` others. Like sacreBLEU, it drops white space at their ends.
    fn split<'a>(&self, lines: Vec<&'a str>, done: usize) -> Result<Vec<Vec<&'a str>>> {
        if self.columns == 1 {
            return Ok(vec![
                lines.into_iter().map(|line| line.trim_end_matches(is_space)).collect(),
            ]);
        }
        let mut columns = vec![Vec::new(); self.columns];
        for (number, line) in (done + 1..).zip(lines) {
            let cells: Vec<&str> = line.splitn(self.columns, '\t').collect();
            let (name, expected, found) = (display_name(self.path), self.columns, cells.len());
            match self.role {
                Role::Reference if found < expected => {
                    bail!(
                        "{name}, line {number}: expected {expected} references between tabs, but found {found}"
                    )
                }
                Role::System if found < expected || cells[found - 1].trim_end().contains('\t') => {
                    bail!(
                        "{name}, line {number}: expected {expected} systems between tabs, as on line 1; \
                     if the tabs are text, name the file as an argument"
                    )
                }
                _ => {}
            }
            let cells = cells.into_iter().map(|cell| cell.trim_end_matches(is_space));
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
        Ok(columns)
    }
}

impl Inputs {
    /// The references first.
    fn files(&self) -> Vec<File<'_>> {
        let (references, systems) = match &self.input[..] {
            [] => (self.references.iter().collect::<Vec<_>>(), &self.files),
            _ => (self.files.iter().chain(&self.references).collect(), &self.input),
        };
        let file = |role, columns| move |path| File { path, role, columns };
        let systems = systems.iter().map(|path| path.as_path());
        let systems = systems.chain(self.is_piped().then_some(Path::new("-")));
        (references
            .into_iter()
            .map(PathBuf::as_path)
            .map(file(Role::Reference, self.num_refs.get())))
        .chain(systems.map(file(Role::System, 1)))
        .chain(self.source.as_deref().map(file(Role::Source, 1)))
        .collect()
    }

    fn is_piped(&self) -> bool {
        self.files.is_empty() && self.input.is_empty()
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.files().iter().map(|file| file.path).collect()
    }

    /// Gives `take` the lines as they arrive, or if they are wanted `whole` all at once.
    pub fn read(
        &self,
        whole: bool,
        entities: Entities,
        mut take: impl FnMut(&Translations) -> Result<()>,
    ) -> Result<()> {
        let mut files = self.files();
        if files[0].role != Role::Reference {
            bail!(
                "there is no reference; write `score HYP --ref REF`, or `score --ref REF` for standard input"
            );
        }
        let mut reader = ParallelReader::open(&self.paths())?;
        let starts = reader.peek()?;
        for (file, start) in files.iter_mut().zip(&starts) {
            if file.role == Role::System && self.is_piped() {
                let first = start.lines().next().unwrap_or_default();
                file.columns = first.trim_end_matches(is_space).split('\t').count();
            }
        }
        let mut has_text = false;
        let mut take = |batch: &Translations| {
            let mut references = batch.references.iter().flatten().flatten();
            has_text = has_text || references.any(|line| !line.is_empty());
            if batch.references[0].is_empty() || whole && !has_text { Ok(()) } else { take(batch) }
        };
        if whole || starts.into_iter().any(may_be_marked_up) {
            self.read_whole(&files, &reader.read_all()?, entities, &mut take)?;
        } else {
            let mut done = 0;
            while let Some(lines) = reader.next_batch()? {
                let mut batch = Translations::default();
                for (file, lines) in files.iter().zip(lines) {
                    self.add_plain(&mut batch, file, file.split(lines, done)?);
                }
                done += batch.references[0].len();
                take(&batch)?;
            }
        }
        if has_text {
            Ok(())
        } else {
            Err(ReadError::Empty { name: display_name(files[0].path) }.into())
        }
    }

    fn read_whole(
        &self,
        files: &[File],
        texts: &[String],
        entities: Entities,
        take: &mut impl FnMut(&Translations) -> Result<()>,
    ) -> Result<()> {
        let mut index = Sets::default();
        let parse = |(file, text): (&File, &String)| {
            let sets = is_marked_up(text).then(|| index.read(text, file.role, entities));
            sets.unwrap_or(Ok(Vec::new())).with_context(|| display_name(file.path))
        };
        let sets: Vec<Vec<Set>> = files.iter().zip(texts).map(parse).collect::<Result<_>>()?;
        let (mut batch, mut counts) = (Translations::default(), Vec::new());
        for ((file, text), sets) in files.iter().zip(texts).zip(&sets) {
            let name = display_name(file.path);
            if sets.is_empty() {
                counts.push((name.clone(), text.lines().count()));
                self.add_plain(&mut batch, file, file.split(text.lines().collect(), 0)?);
            }
            for set in sets {
                let lines = index.with_gaps(set);
                counts.push((name.clone(), lines.len()));
                if file.role == Role::Reference {
                    self.add_reference(&mut batch, lines);
                } else {
                    let label = match &set.name {
                        own if own.is_empty() => name.clone(),
                        own if batch.names.contains(own) => format!("{own} in {name}"),
                        own => own.clone(),
                    };
                    add_other(&mut batch, file, label, index.whole(set).context(name.clone())?);
                }
            }
        }
        BitextError::unless_equal(counts)?;
        take(&batch)
    }

    fn add_plain<'a>(&self, batch: &mut Translations<'a>, file: &File, columns: Vec<Vec<&'a str>>) {
        for (number, lines) in (1..).zip(columns) {
            match (file.role, file.columns) {
                (Role::Reference, _) => {
                    self.add_reference(batch, lines.into_iter().map(Some).collect())
                }
                (_, 1) => add_other(batch, file, display_name(file.path), lines),
                _ => add_other(batch, file, format!("system {number}"), lines),
            }
        }
    }

    fn add_reference<'a>(&self, batch: &mut Translations<'a>, mut lines: Vec<Option<&'a str>>) {
        if self.missing_refs {
            lines.iter_mut().for_each(|line| *line = line.filter(|text| !text.is_empty()));
        }
        batch.references.push(lines);
    }
}

fn add_other<'a>(batch: &mut Translations<'a>, file: &File, name: String, lines: Vec<&'a str>) {
    if file.role == Role::Source {
        batch.source = Some(lines);
    } else {
        batch.names.push(name);
        batch.systems.push(lines);
    }
}
