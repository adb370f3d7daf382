//! The first stage: lines to truecased ids, less the pairs that are unfit or kept for tuning.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use tolmach_align::Alignment;
use tolmach_corpus::{
    Bitext, Cleaning, Language, Reason, Text, Tokenizer, TooLarge, Truecaser, WordId, display_name,
};
use tolmach_store::{Kind, Reader, Stored, Writer};

use crate::{Error, Training};

/// With fewer pairs than this, none can be spared for tuning.
pub(crate) const FEWEST_TO_HOLD_OUT: usize = 2000;
const MOST_HELD_OUT: usize = 1000;
/// Weights tuned on fewer sentences than this are no better than the defaults.
const FEWEST_HELD_OUT: usize = 100;

/// What became of the pairs of a corpus.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CorpusReport {
    /// How many were read.
    pub pairs: usize,
    /// The line, from 1, of each that is not trained on, and the reason.
    pub left_out: Vec<(usize, Reason)>,
}

impl CorpusReport {
    /// How many pairs are left out for each reason.
    pub fn counts(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        self.left_out
            .iter()
            .for_each(|(_, reason)| *counts.entry(reason.to_string()).or_default() += 1);
        counts
    }

    /// Writes `line<TAB>reason` for each pair that is left out.
    pub fn write_left_out(&self, file: &mut dyn std::io::Write) -> std::io::Result<()> {
        self.left_out.iter().try_for_each(|(line, reason)| writeln!(file, "{line}\t{reason}"))
    }

    pub(crate) fn reasons(&self) -> String {
        self.counts()
            .iter()
            .map(|(reason, count)| format!("{count} {reason}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The indices of the pairs kept for tuning.
    pub(crate) fn held_out(&self) -> impl Iterator<Item = usize> {
        self.left_out
            .iter()
            .filter(|(_, reason)| *reason == Reason::HeldOut)
            .map(|(line, _)| line - 1)
    }
}

pub(crate) struct Prepared {
    pub report: CorpusReport,
    pub bitext: Bitext,
    /// For the language model: target sentences are of use even where their pairs are not.
    pub target: Text,
    /// Of the source and of the target.
    pub casing: [Truecaser; 2],
    /// The user's own links for `bitext`.
    pub links: Option<Alignment>,
}

/// Lines as ids, tokenised unless they already are.
pub(crate) fn tokenize(
    lines: &[&str],
    language: &Language,
    tokenized: bool,
) -> Result<Text, TooLarge> {
    if tokenized {
        Text::from_tokens(lines)
    } else {
        Text::from_raw(lines, &Tokenizer::new(language))
    }
}

pub(crate) fn truecase(text: Text, casing: &Truecaser, tokenized: bool) -> Result<Text, TooLarge> {
    if tokenized { Ok(text) } else { casing.apply_to_text(&text) }
}

pub(crate) fn prepare(
    training: &Training,
    sides: &[Vec<&str>; 2],
    links: Option<&[&str]>,
    languages: &[Language; 2],
) -> Result<Prepared, Error> {
    let (settings, tokenized) = (&training.settings, training.is_tokenized());
    let side = |side: usize| -> Result<(Text, Truecaser), TooLarge> {
        let text = tokenize(&sides[side], &languages[side], tokenized)?;
        let casing = Truecaser::train(&text, &languages[side]);
        Ok((truecase(text, &casing, tokenized)?, casing))
    };
    let (source, target) = rayon::join(|| side(0), || side(1));
    let ((source, source_casing), (target, target_casing)) = (source?, target?);
    let all = Bitext::new(source, target)?;
    let links = links.map(|lines| Alignment::parse(lines, &all)).transpose();
    let links = links.map_err(|cause| Error::Links {
        name: training.links.as_deref().map(display_name).unwrap_or_default(),
        cause,
    })?;

    let longest = if links.is_some() { usize::MAX } else { tolmach_align::MAX_LENGTH };
    let clean = Cleaning { max_length: settings.clean.max_length.min(longest), ..settings.clean };
    let mut reasons: Vec<Option<Reason>> =
        (0..all.len()).map(|pair| clean.judge(all.lengths(pair))).collect();
    if training.dev.is_none() && settings.tune.rounds > 0 {
        hold_out(all.source(), &mut reasons, settings.seed);
    }
    let left_out =
        (1..).zip(&reasons).filter_map(|(line, reason)| Some((line, (*reason)?))).collect();
    let report = CorpusReport { pairs: all.len(), left_out };
    let pairs_where = |test: &dyn Fn(usize) -> bool| {
        (0..all.len()).filter(|&pair| test(pair)).collect::<Vec<_>>()
    };
    let kept = pairs_where(&|pair| reasons[pair].is_none());
    if kept.is_empty() {
        return Err(Error::NothingLeft {
            corpus: training.corpus.to_string(),
            reasons: report.reasons(),
        });
    }
    let fluent =
        pairs_where(&|pair| reasons[pair] != Some(Reason::HeldOut) && all.lengths(pair)[1] > 0);
    Ok(Prepared {
        report,
        bitext: all.select(&kept),
        target: all.target().select(&fluent),
        casing: [source_casing, target_casing],
        links: links.map(|links| links.select(&kept)),
    })
}

/// Sets a random slice aside. A sentence that occurs twice is never taken: its copy would be trained
/// on, and tuning would learn to trust long phrases too much.
fn hold_out(source: &Text, reasons: &mut [Option<Reason>], seed: u64) {
    let mut copies: HashMap<&[WordId], usize> = HashMap::new();
    source.sentences().for_each(|sentence| *copies.entry(sentence).or_default() += 1);
    let mut candidates: Vec<usize> =
        (0..reasons.len()).filter(|&pair| reasons[pair].is_none()).collect();
    let usable = candidates.len();
    candidates.retain(|&pair| copies[source.sentence(pair)] == 1);
    let size = (usable / 10).min(candidates.len() / 2).min(MOST_HELD_OUT);
    if usable >= FEWEST_TO_HOLD_OUT && size >= FEWEST_HELD_OUT {
        fastrand::Rng::with_seed(seed).shuffle(&mut candidates);
        candidates[..size].iter().for_each(|&pair| reasons[pair] = Some(Reason::HeldOut));
    }
}

impl Stored for Prepared {
    const KIND: Kind = Kind::new("prepared", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.report, self.links.is_some()));
        self.bitext.write(writer);
        self.target.write(writer);
        self.casing.iter().for_each(|casing| casing.write(writer));
        self.links.iter().for_each(|links| links.write(writer));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (report, has_links): (_, bool) = reader.value()?;
        Ok(Prepared {
            report,
            bitext: Bitext::read(reader)?,
            target: Text::read(reader)?,
            casing: [Truecaser::read(reader)?, Truecaser::read(reader)?],
            links: has_links.then(|| Alignment::read(reader)).transpose()?,
        })
    }
}
