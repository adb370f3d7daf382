//! Rule-based models, alone and together with statistics.

use serde_json::Value;

use crate::Sandbox;

fn json(sandbox: &Sandbox, arguments: &str, line: &str) -> Value {
    serde_json::from_str(&sandbox.run(arguments, line).0).unwrap()
}

#[test]
fn the_built_in_pack_needs_no_files() {
    let sandbox = Sandbox::new();
    let output = sandbox.run("translate en-tr", "A girl eats an apple.\r\n\nI came.").0;
    assert_eq!(output, "Bir kız bir elma yiyor.\n\nGeldim.\n");
    assert_eq!(sandbox.run("translate en-tr --tokenized", "I don 't know .").0, "bilmiyorum .\n");
    assert!(sandbox.stdout("info en-tr").starts_with("rule-based model, en to tr\ndictionary: "));
    assert!(sandbox.stdout("verify en-tr").contains("tr/transfer.txt: ok"));
    for (line, level) in
        [("I came.", "full"), ("in the garden ) the dog", "phrases"), ("water ) bread", "words")]
    {
        assert_eq!(json(&sandbox, "translate en-tr --json", line)["level"], level);
    }
    let list = sandbox.run("translate en-tr --n-best 2", "I saw the bank.").0;
    assert!(list.lines().nth(1).unwrap().starts_with("0 ||| Kıyıyı gördüm. ||| rules= "), "{list}");
}

#[test]
fn a_copy_of_a_pack_is_a_model_and_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.stdout("pack copy en-tr --out en-tr");
    let nouns = sandbox.read("en-tr/tr/nouns.txt");
    sandbox.write("en-tr/tr/nouns.txt", nouns.replace("\ncat N = kedi", "\ncat N = pisi"));
    assert_eq!(sandbox.run("translate en-tr", "I saw the cat.").0, "Pisiyi gördüm.\n");

    for command in ["pack copy en-tr --out en-tr", "train tiny.fr tiny.en --out en-tr"] {
        assert!(sandbox.failure(command, "").contains("left alone"));
    }
    assert!(sandbox.failure("tune en-tr dev.fr dev.en", "").contains("needs a phrase-based one"));
    assert!(sandbox.failure("translate en-tr --beam 5", "").contains("--beam is for phrase-based"));
    sandbox.write("en-tr/tr/order.txt", "== order\nV => (subjet:) ... *\n");
    assert!(sandbox.failure("translate en-tr", "").contains("order.txt, line 2: `subjet`"));
}

#[test]
fn words_are_added_without_copying_the_pack() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.txt",
        "\u{feff}gizmo N = zımbırtı\r\n\r\nfrob V = c\u{327}evirmek\r\ncat N = pisi\r\n",
    );
    let line = "The cat frobbed my gizmos.";
    let expected = "Pisi zımbırtılarımı çevirdi.\n";
    assert_eq!(sandbox.run("translate en-tr --words mine.txt", line).0, expected);

    std::fs::create_dir(sandbox.path("own")).unwrap();
    let settings = "format = 1\nengine = 'rules'\nfrom = 'en'\nto = 'tr'\nbase = 'en-tr'\nfiles = ['../mine.txt']";
    sandbox.write("own/model.toml", settings);
    assert_eq!(sandbox.run("translate own", line).0, expected);
    assert!(
        sandbox
            .failure("translate en-tr --words mine.txt --out mine.txt", line)
            .contains("also an input")
    );
}

#[test]
fn a_language_model_ranks_the_readings() {
    let sandbox = Sandbox::new();
    sandbox.write("text.tr", "kıyıyı gördüm .\nkıyıyı sevdim .\ndenizi gördüm .\n".repeat(5));
    sandbox.stdout("lm train text.tr --order 3 --out lm");
    assert_eq!(sandbox.run("translate en-tr", "I saw the bank.").0, "Bankayı gördüm.\n");
    assert_eq!(sandbox.run("translate en-tr --lm lm", "I saw the bank.").0, "Kıyıyı gördüm.\n");
}

#[test]
fn both_engines_explain_themselves() {
    let sandbox = Sandbox::new();
    let rules = sandbox.run("translate en-tr --explain", "A girl eats an apple.").0;
    for part in [
        "1. Parts of speech",
        "2. Verbs",
        "3. The parse: one tree",
        "4. Word choice",
        "5. Inflection",
        "en/grammar.txt:",
        "ye=Iyor",
    ] {
        assert!(rules.contains(part), "{part} in {rules}");
    }
    assert!(rules.ends_with("\nBir kız bir elma yiyor.\n\n"));

    sandbox.stdout("train tiny.fr tiny.en --out tiny");
    let phrases = sandbox.run("translate tiny --explain", "un chien dort").0;
    for part in [
        "1. Segmentation",
        "2. Options",
        "sleeps (",
        "3. The chosen order",
        "4. Scores",
        "\na dog sleeps\n",
    ] {
        assert!(phrases.contains(part), "{part} in {phrases}");
    }
    let options = &json(&sandbox, "translate tiny --explain --json", "chat")["options"];
    assert_eq!(options[0]["translations"][0][0], "cat");
    assert!(json(&sandbox, "translate tiny --json", "chat").get("options").is_none());
}

#[test]
fn a_pack_serves_the_unknown_words_of_a_phrase_model() {
    let sandbox = Sandbox::new();
    sandbox.write("c.en", "Tom came .\nMary came .\nTom slept .\nMary slept .\n".repeat(3));
    sandbox.write("c.tr", "Tom geldi .\nMary geldi .\nTom uyudu .\nMary uyudu .\n".repeat(3));
    sandbox.stdout("train c.en c.tr --out plain");
    sandbox.stdout("train c.en c.tr --pack en-tr --out served");
    let lines = "Tom whistled.\nElephants came.\nZorblat slept.\n";
    assert_eq!(
        sandbox.run("translate plain", lines).0,
        "Tom whistled.\nElephants geldi.\nZorblat uyudu.\n"
    );
    assert_eq!(
        sandbox.run("translate served", lines).0,
        "Tom ıslık çaldı.\nFiller geldi.\nZorblat uyudu.\n"
    );
    assert!(sandbox.stdout("info served").contains("parts: pack"));
    assert!(
        sandbox
            .failure("train tiny.fr tiny.en --pack en-tr --out x", "")
            .contains("the corpus from fr to en")
    );
}
