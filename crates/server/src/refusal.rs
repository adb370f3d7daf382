//! An answer that says what was wrong.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn bad(message: impl ToString) -> Refusal {
        Refusal(StatusCode::BAD_REQUEST, message.to_string())
    }

    pub fn forbidden(message: &str) -> Refusal {
        Refusal(StatusCode::FORBIDDEN, message.to_owned())
    }

    pub fn too_large(message: String) -> Refusal {
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    pub fn not_found() -> Refusal {
        Refusal(StatusCode::NOT_FOUND, "there is no such thing here".to_owned())
    }

    pub fn busy() -> Refusal {
        Refusal(StatusCode::TOO_MANY_REQUESTS, "the server is busy; try again".to_owned())
    }

    pub fn failed(cause: impl ToString) -> Refusal {
        Refusal(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(cause: rusqlite::Error) -> Refusal {
        if cause == rusqlite::Error::QueryReturnedNoRows {
            Refusal::not_found()
        } else {
            Refusal::failed(cause)
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
