//! Tags and morphology. A first pass tags from the right, a second from the left with both
//! neighbours known, and a third gives each word a bundle of features that its tag allows.

use rayon::prelude::*;
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::labels::best;
use crate::lexicon::Lessons;
use crate::linear::{Atom, Features, Linear, Perceptron, Weights, conjoin, shuffled, table_size};
use crate::seen::{Seen, near};
use crate::tagset::{Cell, Tagset};

const EPOCHS: usize = 5;
const MARGIN: f32 = 40.0;
const DROPOUT: f32 = 0.15;
const EDGE: u32 = u32::MAX;
/// Later steps are trained on the tags of taggers that have each missed one of this many parts.
const JACKKNIFE: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Tagger {
    backward: Linear,
    forward: Linear,
    bundles: Linear,
}

fn spelling(features: &mut Features, word: &Seen, is_first: bool) {
    let [[tags, ending, start], [other_tags, other_ending, _]] = word.stems;
    conjoin!(features; [], [word.word], [word.shape], [word.shape, is_first.into()], [word.usual], [word.tags],
        [word.lower_tags, word.shape], [word.bundle], [word.shape, word.suffixes[1]], [word.tags, word.suffixes[1]],
        [tags], [tags, ending], [tags, start], [ending], [tags, word.suffixes[1]], [other_tags, other_ending]);
    word.prefixes.iter().chain(&word.suffixes).for_each(|&part| features.add([part]));
    word.trigrams.iter().for_each(|&trigram| features.add_alike([!trigram]));
}

/// `tags` has those of this pass on the side that it comes from, and any of the last pass on the other.
fn tag_features(features: &mut Features, words: &[Seen], tags: &[u32], at: usize, step: isize) {
    let edge = Seen::default();
    let [far, before, word, after, beyond] =
        [-2, -1, 0, 1, 2].map(|offset| near(words, at, offset * step, &edge));
    let [t2, t1, n1, n2] =
        [-2, -1, 1, 2].map(|offset| Atom::from(*near(tags, at, offset * step, &EDGE)));
    features.start(0);
    conjoin!(features; [before.word], [after.word], [far.word], [beyond.word], [before.word, word.word],
        [word.word, after.word], [before.word, after.word], [before.suffixes[2]], [after.suffixes[2]],
        [before.suffixes[1]], [after.suffixes[1]], [before.shape, word.shape], [word.shape, after.shape],
        [before.shape, word.shape, after.shape], [after.tags], [after.usual, beyond.usual], [word.tags, after.tags],
        [word.word, after.usual], [word.tags, after.word], [word.tags, before.word], [after.bundle], [before.bundle],
        [t1], [t2, t1], [t1, word.word], [t1, word.tags], [t1, word.suffixes[1]], [t1, after.usual], [t2, before.word],
        [t2, t1, word.tags]);
    if step > 0 {
        conjoin!(features; [n1], [n1, n2], [t1, n1], [n1, word.word], [n1, word.tags], [t1, n1, word.tags],
            [n1, n2, word.word], [t1, n1, word.word], [n1, word.suffixes[1]], [Atom::from(tags[at])]);
    }
    spelling(features, word, at == 0);
}

fn bundle_features(features: &mut Features, words: &[Seen], cells: &[Cell], at: usize) {
    let (edge, outside) = (Seen::default(), Cell { tag: EDGE, bundle: EDGE });
    let [before, word, after] = [-1, 0, 1].map(|offset| near(words, at, offset, &edge));
    let [c3, c2, c1, own, n1] = [-3, -2, -1, 0, 1].map(|offset| near(cells, at, offset, &outside));
    let [tag, t1, n1, b1, b2, b3] =
        [own.tag, c1.tag, n1.tag, c1.bundle, c2.bundle, c3.bundle].map(Atom::from);
    features.start(0);
    conjoin!(features; [tag], [tag, word.word], [tag, word.suffixes[0]], [tag, word.suffixes[1]], [tag, word.suffixes[2]],
        [tag, before.word], [tag, after.word], [tag, b1], [tag, b2], [tag, b3], [tag, t1, n1], [word.word, n1],
        [word.word, b1], [word.word, after.word], [tag, after.bundle], [word.suffixes[1], after.suffixes[1]],
        [tag, near(words, at, -2, &edge).word], [tag, near(words, at, 2, &edge).word], [word.suffixes[1], b1]);
    spelling(features, word, at == 0);
}

/// One pass over a sentence: from the right for a `step` of -1.
fn pass(
    words: &[Seen],
    tags: &mut [u32],
    step: isize,
    mut choose: impl FnMut(&mut Features, usize) -> u32,
) {
    let mut features = Features::default();
    for index in 0..words.len() {
        let at = if step > 0 { index } else { words.len() - 1 - index };
        tag_features(&mut features, words, tags, at, step);
        tags[at] = choose(&mut features, at);
    }
}

fn tag(
    weights: &impl Weights,
    tagset: &Tagset,
    words: &[Seen],
    mut tags: Vec<u32>,
    step: isize,
) -> Vec<u32> {
    pass(words, &mut tags, step, |features, _| {
        best(tagset.tags.score(weights, features, tagset.tags.all()))
    });
    tags
}

