//! A file that is being translated.

use std::io::Cursor;
use std::path::Path;
use std::str::FromStr;

use tolmach_corpus::{Language, is_compressed};

use crate::edit::{Edit, Reader, Writer};
use crate::encoding::{Declaration, Encoded};
use crate::formats::{docx, html, markdown, message, po, srt, text, xliff};
use crate::{Error, Segment, Target};

/// A kind of document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Format {
    /// Paragraphs, which may be wrapped.
    Text,
    Markdown,
    Html,
    Docx,
    Srt,
    /// 1.2 or 2.
    Xliff,
    Po,
}

const NAMES: [(Format, &str); 7] = [
    (Format::Text, "text txt"),
    (Format::Markdown, "markdown md"),
    (Format::Html, "html htm xhtml"),
    (Format::Docx, "docx"),
    (Format::Srt, "srt"),
    (Format::Xliff, "xliff xlf sdlxliff mqxliff mxliff"),
    (Format::Po, "po pot"),
];

/// The ending of a file's name in small letters, before that of any compression.
pub(crate) fn extension(path: &Path) -> Option<String> {
    let plain = if is_compressed(path) { path.with_extension("") } else { path.to_owned() };
    Some(plain.extension()?.to_str()?.to_ascii_lowercase())
}

impl FromStr for Format {
    type Err = &'static str;

    /// By its name, or by an ending that its files have.
    fn from_str(name: &str) -> Result<Format, Self::Err> {
        let found =
            NAMES.iter().find(|own| own.1.split(' ').any(|known| known.eq_ignore_ascii_case(name)));
        found.map(|own| own.0).ok_or("expected text, markdown, html, docx, srt, xliff or po")
    }
}

impl Format {
    /// The one that the name of a file says.
    pub fn of(path: &Path) -> Option<Format> {
        extension(path)?.parse().ok()
    }

    /// The endings of all the names that it knows.
    pub fn extensions() -> impl Iterator<Item = &'static str> {
        NAMES.iter().flat_map(|own| own.1.split(' '))
    }

    fn declaration(self) -> Declaration {
        match self {
            Format::Html => Declaration::Html,
            Format::Docx | Format::Xliff => Declaration::Xml,
            Format::Po => Declaration::Po,
            _ => Declaration::None,
        }
    }
}

/// The file, or one of those in an archive.
struct Part {
    name: String,
    text: String,
    encoded: Encoded,
    edits: Vec<Edit>,
}

/// A document's segments, and all that is needed to write it with their translations.
#[derive(Default)]
pub struct Document {
    parts: Vec<Part>,
    archive: Option<Vec<u8>>,
    segments: Vec<Segment>,
    declared: [Option<Language>; 2],
}

impl Document {
    /// Reads the bytes of a file that is to be translated between two languages. Errors call it `name`.
    pub fn parse(
        name: &str,
        bytes: Vec<u8>,
        format: Format,
        languages: &[Language; 2],
    ) -> Result<Document, Error> {
        let mut document = Document::default();
        let files = match format {
            Format::Docx => docx::unpack(name, document.archive.insert(bytes))?,
            _ => vec![(name.to_owned(), bytes)],
        };
        for (own, bytes) in files {
            let called =
                if format == Format::Docx { format!("{name}: {own}") } else { own.clone() };
            let (encoded, reader) =
                Encoded::open(&called, Cursor::new(bytes), format.declaration())?;
            let text = reader.read_all(&Default::default())?.as_str().to_owned();
            document.add(
                Part { name: own, text, encoded, edits: Vec::new() },
                &called,
                Some(format),
                languages,
            )?;
        }
        Ok(document)
    }

    /// The same for text that has been decoded already. [`write`](Self::write) then gives UTF-8.
    pub fn of_text(
        text: &str,
        format: Format,
        languages: &[Language; 2],
    ) -> Result<Document, Error> {
        Document::of(text, Some(format), languages)
    }

    /// A line that may have tags in it, as at most one segment.
    pub fn of_line(line: &str, languages: &[Language; 2]) -> Document {
        Document::of(line, None, languages).expect("any line can be read")
    }

    fn of(
        text: &str,
        format: Option<Format>,
        languages: &[Language; 2],
    ) -> Result<Document, Error> {
        let (mut document, name) = (Document::default(), "the text");
        let part = Part {
            name: name.to_owned(),
            text: text.to_owned(),
            encoded: Encoded::PLAIN,
            edits: Vec::new(),
        };
        document.add(part, name, format, languages).map(|()| document)
    }

    fn add(
        &mut self,
        part: Part,
        name: &str,
        format: Option<Format>,
        languages: &[Language; 2],
    ) -> Result<(), Error> {
        let has_lines =
            matches!(format, Some(Format::Text | Format::Markdown | Format::Srt | Format::Po));
        if has_lines && part.text.trim_end().contains('\r') && !part.text.contains('\n') {
            let message = "a carriage return stands alone; save the file with LF or CRLF line ends";
            return Err(Error::Malformed {
                name: name.to_owned(),
                line: Some(1),
                message: message.to_owned(),
            });
        }
        let mut reader = Reader {
            name,
            text: &part.text,
            languages,
            segments: &mut self.segments,
            edits: Vec::new(),
        };
        match format {
            None => message::read_line(&mut reader),
            Some(Format::Text) => text::read(&mut reader),
            Some(Format::Markdown) => markdown::read(&mut reader),
            Some(Format::Html) => html::read(&mut reader, 0..part.text.len()),
            Some(Format::Docx) => docx::read(&mut reader)?,
            Some(Format::Srt) => srt::read(&mut reader)?,
            Some(Format::Xliff) => self.declared = xliff::read(&mut reader)?,
            Some(Format::Po) => self.declared = po::read(&mut reader)?,
        }
        let edits = reader.finish();
        self.parts.push(Part { edits, ..part });
        Ok(())
    }

    /// In the order of the document.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The source and target languages that an XLIFF or PO file says that it has.
    pub fn declared_languages(&self) -> &[Option<Language>; 2] {
        &self.declared
    }

    /// The file with a new translation for some segments, by their indices. All else is as it was.
    pub fn write(&self, targets: &[Option<Target>]) -> Result<Vec<u8>, Error> {
        let is_bad = |(segment, target): (&Segment, &Option<Target>)| {
            target.as_ref().is_some_and(|own| !segment.accepts(&own.text))
        };
        if let Some(index) = self.segments.iter().zip(targets).position(is_bad) {
            return Err(Error::Marks(index + 1));
        }
        let write = |Part { text, encoded, edits, .. }: &Part| {
            encoded.encode(
                Writer { text, edits, segments: &self.segments, targets }.copy(0..text.len()),
            )
        };
        match &self.archive {
            Some(archive) => docx::pack(
                archive,
                self.parts.iter().map(|part| (&*part.name, write(part))).collect(),
            ),
            None => Ok(self.parts.iter().flat_map(write).collect()),
        }
    }
}
