use std::sync::Arc;

use crate::bleu::closest;
use crate::metric::case;
use crate::ngrams::total;
use crate::trie::{ROOT, Trie};
use crate::words::{Numbering, Words};
use crate::{Metric, Scorer, Tokenization};

/// NIST (Doddington 2002), as mteval-v13a computes it: matches weighted by how much they tell.
///
/// The weights come from all the references of a test set, so those are needed first.
#[derive(Clone, Debug)]
pub struct Nist(Arc<Information>);

#[derive(Debug)]
struct Information {
    tokenization: Tokenization,
    lowercase: bool,
    order: usize,
    numbering: Numbering,
    ngrams: Trie,
    words: f64,
    /// The number of the word `0`.
    zero: u32,
}

/// The statistics. Those beyond NIST's own serve the BLEU of mteval's table.
pub(crate) struct Parts<'a> {
    pub information: &'a [f64],
    pub matches: &'a [f64],
    pub totals: &'a [f64],
    pub mean_length: f64,
    pub closest_length: f64,
}

impl<'a> Parts<'a> {
    pub fn of(statistics: &'a [f64]) -> Option<Self> {
        let (orders, &[mean_length, closest_length]) = statistics.split_last_chunk()?;
        let (information, rest) = orders.split_at(orders.len() / 3);
        let (matches, totals) = rest.split_at(information.len());
        (!information.is_empty()).then_some(Parts {
            information,
            matches,
            totals,
            mean_length,
            closest_length,
        })
    }

    /// What each order adds to the score.
    pub fn by_order(&self) -> impl Iterator<Item = f64> {
        // The penalty is a half for output that is two thirds as long as the references.
        let shortfall = (self.totals[0] / self.mean_length).min(1.0).ln() / 1.5f64.ln();
        let penalty = 0.5f64.powf(shortfall * shortfall);
        let orders = self.information.iter().zip(self.totals);
        orders.map(move |(information, total)| penalty * information / total.max(1.0))
    }
}

impl Information {
    fn words<'a>(&self, line: &'a str) -> Words<'a> {
        // With its own tokeniser, mteval lowers the case of ASCII letters only.
        let is_ascii = self.lowercase && self.tokenization == Tokenization::V13a;
        let mut words = self.tokenization.words(line, self.lowercase && !is_ascii);
        if is_ascii {
            words.text.to_mut().make_ascii_lowercase();
        }
        words
    }
}

impl Nist {
    /// With weights from every line of every reference.
    pub fn new<'a>(
        tokenization: Tokenization,
        lowercase: bool,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Nist {
        Nist::of_order(5, tokenization, lowercase, references)
    }

    pub(crate) fn of_order<'a>(
        order: usize,
        tokenization: Tokenization,
        lowercase: bool,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Nist {
        let (numbering, ngrams) = (Numbering::default(), Trie::new(order));
        let mut all =
            Information { tokenization, lowercase, order, numbering, ngrams, words: 0.0, zero: 0 };
        for line in references {
            let words = all.numbering.add(&all.words(line));
            all.ngrams.add(&words);
            all.words += words.len() as f64;
        }
        all.zero = all.numbering.find(&all.words("0"))[0];
        Nist(Arc::new(all))
    }
}

impl Metric for Nist {
    fn name(&self) -> String {
        "NIST".to_owned()
    }

    fn settings(&self) -> String {
        format!("case:{}|tok:{}", case(self.0.lowercase), self.0.tokenization.name())
    }

    fn width(&self) -> usize {
        3 * self.0.order + 2
    }

    fn prepare(&self, references: &[&str]) -> Scorer {
        let (all, order) = (Arc::clone(&self.0), self.0.order);
        let references: Vec<Vec<u32>> =
            references.iter().map(|line| all.numbering.find(&all.words(line))).collect();
        let lengths: Vec<usize> = references.iter().map(Vec::len).collect();
        let mean_length = lengths.iter().sum::<usize>() as f64 / lengths.len().max(1) as f64;
        let own = Trie::of_most(&references, order);
        Box::new(move |hypothesis, statistics| {
            let words = all.numbering.find(&all.words(hypothesis));
            // The n-gram without its last word, and how often the references have that.
            let mut context = None;
            own.clip(&words, |n, word, matches| {
                let before = if n == 0 { Some((ROOT, all.words)) } else { context };
                context = before.and_then(|(node, chances)| {
                    let (node, count) = all.ngrams.child(node, word)?;
                    if matches {
                        statistics[n] += (chances / f64::from(count)).log2();
                        statistics[order + n] += 1.0;
                    }
                    // Perl takes the word `0` for false, so mteval takes it for no context.
                    Some((node, if n == 0 && word == all.zero { all.words } else { count.into() }))
                });
            });
            (0..order).for_each(|n| statistics[2 * order + n] = total(words.len(), n));
            statistics[3 * order..].copy_from_slice(&[mean_length, closest(&lengths, words.len())]);
        })
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        Parts::of(statistics).map_or(0.0, |parts| parts.by_order().sum())
    }

    fn merit(&self, score: f64) -> f64 {
        10.0 * score
    }

    fn decimals(&self) -> usize {
        4
    }
}
