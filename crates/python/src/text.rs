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

impl Source {
    pub fn with_lines<T>(
        &self,
        work: impl FnOnce(&[&str]) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match self {
            Source::File(path) => work(&Lines::read(path)?.to_vec()),
            Source::List(lines) => work(&Vec::from_iter(lines.iter().map(|line| &**line))),
        }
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
