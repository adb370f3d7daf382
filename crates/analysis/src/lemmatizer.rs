//! Lemmas: from the lexicon, or else by the likeliest change of the word's ending.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use tolmach_corpus::{Numbering, Vocabulary};
use tolmach_store::{Kind, Reader, Rows, Stored, Writer};

use crate::labels::best;
use crate::lexicon::{Lessons, Lexicon, Reading, tag_bit};
use crate::linear::{
    Atom, Features, Linear, Perceptron, Weights, atom, conjoin, shuffled, table_size,
};
use crate::seen::LONGEST;
use crate::tagset::{Cell, Tagset};

const EPOCHS: usize = 8;
const MARGIN: f32 = 10.0;

/// What is left of each of two words after the start that they share.
pub(crate) fn endings<'a>(a: &'a str, b: &'a str) -> (&'a str, &'a str) {
    let shared =
        a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
    (&a[shared..], &b[shared..])
}

/// The last `count` characters.
pub(crate) fn suffix(word: &str, count: usize) -> &str {
    word.char_indices().rev().take(count).last().map_or("", |(at, _)| &word[at..])
}

/// The endings that have been seen to change, and into what.
#[derive(Clone, Debug)]
struct Edits {
    endings: Vocabulary,
    changes: Rows<u32>,
    replacements: Vocabulary,
}

impl Edits {
    /// Each stem of a word in lower case with each ending for it. Any ending may just be dropped.
    fn candidates<'a>(&'a self, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let cuts = word.char_indices().map(|(at, _)| at).filter(|&at| at > 0).chain([word.len()]);
        cuts.rev().take(LONGEST).flat_map(move |cut| {
            let known =
                self.endings.id(&word[cut..]).map_or(&[][..], |id| self.changes.row(id as usize));
            let added = known.iter().map(|&id| self.replacements.word(id));
            [""].into_iter().chain(added).map(move |added| (&word[..cut], added))
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Lemmatizer {
    edits: Edits,
    weights: Linear,
    /// The tags whose words mostly keep their capitals.
    cased: BTreeSet<u32>,
}

fn describe(
    features: &mut Features,
    lexicon: &Lexicon,
    tagset: &Tagset,
    word: &str,
    cell: Cell,
    (stem, added): (&str, &str),
) {
    let (lemma, dropped) = (format!("{stem}{added}"), &word[stem.len()..]);
    let (tags, is_form) =
        (lexicon.stem_tags(&lemma), Atom::from(!lexicon.readings(&lemma).is_empty()));
    let known = Atom::from(tags != 0) + Atom::from(tags & tag_bit(tagset.names(cell.tag).0) != 0);
    let [tag, bundle] = [cell.tag, cell.bundle].map(Atom::from);
    let [stem_length, drop_length] =
        [stem, dropped].map(|part| part.chars().count().min(8) as Atom);
    let [s1, s2, s3] = [1, 2, 3].map(|count| atom(suffix(stem, count)));
    let [l2, l3, l4] = [2, 3, 4].map(|count| atom(suffix(&lemma, count)));
    let start = |count: usize| {
        atom(dropped.char_indices().nth(count).map_or(dropped, |(at, _)| &dropped[..at]))
    };
    let (edit, added, is_same) =
        (atom(dropped) ^ !atom(added).rotate_left(9), atom(added), Atom::from(lemma == word));
    features.start(0);
    conjoin!(features; [edit], [edit, tag], [edit, tag, bundle], [edit, s1], [edit, s2], [edit, s3], [edit, s1, tag],
        [edit, known], [known, tag], [known, stem_length], [known, is_same, tag], [is_form, is_same], [is_same, tag, bundle],
        [drop_length, tag, bundle], [stem_length, tag], [l2, tag], [l3, tag], [l4], [added, start(1), s1, tag],
        [added, start(2), tag], [added, start(3), tag], [added, start(2), bundle], [added, start(4)]);
}

/// The reading of a form that comes nearest to a cell, if any has its universal tag.
fn look_up<'a>(lexicon: &'a Lexicon, tagset: &Tagset, form: &str, cell: Cell) -> Option<&'a str> {
    let (readings, universal) = (lexicon.readings(form), |cell: Cell| tagset.names(cell.tag).0);
    let find =
        |test: &dyn Fn(Cell) -> bool| readings.iter().find(|reading: &&Reading| test(reading.cell));
    let found = find(&|other| other == cell)
        .or_else(|| find(&|other| other.tag == cell.tag))
        .or_else(|| find(&|other| universal(other) == universal(cell)));
    found.map(|reading| lexicon.lemmas.word(reading.lemma))
}

impl Lemmatizer {
    pub fn train(lessons: &Lessons) -> Lemmatizer {
        let (tagset, mut changes, mut votes) = (&lessons.tagset, BTreeMap::new(), BTreeMap::new());
        // Only the words that would have to be guessed teach how to guess, but all do if a tag has none.
        let is_guessed = |index: usize, form: &str, cell: Cell| {
            look_up(lessons.blind_to(index), tagset, form, cell).is_none()
        };
        let (mut guessed, mut others) = (BTreeSet::new(), BTreeSet::new());
        for (index, sentence) in lessons.sentences.iter().enumerate() {
            let words = sentence.words.iter().zip(&lessons.cells[index]);
            guessed.extend(
                words
                    .filter(|(word, cell)| is_guessed(index, word.form, **cell))
                    .map(|(_, cell)| cell.tag),
            );
        }
        let mut examples = Vec::new();
        for (index, sentence) in lessons.sentences.iter().enumerate() {
            let lexicon = lessons.blind_to(index);
            for (word, &cell) in sentence.words.iter().zip(&lessons.cells[index]) {
                let teaches = match guessed.contains(&cell.tag) {
                    true => is_guessed(index, word.form, cell),
                    false => others.insert((word.form, cell.tag)),
                };
                if teaches && word.lemma != crate::NONE {
                    let [form, lemma] =
                        [word.form, &word.lemma].map(|text| lexicon.lowercase(text).into_owned());
                    if form != word.form {
                        *votes.entry(cell.tag).or_insert(0) +=
                            if lemma == word.lemma { -1 } else { 1 };
                    }
                    let (dropped, added) = endings(&form, &lemma);
                    if !added.is_empty() && dropped.len() < form.len() {
                        changes
                            .entry(dropped.to_owned())
                            .or_insert_with(BTreeSet::new)
                            .insert(added.to_owned());
                    }
                    examples.push((form, lemma, cell, lexicon));
                }
            }
        }
        let mut replacements = Numbering::default();
        let rows: Vec<Vec<u32>> = changes
            .values()
            .map(|added| added.iter().map(|added| replacements.number(added)).collect())
            .collect();
        let endings = Vocabulary::new(changes.keys().map(String::as_str));
        let edits =
            Edits { endings, changes: Rows::new(rows), replacements: replacements.finish() };

        let (mut perceptron, mut features) =
            (Perceptron::new(table_size(examples.len(), 32)), Features::default());
        for (form, lemma, cell, lexicon) in
            shuffled(examples.len(), EPOCHS).into_iter().map(|index| &examples[index])
        {
            let is_gold = |(stem, added): (&str, &str)| lemma.strip_prefix(stem) == Some(added);
            let Some(gold) = edits.candidates(form).find(|&edit| is_gold(edit)) else { continue };
            let rival = best(edits.candidates(form).map(|edit| {
                describe(&mut features, lexicon, tagset, form, *cell, edit);
                (edit, perceptron.few::<1>(&features)[0] - if is_gold(edit) { MARGIN } else { 0.0 })
            }));
            for (edit, by) in [(gold, 1.0), (rival, -1.0)].into_iter().filter(|_| !is_gold(rival)) {
                describe(&mut features, lexicon, tagset, form, *cell, edit);
                perceptron.change(&features, 0, 1, by);
            }
            perceptron.step();
        }
        let cased = tagset.tags.all().filter(|tag| votes.get(tag).is_some_and(|&votes| votes > 0));
        Lemmatizer { edits, weights: perceptron.average(), cased: cased.collect() }
    }

