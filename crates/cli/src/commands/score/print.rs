//! Scores as text, JSON and LaTeX.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use rayon::prelude::*;
use serde::Serialize;
use tolmach_eval::{Score, Scoreboard};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// A line for each score, or a table for several systems
    #[default]
    Text,
    /// An array of {"system", "metric", "score", "signature"}
    Json,
    /// A table for booktabs
    Latex,
    /// mteval's table of NIST and BLEU for 1- to 9-grams
    Mteval,
}

#[derive(Debug, Default, Args)]
pub struct Printer {
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Print only numbers: a line for each system or sentence, with tabs between them
    #[arg(short = 'b', long, conflicts_with = "json")]
    pub score_only: bool,
    /// Print this many decimals [default: 2, 4 for NIST, and all in JSON]
    #[arg(short, long, value_name = "N")]
    width: Option<u8>,
    /// Add BLEU's counts and lengths, or the number of edits, to JSON
    #[arg(long)]
    details: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    system: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(flatten)]
    score: Score,
}

fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}

fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '±' => "$\\pm$".to_owned(),
        // After the end of a row, these would be its arguments.
        '[' | '*' => format!("{{{c}}}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

impl Printer {
    pub fn format(&self) -> Format {
        match self.format {
            Format::Json | Format::Latex if self.score_only => Format::Text,
            _ if self.json => Format::Json,
            format => format,
        }
    }

    pub fn has_number_options(&self) -> bool {
        self.score_only || self.width.is_some()
    }

    fn number(&self, value: f64, usual: usize) -> String {
        format!("{value:.0$}", self.width.map_or(usual, usize::from))
    }

    /// A score with its interval and its p-value.
    fn cell(&self, score: &Score) -> String {
        let number = |value| self.number(value, score.decimals);
        let mut cell = number(score.score);
        if let Some(interval) = score.interval {
            cell += &format!(" ({} ± {})", number(interval.mean), number(interval.half_width()));
        }
        if let Some(p) = score.p_value {
            cell += &format!(" p = {p:.4}{}", if score.is_significant() { "*" } else { "" });
        }
        cell
    }

    fn line(&self, name: &str, score: &Score) -> String {
        let details =
            score.details.as_ref().map_or(String::new(), |details| format!("  {details}"));
        format!("{name}  {:<5} {:>6}  {}{details}", score.metric, self.cell(score), score.signature)
    }

    fn row<'a>(&self, system: &'a str, line: Option<usize>, mut score: Score) -> Row<'a> {
        score.details = score.details.filter(|_| self.details);
        let interval = score
            .interval
            .iter_mut()
            .flat_map(|ends| [&mut ends.mean, &mut ends.low, &mut ends.high]);
        for value in interval.chain([&mut score.score]).filter(|_| self.width.is_some()) {
            *value = self.number(*value, 0).parse().unwrap_or(*value);
        }
        Row { system, line, score }
    }

    /// `scores` are by system and then by metric.
    pub fn corpus(
        &self,
        out: &mut dyn Write,
        names: &[String],
        scores: &[Vec<Score>],
    ) -> io::Result<()> {
        let all = names
            .iter()
            .zip(scores)
            .flat_map(|(name, scores)| scores.iter().map(move |one| (name, one)));
        match self.format() {
            Format::Json => {
                let rows: Vec<Row> =
                    all.map(|(name, one)| self.row(name, None, one.clone())).collect();
                writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)
            }
            Format::Latex => self.latex_table(out, names, scores),
            _ if self.score_only => scores.iter().try_for_each(|scores| {
                let cells: Vec<String> = scores.iter().map(|one| self.cell(one)).collect();
                writeln!(out, "{}", cells.join("\t"))
            }),
            _ if names.len() > 1 => self.table(out, names, scores),
            _ => all
                .into_iter()
                .try_for_each(|(name, one)| writeln!(out, "{}", self.line(name, one))),
        }
    }

    fn cells(&self, names: &[String], scores: &[Vec<Score>]) -> Vec<Vec<String>> {
        let title =
            |score: &Score| score.metric.clone() + score.interval.map_or("", |_| " (mean ± 95%)");
        let header = ["system".to_owned()].into_iter().chain(scores[0].iter().map(title)).collect();
        let row = |(name, scores): (&String, &Vec<Score>)| {
            [name.clone()].into_iter().chain(scores.iter().map(|one| self.cell(one))).collect()
        };
        [header].into_iter().chain(names.iter().zip(scores).map(row)).collect()
    }

    fn footnotes(names: &[String], scores: &[Vec<Score>]) -> Vec<String> {
        let signatures =
            scores[0].iter().map(|one| format!("{:<5}  {}", one.metric, one.signature));
        let is_tested = scores.iter().flatten().any(|one| one.p_value.is_some());
        signatures
            .chain(is_tested.then(|| format!("* differs from {} at p <= 0.05", names[0])))
            .collect()
    }

    pub fn table(
        &self,
        out: &mut dyn Write,
        names: &[String],
        scores: &[Vec<Score>],
    ) -> io::Result<()> {
        let rows = self.cells(names, scores);
        let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows[0].len()).map(widest).collect();
        for row in &rows {
            let cells: Vec<String> =
                row.iter().zip(&widths).map(|(cell, &width)| padded(cell, width)).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())?;
        }
        writeln!(out, "\n{}", Self::footnotes(names, scores).join("\n"))
    }

    fn latex_table(
        &self,
        out: &mut dyn Write,
        names: &[String],
        scores: &[Vec<Score>],
    ) -> io::Result<()> {
        writeln!(out, "\\begin{{tabular}}{{l{}}}\n\\toprule", "l".repeat(scores[0].len()))?;
        for (index, row) in self.cells(names, scores).iter().enumerate() {
            let cells: Vec<String> = row.iter().map(|cell| latex(cell)).collect();
            writeln!(
                out,
                "{} \\\\{}",
                cells.join(" & "),
                if index == 0 { "\n\\midrule" } else { "" }
            )?;
        }
        writeln!(out, "\\bottomrule\n\\end{{tabular}}")?;
        let mut notes = Self::footnotes(names, scores).into_iter();
        notes.try_for_each(|note| writeln!(out, "% {}", note.replace(char::is_control, " ")))
    }

    /// Prints the sentences of `board`, which follow `done` others.
    pub fn sentences(
        &self,
        out: &mut dyn Write,
        names: &[String],
        board: &Scoreboard,
        done: usize,
    ) -> io::Result<()> {
        let each = (0..board.sentences()).into_par_iter().with_min_len(64);
        let each = each.map(|index| self.sentence(names, board, index, done + index + 1));
        each.collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|text| out.write_all(text?.as_bytes()))?;
        out.flush()
    }

    /// Follows the last sentence.
    pub fn end_sentences(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(if self.format() == Format::Json { b"]\n" } else { b"" })
    }

    fn sentence(
        &self,
        names: &[String],
        board: &Scoreboard,
        index: usize,
        number: usize,
    ) -> io::Result<String> {
        let mut parts = Vec::new();
        for (system, name) in names.iter().enumerate() {
            for (m, metric) in board.metrics().iter().enumerate() {
                let score = || board.sentence(index, system, m);
                parts.push(match self.format() {
                    Format::Json => serde_json::to_string(&self.row(name, Some(number), score()))?,
                    _ if self.score_only => self.number(
                        metric.score(board.statistics(index, system, m)),
                        metric.decimals(),
                    ),
                    _ => self.line(name, &score()),
                });
            }
        }
        Ok(match self.format() {
            Format::Json => {
                format!("{}{}\n", if number == 1 { "[" } else { "," }, parts.join("\n,"))
            }
            _ => parts.join(if self.score_only { "\t" } else { "\n" }) + "\n",
        })
    }
}
