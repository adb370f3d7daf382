use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tolmach_corpus::{Escaping, Language};
use tolmach_pipeline::Event;
use tolmach_translator::moses;

use super::lm::Compact;
use crate::progress::{Reporter, say};

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tolmach import moses.ini --from de --to en --out de-en")]
pub struct Import {
    /// A moses.ini whose tables are text, plain or compressed. Their paths start from its folder
    ini: PathBuf,
    /// The model's folder. An earlier model there is replaced
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The source language, for tokenising raw text
    #[arg(long, value_name = "LANG")]
    from: Option<Language>,
    /// The target language, for detokenising
    #[arg(long, value_name = "LANG")]
    to: Option<Language>,
    #[command(flatten)]
    compact: Compact,
}

impl Import {
    pub fn run(self) -> Result<()> {
        tolmach_translator::check_replaceable(&self.out)?;
        let reporter = Reporter::started("import");
        let languages = [self.from, self.to];
        let unnamed = languages.contains(&None);
        let reading = |path: &std::path::Path| {
            reporter.show(Event::Advanced {
                done: 0,
                total: 0,
                detail: &format!("reading {}", path.display()),
            })
        };
        let (mut model, notes) =
            moses::import(&self.ini, languages.map(Option::unwrap_or_default), reading)?;
        model.tables.lms = model.tables.lms.into_iter().map(|lm| self.compact.apply(lm)).collect();
        model.save(&self.out)?;
        drop(reporter);
        notes.iter().for_each(|note| say(format_args!("note: {note}")));
        if unnamed {
            say(
                "note: without --from and --to, raw text is split and joined by general rules; set `from` and `to` in model.toml",
            );
        }
        say(format_args!("imported {}", self.out.display()));
        Ok(())
    }
}

#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  tolmach export fr-en --out for-moses && cd for-moses && moses2 -f moses.ini"
)]
pub struct Export {
    /// The model's folder
    model: PathBuf,
    /// The folder for moses.ini and the text tables, or for model.safetensors
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Export {
    pub fn run(self) -> Result<()> {
        #[cfg(feature = "neural")]
        if tolmach_translator::AnyModel::engine(&self.model)? == tolmach_translator::Engine::Neural
        {
            tolmach_translator::Model::verify(&self.model)?;
            say(format_args!(
                "exported {}",
                super::neural::export(&self.model, &self.out)?.display()
            ));
            return Ok(());
        }
        let model = super::inspect::open_verified(&self.model)?;
        let reporter = Reporter::started("export");
        let escaping = moses::export(&model, &self.out)?;
        drop(reporter);
        for (name, _) in model.parts.features() {
            say(format_args!("note: Moses has nothing like the part `{name}`, so it is left out"));
        }
        if escaping == Escaping::All {
            say(format_args!(
                "note: words are escaped as Moses expects; `tolmach tokenize --truecase {} --escape` prepares its input",
                self.model.display()
            ));
        }
        say(format_args!("exported {}", self.out.join("moses.ini").display()));
        Ok(())
    }
}
