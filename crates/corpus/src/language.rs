//! Language tags, and the little that tokenising needs to know about each language.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use icu_locale_core::LanguageIdentifier;
use serde::{Deserialize, Serialize};

/// A BCP 47 tag such as `fr` or `pt-BR`. The default, `und`, gets rules that suit most languages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Language(pub(crate) LanguageIdentifier);

/// A string that is not a language tag.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a language code; expected one such as `en`, `fr` or `pt-BR`")]
pub struct UnknownLanguage(String);

/// ISO 639-1. File names are searched for these alone, since `txt` and `src` look like tags too.
const TWO_LETTER_CODES: &str = "aa ab af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce \
    ch co cr cs cu cv cy da de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv \
    ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr \
    ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn \
    no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so \
    sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh \
    yi yo za zh zu";

/// The ISO 639-3 codes of the languages that have rules of their own.
const THREE_LETTER_CODES: [(&str, &str); 16] = [
    ("aze", "az"),
    ("cat", "ca"),
    ("ces", "cs"),
    ("deu", "de"),
    ("ell", "el"),
    ("eng", "en"),
    ("fra", "fr"),
    ("hin", "hi"),
    ("ita", "it"),
    ("jpn", "ja"),
    ("nld", "nl"),
    ("por", "pt"),
    ("rus", "ru"),
    ("spa", "es"),
    ("tur", "tr"),
    ("zho", "zh"),
];

/// The English names that titles are searched for, each with its code.
const NAMES: &str = "arabic:ar bengali:bn chinese:zh czech:cs dutch:nl english:en french:fr german:de greek:el \
    hindi:hi hungarian:hu italian:it japanese:ja korean:ko marathi:mr persian:fa polish:pl portuguese:pt \
    romanian:ro russian:ru spanish:es swedish:sv tamil:ta telugu:te turkish:tr ukrainian:uk urdu:ur";

impl Language {
    /// The language that a name such as `train.fr.gz` or `train_fr.txt` gives.
    pub fn of_file(path: &Path) -> Option<Language> {
        let mut found = Self::of_sides(path);
        // The name of one side that has two codes, as `train.pt-br` does, ends in a region.
        if let [first, second] = &found[..] {
            let tag = format!("{first}-{second}");
            if path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .split('.')
                .any(|part| part.eq_ignore_ascii_case(&tag))
            {
                return tag.parse().ok();
            }
        }
        found.pop()
    }

    /// The languages that a name such as `corpus.fr-en.tsv` gives, in order.
    pub fn of_sides(path: &Path) -> Vec<Language> {
        let known = |tag: &str| {
            let language: Language = tag.parse().ok()?;
            listed(TWO_LETTER_CODES, language.code()).then_some(language)
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        for part in name.rsplit('.') {
            let has_region = part.len() == 5 && part.ends_with(char::is_uppercase);
            if let Some(language) =
                known(part).filter(|_| has_region && part.starts_with(char::is_lowercase))
            {
                return vec![language];
            }
            let mut found: Vec<_> = part.rsplit(['-', '_']).take(2).map_while(known).collect();
            if !found.is_empty() {
                found.reverse();
                return found;
            }
        }
        Vec::new()
    }

    /// The tag without its region or script.
    pub fn code(&self) -> &str {
        self.0.language.as_str()
    }

    /// The language that the title of a column names, as `fr`, `pt_BR` and `French` do.
    pub fn of_title(title: &str) -> Option<Language> {
        let title = title.trim().replace('_', "-");
        let named = NAMES
            .split_whitespace()
            .filter_map(|own| own.split_once(':'))
            .find(|own| own.0.eq_ignore_ascii_case(&title));
        let language: Language = named.map_or(&*title, |own| own.1).parse().ok()?;
        (listed(TWO_LETTER_CODES, language.code()) && language.0.variants.is_empty())
            .then_some(language)
    }

    /// Whether text in it will do where `wanted` is: `pt-BR` serves `pt` and `pt` serves `pt-BR`, but `pt-PT` does not.
    pub fn serves(&self, wanted: &Language) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        self.code() == wanted.code()
            && agree(self.0.script, wanted.0.script)
            && agree(self.0.region, wanted.0.region)
    }

    /// Whether it is usually written from right to left.
    pub fn is_right_to_left(&self) -> bool {
        listed("ar ckb dv fa he ps sd ug ur yi", self.code())
    }

    /// Whether the language is written without spaces between words.
    pub fn is_unspaced(&self) -> bool {
        matches!(self.code(), "zh" | "yue" | "ja" | "th" | "lo" | "km" | "my")
    }

