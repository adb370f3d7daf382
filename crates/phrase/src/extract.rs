//! The phrase pairs that are consistent with the links: no word inside is linked to one outside.

use std::ops::Range;

use tolmach_align::{Alignment, Link};
use tolmach_corpus::{END, Text, WordId};

/// One word of the corpus, with what extraction asks of it.
#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub word: WordId,
    /// The first and last positions linked to it. For an unlinked word, `first > last`.
    pub first: u32,
    pub last: u32,
    /// Where its links end in [`Side::links`].
    links_end: u32,
    /// The log of its factor in the lexical weight.
    pub lexical: f32,
}

impl Token {
    fn is_linked(&self) -> bool {
        self.first <= self.last
    }
}

/// One side of an aligned corpus. Positions run through the whole corpus, and are one more than in
/// its [`Text`]: an `END` stands before the first sentence too. Each `END` is linked to its twin, so
/// no pair crosses one, and a pair at the edge of both sentences is monotone.
pub(crate) struct Side {
    pub tokens: Vec<Token>,
    pub vocabulary: usize,
    links: Vec<u32>,
}

impl Side {
    /// `orient` gives a link's position on this side, then on the other.
    pub fn new(
        text: &Text,
        other: &Text,
        alignment: &Alignment,
        orient: fn(&Link) -> (u32, u32),
    ) -> Side {
        let mut side = Side {
            tokens: Vec::with_capacity(text.words().len() + 1),
            vocabulary: text.vocabulary().len(),
            links: Vec::new(),
        };
        side.push(END, [0]);
        let mut sorted = Vec::new();
        for pair in 0..text.len() {
            sorted.clear();
            sorted.extend(alignment.links(pair).iter().map(orient));
            sorted.sort_unstable();
            let (there, mut rest) = (other.span(pair), &sorted[..]);
            for (position, &word) in (0..).zip(text.sentence(pair)) {
                let own;
                (own, rest) =
                    rest.split_at(rest.iter().take_while(|link| link.0 == position).count());
                side.push(word, own.iter().map(|link| there.start as u32 + 1 + link.1));
            }
            side.push(END, [there.end as u32 + 1]);
        }
        side
    }

    fn push(&mut self, word: WordId, links: impl IntoIterator<Item = u32>) {
        let start = self.links.len();
        self.links.extend(links);
        let own = &self.links[start..];
        let (first, last) = (*own.first().unwrap_or(&u32::MAX), *own.last().unwrap_or(&0));
        self.tokens.push(Token {
            word,
            first,
            last,
            links_end: self.links.len() as u32,
            lexical: 0.0,
        });
    }

    /// Each position that holds a word, and the word.
    pub fn words(&self) -> impl Iterator<Item = (usize, WordId)> {
        self.tokens.iter().map(|token| token.word).enumerate().filter(|&(_, word)| word != END)
    }

    /// The positions on the other side that are linked to `position`, ascending.
    #[inline]
    pub fn links(&self, position: usize) -> &[u32] {
        let token = &self.tokens[position];
        // Most words have one link, which saves a look into the other array.
        if token.first == token.last {
            return std::slice::from_ref(&token.first);
        }
        &self.links[self.tokens[position - 1].links_end as usize..token.links_end as usize]
    }

    /// Gives `emit` each consistent pair that begins at `start` on this side, as its length here
    /// and its positions on the `other` side.
    #[inline]
    pub fn pairs_from(
        &self,
        start: usize,
        other: &Side,
        max_length: usize,
        mut emit: impl FnMut(usize, Range<usize>),
    ) {
        let (mut first, mut last) = (u32::MAX, 0);
        for (length, token) in (1..=max_length).zip(&self.tokens[start..]) {
            if token.word == END {
                return;
            }
            (first, last) = (first.min(token.first), last.max(token.last));
            if first > last {
                continue;
            }
            let linked = first as usize..last as usize + 1;
            if linked.len() > max_length {
                return;
            }
            let back =
                other.tokens[linked.clone()].iter().fold((u32::MAX, 0), |(first, last), token| {
                    (token.first.min(first), token.last.max(last))
                });
            if (back.0 as usize) < start {
                return;
            }
            if back.1 as usize >= start + length {
                continue;
            }
            // The pair may take in unlinked words at either end.
            let room = max_length - linked.len();
            let before = other.tokens[..linked.start]
                .iter()
                .rev()
                .take(room)
                .take_while(|token| !token.is_linked())
                .count();
            let after = other.tokens[linked.end..]
                .iter()
                .take(room)
                .take_while(|token| !token.is_linked())
                .count();
            for left in 0..=before {
                for right in 0..=after.min(room - left) {
                    emit(length, linked.start - left..linked.end + right);
                }
            }
        }
    }

    /// A pair's orientation towards the target words before and after it, from the links at its
    /// corners (Koehn et al. 2005): 0 is monotone, 1 swap and 2 discontinuous.
    #[inline]
    pub fn orientations(&self, source: Range<usize>, target: Range<usize>) -> [u8; 2] {
        let orientation = |target: usize, in_order: usize, swapped: usize| {
            let linked = |source: usize| self.links(source).contains(&(target as u32));
            match (linked(in_order), linked(swapped)) {
                (true, false) => 0,
                (false, true) => 1,
                _ => 2,
            }
        };
        [
            orientation(target.start - 1, source.start - 1, source.end),
            orientation(target.end, source.end, source.start - 1),
        ]
    }
}
