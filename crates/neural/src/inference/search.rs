//! Beam search over a batch of sentences.

use serde::{Deserialize, Serialize};

use super::Hypothesis;
use super::decoder::{Decoder, Output, Row, log_total};
use crate::lanes::{LANES, kernel};
use crate::lexicon::{END, SLOTS, Source, as_slot, tag};
use crate::{Direction, Model};

/// A network that is lost repeats itself. That is stopped for runs of up to this many subwords.
const LONGEST_LOOP: usize = 4;

/// The weights that translation works with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// 8 bits, for inputs too.
    #[default]
    Int8,
    /// 32 bits, as in training.
    Float,
}

/// How to search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// The hypotheses that are kept at each step, and the most that are returned.
    pub beam: usize,
    /// Whether to consider only the subwords that the word translation table makes likely for a sentence.
    pub shortlist: bool,
    /// The weights to use.
    pub precision: Precision,
    /// Whether to fill [`Hypothesis::attention`].
    #[serde(skip)]
    pub attention: bool,
}

impl Default for Search {
    fn default() -> Search {
        Search { beam: 4, shortlist: true, precision: Precision::Int8, attention: false }
    }
}

/// A subword of a hypothesis.
#[derive(Clone, Copy)]
struct Node {
    previous: Option<usize>,
    id: u32,
    /// The decoder's entry that predicted it.
    entry: usize,
    log_probability: f32,
    /// How many words each slot still has to give.
    owed: [u32; SLOTS],
}

/// A log probability, the place of the row that it extends, and a column of that row's scores.
type Candidate = (f32, usize, usize);

kernel! {
    /// Adds the best of one row's scores to `best`, which is sorted and keeps at most `most`.
    fn keep_best(scores: &[f32], base: f32, row: usize, best: &mut Vec<Candidate>, most: usize) {
        let bar = |best: &[Candidate]| best.get(most - 1).map_or(-1e20, |last| last.0 - base);
        let mut least = bar(best);
        for (chunk, lanes) in scores.as_chunks::<LANES>().0.iter().enumerate() {
            if lanes.iter().fold(false, |any, &score| any | (score > least)) {
                for (lane, &score) in lanes.iter().enumerate() {
                    if score > least {
                        let at = best.partition_point(|own| own.0 >= score + base);
                        best.insert(at, (score + base, row, chunk * LANES + lane));
                        best.truncate(most);
                        least = bar(best);
                    }
                }
            }
        }
    }
}

/// The search of one sentence.
struct Beam {
    nodes: Vec<Node>,
    /// Indices of nodes.
    live: Vec<usize>,
    /// The last node of each, and its length.
    finished: Vec<(usize, usize)>,
    /// A translation is ended at this length.
    longest: usize,
    /// Whether the source says something three times running, as its translation then may.
    may_loop: bool,
}

impl Beam {
    fn new(source: &Source, to: usize) -> Beam {
        let owed =
            std::array::from_fn(|slot| (slot..source.literals.len()).step_by(SLOTS).count() as u32);
        let nodes =
            vec![Node { previous: None, id: tag(to), entry: 0, log_probability: 0.0, owed }];
        Beam {
            nodes,
            live: if source.is_copied { Vec::new() } else { vec![0] },
            finished: Vec::new(),
            longest: 3 * source.ids.len() + 10,
            may_loop: (1..=LONGEST_LOOP).any(|period| {
                source.ids.windows(3 * period).any(|own| own[period..] == own[..2 * period])
            }),
        }
    }

