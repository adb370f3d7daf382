//! How a language writes numbers and dates.

use crate::notation::{Line, Parsed};

const FIELDS: [&str; 3] = ["day", "month", "year"];

/// `month/day/year`.
#[derive(Clone, Debug)]
struct DateFormat {
    /// Indices into [`FIELDS`].
    order: [usize; 3],
    separator: char,
}

/// Day, month and year, as written.
type Date<'a> = [&'a str; 3];

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn three<T>(parts: impl Iterator<Item = T>) -> Option<[T; 3]> {
    parts.take(4).collect::<Vec<_>>().try_into().ok()
}

impl DateFormat {
    fn parse(text: &str) -> Option<DateFormat> {
        let separator = text.chars().find(|c| !c.is_alphabetic())?;
        let names = three(text.split(separator))?;
        let [a, b, c] = names.map(|name| FIELDS.iter().position(|field| *field == name));
        let order = [a?, b?, c?];
        (0..3).all(|field| order.contains(&field)).then_some(DateFormat { order, separator })
    }

    fn read<'a>(&self, text: &'a str) -> Option<Date<'a>> {
        let mut date = [""; 3];
        for (field, part) in self.order.into_iter().zip(three(text.split(self.separator))?) {
            date[field] = Some(part).filter(|part| is_digits(part))?;
        }
        let is_within = |part: &str, most| part.len() <= 2 && (1..=most).contains(&value(part));
        // With a year of two digits, it could be a score or a version.
        (is_within(date[0], 31) && is_within(date[1], 12) && date[2].len() == 4).then_some(date)
    }
}

fn value(digits: &str) -> u32 {
    digits.parse().unwrap_or(0)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Notation {
    decimal: Option<char>,
    thousands: Option<char>,
    /// A source may have several. A target writes the first.
    dates: Vec<DateFormat>,
}

impl Notation {
    /// Reads the value of the setting `name`, if that is one of these.
    pub fn read(&mut self, name: &str, line: &mut Line) -> Option<Parsed<()>> {
        let mark = |line: &mut Line| {
            let wanted = line.expected("one character");
            line.field()?.and_then(|field| field.parse().ok()).map(Some).ok_or(wanted)
        };
        let dates = |line: &mut Line| {
            let format = |field: Parsed<&str>| {
                DateFormat::parse(field?)
                    .ok_or("expected a date such as `day.month.year`".to_owned())
            };
            std::iter::from_fn(|| line.field().transpose()).map(format).collect::<Parsed<_>>()
        };
        match name {
            "decimal" => Some(mark(line).map(|mark| self.decimal = mark)),
            "thousands" => Some(mark(line).map(|mark| self.thousands = mark)),
            "dates" => Some(dates(line).map(|dates| self.dates = dates)),
            _ => None,
        }
    }

    /// Whether `text` is a well-formed number, as `-1,250.5` is in English and `1.2.3` is not.
    pub fn is_number(&self, text: &str) -> bool {
        let unsigned = text.strip_prefix(['-', '+', '−', '±']).unwrap_or(text);
        let (whole, fraction) =
            unsigned.split_once(|c| Some(c) == self.decimal).unwrap_or((unsigned, "0"));
        let mut groups = whole.split(|c| Some(c) == self.thousands);
        let first = groups.next().unwrap_or("");
        is_digits(fraction)
            && is_digits(first)
            && groups.all(|group| {
                first.len() <= 3 && !first.starts_with('0') && group.len() == 3 && is_digits(group)
            })
    }

    pub fn is_date(&self, text: &str) -> bool {
        text.starts_with(|c: char| c.is_ascii_digit())
            && self.dates.iter().any(|format| format.read(text).is_some())
    }

    /// A number or a date as `target` writes it, if it can be read in just one way.
    pub fn convert(&self, text: &str, target: &Notation) -> Option<String> {
        if self.is_number(text) {
            let mark = |c: char| match Some(c) {
                c if c == self.decimal => target.decimal,
                c if c == self.thousands => target.thousands,
                same => same,
            };
            return text.chars().map(mark).collect();
        }
        let mut readings = self.dates.iter().filter_map(|format| format.read(text));
        let (date, format) = (readings.next()?, target.dates.first()?);
        readings.all(|other| other.map(value) == date.map(value)).then(|| {
            let parts = format.order.map(|field| format!("{:0>2}", date[field]));
            parts.join(format.separator.encode_utf8(&mut [0; 4]))
        })
    }
}
