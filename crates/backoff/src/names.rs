//! Names and other unknown words, written in the target's script.

use hashbrown::HashSet;
use tolmach_align::Alignment;
use tolmach_analysis::Transliterator;
use tolmach_corpus::{Bitext, Vocabulary, distinct_scripts, is_mark, is_protected};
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
pub struct WordPairs<'a> {
    /// Those that share no letter, or all if the scripts are the same. The rarest come first.
    pub pairs: Vec<[&'a str; 2]>,
    /// How many words the target has taken over as they are.
    pub copied: usize,
}

impl<'a> WordPairs<'a> {
    /// Those of a corpus.
    pub fn new(bitext: &'a Bitext, links: &Alignment) -> WordPairs<'a> {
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
        if distinct_scripts(texts).is_some() {
            pairs.retain(|[source, target]| {
                !source.contains(|c: char| c.is_alphabetic() && target.contains(c))
            });
        }
        pairs.truncate(MOST_PAIRS);
        WordPairs { pairs, copied }
    }
}

/// Whether a token is said aloud, unlike `A320`, `notes.txt` or `XIV`.
fn is_spoken(word: &str) -> bool {
    let is_part = |c: char| c.is_alphabetic() || is_mark(c) || "-'’".contains(c);
    let is_initials = word
        .split_terminator('.')
        .all(|part| part.chars().count() == 1 && part.chars().all(char::is_alphabetic));
    let is_numeral = word.len() > 1 && word.chars().all(|c| "IVX".contains(c));
    (is_initials || word.trim_end_matches('.').chars().all(is_part)) && !is_numeral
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
    // A common word in a dictionary's phrase is part of that.
    let in_phrases: HashSet<usize> = offers
        .iter()
        .filter(|offer| offer.source.len() > 1)
        .flat_map(|offer| offer.source.clone())
        .collect();
    for (at, (&word, &count)) in words.iter().zip(familiarity).enumerate() {
        // Truecasing leaves a capital only on a word that has one in mid-sentence, or is unknown.
        let is_name = word.starts_with(char::is_uppercase);
        if count > if is_name { RARE } else { 0 }
            || !is_spoken(word)
            || !is_name && in_phrases.contains(&at)
        {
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
