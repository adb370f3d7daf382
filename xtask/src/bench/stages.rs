//! What is timed for each stage, and against which peers.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use super::{Bench, Row, Workshop};

const ALIGN: &str = "tolmach align words tokens.{from} tokens.{to} > tolmach.links";

pub const TRAIN: &str =
    "tolmach train train.{from} train.{to} --dev dev.{from} dev.{to} --out model";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Stage {
    /// Both directions and symmetrisation, beside fast_align and eflomal
    Align,
    /// Sentence alignment of the corpus as one document, beside hunalign
    Sentences,
    /// Extraction and scoring, beside the programs of Moses
    Phrases,
    /// A 5-gram model and its queries, beside KenLM
    Lm,
    /// The metrics and the paired tests, beside sacreBLEU
    Score,
    /// Training, tuning and translating, beside moses_baseline.py
    Pipeline,
    /// Each search at a range of beams, beside Moses2 and any other decoder
    Decode,
    /// The built-in English-Turkish pack on the corpus's English, beside Apertium's English-Spanish
    Rules,
    /// Fuzzy lookup with the corpus as the memory
    Memory,
    /// The server under 64 clients, beside the command line
    Serve,
    /// What learning from each confirmed reference adds
    Learning,
    /// Steps of training beside PyTorch, and translation beside CTranslate2
    Neural,
}

