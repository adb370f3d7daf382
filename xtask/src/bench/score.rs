//! Each metric and each paired test, beside sacreBLEU.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tolmach_corpus::Lines;

use super::{Row, Workshop};

#[derive(Args)]
#[group(id = "scoring")]
pub struct Options {
    /// The translations to score [default: two damaged copies of the test set's reference]
    #[arg(long, value_name = "FILE", num_args = 2.., requires = "references")]
    systems: Vec<PathBuf>,
    /// Their references
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "systems")]
    references: Vec<PathBuf>,
}

/// The reference without one word in every `period`, as a stand-in for a system.
fn damaged(reference: &str, period: usize) -> String {
    let damage = |(i, line): (usize, &str)| {
        let kept = line.split(' ').enumerate().filter(|(j, _)| (i + j) % period != 0);
        kept.map(|(_, word)| word).collect::<Vec<_>>().join(" ") + "\n"
    };
    reference.lines().enumerate().map(damage).collect()
}

/// Writes the texts as plain files, and gives their names.
fn write(workshop: &Workshop, stem: &str, texts: &[String]) -> Result<String> {
    let names: Vec<String> = (0..texts.len()).map(|index| format!("{stem}{index}")).collect();
    names
        .iter()
        .zip(texts)
        .try_for_each(|(name, text)| fs::write(workshop.folder.join(name), text))?;
    Ok(names.join(" "))
}

impl Options {
    pub fn run(&self, workshop: &Workshop) -> Result<Vec<Row>> {
        let read = |paths: &[PathBuf]| -> Result<Vec<String>> {
            paths.iter().map(|path| Ok(Lines::read(path)?.as_str().to_owned())).collect()
        };
        let (mut systems, mut references) = (read(&self.systems)?, read(&self.references)?);
        if systems.is_empty() {
            references.push(workshop.read(&format!("{}.{{to}}", workshop.tests[0]))?);
            systems.extend([5, 7].map(|period| damaged(&references[0], period)));
        }
        let (systems, references) =
            (write(workshop, "system", &systems)?, write(workshop, "ref", &references)?);
        let mut rows = Vec::new();
        for (task, options) in [
            ("BLEU", "-m bleu"),
            ("chrF", "-m chrf"),
            ("chrF++", "-m chrf --chrf-word-order 2"),
            ("TER", "-m ter"),
            ("bootstrap", "-m bleu --paired-bs"),
            ("randomisation", "-m bleu --paired-ar"),
        ] {
            let arguments = format!("{references} -i {systems} {options} --format text");
            // Its paired tests can use several cores, and its metrics cannot.
            let theirs = format!("sacrebleu {arguments} --paired-jobs {{threads}}");
            let ours = format!("tolmach score {arguments}");
            rows.extend(workshop.race(task, &[("tolmach", &ours), ("sacreBLEU", &theirs)])?);
        }
        Ok(rows)
    }
}
