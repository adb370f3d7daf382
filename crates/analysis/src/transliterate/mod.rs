//! Writing a word in another script, with n-gram models over characters and their spellings
//! (Li, Zhang and Su 2004).

mod align;

use std::collections::{BTreeMap, BTreeSet};

use tolmach_corpus::{Text, Vocabulary, is_mark, normalize};
use tolmach_lm::{LanguageModel, State};
use tolmach_store::{Kind, Reader, Stored, Writer};

use align::{LONGEST, Unit, align};

const ORDER: usize = 6;
const BEAM: usize = 32;
const MOST_UNITS: usize = 16;
/// The weights of the model of the target's characters, and of their number, which it would keep low.
const FLUENCY: f64 = 0.25;
const LENGTH: f64 = 0.1;
/// A word in capitals of at most this many letters is spelt out, and has units of its own.
const LONGEST_ACRONYM: usize = 5;

/// Why no transliterator can be trained.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TransliterationError {
    #[error("no pair of words is a transliteration")]
    NoPairs,
    #[error(transparent)]
    Text(#[from] tolmach_corpus::TextError),
    #[error(transparent)]
    Lm(#[from] tolmach_lm::Error),
}

/// One spelling of a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    /// The word in the target's script.
    pub text: String,
    /// The natural log of its probability among the spellings that were found.
    pub log_probability: f32,
}

/// Transliterates words. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct Transliterator {
    /// Over units from the left, over units from the right, and over the target's characters.
    /// A unit is spelt as its source character and then its chunk.
    forward: LanguageModel,
    backward: LanguageModel,
    target: LanguageModel,
    /// The units of each source character, by their ids in `forward`.
    units: BTreeMap<char, Vec<u32>>,
    pairs: usize,
    /// Whether the target writes most of these words with a capital.
    capitalizes: bool,
}

#[derive(Clone)]
struct Hypothesis {
    log10: f32,
    state: State,
    units: Vec<u32>,
}

fn is_acronym(word: &str) -> bool {
    (2..=LONGEST_ACRONYM).contains(&word.chars().count()) && word.chars().all(char::is_uppercase)
}

fn source_spelling(word: &str) -> String {
    if is_acronym(word) { normalize(word).into_owned() } else { normalize(word).to_lowercase() }
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || is_mark(c)
}

fn characters(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices().map(|(at, c)| &word[at..at + c.len_utf8()])
}

fn estimate(lines: &[String], order: usize) -> Result<LanguageModel, TransliterationError> {
    Ok(tolmach_lm::estimate(&Text::from_tokens(lines)?, order)?.model)
}

impl Transliterator {
    /// Learns from a `list` of words with their transliterations, and from those of the `linked` pairs
    /// of words that turn out to be transliterations too.
    pub fn train(
        list: &[[&str; 2]],
        linked: &[[&str; 2]],
    ) -> Result<Transliterator, TransliterationError> {
        let usable = |pairs: &[[&str; 2]]| -> BTreeSet<[String; 2]> {
            let is_word = |word: &&str| {
                (1..=LONGEST).contains(&word.chars().count()) && word.chars().all(is_letter)
            };
            let words = pairs.iter().filter(|pair| pair.iter().all(is_word));
            words
                .map(|[source, target]| [source_spelling(source), normalize(target).to_lowercase()])
                .collect()
        };
        let shown = if list.is_empty() { linked } else { list };
        let names = shown.iter().filter(|[source, _]| !source.starts_with(char::is_lowercase));
        let capitalizes =
            2 * names.clone().filter(|[_, target]| target.starts_with(char::is_uppercase)).count()
                > names.count();
        let (list, linked) = (usable(list), usable(linked));
        let pairs = list
            .iter()
            .chain(linked.difference(&list))
            .map(|pair| pair.each_ref().map(String::as_str));
        let pairs: Vec<[&str; 2]> = pairs.filter(|pair| !pair.contains(&"")).collect();
        let aligned: Vec<Vec<Unit>> =
            align(&pairs, list.len().min(pairs.len())).into_iter().flatten().collect();
        if aligned.is_empty() {
            return Err(TransliterationError::NoPairs);
        }
        let spell = |&(c, chunk): &Unit| format!("{c}{chunk} ");
        let lines = |line: &dyn Fn(&[Unit]) -> String| {
            aligned.iter().map(|units| line(units)).collect::<Vec<_>>()
        };
        let forward = estimate(&lines(&|units| units.iter().map(spell).collect()), ORDER)?;
        let backward = estimate(&lines(&|units| units.iter().rev().map(spell).collect()), ORDER)?;
        let spaced = |units: &[Unit]| {
            units.iter().flat_map(|(_, chunk)| characters(chunk)).flat_map(|c| [c, " "]).collect()
        };
        let mut units: BTreeMap<char, Vec<u32>> = BTreeMap::new();
        for (id, unit) in (0..).zip(forward.vocabulary().iter()) {
            unit.chars().next().inspect(|&c| units.entry(c).or_default().push(id));
        }
        // Ids are by frequency, and the long tail is noise.
        units.values_mut().for_each(|ids| ids.truncate(MOST_UNITS));
        Ok(Transliterator {
            target: estimate(&lines(&spaced), 5)?,
            forward,
            backward,
            units,
            pairs: aligned.len(),
            capitalizes,
        })
    }

