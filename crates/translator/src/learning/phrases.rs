//! The phrase pairs of confirmed translations, which the search gets as offers (Bertoldi et al. 2013).

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use tolmach_corpus::{Casing, Token};
use tolmach_decode::{Offer, Stateful};
use tolmach_documents::Link;

use super::recent::{Ngrams, RECENT, Recent};
use crate::PhraseTranslator;

/// The kind of offer for what is learnt or given. Its value is added to the score as it is.
pub(crate) const GIVEN: &str = "given";
/// The most words on a side.
const LONGEST: usize = 5;
/// The most translations that are offered for a phrase.
const OFFERED: usize = 6;

/// The table's probabilities count as so many occurrences: the least, and the most for a frequent phrase.
const PRIOR: [f32; 2] = [2.0, 12.0];
/// The least log lexical weight, for each word.
const LEXICAL: f32 = -2.5;
/// What each word of a pair gains, and what it gains besides if the pair is fresh, or the language model lacks it.
const BONUS: [f32; 3] = [0.5, 1.0, 3.0];
/// After so many segments, a pair is half as fresh.
const HALF_LIFE: f32 = 60.0;
/// What is learnt is fully trusted at this gain in log probability for each word, as it is for the first so many words.
const TRUSTED: [f32; 2] = [0.3, 100.0];
const LEAST_TRUST: f32 = 0.1;
/// What a pair counts for if it takes in a word that has no link.
const WIDER: f32 = 0.5;

#[derive(Default)]
struct Seen {
    /// How often the source phrase has occurred.
    count: f32,
    /// Each translation, how often it was extracted, and in which pair last.
    targets: Vec<(Vec<String>, f32, usize)>,
}

#[derive(Default)]
pub(crate) struct Phrases {
    sources: HashMap<Vec<String>, Seen>,
    targets: HashMap<Vec<String>, f32>,
    pairs: usize,
    ngrams: Arc<Ngrams>,
    /// What those have lately added to the log probability of confirmed words before they were learnt, and how many words.
    foresight: [f32; 2],
}

fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length)
        .flat_map(move |start| (start + 1..=length.min(start + LONGEST)).map(move |end| start..end))
}

/// The words of a translation in the case that they have in mid-sentence, as the language model knows it.
fn truecased(translator: &PhraseTranslator, tokens: &[Token]) -> Vec<String> {
    let (lm, language) = (&translator.model.tables.lms[0], &translator.model.to);
    let (is_upper, mut is_first) = (Casing::of(tokens, |_| true).0 == Casing::Upper, true);
    let score = |word: &str| lm.score(&Default::default(), lm.id(word)).0;
    let word = |token: &Token| {
        let (text, is_free) = (token.text.replace('’', "'"), is_first || is_upper);
        is_first = tolmach_corpus::ends_sentence(&text)
            || is_first && !text.contains(char::is_alphanumeric);
        Some(language.lowercase(&text).into_owned())
            .filter(|small| is_free && score(small) > score(&text))
            .unwrap_or(text)
    };
    tokens.iter().map(word).collect()
}

impl Phrases {
    /// The language model's weight, by which all that is learnt is scaled. It is less where earlier segments
    /// have said little about later ones that the model did not know.
    fn unit(&self, translator: &PhraseTranslator) -> f32 {
        let [gain, words] = self.foresight;
        let trust =
            ((gain / TRUSTED[0] + TRUSTED[1]) / (words + TRUSTED[1])).clamp(LEAST_TRUST, 1.0);
        trust * translator.model.weights["lm"].first().map_or(1.0, |own| own.abs())
    }

    fn recent(&self, translator: &PhraseTranslator) -> Recent {
        Recent { lm: translator.model.tables.lms[0].clone(), ngrams: self.ngrams.clone() }
    }

    /// A translator that takes its offers, and knows its n-grams.
    pub fn adapt(&self, translator: &PhraseTranslator) -> Option<PhraseTranslator> {
        let feature = Stateful::new(self.recent(translator));
        translator.taking_given(Some((feature, RECENT, self.unit(translator)))).ok()
    }

