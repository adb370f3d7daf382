//! How well an analyser agrees with a treebank, given its words.

use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Analyzer, NONE, NoTags, Sentence, Word};

/// Counts of the words that are right. Punctuation counts, as in the CoNLL 2018 shared task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Accuracy {
    pub words: usize,
    pub tags: usize,
    pub fine_tags: usize,
    pub features: usize,
    /// A word whose lemma the treebank does not give counts as right.
    pub lemmas: usize,
    pub heads: usize,
    /// With the right head, and the right relation apart from its subtype.
    pub relations: usize,
}

impl Accuracy {
    fn add(&mut self, found: &Word, gold: &Word) {
        let main = |word: &Word| word.relation.split(':').next().map(str::to_owned);
        self.words += 1;
        self.tags += usize::from(found.tag == gold.tag);
        self.fine_tags += usize::from(found.fine_tag == gold.fine_tag);
        self.features += usize::from(found.features == gold.features);
        self.lemmas += usize::from(found.lemma == gold.lemma || gold.lemma == NONE);
        self.heads += usize::from(found.head == gold.head);
        self.relations += usize::from(found.head == gold.head && main(found) == main(gold));
    }

    fn add_all(&mut self, analyzer: &Analyzer, gold: &[Sentence]) {
        let found: Vec<_> =
            gold.par_iter().map(|sentence| analyzer.analyze(&sentence.forms(), true)).collect();
        let gold = gold.iter().flat_map(|sentence| &sentence.words);
        found.iter().flatten().zip(gold).for_each(|(found, gold)| self.add(found, gold));
    }

    /// On sentences that the analyser was not trained on.
    pub fn of(analyzer: &Analyzer, gold: &[Sentence]) -> Accuracy {
        let mut accuracy = Accuracy::default();
        accuracy.add_all(analyzer, gold);
        accuracy
    }

    /// Cuts the sentences into runs, and tests each on an analyser of the others.
    pub fn by_cross_validation(sentences: &[Sentence], folds: usize) -> Result<Accuracy, NoTags> {
        let mut accuracy = Accuracy::default();
        for fold in 0..folds {
            let [start, end] = [fold, fold + 1].map(|edge| edge * sentences.len() / folds);
            accuracy.add_all(
                &Analyzer::train(&[&sentences[..start], &sentences[end..]].concat())?,
                &sentences[start..end],
            );
        }
        Ok(accuracy)
    }

    /// A count as a percentage of the words.
    pub fn percent(&self, count: usize) -> f64 {
        100.0 * count as f64 / self.words.max(1) as f64
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Accuracy { words, tags, fine_tags, features, lemmas, heads, relations } = *self;
        write!(f, "{words} words")?;
        let names = ["UPOS", "XPOS", "features", "lemmas", "UAS", "LAS"];
        let mut each = names.iter().zip([tags, fine_tags, features, lemmas, heads, relations]);
        each.try_for_each(|(name, count)| write!(f, ", {name} {:.2}", self.percent(count)))
    }
}
