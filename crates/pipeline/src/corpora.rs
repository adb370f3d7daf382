//! Which files go together, among several files and folders of parallel text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tolmach_corpus::{BitextFiles, Language};
use tolmach_translator::Model;
use walkdir::WalkDir;

use crate::names::{Named, is_held_out, language_of_folder, language_pair};
use crate::{Error, Event, Progress, Training};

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
    #[error("{} has no other side; several files are paired by names such as a.fr and a.en", .0.display())]
    Unpaired(PathBuf),
    #[error("{} is named like a dev or test set; leave it out, or rename it to train on it", .0.display())]
    HeldOut(PathBuf),
    #[error("{} and {} would be the same side of one corpus; leave one out", .0.display(), .1.display())]
    Twice(PathBuf, PathBuf),
    #[error("by its name, {} is not {from} to {to}", path.display())]
    Foreign { path: PathBuf, from: Language, to: Language },
    #[error("{} has no text to train on; expected files such as a.{from} and a.{to}, or a.tsv", path.display())]
    Empty { path: PathBuf, from: Language, to: Language },
}

/// A file, and which of the given paths it is or lies in.
type Found = (usize, Named);

impl Training {
    /// Takes the corpora that `paths` name: one for each folder, file with both sides, or pair of files.
    /// A language that is not given is filled in if the names tell it.
    ///
    /// Folders are searched at any depth, less what is named like a dev or test set. The run's other
    /// inputs, and the files and folders in `others`, are never found.
    pub fn find_corpora(
        &mut self,
        paths: &[PathBuf],
        others: &[PathBuf],
        progress: Progress,
    ) -> Result<(), Error> {
        let others = self.other_inputs().chain(others).filter_map(|path| path.canonicalize().ok());
        let others: Vec<PathBuf> = others.collect();
        let is_other = |path: &Path| path.canonicalize().is_ok_and(|real| others.contains(&real));
        let has_both_sides = |path: &PathBuf| Named::new(path.clone(), path).has_both_sides;
        let are_sides =
            !paths.iter().any(|path| path.is_dir() || paths.len() > 1 && has_both_sides(path));
        if let Some(files) = BitextFiles::from_paths(paths).filter(|_| are_sides) {
            let is_comparable = self
                .comparable
                .iter()
                .flatten()
                .any(|path| path.canonicalize().ok() == files.source.canonicalize().ok());
            if is_other(&files.source) && !is_comparable {
                progress(Event::Note(
                    "the corpus is also a dev or test set, whose score will be far too high",
                ));
            }
            if let Some(file) = crate::pairs::pair_file(&files) {
                self.languages = file.languages(&self.languages)?;
            }
            self.corpora = vec![files.into()];
            return Ok(());
        }

        let mut unused = Vec::new();
        let mut files = list(paths, is_other, &mut unused)?;
        if let (Some(base), [None, None]) = (&self.base, &self.languages) {
            let base = Model::open(base)?;
            self.languages = [base.from(), &base.to].map(|language| {
                Some(language.clone()).filter(|known| *known != Language::default())
            });
        }
        fill_in_languages(&mut self.languages, paths, &files);
        if let Some(file) = files
            .iter()
            .filter_map(|(_, file)| file.own_languages.as_ref())
            .find(|own| !own.is_table())
        {
            self.languages = file.languages(&self.languages)?;
        }
        // A folder may have catalogues of many languages, and tables of anything.
        for at in (0..files.len()).rev() {
            if let Some(file) =
                files[at].1.own_languages.as_ref().filter(|_| paths[files[at].0].is_dir())
                && !file.has(&self.languages)?
            {
                unused.push(files.remove(at).1.path);
            }
        }
        self.corpora = pair(paths, files, &self.languages, &mut unused)?;
        if !unused.is_empty() {
            let mut names: Vec<String> =
                unused.iter().take(NAMED).map(|path| path.display().to_string()).collect();
            names.extend(
                (unused.len() > NAMED).then(|| format!("and {} more", unused.len() - NAMED)),
            );
            progress(Event::Note(&format!(
                "not trained on, as dev sets, test sets or not of this language pair: {}",
                names.join(", ")
            )));
        }
        Ok(())
    }
}

