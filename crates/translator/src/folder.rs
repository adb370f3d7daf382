//! Writing a model's folder so that it always holds one whole model, and loses nothing else.
//!
//! Tables are named after their checksums. New ones can therefore be written beside the old, and
//! the one rename of `model.toml` switches from the old model to the new.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tolmach_store::{TEMPORARY_PREFIX, Writer, write_atomically};

use crate::Error;
use crate::config::{self, Heading};

pub(crate) fn table_name(role: &str, table: &Writer) -> String {
    format!("{role}-{:016x}.tol", table.checksum())
}

/// Whether saving a model could have made a file of this name, besides `model.toml`.
pub(crate) fn is_ours(name: &str) -> bool {
    let parts = name.strip_suffix(".tol").and_then(|stem| stem.split_once('-'));
    name.starts_with(TEMPORARY_PREFIX)
        || parts.is_some_and(|(role, checksum)| {
            (["casing", "phrases", "lm", "classes", "joint", "aligner", "neural"].contains(&role)
                || crate::parts::ROLES.contains(&role))
                && checksum.len() == 16
                && checksum.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
}

fn names(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}

/// Fails unless `folder` is free, empty or a trained model.
pub fn check_replaceable(folder: &Path) -> Result<(), Error> {
    let heading = config::read_text(folder).map(|text| toml::from_str::<Heading>(text.as_str()));
    // A pack is written by hand, and cannot be trained again.
    if heading.iter().flatten().any(|heading| heading.engine == "rules") {
        return Err(Error::NotEmpty(folder.to_owned()));
    }
    let is_model = || matches!(heading, Ok(Ok(_)));
    match names(folder) {
        Ok(names) if names.iter().all(|name| is_ours(name)) || is_model() => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) if !folder.is_file() => Err(Error::io(folder, cause)),
        _ => Err(Error::NotReplaceable(folder.to_owned())),
    }
}

/// Makes `folder` the model of `tables` and `config`. A table that one of `copies` already holds is
/// linked to it.
pub(crate) fn save(
    folder: &Path,
    tables: &[(String, Writer)],
    config: &str,
    copies: &[PathBuf],
) -> Result<(), Error> {
    check_replaceable(folder)?;
    if folder.exists() {
        return fill(folder, tables, config, copies);
    }
    // The name is fixed, so the next run clears up whatever a killed one leaves.
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let staging = folder.with_file_name(format!("{TEMPORARY_PREFIX}{name}"));
    fs::create_dir_all(&staging).map_err(|cause| Error::io(folder, cause))?;
    let saved = fill(&staging, tables, config, copies)
        .and_then(|()| fs::rename(&staging, folder).map_err(|cause| Error::io(folder, cause)));
    if saved.is_err() {
        let _ = fs::remove_dir_all(&staging);
    }
    saved
}

fn fill(
    folder: &Path,
    tables: &[(String, Writer)],
    config: &str,
    copies: &[PathBuf],
) -> Result<(), Error> {
    // Two writers would remove each other's tables. Not every system can lock a folder.
    let _lock = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let before = names(folder).map_err(|cause| Error::io(folder, cause))?;
    let write = |(name, table): &(String, Writer)| {
        let path = folder.join(name);
        if tolmach_store::verify(&path).is_ok_and(|found| found.checksum == table.checksum()) {
            return Ok(());
        }
        // Whatever has this name and fails to verify is a damaged copy.
        let _ = fs::remove_file(&path);
        table.save_sharing(&path, copies)
    };
    let saved = tables
        .iter()
        .try_for_each(write)
        .map_err(Error::from)
        .and_then(|()| write_config(folder, config));
    let is_new = |name: &str| tables.iter().any(|(new, _)| *new == name);
    for name in names(folder).unwrap_or_default() {
        let unused = if saved.is_ok() { !is_new(&name) } else { !before.contains(&name) };
        if unused && is_ours(&name) {
            let _ = fs::remove_file(folder.join(name));
        }
    }
    saved
}

pub(crate) fn write_config(folder: &Path, text: &str) -> Result<(), Error> {
    let path = folder.join(config::FILE);
    write_atomically(&path, |file| file.write_all(text.as_bytes()))
        .map_err(|cause| Error::io(&path, cause))
}
