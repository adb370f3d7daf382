//! Tables made of other tables, and of small values.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Kind, Reader, Result, Stored, Writer};

/// A small value, kept in a table's header.
#[derive(Clone, Debug)]
pub struct Small<T>(pub T);

impl<T: Serialize + DeserializeOwned> Stored for Small<T> {
    const KIND: Kind = Kind::new("value", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.0);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.value().map(Small)
    }
}

/// Two of a kind, such as one for each side of a corpus.
impl<T: Stored> Stored for [T; 2] {
    const KIND: Kind = Kind::new("two", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.iter().for_each(|one| one.write(writer));
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok([T::read(reader)?, T::read(reader)?])
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    const KIND: Kind = Kind::new("pair", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok((A::read(reader)?, B::read(reader)?))
    }
}

impl<T: Stored> Stored for Vec<T> {
    const KIND: Kind = Kind::new("list", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.len());
        self.iter().for_each(|one| one.write(writer));
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        (0..reader.value::<usize>()?).map(|_| T::read(reader)).collect()
    }
}

impl<T: Stored> Stored for Option<T> {
    const KIND: Kind = Kind::new("option", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.is_some());
        self.iter().for_each(|one| one.write(writer));
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.value::<bool>()?.then(|| T::read(reader)).transpose()
    }
}
