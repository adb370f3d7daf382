//! An aligned corpus, laid out for extraction.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tolmach_align::{Alignment, Link};
use tolmach_corpus::Bitext;
use tolmach_store::{Array, Budget, Kind, Reader, Stored, WorkError, Writer};

use crate::lexical::Lexicon;

const PAIRS_PER_JOB: usize = 2048;

/// One word of the corpus, with what extraction asks of it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Token {
    /// The first and last positions linked to it. For an unlinked word, `first > last`.
    pub first: u32,
    pub last: u32,
    /// Where its links end in [`Side::links`].
    links_end: u32,
    /// The log of its factor in the lexical weight. An `END` has 1, which no such log is.
    pub lexical: f32,
}

impl Token {
    pub fn is_linked(&self) -> bool {
        self.first <= self.last
    }

    pub fn is_end(&self) -> bool {
        self.lexical == 1.0
    }

    /// The `END` that is linked to `twin`.
    fn end(twin: usize, links_end: usize) -> Token {
        let (first, links_end) = (twin as u32, links_end as u32);
        Token { first, last: first, links_end, lexical: 1.0 }
    }
}

/// One side of an aligned corpus. Positions run through the whole corpus, and are one more than in
/// its text: an `END` stands before the first sentence too. Each `END` is linked to its twin, so
/// no pair crosses one, and a pair at the edge of both sentences is monotone.
pub(crate) struct Side {
    pub tokens: Array<Token>,
    links: Array<u32>,
}

/// The source side and the target side.
pub(crate) fn index(
    bitext: &Bitext,
    alignment: &Alignment,
    budget: &Budget,
) -> Result<[Side; 2], WorkError> {
    let lexicon = Lexicon::count(bitext, alignment);
    let side = |side: usize| Side::new(side, bitext, alignment, &lexicon, budget);
    Ok([side(0)?, side(1)?])
}

impl Side {
    fn new(
        side: usize,
        bitext: &Bitext,
        alignment: &Alignment,
        lexicon: &Lexicon,
        budget: &Budget,
    ) -> Result<Side, WorkError> {
        let texts = [bitext.source(), bitext.target()];
        let (text, other) = (texts[side], texts[1 - side]);
        let orient = |&Link { source, target }: &Link| {
            if side == 0 { (source, target) } else { (target, source) }
        };
        let mut tokens = budget.zeroed(text.words().len() + 1)?;
        let mut links = budget.zeroed(alignment.link_count())?;
        tokens[0] = Token::end(0, 0);

        let (mut rest, mut before) = ((&mut tokens[1..], &mut links[..]), 0);
        let job = |first: usize| {
            let pairs = first..text.len().min(first + PAIRS_PER_JOB);
            let words = text.span(pairs.end - 1).end + 1 - text.span(first).start;
            let count: usize = pairs.clone().map(|pair| alignment.links(pair).len()).sum();
            before += count;
            Some((
                pairs,
                rest.0.split_off_mut(..words)?,
                rest.1.split_off_mut(..count)?,
                before - count,
            ))
        };
        let jobs: Vec<_> = (0..text.len()).step_by(PAIRS_PER_JOB).filter_map(job).collect();
        jobs.into_par_iter().for_each(|(pairs, tokens, links, before)| {
            let (mut sorted, mut at, mut filled) = (Vec::new(), 0, 0);
            for pair in pairs {
                sorted.clear();
                sorted.extend(alignment.links(pair).iter().map(orient));
                sorted.sort_unstable();
                let (there, mut rest) = (other.span(pair), &sorted[..]);
                for (position, &word) in (0..).zip(text.sentence(pair)) {
                    let own;
                    (own, rest) =
                        rest.split_at(rest.iter().take_while(|link| link.0 == position).count());
                    let linked = &mut links[filled..filled + own.len()];
                    linked
                        .iter_mut()
                        .zip(own)
                        .for_each(|(linked, link)| *linked = there.start as u32 + 1 + link.1);
                    filled += own.len();
                    tokens[at] = Token {
                        first: *linked.first().unwrap_or(&u32::MAX),
                        last: *linked.last().unwrap_or(&0),
                        links_end: (before + filled) as u32,
                        lexical: lexicon.factor(
                            side,
                            word,
                            linked.iter().map(|&at| other.words()[at as usize - 1]),
                        ),
                    };
                    at += 1;
                }
                tokens[at] = Token::end(there.end + 1, before + filled);
                at += 1;
            }
        });
        Ok(Side { tokens: tokens.into(), links: links.into() })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.tokens) + size_of_val(&*self.links)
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
}

impl Stored for Side {
    const KIND: Kind = Kind::new("aligned side", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array(&self.tokens);
        writer.array(&self.links);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Side { tokens: reader.array()?, links: reader.array()? })
    }
}
