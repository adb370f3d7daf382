//! Decoders over one model and one input, each at a range of beams.

mod decoders;
mod plot;
mod process;

use std::io::Write;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;
use tolmach_corpus::{Casing, Detokenizer, Language, Lines, unescape};
use tolmach_eval::{Bleu, TestSet};

use super::Workshop;
use super::workshop::median;
use decoders::Decoder;

/// Moses2 prints three decimals, so scores this close are taken as equal.
const TOLERANCE: f64 = 0.001;

#[derive(Args)]
pub struct Options {
    /// A moses.ini with text tables [default: a model trained on the corpus]
    #[arg(long, value_name = "FILE", requires = "input")]
    ini: Option<PathBuf>,
    /// That model already imported, which saves importing it again
    #[arg(long, value_name = "DIR", requires = "ini")]
    model: Option<PathBuf>,
    /// That model with binarised tables, for the other decoders
    #[arg(long, value_name = "FILE", requires = "ini")]
    peer_ini: Option<PathBuf>,
    /// The text to translate, tokenised as the model expects
    #[arg(long, value_name = "FILE", requires = "ini")]
    input: Option<PathBuf>,
    /// Its translation as raw text, for BLEU. The file's name gives the language
    #[arg(long, value_name = "FILE", requires = "ini")]
    reference: Option<PathBuf>,
    /// A TOML file of further decoders, or of other beams for the usual ones
    #[arg(long, value_name = "FILE")]
    decoders: Option<PathBuf>,
}

/// One decoder at one beam.
#[derive(Serialize)]
pub struct Point {
    decoder: String,
    beam: usize,
    /// Of the whole process.
    seconds: f64,
    words_per_second: f64,
    /// From the start of the process to the translation of the first line.
    startup_seconds: f64,
    /// Resident, mapped files included. Known only on Linux.
    peak_bytes: Option<u64>,
    mean_score: f64,
    /// The lines for which some other run found a better score.
    search_errors: usize,
    bleu: Option<f64>,
    #[serde(skip)]
    scores: Vec<f64>,
}

/// What every decoder is given.
struct Task {
    model: PathBuf,
    ini: PathBuf,
    input: Lines,
    reference: Option<(TestSet, Language)>,
}

impl Options {
    fn task(&self, workshop: &Workshop) -> Result<Task> {
        let inside = |name: &str| workshop.folder.join(workshop.expand(name));
        let (ini, input, reference) = match (&self.ini, &self.input) {
            (Some(ini), Some(input)) => (ini.clone(), input.clone(), self.reference.clone()),
            _ => {
                let test = &workshop.tests[0];
                workshop.run(&format!(
                    "{} --preset fast; tolmach export model --out exported; tolmach tokenize {test}.{{from}} --truecase model --escape > input",
                    super::stages::TRAIN
                ))?;
                (
                    inside("exported/moses.ini"),
                    inside("input"),
                    Some(inside(&format!("{test}.{{to}}"))),
                )
            }
        };
        let model = self.model.clone().unwrap_or_else(|| inside("imported"));
        if self.model.is_none() {
            let imported = std::process::Command::new(&workshop.tolmach)
                .arg("import")
                .arg(&ini)
                .arg("--out")
                .arg(&model)
                .output()?;
            ensure!(
                imported.status.success(),
                "{}",
                String::from_utf8_lossy(&imported.stderr).trim_end()
            );
        }
        let reference = reference.map(|path| {
            anyhow::Ok((
                TestSet::new(Bleu::default(), &[Lines::read(&path)?.to_vec()])?,
                Language::of_file(&path).unwrap_or_default(),
            ))
        });
        Ok(Task {
            model: absolute(model)?,
            ini: absolute(self.peer_ini.as_ref().unwrap_or(&ini))?,
            input: Lines::read(&input)?,
            reference: reference.transpose()?,
        })
    }

