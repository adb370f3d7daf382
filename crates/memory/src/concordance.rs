//! Where some words occur, and how they were translated there.

use std::ops::Range;

use serde::Serialize;
use tolmach_align::{Aligner, Knowledge, Settings};
use tolmach_corpus::{Bitext, Token};

use crate::Memory;

/// Words are linked by an aligner that learns from at most so many units with the words, and so many others.
const LEARNT_FROM: [usize; 2] = [300, 2000];

/// A unit that has the words that were sought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Occurrence {
    /// The text before the words, the words, and the text after them.
    pub source: [String; 3],
    /// The same of their translation, which is empty if none is found.
    pub target: [String; 3],
}

fn cut(text: &str, tokens: &[Token], marked: Option<Range<usize>>) -> [String; 3] {
    let bytes =
        marked.map_or(0..0, |own| tokens[own.start].span.start..tokens[own.end - 1].span.end);
    [&text[..bytes.start], &text[bytes.clone()], &text[bytes.end..]].map(str::to_owned)
}

impl Memory {
    /// The latest units whose source has these words in a row, in any case.
    pub fn concordance(&self, words: &str, most: usize) -> Vec<Occurrence> {
        let index = self.index();
        let ids = index.ids(&self.words(0, words).1);
        let rarest = ids
            .iter()
            .map(|&id| index.postings(id))
            .min_by_key(|own| own.len())
            .unwrap_or_default();
        let place = |&[unit, _]: &[u32; 2]| {
            Some((unit as usize, index.source(unit).windows(ids.len()).position(|own| own == ids)?))
        };
        let hits =
            Vec::from_iter(rarest.iter().rev().filter_map(place).take(most.max(LEARNT_FROM[0])));
        if hits.is_empty() {
            return Vec::new();
        }
        let others = (0..self.len()).step_by(self.len().div_ceil(LEARNT_FROM[1]));
        let sample = Vec::from_iter(hits.iter().map(|own| own.0).chain(others));
        let side = |side: usize| {
            Vec::from_iter(
                sample.iter().map(|&unit| self.words(side, &self.units[unit][side]).1.join(" ")),
            )
        };
        let train = |bitext: Bitext| {
            Aligner::train(&bitext, &Settings::default(), Knowledge::default(), |_| {}).ok()
        };
        let aligner = Bitext::from_tokens(&side(0), &side(1)).ok().and_then(train);
        let describe = |&(unit, start): &(usize, usize)| {
            let (texts, sought) = (&self.units[unit], start..start + ids.len());
            let [source, target] = [0, 1].map(|side| self.words(side, &texts[side]));
            let aligned = aligner.iter().flat_map(|own| {
                own.align(source.1.iter().map(|own| &**own), target.1.iter().map(|own| &**own))
                    .links
            });
            let mut linked = Vec::from_iter(
                aligned
                    .filter(|own| sought.contains(&(own.0.source as usize)))
                    .map(|own| own.0.target as usize),
            );
            linked.sort_unstable();
            // A stray link far from the rest would mark half the sentence.
            let run = linked
                .chunk_by(|a, b| b - a <= 3)
                .max_by_key(|own| own.len())
                .map(|own| own[0]..own[own.len() - 1] + 1);
            Occurrence {
                source: cut(&texts[0], &source.0, Some(sought)),
                target: cut(&texts[1], &target.0, run),
            }
        };
        hits.iter().take(most).map(describe).collect()
    }
}
