//! The factored path (Koehn and Hoang 2007): a rare word's lemma and its morphology are translated
//! apart, and the form is generated from the two.

mod train;

use tolmach_analysis::{Inflector, Word};
use tolmach_corpus::{PartOfSpeech, Vocabulary};
use tolmach_decode::Offer;
use tolmach_store::{Kind, Reader, Rows, Stored, Writer};

pub use train::Sides;

/// A word that the table has more often than this needs no help.
const RARE: usize = 2;
/// The most forms of one translation, and the least share that a form must have.
const MOST_FORMS: usize = 4;
const LEAST_SHARE: f32 = 0.05;
/// The most words of a dictionary's headword that is found by its lemmas.
const LONGEST: usize = 4;

/// One translation of a lemma.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Translation {
    /// Its most frequent wording.
    target: u32,
    /// The logs of p(f|e) and p(e|f).
    scores: [f32; 2],
    /// If a dictionary has it, a bit for each of its parts of speech.
    parts: u32,
}

/// How much likelier a cell of the target is for a given cell of the source.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Affinity {
    cell: u32,
    ratio: f32,
}

/// The translations of lemmas and of morphology, and the target's paradigms.
#[derive(Clone, Debug)]
pub struct Lemmas {
    /// Phrases are words between spaces.
    sources: Vocabulary,
    translations: Rows<Translation>,
    targets: Vocabulary,
    cells: Vocabulary,
    /// By the cell of the source, and sorted.
    affinities: Rows<Affinity>,
    inflector: Inflector,
}

fn key(words: &[Word]) -> String {
    words.iter().map(|word| word.lemma.to_lowercase()).collect::<Vec<_>>().join(" ")
}

fn part_bits(part: Option<PartOfSpeech>) -> u32 {
    part.map_or(u32::MAX, |part| 1 << part as u32)
}

/// Some target words, their probability, and how many of them no text had.
type Wording<'a> = (Vec<&'a str>, f32, usize);

impl Lemmas {
    /// The values are 1, whether a dictionary has the translation, whether only as another part of speech,
    /// the log probability of the forms, and how many of those were never seen.
    pub const FEATURE: crate::Feature = ("lemmas", &[-0.2, 0.0, -0.5, 0.2, 0.0]);

    /// The forms of a target word's lemma for a cell of the source, with their probabilities.
    fn forms<'a>(&'a self, word: &'a str, affinities: &[Affinity]) -> Vec<(&'a str, f32, bool)> {
        let mut forms: Vec<(&str, f32, bool)> = Vec::new();
        for inflected in self.inflector.forms(word) {
            let ratio = affinities
                .binary_search_by_key(&inflected.cell, |own| own.cell)
                .map_or(1.0, |at| affinities[at].ratio);
            match forms.iter_mut().find(|(form, ..)| *form == inflected.form) {
                Some((_, weight, _)) => *weight += inflected.weight * ratio,
                None => {
                    forms.push((inflected.form, inflected.weight * ratio, inflected.is_generated))
                }
            }
        }
        let total: f32 = forms.iter().map(|form| form.1).sum();
        forms.iter_mut().for_each(|form| form.1 /= total);
        forms.retain(|form| form.1 >= LEAST_SHARE);
        if forms.is_empty() { vec![(word, 1.0, false)] } else { forms }
    }

    fn wordings<'a>(&'a self, target: &'a str, affinities: &[Affinity]) -> Vec<Wording<'a>> {
        let mut wordings = vec![(Vec::new(), 1.0, 0)];
        for forms in target.split(' ').map(|word| self.forms(word, affinities)) {
            let extend = |((words, before, new), &(form, share, is_new)): (
                &Wording<'a>,
                &(&'a str, f32, bool),
            )| {
                ([&words[..], &[form]].concat(), before * share, new + usize::from(is_new))
            };
            wordings = wordings
                .iter()
                .flat_map(|start| forms.iter().map(move |form| (start, form)))
                .map(extend)
                .collect();
            wordings.sort_by(|a, b| b.1.total_cmp(&a.1));
            wordings.truncate(MOST_FORMS);
        }
        wordings
    }

    /// Offers of `kind` for the rare words of a sentence, and for the phrases of a dictionary. `familiarity`
    /// has [that](crate::familiarity) of each word. The words that `is_name` picks are left alone.
    pub fn offer(
        &self,
        words: &[Word],
        familiarity: &[usize],
        is_name: impl Fn(&Word) -> bool,
        kind: usize,
        offers: &mut Vec<Offer>,
    ) {
        for source in crate::spans(words.len(), LONGEST) {
            let (phrase, first) = (&words[source.clone()], &words[source.start]);
            if phrase.len() == 1
                && (familiarity[source.start] > RARE
                    || is_name(first)
                    || !first.form.contains(char::is_alphabetic))
            {
                continue;
            }
            let Some(id) = self.sources.id(&key(phrase)) else { continue };
            // The word that differs from its lemma is the one that is inflected.
            let inflected = phrase
                .iter()
                .find(|word| !word.lemma.eq_ignore_ascii_case(word.form))
                .unwrap_or(first);
            let affinities = self
                .cells
                .id(&inflected.cell())
                .map_or(&[][..], |cell| self.affinities.row(cell as usize));
            let part = part_bits(PartOfSpeech::of(first.tag).filter(|_| phrase.len() == 1));
            for &Translation { target, scores: [backward, forward], parts } in
                self.translations.row(id as usize)
            {
                let flags =
                    [1.0, f32::from(parts != 0), f32::from(parts != 0 && parts & part == 0)];
                for (target, share, new) in self.wordings(self.targets.word(target), affinities) {
                    offers.push(Offer {
                        source: source.clone(),
                        target: target.into_iter().map(str::to_owned).collect(),
                        kind,
                        translation: vec![backward, backward, forward, forward],
                        reordering: crate::usual_reordering(),
                        values: [&flags[..], &[share.ln(), new as f32]].concat(),
                    });
                }
            }
        }
    }
}

impl Stored for Lemmas {
    const KIND: Kind = Kind::new("lemmas", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        [&self.sources, &self.targets, &self.cells]
            .into_iter()
            .for_each(|words| words.write(writer));
        self.translations.write(writer);
        self.affinities.write(writer);
        self.inflector.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Lemmas {
            sources: Stored::read(reader)?,
            targets: Stored::read(reader)?,
            cells: Stored::read(reader)?,
            translations: Stored::read(reader)?,
            affinities: Stored::read(reader)?,
            inflector: Stored::read(reader)?,
        })
    }
}
