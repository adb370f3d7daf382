//! Labelling the arcs of a finished tree.

use super::Token;
use super::features::bucket;
use crate::labels::{Labels, best};
use crate::lexicon::Lessons;
use crate::linear::{Atom, Features, Linear, Perceptron, conjoin, shuffled, table_size};
use crate::seen::near;

const EPOCHS: usize = 5;
const MARGIN: f32 = 30.0;
const DROPOUT: f32 = 0.1;
/// No more children than this are looked at.
const MOST_CHILDREN: usize = 12;

/// Gives `choose` the features of each word but the root, from the left.
fn walk(
    tokens: &[Token],
    heads: &[usize],
    mut choose: impl FnMut(&mut Features, usize) -> u32,
) -> Vec<u32> {
    let mut children = vec![Vec::new(); heads.len() + 1];
    heads.iter().enumerate().for_each(|(word, &head)| children[head].push(word));
    let (mut relations, mut features, edge) =
        (vec![u32::MAX; heads.len()], Features::default(), Token::default());
    for (at, head) in
        heads.iter().enumerate().filter_map(|(at, head)| Some((at, head.checked_sub(1)?)))
    {
        let (word, above, grand) =
            (&tokens[at], &tokens[head], near(tokens, heads[head], -1, &edge));
        let (before, after, siblings) =
            (near(tokens, at, -1, &edge), near(tokens, at, 1, &edge), &children[head + 1]);
        let place = siblings.partition_point(|&sibling| sibling < at);
        let [left, right] = [-1, 1].map(|offset| *near(siblings, place, offset, &usize::MAX));
        let elder = Atom::from(relations.get(left).copied().unwrap_or(u32::MAX));
        let [left, right] = [left, right].map(|sibling| tokens.get(sibling).unwrap_or(&edge));
        let (side, gap, own) =
            (Atom::from(at < head), bucket(at.abs_diff(head) as u32), &children[at + 1]);
        features.start(0);
        conjoin!(features; [side], [word.word, side], [word.tag, side], [above.word, side], [word.tag, above.tag, side],
            [word.universal, above.universal, side, gap], [word.word, above.tag, side], [word.tag, above.word, side],
            [word.word, above.word], [word.bundle, side], [word.bundle, above.bundle, side], [word.suffix, above.universal],
            [word.bundle, above.word], [word.universal, above.universal, grand.universal], [word.tag, before.tag, side],
            [word.tag, after.tag, side], [word.universal, before.word], [word.universal, after.word], [word.universal, elder, side],
            [word.universal, above.universal, right.tag, side], [word.universal, above.universal, left.tag, side],
            [word.universal, right.word], [word.universal, above.universal, own.len() as Atom, side]);
        for (kind, relatives) in [own, siblings].into_iter().enumerate() {
            for &other in relatives.iter().take(MOST_CHILDREN).filter(|&&other| other != at) {
                let (kind, other) =
                    (4 * kind as Atom + 2 * Atom::from(other < at) + side, &tokens[other]);
                features.add_alike([kind, word.universal, above.universal, other.tag]);
                features.add_alike([kind, word.universal, other.word]);
            }
        }
        relations[at] = choose(&mut features, at);
    }
    relations
}

/// `trees` has the index and the heads of each sentence that has a tree.
pub fn train(
    lessons: &Lessons,
    tokens: &[Vec<Token>],
    trees: &[(usize, Vec<usize>)],
) -> (Linear, Labels) {
    let words = trees.iter().flat_map(|&(index, _)| &lessons.sentences[index].words);
    let names = words.filter(|word| word.head != Some(0)).map(|word| word.relation.to_owned());
    // `nmod:poss` shares the weights of `nmod`.
    let labels = Labels::new(names, |name| {
        [name]
            .into_iter()
            .chain(name.split_once(':').map(|(main, _)| main))
            .map(str::to_owned)
            .collect()
    });
    let (mut perceptron, mut random) =
        (Perceptron::new(table_size(lessons.words, 8)), fastrand::Rng::with_seed(1));
    for (index, heads) in shuffled(trees.len(), EPOCHS).into_iter().map(|tree| &trees[tree]) {
        walk(&tokens[*index], heads, |features, at| {
            features.drop_out(DROPOUT, &mut random);
            let gold = labels.id(lessons.sentences[*index].words[at].relation);
            labels.learn(&mut perceptron, features, labels.all(), gold, MARGIN)
        });
    }
    (perceptron.average(), labels)
}

pub fn label(weights: &Linear, labels: &Labels, tokens: &[Token], heads: &[usize]) -> Vec<u32> {
    walk(tokens, heads, |features, _| best(labels.score(weights, features, labels.all())))
}
