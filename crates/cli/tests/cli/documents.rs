//! Documents, glossaries and translation memories, on the command line.

use std::process::Command;

use serde_json::Value;

use crate::{Sandbox, repository};

/// With the starter corpus's model as `m`.
pub fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stdout("train train.fr train.en --rounds 0 --out m");
    sandbox
}

fn tool(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(sandbox.path(""))
        .output()
        .unwrap_or_else(|_| panic!("{program} is not on PATH"));
    assert!(
        output.status.success(),
        "{program} {arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tags_and_placeholders_come_through_and_change_no_word() {
    let (sandbox, mut random) = (trained(), fastrand::Rng::with_seed(1));
    const MARKUP: [&str; 7] = ["<a href=\"x y\">", "<b>", "</b>", "</a>", "%s", "%d", "{name}"];
    let mut tag = |line: &str| {
        let mut words = Vec::from_iter(line.split(' ').map(str::to_owned));
        let mut places = [0; 4].map(|_| random.usize(..words.len()));
        places.sort_unstable();
        for index in [1, 0, 2, 3] {
            let word = &mut words[places[index]];
            word.insert_str(if index < 2 { 0 } else { word.len() }, MARKUP[index]);
        }
        let mut places = [0; 3].map(|_| random.usize(1..=words.len()));
        places.sort_unstable();
        (0..3).rev().for_each(|index| words.insert(places[index], MARKUP[4 + index].to_owned()));
        words.join(" ") + "\n"
    };
    sandbox.write("tagged", String::from_iter(sandbox.read("test.fr").lines().map(&mut tag)));
    let (plain, tagged) =
        (sandbox.stdout("translate m test.fr"), sandbox.stdout("translate m tagged"));
    for (plain, tagged) in plain.lines().zip(tagged.lines()) {
        let places = MARKUP.map(|own| {
            tagged.find(own).filter(|_| tagged.matches(own).count() == 1).expect(tagged)
        });
        assert!(places[..4].is_sorted() && places[4] < places[5], "{tagged}");
        assert_eq!(
            MARKUP
                .iter()
                .fold(tagged.to_owned(), |line, own| line.replace(own, ""))
                .replace(' ', ""),
            plain.replace(' ', "")
        );
    }
    let by_rules = sandbox
        .run(
            "translate en-tr",
            "A <b>girl</b> eats <i>an apple</i>.\nOpen %s with <code>vi</code>.\n",
        )
        .0;
    assert!(
        by_rules.starts_with("Bir <b>kız</b> <i>bir elma</i> yiyor.\n")
            && by_rules.contains("<code>vi</code>")
            && by_rules.contains("%s'"),
        "{by_rules}"
    );
}

#[test]
fn every_engine_uses_the_glossary() {
    let sandbox = trained();
    sandbox.stdout("train train.fr train.en --engine neural --time 0.01s --out network");
    sandbox.write("terms.csv", "en,fr\nchoo-choo,train\nGrand Central,gare du Nord\n");
    for model in ["m", "network"] {
        for options in ["", "--n-best 3"] {
            let found = sandbox
                .run(
                    &format!("translate {model} --glossary terms.csv {options}"),
                    "Le train arrive à la gare du Nord.\n",
                )
                .0;
            assert!(
                found.lines().all(|line| line.to_lowercase().contains("choo-choo")
                    && line.contains("Grand Central")),
                "{found}"
            );
        }
    }
    sandbox.write("terms.tsv", "apple\tyeşil alma\ngirl\tAyşe\n");
    let found = sandbox.run("translate en-tr --glossary terms.tsv", "The girl eats the apple.\n").0;
    assert_eq!(found, "Ayşe yeşil almayı yiyor.\n");
}

#[test]
fn a_memory_is_matched_searched_and_trained_on() {
    let sandbox = trained();
    let (sources, targets) = (sandbox.read("dev.fr"), sandbox.read("dev.en"));
    let units = sources.lines().zip(targets.lines()).map(|pair| (<[&str; 2]>::from(pair), None));
    let mut file = Vec::new();
    tolmach_documents::write_tmx(
        &mut file,
        &["fr-CA", "en"].map(|tag| tag.parse().unwrap()),
        units.chain([(["Le chat noir dort ici.", "Kitty naps here."], None)]),
    )
    .unwrap();
    sandbox.write("a.tmx", file);
    assert_eq!(sandbox.stdout("translate m dev.fr --tm a.tmx"), targets);
    assert_eq!(
        sandbox.run("translate m --tm a.tmx --format html", "<p>Le chat noir\ndort ici.</p>").0,
        "<p>Kitty naps here.</p>"
    );
    assert!(
        sandbox
            .run("translate m --tm a.tmx --json", "Le chat noir dort ici.\n")
            .0
            .contains("\"percent\":100")
    );

    let found = sandbox.run("memory match a.tmx", "Le chat blanc dort ici.\n").0;
    assert!(
        found.contains("83%  Le chat [-noir-] {+blanc+} dort ici.\n       Kitty naps here."),
        "{found}"
    );
    let lines = sandbox.stdout("memory search a.tmx je --json");
    let marked = Vec::from_iter(
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["target"][1].clone()),
    );
    assert!(
        marked.len() > 5 && 2 * marked.iter().filter(|&own| own == "I").count() > marked.len(),
        "{marked:?}"
    );

    assert!(sandbox.stdout("info a.tmx").starts_with("301 units"));
    assert!(sandbox.run("train a.tmx --out t", "").1.contains("from fr-CA to en"));
    std::fs::create_dir(sandbox.path("po")).unwrap();
    sandbox.write("po/fr.po", "msgid \"cat\"\nmsgstr \"chat\"\n");
    sandbox.write("po/de.po", "msgid \"cat\"\nmsgstr \"Katze\"\n");
    sandbox.stdout("train po --from en --to de --out t");
    assert_eq!(sandbox.run("translate t", "cat\n").0, "Katze\n");
}

