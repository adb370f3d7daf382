//! The plural forms of a language, as gettext counts them.

use tolmach_corpus::Language;

const RULES: [(&str, &str); 10] = [
    ("ja ko zh vi th id ms lo km my", "nplurals=1; plural=0;"),
    ("fr pt-BR hi fa", "nplurals=2; plural=(n > 1);"),
    (
        "ru uk be sr hr bs",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    ("cs sk", "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);"),
    (
        "pl",
        "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    ("ro", "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);"),
    (
        "lt",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    ("lv", "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);"),
    ("sl", "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);"),
    (
        "ar",
        "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);",
    ),
];

/// The value of `Plural-Forms`.
pub fn rule(language: &Language) -> &'static str {
    let found = RULES.iter().find(|own| {
        own.0.split(' ').any(|tag| tag == language.code() || tag == language.to_string())
    });
    found.map_or("nplurals=2; plural=(n != 1);", |own| own.1)
}

#[derive(Clone, Copy)]
pub struct Plurals {
    pub forms: usize,
    /// The form for one of something.
    pub singular: usize,
}

impl Plurals {
    pub fn parse(rule: &str) -> Option<Plurals> {
        let rule = rule.replace([' ', '(', ')'], "");
        let forms = rule
            .split_once("nplurals=")?
            .1
            .split(';')
            .next()?
            .parse()
            .ok()
            .filter(|forms| (1..=10).contains(forms))?;
        Some(Plurals { forms, singular: usize::from(rule.contains("n==1?1:")) })
    }

    /// Which of an entry's `ids` a form translates.
    pub fn source<'a>(&self, form: usize, ids: &'a [String]) -> &'a str {
        &ids[if form == self.singular && self.forms > 1 { 0 } else { ids.len() - 1 }]
    }
}
