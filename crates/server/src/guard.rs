//! What every request must pass: where it comes from, its key, its size, and the load.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;

use crate::{App, LARGEST_REQUEST, Refusal};

/// A request must have arrived in this time.
const PATIENCE: Duration = Duration::from_secs(30);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl App {
    /// The key may be a parameter, as LibreTranslate has it, or a bearer token.
    pub(crate) fn check_key(
        &self,
        headers: &HeaderMap,
        parameter: Option<&str>,
    ) -> Result<(), Refusal> {
        let bearer = header(headers, "authorization").and_then(|own| own.strip_prefix("Bearer "));
        let fits = |key: &String| {
            [bearer, parameter]
                .iter()
                .flatten()
                .any(|given| given.as_bytes().ct_eq(key.as_bytes()).into())
        };
        self.key
            .as_ref()
            .is_none_or(fits)
            .then_some(())
            .ok_or_else(|| Refusal::forbidden("Invalid API key"))
    }
}

fn check(app: &App, request: &Request) -> Result<(), Refusal> {
    let (headers, is_workbench) =
        (request.headers(), request.uri().path().starts_with("/workbench/"));
    let host = header(headers, "host").unwrap_or("localhost");
    // Another site can point its own name at this computer, and its pages are then of the same origin.
    let is_local = |own: Authority| {
        own.host() == "localhost"
            || own.host().trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    if app.key.is_none() && !host.parse().is_ok_and(is_local) {
        return Err(Refusal::forbidden("without a key, the server answers only as localhost"));
    }
    // A browser's extension, which is no site, may use the API.
    let is_foreign = |origin: &str| match origin.split_once("://") {
        Some(("http" | "https", other)) => other != host,
        Some((scheme, _)) => is_workbench || !scheme.ends_with("-extension"),
        None => true,
    };
    // No form, link or image can add a header.
    if header(headers, "origin").is_some_and(is_foreign)
        || is_workbench && header(headers, "x-tolmach").is_none()
    {
        return Err(Refusal::forbidden("pages of other sites may not use this server"));
    }
    if header(headers, "content-length")
        .and_then(|own| own.parse().ok())
        .is_some_and(|length: usize| length > LARGEST_REQUEST)
    {
        return Err(too_large());
    }
    if is_workbench { app.check_key(headers, None) } else { Ok(()) }
}

fn too_large() -> Refusal {
    Refusal::too_large(format!("a request may have {} MB", LARGEST_REQUEST >> 20))
}

pub async fn guard(
    State((app, room)): State<(Arc<App>, Arc<Semaphore>)>,
    request: Request,
    next: Next,
) -> Response {
    let answer = async {
        check(&app, &request)?;
        let (_place, (parts, body)) =
            (room.try_acquire().map_err(|_| Refusal::busy())?, request.into_parts());
        let late = |_| {
            Refusal(StatusCode::REQUEST_TIMEOUT, "the request did not arrive in time".to_owned())
        };
        let bytes = tokio::time::timeout(PATIENCE, to_bytes(body, LARGEST_REQUEST))
            .await
            .map_err(late)?
            .map_err(|_| too_large())?;
        Ok::<_, Refusal>(next.run(Request::from_parts(parts, Body::from(bytes))).await)
    };
    let mut response = answer.await.into_response();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
