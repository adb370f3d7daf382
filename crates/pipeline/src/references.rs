//! Dev and test sets.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tolmach_corpus::{BitextFiles, Language, read_parallel};

use crate::stages::Key;
use crate::{Error, read_pairs};

/// Source lines with one or more translations of each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct References {
    /// The lines to translate.
    pub source: Vec<String>,
    /// Each is a translation of all the lines.
    pub references: Vec<Vec<String>>,
}

impl References {
    /// Takes any factors out of the references.
    pub(crate) fn strip(&mut self, factors: Option<&tolmach_analysis::Factors>) {
        let Some(factors) = factors else { return };
        for line in self.references.iter_mut().flatten() {
            let words: Vec<&str> =
                line.split_ascii_whitespace().map(|token| factors.surface(token)).collect();
            *line = words.join(" ");
        }
    }

    /// Reads a source file and its reference files, or one file that holds both sides.
    pub fn read(paths: &[PathBuf]) -> Result<References, Error> {
        References::read_between(paths, &[None, None])
    }

    /// The same, where the languages choose the sides of a file that names its own.
    pub fn read_between(
        paths: &[PathBuf],
        languages: &[Option<Language>; 2],
    ) -> Result<References, Error> {
        let owned = |lines: Vec<&str>| lines.into_iter().map(str::to_owned).collect::<Vec<_>>();
        let mut columns: Vec<Vec<String>> = match BitextFiles::from_paths(paths) {
            Some(files) => read_pairs(&files, languages, None, (&Default::default(), &|_| {}))?
                .0
                .sides()
                .map(owned)
                .into(),
            None => read_parallel(
                &paths.iter().map(PathBuf::as_path).collect::<Vec<&Path>>(),
                paths.len(),
                &Default::default(),
            )?
            .iter()
            .map(|file| owned(file.to_vec()))
            .collect(),
        };
        let references = columns.split_off(columns.len().min(1));
        Ok(References { source: columns.pop().unwrap_or_default(), references })
    }

    pub(crate) fn key(&self) -> Key {
        Key::of(&(&self.source, &self.references))
    }
}