    pub(crate) fn conventions(&self) -> Conventions {
        let plain = Conventions::default();
        match self.code() {
            "en" => Conventions {
                abbreviations: "mr mrs ms dr prof st jr sr vs etc inc ltd corp co gen gov sen rep \
                    rev lt col sgt capt mt approx dept ave blvd jan feb aug sept oct nov dec cf",
                suffixes: Suffixes::Listed("s t re ve ll d m"),
                ..plain
            },
            "fr" => Conventions {
                abbreviations: "mme mmes mlle dr pr st ste etc cf av bd env pp chap janv févr oct \
                    nov déc",
                elisions: "c ç d j l m n s t qu jusqu lorsqu puisqu quoiqu",
                clitics: "t-il t-elle t-on je tu il elle on nous vous ils elles ce moi toi lui \
                    leur le la les y en",
                spaced_punctuation: true,
                spaced_percent: true,
                ..plain
            },
            "de" => Conventions {
                abbreviations: "dr prof hr fr nr str bzw ca usw etc vgl ggf evtl inkl mio mrd abs st",
                suffixes: Suffixes::Listed("s"),
                ordinal_dot: true,
                spaced_percent: true,
                ..plain
            },
            "it" => Conventions {
                abbreviations: "sig dott prof ing avv ecc pag",
                elisions: "l un d c s m t v n dell all nell sull dall coll quest quell anch com \
                    dov cos senz tutt sant",
                ..plain
            },
            "ca" => {
                Conventions { abbreviations: "sr sra dr etc", elisions: "l d s m n t", ..plain }
            }
            "es" | "pt" => {
                Conventions { abbreviations: "sr sra srta dr dra ud uds etc pág", ..plain }
            }
            "nl" => Conventions { abbreviations: "dhr mevr dr prof enz bijv blz nr", ..plain },
            "cs" => {
                Conventions { abbreviations: "např atd tzv tj str", ordinal_dot: true, ..plain }
            }
            "ru" => Conventions {
                abbreviations: "г гг ул стр руб тыс др см", ..plain
            },
            "tr" | "az" => Conventions {
                abbreviations: "dr prof doç sn vb vs bkz cad",
                suffixes: Suffixes::Any,
                ordinal_dot: true,
                leading_percent: true,
                ..plain
            },
            "zh" | "yue" | "ja" => Conventions { never_spaced: true, ..plain },
            _ => plain,
        }
    }
}

/// How a language writes. The lists are lower-case words between spaces.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conventions {
    /// Words that keep a following full stop.
    pub abbreviations: &'static str,
    /// Words that end in an apostrophe and lean on the next: `l'`.
    pub elisions: &'static str,
    /// Endings after an apostrophe: `'s`.
    pub suffixes: Suffixes,
    /// Pronouns after a hyphen: `-vous`.
    pub clitics: &'static str,
    /// `3.` is an ordinal.
    pub ordinal_dot: bool,
    /// A space stands before `? ! : ;` and inside guillemets.
    pub spaced_punctuation: bool,
    /// `50 %`.
    pub spaced_percent: bool,
    /// `%50`.
    pub leading_percent: bool,
    /// Not even digits and Latin words have a space between them and the language's own script.
    pub never_spaced: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Suffixes {
    #[default]
    None,
    Listed(&'static str),
    Any,
}

/// Whether `word`, in any case, is in a list of [`Conventions`].
pub(crate) fn listed(list: &str, word: &str) -> bool {
    if word.len() > list.len() {
        return false;
    }
    if word.is_ascii() {
        return !word.is_empty()
            && list
                .as_bytes()
                .split(|&byte| byte == b' ')
                .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()));
    }
    let word = word.to_lowercase();
    list.split(' ').any(|entry| entry == word)
}

impl Default for Language {
    fn default() -> Self {
        Language(LanguageIdentifier::UNKNOWN)
    }
}

impl FromStr for Language {
    type Err = UnknownLanguage;

    fn from_str(tag: &str) -> Result<Self, UnknownLanguage> {
        let short = THREE_LETTER_CODES.iter().find(|(long, _)| long.eq_ignore_ascii_case(tag));
        let normal = short.map_or(tag, |(_, short)| short).replace('_', "-");
        normal.parse().map(Language).map_err(|_| UnknownLanguage(tag.to_owned()))
    }
}

impl TryFrom<String> for Language {
    type Error = UnknownLanguage;

    fn try_from(tag: String) -> Result<Self, UnknownLanguage> {
        tag.parse()
    }
}

impl From<Language> for String {
    fn from(language: Language) -> String {
        language.to_string()
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
