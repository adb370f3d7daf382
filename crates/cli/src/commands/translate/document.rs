//! Translating a whole document.

use std::io::{IsTerminal, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tolmach_corpus::{display_name, open_bytes};
use tolmach_documents::{Document, Format, Status};
use tolmach_translator::Translator;

use crate::progress::say;

/// What `--format` says: a kind of document, or else lines.
#[derive(Clone, Copy, Debug)]
pub struct Kind(pub Option<Format>);

impl Kind {
    pub fn parse(name: &str) -> Result<Kind, String> {
        match name {
            "lines" => Ok(Kind(None)),
            _ => name
                .parse()
                .map(|own| Kind(Some(own)))
                .map_err(|expected| format!("{expected}, or lines")),
        }
    }

    /// A `.txt` file is lines, as a corpus is.
    pub fn of(path: &Path) -> Kind {
        Kind(Format::of(path).filter(|&own| own != Format::Text))
    }
}

pub fn translate(
    translator: &Translator,
    (path, format): (&Path, Format),
    [has_out, any_language]: [bool; 2],
    out: &mut dyn Write,
) -> Result<()> {
    ensure!(
        format != Format::Docx || has_out || !std::io::stdout().is_terminal(),
        "a Word document needs --out"
    );
    let (name, mut bytes) = (display_name(path), Vec::new());
    open_bytes(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .with_context(|| name.clone())?;
    let document = Document::parse(&name, bytes, format, translator.languages())?;
    if !any_language {
        translator
            .check_languages(&name, &document)
            .map_err(|error| anyhow!("{error}; --any-language translates it all the same"))?;
    }
    out.write_all(&translator.translate_document(&document)?)?;
    let kept = document.segments().iter().filter(|own| own.status != Status::Open).count();
    let count = document.segments().len() - kept;
    say(format_args!(
        "translated {count} segments{}",
        if kept > 0 { format!(", and kept {kept} as they were") } else { String::new() }
    ));
    Ok(())
}
