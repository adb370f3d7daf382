//! What a translator or a program waits for: the memory, the server, and learning from confirmed segments.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tolmach_eval::{Bleu, TestSet};
use tolmach_memory::Memory;
use tolmach_translator::{Input, Learnt, Translator};

use super::stages::TRAIN;
use super::{Row, Workshop};

const CLIENTS: usize = 64;

fn row(task: &'static str, program: &'static str, seconds: f64, remark: String) -> Row {
    Row { task, program, seconds: Some(seconds), remark }
}

/// The corpus is the memory. Half the queries are test lines, and half are its own lines with a fifth of the words changed.
pub fn memory(workshop: &Workshop) -> Result<Vec<Row>> {
    const QUERIES: usize = 1000;
    let [sources, targets, tests] = [
        workshop.read("train.{from}")?,
        workshop.read("train.{to}")?,
        workshop.read(&format!("{}.{{from}}", workshop.tests[0]))?,
    ];
    let (mut memory, start) = (
        Memory::new([workshop.expand("{from}").parse()?, workshop.expand("{to}").parse()?]),
        Instant::now(),
    );
    sources.lines().zip(targets.lines()).for_each(|(source, target)| memory.add(source, target));
    memory.prepare();
    let mut rows = vec![row(
        "memory index",
        "tolmach",
        start.elapsed().as_secs_f64(),
        format!("{} segments", memory.len()),
    )];
    let mut others = tests.split_whitespace().cycle();
    let mut change = |line: &str| {
        let words = line.split(' ').enumerate().map(|(at, word)| {
            if at % 5 == 3 { others.next().unwrap_or(word) } else { word }.to_owned()
        });
        Vec::from_iter(words).join(" ")
    };
    let changed =
        Vec::from_iter(sources.lines().step_by(memory.len().div_ceil(QUERIES)).map(&mut change));
    let (mut times, mut found) = (Vec::new(), 0);
    for line in tests.lines().take(QUERIES).chain(changed.iter().map(String::as_str)) {
        let start = Instant::now();
        found += usize::from(!memory.matches(line, 70, 3).is_empty());
        times.push(1000.0 * start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    let [median, high, most] =
        [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    let remark = format!(
        "{found} of {} match; median {median:.2} ms, 95th percentile {high:.2} ms, most {most:.2} ms",
        times.len()
    );
    rows.push(row("memory lookup", "tolmach", times.iter().sum::<f64>() / 1000.0, remark));
    Ok(rows)
}

/// A line to a request, beside the same lines on the command line.
pub fn serve(workshop: &Workshop) -> Result<Vec<Row>> {
    workshop.run(TRAIN)?;
    let file = format!("{}.{{from}}", workshop.tests[0]);
    let (text, [from, to]) =
        (workshop.read(&file)?, ["{from}", "{to}"].map(|own| workshop.expand(own)));
    let lines = Vec::from_iter(text.lines());
    let mut rows = workshop
        .race("serve", &[("command", &format!("tolmach translate model {file} > command.out"))])?;
    let seconds = workshop.repeat(|| {
        let mut command = Command::new(&workshop.tolmach);
        command
            .args(["serve", "model", "--port", "0", "--threads", &workshop.expand("{threads}")])
            .env_remove("TOLMACH_API_KEY");
        let mut server = command.current_dir(&workshop.folder).stderr(Stdio::piped()).spawn()?;
        let said = BufReader::new(server.stderr.take().context("no pipe")?)
            .lines()
            .next()
            .context("the server did not start")??;
        let (address, start) =
            (format!("{}/translate", said.rsplit(' ').next().unwrap_or_default()), Instant::now());
        let client = |index: usize| {
            let agent =
                ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build());
            let ask = |&line| {
                agent
                    .post(&address)
                    .send_form([("q", line), ("source", &*from), ("target", &*to)])?
                    .body_mut()
                    .read_to_string()
                    .map(drop)
            };
            lines.iter().skip(index).step_by(CLIENTS).try_for_each(ask)
        };
        let answers: Vec<_> = std::thread::scope(|scope| {
            Vec::from_iter((0..CLIENTS).map(|index| scope.spawn(move || client(index))))
                .into_iter()
                .map(|own| own.join())
                .collect()
        });
        let seconds = start.elapsed().as_secs_f64();
        server.kill().and_then(|()| server.wait())?;
        answers
            .into_iter()
            .try_for_each(|own| anyhow::Ok(own.ok().context("a client failed")??))?;
        Ok(seconds)
    })?;
    rows.push(Row {
        task: "serve",
        program: "server",
        seconds,
        remark: format!("{CLIENTS} clients, none refused"),
    });
    Ok(rows)
}

/// Each test set in order, with each reference confirmed once its line has been translated.
pub fn learning(workshop: &Workshop) -> Result<Vec<Row>> {
    workshop.run(TRAIN)?;
    let translator = Translator::open(workshop.folder.join("model"), Input::Raw)?;
    let run = |name: &String| {
        let [sources, references] = [
            workshop.read(&format!("{name}.{{from}}"))?,
            workshop.read(&format!("{name}.{{to}}"))?,
        ];
        let [sources, references] = [&sources, &references].map(|own| Vec::from_iter(own.lines()));
        let (mut learnt, mut adapted, start) =
            (Learnt::new(&translator), Vec::new(), Instant::now());
        for (source, reference) in sources.iter().zip(&references) {
            let own = adapted.push_mut(translator.translate_adapted(&learnt, source));
            translator.learn(&mut learnt, source, reference, Some(own));
        }
        let (seconds, set) =
            (start.elapsed().as_secs_f64(), TestSet::new(Bleu::default(), &[references])?);
        let [fixed, adapted] =
            [set.score(&translator.translate_all(&sources))?.score, set.score(&adapted)?.score];
        Ok(row(
            "learning",
            "tolmach",
            seconds,
            format!("{name}: BLEU {fixed:.2} fixed, {adapted:.2} learning"),
        ))
    };
    workshop.tests.par_iter().map(run).collect()
}
