//! References, of which some may be missing for a line.

use std::borrow::Cow;

use crate::Error;

/// One line of a reference translation: text, or an `Option` of it. An empty line is a reference of
/// no words, as in sacreBLEU, and only `None` is a missing one.
pub trait Reference: Sync {
    /// The line, unless it is missing.
    fn text(&self) -> Option<&str>;
}

macro_rules! always_there {
    ($($text:ty),*) => {$(
        impl Reference for $text {
            fn text(&self) -> Option<&str> {
                Some(self)
            }
        }
    )*};
}

always_there!(&str, String, Cow<'_, str>);

impl<R: Reference> Reference for Option<R> {
    fn text(&self) -> Option<&str> {
        self.as_ref()?.text()
    }
}

/// Every line of every reference.
pub(crate) fn all<'a, R: Reference + 'a>(
    references: &'a [impl AsRef<[R]>],
) -> impl Iterator<Item = &'a str> {
    references.iter().flat_map(|lines| lines.as_ref()).filter_map(R::text)
}

/// The references of one line. A line without any has an empty one.
pub fn references_of<'a, R: Reference + 'a>(
    references: &'a [impl AsRef<[R]>],
    line: usize,
) -> Vec<&'a str> {
    let texts = references.iter().filter_map(|lines| lines.as_ref().get(line)?.text());
    Some(texts.collect::<Vec<_>>()).filter(|texts| !texts.is_empty()).unwrap_or_else(|| vec![""])
}

/// The number of lines that every reference has.
pub(crate) fn count_lines<R>(references: &[impl AsRef<[R]>]) -> Result<usize, Error> {
    let length = references.first().map_or(0, |first| first.as_ref().len());
    if length == 0 {
        return Err(Error::NoReference);
    }
    references.iter().try_for_each(|lines| Error::unless_equal(length, lines.as_ref().len()))?;
    Ok(length)
}

/// How many references the lines have, for a signature.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Count {
    #[default]
    NoLines,
    Each(usize),
    Varying,
}

impl Count {
    /// With one more line.
    pub fn and(self, references: usize) -> Count {
        let same = Count::Each(references);
        if self == Count::NoLines || self == same { same } else { Count::Varying }
    }
}
