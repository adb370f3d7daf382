//! Beads as numbers, as a table, and as a translation memory.

use std::io::{self, Write};

use clap::ValueEnum;
use tolmach_align::Bead;
use tolmach_corpus::{Language, is_blank};

use crate::markup::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The numbers of each bead's sentences, from 0, as in [0,1]:[0]
    Beads,
    /// The two sides of each bead, with a tab between them
    Tsv,
    /// A translation memory of the beads that have two sides
    Tmx,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Beads => "beads",
            Format::Tsv => "tsv",
            Format::Tmx => "tmx",
        }
    }
}

pub struct Aligned<'a> {
    pub sentences: [&'a [String]; 2],
    pub beads: Vec<Bead>,
}

pub struct Printer<'a> {
    pub format: Format,
    pub languages: &'a [Language; 2],
    pub scores: bool,
}

impl Printer<'_> {
    pub fn write(&self, out: &mut dyn Write, documents: &[Aligned]) -> io::Result<()> {
        if self.format == Format::Tmx {
            let units = documents.iter().flat_map(|own| {
                own.beads.iter().map(|bead| (self.sides(own, bead), Some(bead.confidence)))
            });
            return tolmach_documents::write_tmx(
                out,
                self.languages,
                units.filter(|own| !own.0.contains(&String::new())),
            );
        }
        for (index, document) in documents.iter().enumerate() {
            if index > 0 && self.format == Format::Beads {
                writeln!(out)?;
            }
            document.beads.iter().try_for_each(|bead| self.write_bead(out, document, bead))?;
        }
        Ok(())
    }

    fn sides(&self, document: &Aligned, bead: &Bead) -> [String; 2] {
        [(0, &bead.source), (1, &bead.target)].map(|(side, span)| {
            let sentences = document.sentences[side][span.clone()]
                .iter()
                .filter(|sentence| !is_blank(sentence));
            sentences
                .map(|sentence| sentence.trim())
                .collect::<Vec<_>>()
                .join(if self.languages[side].is_unspaced() { "" } else { " " })
        })
    }

    fn write_bead(&self, out: &mut dyn Write, document: &Aligned, bead: &Bead) -> io::Result<()> {
        let score = if self.scores { format!("\t{:.4}", bead.confidence) } else { String::new() };
        match self.sides(document, bead) {
            _ if self.format == Format::Beads => writeln!(out, "{bead}{score}"),
            [source, target] if source.is_empty() && target.is_empty() => Ok(()),
            [source, target] => writeln!(out, "{}\t{}{score}", Cell(&source), Cell(&target)),
        }
    }
}
