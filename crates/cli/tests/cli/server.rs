//! The server, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::Sandbox;
use crate::documents::trained;

/// Ends its process when it is dropped.
pub struct Running {
    pub child: Child,
    pub address: String,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Running {
    pub fn server(sandbox: &Sandbox, arguments: &str) -> Running {
        let mut child = sandbox
            .command(&format!("serve {arguments} --port 0"))
            .env_remove("TOLMACH_API_KEY")
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Running { address: line.split_once(" at ").expect(&line).1.to_owned(), child }
    }

    /// The status and the text of the answer to `METHOD /path`.
    pub fn send(&self, request: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let (method, path) = request.split_once(' ').unwrap();
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.address));
        let request = headers
            .iter()
            .fold(request, |request, &(name, value)| request.header(name, value))
            .body(body)
            .unwrap();
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .build()
            .new_agent();
        let mut answer = agent.run(request).unwrap();
        (answer.status().as_u16(), answer.body_mut().read_to_string().unwrap())
    }

    pub fn json(&self, request: &str, body: Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, text) =
            self.send(request, &[("content-type", "application/json"), ("x-tolmach", "1")], &body);
        assert_eq!(status, 200, "{request}: {text}");
        serde_json::from_str(&text).unwrap()
    }
}

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
const CAT: &str = "q=A+cat.&source=en&target=tr";

