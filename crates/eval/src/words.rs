//! The words of a line, and small numbers that stand for them.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_128;

/// A line, after any changes that a tokeniser makes, and where its words are.
#[derive(Debug)]
pub(crate) struct Words<'a> {
    pub text: Cow<'a, str>,
    pub spans: Vec<Range<usize>>,
}

impl Words<'_> {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    /// Each word as one number: its bytes and its length, or a hash if they do not fit.
    #[inline]
    fn map_keys(&self, mut map: impl FnMut(u128) -> u32) -> Vec<u32> {
        let (mut bytes, mut padded) = (self.text.as_bytes(), [0; 16]);
        if bytes.len() < 16 {
            padded[..bytes.len()].copy_from_slice(bytes);
            bytes = &padded;
        }
        let key = |span: &Range<usize>| {
            let (from, length) = (span.start.min(bytes.len() - 16), span.end - span.start);
            match bytes[from..].first_chunk() {
                // Loading more than the word saves a branch on its length.
                Some(&chunk) if length < 16 => {
                    let word = u128::from_le_bytes(chunk) >> (8 * (span.start - from));
                    word & !(u128::MAX << (8 * length)) | (length as u128) << 120
                }
                _ => xxh3_128(&bytes[span.clone()]) | 1 << 127,
            }
        };
        self.spans.iter().map(|span| map(key(span))).collect()
    }
}

/// Numbers the words of references from 1. Every other word is 0, and so matches none of them.
#[derive(Debug, Default)]
pub(crate) struct Numbering(HashMap<u128, u32>);

impl Numbering {
    pub fn add(&mut self, words: &Words) -> Vec<u32> {
        self.0.reserve(words.spans.len());
        words.map_keys(|key| {
            let new = self.0.len() as u32 + 1;
            *self.0.entry(key).or_insert(new)
        })
    }

    pub fn find(&self, words: &Words) -> Vec<u32> {
        words.map_keys(|key| self.0.get(&key).copied().unwrap_or(0))
    }
}

/// The line in lower case, if that is wanted.
pub(crate) fn cased(line: &str, lowercase: bool) -> Cow<'_, str> {
    if lowercase { line.to_lowercase().into() } else { line.into() }
}
