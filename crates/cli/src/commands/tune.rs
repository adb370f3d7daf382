use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tolmach_eval::MetricName;
use tolmach_pipeline::{References, Settings, TuneSettings};
use tolmach_translator::Model;
use tolmach_tune::Method;

use super::translate::input;
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
pub struct TuneOptions {
    /// What the weights are to be good for
    #[arg(long, alias = "tune-metric", value_enum, ignore_case = true, default_value_t)]
    metric: MetricName,
    /// The optimiser
    #[arg(long, value_enum, default_value_t)]
    tuner: Method,
    /// Translate the dev set at most this many times. 0 keeps the weights as they are
    #[arg(long, value_name = "N", default_value_t = TuneSettings::default().rounds)]
    rounds: usize,
    /// The same input and seed give the same model
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    pub seed: u64,
}

impl TuneOptions {
    pub fn settings(&self) -> TuneSettings {
        TuneSettings {
            metric: self.metric,
            method: self.tuner,
            rounds: self.rounds,
            ..TuneSettings::default()
        }
    }
}

#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  tolmach tune fr-en dev.fr dev.en\n  tolmach tune fr-en dev.fr dev.en --rescorer fr-en-neural"
)]
pub struct Tune {
    /// The model's folder. Its weights are replaced
    model: PathBuf,
    /// The text to translate, or one file with a tab or ||| between the sides
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Its translations
    #[arg(value_name = "REF")]
    references: Vec<PathBuf>,
    /// Take all text as tokens between spaces
    #[arg(long)]
    tokenized: bool,
    /// The same, where tokens have the factors that the model's corpus had
    #[arg(long)]
    factored: bool,
    /// Add this neural model, to choose among the best translations
    #[cfg(feature = "neural")]
    #[arg(long, value_name = "MODEL")]
    rescorer: Option<PathBuf>,
    #[command(flatten)]
    options: TuneOptions,
}

impl Tune {
    pub fn run(self) -> Result<()> {
        let mut model = Model::open(&self.model)?;
        #[cfg(feature = "neural")]
        if let Some(folder) = &self.rescorer {
            Model::verify(folder)?;
            let network = tolmach_translator::NeuralModel::open_folder(folder)?;
            model.parts.rescorer = Some(tolmach_translator::Rescorer::new(network));
        }
        let dev = References::read(&[vec![self.source], self.references].concat())?;
        let (input, settings, seed) = (
            input(&model, self.tokenized, self.factored)?,
            self.options.settings(),
            self.options.seed,
        );
        let reporter = Reporter::started("tune");
        model.weights = tolmach_pipeline::tune(&model, &dev, input, &settings, seed, &|event| {
            reporter.show(event)
        })?
        .weights;
        let rescored = tolmach_pipeline::tune_rescorer(&mut model, &dev, input, &settings, seed)?;
        drop(reporter);
        model.save_tuned(&self.model)?;
        if let Some([before, after]) = rescored {
            say(format_args!("rescoring takes the dev score from {before:.2} to {after:.2}"));
        }
        say(format_args!("tuned {}", self.model.display()));
        Ok(())
    }
}
