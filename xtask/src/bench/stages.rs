//! What is timed for each stage, and against which peers.

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use super::{Row, Workshop};

const ALIGN: &str = "tolmach align words tokens.{from} tokens.{to} > tolmach.links";

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    /// Both directions and symmetrisation, beside fast_align and eflomal
    Align,
    /// Extraction and scoring
    Phrases,
    /// A 5-gram model and its queries, beside KenLM
    Lm,
    /// BLEU and chrF, beside sacreBLEU
    Score,
    /// Training, tuning and translating, beside moses_baseline.py
    Pipeline,
}

impl Stage {
    pub fn run(self, workshop: &Workshop) -> Result<Vec<Row>> {
        match self {
            Stage::Align => align(workshop),
            Stage::Phrases => {
                workshop.run(ALIGN)?;
                workshop.race("phrases", &[("tolmach", "tolmach phrases build tokens.{from} tokens.{to} tolmach.links --out phrases.tol")])
            }
            Stage::Lm => lm(workshop),
            Stage::Score => score(workshop),
            Stage::Pipeline => pipeline(workshop),
        }
    }
}

fn align(workshop: &Workshop) -> Result<Vec<Row>> {
    let symmetrize = "atools -i forward -j reverse -c grow-diag-final-and > peer.links";
    let fast_align = format!(
        "fast_align -i tokens.both -d -o -v > forward; fast_align -i tokens.both -d -o -v -r > reverse; {symmetrize}"
    );
    let eflomal = format!(
        "eflomal-align --overwrite -s tokens.{{from}} -t tokens.{{to}} -f forward -r reverse; {symmetrize}"
    );
    workshop
        .race("align", &[("tolmach", ALIGN), ("fast_align", &fast_align), ("eflomal", &eflomal)])
}

fn lm(workshop: &Workshop) -> Result<Vec<Row>> {
    let estimate = "lmplz -o 5 -S 2G -T . --discount_fallback < tokens.{to} > lm.arpa; build_binary probing lm.arpa lm.kenlm";
    let mut rows = workshop.race(
        "lm train",
        &[("tolmach", "tolmach lm train tokens.{to} --order 5 --out lm.tol"), ("KenLM", estimate)],
    )?;
    let queries = [
        ("tolmach", "tolmach lm score lm.tol tokens.{to} --threads 1"),
        ("KenLM", "query -v sentence lm.kenlm < tokens.{to}"),
    ];
    rows.extend(
        workshop.race("lm score", &queries[..if workshop.can_run(estimate) { 2 } else { 1 }])?,
    );
    Ok(rows)
}

/// Scores the test set's reference with a word dropped here and there, as a stand-in for a system.
fn score(workshop: &Workshop) -> Result<Vec<Row>> {
    let reference = format!("{}.{{to}}", workshop.tests[0]);
    let spoil = |(i, line): (usize, &str)| {
        line.split(' ')
            .enumerate()
            .filter(|(j, _)| (i + j) % 5 != 0)
            .map(|(_, word)| word)
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    std::fs::write(
        workshop.folder.join("system"),
        workshop.read(&reference)?.lines().enumerate().map(spoil).collect::<String>(),
    )?;
    let (ours, theirs) = (
        format!("tolmach score system --ref {reference}"),
        format!("sacrebleu {reference} -i system -m bleu chrf"),
    );
    workshop.race("score", &[("tolmach", &ours), ("sacreBLEU", &theirs)])
}

fn pipeline(workshop: &Workshop) -> Result<Vec<Row>> {
    // A model that is already there would spare the writing of its tables.
    let train = || {
        let _ = std::fs::remove_dir_all(workshop.folder.join("model"));
        workshop.run("tolmach train train.{from} train.{to} --dev dev.{from} dev.{to} --out model")
    };
    let mut ours = Row {
        task: "train and tune",
        program: "tolmach",
        seconds: workshop.repeat(train)?,
        remark: String::new(),
    };
    let mut theirs =
        Row { task: ours.task, program: "Moses", seconds: None, remark: String::new() };
    let remark = |name: &str, bleu: &Value, chrf: &Value| {
        Some(format!("{name}: BLEU {:.2}, chrF {:.2}  ", bleu.as_f64()?, chrf.as_f64()?))
    };
    for name in &workshop.tests {
        workshop.run(&format!("tolmach translate model {name}.{{from}} > output; tolmach score output --ref {name}.{{to}} --json > scores"))?;
        let scores: Value = serde_json::from_str(&workshop.read("scores")?)?;
        ours.remark.extend(remark(name, &scores[0]["score"], &scores[1]["score"]));
    }
    let moses = "moses_baseline.py . {from} {to} --threads {threads} --out moses";
    if workshop.can_run(moses) {
        workshop.run(moses)?;
        let result: Value = serde_json::from_str(&workshop.read("moses/result.json")?)?;
        let seconds =
            |stage: &str| result["seconds"][stage].as_f64().context("result.json has no times");
        theirs.seconds = Some(seconds("total")? - seconds("decode")?);
        theirs.remark = workshop
            .tests
            .iter()
            .filter_map(|name| {
                remark(name, &result["scores"][name]["bleu"], &result["scores"][name]["chrf"])
            })
            .collect();
    }
    Ok(vec![ours, theirs])
}
