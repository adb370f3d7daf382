//! Signs that a score will not be the one that the user wants.

use std::collections::BTreeSet;

use tolmach_eval::{MetricName, Metrics, Tokenization};
use tolmach_pipeline::Translations;

use crate::progress::say;

/// Counts over all the batches.
#[derive(Default)]
pub struct Signs {
    lines: usize,
    /// For each system, the lines that end in a space and a full stop.
    tokenized: Vec<usize>,
    /// The lines that are blank in some references and not in others.
    partly_blank: usize,
    /// The lines of the first reference that begin in Chinese, Japanese or Thai.
    unspaced: usize,
}

impl Signs {
    pub fn add(&mut self, Translations { references, systems, .. }: &Translations) {
        self.lines += references[0].len();
        self.tokenized.resize(systems.len(), 0);
        for (count, lines) in self.tokenized.iter_mut().zip(systems) {
            *count += lines.iter().filter(|line| line.ends_with(" .")).count();
        }
        for line in 0..references[0].len() {
            let blank = references.iter().filter(|lines| lines[line] == Some("")).count();
            self.partly_blank += usize::from((1..references.len()).contains(&blank));
            let first = references[0][line].and_then(|text| text.chars().next());
            self.unspaced +=
                usize::from(matches!(first, Some('\u{E01}'..='\u{E5B}' | '\u{3041}'..='\u{9FFF}')));
        }
    }

    /// `chosen` are the metrics in use, and `tokenization` is the user's choice, if any.
    pub fn tell(
        &self,
        names: &[String],
        chosen: &[MetricName],
        metrics: &Metrics,
        tokenization: Option<Tokenization>,
    ) {
        let is_common = |count: usize| {
            count >= 100 && 50 * count >= self.lines || count >= 10 && 2 * count >= self.lines
        };
        for (name, &count) in names.iter().zip(&self.tokenized) {
            if is_common(count) && tokenization != Some(Tokenization::None) {
                say(format_args!(
                    "warning: {name} looks tokenised: {count} lines end in a space and a full stop. Scores \
                     compare with others only on detokenised text; --force hides this warning"
                ));
            }
        }
        let cure = |name: &MetricName| match name {
            MetricName::Bleu | MetricName::Nist | MetricName::Wer if tokenization.is_none() => {
                Some("--tokenize zh for Chinese, and otherwise --tokenize char")
            }
            MetricName::Ter if !(metrics.ter.normalized && metrics.ter.asian_support) => {
                Some("--ter-normalized --ter-asian-support")
            }
            _ => None,
        };
        for cure in chosen
            .iter()
            .filter_map(cure)
            .filter(|_| is_common(self.unspaced))
            .collect::<BTreeSet<_>>()
        {
            say(format_args!("warning: the reference is in a script without spaces; use {cure}"));
        }
        if self.partly_blank > 0 {
            say(format_args!(
                "warning: {} lines are blank in only some references. As in sacreBLEU, each counts as a \
                 reference of no words; --missing-refs leaves them out",
                self.partly_blank
            ));
        }
    }
}
