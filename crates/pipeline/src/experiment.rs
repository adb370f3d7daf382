//! An experiment: train, tune, test and report, repeating no stage whose inputs are unchanged.

use std::io::Write;
use std::path::{Path, PathBuf};

use tolmach_corpus::{BitextFiles, Language, is_compressed};
use tolmach_decode::Features;
use tolmach_store::write_atomically;
#[cfg(feature = "neural")]
use tolmach_translator::Engine;
use tolmach_translator::{Input, Translator};

use crate::evaluate::Translated;
use crate::manifest::{MAIN, Manifest, Place};
use crate::page::experiment_page;
use crate::report::metrics_for;
use crate::stages::Stages;
use crate::{
    Error, Event, ManifestError, Memory, Progress, References, Report, Scoring, Slurm,
    SystemReport, TestReport, Training,
};

/// Where an experiment is described, and where its data and results are.
#[derive(Clone, Debug, Default)]
pub struct Experiment {
    /// The TOML file.
    pub manifest: PathBuf,
    /// A folder of corpus folders, which takes the place of the manifest's own folder and downloads.
    pub data: Option<PathBuf>,
    /// The folder for the model, the translations, the report and the results of stages.
    pub out: PathBuf,
    /// The variants to run beside `main`. With none, all are run.
    pub only: Vec<String>,
    /// The memory of the run, and of each of its jobs.
    pub memory: Memory,
    /// The cluster to run on, if any. Its nodes must share `out`.
    pub slurm: Option<Slurm>,
}

/// One system of an experiment.
#[derive(Clone, Debug)]
pub struct System {
    /// `main`, or the name of a variant.
    pub name: String,
    /// What a variant changes, as TOML.
    pub changes: String,
    /// What to train on, and how.
    pub training: Training,
}

/// What an experiment is to do.
#[derive(Clone, Debug)]
pub struct Plan {
    /// `main`, and then the variants.
    pub systems: Vec<System>,
    /// The test sets, by name.
    pub tests: Vec<(String, References)>,
    /// How they are scored.
    pub scoring: Scoring,
    /// Who made the corpus.
    pub credit: String,
}

/// A system that has been trained and tested.
struct Tested {
    report: SystemReport,
    languages: [Language; 2],
    input: Input,
    /// By test set.
    outputs: Vec<Vec<Translated>>,
}

impl Experiment {
    /// The folder of a system's model. A lone system is called `main`.
    pub fn model(&self, system: &str) -> PathBuf {
        self.out.join(system).join("model")
    }

    /// The file of the report's page. `report.json` lies beside it.
    pub fn report(&self) -> PathBuf {
        self.out.join("report.html")
    }

    /// Reads the manifest, and finds or downloads the files that it names.
    pub fn plan(&self, progress: Progress) -> Result<Plan, Error> {
        let mut manifests = Manifest::read(&self.manifest)?;
        if let Some(name) =
            self.only.iter().find(|&wanted| manifests.iter().all(|(name, _)| name != wanted))
        {
            return Err(ManifestError::invalid(
                &self.manifest,
                &format!("there is no variant `{name}`"),
            )
            .into());
        }
        manifests
            .retain(|(name, _)| name == MAIN || self.only.is_empty() || self.only.contains(name));
        for (name, Manifest { settings, .. }) in &manifests {
            settings.check().map_err(Error::in_system(name))?;
        }
        let main = &manifests[0].1;
        let (mut tests, mut others) = (Vec::new(), vec![self.out.clone()]);
        for (name, files) in &main.corpus.tests {
            let files = self.locate_all(main.corpus.place(), files, progress)?;
            let mut test = References::read_between(&files, &[main.from.clone(), main.to.clone()])?;
            test.strip(main.settings.factors_of(1));
            test.references.iter_mut().flatten().for_each(|line| main.score.normalize(line));
            tests.push((name.clone(), test));
            others.extend(files);
        }
        let system = |(name, manifest): &(String, Manifest)| {
            let training =
                self.training(manifest, &others, progress).map_err(Error::in_system(name))?;
            Ok(System { name: name.clone(), changes: manifest.changes.clone(), training })
        };
        let systems = manifests.iter().map(system).collect::<Result<_, Error>>()?;
        Ok(Plan { systems, tests, scoring: main.score.clone(), credit: main.corpus.credit.clone() })
    }

