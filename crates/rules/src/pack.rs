//! A language pack, compiled from its files.

use std::sync::Arc;

use hashbrown::HashSet;
use tolmach_corpus::{Detokenizer, Language, Vocabulary};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::analysis::{Grammar, Lexicon};
use crate::features::Features;
use crate::generation::{Morphology, Order};
use crate::notation::{Inventory, Line, Named, Names, Parsed, Place, Side, Test};
use crate::numbers::Notation;
use crate::transfer::{Dictionary, Pass};
use crate::{Error, File, Sources};

/// Passes are numbered in 16 bits.
const MOST_PASSES: usize = 1000;

type Reads = fn(&mut Rules, &mut Line) -> Parsed<()>;

/// The name of each section, whose features it sees, and what reads a line of it.
const SECTIONS: [(&str, Side, Reads); 20] = [
    ("dictionary", Side::Target, |pack, line| pack.dictionary.read_entry(line)),
    ("frame", Side::Source, |_, line| declare(line, None)),
    ("source features", Side::Source, |_, line| declare(line, Some(Side::Source))),
    ("target features", Side::Target, |_, line| declare(line, Some(Side::Target))),
    ("source settings", Side::Source, Rules::read_setting),
    ("target settings", Side::Target, Rules::read_setting),
    ("lexicon", Side::Source, |pack, line| pack.lexicon.read_entry(line)),
    ("endings", Side::Source, |pack, line| pack.lexicon.read_ending(line)),
    ("guesses", Side::Source, |pack, line| pack.lexicon.read_guess(line)),
    ("context", Side::Source, |pack, line| pack.lexicon.read_exclusion(line)),
    ("grammar", Side::Source, |pack, line| pack.grammar.read_rule(line)),
    ("meaning", Side::Source, |pack, line| last(&mut pack.meaning).read_rule(line)),
    ("transfer", Side::Target, |pack, line| last(&mut pack.transfer).read_rule(line)),
    ("order", Side::Target, |pack, line| pack.order.read_rule(line)),
    ("letters", Side::Target, |pack, line| pack.morphology.read_letters(line)),
    ("citation", Side::Target, |pack, line| pack.morphology.read_citation(line)),
    ("stems", Side::Target, |pack, line| pack.morphology.read_stem(line)),
    ("suffixes", Side::Target, |pack, line| pack.morphology.read_suffix(line)),
    ("paradigms", Side::Target, |pack, line| pack.morphology.read_paradigm(line)),
    ("spelling", Side::Target, |pack, line| pack.morphology.read_spelling(line)),
];

fn last(passes: &mut [Pass]) -> &mut Pass {
    passes.last_mut().expect("a section's heading begins a pass")
}

/// `tense: past future`, `negative question`, `verbal = tense negative`, `categories: N V` or `roles: agent`.
fn declare(line: &mut Line, side: Option<Side>) -> Parsed<()> {
    let first = line.name("a feature or a group")?;
    if line.take("=") {
        let mut features = Features::NONE;
        while !line.is_done() {
            features |= line.feature()?.features;
        }
        return line.names.inventory.name(side, first, Named { features, group: None });
    }
    let group = line.take(":").then_some(first);
    let mut names = Vec::from_iter(group.is_none().then_some(first));
    names.extend(std::iter::from_fn(|| line.word()));
    match group {
        Some("categories") => {
            names.iter().try_for_each(|name| line.names.inventory.add_category(name))
        }
        Some("roles") => {
            let roles: Vec<_> = names.into_iter().map(|name| line.symbol(name)).collect();
            line.names.roles.extend(roles);
            Ok(())
        }
        _ => line.names.inventory.declare(side, group, &names),
    }
}

/// The rules of each stage.
#[derive(Debug)]
pub(crate) struct Rules {
    pub lexicon: Lexicon,
    pub grammar: Grammar,
    pub meaning: Vec<Pass>,
    pub dictionary: Dictionary,
    pub transfer: Vec<Pass>,
    pub order: Order,
    pub morphology: Morphology,
    pub numbers: Notation,
}

impl Rules {
    fn read_setting(&mut self, line: &mut Line) -> Parsed<()> {
        let name = line.name("a setting")?;
        line.expect(":")?;
        let is_source = line.side == Side::Source;
        let numbers = if is_source { &mut self.lexicon.numbers } else { &mut self.numbers };
        match name {
            "verbs" if is_source => self.lexicon.verbs = Test::read_names(line)?.categories,
            "guarded" if is_source => self.grammar.guarded = line.update()?.set,
            _ => numbers
                .read(name, line)
                .ok_or_else(|| format!("there is no setting `{name}` here"))??,
        }
        Ok(())
    }

    /// Begins the section of a heading, and gives its index.
    fn begin(&mut self, heading: &str) -> Parsed<usize> {
        let words: Vec<_> = heading.split('#').next().unwrap_or("").split_whitespace().collect();
        let name = words.join(" ").to_lowercase();
        let index = SECTIONS.iter().position(|section| section.0 == name).ok_or_else(|| {
            let known = SECTIONS.map(|section| section.0).join(", ");
            format!("there is no section `{name}`; expected one of {known}")
        })?;
        match name.as_str() {
            _ if self.meaning.len() + self.transfer.len() == MOST_PASSES => {
                return Err(format!("a pack can have {MOST_PASSES} passes at most"));
            }
            "meaning" => self.meaning.push(Pass::default()),
            "transfer" => self.transfer.push(Pass::default()),
            _ => {}
        }
        Ok(index)
    }

