//! The target's morphology by itself.

use crate::Pack;
use crate::features::Features;
use crate::generation::Word;
use crate::notation::Side;

impl Pack {
    /// The form of a lemma of the target. Each of `parts` is a category and then features, as in
    /// `["N", "plural", "dative"]`: the first describes the word itself, and any others its clitics.
    pub fn inflect<'a>(
        &self,
        lemma: &str,
        parts: impl IntoIterator<Item = impl IntoIterator<Item = &'a str>>,
    ) -> Result<String, crate::Error> {
        let (inventory, morphology) = (&self.0.inventory, &self.0.rules.morphology);
        let mut word = Word::default();
        for (at, part) in parts.into_iter().enumerate() {
            let mut names = part.into_iter();
            let name = names.next().unwrap_or("");
            let unknown = |name: &str| crate::Error::Undeclared(name.to_owned());
            let category = inventory.category(name).ok_or_else(|| unknown(name))?;
            let mut features = Features::NONE;
            for name in names {
                // An explanation prints `case=dative`.
                let named = inventory.named(Side::Target, name.rsplit('=').next().unwrap_or(name));
                let named =
                    named.ok().filter(|own| own.group.is_some()).ok_or_else(|| unknown(name))?;
                if named
                    .group
                    .is_some_and(|group| features.intersects(group.without(named.features)))
                {
                    return Err(crate::Error::Conflict(name.to_owned()));
                }
                features |= named.features;
            }
            match at {
                0 => morphology.stem(&mut word, lemma, (category, features), |text| {
                    self.0.vocabulary.id(text)
                }),
                _ => morphology.add_suffixes(&mut word, category, features),
            }
        }
        let mut text = String::new();
        morphology.spell(&word, &mut Vec::new(), &mut text);
        Ok(text)
    }
}
