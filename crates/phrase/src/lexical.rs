//! Lexical weights (Koehn, Och and Marcu 2003), a word at a time.
//!
//! A consistent phrase pair holds all the links of its words. So a word's factor in the lexical
//! weight is the same in every pair that covers it, and is worked out once.

use hashbrown::HashMap;
use tolmach_align::Alignment;
use tolmach_corpus::{Bitext, WordId};

/// How often words are linked. Sides are numbered 0 for the source and 1 for the target.
pub(crate) struct Lexicon {
    pairs: HashMap<u64, u32>,
    /// By side and word: how often it has no link.
    unlinked: [Vec<u64>; 2],
    /// By side and word: its links, those to the empty word included.
    totals: [Vec<u64>; 2],
    /// By side: the words that have no link.
    empty: [u64; 2],
}

fn key(words: [WordId; 2]) -> u64 {
    bytemuck::cast(words)
}

impl Lexicon {
    pub fn count(bitext: &Bitext, alignment: &Alignment) -> Lexicon {
        let texts = [bitext.source(), bitext.target()];
        let links = |pair: usize| {
            alignment.links(pair).iter().map(|link| [link.source as usize, link.target as usize])
        };
        let count_pairs = || {
            let mut pairs: HashMap<u64, u32> = HashMap::new();
            for pair in 0..bitext.len() {
                let [source, target] = texts.map(|text| text.sentence(pair));
                links(pair)
                    .for_each(|[i, j]| *pairs.entry(key([source[i], target[j]])).or_default() += 1);
            }
            pairs
        };
        let count_words = |side: usize| {
            let mut unlinked = vec![0; texts[side].vocabulary().len()];
            let (mut totals, mut own) = (unlinked.clone(), Vec::new());
            for (pair, words) in texts[side].sentences().enumerate() {
                own.clear();
                own.resize(words.len(), 0);
                links(pair).for_each(|link| own[link[side]] += 1);
                for (&word, &links) in words.iter().zip(&own) {
                    unlinked[word as usize] += u64::from(links == 0);
                    totals[word as usize] += u64::max(links, 1);
                }
            }
            (unlinked, totals)
        };
        let (pairs, (source, target)) =
            rayon::join(count_pairs, || rayon::join(|| count_words(0), || count_words(1)));
        let (unlinked, totals) = ([source.0, target.0], [source.1, target.1]);
        let empty = unlinked.each_ref().map(|unlinked| unlinked.iter().sum());
        Lexicon { pairs, unlinked, totals, empty }
    }

    /// The log of a word's mean probability given the words that it is linked to, or given the empty
    /// word if there is none. Probabilities are the relative frequencies of links.
    #[inline]
    pub fn factor(
        &self,
        side: usize,
        word: WordId,
        given: impl ExactSizeIterator<Item = WordId>,
    ) -> f32 {
        let links = given.len();
        if links == 0 {
            return (self.unlinked[side][word as usize] as f32 / self.empty[side] as f32).ln();
        }
        let probability = |given: WordId| {
            let pair = if side == 0 { [word, given] } else { [given, word] };
            self.pairs[&key(pair)] as f32 / self.totals[1 - side][given as usize] as f32
        };
        (given.map(probability).sum::<f32>() / links as f32).ln()
    }
}
