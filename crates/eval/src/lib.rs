//! Translation metrics and their significance, with the same numbers as sacreBLEU and mteval.
//!
//! A [`TestSet`] scores under one metric:
//!
//! ```
//! use tolmach_eval::{Bleu, Chrf, TestSet};
//!
//! let references = [["The train leaves at noon."], ["The train departs at noon."]];
//! let output = ["The train leaves at midday."];
//! let bleu = TestSet::new(Bleu::default(), &references)?.score(&output)?;
//! let chrf = TestSet::new(Chrf::default(), &references)?.score(&output)?;
//! assert_eq!(format!("{:.1} {:.1}", bleu.score, chrf.score), "53.7 72.0");
//! # Ok::<(), tolmach_eval::Error>(())
//! ```
//!
//! A [`Scoreboard`] compares systems, and takes its lines in batches:
//!
//! ```
//! use tolmach_eval::{Resampling, Scoreboard, Ter};
//!
//! let references = [[Some("it is late"), Some("we go")], [None, Some("we are going")]];
//! let systems = [["late is it", "we going"], ["it is late", "we go"]];
//! let mut board = Scoreboard::new(vec![Ter::default().into()], 2).keeping_sentences();
//! board.add(&references, &systems)?;
//! let scores = board.resample(&Resampling::default())?;
//! assert_eq!(scores[1][0].score, 0.0);
//! assert!(scores[1][0].signature.starts_with("nrefs:var|bs:1000|seed:12345|case:lc"));
//! # Ok::<(), tolmach_eval::Error>(())
//! ```

pub mod analysis;
mod bleu;
mod block;
mod choice;
mod chrf;
mod edit_rate;
mod levenshtein;
mod metric;
pub mod mteval;
mod ngrams;
mod nist;
mod random;
mod reference;
mod score;
mod scoreboard;
mod significance;
mod split;
mod ter;
mod test_set;
mod tokenize;
mod trie;
mod wer;
mod words;

pub use bleu::{Bleu, Smoothing};
pub use choice::{MetricName, Metrics};
pub use chrf::Chrf;
pub use levenshtein::Levenshtein;
pub use metric::{Details, Metric, Scorer, accumulate};
pub use nist::Nist;
pub use reference::{Reference, references_of};
pub use score::{Error, Interval, Score};
pub use scoreboard::Scoreboard;
pub use significance::{PairedTest, Resampling};
pub use split::is_space;
pub use ter::Ter;
pub use test_set::TestSet;
pub use tokenize::Tokenization;
pub use wer::Wer;
