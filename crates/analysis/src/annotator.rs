//! Giving words their factors, in whichever way a language allows, and keeping those of a corpus.

use rayon::prelude::*;
use tolmach_corpus::{Numbering, Text, Vocabulary};
use tolmach_store::{Kind, Reader, Rows, Stored, Writer};

use crate::{Analyzer, Induced, NONE, Word};

const SENTENCES_AT_ONCE: usize = 4096;

/// An analyser, or failing that what has been induced.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Annotator {
    Trained(Box<Analyzer>),
    Induced(Box<Induced>),
}

impl Annotator {
    /// The factors of a sentence's words, and with `parse` their tree if there is a parser.
    pub fn analyze<'a>(&'a self, forms: &[&'a str], parse: bool) -> Vec<Word<'a>> {
        match self {
            Annotator::Trained(analyzer) => analyzer.analyze(forms, parse),
            Annotator::Induced(induced) => forms.iter().map(|form| induced.analyze(form)).collect(),
        }
    }

    /// As [`Analyzer::readings`]. What is induced has one.
    pub fn readings<'a>(&'a self, form: &'a str) -> Vec<(Word<'a>, usize)> {
        match self {
            Annotator::Trained(analyzer) => analyzer.readings(form),
            Annotator::Induced(induced) => vec![(induced.analyze(form), 0)],
        }
    }
}

impl Stored for Annotator {
    const KIND: Kind = Kind::new("annotator", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&matches!(self, Annotator::Trained(_)));
        match self {
            Annotator::Trained(analyzer) => analyzer.write(writer),
            Annotator::Induced(induced) => induced.write(writer),
        }
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(match reader.value()? {
            true => Annotator::Trained(Analyzer::read(reader)?.into()),
            false => Annotator::Induced(Induced::read(reader)?.into()),
        })
    }
}

/// The words of a text with their factors.
#[derive(Clone, Debug)]
pub struct Annotated {
    forms: Text,
    /// For each word: its lemma, its label, and one more than its head.
    words: Rows<[u32; 3]>,
    lemmas: Vocabulary,
    /// The tags, the features and the relation, between tabs.
    labels: Vocabulary,
}

impl Annotated {
    /// `annotate` is given the index and the forms of each sentence, and gives a word for each form.
    pub fn new<'a>(
        forms: &'a Text,
        annotate: impl Fn(usize, &[&'a str]) -> Vec<Word<'a>> + Sync,
    ) -> Annotated {
        let (mut lemmas, mut labels) = (Numbering::default(), Numbering::default());
        let mut pack = |word: Word<'a>| {
            let label = [word.tag, word.fine_tag, word.features, word.relation].join("\t");
            [
                lemmas.number(word.lemma),
                labels.number(label),
                word.head.map_or(0, |head| head as u32 + 1),
            ]
        };
        let sentences = (0..forms.len()).step_by(SENTENCES_AT_ONCE).flat_map(|first| {
            let some = (first..forms.len().min(first + SENTENCES_AT_ONCE)).into_par_iter();
            some.map(|index| annotate(index, &forms.spell(index))).collect::<Vec<_>>()
        });
        let words =
            Rows::new(sentences.map(|words| words.into_iter().map(&mut pack).collect::<Vec<_>>()));
        Annotated { forms: forms.clone(), words, lemmas: lemmas.finish(), labels: labels.finish() }
    }

    /// The text.
    pub fn forms(&self) -> &Text {
        &self.forms
    }

    /// The words of one sentence.
    pub fn sentence(&self, index: usize) -> Vec<Word<'_>> {
        let word = |(form, &[lemma, label, head]): (_, &[u32; 3])| {
            let mut fields = self.labels.word(label).split('\t');
            let [tag, fine_tag, features, relation] =
                [(); 4].map(|()| fields.next().unwrap_or(NONE));
            let (lemma, head) = (self.lemmas.word(lemma).into(), (head as usize).checked_sub(1));
            Word { form, lemma, tag, fine_tag, features, head, relation, misc: NONE }
        };
        self.forms.spell(index).into_iter().zip(self.words.row(index)).map(word).collect()
    }
}

impl Stored for Annotated {
    const KIND: Kind = Kind::new("annotated", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.forms.write(writer);
        self.words.write(writer);
        self.lemmas.write(writer);
        self.labels.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Annotated {
            forms: Stored::read(reader)?,
            words: Stored::read(reader)?,
            lemmas: Stored::read(reader)?,
            labels: Stored::read(reader)?,
        })
    }
}
