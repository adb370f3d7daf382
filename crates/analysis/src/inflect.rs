//! Generation: the forms of a lemma, both those that were seen and those that lemmas like it have.

use std::collections::BTreeMap;

use tolmach_corpus::{Numbering, Vocabulary};
use tolmach_store::{Array, Kind, Reader, Rows, Stored, Writer};

use crate::Word;
use crate::lemmatizer::{endings, suffix};

/// How many occurrences the generated forms of a lemma count for together.
const GENERATED_WEIGHT: f32 = 2.0;
const MOST_GENERATED: usize = 10;
/// An ending must have this many lemmas to speak for itself, and a change of it this many to be a rule.
const FEWEST_LEMMAS: usize = 12;
const FEWEST_FOR_RULE: usize = 3;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Slot {
    form: u32,
    cell: u32,
    weight: f32,
}

/// One form of a lemma.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inflected<'a> {
    /// Its spelling.
    pub form: &'a str,
    /// The number of its [`Word::cell`] among [`Inflector::cells`].
    pub cell: u32,
    /// The root of how often it was seen, so that a common form does not drown the others, or else a guess.
    pub weight: f32,
    /// Whether it was made by a rule, and never seen.
    pub is_generated: bool,
}

/// The paradigms of a language's words.
#[derive(Clone, Debug)]
pub struct Inflector {
    /// Those that were seen come first, each with its usual paradigm.
    forms: Vocabulary,
    usual: Array<u32>,
    paradigms: Rows<Slot>,
    cells: Vocabulary,
}

/// The count of each form in each cell.
type Paradigm<'a> = BTreeMap<(&'a str, String), f32>;

/// Gathers words for an [`Inflector`].
#[derive(Default)]
pub struct Paradigms<'a>(BTreeMap<(&'a str, String), Paradigm<'a>>);

/// For each dropped ending, added ending and cell: its share summed over lemmas, and their number.
type Rules<'a> = BTreeMap<(&'a str, &'a str, &'a str), (f32, usize)>;

/// It tells the part of speech, and often the gender.
fn usual_cell<'a>(paradigm: &'a Paradigm) -> &'a str {
    crate::labels::best(paradigm.iter().map(|((_, cell), &count)| (&**cell, count)))
}

impl<'a> Paradigms<'a> {
    /// Counts a word.
    pub fn add(&mut self, word: &Word<'a>, count: f32) {
        let paradigm = self.0.entry((word.tag, word.lemma.to_string())).or_default();
        *paradigm.entry((word.form, word.cell())).or_default() += count;
    }

    /// By the usual cell or the tag, and the ending of the lemma, with the number of lemmas.
    fn rules(&self) -> BTreeMap<(&str, &str), (usize, Rules<'_>)> {
        let mut rules: BTreeMap<_, (usize, Rules)> = BTreeMap::new();
        for ((tag, lemma), paradigm) in &self.0 {
            let total: f32 = paradigm.values().sum();
            let ends =
                std::collections::BTreeSet::from([0, 1, 2].map(|length| suffix(lemma, length)));
            for key in
                ends.iter().flat_map(|&ending| [(usual_cell(paradigm), ending), (*tag, ending)])
            {
                let (lemmas, rules) = rules.entry(key).or_default();
                *lemmas += 1;
                for ((form, cell), count) in paradigm {
                    let (dropped, added) = endings(lemma, form);
                    let (share, support) = rules.entry((dropped, added, cell)).or_default();
                    (*share, *support) = (*share + count / total, *support + 1);
                }
            }
        }
        rules
            .values_mut()
            .for_each(|(_, rules)| rules.retain(|_, (_, support)| *support >= FEWEST_FOR_RULE));
        rules
    }

    /// Fills each paradigm out by the rules of the lemmas that are used and end as its own.
    pub fn finish(&self) -> Inflector {
        let (rules, mut forms, mut cells) =
            (self.rules(), Numbering::default(), Numbering::default());
        let mut usual: Vec<(f32, u32)> = Vec::new();
        for (number, paradigm) in (0..).zip(self.0.values()) {
            for (&(form, _), &count) in paradigm {
                let form = forms.number(form) as usize;
                usual.resize(usual.len().max(form + 1), (0.0, number));
                usual[form] = if count > usual[form].0 { (count, number) } else { usual[form] };
            }
        }
        let fill = |((tag, lemma), paradigm): (&(&'a str, String), &Paradigm<'a>)| {
            let like = |kind| {
                let like = [2, 1, 0].map(|length| &rules[&(kind, suffix(lemma, length))]);
                like.into_iter().find(|(lemmas, _)| *lemmas >= FEWEST_LEMMAS).unwrap_or(like[2])
            };
            // A rare word's induced class may have nothing but other words that were seen once.
            let inflects = |(_, rules): &&(usize, Rules)| {
                rules.keys().any(|(dropped, added, _)| dropped != added)
            };
            let (lemmas, rules) =
                Some(like(usual_cell(paradigm))).filter(inflects).unwrap_or_else(|| like(tag));
            let apply =
                |(&(dropped, added, cell), (share, _)): (&(&str, &str, &str), &(f32, usize))| {
                    let stem = lemma.strip_suffix(dropped).filter(|stem| !stem.is_empty())?;
                    Some((
                        format!("{stem}{added}"),
                        cell.to_owned(),
                        GENERATED_WEIGHT * share / *lemmas as f32,
                    ))
                };
            let mut generated: Vec<_> = rules.iter().filter_map(apply).collect();
            generated.sort_by(|a, b| b.2.total_cmp(&a.2));
            generated.truncate(if lemma.contains(char::is_alphabetic) {
                MOST_GENERATED
            } else {
                0
            });
            let seen = paradigm
                .iter()
                .map(|((form, cell), &count)| (form.to_string(), cell.clone(), count.sqrt()));
            let slot = |(form, cell, weight)| Slot {
                form: forms.number(form),
                cell: cells.number(cell),
                weight,
            };
            seen.chain(generated).map(slot).collect::<Vec<_>>()
        };
        let paradigms = Rows::new(self.0.iter().map(fill));
        let usual = usual.into_iter().map(|(_, paradigm)| paradigm).collect::<Vec<_>>().into();
        Inflector { forms: forms.finish(), usual, paradigms, cells: cells.finish() }
    }
}

impl Inflector {
    /// The forms of the lemma that `form` usually has. A form may come more than once.
    pub fn forms(&self, form: &str) -> impl Iterator<Item = Inflected<'_>> {
        let paradigm = self.forms.id(form).and_then(|id| self.usual.get(id as usize));
        paradigm.into_iter().flat_map(|&paradigm| self.paradigms.row(paradigm as usize)).map(
            |slot| Inflected {
                form: self.forms.word(slot.form),
                cell: slot.cell,
                weight: slot.weight,
                is_generated: slot.form as usize >= self.usual.len(),
            },
        )
    }

    /// The cells that its forms have.
    pub fn cells(&self) -> &Vocabulary {
        &self.cells
    }
}

impl Stored for Inflector {
    const KIND: Kind = Kind::new("inflector", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.forms.write(writer);
        writer.array(&self.usual);
        self.paradigms.write(writer);
        self.cells.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Inflector {
            forms: Stored::read(reader)?,
            usual: reader.array()?,
            paradigms: Stored::read(reader)?,
            cells: Stored::read(reader)?,
        })
    }
}
