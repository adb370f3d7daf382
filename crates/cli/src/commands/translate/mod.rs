mod attention;
mod document;
mod explain;

use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use tolmach_corpus::{Language, is_blank};
use tolmach_decode::{Algorithm, NBest};
use tolmach_pipeline::Event;
use tolmach_translator::{
    AnyModel, Detail, Engine, Input, Model, PhraseTranslator, Reasons, RuleModel, Translation,
    Translator, moses,
};

use crate::output::{check_outputs, each_group, to_file, to_stdout};
use crate::progress::Reporter;

const PHRASES: &str = "Phrase-based models";
const NEURAL: &str = "Neural models";
const RULES: &str = "Rule-based models";

#[derive(Debug, Args)]
#[command(after_help = "Example:
  echo \"Le train arrive.\" | tolmach translate fr-en
  tolmach translate fr-en test.fr --out test.out
  tolmach translate fr-en manuel.docx --tm manuals.tmx --glossary terms.csv --out manual.docx
  echo \"A girl eats an apple.\" | tolmach translate en-tr --explain")]
pub struct Translate {
    /// The model's folder, or en-tr for the built-in English to Turkish rules
    model: PathBuf,
    /// The text, a sentence or paragraph a line, or a Markdown, HTML, DOCX, SRT, XLIFF or PO file
    #[arg(default_value = "-")]
    file: PathBuf,
    /// lines, text (in wrapped paragraphs), markdown, html, docx, srt, xliff or po [default: by the file's name, or lines]
    #[arg(long, value_name = "KIND", value_parser = document::Kind::parse)]
    format: Option<document::Kind>,
    /// Translate an XLIFF or PO file that says it is in other languages than the model's
    #[arg(long)]
    any_language: bool,
    #[command(flatten)]
    aids: super::memory::Aids,
    /// Keep this many hypotheses at each step: more is slower and finds better scores [default: the model's]
    #[arg(long, value_name = "N")]
    beam: Option<NonZeroUsize>,
    /// The search [default: the model's]
    #[arg(long, value_enum, help_heading = PHRASES)]
    search: Option<Algorithm>,
    /// Search each line whole, however long
    #[arg(long, help_heading = PHRASES)]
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
    /// As --tokenized, where tokens have the factors that the model's corpus had
    #[arg(long, help_heading = PHRASES)]
    factored: bool,
    /// Print `score<TAB>translation`
    #[arg(long, conflicts_with_all = ["json", "n_best"])]
    scores: bool,
    /// Print a JSON object a translation, with its scores, and its phrases or its parse
    #[arg(long)]
    json: bool,
    /// Show how each translation was made. With --json, add a phrase model's options
    #[arg(long, conflicts_with = "scores")]
    explain: bool,
    /// More dictionary entries, which come before the pack's own. May be repeated
    #[arg(long, value_name = "FILE", help_heading = RULES)]
    words: Vec<PathBuf>,
    /// Rank the readings with this language model, or with that of a phrase model
    #[arg(long, value_name = "LM", help_heading = RULES)]
    lm: Option<PathBuf>,
    /// The source language [default: the likeliest of the model's for each line]
    #[arg(long, value_name = "LANG", help_heading = NEURAL)]
    from: Option<Language>,
    /// The target language, if the model has several
    #[arg(long, value_name = "LANG", help_heading = NEURAL)]
    to: Option<Language>,
    /// How --explain draws the attention [default: heat-map]
    #[arg(long, value_enum, requires = "explain", help_heading = NEURAL)]
    draw: Option<attention::Drawing>,
    /// Draw it as an SVG document, one on each line
    #[arg(long, requires = "explain", conflicts_with = "json", help_heading = NEURAL)]
    svg: bool,
    #[cfg(feature = "neural")]
    #[command(flatten)]
    neural: super::neural::SearchOptions,
    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Numbered<'a> {
    /// Counted from 0, as in n-best lists.
    line: usize,
    #[serde(flatten)]
    reasons: &'a Reasons,
}

