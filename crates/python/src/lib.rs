//! The Python module `tolmach`. Each call does its work with the interpreter's lock released.
#![cfg(feature = "extension")]

mod stages;
mod text;
mod translator;

use pyo3::prelude::*;

/// The search makes many small allocations, and this is the command line's allocator too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    tolmach,
    Error,
    pyo3::exceptions::PyException,
    "Bad input, or a file that cannot be read or written."
);

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    py.detach(work).map_err(|cause| Error::new_err(cause.to_string()))
}

/// Machine translation: train, translate, align, language models and scores.
#[pymodule]
mod tolmach {
    #[pymodule_export]
    use super::Error;
    #[pymodule_export]
    use super::stages::{LanguageModel, Score, align, score};
    #[pymodule_export]
    use super::translator::{Translator, train};
}
