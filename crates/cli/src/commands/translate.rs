use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tolmach_decode::{Algorithm, Derivation, NBest};
use tolmach_pipeline::Event;
use tolmach_translator::{Explanation, Input, Model, Source, Translator, moses};

use crate::output::{check_outputs, each_line, to_file, to_stdout};
use crate::progress::Reporter;

#[derive(Debug, Args)]
#[command(after_help = "Example:
  echo \"Le train arrive.\" | tolmach translate fr-en
  tolmach translate fr-en test.fr --out test.out")]
pub struct Translate {
    /// The model's folder
    model: PathBuf,
    /// The text, a sentence or paragraph a line
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Keep this many hypotheses at each step: more is slower and finds better scores [default: the model's]
    #[arg(long, value_name = "N")]
    beam: Option<NonZeroUsize>,
    /// The search [default: the model's]
    #[arg(long, value_enum)]
    search: Option<Algorithm>,
    /// Search each line whole, however long
    #[arg(long)]
    no_split: bool,
    /// Print the N best derivations of each line as Moses does: `line ||| text ||| features ||| score`
    #[arg(long, value_name = "N")]
    n_best: Option<NonZeroUsize>,
    /// Keep only the best derivation of the same words
    #[arg(long, requires = "n_best")]
    distinct: bool,
    /// Take and give tokens between spaces, and leave their case alone
    #[arg(long)]
    tokenized: bool,
    /// The same, where tokens have the factors that the model's corpus had
    #[arg(long)]
    factored: bool,
    /// Print `score<TAB>translation`
    #[arg(long, conflicts_with_all = ["json", "n_best"])]
    scores: bool,
    /// Print a JSON object a translation, with its phrases, offsets, word links and feature values
    #[arg(long)]
    json: bool,
    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Numbered {
    /// Counted from 0, as in n-best lists.
    line: usize,
    #[serde(flatten)]
    explanation: Explanation,
}

pub fn input(model: &Model, tokenized: bool, factored: bool) -> Result<Input> {
    anyhow::ensure!(
        !factored || model.parts.factors.is_some(),
        "the model was not trained on a corpus with factors"
    );
    Ok(match (factored, tokenized) {
        (true, _) => Input::Factored,
        (_, true) => Input::Tokenized,
        _ => Input::Raw,
    })
}

impl Translate {
    pub fn run(self) -> Result<()> {
        let mut model = Model::open(&self.model)?;
        model.search.beam = self.beam.map_or(model.search.beam, NonZeroUsize::get);
        model.search.algorithm = self.search.unwrap_or(model.search.algorithm);
        let translator = Translator::new(&model, input(&model, self.tokenized, self.factored)?)?;
        let translator = if self.no_split { translator.without_splitting() } else { translator };
        let wanted =
            NBest { size: self.n_best.map_or(1, NonZeroUsize::get), distinct: self.distinct };
        let out = self.out.as_deref().filter(|&path| path != Path::new("-"));
        // Where translations are on the screen or lines are being typed, a bar would be in the way.
        let interactive =
            out.is_none() && (self.file == Path::new("-") || std::io::stdout().is_terminal());
        let reporter =
            if interactive { Reporter::default() } else { Reporter::started("translate") };

        let answer = |index: usize, line: &str| {
            let source = translator.prepare(line);
            let mut derivations = translator.search(&source, wanted);
            if self.distinct {
                // Different words can become the same text when it is recased.
                let mut seen = std::collections::HashSet::new();
                derivations.retain(|derivation| seen.insert(translator.text(&source, derivation)));
            }
            (
                index,
                derivations
                    .iter()
                    .map(|derivation| self.format(&translator, index, &source, derivation) + "\n")
                    .collect::<String>(),
            )
        };
        let write = |out: &mut dyn Write| {
            each_line(&self.file, out, answer, |out, (index, lines)| {
                reporter.show(Event::Advanced { done: index + 1, total: 0, detail: "" });
                out.write_all(lines.as_bytes())
            })
        };
        match out {
            Some(path) => {
                check_outputs([path], [self.file.as_path()]).and_then(|()| to_file(path, write))
            }
            None => to_stdout(write),
        }
    }

    fn format(
        &self,
        translator: &Translator,
        line: usize,
        source: &Source,
        derivation: &Derivation,
    ) -> String {
        if self.json {
            let numbered = Numbered { line, explanation: translator.explain(source, derivation) };
            return serde_json::to_string(&numbered).expect("an explanation is plain data");
        }
        let text = translator.text(source, derivation);
        if self.n_best.is_some() {
            let group = |(name, values): (&str, &[f32])| {
                values.iter().fold(moses::feature_name(name) + "=", |group, value| {
                    format!("{group} {value}")
                })
            };
            let features = derivation.features.groups().map(group).collect::<Vec<_>>().join(" ");
            return format!("{line} ||| {} ||| {features} ||| {}", escape(&text), derivation.score);
        }
        if self.scores && !source.is_empty() {
            format!("{:.4}\t{text}", derivation.score)
        } else {
            text
        }
    }
}

/// Keeps text from being taken for the `|||` between fields.
pub fn escape(text: &str) -> String {
    text.replace('|', "&#124;")
}
