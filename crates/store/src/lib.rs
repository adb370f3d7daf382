//! Table files: flat arrays behind a small header, mapped into memory and read in place.
//!
//! ```
//! use tolmach_store::{Array, Kind, Reader, Result, Stored, Writer};
//!
//! struct Squares(Array<u32>);
//!
//! impl Stored for Squares {
//!     const KIND: Kind = Kind::new("squares", 1);
//!
//!     fn write<'a>(&'a self, writer: &mut Writer<'a>) {
//!         writer.array(&self.0);
//!     }
//!
//!     fn read(reader: &mut Reader) -> Result<Self> {
//!         Ok(Squares(reader.array()?))
//!     }
//! }
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("squares.tol");
//! Squares(vec![0, 1, 4, 9].into()).save(&path)?;
//! assert_eq!(Squares::open(&path)?.0[3], 9);
//! tolmach_store::verify(&path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Opening checks the header and the bounds of each section, and reads nothing else. The contents
//! of an [`Array`] may therefore be damaged, and code that indexes by them must use `get`.
//!
//! A [`Budget`] gives out the arrays that tables are built from, and spills those that memory has no
//! room for. An [`Executor`] runs the steps of an algorithm within one, here or on a [`Cluster`].

mod array;
mod atomic;
mod budget;
mod buffer;
mod composite;
mod error;
mod executor;
mod layout;
mod reader;
mod rows;
mod spool;
mod writer;

use std::path::Path;

pub use array::{Array, Utf8, prefetch};
pub use atomic::{TEMPORARY_PREFIX, write_atomically};
pub use budget::{Budget, in_memory};
pub use buffer::Buffer;
pub use composite::Small;
pub use error::{Error, Problem, Result, WorkError};
pub use executor::{Cluster, Executor, Job, Shard, in_order};
pub use layout::Kind;
pub use reader::{Mapping, Reader, Summary, check_replaceable, summarize, verify};
pub use rows::{RowSpool, Rows};
pub use spool::Spool;
pub use writer::Writer;

/// A value that can be kept as a table file. `read` takes the parts in the order `write` gave them.
pub trait Stored: Sized {
    /// Names the contents and the version of their layout.
    const KIND: Kind;

    /// Hands the value's parts to `writer`.
    fn write<'a>(&'a self, writer: &mut Writer<'a>);

    /// Takes the value's parts from `reader`.
    fn read(reader: &mut Reader) -> Result<Self>;

    /// Lays the value out as a table, without copying its arrays.
    fn table(&self) -> Writer<'_> {
        let mut writer = Writer::new(Self::KIND);
        self.write(&mut writer);
        writer
    }

    /// Writes the table at `path`, whole or not at all.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.table().save(path.as_ref())
    }

    /// Maps the table at `path`.
    fn open(path: impl AsRef<Path>) -> Result<Self> {
        Reader::open(path.as_ref())?.parse()
    }
}
