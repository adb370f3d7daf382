//! `k > ğ / Vowel _ = Vowel`: rules that rewrite letters by their neighbours.

use super::letters::{Alphabet, Class, EDGE, Letter};
use crate::features::{Features, Update};
use crate::notation::{Category, Line, NOTHING, Parsed, Test};

/// No context is longer, so that a rule takes a bounded time whatever the word.
const LONGEST_RUN: usize = 32;
const MOST_REPEATS: usize = 4;

/// A class of letters, and how often it comes.
#[derive(Clone, Copy, Debug)]
struct Element {
    class: Class,
    least: usize,
    most: usize,
}

/// Whether `elements` match, where `number(i)` is that of the letter `i` steps away.
fn context_matches(elements: &[Element], number: &impl Fn(usize) -> u8, from: usize) -> bool {
    let Some((element, rest)) = elements.split_first() else { return true };
    for count in 0..=element.most {
        if count >= element.least && context_matches(rest, number, from + count) {
            return true;
        }
        if element.class >> number(from + count) & 1 == 0 {
            break;
        }
    }
    false
}

#[derive(Debug)]
struct Rule {
    from: Vec<Class>,
    to: Vec<Letter>,
    update: Update,
    /// From the nearest to the furthest.
    left: Vec<Element>,
    right: Vec<Element>,
    word: Option<Test>,
}

fn fields<'a>(line: &mut Line<'a, '_>, until: &[&str]) -> Parsed<Vec<&'a str>> {
    let mut fields = Vec::new();
    while !until.iter().any(|mark| line.is_at(mark))
        && let Some(field) = line.field()?
    {
        fields.push(field);
    }
    Ok(fields)
}

fn read_context(line: &mut Line, alphabet: &mut Alphabet, until: &str) -> Parsed<Vec<Element>> {
    let element = |field: &str| {
        let (class, least, most) = match field.split_at(field.trim_end_matches(['*', '?']).len()) {
            (class, "*") => (class, 0, LONGEST_RUN),
            (class, "?") => (class, 0, 1),
            _ => (field, 1, 1),
        };
        Ok(Element { class: alphabet.class(class)?, least, most })
    };
    let elements = fields(line, &[until])?.into_iter().map(element).collect::<Parsed<Vec<_>>>()?;
    if elements.iter().filter(|element| element.least == 0).count() > MOST_REPEATS {
        return Err(format!("a context can have `*` or `?` {MOST_REPEATS} times at most"));
    }
    Ok(elements)
}

impl Rule {
    fn read(line: &mut Line, alphabet: &mut Alphabet) -> Parsed<Rule> {
        let from = fields(line, &[">"])?;
        line.expect(">")?;
        let from = from.into_iter().map(|field| alphabet.class(field)).collect::<Parsed<_>>()?;
        let to = alphabet.signs(&fields(line, &["/", "[", "if "])?.concat())?;
        let (update, mut left, mut right) = (line.update()?, Vec::new(), Vec::new());
        if line.take("/") {
            left = read_context(line, alphabet, "_")?;
            left.reverse();
            line.expect("_")?;
            right = read_context(line, alphabet, "if ")?;
        }
        let word = line.take("if ").then(|| Test::read(line)).transpose()?;
        Ok(Rule { from, to, update, left, right, word })
    }

    /// `ahead` begins with what it would replace.
    #[inline]
    fn applies(&self, behind: &[Letter], ahead: &[Letter], word: (Category, Features)) -> bool {
        let number = |letter: Option<&Letter>| letter.map_or(EDGE, |letter| letter.number);
        self.word.as_ref().is_none_or(|test| test.accepts(NOTHING, word.0, word.1))
            && self.from.len() <= ahead.len()
            && self.from.iter().zip(ahead).all(|(class, letter)| class >> letter.number & 1 == 1)
            && context_matches(&self.right, &|at| number(ahead.get(at)), self.from.len())
            && context_matches(&self.left, &|at| number(behind.iter().nth_back(at)), 0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Rewrites {
    rules: Vec<Rule>,
    /// Indices of rules, by the first letter that they replace.
    by_letter: Vec<Vec<usize>>,
}

impl Rewrites {
    /// Unless `at_end`, a rule must replace something.
    pub fn read_rule(
        &mut self,
        line: &mut Line,
        alphabet: &mut Alphabet,
        at_end: bool,
    ) -> Parsed<()> {
        let rule = Rule::read(line, alphabet)?;
        if !at_end && (rule.from.is_empty() || rule.update != Update::default()) {
            return Err("a spelling rule replaces at least one letter, and sets no feature".into());
        }
        self.by_letter.resize(Class::BITS as usize, Vec::new());
        for (number, rules) in self.by_letter.iter_mut().enumerate() {
            if rule.from.first().is_some_and(|class| class >> number & 1 == 1) {
                rules.push(self.rules.len());
            }
        }
        self.rules.push(rule);
        Ok(())
    }

    /// Tries each rule in turn on the end of a word.
    pub fn at_end(&self, letters: &mut Vec<Letter>, category: Category, features: &mut Features) {
        for rule in &self.rules {
            let Some(kept) = letters.len().checked_sub(rule.from.len()) else { continue };
            if rule.applies(&letters[..kept], &letters[kept..], (category, *features)) {
                letters.truncate(kept);
                letters.extend(&rule.to);
                *features = rule.update.apply(*features);
            }
        }
    }

    /// Goes through a word from left to right, with the first rule that applies at each letter. A rule
    /// sees what has been written on its left, and what has not on its right.
    pub fn spell(&self, mut ahead: &[Letter], word: (Category, Features), spelt: &mut Vec<Letter>) {
        while let Some(&letter) = ahead.first() {
            let rules = self.by_letter.get(letter.number as usize).into_iter().flatten();
            let rule =
                rules.map(|&at| &self.rules[at]).find(|rule| rule.applies(spelt, ahead, word));
            match rule {
                Some(rule) => spelt.extend(&rule.to),
                None => spelt.extend((!letter.is_join()).then_some(letter)),
            }
            ahead = &ahead[rule.map_or(1, |rule| rule.from.len())..];
        }
    }
}
