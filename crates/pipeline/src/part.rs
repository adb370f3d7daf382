//! The optional parts of a model, and which of them a run makes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::inputs::{Inputs, Job};
use crate::prepare::{FEWEST_TO_HOLD_OUT, Prepared};
use crate::{References, Settings};

/// A part that a model can be trained with or without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Part {
    /// Align lemmas, and not the forms of words
    LemmaLinks,
    /// Translate a rare word's lemma and morphology apart, and generate the form
    Lemmas,
    /// A language model over induced word classes
    ClassLm,
    /// A language model over the target's tags
    TagLm,
    /// Put the source in the target's order
    Reordering,
    /// Transliterate unknown words
    Names,
    /// Look for unseen source phrases through their paraphrases
    Paraphrases,
    /// A small network that scores each word by the source around it and the words before it
    Joint,
    /// Translate an unknown word through the known words that it is made of
    Compounds,
}

/// How much time is spent for a better model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Preset {
    /// The plain phrase model, which Moses can load
    Fast,
    /// With the parts that the corpus calls for
    #[default]
    Balanced,
    /// With larger networks, at several times the cost
    Best,
}

/// What a run has been given.
pub(crate) struct Given {
    pub dictionary: bool,
    pub names: bool,
    /// Whether either side has an analyser, or factors in its corpus.
    pub factors: bool,
    pub parser: bool,
    /// Whether it [can weigh](Settings::can_weigh) further parts.
    pub tuning: bool,
}

impl Inputs {
    /// Whether a part is made if the corpus turns out to call for it. Only names do without tuning.
    pub(crate) fn may_choose(&self, part: Part) -> bool {
        let Job { settings, base, dev, .. } = &self.job;
        let is_tuned = settings.can_weigh(dev.as_ref(), &self.prepared);
        settings.preset != Preset::Fast
            && base.is_none()
            && !settings.without.contains(&part)
            && (is_tuned || part == Part::Names)
    }
}

impl Settings {
    /// Further parts are safe only with enough text to learn them from, and with tuning to weigh them.
    pub(crate) fn can_weigh(&self, dev: Option<&References>, prepared: &Prepared) -> bool {
        dev.is_some() && self.tune.rounds > 0 && prepared.report.pairs >= FEWEST_TO_HOLD_OUT
    }

    pub(crate) fn joint(&self) -> tolmach_joint::Settings {
        let usual = tolmach_joint::Settings { seed: self.seed, ..Default::default() };
        match self.preset {
            Preset::Best => tolmach_joint::Settings {
                networks: 4,
                embedding: 48,
                hidden: 128,
                words: (2_200_000, 2.0),
                most_words: 20_000_000,
                ..usual
            },
            _ => usual,
        }
    }

    /// Those that were asked for, and those that are of use with what is `given`. The corpus may [call for](Inputs::may_choose) more.
    pub(crate) fn parts(&self, given: &Given) -> BTreeSet<Part> {
        let is_best = given.tuning && self.preset == Preset::Best;
        let usual = [
            (Part::Joint, given.tuning && self.preset != Preset::Fast),
            (Part::Lemmas, given.dictionary || given.factors || is_best),
            (Part::ClassLm, given.factors || is_best),
            (Part::Reordering, given.parser),
            (Part::Names, given.names),
        ];
        let usual = usual.into_iter().filter_map(|(part, is_useful)| is_useful.then_some(part));
        usual.chain(self.with.iter().copied()).filter(|part| !self.without.contains(part)).collect()
    }
}
