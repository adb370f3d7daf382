//! The workbench's page, and what it asks of the server.

use std::ops::Range;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use tolmach_documents::{Format, Link, Segment, Status, Target, marks, write_tmx};
use tolmach_translator::Translator;

use super::{Opened, Saved, Workbench, pair};
use crate::api::attachment;
use crate::languages::name;
use crate::{App, Refusal, State, lock};

/// The least percentage of a match that is shown, and the most matches.
const MATCHES: (u8, usize) = (60, 4);
const OCCURRENCES: usize = 20;
/// The most bytes of a segment's translation.
const LONGEST_TARGET: usize = 100_000;

type Answer = Result<Json<Value>, Refusal>;

pub fn routes() -> Router<Arc<App>> {
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || ([(CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))], text))
    };
    Router::new()
        .route("/", asset("html", include_str!("../../assets/workbench.html")))
        .route("/workbench.css", asset("css", include_str!("../../assets/workbench.css")))
        .route("/workbench.js", asset("javascript", include_str!("../../assets/workbench.js")))
        .route("/workbench/documents", get(list).post(add))
        .route("/workbench/documents/{id}", get(show).delete(remove))
        .route("/workbench/documents/{id}/export", get(export))
        .route("/workbench/documents/{id}/tmx", get(export_tmx))
        .route("/workbench/documents/{id}/concordance", post(concordance))
        .route("/workbench/documents/{id}/segments/{position}", get(help).put(save))
        .route("/workbench/documents/{id}/segments/{position}/completion", post(complete))
        .route("/workbench/documents/{id}/segments/{position}/phrases/{phrase}", get(alternatives))
}

async fn with_document<T: Send + 'static>(
    app: State,
    id: i64,
    work: impl FnOnce(&Workbench, &Translator, &Opened) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let work = move |app: &App| {
        let opened = app.workbench.opened(&app.translators, id)?;
        work(&app.workbench, &app.translators[opened.translator], &opened)
    };
    app.0.work(work).await
}

async fn list(app: State) -> Answer {
    let work = |app: &App| {
        let pairs = app
            .translators
            .iter()
            .map(|own| json!({ "tags": pair(own), "names": own.languages().each_ref().map(name) }));
        let documents = app.workbench.stored(|store| store.documents())?;
        Ok(Json(
            json!({ "pairs": Vec::from_iter(pairs), "documents": documents, "extensions": Vec::from_iter(Format::extensions()) }),
        ))
    };
    app.0.work(work).await
}

#[derive(Deserialize)]
struct Upload {
    name: String,
    from: String,
    to: String,
}

async fn add(app: State, Query(Upload { name, from, to }): Query<Upload>, bytes: Bytes) -> Answer {
    app.0
        .work(move |app| {
            Ok(Json(
                json!({ "id": app.workbench.add(app.choose([&from, &to], "")?.0, &name, &bytes)? }),
            ))
        })
        .await
}

async fn remove(app: State, Path(id): Path<i64>) -> Answer {
    app.0
        .work(move |app| app.workbench.remove(&app.translators, id).map(|()| Json(json!({}))))
        .await
}

async fn show(app: State, Path(id): Path<i64>) -> Answer {
    let work = |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let describe = |(segment, target): (&Segment, Option<Target>)| match target {
            Some(own) => {
                json!({ "source": segment.source, "target": own.text, "status": if own.is_reviewed { Status::Finished } else { Status::Draft } })
            }
            None => {
                json!({ "source": segment.source, "target": segment.target.as_deref().unwrap_or_default(), "status": segment.status })
            }
        };
        let segments = Vec::from_iter(
            opened.document.segments().iter().zip(workbench.targets(opened)?).map(describe),
        );
        let directions = translator
            .languages()
            .each_ref()
            .map(|own| if own.is_right_to_left() { "rtl" } else { "ltr" });
        Ok(Json(
            json!({ "name": opened.listed.name, "languages": opened.listed.languages, "directions": directions, "segments": segments }),
        ))
    };
    with_document(app, id, work).await
}

async fn help(app: State, Path((id, position)): Path<(i64, usize)>) -> Answer {
    let work = move |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let (suggestion, source) = (
            workbench.suggestion(translator, opened, position)?,
            marks::plain(&opened.segment(position)?.source),
        );
        let learnt = lock(&workbench.learnt[opened.translator]);
        let memories = [&learnt.memory].into_iter().chain(translator.memory());
        let mut matches =
            Vec::from_iter(memories.flat_map(|own| own.matches(&source, MATCHES.0, MATCHES.1)));
        matches.sort_by_key(|own| std::cmp::Reverse(own.percent));
        matches.truncate(MATCHES.1);
        // A browser counts in UTF-16.
        let sides = suggestion.sides();
        let units = |side: usize, span: &Range<usize>| {
            [span.start, span.end].map(|at| sides[side][..at].encode_utf16().count())
        };
        let spans = |links: &[Link]| {
            Vec::from_iter(links.iter().map(|link| [0, 1].map(|side| units(side, &link[side]))))
        };
        let terms = Vec::from_iter(
            translator.terms(&source).into_iter().map(|term| [&source[term.span], term.target]),
        );
        Ok(Json(json!({
            "text": suggestion.text,
            "sides": sides,
            "links": spans(suggestion.links()),
            "phrases": spans(suggestion.phrases()),
            "matches": matches,
            "terms": terms,
        })))
    };
    with_document(app, id, work).await
}

