//! Tables survive a round trip, and every kind of damage is found.

use std::fs;
use std::io;

use tolmach_store::{Array, Kind, Problem, Reader, Result, Stored, Writer, verify};

#[derive(Debug)]
struct Sample<const VERSION: u32>(String, Array<u8>, Array<u64>);

impl<const VERSION: u32> Stored for Sample<VERSION> {
    const KIND: Kind = Kind::new("sample", VERSION);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.0);
        writer.array(&self.1);
        writer.array(&self.2);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Sample(reader.value()?, reader.array()?, reader.array()?))
    }
}

fn sample() -> Sample<1> {
    Sample("name".into(), vec![1, 2, 3].into(), vec![u64::MAX, 5].into())
}

#[test]
fn an_open_table_outlives_its_replacement() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t");
    sample().save(&path).unwrap();
    let open = Sample::<1>::open(&path).unwrap();
    Sample::<1>(String::new(), Array::default(), Array::default()).save(&path).unwrap();
    assert_eq!((&*open.0, &*open.1, &*open.2), ("name", &[1, 2, 3][..], &[u64::MAX, 5][..]));
    assert!(Sample::<1>::open(&path).unwrap().2.is_empty());
    let problem = Sample::<2>::open(&path).unwrap_err().problem;
    assert!(matches!(problem, Problem::WrongVersion { expected: 2, found: 1 }));
}

#[test]
fn every_truncation_and_every_changed_byte_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t");
    sample().save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        fs::write(&path, &whole[..at]).unwrap();
        assert!(Sample::<1>::open(&path).is_err(), "cut at {at}");
        let mut changed = whole.clone();
        changed[at] ^= 0x10;
        fs::write(&path, changed).unwrap();
        assert!(verify(&path).is_err(), "changed at {at}");
    }
}

#[test]
fn saving_spares_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("corpus.txt");
    fs::write(&path, "my only copy").unwrap();
    assert!(matches!(sample().save(&path).unwrap_err().problem, Problem::NotReplaceable));
    let failed = tolmach_store::write_atomically(&path, |file| {
        file.write_all(b"half")?;
        Err(io::Error::other("disk full"))
    });
    assert!(failed.is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "my only copy");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