    /// `others` are the paths that are no part of the corpus.
    fn training(
        &self,
        manifest: &Manifest,
        others: &[PathBuf],
        progress: Progress,
    ) -> Result<Training, Error> {
        let Manifest { from, to, corpus, settings, .. } = manifest;
        let locate = |name: &PathBuf| self.locate(corpus.place(), name, progress);
        let locate_all = |names: &Vec<PathBuf>| self.locate_all(corpus.place(), names, progress);
        let train = locate_all(&corpus.train)?;
        let mut training = Training {
            corpora: Vec::new(),
            also: (corpus.also.iter())
                .map(|[source, target]| {
                    Ok(BitextFiles { source: locate(source)?, target: Some(locate(target)?) })
                })
                .collect::<Result<_, Error>>()?,
            dev: corpus.dev.as_ref().map(locate_all).transpose()?,
            monolingual: locate_all(&corpus.monolingual)?,
            dictionaries: locate_all(&corpus.dictionaries)?,
            treebanks: locate_all(&corpus.treebanks)?,
            names: locate_all(&corpus.names)?,
            comparable: corpus
                .comparable
                .as_ref()
                .map(|[source, target]| Ok::<_, Error>([locate(source)?, locate(target)?]))
                .transpose()?,
            // A name that is no folder may be that of a built-in pack.
            pack: corpus.pack.as_ref().map(|name| locate(name).unwrap_or_else(|_| name.clone())),
            lm: corpus.lm.as_ref().map(locate).transpose()?,
            links: corpus.links.as_ref().map(locate).transpose()?,
            base: corpus.base.as_ref().map(locate).transpose()?,
            languages: [from.clone(), to.clone()],
            settings: settings.clone(),
            memory: self.memory.clone(),
            slurm: self.slurm.clone(),
        };
        training.find_corpora(&train, others, progress)?;
        Ok(training)
    }

    /// Runs every stage that has no result yet, and saves the report.
    pub fn run(&self, progress: Progress) -> Result<Report, Error> {
        let plan = self.plan(progress)?;
        plan.systems
            .iter()
            .try_for_each(|system| system.training.check(&self.model(&system.name)))?;
        // One folder for all systems, so that a variant repeats only the stages that it changes.
        let mut stages = Stages::new(&self.out.join(MAIN).join("stages"), &self.memory, progress)?;
        let mut systems = Vec::new();
        for system @ System { name, .. } in &plan.systems {
            if plan.systems.len() > 1 {
                progress(Event::Note(&format!("system {name}")));
            }
            let tested = self.train_and_test(system, &plan.tests, &mut stages);
            let outputs = &mut systems.push_mut(tested.map_err(Error::in_system(name))?).outputs;
            outputs.iter_mut().flatten().for_each(|line| plan.scoring.normalize(&mut line.text));
        }
        if self.only.is_empty() {
            stages.sweep();
        }

        let [from, to] = systems[0].languages.clone();
        let (metrics, mut comparisons) = (metrics_for(systems[0].input, &to), Vec::new());
        for (index, (name, test)) in plan.tests.iter().enumerate() {
            let names = plan.systems.iter().map(|system| system.name.clone()).collect();
            let outputs = systems
                .iter()
                .map(|system| system.outputs[index].iter().map(|line| &*line.text).collect());
            let (scores, comparison) =
                plan.scoring.compare(test, names, outputs.collect(), metrics)?;
            for (system, scores) in systems.iter_mut().zip(scores) {
                system.report.tests[index].scores = scores;
            }
            comparisons.push((name.clone(), comparison));
        }
        let report = Report {
            experiment: self
                .manifest
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            credit: plan.credit,
            from,
            to,
            threads: rayon::current_num_threads(),
            systems: systems.into_iter().map(|system| system.report).collect(),
        };
        save(&self.report().with_extension("json"), |file| {
            serde_json::to_writer_pretty(&mut *file, &report)?;
            writeln!(file)
        })?;
        save(&self.report(), |file| {
            file.write_all(experiment_page(&report, comparisons).as_bytes())
        })?;
        Ok(report)
    }