/// The files that may be trained on. The others go to `unused`.
fn list(
    paths: &[PathBuf],
    is_other: impl Fn(&Path) -> bool,
    unused: &mut Vec<PathBuf>,
) -> Result<Vec<Found>, CorporaError> {
    let mut files = Vec::new();
    for (given, path) in paths.iter().enumerate() {
        // A pattern such as `*.fr` names more than the user means.
        if !path.is_dir() && is_other(path) {
            unused.push(path.clone());
        } else if paths.len() > 1 && path.file_name().is_some_and(|name| is_held_out(name.as_ref()))
        {
            return Err(CorporaError::HeldOut(path.clone()));
        } else if !path.is_dir() {
            files.push((given, Named::new(path.clone(), path.parent().unwrap_or(path))));
        } else {
            let mut walk =
                WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
            while let Some(entry) = walk.next().transpose()? {
                let (name, is_folder) = (entry.file_name(), entry.file_type().is_dir());
                let is_hidden = name.as_encoded_bytes().starts_with(b".");
                if is_hidden || is_held_out(name.as_ref()) || is_other(entry.path()) {
                    if is_folder {
                        walk.skip_current_dir();
                    }
                    unused.extend((!is_hidden).then(|| entry.into_path()));
                } else if !is_folder {
                    files.push((given, Named::new(entry.into_path(), path)));
                }
            }
        }
    }
    Ok(files)
}

/// The value that all have, if there is any.
fn unanimous<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|other| other == *first))
}

fn fill_in_languages([from, to]: &mut [Option<Language>; 2], paths: &[PathBuf], files: &[Found]) {
    let folders = paths.iter().filter(|path| path.is_dir()).filter_map(|path| language_pair(path));
    let pairs = files
        .iter()
        .filter(|(_, file)| file.has_both_sides)
        .filter_map(|(_, file)| file.pair.clone());
    let fits = |[source, target]: &[Language; 2]| {
        from.iter().all(|from| from == source) && to.iter().all(|to| to == target)
    };
    if let Some([source, target]) = unanimous(folders.chain(pairs).filter(fits)) {
        (*from, *to) = (Some(source), Some(target));
    }
    let only_other = |known: &Option<Language>| {
        let languages = files.iter().filter_map(|(_, file)| file.language.clone());
        unanimous(languages.filter(|other| known.as_ref().is_some_and(|known| known != other)))
    };
    // As with one pair of files, the source is what is named first.
    let is_named = |(given, _): &&Found| {
        !paths[*given].is_dir() || language_of_folder(&paths[*given]).is_some()
    };
    let first = || {
        files
            .iter()
            .filter(is_named)
            .find_map(|(_, file)| file.language.clone())
            .filter(|_| to.is_none())
    };
    *from = from.take().or_else(|| only_other(to)).or_else(first);
    *to = to.take().or_else(|| only_other(from));
}

fn pair(
    paths: &[PathBuf],
    files: Vec<Found>,
    languages: &[Option<Language>; 2],
    unused: &mut Vec<PathBuf>,
) -> Result<Vec<Corpus>, CorporaError> {
    let is_directed = languages.iter().all(Option::is_some) && languages[0] != languages[1];
    if !is_directed && files.iter().any(|(_, file)| file.language.is_some() || file.pair.is_some())
    {
        return Err(CorporaError::Direction);
    }
    let [from, to] = languages.clone().map(Option::unwrap_or_default);
    // A tag without a region serves for one with it.
    let side_of = |language: &Language| {
        let same = |test: &dyn Fn(&Language) -> bool| [&from, &to].into_iter().position(test);
        same(&|side| side == language).or_else(|| same(&|side| side.code() == language.code()))
    };
    let mut by_given: Vec<Vec<BitextFiles>> = vec![Vec::new(); paths.len()];
    let mut is_empty: Vec<bool> = paths.iter().map(|path| path.is_dir()).collect();
    let mut pairs: BTreeMap<PathBuf, [Option<(usize, PathBuf)>; 2]> = BTreeMap::new();
    for (given, Named { path, has_both_sides, language, pair, stem, .. }) in files {
        let sides = pair.map(|pair| pair.each_ref().map(side_of));
        let side = language
            .as_ref()
            .and_then(side_of)
            .filter(|_| sides.is_none_or(|sides| !sides.contains(&None)));
        if has_both_sides && sides.is_none_or(|sides| sides == [Some(0), Some(1)]) {
            is_empty[given] = false;
            by_given[given].push(BitextFiles { source: path, target: None });
        } else if let Some(side) = side {
            is_empty[given] = false;
            if let Some((_, other)) =
                pairs.entry(stem).or_default()[side].replace((given, path.clone()))
            {
                return Err(CorporaError::Twice(other, path));
            }
        } else if paths[given].is_dir() {
            unused.push(path);
        } else if language.is_none() && sides.is_none() {
            return Err(CorporaError::Unpaired(path));
        } else {
            return Err(CorporaError::Foreign { path, from, to });
        }
    }
    if let Some(given) = is_empty.iter().position(|&is_empty| is_empty) {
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
