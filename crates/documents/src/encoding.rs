//! The encoding that a file declares, to read it in and to write it back in.

use std::io::{Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use tolmach_corpus::{LineReader, ReadError};

use crate::Error;

/// A declaration is looked for in so many bytes.
const HEAD: u64 = 1 << 16;

/// Where a format declares its encoding.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Declaration {
    None,
    Xml,
    Html,
    Po,
}

impl Declaration {
    /// The label in the start of a file, and where it is.
    fn find(self, head: &[u8]) -> Option<(usize, String)> {
        // Only ASCII is looked at, and every other byte keeps its place.
        let head = String::from_iter(
            head.iter()
                .map(|byte| if byte.is_ascii() { byte.to_ascii_lowercase() as char } else { '?' }),
        );
        let after = |[open, key, close]: [&str; 3]| {
            head.match_indices(open).find_map(|(start, _)| {
                let inside = head[start..].split(close).next()?;
                let value = inside
                    .split_once(key)?
                    .1
                    .trim_start()
                    .strip_prefix('=')?
                    .trim_start_matches([' ', '"', '\'']);
                let label = value
                    .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.:".contains(c))
                    .next()?;
                Some((start + inside.len() - value.len(), label.to_owned()))
            })
        };
        let xml = || {
            after(["<?xml", "encoding", "?>"]).filter(|_| head.trim_start().starts_with("<?xml"))
        };
        match self {
            Declaration::None => None,
            Declaration::Xml => xml(),
            Declaration::Html => after(["<meta", "charset", ">"]).or_else(xml),
            Declaration::Po => after(["\"content-type:", "charset", "\n"]),
        }
    }
}

/// How a file was encoded.
#[derive(Clone, Copy)]
pub(crate) struct Encoded {
    encoding: &'static Encoding,
    has_bom: bool,
    declaration: Declaration,
}

impl Encoded {
    /// For text that is no file.
    pub const PLAIN: Encoded =
        Encoded { encoding: UTF_8, has_bom: false, declaration: Declaration::None };

    pub fn open(
        name: &str,
        mut input: impl Read + Send + 'static,
        declaration: Declaration,
    ) -> Result<(Encoded, LineReader), Error> {
        let mut head = Vec::new();
        input
            .by_ref()
            .take(HEAD)
            .read_to_end(&mut head)
            .map_err(|cause| ReadError::Io { name: name.to_owned(), cause })?;
        let bom = Encoding::for_bom(&head).map(|own| own.0);
        // A template of gettext has `CHARSET` there.
        let encoding =
            match declaration.find(&head).filter(|own| bom.is_none() && own.1 != "charset") {
                Some((_, label)) => Encoding::for_label_no_replacement(label.as_bytes())
                    .ok_or_else(|| {
                        Error::malformed(name, None, format!("its encoding `{label}` is unknown"))
                    })?
                    .output_encoding(),
                None => bom.unwrap_or(UTF_8),
            };
        let reader = LineReader::with_encoding(Cursor::new(head).chain(input), name, encoding);
        Ok((Encoded { encoding, has_bom: bom.is_some(), declaration }, reader))
    }

    /// HTML has references for what its encoding lacks. Other formats then become UTF-8, and say so.
    pub fn encode(self, mut text: String) -> Vec<u8> {
        if self.has_bom {
            text.insert(0, '\u{FEFF}');
        }
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return text.encode_utf16().flat_map(bytes).collect();
        }
        let (bytes, _, lacks_some) = self.encoding.encode(&text);
        // Only browsers take the labels of ASCII and Latin-1 for Windows-1252.
        let is_unsure = lacks_some || self.encoding == WINDOWS_1252;
        match self.declaration.find(&text.as_bytes()[..text.len().min(HEAD as usize)]) {
            Some((at, label))
                if self.declaration != Declaration::Html && (is_unsure || label == "charset") =>
            {
                text.replace_range(at..at + label.len(), "UTF-8");
                text.into_bytes()
            }
            _ => bytes.into_owned(),
        }
    }
}
