//! The analysis of words and sentences: tags, lemmas, morphology and dependency trees from any treebank,
//! classes and stems without one, inflection, reordering, and transliteration.
//!
//! ```
//! use tolmach_analysis::{Analyzer, conllu};
//!
//! let treebank = "1\tCats\tcat\tNOUN\t_\tNumber=Plur\t2\tnsubj\t_\t_\n\
//!                 2\tsleep\tsleep\tVERB\t_\t_\t0\troot\t_\t_\n\n".repeat(20);
//! let analyzer = Analyzer::train(&conllu::parse(&treebank)?)?;
//! let words = analyzer.analyze(&["Cats", "sleep"], true);
//! assert_eq!(words[0].factored(), "Cats|cat|NOUN|Number=Plur");
//! assert_eq!((words[0].head, words[0].relation), (Some(2), "nsubj"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accuracy;
mod analyzer;
mod annotator;
pub mod conllu;
mod factors;
mod induce;
mod inflect;
mod labels;
mod lemmatizer;
mod lexicon;
mod linear;
mod parser;
mod reorder;
mod seen;
mod tagger;
mod tagset;
mod transliterate;
mod wx;

pub use accuracy::Accuracy;
pub use analyzer::{Analyzer, NoTags};
pub use annotator::{Annotated, Annotator};
pub use conllu::{Multiword, NONE, Sentence, Word};
pub use factors::{Factors, UnknownFactors};
pub use induce::{Induced, induce_classes};
pub use inflect::{Inflected, Inflector, Paradigms};
pub use reorder::Reorderer;
pub use transliterate::{Spelling, TransliterationError, Transliterator};
pub use wx::{from_wx, to_wx};
