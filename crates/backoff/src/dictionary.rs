//! A dictionary as a phrase table.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use tolmach_align::{Alignment, Link};
use tolmach_corpus::{Bitext, Dictionary};
use tolmach_phrase::{MAX_LENGTH, Pair, PhraseTable, Reordering, TableBuilder};

/// The weight that tuning starts from for the table's last score, which is 1 for every entry.
pub const DICTIONARY_WEIGHT: f32 = -0.3;

/// A table with p(f|e), lex(f|e), p(e|f), lex(e|f) and a constant. They are estimated as if each entry,
/// which is tokens between spaces, had occurred once more in the corpus.
pub fn dictionary_table(
    dictionary: &Dictionary,
    bitext: &Bitext,
    links: &Alignment,
) -> PhraseTable {
    let entries: BTreeSet<[Vec<&str>; 2]> = dictionary
        .entries()
        .map(|entry| entry.map(|side| side.split_ascii_whitespace().collect()))
        .collect();
    let entries: Vec<_> = entries
        .into_iter()
        .filter(|[source, target]| source.len() <= MAX_LENGTH && target.len() <= 3 * MAX_LENGTH)
        .collect();
    let texts = [bitext.source(), bitext.target()];
    let ids = |words: [&str; 2]| {
        Some([texts[0].vocabulary().id(words[0])?, texts[1].vocabulary().id(words[1])?])
    };

    // How often each phrase and each word is in an entry, and each pair of their words is linked.
    let (mut phrases, mut words) =
        (HashMap::<(usize, &[&str]), f32>::new(), HashMap::<(usize, &str), f32>::new());
    let mut linked: HashMap<[u32; 2], f32> = HashMap::new();
    for entry in &entries {
        for (side, phrase) in entry.iter().enumerate() {
            *phrases.entry((side, phrase)).or_default() += 1.0;
            phrase.iter().for_each(|word| *words.entry((side, word)).or_default() += 1.0);
        }
        linked.extend(
            entry[0].iter().flat_map(|f| entry[1].iter().filter_map(|e| Some((ids([f, e])?, 0.0)))),
        );
    }
    for pair in 0..bitext.len() {
        for link in links.links(pair) {
            let both = [
                texts[0].sentence(pair)[link.source as usize],
                texts[1].sentence(pair)[link.target as usize],
            ];
            linked.entry(both).and_modify(|count| *count += 1.0);
        }
    }
    let counts = texts.map(|text| text.counts());
    let in_corpus = |side: usize, word: &str| {
        texts[side].vocabulary().id(word).map_or(0.0, |id| counts[side][id as usize] as f32)
    };

    let (mut builder, reordering) =
        (TableBuilder::new(5, vec![Reordering::MSD_BIDIRECTIONAL]), crate::usual_reordering());
    for entry @ [source, target] in &entries {
        let together = |pair: [&str; 2]| ids(pair).map_or(0.0, |ids| linked[&ids]);
        // The probability of one side given the other.
        let scores = |given: usize| {
            let seen =
                if let ([f], [e]) = (&source[..], &target[..]) { together([f, e]) } else { 0.0 };
            let occurrences =
                if let [word] = entry[given][..] { in_corpus(given, word) } else { 0.0 };
            let word_score = |&other: &&str| {
                let each = entry[given].iter().map(|&word| {
                    let pair = if given == 0 { [word, other] } else { [other, word] };
                    (together(pair) + 1.0)
                        / (in_corpus(given, word) + words[&(given, word)])
                        / entry[1 - given].len() as f32
                });
                (each.sum::<f32>() / entry[given].len() as f32).min(1.0).ln()
            };
            [
                ((seen + 1.0) / (occurrences + phrases[&(given, &entry[given][..])])).min(1.0).ln(),
                entry[1 - given].iter().map(word_score).sum(),
            ]
        };
        let links: Vec<Link> = (0..source.len() as u32)
            .flat_map(|source| (0..target.len() as u32).map(move |target| Link { source, target }))
            .collect();
        let scores = [&scores(1)[..], &scores(0), &[1.0]].concat();
        let pair = Pair {
            source,
            target,
            scores: &scores,
            reordering: &reordering,
            links: &links,
            count: 1,
        };
        // Only an entry without source words is refused, and that translates nothing.
        let _ = builder.add(&pair);
    }
    builder.finish()
}
