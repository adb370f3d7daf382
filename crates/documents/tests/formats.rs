//! Each format, with a translator that writes in capitals.

use proptest::prelude::*;
use tolmach_corpus::Language;
use tolmach_documents::{Document, Format, Lifted, Link, PairFile, Status, Target, marks};

fn languages() -> [Language; 2] {
    ["en", "ru"].map(|tag| tag.parse().unwrap())
}

fn parse(bytes: impl Into<Vec<u8>>, format: Format) -> Document {
    Document::parse("file", bytes.into(), format, &languages()).unwrap()
}

fn write(document: &Document, translate: impl Fn(&str) -> String) -> Vec<u8> {
    let target = |own: &tolmach_documents::Segment| {
        (own.status == Status::Open).then(|| Target::unreviewed(translate(&own.source)))
    };
    document.write(&Vec::from_iter(document.segments().iter().map(target))).unwrap()
}

fn shouted(text: &str, format: Format) -> String {
    let document = parse(text, format);
    assert_eq!(document.write(&[]).unwrap(), text.replace("CHARSET", "UTF-8").as_bytes());
    String::from_utf8(write(&document, str::to_uppercase)).unwrap()
}

fn sources(text: &str, format: Format) -> Vec<String> {
    parse(text, format).segments().iter().map(|own| own.source.clone()).collect()
}

/// Reverses the words, and has the marks follow them.
fn reversed(segment: &str) -> String {
    let lifted = Lifted::new(segment);
    let (mut target, mut links) = (String::new(), Vec::<Link>::new());
    for word in lifted.text.split_whitespace().rev() {
        let start = word.as_ptr().addr() - lifted.text.as_ptr().addr();
        target += if target.is_empty() { "" } else { " " };
        links.push([start..start + word.len(), target.len()..target.len() + word.len()]);
        target += word;
    }
    lifted.restore(&target, &links)
}

#[test]
fn marks_follow_their_words() {
    assert_eq!(
        reversed("a <1>b <2>c</2></1> d<3/> e <4/> f"),
        "f <4/> e d<3/> <1><2>c</2> b</1> a"
    );
    let split = Lifted::new("<1>a b</1> c")
        .restore("A C x y B", &[[0..1, 0..1], [2..3, 8..9], [4..5, 2..3], [4..5, 4..5]]);
    assert_eq!(split, "<1>A</1> C x y B");
}

#[test]
fn html_keeps_all_but_its_text() {
    let page = "<!DOCTYPE html><html lang=en><title>A &amp; b</title><script>if (a<b) go('on')</script>\n<p class=x>Use <code>ls -l</code> to\n <a href='x?a&amp;b' title=\"a tip\">list</a> it. <b>Now. Go</b> on<sup>1</sup><br>Next <img alt=cat src=c.png>\n<pre>as is</pre><p translate=no>Brand<p>Hi {{ user }} &lt;1&gt;<!-- note --></p>";
    let expected = "<!DOCTYPE html><html lang=\"ru\"><title>A &amp; B</title><script>if (a<b) go('on')</script>\n<p class=x>USE <code>ls -l</code> TO <a href='x?a&amp;b' title=\"A TIP\">LIST</a> IT. <b>NOW. GO</b> ON<sup>1</sup><br>NEXT <img alt=\"CAT\" src=c.png>\n<pre>as is</pre><p translate=no>Brand<p>HI {{ user }} &lt;1&gt;<!-- note --></p>";
    assert_eq!(shouted(page, Format::Html), expected);
    assert_eq!(
        write(&parse("<p>Hello", Format::Html), |_| "<script>&".to_owned()),
        b"<p>&lt;script&gt;&amp;"
    );
}

#[test]
fn markdown_keeps_its_structure() {
    let text = "---\ntitle: as is\n---\n# A *title* {#id}\n\n> One `code` runs\n> over [two](x.md \"t\") lines.\n> Then \\*this\\* [ref] and ![a cat](c.png).\n\n- [x] snake_case item[^1]\n\n| a | b \\| c |\n|---|---|\n| **d** | 5 |\n\n```sh\necho hi\n```\n\n<div>\nHello\n</div>\n\n[^1]: A note\n\n[ref]: http://x\n";
    let expected = "---\ntitle: as is\n---\n# A *TITLE* {#id}\n\n> ONE `code` RUNS OVER [TWO](x.md \"t\") LINES.\n> THEN \\*THIS\\* [REF][ref] AND ![A CAT](c.png).\n\n- [x] SNAKE_CASE ITEM[^1]\n\n| A | B \\| C |\n|---|---|\n| **D** | 5 |\n\n```sh\necho hi\n```\n\n<div>\nHELLO\n</div>\n\n[^1]: A NOTE\n\n[ref]: http://x\n";
    assert_eq!(shouted(text, Format::Markdown), expected);
    assert_eq!(
        write(&parse("Hello", Format::Markdown), |_| "1. <b> *x*".to_owned()),
        br"1\. \<b> \*x\*"
    );
}

