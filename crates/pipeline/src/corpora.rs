//! Which files go together, among several files and folders of parallel text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tolmach_corpus::{BitextFiles, Language, is_compressed};
use walkdir::WalkDir;

use crate::{Event, Progress};

/// A file in a folder is not trained on if a word of its name is one of these.
const HELD_OUT: [&str; 10] =
    ["dev", "devtest", "eval", "newsdev", "newstest", "test", "tst", "val", "valid", "validation"];
/// A note names this many files.
const NAMED: usize = 5;

/// Parallel text of one kind. It is a domain of the language model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corpus {
    /// What messages call it.
    pub name: String,
    /// At least one.
    pub files: Vec<BitextFiles>,
}

impl From<BitextFiles> for Corpus {
    fn from(files: BitextFiles) -> Corpus {
        Corpus { name: files.to_string(), files: vec![files] }
    }
}

/// Why some paths do not make up parallel text.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CorporaError {
    #[error(transparent)]
    Walk(#[from] walkdir::Error),
    #[error(
        "the names of the files do not tell the source language from the target; name them with `from` and `to`"
    )]
    Direction,
    #[error("{} has no other side; expected a file of the same name in the other language", .0.display())]
    Unpaired(PathBuf),
    #[error("{} and {} would be the same side of one corpus; leave one out", .0.display(), .1.display())]
    Twice(PathBuf, PathBuf),
    #[error("by its name, {} is not {from} to {to}", path.display())]
    Foreign { path: PathBuf, from: Language, to: Language },
    #[error("{} has no text to train on; expected files such as a.{from} and a.{to}, or a.tsv", path.display())]
    Empty { path: PathBuf, from: Language, to: Language },
}

/// A file, and what its name says.
struct Named {
    path: PathBuf,
    /// Which of the given paths it is, or lies in.
    given: usize,
    in_folder: bool,
    /// That of a file with one side.
    language: Option<Language>,
    /// What the two files of a pair have in common.
    stem: PathBuf,
}

fn has_both_sides(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).any(|part| part.eq_ignore_ascii_case("tsv"))
}

/// The language of a folder that is called by it alone, such as `fr`.
fn language_of_folder(folder: &Path) -> Option<Language> {
    let name = folder.file_name()?.to_str()?;
    Language::of_file(folder)
        .filter(|language| name.parse().is_ok_and(|whole: Language| whole == *language))
}

impl Named {
    fn new(path: PathBuf, given: usize, in_folder: bool) -> Named {
        let plain = if is_compressed(&path) { path.with_extension("") } else { path.clone() };
        let mut name = plain
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .replace('_', "-");
        let (mut stem, mut language) = (PathBuf::new(), None);
        for folder in plain.parent().into_iter().flatten() {
            match language_of_folder(folder.as_ref()) {
                None => stem.push(folder),
                named => language = named,
            }
        }
        if let Some(own) = Language::of_file(&path) {
            let tag = own.to_string().to_lowercase();
            let is_word = |&(at, _): &(usize, &str)| {
                !name[..at].ends_with(char::is_alphanumeric)
                    && !name[at + tag.len()..].starts_with(char::is_alphanumeric)
            };
            if let Some((at, _)) = name.rmatch_indices(&tag).find(is_word) {
                name.replace_range(at..at + tag.len(), "");
            }
            language = Some(own);
        }
        let language = language.filter(|_| !has_both_sides(&path));
        Named { path, given, in_folder, language, stem: stem.join(name) }
    }

    fn is_held_out(&self, folder: &Path) -> bool {
        let name =
            self.path.strip_prefix(folder).unwrap_or(&self.path).to_string_lossy().to_lowercase();
        name.split(|c: char| !c.is_alphabetic()).any(|word| HELD_OUT.contains(&word))
    }
}

/// The corpora that `paths` name: one for each folder, file with both sides, or pair of files. A
/// language that is not given is filled in if the names tell it. Folders are searched at any depth,
/// less the files in `held_out` and those named like dev or test sets.
pub fn find_corpora(
    paths: &[PathBuf],
    languages: &mut [Option<Language>; 2],
    held_out: &[PathBuf],
    progress: Progress,
) -> Result<Vec<Corpus>, CorporaError> {
    if !paths.iter().any(|path| path.is_dir()) {
        let is_unnamed =
            |path: &PathBuf| Language::of_file(path).is_none() && !has_both_sides(path);
        let is_one = paths.len() <= 2 && !paths.iter().any(|path| has_both_sides(path));
        if is_one || paths.len().is_multiple_of(2) && paths.iter().all(is_unnamed) {
            return Ok(paths
                .chunks(2)
                .filter_map(BitextFiles::from_paths)
                .map(Corpus::from)
                .collect());
        }
    }
    let held_out: Vec<PathBuf> =
        held_out.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let (mut files, mut unused) = (Vec::new(), Vec::new());
    for (given, path) in paths.iter().enumerate() {
        if !path.is_dir() {
            files.push(Named::new(path.clone(), given, false));
            continue;
        }
        let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
        for entry in walk
            .into_iter()
            .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let file = Named::new(entry?.into_path(), given, true);
            if file.is_held_out(path)
                || file.path.canonicalize().is_ok_and(|real| held_out.contains(&real))
            {
                unused.push(file.path);
            } else if !file.path.is_dir() {
                files.push(file);
            }
        }
    }
    fill_in_languages(languages, paths, &files);
    let corpora = pair(paths, files, languages, &mut unused)?;
    unused.retain(|path| !path.is_dir());
    if !unused.is_empty() {
        let mut names: Vec<String> =
            unused.iter().take(NAMED).map(|path| path.display().to_string()).collect();
        names.extend((unused.len() > NAMED).then(|| format!("and {} more", unused.len() - NAMED)));
        progress(Event::Note(&format!(
            "not trained on, as dev sets, test sets or in neither language: {}",
            names.join(", ")
        )));
    }
    Ok(corpora)
}

