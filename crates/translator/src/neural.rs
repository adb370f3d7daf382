//! A neural model's folder, and a line's way through it: tokenise, truecase, search, recase, detokenise.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tolmach_corpus::{
    Casing, Detokenizer, Language, Term, Token, Tokenizer, Truecaser, join_terms, search_pieces,
    sentence_pieces, split_tokens, touching,
};
use tolmach_decode::Features;
use tolmach_neural::{Direction, Hypothesis, Search};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::config::{self, Engine, FORMAT};
use crate::folder::{self, table_name};
use crate::{Attention, Detail, Error, Input, NeuralExplanation, Reasons, Translation};

/// A sentence with more tokens than this is translated in pieces.
const LONGEST_SENTENCE: usize = 60;
/// A word that the network copies.
const SLOT: &str = "{}";
/// So many sentences are searched together.
pub(crate) const BATCH: usize = 8;

/// Its `model.toml`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    format: u32,
    engine: Engine,
    /// The path of its table from the folder.
    network: String,
    #[serde(default)]
    search: Search,
}

/// All that is needed to translate with a network. Cloning it copies no weights.
#[derive(Clone, Debug)]
pub struct NeuralModel {
    /// The network and its subwords.
    pub network: tolmach_neural::Model,
    /// The usual case of the words of each of its languages.
    pub casing: Vec<Truecaser>,
    /// How it searches.
    pub search: Search,
}

/// The settings of the search are no part of the table.
impl Stored for NeuralModel {
    const KIND: Kind = Kind::new("neural", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.network.write(writer);
        self.casing.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let model = NeuralModel {
            network: Stored::read(reader)?,
            casing: Stored::read(reader)?,
            search: Search::default(),
        };
        let fits = model.casing.len() == model.network.languages().len();
        fits.then_some(model).ok_or_else(|| reader.damaged("its languages do not agree"))
    }
}

impl NeuralModel {
    /// Maps the model in `folder`.
    pub fn open_folder(folder: impl AsRef<Path>) -> Result<NeuralModel, Error> {
        let Config { network, search, .. } = config::read(folder.as_ref(), Engine::Neural)?;
        Ok(NeuralModel { search, ..NeuralModel::open(folder.as_ref().join(network))? })
    }

    pub(crate) fn table_path(folder: &Path) -> Result<std::path::PathBuf, Error> {
        Ok(folder.join(config::read::<Config>(folder, Engine::Neural)?.network))
    }

    /// Writes the model as `folder`, which must be free, empty or a trained model.
    pub fn save_folder(&self, folder: &Path) -> Result<(), Error> {
        let table = self.table();
        let network = table_name("neural", &table);
        let config = Config {
            format: FORMAT,
            engine: Engine::Neural,
            network: network.clone(),
            search: self.search,
        };
        let text = toml::to_string(&config).expect("the settings are plain data");
        folder::save(folder, &[(network, table)], &text, &[])
    }

    /// The languages that it can read (0) or write (1), as indices.
    pub fn side(&self, side: usize) -> Vec<usize> {
        let has = |language: &usize| {
            self.network.directions().iter().any(|own| [own.from, own.to][side] == *language)
        };
        (0..self.casing.len()).filter(has).collect()
    }

    /// Those of one side that `wanted` allows. `pt-BR` serves `pt`, and the other way round, unless it has both.
    fn find(&self, side: usize, wanted: Option<&Language>) -> Result<Vec<usize>, Error> {
        let (all, languages) = (self.side(side), self.network.languages());
        let Some(wanted) = wanted else { return Ok(all) };
        let same = all.iter().find(|&&own| languages[own] == *wanted);
        let found =
            same.or_else(|| all.iter().find(|&&own| languages[own].code() == wanted.code()));
        found.map(|&own| vec![own]).ok_or_else(|| Error::NoSuchLanguage {
            way: ["from", "to"][side],
            wanted: wanted.clone(),
            known: self.names(&all),
        })
    }

    /// Some of its languages, between commas.
    pub fn names(&self, languages: &[usize]) -> String {
        Vec::from_iter(languages.iter().map(|&own| self.network.languages()[own].to_string()))
            .join(", ")
    }
}

/// Translates with a network into one language.
#[derive(Clone, Debug)]
pub struct NeuralTranslator {
    pub(crate) model: NeuralModel,
    pub(crate) input: Input,
    /// Each line is taken to be in the likeliest of these.
    sources: Vec<usize>,
    to: usize,
    tokenizers: Vec<Tokenizer>,
    detokenizer: Detokenizer,
}

/// A line that is ready to be searched.
struct Source<'a> {
    language: usize,
    tokens: Vec<Token<'a>>,
    words: Vec<Cow<'a, str>>,
    casing: Casing,
    /// The index of each token that is a term, and its translation.
    terms: Vec<(usize, &'a str)>,
}

fn as_strs<'a>(words: &'a [Cow<str>]) -> Vec<&'a str> {
    words.iter().map(|word| &**word).collect()
}

