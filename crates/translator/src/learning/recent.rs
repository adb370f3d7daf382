//! A cache language model (Kuhn and De Mori 1990): the n-grams of confirmed translations, which fade with age.

use std::f32::consts::LN_10;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use hashbrown::HashMap;
use tolmach_decode::{Feature, Step};
use tolmach_lm::{LanguageModel, State};

pub(crate) const RECENT: &str = "recent";
const CONTEXT: usize = 2;
/// After so many sentences, half of a count has faded.
const HALF_LIFE: f32 = 20.0;
/// What an occurrence counts for however old it is.
const LASTING: f32 = 0.05;
/// For each order, the most of the probability that it gets, and the count of its context at which it gets half of that.
const SHARES: [[f32; 2]; CONTEXT + 1] = [[0.15, 100.0], [0.2, 1.0], [0.3, 1.0]];

/// A count that fades, though never to nothing.
#[derive(Clone, Copy, Default)]
struct Count {
    all: f32,
    fresh: f32,
    /// The sentence at which `fresh` held.
    time: u32,
}

/// Words are known by their hashes. The latest is first, and 0 is none.
type Context = [u64; CONTEXT];

#[derive(Clone, Default)]
pub(crate) struct Ngrams {
    /// Of a context and a word, and with the word 0, of the context alone.
    counts: HashMap<(Context, u64), Count>,
    sentences: u32,
}

fn hash(word: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(word) | 1
}

/// The contexts of each order, the shortest first.
fn orders([last, before]: Context) -> impl Iterator<Item = Context> {
    [[0, 0], [last, 0], [last, before]]
        .into_iter()
        .take(1 + usize::from(last != 0) + usize::from(before != 0))
}

impl Ngrams {
    fn faded(&self, count: &Count) -> f32 {
        count.fresh * (-((self.sentences - count.time) as f32) / HALF_LIFE).exp2()
    }

    pub fn add(&mut self, words: &[String]) {
        self.sentences += 1;
        let mut context = Context::default();
        for word in words.iter().map(|word| hash(word)) {
            for key in orders(context).flat_map(|own| [(own, word), (own, 0)]) {
                let old = self.counts.get(&key).copied().unwrap_or_default();
                let new = Count {
                    all: old.all + 1.0,
                    fresh: self.faded(&old) + 1.0,
                    time: self.sentences,
                };
                self.counts.insert(key, new);
            }
            context = [word, context[0]];
        }
    }

    fn count(&self, context: Context, word: u64) -> f32 {
        self.counts.get(&(context, word)).map_or(0.0, |own| self.faded(own) + LASTING * own.all)
    }
}

/// Its value is what mixing with those n-grams adds to the language model's log probability.
pub(crate) struct Recent {
    pub lm: LanguageModel,
    pub ngrams: Arc<Ngrams>,
}

impl Recent {
    pub fn of_sentence(&self, words: &[String]) -> f32 {
        self.gain(self.start(), &Vec::from_iter(words.iter().map(String::as_str))).0
    }

    fn gain(
        &self,
        (mut state, mut context): (State, Context),
        words: &[&str],
    ) -> (f32, (State, Context)) {
        let mut gain = 0.0;
        for word in words {
            let (log10, own);
            ((log10, state), own) = (self.lm.score(&state, self.lm.id(word)), hash(word));
            let mix = |lower: f32, (context, [most, half]): (Context, [f32; 2])| {
                let total = self.ngrams.count(context, 0);
                let share = most / (total + half);
                lower * (1.0 - share * total) + share * self.ngrams.count(context, own)
            };
            let usual = (log10 * LN_10).exp().max(f32::MIN_POSITIVE);
            gain += (orders(context).zip(SHARES).fold(usual, mix) / usual).ln();
            context = [own, context[0]];
        }
        // A context that the cache lacks would only keep hypotheses apart.
        let known =
            orders(context).filter(|&own| self.ngrams.counts.contains_key(&(own, 0))).last();
        (gain, (state, known.unwrap_or_default()))
    }
}

impl Feature for Recent {
    type State = (State, Context);

    fn name(&self) -> String {
        RECENT.to_owned()
    }

    fn start(&self) -> Self::State {
        (self.lm.start(), Context::default())
    }

    fn estimate(&self, target: &[&str], values: &mut [f32]) {
        values[0] = self.gain(Default::default(), target).0;
    }

    fn advance(&self, state: &Self::State, step: &Step, values: &mut [f32]) -> Self::State {
        let next;
        (values[0], next) = self.gain(*state, step.target);
        next
    }
}
