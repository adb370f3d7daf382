//! Word documents: the paragraphs of the body, headers, footers and notes.
//!
//! A paragraph is written inside a run of its commonest formatting. All other markup ends that run, and
//! begins another.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::Error;
use crate::edit::{Chunk, Reader};
use crate::flow::{Flow, Role, Split};
use crate::xml::{self, Element, Stream};

/// The most bytes of text that a document may unpack to.
const LARGEST: u64 = 256 << 20;
const END_RUN: &str = "</w:t></w:r>";
const CONTAINERS: [&str; 9] = [
    "w:hyperlink",
    "w:fldSimple",
    "w:ins",
    "w:moveTo",
    "w:smartTag",
    "w:sdt",
    "w:customXml",
    "w:dir",
    "w:bdo",
];

/// The name and the bytes of each file of the archive that has text.
pub fn unpack(name: &str, archive: &[u8]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let read = || -> ZipResult<_> {
        let (mut archive, mut files, mut room) =
            (ZipArchive::new(Cursor::new(archive))?, Vec::new(), LARGEST);
        for index in 0..archive.len() {
            let file = archive.by_index(index)?;
            let own = file.name()?.into_owned();
            let stem = own
                .strip_prefix("word/")
                .and_then(|own| own.strip_suffix(".xml"))
                .unwrap_or_default();
            let kinds = ["document", "footnotes", "endnotes", "header", "footer"];
            if let Some(rank) =
                kinds.iter().position(|&kind| kind == stem.trim_end_matches(char::is_numeric))
            {
                let mut bytes = Vec::new();
                room -= file.take(room).read_to_end(&mut bytes)? as u64;
                files.push((rank, own, bytes));
            }
        }
        files.sort();
        Ok((files, room))
    };
    let message = match read() {
        Ok((_, 0)) => format!("its text unpacks to more than {} MB", LARGEST >> 20),
        Ok((files, _)) if files.first().is_some_and(|own| own.0 == 0) => {
            return Ok(files.into_iter().map(|own| (own.1, own.2)).collect());
        }
        Ok(_) => "it is no Word document: it lacks word/document.xml".to_owned(),
        Err(cause) => format!("it is no Word document, or has a password: {cause}"),
    };
    Err(Error::malformed(name, None, message))
}

/// The archive with some of its files replaced.
pub fn pack(archive: &[u8], files: BTreeMap<&str, Vec<u8>>) -> Result<Vec<u8>, Error> {
    let write = || -> ZipResult<_> {
        let (mut archive, mut out) =
            (ZipArchive::new(Cursor::new(archive))?, ZipWriter::new(Cursor::new(Vec::new())));
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index)?;
            match files.get_key_value(&*file.name()?.into_owned()) {
                Some((name, bytes)) => {
                    out.start_file(name, SimpleFileOptions::default())?;
                    out.write_all(bytes)?;
                }
                None => out.raw_copy_file(file)?,
            }
        }
        Ok(out.finish()?.into_inner())
    };
    write().map_err(|cause| Error::malformed("the document", None, cause))
}

fn begin_run(properties: &str) -> String {
    format!("<w:r>{properties}<w:t xml:space=\"preserve\">")
}

/// Whether an element's style is one that Word, LibreOffice or pandoc gives to code.
fn is_code(element: &Element, [properties, style]: [&str; 2]) -> bool {
    let name = element
        .child(properties)
        .and_then(|own| own.child(style)?.attribute("val"))
        .unwrap_or_default();
    ["Code", "Verbatim", "SourceText", "Preformatted"].iter().any(|own| name.contains(own))
}

/// A paragraph on its way into a flow.
struct Paragraph<'a> {
    text: &'a str,
    flow: Flow,
    /// How the run that all else lies in looks, and its start.
    base: (String, String),
    /// How the text so far looks, if otherwise.
    look: Option<String>,
    /// The instruction of a field that has begun, and how deeply fields are nested in it.
    field: Option<(Vec<Chunk>, usize)>,
}

/// A run's properties, and those of them that can be seen.
fn properties<'a>(text: &'a str, run: &Element) -> (&'a str, String) {
    let own = run.child("rPr");
    let seen = own
        .into_iter()
        .flat_map(Element::elements)
        .filter(|own| !matches!(own.local_name(), "lang" | "noProof"));
    (
        own.map_or("", |own| &text[own.outer.clone()]),
        seen.map(|own| &text[own.outer.clone()]).collect(),
    )
}

