//! Aligning the characters of word pairs by EM. Each source character gives a chunk of up to a few
//! target characters. A pair may also be no transliteration at all, which is how they are mined from
//! word links (Sajjad, Fraser and Schmid 2012; Durrani et al. 2014).

use hashbrown::HashMap;
use rayon::prelude::*;

const ITERATIONS: usize = 12;
/// Given room, the units learn to explain any word a little. So a pair must come to be this many times
/// likelier as a transliteration than not.
const ODDS: f64 = 100.0;
const DISCOUNT: f64 = 1.0;
/// Longer words are left out.
pub const LONGEST: usize = 40;
const PAIRS_PER_JOB: usize = 512;

/// A source character with its chunk.
pub type Unit<'a> = (char, &'a str);

/// The ways to align one pair.
struct Lattice {
    /// The characters of the source, and one more than those of the target.
    rows: usize,
    columns: usize,
    /// By source character, end of the chunk, and its length. Unit 0 is impossible.
    units: Vec<u32>,
    /// The probability of the target if it has nothing to do with the source.
    unrelated: f64,
}

impl Lattice {
    /// The cells before and after each step, and its unit, in an order that suits the forward pass.
    fn steps(&self) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> {
        let lengths = self.units.len() / (self.rows * self.columns);
        let possible = self.units.iter().enumerate().filter(|&(_, &unit)| unit != 0);
        possible.map(move |(at, &unit)| {
            (at / lengths - at % lengths, at / lengths + self.columns, unit as usize)
        })
    }

    fn forward(&self, probabilities: &[f64], join: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut cells = vec![0.0; (self.rows + 1) * self.columns];
        cells[0] = 1.0;
        self.steps().for_each(|(from, to, unit)| {
            cells[to] = join(cells[to], cells[from] * probabilities[unit])
        });
        cells
    }

    /// Gives `count` the expected units, and returns the probability that the pair is a transliteration.
    fn expect(&self, probabilities: &[f64], prior: f64, mut count: impl FnMut(usize, f64)) -> f64 {
        let forward = self.forward(probabilities, |a, b| a + b);
        let related = prior * forward[forward.len() - 1];
        let total = related + (1.0 - prior) * self.unrelated + f64::MIN_POSITIVE;
        let mut backward = vec![0.0; forward.len()];
        backward[forward.len() - 1] = prior / total;
        for (from, to, unit) in self.steps().rev() {
            let onward = probabilities[unit] * backward[to];
            backward[from] += onward;
            count(unit, forward[from] * onward);
        }
        related / total
    }

    fn best(&self, probabilities: &[f64]) -> Vec<usize> {
        let cells = self.forward(probabilities, f64::max);
        let (mut path, mut at) = (Vec::new(), cells.len() - 1);
        for (from, to, unit) in self.steps().rev() {
            if to == at && cells[from] * probabilities[unit] == cells[to] {
                path.push(unit);
                at = from;
            }
        }
        path.reverse();
        path
    }
}

/// The probability of each target word under a bigram model of their characters.
fn unrelated(pairs: &[[&str; 2]]) -> Vec<f64> {
    let bigrams = |word: &str| -> Vec<(char, char)> {
        [' '].into_iter().chain(word.chars()).zip(word.chars().chain([' '])).collect()
    };
    let (mut counts, mut totals) = (HashMap::new(), HashMap::new());
    for bigram in pairs.iter().flat_map(|[_, target]| bigrams(target)) {
        *counts.entry(bigram).or_insert(0.0) += 1.0;
        *totals.entry(bigram.0).or_insert(0.0) += 1.0;
    }
    let probability = |bigram: (char, char)| counts[&bigram] / (totals[&bigram.0] + 10.0);
    pairs.iter().map(|[_, target]| bigrams(target).into_iter().map(probability).product()).collect()
}

