//! Fuzzy matches, by edit distance over words. The filters lose none (Koehn and Senellart 2010).

use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use tolmach_corpus::Token;
use tolmach_eval::Levenshtein;

use crate::index::{UNKNOWN, signature};
use crate::{Memory, tidy};

/// A stretch of the differences between a match's source and the text that was sought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "kebab-case")]
pub enum Change {
    /// Both have it.
    Same(String),
    /// Only the match has it.
    Removed(String),
    /// Only the text has it.
    Added(String),
}

/// A unit whose source is like some text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Match {
    /// The share of the longer one's tokens that need no edit, rounded down. Only the same text has 100.
    pub percent: u8,
    pub source: String,
    pub target: String,
    pub differences: Vec<Change>,
}

impl Memory {
    /// The best matches of at least `least` percent, the best and then the latest first.
    pub fn matches(&self, text: &str, least: u8, most: usize) -> Vec<Match> {
        let (text, index) = (tidy(text), self.index());
        let mut ids = index.ids(&self.words(0, &text).1);
        let (length, bits, unknown) =
            (ids.len(), signature(&ids), ids.iter().filter(|&&id| id == UNKNOWN).count());
        let mut symbols = HashMap::new();
        let own = Vec::from_iter(
            ids.iter().zip(1..).map(|(&id, next)| *symbols.entry(id).or_insert(next)),
        );
        let mut edits = Levenshtein::new(&own);

        // What a match must reach: tokens that are kept, out of the longer length.
        let mut bar = [usize::from(least.max(1)), 100];
        let reaches =
            |bar: [usize; 2], kept: usize, longer: usize| kept * bar[1] >= bar[0] * longer;
        let (mut best, mut seen) = (Vec::<([usize; 2], bool, u32)>::new(), HashSet::new());
        ids.sort_by_key(|&id| (index.postings(id).len(), id));
        for (rank, &id) in
            ids.iter().enumerate().filter(|&(rank, id)| ids[..rank].last() != Some(id))
        {
            // A unit that has not been met yet lacks all the rarer words.
            let left = length - rank;
            if !reaches(bar, left, length) {
                break;
            }
            for &[unit, size] in index.postings(id) {
                let (size, longer) = (size as usize, length.max(size as usize));
                if !reaches(bar, left.min(size), longer) {
                    continue;
                }
                let other = index.signatures[unit as usize];
                let shared = (length - unknown - (bits & !other).count_ones() as usize)
                    .min(size - (other & !bits).count_ones() as usize);
                if !reaches(bar, shared, longer) || !seen.insert(unit) {
                    continue;
                }
                let source = Vec::from_iter(
                    index.source(unit).iter().map(|id| symbols.get(id).copied().unwrap_or(0)),
                );
                let kept = longer - edits.distance(&source);
                if reaches(bar, kept, longer) {
                    best.push((
                        [kept, longer],
                        kept == longer && *self.units[unit as usize][0] == text,
                        unit,
                    ));
                    best.sort_by(|a, b| {
                        (b.0[0] * a.0[1], b.1, b.2).cmp(&(a.0[0] * b.0[1], a.1, a.2))
                    });
                    best.dedup_by(|a, b| self.units[a.2 as usize] == self.units[b.2 as usize]);
                    best.truncate(most);
                    bar = best.last().filter(|_| best.len() == most).map_or(bar, |last| last.0);
                }
            }
        }
        let describe = |([kept, longer], is_same, unit): ([usize; 2], bool, u32)| {
            let [source, target] =
                self.units[unit as usize].each_ref().map(|side| side.to_string());
            let percent = if is_same { 100 } else { (100 * kept / longer).min(99) as u8 };
            Match { percent, differences: self.differences(&source, &text), source, target }
        };
        best.into_iter().map(describe).filter(|own| own.percent >= least).collect()
    }

    fn differences(&self, old: &str, new: &str) -> Vec<Change> {
        let tokens = [old, new].map(|text| self.tokenizers[0].tokenize(text));
        let words =
            tokens.each_ref().map(|own| Vec::from_iter(own.iter().map(|token| &*token.text)));
        // Each token takes the space before it along.
        let text = |line: &str, tokens: &[Token], range: std::ops::Range<usize>| {
            let end = |count: usize| count.checked_sub(1).map_or(0, |last| tokens[last].span.end);
            Some(line[end(range.start)..end(range.end)].to_owned()).filter(|own| !own.is_empty())
        };
        let changes = |(tag, before, after): (DiffTag, _, _)| match tag {
            DiffTag::Equal => [text(new, &tokens[1], after).map(Change::Same), None],
            _ => [
                text(old, &tokens[0], before).map(Change::Removed),
                text(new, &tokens[1], after).map(Change::Added),
            ],
        };
        capture_diff_slices(Algorithm::Myers, &words[0], &words[1])
            .iter()
            .flat_map(|own| changes(own.as_tag_tuple()))
            .flatten()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_matches_are_those_of_an_exhaustive_search() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut line = |words: u32| {
            Vec::from_iter(
                (0..random.usize(1..9)).map(|_| random.u32(..words).min(random.u32(..words))),
            )
        };
        let spell = |ids: &[u32]| String::from_iter(ids.iter().map(|id| format!("w{id} ")));
        let (mut memory, mut units, mut found) = (Memory::new(Default::default()), Vec::new(), 0);
        for round in 0..600 {
            // It grows between searches.
            (0..5).for_each(|at| {
                memory.add(&spell(units.push_mut(line(9))), &format!("{round} {at}"))
            });
            let (text, least) = (line(11), [50, 70, 90][round % 3]);
            let percent = |unit: &Vec<u32>| {
                let longer = unit.len().max(text.len());
                (100 * (longer - Levenshtein::new(unit).distance(&text)) / longer) as u8
            };
            let mut expected =
                Vec::from_iter(units.iter().map(percent).filter(|&own| own >= least));
            expected.sort_unstable_by(|a, b| b.cmp(a));
            expected.truncate(3);
            found += expected.len();
            assert_eq!(
                Vec::from_iter(
                    memory.matches(&spell(&text), least, 3).iter().map(|own| own.percent)
                ),
                expected
            );
        }
        assert!(found > 600);
    }

    #[test]
    fn only_the_same_text_has_a_hundred_percent() {
        let mut memory = Memory::new(Default::default());
        [["Café noir.", "old"], ["café noir.", "small"], ["Café noir.", "new"]]
            .iter()
            .for_each(|own| memory.add(own[0], own[1]));
        let found = memory.matches("Cafe\u{301}\u{A0}noir.", 70, 5);
        assert_eq!(
            Vec::from_iter(found.iter().map(|own| (own.percent, &*own.target))),
            [(100, "new"), (100, "old"), (99, "small")]
        );
        let [old, new, same] = ["café", "Café", " noir."].map(str::to_owned);
        assert_eq!(
            found[2].differences,
            [Change::Removed(old), Change::Added(new), Change::Same(same)]
        );
    }
}