impl Paragraph<'_> {
    fn change_run(&mut self, role: Role, chunks: Vec<Chunk>, next: String) {
        self.flow.markup(
            role,
            [vec![Chunk::Markup(END_RUN.to_owned())], chunks, vec![Chunk::Markup(next)]].concat(),
        );
    }

    fn end_look(&mut self) {
        if self.look.take().is_some() {
            self.change_run(Role::Close("look".to_owned()), Vec::new(), self.base.1.clone());
        }
    }

    fn markup(&mut self, role: Role, chunks: Vec<Chunk>) {
        match &mut self.field {
            Some((instruction, _)) => instruction.extend(chunks),
            None => {
                self.end_look();
                self.change_run(role, chunks, self.base.1.clone());
            }
        }
    }

    fn end_field(&mut self, role: Role) {
        if let Some((instruction, _)) = self.field.take() {
            self.markup(role, instruction);
        }
    }

    fn run(&mut self, run: &Element) {
        let (own, look) = properties(self.text, run);
        let is_raised = run
            .child("rPr")
            .and_then(|own| own.child("vertAlign")?.attribute("val"))
            .is_some_and(|own| own != "baseline");
        for child in run.elements() {
            let alone = || {
                vec![
                    Chunk::Markup(format!("<w:r>{own}")),
                    Chunk::Copy(child.outer.clone()),
                    Chunk::Markup("</w:r>".to_owned()),
                ]
            };
            match (child.local_name(), child.attribute("fldCharType"), &mut self.field) {
                ("rPr" | "softHyphen" | "lastRenderedPageBreak", ..) => {}
                (_, Some("begin"), field) => {
                    let (instruction, depth) = field.get_or_insert_default();
                    instruction.extend(alone());
                    *depth += 1;
                }
                (_, kind, Some((instruction, depth))) => {
                    instruction.extend(alone());
                    match (kind, *depth) {
                        (Some("separate"), 1) => self.end_field(Role::Open("field".to_owned())),
                        (Some("end"), 1) => self.end_field(Role::Word),
                        (Some("end"), _) => *depth -= 1,
                        _ => {}
                    }
                }
                (_, Some(_), None) => self.markup(Role::Close("field".to_owned()), alone()),
                ("t", ..) if is_code(run, ["rPr", "rStyle"]) => self.markup(Role::Word, alone()),
                ("t" | "noBreakHyphen", ..) if !is_raised => {
                    let text = if child.local_name() == "t" {
                        child.text()
                    } else {
                        "\u{2011}".to_owned()
                    };
                    if *self.look.as_ref().unwrap_or(&self.base.0) != look && !text.is_empty() {
                        self.end_look();
                        if look != self.base.0 {
                            self.change_run(
                                Role::Open("look".to_owned()),
                                Vec::new(),
                                begin_run(own),
                            );
                            self.look = Some(look.clone());
                        }
                    }
                    self.flow.text(&text);
                }
                ("t", ..) => self.markup(Role::Index, alone()),
                ("tab" | "ptab" | "br" | "cr", ..) => self.markup(Role::Break, alone()),
                _ => self.markup(Role::Point, alone()),
            }
        }
    }

    /// The bytes of an element's content, after the properties that must come first.
    fn content(element: &Element) -> std::ops::Range<usize> {
        let properties = element.elements().take_while(|own| own.name.ends_with("Pr")).last();
        properties.map_or(element.inner.start, |own| own.outer.end)..element.inner.end
    }

    fn children(&mut self, element: &Element) {
        for child in element.elements().skip_while(|own| own.name.ends_with("Pr")) {
            let inside = child.child("sdtContent").unwrap_or(child);
            match &*child.name {
                "w:r" => self.run(child),
                // Where the spelling checker has been.
                "w:proofErr" => {}
                name if CONTAINERS.contains(&name)
                    && self.field.is_none()
                    && !inside.inner.is_empty() =>
                {
                    let content = Paragraph::content(inside);
                    self.markup(
                        Role::Open(name.to_owned()),
                        vec![Chunk::Copy(child.outer.start..content.start)],
                    );
                    self.children(inside);
                    self.markup(
                        Role::Close(name.to_owned()),
                        vec![Chunk::Copy(content.end..child.outer.end)],
                    );
                }
                name => self.markup(
                    if name.starts_with("m:") { Role::Word } else { Role::Point },
                    vec![Chunk::Copy(child.outer.clone())],
                ),
            }
        }
        self.end_field(Role::Open("field".to_owned()));
        self.end_look();
    }
}

fn read_paragraph(reader: &mut Reader, element: &Element) {
    let (text, mut lengths) = (reader.text, BTreeMap::new());
    for run in element
        .find(&|own| own.name == "w:r")
        .into_iter()
        .filter(|run| !is_code(run, ["rPr", "rStyle"]))
    {
        let (own, look) = properties(text, run);
        lengths.entry(look).or_insert((0, own)).0 +=
            run.child("t").map_or(0, |own| own.inner.len());
    }
    // Plain text is the ground wherever there is some, so that bold words are marked and not the rest.
    let commonest = lengths
        .into_iter()
        .max_by_key(|(look, (length, _))| (look.is_empty() && *length > 1, *length));
    if let Some((look, (_, own))) = commonest.filter(|_| !is_code(element, ["pPr", "pStyle"])) {
        let begin = begin_run(own);
        let mut paragraph = Paragraph {
            text,
            flow: Flow::default(),
            base: (look, begin.clone()),
            look: None,
            field: None,
        };
        paragraph.children(element);
        let passage = reader.passage(paragraph.flow, Split::Sentences);
        reader.edit(Paragraph::content(element), passage.segments.clone(), move |writer| {
            format!("{begin}{}{END_RUN}", writer.passage(&passage, xml::escape))
                .replace(&format!("{begin}{END_RUN}"), "")
        });
    }
    // Those of text boxes.
    element.find(&|own| own.name == "w:p").into_iter().for_each(|own| read_paragraph(reader, own));
}

pub fn read(reader: &mut Reader) -> Result<(), Error> {
    let (input, roots) = (
        (reader.name, Stream::of_text(reader.text)),
        ["document", "footnotes", "endnotes", "hdr", "ftr"],
    );
    if !reader.text.contains("xmlns:w=") {
        return Err(Error::malformed(
            reader.name,
            None,
            "it does not use Word's prefix `w`; save it again in a word processor",
        ));
    }
    xml::walk(
        input,
        &roots,
        |own| own.name == "w:p",
        |_, paragraph| {
            read_paragraph(reader, &paragraph);
            true
        },
    )
}
