//! The workbench in Chromium, through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Sandbox;
use crate::server::Running;

const ENTER: &str = "\u{E007}";
const TAB: &str = "\u{E004}";
const SELECT_ALL: &str = "\u{E009}a\u{E000}";

struct Browser {
    driver: Running,
    session: String,
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.driver.send(&format!("DELETE /session/{}", self.session), &[], "");
    }
}

/// Waits until there is something.
fn until<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match find() {
            Some(found) => return found,
            None => assert!(start.elapsed() < Duration::from_secs(60), "never came: {what}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Browser {
    fn new(sandbox: &Sandbox) -> Browser {
        let mut child = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("chromedriver is not on PATH");
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| {
                Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
            })
            .unwrap();
        let driver = Running { child, address: format!("http://127.0.0.1:{port}") };
        let options = json!({ "args": crate::pages::browser_arguments(sandbox), "prefs": { "download.default_directory": sandbox.path("") } });
        let made = driver.json(
            "POST /session",
            json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": options } } }),
        );
        Browser { session: made["value"]["sessionId"].as_str().unwrap().to_owned(), driver }
    }

    fn post(&self, path: &str, body: Value) -> Value {
        self.driver.json(&format!("POST /session/{}/{path}", self.session), body)["value"].take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.post("execute/sync", json!({ "script": format!("const $ = (s) => document.querySelector(s); return {expression}"), "args": [] }))
    }

    fn wait(&self, condition: &str) {
        until(condition, || {
            (self.evaluate(&format!("Boolean({condition})")) == true).then_some(())
        });
    }

    fn element(&self, selector: &str) -> Value {
        self.wait(&format!("$({selector:?})?.checkVisibility()"));
        self.evaluate(&format!("$({selector:?})"))
    }

    fn act(&self, selector: &str, action: &str, text: &str) {
        let element = self.element(selector);
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("element/{id}/{action}"), json!({ "text": text }));
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_document_is_opened_edited_learnt_from_and_exported() {
    let sandbox = Sandbox::new();
    let markup = "&lt;img src=x onerror=alert(1)&gt;";
    sandbox.write("page.html", format!("<p>The girl eats a red apple.</p><p>The boy wants a red <b>apple</b>.</p><p>Hello {markup}</p>"));
    sandbox.write("terms.tsv", "boy\tdelikanlı\n");
    let (mut server, browser) =
        (Running::server(&sandbox, "en-tr --glossary terms.tsv"), Browser::new(&sandbox));
    browser.post("url", json!({ "url": server.address }));
    browser.act("#file", "value", sandbox.path("page.html").to_str().unwrap());
    browser.wait("$('#target').value === 'Kız kırmızı bir elma yiyor.'");

    let point = json!({ "type": "pointerMove", "origin": browser.element("#aligned-target .phrase:nth-of-type(3) .word"), "x": 0, "y": 0 });
    browser.post(
        "actions",
        json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": [point] }] }),
    );
    browser.wait("$('#aligned-source .linked')?.textContent === 'red'");
    browser.act("#aligned-target .phrase", "click", "");
    browser.wait("$('#alternatives').children.length");

    browser.act("#target", "value", &format!("{SELECT_ALL}Kız kızıl b"));
    browser.wait("$('#ghost span').textContent === 'ir elma yiyor.'");
    browser.act("#target", "value", TAB);
    browser.wait("$('#ghost span').textContent === ' elma yiyor.'");
    browser.act("#target", "value", &format!("\u{E008}{ENTER}\u{E000}{ENTER}"));
    browser.wait("$('#target').value === 'Delikanlı kızıl bir <1>elma</1> istiyor.'");
    browser.wait(
        "$('#terms').textContent === 'boy → delikanlı' && $('#count').textContent === '1 of 3'",
    );
    browser.act("#target", "value", ENTER);
    browser.wait("$('#count').textContent === '2 of 3' && $('#target').value.includes('onerror')");
    browser.act("#target", "value", &format!("{SELECT_ALL}<script>alert(2)</script>{ENTER}"));
    browser.wait("$('#count').textContent === '3 of 3'");

    server.child.kill().unwrap();
    sandbox.write("key", "a-long-and-secret-key");
    server = Running::server(&sandbox, "en-tr --key-file key");
    browser.post("url", json!({ "url": format!("{}/#1", server.address) }));
    browser.act("#key", "value", &format!("a-long-and-secret-key{ENTER}"));
    browser
        .wait("$('#count').textContent === '3 of 3' && $('#matches').textContent.includes('100%')");
    browser.wait("$('#segments').textContent.includes('<img src=x') && $('#segments').textContent.includes('<script>')");
    assert_eq!(browser.evaluate("document.querySelectorAll('body img, body script').length"), 0);
    let exported = |button: &str, name: &str| {
        browser.act(button, "click", "");
        until(name, || {
            std::fs::read_to_string(sandbox.path(name)).ok().filter(|own| !own.is_empty())
        })
    };
    assert_eq!(
        exported("#export", "page.tr.html"),
        "<p>Kız kızıl bir elma yiyor.</p><p>Delikanlı kızıl bir <b>elma</b> istiyor.</p><p>&lt;script&gt;alert(2)&lt;/script&gt;</p>"
    );
    assert_eq!(exported("#export-tmx", "page.tmx").matches("<tu>").count(), 3);
}
