//! Lines to tokens to integer ids and back: reading, tokenising, casing and cleaning.
//!
//! ```
//! use tolmach_corpus::{Detokenizer, Language, Text, Tokenizer, Truecaser};
//!
//! let french: Language = "fr".parse()?;
//! let tokenizer = Tokenizer::new(&french);
//! let line = "L'hôtel coûte 89,50 €, n'est-ce pas ?";
//! let tokens = tokenizer.tokenize(line);
//! let words: Vec<&str> = tokens.iter().map(|token| &*token.text).collect();
//! assert_eq!(words.join(" "), "L' hôtel coûte 89,50 € , n' est -ce pas ?");
//! assert_eq!(&line[tokens[1].span.clone()], "hôtel");
//! assert_eq!(Detokenizer::new(&french).detokenize(&words), line);
//!
//! let text = Text::from_raw(&["Le train arrive.", "Voici le train."], &tokenizer)?;
//! let text = Truecaser::train(&text, &french).apply_to_text(&text, &Default::default())?;
//! assert_eq!(text.sentence(0)[0], text.sentence(1)[1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bitext;
mod case;
mod chars;
mod classes;
mod clean;
mod detokenize;
mod dictionary;
mod escape;
mod hindi;
mod language;
mod lines;
mod normalize;
mod numbering;
mod pairs;
mod parallel;
mod protected;
mod script;
mod split;
mod suffixes;
mod terms;
mod text;
mod tokenize;
mod truecase;
mod vocabulary;

pub use bitext::{Bitext, BitextError, BitextFiles, ParallelLines, read_parallel, read_together};
pub use case::Casing;
pub use chars::{ends_sentence, is_blank, is_mark};
pub use classes::Classes;
pub use clean::{Cleaning, Reason};
pub use detokenize::{Detokenizer, touching};
pub use dictionary::{Dictionary, DictionaryError, PartOfSpeech};
pub use escape::{Escaping, escape, unescape};
pub use hindi::normalize_hindi;
pub use language::{Language, UnknownLanguage};
pub use lines::{LineReader, Lines, ReadError, display_name, is_compressed, open_bytes};
pub use normalize::{nfc, normalize};
pub use pairs::PairReader;
pub use parallel::ParallelReader;
pub use protected::{is_markup, is_placeholder, is_protected};
pub use script::distinct_scripts;
pub use split::{
    paragraph_lines, search_pieces, sentence_ends, sentence_pieces, split_long_line,
    split_sentences,
};
pub use suffixes::{Piece, Suffixes};
pub use terms::{Term, join_terms};
pub use text::{END, Text, TextError};
pub use tokenize::{Token, Tokenizer, split_tokens};
pub use truecase::Truecaser;
pub use vocabulary::{Numbering, Vocabulary};

/// A word's number in a [`Vocabulary`].
pub type WordId = u32;
