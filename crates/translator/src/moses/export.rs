//! From a model to a `moses.ini` and text tables with the same scores.

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tolmach_corpus::{Escaping, Lines};
use tolmach_decode::Features;
use tolmach_store::{TEMPORARY_PREFIX, write_atomically};

use super::MosesError;
use super::import::UNLIMITED;
use crate::{Error, Model};

/// Marks a folder that a later export may write to again.
const HEADING: &str = "# Exported by Tolmach.";

const NAMES: [(&str, &str); 6] = [
    ("translation", "TranslationModel"),
    ("phrase_penalty", "PhrasePenalty"),
    ("word_penalty", "WordPenalty"),
    ("reordering", "LexicalReordering"),
    ("distortion", "Distortion"),
    ("lm", "LM"),
];

/// The name that Moses gives a feature: `lm2` is `LM1`.
pub fn feature_name(name: &str) -> String {
    let kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let index = name[kind.len()..].parse::<usize>().map_or(0, |number| number.saturating_sub(1));
    NAMES
        .iter()
        .find(|(ours, _)| *ours == kind)
        .map_or_else(|| name.to_owned(), |(_, theirs)| format!("{theirs}{index}"))
}

/// Writes `model` into `folder`, which must be free, empty or an earlier export. The result says
/// how words were escaped. The parts that only offer words for unknown ones are left out.
pub fn export(model: &Model, folder: &Path) -> Result<Escaping, MosesError> {
    let is_offered = |name: &str| model.parts.features().iter().any(|(own, _)| *own == name);
    let mut own = model.own_parts();
    own.retain(|name| !is_offered(name));
    if !own.is_empty() {
        return Err(MosesError::Parts(own.join(",")));
    }
    let ini = folder.join("moses.ini");
    let is_free = |entries: fs::ReadDir| {
        entries
            .flatten()
            .all(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX))
    };
    if folder.exists()
        && !fs::read_dir(folder).is_ok_and(is_free)
        && !Lines::read(&ini).is_ok_and(|text| text.as_str().starts_with(HEADING))
    {
        return Err(MosesError::NotReplaceable(folder.to_owned()));
    }
    fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
    let save = |name: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        write_atomically(&folder.join(name), fill)
            .map_err(|cause| Error::io(&folder.join(name), cause))
    };
    // Until the end the ini names no table, so an unfinished export cannot be taken for a model.
    save("moses.ini", &|file| writeln!(file, "{HEADING} It is not finished."))?;

    let tables = &model.tables;
    let phrase_words =
        tables.phrases.iter().flat_map(|table| [table.source_words(), table.target_words()]);
    let is_escaped = model.escaped
        || phrase_words
            .chain(tables.lms.iter().map(|lm| lm.vocabulary()))
            .all(|words| words.is_escaped());
    let escaping = if is_escaped { Escaping::Reserved } else { Escaping::All };
    let (mut mapping, mut features) = (String::new(), String::new());
    let name = |kind: &str, index: usize| feature_name(&Features::name(kind, index));
    for (index, table) in tables.phrases.iter().enumerate() {
        let path = Features::name("phrase-table", index);
        save(&path, &|file| table.write_text(file, escaping))?;
        let limit = model
            .search
            .option_limit
            .min(*tables.option_limits.get(index).unwrap_or(&UNLIMITED))
            .min(UNLIMITED)
            % UNLIMITED;
        let (name, scores) = (name("translation", index), table.scores());
        let _ = writeln!(
            features,
            "PhraseDictionaryMemory name={name} num-features={scores} path={path} input-factor=0 output-factor=0 table-limit={limit}"
        );
        let _ = writeln!(mapping, "{index} T {index}");
    }
    for (index, kind) in
        tables.phrases.iter().take(1).flat_map(|table| table.reordering()).enumerate()
    {
        let path = Features::name("reordering-table", index);
        save(&path, &|file| {
            tables
                .phrases
                .iter()
                .try_for_each(|table| table.write_reordering(file, escaping, index))
        })?;
        let (name, scores) = (name("reordering", index), kind.scores());
        let _ = writeln!(
            features,
            "LexicalReordering name={name} num-features={scores} type={kind}-allff input-factor=0 output-factor=0 path={path}"
        );
    }
    for (index, lm) in tables.lms.iter().enumerate() {
        let path = Features::name("lm", index) + ".arpa";
        save(&path, &|file| lm.write_arpa(file, escaping))?;
        let _ = writeln!(
            features,
            "KENLM name={} factor=0 path={path} order={}",
            name("lm", index),
            lm.order()
        );
    }
    let group = |(name, values): (&str, &[f32])| {
        values.iter().fold(feature_name(name) + "=", |line, value| format!("{line} {value}")) + "\n"
    };
    let weights: String =
        model.weights.groups().filter(|(name, _)| !is_offered(name)).map(group).collect();
    let longest = tables.phrases.iter().map(|table| table.max_length()).max().unwrap_or(1);
    let (limit, unknown) = (model.search.distortion_limit, model.search.unknown_penalty / -100.0);
    let text = format!(
        "{HEADING} Paths are relative, so start Moses in this folder.\n\n[input-factors]\n0\n\n\
         [mapping]\n{mapping}\n[distortion-limit]\n{limit}\n\n[max-phrase-length]\n{longest}\n\n\
         [search-algorithm]\n1\n\n[cube-pruning-pop-limit]\n1000\n\n\
         [feature]\nUnknownWordPenalty\nWordPenalty\nPhrasePenalty\nDistortion\n{features}\n\
         [weight]\nUnknownWordPenalty0= {unknown}\n{weights}"
    );
    save("moses.ini", &|file| file.write_all(text.as_bytes()))?;
    Ok(escaping)
}
