//! Telling whether two texts are in different scripts.

use crate::Text;

/// The dozen letters that a text has most often, in lower case.
fn commonest_letters(text: &Text) -> Vec<char> {
    let mut counts = hashbrown::HashMap::new();
    for (word, count) in text.vocabulary().iter().zip(text.counts()).take(5000) {
        let letters = word.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase);
        letters.for_each(|c| *counts.entry(c).or_insert(0) += u64::from(count));
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(c, count)| (std::cmp::Reverse(count), c));
    counts.into_iter().take(12).map(|(c, _)| c).collect()
}

/// The commonest letters of each text, if they have none of them in common.
pub fn distinct_scripts(texts: [&Text; 2]) -> Option<[Vec<char>; 2]> {
    Some(texts.map(commonest_letters))
        .filter(|[first, second]| first.iter().all(|c| !second.contains(c)))
}
