//! Word lists as people keep them.

use tolmach_corpus::{Dictionary, DictionaryError, PartOfSpeech};

fn read(text: &str) -> Result<Dictionary, DictionaryError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    Dictionary::read(file.path())
}

#[test]
fn every_separator_gives_the_same_entries() {
    let expected = Dictionary::new([["chat", "cat"], ["oui, bien sûr", "yes"], ["eau", "water"]]);
    for text in [
        "chat\tcat\tN\noui, bien sûr\tyes\t\neau\twater\tN",
        "\u{FEFF}chat,cat\r\n,\r\n\"oui, bien sûr\",yes\r\n\r\neau,water\r\n",
        "chat ; cat\noui, bien sûr;yes\n\"eau\";\"water\"\n",
        "chat ||| cat\noui, bien sûr ||| yes\neau ||| water\n",
        "cat @ chat\nyes @ oui, bien sûr\nwater @ eau\n",
    ] {
        assert_eq!(Dictionary::new(read(text).unwrap().entries()), expected, "{text}");
    }
    assert_eq!(
        read("chat cat\neau  water 0.5\n").unwrap(),
        Dictionary::new([["chat", "cat"], ["eau", "water"]])
    );
}

#[test]
fn a_row_that_is_no_entry_is_named() {
    for (text, line) in [
        ("My words\nchat\tcat\neau\twater", 1),
        ("chat cat\npomme de terre potato", 2),
        ("a,b\n\nc,\"d\ne\",f", 3),
    ] {
        assert!(read(text).unwrap_err().to_string().contains(&format!("line {line}:")), "{text}");
    }
}

#[test]
fn several_translations_and_parts_of_speech_are_found_in_any_layout() {
    let [noun, verb] = [PartOfSpeech::Noun, PartOfSpeech::Verb].map(Some);
    let expected: Dictionary =
        [(["book", "livre"], noun), (["book", "bouquin"], noun), (["give up", "renoncer"], verb)]
            .into_iter()
            .collect();
    for text in [
        "book\tlivre; bouquin\tN\ngive up\trenoncer\tPhrV",
        "book\tlivre\tnoun\t12\nbook\tbouquin (familier)\tnoun\t3\ngive up\trenoncer\tv.\t0.5",
        "English,POS,French,Example\nbook,NOUN,\"livre, bouquin\",lire\ngive up,VERB,renoncer,",
        "book (n.);livre;bouquin\ngive up [v];renoncer;",
        "word\ttranslation 1\ttranslation 2\ttype\nbook\tlivre\tbouquin\tn\ngive up\trenoncer\t\tvi",
        "book\tlivre / bouquin\tN\tI read a good book.\ngive up\trenoncer\tV\tNever give up on it.",
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text}");
    }
    let whole = [
        ["1,000", "1,000"],
        ["thousand", "1,000"],
        ["kph", "km/h"],
        ["yes, sir", "oui, monsieur"],
        ["(", "("],
        ["is", "a"],
    ];
    assert_eq!(
        read(&whole.map(|entry| entry.join("\t")).join("\n")).unwrap(),
        Dictionary::new(whole)
    );
}

#[test]
fn numbers_labels_and_notes_are_no_part_of_an_entry() {
    let expected =
        Dictionary::new([["big", "बड़ा"], ["large", "बड़ा"], ["bank", "तट"], ["bank", "बैंक"]]);
    for text in [
        "# My words\nbig; large - बड़ा\nbank - तट, बैंक",
        "big/large = बड़ा\nbank = तट/बैंक",
        "big, large: adj. बड़ा\nbank: 1. तट {m} 2. बैंक; {m}",
        "My words,,\nNo,EN,HI\n1,big,बड़ा\n2,large,बड़ा\n3,bank, \"तट, बैंक\"",
        "adj\tbig\tबड़ा\nadj\tlarge\tबड़ा\nn\tbank\tतट; बैंक",
        "big,बड़ा;\nlarge,बड़ा;\nbank,तट; बैंक",
        "big\tबड़ा\tbara\nlarge\tबड़ा\tbara\nbank\tतट|बैंक\ttat",
    ] {
        assert_eq!(Dictionary::new(read(text).unwrap().entries()), expected, "{text}");
    }
    assert_eq!(
        read("to go\taller").unwrap(),
        Dictionary::new([["to go", "aller"], ["go", "aller"]])
    );
    assert!(matches!(
        read("English,French,German\ncat,chat,Katze"),
        Err(DictionaryError::Languages(_))
    ));
}
