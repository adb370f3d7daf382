//! One word, however it is typed.

use std::borrow::Cow;

use tolmach_corpus::{Text, Truecaser, normalize_hindi};

#[test]
fn nuktas_dandas_digits_and_joiners_are_normalised() {
    let typed = "\u{95B}रा बडा\u{93C} पढ\u{93C}\u{93C}ो राष्\u{200D}ट्र १९४७ है | a|b हरि।।";
    assert_eq!(normalize_hindi(typed), "ज\u{93C}रा बड\u{93C}ा पढ\u{93C}ो राष्ट्र 1947 है । a|b हरि॥");
}

#[test]
fn a_corpus_keeps_its_usual_spelling_of_each_word() {
    let text = Text::from_tokens(&["हिंदी यहाँ जरूर", "हिन्दी यहाँ जरूर", "हिंदी यहां"]).unwrap();
    let respell = |language: &str| {
        let mut words = ["हिन्दी", "यहां", "ज\u{93C}रूर", "१२", "अन्न"].map(Cow::from);
        Truecaser::train(&text, &language.parse().unwrap()).apply(&mut words);
        words.join(" ")
    };
    assert_eq!(respell("hi"), "हिंदी यहाँ जरूर 12 अन्न");
    assert_eq!(respell("mr"), "हिन्दी यहां ज\u{93C}रूर १२ अन्न");
}
