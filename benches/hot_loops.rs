//! Each hot loop on its own. The corpus is the starter, or the folder in `TOLMACH_BENCH_CORPUS` if
//! that has `train` and `test` files in `.fr` and `.en`.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use criterion::{Criterion, Throughput};
use tolmach_align::{Aligner, Hmm, Symmetrization, align_sentences};
use tolmach_corpus::{Bitext, Detokenizer, Language, Lines, Suffixes, Text, Tokenizer, Truecaser};
use tolmach_decode::{Decoder, Features, NBest, Tables};
use tolmach_eval::{Bleu, Chrf, Ter, TestSet};
use tolmach_ibm1::{Em, Estimation, Model1, Model2};
use tolmach_tune::{List, Method};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times `work`, and reports it as words a second.
fn bench<T>(
    criterion: &mut Criterion,
    (group, name): (&str, &str),
    words: usize,
    mut work: impl FnMut() -> T,
) {
    let mut group = criterion.benchmark_group(group);
    group.sample_size(10).throughput(Throughput::Elements(words as u64));
    group.bench_function(name, |bencher| bencher.iter(|| black_box(work())));
}

fn read(name: &str) -> Result<Vec<String>> {
    let starter = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora/starter");
    let folder = std::env::var_os("TOLMACH_BENCH_CORPUS").map_or_else(starter, PathBuf::from);
    Ok(Lines::read(&folder.join(name))?.to_vec().into_iter().map(str::to_owned).collect())
}

fn tokenized(name: &str) -> Result<Text> {
    Ok(Text::from_raw(
        &read(name)?,
        &Tokenizer::new(&Language::of_file(Path::new(name)).unwrap_or_default()),
    )?)
}

fn spelt(text: &Text) -> Vec<Vec<&str>> {
    text.sentences().map(|ids| ids.iter().map(|&id| text.vocabulary().word(id)).collect()).collect()
}

fn corpus(criterion: &mut Criterion, text: &Text) -> Result {
    let (french, lines, words) = ("fr".parse()?, read("train.fr")?, text.word_count());
    let (tokenizer, detokenizer, sentences) =
        (Tokenizer::new(&french), Detokenizer::new(&french), spelt(text));
    bench(criterion, ("corpus", "tokenize"), words, || Text::from_raw(&lines, &tokenizer));
    bench(criterion, ("corpus", "truecase"), words, || {
        Truecaser::train(text, &french).apply_to_text(text, &Default::default())
    });
    bench(criterion, ("corpus", "detokenize"), words, || {
        sentences.iter().map(|words| detokenizer.detokenize(words).len()).sum::<usize>()
    });
    bench(criterion, ("corpus", "suffixes"), words, || {
        Suffixes::sort(
            text.words(),
            text.vocabulary().len(),
            7,
            tolmach_store::Shard::WHOLE,
            &Default::default(),
        )
    });
    Ok(())
}

fn em(criterion: &mut Criterion, bitext: &Bitext) -> Result {
    let (words, estimation) =
        (bitext.source().word_count(), Estimation { agreement: true, smoothing: 0.0 });
    bench(criterion, ("em", "cells"), words, || {
        Em::new(bitext, estimation, &Default::default()).is_ok()
    });
    let mut em = Em::new(bitext, estimation, &Default::default())?;
    bench(criterion, ("em", "model1"), words, || em.iterate(&mut [Model1; 2]));
    bench(criterion, ("em", "model2"), words, || em.iterate(&mut [Model2::default(); 2]));
    bench(criterion, ("em", "hmm"), words, || em.iterate(&mut [Hmm::new(0.2), Hmm::new(0.2)]));
    let train = || Aligner::train(bitext, &Default::default(), Default::default(), |_| {});
    bench(criterion, ("align", "train"), words, || train().is_ok());
    let aligner = train()?;
    bench(criterion, ("align", "links"), words, || aligner.align_all(bitext));
    let (texts, sizes) = ([bitext.source(), bitext.target()], [[bitext.len(); 2]]);
    bench(criterion, ("align", "sentences"), words, || {
        align_sentences(texts, &sizes, Default::default(), Default::default(), |_, _| {}).is_ok()
    });
    Ok(())
}

