//! How several files and folders are paired.

use std::fs;
use std::path::{Path, PathBuf};

use tolmach_pipeline::Training;

/// The languages and then each corpus's files, or the error, for `paths` among `files`.
fn find(files: &str, paths: &str, from_to: [&str; 2]) -> String {
    let root = tempfile::tempdir().unwrap();
    for file in files.split_whitespace().map(|file| root.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    let paths: Vec<PathBuf> = paths.split(' ').map(|path| root.path().join(path)).collect();
    let dev = Some(["a/mine.fr", "a/mine.en"].map(|file| root.path().join(file)).into());
    let mut training =
        Training { languages: from_to.map(|tag| tag.parse().ok()), dev, ..Training::default() };
    let text = match training.find_corpora(&paths, &[root.path().join("a/out")], &|_| {}) {
        Ok(()) => {
            let Training { corpora, languages, .. } = training;
            let names = |files: &tolmach_corpus::BitextFiles| {
                files.paths().into_iter().filter_map(Path::to_str).collect::<Vec<_>>().join("+")
            };
            let corpora: Vec<String> = corpora
                .iter()
                .map(|corpus| corpus.files.iter().map(names).collect::<Vec<_>>().join(" "))
                .collect();
            format!(
                "{}: {}",
                languages.map(Option::unwrap_or_default).map(|tag| tag.to_string()).join(" "),
                corpora.join("; ")
            )
        }
        Err(error) => error.to_string(),
    };
    text.replace(&format!("{}/", root.path().display()), "")
}

#[test]
#[cfg(unix)]
fn files_are_paired_by_their_names() {
    let none = ["", ""];
    for (files, paths, languages, expected) in [
        ("", "x y", none, "und und: x+y"),
        ("", "x.tsv.fr x.tsv.en", none, "und und: x.tsv.fr+x.tsv.en"),
        ("", "how-to-it.tsv x.tsv", ["fr", "en"], "fr en: how-to-it.tsv; x.tsv"),
        ("", "fr/1 fr/2 en/1 en/2", none, "fr en: fr/1+en/1; fr/2+en/2"),
        ("it/a/x.fr it/a/x.en it/a/README", "it/a", ["fr", ""], "fr en: it/a/x.fr+it/a/x.en"),
        (
            "a/x.fr-en.fr a/x.fr-en.en a/x.de-en.de a/x.de-en.en",
            "a",
            ["en", "fr"],
            "en fr: a/x.fr-en.en+a/x.fr-en.fr",
        ),
        ("a/mine.fr a/mine.en", "a/mine.fr a/x.fr a/mine.en a/x.en", none, "fr en: a/x.fr+a/x.en"),
        ("", "x.tsv y.tsv.gz", none, "und und: x.tsv; y.tsv.gz"),
        ("", "x.fr y.fr.gz x.en y.en", none, "fr en: x.fr+x.en; y.fr.gz+y.en"),
        ("", "x.fr x.en z.fr-en.tsv", none, "fr en: x.fr+x.en; z.fr-en.tsv"),
        ("", "x.en x.fr y_FR.txt y_EN.txt", ["fr", ""], "fr en: x.fr+x.en; y_FR.txt+y_EN.txt"),
        (
            "a/x.fr-en.fr a/x.fr-en.en a/b/y.tsv a/README a/.z.fr",
            "a",
            ["", "en"],
            "fr en: a/b/y.tsv a/x.fr-en.fr+a/x.fr-en.en",
        ),
        ("fr-en/x.fr fr-en/x.en fr-en/x.de", "fr-en", none, "fr en: fr-en/x.fr+fr-en/x.en"),
        (
            "fr/1.txt en/1.txt fr/2.txt en/2.txt",
            "fr en",
            none,
            "fr en: fr/1.txt+en/1.txt fr/2.txt+en/2.txt",
        ),
        ("a/x.fr a/x.en", "a y.fr y.en", none, "fr en: a/x.fr+a/x.en; y.fr+y.en"),
        ("a/x.pt_BR a/x.en", "a", ["en", "pt"], "en pt: a/x.en+a/x.pt_BR"),
        // Dev and test sets must not be trained on.
        (
            "a/x.fr a/x.en a/dev.fr a/dev.en a/newstest2013.fr a/test/y.tsv a/mine.fr a/mine.en a/out/left-out.tsv",
            "a",
            ["fr", "en"],
            "fr en: a/x.fr+a/x.en",
        ),
    ] {
        assert_eq!(find(files, paths, languages), expected);
    }
}

#[test]
#[cfg(unix)]
fn what_is_ambiguous_is_named() {
    let fr_en = ["fr", "en"];
    for (files, paths, languages, named) in [
        ("a/x.fr a/x.en", "a", ["", ""], "do not tell the source language"),
        ("a/x.fr a/x.en a/y.fr", "a", fr_en, "a/y.fr has no other side"),
        ("a/x.fr a/x.fr.gz a/x.en", "a", fr_en, "a/x.fr and a/x.fr.gz would be the same side"),
        ("a/x.fr-en.tsv a/y.en-fr.tsv", "a", ["", ""], "do not tell the source language"),
        ("", "x.fr-en.tsv y.en-fr.tsv", ["fr", ""], "y.en-fr.tsv is not fr to en"),
        ("", "x.src y.src x.tgt y.tgt", fr_en, "x.src has no other side"),
        ("", "test.fr x.fr test.en x.en", fr_en, "test.fr is named like a dev or test set"),
        ("a/README", "a", fr_en, "a has no text to train on"),
        ("", "x.fr x.en y.en-fr.tsv", fr_en, "y.en-fr.tsv is not fr to en"),
        ("", "x.fr x.en y.de y.en", fr_en, "y.de is not fr to en"),
        ("", "x.fr x.en y", fr_en, "y has no other side"),
    ] {
        let message = find(files, paths, languages);
        assert!(message.contains(named), "{message}");
    }
}
