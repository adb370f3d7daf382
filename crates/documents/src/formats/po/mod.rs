//! Gettext's PO and POT files.

mod entries;
mod plurals;

use std::path::Path;

use tolmach_corpus::Language;

use super::{language, message};
use crate::edit::Reader;
use crate::pairs::Visit;
use crate::xml::Stream;
use crate::{Error, Status};
use entries::{Entry, quote, walk};
use plurals::Plurals;

/// Those of a file that does not say.
const USUAL: Plurals = Plurals { forms: 2, singular: 0 };

fn field<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    header.lines().find_map(|line| {
        Some(line.split_once(':').filter(|own| own.0.eq_ignore_ascii_case(name))?.1.trim())
    })
}

fn with_field(header: &str, name: &str, value: &str) -> String {
    let others = header.lines().filter(|line| field(line, name).is_none());
    others.chain([&*format!("{name}: {value}")]).flat_map(|line| [line, "\n"]).collect()
}

fn declared(header: &str) -> [Option<Language>; 2] {
    ["X-Source-Language", "Language"].map(|name| field(header, name).and_then(language))
}

pub(crate) fn pairs(
    input: (&str, Stream),
    path: &Path,
    wanted: &[Option<Language>; 2],
    visit: Visit,
) -> Result<(), Error> {
    // Messages are in English unless something says otherwise, which the user may.
    let english = language("en")
        .filter(|_| wanted.iter().any(|own| own.as_ref().is_none_or(|own| own.code() == "en")));
    let (mut languages, mut plurals) = ([english, Language::of_file(path)], USUAL);
    walk(input, |entry| {
        if entry.is_header() {
            languages
                .iter_mut()
                .zip(declared(&entry.strings[0]))
                .for_each(|(own, found)| *own = found.or(own.take()));
            plurals =
                field(&entry.strings[0], "Plural-Forms").and_then(Plurals::parse).unwrap_or(USUAL);
            return true;
        }
        let mut forms = Vec::from_iter(
            entry
                .strings
                .iter()
                .enumerate()
                .map(|(form, text)| [plurals.source(form, &entry.ids), text]),
        );
        forms.extend((forms.len() == 1).then(|| [&*entry.ids[0], &entry.strings[0]]));
        forms.dedup();
        let versions = |&[source, target]: &[&str; 2]| {
            let sides = [source, if entry.is_fuzzy() { "" } else { target }]
                .map(|own| message::flow(own).plain());
            languages.iter().cloned().zip(sides).collect()
        };
        visit(forms.iter().map(versions).collect())
    })
}

fn read_entry(reader: &mut Reader, entry: Entry, plurals: Plurals, line_end: &'static str) {
    let (first, is_plural) = (reader.segments.len(), entry.ids.len() > 1);
    let forms = Vec::from_iter((0..if is_plural { plurals.forms } else { 1 }).map(|form| {
        let old = entry.strings.get(form).cloned().unwrap_or_default();
        let status = match entry.is_fuzzy() {
            _ if old.is_empty() => Status::Open,
            true => Status::Draft,
            false => Status::Finished,
        };
        (
            reader.unit(
                message::flow(plurals.source(form, &entry.ids)),
                message::flow(&old),
                status,
            ),
            old,
        )
    }));
    let (segments, flags) = (
        first..reader.segments.len(),
        Vec::from_iter(entry.flags.into_iter().filter(|flag| flag != "fuzzy")),
    );
    let own = segments.clone();
    reader.edit(entry.flag_lines.unwrap_or_default(), segments.clone(), move |writer| {
        let fuzzy = (!writer.is_reviewed(&own)).then_some("fuzzy");
        let flags = Vec::from_iter(fuzzy.into_iter().chain(flags.iter().map(String::as_str)));
        if flags.is_empty() { String::new() } else { format!("#, {}{line_end}", flags.join(", ")) }
    });
    reader.edit(entry.string_lines, segments, move |writer| {
        let lines = forms.iter().enumerate().map(|(form, (passage, old))| {
            let text = if writer.has_target(&passage.segments) {
                &writer.passage(passage, str::to_owned)
            } else {
                old
            };
            quote(
                &if is_plural { format!("msgstr[{form}]") } else { "msgstr".to_owned() },
                text,
                line_end,
            )
        });
        Vec::from_iter(lines).join(line_end)
    });
}

/// Gives the languages that it declares. A template gets the target's name and plural forms.
pub fn read(reader: &mut Reader) -> Result<[Option<Language>; 2], Error> {
    let (to, line_end) =
        (&reader.languages[1], if reader.text.contains("\r\n") { "\r\n" } else { "\n" });
    let (mut languages, mut plurals) = ([None, None], USUAL);
    walk((reader.name, Stream::of_text(reader.text)), |entry| {
        if !entry.is_header() {
            read_entry(reader, entry, plurals, line_end);
            return true;
        }
        let mut header = entry.strings[0].clone();
        let own_plurals = |header: &str| field(header, "Plural-Forms").and_then(Plurals::parse);
        languages = declared(&header);
        if languages[1].is_none() && to.code() != "und" {
            header = with_field(&header, "Language", &to.to_string().replace('-', "_"));
        }
        if own_plurals(&header).is_none()
            && (field(&header, "Plural-Forms").is_some() || reader.text.contains("msgid_plural"))
        {
            header = with_field(&header, "Plural-Forms", plurals::rule(to));
        }
        plurals = own_plurals(&header).unwrap_or(USUAL);
        if header != entry.strings[0] {
            reader.replace(entry.string_lines, quote("msgstr", &header, line_end));
        }
        true
    })?;
    Ok(languages)
}
