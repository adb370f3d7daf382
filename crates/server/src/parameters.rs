//! The parameters of a request to the API, which may come as JSON, as a form, or in the address.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use serde_json::{Map, Value};

use crate::guard::header;
use crate::{App, Refusal};

pub struct Parameters {
    values: Map<String, Value>,
    /// The name and the bytes of `file`.
    pub file: Option<(String, Bytes)>,
    /// The scheme and the host that the client knows the server by.
    pub origin: String,
}

impl Parameters {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name).filter(|own| !own.is_null())
    }

    pub fn missing(name: &str) -> Refusal {
        Refusal::bad(format!("Invalid request: missing {name} parameter"))
    }

    pub fn text(&self, name: &str) -> Result<&str, Refusal> {
        self.get(name).and_then(Value::as_str).ok_or_else(|| Parameters::missing(name))
    }
}

fn form(bytes: &[u8]) -> Result<Map<String, Value>, Refusal> {
    let pairs: Vec<(String, String)> = serde_urlencoded::from_bytes(bytes).map_err(Refusal::bad)?;
    // The parser puts this in the place of bytes that are no text.
    match pairs.iter().any(|own| own.1.contains('\u{FFFD}'))
        && !String::from_utf8_lossy(bytes).to_uppercase().contains("%EF%BF%BD")
    {
        true => Err(Refusal::bad("Invalid request: the form is not in UTF-8")),
        false => Ok(pairs.into_iter().map(|(name, value)| (name, value.into())).collect()),
    }
}

impl FromRequest<Arc<App>> for Parameters {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Parameters, Refusal> {
        let (headers, mut values, mut file) = (
            request.headers().clone(),
            form(request.uri().query().unwrap_or_default().as_bytes())?,
            None,
        );
        let kind = header(&headers, "content-type").unwrap_or_default().to_ascii_lowercase();
        if kind.starts_with("multipart/") {
            let mut parts = Multipart::from_request(request, app).await.map_err(Refusal::bad)?;
            while let Some(part) = parts.next_field().await.map_err(Refusal::bad)? {
                let (name, file_name) = (
                    part.name().unwrap_or_default().to_owned(),
                    part.file_name().map(str::to_owned),
                );
                let bytes = part.bytes().await.map_err(Refusal::bad)?;
                match file_name.filter(|_| name == "file") {
                    Some(own) => file = Some((own, bytes)),
                    None => {
                        _ = values
                            .insert(name, str::from_utf8(&bytes).map_err(Refusal::bad)?.into())
                    }
                }
            }
        } else {
            let bytes = Bytes::from_request(request, app).await.map_err(Refusal::bad)?;
            let is_json = kind.contains("json") && !bytes.is_empty();
            values.extend(if is_json {
                serde_json::from_slice(&bytes)
                    .map_err(|cause| Refusal::bad(format!("Invalid JSON format: {cause}")))?
            } else {
                form(&bytes)?
            });
        }
        app.check_key(&headers, values.get("api_key").and_then(Value::as_str))?;
        let scheme =
            header(&headers, "x-forwarded-proto").filter(|&own| own == "https").unwrap_or("http");
        Ok(Parameters {
            values,
            file,
            origin: format!("{scheme}://{}", header(&headers, "host").unwrap_or("localhost")),
        })
    }
}
