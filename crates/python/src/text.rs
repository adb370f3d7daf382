//! Lines of text, from a file or from a list.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tolmach_corpus::Lines;

use crate::Failure;

#[derive(FromPyObject)]
pub enum Source {
    #[pyo3(annotation = "a path")]
    File(PathBuf),
    #[pyo3(annotation = "a sequence of strings")]
    List(Vec<PyBackedStr>),
}

pub enum Read<'a> {
    File(Lines),
    List(&'a [PyBackedStr]),
}

impl Read<'_> {
    pub fn lines(&self) -> Vec<&str> {
        match self {
            Read::File(lines) => lines.to_vec(),
            Read::List(lines) => lines.iter().map(|line| &**line).collect(),
        }
    }
}

impl Source {
    pub fn read(&self) -> Result<Read<'_>, Failure> {
        Ok(match self {
            Source::File(path) => Read::File(Lines::read(path)?),
            Source::List(lines) => Read::List(lines),
        })
    }

    pub fn with_lines<T>(
        &self,
        work: impl FnOnce(&[&str]) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        work(&self.read()?.lines())
    }

    /// A list is written as `name` in `folder`, each of its strings on one line.
    pub fn as_file(&self, folder: &Path, name: &str) -> Result<PathBuf, Failure> {
        match self {
            Source::File(path) => Ok(path.clone()),
            Source::List(lines) => {
                let text = String::from_iter(
                    lines.iter().map(|line| line.replace(['\n', '\r'], " ") + "\n"),
                );
                Ok(std::fs::write(folder.join(name), text).map(|()| folder.join(name))?)
            }
        }
    }
}
