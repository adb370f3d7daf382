//! How much memory the large arrays of a run may take, and where the rest go.

use std::alloc::{Layout, handle_alloc_error};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::WorkError;

/// An array of at most this many bytes is not worth a file, and is not counted.
const NEGLIGIBLE: usize = 1 << 14;

/// An array is never taken in smaller parts than this, or in more.
const LEAST_PART: usize = 1 << 20;
const MOST_PARTS: usize = 8;

/// Shares memory among [`Buffer`](crate::Buffer)s and [`Spool`](crate::Spool)s. Those that find none
/// left spill to files, which have no name and so vanish however the process ends.
///
/// The default has no limit. Clones draw on the same memory.
#[derive(Clone, Debug, Default)]
pub struct Budget(Option<Arc<Limit>>);

#[derive(Debug)]
struct Limit {
    bytes: usize,
    free: AtomicUsize,
    spilled: AtomicUsize,
    folder: PathBuf,
}

/// Memory that is taken from a budget until this is dropped.
pub(crate) struct Lease {
    budget: Budget,
    bytes: usize,
}

impl Lease {
    pub fn halved(mut self) -> Lease {
        self.bytes /= 2;
        Lease { budget: self.budget.clone(), bytes: self.bytes }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.0.as_ref().map(|limit| limit.free.fetch_add(self.bytes, Relaxed));
    }
}

impl Budget {
    /// Keeps `bytes` of arrays in memory, and the rest in `folder`. Fails if no file can be made there.
    pub fn new(bytes: usize, folder: &Path) -> Result<Budget, WorkError> {
        let limit =
            Limit { bytes, free: bytes.into(), spilled: 0.into(), folder: folder.to_owned() };
        let budget = Budget(Some(Arc::new(limit)));
        budget.spill_file().map_err(|cause| budget.failure(cause))?;
        Ok(budget)
    }

    /// How many bytes have been spilled in all.
    pub fn spilled(&self) -> usize {
        self.0.as_ref().map_or(0, |limit| limit.spilled.load(Relaxed))
    }

    /// In how many parts to take this many bytes that are visited at random, so that the system can
    /// keep each part in memory for as long as it is needed.
    pub fn parts(&self, bytes: usize) -> usize {
        let room = self.0.as_ref().map_or(usize::MAX, |limit| limit.bytes.max(LEAST_PART));
        bytes.div_ceil(room).clamp(1, MOST_PARTS)
    }

    pub(crate) fn lease(&self, bytes: usize) -> Option<Lease> {
        let Some(limit) = self.0.as_ref().filter(|_| bytes > NEGLIGIBLE) else {
            return Some(Lease { budget: Budget::default(), bytes });
        };
        limit.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Lease { budget: self.clone(), bytes })
    }

    fn folder(&self) -> &Path {
        self.0.as_ref().map_or(Path::new(""), |limit| &limit.folder)
    }

    pub(crate) fn spill_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.folder())
    }

    pub(crate) fn count_spilled(&self, bytes: usize) {
        self.0.as_ref().map(|limit| limit.spilled.fetch_add(bytes, Relaxed));
    }

    pub(crate) fn failure(&self, cause: io::Error) -> WorkError {
        WorkError::Spill { folder: self.folder().to_owned(), cause }
    }
}

/// Does work with no limit on memory. It can then fail only for want of memory, which ends the
/// process, as it does for a `Vec`.
pub fn in_memory<T>(work: impl FnOnce(&Budget) -> Result<T, WorkError>) -> T {
    work(&Budget::default()).unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>()))
}
