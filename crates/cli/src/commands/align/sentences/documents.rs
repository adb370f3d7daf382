//! Which files go together, and their sentences.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tolmach_corpus::{Language, Tokenizer, read_together, split_sentences};

/// The pairs of documents that the arguments name. Two folders stand for their files.
pub fn pair_up(paths: &[PathBuf]) -> Result<Vec<[PathBuf; 2]>> {
    let (pairs, odd) = paths.as_chunks::<2>();
    if let [odd] = odd {
        bail!("{} has no translation after it", odd.display());
    }
    let mut documents = Vec::new();
    for pair in pairs {
        if !pair.iter().all(|path| path.is_dir()) {
            documents.push(pair.clone());
            continue;
        }
        let (sources, mut targets) = (by_name(&pair[0])?, by_name(&pair[1])?);
        ensure!(!sources.is_empty(), "{} has no files", pair[0].display());
        for (name, source) in sources {
            let target = targets.remove(&name).with_context(|| {
                format!("{} has no counterpart in {}", source.display(), pair[1].display())
            })?;
            documents.push([source, target]);
        }
        if let Some(target) = targets.values().next() {
            bail!("{} has no counterpart in {}", target.display(), pair[0].display());
        }
    }
    Ok(documents)
}

/// The files of a folder, but for hidden ones, by their [`name`].
fn by_name(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        let entry = entry?;
        let path = entry.path();
        if !entry.file_name().to_string_lossy().starts_with('.')
            && !path.is_dir()
            && let Some(other) = files.insert(name(&path), path.clone())
        {
            bail!(
                "{} and {} have the same name; put each language in a folder of its own",
                other.display(),
                path.display()
            );
        }
    }
    Ok(files)
}

/// A file's name without its language and its usual endings: `intro` for `intro.fr.txt` or `intro_fr.gz`.
pub fn name(path: &Path) -> String {
    let whole = path.file_name().unwrap_or_default().to_string_lossy();
    let mut name = &*whole;
    let language = Language::of_file(path).map(|language| language.to_string());
    for ending in
        ["gz", "xz", "zst", "bz2", "txt"].into_iter().chain(language.as_deref()).chain(["txt"])
    {
        let cut = name.len().saturating_sub(ending.len());
        if let Some((start, _)) =
            name.split_at_checked(cut).filter(|(_, end)| end.eq_ignore_ascii_case(ending))
        {
            name = start.strip_suffix(['.', '_', '-']).unwrap_or(name);
        }
    }
    name.to_owned()
}

/// The sentences of a document and of its translation: their lines, or else as `splitters` find them.
pub fn read(
    [source, target]: &[PathBuf; 2],
    splitters: Option<&[Tokenizer; 2]>,
) -> Result<[Vec<String>; 2]> {
    let files = read_together(&[source, target], 0, &Default::default())?;
    Ok([0, 1].map(|side| match splitters {
        Some(tokenizers) => split_sentences(files[side].as_str(), &tokenizers[side]),
        None => files[side].to_vec().into_iter().map(str::to_owned).collect(),
    }))
}
