//! From text to a model: count, smooth, mix, prune and lay out.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tolmach_corpus::Text;
use tolmach_store::{Array, Budget, Buffer, Executor, Small, WorkError};

use crate::count::{Counted, count};
use crate::model::Marks;
use crate::probing::{Level, MOST_NGRAMS};
use crate::prune::Kept;
use crate::smooth::{Shape, Smoothed};
use crate::tree::{Ngrams, Tree};
use crate::{Discounts, LanguageModel, MAX_ORDER};

/// Why no model can be estimated.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the order of a language model is from 1 to {MAX_ORDER}, not {0}")]
    Order(usize),
    #[error(
        "pruning takes at most a count for each order, where the first is 0 and none is below the one before, as in 0,0,1"
    )]
    Thresholds,
    #[error("there is no sentence to train a language model on")]
    Empty,
    #[error("a language model can have about 3 billion n-grams of each order")]
    TooLarge,
    #[error(transparent)]
    Work(#[from] WorkError),
}

/// How to estimate a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The length of the longest n-grams.
    pub order: usize,
    /// For each order from 1, n-grams that occur no more often than this are left out. The last count
    /// serves all higher orders.
    pub prune: Vec<u32>,
    /// Whether to keep the model in the compact form, with scores of eight bits.
    pub compact: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { order: 5, prune: Vec::new(), compact: false }
    }
}

impl Settings {
    /// Checks that a model can be estimated with these settings.
    pub fn check(&self) -> Result<(), Error> {
        if !(1..=MAX_ORDER).contains(&self.order) {
            return Err(Error::Order(self.order));
        }
        let is_sound = self.prune.len() <= self.order
            && self.prune.is_sorted()
            && self.prune.first().is_none_or(|&first| first == 0);
        if is_sound { Ok(()) } else { Err(Error::Thresholds) }
    }
}

/// Parts of a text that are of different kinds, and text of the kind that the model is for.
#[derive(Clone, Copy, Debug)]
pub struct Domains<'a> {
    /// The number of sentences in each, in order.
    pub sizes: &'a [usize],
    /// The text that they are weighted on.
    pub dev: &'a Text,
}

/// A model, and what went into it.
#[derive(Debug)]
pub struct Estimate {
    /// The model.
    pub model: LanguageModel,
    /// The discounts of the whole text, from unigrams up.
    pub discounts: Vec<Discounts>,
    /// With domains, the weight of the whole text's model, and then that of each domain's.
    pub weights: Vec<f64>,
}

/// Estimates an unpruned model of `order`.
pub fn estimate(text: &Text, order: usize) -> Result<Estimate, Error> {
    estimate_on(text, &Settings { order, ..Settings::default() }, None, &Executor::default())
}

/// Estimates a model within a budget or on a cluster. With `domains`, it is a linear interpolation of
/// a model of each and one of the whole text.
pub fn estimate_on(
    text: &Text,
    settings: &Settings,
    domains: Option<Domains>,
    executor: &Executor,
) -> Result<Estimate, Error> {
    settings.check()?;
    if text.is_empty() {
        return Err(Error::Empty);
    }
    let mut end = 0usize;
    let sentences = domains.iter().flat_map(|domains| domains.sizes).map(|&size| {
        let start = end;
        end = start.saturating_add(size).min(text.len());
        start..end
    });
    let count_part = |(part, sentences): (usize, Range<usize>)| {
        let step = if part == 0 { "count".to_owned() } else { format!("count {part}") };
        executor.sharded(&step, |shard| {
            count(text, sentences.clone(), settings.order, shard, &executor.budget)
        })
    };
    let parts = std::iter::once(0..text.len()).chain(sentences).enumerate().map(count_part);
    let parts: Vec<Vec<Vec<Counted>>> = parts.collect::<Result<_, _>>()?;
    if (0..settings.order)
        .any(|n| parts[0].iter().map(|shard| shard[n].first.len()).sum::<usize>() > MOST_NGRAMS)
    {
        return Err(Error::TooLarge);
    }
    let discounts = discounts(&parts[0]);
    let dev = domains.map(|domains| domains.dev);
    let (model, Small(weights)) =
        executor.single("merge", || merge(text, parts, dev, settings, &executor.budget))?;
    Ok(Estimate { model, discounts, weights })
}

fn discounts(shards: &[Vec<Counted>]) -> Vec<Discounts> {
    let having = |n: usize| {
        std::array::from_fn(|count| shards.iter().map(|shard| shard[n].having_count[count]).sum())
    };
    (0..shards[0].len()).map(having).map(Discounts::estimate).collect()
}

/// `parts` has the shards of the whole text, and then those of each domain.
fn merge(
    text: &Text,
    mut parts: Vec<Vec<Vec<Counted>>>,
    dev: Option<&Text>,
    settings: &Settings,
    budget: &Budget,
) -> Result<(LanguageModel, Small<Vec<f64>>), WorkError> {
    let start = Marks::after(text.vocabulary()).start;
    let open = |shards: Vec<Vec<Counted>>| {
        Tree::new(&shards, start, budget).map(|tree| (tree, discounts(&shards)))
    };
    let (tree, discounts) = open(parts.remove(0))?;
    let shape = Shape {
        contexts: tree.contexts(budget)?,
        kept: Kept::new(&tree, &settings.prune, budget)?,
        tree,
    };
    let counts: Vec<_> = shape.tree.0.iter().map(|ngrams| ngrams.counts.clone()).collect();
    let (mut smoothed, mut weights) = (shape.smooth(&counts, &discounts, budget)?, Vec::new());
    drop(counts);
    if let Some(dev) = dev {
        let mut models = vec![smoothed];
        for part in parts {
            let (tree, discounts) = open(part)?;
            models.push(shape.smooth(&shape.counts_of(&tree, budget)?, &discounts, budget)?);
        }
        weights = shape.weigh(&models, text, dev);
        smoothed = shape.mix(&models, &weights, budget)?;
    }
    // The start mark is only ever a context.
    smoothed[0].probabilities[start as usize] = 1.0;

    let logs = |mut values: Buffer<f32>| {
        values.par_iter_mut().for_each(|value| *value = value.log10());
        values.into()
    };
    let level =
        |((Ngrams { first, suffix, .. }, context), own): ((_, Array<u32>), Smoothed)| Level {
            first,
            suffix,
            context,
            probabilities: logs(own.probabilities),
            backoffs: logs(own.backoffs),
        };
    let mut levels: Vec<Level> =
        shape.tree.0.into_iter().zip(shape.contexts).zip(smoothed).map(level).collect();
    shape.kept.apply(&mut levels, budget)?;
    let model = LanguageModel::new(text.vocabulary().clone(), levels, budget)?;
    Ok((if settings.compact { model.to_compact_within(budget)? } else { model }, Small(weights)))
}
