//! XLIFF 1.2 and 2.

use std::ops::Range;

use tolmach_corpus::Language;

use super::language;
use crate::edit::{Chunk, Reader};
use crate::flow::{Flow, Role};
use crate::pairs::Visit;
use crate::xml::{self, Element, Node, Stream, with_attribute};
use crate::{Error, Status};

/// The `subState` of a machine's translation in XLIFF 2, which has no state for it.
const UNREVIEWED: &str = "tolmach:needs-review";

fn add(flow: &mut Flow, element: &Element, keeps_lines: bool) {
    // Each reference is a node of its own, and an escaped tag has several.
    for nodes in element.children.chunk_by(|a, b| matches!((a, b), (Node::Text(_), Node::Text(_))))
    {
        let own = match &nodes[0] {
            Node::Element(own) => own,
            Node::Text(_) => {
                let text = String::from_iter(
                    nodes.iter().map(|node| if let Node::Text(own) = node { &**own } else { "" }),
                );
                for (index, line) in text.split('\n').enumerate() {
                    match index {
                        0 => {}
                        _ if keeps_lines => {
                            flow.markup(Role::Break, vec![Chunk::Text("\n".to_owned())])
                        }
                        _ => flow.text("\n"),
                    }
                    super::message::add_tags(flow, line);
                }
                continue;
            }
        };
        let key = || {
            ["startRef", "rid", "id", "i"]
                .iter()
                .find_map(|name| own.attribute(name))
                .unwrap_or_default()
                .to_owned()
        };
        let is_kept =
            own.attribute("translate") == Some("no") || own.attribute("mtype") == Some("protected");
        match own.local_name() {
            "g" | "pc" | "mrk" | "hi" if !is_kept && !own.end_tag().is_empty() => {
                flow.copy(Role::Open(format!("<{}", own.name)), own.start_tag());
                add(flow, own, keeps_lines);
                flow.copy(Role::Close(format!("<{}", own.name)), own.end_tag());
            }
            "bpt" | "bx" | "sc" | "sm" => flow.copy(Role::Open(key()), own.outer.clone()),
            "ept" | "ex" | "ec" | "em" => flow.copy(Role::Close(key()), own.outer.clone()),
            "it" => flow.copy(Role::Point, own.outer.clone()),
            _ if ["ctype", "subType", "type"]
                .iter()
                .any(|name| own.attribute(name).is_some_and(|kind| kind.ends_with("lb"))) =>
            {
                flow.copy(Role::Break, own.outer.clone());
            }
            _ => flow.copy(Role::Word, own.outer.clone()),
        }
    }
}

/// The text of an element with the inline markup of XLIFF or TMX.
pub fn flow(element: &Element, keeps_lines: bool) -> Flow {
    let mut flow = Flow::default();
    add(&mut flow, element, keeps_lines);
    flow
}

/// A segment's two sides.
struct Piece<'a> {
    source: &'a Element,
    target: Option<&'a Element>,
    status: Status,
}

/// A `trans-unit` of version 1, or a `segment` of version 2.
struct Unit<'a> {
    element: &'a Element,
    /// What its target is to mirror: the `seg-source` if the pieces lie in that, or else the `source`.
    pattern: &'a Element,
    pieces: Vec<Piece<'a>>,
    keeps_lines: bool,
}

fn is_unit(element: &Element) -> bool {
    matches!(element.local_name(), "trans-unit" | "unit")
}

fn languages(around: &[Element]) -> [Option<Language>; 2] {
    let named = |names: [&str; 2]| {
        around
            .iter()
            .rev()
            .find_map(|own| names.iter().find_map(|name| language(own.attribute(name)?)))
    };
    [named(["source-language", "srcLang"]), named(["target-language", "trgLang"])]
}

