use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::layout::{ALIGNMENT, MAGIC, Prefix};
use crate::{Array, Error, Kind, Problem, Result, Stored};

/// Gives back the parts of a mapped table, in the order in which they were written.
pub struct Reader {
    path: PathBuf,
    map: Arc<Mmap>,
    prefix: Prefix,
    /// What is left of the header.
    header: Range<usize>,
    next_section: usize,
}

/// What a table file says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The name of its [`Kind`].
    pub kind: String,
    /// The version of its layout.
    pub version: u32,
    /// The size of the file.
    pub bytes: u64,
    /// The xxh3 checksum of its contents.
    pub checksum: u64,
}

/// The pages of an open table.
#[derive(Clone, Debug)]
pub struct Mapping(Arc<Mmap>);

impl Mapping {
    /// The size of the table.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Tells the system whether to read ahead of each page that it has to fetch, as it does at first.
    /// In a table that is visited at random and does not fit in memory, that pushes out what is needed.
    #[allow(unused_variables)]
    pub fn read_ahead(&self, ahead: bool) {
        #[cfg(unix)]
        let _ =
            self.0.advise(if ahead { memmap2::Advice::Normal } else { memmap2::Advice::Random });
    }
}

impl Reader {
    /// The pages that the table's arrays will lie in.
    pub fn mapping(&self) -> Mapping {
        Mapping(self.map.clone())
    }

    /// The table's contents, if they are of this type.
    pub fn parse<T: Stored>(mut self) -> Result<T> {
        let (Summary { kind: found, version, .. }, Kind { name, version: expected }) =
            (self.summary(), T::KIND);
        if found != name {
            return Err(Error::new(&self.path, Problem::WrongKind { expected: name, found }));
        }
        if version != expected {
            return Err(Error::new(&self.path, Problem::WrongVersion { expected, found: version }));
        }
        T::read(&mut self)
    }

    /// Maps a table of any kind.
    pub fn open(path: &Path) -> Result<Self> {
        let map = map(path).map_err(|error| Error::new(path, error))?;
        let (prefix, header) = check_header(&map).map_err(|problem| Error::new(path, problem))?;
        let next_section = header.end.next_multiple_of(ALIGNMENT);
        Ok(Reader { path: path.to_owned(), map: Arc::new(map), prefix, header, next_section })
    }

    /// What the table says of itself.
    pub fn summary(&self) -> Summary {
        let Prefix { version, file_bytes, checksum, .. } = self.prefix;
        Summary { kind: self.prefix.kind(), version: version as u32, bytes: file_bytes, checksum }
    }

    /// The next value of the header.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (value, rest) = postcard::take_from_bytes(&self.map[self.header.clone()])
            .map_err(|_| self.damaged("its header cannot be read"))?;
        self.header.start = self.header.end - rest.len();
        Ok(value)
    }

    /// The next array.
    pub fn array<T: Pod + Send + Sync>(&mut self) -> Result<Array<T>> {
        let end = self.next_section.saturating_add(self.value()?);
        let array = Array::mapped(&self.map, self.next_section..end)
            .ok_or_else(|| self.damaged("a section is out of bounds"))?;
        self.next_section = end.next_multiple_of(ALIGNMENT);
        Ok(array)
    }

    /// The error for parts that do not fit together.
    pub fn damaged(&self, how: &'static str) -> Error {
        Error::new(&self.path, Problem::Damaged(how))
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Mmap> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        // SAFETY: tables are replaced by rename and never rewritten in place, so the mapped bytes
        // do not change.
        return unsafe { Mmap::map(&file) };
    }
    // A pipe cannot be mapped.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let mut copy = MmapMut::map_anon(bytes.len())?;
    copy.copy_from_slice(&bytes);
    copy.make_read_only()
}

fn check_header(file: &[u8]) -> std::result::Result<(Prefix, Range<usize>), Problem> {
    if !file.starts_with(&MAGIC) {
        return Err(Problem::Foreign);
    }
    let truncated = || Problem::Truncated { found: file.len() as u64 };
    let start = size_of::<Prefix>();
    let prefix: Prefix = bytemuck::pod_read_unaligned(file.get(..start).ok_or_else(truncated)?);
    let header = start..start.saturating_add(prefix.header_bytes as usize);
    let bytes = file.get(header.clone()).ok_or_else(truncated)?;
    if prefix.checksum_with(bytes) != prefix.header_checksum {
        return Err(Problem::Damaged("its header does not match its checksum"));
    }
    match (file.len() as u64).cmp(&prefix.file_bytes) {
        std::cmp::Ordering::Less => Err(truncated()),
        std::cmp::Ordering::Equal => Ok((prefix, header)),
        std::cmp::Ordering::Greater => Err(Problem::Damaged("it has bytes past its end")),
    }
}

/// Reads the header of a table of any kind.
pub fn summarize(path: impl AsRef<Path>) -> Result<Summary> {
    Ok(Reader::open(path.as_ref())?.summary())
}

/// Reads every byte of a table of any kind against its checksum.
pub fn verify(path: impl AsRef<Path>) -> Result<Summary> {
    let reader = Reader::open(path.as_ref())?;
    if xxh3_64(&reader.map[size_of::<Prefix>()..]) != reader.prefix.checksum {
        return Err(reader.damaged("its contents do not match its checksum"));
    }
    Ok(reader.summary())
}

/// Fails if a table saved at `path` would have no folder, or would destroy other data.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let check = || -> std::result::Result<(), Problem> {
        let Ok(found) = fs::metadata(path) else {
            let path = std::path::absolute(path)?;
            fs::metadata(path.parent().unwrap_or(&path))?;
            return Ok(());
        };
        let mut start = Vec::new();
        if found.is_file() {
            File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        }
        if found.is_dir() || !MAGIC.starts_with(&start) {
            return Err(Problem::NotReplaceable);
        }
        Ok(())
    };
    check().map_err(|problem| Error::new(path, problem))
}
