//! The first stage: every reading that a word or an expression can have where it stands.

use std::ops::Range;

use tolmach_corpus::{Casing, Token, Vocabulary, is_mark, is_markup};

use super::lexicon::{Case, Entry, Inflection, Lexicon, Shape};
use super::tokens::{join_code, parts};
use crate::features::Features;
use crate::notation::{Category, Cost, NOTHING, Symbol, TOKEN, Test};
use crate::numbers::is_digits;

/// What it costs to read a word as a lemma that is written in another case.
const NEEDLESS_CAPITAL: Cost = 4;
const MISSING_CAPITAL: Cost = 6;
/// What an expression saves for each word after its first.
const EXPRESSION_BONUS: Cost = 3;

/// As `starts_with`, whose call to `memcmp` is slow for so few words, and slowest for none.
#[inline]
fn begins(symbols: &[Symbol], start: &[Symbol]) -> bool {
    symbols.len() >= start.len() && symbols.iter().zip(start).all(|(a, b)| a == b)
}

/// One way to take some tokens.
#[derive(Clone, Debug)]
pub(crate) struct Reading<'p> {
    pub tokens: Range<u8>,
    pub lemma: Symbol,
    pub category: Category,
    pub features: Features,
    pub cost: Cost,
    /// None for a guess.
    pub entry: Option<&'p Entry>,
    /// The length of an ending that the features stand for, as in `3rd`.
    pub ending: usize,
}

/// A word of the pack that some tokens could be a form of.
#[derive(Clone, Copy)]
struct Form<'p> {
    lemma: Symbol,
    tokens: usize,
    inflection: &'p Inflection,
}

/// The tokens of a line, and what the lexicon knows of each by itself.
pub(crate) struct Words<'p, 'a> {
    lexicon: &'p Lexicon,
    pub tokens: Vec<Token<'a>>,
    /// The index of each token whose translation is given, and that.
    pub terms: Vec<(usize, String)>,
    symbols: Vec<Symbol>,
    forms: Vec<Form<'p>>,
    /// Where the forms of each token end.
    form_ends: Vec<usize>,
    pub casing: Casing,
    /// Whether capitals say nothing of which words are names.
    is_headline: bool,
}

impl<'p, 'a> Words<'p, 'a> {
    pub fn new(
        lexicon: &'p Lexicon,
        vocabulary: &Vocabulary,
        tokens: Vec<Token<'a>>,
        terms: &[(usize, &str)],
        is_raw: bool,
    ) -> Self {
        let mut words = Words {
            lexicon,
            tokens: Vec::with_capacity(tokens.len()),
            terms: Vec::new(),
            symbols: Vec::with_capacity(tokens.len()),
            forms: Vec::with_capacity(tokens.len()),
            form_ends: Vec::with_capacity(tokens.len()),
            casing: Casing::Sentence,
            is_headline: false,
        };
        let mut stem = String::new();
        let is_listed =
            |mark: &str| vocabulary.id(mark).is_some_and(|id| lexicon.entries.of(id).count() > 0);
        let spans =
            Vec::from_iter(terms.iter().map(|&(at, target)| (tokens[at].span.clone(), target)));
        let mut terms = spans.into_iter().peekable();
        for token in
            if is_raw && terms.peek().is_none() { join_code(tokens, is_listed) } else { tokens }
        {
            if let Some((_, target)) = terms.next_if(|own| own.0 == token.span) {
                words.terms.push((words.tokens.len(), target.to_owned()));
                words.symbols.push(NOTHING);
                words.form_ends.push(words.forms.len());
                words.tokens.push(token);
                continue;
            }
            words.push(token, vocabulary, &mut stem);
            if is_raw {
                words.split_compound(vocabulary, &mut stem);
            }
        }
        words.add_irregular_forms();
        let is_common = |at| words.listed(at).any(|entry| entry.case == Case::Small);
        (words.casing, words.is_headline) = Casing::of(&words.tokens, is_common);
        words
    }

    fn push(&mut self, token: Token<'a>, vocabulary: &Vocabulary, stem: &mut String) {
        let key = self.lexicon.key(&token.text);
        self.symbols.push(vocabulary.id(&key).unwrap_or(NOTHING));
        let last = key.as_bytes().last();
        for ending in self.lexicon.endings.iter().filter(|e| e.written.as_bytes().last() == last) {
            if let Some(start) = key.strip_suffix(&ending.written).filter(|start| !start.is_empty())
            {
                stem.clear();
                stem.extend([start, &ending.of_lemma]);
                let inflection = &ending.inflection;
                self.forms.extend(vocabulary.id(stem).map(|lemma| Form {
                    lemma,
                    tokens: 1,
                    inflection,
                }));
            }
        }
        self.form_ends.push(self.forms.len());
        self.tokens.push(token);
    }

    fn truncate(&mut self, length: usize) {
        self.tokens.truncate(length);
        self.symbols.truncate(length);
        self.form_ends.truncate(length);
        self.forms.truncate(self.form_ends.last().copied().unwrap_or(0));
    }

