use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use tolmach_align::{Alignment, format_links};
use tolmach_corpus::{Bitext, BitextFiles, Escaping, Text, Vocabulary, display_name};
use tolmach_phrase::{Entries, Entry, PhraseTable, Settings, Smoothing, format_probabilities};
use tolmach_pipeline::Event;
use tolmach_store::Stored;
use tolmach_translator::Model;

use super::inspect::first_table;
use super::resources::MemoryOptions;
use super::translate::escape;
use crate::output::{each_line, to_stdout};
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
pub struct PhraseOptions {
    /// The most words on a side of a phrase pair, from 1 to 7. 1 gives word-based translation
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_length)]
    max_phrase_length: usize,
    /// How p(f|e) and p(e|f) are estimated
    #[arg(long, value_enum, value_name = "HOW", default_value_t)]
    smoothing: Smoothing,
}

impl PhraseOptions {
    pub fn settings(&self, prune: bool) -> Settings {
        Settings { max_length: self.max_phrase_length, smoothing: self.smoothing, prune }
    }
}

#[derive(Debug, Subcommand)]
#[command(after_help = "Example:
  tolmach phrases build corpus.fr corpus.en links.txt --out phrases.tol
  tolmach phrases lookup phrases.tol \"la maison\"")]
pub enum Phrases {
    /// Extract and score every phrase pair of tokenised, aligned text
    #[command(
        override_usage = "tolmach phrases build [OPTIONS] <SRC> [TGT] <LINKS> --out <TABLE>",
        after_help = "Example:\n  tolmach phrases build corpus.fr corpus.en links.txt --out phrases.tol"
    )]
    Build {
        /// The source side, the target side, and a line of i-j links for each pair. One file with a
        /// tab or ||| between the sides may stand for the first two
        #[arg(value_name = "FILE", num_args = 2..=3, required = true, action = clap::ArgAction::Set)]
        files: Vec<PathBuf>,
        /// The file to write
        #[arg(long, value_name = "TABLE")]
        out: PathBuf,
        #[command(flatten)]
        options: PhraseOptions,
        /// Leave out the pairs that `train` does
        #[arg(long)]
        prune: bool,
        #[command(flatten)]
        memory: MemoryOptions,
    },
    /// Print the translations of a phrase, the most frequent first
    ///
    /// Each is `source ||| target ||| p(f|e) lex(f|e) p(e|f) lex(e|f) ||| links ||| count |||
    /// reordering`. Reordering is monotone, swap and discontinuous towards the previous phrase, then
    /// towards the next.
    #[command(after_help = "Example:\n  tolmach phrases lookup phrases.tol \"la maison\"")]
    Lookup {
        /// A phrase table, or a model's folder
        table: PathBuf,
        /// The phrase's tokens [default: each line of standard input]
        text: Vec<String>,
    },
    /// Print the paraphrases of a source phrase: the phrases that share its translations
    ///
    /// Each is `phrase ||| paraphrase ||| probability`.
    #[command(after_help = "Example:\n  tolmach phrases paraphrase en-hi beautiful")]
    Paraphrase {
        /// A phrase table, or a model's folder
        table: PathBuf,
        /// The phrase's tokens [default: each line of standard input]
        text: Vec<String>,
        /// Print those of every phrase
        #[arg(long, conflicts_with = "text")]
        all: bool,
    },
    /// Print a phrase table in the text format of Moses
    #[command(
        after_help = "Example:\n  tolmach phrases export phrases.tol | gzip > phrase-table.gz"
    )]
    Export {
        /// A phrase table, or a model's folder
        table: PathBuf,
        /// Print its reordering table instead
        #[arg(long)]
        reordering: bool,
    },
}

