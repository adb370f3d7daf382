//! Putting a sentence into the order of its translation.
//!
//! A logistic model says of every two words whether they swap. It looks at the words and their
//! neighbours (Tromble and Eisner 2009), and at the two branches of the tree that hold them (Jehl,
//! de Gispert, Hopkins and Byrne 2014). The order is the one, of all that swap nested blocks, with
//! the fewest pairs that are expected to be wrong.

mod features;
mod zones;

use std::ops::Range;

use rayon::prelude::*;
use tolmach_corpus::Classes;
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::linear::{AdaGrad, Features, Linear, Weights, shuffled, table_size};
use crate::{Annotated, Word};
use features::Phrase;

/// No more sentences than this are trained on.
const MOST_SENTENCES: usize = 60_000;
/// Time is cubic in the length, so a sentence is ordered in pieces of at most this many words.
const LONGEST: usize = 100;
const EPOCHS: usize = 2;
const RATE: f32 = 0.05;
const CAUTION: f32 = 0.3;
/// The weight of a pair with a word whose place is only a guess.
const UNLINKED: f32 = 0.05;

/// Orders the words of one language as another does.
#[derive(Clone, Debug)]
pub struct Reorderer {
    classes: Classes,
    weights: Linear,
}

/// The sentences of a line, cut further if they are too long.
fn pieces(words: &[Word]) -> Vec<Range<usize>> {
    // A full stop after a short word may end an abbreviation.
    let ends = |at: usize| {
        tolmach_corpus::ends_sentence(words[at].form)
            && (words[at].form != "." || words[at - 1].form.chars().count() > 3)
    };
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let limit = words.len().min(start + LONGEST);
        let stop = (start + 4..limit.saturating_sub(4)).find(|&at| ends(at));
        let comma = || {
            (start + LONGEST / 2..limit)
                .rfind(|&at| limit < words.len() && matches!(words[at].form, "," | ";" | ":"))
        };
        pieces.push(start..stop.or_else(comma).map_or(limit, |at| at + 1));
        start = pieces[pieces.len() - 1].end;
    }
    pieces
}

/// Gives each word without a place that of its head, or else of the next word that has one.
fn fill_places(words: &[Word], places: &[Option<f32>]) -> Vec<f32> {
    let inherited =
        |at: usize| places[at].or_else(|| *places.get(words[at].head?.checked_sub(1)?)?);
    let next = |at: usize| (at..words.len()).find_map(inherited).unwrap_or(f32::MAX);
    (0..words.len()).map(next).collect()
}

/// Gives `each` every pair of words: their indices, the features of their own, and the index of their fork.
fn walk(phrase: &Phrase, mut each: impl FnMut([usize; 2], &Features, usize)) {
    let mut features = Features::default();
    for (first, second) in
        (0..phrase.len()).flat_map(|second| (0..second).map(move |first| (first, second)))
    {
        let fork = phrase.fork(first, second);
        phrase.describe_words(&mut features, first, second, fork);
        each([first, second], &features, fork);
    }
}

fn fork_scores(phrase: &Phrase, weights: &impl Weights) -> Vec<(Features, f32)> {
    let score = |fork: usize| {
        let mut features = Features::default();
        phrase.describe_fork(&mut features, fork);
        let [score] = weights.few(&features);
        (features, score)
    };
    (0..phrase.forks()).map(score).collect()
}

fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn learn(
    weights: &mut AdaGrad,
    phrase: &Phrase,
    places: &[f32],
    is_linked: impl Fn(usize) -> bool,
) {
    let forks = fork_scores(phrase, weights);
    let mut gradients = vec![0.0; forks.len()];
    walk(phrase, |[first, second], features, fork| {
        // Near words matter most to a phrase, and there are far fewer of them.
        let weight = if is_linked(first) && is_linked(second) { 1.0 } else { UNLINKED }
            / ((second - first) as f32).sqrt();
        let error = probability(forks[fork].1 + weights.few::<1>(features)[0])
            - f32::from(places[first] > places[second]);
        if error.abs() > 0.01 {
            weights.descend(features, weight * error);
            gradients[fork] += weight * error;
        }
    });
    forks
        .iter()
        .zip(gradients)
        .for_each(|((features, _), gradient)| weights.descend(features, gradient));
}

/// The order with the greatest sum of `gains` over the pairs that it swaps. `gains[i * length + j]` is
/// that of word `i` and the later word `j`. Two blocks swap only if their ends lie in one of the `zones`.
fn best_order(gains: &[f32], zones: &[usize]) -> Vec<usize> {
    let (length, size) = (zones.len() - 1, zones.len());
    // The gains of all the pairs of a word before `i` and a word before `j`.
    let mut sums = vec![0.0; size * size];
    for (i, j) in (0..length).flat_map(|i| (0..length).map(move |j| (i, j))) {
        sums[(i + 1) * size + j + 1] =
            gains[i * length + j] + sums[i * size + j + 1] + sums[(i + 1) * size + j]
                - sums[i * size + j];
    }
    let swap = |start: usize, cut: usize, end: usize| {
        if zones[start] != zones[cut] || zones[cut] != zones[end] {
            return 0.0;
        }
        sums[cut * size + end] - sums[start * size + end] - sums[cut * size + cut]
            + sums[start * size + cut]
    };
    let mut best = vec![(0, 0.0); size * size];
    for (start, end) in
        (2..=length).flat_map(|width| (width..=length).map(move |end| (end - width, end)))
    {
        let total = |cut: usize| {
            best[start * size + cut].1 + best[cut * size + end].1 + swap(start, cut, end).max(0.0)
        };
        let cut = crate::labels::best((start + 1..end).map(|cut| (cut, total(cut))));
        best[start * size + end] = (cut, total(cut));
    }
    let (mut order, mut spans) = (Vec::with_capacity(length), vec![(0, length)]);
    while let Some((start, end)) = spans.pop() {
        match best[start * size + end].0 {
            0 => order.push(start),
            cut if swap(start, cut, end) > 0.0 => spans.extend([(start, cut), (cut, end)]),
            cut => spans.extend([(cut, end), (start, cut)]),
        }
    }
    order
}

