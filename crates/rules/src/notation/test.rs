//! `object: tea|coffee N [definite]`: what a rule asks of one word or phrase.

use super::{Category, Line, Parsed, Symbol};
use crate::features::{Condition, Features};

/// A part that is left out accepts anything.
#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub roles: Vec<Symbol>,
    pub lemmas: Vec<Symbol>,
    /// A bit for each.
    pub categories: u64,
    pub condition: Condition,
}

fn alternatives(line: &mut Line) -> Parsed<Vec<Symbol>> {
    let mut lemmas = Vec::from_iter(line.lemma()?);
    while !lemmas.is_empty() && line.take("|") {
        lemmas.push(line.lemma()?.ok_or_else(|| line.expected("a word after `|`"))?);
    }
    Ok(lemmas)
}

impl Test {
    pub const ANY_CATEGORY: u64 = u64::MAX;

    /// Reads all but the features.
    pub fn read_names(line: &mut Line) -> Parsed<Test> {
        let (mut roles, mut lemmas) = (Vec::new(), alternatives(line)?);
        if !lemmas.is_empty() && line.take(":") {
            roles = lemmas.into_iter().map(|role| line.role(role)).collect();
            lemmas = alternatives(line)?;
        }
        let mut categories = line.any_category().map_or(Test::ANY_CATEGORY, |first| 1 << first);
        while line.take("|") {
            categories |= 1 << line.category()?;
        }
        Ok(Test { roles, lemmas, categories, condition: Condition::default() })
    }

    pub fn read(line: &mut Line) -> Parsed<Test> {
        let names = Test::read_names(line)?;
        Ok(Test { condition: line.condition()?, ..names })
    }

    /// Its category, if it names just one.
    pub fn category(&self) -> Option<Category> {
        self.categories.is_power_of_two().then(|| self.categories.trailing_zeros() as Category)
    }

    #[inline]
    pub fn allows(&self, category: Category) -> bool {
        self.categories >> category & 1 == 1
    }

    #[inline]
    pub fn has_role(&self, role: Symbol) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    /// Whether all but the role fit.
    #[inline(always)]
    pub fn accepts(&self, lemma: Symbol, category: Category, features: Features) -> bool {
        self.allows(category)
            && (self.lemmas.is_empty() || self.lemmas.contains(&lemma))
            && self.condition.holds(features)
    }
}