impl Phrases {
    pub fn run(self) -> Result<()> {
        match self {
            Phrases::Build { files, out, options, prune, memory } => {
                build(&files, &out, &options.settings(prune), memory)
            }
            Phrases::Export { table, reordering: false } => {
                to_stdout(|out| Ok(open(&table)?.write_text(out, Escaping::Reserved)?))
            }
            Phrases::Export { table, reordering: true } => {
                to_stdout(|out| Ok(open(&table)?.write_reordering(out, Escaping::Reserved, 0)?))
            }
            Phrases::Lookup { table, text } => {
                let tables = open_all(&table)?;
                look_up_each(&text, |phrase| lookup(&tables, phrase))
            }
            Phrases::Paraphrase { table, text, all } => {
                let stored = table
                    .is_dir()
                    .then(|| Model::open(&table))
                    .transpose()?
                    .and_then(|model| model.parts.paraphrases);
                let table = stored.map_or_else(
                    || open_all(&table).map(|tables| tolmach_backoff::paraphrases(&tables)),
                    Ok,
                )?;
                if all {
                    return to_stdout(|out| {
                        Ok(table.iter().try_for_each(|found| {
                            out.write_all(paraphrases(&table, found).as_bytes())
                        })?)
                    });
                }
                look_up_each(&text, |phrase| {
                    paraphrases(&table, table.lookup_words(phrase.split(' ')))
                })
            }
        }
    }
}

/// Prints the lines that `find` gives for the phrase of `text`, or else for each of standard input.
fn look_up_each(text: &[String], find: impl Fn(&str) -> String + Sync) -> Result<()> {
    let answer = |line: &str| {
        let phrase = line.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        (find(&phrase), phrase)
    };
    let emit = |out: &mut dyn std::io::Write, (entries, phrase): (String, String)| {
        if entries.is_empty() {
            say(format_args!("note: the table does not have `{phrase}`"));
        }
        out.write_all(entries.as_bytes())
    };
    to_stdout(|out| match text.join(" ").as_str() {
        "" | "-" => each_line(Path::new("-"), out, |_, line| answer(line), emit),
        phrase => Ok(emit(out, answer(phrase))?),
    })
}

fn spell(words: &Vocabulary, ids: &[u32]) -> String {
    escape(&ids.iter().map(|&id| words.word(id)).collect::<Vec<_>>().join(" "))
}

fn paraphrases(table: &PhraseTable, found: Entries) -> String {
    let phrase = spell(table.source_words(), found.source());
    let line = |entry: Entry| {
        format!(
            "{phrase} ||| {} ||| {}\n",
            spell(table.target_words(), entry.target),
            format_probabilities(entry.scores())
        )
    };
    found.map(line).collect()
}

/// A phrase table, or those of a model's folder.
fn open_all(path: &Path) -> Result<Vec<PhraseTable>> {
    Ok(if path.is_dir() {
        Model::open(path)?.tables.phrases
    } else {
        vec![PhraseTable::open(path)?]
    })
}

fn open(path: &Path) -> Result<PhraseTable> {
    Ok(first_table(open_all(path)?))
}

fn build(files: &[PathBuf], out: &Path, settings: &Settings, memory: MemoryOptions) -> Result<()> {
    settings.check()?;
    tolmach_store::check_replaceable(out)?;
    let executor = memory.executor(out)?;
    let budget = &executor.budget;
    let (links_path, sides) = files.split_last().context("there is no file of links")?;
    let (lines, links) = BitextFiles::from_paths(sides)
        .context("expected SRC TGT LINKS")?
        .read_with(Some(links_path), budget)?;
    let reporter = Reporter::started("phrases");
    let side = |side: usize| Text::from_files([lines.side(side)], None, budget);
    let bitext = Bitext::new(side(0)?, side(1)?)?;
    drop(lines);
    let alignment = Alignment::from_file(&links.unwrap_or_default(), &bitext, budget)
        .with_context(|| display_name(links_path))?;
    let table =
        tolmach_phrase::build_on(&bitext, &alignment, settings, &executor, |done, total| {
            reporter.show(Event::Advanced { done, total, detail: "" })
        })?;
    table.describe_fallback().inspect(|note| reporter.show(Event::Note(note)));
    table.save(out)?;
    drop(reporter);
    say(format_args!("{} phrase pairs for {} source phrases", table.len(), table.sources()));
    Ok(())
}

/// A line for each entry of a phrase.
fn lookup(tables: &[PhraseTable], phrase: &str) -> String {
    let line = |table: &PhraseTable, entry: Entry| {
        let fields = [
            escape(phrase),
            spell(table.target_words(), entry.target),
            format_probabilities(entry.scores()),
            format_links(&entry.links()),
            entry.count.to_string(),
            format_probabilities(entry.reordering.iter().copied()),
        ];
        fields.join(" ||| ") + "\n"
    };
    let mut entries = String::new();
    for table in tables {
        entries.extend(table.lookup_words(phrase.split(' ')).map(|entry| line(table, entry)));
    }
    entries
}
