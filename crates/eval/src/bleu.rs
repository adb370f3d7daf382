use crate::metric::{case, yes_no};
use crate::ngrams::{Ngrams, total};
use crate::words::Numbering;
use crate::{Details, Metric, Scorer, Tokenization};

const ORDER: usize = 4;

/// What BLEU does about an order without a match (Chen and Cherry 2014).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Smoothing {
    /// The first such order counts half a match, the second a quarter, and so on, as in mteval.
    #[default]
    Exp,
    /// It counts this much of a match.
    Floor(f64),
    /// This is added to the matches and the totals of every order above the first.
    AddK(f64),
    /// The score is 0.
    None,
}

/// BLEU (Papineni et al. 2002).
///
/// Its statistics are the matches and the totals of each order, then the reference length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bleu {
    /// How text is split into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
    /// What an order without a match counts.
    pub smoothing: Smoothing,
    /// Whether orders longer than the hypothesis are left out, as suits single sentences.
    pub effective_order: bool,
}

/// The reference length nearest to that of the hypothesis, and the shorter of two as near.
pub(crate) fn closest(lengths: &[usize], hypothesis: usize) -> f64 {
    let closest = lengths.iter().min_by_key(|&&length| (length.abs_diff(hypothesis), length));
    *closest.unwrap_or(&0) as f64
}

pub(crate) fn brevity_penalty(length: f64, reference: f64) -> f64 {
    if length < reference { (1.0 - reference / length).exp() } else { 1.0 }
}

impl Smoothing {
    /// The precisions, up to the last order that has any n-gram.
    #[inline]
    pub(crate) fn precisions(self, matches: &[f64], totals: &[f64]) -> impl Iterator<Item = f64> {
        let mut share = 1.0;
        matches.iter().zip(totals).enumerate().map_while(move |(n, (&matched, &total))| {
            let added = if let (Smoothing::AddK(k), 1..) = (self, n) { k } else { 0.0 };
            let matched = match self {
                Smoothing::Exp if matched <= 0.0 => {
                    share /= 2.0;
                    share
                }
                Smoothing::Floor(floor) if matched <= 0.0 => floor,
                _ => matched + added,
            };
            (total + added > 0.0).then(|| matched / (total + added))
        })
    }
}

/// The matches, the totals and the reference length.
fn parts(statistics: &[f64]) -> Option<(&[f64; ORDER], &[f64; ORDER], f64)> {
    let ([matches, totals], &[length]) = statistics.as_chunks() else { return None };
    Some((matches, totals, length))
}

impl Metric for Bleu {
    fn name(&self) -> String {
        "BLEU".to_owned()
    }

    fn settings(&self) -> String {
        let smoothing = match self.smoothing {
            Smoothing::Exp => "exp".to_owned(),
            Smoothing::Floor(floor) => format!("floor[{floor:.2}]"),
            Smoothing::AddK(k) => format!("add-k[{k:.2}]"),
            Smoothing::None => "none".to_owned(),
        };
        let (case, effective) = (case(self.lowercase), yes_no(self.effective_order));
        format!("case:{case}|eff:{effective}|tok:{}|smooth:{smoothing}", self.tokenization.name())
    }

    fn width(&self) -> usize {
        2 * ORDER + 1
    }

    fn prepare(&self, references: &[&str]) -> Scorer {
        let (Bleu { tokenization, lowercase, .. }, mut numbering) = (*self, Numbering::default());
        let number = |line: &&str| numbering.add(&tokenization.words(line, lowercase));
        let references: Vec<Vec<u32>> = references.iter().map(number).collect();
        let lengths: Vec<usize> = references.iter().map(Vec::len).collect();
        let ngrams = Ngrams::new(references, ORDER);
        Box::new(move |hypothesis, statistics| {
            let words = numbering.find(&tokenization.words(hypothesis, lowercase));
            ngrams.matches(&words, ORDER, |n, matched| {
                (statistics[n], statistics[ORDER + n]) = (matched, total(words.len(), n));
            });
            statistics[2 * ORDER] = closest(&lengths, words.len());
        })
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let Some((matches, totals, reference)) = parts(statistics) else { return 0.0 };
        let (orders, product) = (self.smoothing.precisions(matches, totals))
            .fold((0, 1.0), |(orders, product), precision| (orders + 1, product * precision));
        let mean = match orders {
            _ if matches[0] <= 0.0 => 0.0,
            // Tuning scores millions of sums, and square roots are quicker than a power.
            ORDER => product.sqrt().sqrt(),
            _ if self.effective_order => product.powf(1.0 / orders as f64),
            _ => 0.0,
        };
        100.0 * brevity_penalty(totals[0], reference) * mean
    }

    fn sentence_score(&self, statistics: &[f64]) -> f64 {
        Bleu { effective_order: true, ..*self }.score(statistics)
    }

    fn details(&self, statistics: &[f64]) -> Option<Details> {
        let (matches, totals, reference) = parts(statistics)?;
        let mut precisions = self.smoothing.precisions(matches, totals).fuse();
        let mut next = || precisions.next().filter(|_| matches[0] > 0.0).unwrap_or(0.0);
        Some(Details::Ngrams {
            counts: matches.map(|count| count as u64),
            totals: totals.map(|count| count as u64),
            precisions: std::array::from_fn(|_| 100.0 * next()),
            bp: brevity_penalty(totals[0], reference),
            sys_len: totals[0] as u64,
            ref_len: reference as u64,
        })
    }
}
