//! The API of LibreTranslate.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tolmach_corpus::Language;
use tolmach_decode::NBest;
use tolmach_documents::{Document, Format};
use tolmach_translator::{Detail, Translator};

use crate::languages::{detect, name};
use crate::parameters::Parameters;
use crate::{App, LONGEST_TEXT, Refusal, State};

const MOST_ALTERNATIVES: usize = 10;
/// The most characters of text in a file.
const LONGEST_DOCUMENT: usize = 5_000_000;

type Answer = Result<Json<Value>, Refusal>;

pub fn routes() -> Router<Arc<App>> {
    let description = get(async || {
        ([(header::CONTENT_TYPE, "application/json")], include_str!("../assets/openapi.json"))
    });
    Router::new()
        .route(
            "/translate",
            post(async |app: State, own: Parameters| {
                app.0.work(move |app| rayon::scope(|_| translate(app, &own))).await
            }),
        )
        .route(
            "/translate_file",
            post(async |app: State, own: Parameters| {
                app.0.work(move |app| translate_file(app, &own)).await
            }),
        )
        .route(
            "/detect",
            post(async |app: State, own: Parameters| {
                app.0.work(move |app| detect_language(app, &own)).await
            }),
        )
        .route("/download_file/{name}", get(download))
        .route("/languages", get(languages).post(languages))
        .route("/frontend/settings", get(settings))
        .route("/health", get(async || Json(json!({ "status": "ok" }))))
        .route("/openapi.json", description.clone())
        .route("/spec", description)
}

/// The texts of `q`, and whether they came as a list.
fn texts(parameters: &Parameters) -> Result<(Vec<&str>, bool), Refusal> {
    let list = parameters.get("q").and_then(Value::as_array);
    let texts = match list {
        Some(list) => list
            .iter()
            .map(|own| own.as_str().ok_or_else(|| Refusal::bad("Invalid request: q must be text")))
            .collect::<Result<_, _>>()?,
        None => vec![parameters.text("q")?],
    };
    if texts.iter().map(|own| own.chars().count().max(1)).sum::<usize>() > LONGEST_TEXT {
        return Err(Refusal::too_large(format!(
            "Invalid request: request exceeds text limit ({LONGEST_TEXT})"
        )));
    }
    Ok((texts, list.is_some()))
}

fn translate(app: &App, parameters: &Parameters) -> Answer {
    let ((texts, is_list), pair) =
        (texts(parameters)?, [parameters.text("source")?, parameters.text("target")?]);
    let wanted = parameters
        .get("alternatives")
        .map_or(Some(0), |own| own.as_str().map_or(own.to_string(), str::to_owned).parse().ok());
    let wanted: usize = wanted.filter(|&own| own <= MOST_ALTERNATIVES).ok_or_else(|| {
        Refusal::bad(format!("Invalid request: alternatives must be from 0 to {MOST_ALTERNATIVES}"))
    })?;
    let (translator, confidence) = app.choose(pair, &texts.join("\n"))?;
    let format = parameters.text("format").unwrap_or("text");
    let html = |text: &&str| {
        let document =
            Document::of_text(text, Format::Html, translator.languages()).map_err(Refusal::bad)?;
        String::from_utf8(translator.translate_document(&document).map_err(Refusal::failed)?)
            .map_err(Refusal::failed)
    };
    let found = match format {
        "text" | "" => translator.translate_texts(&texts),
        "html" => texts.iter().map(html).collect::<Result<_, _>>()?,
        _ => return Err(Refusal::bad(format!("{format} format is not supported"))),
    };
    let shaped = |mut each: Vec<Value>| if is_list { each.into() } else { each.swap_remove(0) };
    let mut answer =
        json!({ "translatedText": shaped(found.iter().map(|own| json!(own)).collect()) });
    if let Some(confidence) = confidence {
        answer["detectedLanguage"] = shaped(vec![
            json!({ "language": translator.languages()[0], "confidence": confidence });
            texts.len()
        ]);
    }
    if wanted > 0 {
        let others = |(text, best): (&&str, &String)| {
            let is_plain = format != "html" && !text.trim().contains('\n');
            let all = is_plain.then(|| {
                translator.translations(text, NBest::distinct(wanted + 1), Detail::Scores)
            });
            json!(Vec::from_iter(
                all.into_iter()
                    .flatten()
                    .map(|own| own.text)
                    .filter(|own| own != best.trim())
                    .take(wanted)
            ))
        };
        answer["alternatives"] = shaped(texts.iter().zip(&found).map(others).collect());
    }
    Ok(Json(answer))
}

