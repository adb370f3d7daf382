//! `model.toml`: what a model is made of, for people to read and edit.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tolmach_analysis::Factors;
use tolmach_corpus::{Language, Lines, ReadError};
use tolmach_decode::{Features, Settings};
use tolmach_rules::Sources;

use crate::Error;

pub(crate) const FILE: &str = "model.toml";
pub(crate) const FORMAT: u32 = 1;

/// What every format of the file begins with.
#[derive(Deserialize)]
pub(crate) struct Heading {
    format: u32,
    pub engine: String,
}

/// The way that a model translates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    /// With phrase tables and language models.
    #[default]
    Phrase,
    /// With a language pack.
    Rules,
    /// With a network.
    Neural,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Engine::Phrase => "phrase-based",
            Engine::Rules => "rule-based",
            Engine::Neural => "neural",
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub format: u32,
    pub engine: Engine,
    pub from: Language,
    pub to: Language,
    #[serde(default)]
    pub moses_tokens: bool,
    /// Whether raw text is escaped on the way in and unescaped on the way out, as for Moses.
    #[serde(default)]
    pub escaped: bool,
    /// Whether unknown words are split into known ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compounds: bool,
    /// Of the source of its corpus, if that came with any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factors: Option<Factors>,
    /// Of its target, where they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_factors: Option<Factors>,
    pub tables: Tables,
    #[serde(default)]
    pub search: Settings,
    pub weights: Features,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rescoring: Option<crate::Rescoring>,
}

/// Paths from the model's folder.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tables {
    pub casing: String,
    pub phrases: Vec<String>,
    pub lms: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub class_lms: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aligner: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub option_limits: Vec<usize>,
    /// By their roles.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, String>,
}

impl Tables {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.casing]
            .into_iter()
            .chain(&self.phrases)
            .chain(&self.lms)
            .chain(&self.class_lms)
            .chain(&self.joint)
            .chain(&self.aligner)
            .chain(self.parts.values())
            .map(String::as_str)
    }
}

/// The text of the `model.toml` in `folder`.
pub(crate) fn read_text(folder: &Path) -> Result<Lines, Error> {
    Lines::read(&folder.join(FILE)).map_err(|error| match error {
        ReadError::Io { cause, .. }
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Error::NotAModel(folder.to_owned())
        }
        other => other.into(),
    })
}

/// The pack that a name such as `en-tr` stands for, unless there is a model at that path.
pub(crate) fn built_in(model: &Path) -> Option<Sources> {
    Sources::built_in(model.to_str()?).filter(|_| !model.join(FILE).exists())
}

fn parse<T: DeserializeOwned>(folder: &Path, text: &Lines) -> Result<T, Error> {
    toml::from_str(text.as_str()).map_err(|error| invalid(folder, error))
}

fn engine_of(folder: &Path, text: &Lines) -> Result<Engine, Error> {
    #[derive(Deserialize)]
    struct Named {
        engine: Engine,
    }
    match parse::<Heading>(folder, text)?.format {
        FORMAT => Ok(parse::<Named>(folder, text)?.engine),
        other => Err(invalid(
            folder,
            format!("it has format {other}, and this release reads format {FORMAT}"),
        )),
    }
}

pub(crate) fn engine(folder: &Path) -> Result<Engine, Error> {
    engine_of(folder, &read_text(folder)?)
}

/// The settings of a model, which must be of the engine that is `needed`.
pub(crate) fn read<T: DeserializeOwned>(folder: &Path, needed: Engine) -> Result<T, Error> {
    let other = |found| Error::OtherEngine { path: folder.to_owned(), found, needed };
    if built_in(folder).is_some() {
        return Err(other(Engine::Rules));
    }
    let text = read_text(folder)?;
    match engine_of(folder, &text)? {
        found if found == needed => parse(folder, &text),
        found => Err(other(found)),
    }
}

impl Config {
    pub fn read(folder: &Path) -> Result<Config, Error> {
        let config: Config = read(folder, Engine::Phrase)?;
        match config.tables.parts.keys().find(|role| !crate::parts::ROLES.contains(&role.as_str()))
        {
            Some(role) => Err(invalid(
                folder,
                format!(
                    "there is no part `{role}`; expected one of {}",
                    crate::parts::ROLES.join(", ")
                ),
            )),
            None => Ok(config),
        }
    }

    pub fn to_text(&self) -> String {
        toml::to_string(self).expect("the settings are plain data")
    }
}

/// The `model.toml` in `folder` with other weights, and with the user's comments and layout kept.
pub(crate) fn with_weights(folder: &Path, weights: &Features) -> Result<String, Error> {
    let parse =
        |text: &str| text.parse::<toml_edit::DocumentMut>().map_err(|error| invalid(folder, error));
    let mut document = parse(read_text(folder)?.as_str())?;
    let new = parse(&Config { weights: weights.clone(), ..Config::read(folder)? }.to_text())?;
    for (name, _) in weights.groups() {
        if let (Some(old), Some(new)) =
            (document["weights"][name].as_value_mut(), new["weights"][name].as_value())
        {
            let comments = old.decor().clone();
            *old = new.clone();
            *old.decor_mut() = comments;
        }
    }
    Ok(document.to_string())
}

/// The `text` of a `model.toml` with this table and these settings for its rescorer.
pub(crate) fn with_rescorer(
    folder: &Path,
    text: &str,
    table: &str,
    settings: crate::Rescoring,
) -> Result<String, Error> {
    let parse =
        |text: &str| text.parse::<toml_edit::DocumentMut>().map_err(|error| invalid(folder, error));
    let mut document = parse(text)?;
    document["tables"]["parts"]["rescorer"] = toml_edit::value(table);
    document["rescoring"] =
        parse(&toml::to_string(&settings).expect("the settings are plain data"))?
            .as_table()
            .clone()
            .into();
    Ok(document.to_string())
}

pub(crate) fn invalid(folder: &Path, cause: impl ToString) -> Error {
    Error::Config { path: folder.join(FILE), message: cause.to_string().trim_end().to_owned() }
}
