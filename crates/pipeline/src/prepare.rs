//! The first stage: lines to truecased ids, less the pairs that are unfit or kept for tuning.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use tolmach_align::Alignment;
use tolmach_corpus::{
    Bitext, Cleaning, Language, Lines, ParallelLines, Reason, Text, TextError, Tokenizer,
    Truecaser, WordId, display_name,
};
use tolmach_store::{Budget, Kind, Reader, Stored, Writer};
use tolmach_translator::Model;

use crate::{Error, References, Settings, Training};

/// With fewer pairs than this, none can be spared for tuning.
pub(crate) const FEWEST_TO_HOLD_OUT: usize = 2000;
const MOST_HELD_OUT: usize = 1000;
/// Weights tuned on fewer sentences than this are no better than the defaults.
const FEWEST_HELD_OUT: usize = 100;
/// They are chosen from a random sample of this size, so that not every sentence has to be indexed.
const SAMPLE: usize = 100_000;

/// What became of the pairs of a corpus.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CorpusReport {
    /// How many were read.
    pub pairs: usize,
    /// The name of each source file, and its number of lines.
    pub files: Vec<(String, usize)>,
    /// The line of each pair that is not trained on, counted from 1 through all the files, and the reason.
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

    /// Writes `line<TAB>reason` for each pair that is left out, and then `<TAB>file` if there are several.
    pub fn write_left_out(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let (mut left_out, mut before) = (self.left_out.iter().peekable(), 0);
        for (name, lines) in &self.files {
            let name = if self.files.len() > 1 { format!("\t{name}") } else { String::new() };
            while let Some((line, reason)) = left_out.next_if(|(line, _)| *line <= before + lines) {
                writeln!(out, "{}\t{reason}{name}", line - before)?;
            }
            before += lines;
        }
        Ok(())
    }

    pub(crate) fn reasons(&self) -> String {
        self.counts()
            .iter()
            .map(|(reason, count)| format!("{count} {reason}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// The corpora as they were read.
pub(crate) struct Raw {
    pub corpora: Vec<ParallelLines>,
    pub links: Option<Lines>,
    pub languages: [Language; 2],
    /// The model that they are added to.
    pub base: Option<Model>,
    /// Whether a slice is to be set aside for tuning.
    pub holds_out: bool,
}

pub(crate) struct Prepared {
    pub report: CorpusReport,
    pub bitext: Bitext,
    /// For the language model: target sentences are of use even where their pairs are not.
    pub target: Text,
    /// How many of those each pair of files has.
    pub target_sizes: Vec<usize>,
    /// Of the source and of the target.
    pub casing: [Truecaser; 2],
    /// The user's own links for `bitext`.
    pub links: Option<Alignment>,
    pub held_out: Option<References>,
}

/// Lines as ids, tokenised unless they already are.
pub(crate) fn words<'a>(
    files: impl IntoIterator<Item = &'a Lines>,
    language: &Language,
    settings: &Settings,
    budget: &Budget,
) -> Result<Text, TextError> {
    Text::from_files(
        files,
        (!settings.tokenized).then(|| Tokenizer::new(language)).as_ref(),
        budget,
    )
}

/// Tokenised text keeps its case.
pub(crate) fn truecase(
    text: Text,
    casing: &Truecaser,
    settings: &Settings,
    budget: &Budget,
) -> Result<Text, TextError> {
    if settings.tokenized { Ok(text) } else { casing.apply_to_text(&text, budget) }
}

pub(crate) fn prepare(
    training: &Training,
    settings: &Settings,
    raw: Raw,
    budget: &Budget,
) -> Result<Prepared, Error> {
    let Raw { corpora, links, languages, base, holds_out } = raw;
    let files = |side: usize| corpora.iter().map(move |lines| lines.side(side));
    let side = |side: usize| -> Result<(Text, Truecaser), TextError> {
        let text = words(files(side), &languages[side], settings, budget)?;
        let settled =
            base.as_ref().map(|base| crate::base::spellings(base, side)).unwrap_or_default();
        let casing = Truecaser::train_after(&settled, &text, &languages[side]);
        Ok((truecase(text, &casing, settings, budget)?, casing))
    };
    let (source, target) = rayon::join(|| side(0), || side(1));
    let ((source, source_casing), (target, target_casing)) = (source?, target?);
    let all = Bitext::new(source, target)?;
    let links = links.map(|lines| Alignment::from_file(&lines, &all, budget)).transpose();
    let links = links.map_err(|cause| Error::Links {
        name: training.links.as_deref().map(display_name).unwrap_or_default(),
        cause,
    })?;

    let longest = if links.is_some() { usize::MAX } else { tolmach_align::MAX_LENGTH };
    let clean = Cleaning { max_length: settings.clean.max_length.min(longest), ..settings.clean };
    let mut reasons: Vec<Option<Reason>> =
        (0..all.len()).map(|pair| clean.judge(all.lengths(pair))).collect();
    let held_out = (holds_out && hold_out(all.source(), &mut reasons, settings.seed)).then(|| {
        let [source, target] = [0, 1].map(|side| {
            let lines = files(side).flat_map(|file| file.as_str().lines()).zip(&reasons);
            lines
                .filter(|(_, reason)| **reason == Some(Reason::HeldOut))
                .map(|(line, _)| line.to_owned())
                .collect()
        });
        References { source, references: vec![target] }
    });
    let report = CorpusReport {
        pairs: all.len(),
        files: training
            .files()
            .map(|files| display_name(&files.source))
            .zip(files(0).map(Lines::count))
            .collect(),
        left_out: (1..)
            .zip(&reasons)
            .filter_map(|(line, reason)| Some((line, (*reason)?)))
            .collect(),
    };
    drop(corpora);
    if report.left_out.len() == all.len() {
        let names: Vec<&str> = training.corpora.iter().map(|corpus| &*corpus.name).collect();
        return Err(Error::NothingLeft { corpus: names.join(", "), reasons: report.reasons() });
    }
    let is_kept = |pair: usize| reasons[pair].is_none();
    let is_fluent =
        |&pair: &usize| reasons[pair] != Some(Reason::HeldOut) && all.lengths(pair)[1] > 0;
    let mut pairs = 0..all.len();
    Ok(Prepared {
        bitext: all.select_within(pairs.clone().filter(|&pair| is_kept(pair)), budget)?,
        target: all.target().select_within(pairs.clone().filter(is_fluent), budget)?,
        target_sizes: report
            .files
            .iter()
            .map(|&(_, lines)| pairs.by_ref().take(lines).filter(is_fluent).count())
            .collect(),
        casing: [source_casing, target_casing],
        links: links.map(|links| links.filter(is_kept, budget)).transpose()?,
        held_out,
        report,
    })
}

/// Sets a random slice aside, if one can be spared. A sentence that occurs twice is never taken: its
/// copy would be trained on, and tuning would learn to trust long phrases too much.
fn hold_out(source: &Text, reasons: &mut [Option<Reason>], seed: u64) -> bool {
    let (usable, mut random) = (
        (0..reasons.len()).filter(|&pair| reasons[pair].is_none()),
        fastrand::Rng::with_seed(seed),
    );
    let (mut candidates, usable) = (random.choose_multiple(usable.clone(), SAMPLE), usable.count());
    let mut copies: HashMap<&[WordId], usize> =
        candidates.iter().map(|&pair| (source.sentence(pair), 0)).collect();
    for sentence in source.sentences() {
        if let Some(copies) = copies.get_mut(sentence) {
            *copies += 1;
        }
    }
    candidates.retain(|&pair| copies[source.sentence(pair)] == 1);
    let size = (usable / 10).min(candidates.len() / 2).min(MOST_HELD_OUT);
    let can_spare = usable >= FEWEST_TO_HOLD_OUT && size >= FEWEST_HELD_OUT;
    if can_spare {
        random.shuffle(&mut candidates);
        candidates[..size].iter().for_each(|&pair| reasons[pair] = Some(Reason::HeldOut));
    }
    can_spare
}

impl Stored for Prepared {
    const KIND: Kind = Kind::new("prepared", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&(&self.report, &self.target_sizes, &self.held_out));
        self.bitext.write(writer);
        self.target.write(writer);
        self.casing.write(writer);
        self.links.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (report, target_sizes, held_out) = reader.value()?;
        Ok(Prepared {
            report,
            target_sizes,
            held_out,
            bitext: Stored::read(reader)?,
            target: Stored::read(reader)?,
            casing: Stored::read(reader)?,
            links: Stored::read(reader)?,
        })
    }
}