#[test]
fn a_bad_document_gets_a_clear_error_and_no_output() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.xlf", "<xliff>\n<file>");
    sandbox.write("text.docx", "words");
    sandbox.write("bad.po", "msgid \"a\nmsgstr \"\"\n");
    sandbox
        .write("de.po", "msgid \"\"\nmsgstr \"Language: de\\n\"\n\nmsgid \"a cat\"\nmsgstr \"\"\n");
    sandbox.write("notes.srt", "hello\n");
    sandbox.write("mac.md", "# A cat\r\rA dog\r");
    for (file, named) in [
        ("mac.md", "carriage return"),
        ("cut.xlf", "cut.xlf, line 2"),
        ("text.docx", "no Word document"),
        ("bad.po", "bad.po, line 1"),
        ("de.po", "--any-language"),
        ("notes.srt", "expected times"),
        ("notes.srt --json", "--format lines"),
    ] {
        let log = sandbox.failure(&format!("translate en-tr {file} --out result"), "");
        assert!(log.contains(named) && !sandbox.path("result").exists(), "{log}");
    }
}

#[test]
#[ignore = "needs ../shared, translate-toolkit and msgfmt"]
fn published_files_are_read_whole_and_reopen_once_translated() {
    let (sandbox, folder) = (Sandbox::new(), repository().join("../shared/data/formats"));
    let (index, mut bilingual) =
        (std::fs::read_to_string(folder.join("index.tsv")).unwrap(), Vec::new());
    for row in index.lines().skip(1).map(|line| Vec::from_iter(line.split('\t'))) {
        let (name, units) = (row[0].replace('/', "-"), row[3]);
        std::fs::copy(folder.join(row[0]), sandbox.path(&name)).unwrap();
        if !name.starts_with("html") {
            assert_eq!(
                sandbox.stdout(&format!("info {name}")).split(' ').next(),
                Some(units),
                "{name}"
            );
        }
        if !name.starts_with("tmx") {
            sandbox.stdout(&format!("translate en-tr {name} --any-language --out new-{name}"));
            bilingual.extend(
                (!name.starts_with("html")).then(|| [format!("new-{name}"), units.to_owned()]),
            );
        }
        if name.starts_with("po") {
            let errors = |file: &str| {
                Command::new("msgfmt")
                    .args(["--check", "--use-fuzzy", "-o-", file])
                    .current_dir(sandbox.path(""))
                    .output()
                    .unwrap()
                    .status
                    .success()
            };
            assert!(errors(&format!("new-{name}")) || !errors(&name), "{name}");
            tool(&sandbox, "msgfmt", &["--check", "-o", "out.mo", &format!("new-{name}")]);
        }
    }
    let script = "import sys\nfrom translate.storage import po, xliff, xliff2\n\
        for name in sys.argv[1:]:\n \
         kind = po.pofile if name.endswith('.po') else xliff2.Xliff2File if 'v20' in name else xliff.xlifffile\n \
         print(sum(not (unit.isheader() or unit.isobsolete()) for unit in kind.parsefile(name).units))";
    let arguments =
        Vec::from_iter(["-c", script].into_iter().chain(bilingual.iter().map(|own| &*own[0])));
    assert_eq!(
        Vec::from_iter(tool(&sandbox, "python3", &arguments).lines()),
        Vec::from_iter(bilingual.iter().map(|own| &*own[1]))
    );
}