/// Reads a file that has been sent, by the ending of its name.
pub fn read(name: &str, bytes: Vec<u8>, languages: &[Language; 2]) -> Result<Document, Refusal> {
    let known = || Vec::from_iter(Format::extensions()).join(", ");
    let format = Format::of(name.as_ref()).ok_or_else(|| {
        Refusal::bad(format!("Invalid request: file format not supported; expected {}", known()))
    })?;
    let document = Document::parse(name, bytes, format, languages).map_err(Refusal::bad)?;
    match document.segments().iter().map(|own| own.source.chars().count()).sum::<usize>() {
        ..=LONGEST_DOCUMENT => Ok(document),
        _ => Err(Refusal::too_large(format!(
            "{name} has more than {LONGEST_DOCUMENT} characters of text"
        ))),
    }
}

fn translate_file(app: &App, parameters: &Parameters) -> Answer {
    let (name, bytes) = parameters.file.as_ref().ok_or_else(|| Parameters::missing("file"))?;
    let (pair, mut sample) =
        ([parameters.text("source")?, parameters.text("target")?], String::new());
    if pair[0] == "auto" {
        sample.extend(
            read(name, bytes.to_vec(), &Default::default())?
                .segments()
                .iter()
                .take(100)
                .flat_map(|own| [&*own.source, "\n"]),
        );
    }
    let translator = app.choose(pair, &sample)?.0;
    let document = read(name, bytes.to_vec(), translator.languages())?;
    translator.check_languages(name, &document).map_err(Refusal::bad)?;
    let extension = Format::extensions()
        .find(|own| name.to_ascii_lowercase().ends_with(&format!(".{own}")))
        .unwrap_or("txt");
    let name = app
        .downloads
        .add(extension, translator.translate_document(&document).map_err(Refusal::failed)?)?;
    Ok(Json(json!({ "translatedFileUrl": format!("{}/download_file/{name}", parameters.origin) })))
}

/// As an attachment, so that no browser runs a page's scripts as this server's own.
pub fn attachment(bytes: impl Into<axum::body::Bytes>) -> impl IntoResponse {
    (
        [
            (header::CONTENT_TYPE, "application/octet-stream"),
            (header::CONTENT_DISPOSITION, "attachment"),
        ],
        bytes.into(),
    )
}

async fn download(app: State, Path(name): Path<String>) -> Result<impl IntoResponse, Refusal> {
    app.downloads.get(&name).map(attachment).ok_or_else(Refusal::not_found)
}

fn detect_language(app: &App, parameters: &Parameters) -> Answer {
    let found = detect(&texts(parameters)?.0.join("\n"), &app.languages());
    Ok(Json(
        found
            .iter()
            .map(|(language, confidence)| json!({ "language": language, "confidence": confidence }))
            .collect(),
    ))
}

async fn languages(app: State) -> Json<Value> {
    let describe = |language: &Language| {
        let targets = app
            .translators
            .iter()
            .map(Translator::languages)
            .filter(|own| own[0] == *language)
            .map(|own| &own[1]);
        json!({ "code": language, "name": name(language), "targets": Vec::from_iter(targets) })
    };
    Json(app.languages().into_iter().map(describe).collect())
}

async fn settings(app: State) -> Json<Value> {
    let side = |side: usize| {
        app.translators
            .first()
            .map(|own| &own.languages()[side])
            .map(|own| json!({ "code": own, "name": name(own) }))
    };
    Json(json!({
        "apiKeys": app.key.is_some(),
        "keyRequired": app.key.is_some(),
        "charLimit": LONGEST_TEXT,
        "frontendTimeout": 500,
        "suggestions": false,
        "filesTranslation": true,
        "supportedFilesFormat": Vec::from_iter(Format::extensions().map(|own| format!(".{own}"))),
        "language": { "source": side(0), "target": side(1) },
    }))
}
