//! Words with their factors between bars, as Moses writes them: `cats|cat|NOUN|Number=Plur`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{NONE, Word};

const NAMES: [&str; 5] = ["surface", "lemma", "tag", "features", "skip"];

/// Which factors a token has, in their order. It is written as in `surface,lemma,tag`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Factors(Vec<usize>);

/// A list that names no factors.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error(
    "`{0}` is no list of factors; expected surface and any of lemma, tag, features and skip, as in surface,lemma,tag"
)]
pub struct UnknownFactors(String);

impl Factors {
    /// The factors of a token, or `None` if it has too few. Further bars belong to the features if those
    /// come last, and otherwise to the first factor.
    pub fn read<'a>(&self, token: &'a str) -> Option<Word<'a>> {
        let mut fields: Vec<&str> = match self.0.last() {
            Some(3) => token.splitn(self.0.len(), '|').collect(),
            _ => token.rsplitn(self.0.len(), '|').collect::<Vec<_>>().into_iter().rev().collect(),
        };
        fields.retain(|field| !field.is_empty());
        let field = |factor: usize| {
            self.0.iter().position(|&own| own == factor).map_or(NONE, |at| fields[at])
        };
        (fields.len() == self.0.len()).then(|| {
            // Without features, a tag has to tell the forms of a lemma apart, and is no part of speech.
            let tag = if self.0.contains(&3) { field(2) } else { NONE };
            Word {
                lemma: field(1).into(),
                tag,
                fine_tag: field(2),
                features: field(3),
                ..Word::new(field(0))
            }
        })
    }

    /// The surface form of a token, which is all of it if it lacks the factors.
    pub fn surface<'a>(&self, token: &'a str) -> &'a str {
        self.read(token).map_or(token, |word| word.form)
    }

    /// Replaces what has been guessed of a word by what its token says.
    pub fn impose<'a>(&self, token: &'a str, word: &mut Word<'a>) {
        let Some(given) = self.read(token) else { return };
        if given.lemma != NONE {
            word.lemma = given.lemma;
        }
        if given.fine_tag != NONE || given.features != NONE {
            (word.tag, word.fine_tag, word.features) = (given.tag, given.fine_tag, given.features);
        }
    }
}

impl FromStr for Factors {
    type Err = UnknownFactors;

    fn from_str(list: &str) -> Result<Self, UnknownFactors> {
        let number =
            |name: &str| NAMES.iter().position(|known| name.trim().eq_ignore_ascii_case(known));
        let count =
            |factors: &[usize], factor| factors.iter().filter(|&&own| own == factor).count();
        let factors = list.split([',', '|']).map(number).collect::<Option<Vec<_>>>();
        let is_sound = |factors: &Vec<usize>| {
            count(factors, 0) == 1 && (1..4).all(|factor| count(factors, factor) <= 1)
        };
        factors.filter(is_sound).map(Factors).ok_or_else(|| UnknownFactors(list.to_owned()))
    }
}

impl fmt::Display for Factors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|&factor| NAMES[factor]).collect::<Vec<_>>().join(","))
    }
}

impl TryFrom<String> for Factors {
    type Error = UnknownFactors;

    fn try_from(list: String) -> Result<Self, UnknownFactors> {
        list.parse()
    }
}

impl From<Factors> for String {
    fn from(factors: Factors) -> String {
        factors.to_string()
    }
}

impl Word<'_> {
    /// Its universal tag, or failing that its fine one.
    pub fn any_tag(&self) -> &str {
        if self.tag == NONE { self.fine_tag } else { self.tag }
    }

    /// As `surface|lemma|tag|features`, with commas between the features and `&#124;` for any other bar.
    pub fn factored(&self) -> String {
        let features = self.features.replace('|', ",");
        [self.form, &self.lemma, self.any_tag(), &features]
            .map(|factor| factor.replace('|', "&#124;").replace(' ', "_"))
            .join("|")
    }

    /// What tells it from the other forms of its lemma.
    pub fn cell(&self) -> String {
        format!(
            "{} {}",
            self.tag,
            if self.features == NONE { self.fine_tag } else { self.features }
        )
    }
}
