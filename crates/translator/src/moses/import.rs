//! From a `moses.ini` and its text tables to a model with the same scores.

use std::path::{Path, PathBuf};

use tolmach_corpus::{Language, LineReader, Lines, Truecaser};
use tolmach_decode::{Features, Settings, Tables};
use tolmach_lm::LanguageModel;
use tolmach_phrase::{PhraseTable, Reordering, TextReader};

use super::MosesError;
use super::ini::{Feature, Parsed, Sections, parse};
use crate::Model;

/// Stands for no limit, and fits in `model.toml`.
pub(super) const UNLIMITED: usize = 1_000_000_000;

/// Sections that steer Moses's own search, output or caches, and change no score.
const HARMLESS_SECTIONS: &str = "alignment-output-file beam-threshold cube-pruning-diversity \
    cube-pruning-lazy-scoring cube-pruning-pop-limit early-discarding-threshold max-partial-trans-opt \
    max-trans-opt-per-coverage minlexr-memory minphr-memory n-best-factor n-best-list output-hypo-score \
    persistent-cache-size print-alignment-info report-segmentation s stack threads \
    translation-option-threshold use-persistent-cache v verbose";
const HARMLESS_ARGUMENTS: [&str; 7] =
    ["cache-size", "lazyken", "load", "tuneable", "tuneable-components", "verbosity", "dub"];

struct PhraseFile {
    path: PathBuf,
    weights: Vec<f32>,
    limit: usize,
}

struct LmFile {
    path: PathBuf,
    order: Option<usize>,
    weight: Vec<f32>,
}

/// What an ini asks for, checked before any table is read.
#[derive(Default)]
struct Plan {
    phrases: Vec<PhraseFile>,
    /// For each way to translate a phrase, the tables that must all have it.
    paths: Vec<Vec<usize>>,
    reordering: Vec<(Reordering, PathBuf)>,
    reordering_weights: Vec<Vec<f32>>,
    lms: Vec<LmFile>,
    /// The weights of the features that have no table.
    simple: Features,
    search: Settings,
    longest: usize,
    notes: Vec<String>,
}

impl Plan {
    fn new(text: &str, folder: &Path) -> Parsed<Plan> {
        let mut sections = Sections::new(text)?;
        let mut plan = Plan::default();
        for feature in sections.features()? {
            plan.add(feature, folder)?;
        }
        if plan.phrases.is_empty() || plan.lms.is_empty() {
            return Err("a model needs a phrase table and a language model".to_owned());
        }
        plan.paths = paths(&sections.take("mapping"), plan.phrases.len())?;
        plan.longest = *sections.numbers("max-phrase-length")?.first().unwrap_or(&20);
        let limit = sections
            .numbers::<isize>("distortion-limit")?
            .first()
            .and_then(|&limit| usize::try_from(limit).ok());
        plan.search.distortion_limit = limit.unwrap_or(usize::MAX).min(Settings::MAX_DISTORTION);
        if limit != Some(plan.search.distortion_limit) {
            plan.notes.push(format!(
                "the distortion limit becomes {}, the widest that Tolmach has",
                Settings::MAX_DISTORTION
            ));
        }
        for (name, lines) in sections.rest() {
            let is_off = !lines.is_empty()
                && lines.iter().all(|line| matches!(line.as_str(), "0" | "false" | "pass-through"));
            match name {
                _ if is_off || HARMLESS_SECTIONS.split(' ').any(|harmless| harmless == name) => {}
                "search-algorithm" if lines == ["1"] => {}
                "search-algorithm" => return Err(
                    "[search-algorithm] is not 0 or 1; Tolmach imports only phrase-based models"
                        .to_owned(),
                ),
                "input-factors" | "output-factors" => {
                    return Err(format!(
                        "[{name}] has factors besides 0; Tolmach imports only models of surface forms"
                    ));
                }
                _ => {
                    return Err(format!(
                        "Tolmach cannot honour [{name}]; remove it to import the model without it"
                    ));
                }
            }
        }
        Ok(plan)
    }

