//! The categories and features that a pack declares.

use hashbrown::HashMap;

use super::Parsed;
use crate::features::Features;

/// The number of a part of speech or a kind of phrase.
pub(crate) type Category = u8;

/// A token as it is written, for the words that a grammar names.
pub(crate) const TOKEN: Category = 0;
/// The place of a phrase that stands elsewhere.
pub(crate) const GAP: Category = 1;
pub(crate) const SENTENCE: Category = 2;
/// What is translated by itself where a sentence has no parse.
pub(crate) const FRAGMENT: Category = 3;
const CATEGORIES: [&str; 4] = ["Token", "Gap", "Sentence", "Fragment"];

/// The dictionary has no entry for it.
pub(crate) const UNTRANSLATED: Features = Features::only(0);
/// A number that is a label, and so is not rewritten.
pub(crate) const VERBATIM: Features = Features::only(1);
/// Understood but not said: rules see it, and no word is written for it.
pub(crate) const IMPLIED: Features = Features::only(2);
/// The phrase begins its sentence, or ends it.
pub(crate) const INITIAL: Features = Features::only(255);
pub(crate) const FINAL: Features = Features::only(254);
/// The phrase has a gap that is still to be filled.
pub(crate) const GAPPED: Features = Features::only(253);
/// The verb waits for its particle.
pub(crate) const SEPARABLE: Features = Features::only(252);

/// The language whose own features a section can name, besides those of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Source,
    Target,
}

/// A feature, or a name for several.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Named {
    pub features: Features,
    /// For a single feature, it and those that it excludes.
    pub group: Option<Features>,
}

#[derive(Debug, Default)]
struct Scope {
    names: HashMap<String, Named>,
    /// Each feature with its name and that of its group, as declared.
    listed: Vec<(Features, String, Option<String>)>,
    /// How many are the language's own. They are numbered down from the top, and the frame's up from
    /// 0, so the two languages share their numbers and cannot see each other's features.
    own: usize,
}

#[derive(Debug)]
pub(crate) struct Inventory {
    categories: Vec<String>,
    scopes: [Scope; 2],
    /// The features that belong to neither language.
    pub frame: Features,
}

impl Default for Inventory {
    fn default() -> Self {
        let mut inventory = Inventory {
            categories: CATEGORIES.map(String::from).into(),
            scopes: Default::default(),
            frame: Features::NONE,
        };
        let built_in = [
            (None, &["untranslated", "verbatim", "implied"][..]),
            (Some(Side::Source), &["initial", "final", "gap", "separable"]),
        ];
        for (side, names) in built_in {
            inventory.declare(side, None, names).expect("the names are few and distinct");
        }
        inventory
    }
}

impl Inventory {
    pub fn add_category(&mut self, name: &str) -> Parsed<()> {
        if !name.starts_with(char::is_uppercase) {
            return Err(format!("a category begins with a capital, and `{name}` does not"));
        }
        if self.category(name).is_none() {
            if self.categories.len() == u64::BITS as usize {
                return Err(format!("a pack can have {} categories at most", u64::BITS));
            }
            self.categories.push(name.to_owned());
        }
        Ok(())
    }

    #[inline]
    pub fn category(&self, name: &str) -> Option<Category> {
        name.starts_with(char::is_uppercase)
            .then(|| self.categories.iter().position(|known| known == name))?
            .map(|at| at as Category)
    }

    pub fn category_name(&self, category: Category) -> &str {
        &self.categories[category as usize]
    }

    pub fn categories(&self) -> &[String] {
        &self.categories
    }

    /// Declares features of one language, or else of the frame. Those of a `group` exclude each other.
    pub fn declare(
        &mut self,
        side: Option<Side>,
        group: Option<&str>,
        names: &[&str],
    ) -> Parsed<()> {
        let mut bits = Vec::new();
        for _ in names {
            let own = |side: Side| self.scopes[side as usize].own;
            let most = side.map_or(own(Side::Source).max(own(Side::Target)), own);
            let shared = self.frame.count() as usize;
            if most + shared == Features::CAPACITY {
                return Err(format!(
                    "the frame and one language can have {} features at most",
                    Features::CAPACITY
                ));
            }
            let bit = Features::only(side.map_or(shared, |_| Features::CAPACITY - 1 - most));
            match side {
                Some(side) => self.scopes[side as usize].own += 1,
                None => self.frame |= bit,
            }
            bits.push(bit);
        }
        let all = bits.iter().fold(Features::NONE, |all, &bit| all | bit);
        for (&name, bit) in names.iter().zip(bits) {
            self.name(
                side,
                name,
                Named { features: bit, group: Some(group.map_or(bit, |_| all)) },
            )?;
            for scope in self.scopes_of(side) {
                scope.listed.push((bit, name.to_owned(), group.map(str::to_owned)));
            }
        }
        group.map_or(Ok(()), |group| self.name(side, group, Named { features: all, group: None }))
    }

    fn scopes_of(&mut self, side: Option<Side>) -> &mut [Scope] {
        &mut self.scopes[side.map_or(0..2, |side| side as usize..side as usize + 1)]
    }

    pub fn name(&mut self, side: Option<Side>, name: &str, named: Named) -> Parsed<()> {
        for scope in self.scopes_of(side) {
            if scope.names.try_insert(name.to_owned(), named).is_err() {
                return Err(format!("`{name}` is declared twice"));
            }
        }
        Ok(())
    }

    pub fn has(&self, side: Side, name: &str) -> bool {
        self.scopes[side as usize].names.contains_key(name)
    }

    #[inline]
    pub fn named(&self, side: Side, name: &str) -> Parsed<Named> {
        self.scopes[side as usize].names.get(name).copied().ok_or_else(|| {
            let (own, other) = match side {
                Side::Source => ("source", Side::Target),
                Side::Target => ("target", Side::Source),
            };
            match self.has(other, name) {
                true => format!("`{name}` belongs to the other language, so it is not known here"),
                false => format!("there is no feature `{name}`; declare it in `== {own} features`"),
            }
        })
    }

    /// The names of `features`, each with that of its group.
    pub fn spell(
        &self,
        side: Side,
        features: Features,
    ) -> impl Iterator<Item = (&str, Option<&str>)> {
        (self.scopes[side as usize].listed.iter())
            .filter(move |(bit, ..)| features.intersects(*bit))
            .map(|(_, name, group)| (name.as_str(), group.as_deref()))
    }
}
