//! The entries of a PO file, with their bytes.

use std::io::BufRead;
use std::ops::Range;

use crate::Error;
use crate::xml::Stream;

const ESCAPES: [(char, char); 9] = [
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0C'),
    ('v', '\x0B'),
];

#[derive(Default)]
pub struct Entry {
    pub flags: Vec<String>,
    /// Its lines of flags, or where they would be.
    pub flag_lines: Option<Range<usize>>,
    pub context: Option<String>,
    /// The singular, and any plural.
    pub ids: Vec<String>,
    pub strings: Vec<String>,
    /// From the first `msgstr` to the last quotation mark.
    pub string_lines: Range<usize>,
}

impl Entry {
    pub fn is_fuzzy(&self) -> bool {
        self.flags.iter().any(|flag| flag == "fuzzy")
    }

    pub fn is_header(&self) -> bool {
        self.context.is_none() && self.ids == [""]
    }
}

/// The text of one or more strings in quotation marks.
fn unquote(quoted: &str) -> Option<String> {
    let (mut chars, mut text) = (quoted.strip_prefix('"')?.chars(), String::new());
    loop {
        match chars.next()? {
            '"' if chars.as_str().trim().is_empty() => return Some(text),
            '"' => chars = chars.as_str().trim_start().strip_prefix('"')?.chars(),
            '\\' => {
                let (rest, radix, most) = chars
                    .as_str()
                    .strip_prefix('x')
                    .map_or((chars.as_str(), 8, 3), |rest| (rest, 16, 2));
                let digits = rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
                if digits > 0 {
                    text.push(
                        u8::from_str_radix(&rest[..digits], radix)
                            .ok()
                            .filter(u8::is_ascii)?
                            .into(),
                    );
                    chars = rest[digits..].chars();
                } else {
                    let own = chars.next()?;
                    text.push(ESCAPES.iter().find(|escape| escape.0 == own)?.1);
                }
            }
            c => text.push(c),
        }
    }
}

/// A keyword and its string, with a line for each line of that.
pub fn quote(keyword: &str, text: &str, line_end: &str) -> String {
    let escape = |c: char| {
        ESCAPES.iter().find(|own| own.1 == c).map_or(c.to_string(), |own| format!("\\{}", own.0))
    };
    let lines = Vec::from_iter(
        text.split_inclusive('\n')
            .map(|line| format!("\"{}\"", String::from_iter(line.chars().map(escape)))),
    );
    match &lines[..] {
        [line] => format!("{keyword} {line}"),
        _ => [vec![format!("{keyword} \"\"")], lines].concat().join(line_end),
    }
}

/// Gives `visit` each entry but the obsolete, until it says to stop.
pub fn walk(
    (name, mut stream): (&str, Stream),
    mut visit: impl FnMut(Entry) -> bool,
) -> Result<(), Error> {
    let (mut entry, mut buffer, mut end) = (Entry::default(), String::new(), 0);
    loop {
        buffer.clear();
        let length = stream.read_line(&mut buffer).map_err(|cause| stream.error(name, cause))?;
        let (start, line) = (end, buffer.trim());
        end += length;
        let (keyword, quoted) = line.split_at(line.find('"').unwrap_or(line.len()));
        let goes_on = keyword.is_empty() && length > 0 || keyword.starts_with("msgstr");
        if !goes_on && !entry.strings.is_empty() && !visit(std::mem::take(&mut entry)) {
            return Ok(());
        }
        if length == 0 {
            return if entry.ids.is_empty() {
                Ok(())
            } else {
                Err(stream.error(name, "the last msgid has no msgstr"))
            };
        }
        if let Some(flags) = line.strip_prefix("#,") {
            entry.flags = flags
                .split(',')
                .map(|flag| flag.trim().to_owned())
                .filter(|flag| !flag.is_empty())
                .collect();
            entry.flag_lines = Some(start..end);
        } else if line.starts_with("#~") {
            entry = Entry::default();
        } else if line.starts_with("#|") || !line.is_empty() && !line.starts_with('#') {
            entry.flag_lines.get_or_insert(start..start);
        }
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let field = match (keyword.trim_end(), entry.ids.len()) {
            ("", _) => entry.strings.last_mut().or(entry.ids.last_mut()).or(entry.context.as_mut()),
            ("msgctxt", 0) => Some(entry.context.insert(String::new())),
            ("msgid", 0) | ("msgid_plural", 1) => Some(entry.ids.push_mut(String::new())),
            (keyword, 1..)
                if keyword == "msgstr" || keyword == format!("msgstr[{}]", entry.strings.len()) =>
            {
                if entry.strings.is_empty() {
                    entry.string_lines.start = start;
                }
                Some(entry.strings.push_mut(String::new()))
            }
            _ => None,
        };
        let Some((field, text)) = field.zip(unquote(quoted)) else {
            return Err(stream.error(
                name,
                "expected msgid and then msgstr, each with a string in quotation marks",
            ));
        };
        *field += &text;
        entry.string_lines.end = start + buffer.trim_end().len();
    }
}