    pub fn lemma<'a>(
        &self,
        lexicon: &'a Lexicon,
        tagset: &Tagset,
        form: &'a str,
        cell: Cell,
    ) -> Cow<'a, str> {
        let (lower, keeps_case) = (lexicon.lowercase(form), self.cased.contains(&cell.tag));
        let in_lower = || look_up(lexicon, tagset, &lower, cell).filter(|_| !keeps_case);
        if let Some(lemma) = look_up(lexicon, tagset, form, cell).or_else(in_lower) {
            return lemma.into();
        }
        let mut features = Features::default();
        let (stem, added) = best(self.edits.candidates(&lower).map(|edit| {
            describe(&mut features, lexicon, tagset, &lower, cell, edit);
            (edit, self.weights.few::<1>(&features)[0])
        }));
        match keeps_case {
            true => form.chars().take(stem.chars().count()).chain(added.chars()).collect(),
            false => format!("{stem}{added}").into(),
        }
    }
}

impl Stored for Lemmatizer {
    const KIND: Kind = Kind::new("lemmatizer", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.cased);
        self.edits.endings.write(writer);
        self.edits.changes.write(writer);
        self.edits.replacements.write(writer);
        self.weights.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let cased = reader.value()?;
        let edits = Edits {
            endings: Stored::read(reader)?,
            changes: Stored::read(reader)?,
            replacements: Stored::read(reader)?,
        };
        Ok(Lemmatizer { cased, edits, weights: Stored::read(reader)? })
    }
}