pub fn input(model: &Model, tokenized: bool, factored: bool) -> Result<Input> {
    ensure!(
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
    /// Also gives the text files that it was made of.
    fn translator(&self) -> Result<(Translator, Vec<PathBuf>)> {
        let engine = AnyModel::engine(&self.model)?;
        let for_one_engine = [
            ("--beam", self.beam.is_some() && engine != Engine::Neural, Engine::Phrase),
            ("--from", self.from.is_some(), Engine::Neural),
            ("--to", self.to.is_some(), Engine::Neural),
            ("--draw", self.draw.is_some(), Engine::Neural),
            ("--svg", self.svg, Engine::Neural),
            #[cfg(feature = "neural")]
            ("--float", self.neural.float, Engine::Neural),
            #[cfg(feature = "neural")]
            ("--no-shortlist", self.neural.no_shortlist, Engine::Neural),
            ("--search", self.search.is_some(), Engine::Phrase),
            ("--no-split", self.no_split, Engine::Phrase),
            ("--factored", self.factored, Engine::Phrase),
            ("--words", !self.words.is_empty(), Engine::Rules),
            ("--lm", self.lm.is_some(), Engine::Rules),
        ];
        for (option, is_given, own) in for_one_engine {
            let name = self.model.display();
            ensure!(
                !is_given || own == engine,
                "{option} is for {own} models, and {name} is {engine}"
            );
        }
        let plain = if self.tokenized { Input::Tokenized } else { Input::Raw };
        match engine {
            #[cfg(not(feature = "neural"))]
            Engine::Neural => Err(tolmach_translator::Error::WithoutNeural.into()),
            #[cfg(feature = "neural")]
            Engine::Neural => {
                crate::use_small_pages();
                let model = self.neural.open(&self.model, self.beam.map(NonZeroUsize::get))?;
                let own = tolmach_translator::NeuralTranslator::new(
                    model,
                    plain,
                    self.from.as_ref(),
                    self.to.as_ref(),
                )?;
                Ok((own.into(), Vec::new()))
            }
            Engine::Phrase => {
                let mut model = Model::open(&self.model)?;
                model.search.beam = self.beam.map_or(model.search.beam, NonZeroUsize::get);
                model.search.algorithm = self.search.unwrap_or(model.search.algorithm);
                let own =
                    PhraseTranslator::new(&model, input(&model, self.tokenized, self.factored)?)?;
                Ok((if self.no_split { own.without_splitting() } else { own }.into(), Vec::new()))
            }
            Engine::Rules => {
                crate::use_small_pages();
                let is_stdin = |path: &PathBuf| path == Path::new("-");
                ensure!(
                    !(is_stdin(&self.file) && self.words.iter().any(is_stdin)),
                    "the words and the text cannot both be standard input"
                );
                let mut model = RuleModel::open(&self.model, &self.words)?;
                model.lm = self.lm.as_deref().map(super::lm::open).transpose()?.or(model.lm);
                let files =
                    model.pack.files().iter().map(|file| file.name.as_str().into()).collect();
                Ok((Translator::of_rules(model, plain), files))
            }
        }
    }

    pub fn run(self) -> Result<()> {
        let (translator, files) = self.translator()?;
        let translator = self.aids.apply(translator)?;
        let is_plain = !(self.explain || self.json || self.scores || self.n_best.is_some());
        let format = self.format.unwrap_or_else(|| document::Kind::of(&self.file)).0;
        ensure!(
            format.is_none() || is_plain && !self.tokenized && !self.factored,
            "a document is translated as a whole, from raw text; for scores, n-best lists or tokens, add --format lines"
        );
        let detail = match (self.explain, self.json) {
            (true, _) => Detail::Options,
            (_, true) => Detail::Reasons,
            _ => Detail::Scores,
        };
        let wanted =
            NBest { size: self.n_best.map_or(1, NonZeroUsize::get), distinct: self.distinct };
        let out = self.out.as_deref().filter(|&path| path != Path::new("-"));
        // Where translations are on the screen or lines are being typed, a bar would be in the way.
        let interactive = format.is_some()
            || out.is_none() && (self.file == Path::new("-") || std::io::stdout().is_terminal());
        let reporter =
            if interactive { Reporter::default() } else { Reporter::started("translate") };

        let answer = |first: usize, lines: &[&str]| {
            if is_plain {
                return (first..)
                    .zip(translator.translate_lines(lines).into_iter().map(|line| line + "\n"))
                    .collect();
            }
            let each = (first..).zip(lines).zip(translator.batch(lines, wanted, detail));
            Vec::from_iter(each.map(|((index, line), found)| {
                (
                    index,
                    String::from_iter(
                        found.into_iter().map(|one| self.format(index, line, one) + "\n"),
                    ),
                )
            }))
        };
        let flags = [out.is_some(), self.any_language];
        let write = |out: &mut dyn Write| {
            if let Some(format) = format {
                return document::translate(&translator, (&self.file, format), flags, out);
            }
            each_group(&self.file, out, translator.batch_size(), answer, |out, (index, lines)| {
                reporter.show(Event::Advanced { done: index + 1, total: 0, detail: "" });
                out.write_all(lines.as_bytes())
            })
        };
        match out {
            Some(path) => {
                let inputs = [&self.file]
                    .into_iter()
                    .chain(&files)
                    .chain(&self.lm)
                    .chain(&self.aids.tm)
                    .chain(&self.aids.glossary);
                check_outputs([path], inputs.map(PathBuf::as_path))
                    .and_then(|()| to_file(path, write))
            }
            None => to_stdout(write),
        }
    }

    fn format(&self, line: usize, source: &str, translation: Translation) -> String {
        let Translation { text, score, features, reasons, .. } = translation;
        match &reasons {
            Some(reasons) if self.json => {
                return serde_json::to_string(&Numbered { line, reasons })
                    .expect("an explanation is plain data");
            }
            Some(Reasons::Neural(own)) if self.svg => {
                return self.draw.unwrap_or_default().svg(&own.sentences);
            }
            Some(reasons) if !is_blank(source) => {
                return explain::explain(reasons, self.draw.unwrap_or_default());
            }
            _ => {}
        }
        if self.n_best.is_some() {
            let group = |(name, values): (&str, &[f32])| {
                values.iter().fold(moses::feature_name(name) + "=", |group, value| {
                    format!("{group} {value}")
                })
            };
            let features = features.groups().map(group).collect::<Vec<_>>().join(" ");
            return format!("{line} ||| {} ||| {features} ||| {score}", escape(&text));
        }
        if self.scores && !is_blank(source) { format!("{score:.4}\t{text}") } else { text }
    }
}

/// Keeps text from being taken for the `|||` between fields.
pub fn escape(text: &str) -> String {
    text.replace('|', "&#124;")
}
