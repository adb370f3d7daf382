//! The options and the descriptions of the neural engine.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use tolmach_corpus::BitextFiles;
use tolmach_neural::{Precision, Shape};
use tolmach_pipeline::{Settings, Training};
use tolmach_translator::{Engine, NeuralModel};

use crate::output::{check_outputs, to_file};

const HEADING: &str = "Neural models";

fn parse_minutes(text: &str) -> Result<f64, String> {
    let units = [("s", 1.0 / 60.0), ("m", 1.0), ("min", 1.0), ("h", 60.0)];
    let minutes = units
        .iter()
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    minutes.ok_or_else(|| "expected a time such as 90s, 45m or 2h".to_owned())
}

#[derive(Debug, Args)]
pub struct TrainOptions {
    /// Stop training after this time, such as 45m or 2h
    #[arg(long, value_name = "TIME", value_parser = parse_minutes, help_heading = HEADING)]
    time: Option<f64>,
    /// Stop after this many passes over the corpus [default: 200]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    epochs: Option<u64>,
    /// Also learn this corpus of another pair of languages, which its files' names give. May be repeated
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"], help_heading = HEADING)]
    also: Vec<PathBuf>,
    /// Learn each corpus in both directions
    #[arg(long, help_heading = HEADING)]
    both_ways: bool,
}

impl TrainOptions {
    pub fn apply(self, training: &mut Training) -> Result<()> {
        let is_given = self.time.is_some() || self.epochs.is_some() || self.both_ways;
        ensure!(
            !is_given || training.settings.engine == Engine::Neural,
            "--time, --epochs and --both-ways need --engine neural"
        );
        let (own, usual) = (&training.settings, Settings::default());
        ensure!(
            own.engine != Engine::Neural
                || (&own.align, &own.phrases, &own.lm) == (&usual.align, &usual.phrases, &usual.lm),
            "the neural engine takes no options of alignment, phrases or the language model"
        );
        let own = &mut training.settings.neural;
        (own.minutes, own.epochs, own.both_ways) =
            (self.time, self.epochs.unwrap_or(own.epochs), self.both_ways);
        training.also = self.also.chunks(2).filter_map(BitextFiles::from_paths).collect();
        Ok(())
    }
}

#[derive(Debug, Args)]
pub struct SearchOptions {
    /// Use the 32-bit weights, and not the 8-bit ones
    #[arg(long, help_heading = HEADING)]
    pub float: bool,
    /// Consider every subword of the target, and not a shortlist for each sentence
    #[arg(long, help_heading = HEADING)]
    pub no_shortlist: bool,
}

impl SearchOptions {
    pub fn open(&self, folder: &Path, beam: Option<usize>) -> Result<NeuralModel> {
        let mut model = NeuralModel::open_folder(folder)?;
        let search = &mut model.search;
        (search.beam, search.shortlist) =
            (beam.unwrap_or(search.beam), search.shortlist && !self.no_shortlist);
        if self.float {
            search.precision = Precision::Float;
        }
        Ok(model)
    }
}

pub fn describe(model: &NeuralModel, out: &mut dyn Write) -> Result<()> {
    let (network, [sources, targets]) =
        (&model.network, [0, 1].map(|side| model.names(&model.side(side))));
    let Shape { width, feed_forward, heads, encoder_layers, decoder_layers } = network.shape();
    writeln!(out, "neural model, {sources} to {targets}")?;
    if network.directions().len() > 1 {
        let name = |own: &tolmach_neural::Direction| {
            [own.from, own.to].map(|side| model.names(&[side])).join("-")
        };
        writeln!(
            out,
            "trained on: {}",
            Vec::from_iter(network.directions().iter().map(name)).join(", ")
        )?;
    }
    writeln!(
        out,
        "network: {encoder_layers} and {decoder_layers} layers, width {width}, feed-forward {feed_forward}, {heads} heads"
    )?;
    writeln!(out, "{} parameters, {} subwords", network.parameters(), network.subwords()[0])?;
    Ok(writeln!(
        out,
        "search: beam {}{}",
        model.search.beam,
        if model.search.shortlist { ", shortlist" } else { "" }
    )?)
}

/// Writes the weights as one file in `folder`, and gives its path.
pub fn export(model: &Path, folder: &Path) -> Result<PathBuf> {
    let (path, bytes) = (
        folder.join("model.safetensors"),
        NeuralModel::open_folder(model)?.network.to_safetensors()?,
    );
    ensure!(
        !path.exists(),
        "{} exists, so it is left alone; choose another folder",
        path.display()
    );
    std::fs::create_dir_all(folder)?;
    check_outputs([&path], [])?;
    to_file(&path, |file| Ok(file.write_all(&bytes)?))?;
    Ok(path)
}
