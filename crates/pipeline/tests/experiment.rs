//! Which stages an experiment repeats, and how it gets its corpus.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use sha2::{Digest, Sha256};
use tolmach_pipeline::{Experiment, Report};

const CORPUS: &str =
    "un chat\ta cat\nun chien\ta dog\nle chat\tthe cat\nle chien dort bien\tthe dog sleeps well\n";

fn run(folder: &Path, manifest: &str) -> Result<Report, String> {
    fs::write(folder.join("x.toml"), format!("from = 'fr'\nto = 'en'\n{manifest}")).unwrap();
    let experiment = Experiment {
        manifest: folder.join("x.toml"),
        out: folder.join("out"),
        ..Experiment::default()
    };
    experiment.run(&|_| {}).map_err(|error| error.to_string())
}

#[test]
fn only_the_stages_after_a_change_run_again() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("all.tsv"), CORPUS).unwrap();
    let ran = |settings: &str| {
        let report = run(folder, &format!("[corpus]\ntrain = ['all.tsv']\ndev = ['all.tsv']\ntests.a = ['all.tsv']\n[settings]\n{settings}")).unwrap().systems.remove(0);
        assert_eq!(report.tests[0].scores[0].score, 100.0);
        let fresh = report
            .stages
            .into_iter()
            .filter(|stage| !stage.cached && stage.stage != "read" && stage.stage != "save");
        fresh.map(|stage| stage.stage).collect::<Vec<_>>().join(", ")
    };
    let everything = "prepare, align, phrases, lm, tune, translate a";
    assert_eq!(ran(""), everything);
    assert_eq!(ran(""), "");
    assert_eq!(ran("search.beam = 7"), "translate a");
    assert!(
        fs::read_to_string(folder.join("out/main/model/model.toml")).unwrap().contains("beam = 7")
    );
    assert_eq!(ran("search.distortion_limit = 2"), "tune, translate a");
    assert_eq!(ran("lm.order = 3"), "lm, tune, translate a");
    assert_eq!(ran("lm.order = 3\nphrases.max_length = 1"), "phrases, tune, translate a");
    fs::write(folder.join("all.tsv"), CORPUS.repeat(2)).unwrap();
    assert_eq!(ran(""), everything);

    // A result that is lost or damaged is made again, and nothing else is.
    for entry in fs::read_dir(folder.join("out/main/stages")).unwrap().map(Result::unwrap) {
        match entry.file_name().to_str().unwrap() {
            name if name.starts_with("align") => fs::remove_file(entry.path()).unwrap(),
            name if name.starts_with("phrases") => fs::write(entry.path(), "damaged").unwrap(),
            _ => {}
        }
    }
    assert_eq!(ran(""), "align, phrases");
    assert_eq!(fs::read_dir(folder.join("out/main/stages")).unwrap().count(), 6);
    tolmach_translator::Model::open(folder.join("out/main/model")).unwrap();
}

#[test]
fn variants_share_stages_and_are_compared_with_the_main_system() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("all.tsv"), CORPUS.repeat(10)).unwrap();
    fs::write(folder.path().join("half.tsv"), "un chat\ta cat\n").unwrap();
    let manifest = "score.metrics = ['ter', 'nist']\n\
        [corpus]\ntrain = ['all.tsv']\ntests.a = ['all.tsv']\n[settings]\nlm.order = 3\n\
        [variants.compact]\nsettings.lm.compact = true\n[variants.cats]\ncorpus.train = ['half.tsv']";
    for is_first in [true, false] {
        let report = run(folder.path(), manifest).unwrap();
        let [main, compact, cats] = &report.systems[..] else { panic!("{report:?}") };
        assert_eq!((compact.settings.lm.order, compact.settings.lm.compact), (3, true));
        let ran = |stage: &str| compact.stages.iter().any(|one| one.stage == stage && !one.cached);
        assert_eq!([ran("align"), ran("phrases"), ran("lm")], [false, false, is_first]);
        assert_eq!(main.log_likelihoods.len(), 3);
        let p_values = [main, compact, cats].map(|system| system.tests[0].scores[0].p_value);
        assert_eq!(p_values, [None, Some(1.0), Some(1.0 / 1001.0)]);
        assert_eq!(cats.tests[0].unknown_words[..2], [("chien".into(), 20), ("le".into(), 20)]);
        tolmach_translator::Model::open(folder.path().join("out/cats/model")).unwrap();
    }
    assert!(
        fs::read_to_string(folder.path().join("out/report.html"))
            .unwrap()
            .contains("cats against main")
    );
}

/// Answers this many requests on the loopback address with `CORPUS`.
fn serve(requests: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/all.tsv", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(requests).map(Result::unwrap) {
            BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{CORPUS}", CORPUS.len())
                .unwrap();
        }
    });
    url
}

#[test]
fn a_corpus_is_downloaded_once_and_only_if_it_matches() {
    let folder = tempfile::tempdir().unwrap();
    let url = serve(2);
    let with = |sha256: &str| {
        run(
            folder.path(),
            &format!(
                "[corpus]\ntrain = ['all.tsv']\ndownloads.'all.tsv' = {{ url = '{url}', sha256 = '{sha256}' }}"
            ),
        )
    };
    assert!(with("00").unwrap_err().contains("SHA-256"));
    assert_eq!(fs::read_dir(folder.path().join("out/downloads")).unwrap().count(), 0);
    let sha256: String = Sha256::digest(CORPUS).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(with(&sha256).unwrap().systems[0].pairs, 4);
    // The server has gone by now.
    assert_eq!(with(&sha256).unwrap().systems[0].pairs, 4);
}

#[test]
fn a_bad_manifest_names_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    for (manifest, named) in [
        ("[corpus]\ntrain = ['none.tsv']", "none.tsv does not exist"),
        ("[corpus]\ntrain = []", "`train`"),
        ("[corpus]\ntrain = ['a']\n[settings]\nlm.ordre = 3", "ordre"),
        ("[corpus]\ntrain = ['a']\n[settings]\nlm.order = 9", "from 1 to 7"),
        ("[corpus]\ntrain = ['a']\n[variants.'../up']", "plain name"),
        ("[corpus]\ntrain = ['a']\n[variants.Main]", "`Main` is taken"),
        (
            "[corpus]\ntrain = ['a']\n[variants.v]\ncorpus.tests.b = ['b']",
            "variant `v`: it may change only",
        ),
        ("[corpus]\ntrain = ['a']\n[variants.v]\nsettings.lm.order = 9", "variant `v`: "),
        ("[corpus]\ntrain = ['a']\ntests.'../up' = ['a']", "plain name"),
        ("[corpus]\ntrain = ['a']\ndownloads.'../a' = { url = '', sha256 = '' }", "plain name"),
    ] {
        let message = run(folder.path(), manifest).unwrap_err();
        assert!(message.contains(named), "{message}");
    }
}
