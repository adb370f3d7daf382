//! Seeing to it that a translation has each placeholder of its source once.

use std::ops::Range;

use tolmach_corpus::{Tokenizer, is_placeholder};
use tolmach_documents::anchor;

use crate::Translation;

/// The bytes of each placeholder.
pub(crate) fn find(text: &str, tokenizer: &Tokenizer) -> Vec<Range<usize>> {
    if !text.contains(['%', '{', '<']) {
        return Vec::new();
    }
    let spans = tokenizer.tokenize(text).into_iter().map(|token| token.span);
    spans.filter(|span| is_placeholder(&text[span.clone()])).collect()
}

/// Whether a program fills it in by its place among the others, as it does `%s` and `{}`.
fn is_positional(placeholder: &str) -> bool {
    match placeholder.strip_prefix('%') {
        Some(rest) => !rest.contains(['$', '(', '{']) && !rest.ends_with(char::is_numeric),
        None => placeholder == "{}" || placeholder.starts_with("{:"),
    }
}

impl Translation {
    /// Replaces some bytes, and links the `new` text, less any spaces, to some of the source.
    pub(crate) fn splice(&mut self, old: Range<usize>, new: &str, source: Option<Range<usize>>) {
        for links in [&mut self.links, &mut self.phrases] {
            links.retain(|link| link[1].end <= old.start || link[1].start >= old.end);
            for [_, target] in links.iter_mut().filter(|link| link[1].end > old.start) {
                let moved = |at: usize| if at < old.end { at } else { at + new.len() - old.len() };
                *target = moved(target.start)..moved(target.end);
            }
            let start = old.start + new.len() - new.trim_start().len();
            links.extend(source.clone().map(|source| [source, start..start + new.trim().len()]));
        }
        self.text.replace_range(old, new);
    }

    /// Takes out placeholders that the source lacks, and puts those that are missing beside their words.
    /// Only those that `counts` are touched.
    pub(crate) fn keep_placeholders(
        &mut self,
        source: &str,
        wanted: &[Range<usize>],
        [from, to]: &[Tokenizer; 2],
        counts: impl Fn(&str) -> bool,
    ) {
        let wanted =
            Vec::from_iter(wanted.iter().filter(|&own| counts(&source[own.clone()])).cloned());
        // In Turkish, `%1` is a percentage unless the source has it.
        let mut found = find(&self.text, from);
        found.retain(|own| {
            wanted.iter().any(|other| source[other.clone()] == self.text[own.clone()])
        });
        found
            .extend(find(&self.text, to).into_iter().filter(|own| counts(&self.text[own.clone()])));
        found.sort_by_key(|own| own.start);
        found.dedup_by(|later, earlier| later.start < earlier.end);
        let mut missing = wanted.clone();
        for span in found.into_iter().rev() {
            let own = self.text[span.clone()].to_owned();
            match missing.iter().rposition(|other| source[other.clone()] == own) {
                Some(at) => self.splice(span, &own, Some(missing.remove(at))),
                None => self.splice(self.text[..span.start].trim_end().len()..span.end, "", None),
            }
        }
        for span in missing {
            let (at, is_after) = anchor(source, span.clone(), &self.links, self.text.len());
            let space = |is_wanted: bool| if is_wanted { " " } else { "" };
            let (left, right) = (
                source[..span.start].ends_with(char::is_whitespace),
                source[span.end..].starts_with(char::is_whitespace),
            );
            let before = space(is_after && left && at > 0);
            let after = space(
                at < self.text.len()
                    && !self.text[at..].starts_with(' ')
                    && (right && !is_after
                        || left && self.text[at..].starts_with(char::is_alphanumeric)),
            );
            self.splice(at..at, &[before, &source[span.clone()], after].concat(), Some(span));
        }
        let positional =
            Vec::from_iter(wanted.iter().filter(|own| is_positional(&source[(*own).clone()])));
        let mut places = Vec::from_iter(
            self.links
                .iter()
                .filter(|link| {
                    positional.contains(&&link[0])
                        && self.text[link[1].clone()] == source[link[0].clone()]
                })
                .map(|link| link[1].clone()),
        );
        places.sort_by_key(|own| own.start);
        for (place, own) in places.into_iter().zip(positional).rev() {
            self.splice(place, &source[own.clone()], Some(own.clone()));
        }
    }
}
