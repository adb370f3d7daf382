use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tolmach_align::{Aligner, Direction, Translation};
use tolmach_store::Stored;

use crate::markup::Cell;
use crate::output::{each_group, to_stdout};
use crate::progress::say;

#[derive(Debug, Args)]
struct Table {
    /// A file from `align words --save`
    aligner: PathBuf,
    /// Translate target words into source words
    #[arg(long)]
    reverse: bool,
    /// Leave out translations that are less likely than this
    #[arg(long, value_name = "P", default_value_t = 0.001, value_parser = super::probability)]
    min_probability: f32,
}

impl Table {
    fn direction(&self) -> Direction {
        if self.reverse { Direction::Reverse } else { Direction::Forward }
    }
}

fn write_rows(out: &mut dyn Write, translations: &[Translation]) -> io::Result<()> {
    translations.iter().try_for_each(|row| {
        writeln!(
            out,
            "{}\t{}\t{:.6}",
            Cell(row.given.unwrap_or("")),
            Cell(row.word),
            row.probability
        )
    })
}

#[derive(Debug, Args)]
#[command(
    after_help = "Each row is `word<TAB>translation<TAB>probability`. The empty word's first cell is empty.

Example:\n  tolmach align export fr-en.aligner --min-probability 0.1 > fr-en.tsv"
)]
pub struct Export {
    #[command(flatten)]
    table: Table,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let aligner = Aligner::open(&self.table.aligner)?;
        to_stdout(|out| {
            Ok(write_rows(
                out,
                &aligner.entries(self.table.direction(), self.table.min_probability),
            )?)
        })
    }
}

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tolmach align lookup fr-en.aligner maison gare")]
pub struct Lookup {
    #[command(flatten)]
    table: Table,
    /// The words [default: each line of standard input]
    words: Vec<String>,
}

impl Lookup {
    pub fn run(self) -> Result<()> {
        let aligner = Aligner::open(&self.table.aligner)?;
        let find = |lines: &[&str]| {
            let words: Vec<&str> =
                lines.iter().flat_map(|line| line.split_ascii_whitespace()).collect();
            let found =
                aligner.translations(self.table.direction(), &words, self.table.min_probability);
            words.into_iter().map(str::to_owned).zip(found).collect::<Vec<_>>()
        };
        let emit = |out: &mut dyn Write, (word, translations): (String, Vec<Translation>)| {
            if translations.is_empty() {
                say(format_args!("note: the aligner has no translation of `{word}`"));
            }
            write_rows(out, &translations)
        };
        to_stdout(|out| match self.words.is_empty() {
            true => each_group(Path::new("-"), out, 1 << 16, |_, lines| find(lines), emit),
            false => Ok(find(&[&self.words.join(" ")])
                .into_iter()
                .try_for_each(|found| emit(out, found))?),
        })
    }
}