    /// Replaces the last token with its parts, if it is unknown and they are known: `snow-covered`.
    fn split_compound(&mut self, vocabulary: &Vocabulary, stem: &mut String) {
        let at = self.tokens.len() - 1;
        let Some(parts) = parts(&self.tokens[at]).filter(|_| !self.is_known(at)) else { return };
        let whole = self.tokens[at].clone();
        self.truncate(at);
        parts.into_iter().for_each(|part| self.push(part, vocabulary, stem));
        if !(at..self.tokens.len()).all(|at| is_digits(&self.tokens[at].text) || self.is_known(at))
        {
            self.truncate(at);
            self.push(whole, vocabulary, stem);
        }
    }

    /// These can take several tokens, so they wait until all are there.
    fn add_irregular_forms(&mut self) {
        let regular = std::mem::take(&mut self.forms);
        let mut start = 0;
        for at in 0..self.tokens.len() {
            self.forms.extend(&regular[start..self.form_ends[at]]);
            for form in self.lexicon.irregular.of(self.symbols[at]) {
                if begins(&self.symbols[at + 1..], &form.spelling.rest) {
                    let (tokens, inflection) = (1 + form.spelling.rest.len(), &form.inflection);
                    self.forms.push(Form { lemma: form.lemma, tokens, inflection });
                }
            }
            start = std::mem::replace(&mut self.form_ends[at], self.forms.len());
        }
    }

    fn forms(&self, at: usize) -> &[Form<'p>] {
        &self.forms
            [at.checked_sub(1).map_or(0, |before| self.form_ends[before])..self.form_ends[at]]
    }

