//! The decoders that are compared: the usual ones, and any that a TOML file names.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tolmach_corpus::Lines;

use crate::bench::Workshop;

/// The decoder that the others are compared with.
pub const OURS: &str = "tolmach";

const USUAL: &str = r#"
[[decoder]]
name = "tolmach"
command = ["tolmach", "translate", "{model}", "--tokenized", "--scores", "--no-split", "--beam", "{beam}", "--threads", "{threads}"]
beams = [5, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500]

[[decoder]]
name = "tolmach stack"
command = ["tolmach", "translate", "{model}", "--tokenized", "--scores", "--no-split", "--beam", "{beam}", "--threads", "{threads}", "--search", "stack"]
beams = [5, 20]

[[decoder]]
name = "Moses2"
command = ["moses2", "-f", "{ini}", "-threads", "{threads}", "-search-algorithm", "1", "-cube-pruning-pop-limit", "{beam}", "-output-hypo-score"]
beams = [30, 100, 400, 1000]
"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    decoder: Vec<Decoder>,
}

/// A program that reads lines, and prints a score, white space and a translation for each.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decoder {
    pub name: String,
    #[serde(default)]
    command: Vec<String>,
    pub beams: Vec<usize>,
}

/// The usual decoders that are at hand, changed and added to by `file`.
pub fn list(file: Option<&Path>, workshop: &Workshop) -> Result<Vec<Decoder>> {
    let mut decoders = toml::from_str::<File>(USUAL)?.decoder;
    for decoder in decoders.iter_mut().filter(|decoder| !workshop.can_run(&decoder.command[0])) {
        eprintln!("decode: {} is not on PATH", decoder.command[0]);
        decoder.beams.clear();
    }
    let Some(file) = file else { return Ok(decoders) };
    for mut decoder in toml::from_str::<File>(Lines::read(file)?.as_str())
        .with_context(|| file.display().to_string())?
        .decoder
    {
        // Commands run in the ini's folder, but a program's path starts from this file's.
        if let Some(program) = decoder.command.first_mut().filter(|program| program.contains('/')) {
            *program =
                std::path::absolute(file.with_file_name("").join(&*program))?.display().to_string();
        }
        match decoders.iter_mut().find(|usual| usual.name == decoder.name) {
            Some(usual) if decoder.command.is_empty() => usual.beams = decoder.beams,
            Some(usual) => *usual = decoder,
            None if decoder.command.is_empty() => {
                bail!("{}: `{}` needs a command", file.display(), decoder.name)
            }
            None => decoders.push(decoder),
        }
    }
    Ok(decoders)
}

impl Decoder {
    pub fn command(&self, beam: usize, model: &Path, ini: &Path, workshop: &Workshop) -> Command {
        let expand = |word: &String| {
            workshop
                .expand(word)
                .replace("{beam}", &beam.to_string())
                .replace("{model}", &model.to_string_lossy())
                .replace("{ini}", &ini.to_string_lossy())
        };
        let mut command = Command::new(workshop.program(&self.command[0]));
        command.args(self.command[1..].iter().map(expand)).current_dir(ini.with_file_name(""));
        command
    }
}