    fn add(&mut self, mut feature: Feature, folder: &Path) -> Parsed<()> {
        let name = feature.name.clone();
        let untuned = (feature.kind == "UnknownWordPenalty").then(|| vec![1.0]);
        let weights =
            feature.weights.take().or(untuned).ok_or(format!("{name} has no line in [weight]"));
        let mut expected = feature.number("num-features")?;
        let path = |feature: &mut Feature| {
            locate(folder, &feature.required("path")?)
                .map_err(|message| format!("{name}: {message}"))
        };
        let found = weights.as_ref().map_or(0, Vec::len);
        match feature.kind.as_str() {
            "PhraseDictionaryMemory" => {
                let limit = feature
                    .number("table-limit")?
                    .map_or(20, |limit| if limit == 0 { UNLIMITED } else { limit });
                self.phrases.push(PhraseFile {
                    path: path(&mut feature)?,
                    weights: weights?,
                    limit,
                });
            }
            "LexicalReordering" if feature.arguments.contains_key("property-index") => {
                return Err(format!(
                    "{name} is inside a binarised phrase table; give it the `path=` of the text table that was built in"
                ));
            }
            "LexicalReordering" => {
                let model: Reordering = feature
                    .required("type")?
                    .parse()
                    .map_err(|error| format!("{name}: {error}"))?;
                expected = Some(model.scores());
                self.reordering.push((model, path(&mut feature)?));
                self.reordering_weights.push(weights?);
            }
            "KENLM" | "SRILM" | "IRSTLM" => {
                expected = Some(1);
                // KenLM takes the order from the file, whatever the ini says.
                let order = feature.number("order")?.filter(|_| feature.kind != "KENLM");
                if feature.kind != "KENLM" {
                    self.notes.push(format!(
                        "{name} will score unknown words as KenLM does, which {} may not",
                        feature.kind
                    ));
                }
                self.lms.push(LmFile { path: path(&mut feature)?, order, weight: weights? });
            }
            "WordPenalty" | "PhrasePenalty" | "Distortion" | "UnknownWordPenalty" => {
                expected = Some(1);
                self.simple = std::mem::take(&mut self.simple).with(&feature.kind, &weights?);
            }
            kind if kind.starts_with("PhraseDictionary") || kind == "ProbingPT" => {
                return Err(format!(
                    "{name} is a {kind}, which Tolmach cannot read; make it a PhraseDictionaryMemory with the `path=` of the text table that it was built from"
                ));
            }
            kind => {
                return Err(format!(
                    "Tolmach has no feature {kind}; remove {name} and its weights, import the rest, and run `tolmach tune`"
                ));
            }
        }
        if let Some(expected) = expected.filter(|&expected| expected != found) {
            return Err(format!("{name} needs {expected} weights, but has {found}"));
        }
        for (key, value) in &feature.arguments {
            let is_factor = matches!(key.as_str(), "factor" | "input-factor" | "output-factor");
            match value.as_str() {
                _ if HARMLESS_ARGUMENTS.contains(&key.as_str()) => {}
                "0" | "false" => {}
                _ if is_factor => {
                    return Err(format!(
                        "{name} has `{key}={value}`; Tolmach imports only models of surface forms, factor 0"
                    ));
                }
                _ => {
                    return Err(format!(
                        "Tolmach cannot honour `{key}={value}` of {name}; remove it to import the model without it"
                    ));
                }
            }
        }
        Ok(())
    }

    fn weights(&self) -> Features {
        let mut weights = Features::default();
        for (index, path) in self.paths.iter().enumerate() {
            let joined: Vec<f32> = path
                .iter()
                .flat_map(|&table| self.phrases[table].weights.iter().copied())
                .collect();
            weights = weights.with(&Features::name("translation", index), &joined);
        }
        let simple = |kind: &str| [self.simple[kind].first().copied().unwrap_or(0.0)];
        weights = weights
            .with("phrase_penalty", &simple("PhrasePenalty"))
            .with("word_penalty", &simple("WordPenalty"));
        for (index, values) in self.reordering_weights.iter().enumerate() {
            weights = weights.with(&Features::name("reordering", index), values);
        }
        weights = weights.with("distortion", &simple("Distortion"));
        self.lms.iter().enumerate().fold(weights, |weights, (index, lm)| {
            weights.with(&Features::name("lm", index), &lm.weight)
        })
    }
}

/// The tables of each decoding path of `[mapping]`.
fn paths(lines: &[String], tables: usize) -> Parsed<Vec<Vec<usize>>> {
    let mut paths = std::collections::BTreeMap::<usize, Vec<usize>>::new();
    for line in lines {
        let (path, table) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [path, "T", table] => (path, table),
            ["T", table] => ("0", table),
            _ => {
                return Err(format!(
                    "[mapping]: Tolmach can honour only translation steps such as `0 T 0`, not `{line}`"
                ));
            }
        };
        paths.entry(parse(path, "[mapping]")?).or_default().push(parse(table, "[mapping]")?);
    }
    if paths.is_empty() {
        return Ok((0..tables).map(|table| vec![table]).collect());
    }
    let mut used: Vec<usize> = paths.values().flatten().copied().collect();
    used.sort_unstable();
    if !used.into_iter().eq(0..tables) {
        return Err(format!("[mapping] must name each of the {tables} phrase tables once"));
    }
    Ok(paths.into_values().collect())
}

