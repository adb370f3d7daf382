//! Rows of unequal length in one flat array.

use bytemuck::Pod;

use crate::{Array, Budget, Kind, Reader, Result, Spool, Stored, WorkError, Writer};

/// A list of lists, such as the rows of a sparse matrix. Cloning it copies no elements.
#[derive(Clone, Debug)]
pub struct Rows<T> {
    items: Array<T>,
    /// Where each row starts in `items`, and where the last ends.
    starts: Array<u64>,
}

impl<T: Pod + Send + Sync> Rows<T> {
    /// Copies each row.
    pub fn new<R: IntoIterator<Item = T>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut items, mut starts) = (Vec::new(), vec![0]);
        for row in rows {
            items.extend(row);
            starts.push(items.len() as u64);
        }
        Rows { items: items.into(), starts: starts.into() }
    }

    /// Sorts items into `rows` rows, keeping their order within each. `each` is called twice, and
    /// gives every item with its row to the function that it is handed.
    #[inline]
    pub fn group(rows: usize, each: impl Fn(&mut dyn FnMut(usize, T))) -> Self {
        let mut starts = vec![0u64; rows + 2];
        each(&mut |row, _| starts[row + 2] += 1);
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut items: Vec<T> = bytemuck::zeroed_vec(starts[rows + 1] as usize);
        each(&mut |row, item| {
            items[starts[row + 1] as usize] = item;
            starts[row + 1] += 1;
        });
        starts.pop();
        Rows { items: items.into(), starts: starts.into() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One row. It is empty if there is no such row, or if the table is damaged.
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        let bounds = self.starts.get(row..).and_then(<[u64]>::first_chunk);
        bounds.and_then(|&[start, end]| self.items.get(start as usize..end as usize)).unwrap_or(&[])
    }

    /// Every row, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|row| self.row(row))
    }

    /// The items of all rows.
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl Rows<u32> {
    /// For each number below `numbers`, the rows that have it. No item may be greater.
    pub fn transposed(&self, numbers: usize) -> Rows<u32> {
        Rows::group(numbers, |add| {
            for (row, items) in (0..).zip(self.iter()) {
                items.iter().for_each(|&number| add(number as usize, row));
            }
        })
    }
}

impl<T: Pod + Send + Sync> Stored for Rows<T> {
    const KIND: Kind = Kind::new("rows", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.items);
        writer.array(&self.starts);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Rows { items: reader.array()?, starts: reader.array()? })
    }
}

/// Gathers [`Rows`] within a budget.
pub struct RowSpool<T> {
    items: Spool<T>,
    starts: Spool<u64>,
}

impl<T: Pod + Send + Sync> RowSpool<T> {
    /// With no row yet.
    pub fn new(budget: &Budget) -> Self {
        RowSpool { items: budget.spool(), starts: budget.spool() }
    }

    /// Adds rows at the end.
    pub fn push(&mut self, rows: &Rows<T>) -> std::result::Result<(), WorkError> {
        let before = self.items.len() as u64;
        for starts in rows.starts[..rows.len()].chunks(1 << 16) {
            self.starts.push(&starts.iter().map(|start| before + start).collect::<Vec<_>>())?;
        }
        self.items.push(&rows.items)
    }

    /// All the rows.
    pub fn finish(mut self) -> std::result::Result<Rows<T>, WorkError> {
        self.starts.push(&[self.items.len() as u64])?;
        Ok(Rows { items: self.items.finish()?.into(), starts: self.starts.finish()?.into() })
    }
}
