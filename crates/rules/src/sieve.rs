//! Which of many tests a word or phrase passes.
//!
//! Rules tell few kinds of phrase apart, so each kind is tested once and the answer remembered.

use std::sync::atomic::{AtomicU32, Ordering};

use hashbrown::HashMap;

use crate::features::Features;
use crate::notation::{Category, NOTHING, Symbol, Test};

/// More answers than this are forgotten, to bound a thread's memory.
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(PartialEq, Eq, Hash)]
struct Kind {
    features: Features,
    /// Those of the sieve, the category, the role and the lemma, packed so as to be hashed at once.
    numbers: u128,
}

/// The answers of every sieve that a thread has used.
#[derive(Default)]
pub(crate) struct Memory {
    answers: HashMap<Kind, Answer>,
    bits: Vec<u64>,
}

/// Where a bit for each test of a sieve begins. It holds until [`Memory::tidy`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Answer(u32);

impl Memory {
    pub fn tidy(&mut self) {
        if self.answers.len() > MOST_REMEMBERED {
            self.answers.clear();
            self.bits.clear();
        }
    }

    /// The bits of tests `64 * index` and on.
    #[inline]
    pub fn word(&self, answer: Answer, index: usize) -> u64 {
        self.bits[answer.0 as usize + index]
    }

    #[inline]
    pub fn passes(&self, answer: Answer, test: usize) -> bool {
        self.word(answer, test / 64) >> (test % 64) & 1 == 1
    }
}

/// The tests that a category can pass.
#[derive(Clone, Debug, Default)]
struct Share {
    tests: Vec<usize>,
    /// All that they look at. The fewer, the fewer kinds there are to remember.
    features: Features,
}

#[derive(Debug, Default)]
pub(crate) struct Sieve {
    /// Tells it from the sieves of other packs too.
    id: u32,
    tests: Vec<Option<Test>>,
    shares: Vec<Share>,
    /// By symbol, a bit for each category that has a test which names it.
    named_by: Vec<u64>,
}

impl Sieve {
    /// Nothing passes a test that is None.
    pub fn new(tests: Vec<Option<Test>>) -> Sieve {
        static MADE: AtomicU32 = AtomicU32::new(1);
        let (mut shares, mut named_by) = (vec![Share::default(); u64::BITS as usize], Vec::new());
        for (index, test) in tests.iter().enumerate() {
            let Some(test) = test else { continue };
            for category in set_bits(test.categories, 0) {
                shares[category].tests.push(index);
                shares[category].features |= test.condition.wanted() | test.condition.none;
            }
            for &symbol in test.lemmas.iter().chain(&test.roles) {
                named_by.resize(named_by.len().max(symbol as usize + 1), 0);
                named_by[symbol as usize] |= test.categories;
            }
        }
        Sieve { id: MADE.fetch_add(1, Ordering::Relaxed), tests, shares, named_by }
    }

    /// How many words an answer has.
    pub fn words(&self) -> usize {
        self.tests.len().div_ceil(64)
    }

    #[inline]
    pub fn sift(
        &self,
        memory: &mut Memory,
        [role, lemma]: [Symbol; 2],
        category: Category,
        features: Features,
    ) -> Answer {
        let named = |symbol: Symbol| match self.named_by.get(symbol as usize) {
            Some(categories) if categories >> category & 1 == 1 => symbol,
            _ => NOTHING,
        };
        let (share, numbers) = (
            &self.shares[category as usize],
            [self.id, category.into(), named(role), named(lemma)],
        );
        let numbers = numbers.into_iter().fold(0, |all, number| all << 32 | u128::from(number));
        let Memory { answers, bits } = memory;
        *answers.entry(Kind { features: features & share.features, numbers }).or_insert_with(|| {
            let start = bits.len();
            bits.resize(start + self.words(), 0);
            let passes =
                |test: &Test| test.has_role(role) && test.accepts(lemma, category, features);
            for &at in &share.tests {
                bits[start + at / 64] |=
                    u64::from(self.tests[at].as_ref().is_some_and(passes)) << (at % 64);
            }
            Answer(start as u32)
        })
    }
}

/// The tests that are passed, given the word of an answer with this index.
#[inline]
pub(crate) fn set_bits(word: u64, index: usize) -> impl Iterator<Item = usize> {
    let some = |word: u64| (word != 0).then_some(word);
    std::iter::successors(some(word), move |word| some(word & (word - 1)))
        .map(move |word| 64 * index + word.trailing_zeros() as usize)
}