async fn alternatives(
    app: State,
    Path((id, position, phrase)): Path<(i64, usize, usize)>,
) -> Answer {
    with_document(app, id, move |own, translator, opened| {
        Ok(Json(json!(
            translator.alternatives(&*own.suggestion(translator, opened, position)?, phrase)
        )))
    })
    .await
}

#[derive(Deserialize)]
struct Typed {
    text: String,
    #[serde(default)]
    confirm: bool,
    suggested: Option<String>,
}

impl Typed {
    fn checked(self) -> Result<Typed, Refusal> {
        let fits =
            self.text.len().max(self.suggested.as_ref().map_or(0, String::len)) <= LONGEST_TARGET;
        fits.then_some(self).ok_or_else(|| {
            Refusal::too_large(format!("a translation may have {LONGEST_TARGET} bytes"))
        })
    }
}

async fn complete(
    app: State,
    Path((id, position)): Path<(i64, usize)>,
    Json(typed): Json<Typed>,
) -> Answer {
    let text = typed.checked()?.text;
    with_document(app, id, move |own, translator, opened| {
        Ok(Json(json!(translator.complete(&*own.suggestion(translator, opened, position)?, &text))))
    })
    .await
}

async fn save(
    app: State,
    Path((id, position)): Path<(i64, usize)>,
    Json(typed): Json<Typed>,
) -> Answer {
    let Typed { text, confirm, suggested } = typed.checked()?;
    let work = move |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let segment = opened.segment(position)?;
        let fault = match segment.status {
            Status::Locked => Some("This segment is not to be translated."),
            _ if confirm && text.trim().is_empty() => Some("The translation is empty."),
            _ if confirm && !segment.accepts(&text) => {
                Some("The translation needs each tag of the source once, properly nested.")
            }
            _ => None,
        };
        fault.map_or(Ok(()), |own| Err(Refusal::bad(own)))?;
        let saved = Saved {
            document: id,
            position: position as i64,
            is_confirmed: confirm,
            source: segment.source.clone(),
            target: text,
            suggested,
        };
        workbench.save(translator, opened, &saved).map(|()| Json(json!({})))
    };
    with_document(app, id, work).await
}

async fn concordance(app: State, Path(id): Path<i64>, Json(typed): Json<Typed>) -> Answer {
    let words = typed.checked()?.text;
    let work = move |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let learnt = lock(&workbench.learnt[opened.translator]);
        let memories = [&learnt.memory].into_iter().chain(translator.memory());
        Ok(Json(json!(Vec::from_iter(
            memories.flat_map(|own| own.concordance(&words, OCCURRENCES)).take(OCCURRENCES)
        ))))
    };
    with_document(app, id, work).await
}

/// What nobody has translated is the machine's, and like a draft is marked for review where the format can.
async fn export(app: State, Path(id): Path<i64>) -> Result<impl IntoResponse, Refusal> {
    let work = |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let (targets, learnt) =
            (workbench.targets(opened)?, lock(&workbench.learnt[opened.translator]));
        let fill = |(segment, target): (&Segment, Option<Target>)| {
            let machine =
                || Target::unreviewed(translator.translate_adapted(&learnt, &segment.source));
            let found = target.or_else(|| (segment.status == Status::Open).then(machine))?;
            Some(Target { text: segment.mend(found.text), ..found })
        };
        let targets: Vec<_> =
            opened.document.segments().par_iter().zip(targets).map(fill).collect();
        opened.document.write(&targets).map(attachment).map_err(Refusal::bad)
    };
    with_document(app, id, work).await
}

/// The confirmed and the finished segments.
async fn export_tmx(app: State, Path(id): Path<i64>) -> Result<impl IntoResponse, Refusal> {
    let work = |workbench: &Workbench, translator: &Translator, opened: &Opened| {
        let unit = |(segment, target): (&Segment, Option<Target>)| {
            let old = segment.target.clone().filter(|_| segment.status == Status::Finished);
            let target = target.filter(|own| own.is_reviewed).map(|own| own.text).or(old)?;
            Some(([&segment.source, &target].map(|own| marks::plain(own)), None))
        };
        let (units, mut bytes) = (
            opened.document.segments().iter().zip(workbench.targets(opened)?).filter_map(unit),
            Vec::new(),
        );
        write_tmx(&mut bytes, translator.languages(), units)
            .map_err(Refusal::failed)
            .map(|()| attachment(bytes))
    };
    with_document(app, id, work).await
}
