//! Names and other unknown words, written in the target's script.

use hashbrown::{HashMap, HashSet};
use tolmach_align::Alignment;
use tolmach_analysis::Transliterator;
use tolmach_corpus::{Bitext, Text, Vocabulary, is_protected};
use tolmach_decode::Offer;

/// The values are whether the word is a name, whether it is not, the log probability of the spelling,
/// whether the corpus has that spelling, and whether it has the word.
pub const NAMES: crate::Feature = ("names", &[0.0, -1.5, 0.4, 0.0, -0.5]);

/// A name that the table has no more often than this may have been misaligned.
const RARE: usize = 3;
/// This many spellings are searched for those that the corpus has, and the first few are offered anyway.
const SEARCHED: usize = 24;
const OFFERED: usize = 4;
const MOST_PAIRS: usize = 60_000;

/// The pairs of words that are linked to each other alone, among which transliterations are mined.
#[derive(Debug, Default)]
pub struct Linked<'a> {
    /// Those that share no letter, or all if the scripts are the same. The rarest come first.
    pub pairs: Vec<[&'a str; 2]>,
    /// How many words the target has taken over as they are.
    pub copied: usize,
}

/// The letters that make up more than a trace of a text, in lower case.
fn alphabet(text: &Text) -> HashSet<char> {
    let mut counts = HashMap::new();
    let words = text.vocabulary().iter().zip(text.counts()).take(5000);
    for (word, count) in words {
        word.chars()
            .filter(|c| c.is_alphabetic())
            .flat_map(char::to_lowercase)
            .for_each(|c| *counts.entry(c).or_insert(0) += u64::from(count));
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(c, count)| (std::cmp::Reverse(count), c));
    counts.into_iter().take(12).map(|(c, _)| c).collect()
}

impl<'a> Linked<'a> {
    /// Whether the two sides have none of their commonest letters in common.
    pub fn differ_in_script(bitext: &Bitext) -> bool {
        alphabet(bitext.source()).is_disjoint(&alphabet(bitext.target()))
    }

    /// Those of a corpus.
    pub fn new(bitext: &'a Bitext, links: &Alignment) -> Linked<'a> {
        let (texts, mut found) = ([bitext.source(), bitext.target()], HashSet::new());
        for pair in 0..bitext.len() {
            let links = links.links(pair);
            for link in links {
                if links
                    .iter()
                    .filter(|other| other.source == link.source || other.target == link.target)
                    .count()
                    == 1
                {
                    found.insert([
                        texts[0].sentence(pair)[link.source as usize],
                        texts[1].sentence(pair)[link.target as usize],
                    ]);
                }
            }
        }
        let mut found = Vec::from_iter(found);
        found.sort_unstable_by(|a, b| b.cmp(a));
        let is_word = |word: &&str| {
            word.chars().count() > 1
                && !word.contains(|c: char| c.is_numeric() || c == '-')
                && word.contains(char::is_alphabetic)
        };
        let spelt =
            found.iter().map(|ids| [0, 1].map(|side| texts[side].vocabulary().word(ids[side])));
        let mut pairs: Vec<[&str; 2]> =
            spelt.filter(|pair| pair.iter().all(is_word) && !is_protected(pair[0])).collect();
        let copied = pairs.iter().filter(|[source, target]| source == target).count();
        if Linked::differ_in_script(bitext) {
            pairs.retain(|[source, target]| {
                !source.contains(|c: char| c.is_alphabetic() && target.contains(c))
            });
        }
        pairs.truncate(MOST_PAIRS);
        Linked { pairs, copied }
    }
}

/// Offers of `kind` for each unknown word, and each name that is nearly so. `known` has the target's words.
pub fn offer_names(
    transliterator: &Transliterator,
    known: &Vocabulary,
    words: &[&str],
    familiarity: &[usize],
    kind: usize,
    offers: &mut Vec<Offer>,
) {
    for (at, (&word, &count)) in words.iter().zip(familiarity).enumerate() {
        // Truecasing leaves a capital only on a word that has one in mid-sentence, or is unknown.
        let is_name = word.starts_with(char::is_uppercase);
        if count > if is_name { RARE } else { 0 } || is_protected(word) {
            continue;
        }
        for (rank, spelling) in transliterator.transliterate(word, SEARCHED).into_iter().enumerate()
        {
            let is_known = known.id(&spelling.text).is_some();
            if rank < OFFERED || is_known {
                offers.push(Offer {
                    source: at..at + 1,
                    target: vec![spelling.text],
                    kind,
                    translation: Vec::new(),
                    reordering: crate::usual_reordering(),
                    values: vec![
                        is_name.into(),
                        (!is_name).into(),
                        spelling.log_probability,
                        is_known.into(),
                        (count > 0).into(),
                    ],
                });
            }
        }
    }
}