    /// Prints the table, and saves `decode.json` and `decode.svg` in `out`.
    pub fn run(&self, workshop: &Workshop, out: &Path) -> Result<()> {
        let (decoders, task) =
            (decoders::list(self.decoders.as_deref(), workshop)?, self.task(workshop)?);
        let mut points = Vec::new();
        for decoder in &decoders {
            for &beam in &decoder.beams {
                eprintln!("decode: {} at beam {beam}", decoder.name);
                points.push(
                    task.measure(decoder, beam, workshop)
                        .with_context(|| format!("{} at beam {beam}", decoder.name))?,
                );
            }
        }
        let best: Vec<f64> = (0..task.input.to_vec().len())
            .map(|line| points.iter().map(|point| point.scores[line]).fold(f64::MIN, f64::max))
            .collect();
        for point in &mut points {
            point.search_errors = point
                .scores
                .iter()
                .zip(&best)
                .filter(|&(score, best)| score + 2.0 * TOLERANCE < *best)
                .count();
        }
        std::fs::write(out.join("decode.json"), serde_json::to_string_pretty(&points)? + "\n")?;
        std::fs::write(out.join("decode.svg"), plot::score_against_time(&points))?;
        print(&points)
    }
}

impl Task {
    fn measure(&self, decoder: &Decoder, beam: usize, workshop: &Workshop) -> Result<Point> {
        let (lines, log) = (self.input.to_vec(), workshop.folder.join("log.txt"));
        let run = |input: &[&str]| {
            process::run(decoder.command(beam, &self.model, &self.ini, workshop), input, &log)
        };
        // The short run goes first, and brings the tables into the page cache for all that follow.
        run(&lines[..1])?;
        let startups = (0..workshop.runs)
            .map(|_| Ok(run(&lines[..1])?.first_line_seconds))
            .collect::<Result<_>>()?;
        let runs = (0..workshop.runs).map(|_| run(&lines)).collect::<Result<Vec<_>>>()?;
        let seconds = median(runs.iter().map(|run| run.seconds).collect()).unwrap_or_default();

        let (mut scores, mut translations) = (Vec::new(), Vec::new());
        for line in &runs[0].lines {
            let (score, text) =
                line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
            scores.push(if score.is_empty() {
                0.0
            } else {
                score.parse().with_context(|| {
                    format!("expected a score and a translation, but found `{line}`")
                })?
            });
            translations.push(text);
        }
        let bleu = self.reference.as_ref().map(|(reference, language)| {
            let detokenizer = Detokenizer::new(language);
            let finish = |text: &&str| {
                let mut words: Vec<_> = text.split_whitespace().map(unescape).collect();
                Casing::Sentence.restore(&mut words, language, &[]);
                detokenizer.detokenize(&words)
            };
            reference
                .score(&translations.iter().map(finish).collect::<Vec<_>>())
                .map(|bleu| bleu.score)
        });
        Ok(Point {
            decoder: decoder.name.clone(),
            beam,
            seconds,
            words_per_second: self.input.as_str().split_ascii_whitespace().count() as f64 / seconds,
            startup_seconds: median(startups).unwrap_or_default(),
            peak_bytes: runs.iter().filter_map(|run| run.peak_bytes).max(),
            mean_score: scores.iter().sum::<f64>() / scores.len() as f64,
            search_errors: 0,
            bleu: bleu.transpose()?,
            scores,
        })
    }
}

fn print(points: &[Point]) -> Result<()> {
    let mut out = std::io::stdout();
    writeln!(
        out,
        "\n{:<14}{:>6}{:>9}{:>9}{:>10}{:>9}{:>12}{:>8}{:>7}  equalled by",
        "decoder",
        "beam",
        "seconds",
        "words/s",
        "start-up",
        "peak MB",
        "mean score",
        "errors",
        "BLEU"
    )?;
    for point in points {
        let Point {
            decoder,
            beam,
            seconds,
            words_per_second,
            startup_seconds,
            mean_score,
            search_errors,
            ..
        } = point;
        let peak = point.peak_bytes.map_or("-".to_owned(), |bytes| (bytes / 1_000_000).to_string());
        let bleu = point.bleu.map_or("-".to_owned(), |bleu| format!("{bleu:.2}"));
        let as_good = points.iter().filter(|ours| {
            ours.decoder == decoders::OURS
                && *decoder != ours.decoder
                && ours.mean_score >= mean_score - TOLERANCE
        });
        let equalled = as_good.min_by_key(|ours| ours.beam).map(|ours| {
            format!("  beam {}, {:.1} times as fast", ours.beam, seconds / ours.seconds)
        });
        writeln!(
            out,
            "{decoder:<14}{beam:>6}{seconds:>9.2}{words_per_second:>9.0}{startup_seconds:>10.3}{peak:>9}{mean_score:>12.4}{search_errors:>8}{bleu:>7}{}",
            equalled.unwrap_or_default()
        )?;
    }
    Ok(())
}