    /// The subwords up to a node, the last first.
    fn back_from(&self, node: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&self.nodes[node]), |node| Some(&self.nodes[node.previous?]))
            .filter(|node| node.previous.is_some())
    }

    /// The subwords after a node that would say the same thing a third time running.
    fn looping(&self, node: usize) -> impl Iterator<Item = u32> {
        let mut before = self.back_from(node).map(|node| node.id);
        let last: [Option<u32>; 3 * LONGEST_LOOP] = std::array::from_fn(|_| before.next());
        let repeats =
            move |period: &usize| (0..2 * period - 1).all(|at| last[at] == last[at + period]);
        (1..=LONGEST_LOOP).filter(repeats).filter_map(move |period| last[period - 1])
    }

    /// Extends the live hypotheses to this `length`. Gives the place among them of each new one's parent.
    fn advance(
        &mut self,
        scores: &mut [f32],
        output: &Output,
        (first_entry, length): (usize, usize),
        beam: usize,
    ) -> Vec<usize> {
        let mut best = Vec::with_capacity(2 * beam + 1);
        for (row, (scores, &node)) in
            scores.chunks_exact_mut(output.width()).zip(&self.live).enumerate()
        {
            let (Node { log_probability, owed, .. }, total) = (self.nodes[node], log_total(scores));
            if length == self.longest {
                best.push((log_probability + scores[END as usize] - total, row, END as usize));
                continue;
            }
            // Each number or the like comes exactly once, and a translation is never empty.
            if length == 1 || owed != [0; SLOTS] {
                scores[END as usize] = f32::MIN;
            }
            (0..SLOTS).filter(|&slot| owed[slot] == 0).for_each(|slot| scores[1 + slot] = f32::MIN);
            for id in self.looping(node).filter(|_| !self.may_loop) {
                output
                    .ids
                    .binary_search(&id)
                    .into_iter()
                    .for_each(|column| scores[column] = f32::MIN);
            }
            keep_best(scores, log_probability - total, row, &mut best, 2 * beam);
        }
        let (parents, mut kept) = (std::mem::take(&mut self.live), Vec::with_capacity(beam));
        for (rank, (log_probability, row, column)) in best.into_iter().enumerate() {
            let (id, mut owed) =
                (output.ids.get(column).copied().unwrap_or(END), self.nodes[parents[row]].owed);
            as_slot(id).into_iter().for_each(|slot| owed[slot] = owed[slot].saturating_sub(1));
            match id {
                END if rank < beam => self.finished.push((self.nodes.len(), length)),
                END => continue,
                _ if self.live.len() == beam => break,
                _ => {
                    self.live.push(self.nodes.len());
                    kept.push(row);
                }
            }
            self.nodes.push(Node {
                previous: Some(parents[row]),
                id,
                entry: first_entry + row,
                log_probability,
                owed,
            });
        }
        if self.finished.len() >= beam {
            self.live.clear();
        }
        kept
    }
}

impl Model {
    /// The best translations of each sentence, the best first. There is always at least one, and it does not
    /// depend on the other sentences. Time grows with the square of a sentence's length.
    pub fn translate(
        &self,
        sentences: &[&[&str]],
        direction: Direction,
        search: &Search,
    ) -> Vec<Vec<Hypothesis>> {
        let to = direction.to.min(self.languages().len() - 1);
        let (direction, beam) = (Direction { to, ..direction }, search.beam.max(1));
        let sources = Vec::from_iter(sentences.iter().map(|words| self.lexicon.source(words, to)));
        let is_short = search.shortlist && self.lexicon.table(direction).is_some();
        let shortlist = |source| {
            Output::new(self, self.lexicon.shortlist(direction, Some(source)), search.precision)
        };
        let shortlists = Vec::from_iter(sources.iter().filter(|_| is_short).map(shortlist));
        let mut decoder = Decoder::new(self, &sources, search.precision);
        decoder.attention = search.attention.then(Vec::new);

        let (mut beams, mut scores) =
            (Vec::from_iter(sources.iter().map(|source| Beam::new(source, to))), Vec::new());
        let mut rows = Vec::from_iter(
            (0..sources.len()).filter(|&own| !sources[own].is_copied).map(|sentence| Row {
                sentence,
                parent: 0,
                id: tag(to),
            }),
        );
        for length in 1.. {
            if rows.is_empty() {
                break;
            }
            let (first_entry, mut start) = (decoder.step(&rows), 0);
            rows.clear();
            for (sentence, own) in
                beams.iter_mut().enumerate().filter(|(_, own)| !own.live.is_empty())
            {
                let output = shortlists
                    .get(sentence)
                    .unwrap_or_else(|| self.whole_output(direction, search.precision));
                let end = start + own.live.len();
                let parents = own.advance(
                    decoder.scores(start..end, output, &mut scores),
                    output,
                    (first_entry + start, length),
                    beam,
                );
                let row = |(&node, parent): (&usize, usize)| Row {
                    sentence,
                    parent: start + parent,
                    id: own.nodes[node].id,
                };
                rows.extend(own.live.iter().zip(parents).map(row));
                start = end;
            }
        }
        let finish = |((words, source), own): ((&&[&str], &Source), &Beam)| {
            let read_out = |(last, length): (usize, usize)| {
                let mut path = Vec::from_iter(own.back_from(last).filter(|node| node.id != END));
                path.reverse();
                let (ids, log_probability) =
                    (path.iter().map(|node| node.id).collect(), own.nodes[last].log_probability);
                let mut hypothesis =
                    Hypothesis { ids, log_probability, length, ..Default::default() };
                let attention = decoder
                    .attention
                    .as_ref()
                    .map(|all| path.iter().map(|node| &all[node.entry][..]).collect());
                hypothesis.spell(&self.lexicon, (words, source), attention);
                hypothesis
            };
            let ends =
                own.finished.iter().copied().chain(own.finished.is_empty().then_some((0, 0)));
            let mut found = Vec::from_iter(ends.map(read_out));
            found.sort_by(|a, b| b.score().total_cmp(&a.score()));
            found.truncate(beam);
            found
        };
        sentences.iter().zip(&sources).zip(&beams).map(finish).collect()
    }
}
