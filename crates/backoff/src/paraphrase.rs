//! Paraphrases by pivoting (Bannard and Callison-Burch 2005): phrases that share translations mean the
//! same. A phrase that the table lacks may be there with one part said otherwise.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_decode::Offer;
use tolmach_phrase::{Entry, Pair, PhraseTable, TableBuilder};

use crate::spans;

/// The values are 1, and the log probability of the paraphrase.
pub const PARAPHRASES: crate::Feature = ("paraphrases", &[-0.5, 0.4]);

/// The most words of a paraphrase, and of a phrase that is looked for with one.
const LONGEST: usize = 3;
const LONGEST_COVERED: usize = 4;
const MOST_PARAPHRASES: usize = 5;
const LEAST_PROBABILITY: f32 = 0.002;
const MOST_OFFERS: usize = 4;

/// p(f|e) and p(e|f).
fn probabilities(entry: &Entry) -> [f32; 2] {
    [0, 2].map(|at| entry.scores().nth(at).map_or(0.0, f32::exp))
}

/// A table from each source phrase to its paraphrases. Its one score is the probability of the paraphrase,
/// summed over the translations in all of `tables`.
pub fn paraphrases(tables: &[PhraseTable]) -> PhraseTable {
    let mut pairs: Vec<([Vec<&str>; 2], [f32; 2])> = Vec::new();
    for table in tables {
        for entries in table.iter().filter(|entries| entries.source().len() <= LONGEST) {
            let source: Vec<&str> =
                entries.source().iter().map(|&id| table.source_words().word(id)).collect();
            for entry in entries.filter(|entry| {
                probabilities(entry).iter().any(|&share| share >= LEAST_PROBABILITY)
            }) {
                let target = entry.target.iter().map(|&id| table.target_words().word(id)).collect();
                pairs.push(([source.clone(), target], probabilities(&entry)));
            }
        }
    }
    pairs.retain(|(sides, _)| {
        sides.iter().all(|words| words.iter().all(|word| word.contains(char::is_alphabetic)))
    });
    pairs.par_sort_by(|a, b| a.0.cmp(&b.0));
    let mut sources: HashMap<&[&str], Vec<(&[&str], f32)>> = HashMap::new();
    for ([source, target], [backward, _]) in
        pairs.iter().filter(|(_, [backward, _])| *backward >= LEAST_PROBABILITY)
    {
        sources.entry(target).or_default().push((source, *backward));
    }
    let mut builder = TableBuilder::new(1, Vec::new());
    for same in pairs.chunk_by(|a, b| a.0[0] == b.0[0]) {
        let (phrase, mut sums) = (&same[0].0[0][..], BTreeMap::new());
        for ([_, target], [_, forward]) in same {
            for &(other, backward) in sources.get(&target[..]).into_iter().flatten() {
                *sums.entry(other).or_insert(0.0) += forward * backward;
            }
        }
        // The same words, with one more or less or in another order, are a slip of the alignment.
        let contains = |long: &[&str], short: &[&str]| short.iter().all(|word| long.contains(word));
        let mut best = Vec::from_iter(sums);
        best.retain(|&(other, sum)| {
            sum >= LEAST_PROBABILITY && !contains(phrase, other) && !contains(other, phrase)
        });
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (target, sum) in best.into_iter().take(MOST_PARAPHRASES) {
            // Both sides come from tables, so they fit one.
            let _ = builder.add(&Pair {
                source: phrase,
                target,
                scores: &[sum.min(1.0).ln()],
                ..Pair::default()
            });
        }
    }
    builder.finish()
}

/// Offers of `kind` for the phrases of a sentence that `table` lacks, and has once they are paraphrased.
pub fn offer_paraphrases(
    paraphrases: &PhraseTable,
    table: &PhraseTable,
    words: &[&str],
    kind: usize,
    offers: &mut Vec<Offer>,
) {
    for source in spans(words.len(), LONGEST_COVERED) {
        let (phrase, mut found) = (&words[source.clone()], Vec::new());
        if table.lookup_words(phrase.iter().copied()).len() > 0 {
            continue;
        }
        for part in spans(phrase.len(), LONGEST) {
            for other in paraphrases.lookup_words(phrase[part.clone()].iter().copied()) {
                let (log, middle) = (
                    other.scores().sum::<f32>(),
                    other.target.iter().map(|&id| paraphrases.target_words().word(id)),
                );
                let said = phrase[..part.start]
                    .iter()
                    .copied()
                    .chain(middle)
                    .chain(phrase[part.end..].iter().copied());
                found.extend(
                    table
                        .lookup_words(said)
                        .take(2)
                        .map(|entry| (log + probabilities(&entry)[1].ln(), log, entry)),
                );
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        offers.extend(found.into_iter().take(MOST_OFFERS).map(|(_, log, entry)| Offer {
            source: source.clone(),
            target:
                entry.target.iter().map(|&id| table.target_words().word(id).to_owned()).collect(),
            kind,
            translation: entry.scores().collect(),
            reordering: entry.reordering.to_vec(),
            values: vec![1.0, log],
        }));
    }
}
