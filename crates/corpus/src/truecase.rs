//! Truecasing: each word gets the case it has in mid-sentence, so that `The` and `the` are one word.

use std::borrow::Cow;

use hashbrown::HashMap;
use rayon::prelude::*;
use tolmach_store::{Array, Budget, Kind, Reader, Stored, Writer};

use crate::case::{Shape, is_unit, is_word};
use crate::chars::{ends_sentence, is_apostrophe};
use crate::hindi::{is_devanagari, normalize_hindi, spelling_key};
use crate::protected::is_protected;
use crate::{Casing, Language, Text, TextError, Vocabulary, WordId};

/// Words in capitals with fewer letters than this are taken for acronyms, unless all around them
/// are in capitals too.
const SHORTEST_EMPHASIS: usize = 4;

/// Knows the usual spelling of each word of a corpus.
#[derive(Clone, Debug)]
pub struct Truecaser {
    language: Language,
    /// The one of `'` and `’` that the corpus prefers inside words.
    apostrophe: char,
    /// Whether the corpus has no capital at all, so that not even an acronym keeps its case.
    all_lower: bool,
    /// Spellings that need no change in mid-sentence.
    forms: Vocabulary,
    /// Each word in lower case and in capitals. Both are needed: `ß` becomes `SS` and stays so.
    keys: Vocabulary,
    /// For each key, its most frequent form.
    usual: Array<WordId>,
}

/// What truecasing needs to know of one spelling.
struct Word<'a> {
    text: Cow<'a, str>,
    shape: Shape,
    letters: usize,
    /// Whether the corpus has this spelling in mid-sentence.
    known: bool,
    /// The usual spelling, if it is another.
    usual: Option<&'a str>,
    usually_lower: bool,
    position: Position,
}

impl<'a> Word<'a> {
    /// One that has no other spelling.
    fn new(text: Cow<'a, str>) -> Word<'a> {
        Word {
            shape: Shape::of(&text),
            letters: text.chars().filter(|c| c.is_alphabetic()).count(),
            known: false,
            usual: None,
            usually_lower: false,
            position: Position::of(&text),
            text,
        }
    }
}

/// What a token means for the sentence around it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Word,
    Number,
    /// `Mr.` or an initial: a name probably follows.
    Abbreviation,
    Stop,
    Other,
}

impl Position {
    fn of(token: &str) -> Position {
        match token {
            _ if ends_sentence(token) => Position::Stop,
            _ if !is_word(token) => Position::Other,
            _ if token.ends_with(char::is_numeric) => Position::Number,
            _ if token.ends_with('.') && token.starts_with(char::is_uppercase) => {
                Position::Abbreviation
            }
            _ => Position::Word,
        }
    }

    /// Whether the next token begins a sentence, given whether this one did.
    fn next_is_initial(self, initial: bool) -> bool {
        self == Position::Stop || (initial && self == Position::Other)
    }
}

fn respell(word: &str, apostrophe: char) -> Cow<'_, str> {
    let other = |c: char| is_apostrophe(c) && c != apostrophe;
    if word.contains(other) && word.contains(char::is_alphanumeric) && !is_protected(word) {
        return word.replace(other, apostrophe.encode_utf8(&mut [0; 4])).into();
    }
    word.into()
}

/// Hindi has no case, but as many ways to type a word.
fn has_variants(word: &str, language: &Language) -> bool {
    language.code() == "hi"
        && word.starts_with(is_devanagari)
        && !word.contains(|c: char| c.is_ascii_alphabetic())
}

impl Truecaser {
    /// Counts the spellings in `text`.
    pub fn train(text: &Text, language: &Language) -> Truecaser {
        Truecaser::train_after(&[], text, language)
    }

    /// As [`train`](Self::train), but the `settled` spellings, the most usual first, prevail.
    pub fn train_after(settled: &[&str], text: &Text, language: &Language) -> Truecaser {
        let mut words: Vec<&str> = text.vocabulary().iter().collect();
        let kinds: Vec<_> =
            words.par_iter().map(|word| (Shape::of(word), Position::of(word))).collect();
        // For each spelling: how often its case was the writer's choice, and how often it occurs.
        let mut counts = vec![[0u64; 2]; words.len()];
        for sentence in text.sentences() {
            let has_lower = sentence.iter().any(|&id| kinds[id as usize].0 == Shape::Lower);
            let mut initial = true;
            for &id in sentence {
                let (shape, position) = kinds[id as usize];
                counts[id as usize][0] +=
                    u64::from(has_lower && !(initial && shape == Shape::Capital));
                counts[id as usize][1] += 1;
                initial = position.next_is_initial(initial);
            }
        }
        // Each outweighs the next by more than the text can add.
        let step = text.word_count() as u64 + 1;
        let mut seen = hashbrown::HashSet::new();
        for (&word, rank) in settled.iter().zip((1..=settled.len() as u64).rev()) {
            if seen.insert(word) {
                words.push(word);
                counts.push([rank * step; 2]);
            }
        }
        Self::from_counts(&words, &counts, language)
    }

