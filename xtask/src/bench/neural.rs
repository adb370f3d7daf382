//! The neural engine beside PyTorch and CTranslate2, with the same network and the same ids.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tolmach_corpus::{Bitext, Text, Tokenizer};
use tolmach_neural::{Course, Direction, Model, Search, Settings, Trainer};
use tolmach_translator::{Input, NeuralModel, NeuralTranslator};

use super::workshop::median;
use super::{Row, Workshop};

/// The steps of training that are not timed, and those that are.
const STEPS: [usize; 2] = [5, 40];

/// What a command of `peers/neural.py` prints, if the Python on PATH has `module`.
fn peer(
    workshop: &Workshop,
    [module, command]: [&str; 2],
    network: &Model,
    job: Value,
) -> Result<Option<Value>> {
    let import = Command::new("python3")
        .args(["-c", &format!("import safetensors, torch, {module}")])
        .output();
    if !import.is_ok_and(|own| own.status.success()) {
        return Ok(None);
    }
    fs::write(workshop.folder.join("neural.py"), include_str!("../../peers/neural.py"))?;
    fs::write(workshop.folder.join("weights.safetensors"), network.to_safetensors()?)?;
    fs::write(workshop.folder.join("job.json"), job.to_string())?;
    workshop.run(&format!(
        "python3 neural.py {command} weights.safetensors job.json {{threads}} > peer.json"
    ))?;
    Ok(Some(serde_json::from_str(&workshop.read("peer.json")?)?))
}

fn number(results: &[Value], name: &str) -> Option<f64> {
    median(results.iter().filter_map(|own| own[name].as_f64()).collect())
}

fn training(workshop: &Workshop) -> Result<Vec<Row>> {
    let languages = [workshop.expand("{from}").parse()?, workshop.expand("{to}").parse()?];
    let corpus = |name: &str| -> Result<_> {
        let text = |side: usize| -> Result<Text> {
            let text = workshop.read(&format!("{name}.{}", languages[side]))?;
            Ok(Text::from_raw(&Vec::from_iter(text.lines()), &Tokenizer::new(&languages[side]))?)
        };
        Ok([(Direction { from: 0, to: 1 }, Bitext::new(text(0)?, text(1)?)?)])
    };
    let settings = Settings { dropout: Some(0.3), ..Settings::default() };
    let course = Course::new(&languages, &corpus("train")?, &settings, 1)?;
    let (dev, mut results, mut subwords) = (course.encode(&corpus("dev")?), Vec::new(), 0);
    for _ in 0..workshop.runs {
        let mut trainer = Trainer::new(&course, &settings, 1, None)?;
        let mut steps = Vec::from_iter((0..STEPS[0]).map(|_| trainer.step()));
        let start = Instant::now();
        steps.extend((0..STEPS[1]).map(|_| trainer.step()));
        let (seconds, network) = (start.elapsed().as_secs_f64(), trainer.model());
        subwords = steps[STEPS[0]..].iter().map(|step| step.subwords).sum();
        let job = json!({
            "batches": Vec::from_iter(steps.iter().map(|step| &step.batch)),
            "untimed": STEPS[0],
            "dev": Vec::from_iter(dev.pairs()),
            "dropout": settings.dropout,
            "label_smoothing": settings.label_smoothing,
        });
        results.push(json!({ "seconds": seconds, "own loss": network.loss(&dev) }));
        results.extend(peer(workshop, ["torch", "train"], &network, job)?);
    }
    let row = |(program, time, loss)| {
        let seconds = number(&results, time);
        let remark = |(seconds, loss): (f64, f64)| {
            format!("{:.0} subwords a second, dev loss {loss:.4}", subwords as f64 / seconds)
        };
        Row {
            task: "neural steps",
            program,
            seconds,
            remark: seconds.zip(number(&results, loss)).map(remark).unwrap_or_default(),
        }
    };
    Ok([
        ("tolmach", "seconds", "own loss"),
        ("PyTorch", "float32", "loss"),
        ("in bfloat16", "bfloat16", "loss"),
    ]
    .map(row)
    .into())
}

/// Without a `network`, one is trained.
pub fn run(workshop: &Workshop, network: Option<&Path>) -> Result<Vec<Row>> {
    Ok(training(workshop)?.into_iter().chain(translation(workshop, network)?).collect())
}

fn translation(workshop: &Workshop, network: Option<&Path>) -> Result<Vec<Row>> {
    const TASK: &str = "neural search";
    let folder = workshop.folder.join("network");
    match network {
            Some(own) => NeuralModel::open_folder(own)?.save_folder(&folder)?,
            None => _ = workshop.run("tolmach train train.{from} train.{to} --dev dev.{from} dev.{to} --engine neural --time 5m --out network")?,
        }
    let (model, file) =
        (NeuralModel::open_folder(&folder)?, format!("{}.{{from}}", workshop.tests[0]));
    let (translator, network) =
        (NeuralTranslator::new(model.clone(), Input::Raw, None, None)?, &model.network);
    let lines =
        Vec::from_iter(workshop.read(&file)?.lines().map(|line| translator.words(line, true)));
    let lines =
        Vec::from_iter(lines.iter().map(|words| Vec::from_iter(words.iter().map(String::as_str))));
    let (direction, search) =
        (network.directions()[0], Search { shortlist: false, ..model.search });
    let job = json!({
        "sources": Vec::from_iter(lines.iter().map(|words| network.ids(words, direction.to))),
        "start": network.first_id(direction.to),
        "beam": search.beam,
    });
    let script =
        |options: &str| format!("tolmach translate network {file} {options} > network.out");
    let scripts = [
        ("tolmach", script("--no-shortlist")),
        ("shortlist", script("")),
        ("32 bits", script("--no-shortlist --float")),
    ];
    let mut rows =
        workshop.race(TASK, &scripts.each_ref().map(|(name, script)| (*name, script.as_str())))?;
    let mut results = Vec::new();
    for _ in 0..workshop.runs {
        results.extend(peer(workshop, ["ctranslate2", "translate"], network, job.clone())?);
    }
    let mut remark = String::new();
    if let Some(result) = results.first() {
        let theirs: Vec<Vec<u32>> =
            serde_json::from_value(result["ids"].clone()).context("the peer gave no ids")?;
        let is_same = |(words, ids): &(&Vec<&str>, Vec<u32>)| {
            network.translate(&[words], direction, &search)[0][0].ids == *ids
        };
        remark = format!(
            "the same subwords on {} of {} lines",
            lines.iter().zip(theirs).filter(is_same).count(),
            lines.len()
        );
    }
    rows.push(Row {
        task: TASK,
        program: "CTranslate2",
        seconds: number(&results, "seconds"),
        remark,
    });
    Ok(rows)
}
