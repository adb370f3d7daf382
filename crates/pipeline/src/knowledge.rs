//! What a run knows besides its corpus: a dictionary, analysers, names, comparable text, and a pack.

use std::borrow::Cow;
use std::path::Path;

use tolmach_analysis::Analyzer;
use tolmach_corpus::{BitextError, Dictionary, Lines, Text, Tokenizer, display_name};
use tolmach_rules::Pack;
use tolmach_store::{Kind, Reader, Small, Stored, Writer};
use tolmach_translator::RuleModel;

use crate::prepare::{Prepared, truecase, words};
use crate::stages::{Key, Stages};
use crate::{Error, Event, Settings, Training, Treebanks};

/// A side's commonest words, by which a treebank is matched with it.
const TELLING_WORDS: usize = 200;

/// The files, as they were read.
pub(crate) struct Files {
    dictionary: Dictionary,
    names: Dictionary,
    treebanks: Vec<(String, Treebank)>,
    comparable: Vec<Lines>,
    pack: Option<Pack>,
}

enum Treebank {
    Text(Treebanks),
    Trained(Box<Analyzer>),
}

/// The same, with the tokens and the case of the corpus.
pub(crate) struct Knowledge {
    pub dictionary: Dictionary,
    pub names: Dictionary,
    /// Of the source and of the target.
    pub analyzers: [Option<Analyzer>; 2],
    pub comparable: Option<[Text; 2]>,
    pub pack: Option<Pack>,
    pub keys: Keys,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Keys {
    pub dictionary: Key,
    pub names: Key,
    pub analyzers: [Key; 2],
    pub comparable: Key,
}

fn read_treebank(path: &Path) -> Result<(String, Treebank), Error> {
    let name = display_name(path);
    if path.is_file() && tolmach_store::summarize(path).is_ok() {
        tolmach_store::verify(path)?;
        return Ok((name, Treebank::Trained(Analyzer::open(path)?.into())));
    }
    let text = Treebanks::read(&[path.to_owned()])?;
    text.sentences()?;
    Ok((name, Treebank::Text(text)))
}

impl Files {
    pub fn read(training: &Training) -> Result<Files, Error> {
        let list = |paths: &[std::path::PathBuf]| -> Result<Dictionary, Error> {
            let lists =
                paths.iter().map(|path| Dictionary::read(path)).collect::<Result<Vec<_>, _>>()?;
            Ok(lists.iter().flat_map(Dictionary::with_parts).collect())
        };
        let comparable = training.comparable.iter().flatten().map(|path| Lines::read(path));
        Ok(Files {
            dictionary: list(&training.dictionaries)?,
            names: list(&training.names)?,
            treebanks: training
                .treebanks
                .iter()
                .map(|path| read_treebank(path))
                .collect::<Result<_, _>>()?,
            comparable: comparable.collect::<Result<_, _>>().map_err(BitextError::from)?,
            pack: training
                .pack
                .as_ref()
                .map(|pack| RuleModel::open(pack, &[]))
                .transpose()?
                .map(|own| own.pack),
        })
    }

    /// The side whose language a treebank is in.
    fn side(
        name: &str,
        treebank: &Treebank,
        prepared: &Prepared,
        settings: &Settings,
    ) -> Result<usize, Error> {
        let forms: hashbrown::HashSet<&str> = match treebank {
            Treebank::Text(text) => {
                text.sentences()?.iter().flat_map(|sentence| sentence.forms()).collect()
            }
            Treebank::Trained(analyzer) => analyzer.forms().iter().collect(),
        };
        let [source, target] =
            [(0, prepared.bitext.source()), (1, prepared.bitext.target())].map(|(side, text)| {
                let words = text.vocabulary().iter().map(|token| settings.surface(side, token));
                words
                    .filter(|word| word.contains(char::is_alphabetic))
                    .take(TELLING_WORDS)
                    .filter(|word| forms.contains(word))
                    .count()
            });
        // Any text has a few foreign words.
        let least = (TELLING_WORDS / 7)
            .min(forms.len() / 10)
            .min(prepared.bitext.source().vocabulary().len() / 20);
        if source == target || source.max(target) < least {
            Err(Error::TreebankSide(name.to_owned()))
        } else {
            Ok(usize::from(target > source))
        }
    }