    /// The spellings that it leaves as they are, the most usual first.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.forms.iter()
    }

    /// Learns from distinct `words` alone, each with how common it is in mid-sentence.
    pub fn from_frequencies(words: &[&str], frequencies: &[u64], language: &Language) -> Truecaser {
        Self::from_counts(
            words,
            &frequencies.iter().map(|&count| [count; 2]).collect::<Vec<_>>(),
            language,
        )
    }

    fn from_counts(words: &[&str], counts: &[[u64; 2]], language: &Language) -> Truecaser {
        let uses = |mark: char| -> u64 {
            let inside = |word: &str| word.len() > mark.len_utf8() && word.contains(mark);
            words
                .iter()
                .zip(counts)
                .filter(|(word, _)| inside(word))
                .map(|(_, count)| count[1])
                .sum()
        };
        let apostrophe = if uses('’') > uses('\'') { '’' } else { '\'' };

        let mut merged: HashMap<Cow<str>, [u64; 2]> = HashMap::new();
        for (word, count) in words.iter().zip(counts) {
            let (spelling, count) = match Shape::of(word) {
                Shape::Uncased if has_variants(word, language) => {
                    (normalize_hindi(word).into(), [count[1]; 2])
                }
                Shape::Uncased => continue,
                _ => (respell(word, apostrophe), *count),
            };
            let total = merged.entry(spelling).or_default();
            *total = [total[0] + count[0], total[1] + count[1]];
        }
        let mut ranked: Vec<_> = merged.iter().collect();
        // Most frequent first. Among equals, small letters sort after capitals and so win.
        ranked.par_sort_unstable_by(|a, b| (b.1, b.0).cmp(&(a.1, a.0)));
        let cased: Vec<_> = ranked
            .par_iter()
            .map(|(word, _)| match has_variants(word, language) {
                true => [(); 2].map(|()| spelling_key(word).into()),
                false => [language.lowercase(word), language.uppercase(word)],
            })
            .collect();

        let (mut forms, mut keys, mut usual) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = hashbrown::HashSet::new();
        for ((word, count), spellings) in ranked.iter().zip(&cased) {
            let before = keys.len();
            keys.extend(spellings.iter().map(|key| &**key).filter(|&key| seen.insert(key)));
            usual.resize(keys.len(), forms.len() as WordId);
            if count[0] > 0 || keys.len() > before {
                forms.push(&***word);
            }
        }
        let (forms, keys) = (Vocabulary::new(forms), Vocabulary::new(keys));
        Truecaser {
            language: language.clone(),
            apostrophe,
            all_lower: !words.iter().any(|word| word.contains(char::is_uppercase)),
            forms,
            keys,
            usual: usual.into(),
        }
    }

    /// The language whose case rules apply.
    pub fn language(&self) -> &Language {
        &self.language
    }

    /// Whether its text had a word, in any case.
    pub fn knows(&self, word: &str) -> bool {
        self.keys.id(&self.language.lowercase(word)).is_some()
    }

    /// The same words, with the case rules of another language.
    pub fn with_language(self, language: Language) -> Truecaser {
        Truecaser { language, ..self }
    }

    /// Truecases the tokens of a line, and says how the line was cased.
    pub fn apply(&self, tokens: &mut [Cow<'_, str>]) -> Casing {
        let words: Vec<Word> = tokens.iter().map(|token| self.describe(token)).collect();
        let mut spellings = Vec::with_capacity(words.len());
        let casing =
            choose(&words.iter().collect::<Vec<_>>(), self.all_lower, |word| spellings.push(word));
        let changes: Vec<(usize, String)> = (spellings.into_iter().enumerate())
            .filter(|&(i, word)| word != tokens[i])
            .map(|(i, word)| (i, word.to_owned()))
            .collect();
        for (i, word) in changes {
            tokens[i] = word.into();
        }
        casing
    }

    /// Truecases every sentence of `text`.
    pub fn apply_to_text(&self, text: &Text, budget: &Budget) -> Result<Text, TextError> {
        let vocabulary = text.vocabulary();
        let words: Vec<Word> = (0..vocabulary.len() as WordId)
            .into_par_iter()
            .map(|id| self.describe(vocabulary.word(id)))
            .collect();
        Text::collect(text.len(), budget, |i, sentences| {
            let sentence: Vec<&Word> =
                text.sentence(i).iter().map(|&id| &words[id as usize]).collect();
            choose(&sentence, self.all_lower, |word| sentences.push(word));
            sentences.end();
        })
    }

    fn describe<'a>(&'a self, token: &'a str) -> Word<'a> {
        let text = if has_variants(token, &self.language) {
            let usual =
                self.keys.id(&spelling_key(token)).and_then(|key| self.usual.get(key as usize));
            usual
                .map_or_else(|| normalize_hindi(token).into(), |&form| self.forms.word(form).into())
        } else {
            respell(token, self.apostrophe)
        };
        let word = Word::new(text);
        let text = &*word.text;
        let key = match word.shape {
            Shape::Uncased => None,
            Shape::Lower | Shape::Upper => self.keys.id(text),
            Shape::Capital | Shape::Mixed => self.keys.id(&self.language.lowercase(text)),
        };
        let usual =
            key.and_then(|key| self.usual.get(key as usize)).map(|&form| self.forms.word(form));
        let usual = usual.filter(|&usual| usual != text);
        Word {
            known: usual.is_some() && self.forms.id(text).is_some(),
            usual,
            usually_lower: usual.is_some_and(|usual| Shape::of(usual) == Shape::Lower),
            ..word
        }
    }
}