#[test]
#[ignore = "needs pandoc and LibreOffice"]
fn word_documents_reopen_with_their_formatting() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.md",
        "# The house\n\nA **girl** eats [an apple](https://example.org/a).[^1] Open `vi` now.\n\n\
         | cat | *dog* |\n|---|---|\n| water | 5 |\n\n- The tree\n\n```\nthe code\n```\n\n[^1]: The book is old.\n",
    );
    let office = |kind: &str, folder: &str, files: &[&str]| {
        let profile = format!("-env:UserInstallation=file://{}", sandbox.path("profile").display());
        tool(
            &sandbox,
            "soffice",
            &[&[&profile, "--headless", "--convert-to", kind, "--outdir", folder], files].concat(),
        );
    };
    tool(&sandbox, "pandoc", &["a.md", "-o", "pandoc.docx"]);
    sandbox.write(
        "top.html",
        "<body><div title=header><p>The red car</p></div><p>The <b>table</b></p></body>",
    );
    office("docx:MS Word 2007 XML", "saved", &["pandoc.docx", "top.html"]);
    for (file, out) in [
        ("a.md", "1.md"),
        ("pandoc.docx", "2.docx"),
        ("saved/pandoc.docx", "3.docx"),
        ("saved/top.docx", "4.docx"),
    ] {
        sandbox.stdout(&format!("translate en-tr {file} --out {out}"));
    }
    for file in ["1.md", "2.docx", "3.docx"] {
        let text = tool(&sandbox, "pandoc", &[file, "-t", "gfm", "--wrap=none"]);
        for part in [
            "# Ev",
            "Bir **kız** [bir elma](https://example.org/a) yiyor.[^1]",
            "vi",
            "*köpek*",
            "| su",
            "Ağaç",
            "the code",
            "Kitap eski.",
        ] {
            assert!(text.contains(part), "{file} lacks {part}: {text}");
        }
    }
    office("html", "opened", &["2.docx", "3.docx", "4.docx"]);
    for (file, part) in [
        ("2", "<b>kız</b>"),
        ("3", "<b>kız</b>"),
        ("3", "sdfootnote1"),
        ("3", "<table"),
        ("4", "Kırmızı"),
    ] {
        assert!(sandbox.read(&format!("opened/{file}.html")).contains(part), "{file} lacks {part}");
    }
}

#[test]
fn what_is_no_language_stays_whole() {
    let sandbox = Sandbox::new();
    let entry = |source: &str, target: &str| format!("msgid \"{source}\"\nmsgstr \"{target}\"\n");
    sandbox.write("old.po", entry("Copy %s to %s", "%2$s içine %1$s kopyala"));
    sandbox.write("terms.tsv", "Tom's cat\tTekir\n");
    let unit = r#"<xliff version="1.2"><file><body><trans-unit id="1"><source>A &lt;a href="/x"&gt;cat&lt;/a&gt;.</source></trans-unit></body></file></xliff>"#;
    for (format, text, expected) in [
        ("po", &*entry("Copy %s to %s", ""), "\"%2$s içine %1$s kopyala\""),
        ("po", &entry("It is 100%% red", ""), "%%"),
        ("po", &entry("I see %<PRIu64> dogs", ""), "%<PRIu64>"),
        ("po", &entry("I see $USER", ""), "\"$USER"),
        ("lines", "Open %1", "%1'i aç\n"),
        ("lines", "Tom’s cat", "Tekir"),
        ("html", "<img alt=house><p>A cat", "<img alt=\"ev\"><p>Bir kedi"),
        (
            "html",
            "I see C<sub>6</sub>H<sub>12</sub>O<sub>6</sub> here.",
            "C<sub>6</sub>H<sub>12</sub>O<sub>6</sub>",
        ),
        ("html", "<a href=a>Eat</a> <a href=b>Water</a>", "</a> <a href=b>Su</a>"),
        (
            "markdown",
            "::: warning\n<span translate=\"no\">cat</span>.\n:::\n",
            "::: warning\n<span translate=\"no\">cat</span>.\n:::\n",
        ),
        (
            "srt",
            "1\n00:00:01,000 --> 00:00:02,000\n- A cat.\n- A dog.\n",
            "\n- Bir kedi.\n- Bir köpek.\n",
        ),
        ("xliff", unit, "Bir &lt;a href=\"/x\"&gt;kedi&lt;/a&gt;."),
    ] {
        let found = sandbox
            .run(
                &format!("translate en-tr --tm old.po --glossary terms.tsv --format {format}"),
                text,
            )
            .0;
        assert!(found.contains(expected), "{found}");
    }
}
