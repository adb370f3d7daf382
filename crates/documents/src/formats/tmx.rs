//! TMX 1.1 to 1.4.

use std::io::{self, Write};

use tolmach_corpus::Language;

use super::{language, xliff};
use crate::pairs::Visit;
use crate::xml::{self, Element, Stream};
use crate::{Error, Xml};

pub(crate) fn pairs(input: (&str, Stream), visit: Visit) -> Result<(), Error> {
    let mut source = None;
    xml::walk(
        input,
        &["tmx"],
        |own| matches!(own.local_name(), "tu" | "header"),
        |_, unit| {
            let own_source = unit.attribute("srclang").and_then(language);
            if unit.local_name() == "header" {
                source = own_source;
                return true;
            }
            let version = |own: &Element| {
                Some((
                    Some(language(own.attribute("lang")?)?),
                    xliff::flow(own.child("seg")?, false).plain(),
                ))
            };
            let mut versions = Vec::from_iter(unit.elements().filter_map(version));
            versions.sort_by_key(|own| own.0.as_ref() != own_source.as_ref().or(source.as_ref()));
            visit(vec![versions])
        },
    )
}

/// Writes TMX 1.4. A unit has its two sides as plain text, and perhaps how sure it is.
pub fn write_tmx(
    out: &mut dyn Write,
    languages: &[Language; 2],
    units: impl IntoIterator<Item = ([impl AsRef<str>; 2], Option<f32>)>,
) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<tmx version=\"1.4\">")?;
    writeln!(
        out,
        r#"<header creationtool="Tolmach" creationtoolversion="{}" segtype="sentence" o-tmf="Tolmach" adminlang="en" srclang="{}" datatype="plaintext"/>"#,
        env!("CARGO_PKG_VERSION"),
        languages[0]
    )?;
    writeln!(out, "<body>")?;
    for (sides, confidence) in units {
        writeln!(out, "<tu>")?;
        if let Some(confidence) = confidence {
            writeln!(out, "  <prop type=\"x-confidence\">{confidence:.4}</prop>")?;
        }
        for (language, text) in languages.iter().zip(sides) {
            writeln!(
                out,
                "  <tuv xml:lang=\"{language}\"><seg>{}</seg></tuv>",
                Xml(text.as_ref())
            )?;
        }
        writeln!(out, "</tu>")?;
    }
    writeln!(out, "</body>\n</tmx>")
}