impl Casing {
    /// How a line is cased, and whether it is in capitals or Title Case, so that a capital marks no name.
    /// `is_common` says whether the token at an index is a word that usually has no capital.
    pub fn of(tokens: &[impl AsRef<str>], is_common: impl Fn(usize) -> bool) -> (Casing, bool) {
        let words =
            Vec::from_iter(tokens.iter().map(AsRef::as_ref).enumerate().map(|(at, text)| {
                let word = Word::new(text.into());
                let usually_lower =
                    matches!(word.shape, Shape::Capital | Shape::Upper) && is_common(at);
                Word { usual: usually_lower.then_some(""), usually_lower, ..word }
            }));
        let words = Vec::from_iter(&words);
        let casing = casing(&words);
        (casing, casing == Casing::Upper || is_title(&words))
    }
}

/// Gives `emit` the spelling of each word of a line.
fn choose<'a>(words: &[&'a Word], always: bool, mut emit: impl FnMut(&'a str)) -> Casing {
    let casing = casing(words);
    let title = is_title(words);
    let mut initial = true;
    let mut previous = Position::Other;
    for run in words.chunk_by(|a, b| in_capitals(a) && in_capitals(b)) {
        let shouted =
            casing == Casing::Upper || run.iter().filter(|word| word.usually_lower).count() >= 3;
        for word in run {
            let is_unit = previous == Position::Number && word.letters < SHORTEST_EMPHASIS;
            let change = match word.shape {
                Shape::Uncased => false,
                Shape::Upper | Shape::Capital if shouted => true,
                _ if is_unit && !title => false,
                Shape::Upper => !word.known && word.letters >= SHORTEST_EMPHASIS,
                Shape::Capital => {
                    initial || title || (!word.known && previous != Position::Abbreviation)
                }
                // A lone letter is a symbol, unless it is English "I".
                Shape::Lower | Shape::Mixed => {
                    !word.known && (word.letters > 1 || word.text == "i")
                }
            };
            emit(word.usual.filter(|_| change || always).unwrap_or(&word.text));
            initial = word.position.next_is_initial(initial);
            previous = word.position;
        }
    }
    casing
}

fn in_capitals(word: &Word) -> bool {
    matches!(word.shape, Shape::Upper | Shape::Uncased)
        || (word.shape == Shape::Capital && word.letters == 1)
}

fn casing(words: &[&Word]) -> Casing {
    let all_capitals = words
        .iter()
        .all(|word| in_capitals(word) || word.shape == Shape::Mixed || is_unit(&word.text));
    // A line of nothing but acronyms is not shouted, nor is one in a script without case.
    let raised =
        words.iter().filter(|word| word.shape == Shape::Upper && word.usual.is_some()).count();
    let caseless = words
        .iter()
        .filter(|word| {
            word.shape == Shape::Uncased && word.letters > 0 && !is_protected(&word.text)
        })
        .count();
    if all_capitals && raised > 0 && caseless == 0 {
        return Casing::Upper;
    }
    match words.iter().find(|word| !matches!(word.position, Position::Other | Position::Stop)) {
        Some(first) if first.shape == Shape::Lower => Casing::Lower,
        _ => Casing::Sentence,
    }
}

/// Whether a line is in Title Case, where only short words may have a small first letter.
fn is_title(words: &[&Word]) -> bool {
    let longest_lower = words
        .iter()
        .filter(|word| word.shape == Shape::Lower && !word.text.starts_with(is_apostrophe))
        .map(|word| word.letters)
        .max();
    let raised = words
        .iter()
        .skip(1)
        .filter(|word| word.shape == Shape::Capital && word.usually_lower)
        .count();
    // Names that are also words ("I met Bill and Mark") must not be enough.
    match longest_lower {
        None => {
            raised >= 2
                || (raised == 1
                    && words.iter().filter(|word| word.shape == Shape::Capital).count() >= 3)
        }
        Some(letters) => raised >= 3 && letters <= 4,
    }
}

impl Stored for Truecaser {
    const KIND: Kind = Kind::new("casing", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.language, self.apostrophe, self.all_lower));
        self.forms.write(writer);
        self.keys.write(writer);
        writer.array(&self.usual);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (language, apostrophe, all_lower) = reader.value()?;
        let (forms, keys) = (Vocabulary::read(reader)?, Vocabulary::read(reader)?);
        Ok(Truecaser { language, apostrophe, all_lower, forms, keys, usual: reader.array()? })
    }
}
