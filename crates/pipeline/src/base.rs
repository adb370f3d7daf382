//! Adding a corpus to a trained model. Its tables stay as they are, and the corpus gets its own.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tolmach_align::Aligner;
use tolmach_corpus::{Language, Truecaser};
use tolmach_decode::Features;
use tolmach_lm::LanguageModel;
use tolmach_phrase::{PhraseTable, Reordering};
use tolmach_translator::Model;

use crate::stages::Key;
use crate::{Error, Training};

/// The share of the language model's weight that the new one starts with.
const LM_SHARE: f32 = 0.3;

/// A model as it was when a run began.
#[derive(Serialize, Deserialize)]
pub(crate) struct Base {
    folder: OsString,
    /// Of its tables.
    pub key: Key,
    weights: Features,
    search: tolmach_decode::Settings,
}

/// The model in `folder`, and the key of its tables.
fn open(folder: &Path) -> Result<(Model, Key), Error> {
    let (model, paths) = (Model::open(folder)?, Model::table_paths(folder)?);
    let checksums =
        paths.iter().map(|path| tolmach_store::summarize(path).map(|table| table.checksum));
    let key = Key::of(&(checksums.collect::<Result<Vec<u64>, _>>()?, &model.tables.option_limits));
    Ok((model, key))
}

impl Base {
    /// The model in `folder`, if `training` can add to it and save the result as `out`.
    pub fn new(
        folder: &Path,
        training: &Training,
        tokenized: bool,
        out: &Path,
    ) -> Result<Base, Error> {
        let (model, key) = open(folder)?;
        let refuse = |why| Err(Error::Base { path: folder.to_owned(), why });
        let (first, real) =
            (&model.tables.phrases[0], folder.canonicalize().map_err(Error::io(folder))?);
        if out.canonicalize().is_ok_and(|out| out == real) {
            return refuse(
                "the new model needs a folder of its own, where it shares the old one's files",
            );
        }
        if first.scores() != 4 || first.reordering() != [Reordering::MSD_BIDIRECTIONAL] {
            return refuse("its phrases have other scores than those that training gives");
        }
        if (model.moses_tokens || model.escaped) && !tokenized {
            return refuse(
                "it has the tokens of Moses; prepare the corpus as its own was, and give --tokenized",
            );
        }
        if model.parts.reorderer.is_some() {
            return refuse(
                "it reorders its source; train on all the text at once, or train it with `--without reordering`",
            );
        }
        if model.parts.factors.is_some() {
            return refuse("its corpus had factors; train on all the text at once");
        }
        let settings = &training.settings;
        if !(settings.with.is_empty()
            && settings.without.is_empty()
            && settings.factors.is_empty()
            && training.treebanks.is_empty()
            && training.pack.is_none()
            && training.names.is_empty())
        {
            return refuse(
                "it keeps the parts that it has, so only text and dictionaries can be added",
            );
        }
        let differ = |(a, b): (&Language, &Language)| {
            a.code() != b.code() && ![a, b].contains(&&Language::default())
        };
        if training.choose_languages(&|_| {}).iter().zip([model.from(), &model.to]).any(differ) {
            return refuse("it translates between other languages, or the other way");
        }
        Model::verify(folder)?;
        Ok(Base { folder: real.into(), key, weights: model.weights, search: model.search })
    }

    pub fn model(&self) -> Result<Model, Error> {
        let (model, key) = open(self.folder.as_ref())?;
        if key != self.key {
            return Err(Error::Base {
                path: self.folder.clone().into(),
                why: "it has been replaced during the run",
            });
        }
        Ok(Model { weights: self.weights.clone(), search: self.search, ..model })
    }
}

/// The spellings of each side that a model has, the most usual first.
pub(crate) fn spellings(model: &Model, side: usize) -> Vec<&str> {
    match side {
        0 => model.casing.spellings().collect(),
        _ => model.tables.phrases.iter().flat_map(|table| table.target_words().iter()).collect(),
    }
}

/// `model` with further tables, and with weights for them to start from.
pub(crate) fn extend(
    mut model: Model,
    casing: Truecaser,
    phrases: PhraseTable,
    lm: LanguageModel,
    aligner: Option<Aligner>,
) -> Model {
    let (tables, old) = (&mut model.tables, &model.weights);
    let lm_weight = old["lm"][0];
    let weights = (old.clone())
        .with(&Features::name("translation", tables.phrases.len()), &old["translation"])
        .with("lm", &[lm_weight * (1.0 - LM_SHARE)])
        .with(&Features::name("lm", tables.lms.len()), &[lm_weight * LM_SHARE]);
    tables.phrases.push(phrases);
    tables.lms.push(lm);
    Model { casing, weights, aligner: aligner.or(model.aligner), ..model }
}
