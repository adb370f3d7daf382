//! One pass over a document: Model 1 scores every bead of the band, and the aligner's own model, which
//! knows where words stand, scores again those that compete.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::Text;

use super::Spans;
use super::band::{Band, Node};
use super::lattice::{Lattice, SHAPES, Scores, Step};
use super::length::LengthModel;
use super::lexical::{self, Evidence};
use super::prior::Prior;
use crate::aligner::Workspace;
use crate::corpus::mismatches;
use crate::forms::Sides;
use crate::scorer::Scorer;

/// Both models take words to be independent, and each direction says the same again.
const MODEL1_WEIGHT: f32 = 0.25;
const ALIGNER_WEIGHT: f32 = 0.5;
/// The aligner's score counts from the one that this share of mismatched pairs is below.
const NOISE: f32 = 0.95;
const NOISE_SAMPLE: usize = 400;
const ROWS_PER_JOB: usize = 128;

/// What judges beads in one pass.
pub(super) struct Judges<'a> {
    pub prior: Prior,
    pub length: Option<LengthModel<'a>>,
    pub words: Option<&'a Scorer<'a>>,
    /// For each source sentence, the pair that it was in when `words` was trained.
    pub taught_by: Vec<Option<usize>>,
    /// The [`baseline`] of `words`, if beads that compete are to be scored again.
    pub baseline: Option<f32>,
}

/// The sentences of the bead that ends at `node`, in the whole texts.
pub(super) fn spans(document: &Spans, node: Node, shape: Sides<usize>) -> Spans {
    [0, 1].map(|side| {
        document[side].start + node[side] - shape[side]..document[side].start + node[side]
    })
}

/// The score that a bead must beat to seem a translation. It is below 0, since unexplained words cost
/// more under the aligner than on their own, and the more so the more it knows.
pub(super) fn baseline(scorer: &Scorer) -> f32 {
    let pairs: Vec<Spans> = mismatches(scorer.texts.map(Text::len), NOISE_SAMPLE).collect();
    let mut scores: Vec<f32> = pairs
        .into_par_iter()
        .map_init(Workspace::default, |work, pair| scorer.score(pair, work))
        .flatten_iter()
        .collect();
    scores.sort_unstable_by(f32::total_cmp);
    scores.get((scores.len() as f32 * NOISE) as usize).map_or(0.0, |score| score.min(0.0))
}

/// The sum of the evidence of a bead's sentences, if they all meet within the band.
fn model1(
    evidence: &[Evidence],
    band: &Band,
    [i, j]: Node,
    [down, across]: Sides<usize>,
) -> Option<f32> {
    let source = (0..down).map(|back| Some(evidence[band.index([i - back, j])?][0][across - 1]));
    source
        .chain((0..across).map(|back| Some(evidence[band.index([i, j - back])?][1][down - 1])))
        .sum()
}

impl Judges<'_> {
    pub fn align(&self, document: &Spans, band: &Band) -> Vec<Step> {
        let mut scores = self.score_all(document, band);
        if let Some(scorer) = self.words.filter(|_| self.baseline.is_some()) {
            let plausible = Lattice::new(band, &scores, self.prior.gaps).plausible();
            let mut claims = vec![0; document[0].len()];
            let sources = |&([i, _], kind): &(Node, usize)| i - SHAPES[kind][0]..i;
            plausible.iter().flat_map(sources).for_each(|sentence| claims[sentence] += 1);
            let again = |work: &mut Workspace, bead @ &(node, kind): &(Node, usize)| {
                let at = band.index(node)?;
                let competes = claims[sources(bead)].iter().any(|&claims| claims > 1);
                let score = competes.then(|| {
                    self.score_again(scorer, kind, &spans(document, node, SHAPES[kind]), work)
                });
                Some((at, kind, score.flatten().unwrap_or(scores[at][kind])))
            };
            let kept: Vec<_> = plausible
                .par_iter()
                .with_max_len(64)
                .map_init(Workspace::default, again)
                .flatten_iter()
                .collect();
            scores.fill([f32::NEG_INFINITY; SHAPES.len()]);
            kept.into_iter().for_each(|(at, kind, score)| scores[at][kind] = score);
        }
        Lattice::new(band, &scores, self.prior.gaps).best_path()
    }

    /// A bead's score, given that of its words. A damaged aligner gives none.
    #[inline]
    fn score(&self, kind: usize, bead: &Spans, words: f32) -> Option<f32> {
        let length = || self.length.as_ref().map_or(0.0, |model| model.score(bead));
        words.is_finite().then(|| self.prior.shapes[kind] + length() + words)
    }

    fn score_all(&self, document: &Spans, band: &Band) -> Vec<Scores> {
        let rows = band.rows().len();
        let jobs = || {
            (0..rows)
                .into_par_iter()
                .step_by(ROWS_PER_JOB)
                .with_max_len(1)
                .map(|start| start..rows.min(start + ROWS_PER_JOB))
        };
        let origin = document.each_ref().map(|span| span.start);
        let evidence: Option<Vec<Evidence>> = self.words.map(|scorer| {
            jobs()
                .flat_map_iter(|rows| {
                    lexical::evidence(scorer, band, rows, origin, &self.taught_by)
                })
                .collect()
        });
        let score = |node: Node, kind: usize| {
            let shape = SHAPES[kind];
            band.index([node[0].checked_sub(shape[0])?, node[1].checked_sub(shape[1])?])?;
            let words = evidence
                .as_ref()
                .map_or(Some(0.0), |evidence| model1(evidence, band, node, shape))?;
            self.score(kind, &spans(document, node, shape), MODEL1_WEIGHT * words)
        };
        let of_rows = |rows: Range<usize>| {
            let nodes = rows.flat_map(|i| band.rows()[i].clone().map(move |j| [i, j]));
            nodes.map(|node| from_fn(|kind| score(node, kind).unwrap_or(f32::NEG_INFINITY)))
        };
        jobs().flat_map_iter(of_rows).collect()
    }

    fn score_again(
        &self,
        scorer: &Scorer,
        kind: usize,
        bead: &Spans,
        work: &mut Workspace,
    ) -> Option<f32> {
        let pairs =
            self.taught_by[bead[0].clone()].chunk_by(|a, b| a == b).filter_map(|run| run[0]);
        scorer.leave_out(pairs, work);
        let score = scorer.score(bead.clone(), work)?;
        let words = work.words.iter().map(Vec::len).sum::<usize>() as f32;
        self.score(kind, bead, ALIGNER_WEIGHT * (score - self.baseline?) * words)
    }
}
