//! From corpora to what training needs: subwords, shortlists, and sentences as ids.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use tolmach_corpus::{Bitext, Language, Text};
use tolmach_ibm1::{Em, Estimation, Model1};
use tolmach_store::{Budget, Kind, Reader, Rows, Stored, Writer};

use crate::lanes::LANES;
use crate::lexicon::{END, Lexicon, NO_ID, SLOTS, is_literal, slot, tag};
use crate::training::Example;
use crate::{Direction, Error, Settings, Subwords};

/// The most translations of a subword on a shortlist.
const TRANSLATIONS: usize = 30;
/// The word translation table is learnt from no more pairs than this.
const MOST_ALIGNED: usize = 200_000;
const ITERATIONS: usize = 5;
/// A corpus may have few numbers, so one pair in this many is also learnt with slots for some words.
const WITH_SLOTS: usize = 16;
/// Both directions of the table must be this sure of the words that become a slot.
const SURE: f32 = 0.4;

/// Pairs of sentences as ids.
#[derive(Clone, Debug)]
pub struct Examples([Rows<u32>; 2]);

impl Examples {
    pub(crate) fn new(pairs: &[[Vec<u32>; 2]]) -> Examples {
        Examples([0, 1].map(|side| Rows::new(pairs.iter().map(|pair| pair[side].iter().copied()))))
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of target subwords that are to be predicted.
    pub fn subwords(&self) -> usize {
        self.0[1].items().len() - self.len()
    }

    /// The source and the target of each.
    pub fn pairs(&self) -> impl Iterator<Item = [&[u32]; 2]> {
        (0..self.len()).map(|index| self.0.each_ref().map(|side| side.row(index)))
    }

    pub(crate) fn get(&self, index: usize) -> Example<'_> {
        Example { source: self.0[0].row(index), target: self.0[1].row(index) }
    }
}

/// All that is learnt from the corpora before the network is.
#[derive(Clone, Debug)]
pub struct Course {
    pub(crate) lexicon: Lexicon,
    pub(crate) examples: Examples,
}

fn sides(bitext: &Bitext) -> [&Text; 2] {
    [bitext.source(), bitext.target()]
}

fn counted(text: &Text) -> impl Iterator<Item = (&str, u32)> {
    text.vocabulary().iter().zip(text.counts()).filter(|&(_, count)| count > 0)
}

/// Learns subwords, and gives ids to those that are used.
fn lexicon(languages: &[Language], corpora: &[(Direction, Bitext)], size: usize) -> Lexicon {
    let (mut words, mut by_language) = (BTreeMap::new(), vec![BTreeMap::new(); languages.len()]);
    for (direction, bitext) in corpora {
        for (text, language) in sides(bitext).into_iter().zip([direction.from, direction.to]) {
            for (word, count) in counted(text) {
                *by_language[language].entry(word).or_insert(0u32) += count;
                // A corpus that is learnt both ways is no larger for that.
                words
                    .entry(word)
                    .and_modify(|most: &mut u32| *most = count.max(*most))
                    .or_insert(count);
            }
        }
    }
    let subwords = Subwords::learn(words.iter().map(|(&word, &count)| (word, count)), size);
    let count = |words: &BTreeMap<&str, u32>| {
        let mut counts = vec![0u32; subwords.count()];
        for (word, &count) in words {
            subwords.encode(word).into_iter().for_each(|own| counts[own as usize] += count);
            // Any other word of the language can be spelt with these.
            word.bytes()
                .chain([b' '])
                .for_each(|byte| counts[byte as usize] = counts[byte as usize].max(1));
        }
        counts
    };
    let counts: Vec<Vec<u32>> = by_language.par_iter().map(count).collect();
    let is_written =
        |subword: &u32| corpora.iter().any(|(own, _)| counts[own.to][*subword as usize] > 0);
    let used = (0..subwords.count() as u32)
        .filter(|&own| counts.iter().any(|counts| counts[own as usize] > 0));
    let (written, read): (Vec<u32>, Vec<u32>) = used.partition(is_written);
    let mut subword_of = [vec![NO_ID; tag(languages.len()) as usize], written].concat();
    let outputs = subword_of.len().next_multiple_of(LANES);
    subword_of.resize(outputs, NO_ID);
    subword_of.extend(read);
    let mut ids = vec![NO_ID; subwords.count()];
    (0..)
        .zip(&subword_of)
        .filter(|(_, own)| **own != NO_ID)
        .for_each(|(id, &own)| ids[own as usize] = id);
    let inventory = |counts: &Vec<u32>| {
        let mut own = Vec::from_iter(
            ids.iter().zip(counts).map(|(&id, &count)| [id, count]).filter(|own| own[1] > 0),
        );
        own.sort_unstable_by_key(|&[id, count]| (Reverse(count), id));
        own
    };
    Lexicon {
        languages: languages.to_vec(),
        directions: corpora.iter().map(|(direction, _)| *direction).collect(),
        outputs,
        inventories: Rows::new(counts.iter().map(inventory)),
        subwords,
        ids: ids.into(),
        subword_of: subword_of.into(),
        translations: Vec::new(),
    }
}

