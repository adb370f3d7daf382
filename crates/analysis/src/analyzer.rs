//! The tagger, the lemmatiser and the parser together.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tolmach_corpus::Token;
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::lemmatizer::Lemmatizer;
use crate::lexicon::{Lessons, Lexicon};
use crate::parser::{self, Parser};
use crate::seen::Seen;
use crate::tagger::Tagger;
use crate::tagset::{Cell, Tagset};
use crate::{Multiword, NONE, Sentence, Word};

/// The most readings that are guessed for an unknown word.
const GUESSES: usize = 3;

/// There is nothing to train on.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("the treebank has no word with a tag")]
pub struct NoTags;

/// Analyses sentences as a treebank does. Cloning it copies no weights.
#[derive(Clone, Debug)]
pub struct Analyzer {
    tagset: Tagset,
    lexicon: Lexicon,
    tagger: Tagger,
    lemmatizer: Lemmatizer,
    parser: Option<Parser>,
    /// The words of each token that mostly has several, in lower case.
    multiwords: BTreeMap<String, Vec<String>>,
}

fn multiwords(sentences: &[Sentence], lexicon: &Lexicon) -> BTreeMap<String, Vec<String>> {
    let mut counts = BTreeMap::new();
    for sentence in sentences {
        for token in &sentence.multiwords {
            let words = sentence.words.get(token.words.clone()).unwrap_or_default();
            let words: Vec<String> =
                words.iter().map(|word| lexicon.lowercase(word.form).into()).collect();
            *counts.entry((lexicon.lowercase(token.form).into_owned(), words)).or_insert(0) += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| count);
    let whole =
        |form: &str| lexicon.readings(form).iter().map(|reading| reading.count).sum::<u32>();
    counts
        .into_iter()
        .filter(|((form, words), count)| words.len() > 1 && *count > whole(form))
        .map(|(token, _)| token)
        .collect()
}

impl Analyzer {
    /// Learns all that the sentences have. Without trees it has no parser. The result does not depend
    /// on the number of threads.
    pub fn train(sentences: &[Sentence]) -> Result<Analyzer, NoTags> {
        if sentences
            .iter()
            .flat_map(|sentence| &sentence.words)
            .all(|word| [word.tag, word.fine_tag] == [NONE; 2])
        {
            return Err(NoTags);
        }
        let lessons = Lessons::new(sentences);
        let look = |(index, sentence): (usize, &Sentence)| -> Vec<Seen> {
            sentence
                .words
                .iter()
                .map(|word| Seen::new(word.form, lessons.blind_to(index)))
                .collect()
        };
        let seen: Vec<Vec<Seen>> = sentences.par_iter().enumerate().map(look).collect();
        let ((tagger, cells), lemmatizer) =
            rayon::join(|| Tagger::train(&lessons, &seen), || Lemmatizer::train(&lessons));
        let tokens: Vec<_> = seen
            .iter()
            .zip(&cells)
            .map(|(seen, cells)| parser::tokens(&lessons.tagset, seen, cells))
            .collect();
        let parser = Parser::train(&lessons, &tokens);
        let Lessons { tagset, whole: lexicon, .. } = lessons;
        Ok(Analyzer {
            multiwords: multiwords(sentences, &lexicon),
            tagset,
            lexicon,
            tagger,
            lemmatizer,
            parser,
        })
    }

    fn word<'a>(&'a self, form: &'a str, cell: Cell) -> Word<'a> {
        Word {
            lemma: self.lemmatizer.lemma(&self.lexicon, &self.tagset, form, cell),
            ..self.tagset.word(form, cell)
        }
    }

    /// The tags, lemmas and features of a sentence's words, and with `parse` their tree.
    pub fn analyze<'a>(&'a self, forms: &[&'a str], parse: bool) -> Vec<Word<'a>> {
        let seen: Vec<Seen> = forms.iter().map(|form| Seen::new(form, &self.lexicon)).collect();
        let cells = self.tagger.tag(&self.tagset, &seen);
        let mut words: Vec<Word> =
            forms.iter().zip(&cells).map(|(form, &cell)| self.word(form, cell)).collect();
        if let Some(parser) = self.parser.as_ref().filter(|_| parse) {
            for (word, (head, relation)) in
                words.iter_mut().zip(parser.parse(&parser::tokens(&self.tagset, &seen, &cells)))
            {
                (word.head, word.relation) = (Some(head), relation);
            }
        }
        words
    }

    /// Every reading of a word in the treebank, with its count, the most frequent first. A word that it
    /// lacks gets guesses, with a count of 0.
    pub fn readings<'a>(&'a self, form: &'a str) -> Vec<(Word<'a>, usize)> {
        let lower = self.lexicon.lowercase(form);
        let spellings = [form].into_iter().chain((lower != form).then_some(&*lower));
        let mut readings: Vec<(Word, usize)> = Vec::new();
        for reading in spellings.flat_map(|form| self.lexicon.readings(form)) {
            let word = Word {
                lemma: self.lexicon.lemmas.word(reading.lemma).into(),
                ..self.tagset.word(form, reading.cell)
            };
            match readings.iter_mut().find(|(other, _)| *other == word) {
                Some((_, count)) => *count += reading.count as usize,
                None => readings.push((word, reading.count as usize)),
            }
        }
        readings.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        if readings.is_empty() {
            let guesses = self.tagger.guess(&self.tagset, &Seen::new(form, &self.lexicon), GUESSES);
            readings.extend(guesses.into_iter().map(|cell| (self.word(form, cell), 0)));
        }
        readings
    }

    /// The forms of the treebank.
    pub fn forms(&self) -> &tolmach_corpus::Vocabulary {
        &self.lexicon.forms
    }

    /// Whether it was trained on trees.
    pub fn can_parse(&self) -> bool {
        self.parser.is_some()
    }

    /// The words of the tokens of `line`, split as the treebank splits them: `don't` is `do` and `n't`.
    pub fn words_of<'a>(&'a self, line: &'a str, tokens: &'a [Token<'a>]) -> Sentence<'a> {
        let (mut sentence, mut at) = (Sentence::default(), 0);
        let touches = |at: usize| {
            tokens.get(at + 1).is_some_and(|next| next.span.start == tokens[at].span.end)
        };
        let misc = |last: usize| if touches(last) { "SpaceAfter=No" } else { NONE };
        while at < tokens.len() {
            let whole = |last: usize| {
                let form = line.get(tokens[at].span.start..tokens[last].span.end)?;
                Some((last, form, self.multiwords.get(&*self.lexicon.lowercase(form))?))
            };
            if let Some((last, form, words)) =
                touches(at).then(|| whole(at + 1)).flatten().or_else(|| whole(at))
            {
                let (start, mut rest) = (sentence.words.len(), form);
                for word in words {
                    // The writer's own letters, where the words are pieces of the token.
                    let own = rest
                        .split_at_checked(word.len())
                        .filter(|(piece, _)| self.lexicon.lowercase(piece) == **word);
                    let piece;
                    (piece, rest) = own.unwrap_or((word, ""));
                    sentence.words.push(Word::new(piece));
                }
                sentence.multiwords.push(Multiword {
                    words: start..sentence.words.len(),
                    form,
                    misc: misc(last),
                });
                at = last;
            } else {
                sentence.words.push(Word { misc: misc(at), ..Word::new(&tokens[at].text) });
            }
            at += 1;
        }
        sentence
    }
}

impl Stored for Analyzer {
    const KIND: Kind = Kind::new("analyzer", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.tagset, &self.multiwords));
        self.lexicon.write(writer);
        self.tagger.write(writer);
        self.lemmatizer.write(writer);
        self.parser.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (tagset, multiwords) = reader.value()?;
        Ok(Analyzer {
            tagset,
            multiwords,
            lexicon: Stored::read(reader)?,
            tagger: Stored::read(reader)?,
            lemmatizer: Stored::read(reader)?,
            parser: Stored::read(reader)?,
        })
    }
}
