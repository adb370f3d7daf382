//! Text rules 3 to 6 and 9: tokens, their case, and the way back to text.

use std::borrow::Cow;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tolmach_corpus::{
    Casing, Detokenizer, END, Language, Suffixes, Text, Tokenizer, Truecaser, Vocabulary,
    split_long_line, split_sentences, split_tokens,
};

fn language(tag: &str) -> Language {
    tag.parse().unwrap()
}

fn words(tag: &str, line: &str) -> Vec<String> {
    Tokenizer::new(&language(tag))
        .tokenize(line)
        .into_iter()
        .map(|token| token.text.into_owned())
        .collect()
}

/// Each line is split as shown, and joined back into itself.
#[test]
fn ordinary_text_makes_the_round_trip() {
    for (tag, line, tokens) in [
        (
            "en",
            "Mr. O'Brien didn't pay $1,200.50 (or 5%).",
            "Mr. O'Brien didn 't pay $ 1,200.50 ( or 5 % ) .",
        ),
        (
            "en",
            "It’s the dogs’ “best” toy, isn’t it?!",
            "It ’s the dogs ’ “ best ” toy , isn ’t it ?!",
        ),
        (
            "en",
            "She said \"wait...\" and/or 'go' at 10:30 p.m.",
            "She said \" wait ... \" and / or ' go ' at 10:30 p.m.",
        ),
        ("en", "It fell from +3 to -4.5 in 1990-1995.", "It fell from +3 to -4.5 in 1990-1995 ."),
        (
            "en",
            "See (https://a.org/x_(y)?q=1&r=2), or a.b+c@d.co.uk.",
            "See ( https://a.org/x_(y)?q=1&r=2 ) , or a.b+c@d.co.uk .",
        ),
        (
            "en",
            "Hi %1$s, {name} has %d of %(all)s {{n}}.",
            "Hi %1$s , {name} has %d of %(all)s {{n}} .",
        ),
        ("en", "| ||| <s> </s> <unk> NULL &amp; [x]", "| ||| <s> </s> <unk> NULL &amp; [x]"),
        ("en", "We 👨‍👩‍👧 👍🏽 🇹🇷 1️⃣ it.", "We 👨‍👩‍👧 👍🏽 🇹🇷 1️⃣ it ."),
        (
            "fr",
            "Y a-t-il « l’eau » qu'il veut aujourd'hui ?",
            "Y a -t-il « l’ eau » qu' il veut aujourd'hui ?",
        ),
        (
            "fr",
            "Donne-le-moi : M. Roux a 20 % de 3,5 € !",
            "Donne -le -moi : M. Roux a 20 % de 3,5 € !",
        ),
        (
            "de",
            "Am 3. Mai sagte er: „Ein- und Ausgang, z.B. »hier«.“",
            "Am 3. Mai sagte er : „ Ein- und Ausgang , z.B. » hier « . “",
        ),
        (
            "en",
            "He says 'hello' to the dogs' and cats' owners.",
            "He says ' hello ' to the dogs ' and cats ' owners .",
        ),
        (
            "fr",
            "Il y en a. Ouvrez .profile, /etc/hosts et a.fr?q=1 pour rené@été.fr.",
            "Il y en a . Ouvrez .profile , /etc/hosts et a.fr?q=1 pour rené@été.fr .",
        ),
        ("sv", "Han sa ”hej” igen.", "Han sa ” hej ” igen ."),
        ("ja", "2024年3月", "2024 年 3 月"),
        ("es", "¿Dónde está «eso»?", "¿ Dónde está « eso » ?"),
        ("tr", "Tom'un %50 payı 2010'da İzmir’de.", "Tom 'un % 50 payı 2010 'da İzmir ’de ."),
        ("hi", "क्\u{200d}या हिन्दी है।", "क्\u{200d}या हिन्दी है ।"),
        ("fa", "می\u{200c}خواهم؟", "می\u{200c}خواهم ؟"),
        ("zh", "我们喜欢北京。", "我们 喜欢 北京 。"),
        ("th", "ภาษาไทย", "ภาษา ไทย"),
    ] {
        assert_eq!(words(tag, line).join(" "), tokens);
        assert_eq!(Detokenizer::new(&language(tag)).detokenize(&words(tag, line)), line);
    }
}