fn units<'a>(around: &[Element], outer: &'a Element) -> Vec<Unit<'a>> {
    let inherited = |name: &str| {
        outer.attribute(name).or_else(|| around.iter().rev().find_map(|own| own.attribute(name)))
    };
    let unit = |element: &'a Element| {
        let (source, target) = (element.child("source")?, element.child("target"));
        let state = element
            .attribute("state")
            .or(target.and_then(|own| own.attribute("state")))
            .unwrap_or_default();
        let is_approved = element.attribute("approved") == Some("yes");
        let is_locked = |own: &Element| matches!(own.attribute("locked"), Some("true" | "locked"));
        let piece = |source: &'a Element, target: Option<&'a Element>| {
            let [from, to] = [Some(source), target]
                .map(|own| own.map(|own| flow(own, false).plain()).unwrap_or_default());
            // Trados and memoQ say so in attributes of their own.
            let definition = element.child("seg-defs").and_then(|all| {
                all.elements().find(|own| own.attribute("id") == source.attribute("mid"))
            });
            let status = match state {
                _ if inherited("translate") == Some("no")
                    || is_locked(element)
                    || definition.is_some_and(is_locked) =>
                {
                    Status::Locked
                }
                _ if to.is_empty()
                    && (!from.is_empty() || target.is_none_or(|own| own.children.is_empty())) =>
                {
                    Status::Open
                }
                _ if is_approved => Status::Finished,
                "new" | "needs-translation" if from == to => Status::Open,
                "new" => Status::Draft,
                // Tools fill a target with its source to begin with.
                "" | "initial"
                    if from == to
                        && from.contains(char::is_alphabetic)
                        && element.attribute("subState").is_none() =>
                {
                    Status::Open
                }
                _ if state == "initial" || state.starts_with("needs-") => Status::Draft,
                _ if definition.is_some_and(|own| own.attribute("conf") == Some("Draft")) => {
                    Status::Draft
                }
                _ => Status::Finished,
            };
            Piece { source, target, status }
        };
        let segments = |own: Option<&'a Element>| {
            own.map_or(Vec::new(), |own| own.find(&|own| own.attribute("mtype") == Some("seg")))
        };
        let (sources, targets) = (segments(element.child("seg-source")), segments(target));
        let is_whole = sources.is_empty()
            || targets.is_empty() && target.is_some_and(|own| !own.text().trim().is_empty());
        let with_target = |own: &&'a Element| {
            piece(
                own,
                targets
                    .iter()
                    .copied()
                    .find(|other| other.attribute("mid") == own.attribute("mid")),
            )
        };
        Some(Unit {
            element,
            pattern: element.child("seg-source").filter(|_| !is_whole).unwrap_or(source),
            pieces: if is_whole {
                vec![piece(source, target)]
            } else {
                sources.iter().map(with_target).collect()
            },
            keeps_lines: source.attribute("space").or(inherited("space")) == Some("preserve"),
        })
    };
    match outer.local_name() {
        "unit" => {
            outer.elements().filter(|own| own.local_name() == "segment").filter_map(unit).collect()
        }
        _ => Vec::from_iter(unit(outer)),
    }
}

pub(crate) fn pairs(input: (&str, Stream), visit: Visit) -> Result<(), Error> {
    xml::walk(input, &["xliff"], is_unit, |around, outer| {
        let [from, to] = languages(around);
        let versions = |piece: &Piece| {
            let target = piece.target.filter(|_| piece.status == Status::Finished);
            vec![
                (from.clone(), flow(piece.source, false).plain()),
                (to.clone(), target.map_or(String::new(), |own| flow(own, false).plain())),
            ]
        };
        units(around, &outer).iter().all(|unit| visit(unit.pieces.iter().map(versions).collect()))
    })
}

/// A start tag that an end tag can follow, and that end tag.
fn tags(text: &str, element: &Element) -> [String; 2] {
    [
        format!("{}>", text[element.start_tag()].trim_end_matches(['/', '>'])),
        format!("</{}>", element.name),
    ]
}

