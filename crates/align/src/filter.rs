//! Finding the pairs of a noisy corpus that are not fit to train on.

use std::fmt;

use hashbrown::HashSet;
use rayon::prelude::*;
use tolmach_corpus::Bitext;
use tolmach_store::Executor;

use crate::aligner::Workspace;
use crate::copies::Copies;
use crate::corpus::{Corpus, mismatches};
use crate::scorer::Scorer;
use crate::{Iteration, Knowledge, Settings, TrainError, is_alignable};

/// At most this many mismatched pairs are scored, to see what noise looks like.
const MOST_DECOYS: usize = 4000;
/// The share of noise that is to be dropped.
const CAUGHT: f32 = 0.99;
/// The share of a corpus that may be dropped even if it seems to have no noise.
const SPARE: f32 = 0.01;
/// If more of the corpus than this scores like noise, an aligner trained on it cannot tell which is which.
const MOST_NOISE: f32 = 0.7;
/// With fewer pairs, nothing is known of their scores.
const FEWEST_PAIRS: usize = 100;

/// Why a pair is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A side has no tokens.
    Empty,
    /// A side has more than [`MAX_LENGTH`](crate::MAX_LENGTH) tokens.
    TooLong,
    /// Its sides have the same words, or nearly.
    Untranslated,
    /// An earlier pair has the same tokens.
    Duplicate,
    /// Its score is below the threshold.
    Misaligned,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Fault::Empty => "empty",
            Fault::TooLong => "too long",
            Fault::Untranslated => "untranslated",
            Fault::Duplicate => "duplicate",
            Fault::Misaligned => "misaligned",
        })
    }
}

/// What is made of one pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// Why it is dropped, if it is.
    pub fault: Option<Fault>,
    /// Its [score](crate::Aligned::score), unless it is dropped for another fault.
    pub score: Option<f32>,
}

/// What is made of a corpus.
#[derive(Clone, Debug)]
pub struct Filtered {
    /// One for each pair.
    pub verdicts: Vec<Verdict>,
    /// The score below which pairs are misaligned. `None` if the scores cannot tell translations from
    /// unrelated pairs, so that none is dropped for its score.
    pub threshold: Option<f32>,
}

/// Judges each pair with the aligner of `knowledge`, or else with one that is trained on the other
/// pairs and the dictionary. Without a `threshold`, one is chosen from the scores of mismatched pairs.
pub fn filter(
    bitext: &Bitext,
    knowledge: Knowledge,
    threshold: Option<f32>,
    report: impl FnMut(Iteration),
) -> Result<Filtered, TrainError> {
    let mut verdicts: Vec<Verdict> =
        plain_faults(bitext).map(|fault| Verdict { fault, score: None }).collect();
    let sound: Vec<usize> =
        (0..bitext.len()).filter(|&pair| verdicts[pair].fault.is_none()).collect();
    let (bitext, count) = (bitext.select(&sound), sound.len());
    // Training flatters a pair a little even when it is left out, so the mismatched pairs that show
    // what noise looks like are trained on too.
    let mut corpus = Corpus::of_bitext(&bitext);
    if count >= FEWEST_PAIRS {
        let decoys = MOST_DECOYS.min(if knowledge.aligner.is_some() { count } else { count / 4 });
        corpus.further.extend(mismatches([count; 2], decoys));
    }
    let scorer = match knowledge.aligner {
        Some(aligner) => Scorer::of_saved(aligner, corpus.texts),
        None => {
            let settings = Settings::default();
            let (trainer, mut report) =
                (knowledge.trainer(&corpus, &settings)?, settings.numbered(report));
            let learnt = trainer.train(
                &corpus,
                settings.iterations,
                &Executor::default(),
                |likelihoods| report(settings.method, likelihoods),
            )?;
            Scorer::of_learnt(&trainer, learnt, corpus.texts)
        }
    };
    let score = |work: &mut Workspace, pair: usize| {
        scorer.leave_out([pair], work);
        scorer
            .score([0, 1].map(|side| corpus.sentences(pair, side)), work)
            .unwrap_or(f32::NEG_INFINITY)
    };
    let mut scores: Vec<f32> = (0..corpus.len())
        .into_par_iter()
        .with_max_len(1024)
        .map_init(Workspace::default, score)
        .collect();
    let noise = scores.split_off(count);
    let threshold =
        threshold.or(match (knowledge.aligner, choose_threshold(scores.clone(), noise)) {
            (Some(_), chosen) => chosen.map_or(Some(0.0), |(threshold, _)| Some(threshold)),
            (None, chosen) => {
                chosen.filter(|&(_, share)| share <= MOST_NOISE).map(|(threshold, _)| threshold)
            }
        });
    for (pair, score) in sound.into_iter().zip(scores) {
        let fault =
            threshold.is_some_and(|threshold| score < threshold).then_some(Fault::Misaligned);
        verdicts[pair] = Verdict { fault, score: Some(score) };
    }
    Ok(Filtered { verdicts, threshold })
}

/// The faults that need no aligner to find.
fn plain_faults(bitext: &Bitext) -> impl Iterator<Item = Option<Fault>> {
    let texts = [bitext.source(), bitext.target()];
    let (copies, mut seen) = (Copies::new(texts), HashSet::new());
    (0..bitext.len()).map(move |pair| match bitext.lengths(pair) {
        [0, _] | [_, 0] => Some(Fault::Empty),
        lengths if !is_alignable(lengths) => Some(Fault::TooLong),
        _ if copies.is_untranslated([pair, pair]) => Some(Fault::Untranslated),
        _ => (!seen.insert(texts.map(|text| text.sentence(pair)))).then_some(Fault::Duplicate),
    })
}

/// The score that nearly all noise is below, or a lower one if that would drop mostly translations.
///
/// It comes with the share of noise in the corpus, which is known since few translations score below
/// the median of noise.
fn choose_threshold(mut scores: Vec<f32>, mut noise: Vec<f32>) -> Option<(f32, f32)> {
    scores.par_sort_unstable_by(f32::total_cmp);
    noise.sort_unstable_by(f32::total_cmp);
    let below = |sorted: &[f32], score: f32| {
        sorted.partition_point(|&other| other < score) as f32 / sorted.len() as f32
    };
    let share = 2.0 * below(&scores, *noise.get(noise.len() / 2)?);
    let is_fair =
        |&&score: &&f32| below(&scores, score) <= 2.0 * share * below(&noise, score) + SPARE;
    Some((*noise[..(noise.len() as f32 * CAUGHT) as usize].iter().rfind(is_fair)?, share))
}
