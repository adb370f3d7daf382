//! Word lists as people keep them.

use tolmach_corpus::{Dictionary, DictionaryError};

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
        assert_eq!(read(text).unwrap(), expected, "{text}");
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
