//! Links from the posteriors of both directions.

use tolmach_ibm1::Matrix;

use crate::forms::{Forms, Sides, Word};
use crate::{Link, Symmetrization};

/// A link that is likelier than this is taken. One sure direction is not enough.
const SURE: f32 = 0.55;
/// So is one that is likelier than this between two unlinked words.
const FREE: f32 = 0.35;
/// So is one that is likelier than this from an unlinked word to the partner of its neighbour.
const BESIDE: f32 = 0.1;
/// A word with more than this share of all tokens is a function word.
const FUNCTION_WORD: f32 = 0.004;
/// A word with less than this share of all tokens can have a function word attached to it.
const CONTENT_WORD: f32 = 0.002;

pub(crate) struct Posteriors<'a> {
    pub matrices: &'a [Matrix; 2],
    pub words: &'a Sides<Vec<Word>>,
    pub forms: &'a Sides<Forms>,
}

type Cell = Sides<usize>;

/// Links, each with its probability.
struct Chosen {
    links: Vec<(Cell, f32)>,
    /// For each word, the index of its first link, which is its likeliest.
    best: Sides<Vec<Option<u32>>>,
}

impl Chosen {
    fn add(&mut self, cell: Cell, probability: f32) {
        for (best, at) in self.best.iter_mut().zip(cell) {
            best[at].get_or_insert(self.links.len() as u32);
        }
        self.links.push((cell, probability));
    }
}

impl Posteriors<'_> {
    /// The links in order, each with its probability.
    pub fn links(&self, symmetrize: Symmetrization) -> Vec<(Link, f32)> {
        let link = |[source, target]: Cell| Link { source: source as u32, target: target as u32 };
        if !matches!(symmetrize, Symmetrization::Attach | Symmetrization::Posterior) {
            let forward: Vec<_> = likeliest(&self.matrices[0]).map(|(j, i)| link([i, j])).collect();
            let reverse: Vec<_> = likeliest(&self.matrices[1]).map(|(i, j)| link([i, j])).collect();
            let with_probability =
                |link: Link| (link, self.mean([link.source as usize, link.target as usize]));
            return symmetrize
                .combine(&forward, &reverse)
                .into_iter()
                .map(with_probability)
                .collect();
        }
        let mut chosen = self.likely();
        if symmetrize == Symmetrization::Attach {
            (0..2).for_each(|side| self.attach(side, &mut chosen));
        }
        chosen.links.sort_unstable_by_key(|&(cell, _)| cell);
        chosen.links.into_iter().map(|(cell, probability)| (link(cell), probability)).collect()
    }

    fn mean(&self, [i, j]: Cell) -> f32 {
        ((self.matrices[0].cell(j, i) + self.matrices[1].cell(i, j)) / 2.0).min(1.0)
    }

    /// Takes links from the likeliest down, asking less of those that reach unlinked words.
    fn likely(&self) -> Chosen {
        let mut candidates = Vec::with_capacity(2 * self.words[1].len());
        self.matrices[0].above(BESIDE, |j, i, _| candidates.push(([i, j], self.mean([i, j]))));
        self.matrices[1].above(BESIDE, |i, j, _| {
            if self.matrices[0].cell(j, i) <= BESIDE {
                candidates.push(([i, j], self.mean([i, j])));
            }
        });
        candidates.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut chosen = Chosen {
            links: Vec::with_capacity(candidates.len()),
            best: self.words.each_ref().map(|words| vec![None; words.len()]),
        };
        for (cell, probability) in
            candidates.into_iter().take_while(|&(_, probability)| probability > BESIDE)
        {
            let is_free = [0, 1].map(|side| chosen.best[side][cell[side]].is_none());
            let extends = |side: usize| {
                let is_neighbour = |(other, _): &(Cell, f32)| {
                    other[1 - side] == cell[1 - side] && other[side].abs_diff(cell[side]) == 1
                };
                is_free[side] && chosen.links.iter().any(is_neighbour)
            };
            if probability > SURE
                || (probability > FREE && is_free == [true; 2])
                || extends(0)
                || extends(1)
            {
                chosen.add(cell, probability);
            }
        }
        chosen
    }

    /// Links each unlinked function word as the content word that it goes with is linked, unless a
    /// word of the other side, unlinked too, may be its counterpart.
    fn attach(&self, side: usize, chosen: &mut Chosen) {
        let (words, forms, other) = (&self.words[side], &self.forms[side], 1 - side);
        for (at, word) in words.iter().enumerate() {
            if chosen.best[side][at].is_some()
                || word.is_punctuation
                || forms.probability(word.forms[0]) <= FUNCTION_WORD
            {
                continue;
            }
            let head = if forms.usage(word.forms[0]).beginnings >= 0.0 {
                at + 1
            } else {
                at.wrapping_sub(1)
            };
            let is_content = |word: &&Word| {
                !word.is_punctuation && forms.probability(word.forms[0]) < CONTENT_WORD
            };
            let Some(index) =
                words.get(head).filter(is_content).and_then(|_| chosen.best[side][head])
            else {
                continue;
            };
            let (mut cell, probability) = chosen.links[index as usize];
            let rival =
                cell[other].checked_sub(1).filter(|&before| chosen.best[other][before].is_none());
            if rival.is_none_or(|before| self.words[other][before].is_punctuation) {
                // It is as likely as that the word has no counterpart, and that its head's link is right.
                let unlinked = 1.0 - self.matrices[side].column(at).sum::<f32>().min(1.0);
                cell[side] = at;
                chosen.links.push((cell, self.mean(cell).max(unlinked * probability)));
            }
        }
    }
}

/// Each generated word with the given word of greatest posterior, unless that is the empty word.
fn likeliest(posteriors: &Matrix) -> impl Iterator<Item = (usize, usize)> {
    (0..posteriors.generated()).filter_map(|j| {
        let row = posteriors.row(j);
        let best = (1..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best });
        Some((j, best.checked_sub(1)?))
    })
}