/// A table's file. As in Moses, the `.gz` of its name may be left out.
fn locate(folder: &Path, name: &str) -> Parsed<PathBuf> {
    let with =
        |ending: &str| Some(folder.join(format!("{name}{ending}"))).filter(|path| path.exists());
    match (
        with("").or_else(|| with(".gz")),
        [".minphr", ".minlexr", ".binphr.idx", ".binlexr.idx"].into_iter().find_map(with),
    ) {
        (Some(text), _)
            if !text.is_dir() && !name.ends_with(".minphr") && !name.ends_with(".minlexr") =>
        {
            Ok(text)
        }
        (Some(binary), _) | (None, Some(binary)) => Err(format!(
            "{} is binarised; give the path of the text table that it was built from",
            binary.display()
        )),
        (None, None) => Err(format!(
            "{} does not exist; paths start from the ini's folder",
            folder.join(name).display()
        )),
    }
}

/// The usual case of source words. A table has no running text, so a word counts by its phrases.
fn casing(tables: &[PhraseTable], language: &Language) -> Truecaser {
    let mut counts = std::collections::BTreeMap::<String, u64>::new();
    for table in tables {
        let mut own = vec![0; table.source_words().len()];
        table.iter().for_each(|entries| {
            entries.source().iter().for_each(|&word| own[word as usize] += entries.len() as u64)
        });
        table
            .source_words()
            .unescaped()
            .iter()
            .zip(own)
            .for_each(|(word, count)| *counts.entry(word.to_owned()).or_default() += count);
    }
    let (words, counts): (Vec<&str>, Vec<u64>) =
        counts.iter().map(|(word, count)| (word.as_str(), count)).unzip();
    Truecaser::from_frequencies(&words, &counts, language)
}

/// Reads the model that `ini` describes, between these languages. `reading` is told of each step,
/// and the notes say where the model had to depart from the ini.
pub fn import(
    ini: &Path,
    [from, to]: [Language; 2],
    reading: impl Fn(&Path),
) -> Result<(Model, Vec<String>), MosesError> {
    let invalid = |message: String| MosesError::Ini { path: ini.to_owned(), message };
    let plan = Plan::new(Lines::read(ini)?.as_str(), ini.parent().unwrap_or(Path::new("")))
        .map_err(invalid)?;
    let mut option_limits: Vec<usize> =
        plan.paths.iter().map(|path| plan.phrases[path[0]].limit).collect();
    let option_limit = option_limits.iter().copied().max().unwrap_or(UNLIMITED);
    if option_limits.iter().all(|&limit| limit == option_limit) {
        option_limits.clear();
    }
    let unknown_penalty =
        plan.search.unknown_penalty * plan.simple["UnknownWordPenalty"].first().unwrap_or(&1.0);
    let (search, weights) =
        (Settings { option_limit, unknown_penalty, ..plan.search }, plan.weights());
    search.check(&weights).map_err(|error| invalid(error.to_string()))?;

    let mut lms = Vec::new();
    for LmFile { path, order, .. } in &plan.lms {
        reading(path);
        let lm = LanguageModel::read_arpa(LineReader::open(path)?)?;
        if let Some(order) = order.filter(|&order| order < lm.order()) {
            return Err(invalid(format!(
                "{} has order {}, but the ini says {order}; Tolmach always uses a whole model, so raise the order in the ini",
                path.display(),
                lm.order()
            )));
        }
        lms.push(lm);
    }
    plan.reordering.iter().for_each(|(_, path)| reading(path));
    let reader = TextReader::new(&plan.reordering)?;
    let mut phrases = Vec::new();
    for path in &plan.paths {
        let files: Vec<_> = path
            .iter()
            .map(|&table| (plan.phrases[table].path.clone(), plan.phrases[table].weights.len()))
            .collect();
        files.iter().for_each(|(path, _)| reading(path));
        phrases.push(reader.read(&files, plan.longest)?);
    }
    let casing = casing(&phrases, &from);
    // Moses's tokeniser can be told not to escape, and then leaves quotation marks as they are.
    let mut words = phrases
        .iter()
        .flat_map(|table| table.source_words().iter().chain(table.target_words().iter()));
    let escaped = !words.any(|word| word.contains(['\'', '"']));
    drop(words);
    Ok((
        Model {
            aligner: None,
            parts: Default::default(),
            casing,
            to,
            moses_tokens: true,
            escaped,
            tables: Tables { option_limits, ..Tables::of(phrases, lms) },
            search,
            weights,
        },
        plan.notes,
    ))
}
