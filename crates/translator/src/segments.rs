//! Segments and documents: exact matches first, and markup that follows its words.

use std::borrow::Cow;

use rayon::prelude::*;
use tolmach_corpus::{Language, Token, Tokenizer};
use tolmach_decode::NBest;
use tolmach_documents::{Document, Lifted, Link, Status, Target, marks};

use crate::{Detail, Error, Input, Learnt, Translation, Translator, placeholders};

/// Two words are taken for forms of one if they begin with so many of the same characters.
const STEM: usize = 4;

impl Translator {
    /// The best translations of each line. Each has the line's placeholders once.
    pub(crate) fn with_placeholders(
        &self,
        lines: &[&str],
        wanted: NBest,
        detail: Detail,
        learnt: Option<&Learnt>,
    ) -> Vec<Vec<Translation>> {
        let from = &self.tokenizers[0];
        let spans = Vec::from_iter(lines.iter().map(|line| placeholders::find(line, from)));
        let hide = |(&line, spans): (&'_ &str, &Vec<std::ops::Range<usize>>)| {
            let mut own = line.to_owned();
            for span in spans.iter().filter(|&span| self.stumbles_over(&line[span.clone()])) {
                own.replace_range(span.clone(), &" ".repeat(span.len()));
            }
            own
        };
        let hidden = Vec::from_iter(lines.iter().zip(&spans).map(hide));
        let detail = if spans.iter().all(Vec::is_empty) { detail } else { Detail::Links };
        let mut found = self.guided(
            lines,
            &Vec::from_iter(hidden.iter().map(String::as_str)),
            wanted,
            detail,
            learnt,
        );
        for ((line, spans), own) in lines.iter().zip(&spans).zip(&mut found) {
            // A person's translation may number its placeholders, and lacks only the marks.
            let is_exact = self.exact(line, learnt).is_some();
            for (rank, own) in own.iter_mut().enumerate() {
                own.keep_placeholders(line, spans, &self.tokenizers, |text| {
                    !is_exact || rank > 0 || marks::find(text).next().is_some()
                });
            }
        }
        found
    }

    /// The translation of each segment with its [marks](tolmach_documents::marks), on this thread.
    pub fn translate_segments(&self, segments: &[&str]) -> Vec<String> {
        let lifted = Vec::from_iter(segments.iter().map(|segment| Lifted::new(segment)));
        let detail =
            if lifted.iter().any(Lifted::has_marks) { Detail::Links } else { Detail::Scores };
        let found = self.with_placeholders(
            &Vec::from_iter(lifted.iter().map(|own| &*own.text)),
            NBest::ONE,
            detail,
            None,
        );
        lifted
            .iter()
            .zip(found)
            .map(|(own, found)| own.restore(&found[0].text, &found[0].links))
            .collect()
    }

    /// The best translation of each line, on this thread. In raw text, tags follow their words.
    pub fn translate_lines(&self, lines: &[&str]) -> Vec<String> {
        let best =
            |found: Vec<Vec<Translation>>| found.into_iter().map(|mut own| own.swap_remove(0).text);
        if self.input != Input::Raw {
            return best(self.batch(lines, NBest::ONE, Detail::Scores)).collect();
        }
        let is_plain = |line: &str| {
            !line.contains('<') || self.memory.as_ref().is_some_and(|own| own.exact(line).is_some())
        };
        let plain = Vec::from_iter(lines.iter().copied().filter(|line| is_plain(line)));
        let mut found = best(self.with_placeholders(&plain, NBest::ONE, Detail::Scores, None));
        let tagged = |line: &str| {
            let document = Document::of_line(line, &self.languages);
            let sources = Vec::from_iter(document.segments().iter().map(|own| &*own.source));
            let targets = Vec::from_iter(
                self.translate_segments(&sources)
                    .into_iter()
                    .map(|own| Some(Target::unreviewed(own))),
            );
            String::from_utf8(document.write(&targets).ok()?).ok()
        };
        lines
            .iter()
            .map(|&line| {
                if is_plain(line) { found.next() } else { tagged(line) }
                    .unwrap_or_else(|| line.to_owned())
            })
            .collect()
    }

