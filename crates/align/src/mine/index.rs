//! A few candidates for each sentence, from an index of the other side by the starts of its words.

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_corpus::{Text, WordId};
use tolmach_store::Rows;

use crate::forms::{Sides, Word};
use crate::scorer::Scorer;
use crate::spelling::Spelling;

/// How many entries of the index one sentence may read, which keeps the time linear.
const BUDGET: usize = 10_000;
/// How many candidates each sentence has scored.
const CANDIDATES: usize = 4;
/// Less likely translations are not looked for.
const LEAST_PROBABILITY: f32 = 0.1;
/// The probability that a word is spelt much the same in the other language.
const COGNATE: f32 = 0.3;

/// The sentences of one side, by the keys of their words.
struct Index {
    keys: HashMap<u64, u32>,
    sentences: Rows<u32>,
    /// How much each key tells: its inverse document frequency.
    weights: Vec<f32>,
    /// The sum of the weights of each sentence's keys.
    masses: Vec<f32>,
}

impl Index {
    fn new(text: &Text) -> Index {
        let mut keys = HashMap::new();
        let number = |word: &str| {
            let next = keys.len() as u32;
            *keys.entry(Spelling::of(word).key()).or_insert(next)
        };
        let key_of: Vec<u32> = text.vocabulary().iter().map(number).collect();
        let distinct = |sentence: &[WordId]| {
            let mut keys: Vec<u32> = sentence.iter().map(|&word| key_of[word as usize]).collect();
            keys.sort_unstable();
            keys.dedup();
            keys
        };
        let contents = Rows::new(text.sentences().map(distinct));
        let sentences = contents.transposed(keys.len());
        let weights: Vec<f32> =
            sentences.iter().map(|row| ((text.len() + 1) as f32 / row.len() as f32).ln()).collect();
        let masses = contents
            .iter()
            .map(|keys| keys.iter().map(|&key| weights[key as usize]).sum())
            .collect();
        Index { keys, sentences, weights, masses }
    }

    fn key(&self, word: &str) -> Option<u32> {
        self.keys.get(&Spelling::of(word).key()).copied()
    }

    /// The sentences that best match some keys, each wanted with a probability. `mass` is that of
    /// the sentence that wants them, and `sums` is zero for each sentence.
    fn search(&self, mut wanted: Vec<(u32, f32)>, mass: f32, sums: &mut [f32]) -> Vec<u32> {
        let postings = |key: u32| self.sentences.row(key as usize);
        wanted.sort_unstable_by(|a, b| {
            (postings(a.0).len(), a.0).cmp(&(postings(b.0).len(), b.0)).then(b.1.total_cmp(&a.1))
        });
        wanted.dedup_by_key(|(key, _)| *key);
        let (mut met, mut budget) = (Vec::new(), BUDGET);
        for (key, probability) in wanted {
            let Some(left) = budget.checked_sub(postings(key).len()) else { break };
            budget = left;
            let weight = probability.sqrt() * self.weights[key as usize];
            for &sentence in postings(key) {
                if sums[sentence as usize] == 0.0 {
                    met.push(sentence);
                }
                sums[sentence as usize] += weight;
            }
        }
        let similarity = |sentence: u32| {
            (
                std::mem::take(&mut sums[sentence as usize])
                    / mass.max(self.masses[sentence as usize]),
                sentence,
            )
        };
        let mut ranked: Vec<(f32, u32)> = met.into_iter().map(similarity).collect();
        if ranked.len() > CANDIDATES {
            ranked
                .select_nth_unstable_by(CANDIDATES, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        }
        ranked.into_iter().take(CANDIDATES).map(|(_, sentence)| sentence).collect()
    }
}

/// Each sentence of `side` with a few of the other side's.
fn of_side(scorer: &Scorer, indices: &Sides<Index>, side: usize) -> Vec<Sides<u32>> {
    let (text, index, known) =
        (scorer.texts[side], &indices[1 - side], scorer.aligner.vocabularies());
    let mut translations = vec![Vec::new(); known[side].len()];
    scorer.aligner.each_translation(side, |given, word, probability| {
        if let Some(list) = given
            .filter(|_| probability >= LEAST_PROBABILITY)
            .and_then(|given| translations.get_mut(given as usize))
        {
            list.extend(index.key(known[1 - side].word(word)).map(|key| (key, probability)));
        }
    });
    let keys_of = |(token, word): (&str, &Word)| {
        let cognate = index
            .key(token)
            .filter(|_| !word.spelling.is_empty() || word.forms[0] as usize >= translations.len());
        let listed = translations.get(word.forms[0] as usize).into_iter().flatten().copied();
        listed.chain(cognate.map(|key| (key, COGNATE))).collect::<Vec<_>>()
    };
    let keys: Vec<_> = text.vocabulary().iter().zip(&scorer.words[side]).map(keys_of).collect();
    let search = |sums: &mut Vec<f32>, sentence: usize| {
        let wanted = text
            .sentence(sentence)
            .iter()
            .flat_map(|&word| &keys[word as usize])
            .copied()
            .collect();
        let found = index.search(wanted, indices[side].masses[sentence], sums);
        found.into_iter().map(move |other| {
            if side == 0 { [sentence as u32, other] } else { [other, sentence as u32] }
        })
    };
    (0..text.len())
        .into_par_iter()
        .with_min_len(256)
        .map_init(|| vec![0.0; index.masses.len()], search)
        .flatten_iter()
        .collect()
}

/// The pairs of sentences that are worth scoring, in order.
pub(super) fn candidates(scorer: &Scorer) -> Vec<Sides<u32>> {
    let indices =
        rayon::join(|| Index::new(scorer.texts[0]), || Index::new(scorer.texts[1])).into();
    let mut pairs = [0, 1].map(|side| of_side(scorer, &indices, side)).concat();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}
