//! Reports as HTML. A page is one file without scripts, and the templates escape all that they are given.

mod chart;
mod comparison;
mod examples;
mod experiment;

use askama::Template;
use tolmach_eval::{Bleu, Score, Scoreboard};

pub(crate) use comparison::Comparison;
pub(crate) use experiment::experiment_page;

use crate::Error;

/// The same lines of each system and each reference.
#[derive(Clone, Debug, Default)]
pub struct Translations<'a> {
    /// The name of each system. The others are compared with the first.
    pub names: Vec<String>,
    /// Its lines.
    pub systems: Vec<Vec<&'a str>>,
    /// The lines of each reference, some of which may be missing.
    pub references: Vec<Vec<Option<&'a str>>>,
    /// The lines that were translated, if they are known.
    pub source: Option<Vec<&'a str>>,
}

#[derive(Template)]
#[template(path = "scores.html")]
struct ScoresPage {
    comparison: Comparison,
}

impl Translations<'_> {
    /// The page of `tolmach score --report`. `board` must have kept the sentences of these lines, and
    /// `scores` are its own. Words are counted as by `bleu`.
    pub fn page(
        &self,
        board: &Scoreboard,
        scores: &[Vec<Score>],
        bleu: Bleu,
    ) -> Result<String, Error> {
        Ok(ScoresPage { comparison: Comparison::new(self, board, scores, bleu)? }.to_string())
    }
}
