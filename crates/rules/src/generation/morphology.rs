//! From a lemma and its features to a form: stem, suffixes, spelling.

use tolmach_corpus::Language;

use super::letters::{AFTER_STEM, AFTER_SUFFIX, Alphabet, Letter, silenced};
use super::spelling::Rewrites;
use crate::features::{Condition, Features, Update};
use crate::index::Index;
use crate::notation::{Category, Line, NOTHING, Parsed, Symbol, Test};

/// `ben Pron [dative] = ban`: what the rules do not predict of a lemma.
#[derive(Debug)]
struct Stem {
    lemma: Symbol,
    test: Test,
    /// None if it only has features.
    text: Option<String>,
    update: Update,
    file: u32,
}

#[derive(Debug)]
struct Suffix {
    condition: Condition,
    letters: Vec<Letter>,
    update: Update,
}

/// A place in a word, which takes the first of its suffixes that fits.
#[derive(Debug)]
struct Slot {
    name: String,
    suffixes: Vec<Suffix>,
}

/// A word before it is spelt.
#[derive(Debug, Default)]
pub(crate) struct Word {
    letters: Vec<Letter>,
    category: Category,
    features: Features,
    has_suffix: bool,
}

impl Word {
    /// Its stem and suffixes, as `kitap=lAr+DA`.
    pub fn morphemes(&self) -> String {
        self.letters.iter().filter(|letter| !letter.is_silent).map(|letter| letter.text).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Morphology {
    alphabet: Alphabet,
    stems: Index<Stem>,
    citation: Rewrites,
    slots: Vec<Slot>,
    /// Indices of slots, by category.
    paradigms: Vec<Vec<usize>>,
    spelling: Rewrites,
}

impl Morphology {
    pub fn new(language: &Language) -> Morphology {
        Morphology {
            alphabet: Alphabet::new(language),
            stems: Index::default(),
            citation: Rewrites::default(),
            slots: Vec::new(),
            paradigms: vec![Vec::new(); u64::BITS as usize],
            spelling: Rewrites::default(),
        }
    }

    pub fn read_letters(&mut self, line: &mut Line) -> Parsed<()> {
        self.alphabet.read_class(line)
    }

    pub fn read_citation(&mut self, line: &mut Line) -> Parsed<()> {
        self.citation.read_rule(line, &mut self.alphabet, true)
    }

    pub fn read_spelling(&mut self, line: &mut Line) -> Parsed<()> {
        self.spelling.read_rule(line, &mut self.alphabet, false)
    }

    pub fn read_stem(&mut self, line: &mut Line) -> Parsed<()> {
        let mut test = Test::read(line)?;
        let lemmas = std::mem::take(&mut test.lemmas);
        if lemmas.is_empty() {
            return Err(line.expected("a word"));
        }
        line.expect("=")?;
        let (text, update, file) =
            (line.phrase()?.map(String::from), line.update()?, line.place.file);
        for lemma in lemmas {
            self.stems.push(Stem { lemma, test: test.clone(), text: text.clone(), update, file });
        }
        Ok(())
    }

    /// `case: [dative] YA`.
    pub fn read_suffix(&mut self, line: &mut Line) -> Parsed<()> {
        let name = line.name("the name of a slot")?;
        line.expect(":")?;
        let condition = line.condition()?;
        let text = line.field()?.ok_or_else(|| line.expected("a suffix, or \"\" for none"))?;
        let suffix =
            Suffix { condition, letters: self.alphabet.signs(text)?, update: line.update()? };
        match self.slots.iter_mut().find(|slot| slot.name == name) {
            Some(slot) => slot.suffixes.push(suffix),
            None => self.slots.push(Slot { name: name.to_owned(), suffixes: vec![suffix] }),
        }
        Ok(())
    }

    /// `N|Name => number case`.
    pub fn read_paradigm(&mut self, line: &mut Line) -> Parsed<()> {
        let test = Test::read_names(line)?;
        if !test.lemmas.is_empty() || !test.roles.is_empty() {
            return Err("a paradigm is for categories, as in `N|Name => number case`".into());
        }
        line.expect("=>")?;
        let mut slots = Vec::new();
        while let Some(name) = line.word() {
            let slot = self.slots.iter().position(|slot| slot.name == name);
            slots.push(slot.ok_or_else(|| format!("`== suffixes` above has no slot `{name}`"))?);
        }
        for (category, paradigm) in (0..).zip(&mut self.paradigms) {
            if test.allows(category) {
                paradigm.clone_from(&slots);
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) {
        self.stems.file(|stem| (stem.lemma, std::cmp::Reverse(stem.file)));
    }

    /// Makes `word` the stem of `lemma`, of which only the last word is inflected. `symbol` finds
    /// the pack's number for some text.
    pub fn stem(
        &self,
        word: &mut Word,
        lemma: &str,
        (category, mut features): (Category, Features),
        symbol: impl Fn(&str) -> Option<Symbol>,
    ) {
        let entry = |text: &str, features| {
            self.stems.of(symbol(text)?).find(|stem| stem.test.accepts(NOTHING, category, features))
        };
        let listed = |start: usize| Some((start, entry(&lemma[start..], features)?));
        let found = listed(0).or_else(|| listed(lemma.rfind(' ')? + 1));
        features = found.map_or(features, |(_, stem)| stem.update.apply(features));
        let letters = &mut word.letters;
        letters.clear();
        match found.and_then(|(start, stem)| Some((start, stem.text.as_ref()?))) {
            Some((start, text)) => {
                let all = lemma[..start].chars().map(|c| (c, false)).chain(silenced(text));
                letters.extend(
                    all.map(|(c, is_silent)| Letter { is_silent, ..self.alphabet.letter(c) }),
                );
            }
            None => {
                letters.extend(lemma.chars().map(|c| self.alphabet.letter(c)));
                self.citation.at_end(letters, category, &mut features);
                // What is left of an expression's last word may be listed: güneş saati and saat.
                if let Some(space) = letters
                    .iter()
                    .rposition(|letter| letter.text == ' ')
                    .filter(|_| found.is_none())
                {
                    let last =
                        String::from_iter(letters[space + 1..].iter().map(|letter| letter.text));
                    let own = entry(&last, features).filter(|stem| stem.text.is_none());
                    features = own.map_or(features, |stem| stem.update.apply(features));
                }
            }
        }
        (word.category, word.features, word.has_suffix) = (category, features, false);
        self.add_suffixes(word, category, features);
    }

    /// Adds the suffixes of a category and its features, which may be those of a clitic.
    pub fn add_suffixes(&self, word: &mut Word, category: Category, mut features: Features) {
        for &slot in &self.paradigms[category as usize] {
            let fits = |suffix: &&Suffix| suffix.condition.holds(features);
            let Some(suffix) = self.slots[slot].suffixes.iter().find(fits) else { continue };
            features = suffix.update.apply(features);
            if !suffix.letters.is_empty() {
                word.letters.push(Letter::join(if word.has_suffix {
                    AFTER_SUFFIX
                } else {
                    AFTER_STEM
                }));
                word.letters.extend(&suffix.letters);
                word.has_suffix = true;
            }
        }
    }

    /// Writes a word after `text`. `spelt` is room to work in.
    pub fn spell(&self, word: &Word, spelt: &mut Vec<Letter>, text: &mut String) {
        spelt.clear();
        if word.has_suffix {
            self.spelling.spell(&word.letters, (word.category, word.features), spelt);
        }
        let letters = if word.has_suffix { spelt } else { &word.letters };
        text.extend(letters.iter().filter(|letter| !letter.is_silent).map(|letter| letter.text));
    }
}
