//! Translations for what a phrase table lacks. A dictionary becomes a table of its own. Lemmas, names, compounds,
//! paraphrases and a rule-based pack make [`Offer`](tolmach_decode::Offer)s for one sentence at a time.
//!
//! ```
//! use tolmach_align::Alignment;
//! use tolmach_corpus::{Bitext, Dictionary};
//!
//! let bitext = Bitext::from_tokens(&["un chat"], &["a cat"])?;
//! let links = Alignment::parse(&["0-0 1-1"], &bitext)?;
//! let dictionary = Dictionary::new([["chat", "tomcat"], ["zèbre", "zebra"]]);
//! let table = tolmach_backoff::dictionary_table(&dictionary, &bitext, &links);
//!
//! // An entry counts as one more link, so it is less sure of a word that the corpus has.
//! let probability = |word| table.lookup_words([word]).next().unwrap().scores().nth(2).unwrap().exp();
//! assert_eq!([probability("zèbre"), probability("chat")], [1.0, 0.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compounds;
mod dictionary;
mod lemmas;
mod names;
mod pack;
mod paraphrase;

pub use compounds::{COMPOUNDS, has_compounds, offer_compounds};
pub use dictionary::{DICTIONARY_WEIGHT, dictionary_table};
pub use lemmas::{Lemmas, Sides};
pub use names::{NAMES, WordPairs, offer_names};
pub use pack::{PACK, offer_from_pack};
pub use paraphrase::{PARAPHRASES, offer_paraphrases, paraphrases};

/// A feature of one kind of offer: its name, and the weights that tuning starts from.
pub type Feature = (&'static str, &'static [f32]);

/// The reordering scores of a pair that was never seen: monotone, swapped and apart, either way.
pub fn usual_reordering() -> Vec<f32> {
    [0.55, 0.15, 0.3, 0.55, 0.15, 0.3].map(f32::ln).into()
}

/// Each span of at most `longest` words, in a sentence of `length`.
fn spans(length: usize, longest: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..length)
        .flat_map(move |start| (start + 1..=length.min(start + longest)).map(move |end| start..end))
}

/// How often each word was extracted as a phrase of its own.
pub fn familiarity(table: &tolmach_phrase::PhraseTable, words: &[&str]) -> Vec<usize> {
    // Entries come by falling count, and nothing depends on more than a few.
    let count = |&word| table.lookup_words([word]).take(16).map(|entry| entry.count.max(1)).sum();
    words.iter().map(count).collect()
}
