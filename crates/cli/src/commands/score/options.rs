//! The settings of the metrics and of resampling, under sacreBLEU's names.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tolmach_corpus::Language;
use tolmach_eval::{
    Bleu, Chrf, Metrics, PairedTest, Resampling, Smoothing, Ter, Tokenization, Wer,
};

use crate::progress::say;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum SmoothMethod {
    Exp,
    Floor,
    AddK,
    None,
}

#[derive(Debug, Args)]
pub struct MetricOptions {
    /// How BLEU, NIST and WER split words [default: 13a, and none for WER] [alias: -tok]
    #[arg(long, value_name = "NAME")]
    tokenize: Option<Tokenization>,
    /// As in en-zh. The target chooses the tokeniser: zh for Chinese, and char for Japanese and Korean
    #[arg(short, long, value_name = "SRC-TGT")]
    language_pair: Option<String>,
    /// Ignore case in BLEU, NIST and WER, as mteval does by default [alias: -lc]
    #[arg(long)]
    lowercase: bool,
    /// What BLEU does about an order without a match
    #[arg(short, long, value_name = "NAME", default_value = "exp")]
    smooth_method: SmoothMethod,
    /// The constant of floor [default: 0.1] or of add-k [default: 1] [alias: -sv]
    #[arg(long, value_name = "X")]
    smooth_value: Option<f64>,
    /// Leave orders that are longer than the hypothesis out of BLEU [default: with --sentence-level]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    effective_order: Option<bool>,
    /// The longest n-grams of characters [alias: -cc]
    #[arg(long, value_name = "N", default_value_t = Chrf::default().char_order)]
    chrf_char_order: u8,
    /// The longest n-grams of words. 2 gives chrF++ [alias: -cw]
    #[arg(long, value_name = "N", default_value_t = Chrf::default().word_order)]
    chrf_word_order: u8,
    /// How many times as much recall counts as precision
    #[arg(long, value_name = "N", default_value_t = Chrf::default().beta)]
    chrf_beta: u8,
    /// Ignore case in chrF
    #[arg(long)]
    chrf_lowercase: bool,
    /// Count white space among the characters
    #[arg(long)]
    chrf_whitespace: bool,
    /// Average the F-scores of the orders, as chrF++.py, NLTK and Moses do
    #[arg(long)]
    chrf_eps_smoothing: bool,
    /// Let case count in TER
    #[arg(long)]
    ter_case_sensitive: bool,
    /// Replace entities, and split off punctuation and 's
    #[arg(long)]
    ter_normalized: bool,
    /// Remove common punctuation
    #[arg(long)]
    ter_no_punct: bool,
    /// Extend those two to Chinese characters and East Asian punctuation
    #[arg(long)]
    ter_asian_support: bool,
}

impl MetricOptions {
    /// The tokeniser that the user has chosen, by name or by language.
    pub fn tokenization(&self) -> Result<Option<Tokenization>> {
        let Some(pair) = &self.language_pair else { return Ok(self.tokenize) };
        // A region or a script is no language, as in en-US-zh-Hant.
        let is_language =
            |part: &&str| part.len() <= 3 && !part.contains(|c: char| !c.is_lowercase());
        let target = pair.split('-').skip(1).find(is_language).or_else(|| pair.split('-').nth(1));
        let target: Language = target.context("expected a language pair such as en-zh")?.parse()?;
        let suited = Tokenization::of_language(target.code());
        if self.tokenize.is_none() && suited == Some(Tokenization::Char) {
            say("note: characters are counted, where sacreBLEU splits this language with MeCab");
        }
        Ok(self.tokenize.or(suited))
    }

    pub fn metrics(
        &self,
        tokenization: Option<Tokenization>,
        by_sentence: bool,
    ) -> Result<Metrics> {
        ensure!(
            self.smooth_value.is_none_or(|value| value.is_finite() && value >= 0.0),
            "--smooth-value must be a number from 0 up"
        );
        ensure!(
            self.chrf_char_order > 0 || self.chrf_word_order > 0,
            "chrF needs an order above 0"
        );
        let smoothing = match self.smooth_method {
            SmoothMethod::Exp => Smoothing::Exp,
            SmoothMethod::Floor => Smoothing::Floor(self.smooth_value.unwrap_or(0.1)),
            SmoothMethod::AddK => Smoothing::AddK(self.smooth_value.unwrap_or(1.0)),
            SmoothMethod::None => Smoothing::None,
        };
        let (lowercase, effective_order) =
            (self.lowercase, self.effective_order.unwrap_or(by_sentence));
        let metrics = Metrics {
            bleu: Bleu { lowercase, smoothing, effective_order, ..Bleu::default() },
            chrf: Chrf {
                char_order: self.chrf_char_order,
                word_order: self.chrf_word_order,
                beta: self.chrf_beta,
                lowercase: self.chrf_lowercase,
                whitespace: self.chrf_whitespace,
                eps_smoothing: self.chrf_eps_smoothing,
            },
            ter: Ter {
                case_sensitive: self.ter_case_sensitive,
                normalized: self.ter_normalized,
                no_punct: self.ter_no_punct,
                asian_support: self.ter_asian_support,
            },
            wer: Wer { lowercase, ..Wer::default() },
        };
        Ok(tokenization.map_or(metrics, |tokenization| metrics.tokenizing(tokenization)))
    }
}

#[derive(Debug, Args)]
pub struct ResamplingOptions {
    /// Give each score its 95% confidence interval [alias: -ci]
    #[arg(long)]
    confidence: bool,
    /// Compare each system with the first by the paired bootstrap, with intervals [alias: -pbs]
    #[arg(long, conflicts_with = "paired_ar")]
    paired_bs: bool,
    /// Compare each system with the first by approximate randomisation [alias: -par]
    #[arg(long)]
    paired_ar: bool,
    /// The number of bootstrap samples [aliases: -cin, -pbsn]
    #[arg(long, visible_alias = "paired-bs-n", value_name = "N", default_value = "1000")]
    confidence_n: NonZeroUsize,
    /// The number of trials of approximate randomisation [alias: -parn]
    #[arg(long, value_name = "N", default_value = "10000")]
    paired_ar_n: NonZeroUsize,
    /// The same seed draws the same samples here and in sacreBLEU
    #[arg(long, value_name = "N", default_value_t = Resampling::default().seed)]
    seed: u64,
}

impl ResamplingOptions {
    pub fn is_paired(&self) -> bool {
        self.paired_bs || self.paired_ar
    }

    /// A report has intervals and a test without being asked.
    pub fn resampling(&self, for_report: bool) -> Option<Resampling> {
        let test = match self.paired_ar {
            true => Some(PairedTest::Randomization(self.paired_ar_n)),
            false => (self.paired_bs || for_report).then_some(PairedTest::Bootstrap),
        };
        let samples =
            (self.confidence || self.paired_bs || for_report).then_some(self.confidence_n);
        (samples.is_some() || test.is_some()).then_some(Resampling {
            samples,
            test,
            seed: self.seed,
        })
    }
}
