//! Adding a corpus to a trained model. Its tables stay as they are, and the corpus gets its own.

use std::path::Path;

use tolmach_align::Aligner;
use tolmach_decode::Features;
use tolmach_lm::LanguageModel;
use tolmach_phrase::{PhraseTable, Reordering};
use tolmach_translator::Model;

use crate::Error;
use crate::stages::Key;

/// The share of the language model's weight that the new one starts with.
const LM_SHARE: f32 = 0.3;

/// The model in `folder`, if a corpus can be added to it and saved as `out`, and the key of its tables.
pub(crate) fn open(folder: &Path, out: &Path, tokenized: bool) -> Result<(Model, Key), Error> {
    let model = Model::open(folder)?;
    let refuse = |why| Err(Error::Base { path: folder.to_owned(), why });
    let first = &model.tables.phrases[0];
    if out.canonicalize().is_ok_and(|out| folder.canonicalize().is_ok_and(|folder| folder == out)) {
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
    let checksum = |path| Ok(tolmach_store::verify(path)?.checksum);
    let checksums: Vec<u64> =
        Model::table_paths(folder)?.into_iter().map(checksum).collect::<Result<_, Error>>()?;
    let key = Key::of(&(checksums, &model.tables.option_limits));
    Ok((model, key))
}

/// `model` with further tables, and with weights for them to start from.
pub(crate) fn extend(
    mut model: Model,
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
    Model { weights, aligner: aligner.or(model.aligner), ..model }
}
