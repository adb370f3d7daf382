//! Finding the sentences of two unordered collections that translate each other.
//!
//! Sentences on one topic, or of one formula, share many words without being translations. So a pair
//! is judged by how little its links leave out, and against its sentences' next best partners
//! (Artetxe and Schwenk 2019).

mod index;

use hashbrown::HashSet;
use rayon::prelude::*;
use tolmach_corpus::Text;
use tolmach_ibm1::Matrix;

use crate::Aligner;
use crate::aligner::Workspace;
use crate::copies::Copies;
use crate::forms::Sides;
use crate::scorer::Scorer;

/// The [margin](Mined::margin) from which a pair is taken to be a translation.
pub const DEFAULT_MARGIN: f32 = 0.22;
/// A link whose words are this many times likelier together than apart is half believed.
const HALF_BELIEVED: f32 = 5.0;
/// The usual share of words that have no link.
const UNLINKED: f32 = 0.35;
/// The weight of a pair's score beside its coverage.
const SCORE: f32 = 0.015;
/// The weight of the next best partners.
const RIVALS: f32 = 0.85;
/// The similarity that a partner can be expected to reach by chance.
const CHANCE: f32 = 0.2;
/// Taken from the margin of a pair of one word. Short sentences match by chance more easily.
const SHORTNESS: f32 = 2.0;

/// Two sentences that seem to translate each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mined {
    /// The index of the source sentence.
    pub source: usize,
    /// The index of the target sentence.
    pub target: usize,
    /// By how much they match better than each does with its next best partner. It is mostly below 1.
    pub margin: f32,
}

/// The linked share of the less covered sentence, and a little of the score. Words weigh by their
/// information, and by how regularly they are linked.
fn similarity(
    scorer: &Scorer,
    pair: Sides<usize>,
    work: &mut Workspace,
    ratios: &mut [Matrix; 2],
) -> Option<f32> {
    (0..2).for_each(|side| scorer.load(side, pair[side]..pair[side] + 1, work));
    if !work.is_alignable() {
        return None;
    }
    scorer.aligner.emit(work);
    ratios.clone_from(&work.matrices);
    let score = scorer.aligner.expect(work, true);
    let mut linked = work.words.each_ref().map(|words| vec![0.0; words.len()]);
    work.matrices[0].above(0.01, |j, i, posterior| {
        let ratio = ratios[0].cell(j, i);
        let belief =
            (posterior * work.matrices[1].cell(i, j)).sqrt() * ratio / (ratio + HALF_BELIEVED);
        linked[0][i] += belief;
        linked[1][j] += belief;
    });
    let coverage = |side: usize| {
        let (mut covered, mut all) = (0.0, f32::MIN_POSITIVE);
        for (at, (word, linked)) in work.words[side].iter().zip(&linked[side]).enumerate() {
            let regularity = (1.0 - UNLINKED * ratios[1 - side].row(at)[0]).max(0.0);
            let weight =
                -scorer.aligner.forms()[side].probability(word.forms[0]).ln() * regularity.powi(2);
            covered += weight * linked.min(1.0);
            all += weight;
        }
        covered / all
    };
    Some(coverage(0).min(coverage(1)) + SCORE * score)
}

/// The pairs with at least this `margin`, in the order of the source. No sentence is in two, and
/// one that is repeated is found at its first place. An untranslated copy is no translation.
pub fn mine(aligner: &Aligner, source: &Text, target: &Text, margin: f32) -> Vec<Mined> {
    // A sentence must not be its own copy's rival.
    let copies = Copies::new([source, target]);
    let firsts = [(0, source), (1, target)].map(|(side, text)| {
        let mut seen = HashSet::new();
        (0..text.len())
            .filter(|&at| seen.insert(copies.words(side, at).collect::<Vec<_>>()))
            .collect::<Vec<_>>()
    });
    let texts = [source.select(&firsts[0]), target.select(&firsts[1])];
    let scorer = Scorer::of_saved(aligner, texts.each_ref());

    let score = |(work, ratios): &mut (Workspace, [Matrix; 2]), pair: Sides<u32>| {
        let pair = pair.map(|sentence| sentence as usize);
        if copies.is_untranslated([firsts[0][pair[0]], firsts[1][pair[1]]]) {
            return None;
        }
        Some((pair, similarity(&scorer, pair, work, ratios)?))
    };
    let candidates = index::candidates(&scorer).into_par_iter().with_max_len(1024);
    let scored: Vec<(Sides<usize>, f32)> =
        candidates.map_init(Default::default, score).flatten_iter().collect();

    // The two best similarities of each sentence.
    let mut best = texts.each_ref().map(|text| vec![[CHANCE; 2]; text.len()]);
    for (&(pair, similarity), side) in scored.iter().flat_map(|scored| [(scored, 0), (scored, 1)]) {
        let [first, second] = &mut best[side][pair[side]];
        (*first, *second) = (first.max(similarity), second.max(first.min(similarity)));
    }
    let with_margin = |&(pair, similarity): &(Sides<usize>, f32)| {
        let rival = |side: usize| {
            best[side][pair[side]][usize::from(best[side][pair[side]][0] == similarity)]
        };
        let words = (texts[0].span(pair[0]).len() + texts[1].span(pair[1]).len()) as f32;
        let margin = similarity - RIVALS * (rival(0) + rival(1)) / 2.0 - SHORTNESS / words;
        Mined { source: firsts[0][pair[0]], target: firsts[1][pair[1]], margin }
    };
    let mut mined: Vec<Mined> =
        scored.iter().map(with_margin).filter(|pair| pair.margin >= margin).collect();
    mined.sort_by(|a, b| b.margin.total_cmp(&a.margin));
    let mut taken = [source, target].map(|text| vec![false; text.len()]);
    mined.retain(|pair| {
        let is_free = !taken[0][pair.source] && !taken[1][pair.target];
        taken[0][pair.source] |= is_free;
        taken[1][pair.target] |= is_free;
        is_free
    });
    mined.sort_unstable_by_key(|pair| pair.source);
    mined
}
