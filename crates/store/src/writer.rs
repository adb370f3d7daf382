use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytemuck::Pod;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::layout::{ALIGNMENT, MAGIC, Prefix};
use crate::{Error, Kind, Result, check_replaceable, summarize, write_atomically};

/// Gathers the parts of a table: small values for its header, and borrowed arrays.
pub struct Writer<'a> {
    kind: Kind,
    header: Vec<u8>,
    sections: Vec<&'a [u8]>,
    checksum: OnceLock<u64>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(kind: Kind) -> Self {
        Writer { kind, header: Vec::new(), sections: Vec::new(), checksum: OnceLock::new() }
    }

    /// Adds a small value, which is parsed when the table is opened.
    pub fn value(&mut self, value: &impl Serialize) {
        self.checksum.take();
        postcard::to_io(value, &mut self.header).expect("header values are plain data");
    }

    /// Adds an array, which is read in place.
    pub fn array<T: Pod>(&mut self, items: &'a [T]) {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        self.value(&bytes.len());
        self.sections.push(bytes);
    }

    /// Everything after the prefix, in order.
    fn body(&self) -> impl Iterator<Item = &[u8]> {
        let parts = std::iter::once(self.header.as_slice()).chain(self.sections.iter().copied());
        parts.flat_map(|part| [part, &[0; ALIGNMENT][..part.len().wrapping_neg() % ALIGNMENT]])
    }

    /// The checksum that the file will carry.
    pub fn checksum(&self) -> u64 {
        *self.checksum.get_or_init(|| {
            let mut hasher = Xxh3::new();
            self.body().for_each(|part| hasher.update(part));
            hasher.digest()
        })
    }

    /// As [`save`](Self::save), but if one of `copies` already holds the table and `path` is free, it
    /// makes a hard link, which saves the time and the disk of writing the table again.
    pub fn save_sharing(&self, path: &Path, copies: &[PathBuf]) -> Result<()> {
        let holds_it = |copy: &&PathBuf| {
            summarize(copy).is_ok_and(|found| {
                found.kind == self.kind.name && found.checksum == self.checksum()
            })
        };
        if copies.iter().filter(holds_it).any(|copy| fs::hard_link(copy, path).is_ok()) {
            return Ok(());
        }
        self.save(path)
    }

    /// Writes the table at `path`, whole or not at all. It replaces only another table.
    pub fn save(&self, path: &Path) -> Result<()> {
        check_replaceable(path)?;
        let mut prefix = Prefix {
            magic: MAGIC,
            kind: [0; 16],
            version: self.kind.version.into(),
            header_bytes: self.header.len() as u64,
            file_bytes: (size_of::<Prefix>() + self.body().map(<[u8]>::len).sum::<usize>()) as u64,
            checksum: self.checksum(),
            header_checksum: 0,
        };
        prefix.kind[..self.kind.name.len()].copy_from_slice(self.kind.name.as_bytes());
        prefix.header_checksum = prefix.checksum_with(&self.header);
        write_atomically(path, |file| {
            file.write_all(bytemuck::bytes_of(&prefix))?;
            self.body().try_for_each(|part| file.write_all(part))
        })
        .map_err(|error| Error::new(path, error))
    }
}
