//! Training and translation on a toy language, whose adjectives change places with their nouns.

use std::sync::LazyLock;

use proptest::prelude::*;
use tolmach_corpus::Bitext;
use tolmach_neural::{
    Course, Direction, Error, Hypothesis, Model, Precision, Search, Settings, Shape, State,
    Subwords, Trainer,
};
use tolmach_store::Stored;

const FORWARD: Direction = Direction { from: 0, to: 1 };
const NOUNS: [[&str; 2]; 5] =
    [["chat", "cat"], ["chien", "dog"], ["loup", "wolf"], ["renard", "fox"], ["cheval", "horse"]];
const COLOURS: [[&str; 2]; 4] =
    [["noir", "black"], ["blanc", "white"], ["gris", "grey"], ["roux", "red"]];

fn settings() -> Settings {
    let shape =
        Shape { width: 32, feed_forward: 64, heads: 2, encoder_layers: 1, decoder_layers: 1 };
    Settings {
        shape,
        warm_up: 100,
        learning_rate: 0.01,
        dropout: Some(0.05),
        ..Settings::default()
    }
}

/// It never has one animal twice in a sentence.
fn course() -> Course {
    let (mut random, mut sides) = (fastrand::Rng::with_seed(1), [Vec::new(), Vec::new()]);
    for _ in 0..400 {
        let (first, colour) = (random.usize(..5), COLOURS[random.usize(..4)]);
        let (noun, other) = (NOUNS[first], NOUNS[(first + random.usize(1..5)) % 5]);
        let number = if random.bool() { random.u32(2..500).to_string() } else { String::new() };
        sides[0].push(format!("le {} {} voit {number} {}", noun[0], colour[0], other[0]));
        sides[1].push(format!("the {} {} sees {number} {}", colour[1], noun[1], other[1]));
    }
    let corpus = [(FORWARD, Bitext::from_tokens(&sides[0], &sides[1]).unwrap())];
    Course::new(&["fr".parse().unwrap(), "en".parse().unwrap()], &corpus, &settings(), 1).unwrap()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let course = course();
    let mut trainer = Trainer::new(&course, &settings(), 1, None).unwrap();
    (0..1000).for_each(|_| _ = trainer.step());
    trainer.model()
});

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn translate(line: &str, search: Search) -> Vec<Hypothesis> {
    MODEL.translate(&[&words(line)], FORWARD, &search).remove(0)
}

#[test]
fn every_way_to_search_finds_the_translation() {
    for precision in [Precision::Int8, Precision::Float] {
        for (beam, shortlist) in [(1, true), (4, false), (9, true)] {
            let found = translate(
                "le loup gris voit 7,5 chat",
                Search { beam, shortlist, precision, attention: true },
            );
            assert_eq!(found[0].words, words("the grey wolf sees 7,5 cat"));
            assert_eq!(found[0].copied, [None, None, None, None, Some(4), None]);
            assert!(found.len() == beam && found.is_sorted_by(|a, b| a.score() >= b.score()));
            assert_eq!(found[0].attention.len(), 6);
            assert!(
                found[0]
                    .attention
                    .iter()
                    .all(|row| row.len() == 6 && (row.iter().sum::<f32>() - 1.0).abs() < 1e-4)
            );
        }
    }
}

#[test]
fn a_translation_does_not_depend_on_its_batch() {
    let lines = ["le chat noir voit chien", "", "le renard roux voit 12 cheval le le", "loup"];
    let sentences = lines.map(words);
    let together =
        MODEL.translate(&sentences.each_ref().map(|own| &own[..]), FORWARD, &Search::default());
    assert_eq!(together, lines.map(|line| translate(line, Search::default())));
}

#[test]
fn what_has_no_word_to_translate_is_copied() {
    let line = "1 , 2 3 4 5 ( https://example.org/a ) 猫";
    assert_eq!(translate(line, Search::default())[0].words, words(line));
}

#[test]
fn neighbouring_numbers_stay_together() {
    let found = translate("le chat noir voit +49 30 1234 chien", Search::default());
    assert_eq!(found[0].words, words("the black cat sees +49 30 1234 dog"));
}

