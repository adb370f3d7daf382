//! The source's words: lemmas, irregular forms, endings, and guesses at what is not listed.

use std::borrow::Cow;

use tolmach_corpus::{Language, Tokenizer};

use crate::features::{Condition, Features, Update};
use crate::index::Index;
use crate::notation::{Category, Cost, Line, NOTHING, Names, Parsed, SEPARABLE, Symbol, Test};
use crate::numbers::Notation;

/// Stands in a lemma where other words may come before its particle.
const APART: &str = " ... ";

/// How a word is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Small,
    Capital,
    Capitals,
}

impl Case {
    pub fn of(word: &str) -> Case {
        match word.chars().filter(|c| c.is_uppercase()).count() {
            0 => Case::Small,
            2.. if !word.contains(char::is_lowercase) => Case::Capitals,
            _ => Case::Capital,
        }
    }
}

/// The tokens of a lemma or a form, in lower case.
#[derive(Debug)]
pub(super) struct Spelling {
    pub first: Symbol,
    pub rest: Box<[Symbol]>,
}

/// `listen V [intransitive] +to`.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(super) spelling: Spelling,
    pub(super) case: Case,
    pub lemma: Symbol,
    pub category: Category,
    pub features: Features,
    pub cost: Cost,
    pub particle: Symbol,
    /// The prepositions that it selects.
    pub partners: Box<[Symbol]>,
    file: u32,
}

/// What a form adds to its lemma.
#[derive(Debug)]
pub(super) struct Inflection {
    pub category: Category,
    pub condition: Condition,
    pub update: Update,
    pub cost: Cost,
    /// Of an irregular form, which need not be its lemma's: `me` and `I`.
    pub case: Option<Case>,
    /// The lemma of several words that an irregular form stands for as a whole, if it does.
    pub expression: Symbol,
}

/// `went = go V [preterite]`.
#[derive(Debug)]
pub(super) struct Irregular {
    pub spelling: Spelling,
    pub lemma: Symbol,
    pub inflection: Inflection,
}

/// `-ies > -y N [!plural] => [plural]`. An empty ending describes the lemma's own form.
#[derive(Debug)]
pub(super) struct Ending {
    pub written: String,
    pub of_lemma: String,
    pub inflection: Inflection,
}

/// What a guess goes by.
#[derive(Debug, PartialEq)]
pub(super) enum Shape {
    Word,
    Capital,
    /// A word that ends so.
    Ending(String),
    Number,
    /// Digits and then this, which is left out of the translation.
    NumberAnd(String),
    Year,
    Date,
    Clock,
    /// An address, a placeholder, or anything else that mixes letters with digits or signs.
    Code,
    Sign,
}

#[derive(Debug)]
pub(super) struct Guess {
    pub shape: Shape,
    pub category: Category,
    pub features: Features,
    pub cost: Cost,
}

/// `V [base] => not after Det`.
#[derive(Debug)]
pub(super) struct Exclusion {
    pub reading: Test,
    pub after: Test,
}

#[derive(Debug)]
pub(crate) struct Lexicon {
    pub(super) language: Language,
    pub tokenizer: Tokenizer,
    /// By their first words.
    pub(super) entries: Index<Entry>,
    pub(super) irregular: Index<Irregular>,
    pub(super) endings: Vec<Ending>,
    pub(super) bare: Vec<Inflection>,
    pub(super) guesses: Vec<Guess>,
    pub(super) exclusions: Vec<Exclusion>,
    /// A bit for each category whose expressions inflect their first word, and not their last.
    pub verbs: u64,
    pub numbers: Notation,
    /// What a word gets that only the dictionary has.
    defaults: Vec<(Category, Features)>,
}

impl Lexicon {
    pub fn new(language: &Language) -> Lexicon {
        Lexicon {
            language: language.clone(),
            tokenizer: Tokenizer::new(language),
            entries: Index::default(),
            irregular: Index::default(),
            endings: Vec::new(),
            bare: Vec::new(),
            guesses: Vec::new(),
            exclusions: Vec::new(),
            verbs: 0,
            numbers: Notation::default(),
            defaults: Vec::new(),
        }
    }

