//! A rule-based model: a pack, built in or in a folder, and perhaps a language model.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tolmach_corpus::{Casing, Language, Tokenizer};
use tolmach_lm::LanguageModel;
use tolmach_rules::{File, Options, Pack, Sources, Translation, Word};
use tolmach_store::{Stored, write_atomically};

use crate::Error;
use crate::config::{self, Engine, FORMAT};

/// A tenfold probability is worth this much of a rule's cost.
const LM_WEIGHT: f32 = 2.0;
/// What a word is allowed to cost, in powers of ten, so that the shortest reading is not the best.
const WORD_ALLOWANCE: f32 = 2.0;

/// Its `model.toml`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    format: u32,
    engine: Engine,
    from: Language,
    to: Language,
    /// What is built in that the files go on from.
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<String>,
    /// Paths from the folder.
    files: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lm: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lm_weight: Option<f32>,
}

/// All that is needed to translate by rules. Cloning it copies nothing.
#[derive(Clone, Debug)]
pub struct RuleModel {
    /// The rules.
    pub pack: Pack,
    /// A model of the target's tokens, which ranks the readings of a sentence.
    pub lm: Option<LanguageModel>,
    /// How much of a rule's cost a tenfold probability is worth.
    pub lm_weight: f32,
}

impl RuleModel {
    /// Opens the pack in the folder `model`, or else the built-in one of that name. The files of `words`
    /// are read after its own.
    pub fn open(model: impl AsRef<Path>, words: &[PathBuf]) -> Result<RuleModel, Error> {
        let folder = model.as_ref();
        let (mut sources, lm, lm_weight) = match config::built_in(folder) {
            Some(sources) => (sources, None, None),
            None => {
                let config: Config = config::read(folder, Engine::Rules)?;
                let base = config.base.as_deref().map(Sources::base).transpose();
                let mut files =
                    base.map_err(|error| config::invalid(folder, error))?.unwrap_or_default();
                for name in &config.files {
                    files.push(File::read(&folder.join(name))?);
                }
                if config.lm_weight.is_some_and(|weight| !weight.is_finite()) {
                    return Err(config::invalid(folder, "lm_weight must be a number"));
                }
                let lm =
                    config.lm.map(|name| LanguageModel::open(folder.join(name))).transpose()?;
                (Sources { from: config.from, to: config.to, files }, lm, config.lm_weight)
            }
        };
        for path in words {
            sources.files.push(File::read(path)?);
        }
        Ok(RuleModel { pack: Pack::new(sources)?, lm, lm_weight: lm_weight.unwrap_or(LM_WEIGHT) })
    }

    /// Checks every byte of its language model, if it has one. Its text is checked whenever it is opened.
    pub fn verify_tables(model: &Path) -> Result<(), Error> {
        if config::built_in(model).is_none()
            && let Some(name) = config::read::<Config>(model, Engine::Rules)?.lm
        {
            tolmach_store::verify(model.join(name))?;
        }
        Ok(())
    }

    /// Writes the files of the built-in pack `name` as `folder`, which must be free or empty.
    pub fn copy_built_in(name: &str, folder: &Path) -> Result<(), Error> {
        let Sources { from, to, files } =
            Sources::built_in(name).ok_or_else(|| Error::NotBuiltIn(name.to_owned()))?;
        if folder.exists() && folder.read_dir().map_or(true, |mut names| names.next().is_some()) {
            return Err(Error::NotEmpty(folder.to_owned()));
        }
        let names = files.iter().map(|file| file.name.as_str().into()).collect();
        let (base, lm, lm_weight) = Default::default();
        let config = Config {
            format: FORMAT,
            engine: Engine::Rules,
            from,
            to,
            base,
            files: names,
            lm,
            lm_weight,
        };
        let text = toml::to_string_pretty(&config).expect("the settings are plain data");
        // The settings come last, so that half a copy is no model.
        for file in files.into_iter().chain([File { name: config::FILE.into(), text: text.into() }])
        {
            let path = folder.join(&file.name);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| write_atomically(&path, |out| out.write_all(file.text.as_bytes())))
                .map_err(|cause| Error::io(&path, cause))?;
        }
        Ok(())
    }

    /// The readings of a line, the best first, with the language model as their ranker.
    pub fn readings(&self, line: &str, options: Options) -> Vec<Translation> {
        let Some(lm) = &self.lm else { return self.pack.readings(line, &options) };
        let tokenizer = Tokenizer::new(self.pack.to());
        let rank = |words: &[Word]| {
            let tokens = words.iter().flat_map(|word| tokenizer.tokenize(&word.text));
            let mut tokens = Vec::from_iter(tokens.map(|token| token.text));
            let score =
                |tokens: &[_]| lm.score_sentence(tokens.iter().map(AsRef::as_ref)).log10 as f32;
            // Its text may or may not have been truecased.
            let truecased = score(&tokens);
            Casing::Sentence.restore(&mut tokens, self.pack.to(), &[]);
            self.lm_weight * (truecased.max(score(&tokens)) + WORD_ALLOWANCE * tokens.len() as f32)
        };
        self.pack.readings(line, &Options { ranker: Some(&rank), ..options })
    }
}
