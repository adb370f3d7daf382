use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tolmach_analysis::Factors;
use tolmach_corpus::Language;
use tolmach_pipeline::{Event, Part, Preset, Settings, Training};
use tolmach_translator::{AnyModel, Engine};

use super::align::AlignOptions;
use super::lm::LmOptions;
use super::phrases::PhraseOptions;
use super::resources::{ClusterOptions, MemoryOptions};
use super::tune::TuneOptions;
use crate::output::{check_outputs, to_file};
use crate::progress::{Reporter, say};

const SMALL: &str = "Small corpora";

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Kind {
    /// Phrase tables, a language model and a small network, in seconds
    #[default]
    Phrase,
    /// A Transformer, in minutes to hours
    Neural,
}

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach train corpus.fr.gz corpus.en.gz --dev dev.fr dev.en --out fr-en
  tolmach train europarl/ news.fr news.en --from fr --to en --memory 4G --out fr-en
  tolmach train manuals.fr manuals.en --base fr-en --out fr-en-manuals
  tolmach train tour.en tour.hi --dictionary en-hi.tsv --treebank en.conllu --treebank hi.conllu --out en-hi
  tolmach train corpus.en corpus.de --engine neural --time 1h --out en-de")]
pub struct Train {
    /// The source and target sides, or one file with a tab or ||| between them. Several files, and
    /// folders, are paired by their names
    #[arg(value_name = "CORPUS", required = true)]
    corpora: Vec<PathBuf>,
    /// The model's folder. An earlier model there is replaced
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The kind of model
    #[arg(long, value_enum, default_value_t)]
    engine: Kind,
    /// How much time is spent for a better model
    #[arg(long, value_enum, default_value_t)]
    preset: Preset,
    /// The text to tune on, and its references [default: a slice of the corpus]
    #[arg(long, num_args = 1.., value_names = ["SRC", "REF"])]
    dev: Option<Vec<PathBuf>>,
    /// The source language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    from: Option<Language>,
    /// The target language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    to: Option<Language>,
    /// Add the corpus to this trained model, whose own tables stay as they are
    #[arg(long, value_name = "MODEL")]
    base: Option<PathBuf>,
    /// More target text for the language model, weighted on the dev set. May be repeated
    #[arg(long, value_name = "FILE")]
    monolingual: Vec<PathBuf>,
    /// Use this language model, an ARPA file or a table, and estimate none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["monolingual", "order", "prune_ngrams"])]
    lm: Option<PathBuf>,
    /// Take all text as tokens between spaces, and change neither them nor their case
    #[arg(long)]
    tokenized: bool,
    /// Use these i-j links, a line a pair, and do not align. Implies --tokenized
    #[arg(long, value_name = "FILE")]
    links: Option<PathBuf>,
    /// The corpus's tokens have these factors, as in surface,lemma,tag. A list for the target may follow a
    /// colon. Implies --tokenized
    #[arg(long, value_name = "LIST[:LIST]", value_delimiter = ':')]
    factored: Vec<Factors>,
    /// List the line number of each pair that is not trained on, and the reason
    #[arg(long, value_name = "FILE")]
    left_out: Option<PathBuf>,
    /// Leave out pairs with more tokens than this on a side
    #[arg(long, value_name = "N", default_value_t = Settings::default().clean.max_length)]
    max_length: usize,
    /// A word list, which helps alignment and translates what the corpus lacks. May be repeated
    #[arg(long, value_name = "FILE", help_heading = SMALL)]
    dictionary: Vec<PathBuf>,
    /// A CoNLL-U treebank of either language, or a file from `analyze train`. May be repeated
    #[arg(long, value_name = "FILE", help_heading = SMALL)]
    treebank: Vec<PathBuf>,
    /// A list of names and their transliterations, besides those in the corpus. May be repeated
    #[arg(long, value_name = "FILE", help_heading = SMALL)]
    names: Vec<PathBuf>,
    /// Sentences of each language in any order. Those that translate each other join the corpus
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"], action = clap::ArgAction::Set, help_heading = SMALL)]
    comparable: Vec<PathBuf>,
    /// A rule-based pack, such as en-tr, whose dictionary and morphology serve the words that the corpus lacks
    #[arg(long, value_name = "PACK", help_heading = SMALL)]
    pack: Option<PathBuf>,
    /// Make these parts too, between commas
    #[arg(long, value_name = "PART", value_delimiter = ',', help_heading = SMALL)]
    with: Vec<Part>,
    /// Do not make these parts
    #[arg(long, value_name = "PART", value_delimiter = ',', hide_possible_values = true, help_heading = SMALL)]
    without: Vec<Part>,
    #[cfg(feature = "neural")]
    #[command(flatten)]
    neural: super::neural::TrainOptions,
    #[command(flatten, next_help_heading = "Alignment")]
    align: AlignOptions,
    #[command(flatten, next_help_heading = "Phrases")]
    phrases: PhraseOptions,
    /// Keep every phrase pair
    #[arg(long)]
    no_prune: bool,
    #[command(flatten, next_help_heading = "Language model")]
    estimation: LmOptions,
    #[command(flatten, next_help_heading = "Tuning")]
    tune: TuneOptions,
    #[command(flatten, next_help_heading = "Resources")]
    memory: MemoryOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings {
            engine: match self.engine {
                Kind::Phrase => Engine::Phrase,
                Kind::Neural => Engine::Neural,
            },
            preset: self.preset,
            tokenized: self.tokenized,
            factors: self.factored,
            with: self.with,
            without: self.without,
            seed: self.tune.seed,
            align: self.align.settings(Settings::default().align),
            phrases: self.phrases.settings(!self.no_prune),
            lm: self.estimation.settings(),
            tune: self.tune.settings(),
            ..Settings::default()
        };
        settings.clean.max_length = self.max_length;
        let reporter = Reporter::default();
        let progress = |event: Event| reporter.show(event);
        let mut training = Training {
            corpora: Vec::new(),
            also: Vec::new(),
            dev: self.dev,
            monolingual: self.monolingual,
            lm: self.lm,
            links: self.links,
            dictionaries: self.dictionary,
            treebanks: self.treebank,
            names: self.names,
            comparable: self.comparable.try_into().ok(),
            pack: self.pack,
            base: self.base,
            languages: [self.from, self.to],
            settings,
            memory: self.memory.memory(),
            slurm: self.cluster.slurm()?,
        };
        #[cfg(feature = "neural")]
        self.neural.apply(&mut training)?;
        training.find_corpora(&self.corpora, std::slice::from_ref(&self.out), &progress)?;
        let inputs = training.files().chain(&training.also).flat_map(|files| files.paths());
        check_outputs(&self.left_out, inputs.chain(training.other_inputs().map(PathBuf::as_path)))?;
        let trained = training.run(&self.out, &progress)?;
        if let Some(list) = &self.left_out {
            to_file(list, |file| Ok(trained.corpus.write_left_out(file)?))?;
        }
        let seconds: f64 = trained.stages.iter().map(|stage| stage.seconds).sum();
        let [from, to] = match &trained.model {
            AnyModel::Phrase(model) => [model.from(), &model.to].map(Language::to_string),
            AnyModel::Rules(model) => [model.pack.from(), model.pack.to()].map(Language::to_string),
            #[cfg(feature = "neural")]
            AnyModel::Neural(model) => [0, 1].map(|side| model.names(&model.side(side))),
        };
        say(format_args!("trained {} in {seconds:.1} s, from {from} to {to}", self.out.display()));
        Ok(())
    }
}
