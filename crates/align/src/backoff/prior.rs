//! What training starts from: an earlier model's counts and a dictionary's, with the words of the
//! new text numbered among theirs.

use std::array::from_fn;

use hashbrown::HashMap;
use tolmach_corpus::{Dictionary, Text, WordId};

use super::counts::PairCounts;
use super::jumps::{self, CLASSES, JumpCounts, JumpTable};
use super::{Backoff, LinkCount, lowercase, sizes, stem, word};
use crate::forms::{Forms, LEVELS, Sides, Usage, Word, usages};

pub(super) fn new(
    texts: Sides<&Text>,
    earlier: Option<&Backoff>,
    dictionary: &Dictionary,
    empty: f32,
) -> Backoff {
    let of_side = |side: usize| {
        let listed = dictionary.entries().flat_map(|entry| entry[side].split_ascii_whitespace());
        let new = usages(texts[side]).chain(listed.map(|word| (word, Usage::default())));
        let old = earlier
            .iter()
            .flat_map(|model| model.forms[0][side].iter())
            .map(|(word, usage)| (word.into(), usage));
        let words = Forms::new(old.chain(new.map(|(word, usage)| (lowercase(word), usage))));
        let stems = Forms::new(words.iter().map(|(word, usage)| (stem(word).into(), usage)));
        [words, stems]
    };
    let ([source_words, source_stems], [target_words, target_stems]) =
        rayon::join(|| of_side(0), || of_side(1));
    let forms = [[source_words, target_words], [source_stems, target_stems]];

    // The id that each form of the earlier model now has.
    let renumbered: [Sides<Vec<Option<WordId>>>; LEVELS] = from_fn(|level| {
        from_fn(|side| {
            let old = earlier.iter().flat_map(|model| model.forms[level][side].vocabulary.iter());
            old.map(|form| forms[level][side].vocabulary.id(form)).collect()
        })
    });
    let listed = dictionary_counts(dictionary, |side, token| word(&forms, side, token));
    let counts = from_fn(|level| {
        let id = |side: usize, old: WordId| *renumbered[level][side].get(old as usize)?;
        PairCounts::collect(sizes(&forms, level), |add| {
            if let Some(model) = earlier {
                model.counts[level].each(|[source, target], count| {
                    if let Some(pair) = id(0, source).zip(id(1, target)) {
                        add(pair.into(), count);
                    }
                });
            }
            listed.iter().for_each(|link| add(link.forms.map(|forms| forms[level]), link.count));
        })
    });
    let jumps = from_fn(|side| {
        let mut counts = vec![JumpCounts::default(); CLASSES];
        for (old, own) in
            earlier.iter().flat_map(|model| model.jumps[side].counts.iter().enumerate())
        {
            let word = renumbered[0][side].get(old).filter(|_| old < jumps::OWN).copied().flatten();
            jumps::add(&mut counts[word.map_or(old, jumps::class)], own);
        }
        JumpTable::new(counts)
    });
    Backoff::new(forms, counts, jumps, empty)
}

/// A link for each entry, shared among the words of a phrase, and less for a word with many entries,
/// which must not drown what the corpus says of it.
fn dictionary_counts(
    dictionary: &Dictionary,
    word: impl Fn(usize, &str) -> Word,
) -> Vec<LinkCount> {
    let mut links = Vec::new();
    for entry in dictionary.entries() {
        let [source, target] = [0, 1].map(|side| {
            entry[side]
                .split_ascii_whitespace()
                .map(|token| word(side, token).forms)
                .collect::<Vec<_>>()
        });
        let count = ((source.len() * target.len()) as f32).recip();
        links.extend(
            source
                .iter()
                .flat_map(|&e| target.iter().map(move |&f| LinkCount { forms: [e, f], count })),
        );
    }
    let mut totals: Sides<HashMap<WordId, f32>> = Default::default();
    for (link, side) in links.iter().flat_map(|link| [(link, 0), (link, 1)]) {
        *totals[side].entry(link.forms[side][0]).or_default() += link.count;
    }
    for link in &mut links {
        let [source, target] = [0, 1].map(|side| totals[side][&link.forms[side][0]]);
        link.count /= source.max(target).max(1.0).sqrt();
    }
    links
}