    /// Texts of any number of lines, on every thread. Each line is translated by itself, and the white space around it stays.
    pub fn translate_texts(&self, texts: &[&str]) -> Vec<String> {
        let lines = Vec::from_iter(texts.iter().flat_map(|text| text.split('\n')).map(str::trim));
        let mut found = self.translate_all(&lines).into_iter();
        let mut line = |line: &str| {
            let start = line.len() - line.trim_start().len();
            [&line[..start], &found.next().unwrap_or_default(), &line[start + line.trim().len()..]]
                .concat()
        };
        texts
            .iter()
            .map(|text| Vec::from_iter(text.split('\n').map(&mut line)).join("\n"))
            .collect()
    }

    /// Fails if a document says that it is in other languages than the model's.
    pub fn check_languages(&self, name: &str, document: &Document) -> Result<(), Error> {
        let differs = |(declared, own): (&Option<Language>, &Language)| {
            declared.as_ref().is_some_and(|declared| {
                declared.code() != own.code() && ![declared.code(), own.code()].contains(&"und")
            })
        };
        let pair = |names: [Cow<str>; 2]| names.join(" to ");
        match document.declared_languages().iter().zip(&self.languages).any(differs) {
            true => Err(Error::OtherLanguages {
                name: name.to_owned(),
                found: pair(document.declared_languages().each_ref().map(|own| {
                    own.as_ref().map_or("any language".into(), |own| own.to_string().into())
                })),
                own: pair(self.languages.each_ref().map(|own| own.to_string().into())),
            }),
            false => Ok(()),
        }
    }

    /// The document with each segment translated that has no translation and may have one, on every thread.
    pub fn translate_document(&self, document: &Document) -> Result<Vec<u8>, Error> {
        let is_open = |own: &&tolmach_documents::Segment| own.status == Status::Open;
        let open =
            Vec::from_iter(document.segments().iter().filter(is_open).map(|own| &*own.source));
        let found: Vec<String> = open
            .par_chunks(self.batch_size())
            .flat_map_iter(|own| self.translate_segments(own))
            .collect();
        let mut found = found.into_iter();
        let target = |segment| {
            let own = Some(segment).filter(is_open).and_then(|_| found.next())?;
            Some(Target::unreviewed(segment.mend(own)))
        };
        Ok(document.write(&Vec::from_iter(document.segments().iter().map(target)))?)
    }

    /// Links the words of a line and of a translation that was made elsewhere.
    pub fn align(&self, source: &str, target: &str) -> Vec<Link> {
        let tokens =
            [0, 1].map(|side| Tokenizer::tokenize(&self.tokenizers[side], [source, target][side]));
        if let Some(aligner) = self.phrases().and_then(|own| own.model.aligner.as_ref()) {
            let [from, to] = tokens.each_ref().map(|own| own.iter().map(|token| &*token.text));
            let link = |(own, _): (tolmach_align::Link, f32)| {
                [
                    tokens[0][own.source as usize].span.clone(),
                    tokens[1][own.target as usize].span.clone(),
                ]
            };
            return aligner.align(from, to).links.into_iter().map(link).collect();
        }
        // Without an aligner, a word is linked as the nearest like it is in the model's own translation.
        let own = self
            .search(&[source], &[Vec::new()], NBest::ONE, Detail::Links, None)
            .swap_remove(0)
            .swap_remove(0);
        let stem =
            |word: &str| String::from_iter(self.languages[1].lowercase(word).chars().take(STEM));
        let stems = Vec::from_iter(own.links.iter().map(|link| stem(&own.text[link[1].clone()])));
        let link = |token: &Token| {
            let (wanted, place) =
                (stem(&token.text), token.span.start * own.text.len() / target.len());
            let alike = own.links.iter().zip(&stems).filter(|own| *own.1 == wanted);
            Some([
                alike.min_by_key(|own| own.0[1].start.abs_diff(place))?.0[0].clone(),
                token.span.clone(),
            ])
        };
        tokens[1].iter().filter_map(link).collect()
    }
}