impl Stage {
    /// The stage's rows of the table of times. Decoding has a table of its own.
    pub fn run(self, workshop: &Workshop, bench: &Bench, out: &Path) -> Result<Vec<Row>> {
        match self {
            Stage::Align => align(workshop),
            Stage::Sentences => sentences(workshop),
            Stage::Phrases => super::phrases::run(workshop),
            Stage::Decode => bench.decode.run(workshop, out).map(|()| Vec::new()),
            Stage::Lm => lm(workshop),
            Stage::Score => bench.score.run(workshop),
            Stage::Rules => rules(workshop),
            #[cfg(feature = "neural")]
            Stage::Neural => super::neural::run(workshop, bench.network.as_deref()),
            #[cfg(not(feature = "neural"))]
            Stage::Neural => anyhow::bail!("built without the feature `neural`"),
            Stage::Memory => super::assist::memory(workshop),
            Stage::Serve => super::assist::serve(workshop),
            Stage::Learning => super::assist::learning(workshop),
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

/// Aligns the first lines of the corpus, with some joined on either side and a run left out of one.
fn sentences(workshop: &Workshop) -> Result<Vec<Row>> {
    /// Hunalign's memory grows with the square.
    const LINES: usize = 20_000;
    for (side, name) in ["{from}", "{to}"].into_iter().enumerate() {
        let tokens = workshop.read(&format!("tokens.{name}"))?;
        let lines: Vec<&str> = tokens.lines().take(LINES).collect();
        let chapter = lines.len() / 2..lines.len() / 2 + side * lines.len() / 50;
        let kept = lines.iter().enumerate().filter(|(at, _)| !chapter.contains(at));
        let document: String = kept
            .flat_map(|(at, &line)| [line, if at % 30 == 15 * side { " " } else { "\n" }])
            .collect();
        std::fs::write(
            workshop.folder.join(workshop.expand(&format!("document.{name}"))),
            document,
        )?;
    }
    std::fs::write(workshop.folder.join("empty.dic"), "")?;
    workshop.race(
        "sentences",
        &[
            (
                "tolmach",
                "tolmach align sentences document.{from} document.{to} --tokenized > tolmach.beads",
            ),
            (
                "hunalign",
                "hunalign -utf -realign empty.dic document.{from} document.{to} > hunalign.ladder",
            ),
        ],
    )
}

/// Apertium has no released English-Turkish pair, so its pair from the same source stands in.
fn rules(workshop: &Workshop) -> Result<Vec<Row>> {
    /// Apertium takes minutes for a whole corpus.
    const LINES: usize = 20_000;
    let Ok(english) = workshop.read("train.en") else { return Ok(Vec::new()) };
    let mut rows = Vec::new();
    for (task, lines) in [("rules", LINES), ("rules start", 1)] {
        let text: String = english.lines().take(lines).flat_map(|line| [line, "\n"]).collect();
        std::fs::write(workshop.folder.join("rules.en"), &text)?;
        let scripts = [
            ("one thread", "tolmach translate en-tr rules.en --threads 1 > rules.tr"),
            ("all threads", "tolmach translate en-tr rules.en > rules.tr"),
            ("Apertium", "apertium -u eng-spa rules.en rules.es"),
        ];
        let words = text.split_whitespace().count() as f64;
        rows.extend(workshop.race(task, &scripts)?.into_iter().map(|row| {
            let speed = row.seconds.filter(|_| lines > 1).map(|seconds| words / seconds);
            Row {
                remark: speed.map_or(String::new(), |speed| format!("{speed:.0} words a second")),
                ..row
            }
        }));
    }
    Ok(rows)
}

fn lm(workshop: &Workshop) -> Result<Vec<Row>> {
    let train = "tolmach lm train tokens.{to} --order 5 --out";
    let estimate = "lmplz -o 5 -S 2G -T . --discount_fallback < tokens.{to} > lm.arpa; build_binary probing lm.arpa lm.kenlm";
    let mut rows = workshop
        .race("lm train", &[("tolmach", &format!("{train} lm.tol")), ("KenLM", estimate)])?;
    workshop.run(&format!("{train} compact.tol --compact"))?;
    let has_kenlm = workshop.can_run(estimate);
    if has_kenlm {
        workshop.run("build_binary -q 8 -b 8 -a 22 -T . trie lm.arpa compact.kenlm")?;
    }
    // Words in another order, so that queries back off as they do on text that was not trained on.
    let tokens = workshop.read("tokens.{to}")?;
    let lines: Vec<Vec<&str>> = tokens.lines().map(|line| line.split(' ').collect()).collect();
    let mix = |pair: &[Vec<&str>]| {
        pair[0]
            .chunks(3)
            .zip(pair[pair.len() - 1].chunks(2))
            .flat_map(|(a, b)| a.iter().chain(b))
            .copied()
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    std::fs::write(workshop.folder.join("queries"), lines.chunks(2).map(mix).collect::<String>())?;
    for (task, name, text) in [
        ("lm score", "lm", "queries"),
        ("lm score seen", "lm", "tokens.{to}"),
        ("lm score 8-bit", "compact", "queries"),
    ] {
        let (ours, theirs) = (
            format!("tolmach lm score {name}.tol {text} --threads 1"),
            format!("query -v sentence {name}.kenlm < {text}"),
        );
        let timed = workshop.race(
            task,
            &[("tolmach", &*ours), ("KenLM", &theirs)][..if has_kenlm { 2 } else { 1 }],
        )?;
        for (row, ending) in timed.into_iter().zip(["tol", "kenlm"]) {
            let bytes = workshop.folder.join(format!("{name}.{ending}")).metadata()?.len();
            rows.push(Row { remark: format!("{:.1} MB", bytes as f64 / 1e6), ..row });
        }
    }
    Ok(rows)
}

fn pipeline(workshop: &Workshop) -> Result<Vec<Row>> {
    let remark = |name: &str, bleu: &Value, chrf: &Value| {
        Some(format!("{name}: BLEU {:.2}, chrF {:.2}  ", bleu.as_f64()?, chrf.as_f64()?))
    };
    let rows = |program, [train, translate]: [Option<f64>; 2], remark| {
        [
            Row { task: "train and tune", program, seconds: train, remark },
            Row { task: "translate", program, seconds: translate, remark: String::new() },
        ]
    };
    let mut all = Vec::new();
    for preset in ["balanced", "fast", "best"] {
        // A model that is already there would spare the writing of its tables.
        let train = workshop.repeat(|| {
            let _ = std::fs::remove_dir_all(workshop.folder.join("model"));
            workshop.run(&format!("{TRAIN} --preset {preset}"))
        })?;
        let (mut translate, mut remarks) = (0.0, String::new());
        for name in &workshop.tests {
            translate +=
                workshop.run(&format!("tolmach translate model {name}.{{from}} > output"))?;
            workshop.run(&format!("tolmach score output --ref {name}.{{to}} --json > scores"))?;
            let scores: Value = serde_json::from_str(&workshop.read("scores")?)?;
            remarks.extend(remark(name, &scores[0]["score"], &scores[1]["score"]));
        }
        all.extend(rows(preset, [train, Some(translate)], remarks));
    }
    let mut theirs = rows("Moses", [None; 2], String::new());
    let moses = "moses_baseline.py . {from} {to} --threads {threads} --out moses";
    if workshop.can_run(moses) {
        workshop.run(moses)?;
        let result: Value = serde_json::from_str(&workshop.read("moses/result.json")?)?;
        let seconds =
            |stage: &str| result["seconds"][stage].as_f64().context("result.json has no times");
        theirs[0].seconds = Some(seconds("total")? - seconds("decode")?);
        theirs[1].seconds = Some(seconds("decode")?);
        theirs[0].remark = workshop
            .tests
            .iter()
            .filter_map(|name| {
                remark(name, &result["scores"][name]["bleu"], &result["scores"][name]["chrf"])
            })
            .collect();
    }
    all.extend(theirs);
    all.sort_by_key(|row| row.task);
    Ok(all)
}
