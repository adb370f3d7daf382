//! Unknown words, translated by a rule-based pack.

use std::ops::Range;

use tolmach_corpus::{Tokenizer, Vocabulary};
use tolmach_decode::Offer;
use tolmach_rules::{Options, Pack, Word};

/// The values are 1, whether the form is the one that the pack chose for this sentence, whether it is
/// the source's word with at most a suffix, and how many of its words the corpus lacks.
pub const PACK: crate::Feature = ("pack", &[-1.5, 0.5, 0.0, 0.0]);

/// A word that the table has more often than this needs no help.
const RARE: usize = 1;
/// How many translations of a word by itself are offered.
const SENSES: usize = 2;

/// Offers of `kind` for each rare word: the form that it has in the pack's own translation of the
/// sentence, and its translations out of context. `words` and `familiarity` are in the order of the search,
/// and `order` has the place in the sentence of each. `known` has the target's words.
pub fn offer_from_pack(
    pack: &Pack,
    known: &Vocabulary,
    (words, order): (&[&str], &[usize]),
    familiarity: &[usize],
    kind: usize,
    offers: &mut Vec<Offer>,
) {
    let is_rare = |at: usize| familiarity[at] <= RARE && words[at].starts_with(char::is_alphabetic);
    if !(0..words.len()).any(is_rare) {
        return;
    }
    let (mut sentence, mut searched_at) = (vec![""; words.len()], vec![0; words.len()]);
    for (at, &place) in order.iter().enumerate() {
        (sentence[place], searched_at[place]) = (words[at], at);
    }
    let tokenizer = Tokenizer::new(pack.to());
    let mut offer = |source: Range<usize>, found: &[Word], is_in_context: bool| {
        let tokens = found.iter().flat_map(|word| tokenizer.tokenize(&word.text));
        let target: Vec<String> = tokens.map(|token| token.text.into_owned()).collect();
        let new = target.iter().filter(|word| known.id(word).is_none()).count();
        let is_copied = found.iter().all(|word| word.is_copied);
        offers.extend((!target.is_empty()).then(|| Offer {
            source,
            target,
            kind,
            translation: Vec::new(),
            reordering: crate::usual_reordering(),
            values: vec![1.0, is_in_context.into(), is_copied.into(), new as f32],
        }));
    };

    let options = Options { tokenized: true, ..Options::default() };
    let whole = pack.readings(&sentence.join(" "), &options).swap_remove(0);
    for found in whole.words.chunk_by(|a, b| a.source == b.source) {
        let Some(places) = found[0].source.clone().and_then(|own| searched_at.get(own)) else {
            continue;
        };
        let span = places[0]..places[0] + places.len();
        if places.iter().copied().eq(span.clone()) && span.clone().any(is_rare) {
            offer(span, found, true);
        }
    }
    for at in (0..words.len()).filter(|&at| is_rare(at)) {
        for alone in pack.readings(words[at], &Options { most: SENSES, ..options }) {
            offer(at..at + 1, &alone.words, false);
        }
    }
}
