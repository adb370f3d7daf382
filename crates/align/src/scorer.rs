//! An aligner made ready for the sentences of two texts.

use std::ops::Range;

use tolmach_corpus::Text;

use crate::aligner::{Model, Workspace};
use crate::backoff::{Learnt, Trainer};
use crate::corpus::Corpus;
use crate::forms::{Sides, Word};
use crate::{Aligner, Symmetrization};

pub(crate) struct Scorer<'a> {
    pub aligner: Aligner,
    pub texts: Sides<&'a Text>,
    /// Each word of the texts' vocabularies.
    pub words: Sides<Vec<Word>>,
    /// If it was trained on these texts, what each pair taught it.
    learnt: Option<Learnt>,
}

impl<'a> Scorer<'a> {
    pub fn of_saved(aligner: &Aligner, texts: Sides<&'a Text>) -> Scorer<'a> {
        let words = Corpus::new(texts).words(|side, token| aligner.word(side, token));
        Scorer { aligner: aligner.clone(), texts, words, learnt: None }
    }

    pub fn of_learnt(trainer: &Trainer, learnt: Learnt, texts: Sides<&'a Text>) -> Scorer<'a> {
        let aligner = Aligner {
            model: Model::Backoff(learnt.model.clone().into()),
            symmetrize: Symmetrization::default(),
        };
        Scorer { aligner, texts, words: trainer.words.clone(), learnt: Some(learnt) }
    }

    /// Has the aligner do without what these training pairs taught it, so that they are judged as
    /// new pairs would be.
    pub fn leave_out(&self, pairs: impl IntoIterator<Item = usize>, work: &mut Workspace) {
        work.left_out.clear();
        if let Some(learnt) = &self.learnt {
            pairs
                .into_iter()
                .for_each(|pair| learnt.add_own_counts(pair, &self.words, &mut work.left_out));
        }
    }

    /// Gives the workspace the words of some sentences.
    pub fn load(&self, side: usize, sentences: Range<usize>, work: &mut Workspace) {
        work.load_side(side, self.texts[side], sentences, &self.words[side]);
    }

    /// The [score](crate::Aligned::score) of some sentences of each side.
    pub fn score(
        &self,
        [source, target]: Sides<Range<usize>>,
        work: &mut Workspace,
    ) -> Option<f32> {
        self.load(0, source, work);
        self.load(1, target, work);
        work.is_alignable().then(|| {
            self.aligner.emit(work);
            self.aligner.expect(work, false)
        })
    }
}
