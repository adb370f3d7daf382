//! The bytes of a table file: a prefix, a postcard header, and sections aligned to cache lines.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::Xxh3;

#[cfg(target_endian = "big")]
compile_error!("table files are little-endian and are read in place");

pub(crate) const MAGIC: [u8; 8] = *b"TOLMACH\0";
pub(crate) const ALIGNMENT: usize = 64;

/// What a table holds, and the version of its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    /// At most 16 bytes.
    pub name: &'static str,
    /// Raised whenever the layout changes.
    pub version: u32,
}

impl Kind {
    /// A kind, for use in a constant.
    pub const fn new(name: &'static str, version: u32) -> Self {
        assert!(name.len() <= 16, "a kind's name has at most 16 bytes");
        Kind { name, version }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Prefix {
    pub magic: [u8; 8],
    pub kind: [u8; 16],
    pub version: u64,
    pub header_bytes: u64,
    pub file_bytes: u64,
    /// Of everything after the prefix.
    pub checksum: u64,
    /// Of the fields above and the header, so that opening can trust both.
    pub header_checksum: u64,
}

impl Prefix {
    pub fn kind(&self) -> String {
        String::from_utf8_lossy(&self.kind).trim_end_matches('\0').to_owned()
    }

    pub fn checksum_with(&self, header: &[u8]) -> u64 {
        let mut hasher = Xxh3::new();
        hasher.update(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Prefix, header_checksum)]);
        hasher.update(header);
        hasher.digest()
    }
}
