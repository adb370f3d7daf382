//! Import and export.

use std::fs;

use crate::Sandbox;

const INI: &str = "# a comment
[input-factors]\n0\n[mapping]\n0 T 0\n[distortion-limit]\n6\n[threads]\n4
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
Distortion
PhraseDictionaryMemory name=TM num-features=2 path=tables/phrases input-factor=0 output-factor=0
LexicalReordering num-features=3 type=wbe-msd-backward-fe-allff path=tables/reordering
KENLM lazyken=0 name=LM0 factor=0 path=tables/lm order=2
[weight]
UnknownWordPenalty0= 0.5
WordPenalty0= -1
PhrasePenalty0= 0
Distortion0= 0.25
TM= 1 2
LexicalReordering0= 1 1 1
LM0= 1
";

const OLD_INI: &str = "[input-factors]\n0\n[mapping]\n0 T 0\n[ttable-file]\n0 0 0 2 tables/phrases
[lmodel-file]\n0 0 2 tables/lm\n[ttable-limit]\n20\n[distortion-file]\n0-0 wbe-msd-backward-fe-allff 3 tables/reordering
[weight-d]\n0.25\n1\n1\n1\n[weight-l]\n1\n[weight-t]\n1\n2\n[weight-w]\n-1\n[weight-u]\n0.5\n[distortion-limit]\n6\n";

/// A model in the folder `moses`, away from where the commands run.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("moses/tables")).unwrap();
    sandbox.write("moses/moses.ini", INI);
    sandbox.write("moses/tables/phrases", "l&apos; ||| the ||| 1 0.5 ||| 0-0\nami ||| friend &apos;s ||| 0.5 1\nl&apos; ||| it ||| 0 1 ||| 0-0 ||| 1 1 1\n");
    sandbox.write("moses/tables/reordering", "ami ||| friend &apos;s ||| 0.5 0.25 0.25\n");
    sandbox.write("moses/tables/lm", "\\data\\\nngram 1=6\nngram 2=1\n\\1-grams:\n-1 <s>\n-1 </s>\n-3 <unk>\n-1 the\n-1 friend\n-1 &apos;s\n\\2-grams:\n-0.5 the friend\n\\end\\\n");
    sandbox
}

fn best(sandbox: &Sandbox, model: &str, line: &str) -> (f32, String) {
    let output = sandbox.run(&format!("translate {model} --tokenized --scores"), line).0;
    let (score, text) = output.trim_end().split_once('\t').unwrap();
    (score.parse().unwrap(), text.to_owned())
}

#[test]
fn both_syntaxes_give_the_scores_of_the_definition() {
    let sandbox = sandbox();
    sandbox.write("moses/old.ini", OLD_INI);
    let expected = 4.0 * 0.5f32.ln() + 3.0 - 3.5 * 10f32.ln();
    for ini in ["moses.ini", "old.ini"] {
        sandbox.stdout(&format!("import moses/{ini} --from fr --to en --out m"));
        let (score, text) = best(&sandbox, "m", "l&apos; ami");
        assert!(
            (score - expected).abs() < 1e-3 && text == "the friend &apos;s",
            "{ini}: {score} {text}"
        );
        assert!((best(&sandbox, "m", "x").0 - (1.0 - 50.0 - 4.0 * 10f32.ln())).abs() < 1e-3);
        assert_eq!(sandbox.run("translate m", "L’ami &amp; | x").0, "The friend's &amp; | x\n");
    }
    assert!(sandbox.read("m/model.toml").contains("escaped = true"));
    let n_best = sandbox.run("translate m --tokenized --n-best 1", "l&apos;").0;
    assert!(n_best.starts_with("0 ||| the ||| TranslationModel0= 0 -0.6931472 PhrasePenalty0= 1 WordPenalty0= -1 LexicalReordering0= 0 0 0 Distortion0= 0 LM0= -4.6"), "{n_best}");
}

#[test]
fn reordering_by_source_phrase_scores_each_of_its_translations() {
    let sandbox = sandbox();
    sandbox.write("moses/f.ini", INI.replace("backward-fe", "backward-f"));
    sandbox.write("moses/tables/reordering", "l&apos; ||| 0.25 0.5 0.25\n");
    sandbox.stdout("import moses/f.ini --out m");
    sandbox.stdout("export m --out exported");
    sandbox.stdout("import exported/moses.ini --out again");
    for model in ["m", "again"] {
        let n_best = sandbox.run(&format!("translate {model} --tokenized --n-best 2"), "l&apos;").0;
        assert_eq!(n_best.matches("LexicalReordering0= -1.386294").count(), 2, "{n_best}");
    }
}

#[test]
fn an_old_table_that_is_not_escaped_serves_raw_text() {
    let sandbox = sandbox();
    sandbox.write(
        "moses/tables/phrases",
        "l' ||| the ||| (0) ||| (0) ||| 1 1\nami ||| friend ||| (0) ||| (0) ||| 1 1\n",
    );
    sandbox.stdout("import moses/moses.ini --from fr --to en --out m");
    assert_eq!(sandbox.run("translate m", "l'AMI").0, "the friend\n");
}