#[test]
fn text_for_a_moses_model_is_split_as_moses_splits_it() {
    for (tag, line, tokens) in [
        (
            "fr",
            "Aujourd'hui, avez-vous 2004/38 à 10:30?!",
            "Aujourd' hui , avez-vous 2004 / 38 à 10 : 30 ? !",
        ),
        ("en", "AT&T's 1,200.5 o'clock", "AT & T 's 1,200.5 o 'clock"),
        ("de", "Wie geht's", "Wie geht ' s"),
    ] {
        let found: Vec<_> = Tokenizer::for_moses(&language(tag))
            .tokenize(line)
            .into_iter()
            .map(|token| token.text)
            .collect();
        assert_eq!(found.join(" "), tokens);
    }
    assert_eq!(
        truecase(&truecaser("en", &["the eu in may"]), "The EU in 5 May").0,
        "the eu in 5 may"
    );
}

#[test]
fn tokenised_text_is_split_at_ascii_space_alone() {
    let tokens: Vec<_> = split_tokens(" a\u{a0}b\tC, e\u{301}").map(|token| token.text).collect();
    assert_eq!(tokens, ["a\u{a0}b", "C,", "e\u{301}"]);
}

fn truecaser(tag: &str, lines: &[&str]) -> Truecaser {
    let text = Text::from_raw(lines, &Tokenizer::new(&language(tag))).unwrap();
    Truecaser::train(&text, &language(tag))
}

fn truecase(casing: &Truecaser, line: &str) -> (String, Casing) {
    let mut words: Vec<Cow<str>> =
        words(casing.language().code(), line).into_iter().map(Cow::from).collect();
    let how = casing.apply(&mut words);
    (words.join(" "), how)
}

const ENGLISH: [&str; 4] = [
    "The man who runs the NATO office in Paris doesn't walk 5 km.",
    "We met the man with a bill and a mark from Paris.",
    "Tell us who has the iPhone and 3 mW, as the US asked us.",
    "Then we met Bill and Mark with the bill and the mark.",
];

#[test]
fn capitals_and_title_case_give_the_same_words() {
    let casing = truecaser("en", &ENGLISH);
    let expected = "the man who runs the NATO office in Paris doesn 't walk 5 km .";
    for (line, how) in [
        (ENGLISH[0].to_owned(), Casing::Sentence),
        (ENGLISH[0].to_uppercase(), Casing::Upper),
        (ENGLISH[0].to_lowercase(), Casing::Lower),
        (ENGLISH[0].replace('\'', "’"), Casing::Sentence),
        (
            "The Man Who Runs the NATO Office in Paris Doesn't Walk 5 km.".to_owned(),
            Casing::Sentence,
        ),
        (
            "The Man Who Runs The Nato Office In Paris Doesn'T Walk 5 Km.".to_owned(),
            Casing::Sentence,
        ),
        (
            "The MAN WHO RUNS the NATO OFFICE in Paris doesn't walk 5 km.".to_owned(),
            Casing::Sentence,
        ),
    ] {
        assert_eq!(truecase(&casing, &line), (expected.to_owned(), how), "{line}");
    }
}

#[test]
fn names_acronyms_and_units_keep_their_case() {
    let casing = truecaser("en", &ENGLISH);
    for line in ["we met Bill and Mark", "the US and the WHO", "the office has 3 MW", "the iPhone"]
    {
        assert_eq!(truecase(&casing, line).0, line);
    }
    assert_eq!(truecase(&truecaser("zh", &["这个 App 很 good"]), "请下载APP").1, Casing::Sentence);
    let mut shouted =
        ["we", "ran", "5", "km", "to", "www.a.org", "with", "%s", "iPhone"].map(Cow::from);
    Casing::Upper.restore(&mut shouted, &language("en"), &[]);
    assert_eq!(shouted.join(" "), "WE RAN 5 km TO www.a.org WITH %s iPhone");
}

#[test]
fn case_follows_the_language() {
    let turkish = truecaser("tr", &["Bu ılık ve iyi."]);
    assert_eq!(truecase(&turkish, "ILIK VE İYİ").0, "ılık ve iyi");
    assert_eq!(truecase(&turkish, "İyi. Ilık.").0, "iyi . ılık .");
    let mut sentence = ["\"", "iyi", ".", "ılık", "su"].map(Cow::from);
    Casing::Sentence.restore(&mut sentence, &language("tr"), &[]);
    assert_eq!(sentence.join(" "), "\" İyi . Ilık su");
    assert_eq!(
        truecase(&truecaser("de", &["Auf der großen Straße."]), "DER GROSSEN STRASSE").0,
        "der großen Straße"
    );
}