#[test]
fn an_untrained_network_does_not_loop() {
    let model = Trainer::new(&course(), &settings(), 1, None).unwrap().model();
    for found in
        model.translate(&[&words("le chat voit chien")], FORWARD, &Search::default()).remove(0)
    {
        let repeats = |period: usize| {
            found.ids.windows(3 * period).any(|own| own[period..] == own[..2 * period])
        };
        assert!(found.ids.len() > 3 && !(1..=4).any(repeats), "{:?}", found.ids);
    }
}

#[test]
fn rescoring_gives_the_probabilities_of_the_search() {
    let (line, search) =
        ("le chien blanc voit 3 loup", Search { shortlist: false, ..Search::default() });
    let best = translate(line, search).remove(0);
    let others =
        ["the dog white sees 3 wolf", "the white dog sees 3", "the white dog sees 4 wolf", ""];
    let all =
        [vec![best.words.iter().map(String::as_str).collect()], others.map(words).into()].concat();
    let scores = MODEL.rescore(&words(line), &all, FORWARD, search.precision);
    assert!((scores[0].0 - best.log_probability).abs() < 1e-4 && scores[0].1 == best.length);
    for (own, score) in all.iter().zip(&scores).skip(1) {
        assert!(score.0 < scores[0].0 - 1.0, "{own:?}");
        assert_eq!(
            MODEL.rescore(&words(line), std::slice::from_ref(own), FORWARD, search.precision),
            [*score]
        );
    }
}

#[test]
fn a_resumed_run_is_the_same_as_an_unbroken_one() {
    let (course, folder) = (course(), tempfile::tempdir().unwrap());
    let run = |steps: usize, state| {
        let mut trainer = Trainer::new(&course, &settings(), 7, state).unwrap();
        (0..steps).for_each(|_| _ = trainer.step());
        assert!(trainer.position().epochs > 0);
        trainer.state().clone()
    };
    let path = folder.path().join("state");
    run(45, None).save(&path).unwrap();
    assert!(run(40, Some(State::open(&path).unwrap())) == run(85, None));

    let other = Settings { shape: Shape { encoder_layers: 2, ..settings().shape }, ..settings() };
    assert!(matches!(
        Trainer::new(&course, &other, 7, State::open(&path).ok()),
        Err(Error::OtherState)
    ));
}

#[test]
fn a_saved_model_translates_the_same_and_exports_its_weights() {
    let (folder, line) = (tempfile::tempdir().unwrap(), "le chat roux voit chien");
    MODEL.save(folder.path().join("model")).unwrap();
    let opened = Model::open(folder.path().join("model")).unwrap();
    assert_eq!(
        opened.translate(&[&words(line)], FORWARD, &Search::default())[0],
        translate(line, Search::default())
    );

    let bytes = opened.to_safetensors().unwrap();
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(tensors.tensor("decoder.0.feed_forward.first.weight").unwrap().shape(), [64, 32]);
    let learnt = tensors.iter().filter(|(name, _)| *name != "positions");
    assert_eq!(learnt.map(|(_, own)| own.data().len() / 4).sum::<usize>(), opened.parameters());
}

proptest! {
    #[test]
    fn subwords_spell_any_word_exactly(known in prop::collection::vec("[abé猫]{1,9}", 0..30), word in "[abé猫]{0,200}\\PC{0,9}") {
        let subwords = Subwords::learn(known.iter().map(|word| (&**word, 9)), 300);
        let bytes = Vec::from_iter(subwords.encode(&word).into_iter().flat_map(|own| subwords.piece(own).to_vec()));
        prop_assert_eq!(bytes, format!(" {word}").into_bytes());
        prop_assert!(subwords.count() <= 300);
    }

    #[test]
    fn any_line_gets_an_answer_with_each_of_its_numbers_once(line in "((le|chat|voit|noir|[0-9]{1,3}|\\PL|[a-zé]{1,40}) ){0,14}") {
        let words = words(&line);
        for found in translate(&line, Search::default()) {
            for at in (0..words.len()).filter(|&at| words[at].contains(char::is_numeric)) {
                let copies = found.words.iter().zip(&found.copied).filter(|own| *own.1 == Some(at));
                prop_assert_eq!(Vec::from_iter(copies.map(|own| own.0)), [words[at]]);
            }
        }
    }
}
