//! Counting the translations of lemmas and of morphology.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_align::{Alignment, Link};
use tolmach_analysis::{Annotated, Annotator, Inflector, Paradigms, Word};
use tolmach_corpus::{Dictionary, Numbering, Vocabulary};
use tolmach_store::Rows;

use super::{Affinity, LONGEST, Lemmas, Translation, key, part_bits};

const MOST_TRANSLATIONS: usize = 8;
/// The most words that a source word is translated by.
const WIDEST: usize = 3;
/// Taken from each count, since a pair that was seen once is often a wrong link.
const DISCOUNT: f32 = 0.6;
/// Added to how often two cells are linked, and to how often they would be by chance.
const SMOOTHING: f32 = 0.3;

/// The source and the target side of a corpus, and what has annotated each.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Sides<'a> {
    pub texts: [&'a Annotated; 2],
    pub annotators: [&'a Annotator; 2],
}

#[derive(Default)]
struct Pairing {
    count: f32,
    parts: u32,
    wordings: BTreeMap<String, u32>,
}

#[derive(Default)]
struct Counts<'a> {
    /// By the lemmas of each side.
    pairs: HashMap<[String; 2], Pairing>,
    totals: [HashMap<String, f32>; 2],
    cells: HashMap<[String; 2], f32>,
    paradigms: Paradigms<'a>,
}

/// The target words of a source word, if they are few and no other word has any of them.
fn own_span(links: &[Link], source: usize) -> Option<Range<usize>> {
    let own = || {
        links.iter().filter(|link| link.source as usize == source).map(|link| link.target as usize)
    };
    let span = own().min()?..own().max()? + 1;
    let is_shared = links
        .iter()
        .any(|link| link.source as usize != source && span.contains(&(link.target as usize)));
    (span.len() <= WIDEST && !is_shared).then_some(span)
}

impl<'a> Counts<'a> {
    fn add_pair(&mut self, source: String, target: &[Word], parts: u32) {
        let pairing = self.pairs.entry([source, key(target)]).or_default();
        (pairing.count, pairing.parts) = (pairing.count + 1.0, pairing.parts | parts);
        *pairing
            .wordings
            .entry(target.iter().map(|word| word.form).collect::<Vec<_>>().join(" "))
            .or_default() += 1;
        *self.totals[1].entry(key(target)).or_default() += 1.0;
    }

    fn add_sentence(&mut self, [source, target]: [Vec<Word<'a>>; 2], links: &[Link]) {
        target.iter().for_each(|word| self.paradigms.add(word, 1.0));
        for (at, word) in
            source.iter().enumerate().filter(|(_, word)| word.form.contains(char::is_alphabetic))
        {
            let lemma = key(&source[at..=at]);
            *self.totals[0].entry_ref(&lemma).or_default() += 1.0;
            if let Some(target) = own_span(links, at).and_then(|span| target.get(span)) {
                self.add_pair(lemma, target, 0);
                target.iter().for_each(|linked| {
                    *self.cells.entry([word.cell(), linked.cell()]).or_default() += 1.0
                });
            }
        }
    }

    fn add_dictionary(&mut self, dictionary: &'a Dictionary, sides: Sides<'a>) {
        let analyze = |(entry, part): ([&'a str; 2], _)| {
            let words = |side: usize| {
                sides.annotators[side]
                    .analyze(&entry[side].split_ascii_whitespace().collect::<Vec<_>>(), false)
            };
            (words(0), words(1), part)
        };
        let entries: Vec<_> = dictionary.with_parts().collect();
        for (source, target, part) in entries.into_par_iter().map(analyze).collect::<Vec<_>>() {
            // A headword is a lemma, whatever an analyser makes of it out of context.
            let headword =
                source.iter().map(|word| word.form.to_lowercase()).collect::<Vec<_>>().join(" ");
            for lemma in std::collections::BTreeSet::from([headword, key(&source)])
                .into_iter()
                .filter(|_| source.len() <= LONGEST)
            {
                *self.totals[0].entry_ref(&lemma).or_default() += 1.0;
                self.add_pair(lemma, &target, part_bits(part));
            }
            let known = sides.texts[1].forms().vocabulary();
            target
                .iter()
                .filter(|word| known.id(word.form).is_none())
                .for_each(|word| self.paradigms.add(word, 1.0));
        }
    }

    fn affinities(&self, inflector: &Inflector) -> (Vocabulary, Rows<Affinity>) {
        let mut rows: BTreeMap<&str, BTreeMap<u32, f32>> = BTreeMap::new();
        let mut totals = vec![0.0; inflector.cells().len()];
        for ([source, target], &count) in &self.cells {
            if let Some(cell) = inflector.cells().id(target) {
                rows.entry(source).or_default().insert(cell, count);
                totals[cell as usize] += f64::from(count);
            }
        }
        let all: f64 = totals.iter().sum();
        let row = |counts: &BTreeMap<u32, f32>| {
            let share = f64::from(counts.values().sum::<f32>()) / all;
            let ratio = |(cell, total): (u32, &f64)| Affinity {
                cell,
                ratio: (counts.get(&cell).unwrap_or(&0.0) + SMOOTHING)
                    / ((total * share) as f32 + SMOOTHING),
            };
            (0..)
                .zip(&totals)
                .map(ratio)
                .filter(|affinity| (affinity.ratio - 1.0).abs() > 0.1)
                .collect::<Vec<_>>()
        };
        (Vocabulary::new(rows.keys().copied()), Rows::new(rows.values().map(row)))
    }
}

impl Lemmas {
    /// Learns from a corpus with its `links`, and from a dictionary of tokens between spaces.
    pub fn train(sides: Sides, links: &Alignment, dictionary: &Dictionary) -> Lemmas {
        let mut counts = Counts::default();
        for pair in 0..links.len() {
            counts.add_sentence(sides.texts.map(|text| text.sentence(pair)), links.links(pair));
        }
        counts.add_dictionary(dictionary, sides);
        let mut pairs: Vec<_> = counts.pairs.iter().collect();
        pairs.par_sort_unstable_by(|(a, x), (b, y)| {
            (&a[0], y.count as u32, y.parts != 0, &a[1]).cmp(&(
                &b[0],
                x.count as u32,
                x.parts != 0,
                &b[1],
            ))
        });
        let mut targets = Numbering::default();
        let by_source = || pairs.chunk_by(|a, b| a.0[0] == b.0[0]);
        let mut rows = Vec::new();
        for same in by_source() {
            let best = same.iter().take(MOST_TRANSLATIONS).filter_map(|&(lemmas, pairing)| {
                let wording = pairing.wordings.iter().max_by_key(|&(_, count)| count)?.0;
                let scores = [1, 0].map(|given| {
                    ((pairing.count - DISCOUNT) / counts.totals[given][&lemmas[given]]).ln()
                });
                Some(Translation { target: targets.number(wording), scores, parts: pairing.parts })
            });
            rows.push(best.collect::<Vec<_>>());
        }
        let (sources, inflector) =
            (Vocabulary::new(by_source().map(|same| &*same[0].0[0])), counts.paradigms.finish());
        let (cells, affinities) = counts.affinities(&inflector);
        Lemmas {
            sources,
            translations: Rows::new(rows),
            targets: targets.finish(),
            cells,
            affinities,
            inflector,
        }
    }
}
