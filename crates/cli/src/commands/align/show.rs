use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tolmach_align::{GoldLinks, Link, LinksError};
use tolmach_corpus::{BitextFiles, Lines, display_name};
use unicode_width::UnicodeWidthStr;

use super::eval::parse_links;
use crate::output::{check_outputs, to_file, to_stdout};
use crate::progress::say;
use tolmach_documents::Xml;

/// How many pairs are drawn unless the user chooses.
const FIRST: usize = 10;
/// The side of a cell and the width of a character in the SVG, in pixels.
const CELL: usize = 22;
const CHARACTER: usize = 9;

#[derive(Debug, Args)]
#[command(
    after_help = "A row is a source word, and a column a target word. Beside gold links, ■ is right, x wrong, □ missed, and o possible.

Example:
  tolmach align show corpus.fr corpus.en links.txt --line 3,17
  tolmach align show corpus.fr corpus.en links.txt --gold gold.txt --svg links.svg"
)]
pub struct Show {
    /// The source side, the target side, and a line of i-j links for each pair. One file with a tab
    /// or ||| between the sides may stand for the first two
    #[arg(value_name = "FILE", num_args = 2..=3, required = true, action = clap::ArgAction::Set)]
    files: Vec<PathBuf>,
    /// The pairs to draw, by their line numbers [default: the first ten]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    line: Vec<NonZeroUsize>,
    /// Compare with these gold links, which begin with the first pair's
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    /// Draw in this SVG file. `-` is standard output
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

struct Grid<'a> {
    line: usize,
    words: [Vec<&'a str>; 2],
    links: GoldLinks,
    gold: Option<GoldLinks>,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let svg = self.svg.as_ref().filter(|path| path.as_os_str() != "-");
        check_outputs(svg, self.files.iter().chain(&self.gold).map(PathBuf::as_path))?;
        let (links_path, sides) = self.files.split_last().context("no files")?;
        let (pairs, links) = BitextFiles::from_paths(sides)
            .context("no text")?
            .read_with(Some(links_path), &Default::default())?;
        let gold = self.gold.as_deref().map(Lines::read).transpose()?;
        let (sides, links, gold) = (
            pairs.sides(),
            links.as_ref().context("no links")?.to_vec(),
            gold.as_ref().map(Lines::to_vec),
        );
        let mut lines: Vec<usize> = self.line.iter().map(|line| line.get()).collect();
        if lines.is_empty() {
            lines.extend(1..=FIRST.min(links.len()));
            if links.len() > FIRST {
                say(format_args!(
                    "note: these are the first {FIRST} of {} pairs; choose others with --line",
                    links.len()
                ));
            }
        }
        let grid = |line: usize| {
            ensure!(line <= links.len(), "there is no line {line}: the last is {}", links.len());
            let words = sides
                .each_ref()
                .map(|side| side[line - 1].split_ascii_whitespace().collect::<Vec<_>>());
            let lengths = words.each_ref().map(Vec::len);
            let parse = |lines: &[&str], path: &PathBuf| {
                let text = lines
                    .get(line - 1..line)
                    .with_context(|| format!("{} has no line {line}", display_name(path)))?;
                let links = parse_links(text, line, path)?.remove(0);
                LinksError::check(line, &links.possible, lengths)
                    .with_context(|| display_name(path))?;
                anyhow::Ok(links)
            };
            let gold = gold
                .as_deref()
                .zip(self.gold.as_ref())
                .map(|(lines, path)| parse(lines, path))
                .transpose()?;
            Ok(Grid { line, links: parse(&links, links_path)?, gold, words })
        };
        let grids = lines.into_iter().map(grid).collect::<Result<Vec<_>>>()?;
        match (svg, &self.svg) {
            (Some(path), _) => to_file(path, |out| Ok(write_svg(out, &grids)?)),
            (None, Some(_)) => to_stdout(|out| Ok(write_svg(out, &grids)?)),
            (None, None) => {
                to_stdout(|out| Ok(grids.iter().try_for_each(|grid| grid.write_text(out))?))
            }
        }
    }
}

