//! The textbook aligners: one table of word translations, and Model 1, Model 2 or an HMM.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use tolmach_corpus::{Bitext, WordId};
use tolmach_ibm1::{
    AlignmentModel, Direction, Em, Estimation, Matrix, Model1, Model2, TranslationTable,
};
use tolmach_store::{Array, Budget, Kind, Reader, Rows, Stored, WorkError, Writer};

use crate::forms::{Forms, Sides, UNKNOWN, Word, is_punctuation, usages};
use crate::trellis::Trellis;
use crate::{Hmm, Method, Settings};

/// Added to each count of the translation table when the directions are trained to agree.
const SMOOTHING: f32 = 1e-4;
/// The probability of the empty word in the hidden Markov model.
const EMPTY: f32 = 0.08;
/// Lower probabilities are not kept, and this stands for them.
const FLOOR: f32 = 1e-6;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Positions {
    Model1,
    Model2,
    Hmm(Box<[Hmm; 2]>),
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Cell {
    target: WordId,
    probabilities: [f32; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct Classic {
    pub forms: Sides<Forms>,
    /// A row for each source word, sorted by target word.
    cells: Rows<Cell>,
    /// In each direction, the probability of each word given the empty word.
    empty: [Array<f32>; 2],
    positions: Positions,
}

/// Trains a model of both directions, and gives `report` the likelihoods of each iteration.
fn train<M: AlignmentModel + Clone>(
    em: &mut Em,
    model: M,
    iterations: usize,
    mut report: impl FnMut([f64; 2]),
) -> [M; 2] {
    let mut models = [model.clone(), model];
    (0..iterations).for_each(|_| report(em.iterate(&mut models)));
    models
}

impl Classic {
    pub fn train(
        bitext: &Bitext,
        settings: &Settings,
        budget: &Budget,
        mut report: impl FnMut(Method, [f64; 2]),
    ) -> Result<Classic, WorkError> {
        let estimation = if settings.agreement {
            Estimation { agreement: true, smoothing: SMOOTHING }
        } else {
            Estimation::PLAIN
        };
        let (mut em, iterations) = (Em::new(bitext, estimation, budget)?, settings.iterations);
        let mut positions = Positions::Model2;
        if settings.method == Method::Model2 {
            train(&mut em, Model2::default(), iterations, |likelihoods| {
                report(Method::Model2, likelihoods)
            });
        } else {
            train(&mut em, Model1, iterations, |likelihoods| report(Method::Model1, likelihoods));
            positions = Positions::Model1;
        }
        if settings.method == Method::Hmm {
            let hmms = train(&mut em, Hmm::new(EMPTY), iterations, |likelihoods| {
                report(Method::Hmm, likelihoods)
            });
            positions = Positions::Hmm(hmms.into());
        }
        Ok(Classic::new(bitext, em.table(), positions))
    }

    fn new(bitext: &Bitext, table: &TranslationTable, positions: Positions) -> Classic {
        let texts = [bitext.source(), bitext.target()];
        let forms =
            texts.map(|text| Forms::new(usages(text).map(|(word, usage)| (word.into(), usage))));
        let [sources, targets] = [0, 1].map(|side| -> Vec<WordId> {
            forms[side]
                .vocabulary
                .iter()
                .filter_map(|word| texts[side].vocabulary().id(word))
                .collect()
        });
        let renumbered: Vec<WordId> =
            texts[1].vocabulary().iter().map(|word| forms[1].id(word)).collect();
        let cells = Rows::new(sources.iter().map(|&source| {
            let kept = table.cells(source).filter(|(_, probabilities)| {
                probabilities.iter().any(|&probability| probability > FLOOR)
            });
            let mut row: Vec<_> = kept
                .map(|(target, probabilities)| Cell {
                    target: renumbered[target as usize],
                    probabilities,
                })
                .collect();
            row.sort_unstable_by_key(|cell| cell.target);
            row
        }));
        let empty = [(Direction::Forward, targets), (Direction::Reverse, sources)].map(
            |(direction, words)| {
                words
                    .into_iter()
                    .map(|word| table.probability(direction, None, word))
                    .collect::<Vec<_>>()
                    .into()
            },
        );
        Classic { forms, cells, empty, positions }
    }

    pub fn method(&self) -> Method {
        match self.positions {
            Positions::Model1 => Method::Model1,
            Positions::Model2 => Method::Model2,
            Positions::Hmm(_) => Method::Hmm,
        }
    }

    pub fn word(&self, side: usize, token: &str) -> Word {
        Word {
            forms: [self.forms[side].id(token), UNKNOWN],
            spelling: Default::default(),
            is_punctuation: is_punctuation(token),
        }
    }

    /// Fills both matrices with each probability's ratio to the generated word's own frequency.
    pub fn emit(&self, words: Sides<&[Word]>, matrices: &mut [Matrix; 2]) {
        let scales = [0, 1].map(|side| -> Vec<f32> {
            words[side]
                .iter()
                .map(|word| self.forms[side].probability(word.forms[0]).recip())
                .collect()
        });
        for (direction, matrix) in matrices.iter_mut().enumerate() {
            matrix.reset(words[1 - direction].len(), words[direction].len());
            for (j, (word, scale)) in
                words[1 - direction].iter().zip(&scales[1 - direction]).enumerate()
            {
                matrix.row_mut(j)[0] = self.empty[direction]
                    .get(word.forms[0] as usize)
                    .map_or(FLOOR, |empty| empty.max(FLOOR))
                    * scale;
            }
        }
        for (i, source) in words[0].iter().enumerate() {
            let row = self.cells.row(source.forms[0] as usize);
            for (j, target) in words[1].iter().enumerate() {
                // No word lies further into a row than its id.
                let row = &row[..row.len().min((target.forms[0] as usize).saturating_add(1))];
                let found = row.binary_search_by_key(&target.forms[0], |cell| cell.target);
                let [forward, reverse] = found.map_or([FLOOR; 2], |at| row[at].probabilities);
                *matrices[0].cell_mut(j, i) = forward.max(FLOOR) * scales[1][j];
                *matrices[1].cell_mut(i, j) = reverse.max(FLOOR) * scales[0][i];
            }
        }
    }

    /// Replaces the emissions of one direction by posteriors, and gives their log likelihood.
    pub fn expect(&self, direction: usize, matrix: &mut Matrix, trellis: &mut Trellis) -> f64 {
        match &self.positions {
            Positions::Model1 => Model1.expect(matrix, &mut ()),
            Positions::Model2 => Model2::default().expect(matrix, &mut Default::default()),
            Positions::Hmm(hmms) => {
                let likelihood = hmms[direction].forward(matrix, trellis);
                trellis.backward(matrix);
                likelihood
            }
        }
    }

    pub fn translations(
        &self,
        direction: usize,
        mut emit: impl FnMut(Option<WordId>, WordId, f32),
    ) {
        for (source, row) in (0..).zip(self.cells.iter()) {
            for cell in row {
                let pair = [source, cell.target];
                emit(Some(pair[direction]), pair[1 - direction], cell.probabilities[direction]);
            }
        }
        (0..)
            .zip(self.empty[direction].iter())
            .for_each(|(word, &probability)| emit(None, word, probability));
    }
}

impl Stored for Classic {
    const KIND: Kind = Kind::new("classic", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.forms.write(writer);
        self.cells.write(writer);
        self.empty.iter().for_each(|empty| writer.array(empty));
        writer.value(&self.positions);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (forms, cells) = (Stored::read(reader)?, Rows::read(reader)?);
        Ok(Classic {
            forms,
            cells,
            empty: [reader.array()?, reader.array()?],
            positions: reader.value()?,
        })
    }
}
