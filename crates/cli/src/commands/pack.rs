use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use tolmach_corpus::{display_name, is_blank, normalize};
use tolmach_translator::RuleModel;

use crate::output::{each_line, to_stdout};
use crate::progress::say;

#[derive(Debug, Subcommand)]
#[command(after_help = "Example:\n  tolmach pack copy en-tr --out my-en-tr")]
pub enum Pack {
    /// Write a built-in pack as a folder of text files, to read or to change
    #[command(after_help = "Example:\n  tolmach pack copy en-tr --out my-en-tr")]
    Copy {
        /// The pack
        name: String,
        /// A folder that is free or empty
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print the forms of words of a pack's target language
    #[command(
        after_help = "Example:\n  printf 'kitap\\tN plural dative\\ngelmek\\tV witnessed a1sg\\n' | tolmach pack inflect en-tr"
    )]
    Inflect {
        /// A pack's folder, or en-tr
        pack: PathBuf,
        /// On each line a lemma, a tab, and its category and features. Each clitic follows in the same way
        /// after another tab. The target's features are declared in its files, as in tr/morphology.txt
        #[arg(default_value = "-")]
        file: PathBuf,
    },
}

impl Pack {
    pub fn run(self) -> Result<()> {
        match self {
            Pack::Copy { name, out } => {
                RuleModel::copy_built_in(&name, &out)?;
                say(format_args!("wrote {}", out.display()));
                Ok(())
            }
            Pack::Inflect { pack, file } => {
                let pack = RuleModel::open(pack, &[])?.pack;
                let answer = |index: usize, line: &str| {
                    let line = normalize(line);
                    let mut fields = line.trim().split('\t');
                    let lemma = fields.next().unwrap_or("").trim();
                    let form = match line.trim().contains('\t') || is_blank(&line) {
                        true => pack
                            .inflect(lemma, fields.map(str::split_whitespace))
                            .map_err(Into::into),
                        false => Err(anyhow::anyhow!("expected a lemma, a tab, and its category")),
                    };
                    form.with_context(|| format!("{}, line {}", display_name(&file), index + 1))
                };
                let print = |out: &mut dyn std::io::Write, form: Result<String>| {
                    writeln!(
                        out,
                        "{}",
                        form.map_err(|error| std::io::Error::other(format!("{error:#}")))?
                    )
                };
                to_stdout(|out| each_line(&file, out, answer, print))
            }
        }
    }
}
