//! The reports, as a browser reads them.

use std::collections::BTreeSet;
use std::process::Command;

use crate::Sandbox;

/// Each would make an element that no report has, or leave an attribute or the title.
const MARKUP: [&str; 3] = [
    "<script>document.write('<hr>')</script>",
    "</title></style></svg></dd><textarea>",
    "\"'><img src=x onerror=document.write('<hr>')> &lt;",
];
const NAME: &str = "<u>\"'&amp;<img>";

pub fn browser_arguments(sandbox: &Sandbox) -> Vec<String> {
    let flags = "headless disable-gpu disable-quic no-first-run disable-sync disable-background-networking \
                 disable-component-update window-size=1280,800";
    let profile = format!("user-data-dir={}", sandbox.path("profile").display());
    // It refuses to start its sandbox as root.
    let is_root = std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().unwrap()) == 0;
    flags
        .split(' ')
        .chain([&*profile])
        .chain(is_root.then_some("no-sandbox"))
        .map(|flag| format!("--{flag}"))
        .collect()
}

/// The page once Chromium has parsed it, run any script, and written it out again.
fn in_browser(sandbox: &Sandbox, page: &str) -> String {
    let mut chromium = Command::new("chromium");
    chromium.args(browser_arguments(sandbox)).arg("--dump-dom");
    let output = chromium.arg(sandbox.path(page)).output().expect("chromium is not on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Fails unless `page` has only the report's own elements, and shows all of `texts`.
fn check(page: &str, texts: &[&str]) {
    let own = "html head meta title style body main h1 h2 h3 h4 p section div table tbody tr th td small \
               span i b bdi code br figure figcaption svg line text g circle details summary dl dt dd mark \
               footer pre nav a ul li !doctype";
    let (mut elements, mut shown) = (BTreeSet::new(), String::new());
    for (tag, text) in page.split('<').skip(1).map(|piece| piece.split_once('>').unwrap()) {
        elements.insert(tag.trim_matches('/').split(' ').next().unwrap().to_lowercase());
        shown += text;
    }
    elements.retain(|element| !own.split(' ').any(|known| known == element));
    assert!(elements.is_empty(), "{elements:?}");
    for (entity, text) in [("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")] {
        shown = shown.replace(entity, text);
    }
    texts.iter().for_each(|text| assert!(shown.contains(text), "{text}"));
}

#[test]
#[ignore = "needs chromium"]
fn markup_in_sentences_and_names_shows_as_text() {
    let sandbox = Sandbox::new();
    let lines = |start: &str| MARKUP.map(|markup| format!("{start} {markup}\n")).concat();
    sandbox.write("markup.fr", lines("un chat"));
    sandbox.write("markup.en", lines("a cat"));
    sandbox.write(NAME, lines("the dog"));
    sandbox.stdout(&format!(
        "score {NAME} markup.en -r markup.en --source markup.fr --report scores.html"
    ));
    check(
        &in_browser(&sandbox, "scores.html"),
        &[&MARKUP[..], &[NAME, "the dog", "un chat"]].concat(),
    );

    let manifest = format!(
        "[corpus]\ncredit = {0:?}\ntrain = ['tiny.fr', 'tiny.en']\ntests.{NAME:?} = ['markup.fr', 'markup.en']\n\
         [variants.{NAME:?}]\nsettings.lm.order = 2",
        MARKUP[1]
    );
    sandbox.write("x.toml", manifest.replace("\\'", "'"));
    sandbox.stdout("experiment x.toml --out run");
    check(
        &in_browser(&sandbox, "run/report.html"),
        &[&MARKUP[..], &[NAME, "Word alignment"]].concat(),
    );
}

#[test]
fn a_report_marks_where_two_systems_differ_most() {
    let sandbox = Sandbox::new();
    sandbox.write("reference", "the train leaves at noon today\nit is late\n<b>same</b>\n");
    sandbox.write("old", "the bus leaves at noon today\nit is late\n<b>same</b>\n");
    sandbox.write("new", "the train leaves at noon today\nit is very very late\n<b>same</b>\n");
    sandbox.stdout("score old new -r reference -m wer --report page.html");
    let page = sandbox.read("page.html");
    let (better, worse) =
        page.split_once("Where new does").unwrap().1.split_once("Where old does").unwrap();
    assert!(
        better.contains("the <mark>bus</mark> leaves")
            && better.contains("the <mark>train</mark> leaves")
    );
    assert!(worse.contains("it is <mark>very very</mark> late") && !page.contains("same"));
    assert!(
        ["WER by sentence length", "Words by frequency", "p = "]
            .iter()
            .all(|part| page.contains(part))
    );
}
