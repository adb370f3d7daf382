//! A slice to be filled, in memory or in a spill file.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU32;

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;

use crate::budget::Lease;
use crate::{Array, Budget, WorkError};

/// From this size, a buffer gets pages of its own, which go back to the system as soon as it is
/// dropped. An allocator may hold on to them.
const OWN_PAGES: usize = 1 << 21;
/// Spill files are written in blocks of this size, which the system can then cache as large pages.
pub(crate) const BLOCK: usize = 1 << 21;

/// A mutable slice of fixed length that a [`Budget`] has given out.
pub struct Buffer<T> {
    /// Points into the vector or the mapping that `_owner` keeps alive and never touches.
    items: *mut [T],
    _owner: Box<dyn Send + Sync>,
    pub(crate) lease: Option<Lease>,
}

// SAFETY: a buffer owns its items, and lends them only as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod + Send + Sync> Buffer<T> {
    fn of_map(mut map: MmapMut) -> Self {
        Buffer { items: bytemuck::cast_slice_mut(&mut map), _owner: Box::new(map), lease: None }
    }

    pub(crate) fn in_memory(len: usize) -> Result<Self, WorkError> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < OWN_PAGES {
            let mut items: Vec<T> = bytemuck::zeroed_vec(len);
            let pointer = std::ptr::slice_from_raw_parts_mut(items.as_mut_ptr(), len);
            return Ok(Buffer { items: pointer, _owner: Box::new(items), lease: None });
        }
        let map = MmapMut::map_anon(bytes).map_err(|_| WorkError::Memory(bytes))?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Buffer::of_map(map))
    }

    pub(crate) fn of_spill_file(file: &File) -> io::Result<Self> {
        // SAFETY: a spill file has no name, so nothing else can change it.
        Ok(Buffer::of_map(unsafe { MmapMut::map_mut(file) }?))
    }
}

impl Buffer<u32> {
    /// The items, for several threads to write to scattered places.
    pub fn atomics(&mut self) -> &[AtomicU32] {
        const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
        // SAFETY: the two types have the same layout, and the items are borrowed exclusively.
        unsafe { &*(self.items as *const [AtomicU32]) }
    }
}

impl Budget {
    /// `len` zeros.
    pub fn zeroed<T: Pod + Send + Sync>(&self, len: usize) -> Result<Buffer<T>, WorkError> {
        let bytes = len.saturating_mul(size_of::<T>());
        if let Some(lease) = self.lease(bytes) {
            return Ok(Buffer { lease: Some(lease), ..Buffer::in_memory(len)? });
        }
        // The zeros are written out. In a file with holes, a full disk would come later, as a crash.
        let spill = || {
            let (mut file, zeros) = (self.spill_file()?, vec![0; BLOCK.min(bytes)]);
            for done in (0..bytes).step_by(BLOCK) {
                file.write_all(&zeros[..BLOCK.min(bytes - done)])?;
            }
            Buffer::of_spill_file(&file)
        };
        self.count_spilled(bytes);
        spill().map_err(|cause| self.failure(cause))
    }

    /// `item` of each index below `len`, worked out on every thread.
    #[inline]
    pub fn tabulate<T: Pod + Send + Sync>(
        &self,
        len: usize,
        item: impl Fn(usize) -> T + Sync,
    ) -> Result<Buffer<T>, WorkError> {
        const JOB: usize = 1 << 14;
        let mut buffer = self.zeroed(len)?;
        buffer.par_chunks_mut(JOB).enumerate().for_each(|(job, items)| {
            (job * JOB..).zip(items).for_each(|(index, slot)| *slot = item(index));
        });
        Ok(buffer)
    }

    /// `len` zeros, which `fill` then writes to at random. It is given each part with the index of its
    /// first item, and must leave out what belongs to the others. Parts go to every thread, and a
    /// spilled buffer has so many that those in hand stay in memory.
    pub fn scatter<T: Pod + Send + Sync>(
        &self,
        len: usize,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<Buffer<T>, WorkError> {
        // Each part costs a pass over the input, so more would gain little.
        let threads = rayon::current_num_threads().min(4);
        let mut buffer = self.zeroed(len)?;
        let rounds = if buffer.lease.is_some() { 1 } else { self.parts(2 * size_of_val(&*buffer)) };
        let size = len.div_ceil(rounds * threads).max(1);
        for (round, items) in buffer.chunks_mut(size * threads).enumerate() {
            let parts = items.par_chunks_mut(size).enumerate();
            parts.for_each(|(part, items)| fill((round * threads + part) * size, items));
        }
        Ok(buffer)
    }

    /// The items of all `parts`. A lone part is not copied.
    pub fn concat<T: Pod + Send + Sync>(&self, parts: &[Array<T>]) -> Result<Array<T>, WorkError> {
        if let [only] = parts {
            return Ok(only.clone());
        }
        let mut spool = self.spool();
        parts.iter().try_for_each(|part| spool.push(part))?;
        Ok(spool.finish()?.into())
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` is valid for as long as `_owner` lives, and is reached only through `self`.
        unsafe { &*self.items }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.items }
    }
}