/// A translation of some pieces of a line: the tokens and the hypothesis of each.
type Joined<'a> = Vec<(Range<usize>, &'a Hypothesis)>;

fn score(joined: &Joined) -> f32 {
    joined.iter().map(|(_, own)| own.score()).sum()
}

impl NeuralTranslator {
    /// A model with several targets needs `to`. Without `from`, one with several sources tells them apart line by line.
    pub fn new(
        model: NeuralModel,
        input: Input,
        from: Option<&Language>,
        to: Option<&Language>,
    ) -> Result<Self, Error> {
        let (mut sources, targets) = (model.find(0, from)?, model.find(1, to)?);
        let [to] = targets[..] else { return Err(Error::WhichTarget(model.names(&targets))) };
        if sources.len() > 1 {
            sources.retain(|&own| own != to);
        }
        let languages = model.network.languages();
        let (tokenizers, detokenizer) =
            (languages.iter().map(Tokenizer::new).collect(), Detokenizer::new(&languages[to]));
        Ok(NeuralTranslator { model, input, sources, to, tokenizers, detokenizer })
    }

    fn prepare_as<'a>(&self, line: &'a str, language: usize, terms: &[Term<'a>]) -> Source<'a> {
        let is_raw = self.input == Input::Raw;
        let mut tokens: Vec<Token> = if is_raw {
            self.tokenizers[language].tokenize(line)
        } else {
            split_tokens(line).collect()
        };
        let terms = join_terms(&mut tokens, terms);
        let mut words = Vec::from_iter(tokens.iter().map(|token| token.text.clone()));
        let casing =
            if is_raw { self.model.casing[language].apply(&mut words) } else { Casing::Lower };
        Source { language, tokens, words, casing, terms }
    }

    fn prepare<'a>(&self, line: &'a str, terms: &[Term<'a>]) -> Source<'a> {
        let mut language = self.sources[0];
        if self.sources.len() > 1 {
            let words = Vec::from_iter(
                self.tokenizers[language].tokenize(line).into_iter().map(|token| token.text),
            );
            let small = Vec::from_iter(
                words.iter().map(|word| self.model.casing[language].language().lowercase(word)),
            );
            let is_shouted = !line.contains(char::is_lowercase);
            let words = as_strs(if is_shouted { &small } else { &words });
            language = self.model.network.identify(&words, &self.sources).unwrap_or(language);
        }
        self.prepare_as(line, language, terms)
    }

    /// Terms, and names that the corpus lacks, come through as placeholders do. A small network garbles such names.
    fn with_slots<'a>(&self, line: &'a str, terms: &[Term<'a>]) -> Source<'a> {
        let mut source = self.prepare(line, terms);
        let casing = &self.model.casing[source.language];
        let has_names = self.input == Input::Raw
            && source.casing != Casing::Upper
            && casing.language().code() != "de";
        let is_name = |word: &&mut Cow<str>| {
            has_names
                && word.starts_with(char::is_uppercase)
                && !word.contains('-')
                && !casing.knows(word)
        };
        source.words.iter_mut().skip(1).filter(is_name).for_each(|word| *word = SLOT.into());
        source.terms.iter().for_each(|&(at, _)| source.words[at] = SLOT.into());
        source
    }

    /// Its target, and its source unless it has several.
    pub(crate) fn languages(&self) -> [Language; 2] {
        let own = |index: usize| self.model.casing[index].language().clone();
        [if let [from] = self.sources[..] { own(from) } else { Language::default() }, own(self.to)]
    }

    /// The words of a line as the network is given them: of the source, or else of the target.
    pub fn words(&self, line: &str, is_source: bool) -> Vec<String> {
        let own = if is_source {
            self.with_slots(line, &[])
        } else {
            self.prepare_as(line, self.to, &[])
        };
        own.words.into_iter().map(Cow::into_owned).collect()
    }

    /// The log probability of each translation of a line, and its length in subwords. None if the line is too long.
    pub(crate) fn rescore(&self, line: &str, translations: &[String]) -> Option<Vec<(f32, usize)>> {
        let source =
            Some(self.prepare(line, &[])).filter(|own| own.words.len() <= 2 * LONGEST_SENTENCE)?;
        let targets =
            Vec::from_iter(translations.iter().map(|text| self.prepare_as(text, self.to, &[])));
        let (direction, words) =
            (Direction { from: source.language, to: self.to }, as_strs(&source.words));
        let targets = Vec::from_iter(targets.iter().map(|own| as_strs(&own.words)));
        Some(self.model.network.rescore(&words, &targets, direction, self.model.search.precision))
    }

    /// The best translations of each line, at most `most` of each.
    pub(crate) fn translate(
        &self,
        lines: &[&str],
        terms: &[Vec<Term>],
        most: usize,
        detail: Detail,
    ) -> Vec<Vec<Translation>> {
        let sources = Vec::from_iter(
            lines.iter().zip(terms).map(|(line, terms)| self.with_slots(line, terms)),
        );
        let pieces = Vec::from_iter(
            sources.iter().map(|source| sentence_pieces(&source.tokens, LONGEST_SENTENCE)),
        );
        let all = sources
            .iter()
            .zip(&pieces)
            .flat_map(|(source, own)| own.iter().map(move |piece| (source, piece)));
        let all = Vec::from_iter(
            all.map(|(source, piece)| (source.language, as_strs(&source.words[piece.clone()]))),
        );
        let search = Search {
            beam: self.model.search.beam.max(most),
            attention: detail != Detail::Scores,
            ..self.model.search
        };
        let mut found = Vec::with_capacity(all.len());
        for batch in all.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.chunks(BATCH)) {
            let words = Vec::from_iter(batch.iter().map(|(_, words)| &words[..]));
            found.extend(self.model.network.translate(
                &words,
                Direction { from: batch[0].0, to: self.to },
                &search,
            ));
        }
        let mut rest = &found[..];
        let of_line = |((line, source), pieces): ((&&str, &Source), &Vec<Range<usize>>)| {
            let own = rest.split_off(..pieces.len()).unwrap_or_default();
            let of_piece = |piece: Range<usize>| {
                let hypotheses = own[pieces.partition_point(|other| other.start < piece.start)]
                    .iter()
                    .take(most);
                hypotheses.map(|hypothesis| vec![(piece.clone(), hypothesis)]).collect()
            };
            let mut joined: Vec<Joined> =
                search_pieces(pieces, most, &of_piece, score, |a, b, _| [&a[..], b].concat());
            joined.resize(joined.len().max(1), Vec::new());
            joined.iter().map(|own| self.write(line, source, own, detail)).collect()
        };
        lines.iter().zip(&sources).zip(&pieces).map(of_line).collect()
    }

    fn write(&self, line: &str, source: &Source, joined: &Joined, detail: Detail) -> Translation {
        let (mut words, mut repeats, mut placed) = (Vec::<Cow<str>>::new(), Vec::new(), Vec::new());
        let term = |at: usize| {
            Some(source.terms[source.terms.binary_search_by_key(&at, |own| own.0).ok()?].1)
        };
        for (piece, hypothesis) in joined {
            for (word, copied) in hypothesis.words.iter().zip(&hypothesis.copied) {
                let copied = copied.map(|at| piece.start + at);
                repeats.push(copied.filter(|&at| term(at).is_none()));
                words.push(copied.map_or(word.into(), |at| {
                    term(at).map_or(source.tokens[at].text.clone(), Cow::from)
                }));
            }
        }
        let text = if self.input == Input::Raw {
            source.casing.restore(
                &mut words,
                self.model.casing[self.to].language(),
                &source.tokens,
            );
            for (word, at) in words.iter_mut().zip(&repeats) {
                at.iter().for_each(|&at| word.clone_from(&source.tokens[at].text));
            }
            let touches =
                |at: usize| touching(&source.tokens, repeats[at.checked_sub(1)?], repeats[at]);
            self.detokenizer.detokenize_with(&words, touches, |bytes| placed.push(bytes))
        } else {
            words.iter().fold(0, |start, word| placed.push_mut(start..start + word.len()).end + 1);
            words.join(" ")
        };
        let rows = joined
            .iter()
            .flat_map(|(piece, own)| own.attention.iter().map(|row| (piece.start, row)));
        let link = |((start, row), bytes): ((usize, &Vec<f32>), Range<usize>)| {
            let strongest = (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b]))?;
            Some([source.tokens[start + strongest].span.clone(), bytes])
        };
        let links = Vec::from_iter(rows.zip(placed).filter_map(link));
        let total =
            |value: fn(&Hypothesis) -> f32| [joined.iter().map(|(_, own)| value(own)).sum::<f32>()];
        let values = [total(|own| own.log_probability), total(|own| own.length as f32)];
        let (features, score) = (
            Features::new([("log_probability", &values[0][..]), ("subwords", &values[1])]),
            score(joined),
        );
        let reasons = (detail >= Detail::Reasons).then(|| {
            let mut words = words.iter().map(|word| word.to_string());
            let attention = |(piece, own): &(Range<usize>, &Hypothesis)| Attention {
                source_tokens: source.tokens[piece.clone()]
                    .iter()
                    .map(|token| token.text.to_string())
                    .collect(),
                target_tokens: words.by_ref().take(own.words.len()).collect(),
                attention: own.attention.clone(),
            };
            Reasons::Neural(NeuralExplanation {
                source: line.to_owned(),
                translation: text.clone(),
                score,
                features: features.clone(),
                from: self.model.casing[source.language].language().clone(),
                sentences: joined.iter().map(attention).collect(),
            })
        });
        Translation { text, score, features, reasons, phrases: Translation::joined(&links), links }
    }
}