fn any_line() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        4 => "[a-cA-CİıéÅßñ한ガ]{1,4}",
        2 => "[ -/:-@\\[-`{-~’«»“„…0-2 ]{1,3}",
        1 => "[\u{301}\u{323}\u{338}\u{94d}क़\u{200d}≠語ไ😀\u{fe0f}]{1,2}",
        1 => prop::sample::select(vec!["http://", "www.", "%s", "{x}", "&lt;", "<b>", "l'", "'s", "-il", " "]).prop_map(String::from),
        1 => "\\PC",
    ];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn any_tag() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["en", "fr", "de", "tr", "zh", "und"])
}

#[test]
fn running_text_is_split_into_sentences() {
    for (tag, text, expected) in [
        (
            "en",
            "Mr. J. Smith paid $3.50 (or so). \"Why?\" she asked. \"It is late.\" See www.x.org... Bye!",
            "Mr. J. Smith paid $3.50 (or so).|\"Why?\" she asked.|\"It is late.\"|See www.x.org...|Bye!",
        ),
        ("fr", "« Il pleut ! » Elle sort. Où ?", "« Il pleut ! »|Elle sort.|Où ?"),
        (
            "de",
            "Am 3. Juli kam er. »Gut.« Dann ging er.",
            "Am 3. Juli kam er.|»Gut.«|Dann ging er.",
        ),
        (
            "en",
            "1. Buy milk\nCall the bank on Friday\nWrite to Anna",
            "1. Buy milk|Call the bank on Friday|Write to Anna",
        ),
        ("zh", "他来了。“你好！”她走了。", "他来了。|“你好！”|她走了。"),
        (
            "en",
            "Title\nThis paragraph was wrapped by\nJohn at thirty columns or so,\nlong ago. It ends.\n\nNext",
            "Title|This paragraph was wrapped by John at thirty columns or so, long ago.|It ends.|Next",
        ),
        (
            "en",
            "A heading of some length\nOne line. Each is a paragraph.\nAnother paragraph is here too.\nAnd the last one ends the text.",
            "A heading of some length|One line.|Each is a paragraph.|Another paragraph is here too.|And the last one ends the text.",
        ),
    ] {
        assert_eq!(split_sentences(text, &Tokenizer::new(&language(tag))).join("|"), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nfc_and_nfd_give_the_same_tokens(line in any_line(), tag in any_tag()) {
        let (nfc, nfd) = (ComposingNormalizerBorrowed::new_nfc().normalize(&line), DecomposingNormalizerBorrowed::new_nfd().normalize(&line));
        prop_assert_eq!(words(tag, &nfc), words(tag, &nfd));
    }

    #[test]
    fn all_spaces_are_alike_and_invisible_characters_hide_nothing(
        line in any_line(),
        tag in any_tag(),
        space in "[\t\r\u{c}\u{85}\u{a0}\u{2009}\u{202f}\u{2028}\u{3000}]",
        invisible in "[\u{feff}\u{ad}]",
        every in 1usize..5,
    ) {
        let spaced = line.replace(' ', &space);
        let hidden: String = spaced.chars().enumerate().map(|(i, c)| format!("{}{c}", if i % every == 0 { &invisible } else { "" })).collect();
        prop_assert_eq!(words(tag, &hidden), words(tag, &line));
    }

    #[test]
    fn tokens_keep_their_offsets_and_lose_nothing(line in any_line(), tag in any_tag()) {
        let line = ComposingNormalizerBorrowed::new_nfc().normalize(&line).replace(['\u{ad}', '\u{200b}'], "");
        let mut end = 0;
        for token in Tokenizer::new(&language(tag)).tokenize(&line) {
            prop_assert!(line[end..token.span.start].trim().is_empty());
            prop_assert_eq!(&line[token.span.clone()], &token.text);
            prop_assert!(!token.text.is_empty() && !token.text.contains(char::is_whitespace));
            end = token.span.end;
        }
        prop_assert!(line[end..].trim().is_empty());
    }

    #[test]
    fn offsets_point_into_text_that_is_not_normal(written in prop::collection::vec("[aéÅñ한]{1,4}", 1..6)) {
        let nfd: Vec<String> = written.iter().map(|word| DecomposingNormalizerBorrowed::new_nfd().normalize(word).into_owned()).collect();
        let line = format!("\u{feff}{}", nfd.join("\u{a0}"));
        let tokens = Tokenizer::new(&language("en")).tokenize(&line);
        prop_assert_eq!(tokens.iter().map(|token| &line[token.span.clone()]).collect::<Vec<_>>(), nfd);
        prop_assert_eq!(tokens.iter().map(|token| &*token.text).collect::<Vec<_>>(), written);
    }

    #[test]
    fn detokenising_changes_only_spaces(line in any_line(), tag in any_tag()) {
        let tokens = words(tag, &line);
        prop_assert_eq!(Detokenizer::new(&language(tag)).detokenize(&tokens).replace(' ', ""), tokens.concat());
    }

    #[test]
    fn a_corpus_and_a_line_are_truecased_alike(lines in prop::collection::vec(any_line(), 1..4), tag in any_tag()) {
        let text = Text::from_raw(&lines, &Tokenizer::new(&language(tag))).unwrap();
        let casing = Truecaser::train(&text, &language(tag));
        let cased = casing.apply_to_text(&text, &Default::default()).unwrap();
        for (line, ids) in lines.iter().zip(cased.sentences()) {
            let spelt: Vec<&str> = ids.iter().map(|&id| cased.vocabulary().word(id)).collect();
            prop_assert_eq!(truecase(&casing, line).0, spelt.join(" "));
        }
    }

    #[test]
    fn long_lines_are_cut_at_the_strongest_end(line in "([a,;.] ){0,40}", limit in 1usize..12) {
        let tokens: Vec<_> = split_tokens(&line).collect();
        let pieces = split_long_line(&tokens, limit);
        prop_assert_eq!(pieces.iter().cloned().flatten().collect::<Vec<_>>(), (0..tokens.len()).collect::<Vec<_>>());
        prop_assert!(pieces.iter().all(|piece| piece.len() <= limit));
        for piece in &pieces[..pieces.len() - 1] {
            let strength = |at: usize| "a,;.".find(&*tokens[at].text);
            prop_assert_eq!(Some(piece.end - 1), (piece.start..piece.start + limit).max_by_key(|&at| strength(at)));
        }
    }

    #[test]
    fn a_vocabulary_tells_apart_words_that_differ_in_a_byte_or_in_length(words in prop::collection::btree_set("a{0,18}[aé\\x00]{0,3}", 2..40)) {
        let known = words.len() / 2;
        let vocabulary = Vocabulary::new(words.iter().take(known).map(String::as_str));
        prop_assert!(vocabulary.iter().eq(words.iter().take(known)));
let ids: Vec<_> = vocabulary.ids(words.iter().map(String::as_str)).collect();
        let line = words.iter().map(|word| format!("{word} \t")).collect::<String>();
        prop_assert_eq!(vocabulary.ids_of_line(line.trim_end()).collect::<Vec<_>>(), vocabulary.ids(line.split_ascii_whitespace()).collect::<Vec<_>>());
        prop_assert_eq!(ids, (0..words.len()).map(|id| (id < known).then_some(id as u32)).collect::<Vec<_>>());
    }

    #[test]
    fn suffixes_group_equal_ngrams(lines in prop::collection::vec("([abc] ){0,7}", 1..6), n in 1u8..5) {
        let text = Text::from_tokens(&lines).unwrap();
        let suffixes = Suffixes::sort(text.words(), text.vocabulary().len(), 4, tolmach_store::Shard::WHOLE, &Default::default()).unwrap();
        let mut expected = std::collections::BTreeMap::<_, Vec<u32>>::new();
        for (position, ngram) in (0..).zip(text.words().windows(n.into())).filter(|(_, ngram)| !ngram.contains(&END)) {
            expected.entry(ngram).or_default().push(position);
        }
        let ranks: Vec<usize> = (0..suffixes.positions.len()).filter(|&rank| suffixes.lengths[rank] >= n).collect();
        let mut found: Vec<Vec<u32>> = ranks.chunk_by(|_, &next| suffixes.shared[next] >= n).map(|run| run.iter().map(|&rank| suffixes.positions[rank]).collect()).collect();
        found.iter_mut().for_each(|positions| positions.sort_unstable());
        prop_assert_eq!(found, expected.into_values().collect::<Vec<_>>());
    }
}
