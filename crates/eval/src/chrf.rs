use hashbrown::HashMap;

use crate::metric::{case, yes_no};
use crate::ngrams::{Ngrams, total};
use crate::split::is_space;
use crate::words::{Numbering, Words, cased};
use crate::{Metric, Scorer, Tokenization};

/// Stands for a precision or recall that is undefined.
const EPSILON: f64 = 1e-16;
/// ASCII characters are their own symbols. This one is for others that no reference has.
const UNSEEN: u32 = 128;

/// chrF (Popović 2015), the F-score of character n-grams, and with words chrF++ (Popović 2017).
///
/// Its statistics are the hypothesis, reference and matching n-grams of each order, against the
/// reference that scores best.
#[derive(Clone, Copy, Debug)]
pub struct Chrf {
    /// The longest n-grams of characters.
    pub char_order: u8,
    /// The longest n-grams of words: 0 for chrF and 2 for chrF++.
    pub word_order: u8,
    /// How many times as much recall counts as precision.
    pub beta: u8,
    /// Whether case is ignored.
    pub lowercase: bool,
    /// Whether white space counts among the characters.
    pub whitespace: bool,
    /// Whether the F-scores of all orders are averaged, as chrF++.py, NLTK and Moses do. Otherwise
    /// precision and recall are, over the orders that both sides have.
    pub eps_smoothing: bool,
}

impl Default for Chrf {
    fn default() -> Self {
        Chrf {
            char_order: 6,
            word_order: 0,
            beta: 2,
            lowercase: false,
            whitespace: false,
            eps_smoothing: false,
        }
    }
}

/// One punctuation mark is split off each word: the last, or failing that the first.
fn words(line: &str) -> Words<'_> {
    let Words { text, spans: whole } = Tokenization::None.words(line, false);
    let is_mark = |at: usize| text.as_bytes()[at].is_ascii_punctuation();
    let mut spans = Vec::with_capacity(2 * whole.len());
    for span in whole {
        let cut = match span.len() {
            2.. if is_mark(span.end - 1) => span.end - 1,
            2.. if is_mark(span.start) => span.start + 1,
            _ => span.end,
        };
        spans.push(span.start..cut);
        spans.extend((cut < span.end).then_some(cut..span.end));
    }
    Words { text, spans }
}

impl Chrf {
    fn characters(&self, line: &str, mut other: impl FnMut(char) -> u32) -> Vec<u32> {
        let (mut symbols, mut length) = (vec![0; line.len()], 0);
        for c in line.chars() {
            // Every character is written and a space overwritten, since a branch would be mispredicted.
            let is_blank;
            (symbols[length], is_blank) = match c as u32 {
                code @ ..UNSEEN => (code, (code.wrapping_sub(9) < 5) | (code.wrapping_sub(28) < 5)),
                _ => (other(c), is_space(c)),
            };
            length += usize::from(self.whitespace | !is_blank);
        }
        symbols.truncate(length);
        symbols
    }
}

/// The characters or the words of one reference.
struct Level {
    ngrams: Ngrams,
    length: usize,
}

impl Level {
    fn new(symbols: Vec<u32>, order: u8) -> Level {
        Level { length: symbols.len(), ngrams: Ngrams::new(vec![symbols], order.into()) }
    }

    fn compare(&self, hypothesis: &[u32], orders: &mut [[f64; 3]]) {
        self.ngrams.matches(hypothesis, orders.len(), |n, matched| {
            let given = if self.length > n { total(hypothesis.len(), n) } else { 0.0 };
            orders[n] = [given, total(self.length, n), matched];
        });
    }
}

impl Metric for Chrf {
    fn name(&self) -> String {
        format!("chrF{}{}", self.beta, "+".repeat(self.word_order.into()))
    }

    fn settings(&self) -> String {
        let (case, effective) = (case(self.lowercase), yes_no(!self.eps_smoothing));
        let (characters, words, space) =
            (self.char_order, self.word_order, yes_no(self.whitespace));
        format!("case:{case}|eff:{effective}|nc:{characters}|nw:{words}|space:{space}")
    }

    fn width(&self) -> usize {
        3 * (usize::from(self.char_order) + usize::from(self.word_order))
    }

    fn prepare(&self, references: &[&str]) -> Scorer {
        let (chrf, has_words) = (*self, self.word_order > 0);
        let (mut alphabet, mut numbering) = (HashMap::new(), Numbering::default());
        let prepare = |line: &&str| {
            let line = cased(line, chrf.lowercase);
            let characters = chrf.characters(&line, |c| {
                let new = UNSEEN + 1 + alphabet.len() as u32;
                *alphabet.entry(c).or_insert(new)
            });
            let words = if has_words { numbering.add(&words(&line)) } else { Vec::new() };
            [Level::new(characters, chrf.char_order), Level::new(words, chrf.word_order)]
        };
        let references: Vec<[Level; 2]> = references.iter().map(prepare).collect();
        Box::new(move |hypothesis, statistics| {
            let line = cased(hypothesis, chrf.lowercase);
            let characters = chrf.characters(&line, |c| *alphabet.get(&c).unwrap_or(&UNSEEN));
            let words = if has_words { numbering.find(&words(&line)) } else { Vec::new() };
            let (mut best, mut orders) = (-1.0, vec![[0.0; 3]; chrf.width() / 3]);
            for [of_characters, of_words] in &references {
                let (first, second) = orders.split_at_mut(chrf.char_order.into());
                of_characters.compare(&characters, first);
                of_words.compare(&words, second);
                let score = chrf.score(orders.as_flattened());
                if score > best {
                    best = score;
                    statistics.copy_from_slice(orders.as_flattened());
                }
            }
        })
    }

    // The operations are in sacreBLEU's order, since the last bit can choose between two references.
    fn score(&self, statistics: &[f64]) -> f64 {
        let (weight, orders) = (f64::from(self.beta).powi(2), statistics.as_chunks::<3>().0);
        let f_score = |precision: f64, recall: f64| {
            let weighted = weight * precision + recall;
            (weighted > 0.0).then(|| (1.0 + weight) * precision * recall / weighted)
        };
        if self.eps_smoothing {
            let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { EPSILON };
            let each = orders.iter().map(|&[given, wanted, matched]| {
                f_score(share(matched, given), share(matched, wanted)).unwrap_or(EPSILON)
            });
            return 100.0 * each.fold(0.0, |sum, f| sum + f) / orders.len().max(1) as f64;
        }
        let (mut precision, mut recall, mut effective) = (0.0, 0.0, 0.0);
        for &[given, wanted, matched] in orders {
            if given > 0.0 && wanted > 0.0 {
                precision += matched / given;
                recall += matched / wanted;
                effective += 1.0;
            }
        }
        100.0 * f_score(precision / effective, recall / effective).unwrap_or(0.0)
    }
}
