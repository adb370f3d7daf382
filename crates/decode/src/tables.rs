//! The tables of a model, and which of the weights goes with each.

use std::ops::Range;

use tolmach_corpus::Classes;
use tolmach_joint::Joint;
use tolmach_lm::LanguageModel;
use tolmach_phrase::{Orientation, PhraseTable, Reordering};

use crate::hierarchical::Hierarchical;
use crate::lms::FurtherLm;
use crate::{Error, Features, Stateful};

/// The tables of a model. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct Tables {
    /// At least one, and all with the same reordering models. Each offers its own options.
    pub phrases: Vec<PhraseTable>,
    /// At least one.
    pub lms: Vec<LanguageModel>,
    /// Language models over the classes or tags of the words.
    pub class_lms: Vec<(Classes, LanguageModel)>,
    /// A network that sees the source around each target word.
    pub joint: Option<Joint>,
    /// For each kind of [`Offer`](crate::Offer): the name of its feature, and how many values that has.
    pub offers: Vec<(&'static str, usize)>,
    /// For the first phrase tables, an option limit of their own, below that of the search.
    pub option_limits: Vec<usize>,
}

/// Where each feature's weights and values are.
pub(crate) struct Layout {
    pub translation: Vec<Range<usize>>,
    pub phrase_penalty: usize,
    pub word_penalty: usize,
    pub distortion: usize,
    pub lm: usize,
    pub further_lms: Vec<FurtherLm>,
    /// Empty without a joint model.
    pub joint: Range<usize>,
    pub offers: Vec<Range<usize>>,
    /// For each orientation and then each direction: which of an entry's phrase-based reordering
    /// scores count, and for which feature.
    pub reordering: [[Vec<(usize, usize)>; 2]; 4],
    pub reordering_scores: usize,
    pub stateful: Vec<Range<usize>>,
}

impl Tables {
    /// One table of each kind.
    pub fn new(phrases: PhraseTable, lm: LanguageModel) -> Tables {
        Tables::of(vec![phrases], vec![lm])
    }

    /// These tables, and nothing more.
    pub fn of(phrases: Vec<PhraseTable>, lms: Vec<LanguageModel>) -> Tables {
        Tables {
            phrases,
            lms,
            class_lms: Vec::new(),
            joint: None,
            offers: Vec::new(),
            option_limits: Vec::new(),
        }
    }

    /// Each reordering model, with its index and the place of its scores among an entry's.
    fn reordering(&self) -> impl Iterator<Item = (usize, Reordering, Range<usize>)> {
        let models = self.phrases.iter().take(1).flat_map(PhraseTable::reordering).enumerate();
        models.scan(0, |end, (index, &model)| {
            *end += model.scores();
            Some((index, model, *end - model.scores()..*end))
        })
    }

    /// The features that go through the interface for stateful ones.
    pub(crate) fn further_features(&self) -> Vec<Stateful> {
        let hierarchical = self.reordering().filter(|(_, model, _)| model.hierarchical);
        hierarchical
            .map(|(index, model, scores)| Stateful::new(Hierarchical { index, model, scores }))
            .collect()
    }

    pub(crate) fn layout(
        &self,
        stateful: &[Stateful],
        weights: &Features,
    ) -> Result<Layout, Error> {
        let same_reordering =
            self.phrases.windows(2).all(|pair| pair[0].reordering() == pair[1].reordering());
        if self.phrases.is_empty() || self.lms.is_empty() || !same_reordering {
            return Err(Error::Tables);
        }
        let mut unused: Vec<&str> = weights.groups().map(|(name, _)| name).collect();
        let mut take = |name: &str, expected: usize| {
            let found = unused
                .iter()
                .position(|&other| other == name)
                .and_then(|at| weights.range(unused.remove(at)));
            found
                .filter(|found| found.len() == expected)
                .ok_or_else(|| Error::Weights { name: name.to_owned(), expected })
        };
        let of_words = self
            .lms
            .iter()
            .enumerate()
            .skip(1)
            .map(|(index, lm)| (Features::name("lm", index), None, lm));
        let of_classes = self.class_lms.iter().enumerate();
        let of_classes = of_classes.map(|(index, (classes, lm))| {
            (Features::name("class_lm", index), Some(classes.clone()), lm)
        });
        let further = |(name, classes, lm): (String, _, &LanguageModel)| {
            Ok(FurtherLm { lm: lm.clone(), classes, feature: take(&name, 1)?.start })
        };
        let mut layout = Layout {
            further_lms: of_words.chain(of_classes).map(further).collect::<Result<_, Error>>()?,
            joint: self
                .joint
                .as_ref()
                .map_or(Ok(0..0), |_| take("joint", tolmach_joint::VALUES))?,
            offers: self
                .offers
                .iter()
                .map(|&(name, values)| take(name, values))
                .collect::<Result<_, _>>()?,
            translation: self
                .phrases
                .iter()
                .enumerate()
                .map(|(index, table)| take(&Features::name("translation", index), table.scores()))
                .collect::<Result<_, _>>()?,
            phrase_penalty: take("phrase_penalty", 1)?.start,
            word_penalty: take("word_penalty", 1)?.start,
            distortion: take("distortion", 1)?.start,
            lm: take("lm", 1)?.start,
            reordering: Default::default(),
            reordering_scores: self.reordering().map(|(.., scores)| scores.len()).sum(),
            stateful: stateful
                .iter()
                .map(|feature| take(&feature.name, feature.values))
                .collect::<Result<_, _>>()?,
        };
        for (index, model, scores) in self.reordering().filter(|(_, model, _)| !model.hierarchical)
        {
            let features = take(&Features::name("reordering", index), scores.len())?;
            for (orientation, directions) in
                Orientation::ALL.into_iter().zip(&mut layout.reordering)
            {
                for (slot, direction) in model.slots(orientation).into_iter().zip(directions) {
                    direction.extend(slot.map(|slot| (scores.start + slot, features.start + slot)));
                }
            }
        }
        unused.first().map_or(Ok(layout), |&name| Err(Error::Unused(name.to_owned())))
    }
}
