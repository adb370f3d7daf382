//! Each learner finds the rules of a made-up language, and applies them to what it has not seen.

use fastrand::Rng;
use tolmach_analysis::{
    Accuracy, Analyzer, Annotated, Factors, Induced, Paradigms, Reorderer, Transliterator, Word,
    conllu, from_wx, to_wx,
};
use tolmach_corpus::{Text, Tokenizer};
use tolmach_store::Stored;

fn stem(random: &mut Rng, stems: u64) -> String {
    let mut letters = Rng::with_seed(random.u64(..stems));
    (0..3)
        .flat_map(|_| {
            ["ptkmnl", "aiu"].map(|some| char::from(letters.choice(some.bytes()).unwrap()))
        })
        .collect()
}

/// `the NOUN(s) VERB(ed|es) the NOUN(s) [near the NOUN(s)] .`, where a noun's `y` becomes `ies`.
fn treebank(sentences: usize, stems: u64, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut sentence = |_| {
        let (mut rows, has_place) = (Vec::new(), random.bool());
        let noun = |rows: &mut Vec<String>, random: &mut Rng, head: usize, relation: &str| {
            let (stem, is_plural) = (stem(random, stems), random.bool());
            let (ending, number) = if is_plural { ("ies", "Plur") } else { ("y", "Sing") };
            rows.push(format!("the\tthe\tDET\t_\t_\t{}\tdet", rows.len() + 2));
            rows.push(format!(
                "{stem}{ending}\t{stem}y\tNOUN\t_\tNumber={number}\t{head}\t{relation}"
            ));
        };
        noun(&mut rows, &mut random, 3, "nsubj");
        let (verb, (ending, tense)) =
            (stem(&mut random, stems), [("ed", "Past"), ("es", "Pres")][random.usize(..2)]);
        rows.push(format!("{verb}{ending}\t{verb}\tVERB\t_\tTense={tense}\t0\troot"));
        noun(&mut rows, &mut random, 3, "obj");
        if has_place {
            rows.push("near\tnear\tADP\t_\t_\t8\tcase".to_owned());
            noun(&mut rows, &mut random, 3, "obl");
        }
        rows.push(".\t.\tPUNCT\t_\t_\t3\tpunct".to_owned());
        (1..).zip(rows).map(|(id, row)| format!("{id}\t{row}\t_\t_\n")).collect::<String>() + "\n"
    };
    (0..sentences).map(&mut sentence).collect()
}

fn plain(treebank: &str) -> Text {
    let lines: Vec<String> = conllu::parse(treebank)
        .unwrap()
        .iter()
        .map(|sentence| sentence.forms().join(" "))
        .collect();
    Text::from_tokens(&lines).unwrap()
}

#[test]
fn an_analyser_handles_unseen_words_and_is_the_same_on_any_threads() {
    let (train, test) = (treebank(300, 400, 1), treebank(100, 100_000, 2));
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Analyzer::train(&conllu::parse(&train).unwrap()).unwrap())
    };
    let (analyzer, folder) = (on(1), tempfile::tempdir().unwrap());
    assert_eq!(analyzer.table().checksum(), on(3).table().checksum());
    analyzer.save(folder.path().join("a")).unwrap();
    let analyzer = Analyzer::open(folder.path().join("a")).unwrap();
    let found = Accuracy::of(&analyzer, &conllu::parse(&test).unwrap());
    assert_eq!(
        [found.tags, found.features, found.lemmas, found.heads, found.relations],
        [found.words; 5]
    );
    assert_eq!(analyzer.readings("zorbies")[0].0.factored(), "zorbies|zorby|NOUN|Number=Plur");
    assert!(analyzer.readings("the")[0].1 > 600 && analyzer.analyze(&[], true).is_empty());

    // Whatever the words, the result is one tree.
    let mut random = Rng::with_seed(3);
    for length in [1, 2, 7, 3000] {
        let forms: Vec<&str> = (0..length)
            .map(|_| random.choice(["the", ".", "near", "𝒳", "İ", "x"]).unwrap())
            .collect();
        let sentence =
            conllu::Sentence { words: analyzer.analyze(&forms, true), ..Default::default() };
        assert_eq!(sentence.words.iter().filter(|word| word.head == Some(0)).count(), 1);
        assert_eq!(conllu::parse(&sentence.to_string()).unwrap(), [sentence]);
    }
}

const AWKWARD: &str = "# text = Don't go\n1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_\n1\tDo\tdo\tAUX\t_\t_\t3\taux\t_\t_\n\
    2\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_\n3\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n4\tnow\t_\tADV\t_\t_\t0\troot\t_\tA=B\n\n";

