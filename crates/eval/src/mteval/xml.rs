//! mteval's XML.

use std::error::Error;

use quick_xml::events::Event as Xml;
use quick_xml::{Reader, XmlVersion};

use super::sets::{Event, Listener, SetError, invalid};

pub(super) fn read(text: &str, listen: Listener) -> Result<(), SetError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    walk(&mut reader, listen)
        .map_err(|error| invalid(text, reader.buffer_position() as usize, error.to_string()))
}

fn walk(reader: &mut Reader<&[u8]>, listen: Listener) -> Result<(), Box<dyn Error>> {
    let (mut segment, mut depth) = (None::<String>, 0);
    loop {
        let event = reader.read_event()?;
        depth +=
            i64::from(matches!(event, Xml::Start(_))) - i64::from(matches!(event, Xml::End(_)));
        match (event, &mut segment) {
            (Xml::Start(tag), None) => {
                let mut attributes = hashbrown::HashMap::new();
                for attribute in tag.attributes() {
                    let attribute = attribute?;
                    let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
                    attributes
                        .insert(attribute.key.as_ref().to_ascii_lowercase(), value.into_owned());
                }
                let name = tag.name().as_ref().to_ascii_lowercase();
                segment = (name == "seg").then(String::new);
                listen(Event::Tag { name, attributes })?;
            }
            (Xml::Text(text), Some(segment)) => *segment += &text.xml10_content(),
            (Xml::CData(text), Some(segment)) => *segment += &text.xml10_content(),
            (Xml::GeneralRef(name), Some(segment)) => {
                *segment += &quick_xml::escape::unescape(&format!("&{};", &*name))?;
            }
            (Xml::End(tag), Some(_)) if tag.name().as_ref().eq_ignore_ascii_case("seg") => {
                listen(Event::Text(segment.take().unwrap_or_default()))?;
            }
            (Xml::Eof, _) if depth > 0 => return Err("the file ends inside an element".into()),
            (Xml::Eof, _) => return Ok(()),
            _ => {}
        }
    }
}
