//! The probability of translations that are given.

use super::Precision;
use super::decoder::{Decoder, Row, log_total};
use crate::lexicon::tag;
use crate::{Direction, Model};

/// So many rows are scored at once, which keeps their scores in the cache.
const SCORED_TOGETHER: usize = 16;
/// The log probability of a subword that the target language does not have.
const FOREIGN: f32 = -15.0;

impl Model {
    /// The natural log probability of each translation of a sentence, and its length in subwords. What
    /// several begin with is worked out once.
    pub fn rescore(
        &self,
        words: &[&str],
        translations: &[Vec<&str>],
        direction: Direction,
        precision: Precision,
    ) -> Vec<(f32, usize)> {
        let direction = Direction { to: direction.to.min(self.languages().len() - 1), ..direction };
        let (source, output) =
            (self.lexicon.source(words, direction.to), self.whole_output(direction, precision));
        let targets =
            Vec::from_iter(translations.iter().map(|own| self.lexicon.target(own, words, &source)));
        let mut results = Vec::from_iter(targets.iter().map(|ids| (0.0, ids.len())));
        // Each translation that has not ended, with its row. Those that begin alike are neighbours.
        let mut waiting = Vec::from_iter((0..targets.len()).map(|index| (index, 0)));
        waiting.sort_by_key(|&(index, _)| &targets[index]);
        let (mut decoder, mut scores) = (Decoder::new(self, &[source], precision), Vec::new());
        let mut rows = vec![Row { sentence: 0, parent: 0, id: tag(direction.to) }];
        for at in 0.. {
            if waiting.is_empty() {
                break;
            }
            decoder.step(&rows);
            for some in waiting.chunk_by(|a, b| a.1 / SCORED_TOGETHER == b.1 / SCORED_TOGETHER) {
                let first = some[0].1;
                let scores = decoder.scores(first..some[some.len() - 1].1 + 1, output, &mut scores);
                for same in some.chunk_by(|a, b| a.1 == b.1) {
                    let own = &scores[(same[0].1 - first) * output.width()..][..output.width()];
                    let total = log_total(own);
                    for &(index, _) in same {
                        results[index].0 += output
                            .ids
                            .binary_search(&targets[index][at])
                            .map_or(FOREIGN, |column| own[column] - total);
                    }
                }
            }
            waiting.retain(|&(index, _)| at + 1 < targets[index].len());
            rows.clear();
            for (index, row) in &mut waiting {
                let (parent, id) = (*row, targets[*index][at]);
                if rows.last().is_none_or(|last| (last.parent, last.id) != (parent, id)) {
                    rows.push(Row { sentence: 0, parent, id });
                }
                *row = rows.len() - 1;
            }
        }
        results
    }
}