/// The units of each pair, or `None` for one that is no transliteration. The first `trusted` pairs are
/// taken to be, if their lengths allow it.
pub fn align<'a>(pairs: &[[&'a str; 2]], trusted: usize) -> Vec<Option<Vec<Unit<'a>>>> {
    let [sources, targets] =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side].chars().count()).sum::<usize>());
    let longest_chunk = (2 * targets).div_ceil(sources.max(1)).clamp(2, 5) + 1;
    let (mut numbers, mut units) = (HashMap::new(), vec![(' ', "")]);
    let mut lattice = |(&[source, target], unrelated): (&[&'a str; 2], f64)| {
        let starts: Vec<usize> =
            target.char_indices().map(|(at, _)| at).chain([target.len()]).collect();
        let (rows, columns) = (source.chars().count(), starts.len());
        let mut cells = vec![0; rows * columns * (longest_chunk + 1)];
        for (at, (row, c)) in
            cells.chunks_mut(columns * (longest_chunk + 1)).zip(source.chars().enumerate())
        {
            let reachable = |&end: &usize| columns - 1 - end <= (rows - 1 - row) * longest_chunk;
            for end in (0..columns).filter(reachable) {
                for length in (0..=longest_chunk.min(end))
                    .filter(|length| end - length <= row * longest_chunk)
                {
                    let unit = (c, &target[starts[end - length]..starts[end]]);
                    at[end * (longest_chunk + 1) + length] =
                        *numbers.entry(unit).or_insert_with(|| {
                            units.push(unit);
                            units.len() as u32 - 1
                        });
                }
            }
        }
        Lattice { rows, columns, units: cells, unrelated }
    };
    let lattices: Vec<Lattice> = pairs.iter().zip(unrelated(pairs)).map(&mut lattice).collect();

    // Chunks start as unlikely as their characters are one by one, with a hint from their Latin spelling.
    let guess = |&(c, chunk): &Unit| {
        let initial = |c: char| {
            any_ascii::any_ascii_char(c).bytes().next().map(|letter| letter.to_ascii_lowercase())
        };
        let sounds_alike = chunk.chars().next().is_some_and(|first| initial(first) == initial(c));
        0.3 * 0.03f64.powi(chunk.chars().count() as i32) * if sounds_alike { 30.0 } else { 1.0 }
    };
    let mut probabilities: Vec<f64> = units.iter().map(guess).collect();
    let (mut prior, mut beliefs) = (0.5, Vec::new());
    for iteration in 0..ITERATIONS {
        let wary = prior / ODDS.powf((iteration as f64 / 8.0).min(1.0));
        let expect = |(job, lattices): (usize, &[Lattice])| {
            let mut counts = vec![0.0; units.len()];
            let each = (job * PAIRS_PER_JOB..).zip(lattices).map(|(pair, lattice)| {
                lattice.expect(
                    &probabilities,
                    if pair < trusted { 1.0 } else { wary },
                    |unit, count| counts[unit] += count,
                )
            });
            (each.collect::<Vec<f64>>(), counts)
        };
        let mut counts = vec![0.0; units.len()];
        beliefs.clear();
        for jobs in lattices.chunks(16 * PAIRS_PER_JOB) {
            let first = beliefs.len() / PAIRS_PER_JOB;
            let done: Vec<_> = jobs
                .par_chunks(PAIRS_PER_JOB)
                .enumerate()
                .map(|(job, some)| expect((first + job, some)))
                .collect();
            for (own_beliefs, own_counts) in done {
                beliefs.extend(own_beliefs);
                counts.iter_mut().zip(own_counts).for_each(|(sum, count)| *sum += count);
            }
        }
        let mut totals = HashMap::new();
        units
            .iter()
            .zip(&counts)
            .for_each(|((c, _), count)| *totals.entry(c).or_insert(1.0) += count);
        // A unit that one pair alone supports is discounted, or each pair would explain itself.
        let estimate =
            |((c, _), &count): (&Unit, &f64)| count * count / (count + DISCOUNT) / totals[c];
        probabilities = units.iter().zip(&counts).map(estimate).collect();
        prior = (beliefs.iter().skip(trusted).sum::<f64>()
            / (beliefs.len() - trusted).max(1) as f64)
            .clamp(0.01, 0.99);
    }
    let units_of = |(lattice, belief): (&Lattice, f64)| {
        (belief > 0.5)
            .then(|| lattice.best(&probabilities).into_iter().map(|unit| units[unit]).collect())
    };
    lattices.par_iter().zip(beliefs).map(units_of).collect()
}