impl Reorderer {
    /// `places` gives, for a sentence's index, the mean position in the translation of each word that has any.
    pub fn train(
        text: &Annotated,
        classes: Classes,
        places: impl Fn(usize) -> Vec<Option<f32>> + Sync,
    ) -> Reorderer {
        let (forms, stride) = (text.forms(), text.forms().len().div_ceil(MOST_SENTENCES).max(1));
        let lessons = |index: usize| {
            let (words, mut linked) = (text.sentence(index), places(index));
            linked.resize(words.len(), None);
            let places = fill_places(&words, &linked);
            let lesson = |piece: Range<usize>| {
                (
                    Phrase::new(&words, piece.clone(), &classes),
                    places[piece.clone()].to_vec(),
                    linked[piece].to_vec(),
                )
            };
            pieces(&words).into_iter().map(lesson).collect::<Vec<_>>()
        };
        let size = table_size(forms.word_count() / stride, 8);
        let mut weights = AdaGrad::new(size, RATE, CAUTION);
        for some in shuffled(forms.len() / stride, EPOCHS).chunks(1024) {
            for (phrase, places, linked) in
                some.par_iter().flat_map_iter(|index| lessons(index * stride)).collect::<Vec<_>>()
            {
                learn(&mut weights, &phrase, &places, |word| linked[word].is_some());
            }
        }
        Reorderer { weights: weights.finish(), classes }
    }

    /// The indices of the words in their new order. None leaves its sentence.
    pub fn order(&self, words: &[Word]) -> Vec<usize> {
        let zones = zones::of(&words.iter().map(|word| word.form).collect::<Vec<_>>());
        let order = |piece: Range<usize>| {
            let (phrase, length) = (Phrase::new(words, piece.clone(), &self.classes), piece.len());
            let (forks, mut gains) =
                (fork_scores(&phrase, &self.weights), vec![0.0; length * length]);
            walk(&phrase, |[first, second], features, fork| {
                let log_odds =
                    (forks[fork].1 + self.weights.few::<1>(features)[0]) * self.weights.unit;
                gains[first * length + second] = probability(log_odds) - 0.5;
            });
            best_order(&gains, &zones[piece.start..=piece.end])
                .into_iter()
                .map(move |word| piece.start + word)
        };
        pieces(words).into_iter().flat_map(order).collect()
    }
}

impl Stored for Reorderer {
    const KIND: Kind = Kind::new("reorderer", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.classes.write(writer);
        self.weights.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Reorderer { classes: Stored::read(reader)?, weights: Stored::read(reader)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every order that swapping nested blocks can give.
    fn orders(span: Range<usize>) -> Vec<Vec<usize>> {
        let mut all = if span.len() == 1 { vec![vec![span.start]] } else { Vec::new() };
        for cut in span.start + 1..span.end {
            for (left, right) in orders(span.start..cut)
                .iter()
                .flat_map(|left| orders(cut..span.end).into_iter().map(move |right| (left, right)))
            {
                all.extend([[&left[..], &right].concat(), [&right[..], left].concat()]);
            }
        }
        all
    }

    #[test]
    fn brackets_quotes_and_runs_of_numbers_move_whole() {
        let reversed = |line: &str| {
            let words: Vec<&str> = line.split(' ').collect();
            let order = best_order(&vec![1.0; words.len().pow(2)], &zones::of(&words));
            order.iter().map(|&at| words[at]).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(reversed("a ( b \" c d \" ) 10 - 12 e"), "e 10 - 12 ( \" d c \" b ) a");
        assert_eq!(reversed("a <b> c d </b> ( 1 2"), "1 2 ( <b> d c </b> a");
    }

    #[test]
    fn the_best_order_is_that_of_exhaustive_search() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (1..7).cycle().take(60) {
            let gains: Vec<f32> = (0..length * length).map(|_| random.i8(-9..9).into()).collect();
            let total = |order: &Vec<usize>| -> f32 {
                let pairs = (0..length).flat_map(|later| {
                    (0..later).map(move |earlier| (order[later], order[earlier]))
                });
                pairs.filter(|(i, j)| i < j).map(|(i, j)| gains[i * length + j]).sum()
            };
            assert_eq!(
                total(&best_order(&gains, &vec![0; length + 1])),
                orders(0..length).iter().map(total).fold(0.0, f32::max)
            );
        }
    }
}