    fn read<'a>(&mut self, file: u32, text: &'a str, names: &mut Names<'a>) -> Result<(), Fault> {
        // A file of words needs no heading.
        let (mut section, mut offset) = (0, 0);
        for (number, text) in (1..).zip(text.split_inclusive('\n')) {
            let place = Place { file, line: number, offset: offset as u32 };
            offset += text.len();
            let (_, side, read) = SECTIONS[section];
            let mut line = Line::new(text, place, side, names);
            let done = match text.trim_start().strip_prefix("==") {
                Some(heading) => self.begin(heading).map(|index| section = index),
                None if line.is_done() => Ok(()),
                None => read(self, &mut line).and_then(|()| line.finish()),
            };
            done.map_err(|message| (place, message))?;
        }
        Ok(())
    }

    /// Checks what could not be checked line by line, and has the lexicon take in the dictionary's new words.
    fn finish(&mut self, names: &mut Names) -> Result<(), Fault> {
        let mut listed: HashSet<_> = self.lexicon.lemmas().collect();
        // Any word can be a preposition, and so name a role.
        let is_lemma =
            |symbol| (0..u64::BITS as u8).any(|category| listed.contains(&(symbol, category)));
        for &(role, place) in &names.doubtful_roles {
            if !names.roles.contains(&role) && !is_lemma(role) {
                let name = names.symbols.finish().word(role).to_owned();
                return Err((place, format!("`{name}` is no role, variable or preposition")));
            }
        }
        let mut texts = None;
        for (lemma, category, place) in self.dictionary.lemmas() {
            if listed.insert((lemma, category)) {
                let text = texts.get_or_insert_with(|| names.symbols.finish()).word(lemma);
                self.lexicon
                    .add(text, lemma, category, names)
                    .map_err(|message| (place, message))?;
            }
        }
        self.lexicon.finish();
        self.grammar.finish();
        self.meaning.iter_mut().chain(&mut self.transfer).for_each(Pass::finish);
        self.dictionary.finish();
        self.morphology.finish();
        Ok(())
    }
}

type Fault = (Place, String);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub sources: Sources,
    pub inventory: Inventory,
    pub vocabulary: Vocabulary,
    pub rules: Rules,
    pub detokenizer: Detokenizer,
}

/// The analysis of one language, and the dictionary and generator of another. Cloning it copies nothing.
#[derive(Clone, Debug)]
pub struct Pack(pub(crate) Arc<Compiled>);

/// How much a pack has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// The lemmas and expressions that the dictionary translates, each counted once.
    pub lemmas: usize,
    /// Their translations.
    pub senses: usize,
    /// The rules of the parser.
    pub grammar: usize,
    /// The rules that rewrite the frame, for either language.
    pub rewrites: usize,
}

impl Pack {
    /// Compiles a pack.
    pub fn new(sources: Sources) -> Result<Pack, Error> {
        let mut names = Names::new(sources.files.iter().map(|file| file.text.len()).sum());
        Grammar::declare_functions(&mut names);
        let mut rules = Rules {
            lexicon: Lexicon::new(&sources.from),
            grammar: Grammar::default(),
            meaning: Vec::new(),
            dictionary: Dictionary::default(),
            transfer: Vec::new(),
            order: Order::default(),
            morphology: Morphology::new(&sources.to),
            numbers: Notation::default(),
        };
        ((0..).zip(&sources.files))
            .try_for_each(|(number, file)| rules.read(number, &file.text, &mut names))
            .and_then(|()| rules.finish(&mut names))
            .map_err(|(place, message)| Error::Line {
                file: sources.files[place.file as usize].name.clone(),
                line: place.line as usize,
                message,
            })?;
        let (vocabulary, inventory) = names.finish();
        let detokenizer = Detokenizer::new(&sources.to);
        Ok(Pack(Arc::new(Compiled { sources, inventory, vocabulary, rules, detokenizer })))
    }

    /// The English to Turkish pack that is built in.
    pub fn english_turkish() -> Pack {
        let sources = Sources::built_in("en-tr").expect("it is built in");
        Pack::new(sources).expect("the tests compile it")
    }

    /// The language that it analyses.
    pub fn from(&self) -> &Language {
        &self.0.sources.from
    }

    /// The language that it generates.
    pub fn to(&self) -> &Language {
        &self.0.sources.to
    }

    /// What it was compiled from.
    pub fn files(&self) -> &[File] {
        &self.0.sources.files
    }

    /// How much it has.
    pub fn size(&self) -> Size {
        let Rules { dictionary, grammar, meaning, transfer, .. } = &self.0.rules;
        Size {
            lemmas: dictionary.lemmas().map(|sense| sense.0).collect::<HashSet<_>>().len(),
            senses: dictionary.lemmas().count(),
            grammar: grammar.len(),
            rewrites: meaning.iter().chain(transfer).map(Pass::len).sum(),
        }
    }
}

/// A phrase model keeps a pack as its text, so that it does not change with the built-in one.
impl Stored for Pack {
    const KIND: Kind = Kind::new("pack", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.0.sources);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Pack::new(reader.value()?).map_err(|_| reader.damaged("its rules do not compile"))
    }
}
