//! Unknown compounds, translated through the words that they are made of (Koehn and Knight 2003).

use tolmach_corpus::{Language, WordId};
use tolmach_decode::Offer;
use tolmach_phrase::{Entry, PhraseTable};

/// The values are 1, and the letters that were dropped.
pub const COMPOUNDS: crate::Feature = ("compounds", &[0.0, -0.2]);

/// The fewest letters of a piece, of one that has lost some, and of one that is all there is.
const SHORTEST: [usize; 3] = [3, 4, 5];
/// A piece may end in so many letters that link or inflect it.
const MOST_DROPPED: usize = 2;
const LONGEST_WORD: usize = 60;
/// What a piece costs, and a dropped letter, against the log of how often each piece was seen.
const COSTS: [f32; 2] = [9.0, 1.0];
/// How many translations are kept of each piece, and of the whole.
const KEPT: [usize; 2] = [4, 12];
/// A language writes compounds as one word if this share of its rarest words can be split.
const COMPOUNDING: f32 = 0.2;

/// Known words that spell a word, but for some dropped letters.
#[derive(Clone, Default)]
struct Split {
    pieces: Vec<WordId>,
    dropped: usize,
    score: f32,
}

/// The most usual word of the table that is this one in any case, and the log of its count.
fn known(table: &PhraseTable, language: &Language, piece: &str) -> Option<(WordId, f32)> {
    let small = language.lowercase(piece);
    let mut letters = small.chars();
    let capital = String::from_iter(letters.next()?.to_uppercase().chain(letters));
    let counted = |word: &str| {
        let id = table.source_words().id(word)?;
        let count: usize = table.lookup(&[id]).take(KEPT[0]).map(|entry| entry.count.max(1)).sum();
        (count > 0).then(|| (id, (count as f32).ln()))
    };
    // The pieces of a compound noun are mostly nouns.
    counted(&capital)
        .map(|(id, log)| (id, log + 1.0))
        .into_iter()
        .chain(counted(&small))
        .max_by(|a, b| a.1.total_cmp(&b.1))
}

fn split(
    table: &PhraseTable,
    language: &Language,
    word: &str,
    may_be_whole: bool,
) -> Option<Split> {
    let places = Vec::from_iter(word.char_indices().map(|own| own.0).chain([word.len()]));
    let length = Some(places.len() - 1).filter(|&own| {
        own <= LONGEST_WORD && word.chars().all(|c| c.is_alphabetic() || c == '-')
    })?;
    let mut best = vec![None; length + 1];
    best[0] = Some(Split::default());
    for start in 0..length {
        let Some(before) = best[start].clone() else { continue };
        if word[places[start]..].starts_with('-') {
            best[start + 1] = Some(before);
            continue;
        }
        for end in start + SHORTEST[0]..=length {
            let Some((id, log)) = known(table, language, &word[places[start]..places[end]]) else {
                continue;
            };
            for dropped in 0..=MOST_DROPPED.min(length - end) {
                let is_whole = start == 0 && end + dropped == length;
                let score = before.score + log - COSTS[0] - COSTS[1] * dropped as f32;
                let is_long = end - start >= SHORTEST[if is_whole { 2 } else { dropped.min(1) }];
                if is_long
                    && (may_be_whole || !is_whole)
                    && best[end + dropped].as_ref().is_none_or(|own: &Split| own.score < score)
                {
                    best[end + dropped] = Some(Split {
                        pieces: [&before.pieces[..], &[id]].concat(),
                        dropped: before.dropped + dropped,
                        score,
                    });
                }
            }
        }
    }
    best.pop()?.filter(|own| !own.pieces.is_empty())
}

/// Whether the source of a table that was trained here writes its compounds as one word.
pub fn has_compounds(table: &PhraseTable, language: &Language) -> bool {
    const SAMPLE: usize = 1000;
    let words = table.source_words();
    let rare = Vec::from_iter(
        words.iter().skip(words.len() / 2).filter(|word| word.chars().all(char::is_alphabetic)),
    );
    let sample = rare.iter().step_by(rare.len().div_ceil(SAMPLE).max(1));
    let splits = |word: &&&str| {
        split(table, language, word, false).is_some_and(|own| own.dropped < MOST_DROPPED)
    };
    sample.clone().filter(splits).count() as f32 / sample.len() as f32 >= COMPOUNDING
}

/// Offers of `kind` for each unknown word that is made of known ones: their translations, in their order.
pub fn offer_compounds(
    table: &PhraseTable,
    language: &Language,
    words: &[&str],
    familiarity: &[usize],
    kind: usize,
    offers: &mut Vec<Offer>,
) {
    let is_capital =
        |at: usize| words.get(at).is_some_and(|word| word.starts_with(char::is_uppercase));
    // `Frau Goldberg` is no mountain, though German gives every noun a capital.
    let is_name = |at: usize| {
        is_capital(at)
            && (language.code() != "de" || is_capital(at.wrapping_sub(1)) || is_capital(at + 1))
    };
    for at in (0..words.len()).filter(|&at| familiarity[at] == 0 && !is_name(at)) {
        let Some(Split { pieces, dropped, .. }) = split(table, language, words[at], true) else {
            continue;
        };
        let mut found = vec![Offer {
            source: at..at + 1,
            kind,
            translation: vec![0.0; table.scores()],
            reordering: crate::usual_reordering(),
            values: vec![1.0, dropped as f32],
            ..Offer::default()
        }];
        let longer = |offer: &Offer, entry: Entry| {
            let mut own = offer.clone();
            own.target
                .extend(entry.target.iter().map(|&id| table.target_words().word(id).to_owned()));
            own.translation.iter_mut().zip(entry.scores()).for_each(|(sum, score)| *sum += score);
            own
        };
        for piece in pieces {
            let entries = table.lookup(&[piece]).take(KEPT[0]);
            found = found
                .iter()
                .flat_map(|offer| entries.clone().map(move |entry| longer(offer, entry)))
                .collect();
            found.sort_by(|a, b| {
                b.translation.iter().sum::<f32>().total_cmp(&a.translation.iter().sum())
            });
            found.truncate(KEPT[1]);
        }
        offers.extend(found);
    }
}

#[cfg(test)]
mod tests {
    use tolmach_align::Alignment;
    use tolmach_corpus::Bitext;

    use super::*;

    #[test]
    fn compounds_are_split_and_names_are_not() {
        let bitext = Bitext::from_tokens(
            &["Zeitung", "Verkäufer", "Gold", "Berg"],
            &["newspaper", "vendor", "gold", "hill"],
        )
        .unwrap();
        let links = Alignment::parse(&["0-0"; 4], &bitext).unwrap();
        let table = tolmach_phrase::build(&bitext, &links, &Default::default(), |_, _| {}).unwrap();
        let (words, mut offers) =
            (["Zeitungsverkäufer", "und", "Frau", "Goldberg", "am", "Gold-Berg", "-"], Vec::new());
        offer_compounds(&table, &"de".parse().unwrap(), &words, &[0; 7], 0, &mut offers);
        let found =
            Vec::from_iter(offers.iter().map(|own| (own.source.start, own.target.join(" "))));
        assert_eq!(found, [(0, "newspaper vendor".to_owned()), (5, "gold hill".to_owned())]);
    }
}
