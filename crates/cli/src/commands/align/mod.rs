//! The commands of `tolmach align`, and the arguments that they share.

mod eval;
mod filter;
mod mine;
mod sentences;
mod show;
mod table;
mod words;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use tolmach_align::{Aligner, Iteration, Knowledge};
use tolmach_corpus::{BitextFiles, Dictionary, Language, Text, Tokenizer};
use tolmach_pipeline::{Event, choose_languages, describe_iteration};
use tolmach_store::Stored;

use crate::progress::Reporter;
pub use words::AlignOptions;

#[derive(Debug, Subcommand)]
#[command(after_help = "Example:
  tolmach align sentences book.fr book.en --format tsv > book.fr-en.tsv
  tolmach align words corpus.fr corpus.en > links.txt")]
pub enum Align {
    /// Link the words of tokenised pairs, and print a line of links for each
    Words(words::Words),
    /// Match the sentences of documents with those of their translations
    Sentences(sentences::Sentences),
    /// Find the translations in two unordered collections of sentences
    Mine(mine::Mine),
    /// Drop the misaligned, untranslated and duplicated pairs of a corpus
    Filter(filter::Filter),
    /// Compare links or beads with gold ones
    Eval(eval::Eval),
    /// Draw the links of pairs as grids
    Show(show::Show),
    /// Print the word translation table of a saved aligner
    Export(table::Export),
    /// Print the translations that a saved aligner has for some words
    Lookup(table::Lookup),
}

impl Align {
    pub fn run(self) -> Result<()> {
        match self {
            Align::Words(command) => command.run(),
            Align::Sentences(command) => command.run(),
            Align::Mine(command) => command.run(),
            Align::Filter(command) => command.run(),
            Align::Eval(command) => command.run(),
            Align::Show(command) => command.run(),
            Align::Export(command) => command.run(),
            Align::Lookup(command) => command.run(),
        }
    }
}

#[derive(Debug, Args)]
struct Pairs {
    /// The source side, or one file with a tab or ||| between the sides
    #[arg(value_name = "SRC", default_value = "-")]
    source: PathBuf,
    /// The target side
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
}

impl Pairs {
    fn files(&self) -> BitextFiles {
        BitextFiles { source: self.source.clone(), target: self.target.clone() }
    }
}

/// How raw text becomes tokens.
#[derive(Debug, Args)]
struct TextOptions {
    /// The source language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    from: Option<Language>,
    /// The target language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    to: Option<Language>,
    /// Take the text as tokens between spaces
    #[arg(long)]
    tokenized: bool,
}

struct Tokenizing {
    languages: [Language; 2],
    /// `None` for text that is tokenised already.
    tokenizers: Option<[Tokenizer; 2]>,
}

impl TextOptions {
    fn choose(&self, files: &BitextFiles, reporter: &Reporter) -> Tokenizing {
        let note = |event: Event| {
            if !self.tokenized {
                reporter.show(event);
            }
        };
        let languages = choose_languages(files, &[self.from.clone(), self.to.clone()], &note);
        Tokenizing {
            tokenizers: (!self.tokenized).then(|| languages.each_ref().map(Tokenizer::new)),
            languages,
        }
    }
}

impl Tokenizing {
    fn texts<S: AsRef<str> + Sync>(&self, sides: &[Vec<S>; 2]) -> Result<[Text; 2]> {
        let text = |side: usize| match &self.tokenizers {
            Some(tokenizers) => Text::from_raw(&sides[side], &tokenizers[side]),
            None => Text::from_tokens(&sides[side]),
        };
        let (source, target) = rayon::join(|| text(0), || text(1));
        Ok([source?, target?])
    }
}

/// A saved aligner and a dictionary, each if it is given.
struct Known(Option<Aligner>, Option<Dictionary>);

impl Known {
    fn read(
        model: Option<&Path>,
        dictionary: Option<&Path>,
        tokenizers: Option<&[Tokenizer; 2]>,
    ) -> Result<Known> {
        let mut dictionary = dictionary.map(Dictionary::read).transpose()?;
        if let Some((dictionary, tokenizers)) = dictionary.as_mut().zip(tokenizers) {
            *dictionary = dictionary.tokenized(tokenizers);
        }
        Ok(Known(model.map(Aligner::open).transpose()?, dictionary))
    }

    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge { aligner: self.0.as_ref(), dictionary: self.1.as_ref() }
    }

    /// Fails if either fits the texts far better the other way round.
    fn check_direction(&self, texts: [&Text; 2]) -> Result<()> {
        anyhow::ensure!(
            !self.1.as_ref().is_some_and(|dictionary| dictionary.is_reversed(texts)),
            "the dictionary has target words in its first column; swap its columns, or the two sides"
        );
        anyhow::ensure!(
            !self.0.as_ref().is_some_and(|aligner| aligner.is_reversed(texts)),
            "the aligner knows the source's words as target words, and the other way round; swap the two sides"
        );
        Ok(())
    }
}

fn show_iterations(reporter: &Reporter) -> impl FnMut(Iteration) {
    |iteration| {
        reporter.show(Event::Advanced {
            done: iteration.done,
            total: iteration.total,
            detail: &describe_iteration(&iteration),
        })
    }
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number: &f32| number.is_finite()).ok_or("expected a number")
}

fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("expected a number from 0 to 1")
}
