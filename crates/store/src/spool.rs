//! An array that grows at its end, in memory and then in a spill file.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use bytemuck::Pod;

use crate::budget::Lease;
use crate::buffer::BLOCK;
use crate::{Budget, Buffer, WorkError};

/// Gathers items whose number is not known in advance.
pub struct Spool<T> {
    budget: Budget,
    len: usize,
    pieces: Vec<Vec<T>>,
    /// Covers the pieces, and the buffer that they will be copied to.
    lease: Option<Lease>,
    file: Option<BufWriter<File>>,
    is_on_disk: bool,
}

impl Budget {
    /// An empty spool.
    pub fn spool<T>(&self) -> Spool<T> {
        Spool {
            budget: self.clone(),
            len: 0,
            pieces: Vec::new(),
            lease: None,
            file: None,
            is_on_disk: false,
        }
    }

    /// An empty spool for what is known not to fit, and would only take the room of what does.
    pub fn spool_on_disk<T>(&self) -> Spool<T> {
        Spool { is_on_disk: true, ..self.spool() }
    }
}

impl<T: Pod + Send + Sync> Spool<T> {
    /// The number of items so far.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no item yet.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds items at the end. Thousands at a time are fastest.
    pub fn push(&mut self, items: &[T]) -> Result<(), WorkError> {
        self.len += items.len();
        if !self.is_on_disk {
            self.lease = None;
            self.lease = self.budget.lease(2 * self.len * size_of::<T>());
            self.is_on_disk = self.lease.is_none();
        }
        if self.lease.is_some() {
            self.pieces.push(items.to_vec());
            return Ok(());
        }
        self.spill(items).map_err(|cause| self.budget.failure(cause))
    }

    fn spill(&mut self, items: &[T]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(BufWriter::with_capacity(BLOCK, self.budget.spill_file()?)),
        };
        self.pieces.drain(..).try_for_each(|piece| file.write_all(bytemuck::cast_slice(&piece)))?;
        file.write_all(bytemuck::cast_slice(items))
    }

    /// All the items.
    pub fn finish(self) -> Result<Buffer<T>, WorkError> {
        let Spool { budget, len, pieces, lease, file, .. } = self;
        if let Some(mut file) = file {
            budget.count_spilled(len * size_of::<T>());
            let mapped = file.flush().and_then(|()| Buffer::of_spill_file(file.get_ref()));
            return mapped.map_err(|cause| budget.failure(cause));
        }
        let (mut buffer, mut filled) = (Buffer::in_memory(len)?, 0);
        for piece in pieces {
            buffer[filled..][..piece.len()].copy_from_slice(&piece);
            filled += piece.len();
        }
        buffer.lease = lease.map(|lease| lease.halved());
        Ok(buffer)
    }
}