#[test]
fn the_api_is_libretranslates_and_logs_no_text() {
    let sandbox = trained();
    let mut server = Running::server(&sandbox, "m en-tr --threads 1");
    assert_eq!(
        server.send("POST /translate", &[FORM], CAT),
        (200, r#"{"translatedText":"Bir kedi."}"#.to_owned())
    );
    let found = server.json(
        "POST /translate",
        json!({ "q": ["A cat.\r\n\n A dog.", ""], "source": "auto", "target": "tr" }),
    );
    assert_eq!(
        (&found["translatedText"], &found["detectedLanguage"][1]["language"]),
        (&json!(["Bir kedi.\r\n\n Bir köpek.", ""]), &json!("en"))
    );
    let found = server.json("POST /translate", json!({ "q": "<p>A <b>cat</b> &amp; a dog", "source": "en-GB", "target": "tr", "format": "html" }));
    assert!(
        found["translatedText"].as_str().unwrap().starts_with("<p>Bir <b>kedi</b> "),
        "{found}"
    );
    assert_eq!(
        server.json(
            "POST /translate",
            json!({ "q": "Le train arrive.", "source": "fr", "target": "en", "alternatives": 2 })
        )["alternatives"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        server.json("POST /detect", json!({ "q": "Où est la gare, s'il vous plaît ?" }))[0]["language"],
        "fr"
    );
    assert_eq!(
        server.json("GET /languages", Value::Null)[0],
        json!({ "code": "fr", "name": "French", "targets": ["en"] })
    );

    let part = |(name, value): (&str, &str)| {
        format!("--x\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
    };
    let body =
        [("\"source\"", "en"), ("\"target\"", "tr"), ("\"file\"; filename=\"a.md\"", "# A *cat*")]
            .map(part)
            .concat()
            + "--x--\r\n";
    let answer: Value = serde_json::from_str(
        &server
            .send(
                "POST /translate_file",
                &[("content-type", "multipart/form-data; boundary=x")],
                &body,
            )
            .1,
    )
    .unwrap();
    assert_eq!(
        server
            .send(
                &answer["translatedFileUrl"].as_str().unwrap().replace(&server.address, "GET "),
                &[],
                ""
            )
            .1,
        "# Bir *kedi*"
    );
    for (path, methods) in server.json("GET /openapi.json", Value::Null)["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|own| !own.0.contains('{'))
    {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        assert!(
            [200, 400].contains(&server.send(&format!("{method} {path}"), &[], "").0),
            "{path}"
        );
    }

    let expected = sandbox.stdout("translate m test.fr");
    std::thread::scope(|scope| {
        for (line, expected) in sandbox.read("test.fr").lines().zip(expected.lines()).take(64) {
            let (server, request) = (&server, json!({ "q": line, "source": "fr", "target": "en" }));
            scope.spawn(move || {
                assert_eq!(server.json("POST /translate", request)["translatedText"], expected)
            });
        }
    });
    server.child.kill().unwrap();
    assert_eq!(std::io::read_to_string(server.child.stderr.take().unwrap()).unwrap(), "");
    assert!(!sandbox.path("tolmach-workbench.db").exists());
}

#[test]
fn other_sites_wrong_keys_and_too_much_are_refused() {
    let sandbox = Sandbox::new();
    assert!(sandbox.failure("serve en-tr --host 0.0.0.0", "").contains("--key-file"));
    assert!(sandbox.failure("serve en-tr --port 0 --database tiny.en", "").contains("tiny.en"));
    let server = Running::server(&sandbox, "en-tr");
    let own = ("x-tolmach", "1");
    for (request, headers, body, status) in [
        ("POST /translate", &[FORM, ("origin", "https://site.example")][..], CAT, 403),
        ("POST /translate", &[FORM, ("host", "site.example")], CAT, 403),
        ("POST /translate", &[FORM, ("origin", "moz-extension://a")], CAT, 200),
        ("GET /workbench/documents", &[], "", 403),
        ("GET /workbench/documents", &[own, ("origin", "http://localhost:1")], "", 403),
        ("GET /workbench/documents", &[own, ("origin", "null")], "", 403),
        ("GET /workbench/documents", &[own, ("origin", &server.address)], "", 200),
        ("POST /translate", &[FORM], "q=a&source=en&target=de", 400),
        ("POST /translate", &[FORM], "q=caf%E9&source=en&target=tr", 400),
        (
            "POST /translate",
            &[FORM],
            &format!("source=en&target=tr&q={}", "a".repeat(200_001)),
            413,
        ),
    ] {
        assert_eq!(server.send(request, headers, body).0, status, "{request} {headers:?}");
    }
    let begin = |length: usize| {
        let mut stream = TcpStream::connect(server.address.trim_start_matches("http://")).unwrap();
        write!(stream, "POST /translate HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {length}\r\n\r\n").unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        (String::from_utf8_lossy(&status[9..]).into_owned(), stream)
    };
    assert_eq!(begin(30 << 20).0, "413");
    let waiting = Vec::from_iter((0..257).map(|_| begin(10)));
    assert_eq!([&waiting[255].0, &waiting[256].0], ["100", "429"]);

    sandbox.write("key", "a long and secret key\n");
    let server = Running::server(&sandbox, "en-tr --key-file key");
    let bearer = ("authorization", "Bearer a long and secret key");
    assert_eq!(server.send("POST /translate", &[FORM], &format!("{CAT}&api_key=a+long")).0, 403);
    assert_eq!(
        server.send("POST /translate", &[FORM], &format!("{CAT}&api_key=a+long+and+secret+key")).0,
        200
    );
    assert_eq!(
        [&[own][..], &[own, bearer]]
            .map(|headers| server.send("GET /workbench/documents", headers, "").0),
        [403, 200]
    );
}

#[test]
fn the_workbench_learns_and_loses_nothing_when_it_is_killed() {
    let sandbox = trained();
    let mut server = Running::server(&sandbox, "m");
    let text = "Je voudrais un zorglub.\n\nOù est le <b>zorglub</b> rouge ?\n";
    assert_eq!(
        server
            .send("POST /workbench/documents?name=a.md&from=fr&to=en", &[("x-tolmach", "1")], text)
            .1,
        r#"{"id":1}"#
    );
    let at = |method: &str, rest: &str| format!("{method} /workbench/documents/1{rest}");
    assert!(
        server.json(&at("GET", "/segments/1"), Value::Null)["text"]
            .as_str()
            .unwrap()
            .contains("<1>zorglub</1>")
    );
    server.json(
        &at("PUT", "/segments/0"),
        json!({ "text": "I would like a widget.", "confirm": true }),
    );
    let headers = [("x-tolmach", "1"), ("content-type", "application/json")];
    assert_eq!(
        server.send(&at("PUT", "/segments/1"), &headers, r#"{"text":"no tags","confirm":true}"#).0,
        400
    );

    server.child.kill().unwrap();
    server = Running::server(&sandbox, "m");
    assert_eq!(server.json(&at("GET", ""), Value::Null)["segments"][0]["status"], "finished");
    let help = server.json(&at("GET", "/segments/1"), Value::Null);
    let suggested = help["text"].as_str().unwrap();
    assert!(suggested.contains("<1>widget</1>"), "{suggested}");
    assert_eq!(
        server.json(&at("POST", "/segments/1/completion"), json!({ "text": suggested[..3] })),
        suggested[3..]
    );
    assert!(
        !server
            .json(&at("GET", "/segments/1/phrases/0"), Value::Null)
            .as_array()
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        server.json(&at("POST", "/concordance"), json!({ "text": "Zorglub" }))[0]["source"][1],
        "zorglub"
    );
    assert!(
        server
            .send(&at("GET", "/export"), &headers, "")
            .1
            .starts_with("I would like a widget.\n\nWhere")
    );
    assert_eq!(server.send(&at("GET", "/tmx"), &headers, "").1.matches("<tu>").count(), 1);
    server.json(&at("DELETE", ""), Value::Null);
    assert_eq!(server.send(&at("GET", ""), &headers, "").0, 404);
}

#[test]
#[ignore = "needs libretranslatepy"]
fn a_published_client_works_unchanged() {
    let sandbox = Sandbox::new();
    let server = Running::server(&sandbox, "en-tr");
    let script = "import sys, libretranslatepy\napi = libretranslatepy.LibreTranslateAPI(sys.argv[1])\n\
        print(api.translate('A girl eats an apple.', 'en', 'tr'), api.detect('The weather is nice today.')[0]['language'], api.languages()[1]['name'])";
    let output = Command::new("python3")
        .args(["-c", script, &server.address])
        .env("no_proxy", "127.0.0.1")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "Bir kız bir elma yiyor. en Turkish\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