#[test]
fn a_sentence_may_span_lines_and_subtitles() {
    let text = "Title\r\n\r\n  The first sentence runs on and\r\n  over the end of its line. The\r\n  second is short.\r\n";
    assert_eq!(
        sources(text, Format::Text),
        [
            "Title",
            "The first sentence runs on and over the end of its line.",
            "The second is short."
        ]
    );
    assert_eq!(shouted(text, Format::Text), text.to_uppercase());

    let srt = "1\n00:00:01,000 --> 00:00:02,000\nI think that\n\n2\n00:00:02,100 --> 00:00:03,000\nit is late\nby now.\n\n3\n00:00:04,000 --> 00:00:05,000\n- <i>Is it?</i>\n- Yes.\n";
    assert_eq!(sources(srt, Format::Srt), ["I think that it is late by now.", "Is it?", "Yes."]);
    assert_eq!(shouted(srt, Format::Srt), srt.to_uppercase().replace("I>", "i>"));
    let short = write(&parse(srt, Format::Srt), |own| {
        if own.starts_with("I think") { "Late.".to_owned() } else { own.to_owned() }
    });
    assert_eq!(
        String::from_utf8(short).unwrap(),
        srt.replace("I think that", "Late.").replace("it is late\nby now.", "Late.")
    );
}

const PO: &str = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=CHARSET\\n\"\n\n#: a.c:1\n#, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n\nmsgctxt \"menu\"\nmsgid \"E_xit \\\"now\\\"\\n\"\nmsgstr \"\"\n\nmsgid \"done\"\nmsgstr \"готово\"\n\n#, fuzzy\nmsgid \"old\"\nmsgstr \"старый\"\n\n#~ msgid \"gone\"\n#~ msgstr \"\"\n";

#[test]
fn po_gets_fuzzy_translations_and_its_plural_forms() {
    let written = shouted(PO, Format::Po);
    assert!(
        written.contains("charset=UTF-8")
            && written.contains("Language: ru")
            && written.contains("nplurals=3")
    );
    assert!(written.contains("#: a.c:1\n#, fuzzy, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"%D FILE\"\nmsgstr[1] \"%D FILES\"\nmsgstr[2] \"%D FILES\"\n"));
    assert!(written.contains("#, fuzzy\nmsgctxt \"menu\"\nmsgid \"E_xit \\\"now\\\"\\n\"\nmsgstr \"_EXIT \\\"NOW\\\"\\n\"\n"));
    assert!(written.ends_with(&PO[PO.find("\nmsgid \"done").unwrap()..]));
}

const XLIFF: &str = r#"<xliff version="1.2"><file source-language="en"><body><trans-unit id="1"><source>a <g id="1">b</g> <ph id="2">&lt;br></ph> c</source></trans-unit><trans-unit id="2" translate="no"><source>x</source></trans-unit><trans-unit id="3"><source>yes</source><target>да</target></trans-unit><trans-unit id="4"><source>One. Two.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source><target><mrk mtype="seg" mid="1">Раз.</mrk> <mrk mtype="seg" mid="2"/></target></trans-unit></body></file></xliff>"#;