fn fill_in_languages([from, to]: &mut [Option<Language>; 2], paths: &[PathBuf], files: &[Named]) {
    // As in `fr-en/` or `a.fr-en.tsv`.
    let both = paths.iter().filter(|path| path.is_dir() || has_both_sides(path));
    let pair =
        both.filter_map(|path| <[Language; 2]>::try_from(Language::of_sides(path)).ok()).next();
    if let (None, None, Some([source, target])) = (&from, &to, pair) {
        (*from, *to) = (Some(source), Some(target));
    }
    let only_other = |known: &Option<Language>| {
        let mut others = files
            .iter()
            .filter_map(|file| file.language.clone())
            .filter(|other| Some(other) != known.as_ref());
        others.next().filter(|first| known.is_some() && others.all(|other| other == *first))
    };
    // As with one pair of files, the source is what is named first.
    let is_named =
        |file: &&Named| !file.in_folder || language_of_folder(&paths[file.given]).is_some();
    let first = || {
        files
            .iter()
            .filter(is_named)
            .find_map(|file| file.language.clone())
            .filter(|_| to.is_none())
    };
    *from = from.take().or_else(|| only_other(to)).or_else(first);
    *to = to.take().or_else(|| only_other(from));
}

fn pair(
    paths: &[PathBuf],
    files: Vec<Named>,
    languages: &[Option<Language>; 2],
    unused: &mut Vec<PathBuf>,
) -> Result<Vec<Corpus>, CorporaError> {
    let is_directed = languages.iter().all(Option::is_some) && languages[0] != languages[1];
    if !is_directed && files.iter().any(|file| file.language.is_some()) {
        return Err(CorporaError::Direction);
    }
    let [from, to] = languages.clone().map(Option::unwrap_or_default);
    // A tag without a region serves for one with it.
    let side_of = |language: &Language| {
        let same = |test: &dyn Fn(&Language) -> bool| [&from, &to].into_iter().position(test);
        same(&|side| side == language).or_else(|| same(&|side| side.code() == language.code()))
    };
    let mut by_given: Vec<Vec<BitextFiles>> = vec![Vec::new(); paths.len()];
    let mut is_used = vec![false; paths.len()];
    let mut pairs: BTreeMap<PathBuf, [Option<(usize, PathBuf)>; 2]> = BTreeMap::new();
    for Named { path, given, in_folder, language, stem } in files {
        let named = Language::of_sides(&path);
        let fits =
            !is_directed || named.len() < 2 || named.iter().map(side_of).eq([Some(0), Some(1)]);
        if has_both_sides(&path) && fits {
            is_used[given] = true;
            by_given[given].push(BitextFiles { source: path, target: None });
        } else if let Some(side) = language.as_ref().and_then(side_of) {
            is_used[given] = true;
            if let Some((_, other)) =
                pairs.entry(stem).or_default()[side].replace((given, path.clone()))
            {
                return Err(CorporaError::Twice(other, path));
            }
        } else if in_folder {
            unused.push(path);
        } else if named.is_empty() {
            return Err(CorporaError::Unpaired(path));
        } else {
            return Err(CorporaError::Foreign { path, from, to });
        }
    }
    if let Some(given) = is_used.iter().position(|&is_used| !is_used) {
        return Err(CorporaError::Empty { path: paths[given].clone(), from, to });
    }
    for sides in pairs.into_values() {
        match sides {
            [Some((given, source)), Some((_, target))] => {
                by_given[given].push(BitextFiles { source, target: Some(target) })
            }
            [Some((_, path)), None] | [None, Some((_, path))] => {
                return Err(CorporaError::Unpaired(path));
            }
            [None, None] => {}
        }
    }
    let corpora = paths.iter().zip(by_given).filter(|(_, files)| !files.is_empty());
    Ok(corpora.map(|(path, files)| Corpus { name: path.display().to_string(), files }).collect())
}
