//! Where systems go wrong, after compare-mt (Neubig et al. 2019).

use std::ops::RangeInclusive;

use rayon::prelude::*;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::words::{Numbering, Words};
use crate::{Bleu, Tokenization};

const LENGTHS: [usize; 6] = [0, 10, 20, 30, 40, 60];
const FREQUENCIES: [usize; 6] = [1, 2, 3, 10, 100, 1000];

/// The counts that fall in a bucket. The last bucket ends at `usize::MAX`.
pub type Bucket = RangeInclusive<usize>;

fn bucket(starts: &[usize], index: usize) -> Bucket {
    starts[index]..=starts.get(index + 1).map_or(usize::MAX, |next| next - 1)
}

fn bucket_of(starts: &[usize], count: usize) -> usize {
    starts.partition_point(|&start| start <= count).saturating_sub(1)
}

/// How well each system gives the words of one frequency.
#[derive(Clone, Debug, PartialEq)]
pub struct WordScores {
    /// How often each of the words occurs in the reference.
    pub frequency: Bucket,
    /// Their occurrences there, in all.
    pub words: usize,
    /// For each system, the F-measure of those words, in percent.
    pub f_measures: Vec<f64>,
}

/// One reference translation, split into words as BLEU splits it.
pub struct Analysis {
    bleu: Bleu,
    numbering: Numbering,
    reference: Vec<Vec<u32>>,
}

impl Analysis {
    /// Takes a line for each sentence.
    pub fn new<'a>(bleu: Bleu, reference: impl IntoIterator<Item = &'a str>) -> Analysis {
        let mut numbering = Numbering::default();
        let number = |line| numbering.add(&bleu.tokenization.words(line, bleu.lowercase));
        let reference = reference.into_iter().map(number).collect();
        Analysis { bleu, numbering, reference }
    }

    /// The indices of the sentences, by their number of words. No bucket is empty.
    pub fn by_length(&self) -> Vec<(Bucket, Vec<usize>)> {
        let mut buckets: Vec<_> =
            (0..LENGTHS.len()).map(|i| (bucket(&LENGTHS, i), Vec::new())).collect();
        for (line, words) in self.reference.iter().enumerate() {
            buckets[bucket_of(&LENGTHS, words.len())].1.push(line);
        }
        buckets.retain(|(_, lines)| !lines.is_empty());
        buckets
    }

    /// The words by their frequency. Words that the reference never has count with the rarest.
    pub fn by_frequency(&self, systems: &[Vec<&str>]) -> Vec<WordScores> {
        let mut counts = vec![0; *self.reference.iter().flatten().max().unwrap_or(&0) as usize + 1];
        self.reference.iter().flatten().for_each(|&word| counts[word as usize] += 1);
        let class = |word: u32| bucket_of(&FREQUENCIES, counts[word as usize]);
        let mut wanted = [0; FREQUENCIES.len()];
        self.reference.iter().flatten().for_each(|&word| wanted[class(word)] += 1);

        let f_measures = |lines: &Vec<&str>| -> [f64; FREQUENCIES.len()] {
            let [mut given, mut matched] = [[0; FREQUENCIES.len()]; 2];
            let mut left = vec![0u32; counts.len()];
            for (line, reference) in lines.iter().zip(&self.reference) {
                reference.iter().for_each(|&word| left[word as usize] += 1);
                for word in
                    self.numbering.find(&self.bleu.tokenization.words(line, self.bleu.lowercase))
                {
                    given[class(word)] += 1;
                    matched[class(word)] += usize::from(left[word as usize] > 0);
                    left[word as usize] = left[word as usize].saturating_sub(1);
                }
                reference.iter().for_each(|&word| left[word as usize] = 0);
            }
            std::array::from_fn(|i| 200.0 * matched[i] as f64 / (given[i] + wanted[i]) as f64)
        };
        let each: Vec<_> = systems.par_iter().map(f_measures).collect();
        let scores = |i: usize| WordScores {
            frequency: bucket(&FREQUENCIES, i),
            words: wanted[i],
            f_measures: each.iter().map(|system| system[i]).collect(),
        };
        (0..FREQUENCIES.len()).filter(|&i| wanted[i] > 0).map(scores).collect()
    }

    /// Two lines, each cut into stretches with whether the other lacks them.
    pub fn differences(&self, lines: [&str; 2]) -> [Vec<(String, bool)>; 2] {
        // This one splits both Chinese and Western text, and changes no entity.
        let is_char = self.bleu.tokenization == Tokenization::Char;
        let tokenization = if is_char { Tokenization::Char } else { Tokenization::Zh };
        let words = lines.map(|line| tokenization.words(line, false));
        let [old, new] = words.each_ref().map(|words| words.iter().collect::<Vec<_>>());
        let mut changed = [vec![true; old.len()], vec![true; new.len()]];
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            if let (DiffTag::Equal, old, new) = operation.as_tag_tuple() {
                changed[0][old].fill(false);
                changed[1][new].fill(false);
            }
        }
        [0, 1].map(|side| stretches(&words[side], &changed[side]))
    }
}

fn stretches(Words { text, spans }: &Words, changed: &[bool]) -> Vec<(String, bool)> {
    let (mut stretches, mut word, mut copied) = (Vec::new(), 0, 0);
    for run in changed.chunk_by(bool::eq) {
        if run[0] {
            let (start, end) = (spans[word].start, spans[word + run.len() - 1].end);
            stretches.extend([(&text[copied..start], false), (&text[start..end], true)]);
            copied = end;
        }
        word += run.len();
    }
    stretches.push((&text[copied..], false));
    let with_text = stretches.into_iter().filter(|(text, _)| !text.is_empty());
    with_text.map(|(text, changed)| (text.to_owned(), changed)).collect()
}