impl Grid<'_> {
    /// A cell's sign in the terminal, and its class in the SVG.
    fn mark(&self, i: usize, j: usize) -> Option<(char, &'static str)> {
        let link = Link { source: i as u32, target: j as u32 };
        let gold = self.gold.as_ref().unwrap_or(&self.links);
        match (
            self.links.possible.contains(&link),
            gold.sure.contains(&link),
            gold.possible.contains(&link),
        ) {
            (true, false, true) if self.gold.is_none() => Some(('o', "possible")),
            (true, _, true) => Some(('■', "link")),
            (true, _, false) => Some(('x', "wrong")),
            (false, true, _) => Some(('□', "missed")),
            (false, false, true) => Some(('o', "possible")),
            (false, false, false) => None,
        }
    }

    /// Words stand at the ends of lines, so that their width in the terminal does not matter.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let printable = |word: &str| word.replace(char::is_control, "\u{FFFD}");
        writeln!(out, "line {}", self.line)?;
        for (j, word) in self.words[1].iter().enumerate() {
            writeln!(out, "{}┌ {}", "│ ".repeat(j), printable(word))?;
        }
        for (i, word) in self.words[0].iter().enumerate() {
            let cells = (0..self.words[1].len())
                .flat_map(|j| [self.mark(i, j).map_or('·', |(sign, _)| sign), ' ']);
            writeln!(out, "{} {}", cells.collect::<String>(), printable(word))?;
        }
        writeln!(out)
    }

    /// The room for the source words on the left, and for the target words above.
    fn margins(&self) -> [usize; 2] {
        self.words.each_ref().map(|words| {
            words.iter().map(|word| word.width()).max().unwrap_or(0) * CHARACTER + 2 * CELL
        })
    }

    fn size(&self) -> [usize; 2] {
        let [left, top] = self.margins();
        [left + (self.words[1].len() + 3) * CELL, top + (self.words[0].len() + 1) * CELL]
    }

    fn write_svg(&self, out: &mut dyn Write, down: usize) -> io::Result<()> {
        let ([left, top], [rows, columns]) = (self.margins(), self.words.each_ref().map(Vec::len));
        writeln!(
            out,
            r#"<text x="8" y="{}" font-weight="bold">line {}</text>"#,
            down + CELL,
            self.line
        )?;
        writeln!(out, r#"<g transform="translate({left} {})">"#, down + top)?;
        for (j, word) in self.words[1].iter().enumerate() {
            writeln!(
                out,
                r#"<text transform="translate({} -6) rotate(-90)">{}</text>"#,
                j * CELL + 16,
                Xml(word)
            )?;
        }
        for (i, word) in self.words[0].iter().enumerate() {
            writeln!(
                out,
                r#"<text x="-6" y="{}" text-anchor="end">{}</text>"#,
                i * CELL + 16,
                Xml(word)
            )?;
            for (j, (_, class)) in (0..columns).filter_map(|j| Some((j, self.mark(i, j)?))) {
                let (x, y, side, other) = (j * CELL + 4, i * CELL + 4, CELL - 8, self.words[1][j]);
                writeln!(
                    out,
                    r#"<rect class="{class}" x="{x}" y="{y}" width="{side}" height="{side}"><title>{} – {} ({class})</title></rect>"#,
                    Xml(word),
                    Xml(other)
                )?;
            }
        }
        let across = (0..=rows).map(|i| format!("M0 {}h{}", i * CELL, columns * CELL));
        let lines: String = across
            .chain((0..=columns).map(|j| format!("M{} 0v{}", j * CELL, rows * CELL)))
            .collect();
        writeln!(out, r##"<path d="{lines}" stroke="#ccc"/></g>"##)
    }
}

fn write_svg(out: &mut dyn Write, grids: &[Grid]) -> io::Result<()> {
    let [width, height] = grids
        .iter()
        .map(Grid::size)
        .fold([0, 0], |[width, height], size| [width.max(size[0]), height + size[1]]);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="14">"#
    )?;
    writeln!(
        out,
        "<style>.link{{fill:#1f4e8c}} .wrong{{fill:#d1495b;rx:7px}} .missed{{fill:#fff;stroke:#1f4e8c;stroke-width:2}} .possible{{fill:#dbe4f0}}</style>"
    )?;
    writeln!(out, r##"<rect width="100%" height="100%" fill="#fff"/>"##)?;
    let mut down = 0;
    for grid in grids {
        grid.write_svg(out, down)?;
        down += grid.size()[1];
    }
    writeln!(out, "</svg>")
}
