//! Beam search over a batch of sentences.

use serde::{Deserialize, Serialize};

use super::decoder::{Decoder, Output, Row, log_total};
use crate::lanes::{LANES, add_scaled, greatest, kernel};
use crate::lexicon::{END, SLOTS, Source, as_slot, tag};
use crate::{Direction, Model};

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

/// One translation of a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hypothesis {
    /// Its words.
    pub words: Vec<String>,
    /// For each of them, the index of the source word that it is an unchanged copy of, if it is one.
    pub copied: Vec<Option<usize>>,
    /// Its subwords, without the end mark.
    pub ids: Vec<u32>,
    /// Natural, of its subwords and the end mark.
    pub log_probability: f32,
    /// How many of those there are.
    pub length: usize,
    /// For each word, the share of its attention that each source word got.
    pub attention: Vec<Vec<f32>>,
}

impl Hypothesis {
    /// The mean log probability of a subword, by which hypotheses are ranked.
    pub fn score(&self) -> f32 {
        self.log_probability / self.length.max(1) as f32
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
            if greatest(lanes) > least {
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
}

impl Beam {
    fn new(source: &Source, to: usize) -> Beam {
        let owed =
            std::array::from_fn(|slot| (slot..source.literals.len()).step_by(SLOTS).count() as u32);
        let nodes =
            vec![Node { previous: None, id: tag(to), entry: 0, log_probability: 0.0, owed }];
        Beam { nodes, live: vec![0], finished: Vec::new(), longest: 3 * source.ids.len() + 10 }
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
        let mut rows = Vec::from_iter((0..sources.len()).map(|sentence| Row {
            sentence,
            parent: 0,
            id: tag(to),
        }));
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
            let ends =
                own.finished.iter().copied().chain(own.finished.is_empty().then_some((0, 0)));
            let mut found =
                Vec::from_iter(ends.map(|end| {
                    self.read_out(words, source, own, end, decoder.attention.as_deref())
                }));
            found.sort_by(|a, b| b.score().total_cmp(&a.score()));
            found.truncate(beam);
            found
        };
        sentences.iter().zip(&sources).zip(&beams).map(finish).collect()
    }

    fn read_out(
        &self,
        words: &[&str],
        source: &Source,
        beam: &Beam,
        (last, length): (usize, usize),
        attention: Option<&[Vec<f32>]>,
    ) -> Hypothesis {
        let mut path = Vec::from_iter(std::iter::successors(Some(&beam.nodes[last]), |node| {
            Some(&beam.nodes[node.previous?])
        }));
        path.pop();
        path.reverse();
        path.retain(|node| node.id != END);
        // The bytes of each word, what it copies, and its attention.
        let mut found: Vec<(Vec<u8>, Option<usize>, Vec<f32>)> = Vec::new();
        let mut literals: [_; SLOTS] =
            std::array::from_fn(|slot| source.literals.iter().copied().skip(slot).step_by(SLOTS));
        let looked_at = if attention.is_some() { words.len() } else { 0 };
        for node in &path {
            let copied = as_slot(node.id).and_then(|slot| literals[slot].next());
            let piece = copied.map_or(self.lexicon.piece(node.id), |at| words[at].as_bytes());
            if copied.is_some()
                || piece.starts_with(b" ")
                || found.last().is_none_or(|last| last.1.is_some())
            {
                found.push((Vec::new(), copied, vec![0.0; looked_at]));
            }
            let (bytes, _, shares) = found.last_mut().expect("one has just been added");
            bytes.extend(piece.strip_prefix(b" ").unwrap_or(piece));
            for (word, &weight) in source
                .words
                .iter()
                .zip(attention.and_then(|all| all.get(node.entry)).into_iter().flatten())
            {
                word.iter().for_each(|&word| shares[word] += weight);
            }
        }
        // What a translation that was cut short still owes.
        for at in literals.into_iter().flatten() {
            found.push((
                words[at].into(),
                Some(at),
                (0..looked_at).map(|own| f32::from(own == at)).collect(),
            ));
        }
        let mut hypothesis = Hypothesis {
            ids: path.iter().map(|node| node.id).collect(),
            log_probability: beam.nodes[last].log_probability,
            length,
            ..Default::default()
        };
        for (bytes, copied, shares) in found {
            // A character's bytes can come in the wrong order, and are then no text.
            let word = String::from_iter(bytes.utf8_chunks().map(|chunk| chunk.valid()));
            if !word.is_empty() {
                hypothesis.words.push(word);
                hypothesis.copied.push(copied);
                hypothesis.attention.extend(attention.map(|_| {
                    let mut whole = vec![0.0; looked_at];
                    add_scaled(&mut whole, &shares, shares.iter().sum::<f32>().max(1e-30).recip());
                    whole
                }));
            }
        }
        hypothesis
    }
}
