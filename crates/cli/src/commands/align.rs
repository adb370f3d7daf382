use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use tolmach_align::{MAX_LENGTH, Method, Settings, Symmetrization, format_links};
use tolmach_corpus::{Bitext, BitextFiles};
use tolmach_pipeline::{Event, describe_iteration};

use crate::output::to_stdout;
use crate::progress::Reporter;

#[derive(Debug, Args)]
pub struct AlignOptions {
    /// The alignment model
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// How the links of the two directions are combined
    #[arg(long, value_enum, value_name = "HOW", default_value_t)]
    symmetrize: Symmetrization,
    /// Iterations of EM for each model
    #[arg(long, value_name = "N", default_value_t = Settings::default().iterations)]
    iterations: usize,
    /// Train each direction on its own, by plain EM
    #[arg(long)]
    no_agreement: bool,
}

impl AlignOptions {
    pub fn settings(&self) -> Settings {
        Settings {
            method: self.method,
            iterations: self.iterations,
            agreement: !self.no_agreement,
            symmetrize: self.symmetrize,
        }
    }
}

#[derive(Debug, Subcommand)]
#[command(after_help = "Example:\n  tolmach align words corpus.fr corpus.en > links.txt")]
pub enum Align {
    /// Link the words of tokenised pairs, and print a line of i-j links for each
    #[command(after_help = "Example:
  tolmach align words corpus.fr corpus.en > links.txt
  tolmach align words corpus.fr-en --symmetrize intersection")]
    Words {
        /// The source side, or one file with a tab or ||| between the sides
        #[arg(value_name = "SRC", default_value = "-")]
        source: PathBuf,
        /// The target side
        #[arg(value_name = "TGT")]
        target: Option<PathBuf>,
        #[command(flatten)]
        options: AlignOptions,
    },
}

impl Align {
    pub fn run(self) -> Result<()> {
        let Align::Words { source, target, options } = self;
        let files = BitextFiles { source, target };
        let bitext = {
            let lines = files.read()?;
            let [source, target] = lines.sides();
            Bitext::from_tokens(&source, &target)?
        };
        let unfit = |pair: &usize| {
            bitext.lengths(*pair).iter().any(|length| !(1..=MAX_LENGTH).contains(length))
        };
        let unfit: Vec<usize> = (0..bitext.len()).filter(unfit).collect();
        let why = format!("an empty side or more than {MAX_LENGTH} tokens");
        ensure!(unfit.len() < bitext.len(), "{files}: every pair has {why}");

        let reporter = Reporter::started("align");
        if let Some(first) = unfit.first() {
            reporter.show(Event::Note(&format!(
                "pairs with {why} get no links: {} in all, the first on line {}",
                unfit.len(),
                first + 1
            )));
        }
        let alignment = tolmach_align::align(&bitext, &options.settings(), |iteration| {
            reporter.show(Event::Advanced {
                done: iteration.done,
                total: iteration.total,
                detail: &describe_iteration(&iteration),
            });
        })?;
        drop(reporter);
        to_stdout(|out| {
            Ok((0..alignment.len())
                .try_for_each(|pair| writeln!(out, "{}", format_links(alignment.links(pair))))?)
        })
    }
}
