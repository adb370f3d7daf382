use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tolmach_documents::PairFile;
use tolmach_server::{Server, Settings};
use tolmach_translator::Translator;

use super::memory::Aids;
use crate::progress::say;

/// An option would show the key in the list of processes.
const KEY: &str = "TOLMACH_API_KEY";

#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  tolmach serve fr-en en-tr\n  tolmach serve fr-en --tm manuals.tmx --glossary terms.csv"
)]
pub struct Serve {
    /// The models' folders, or en-tr
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The port, or 0 for any that is free
    #[arg(long, value_name = "N", default_value_t = Settings::default().address.port())]
    port: u16,
    /// The address to listen on. One that other computers can reach needs a key
    #[arg(long, value_name = "IP", default_value_t = Settings::default().address.ip())]
    host: IpAddr,
    /// A file with the key that requests must have [default: the variable TOLMACH_API_KEY, if it is set]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Where the workbench keeps its documents and translations
    #[arg(long, value_name = "FILE", default_value_os_t = Settings::default().database)]
    database: PathBuf,
    #[command(flatten)]
    aids: Aids,
}

impl Serve {
    /// With several pairs of languages, each has the memories that name it.
    fn translators(&self) -> Result<Vec<Translator>> {
        let all = self.models.iter().map(Translator::open_each).collect::<Result<Vec<_>, _>>()?;
        let (all, mut used) = (Vec::from_iter(all.into_iter().flatten()), Vec::new());
        let is_alone = all.len() == 1;
        ensure!(
            is_alone || self.aids.glossary.is_none(),
            "a glossary is for one pair of languages, and the models have {}",
            all.len()
        );
        let prepare = |translator: Translator| {
            let (wanted, mut tm) = (translator.languages().clone().map(Some), Vec::new());
            for path in &self.aids.tm {
                tm.extend(
                    (is_alone || PairFile::of(path).map_or(Ok(false), |file| file.has(&wanted))?)
                        .then(|| path.clone()),
                );
            }
            used.extend(tm.clone());
            Aids { glossary: self.aids.glossary.clone(), tm }.apply(translator)
        };
        let all = all.into_iter().map(prepare).collect::<Result<_>>()?;
        let unused = self.aids.tm.iter().find(|path| !used.contains(path));
        unused.map_or(Ok(all), |path| {
            anyhow::bail!("{} names no pair of languages that a model has", path.display())
        })
    }

    pub fn run(self) -> Result<()> {
        let read = |path: &PathBuf| {
            tolmach_corpus::Lines::read(path).map(|own| own.as_str().to_owned()).context("the key")
        };
        let key = self.key_file.as_ref().map(read).transpose()?.or_else(|| std::env::var(KEY).ok());
        let key = key.map(|own| own.trim().to_owned()).filter(|own| !own.is_empty());
        let settings = Settings {
            address: (self.host, self.port).into(),
            key,
            database: self.database.clone(),
        };
        let server = Server::bind(self.translators()?, settings).map_err(|error| match error {
            tolmach_server::Error::NeedsKey(_) => {
                anyhow::anyhow!("{error}; give one with --key-file or {KEY}")
            }
            _ => error.into(),
        })?;
        say(format_args!("the workbench and the API are at http://{}", server.address()));
        Ok(server.run()?)
    }
}
