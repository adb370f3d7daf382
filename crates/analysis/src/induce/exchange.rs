//! Word classes by the exchange algorithm (Kneser and Ney 1993): each word in turn moves to the class
//! where a bigram model of the classes makes the text likeliest.

use hashbrown::HashMap;
use tolmach_corpus::{Classes, Numbering, Text};
use tolmach_store::Rows;

const ITERATIONS: usize = 8;
/// Words that occur less often than this, or are past this rank, go by their looks.
const FEWEST: u32 = 3;
const MOST_WORDS: usize = 50_000;

struct Exchange {
    /// The class of each word. The last word is the edge of a sentence, and has the last class to itself.
    classes: Vec<usize>,
    counts: Vec<u32>,
    size: usize,
    /// The counts of the pairs of classes, by the first and by the second.
    pairs: [Vec<u32>; 2],
    totals: Vec<u32>,
    /// n ln n for small n.
    entropies: Vec<f64>,
}

/// The classes after a word and those before it, with their counts, and how often it follows itself.
type Company = ([Vec<(usize, u32)>; 2], u32);

impl Exchange {
    #[inline]
    fn entropy(&self, count: u32) -> f64 {
        self.entropies
            .get(count as usize)
            .copied()
            .unwrap_or_else(|| f64::from(count) * f64::from(count).ln())
    }

    fn company(&self, word: usize, neighbours: &[Rows<[u32; 2]>; 2]) -> Company {
        let mut repeats = 0;
        let sides = neighbours.each_ref().map(|side| {
            let mut counts = vec![0; self.size];
            for &[other, count] in side.row(word) {
                if other as usize == word {
                    repeats = count
                } else {
                    counts[self.classes[other as usize]] += count
                }
            }
            counts.into_iter().enumerate().filter(|&(_, count)| count > 0).collect()
        });
        (sides, repeats)
    }

    /// Puts a word in a class for a `sign` of 1, and takes it out for -1.
    fn change(&mut self, word: usize, class: usize, (sides, repeats): &Company, sign: i32) {
        let add =
            |cell: &mut u32, count: u32| *cell = cell.wrapping_add(count.wrapping_mul(sign as u32));
        for (side, others) in sides.iter().enumerate() {
            for &(other, count) in others {
                add(&mut self.pairs[side][class * self.size + other], count);
                add(&mut self.pairs[1 - side][other * self.size + class], count);
            }
        }
        self.pairs
            .iter_mut()
            .for_each(|pairs| add(&mut pairs[class * self.size + class], *repeats));
        add(&mut self.totals[class], self.counts[word]);
        self.classes[word] = class;
    }

    /// The best class for a word that is in none.
    fn best(&self, word: usize, (sides, repeats): &Company) -> usize {
        let gain = |count: u32, more: u32| self.entropy(count + more) - self.entropy(count);
        let mut gains: Vec<f64> =
            self.totals.iter().map(|&total| -2.0 * gain(total, self.counts[word])).collect();
        let mut diagonal = vec![0; self.size];
        for (side, others) in sides.iter().enumerate() {
            for &(other, count) in others {
                let row = &self.pairs[1 - side][other * self.size..][..self.size];
                gains.iter_mut().zip(row).for_each(|(sum, &pair)| *sum += gain(pair, count));
                // Both sides, and the word's repeats, add to the one pair of a class with itself.
                gains[other] -= gain(row[other], count);
                diagonal[other] += count;
            }
        }
        let total = |class: usize| {
            gains[class] + gain(self.pairs[0][class * (self.size + 1)], diagonal[class] + repeats)
        };
        crate::labels::best((0..self.size - 1).map(|class| (class, total(class) as f32)))
    }
}

/// Sorts the words of `text` into at most `count` classes, which are named by numbers.
pub fn induce_classes(text: &Text, count: usize) -> Classes {
    let frequencies = text.counts();
    let mut names = Numbering::default();
    let number = |(id, word): (usize, &str)| {
        names.number(if frequencies[id] >= FEWEST && id < MOST_WORDS {
            word.to_owned()
        } else {
            Classes::stand_in(word)
        })
    };
    let (ids, names): (Vec<u32>, _) =
        (text.vocabulary().iter().enumerate().map(number).collect(), names.finish());
    let (edge, size) = (names.len(), count.clamp(1, 1000) + 1);

    let (mut bigrams, mut counts, mut last) = (HashMap::new(), vec![0; edge + 1], edge as u32);
    for word in
        text.words().iter().map(|&word| ids.get(word as usize).copied().unwrap_or(edge as u32))
    {
        *bigrams.entry([std::mem::replace(&mut last, word), word]).or_insert(0) += 1;
        counts[word as usize] += 1;
    }
    let neighbours = [0, 1].map(|side| {
        Rows::group(edge + 1, |add| {
            bigrams
                .iter()
                .for_each(|(pair, &count)| add(pair[side] as usize, [pair[1 - side], count]))
        })
    });
    let mut exchange = Exchange {
        classes: (0..edge).map(|word| word % (size - 1)).chain([size - 1]).collect(),
        counts,
        size,
        pairs: [vec![0; size * size], vec![0; size * size]],
        totals: vec![0; size],
        entropies: (0..1 << 15)
            .map(|count| f64::from(count) * f64::from(count.max(1)).ln())
            .collect(),
    };
    for (pair, &count) in &bigrams {
        let [first, second] = pair.map(|word| exchange.classes[word as usize]);
        exchange.pairs[0][first * size + second] += count;
        exchange.pairs[1][second * size + first] += count;
        exchange.totals[second] += count;
    }
    for word in (0..ITERATIONS).flat_map(|_| 0..edge) {
        let company = exchange.company(word, &neighbours);
        exchange.change(word, exchange.classes[word], &company, -1);
        exchange.change(word, exchange.best(word, &company), &company, 1);
    }
    let numbers: Vec<String> = (0..size).map(|class| class.to_string()).collect();
    Classes::new(names.iter().zip(exchange.classes.iter().map(|&class| &*numbers[class])))
}
