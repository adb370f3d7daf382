use std::io;
use std::path::{Path, PathBuf};

use tolmach_align::Aligner;
use tolmach_corpus::{Language, ReadError, Tokenizer, Truecaser};
use tolmach_decode::{Decoder, Features, Settings, Tables};
use tolmach_store::{Stored, Writer};

use crate::Parts;
use crate::config::{self, Config, Engine, FORMAT};
use crate::folder::{self, table_name};

/// Why a model cannot be opened or saved.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{} is not a model: expected a folder with a model.toml, as `tolmach train` writes, or the built-in en-tr", .0.display())]
    NotAModel(PathBuf),
    #[error("{} exists and is not a model, so it is left alone; choose another path", .0.display())]
    NotReplaceable(PathBuf),
    #[error("{} exists and is not empty, so it is left alone; choose another path", .0.display())]
    NotEmpty(PathBuf),
    #[error("{} is a {found} model, and this needs a {needed} one", path.display())]
    OtherEngine { path: PathBuf, found: Engine, needed: Engine },
    #[error("no pack called `{0}` is built in; expected en-tr")]
    NotBuiltIn(String),
    #[error("this program was built without the cargo feature `neural`")]
    WithoutNeural,
    #[error("the model translates {way} {known}, and not {way} {wanted}")]
    NoSuchLanguage { way: &'static str, wanted: Language, known: String },
    #[error("the model translates to {0}; choose one with --to")]
    WhichTarget(String),
    #[error("{name} is from {found}, but the model is from {own}")]
    OtherLanguages { name: String, found: String, own: String },
    #[error(transparent)]
    Document(#[from] tolmach_documents::Error),
    #[error(transparent)]
    Glossary(#[from] tolmach_corpus::DictionaryError),
    #[error(transparent)]
    Decode(#[from] tolmach_decode::Error),
    #[error(transparent)]
    Pack(#[from] tolmach_rules::Error),
    #[error("{}: {message}", path.display())]
    Config { path: PathBuf, message: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Table(#[from] tolmach_store::Error),
}

impl Error {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Error {
        Error::Io { path: path.to_owned(), cause }
    }
}

/// All that is needed to translate. Cloning it copies no table.
#[derive(Clone, Debug)]
pub struct Model {
    /// The source language, and the usual case of its words.
    pub casing: Truecaser,
    /// The target language.
    pub to: Language,
    /// Whether raw text is split as Moses's tokeniser splits it.
    pub moses_tokens: bool,
    /// Whether the tables spell words as Moses's tokeniser escapes them. Raw text is then escaped on
    /// the way in and unescaped on the way out.
    pub escaped: bool,
    /// The phrase tables and the language models.
    pub tables: Tables,
    /// What works on a sentence before it is searched.
    pub parts: Parts,
    /// The limits of the search.
    pub search: Settings,
    /// The weight of each feature.
    pub weights: Features,
    /// What linked the words of its corpus. Translation does not use it, but adding a corpus does.
    pub aligner: Option<Aligner>,
}

fn open_all<T: Stored>(folder: &Path, names: &[String]) -> tolmach_store::Result<Vec<T>> {
    names.iter().map(|name| T::open(folder.join(name))).collect()
}

impl Model {
    /// Maps the model in `folder`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Model, Error> {
        let folder = folder.as_ref();
        let Config {
            from,
            to,
            moses_tokens,
            escaped,
            compounds,
            factors,
            target_factors,
            tables: names,
            search,
            weights,
            rescoring,
            ..
        } = Config::read(folder)?;
        let tables = Tables {
            class_lms: open_all(folder, &names.class_lms)?,
            joint: names.joint.map(|name| Stored::open(folder.join(name))).transpose()?,
            option_limits: names.option_limits,
            ..Tables::of(open_all(folder, &names.phrases)?, open_all(folder, &names.lms)?)
        };
        let model = Model {
            casing: Truecaser::open(folder.join(names.casing))?.with_language(from),
            to,
            moses_tokens,
            escaped,
            tables,
            parts: Parts::open(
                folder,
                &names.parts,
                [factors, target_factors],
                rescoring.unwrap_or_default(),
                compounds,
            )?,
            search,
            weights,
            aligner: names.aligner.map(|name| Aligner::open(folder.join(name))).transpose()?,
        };
        model.decoder().map_err(|error| config::invalid(folder, error))?;
        Ok(model)
    }

    /// The tokeniser of source text.
    pub fn tokenizer(&self) -> Tokenizer {
        if self.moses_tokens {
            Tokenizer::for_moses(self.from())
        } else {
            Tokenizer::new(self.from())
        }
    }

    /// A decoder with the model's weights and limits as they are now.
    pub fn decoder(&self) -> Result<Decoder, tolmach_decode::Error> {
        let offers = self
            .parts
            .features()
            .into_iter()
            .map(|(name, weights)| (name, weights.len()))
            .collect();
        Decoder::new(Tables { offers, ..self.tables.clone() }, self.weights.clone(), self.search)
    }

    /// The names of what it has beyond the tables of a plain model.
    pub fn own_parts(&self) -> Vec<&'static str> {
        let classes = |are_induced: bool| {
            self.tables.class_lms.iter().any(|(classes, _)| classes.are_numbered() == are_induced)
        };
        let others = [
            ("reordering", self.parts.reorderer.is_some()),
            ("joint", self.tables.joint.is_some()),
            ("class-lm", classes(true)),
            ("tag-lm", classes(false)),
            ("rescorer", self.parts.rescorer.is_some()),
        ];
        let others = others.into_iter().filter_map(|(name, is_there)| is_there.then_some(name));
        others.chain(self.parts.features().into_iter().map(|(name, _)| name)).collect()
    }

    /// The table files of the model in `folder`.
    pub fn table_paths(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        #[cfg(feature = "neural")]
        if config::engine(folder)? == Engine::Neural {
            return Ok(vec![crate::NeuralModel::table_path(folder)?]);
        }
        Ok(Config::read(folder)?.tables.names().map(|name| folder.join(name)).collect())
    }

    /// Checks every byte of the tables of the model in `folder`.
    pub fn verify(folder: &Path) -> Result<(), Error> {
        Ok(Model::table_paths(folder)?
            .iter()
            .try_for_each(|path| tolmach_store::verify(path).map(drop))?)
    }

    /// The source language.
    pub fn from(&self) -> &Language {
        self.casing.language()
    }

    /// Writes the model as `folder`, which must be free, empty or a model. An earlier model stays
    /// whole until the new one is, and other files in its folder are kept.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.save_sharing(folder.as_ref(), &[])
    }

    /// As [`save`](Self::save), but with a hard link to any of `copies` that holds one of the tables.
    pub fn save_sharing<'a>(&'a self, folder: &Path, copies: &[PathBuf]) -> Result<(), Error> {
        let mut named = Vec::new();
        let mut name = |role: &str, table: Writer<'a>| {
            named.push_mut((table_name(role, &table), table)).0.clone()
        };
        let tables = config::Tables {
            casing: name("casing", self.casing.table()),
            phrases: self
                .tables
                .phrases
                .iter()
                .map(|table| name("phrases", table.table()))
                .collect(),
            lms: self.tables.lms.iter().map(|lm| name("lm", lm.table())).collect(),
            class_lms: self.tables.class_lms.iter().map(|lm| name("classes", lm.table())).collect(),
            joint: self.tables.joint.as_ref().map(|joint| name("joint", joint.table())),
            aligner: self.aligner.as_ref().map(|aligner| name("aligner", aligner.table())),
            option_limits: self.tables.option_limits.clone(),
            parts: self
                .parts
                .tables()
                .into_iter()
                .map(|(role, table)| (role.to_owned(), name(role, table)))
                .collect(),
        };
        let Model { to, moses_tokens, escaped, search, weights, .. } = self.clone();
        let config = Config {
            format: FORMAT,
            engine: Engine::Phrase,
            from: self.from().clone(),
            to,
            moses_tokens,
            escaped,
            compounds: self.parts.compounds,
            factors: self.parts.factors.clone(),
            target_factors: self.parts.target_factors.clone(),
            tables,
            search,
            weights,
            rescoring: self.parts.rescorer.as_ref().map(|own| own.settings),
        };
        folder::save(folder, &named, &config.to_text(), copies)
    }

    /// Gives the model in `folder`, which this one was opened from, its weights and its rescorer.
    pub fn save_tuned(&self, folder: &Path) -> Result<(), Error> {
        let Some(rescorer) = &self.parts.rescorer else {
            return Model::save_weights(folder, &self.weights);
        };
        let table = rescorer.table();
        let name = table_name("rescorer", &table);
        let text = config::with_rescorer(
            folder,
            &config::with_weights(folder, &self.weights)?,
            &name,
            rescorer.settings,
        )?;
        let earlier =
            Config::read(folder)?.tables.parts.remove("rescorer").filter(|own| *own != name);
        table.save(&folder.join(&name))?;
        folder::write_config(folder, &text)?;
        earlier
            .into_iter()
            .filter(|own| folder::is_ours(own))
            .for_each(|own| drop(std::fs::remove_file(folder.join(own))));
        Ok(())
    }

    /// Changes the weights of the model in `folder`, and nothing else.
    pub fn save_weights(folder: &Path, weights: &Features) -> Result<(), Error> {
        folder::write_config(folder, &config::with_weights(folder, weights)?)
    }
}