impl Lexicon {
    /// A number or the like that both sentences have becomes a slot. Other words are spelt out.
    fn pairs(&self, direction: Direction, bitext: &Bitext) -> Vec<[Vec<u32>; 2]> {
        let (texts, limits) = (sides(bitext), [self.subword_of.len(), self.outputs]);
        let spellings = [0, 1].map(|side| {
            let spell = |word| {
                let mut ids = Vec::new();
                (self.spell(word, limits[side], &mut ids) && !is_literal(word), ids)
            };
            Vec::from_iter(texts[side].vocabulary().iter().map(spell))
        });
        let pair = |index: usize| {
            let [source, target] = texts.map(|text| text.spell(index));
            let is_plain = |side: usize, at: usize| {
                spellings[side][texts[side].sentence(index)[at] as usize].0
            };
            let literals = Vec::from_iter(
                (0..source.len())
                    .filter(|&at| !is_plain(0, at) && target.contains(&source[at]))
                    .map(|at| source[at]),
            );
            let first = [self.source_tag(direction.to), Some(tag(direction.to))];
            [0, 1].map(|side| {
                let mut ids = Vec::from_iter(first[side]);
                for (word, &id) in [&source, &target][side].iter().zip(texts[side].sentence(index))
                {
                    match literals.iter().position(|literal| literal == word) {
                        Some(at) => ids.push(slot(at)),
                        None => ids.extend(&spellings[side][id as usize].1),
                    }
                }
                ids.push(END);
                ids
            })
        };
        (0..bitext.len()).into_par_iter().map(pair).collect()
    }

