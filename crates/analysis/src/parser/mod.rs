//! Dependency parsing: a beam search over arc-standard transitions (Nivre 2004; Zhang and Clark 2008)
//! finds the tree, and its arcs are then labelled. Every tree is projective and has one root.

mod features;
mod relations;
mod search;

use rayon::prelude::*;
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::labels::Labels;
use crate::lexicon::Lessons;
use crate::linear::{Atom, Linear, Perceptron, atom, shuffled, table_size};
use crate::seen::Seen;
use crate::tagset::{Cell, Tagset};
pub(crate) use features::bucket;
use search::{Action, Search};

const EPOCHS: usize = 8;
/// This many sentences are searched side by side before the weights change.
const BATCH: usize = 12;

/// What the parser knows of a word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Token {
    word: Atom,
    suffix: Atom,
    /// The universal tag, both tags, and the features.
    universal: Atom,
    tag: Atom,
    bundle: Atom,
    /// How many commas and the like come before it.
    marks: u32,
}

pub(crate) fn tokens(tagset: &Tagset, seen: &[Seen], cells: &[Cell]) -> Vec<Token> {
    let mut marks = 0;
    let token = |(seen, cell): (&Seen, &Cell)| {
        let universal = tagset.names(cell.tag).0;
        marks += u32::from(universal == "PUNCT");
        let [tag, bundle] = [cell.tag, cell.bundle].map(|number| Atom::from(number) + 1);
        Token {
            word: seen.word,
            suffix: seen.suffixes[2],
            universal: atom(universal),
            tag,
            bundle,
            marks,
        }
    };
    seen.iter().zip(cells).map(token).collect()
}

#[derive(Clone, Debug)]
pub(crate) struct Parser {
    transitions: Linear,
    labeller: Linear,
    relations: Labels,
}

/// The transitions that build a tree, once it has been made projective by lifting each arc that
/// crosses another (Nivre and Nilsson 2005), and has been given one root.
fn oracle(heads: &[usize]) -> Vec<Action> {
    let root = heads.iter().position(|&head| head == 0).unwrap_or(0);
    let mut heads: Vec<usize> =
        heads.iter().map(|head| head.checked_sub(1).unwrap_or(root)).collect();
    let is_under = |heads: &[usize], mut word: usize, top: usize| {
        while word != top && word != root {
            word = heads[word];
        }
        word == top
    };
    let crosses = |heads: &[usize], word: usize| {
        (word.min(heads[word]) + 1..word.max(heads[word]))
            .any(|between| !is_under(heads, between, heads[word]))
    };
    while let Some(word) = (0..heads.len())
        .filter(|&word| crosses(&heads, word))
        .min_by_key(|&word| word.abs_diff(heads[word]))
    {
        heads[word] = heads[heads[word]];
    }

    let mut waiting = vec![0; heads.len()];
    (0..heads.len()).filter(|&word| word != root).for_each(|word| waiting[heads[word]] += 1);
    let (mut actions, mut stack) = (Vec::new(), Vec::new());
    for word in 0..heads.len() {
        stack.push(word);
        actions.push(Action::Shift);
        while let [.., below, top] = stack[..] {
            let (action, head) = match () {
                () if heads[below] == top && waiting[below] == 0 => (Action::Left, top),
                () if heads[top] == below && waiting[top] == 0 => (Action::Right, below),
                () => break,
            };
            stack.splice(stack.len() - 2.., [head]);
            waiting[head] -= 1;
            actions.push(action);
        }
    }
    actions
}

impl Parser {
    /// `None` if no sentence has a tree.
    pub fn train(lessons: &Lessons, tokens: &[Vec<Token>]) -> Option<Parser> {
        let trees = lessons
            .sentences
            .iter()
            .enumerate()
            .filter_map(|(index, sentence)| Some((index, sentence.heads()?)));
        let trees: Vec<(usize, Vec<usize>)> =
            trees.filter(|(_, heads)| !heads.is_empty()).collect();
        trees.first()?;
        let oracles: Vec<Vec<Action>> = trees.par_iter().map(|(_, heads)| oracle(heads)).collect();
        let transitions = || {
            let mut perceptron = Perceptron::new(table_size(lessons.words, 32));
            for batch in shuffled(trees.len(), EPOCHS).chunks(BATCH) {
                let judge = |&tree: &usize| {
                    Search::new(&tokens[trees[tree].0]).violation(&perceptron, &oracles[tree])
                };
                for correction in batch.par_iter().map(judge).collect::<Vec<_>>() {
                    for (features, action, by) in correction {
                        perceptron.change(&features, action as usize, search::WIDTH, by);
                    }
                    perceptron.step();
                }
            }
            perceptron.average()
        };
        let (transitions, (labeller, relations)) =
            rayon::join(transitions, || relations::train(lessons, tokens, &trees));
        Some(Parser { transitions, labeller, relations })
    }

    /// The head of each word, from 1, and its relation.
    pub fn parse(&self, tokens: &[Token]) -> impl Iterator<Item = (usize, &str)> {
        let heads = Search::new(tokens).heads(&self.transitions);
        let relations = relations::label(&self.labeller, &self.relations, tokens, &heads);
        heads.into_iter().zip(relations).map(|(head, relation)| {
            (head, if head == 0 { "root" } else { self.relations.name(relation) })
        })
    }
}

impl Stored for Parser {
    const KIND: Kind = Kind::new("parser", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.relations);
        self.transitions.write(writer);
        self.labeller.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(Parser {
            relations: reader.value()?,
            transitions: Stored::read(reader)?,
            labeller: Stored::read(reader)?,
        })
    }
}