/// Each stage from the links on, with what the one before it made.
fn translation(criterion: &mut Criterion, bitext: &Bitext) -> Result {
    let words = bitext.source().word_count();
    let links = |symmetrize| {
        tolmach_align::align(
            bitext,
            &tolmach_align::Settings { symmetrize, ..Default::default() },
            |_| {},
        )
    };
    let (forward, reverse) = (links(Symmetrization::Forward)?, links(Symmetrization::Reverse)?);
    let symmetrize = || {
        (0..bitext.len())
            .map(|pair| {
                Symmetrization::GrowDiagFinalAnd.combine(forward.links(pair), reverse.links(pair))
            })
            .collect()
    };
    bench(criterion, ("align", "symmetrize"), words, symmetrize);
    let alignment = tolmach_align::Alignment::new(symmetrize());
    let build = || tolmach_phrase::build(bitext, &alignment, &Default::default(), |_, _| {});
    bench(criterion, ("phrase", "build"), words, build);
    bench(criterion, ("lm", "estimate"), bitext.target().word_count(), || {
        tolmach_lm::estimate(bitext.target(), 5)
    });
    let (phrases, lm) = (build()?, tolmach_lm::estimate(bitext.target(), 5)?.model);

    let (source, target) = (tokenized("test.fr")?, tokenized("test.en")?);
    let (words, sentences, translations) = (source.word_count(), spelt(&source), spelt(&target));
    let spans = || sentences.iter().flat_map(|words| (1..=3).flat_map(|n| words.windows(n)));
    bench(criterion, ("phrase", "lookup"), words, || {
        spans().map(|span| phrases.lookup_words(span.iter().copied()).len()).sum::<usize>()
    });
    for (name, lm) in [("query", &lm), ("query-compact", &lm.to_compact())] {
        bench(criterion, ("lm", name), target.word_count(), || {
            translations
                .iter()
                .map(|words| lm.score_sentence(words.iter().copied()).log10)
                .sum::<f64>()
        });
    }
    let weights = Features::default_weights();
    let decoder = Decoder::new(Tables::new(phrases, lm), weights.clone(), Default::default())?;
    let decode = |n: usize| {
        sentences.iter().map(|words| decoder.decode(words, NBest::distinct(n))).collect::<Vec<_>>()
    };
    bench(criterion, ("decode", "best"), words, || decode(1));
    bench(criterion, ("decode", "100-best"), words, || decode(100));

    let references = [read("test.en")?];
    let (bleu, chrf) =
        (TestSet::new(Bleu::default(), &references)?, TestSet::new(Chrf::default(), &references)?);
    let (mut lists, mut best) =
        (vec![List::new(weights.as_slice().len()); sentences.len()], Vec::new());
    for (i, derivations) in decode(100).iter().enumerate() {
        let text = |derivation| decoder.spell(derivation, &sentences[i]).join(" ");
        best.push(text(&derivations[0]));
        for derivation in derivations {
            lists[i].add(derivation.features.as_slice(), || bleu.statistics(i, &text(derivation)));
        }
    }
    bench(criterion, ("eval", "bleu"), words, || bleu.score(&best));
    bench(criterion, ("eval", "chrf"), words, || chrf.score(&best));
    let ter = TestSet::new(Ter::default(), &references)?;
    bench(criterion, ("eval", "ter"), words, || ter.score(&best));
    for (name, method) in [("mira", Method::Mira), ("mert", Method::Mert)] {
        bench(criterion, ("tune", name), words, || {
            method.optimize(&lists, bleu.metric(), weights.as_slice(), 1)
        });
    }
    Ok(())
}

fn main() -> Result {
    let mut criterion = Criterion::default().configure_from_args();
    let bitext = Bitext::new(tokenized("train.fr")?, tokenized("train.en")?)?;
    corpus(&mut criterion, bitext.source())?;
    em(&mut criterion, &bitext)?;
    translation(&mut criterion, &bitext)?;
    criterion.final_summary();
    Ok(())
}
