//! What a model may have besides its phrase tables and language models.

use std::collections::BTreeMap;
use std::path::Path;

use tolmach_analysis::{Annotator, Factors, Reorderer, Transliterator, Word};
use tolmach_backoff::{
    COMPOUNDS, Feature, Lemmas, NAMES, PACK, PARAPHRASES, familiarity, offer_compounds,
    offer_from_pack, offer_names, offer_paraphrases,
};
use tolmach_corpus::Language;
use tolmach_decode::Offer;
use tolmach_phrase::PhraseTable;
use tolmach_rules::Pack;
use tolmach_store::{Stored, Writer};

use crate::{Error, Rescorer, Rescoring};

/// The roles of the parts' tables.
pub(crate) const ROLES: [&str; 7] =
    ["annotator", "reorderer", "lemmas", "names", "paraphrases", "pack", "rescorer"];

/// The parts that work on a sentence before it is searched. A plain model has none.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    /// The factors that the tokens of its source came with.
    pub factors: Option<Factors>,
    /// The same of its target, where they differ.
    pub target_factors: Option<Factors>,
    /// Gives the source its factors, for the next two.
    pub annotator: Option<Annotator>,
    /// Puts the source in the target's order.
    pub reorderer: Option<Reorderer>,
    /// Translates rare words through their lemmas.
    pub lemmas: Option<Lemmas>,
    /// Transliterates unknown words.
    pub names: Option<Transliterator>,
    /// The paraphrases of source phrases.
    pub paraphrases: Option<PhraseTable>,
    /// Translates unknown words by rules.
    pub pack: Option<Pack>,
    /// Whether unknown words are split into known ones.
    pub compounds: bool,
    /// Chooses among the best translations, after the search.
    pub rescorer: Option<Rescorer>,
}

impl Parts {
    /// The feature of each kind of offer that they make.
    pub fn features(&self) -> Vec<Feature> {
        let each = [
            (self.lemmas.is_some(), Lemmas::FEATURE),
            (self.names.is_some(), NAMES),
            (self.paraphrases.is_some(), PARAPHRASES),
            (self.pack.is_some(), PACK),
            (self.compounds, COMPOUNDS),
        ];
        each.into_iter().filter_map(|(is_there, feature)| is_there.then_some(feature)).collect()
    }

    /// Each table that is there, with its role.
    pub(crate) fn tables(&self) -> Vec<(&'static str, Writer<'_>)> {
        let tables = [
            self.annotator.as_ref().map(Stored::table),
            self.reorderer.as_ref().map(Stored::table),
            self.lemmas.as_ref().map(Stored::table),
            self.names.as_ref().map(Stored::table),
            self.paraphrases.as_ref().map(Stored::table),
            self.pack.as_ref().map(Stored::table),
            self.rescorer.as_ref().map(Rescorer::table),
        ];
        ROLES.into_iter().zip(tables).filter_map(|(role, table)| Some((role, table?))).collect()
    }

    /// `names` has the file of each role.
    pub(crate) fn open(
        folder: &Path,
        names: &BTreeMap<String, String>,
        [factors, target_factors]: [Option<Factors>; 2],
        rescoring: Rescoring,
        compounds: bool,
    ) -> Result<Parts, Error> {
        let [annotator, reorderer, lemmas, names, paraphrases, pack, rescorer] =
            ROLES.map(|role| names.get(role).map(|name| folder.join(name)));
        Ok(Parts {
            factors,
            target_factors,
            compounds,
            annotator: annotator.map(Stored::open).transpose()?,
            reorderer: reorderer.map(Stored::open).transpose()?,
            lemmas: lemmas.map(Stored::open).transpose()?,
            names: names.map(Stored::open).transpose()?,
            paraphrases: paraphrases.map(Stored::open).transpose()?,
            pack: pack.map(Stored::open).transpose()?,
            rescorer: rescorer.map(|path| Rescorer::open(&path, rescoring)).transpose()?,
        })
    }

    /// Whether a sentence can go straight to the search.
    pub fn is_empty(&self) -> bool {
        self.reorderer.is_none() && self.features().is_empty()
    }

    /// The indices of `forms` in the order that they are searched in, and the offers for that order.
    /// `tokens` has the same words with their factors, if they came with any.
    pub(crate) fn apply(
        &self,
        table: &PhraseTable,
        language: &Language,
        forms: &[&str],
        tokens: &[&str],
    ) -> (Vec<usize>, Vec<Offer>) {
        let mut words = match &self.annotator {
            Some(annotator) => annotator.analyze(forms, self.reorderer.is_some()),
            None => forms.iter().map(|form| Word::new(form)).collect(),
        };
        if let Some(factors) = &self.factors {
            words.iter_mut().zip(tokens).for_each(|(word, token)| factors.impose(token, word));
        }
        let order: Vec<usize> = self
            .reorderer
            .as_ref()
            .map_or_else(|| (0..forms.len()).collect(), |reorderer| reorderer.order(&words));
        let (words, forms): (Vec<Word>, Vec<&str>) =
            order.iter().map(|&at| (words[at].clone(), forms[at])).unzip();

        let (familiarity, mut offers, mut kinds) = (familiarity(table, &forms), Vec::new(), 0..);
        let mut next_kind = || kinds.next().unwrap_or(0);
        if let Some(lemmas) = &self.lemmas {
            // `Mr Bakers` is no baker. Where names are transliterated, the two can compete.
            let is_name = |word: &Word| {
                let is_capital = word.form.starts_with(char::is_uppercase)
                    && word.tag != "NOUN"
                    && language.code() != "de";
                self.names.is_none() && (word.tag == "PROPN" || is_capital)
            };
            lemmas.offer(&words, &familiarity, is_name, next_kind(), &mut offers);
        }
        if let Some(names) = &self.names {
            offer_names(
                names,
                table.target_words(),
                &forms,
                &familiarity,
                next_kind(),
                &mut offers,
            );
        }
        if let Some(paraphrases) = &self.paraphrases {
            offer_paraphrases(paraphrases, table, &forms, next_kind(), &mut offers);
        }
        if let Some(pack) = &self.pack {
            let (known, words) = (table.target_words(), (&forms[..], &order[..]));
            offer_from_pack(pack, known, words, &familiarity, next_kind(), &mut offers);
        }
        if self.compounds {
            offer_compounds(table, language, &forms, &familiarity, next_kind(), &mut offers);
        }
        (order, offers)
    }
}
