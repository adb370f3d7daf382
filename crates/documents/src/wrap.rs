//! Lines that are read as one paragraph, and its translation cut into as many.

use std::ops::Range;

use tolmach_corpus::Language;

/// The lines of a paragraph, without the white space around them.
#[derive(Clone, Debug)]
pub(crate) struct Wrapped(pub Vec<Range<usize>>);

/// Each line of `text`, trimmed. A blank one is empty.
pub(crate) fn trimmed_lines(text: &str) -> Vec<Range<usize>> {
    let span = |line: &str| {
        let start = line.trim_start().as_ptr().addr() - text.as_ptr().addr();
        start..start + line.trim().len()
    };
    text.lines().map(span).collect()
}

impl Wrapped {
    pub fn range(&self) -> Range<usize> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }

    pub fn joined(&self, text: &str, language: &Language) -> String {
        Vec::from_iter(self.0.iter().map(|line| &text[line.clone()]))
            .join(if language.is_unspaced() { "" } else { " " })
    }

    /// A piece of `translation` for each line, in proportion to its length. With too few words, the last are empty.
    pub fn share<'a>(&self, translation: &'a str, language: &Language) -> Vec<&'a str> {
        let (mut cuts, mut in_tag, mut before) = (Vec::new(), false, ' ');
        for (at, c) in translation.char_indices() {
            let is_word = |c: char| c.is_alphabetic() && !c.is_ascii();
            let begins = if before == ' ' {
                !"!?:;»%".contains(c)
            } else {
                language.is_unspaced() && is_word(c) && !before.is_ascii()
            };
            cuts.extend((at > 0 && begins && !in_tag).then_some(at));
            in_tag = (in_tag && c != '>') || (before == '<' && c.is_ascii_alphabetic());
            before = c;
        }
        let (total, mut so_far) = (self.0.iter().map(Range::len).sum::<usize>().max(1), 0);
        let (mut cuts, mut start, mut pieces) = (&cuts[..], 0, Vec::new());
        for (index, line) in self.0.iter().enumerate() {
            so_far += line.len();
            let (wanted, later) = (translation.len() * so_far / total, self.0.len() - 1 - index);
            let open =
                &cuts[..cuts.len().saturating_sub(later.saturating_sub(1)).max(cuts.len().min(1))];
            let after = open.partition_point(|&at| at < wanted);
            let nearest = (after.saturating_sub(1)..open.len().min(after + 1))
                .min_by_key(|&at| open[at].abs_diff(wanted));
            let nearest = nearest.filter(|_| later > 0);
            let end = nearest.map_or(translation.len(), |at| cuts[at]);
            pieces.push(translation[start..end].trim());
            (start, cuts) = (end, &cuts[nearest.map_or(cuts.len(), |at| at + 1)..]);
        }
        pieces
    }
}