    pub fn add(
        &mut self,
        translator: &PhraseTranslator,
        [source, target]: [&str; 2],
        links: &[Link],
    ) {
        let (source, tokens) = (
            translator.prepare(source),
            tolmach_corpus::Tokenizer::new(&translator.model.to).tokenize(target),
        );
        let (from, to) = (
            Vec::from_iter(source.words().iter().map(|own| own.to_string())),
            truecased(translator, &tokens),
        );
        let indices = |[first, second]: &Link| {
            Some([
                (0..from.len()).find(|&at| source.token(at).span == *first)?,
                tokens.iter().position(|own| own.span == *second)?,
            ])
        };
        let links = Vec::from_iter(links.iter().filter_map(indices));
        self.pairs += 1;
        let latest = [self.recent(translator).of_sentence(&to), to.len() as f32];
        self.foresight =
            [0, 1].map(|at| self.foresight[at] * (-1.0 / HALF_LIFE).exp2() + latest[at]);
        Arc::make_mut(&mut self.ngrams).add(&to);
        spans(to.len()).for_each(|span| *self.targets.entry(to[span].to_vec()).or_default() += 1.0);
        for span in spans(from.len()) {
            let seen = self.sources.entry(from[span.clone()].to_vec()).or_default();
            seen.count += 1.0;
            let inside = || links.iter().filter(|link| span.contains(&link[0])).map(|link| link[1]);
            let Some(own) = inside().min().zip(inside().max()).map(|(first, last)| first..last + 1)
            else {
                continue;
            };
            if own.len() > LONGEST + 2
                || links.iter().any(|link| !span.contains(&link[0]) && own.contains(&link[1]))
            {
                continue;
            }
            // A word beside it that has no link may be a part of it too.
            let is_free = |at: usize| at < to.len() && links.iter().all(|link| link[1] != at);
            let wider = [
                own.start.checked_sub(1).filter(|&at| is_free(at)).map(|at| at..own.end),
                is_free(own.end).then(|| own.start..own.end + 1),
            ];
            for (own, count) in
                wider.into_iter().flatten().map(|own| (own, WIDER)).chain([(own, 1.0)])
            {
                let old = seen
                    .targets
                    .iter()
                    .position(|other| other.0 == to[own.clone()])
                    .map(|at| seen.targets.remove(at).1);
                seen.targets.push((to[own].to_vec(), count + old.unwrap_or(0.0), self.pairs));
            }
        }
    }

    /// Each pair's probabilities are the table's, as a prior, updated with the confirmed counts.
    pub fn offers(&self, translator: &PhraseTranslator, words: &[&str], kind: usize) -> Vec<Offer> {
        let (table, mut offers) = (&translator.model.tables.phrases[0], Vec::new());
        let unit = self.unit(translator);
        let [bonus, fresh, new_word] = BONUS;
        for span in spans(words.len()) {
            let Some(seen) = self
                .sources
                .get(&Vec::from_iter(words[span.clone()].iter().map(|&own| own.to_owned())))
            else {
                continue;
            };
            let entries = Vec::from_iter(table.lookup_words(words[span.clone()].iter().copied()));
            let count = entries.iter().map(|own| own.count).sum::<usize>() as f32;
            let prior = (PRIOR[0] + count.sqrt()).min(PRIOR[1]);
            let mut likeliest = Vec::from_iter(seen.targets.iter().rev());
            likeliest.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (target, count, last) in likeliest.into_iter().take(OFFERED) {
                let ids = Vec::from_iter(
                    target.iter().map(|word| table.target_words().id(word).unwrap_or(u32::MAX)),
                );
                let entry = entries.iter().find(|own| own.target == ids);
                let old =
                    entry.map(|own| Vec::from_iter(own.scores())).filter(|own| own.len() >= 4);
                let updated = |index: usize, total: f32| {
                    ((count + prior * old.as_ref().map_or(0.0, |own| own[index].exp()))
                        / (total + prior))
                        .ln()
                };
                let lexical = |index: usize, length: usize| {
                    old.as_ref().map_or(LEXICAL * length as f32, |own| {
                        own[index].max(LEXICAL * length as f32)
                    })
                };
                let (share, age) = (count / seen.count, (self.pairs - last) as f32);
                let unknown = target
                    .iter()
                    .filter(|word| translator.model.tables.lms[0].vocabulary().id(word).is_none())
                    .count();
                offers.push(Offer {
                    source: span.clone(),
                    target: target.clone(),
                    kind,
                    translation: vec![
                        updated(0, self.targets.get(target).map_or(*count, |own| own.max(*count))),
                        lexical(1, span.len()),
                        updated(2, seen.count),
                        lexical(3, target.len()),
                    ],
                    reordering: entry.map_or_else(tolmach_backoff::usual_reordering, |own| {
                        own.reordering.to_vec()
                    }),
                    values: vec![
                        unit * share
                            * (target.len() as f32
                                * (bonus + fresh * HALF_LIFE / (HALF_LIFE + age))
                                + new_word * unknown as f32),
                    ],
                });
            }
        }
        offers
    }
}
