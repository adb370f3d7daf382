//! An experiment: train, tune, test and report, repeating no stage whose inputs are unchanged.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tolmach_corpus::Language;
use tolmach_decode::Features;
use tolmach_store::write_atomically;

use crate::manifest::{Corpus, Manifest};
use crate::stages::Stages;
use crate::{
    Error, Event, ManifestError, Memory, Progress, References, Settings, Slurm, StageReport,
    TestReport, Training, evaluate,
};

/// The name of an experiment's only system.
const SYSTEM: &str = "main";

/// Where an experiment is described, and where its data and results are.
#[derive(Clone, Debug, Default)]
pub struct Experiment {
    /// The TOML file.
    pub manifest: PathBuf,
    /// A folder of corpus folders, which takes the place of the manifest's own folder and downloads.
    pub data: Option<PathBuf>,
    /// The folder for the model, the translations, the report and the results of stages.
    pub out: PathBuf,
    /// The memory of the run, and of each of its jobs.
    pub memory: Memory,
    /// The cluster to run on, if any. Its nodes must share `out`.
    pub slurm: Option<Slurm>,
}

/// What an experiment is to do.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to train on, and how.
    pub training: Training,
    /// The test sets, by name.
    pub tests: Vec<(String, References)>,
    /// Who made the corpus.
    pub credit: String,
}

/// All that an experiment measured. It is saved as `report.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The manifest's name, without its extension.
    pub experiment: String,
    /// Who made the corpus.
    pub credit: String,
    /// The source language.
    pub from: Language,
    /// The target language.
    pub to: Language,
    /// The number of threads.
    pub threads: usize,
    /// The settings, with the defaults filled in.
    pub settings: Settings,
    /// How many pairs were read.
    pub pairs: usize,
    /// How many were left out, by reason.
    pub left_out: BTreeMap<String, usize>,
    /// What each stage cost.
    pub stages: Vec<StageReport>,
    /// The dev set's BLEU at the start of each round of tuning.
    pub dev_bleu: Vec<f64>,
    /// The model's weights.
    pub weights: Features,
    /// The result on each test set.
    pub tests: Vec<TestReport>,
}

impl Experiment {
    /// The folder of the trained model.
    pub fn model(&self) -> PathBuf {
        self.out.join(SYSTEM).join("model")
    }

    /// The file of the report.
    pub fn report(&self) -> PathBuf {
        self.out.join("report.json")
    }

    /// Reads the manifest, and finds or downloads the files that it names.
    pub fn plan(&self, progress: Progress) -> Result<Plan, Error> {
        let Manifest { from, to, corpus, settings } = Manifest::read(&self.manifest)?;
        settings.check()?;
        let locate = |name: &PathBuf| self.locate(&corpus, name, progress);
        let locate_all =
            |names: &Vec<PathBuf>| names.iter().map(locate).collect::<Result<Vec<_>, Error>>();
        let train = locate_all(&corpus.train)?;
        let mut training = Training {
            corpora: Vec::new(),
            dev: corpus.dev.as_ref().map(locate_all).transpose()?,
            monolingual: locate_all(&corpus.monolingual)?,
            lm: corpus.lm.as_ref().map(locate).transpose()?,
            links: corpus.links.as_ref().map(locate).transpose()?,
            base: corpus.base.as_ref().map(locate).transpose()?,
            languages: [from, to],
            settings,
            memory: self.memory.clone(),
            slurm: self.slurm.clone(),
        };
        let (mut tests, mut others) = (Vec::new(), vec![self.out.clone()]);
        for (name, files) in &corpus.tests {
            let files = locate_all(files)?;
            tests.push((name.clone(), References::read(&files)?));
            others.extend(files);
        }
        training.find_corpora(&train, &others, progress)?;
        Ok(Plan { training, tests, credit: corpus.credit })
    }

    /// Runs every stage that has no result yet, and saves the report.
    pub fn run(&self, progress: Progress) -> Result<Report, Error> {
        let Plan { training, tests: test_sets, credit } = self.plan(progress)?;
        let system = self.out.join(SYSTEM);
        training.check(&self.model())?;
        let mut stages = Stages::new(&system.join("stages"), &self.memory, progress)?;
        let sources = test_sets.iter().map(|(name, test)| (name.clone(), test.source.clone()));
        let inputs = training.inputs(&self.model(), sources.collect(), &mut stages)?;
        let (trained, corpus) =
            (training.build(&inputs, &self.model(), &mut stages)?, &inputs.prepared.report);
        save(&system.join("left-out.tsv"), |file| corpus.write_left_out(file))?;
        let mut tests = Vec::new();
        for (index, (name, test)) in test_sets.into_iter().enumerate() {
            let output = inputs.translate(index, &trained, &mut stages)?;
            save(&system.join(format!("{name}.out")), |file| {
                output.iter().try_for_each(|line| writeln!(file, "{line}"))
            })?;
            tests.push(evaluate::score(
                &name,
                &test,
                &output,
                crate::tuning::bleu(inputs.job.settings.input(), &trained.model.to),
            )?);
        }
        stages.sweep();

        let report = Report {
            experiment: self
                .manifest
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            credit,
            from: trained.model.from().clone(),
            to: trained.model.to.clone(),
            threads: rayon::current_num_threads(),
            settings: training.settings,
            pairs: corpus.pairs,
            left_out: corpus.counts(),
            stages: stages.reports,
            dev_bleu: trained.tuned.map(|tuned| tuned.dev_bleu).unwrap_or_default(),
            weights: trained.model.weights,
            tests,
        };
        save(&self.report(), |file| {
            serde_json::to_writer_pretty(&mut *file, &report)?;
            writeln!(file)
        })?;
        Ok(report)
    }

    /// The path of one of the corpus's files, which is downloaded if there is no local copy.
    fn locate(&self, corpus: &Corpus, name: &Path, progress: Progress) -> Result<PathBuf, Error> {
        let in_folder = |root: &Path| root.join(&corpus.folder).join(name);
        let (beside, in_data) = (
            in_folder(self.manifest.parent().unwrap_or(Path::new(""))),
            self.data.as_deref().map(in_folder),
        );
        if let Some(found) = in_data.iter().chain([&beside]).find(|path| path.exists()) {
            return Ok(found.clone());
        }
        let Some(download) = corpus.downloads.get(name).filter(|_| in_data.is_none()) else {
            return Err(ManifestError::Missing(in_data.unwrap_or(beside)).into());
        };
        let path = self.out.join("downloads").join(name);
        if !download.is_at(&path) {
            progress(Event::Note(&format!("downloading {}", download.url)));
            download.fetch(&path)?;
        }
        Ok(path)
    }
}

fn save(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<(), Error> {
    write_atomically(path, fill).map_err(Error::io(path))
}