    fn analyzer(
        treebanks: &[&(String, Treebank)],
        side: usize,
        stages: &mut Stages,
    ) -> Result<(Option<Analyzer>, Key), Error> {
        let mut texts = Treebanks::default();
        for (name, treebank) in treebanks {
            match treebank {
                Treebank::Text(text) => texts.0.extend(text.0.iter().cloned()),
                Treebank::Trained(own) if treebanks.len() == 1 => {
                    return Ok((Some((**own).clone()), Key::of(&own.table().checksum())));
                }
                Treebank::Trained(_) => return Err(Error::TwoAnalyzers(name.clone())),
            }
        }
        let stage = ["source treebank", "target treebank"][side];
        Ok(((!texts.0.is_empty()).then(|| texts.train(stage, stages)).transpose()?, texts.key()))
    }

    pub fn prepare(
        self,
        prepared: &Prepared,
        settings: &Settings,
        stages: &mut Stages,
    ) -> Result<Knowledge, Error> {
        let languages = prepared.casing.each_ref().map(|casing| casing.language());
        if let Some(pack) = &self.pack
            && [pack.from().code(), pack.to().code()] != languages.map(|language| language.code())
        {
            return Err(Error::PackLanguages(
                [pack.from(), pack.to()].map(Clone::clone).into(),
                languages.map(Clone::clone).into(),
            ));
        }
        let tokenizers = languages.map(Tokenizer::new);
        let as_in_corpus = |side: usize, text: &str| {
            // After a word, so that a capital is not taken for the start of a sentence.
            let tokens = tokenizers[side].tokenize(text).into_iter().map(|token| token.text);
            let mut words: Vec<Cow<str>> = [Cow::from("a")].into_iter().chain(tokens).collect();
            prepared.casing[side].apply(&mut words);
            words[1..].join(" ")
        };
        let dictionary =
            if settings.tokenized { self.dictionary } else { self.dictionary.map(as_in_corpus) };
        let texts = [prepared.bitext.source(), prepared.bitext.target()];
        for (list, which) in [(&dictionary, "dictionary"), (&self.names, "list of names")] {
            if list.is_reversed(texts) {
                return Err(Error::Reversed(which));
            }
        }

        if let Some([word, translation]) = dictionary.entries().nth(dictionary.entries().len() / 2)
        {
            let count = dictionary.entries().len();
            (stages.progress)(Event::Note(&format!(
                "the dictionary has {count} entries, such as `{word}` = `{translation}`"
            )));
        }

        let mut by_side = [Vec::new(), Vec::new()];
        for one @ (name, treebank) in &self.treebanks {
            by_side[Files::side(name, treebank, prepared, settings)?].push(one);
        }
        let (source, target) =
            (Files::analyzer(&by_side[0], 0, stages)?, Files::analyzer(&by_side[1], 1, stages)?);
        let budget = &stages.budget;
        let text = |side: usize| {
            let casing = &prepared.casing[side];
            let mut text = words([&self.comparable[side]], casing.language(), settings, budget)?;
            if !settings.factors.is_empty() {
                text = text.map(budget, |token| settings.surface(side, token))?;
            }
            truecase(text, casing, settings, budget)
        };
        let keys = Keys {
            dictionary: Key::of(&dictionary),
            names: Key::of(&self.names),
            analyzers: [source.1, target.1],
            comparable: Key::of_files(&self.comparable),
        };
        let comparable = if self.comparable.is_empty() { None } else { Some([text(0)?, text(1)?]) };
        Ok(Knowledge {
            dictionary,
            names: self.names,
            analyzers: [source.0, target.0],
            comparable,
            pack: self.pack,
            keys,
        })
    }
}

impl Stored for Knowledge {
    const KIND: Kind = Kind::new("knowledge", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.dictionary, &self.names, &self.keys));
        self.analyzers.write(writer);
        self.comparable.write(writer);
        self.pack.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let Small((dictionary, names, keys)) = Stored::read(reader)?;
        Ok(Knowledge {
            dictionary,
            names,
            keys,
            analyzers: Stored::read(reader)?,
            comparable: Stored::read(reader)?,
            pack: Stored::read(reader)?,
        })
    }
}