    /// How a token is looked up: in lower case, with a straight apostrophe.
    pub(super) fn key<'a>(&self, token: &'a str) -> Cow<'a, str> {
        if token.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            return token.into();
        }
        self.language.lowercase(token).replace('’', "'").into()
    }

    fn spelling(&self, text: &str, symbol: Symbol, names: &mut Names) -> Parsed<Spelling> {
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return Ok(Spelling { first: symbol, rest: [].into() });
        }
        // In mid-sentence, where the stop of an abbreviation stays with it.
        let text = format!("{text} x");
        let mut tokens = self.tokenizer.tokenize(&text);
        tokens.pop();
        let mut words = tokens
            .into_iter()
            .map(|token| names.symbols.number(self.key(&token.text).into_owned()));
        Ok(Spelling { first: words.next().ok_or("a word cannot be empty")?, rest: words.collect() })
    }

    /// An entry with nothing but its lemma and category.
    fn entry(
        &self,
        text: &str,
        lemma: Symbol,
        category: Category,
        names: &mut Names,
    ) -> Parsed<Entry> {
        let (spelling, particle, features) =
            match text.contains('.').then(|| text.split_once(APART)).flatten() {
                Some((_, particle)) if particle.contains(' ') => {
                    return Err("only one word can follow `...`".into());
                }
                Some((verb, particle)) => {
                    let [own, particle] =
                        [verb, particle].map(|w| names.symbols.number(w.to_owned()));
                    (self.spelling(verb, own, names)?, particle, SEPARABLE)
                }
                None => (self.spelling(text, lemma, names)?, NOTHING, Features::NONE),
            };
        let (case, partners) = (Case::of(text), [].into());
        Ok(Entry {
            spelling,
            case,
            lemma,
            category,
            features,
            cost: 0,
            particle,
            partners,
            file: 0,
        })
    }

    pub fn read_entry(&mut self, line: &mut Line) -> Parsed<()> {
        let text = line.phrase()?.ok_or_else(|| line.expected("a word"))?;
        let symbol = line.symbol(text.clone());
        if line.take("=") {
            let spelling = self.spelling(&text, symbol, line.names)?;
            let lemma = line.phrase()?.ok_or_else(|| line.expected("its lemma"))?;
            let whole = line.symbol(lemma.clone());
            let Spelling { first: lemma, rest } = self.spelling(&lemma, whole, line.names)?;
            let (category, update, cost) = (line.category()?, line.update()?, line.cost()?);
            let (case, expression) =
                (Some(Case::of(&text)), if rest.is_empty() { NOTHING } else { whole });
            let inflection = Inflection {
                category,
                condition: Condition::default(),
                update,
                cost,
                case,
                expression,
            };
            self.irregular.push(Irregular { spelling, lemma, inflection });
            return Ok(());
        }
        let mut entry = self.entry(&text, symbol, line.category()?, line.names)?;
        entry.features |= line.update()?.set;
        let mut partners = Vec::new();
        while line.is_at("+") || line.is_at("-") {
            match line.any_cost()? {
                Some(cost) => entry.cost = cost,
                None => {
                    line.expect("+")?;
                    partners.push(line.lemma()?.ok_or_else(|| line.expected("a preposition"))?);
                }
            }
        }
        self.entries.push(Entry { partners: partners.into(), file: line.place.file, ..entry });
        Ok(())
    }

    pub fn read_ending(&mut self, line: &mut Line) -> Parsed<()> {
        let ending = |line: &mut Line| {
            let wanted = line.expected("an ending such as `-s`, or `-` for none");
            line.field()?.and_then(|field| field.strip_prefix('-')).map(String::from).ok_or(wanted)
        };
        let written = ending(line)?;
        let of_lemma = if line.take(">") { ending(line)? } else { String::new() };
        let (category, condition) = (line.category()?, line.condition()?);
        line.expect("=>")?;
        let inflection = Inflection {
            category,
            condition,
            update: line.update()?,
            cost: line.cost()?,
            case: None,
            expression: NOTHING,
        };
        match written.is_empty() {
            true => self.bare.push(inflection),
            false => self.endings.push(Ending { written, of_lemma, inflection }),
        }
        Ok(())
    }

    pub fn read_guess(&mut self, line: &mut Line) -> Parsed<()> {
        let wanted = line.expected(
            "word, capital, -ending, number, number-ending, year, date, clock, code, sign or listed",
        );
        let shape = match line.field()?.unwrap_or("") {
            "listed" => {
                self.defaults.push((line.category()?, line.update()?.set));
                return Ok(());
            }
            "word" => Shape::Word,
            "capital" => Shape::Capital,
            "number" => Shape::Number,
            "year" => Shape::Year,
            "date" => Shape::Date,
            "clock" => Shape::Clock,
            "code" => Shape::Code,
            "sign" => Shape::Sign,
            other => match other.split_once('-') {
                Some(("", ending)) => Shape::Ending(ending.to_owned()),
                Some(("number", ending)) => Shape::NumberAnd(ending.to_owned()),
                _ => return Err(wanted),
            },
        };
        let (category, features) = (line.category()?, line.update()?.set);
        self.guesses.push(Guess { shape, category, features, cost: line.cost()? });
        Ok(())
    }

    pub fn read_exclusion(&mut self, line: &mut Line) -> Parsed<()> {
        let reading = Test::read(line)?;
        line.expect("=>")?;
        line.expect("not after")?;
        self.exclusions.push(Exclusion { reading, after: Test::read(line)? });
        Ok(())
    }

    /// Each lemma, with its category.
    pub fn lemmas(&self) -> impl Iterator<Item = (Symbol, Category)> {
        self.entries.all().iter().map(|entry| (entry.lemma, entry.category))
    }

    /// Adds a word that only the dictionary has.
    pub fn add(
        &mut self,
        text: &str,
        lemma: Symbol,
        category: Category,
        names: &mut Names,
    ) -> Parsed<()> {
        let mut entry = self.entry(text, lemma, category, names)?;
        let default = self.defaults.iter().find(|(own, _)| *own == category);
        entry.features |= default.map_or(Features::NONE, |&(_, features)| features);
        self.entries.push(entry);
        Ok(())
    }

    pub fn finish(&mut self) {
        self.entries.file(|entry| (entry.spelling.first, ()));
        // A later file replaces what an earlier one says of a lemma.
        self.entries.unfile(|entry, other| {
            (entry.lemma, entry.category) == (other.lemma, other.category)
                && entry.file < other.file
        });
        self.irregular.file(|form| (form.spelling.first, ()));
    }
}