    fn train_and_test(
        &self,
        System { name, changes, training }: &System,
        test_sets: &[(String, References)],
        stages: &mut Stages,
    ) -> Result<Tested, Error> {
        let (folder, model) = (self.out.join(name), self.model(name));
        let mut report = SystemReport {
            name: name.clone(),
            changes: changes.clone(),
            settings: training.settings.clone(),
            pairs: 0,
            left_out: Default::default(),
            stages: Vec::new(),
            log_likelihoods: Vec::new(),
            tuned: None,
            weights: Features::new([]),
            checkpoints: Vec::new(),
            tests: Vec::new(),
        };
        let mut outputs = Vec::<Vec<Translated>>::new();
        let (corpus, translator, languages, input) = match training.settings.engine {
            #[cfg(feature = "neural")]
            Engine::Neural => {
                let learnt = training.learn_network(&model, stages)?;
                for (name, test) in test_sets {
                    let translate = || Ok(learnt.translator.translate_all(&test.source));
                    let texts = stages.time(&format!("translate {name}"), translate)?;
                    outputs.push(
                        texts
                            .into_iter()
                            .map(|text| Translated { text, ..Default::default() })
                            .collect(),
                    );
                }
                report.checkpoints = learnt.checkpoints;
                (
                    learnt.corpus,
                    learnt.translator,
                    [0, 1].map(|side| learnt.model.casing[side].language().clone()),
                    training.settings.input(),
                )
            }
            _ => {
                let sources =
                    test_sets.iter().map(|(name, test)| (name.clone(), test.source.clone()));
                let inputs = training.inputs(&model, sources.collect(), stages)?;
                let built = training.build(&inputs, &model, stages)?;
                for index in 0..test_sets.len() {
                    outputs.push(inputs.translate(index, &built, stages)?);
                }
                let input = inputs.job.settings.input();
                let (translator, model) = (Translator::new(&built.model, input)?, built.model);
                let languages = [model.from().clone(), model.to.clone()];
                (report.log_likelihoods, report.tuned, report.weights) =
                    (built.log_likelihoods, built.tuned, model.weights);
                (inputs.prepared.report, translator, languages, input)
            }
        };
        save(&folder.join("left-out.tsv"), |file| corpus.write_left_out(file))?;
        for ((name, test), output) in test_sets.iter().zip(&outputs) {
            save(&folder.join(format!("{name}.out")), |file| {
                output.iter().try_for_each(|line| writeln!(file, "{}", line.text))
            })?;
            report.tests.push(TestReport::new(name, test, output, &translator));
        }
        (report.pairs, report.left_out, report.stages) =
            (corpus.pairs, corpus.counts(), stages.finish_system());
        Ok(Tested { report, languages, input, outputs })
    }

    pub(crate) fn locate_all(
        &self,
        place: Place,
        names: &[PathBuf],
        progress: Progress,
    ) -> Result<Vec<PathBuf>, Error> {
        names.iter().map(|name| self.locate(place, name, progress)).collect()
    }

    /// The path of one of the corpus's files, which is downloaded if there is no local copy.
    fn locate(&self, place: Place, name: &Path, progress: Progress) -> Result<PathBuf, Error> {
        let in_folder = |root: &Path| root.join(place.folder).join(name);
        let (beside, in_data) = (
            in_folder(self.manifest.parent().unwrap_or(Path::new(""))),
            self.data.as_deref().map(in_folder),
        );
        if let Some(found) = in_data.iter().chain([&beside]).find(|path| path.exists()) {
            return Ok(found.clone());
        }
        let Some(download) = place.downloads.get(name).filter(|_| in_data.is_none()) else {
            return Err(ManifestError::Missing(in_data.unwrap_or(beside)).into());
        };
        let mut path = self.out.join("downloads").join(name);
        // A local copy may be compressed where the download is not.
        if is_compressed(name)
            && Path::new(&download.url).extension() == path.with_extension("").extension()
        {
            path.set_extension("");
        }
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
