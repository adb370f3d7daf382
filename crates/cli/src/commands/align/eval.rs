use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tolmach_align::{Agreement, GoldLinks, parse_beads};
use tolmach_corpus::{display_name, is_blank, read_together};

use crate::output::to_stdout;

#[derive(Debug, Args)]
#[command(
    after_help = "Gold links are i-j if sure, and i?j if only possible. Beads count if they have two sides and match exactly.

Example:
  tolmach align eval links.txt gold.txt --from-line 1
  tolmach align eval 1.beads 1.gold 2.beads 2.gold"
)]
pub struct Eval {
    /// A file of links or beads, and its gold file. Further pairs of files are added to the counts
    #[arg(value_names = ["FILE", "GOLD"], num_args = 2.., required = true)]
    files: Vec<PathBuf>,
    /// The gold links are for the pairs from this line on, and the rest are not scored
    #[arg(long, value_name = "N")]
    from_line: Option<NonZeroUsize>,
    /// The gold links count words from 1
    #[arg(long)]
    gold_from_one: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

/// The links of each line, of which `lines[0]` is number `first`. A score after a tab is passed over.
pub fn parse_links(lines: &[&str], first: usize, path: &Path) -> Result<Vec<GoldLinks>> {
    let parse = |(number, line): (usize, &&str)| {
        let scored = line.rsplit_once('\t').filter(|(_, score)| score.parse::<f32>().is_ok());
        GoldLinks::parse(scored.map_or(line, |(links, _)| links), number)
    };
    (first..).zip(lines).map(parse).collect::<Result<_, _>>().with_context(|| display_name(path))
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let (pairs, odd) = self.files.as_chunks::<2>();
        ensure!(
            odd.is_empty(),
            "{} has no gold file after it",
            self.files[self.files.len() - 1].display()
        );
        let (mut agreement, mut are_beads) = (Agreement::default(), None);
        for [path, gold_path] in pairs {
            let files = read_together(&[gold_path, path], 1, &Default::default())?;
            let (mut gold, lines) = (files[0].to_vec(), files[1].to_vec());
            while gold.len() > lines.len() && gold.pop_if(|last| is_blank(last)).is_some() {}
            if *are_beads.get_or_insert(files[0].as_str().trim_start().starts_with('[')) {
                let gold = parse_beads(&gold).with_context(|| display_name(gold_path))?;
                agreement.add(
                    &parse_beads(&lines).with_context(|| display_name(path))?,
                    &gold,
                    &gold,
                );
            } else {
                self.add_links([path, gold_path], &lines, &gold, &mut agreement)?;
            }
        }
        let mut figures = vec![
            ("precision", agreement.precision()),
            ("recall", agreement.recall()),
            ("F1", agreement.f1()),
        ];
        figures.extend((are_beads != Some(true)).then(|| ("AER", agreement.error_rate())));
        to_stdout(|out| {
            if self.json {
                let figures =
                    figures.iter().map(|&(name, value)| (name.to_lowercase(), value.into()));
                return Ok(writeln!(out, "{}", serde_json::Value::Object(figures.collect()))?);
            }
            Ok(figures
                .iter()
                .try_for_each(|(name, value)| writeln!(out, "{name:<10} {value:.4}"))?)
        })
    }

    fn add_links(
        &self,
        [path, gold_path]: [&Path; 2],
        lines: &[&str],
        gold: &[&str],
        agreement: &mut Agreement,
    ) -> Result<()> {
        let first = self.from_line.map_or(1, NonZeroUsize::get);
        let scored = lines
            .get(first - 1..)
            .and_then(|rest| rest.get(..gold.len()))
            .filter(|_| self.from_line.is_some() || lines.len() == gold.len());
        let scored = scored.with_context(|| {
            format!(
                "{} has {} lines but {} has {}; if the gold links are for some of the pairs, give the first of those with --from-line",
                display_name(path),
                lines.len(),
                display_name(gold_path),
                gold.len()
            )
        })?;
        for ((number, proposed), mut gold) in
            (1..).zip(parse_links(scored, first, path)?).zip(parse_links(gold, 1, gold_path)?)
        {
            if self.gold_from_one {
                gold = gold.counted_from_one().with_context(|| {
                    format!("{}, line {number}: a link has position 0", display_name(gold_path))
                })?;
            }
            agreement.add(&proposed.possible, &gold.sure, &gold.possible);
        }
        Ok(())
    }
}
