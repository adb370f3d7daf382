//! The words of one side as an aligner knows them.

use std::borrow::Cow;

use hashbrown::HashMap;
use tolmach_corpus::{END, Text, Vocabulary, WordId};
use tolmach_ibm1::lanes::LogProduct;
use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::spelling::Spelling;

/// A word has a form at each level: the word itself, and its stem.
pub(crate) const LEVELS: usize = 2;
pub(crate) const UNKNOWN: WordId = WordId::MAX;

/// Something for the source side, and then for the target side.
pub(crate) type Sides<T> = [T; 2];

/// A token, ready to be aligned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub forms: [WordId; LEVELS],
    /// Empty for a word so frequent that its spelling can add nothing.
    pub spelling: Spelling,
    pub is_punctuation: bool,
}

pub(crate) fn is_punctuation(token: &str) -> bool {
    !token.chars().any(char::is_alphanumeric)
}

/// How a form has been used.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Usage {
    pub tokens: f32,
    /// How much more often it has begun a clause than ended one. Articles and prepositions have,
    /// and postpositions have not.
    pub beginnings: f32,
}

/// Each word of `text` with its usage, in the order of their ids.
pub(crate) fn usages(text: &Text) -> impl Iterator<Item = (&str, Usage)> {
    let is_mark: Vec<bool> = text.vocabulary().iter().map(is_punctuation).collect();
    let mut counts = vec![[0i64; 2]; is_mark.len()];
    let mut previous = END;
    for &word in text.words() {
        let is_boundary =
            |word: WordId| i64::from(is_mark.get(word as usize).copied().unwrap_or(true));
        if let Some([tokens, beginnings]) = counts.get_mut(word as usize) {
            *tokens += 1;
            *beginnings += is_boundary(previous);
        }
        if let Some([_, beginnings]) = counts.get_mut(previous as usize) {
            *beginnings -= is_boundary(word);
        }
        previous = word;
    }
    let usage = |[tokens, beginnings]: [i64; 2]| Usage {
        tokens: tokens as f32,
        beginnings: beginnings as f32,
    };
    text.vocabulary().iter().zip(counts.into_iter().map(usage))
}

/// The forms of one side at one level. The more frequent a form, the lower its id.
#[derive(Clone, Debug)]
pub(crate) struct Forms {
    pub vocabulary: Vocabulary,
    usages: Array<Usage>,
    /// The number of tokens, and at least 1.
    pub total: f32,
}

impl Forms {
    /// Adds up the usages of equal forms.
    pub fn new<'a>(uses: impl Iterator<Item = (Cow<'a, str>, Usage)>) -> Forms {
        let mut sums: HashMap<Cow<str>, (usize, Usage)> = HashMap::new();
        let mut total = 0.0;
        for (place, (form, usage)) in uses.enumerate() {
            let (_, sum) = sums.entry(form).or_insert((place, Usage::default()));
            sum.tokens += usage.tokens;
            sum.beginnings += usage.beginnings;
            total += f64::from(usage.tokens);
        }
        let mut sorted: Vec<_> = sums.into_iter().collect();
        sorted.sort_unstable_by(|(_, a), (_, b)| {
            b.1.tokens.total_cmp(&a.1.tokens).then(a.0.cmp(&b.0))
        });
        Forms {
            vocabulary: Vocabulary::new(sorted.iter().map(|(form, _)| &**form)),
            usages: sorted.iter().map(|(_, (_, usage))| *usage).collect::<Vec<_>>().into(),
            total: total.max(1.0) as f32,
        }
    }

    pub fn len(&self) -> usize {
        self.vocabulary.len()
    }

    pub fn id(&self, form: &str) -> WordId {
        self.vocabulary.id(form).unwrap_or(UNKNOWN)
    }

    #[inline]
    pub fn usage(&self, id: WordId) -> Usage {
        self.usages.get(id as usize).copied().unwrap_or_default()
    }

    /// The form's share of all tokens. One that was never seen counts as seen once.
    #[inline]
    pub fn probability(&self, id: WordId) -> f32 {
        self.usage(id).tokens.max(1.0) / self.total
    }

    /// The natural log of the probability of some words, each on its own.
    pub fn log_probability(&self, words: &[Word]) -> f64 {
        let mut product = LogProduct::ONE;
        words.iter().for_each(|word| product.multiply(self.probability(word.forms[0])));
        product.ln()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Usage)> {
        self.vocabulary.iter().zip(self.usages.iter().copied())
    }
}

impl Stored for Forms {
    const KIND: Kind = Kind::new("forms", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.vocabulary.write(writer);
        writer.array(&self.usages);
        writer.value(&self.total);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Forms {
            vocabulary: Vocabulary::read(reader)?,
            usages: reader.array()?,
            total: reader.value()?,
        })
    }
}
