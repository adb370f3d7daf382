//! The options of each span of one sentence, and the future cost of what is left to translate.

use std::ops::Range;
use std::sync::Arc;

use crate::coverage::{Coverage, WINDOW};
use crate::joint::JointScorer;
use crate::options::{Choice, Options, best_of};
use crate::stateful::States;
use crate::{Decoder, Offer, Offers, Step, Word};

pub(crate) struct Sentence<'a> {
    pub decoder: &'a Decoder,
    pub words: &'a [&'a str],
    offers: &'a [Offer],
    pub joint: Option<JointScorer<'a>>,
    /// The most words in a span that has options.
    pub longest: usize,
    /// Spans are numbered by start and then by length, with this many for each start.
    stride: usize,
    options: Vec<Option<Arc<Options>>>,
    /// For each span, its best outlook in each orientation.
    outlooks: Vec<[f32; 4]>,
    /// For each span: bit `i` says that the span of its length `i` words later has options.
    starts: Vec<u64>,
    /// The best estimate of each span that is short enough to be a gap, by start and then length.
    gaps: Vec<f32>,
    widest_gap: usize,
    /// The best estimate of all from each position on.
    tails: Vec<f32>,
}

impl<'a> Sentence<'a> {
    pub fn new(decoder: &'a Decoder, words: &'a [&'a str], offers: Offers<'a>) -> Sentence<'a> {
        let (tables, length) = (&decoder.tables.phrases, words.len());
        let mut offered: Vec<(Range<usize>, usize)> = offers.inside(length).collect();
        offered.sort_by_key(|(span, _)| (span.start, span.end));
        let lengths = tables
            .iter()
            .map(|table| table.max_length())
            .chain(offered.iter().map(|(span, _)| span.len()));
        let stride = lengths.max().unwrap_or(0).clamp(1, WINDOW);
        let ids: Vec<Vec<u32>> = tables
            .iter()
            .map(|table| {
                table
                    .source_words()
                    .ids(words.iter().copied())
                    .map(|id| id.unwrap_or(u32::MAX))
                    .collect()
            })
            .collect();
        let (mut options, mut phrase, mut longest) =
            (vec![None::<Arc<Options>>; length * stride], Vec::new(), 1);
        for (start, options) in options.chunks_mut(stride).enumerate() {
            for (end, options) in (start + 1..=length).zip(options.iter_mut()) {
                phrase.clear();
                ids.iter().for_each(|ids| phrase.extend(&ids[start..end]));
                *options = decoder.options(&phrase).inspect(|_| longest = longest.max(end - start));
            }
        }
        for same in offered.chunk_by(|a, b| a.0 == b.0) {
            let (span, more) =
                (&same[0].0, same.iter().map(|&(_, index)| (index, &offers.all[index])));
            let own = &mut options[span.start * stride + span.len() - 1];
            let all =
                own.take().map(Arc::unwrap_or_clone).unwrap_or_default().with_offers(decoder, more);
            *own = (!all.choices.is_empty())
                .then(|| Arc::new(all))
                .inspect(|_| longest = longest.max(span.len()));
        }
        for (options, word) in options.iter_mut().step_by(stride).zip(words) {
            options.get_or_insert_with(|| Arc::new(Options::copy(decoder, word)));
        }
        let joint = JointScorer::new(decoder, words);
        if let Some(joint) = &joint {
            for (number, own) in options.iter_mut().enumerate() {
                let start = number / stride;
                let guess = |words: &[[u16; 2]]| {
                    joint.score(&mut tolmach_joint::State::before(start), start, words, false)
                };
                *own = own.take().map(|own| Arc::new(Arc::unwrap_or_clone(own).guessing(guess)));
            }
        }
        let outlook = |options: &Option<Arc<Options>>| {
            std::array::from_fn(|orientation| {
                options
                    .as_ref()
                    .map_or(f32::NEG_INFINITY, |options| options.ranked(orientation)[0].0)
            })
        };
        let outlooks: Vec<[f32; 4]> = options.iter().map(outlook).collect();
        let mut starts = vec![0; options.len() + stride];
        for span in (0..options.len()).rev() {
            starts[span] = starts[span + stride] << 1 | u64::from(options[span].is_some());
        }

        let widest_gap = decoder.settings.distortion_limit;
        let (mut gaps, mut tails) =
            (vec![0.0; (length + 1) * (widest_gap + 1)], vec![0.0; length + 1]);
        for start in (0..length).rev() {
            let best = |width: usize, rest: &dyn Fn(usize) -> f32| {
                let phrases = (1..=width).zip(&outlooks[start * stride..][..longest]);
                phrases
                    .map(|(words, &outlook)| best_of(outlook) + rest(words))
                    .fold(f32::NEG_INFINITY, f32::max)
            };
            tails[start] = best(length - start, &|words| tails[start + words]);
            for width in 1..=widest_gap.min(length - start) {
                gaps[start * (widest_gap + 1) + width] =
                    best(width, &|words| gaps[(start + words) * (widest_gap + 1) + width - words]);
            }
        }
        Sentence {
            decoder,
            words,
            offers: offers.all,
            joint,
            longest,
            stride,
            options,
            outlooks,
            starts,
            gaps,
            widest_gap,
            tails,
        }
    }

    /// The number of a span of at most `longest` words.
    #[inline]
    pub fn number(&self, span: &Range<usize>) -> u32 {
        (span.start * self.stride + span.len() - 1) as u32
    }

    /// The span with this number.
    pub fn span(&self, number: u32) -> Range<usize> {
        let (start, more) = (number as usize / self.stride, number as usize % self.stride);
        start..start + more + 1
    }

    /// Bit `i` says that the `length` words from `from + i` on have options.
    #[inline]
    pub fn starts(&self, from: usize, length: usize) -> u64 {
        self.starts[from * self.stride + length - 1]
    }

    /// The best outlook of a span in each orientation.
    #[inline]
    pub fn outlook(&self, number: u32) -> &[f32; 4] {
        &self.outlooks[number as usize]
    }

    /// The numbers of the spans that have options.
    pub fn spans_with_options(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.options).filter_map(|(number, options)| options.as_ref().map(|_| number))
    }

    /// The options of a span that has some.
    #[inline]
    pub fn options(&self, number: u32) -> &Options {
        self.options[number as usize].as_deref().expect("the search takes only spans with options")
    }

    /// The words of one of a span's choices.
    pub fn target(&self, span: u32, choice: &Choice) -> impl Iterator<Item = Word> {
        self.options(span).words(choice).iter().map(move |word| match choice.origin {
            Some(origin) if origin.table as usize >= self.decoder.tables.phrases.len() => {
                Word::Offered { offer: origin.entry, word: word.id }
            }
            Some(origin) => Word::Target { table: origin.table, id: word.id },
            None => Word::Copy(self.span(span).start as u32),
        })
    }

    #[inline]
    pub fn spell(&self, word: Word) -> &'a str {
        self.decoder.spell_word(word, self.words, self.offers)
    }

    /// Takes the stateful features from `state` through one of a span's choices.
    #[cold]
    pub fn advance(
        &self,
        states: &mut States,
        state: u32,
        span: u32,
        choice: &Choice,
        is_last: bool,
    ) -> u32 {
        let target: Vec<&str> = self.target(span, choice).map(|word| self.spell(word)).collect();
        let reordering =
            &self.options(span).scores(choice)[..self.decoder.layout.reordering_scores];
        states.advance(
            state,
            &Step {
                sentence: self.words,
                source: self.span(span),
                target: &target,
                reordering,
                is_last,
            },
        )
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