#[test]
fn crossing_arcs_and_tokens_of_several_words_are_learnt_from() {
    let windows =
        AWKWARD.replace("4\tnow", "3.1\t_\t_\t_\t_\t_\t_\t_\t_\t_\n4\tnow").replace('\n', "\r\n");
    let sentences = conllu::parse(&windows).unwrap();
    assert_eq!(sentences[0].to_string(), AWKWARD);
    let (analyzer, line) = (Analyzer::train(&sentences).unwrap(), "DON'T go!");
    let tokens = Tokenizer::new(&"en".parse().unwrap()).tokenize(line);
    assert_eq!(analyzer.words_of(line, &tokens).forms(), ["DO", "N'T", "go", "!"]);

    for (from, to, message) in [
        ("\t3\taux", "\t9\taux", "line 6: in the sentence that ends here, the heads of word 1"),
        ("0\troot\t_\tA", "2\troot\t_\tA", "lead to no root"),
        ("3\tgo\tgo", "3 go go", "line 5: expected the 10 fields"),
        ("4\tnow", "1\tnow", "line 6: expected word 4"),
        ("1-2", "1-9", "spans words"),
    ] {
        let found = conllu::parse(&AWKWARD.replace(from, to)).unwrap_err().to_string();
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn classes_and_stems_are_found_without_a_treebank() {
    let induced = Induced::train(&plain(&treebank(2000, 40, 1)), [], 6);
    let [a, b] = [1, 2].map(|seed| stem(&mut Rng::with_seed(seed), 40));
    let class = |word: String| induced.classes().of(&word).to_owned();
    let [verb, other_verb, noun] = [format!("{a}ed"), format!("{b}es"), format!("{a}y")].map(class);
    assert!(verb == other_verb && verb != noun && noun != class("the".to_owned()));
    let [singular, plural] = [format!("{a}y"), format!("{a}ies")];
    assert_eq!([induced.analyze(&singular).lemma, induced.analyze(&plural).lemma], [&*a; 2]);
    assert_eq!(induced.analyze(&plural).features, "Suffix=ies");
}

#[test]
fn a_form_that_was_never_seen_is_generated() {
    let (text, mut paradigms) = (treebank(100, 400, 1), Paradigms::default());
    let rare =
        Word { lemma: "zorby".into(), tag: "NOUN", features: "Number=Sing", ..Word::new("zorby") };
    conllu::parse(&text)
        .unwrap()
        .iter()
        .flat_map(|sentence| &sentence.words)
        .chain([&rare])
        .for_each(|word| paradigms.add(word, 1.0));
    let inflector = paradigms.finish();
    let new = inflector.forms("zorby").filter(|form| form.is_generated);
    let new: Vec<_> = new.map(|form| (form.form, inflector.cells().word(form.cell))).collect();
    assert_eq!(new, [("zorbies", "NOUN Number=Plur")]);
}

#[test]
fn verbs_go_last_and_prepositions_follow_their_nouns() {
    let (train, test) = (treebank(400, 400, 1), treebank(20, 100_000, 2));
    let (sentences, text) = (conllu::parse(&train).unwrap(), plain(&train));
    let order = |length: usize| {
        if length == 6 { vec![0, 1, 3, 4, 2, 5] } else { vec![0, 1, 6, 7, 5, 3, 4, 2, 8] }
    };
    // Articles have no links.
    let places = |index: usize| {
        let words = &sentences[index].words;
        let place = |at: usize| {
            order(words.len()).iter().position(|&word| word == at).map(|place| place as f32)
        };
        (0..words.len()).map(|at| place(at).filter(|_| words[at].form != "the")).collect()
    };
    let annotated = Annotated::new(&text, |index, _| sentences[index].words.clone());
    let reorderer =
        Reorderer::train(&annotated, Induced::train(&text, [], 6).classes().clone(), places);
    for sentence in conllu::parse(&test).unwrap() {
        assert_eq!(reorderer.order(&sentence.words), order(sentence.words.len()));
    }
    let mut long = reorderer.order(&vec![Word::new("x"); 1000]);
    long.sort_unstable();
    assert_eq!(long, Vec::from_iter(0..1000));
}

#[test]
fn transliterations_are_mined_from_other_pairs() {
    let mut random = Rng::with_seed(1);
    // `ka` is one letter, and `m` is two.
    let cyrillic = |word: &str| -> String {
        let letter =
            |c: char| "ptknlaiu".find(c).map_or(c, |at| "пткнлаиу".chars().nth(at).unwrap());
        word.replace("ka", "ж").replace('m', "мь").chars().map(letter).collect()
    };
    let mut pair = |index: usize| {
        let [word, other] = [(); 2].map(|()| stem(&mut random, 1 << 30));
        [word.clone(), cyrillic(if index.is_multiple_of(3) { &word } else { &other })]
    };
    let pairs: Vec<[String; 2]> = (0..1500).map(&mut pair).collect();
    let pairs: Vec<[&str; 2]> =
        pairs.iter().map(|pair| pair.each_ref().map(String::as_str)).collect();
    let mined = Transliterator::train(&[], &pairs).unwrap();
    assert!((470..540).contains(&mined.pairs()), "{}", mined.pairs());
    assert_eq!(mined.transliterate("Tukamil-2-pan", 3)[0].text, "тужмьил-2-пан");
    assert!(mined.transliterate("42", 3).is_empty() && Transliterator::train(&[], &[]).is_err());
}

#[test]
fn wx_goes_both_ways() {
    for (devanagari, wx) in [
        ("राम ने कई क़िताबें पढ़ीं, 25।", "rAma ne kaI kZiwAbeM paDZIM, 25।"),
        (
            "श्री कृष्ण ऑफ़िस डॉक्टर दुःख हँसी ज्ञान जगत्",
            "SrI kqRNa OYPZisa dOYktara xuHKa hazsI jFAna jagaw",
        ),
        ("ळ ऴ ऩ ऋषि औरत", "lYa lYZa nZa qRi Orawa"),
    ] {
        assert_eq!((&*to_wx(devanagari), &*from_wx(wx)), (wx, devanagari));
    }
    assert_eq!(to_wx("\u{95B}रा"), "jZarA");
}

#[test]
fn factors_are_read_in_the_order_that_is_named() {
    let factors: Factors = "surface,tag,lemma".parse().unwrap();
    let word = factors.read("a|b|NNS|c").unwrap();
    assert_eq!((word.form, word.any_tag(), &*word.lemma), ("a|b", "NNS", "c"));
    assert_eq!((factors.read("a|NNS"), factors.surface("||SYM||x")), (None, "||SYM||x"));
    assert!(
        ["lemma,tag", "surface,surface", "surface,pos"]
            .iter()
            .all(|list| list.parse::<Factors>().is_err())
    );
}
