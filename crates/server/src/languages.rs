//! Which translator a request is for, and which language a text is in.

use tolmach_corpus::Language;
use tolmach_translator::Translator;

use crate::{App, Refusal};

/// A language is told from so many bytes.
const SAMPLE: usize = 4000;

pub fn name(language: &Language) -> String {
    let known = isolang::Language::from_639_1(language.code())
        .or_else(|| isolang::Language::from_639_3(language.code()));
    known.map_or_else(|| language.to_string(), |own| own.to_name().to_owned())
}

fn detectable(language: &Language) -> Option<whatlang::Lang> {
    // The detector names one language of each of these families.
    whatlang::Lang::from_code(match language.code() {
        "zh" => "cmn",
        "fa" => "pes",
        "no" => "nob",
        code => isolang::Language::from_639_1(code).map_or(code, |own| own.to_639_3()),
    })
}

/// The likeliest of some languages, and how sure that is, from 0 to 100.
pub fn detect<'a>(text: &str, among: &[&'a Language]) -> Option<(&'a Language, f64)> {
    let detector =
        whatlang::Detector::with_allowlist(among.iter().copied().filter_map(detectable).collect());
    let found = detector.detect(&text[..text.floor_char_boundary(SAMPLE)]).and_then(|found| {
        Some((
            *among.iter().find(|own| detectable(own) == Some(found.lang()))?,
            (100.0 * found.confidence()).round(),
        ))
    });
    found.or(Some((among.first()?, 0.0)))
}

impl App {
    /// Each that a translator reads or writes, the sources first.
    pub(crate) fn languages(&self) -> Vec<&Language> {
        let all = Vec::from_iter(
            (0..2).flat_map(|side| self.translators.iter().map(move |own| &own.languages()[side])),
        );
        all.iter()
            .enumerate()
            .filter(|(at, own)| !all[..*at].contains(own))
            .map(|own| *own.1)
            .collect()
    }

    /// The translator for a request, and with the source `auto`, how sure that is of `text`.
    pub(crate) fn choose(
        &self,
        [source, target]: [&str; 2],
        text: &str,
    ) -> Result<(&Translator, Option<f64>), Refusal> {
        let parse = |tag: &str| {
            tag.parse::<Language>().map_err(|_| Refusal::bad(format!("{tag} is not supported")))
        };
        let (to, mut fitting) = (parse(target)?, Vec::from_iter(&self.translators));
        fitting.retain(|own| own.languages()[1].serves(&to));
        let detected = Some(Vec::from_iter(fitting.iter().map(|own| &own.languages()[0])))
            .filter(|_| source == "auto");
        let detected = detected.and_then(|among| detect(text, &among));
        let from = if source == "auto" {
            detected.map(|own| own.0.clone()).unwrap_or_default()
        } else {
            parse(source)?
        };
        fitting.retain(|own| own.languages()[0].serves(&from));
        let best = fitting
            .into_iter()
            .min_by_key(|own| [own.languages()[0] != from, own.languages()[1] != to]);
        Ok((
            best.ok_or_else(|| {
                Refusal::bad(format!(
                    "{target} is not available as a target language from {source}"
                ))
            })?,
            detected.map(|own| own.1),
        ))
    }
}