#[test]
fn xliff_keeps_finished_units_and_marks_new_ones_for_review() {
    let expected = (XLIFF.replace("\"en\"", "\"en\" target-language=\"ru\""))
        .replace(" c</source>", r#" c</source><target state="needs-review-translation">A <g id="1">B</g> <ph id="2">&lt;br></ph> C</target>"#)
        .replace("<target><mrk", r#"<target state="needs-review-translation"><mrk"#)
        .replace("mid=\"2\"/>", "mid=\"2\">TWO.</mrk>");
    assert_eq!(shouted(XLIFF, Format::Xliff), expected);

    let second = r#"<xliff version="2.0" srcLang="en" trgLang="ru"><file id="f"><unit id="1"><segment><source><pc id="1">a</pc> b</source></segment></unit></file></xliff>"#;
    let written = shouted(second, Format::Xliff);
    assert!(written.contains(r#"<segment state="initial" subState="tolmach:needs-review"><source><pc id="1">a</pc> b</source><target><pc id="1">A</pc> B</target>"#));
    let again = parse(written, Format::Xliff);
    assert_eq!(
        (again.segments()[0].status, again.segments()[0].target.as_deref()),
        (Status::Draft, Some("<1>A</1> B"))
    );
    let reviewed =
        again.write(&[Some(Target { text: "<1>x</1> y".to_owned(), is_reviewed: true })]).unwrap();
    assert!(String::from_utf8(reviewed).unwrap().contains(r#"<segment state="translated">"#));
    assert!(again.write(&[Some(Target::unreviewed("</1>x<1>"))]).is_err());
}

#[test]
fn a_declared_encoding_is_honoured() {
    let page = parse(&b"<meta charset=windows-1252><p>caf\xe9"[..], Format::Html);
    assert_eq!(
        write(&page, |own| format!("{own} я")),
        b"<meta charset=windows-1252><p>caf\xe9 &#1103;"
    );
    let wide = |text: &str| {
        Vec::from_iter(format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes))
    };
    assert_eq!(write(&parse(wide("Hi"), Format::Text), |_| "Привет".to_owned()), wide("Привет"));
    assert!(Document::parse("file", b"<p>caf\xe9".into(), Format::Html, &languages()).is_err());
}

fn pairs(name: &str, text: &str, wanted: [&str; 2]) -> Result<Vec<String>, String> {
    let (folder, mut found) = (tempfile::tempdir().unwrap(), Vec::new());
    std::fs::write(folder.path().join(name), text).unwrap();
    let file = PairFile::of(&folder.path().join(name)).unwrap();
    file.read(&wanted.map(|tag| tag.parse().ok()), |pair| found.push(pair.join("=")))
        .map_err(|error| error.to_string())?;
    Ok(found)
}

#[test]
fn pairs_are_chosen_by_language_and_only_if_finished() {
    let version =
        |(tag, text): (&str, &str)| format!("<tuv xml:lang='{tag}'><seg>{text}</seg></tuv>");
    let unit = [
        ("pt-BR", "trem"),
        ("EN-us", "a <bpt i='1'>&lt;b></bpt>train<ept i='1'>&lt;/b></ept>"),
        ("de", "Zug"),
    ]
    .map(version)
    .concat();
    let tmx = format!("<tmx><header srclang='en-US'/><body><tu>{unit}</tu></body></tmx>");
    assert_eq!(pairs("a.tmx", &tmx, ["", "pt"]).unwrap(), ["a train=trem"]);
    assert_eq!(pairs("a.tmx", &tmx, ["de", "en"]).unwrap(), ["Zug=a train"]);
    assert!(pairs("a.tmx", &tmx, ["", ""]).unwrap_err().contains("has en-US, pt-BR, de"));
    assert!(pairs("a.tmx", &tmx, ["en", "pt-PT"]).unwrap_err().contains("no finished translation"));
    assert!(pairs("a.tmx", "<tmx>\n<body>\n</tmx>", ["en", "pt"]).unwrap_err().contains("line 3"));

    assert_eq!(pairs("a.xlf", XLIFF, ["", ""]).unwrap(), ["yes=да", "One.=Раз."]);
    let po = PO.replace("[0] \"", "[0] \"%d файл").replace("[1] \"", "[1] \"%d файла");
    assert_eq!(
        pairs("ru.po", &po, ["ru", "en"]).unwrap(),
        ["%d файл=%d file", "%d файла=%d files", "готово=done"]
    );
    assert_eq!(
        pairs("a.csv", "My list;;\r\nid;fr;English\r\n1;\"a; b\nc\";d\r\n", ["en", "fr"]).unwrap(),
        ["d=a; b c"]
    );
    assert_eq!(
        pairs("a.tsv", "en\tde\tfr\n\"so\" far\tb\tc\n", ["en", "fr"]).unwrap(),
        ["\"so\" far=c"]
    );
    assert!(pairs("a.csv", "a,b\nc,d,e\nf,g\n", ["", ""]).unwrap_err().contains("line 2"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn any_text_is_read_and_its_marks_can_be_put_back(
        text in r#"(<b>|</b>|<i>|</i>|<br>|<p>|<code>|</code>|<img alt=x>|<1>|&lt;|\*|\*\*|`|\[|\]|\]\(u\)|!|\\|> |\n|\n\n|\t| |\. |Cat|dog|é|猫|\{\{ a \}\}|%s|\|){0,25}"#,
    ) {
        let srt = format!("1\n00:00:01,000 --> 00:00:02,000\n{text}");
        for document in [parse(&*text, Format::Html), parse(&*text, Format::Markdown), parse(&*text, Format::Text), parse(srt, Format::Srt), Document::of_line(&text, &languages())] {
            for segment in document.segments() {
                prop_assert!(segment.accepts(&reversed(&segment.source)), "{}", segment.source);
                prop_assert!(!marks::plain(&segment.source).contains('\n'));
            }
            write(&document, reversed);
        }
    }
}