    /// How many pairs it has learnt from.
    pub fn pairs(&self) -> usize {
        self.pairs
    }

    fn units(&self) -> &Vocabulary {
        self.forward.vocabulary()
    }

    /// Whether it has seen a character, in either case.
    fn knows(&self, c: char) -> bool {
        c.to_lowercase().chain([c]).any(|c| self.units.contains_key(&c))
    }

    /// The likeliest spellings of a word, the best first. What is no letter stays as it is, and a letter
    /// that it has not seen is read without its accent. A word in another script gets no spelling.
    pub fn transliterate(&self, word: &str, most: usize) -> Vec<Spelling> {
        let (word, mut spellings) =
            (normalize(word), vec![Spelling { text: String::new(), log_probability: 0.0 }]);
        let plain = |c: char| match is_letter(c) && !self.knows(c) {
            true => any_ascii::any_ascii_char(c).chars().collect(),
            false => vec![c],
        };
        let letters: Vec<char> = word.chars().flat_map(plain).collect();
        if !word.contains(|c| self.knows(c))
            || letters.iter().any(|&c| is_letter(c) && !self.knows(c))
            || letters.len() > 4 * LONGEST
        {
            return Vec::new();
        }
        for run in letters.chunk_by(|&a, &b| self.knows(a) == self.knows(b)) {
            let text: String = run.iter().collect();
            let mut found = if self.knows(run[0]) { self.search(&text) } else { Vec::new() };
            for Spelling { text, .. } in
                found.iter_mut().filter(|_| self.capitalizes && !run[0].is_lowercase())
            {
                let first = text.chars().next().map_or(0, char::len_utf8);
                *text = text[..first].to_uppercase() + &text[first..];
            }
            let found = if found.is_empty() {
                vec![Spelling { text, log_probability: 0.0 }]
            } else {
                found
            };
            let join = |(start, end): (&Spelling, &Spelling)| Spelling {
                text: start.text.clone() + &end.text,
                log_probability: start.log_probability + end.log_probability,
            };
            spellings = spellings
                .iter()
                .flat_map(|start| found.iter().map(move |end| (start, end)))
                .map(join)
                .collect();
            spellings.sort_by(|a, b| b.log_probability.total_cmp(&a.log_probability));
            spellings.truncate(most);
        }
        spellings
    }

    fn search(&self, word: &str) -> Vec<Spelling> {
        let spelt = Some(source_spelling(word))
            .filter(|spelt| spelt.chars().all(|c| self.units.contains_key(&c)));
        let mut beam =
            vec![Hypothesis { log10: 0.0, state: self.forward.start(), units: Vec::new() }];
        for units in
            spelt.unwrap_or_else(|| word.to_lowercase()).chars().filter_map(|c| self.units.get(&c))
        {
            let mut steps = Vec::with_capacity(beam.len() * units.len());
            for (before, &unit) in
                beam.iter().flat_map(|before| units.iter().map(move |unit| (before, unit)))
            {
                let (log10, state) = self.forward.score(&before.state, unit);
                steps.push((before.log10 + log10, state, before, unit));
            }
            let mut ranks: Vec<usize> = (0..steps.len()).collect();
            ranks.sort_by(|&a, &b| steps[b].0.total_cmp(&steps[a].0));
            let extend = |rank: usize| {
                let (log10, state, before, unit) = steps[rank];
                Hypothesis { log10, state, units: [&before.units[..], &[unit]].concat() }
            };
            beam = ranks.into_iter().take(BEAM).map(extend).collect();
        }
        self.rank(&beam)
    }

    /// Scores whole hypotheses with all three models, and adds up those that spell the same.
    fn rank(&self, beam: &[Hypothesis]) -> Vec<Spelling> {
        let mut sums: BTreeMap<String, f64> = BTreeMap::new();
        for Hypothesis { log10, state, units } in beam {
            let units: Vec<&str> = units.iter().map(|&unit| self.units().word(unit)).collect();
            let text: String = units.iter().flat_map(|unit| unit.chars().skip(1)).collect();
            let forward = f64::from(log10 + self.forward.score(state, self.forward.end()).0);
            let backward = self.backward.score_sentence(units.iter().rev().copied()).log10;
            let fluency = self.target.score_sentence(characters(&text)).log10;
            let log10 = forward.midpoint(backward)
                + FLUENCY * fluency
                + LENGTH * text.chars().count() as f64;
            if !text.is_empty() && log10.is_finite() {
                *sums.entry(normalize(&text).into_owned()).or_default() +=
                    10f64.powf(log10).max(f64::MIN_POSITIVE);
            }
        }
        let total: f64 = sums.values().sum();
        sums.into_iter()
            .map(|(text, sum)| Spelling { text, log_probability: (sum / total).ln() as f32 })
            .collect()
    }
}

impl Stored for Transliterator {
    const KIND: Kind = Kind::new("transliterator", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.units, self.pairs, self.capitalizes));
        [&self.forward, &self.backward, &self.target].into_iter().for_each(|lm| lm.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (units, pairs, capitalizes) = reader.value()?;
        Ok(Transliterator {
            units,
            pairs,
            capitalizes,
            forward: Stored::read(reader)?,
            backward: Stored::read(reader)?,
            target: Stored::read(reader)?,
        })
    }
}
