//! What the name of a file of training text says of it.

use std::path::{Path, PathBuf};

use tolmach_corpus::{Language, is_compressed};
use tolmach_documents::PairFile;

/// A name with one of these words is that of a dev or test set, and so is one such as `newstest2013`.
const HELD_OUT: &str =
    "dev devset devtest eval heldout test testset tst tune tuning val valid validation";

/// Whether a word of `name` marks a dev or test set.
pub(crate) fn is_held_out(name: &Path) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).any(|word| {
        HELD_OUT.split(' ').any(|listed| listed == word)
            || word.starts_with("news") && (word.ends_with("test") || word.ends_with("dev"))
    })
}

/// The language of a folder that is called by it alone, such as `fr`.
pub(crate) fn language_of_folder(folder: &Path) -> Option<Language> {
    let name = folder.file_name()?.to_str()?;
    Language::of_file(folder)
        .filter(|language| name.parse().is_ok_and(|whole: Language| whole == *language))
}

/// The languages of a part such as `fr-en`, between the dots of a name.
pub(crate) fn language_pair(path: &Path) -> Option<[Language; 2]> {
    let mut parts = path.file_name()?.to_str()?.split('.').filter(|part| part.len() == 5);
    parts.find_map(|part| Language::of_sides(part.as_ref()).try_into().ok())
}

/// A file of training text.
pub(crate) struct Named {
    pub path: PathBuf,
    pub has_both_sides: bool,
    /// The file, if it may say for itself which languages it has.
    pub own_languages: Option<PairFile>,
    /// That of a file with one side.
    pub language: Option<Language>,
    /// As in `a.fr-en.tsv` and `a.fr-en.fr`.
    pub pair: Option<[Language; 2]>,
    /// What the two files of a pair have in common.
    pub stem: PathBuf,
}

impl Named {
    /// The file's folders from `top` down may name its language too.
    pub fn new(path: PathBuf, top: &Path) -> Named {
        let plain = if is_compressed(&path) { path.with_extension("") } else { path.clone() };
        let ends_in = |wanted: &str| {
            plain.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
        };
        // As in `a.fr.csv`.
        let is_one_side = ends_in("csv") && Language::of_sides(&path).len() == 1;
        let own_languages = PairFile::of(&path).filter(|_| !is_one_side);
        let has_both_sides = ends_in("tsv") || own_languages.is_some();
        let mut language = Language::of_file(&path).filter(|_| !has_both_sides);
        let mut name = plain
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .replace('_', "-");
        // Two codes may be a language and its region, as in `a.pt-br`.
        let pair = language_pair(&path)
            .filter(|_| own_languages.is_none())
            .filter(|_| language.as_ref().is_none_or(|own| own.code() == own.to_string()));
        if let Some(tag) = language.as_ref().map(|own| own.to_string().to_lowercase()) {
            let is_word = |&(at, _): &(usize, &str)| {
                !name[..at].ends_with(char::is_alphanumeric)
                    && !name[at + tag.len()..].starts_with(char::is_alphanumeric)
            };
            if let Some((at, _)) = name.rmatch_indices(&tag).find(is_word) {
                name.replace_range(at..at + tag.len(), "");
            }
        }
        let mut stem = PathBuf::from(name);
        for folder in path.ancestors().skip(1) {
            let named =
                language_of_folder(folder).filter(|_| folder.starts_with(top) && !has_both_sides);
            if named.is_some() && (language.is_none() || language == named) {
                language = named;
            } else {
                stem.extend(folder.file_name());
            }
        }
        Named { path, has_both_sides, own_languages, language, pair, stem }
    }
}
