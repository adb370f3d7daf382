use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tolmach_align::Aligner;
use tolmach_lm::LanguageModel;
use tolmach_phrase::PhraseTable;
use tolmach_store::Stored;
use tolmach_translator::{AnyModel, Engine, Model, RuleModel};

use crate::output::{bytes, to_stdout};
use crate::progress::say;

/// The tables of a model's folder, or a table itself.
fn tables(path: &Path) -> Result<Vec<PathBuf>> {
    Ok(if path.is_dir() { Model::table_paths(path)? } else { vec![path.to_owned()] })
}

/// The pack at `path` or of that name, if that is what it is.
fn pack(path: &Path) -> Result<Option<RuleModel>> {
    let is_pack =
        !path.is_file() && AnyModel::engine(path).is_ok_and(|engine| engine == Engine::Rules);
    Ok(is_pack.then(|| RuleModel::open(path, &[])).transpose()?)
}

/// The first of a model's tables of one kind, with a note if it has more.
pub fn first_table<T>(mut tables: Vec<T>) -> T {
    if tables.len() > 1 {
        say(format_args!(
            "note: this is the first of the model's {} tables of this kind; name a file for another",
            tables.len()
        ));
    }
    tables.swap_remove(0)
}

/// Opens a model, and checks every byte of its tables.
pub fn open_verified(folder: &Path) -> Result<Model> {
    Model::verify(folder)?;
    Ok(Model::open(folder)?)
}

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tolmach info fr-en")]
pub struct Info {
    /// A model's folder, or a table
    path: PathBuf,
}

impl Info {
    pub fn run(self) -> Result<()> {
        if let Some(model) = pack(&self.path)? {
            return to_stdout(|out| describe_pack(&model, out));
        }
        if let Some(file) =
            tolmach_documents::PairFile::of(&self.path).filter(|_| self.path.is_file())
        {
            let tolmach_documents::Summary { units, left_out, pairs, languages } =
                file.summary()?;
            let languages = Vec::from_iter(languages.iter().map(ToString::to_string)).join(", ");
            return to_stdout(|out| {
                Ok(writeln!(
                    out,
                    "{units} units, {} with a finished translation, {pairs} pairs\nlanguages: {languages}",
                    units - left_out
                )?)
            });
        }
        // Nothing is printed of a model that turns out not to open.
        let mut text = Vec::new();
        if self.path.is_dir() {
            match AnyModel::open(&self.path)? {
                AnyModel::Phrase(model) => describe_model(&model, &mut text)?,
                AnyModel::Rules(model) => describe_pack(&model, &mut text)?,
                #[cfg(feature = "neural")]
                AnyModel::Neural(model) => super::neural::describe(&model, &mut text)?,
            }
        }
        tables(&self.path)?.iter().try_for_each(|path| describe_table(path, &mut text))?;
        to_stdout(|out| Ok(out.write_all(&text)?))
    }
}

fn describe_pack(model: &RuleModel, out: &mut dyn Write) -> Result<()> {
    let pack = &model.pack;
    let tolmach_rules::Size { lemmas, senses, grammar, rewrites } = pack.size();
    writeln!(out, "rule-based model, {} to {}", pack.from(), pack.to())?;
    writeln!(out, "dictionary: {lemmas} lemmas and expressions, {senses} translations")?;
    writeln!(out, "rules: {grammar} of grammar, {rewrites} of meaning and transfer")?;
    if let Some(lm) = &model.lm {
        writeln!(out, "language model: order {}, weight {}", lm.order(), model.lm_weight)?;
    }
    Ok(pack
        .files()
        .iter()
        .try_for_each(|file| writeln!(out, "{}: {} lines", file.name, file.text.lines().count()))?)
}

fn describe_model(model: &Model, out: &mut dyn Write) -> Result<()> {
    let tolmach_decode::Settings { beam, distortion_limit, option_limit, .. } = model.search;
    writeln!(out, "phrase-based model, {} to {}", model.from(), model.to)?;
    writeln!(
        out,
        "search: beam {beam}, distortion limit {distortion_limit}, option limit {option_limit}"
    )?;
    let parts = model.own_parts();
    if !parts.is_empty() {
        writeln!(out, "parts: {}", parts.join(", "))?;
    }
    writeln!(out, "weights:")?;
    for (name, weights) in model.weights.groups() {
        writeln!(
            out,
            "  {name:<15}{}",
            weights.iter().map(|weight| format!("{weight:>8.4}")).collect::<String>()
        )?;
    }
    Ok(())
}

fn describe_table(path: &Path, out: &mut dyn Write) -> Result<()> {
    let reader = tolmach_store::Reader::open(path)?;
    let table = reader.summary();
    writeln!(
        out,
        "{}: {} table, format {}, {}",
        path.display(),
        table.kind,
        table.version,
        bytes(table.bytes)
    )?;
    if table.kind == PhraseTable::KIND.name {
        let phrases = reader.parse::<PhraseTable>()?;
        writeln!(
            out,
            "  {} pairs for {} source phrases of up to {} words",
            phrases.len(),
            phrases.sources(),
            phrases.max_length()
        )?;
        writeln!(
            out,
            "  {} source words, {} target words",
            phrases.source_words().len(),
            phrases.target_words().len()
        )?;
        let models: String =
            phrases.reordering().iter().map(|model| format!(", {model}")).collect();
        writeln!(out, "  {} scores{models}", phrases.scores())?;
    } else if table.kind == Aligner::KIND.name {
        let aligner: Aligner = reader.parse()?;
        let [source, target] = aligner.vocabularies().map(|words| words.len());
        writeln!(out, "  {}; {source} source words, {target} target words", aligner.method())?;
    } else if table.kind == LanguageModel::KIND.name {
        let lm: LanguageModel = reader.parse()?;
        let counts: Vec<String> =
            (1..).zip(lm.counts()).map(|(order, count)| format!("{count} {order}-grams")).collect();
        writeln!(
            out,
            "  {}; {}",
            counts.join(", "),
            if lm.is_compact() { "compact" } else { "exact" }
        )?;
    }
    Ok(())
}

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tolmach verify fr-en")]
pub struct Verify {
    /// A model's folder, or a table
    path: PathBuf,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        if let Some(RuleModel { pack, .. }) = pack(&self.path)? {
            RuleModel::verify_tables(&self.path)?;
            return to_stdout(|out| {
                Ok(pack.files().iter().try_for_each(|file| writeln!(out, "{}: ok", file.name))?)
            });
        }
        if self.path.is_dir() {
            Model::verify(&self.path)?;
            AnyModel::open(&self.path)?;
        } else {
            tolmach_store::verify(&self.path)?;
        }
        let tables = tables(&self.path)?;
        to_stdout(|out| {
            Ok(tables.iter().try_for_each(|path| writeln!(out, "{}: ok", path.display()))?)
        })
    }
}
