//! An immutable slice that is the same type whether it was built in memory or mapped from a file.

#![allow(unsafe_code)]

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use crate::{Buffer, Kind, Reader, Stored, Writer};

/// A shared, immutable slice. Cloning it copies no elements.
#[derive(Clone)]
pub struct Array<T> {
    /// Points into the vector or the mapping that `_owner` keeps alive and never changes.
    items: *const [T],
    _owner: Arc<dyn Send + Sync>,
}

// SAFETY: an array gives out nothing but `&[T]`, and its owner is `Send` and `Sync`.
unsafe impl<T: Sync> Send for Array<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Array<T> {}

impl<T: Pod + Send + Sync> Array<T> {
    /// The elements in `bytes` of a mapping, if they are in bounds, whole and aligned.
    pub(crate) fn mapped(map: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        let items: &[T] = bytemuck::try_cast_slice(map.get(bytes)?).ok()?;
        Some(Array { items, _owner: map.clone() })
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        let owner = Arc::new(items);
        Array { items: owner.as_slice(), _owner: owner }
    }
}

impl<T: Pod + Send + Sync> From<Buffer<T>> for Array<T> {
    fn from(items: Buffer<T>) -> Self {
        let owner = Arc::new(items);
        Array { items: &owner[..], _owner: owner }
    }
}

impl<T: Pod + Send + Sync> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` is valid and unchanged for as long as `_owner` lives, and so `self`.
        unsafe { &*self.items }
    }
}

impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array of {}", self.len())
    }
}

impl<T: Pod + Send + Sync> Stored for Array<T> {
    const KIND: Kind = Kind::new("array", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(self);
    }

    fn read(reader: &mut Reader) -> crate::Result<Self> {
        reader.array()
    }
}

/// An [`Array`] of bytes that are known to be text.
#[derive(Clone, Debug, Default)]
pub struct Utf8(Array<u8>);

impl Utf8 {
    /// `None` if the bytes are not UTF-8.
    pub fn new(bytes: Array<u8>) -> Option<Utf8> {
        str::from_utf8(&bytes).is_ok().then_some(Utf8(bytes))
    }
}

impl From<String> for Utf8 {
    fn from(text: String) -> Self {
        Utf8(text.into_bytes().into())
    }
}

impl Deref for Utf8 {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: the bytes were UTF-8 when this was made, and an array never changes.
        unsafe { str::from_utf8_unchecked(&self.0) }
    }
}

/// Starts loading `items[index]` into the cache. Any index is harmless.
#[inline(always)]
#[allow(unused_variables)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither reads its address nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
}
