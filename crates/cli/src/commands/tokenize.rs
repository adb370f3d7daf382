use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tolmach_corpus::{Casing, Detokenizer, Language, Tokenizer, escape, unescape};
use tolmach_translator::Model;

use crate::output::map_lines;

#[derive(Debug, Args)]
struct TextFile {
    /// The text
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The text's language [default: from the file's name, or else general rules]
    #[arg(long, short, value_name = "LANG", alias = "language")]
    lang: Option<Language>,
}

impl TextFile {
    fn language(&self) -> Language {
        self.lang.clone().or_else(|| Language::of_file(&self.file)).unwrap_or_default()
    }
}

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  echo \"Où est l'hôtel?\" | tolmach tokenize --lang fr")]
pub struct Tokenize {
    #[command(flatten)]
    text: TextFile,
    /// Give source text exactly as this model sees it: tokenised and truecased
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["lang", "lowercase"])]
    truecase: Option<PathBuf>,
    /// Put every token in lower case
    #[arg(long)]
    lowercase: bool,
    /// Write & | < > ' " [ ] as entities, as Moses expects
    #[arg(long)]
    escape: bool,
}

impl Tokenize {
    pub fn run(self) -> Result<()> {
        let model = self.truecase.as_ref().map(Model::open).transpose()?;
        let language =
            model.as_ref().map_or_else(|| self.text.language(), |model| model.from().clone());
        let escaped = self.escape || model.as_ref().is_some_and(|model| model.escaped);
        let tokenizer = model.as_ref().map_or_else(|| Tokenizer::new(&language), Model::tokenizer);
        map_lines(&self.text.file, |line| {
            let mut words: Vec<Cow<str>> =
                tokenizer.tokenize(line).into_iter().map(|token| token.text).collect();
            if let Some(model) = &model {
                model.casing.apply(&mut words);
            }
            let tokens = words.join(" ");
            let tokens =
                if self.lowercase { language.lowercase(&tokens) } else { tokens.as_str().into() };
            if escaped { escape(&tokens).into_owned() } else { tokens.into_owned() }
        })
    }
}

#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  echo \"where 's the hotel ?\" | tolmach detokenize --lang en --capitalize"
)]
pub struct Detokenize {
    #[command(flatten)]
    text: TextFile,
    /// Begin each sentence with a capital, which undoes truecasing
    #[arg(long)]
    capitalize: bool,
    /// Turn the entities that Moses writes back into & | < > ' " [ ]
    #[arg(long)]
    unescape: bool,
}

impl Detokenize {
    pub fn run(self) -> Result<()> {
        let language = self.text.language();
        let detokenizer = Detokenizer::new(&language);
        map_lines(&self.text.file, |line| {
            let mut words: Vec<Cow<str>> = line
                .split_ascii_whitespace()
                .map(|word| if self.unescape { unescape(word) } else { word.into() })
                .collect();
            if self.capitalize {
                Casing::Sentence.restore(&mut words, &language, &[]);
            }
            detokenizer.detokenize(&words)
        })
    }
}
