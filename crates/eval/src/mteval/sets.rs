//! Sets of segments, matched by the ids of documents and segments and not by their order.

use hashbrown::HashMap;

use super::{sgml, xml};

/// Why a test set cannot be read.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SetError {
    #[error("line {line}: {message}")]
    Invalid { line: usize, message: String },
    #[error("there is no <{0}> with segments; expected a test set in the SGML or XML of mteval")]
    NoSet(&'static str),
    #[error("`{set}` lacks segment {segment} of document `{document}`")]
    Lacks { set: String, document: String, segment: String },
}

/// What a file stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    Source,
    Reference,
    System,
}

/// What becomes of `&amp;` and its like in SGML. In XML they are always decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entities {
    /// The text is as it would be in a plain file.
    Decode,
    /// They are left to the tokeniser, as in mteval.
    Keep,
}

/// What both syntaxes come to.
pub(super) enum Event {
    /// The name and the attributes' names are in lower case.
    Tag { name: String, attributes: HashMap<String, String> },
    /// The whole text of the `seg` before it.
    Text(String),
}

/// Is given each event, and may refuse it with a message.
pub(super) type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<(), String>;

pub(super) fn invalid(text: &str, at: usize, message: String) -> SetError {
    let before = &text.as_bytes()[..at.min(text.len())];
    SetError::Invalid { line: memchr::memchr_iter(b'\n', before).count() + 1, message }
}

/// The name of the element that a text begins with, after any declarations and comments.
fn root(text: &str) -> Option<String> {
    let mut rest = text.trim_start();
    while rest.starts_with("<?") || rest.starts_with("<!") {
        let end = if rest.starts_with("<!--") { "-->" } else { ">" };
        rest = rest.split_once(end)?.1.trim_start();
    }
    let name = rest.strip_prefix('<')?.chars().take_while(char::is_ascii_alphabetic);
    Some(name.collect::<String>().to_ascii_lowercase())
}

/// Whether a text is a test set in SGML or XML, and not plain lines. WMT's `dataset` counts, so that
/// it is refused and not scored with its tags.
pub fn is_marked_up(text: &str) -> bool {
    root(text)
        .is_some_and(|root| matches!(&*root, "mteval" | "dataset" | "srcset" | "refset" | "tstset"))
}

/// Whether a text that begins like this could turn out to be marked up.
pub fn may_be_marked_up(start: &str) -> bool {
    is_marked_up(start) || ["<?", "<!"].iter().any(|prolog| start.trim_start().starts_with(prolog))
}

/// The text of one system, one reference or the source.
#[derive(Clone, Debug)]
pub struct Set {
    /// Its `sysid` or `refid`, which is empty if it has none.
    pub name: String,
    segments: HashMap<usize, String>,
}

/// The segments of a test set, in the order that its files first have them.
#[derive(Debug, Default)]
pub struct Sets {
    /// By the ids of the document and the segment.
    indices: HashMap<[String; 2], usize>,
}

impl Sets {
    /// The sets of a file. One whose only kind of set is not that of `role` serves all the same,
    /// unless it is the source.
    pub fn read(
        &mut self,
        text: &str,
        role: Role,
        entities: Entities,
    ) -> Result<Vec<Set>, SetError> {
        let (wanted, other) = match role {
            Role::Source => ("srcset", "srcset"),
            Role::Reference => ("refset", "tstset"),
            Role::System => ("tstset", "refset"),
        };
        for kind in [wanted, other] {
            let sets = self.read_kind(text, kind, role == Role::Reference, entities)?;
            if !sets.is_empty() {
                return Ok(sets);
            }
        }
        Err(SetError::NoSet(wanted))
    }

    fn read_kind(
        &mut self,
        text: &str,
        kind: &str,
        may_add: bool,
        entities: Entities,
    ) -> Result<Vec<Set>, SetError> {
        // Without references in markup, the first file sets the order.
        let may_add = may_add || self.indices.is_empty();
        let (mut sets, mut is_wanted) = (Vec::<Set>::new(), false);
        let [mut set_name, mut owner] = [const { String::new() }; 2];
        let mut ids = [const { String::new() }; 2];
        let mut listen = |event: Event| {
            match event {
                Event::Tag { name, mut attributes } => {
                    let named = attributes.remove("sysid").or_else(|| attributes.remove("refid"));
                    let mut id =
                        |key| attributes.remove(key).ok_or(format!("<{name}> has no `{key}`"));
                    match &*name {
                        "srcset" | "refset" | "tstset" => {
                            (is_wanted, set_name) = (name == kind, named.unwrap_or_default());
                        }
                        "doc" if is_wanted => {
                            (ids[0], owner) = (id("docid")?, named.unwrap_or(set_name.clone()));
                        }
                        "seg" if is_wanted => ids[1] = id("id")?,
                        _ => {}
                    }
                }
                Event::Text(text) if is_wanted => {
                    let which = || format!("segment {} of document `{}`", ids[1], ids[0]);
                    if !may_add && !self.indices.contains_key(&ids) {
                        return Err(format!("{} is in no reference", which()));
                    }
                    let new = self.indices.len();
                    let index = *self.indices.entry(ids.clone()).or_insert(new);
                    let at = sets.iter().position(|set| set.name == owner).unwrap_or_else(|| {
                        sets.push(Set { name: owner.clone(), segments: HashMap::new() });
                        sets.len() - 1
                    });
                    if sets[at].segments.insert(index, text).is_some() {
                        return Err(format!("`{owner}` has {} twice", which()));
                    }
                }
                Event::Text(_) => {}
            }
            Ok(())
        };
        if root(text).is_some_and(|root| root == "mteval") {
            xml::read(text, &mut listen)
        } else {
            sgml::read(text, entities, &mut listen)
        }?;
        Ok(sets)
    }

    /// A line for each segment of all the files read so far, with `None` where `set` lacks it.
    pub fn with_gaps<'a>(&self, set: &'a Set) -> Vec<Option<&'a str>> {
        (0..self.indices.len()).map(|index| set.segments.get(&index).map(String::as_str)).collect()
    }

    /// The same, for a set that must have every segment.
    pub fn whole<'a>(&self, set: &'a Set) -> Result<Vec<&'a str>, SetError> {
        let lacking = self.indices.iter().filter(|(_, index)| !set.segments.contains_key(*index));
        match lacking.min_by_key(|&(_, index)| index) {
            None => Ok(self.with_gaps(set).into_iter().flatten().collect()),
            Some((ids, _)) => {
                let [document, segment] = ids.clone();
                Err(SetError::Lacks { set: set.name.clone(), document, segment })
            }
        }
    }
}