#[test]
fn several_tables_are_alternatives_or_must_agree() {
    let sandbox = sandbox();
    sandbox.write("moses/tables/more", "chat ||| friend ||| 0.5\nl&apos; ||| it ||| 0.5\n");
    let two = INI.replace("[weight]", "PhraseDictionaryMemory path=tables/more table-limit=5\nSRILM path=tables/lm\n[weight]\nPhraseDictionaryMemory0= 3\nSRILM0= 0.5");
    sandbox.write("moses/either.ini", two.replace("0 T 0", "0 T 0\n1 T 1"));
    sandbox.write("moses/both.ini", two.replace("0 T 0", "0 T 0\n0 T 1"));
    sandbox.stdout("import moses/either.ini --out either");
    let (score, text) = best(&sandbox, "either", "l&apos; chat");
    assert!(
        (score - (5.0 * 0.5f32.ln() + 2.0 - 1.5 * 2.5 * 10f32.ln())).abs() < 1e-3
            && text == "the friend",
        "{score} {text}"
    );
    sandbox.stdout("import moses/both.ini --out both");
    assert_eq!(
        sandbox.stdout("phrases export both"),
        "l&apos; ||| it ||| 3.72008e-44 1 0.5 ||| 0-0\n"
    );

    sandbox.stdout("export either --out exported");
    sandbox.stdout("import exported/moses.ini --out again");
    assert_eq!(
        sandbox.read("again/model.toml").split("option_limits").nth(1),
        sandbox.read("either/model.toml").split("option_limits").nth(1)
    );
    assert_eq!(best(&sandbox, "again", "l&apos; chat"), (score, text));
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let sandbox = sandbox();
    sandbox.write("moses/tables/small.minphr", "binary");
    sandbox.write("moses/tables/binary", "mmap lm\0\0");
    for (from, to, named) in [
        ("PhraseDictionaryMemory", "PhraseDictionaryCompact", "TM is a PhraseDictionaryCompact"),
        ("tables/phrases", "tables/small", "small.minphr is binarised"),
        ("tables/phrases", "tables/none", "does not exist"),
        ("tables/lm", "tables/binary", "binary language model"),
        ("Distortion\n", "Distortion\nOpSequenceModel path=x\n", "no feature OpSequenceModel"),
        ("output-factor=0", "output-factor=0,1", "`output-factor=0,1`"),
        ("lazyken=0", "oov-feature=1", "`oov-feature=1` of LM0"),
        ("0 T 0", "0 T 0\n0 G 0", "`0 G 0`"),
        ("[threads]\n4", "[monotone-at-punctuation]", "[monotone-at-punctuation]"),
        ("[threads]\n4", "[search-algorithm]\n3", "only phrase-based"),
        ("allff", "collapseff", "reordering type"),
        ("TM= 1 2", "TM= 1", "TM needs 2 weights"),
        ("LM0= 1", "", "LM0 has no line in [weight]"),
        (
            "KENLM lazyken=0 name=LM0 factor=0 path=tables/lm order=2",
            "SRILM name=LM0 path=tables/lm order=1",
            "has order 2",
        ),
        ("tables/reordering", "tables/phrases", "phrases, line 1: expected 3 scores"),
    ] {
        sandbox.write("moses/bad.ini", INI.replace(from, to));
        let output = sandbox.output("import moses/bad.ini --out m", "");
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && log.contains(named) && !sandbox.path("m").exists(),
            "{to}: {log}"
        );
    }
}

#[test]
fn a_trained_model_keeps_its_scores_through_export_and_import() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fr", sandbox.read("train.fr") + "<s> | ||| [x] &amp;\n");
    sandbox.write("a.en", sandbox.read("train.en") + "</s> ||| <unk> [x] &\n");
    sandbox.write("test.fr", sandbox.read("test.fr") + "<s> | ||| [x] &amp;\n");
    sandbox.stdout("train a.fr a.en --rounds 0 --out m");
    assert!(
        sandbox.output("export m --out .", "").status.code() == Some(1)
            && !sandbox.path("moses.ini").exists()
    );
    sandbox.stdout("export m --out exported");
    sandbox.stdout("export m --out exported");
    sandbox.stdout("import exported/moses.ini --out again");
    sandbox.write("escaped", sandbox.stdout("tokenize test.fr --truecase m --escape"));
    let scores = |arguments: &str| -> Vec<f32> {
        sandbox
            .stdout(arguments)
            .lines()
            .map(|line| line.split('\t').next().unwrap().parse().unwrap())
            .collect()
    };
    let (before, after) = (
        scores("translate m test.fr --scores"),
        scores("translate again escaped --tokenized --scores"),
    );
    assert!(
        before.len() == 301
            && before.iter().zip(after).all(|(before, after)| (before - after).abs() < 1e-3)
    );

    // The exported language model is escaped, and serves raw text all the same.
    sandbox.stdout("train a.fr a.en --rounds 0 --lm exported/lm.arpa --out with-arpa");
    assert_eq!(scores("translate with-arpa test.fr --scores"), before);
}

#[test]
fn n_best_lists_repeat_words_unless_told_not_to() {
    let sandbox = Sandbox::new();
    sandbox.stdout("train tiny.fr tiny.en --out m");
    let texts = |options: &str| -> Vec<String> {
        let output = sandbox.run(&format!("translate m --n-best 2 {options}"), "un chat").0;
        output.lines().map(|line| line.split(" ||| ").nth(1).unwrap().to_owned()).collect()
    };
    assert_eq!(texts(""), ["a cat", "a cat"]);
    assert_eq!(texts("--distinct"), ["a cat", "cat a"]);
    assert_eq!(texts("--distinct --search stack"), ["a cat", "cat a"]);
}