/// Trains one pass on the sentences that are `used`. `given` has the tags of the pass before.
fn train_pass(
    lessons: &Lessons,
    seen: &[Vec<Seen>],
    given: &[Vec<u32>],
    step: isize,
    used: impl Fn(usize) -> bool,
) -> Linear {
    let (labels, mut random) = (&lessons.tagset.tags, fastrand::Rng::with_seed(1));
    let mut perceptron = Perceptron::new(table_size(lessons.words, 12));
    for index in shuffled(seen.len(), EPOCHS).into_iter().filter(|&index| used(index)) {
        pass(&seen[index], &mut given[index].clone(), step, |features, at| {
            features.drop_out(DROPOUT, &mut random);
            labels.learn(
                &mut perceptron,
                features,
                labels.all(),
                lessons.cells[index][at].tag,
                MARGIN,
            )
        });
    }
    perceptron.average()
}

fn train_bundles(lessons: &Lessons, seen: &[Vec<Seen>]) -> Linear {
    let (tagset, mut features, mut random) =
        (&lessons.tagset, Features::default(), fastrand::Rng::with_seed(1));
    let mut perceptron = Perceptron::new(table_size(lessons.words, 8));
    for index in shuffled(seen.len(), EPOCHS) {
        for (at, gold) in lessons.cells[index].iter().enumerate() {
            if let candidates @ [_, _, ..] = tagset.allowed(gold.tag) {
                bundle_features(&mut features, &seen[index], &lessons.cells[index], at);
                features.drop_out(DROPOUT, &mut random);
                tagset.bundles.learn(
                    &mut perceptron,
                    &features,
                    candidates.iter().copied(),
                    gold.bundle,
                    MARGIN,
                );
            }
        }
    }
    perceptron.average()
}

impl Tagger {
    /// Also gives the treebank's cells, with about the mistakes that new text will have.
    pub fn train(lessons: &Lessons, seen: &[Vec<Seen>]) -> (Tagger, Vec<Vec<Cell>>) {
        let (tagset, part) = (&lessons.tagset, |index: usize| index * JACKKNIFE / seen.len());
        let blank: Vec<Vec<u32>> = seen.iter().map(|words| vec![EDGE; words.len()]).collect();
        let without = |left_out: usize| {
            train_pass(lessons, seen, &blank, -1, |index| part(index) != left_out)
        };
        let (mut backward, bundles): (Vec<Linear>, _) = rayon::join(
            || (0..=JACKKNIFE).into_par_iter().map(without).collect(),
            || train_bundles(lessons, seen),
        );
        let first = |index: usize| {
            tag(&backward[part(index)], tagset, &seen[index], blank[index].clone(), -1)
        };
        let given: Vec<Vec<u32>> = (0..seen.len()).into_par_iter().map(first).collect();
        let forward = train_pass(lessons, seen, &given, 1, |_| true);
        let tagger = Tagger { backward: backward.swap_remove(JACKKNIFE), forward, bundles };
        let cells = seen
            .par_iter()
            .zip(&given)
            .map(|(words, tags)| tagger.with_bundles(tagset, words, tags))
            .collect();
        (tagger, cells)
    }

    pub fn tag(&self, tagset: &Tagset, words: &[Seen]) -> Vec<Cell> {
        let first = tag(&self.backward, tagset, words, vec![EDGE; words.len()], -1);
        self.with_bundles(tagset, words, &tag(&self.forward, tagset, words, first, 1))
    }

    /// The likeliest cells of a word on its own, the best first.
    pub fn guess(&self, tagset: &Tagset, word: &Seen, most: usize) -> Vec<Cell> {
        let mut features = Features::default();
        // Among unknown words, and not at the edges of a sentence.
        let blank = Seen { word: 1, ..Seen::default() };
        let words = [blank.clone(), word.clone(), blank];
        tag_features(&mut features, &words, &[EDGE - 1; 3], 1, -1);
        let mut scored: Vec<_> =
            tagset.tags.score(&self.backward, &features, tagset.tags.all()).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let near_best = scored
            .iter()
            .take(most)
            .take_while(|other| other.1 >= scored[0].1 / 2.0 || other.0 == scored[0].0);
        near_best
            .map(|&(tag, _)| self.with_bundles(tagset, &words, &[EDGE - 1, tag, EDGE - 1])[1])
            .collect()
    }

    fn with_bundles(&self, tagset: &Tagset, words: &[Seen], tags: &[u32]) -> Vec<Cell> {
        let mut cells: Vec<Cell> = tags.iter().map(|&tag| Cell { tag, bundle: 0 }).collect();
        let mut features = Features::default();
        for at in 0..cells.len() {
            cells[at].bundle = match tagset.allowed(tags[at]) {
                [] => EDGE - 1,
                &[only] => only,
                candidates => {
                    bundle_features(&mut features, words, &cells, at);
                    best(tagset.bundles.score(&self.bundles, &features, candidates.iter().copied()))
                }
            };
        }
        cells
    }
}

impl Stored for Tagger {
    const KIND: Kind = Kind::new("tagger", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        [&self.backward, &self.forward, &self.bundles]
            .into_iter()
            .for_each(|weights| weights.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Tagger {
            backward: Stored::read(reader)?,
            forward: Stored::read(reader)?,
            bundles: Stored::read(reader)?,
        })
    }
}
