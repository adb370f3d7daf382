//! A line in NFC without invisible characters, with the way back to its original offsets.

use std::ops::Range;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_segmenter::GraphemeClusterSegmenter;

use crate::chars::is_invisible;

/// `line` as the tokeniser sees it: in NFC, and without invisible characters.
pub fn normalize(line: &str) -> std::borrow::Cow<'_, str> {
    Normalized::new(line).map_or(line.into(), |normal| normal.text.into())
}

/// `line` in NFC, and otherwise as it is.
pub fn nfc(line: &str) -> std::borrow::Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(line)
}

pub(crate) struct Normalized {
    pub text: String,
    /// For each byte of `text`, the original bytes of the character or cluster that it came from.
    origins: Vec<Range<usize>>,
}

impl Normalized {
    /// `None` if the line is already normal, as nearly all are.
    pub fn new(line: &str) -> Option<Normalized> {
        let nfc = ComposingNormalizerBorrowed::new_nfc();
        if line.is_ascii() || (nfc.is_normalized(line) && !line.contains(is_invisible)) {
            return None;
        }
        let mut visible = String::with_capacity(line.len());
        let mut offsets = Vec::with_capacity(line.len());
        for (at, c) in line.char_indices().filter(|&(_, c)| !is_invisible(c)) {
            visible.push(c);
            offsets.extend(at..at + c.len_utf8());
        }
        // Composition never crosses a grapheme cluster, so each has an origin of its own.
        let mut normal = Normalized { text: String::new(), origins: Vec::new() };
        let mut start = 0;
        for end in GraphemeClusterSegmenter::new().segment_str(&visible).skip(1) {
            let cluster = nfc.normalize(&visible[start..end]);
            normal.text.push_str(&cluster);
            if cluster == visible[start..end] {
                normal.origins.extend(offsets[start..end].iter().map(|&at| at..at + 1));
            } else {
                normal.origins.resize(normal.text.len(), offsets[start]..offsets[end - 1] + 1);
            }
            start = end;
        }
        Some(normal)
    }

    /// Where a non-empty span of `text` stood in the line.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        self.origins[span.start].start..self.origins[span.end - 1].end
    }
}
