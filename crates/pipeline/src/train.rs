//! Training: what to train on, and the run that saves a model.

use std::path::{Path, PathBuf};

use tolmach_corpus::{BitextFiles, Language};
use tolmach_store::TEMPORARY_PREFIX;
use tolmach_translator::{AnyModel, Engine, Model};

use crate::graph::Built;
use crate::inputs::Inputs;
use crate::stages::Stages;
use crate::{
    Corpus, CorpusReport, Error, Event, Memory, Progress, Settings, Slurm, StageReport, Tuned,
};

/// What to train on, and how.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// The parallel text, which [`find_corpora`](Self::find_corpora) can fill in.
    pub corpora: Vec<Corpus>,
    /// For the neural engine, corpora of other pairs of languages, which the names of their files give.
    pub also: Vec<BitextFiles>,
    /// The tuning set, as for [`References::read`](crate::References::read). Without one, a slice of the corpus serves.
    pub dev: Option<Vec<PathBuf>>,
    /// More text in the target language.
    pub monolingual: Vec<PathBuf>,
    /// The user's own language model, as an ARPA file or a table. None is then estimated.
    pub lm: Option<PathBuf>,
    /// The user's own word links, a line a pair. They imply that the text is tokenised.
    pub links: Option<PathBuf>,
    /// Word lists, whose entries help alignment and become a phrase table.
    pub dictionaries: Vec<PathBuf>,
    /// CoNLL-U files or trained analysers. Each serves the side whose words it has.
    pub treebanks: Vec<PathBuf>,
    /// Lists of words and their transliterations.
    pub names: Vec<PathBuf>,
    /// Source and target sentences in any order, among which more pairs are mined.
    pub comparable: Option<[PathBuf; 2]>,
    /// A rule-based pack that translates the words that the corpus lacks: a folder, or a built-in name.
    pub pack: Option<PathBuf>,
    /// A trained model to add the text to. The new model has its tables, and further ones.
    pub base: Option<PathBuf>,
    /// The source and target languages, where the names of the files are not to decide.
    pub languages: [Option<Language>; 2],
    /// The settings of every stage.
    pub settings: Settings,
    /// The memory of the run, and of each of its jobs.
    pub memory: Memory,
    /// The cluster to run on, if any. The model must then be saved in a folder that its nodes share.
    pub slurm: Option<Slurm>,
}

/// A saved model, and how its training went.
#[derive(Debug)]
pub struct Trained {
    /// The model.
    pub model: AnyModel,
    /// What became of the pairs.
    pub corpus: CorpusReport,
    /// How tuning went, if there was any.
    pub tuned: Option<Tuned>,
    /// What each stage cost.
    pub stages: Vec<StageReport>,
}

/// The source and target languages: as `given`, or else from the names of the files.
pub fn choose_languages(
    files: &BitextFiles,
    given: &[Option<Language>; 2],
    progress: Progress,
) -> [Language; 2] {
    let named = files.languages();
    std::array::from_fn(|side| {
        given[side].clone().or_else(|| named[side].clone()).unwrap_or_else(|| {
            let (which, option) = [("source", "from"), ("target", "to")][side];
            progress(Event::Note(&format!("the file names give no {which} language, so general rules for text apply; name one with `{option}`")));
            Language::default()
        })
    })
}

/// Where a run that is to save `out` keeps its stages until it has.
fn unfinished(out: &Path) -> PathBuf {
    let mut name = out.file_name().unwrap_or_default().to_owned();
    name.push(".unfinished");
    let beside = out.with_file_name(name);
    // A folder that is already there may be a disk of its own, or the only place to write.
    if out.is_dir() && !beside.is_dir() {
        out.join(format!("{TEMPORARY_PREFIX}stages"))
    } else {
        beside
    }
}

impl Training {
    /// Training on `corpus` with the default settings.
    pub fn new(corpus: BitextFiles) -> Training {
        Training { corpora: vec![corpus.into()], ..Training::default() }
    }

    /// Trains a model and saves it as the folder `out`. If that fails or is interrupted, the finished
    /// stages are kept, and the same call goes on from them.
    pub fn run(&self, out: &Path, progress: Progress) -> Result<Trained, Error> {
        self.check(out)?;
        let mut stages = Stages::new(&unfinished(out), &self.memory, progress)?;
        let built = self.train(out, &mut stages);
        if built.is_err() && stages.has_results() {
            let folder = stages.folder().display();
            progress(Event::Note(&format!(
                "the finished stages are kept in {folder}, and the next run goes on from them"
            )));
        } else {
            stages.clear();
        }
        Ok(Trained { stages: stages.reports, ..built? })
    }

    fn train(&self, out: &Path, stages: &mut Stages) -> Result<Trained, Error> {
        #[cfg(feature = "neural")]
        if self.settings.engine == Engine::Neural {
            let crate::neural::Learnt { model, corpus, .. } = self.learn_network(out, stages)?;
            return Ok(Trained {
                model: AnyModel::Neural(model.into()),
                corpus,
                tuned: None,
                stages: Vec::new(),
            });
        }
        let inputs = self.inputs(out, Vec::new(), stages)?;
        let (Built { model, tuned, .. }, corpus) =
            (self.build(&inputs, out, stages)?, inputs.prepared.report);
        Ok(Trained { model: AnyModel::Phrase(model.into()), corpus, tuned, stages: Vec::new() })
    }

    /// The files of all the corpora.
    pub fn files(&self) -> impl Iterator<Item = &BitextFiles> {
        self.corpora.iter().flat_map(|corpus| &corpus.files)
    }

    /// The files that it reads besides the corpora.
    pub fn other_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let lists = [&self.monolingual, &self.dictionaries, &self.treebanks, &self.names]
            .into_iter()
            .chain(&self.dev);
        lists.flatten().chain(self.comparable.iter().flatten()).chain(&self.lm).chain(&self.links)
    }

    /// The source and target languages: as given, or else from the names of the first files.
    pub fn choose_languages(&self, progress: Progress) -> [Language; 2] {
        self.files()
            .next()
            .map(|files| choose_languages(files, &self.languages, progress))
            .unwrap_or_default()
    }

    /// Finds a bad setting or a bad place for the model before any time is spent.
    pub(crate) fn check(&self, out: &Path) -> Result<(), Error> {
        self.settings.check()?;
        if !self.also.is_empty() && self.settings.engine != Engine::Neural {
            return Err(Error::OneDirection);
        }
        Ok(tolmach_translator::check_replaceable(out)?)
    }

    /// Runs the stages that follow from `inputs`, and saves the model.
    pub(crate) fn build(
        &self,
        inputs: &Inputs,
        out: &Path,
        stages: &mut Stages,
    ) -> Result<Built, Error> {
        let built = inputs.build(stages)?;
        let mut copies = stages.files.clone();
        copies.extend(
            self.base.as_deref().map(Model::table_paths).transpose()?.into_iter().flatten(),
        );
        stages.time("save", || Ok(built.model.save_sharing(out, &copies)?))?;
        Ok(built)
    }
}
