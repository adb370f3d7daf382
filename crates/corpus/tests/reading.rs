//! Text rules 1, 7 and 10: what a line is, which bytes are text, and how sides are matched.

use std::fs;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::{BitextFiles, Cleaning, Language, LineReader, Lines, ReadError, Reason};

/// Gives its bytes a few at a time, as a pipe may.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1])
    }
}

fn lines(bytes: &[u8], at_once: usize) -> Result<Vec<String>, ReadError> {
    let mut reader = LineReader::new(Trickle(Cursor::new(bytes.to_vec()), at_once), "input");
    let mut lines = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        lines.extend(batch.to_vec().into_iter().map(str::to_owned));
    }
    Ok(lines)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_lf_and_crlf_end_a_line_in_every_encoding(
        written in prop::collection::vec("([aé語😀 \r\u{2028}\u{85}\u{c}]{0,6}[aé\u{2028}])?", 0..6),
        crlf: bool,
        encoding in 0..4,
        at_once in 1usize..9,
    ) {
        let text: String = written.iter().map(|line| format!("{line}{}", if crlf { "\r\n" } else { "\n" })).collect();
        let marked = format!("\u{feff}{text}");
        let bytes: Vec<u8> = match encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        prop_assert_eq!(lines(&bytes, at_once).unwrap(), written);
    }

    #[test]
    fn bytes_that_are_not_text_name_their_line(before in 0usize..20, bad in 0usize..4, at_once in 1usize..40) {
        let bad: &[u8] = [&b"caf\xe9\nmore\n"[..], b"a\0b\0\n", b"\xff\n", b"cut \xe2\x82"][bad];
        let error = lines(&["fine\n".repeat(before).as_bytes(), bad].concat(), at_once).unwrap_err();
        let named = format!("input, line {}:", before + 1);
        prop_assert!(error.to_string().starts_with(&named));
    }
}

#[test]
fn a_lone_surrogate_is_an_error_and_a_last_line_needs_no_end() {
    assert!(matches!(
        lines(b"\xff\xfea\0\n\0\0\xd8b\0", 64),
        Err(ReadError::NotText { line: 2, .. })
    ));
    assert_eq!(lines(b"a\nb", 64).unwrap(), ["a", "b"]);
}

#[test]
fn compressed_files_are_read_whole_or_refused() {
    let text = "première ligne\nseconde ligne\n".repeat(50);
    let mut gz = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gz.write_all(text.as_bytes()).unwrap();
    let mut bz2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    bz2.write_all(text.as_bytes()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("a.gz", gz.finish().unwrap()),
        ("a.BZ2", bz2.finish().unwrap()),
        ("a.xz", liblzma::encode_all(text.as_bytes(), 1).unwrap()),
        ("a.zst", zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes.repeat(2)).unwrap();
        assert_eq!(Lines::read(&path).unwrap().as_str(), text.repeat(2), "{name}");
        fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
        assert!(Lines::read(&path).unwrap_err().to_string().contains(name));
    }
}

fn read_one_file(text: &str) -> Result<[Vec<String>; 2], String> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("both");
    fs::write(&source, text).unwrap();
    let lines = BitextFiles { source, target: None }.read().map_err(|error| error.to_string())?;
    Ok(lines.sides().map(|side| side.into_iter().map(|line| line.trim().to_owned()).collect()))
}

#[test]
fn one_file_may_hold_both_sides() {
    let expected = [["a | b", "", "c"], ["x", "", ""]];
    assert_eq!(read_one_file("a | b\tx\n\nc\t\n").unwrap(), expected);
    assert_eq!(read_one_file("a | b ||| x\n\nc |||\n").unwrap(), expected);
    assert_eq!(read_one_file("a ||| b\tx\nc\ty\n").unwrap(), [["a ||| b", "c"], ["x", "y"]]);
    assert_eq!(read_one_file("\"a | b\"\t\"x\"\t\n\u{feff}\n\"c\"\t\t\n").unwrap(), expected);
    assert_eq!(read_one_file("\"a \"\"b\"\"\"\tx\n").unwrap(), [["a \"b\""], ["x"]]);
    assert_eq!(read_one_file("\"a\"\t\"x\"\nb\ty\n").unwrap(), [["\"a\"", "b"], ["\"x\"", "y"]]);
    assert!(read_one_file("a\tx\nb\ty\tz\n").unwrap_err().contains("line 2"));
}

#[test]
fn unequal_sides_name_both_files_and_counts() {
    let folder = tempfile::tempdir().unwrap();
    let (source, target) = (folder.path().join("a.fr"), folder.path().join("a.en"));
    fs::write(&source, "1\n2\n3\n").unwrap();
    fs::write(&target, "1\n2\n").unwrap();
    let message = BitextFiles { source, target: Some(target) }.read().unwrap_err().to_string();
    assert!(message.contains("a.fr has 3 lines") && message.contains("a.en has 2"), "{message}");
}

#[test]
fn unfit_pairs_have_a_reason() {
    let judge = |lengths| Cleaning::default().judge(lengths);
    assert_eq!(judge([0, 3]), Some(Reason::Empty));
    assert_eq!(judge([90, 101]), Some(Reason::TooLong));
    assert_eq!(judge([10, 1]), Some(Reason::Uneven));
    assert_eq!([judge([9, 1]), judge([100, 100])], [None, None]);
}

#[test]
fn languages_come_from_file_names() {
    for (name, expected) in [
        ("train.fr.gz", "fr"),
        ("data/europarl-v7.de-en.de", "de"),
        ("TRAIN.FR", "fr"),
        ("train_tr.txt", "tr"),
        ("en.txt", "en"),
        ("dev.tr.0", "tr"),
        ("news.fra", "fr"),
        ("corpus.pt-BR.xz", "pt-BR"),
        ("corpus.fr-en.tsv", "fr en"),
        ("corpus.src", ""),
        ("de/notes.txt", ""),
    ] {
        let found: Vec<String> =
            Language::of_sides(Path::new(name)).iter().map(Language::to_string).collect();
        assert_eq!(found.join(" "), expected, "{name}");
    }
    for (source, target, expected) in
        [("a.de-en.src", "a.de-en.tgt", ["de", "en"]), ("a.pt-br", "my_fr.txt", ["pt-BR", "fr"])]
    {
        let files = BitextFiles { source: source.into(), target: Some(target.into()) };
        assert_eq!(files.languages().map(|language| language.unwrap().to_string()), expected);
    }
}
