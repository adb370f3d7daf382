//! Sentence alignment: which sentences of a document and of its translation go together.

mod anchors;
mod band;
mod judges;
mod lattice;
mod length;
mod lexical;
mod passes;
mod prior;

use std::fmt;
use std::ops::Range;

use tolmach_corpus::Text;

use crate::forms::Sides;
use crate::{Knowledge, TrainError};

/// Some sentences of each side.
type Spans = Sides<Range<usize>>;

/// What sentences are matched by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum SentenceMethod {
    /// Their lengths
    Length,
    /// Their words: those spelt alike, and those of a dictionary or a saved aligner
    Dictionary,
    /// Both. Without a saved aligner, translations of words are learnt from the documents
    #[default]
    Both,
}

/// Sentences that translate each other. One side is empty where a sentence has no counterpart.
#[derive(Clone, Debug, PartialEq)]
pub struct Bead {
    /// The source sentences, counted from 0 in their document.
    pub source: Range<usize>,
    /// The target sentences.
    pub target: Range<usize>,
    /// The probability that just these sentences make a bead.
    pub confidence: f32,
}

/// As `[0,1]:[0]`.
impl fmt::Display for Bead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |span: &Range<usize>| {
            span.clone().map(|at| at.to_string()).collect::<Vec<_>>().join(",")
        };
        write!(f, "[{}]:[{}]", list(&self.source), list(&self.target))
    }
}

/// The beads of each pair of documents, in order. Every sentence is in exactly one.
///
/// Each of `texts` holds one side's documents in a row, and `sizes` has the numbers of sentences in
/// each pair of them. `report` is given the number of passes done, and of all.
pub fn align_sentences(
    texts: [&Text; 2],
    sizes: &[[usize; 2]],
    method: SentenceMethod,
    knowledge: Knowledge,
    report: impl FnMut(usize, usize),
) -> Result<Vec<Vec<Bead>>, TrainError> {
    // Blank sentences take no part.
    let filled = texts
        .map(|text| (0..text.len()).filter(|&at| !text.span(at).is_empty()).collect::<Vec<_>>());
    let mut ends = [0usize; 2];
    let next = |size: &[usize; 2]| {
        [0, 1].map(|side| {
            let start = ends[side];
            ends[side] = start.saturating_add(size[side]).min(texts[side].len());
            start..ends[side]
        })
    };
    let documents: Vec<Spans> = sizes.iter().map(next).collect();
    let among_filled = |document: &Spans| {
        let place = |side: usize, at: usize| filled[side].partition_point(|&other| other < at);
        [0, 1].map(|side| place(side, document[side].start)..place(side, document[side].end))
    };
    let compact: Vec<Spans> = documents.iter().map(among_filled).collect();
    let selected = [0, 1].map(|side| texts[side].select(&filled[side]));
    let paths = passes::align(selected.each_ref(), &compact, method, knowledge, report)?;

    let with_blanks = |((document, compact), path): ((&Spans, &Spans), Vec<lattice::Step>)| {
        let mut beads = Beads::default();
        for step in &path {
            let spans = judges::spans(compact, step.to, step.shape);
            let original = |side: usize| {
                let sentences = &filled[side][spans[side].clone()];
                Some(
                    sentences.first()? - document[side].start
                        ..sentences.last()? + 1 - document[side].start,
                )
            };
            beads.push([0, 1].map(original), step.confidence);
        }
        beads.pass_blanks(document.each_ref().map(Range::len));
        beads.beads
    };
    Ok(documents.iter().zip(&compact).zip(paths).map(with_blanks).collect())
}

/// A document's beads so far, with one of its own for each blank sentence between them.
#[derive(Default)]
struct Beads {
    beads: Vec<Bead>,
    done: Sides<usize>,
}

impl Beads {
    fn add(&mut self, ends: Sides<usize>, confidence: f32) {
        self.beads.push(Bead {
            source: self.done[0]..ends[0],
            target: self.done[1]..ends[1],
            confidence,
        });
        self.done = ends;
    }

    fn pass_blanks(&mut self, until: Sides<usize>) {
        while self.done[0] < until[0] {
            self.add([self.done[0] + 1, self.done[1]], 1.0);
        }
        while self.done[1] < until[1] {
            self.add([self.done[0], self.done[1] + 1], 1.0);
        }
    }

    fn push(&mut self, spans: Sides<Option<Range<usize>>>, confidence: f32) {
        self.pass_blanks([0, 1].map(|side| spans[side].as_ref().map_or(0, |span| span.start)));
        self.add(
            [0, 1].map(|side| spans[side].as_ref().map_or(self.done[side], |span| span.end)),
            confidence,
        );
    }
}