fn read_unit(reader: &mut Reader, Unit { element, pattern, pieces, keeps_lines }: Unit) {
    let (text, first, is_segmented) =
        (reader.text, reader.segments.len(), pattern.local_name() == "seg-source");
    // Each piece: the markup before it, its tags, its passage, and its old translation.
    let (mut parts, mut done) = (Vec::new(), pattern.inner.start);
    for Piece { source, target, status } in pieces {
        let passage = reader.unit(
            flow(source, keeps_lines),
            target.map(|own| flow(own, keeps_lines)).unwrap_or_default(),
            status,
        );
        let (span, tags) = if is_segmented {
            (source.outer.clone(), tags(text, source))
        } else {
            (source.inner.clone(), Default::default())
        };
        parts.push((
            std::mem::replace(&mut done, span.end)..span.start,
            tags,
            passage,
            target.map_or(0..0, |own| own.inner.clone()),
        ));
    }
    let (segments, rest, is_first_version) = (
        first..reader.segments.len(),
        done..pattern.inner.end,
        element.local_name() == "trans-unit",
    );
    let (range, lead, [start, end]): (Range<usize>, _, _) = match element.child("target") {
        Some(target) => (target.outer.clone(), "", tags(text, target)),
        None => {
            let (name, before) = (
                format!(
                    "{}target",
                    element.name.strip_suffix(element.local_name()).unwrap_or_default()
                ),
                &text[..pattern.outer.start],
            );
            let last = element.child("seg-source").unwrap_or(pattern).outer.end;
            let start =
                with_attribute(&format!("<{name}>"), "xml:space", pattern.attribute("space"));
            (last..last, &before[before.trim_end().len()..], [start, format!("</{name}>")])
        }
    };
    let (own, tag, lead) =
        (segments.clone(), text[element.start_tag()].to_owned(), lead.to_owned());
    let is_approved = element.attribute("approved") == Some("yes");
    reader.edit(element.start_tag(), segments.clone(), move |writer| {
        match (is_first_version, writer.is_reviewed(&own)) {
            (true, true) => with_attribute(&tag, "approved", Some("yes")),
            (true, false) if is_approved => with_attribute(&tag, "approved", Some("no")),
            (true, false) => tag.clone(),
            (false, true) => {
                with_attribute(&with_attribute(&tag, "state", Some("translated")), "subState", None)
            }
            (false, false) => with_attribute(
                &with_attribute(&tag, "state", Some("initial")),
                "subState",
                Some(UNREVIEWED),
            ),
        }
    });
    reader.edit(range, segments.clone(), move |writer| {
        let state =
            if writer.is_reviewed(&segments) { "translated" } else { "needs-review-translation" };
        let mut out = lead.clone()
            + &if is_first_version {
                with_attribute(&start, "state", Some(state))
            } else {
                start.clone()
            };
        for (before, [start, end], passage, old) in &parts {
            let is_new = writer.has_target(&passage.segments) || passage.segments.is_empty();
            let own = if is_new {
                writer.passage(passage, xml::escape)
            } else {
                writer.text[old.clone()].to_owned()
            };
            out += &[&writer.text[before.clone()], start, &own, end].concat();
        }
        out + &writer.text[rest.clone()] + &end
    });
}

/// Gives the languages that its first file declares.
pub fn read(reader: &mut Reader) -> Result<[Option<Language>; 2], Error> {
    let (mut declared, mut named) = (None, None);
    xml::walk(
        (reader.name, Stream::of_text(reader.text)),
        &["xliff"],
        is_unit,
        |around, outer| {
            let (found, to) = (languages(around), reader.languages[1].to_string());
            let names = [("source-language", "target-language"), ("srcLang", "trgLang")];
            let heading = around.iter().find_map(|own| {
                Some((
                    own.start_tag(),
                    names.iter().find(|name| own.attribute(name.0).is_some())?.1,
                ))
            });
            if let Some((tag, name)) = heading
                .filter(|own| found[1].is_none() && named.replace(own.0.start) != Some(own.0.start))
            {
                reader.replace(tag.clone(), with_attribute(&reader.text[tag], name, Some(&to)));
            }
            // Of several files, one in other languages is the one to speak of.
            let differs = |(found, own): (&Option<Language>, &Language)| {
                found.as_ref().is_some_and(|found| found.code() != own.code())
            };
            if declared.is_none() || found.iter().zip(reader.languages).any(differs) {
                declared = Some(found);
            }
            units(around, &outer).into_iter().for_each(|unit| read_unit(reader, unit));
            true
        },
    )?;
    Ok(declared.unwrap_or_default())
}
