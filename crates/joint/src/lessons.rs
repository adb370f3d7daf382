//! A corpus as the networks learn from it.

use fastrand::Rng;
use tolmach_align::{Alignment, Link};
use tolmach_corpus::Bitext;

use crate::words::{self, EDGE, Words};

/// The share of the rivals of a word that are any words of the corpus, and not translations of its source.
const AT_RANDOM: u8 = 64;

/// For each target word, the source word that it belongs to: the middle one of its links, or else that
/// of the next word that has any. With no links at all, the words are spread evenly.
pub fn affiliations(links: &[Link], [sources, targets]: [usize; 2]) -> Vec<u32> {
    let linked = |target: usize| {
        let own = || links.iter().filter(|link| link.target as usize == target);
        own().nth(own().count() / 2).map(|link| link.source.min(sources.saturating_sub(1) as u32))
    };
    let mut next = (0..targets).rev().find_map(linked);
    let mut found = Vec::from_iter((0..targets).rev().map(|target| {
        next = linked(target).or(next);
        next.unwrap_or((target * sources / targets) as u32)
    }));
    found.reverse();
    found
}

pub(crate) struct Pair {
    pub source: Vec<u16>,
    /// Each word, and then the end, with its place in the source.
    pub target: Vec<(u16, u16)>,
}

impl Pair {
    /// The source's word at a place, or its end.
    pub fn at(&self, place: u16) -> u16 {
        self.source.get(usize::from(place)).copied().unwrap_or(EDGE)
    }
}

pub(crate) struct Lessons {
    pub words: [Words; 2],
    pub pairs: Vec<Pair>,
    /// Every target word, and for each source id, those that belong to it.
    all: Vec<u16>,
    translations: Vec<Vec<u16>>,
}

impl Lessons {
    /// Of an even sample of about `most` target words.
    pub fn new(bitext: &Bitext, links: &Alignment, most: usize) -> Lessons {
        let texts = [bitext.source(), bitext.target()];
        let words: [Words; 2] =
            rayon::join(|| Words::new(texts[0]), || Words::new(texts[1])).into();
        let ids = [0, 1].map(|side| {
            Vec::from_iter(
                texts[side].vocabulary().iter().map(|word| words::id(&words[side].known, word)),
            )
        });
        let count = bitext.len().min(bitext.len() * most / texts[1].word_count().max(1));
        let pair = |index: usize| {
            let [source, target] = [0, 1].map(|side| {
                Vec::from_iter(texts[side].sentence(index).iter().map(|&id| ids[side][id as usize]))
            });
            let end = u16::try_from(source.len()).ok().filter(|&length| length > 0)?;
            let places = affiliations(links.links(index), bitext.lengths(index))
                .into_iter()
                .map(|place| place as u16);
            Some(Pair {
                source,
                target: target.into_iter().zip(places).chain([(EDGE, end)]).collect(),
            })
        };
        let pairs = Vec::from_iter((0..count).filter_map(|step| pair(step * bitext.len() / count)));
        let (mut all, mut translations) = (Vec::new(), vec![Vec::new(); words[0].known.len()]);
        for pair in &pairs {
            for &(word, place) in &pair.target {
                all.push(word);
                translations[usize::from(pair.at(place))].push(word);
            }
        }
        Lessons { words, pairs, all, translations }
    }

    pub fn word_count(&self) -> usize {
        self.all.len()
    }

    /// A word that might have translated `source`. Such rivals teach far more than random words do (Zhang et al. 2015).
    #[inline]
    pub fn rival(&self, source: u16, random: &mut Rng) -> u16 {
        let words = if random.u8(..) < AT_RANDOM {
            &self.all
        } else {
            &self.translations[usize::from(source)]
        };
        words[random.usize(..words.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_belongs_to_a_source_word() {
        let links =
            [(0, 1), (1, 1), (2, 1), (3, 3)].map(|(source, target)| Link { source, target });
        assert_eq!(affiliations(&links, [4, 5]), [1, 1, 3, 3, 3]);
        assert_eq!(affiliations(&[], [2, 4]), [0, 0, 1, 1]);
    }
}