    /// By id, its likeliest translations under Model 1, and the one that it is sure of.
    fn align(&self, pairs: &[[Vec<u32>; 2]]) -> Result<(Rows<u32>, Vec<u32>), Error> {
        let names = Vec::from_iter((0..self.subword_of.len()).map(|id| id.to_string()));
        let step = pairs.len().div_ceil(MOST_ALIGNED).max(1);
        let text = |side: usize| {
            Text::from_words(pairs.len().div_ceil(step), &Budget::default(), |index| {
                let ids = pairs[index * step][side].iter().take(tolmach_ibm1::MAX_LENGTH);
                ids.map(|&id| &names[id as usize])
            })
        };
        let bitext = Bitext::new(text(0)?, text(1)?)?;
        let mut em = Em::new(&bitext, Estimation::PLAIN, &Budget::default())?;
        (0..ITERATIONS).for_each(|_| _ = em.iterate(&mut [Model1, Model1]));
        let ids = Vec::from_iter(
            bitext.target().vocabulary().iter().map(|name| name.parse().unwrap_or(END)),
        );
        let best = |name: &String| {
            let own = bitext
                .source()
                .vocabulary()
                .id(name)
                .into_iter()
                .flat_map(|id| em.table().cells(id));
            let mut cells = Vec::from_iter(own.map(|(target, both)| (ids[target as usize], both)));
            cells.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]).then(a.0.cmp(&b.0)));
            let sure = cells
                .first()
                .filter(|(_, both)| both[0].min(both[1]) >= SURE)
                .map_or(NO_ID, |cell| cell.0);
            (Vec::from_iter(cells.iter().take(TRANSLATIONS).map(|cell| cell.0)), sure)
        };
        let (rows, sure): (Vec<_>, _) = names.par_iter().map(best).unzip();
        Ok((Rows::new(rows), sure))
    }

    /// A pair in which some words that translate each other have become slots, if it has any such.
    fn with_slots(
        &self,
        pair: &[Vec<u32>; 2],
        sure: &[u32],
        random: &mut fastrand::Rng,
    ) -> Option<[Vec<u32>; 2]> {
        // The place of a subword that is a whole word, and that the sentence has once.
        let place = |ids: &[u32], id: u32| {
            let (at, piece) = (ids.iter().position(|&own| own == id)?, self.piece(id));
            let ends = self.piece(*ids.get(at + 1)?).first().is_none_or(|&byte| byte == b' ');
            (piece.len() > 3 && piece[0] == b' ' && ends && !ids[at + 1..].contains(&id))
                .then_some(at)
        };
        let linked = pair[0]
            .iter()
            .filter_map(|&id| Some([place(&pair[0], id)?, place(&pair[1], sure[id as usize])?]));
        let count = 1 + random.usize(..SLOTS).min(random.usize(..SLOTS));
        let mut chosen = random.choose_multiple(linked, count);
        chosen.sort_unstable();
        let mut pair = pair.clone();
        let first = random.usize(..SLOTS) * usize::from(random.bool());
        for (index, places) in chosen.iter().enumerate() {
            (0..2).for_each(|side| pair[side][places[side]] = slot(first + index));
        }
        (!chosen.is_empty()).then_some(pair)
    }
}

impl Course {
    /// `corpora` has the pairs of each direction, which counts in `languages`. The seed decides which
    /// pairs are also learnt with slots.
    pub fn new(
        languages: &[Language],
        corpora: &[(Direction, Bitext)],
        settings: &Settings,
        seed: u64,
    ) -> Result<Course, Error> {
        settings.check()?;
        if corpora.iter().any(|(own, _)| own.from.max(own.to) >= languages.len()) {
            return Err(Error::Setting("a direction names a language that is not listed"));
        }
        if corpora.is_empty() || corpora.iter().any(|(_, bitext)| bitext.is_empty()) {
            return Err(Error::NoExamples);
        }
        let (mut lexicon, mut all) = (lexicon(languages, corpora, settings.subwords), Vec::new());
        let mut random = fastrand::Rng::with_seed(seed);
        for (direction, bitext) in corpora {
            let pairs = lexicon.pairs(*direction, bitext);
            let (translations, sure) = lexicon.align(&pairs)?;
            let has_none = |pair: &&[Vec<u32>; 2]| {
                pair[0].iter().all(|&id| crate::lexicon::as_slot(id).is_none())
            };
            let some =
                random.choose_multiple(pairs.iter().filter(has_none), pairs.len() / WITH_SLOTS);
            all.extend(
                some.into_iter().filter_map(|pair| lexicon.with_slots(pair, &sure, &mut random)),
            );
            all.extend(pairs);
            lexicon.translations.push(translations);
        }
        Ok(Course { lexicon, examples: Examples::new(&all) })
    }

    /// What is trained on.
    pub fn examples(&self) -> &Examples {
        &self.examples
    }

    /// Other pairs in the same ids, such as those of a dev set.
    pub fn encode(&self, corpora: &[(Direction, Bitext)]) -> Examples {
        Examples::new(&Vec::from_iter(
            corpora.iter().flat_map(|(own, bitext)| self.lexicon.pairs(*own, bitext)),
        ))
    }
}

impl Stored for Course {
    const KIND: Kind = Kind::new("neural-course", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.lexicon.write(writer);
        self.examples.0.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Course { lexicon: Stored::read(reader)?, examples: Examples(Stored::read(reader)?) })
    }
}
