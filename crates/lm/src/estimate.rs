//! From counts to interpolated probabilities and back-off weights.

use rayon::prelude::*;
use tolmach_corpus::Text;

use crate::count::{Ngrams, count};
use crate::model::Marks;
use crate::probing::Level;
use crate::{Discounts, LanguageModel, MAX_ORDER};

/// Why no model can be estimated.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the order of a language model is from 1 to {MAX_ORDER}, not {0}")]
    Order(usize),
    #[error("there is no sentence to train a language model on")]
    Empty,
}

/// A model, and the discounts of each of its orders.
#[derive(Debug)]
pub struct Estimate {
    /// The model.
    pub model: LanguageModel,
    /// The discounts, from unigrams up.
    pub discounts: Vec<Discounts>,
}

/// What each context gives out: the sum of its n-grams' counts, and the share left to lower orders.
struct Context {
    total: f64,
    left: f64,
}

/// Checks that a model can have this order.
pub fn check_order(order: usize) -> Result<(), Error> {
    if (1..=MAX_ORDER).contains(&order) { Ok(()) } else { Err(Error::Order(order)) }
}

/// Estimates an unpruned model of `order`.
pub fn estimate(text: &Text, order: usize) -> Result<Estimate, Error> {
    check_order(order)?;
    if text.is_empty() {
        return Err(Error::Empty);
    }
    let marks = Marks::after(text.vocabulary());
    let counted = count(text, order as u8, marks);
    let discounts: Vec<_> =
        counted.par_iter().map(|ngrams| Discounts::estimate(&ngrams.counts)).collect();

    let mut levels: Vec<Level> = Vec::new();
    // Below unigrams lies the uniform distribution over every word but the start mark.
    let mut lower = vec![1.0 / (marks.words() - 1) as f32];
    for (ngrams, discounts) in counted.into_iter().zip(&discounts) {
        let contexts = contexts(&ngrams, lower.len(), discounts);
        let probability = |(i, &count): (usize, &u32)| {
            let at = |links: &[u32]| links.get(i).map_or(0, |&link| link as usize);
            let context = &contexts[at(&ngrams.context)];
            let own = f64::from(count) - discounts.of(count);
            ((own + context.left * f64::from(lower[at(&ngrams.suffix)])) / context.total) as f32
        };
        lower = ngrams.counts.par_iter().enumerate().map(probability).collect();
        if let Some(below) = levels.last_mut() {
            let backoff = |context: &Context| {
                if context.total > 0.0 {
                    ((context.left / context.total) as f32).log10()
                } else {
                    0.0
                }
            };
            below.backoffs = contexts.par_iter().map(backoff).collect();
        }
        let Ngrams { first, suffix, context, .. } = ngrams;
        let probabilities = lower.par_iter().map(|probability| probability.log10()).collect();
        levels.push(Level { first, suffix, context, probabilities, backoffs: Vec::new() });
    }
    // The start mark is only ever a context.
    levels[0].probabilities[marks.start as usize] = 0.0;
    Ok(Estimate { model: LanguageModel::new(text.vocabulary().clone(), &levels), discounts })
}

fn contexts(ngrams: &Ngrams, number: usize, discounts: &Discounts) -> Vec<Context> {
    let mut contexts: Vec<_> =
        (0..number).into_par_iter().map(|_| Context { total: 0.0, left: 0.0 }).collect();
    for (i, &count) in ngrams.counts.iter().enumerate() {
        let context = &mut contexts[ngrams.context.get(i).map_or(0, |&context| context as usize)];
        context.total += f64::from(count);
        context.left += discounts.of(count);
    }
    contexts
}
