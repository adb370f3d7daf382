//! Parallel text from any kind of file.

use std::path::Path;

use tolmach_corpus::{BitextFiles, Language, Lines, ParallelLines};
use tolmach_documents::PairFile;
use tolmach_store::Budget;

use crate::{Error, Event, Progress};

/// The TMX, XLIFF, PO or CSV file that `files` are, if they are one.
pub(crate) fn pair_file(files: &BitextFiles) -> Option<PairFile> {
    files.target.is_none().then(|| PairFile::of(&files.source))?
}

/// Reads both sides, and any file of links. The languages choose the sides of a file that names its own.
pub fn read_pairs(
    files: &BitextFiles,
    languages: &[Option<Language>; 2],
    links: Option<&Path>,
    (budget, progress): (&Budget, Progress),
) -> Result<(ParallelLines, Option<Lines>), Error> {
    let Some(file) = pair_file(files).filter(|_| links.is_none()) else {
        return Ok(files.read_with(links, budget)?);
    };
    let (lines, summary) = ParallelLines::collect(budget, |take| file.read(languages, take))?;
    let tolmach_documents::Summary { units, left_out, .. } = summary?;
    if left_out > 0 {
        progress(Event::Note(&format!(
            "{files}: {left_out} of its {units} units are fuzzy, untranslated or in other languages"
        )));
    }
    Ok((lines, None))
}

/// A translation memory of the pairs in some files, of which later ones prevail.
pub fn read_memory(
    paths: &[impl AsRef<Path>],
    languages: &[Language; 2],
) -> Result<tolmach_memory::Memory, Error> {
    let wanted = languages.clone().map(|own| Some(own).filter(|own| *own != Language::default()));
    let mut memory = tolmach_memory::Memory::new(languages.clone());
    for path in paths {
        let files = BitextFiles { source: path.as_ref().to_owned(), target: None };
        let (lines, _) = read_pairs(&files, &wanted, None, (&Budget::default(), &|_| {}))?;
        let [sources, targets] = lines.sides();
        sources.into_iter().zip(targets).for_each(|(source, target)| memory.add(source, target));
    }
    Ok(memory)
}