    /// The entries of one word that a token is a form of.
    fn listed(&self, at: usize) -> impl Iterator<Item = &'p Entry> {
        let lemmas = self.forms(at).iter().map(|form| form.lemma).chain([self.symbols[at]]);
        (lemmas.flat_map(|lemma| self.lexicon.entries.of(lemma)))
            .filter(|entry| entry.spelling.rest.is_empty())
    }

    fn is_known(&self, at: usize) -> bool {
        self.listed(at).next().is_some() || self.lexicon.irregular.of(self.symbols[at]).count() > 0
    }

    /// The readings of a sentence, by where they start. Their tokens count from its first.
    pub fn readings(&self, sentence: Range<usize>) -> Vec<Reading<'p>> {
        let mut readings: Vec<Reading> = Vec::with_capacity(4 * sentence.len());
        let mut is_first = true;
        for at in sentence.clone() {
            let (own, start) = (readings.len(), (at - sentence.start) as u8);
            // A term is guessed to be a plain unknown word, or a name.
            let term = self
                .terms
                .iter()
                .find(|own| own.0 == at)
                .map(|own| own.1.starts_with(char::is_lowercase));
            let text =
                term.map_or(&*self.tokens[at].text, |is_small| if is_small { "x" } else { "Xx" });
            let (case, is_free) = (Case::of(text), is_first || self.is_headline);
            self.look_up(at, sentence.end, |entry, tokens, inflection| {
                let case_cost =
                    match (inflection.and_then(|own| own.case).unwrap_or(entry.case), case) {
                        (Case::Small, Case::Capital) if !is_free => NEEDLESS_CAPITAL,
                        (Case::Capital, Case::Small) => MISSING_CAPITAL,
                        (Case::Capitals, Case::Small | Case::Capital) => 2 * MISSING_CAPITAL,
                        (Case::Small, Case::Capitals) if !self.is_headline => NEEDLESS_CAPITAL,
                        _ => 0,
                    };
                let words = entry.spelling.rest.len().min(tokens - 1)
                    + usize::from(entry.particle != NOTHING);
                readings.push(Reading {
                    tokens: start..start + tokens as u8,
                    lemma: entry.lemma,
                    category: entry.category,
                    features: inflection.map_or(entry.features, |i| i.update.apply(entry.features)),
                    cost: entry.cost
                        + inflection.map_or(0, |inflection| inflection.cost)
                        + case_cost
                        - EXPRESSION_BONUS * words as Cost,
                    entry: Some(entry),
                    ending: 0,
                });
            });
            let single = || readings[own..].iter().filter(|reading| reading.tokens.len() == 1);
            let may_be_name = case != Case::Small
                && !is_free
                && single().all(|reading| reading.entry.is_some_and(|e| e.case == Case::Small));
            if single().next().is_none() || may_be_name {
                self.guess(text, start, &mut readings);
            }
            self.exclude(own, start, &mut readings);
            readings.push(Reading {
                tokens: start..start + 1,
                lemma: self.symbols[at],
                category: TOKEN,
                features: Features::NONE,
                cost: 0,
                entry: None,
                ending: 0,
            });
            is_first = !text.contains(char::is_alphanumeric) && (is_first || "\"“:".contains(text));
        }
        readings
    }

    /// Gives `found` each entry that starts at a token, with its length and its form.
    fn look_up(
        &self,
        at: usize,
        end: usize,
        mut found: impl FnMut(&'p Entry, usize, Option<&'p Inflection>),
    ) {
        let (lexicon, symbols) = (self.lexicon, &self.symbols[..end]);
        let inflects_first = |entry: &Entry| {
            entry.spelling.rest.is_empty() || lexicon.verbs >> entry.category & 1 == 1
        };
        let mut offer = |entry: &'p Entry, tokens: usize, inflection: Option<&'p Inflection>| {
            if entry.particle == NOTHING || symbols[at + tokens..].contains(&entry.particle) {
                found(entry, tokens, inflection);
            }
        };
        let fits = |inflection: &Inflection, entry: &Entry| {
            inflection.category == entry.category && inflection.condition.holds(entry.features)
        };
        for entry in lexicon.entries.of(symbols[at]) {
            let rest = &*entry.spelling.rest;
            if begins(&symbols[at + 1..], rest) {
                offer(entry, 1 + rest.len(), lexicon.bare.iter().find(|bare| fits(bare, entry)));
            } else if let [middle @ .., last] = rest
                && !inflects_first(entry)
                && at + rest.len() < end
                && begins(&symbols[at + 1..], middle)
            {
                for form in self.forms(at + rest.len()) {
                    if form.lemma == *last && form.tokens == 1 && fits(form.inflection, entry) {
                        offer(entry, 1 + rest.len(), Some(form.inflection));
                    }
                }
            }
        }
        for form in self.forms(at).iter().filter(|form| at + form.tokens <= end) {
            for entry in lexicon.entries.of(form.lemma) {
                if form.inflection.expression != NOTHING {
                    if form.inflection.expression == entry.lemma && fits(form.inflection, entry) {
                        offer(entry, form.tokens, Some(form.inflection));
                    }
                } else if fits(form.inflection, entry)
                    && inflects_first(entry)
                    && begins(&symbols[at + form.tokens..], &entry.spelling.rest)
                {
                    offer(entry, form.tokens + entry.spelling.rest.len(), Some(form.inflection));
                }
            }
        }
    }

    fn guess(&self, text: &str, start: u8, readings: &mut Vec<Reading<'p>>) {
        let numbers = &self.lexicon.numbers;
        let is_word = text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_alphabetic() || is_mark(c) || "-'’".contains(c));
        let is_tag = is_markup(text);
        let has_letters = text.contains(char::is_alphanumeric) && !is_tag;
        // What is left of `don't` is no word by itself.
        let is_clitic = has_letters && text.starts_with(['\'', '’']);
        let is_common = is_word && !text.starts_with(char::is_uppercase);
        let is_clock = || text.split_once(':').is_some_and(|(h, m)| is_digits(h) && is_digits(m));
        let mut has_shape = false;
        for guess in &self.lexicon.guesses {
            let mut ending = 0;
            let fits = match &guess.shape {
                Shape::Word => is_common,
                Shape::Capital => is_word && !is_common,
                Shape::Ending(end) => is_common && text.ends_with(end.as_str()),
                Shape::Number => numbers.is_number(text),
                Shape::NumberAnd(end) => {
                    ending = end.len();
                    let parts = text.split_at_checked(text.len().saturating_sub(ending));
                    parts.is_some_and(|(digits, own)| {
                        is_digits(digits) && own.eq_ignore_ascii_case(end)
                    })
                }
                Shape::Year => text.len() == 4 && text.starts_with(['1', '2']) && is_digits(text),
                Shape::Date => numbers.is_date(text),
                Shape::Clock => is_clock(),
                Shape::Code => has_letters && !is_word && !is_clitic && !has_shape,
                Shape::Sign => !has_letters,
            };
            if fits {
                has_shape |= guess.shape != Shape::Code;
                readings.push(Reading {
                    tokens: start..start + 1,
                    lemma: NOTHING,
                    category: guess.category,
                    features: guess.features,
                    cost: guess.cost,
                    entry: None,
                    ending,
                });
            }
        }
    }

    /// Drops the readings from `own` on that cannot follow any reading of the word before, as
    /// constraint grammar does (Karlsson 1990). A word keeps at least one.
    fn exclude(&self, own: usize, start: u8, readings: &mut Vec<Reading<'p>>) {
        for exclusion in &self.lexicon.exclusions {
            let fits = |test: &Test, reading: &Reading| {
                test.accepts(reading.lemma, reading.category, reading.features)
            };
            let (before, here) = readings.split_at(own);
            if here.len() < 2 || start == 0 {
                return;
            }
            let is_kept = |reading: &Reading| !fits(&exclusion.reading, reading);
            let mut neighbours = (before.iter().rev().skip(1))
                .filter(|reading| reading.tokens.end == start && reading.category != TOKEN)
                .peekable();
            if !here.iter().all(is_kept)
                && here.iter().any(|reading| is_kept(reading) && reading.tokens.len() == 1)
                && neighbours.peek().is_some()
                && neighbours.all(|reading| fits(&exclusion.after, reading))
            {
                readings.extract_if(own.., |reading| !is_kept(reading)).for_each(drop);
            }
        }
    }
}
