//! A model's folder, and the [`Translator`]: text in, text out.
//!
//! ```
//! use tolmach_translator::{Input, Translator};
//! # use tolmach_translator::Model;
//! # use tolmach_corpus::{Bitext, Truecaser};
//! # let bitext = Bitext::from_tokens(&["le train arrive ."], &["the train is coming ."])?;
//! # let links = tolmach_align::Alignment::parse(&["0-0 1-1 2-2 2-3 3-4"], &bitext)?;
//! # let model = Model {
//! #     aligner: None,
//! #     parts: Default::default(),
//! #     casing: Truecaser::train(bitext.source(), &"fr".parse()?),
//! #     to: "en".parse()?,
//! #     moses_tokens: false,
//! #     escaped: false,
//! #     tables: tolmach_decode::Tables::new(
//! #         tolmach_phrase::build(&bitext, &links, &Default::default(), |_, _| {})?,
//! #         tolmach_lm::estimate(bitext.target(), 3)?.model,
//! #     ),
//! #     search: Default::default(),
//! #     weights: tolmach_decode::Features::default_weights(),
//! # };
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path().join("fr-en");
//! # model.save(&folder)?;
//!
//! // `folder` is what `tolmach train --out` wrote.
//! let translator = Translator::open(&folder, Input::Raw)?;
//! assert_eq!(translator.translate("Le train 8042 arrive."), "The train 8042 is coming.");
//!
//! // A rule-based pack is a model like any other, and this one is built in.
//! assert_eq!(Translator::open("en-tr", Input::Raw)?.translate("Tom is in Paris."), "Tom Paris'te.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod explain;
mod folder;
mod glossary;
mod learning;
mod model;
pub mod moses;
#[cfg(feature = "neural")]
mod neural;
mod parts;
mod phrase;
mod placeholders;
mod rescorer;
mod rules;
mod segments;
mod translator;

pub use config::Engine;
pub use explain::{Explanation, PhrasePair, Span, SpanOptions};
pub use folder::check_replaceable;
pub use glossary::Glossary;
pub use learning::{Learnt, Suggestion};
pub use model::{Error, Model};
#[cfg(feature = "neural")]
pub use neural::{NeuralModel, NeuralTranslator};
pub use parts::Parts;
pub use phrase::{Input, PhraseTranslator, Source};
pub use rescorer::{Rescorer, Rescoring};
pub use rules::RuleModel;
pub use translator::{
    AnyModel, Attention, Detail, NeuralExplanation, Reasons, RuleExplanation, Translation,
    Translator,
};
