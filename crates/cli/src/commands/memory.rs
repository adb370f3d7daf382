use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use tolmach_corpus::{BitextFiles, Language};
use tolmach_documents::PairFile;
use tolmach_memory::{Change, Match, Memory};
use tolmach_translator::{Glossary, Translator};

use crate::output::{each_line, to_stdout};

/// What `translate` and `serve` are given beside a model.
#[derive(Debug, Args)]
pub struct Aids {
    /// A list of terms and their translations, which every translation then uses
    #[arg(long, value_name = "FILE")]
    pub glossary: Option<PathBuf>,
    /// A translation memory (TMX, XLIFF, PO, TSV or CSV), whose exact matches win. May be repeated
    #[arg(long, value_name = "FILE")]
    pub tm: Vec<PathBuf>,
}

impl Aids {
    pub fn apply(&self, mut translator: Translator) -> Result<Translator> {
        let languages = translator.languages().clone();
        if let Some(path) = &self.glossary {
            translator = translator.with_glossary(Glossary::read(path, &languages)?)?;
        }
        Ok(if self.tm.is_empty() {
            translator
        } else {
            translator.with_memory(tolmach_pipeline::read_memory(&self.tm, &languages)?)
        })
    }
}

#[derive(Debug, Args)]
pub struct Searched {
    /// The translation memory: TMX, XLIFF, PO, TSV or CSV
    tm: PathBuf,
    /// The source language [default: the file's]
    #[arg(long, value_name = "LANG")]
    from: Option<Language>,
    /// The target language [default: the file's]
    #[arg(long, value_name = "LANG")]
    to: Option<Language>,
    /// Print JSON, an object a line
    #[arg(long)]
    json: bool,
}

impl Searched {
    fn open(&self) -> Result<Memory> {
        let (files, given) = (
            BitextFiles { source: self.tm.clone(), target: None },
            [self.from.clone(), self.to.clone()],
        );
        let given =
            PairFile::of(&self.tm).map_or(Ok(given.clone()), |file| file.languages(&given))?;
        let memory = tolmach_pipeline::read_memory(
            &[&self.tm],
            &tolmach_pipeline::choose_languages(&files, &given, &|_| {}),
        )?;
        memory.prepare();
        Ok(memory)
    }
}

#[derive(Debug, Subcommand)]
#[command(after_help = "Example:\n  tolmach memory match manuals.tmx new.txt")]
pub enum Search {
    /// Find the segments that are most like each line
    #[command(
        after_help = "Example:\n  echo \"The printer is out of paper.\" | tolmach memory match manuals.tmx"
    )]
    Match {
        #[command(flatten)]
        memory: Searched,
        /// The text, a segment a line
        #[arg(default_value = "-")]
        file: PathBuf,
        /// The least percentage
        #[arg(long, value_name = "N", default_value_t = 70, value_parser = clap::value_parser!(u8).range(1..=100))]
        least: u8,
        /// The most matches of a line
        #[arg(long, value_name = "N", default_value_t = 3)]
        most: usize,
    },
    /// Show where some words occur, and mark their translations
    #[command(after_help = "Example:\n  tolmach memory search manuals.tmx \"paper tray\"")]
    Search {
        #[command(flatten)]
        memory: Searched,
        /// The words of the source language
        words: String,
        /// The most segments
        #[arg(long, value_name = "N", default_value_t = 20)]
        most: usize,
    },
}

fn describe(Match { percent, target, differences, .. }: &Match) -> String {
    let change = |own: &Change| {
        let (text, [open, close]) = match own {
            Change::Same(text) => (text, ["", ""]),
            Change::Removed(text) => (text, ["[-", "-]"]),
            Change::Added(text) => (text, ["{+", "+}"]),
        };
        [&text[..text.len() - text.trim_start().len()], open, text.trim_start(), close].concat()
    };
    format!(
        "{percent:>4}%  {}\n       {target}\n",
        String::from_iter(differences.iter().map(change))
    )
}

impl Search {
    pub fn run(self) -> Result<()> {
        match self {
            Search::Match { memory: options, file, least, most } => {
                let memory = options.open()?;
                let answer = |index: usize, line: &str| match memory.matches(line, least, most) {
                    found if options.json => json!({ "line": index, "matches": found }).to_string(),
                    found => format!("{line}\n{}", String::from_iter(found.iter().map(describe))),
                };
                to_stdout(|out| each_line(&file, out, answer, |out, text| writeln!(out, "{text}")))
            }
            Search::Search { memory: options, words, most } => {
                let marked = |[before, own, after]: &[String; 3]| {
                    if own.is_empty() {
                        format!("{before}{after}")
                    } else {
                        format!("{before}[[{own}]]{after}")
                    }
                };
                let found = options.open()?.concordance(&words, most);
                to_stdout(|out| {
                    Ok(found.iter().try_for_each(|own| match options.json {
                        true => writeln!(out, "{}", json!(own)),
                        false => {
                            writeln!(out, "{}\n{}\n", marked(&own.source), marked(&own.target))
                        }
                    })?)
                })
            }
        }
    }
}
