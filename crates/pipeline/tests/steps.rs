//! No table depends on the number of shards, or on what is spilled.

use std::path::{Path, PathBuf};

use tolmach_align::{Aligner, Knowledge};
use tolmach_corpus::{Bitext, Text};
use tolmach_lm::Domains;
use tolmach_store::{Budget, Cluster, Executor, Job, Shard, Stored, WorkError};

/// Does the first shard that has no result and stops, as a job does.
struct OneJob<'a> {
    folder: &'a Path,
    shards: usize,
}

impl Cluster for OneJob<'_> {
    fn shards(&self) -> usize {
        self.shards
    }

    fn gather(&self, step: &str, count: usize, job: Job) -> Result<Vec<PathBuf>, WorkError> {
        let paths: Vec<_> =
            (0..count).map(|index| self.folder.join(format!("{step} {index}"))).collect();
        let Some(index) = paths.iter().position(|path| !path.exists()) else { return Ok(paths) };
        job(Shard { index, count }, &paths[index])?;
        Err(WorkError::Cluster("one more done".into()))
    }
}

fn assert_same_everywhere<T: Stored, E: ToString>(run: impl Fn(&Executor) -> Result<T, E>) -> T {
    let expected = run(&Executor::default()).ok().unwrap();
    for (shards, bytes) in [(3, 0), (8, 1_000_000)] {
        let folder = tempfile::tempdir().unwrap();
        let cluster = OneJob { folder: folder.path(), shards };
        let executor = Executor {
            budget: Budget::new(bytes, folder.path()).unwrap(),
            cluster: Some(&cluster),
        };
        let found = loop {
            match run(&executor) {
                Ok(found) => break found,
                Err(error) => assert_eq!(error.to_string(), "one more done"),
            }
        };
        assert_eq!(found.table().checksum(), expected.table().checksum(), "{shards} shards");
        assert!(bytes > 0 || executor.budget.spilled() > 0);
    }
    expected
}

/// Each line of the starter corpus joined to two others in turn, which is enough for several pieces.
fn lines(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpora/starter").join(name),
    )
    .unwrap();
    let lines: Vec<&str> = text.lines().collect();
    (0..2 * lines.len())
        .map(|i| format!("{} {}", lines[i / 2], lines[i * 7 % lines.len()]))
        .collect()
}

#[test]
fn links_and_phrases_are_the_same() {
    let bitext = Bitext::from_tokens(&lines("train.fr"), &lines("train.en")).unwrap();
    let settings = tolmach_align::Settings { iterations: 2, ..Default::default() };
    let aligner = assert_same_everywhere(|on| {
        Aligner::train_on(&bitext, &settings, Knowledge::default(), on, |_| {})
    });
    let links = assert_same_everywhere(|on| aligner.align_all_on(&bitext, on));
    for prune in [false, true] {
        let settings = tolmach_phrase::Settings { prune, ..Default::default() };
        assert_same_everywhere(|on| {
            tolmach_phrase::build_on(&bitext, &links, &settings, on, |_, _| {})
        });
    }
}

#[test]
fn language_models_are_the_same() {
    let (text, dev) = (
        Text::from_tokens(&lines("train.en")).unwrap(),
        Text::from_tokens(&lines("dev.en")[..50]).unwrap(),
    );
    let domains = Domains { sizes: &[500, text.len() - 500], dev: &dev };
    let elaborate = tolmach_lm::Settings { order: 4, prune: vec![0, 0, 1], compact: true };
    for (settings, domains) in [(Default::default(), None), (elaborate, Some(domains))] {
        assert_same_everywhere(|on| {
            tolmach_lm::estimate_on(&text, &settings, domains, on).map(|estimate| estimate.model)
        });
    }
}
