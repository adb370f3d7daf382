//! The options of each span of one sentence, and the future cost of what is left to translate.

use std::ops::Range;
use std::sync::Arc;

use crate::Decoder;
use crate::coverage::{Coverage, WINDOW};
use crate::options::Options;

pub(crate) struct Sentence {
    pub length: usize,
    /// The most words in a source phrase.
    pub longest: usize,
    /// By start, then by length.
    options: Vec<Option<Arc<Options>>>,
    /// For each span of `options`, its best outlook in each orientation.
    outlooks: Vec<[f32; 3]>,
    /// The best estimate of each span that is short enough to be a gap, by start and then length.
    gaps: Vec<f32>,
    widest_gap: usize,
    /// The best estimate of all from each position on.
    tails: Vec<f32>,
    /// For each position, the first that has the same word.
    pub first_copy: Vec<u32>,
}

impl Sentence {
    pub fn new(decoder: &Decoder, source: &[impl AsRef<str>]) -> Sentence {
        let (length, longest) = (source.len(), decoder.phrases.max_length().clamp(1, WINDOW));
        let ids: Vec<u32> = source
            .iter()
            .map(|word| decoder.phrases.source_words().id(word.as_ref()).unwrap_or(u32::MAX))
            .collect();
        let mut options = Vec::with_capacity(length * longest);
        for (start, word) in source.iter().enumerate() {
            for end in start + 1..=start + longest {
                let found =
                    ids.get(start..end).and_then(|phrase| decoder.cache.options(decoder, phrase));
                options.push(found.or_else(|| {
                    (end == start + 1).then(|| Arc::new(Options::copy(decoder, word.as_ref())))
                }));
            }
        }
        let outlook = |options: &Option<Arc<Options>>| {
            std::array::from_fn(|orientation| {
                options
                    .as_ref()
                    .map_or(f32::NEG_INFINITY, |options| options.ranked(orientation)[0].0)
            })
        };
        let outlooks: Vec<[f32; 3]> = options.iter().map(outlook).collect();

        let widest_gap = decoder.settings.distortion_limit;
        let (mut gaps, mut tails) =
            (vec![0.0; (length + 1) * (widest_gap + 1)], vec![0.0; length + 1]);
        for start in (0..length).rev() {
            let best = |width: usize, rest: &dyn Fn(usize) -> f32| {
                let phrases = (1..=width).zip(&outlooks[start * longest..][..longest]);
                phrases
                    .map(|(words, &outlook)| crate::options::best_of(outlook) + rest(words))
                    .fold(f32::NEG_INFINITY, f32::max)
            };
            tails[start] = best(length - start, &|words| tails[start + words]);
            for width in 1..=widest_gap.min(length - start) {
                gaps[start * (widest_gap + 1) + width] =
                    best(width, &|words| gaps[(start + words) * (widest_gap + 1) + width - words]);
            }
        }
        let mut seen = hashbrown::HashMap::new();
        let first_copy = source
            .iter()
            .zip(0..)
            .map(|(word, position)| *seen.entry(word.as_ref()).or_insert(position))
            .collect();
        Sentence { length, longest, options, outlooks, gaps, widest_gap, tails, first_copy }
    }

    /// The number of a span of at most `longest` words.
    #[inline]
    pub fn number(&self, span: &Range<usize>) -> u32 {
        (span.start * self.longest + span.len() - 1) as u32
    }

    /// The span with this number.
    pub fn span(&self, number: u32) -> Range<usize> {
        let (start, more) = (number as usize / self.longest, number as usize % self.longest);
        start..start + more + 1
    }

    /// The best outlook of a span in each orientation, if it has options.
    #[inline]
    pub fn outlook(&self, number: u32) -> Option<&[f32; 3]> {
        Some(&self.outlooks[number as usize]).filter(|outlook| outlook[0] > f32::NEG_INFINITY)
    }

    /// The options of a span that has an [`outlook`](Self::outlook).
    #[inline]
    pub fn options(&self, number: u32) -> &Options {
        self.options[number as usize].as_deref().expect("the search takes only spans with options")
    }

    /// The best that the uncovered words can be expected to add.
    #[inline]
    pub fn future(&self, coverage: Coverage) -> f32 {
        let mut future = 0.0;
        let tail =
            coverage.gaps(|gap| future += self.gaps[gap.start * (self.widest_gap + 1) + gap.len()]);
        future + self.tails[tail]
    }
}
