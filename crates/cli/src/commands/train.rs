use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tolmach_corpus::{BitextFiles, Language};
use tolmach_pipeline::{LmSettings, Settings, Training};

use super::align::AlignOptions;
use super::phrases::PhraseOptions;
use super::tune::TuneOptions;
use crate::output::{check_outputs, to_file};
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
#[command(after_help = "Example:
  tolmach train corpus.fr.gz corpus.en.gz --dev dev.fr dev.en --out fr-en")]
pub struct Train {
    /// The source side, or one file with a tab or ||| between the sides
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// The target side
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// The model's folder. An earlier model there is replaced
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The text to tune on, and its references [default: a slice of the corpus]
    #[arg(long, num_args = 1.., value_names = ["SRC", "REF"])]
    dev: Option<Vec<PathBuf>>,
    /// The source language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    from: Option<Language>,
    /// The target language [default: from the file's name]
    #[arg(long, value_name = "LANG")]
    to: Option<Language>,
    /// More target text for the language model. May be repeated
    #[arg(long, value_name = "FILE")]
    monolingual: Vec<PathBuf>,
    /// Use this language model, an ARPA file or a table, and estimate none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["monolingual", "order"])]
    lm: Option<PathBuf>,
    #[command(flatten)]
    compact: super::lm::Compact,
    /// Take all text as tokens between spaces, and change neither them nor their case
    #[arg(long)]
    tokenized: bool,
    /// Use these i-j links, a line a pair, and do not align. Implies --tokenized
    #[arg(long, value_name = "FILE")]
    links: Option<PathBuf>,
    /// List the line number of each pair that is not trained on, and the reason
    #[arg(long, value_name = "FILE")]
    left_out: Option<PathBuf>,
    /// Leave out pairs with more tokens than this on a side
    #[arg(long, value_name = "N", default_value_t = Settings::default().clean.max_length)]
    max_length: usize,
    /// The order of the language model, from 1 to 7
    #[arg(long, value_name = "N", default_value_t = LmSettings::default().order)]
    order: usize,
    #[command(flatten, next_help_heading = "Alignment")]
    align: AlignOptions,
    #[command(flatten, next_help_heading = "Phrases")]
    phrases: PhraseOptions,
    #[command(flatten, next_help_heading = "Tuning")]
    tune: TuneOptions,
}

impl Train {
    pub fn run(self) -> Result<()> {
        if let Some(list) = &self.left_out {
            let inputs = [&self.source]
                .into_iter()
                .chain(&self.target)
                .chain(self.dev.iter().flatten())
                .chain(&self.monolingual)
                .chain(&self.lm)
                .chain(&self.links);
            check_outputs([list], inputs.map(PathBuf::as_path))?;
        }
        let mut settings = Settings {
            tokenized: self.tokenized,
            seed: self.tune.seed,
            align: self.align.settings(Settings::default().align),
            phrases: self.phrases.settings(),
            lm: LmSettings { order: self.order, compact: self.compact.compact },
            tune: self.tune.settings(),
            ..Settings::default()
        };
        settings.clean.max_length = self.max_length;
        let training = Training {
            corpus: BitextFiles { source: self.source, target: self.target },
            dev: self.dev,
            monolingual: self.monolingual,
            lm: self.lm,
            links: self.links,
            languages: [self.from, self.to],
            settings,
        };
        let reporter = Reporter::default();
        let trained = training.run(&self.out, &|event| reporter.show(event))?;
        if let Some(list) = &self.left_out {
            to_file(list, |file| Ok(trained.corpus.write_left_out(file)?))?;
        }
        let seconds: f64 = trained.stages.iter().map(|stage| stage.seconds).sum();
        say(format_args!(
            "trained {} in {seconds:.1} s, from {} to {}",
            self.out.display(),
            trained.model.from(),
            trained.model.to
        ));
        Ok(())
    }
}
