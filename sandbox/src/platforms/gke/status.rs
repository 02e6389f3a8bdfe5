//! Google's errors: a gRPC code, and the HTTP status that it travels under.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::message::Response;

pub type Answer<T = Json> = Result<T, Status>;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Cancelled = 1,
    InvalidArgument = 3,
    DeadlineExceeded = 4,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    Internal = 13,
    Unavailable = 14,
    Unauthenticated = 16,
}

impl Code {
    pub fn of_http(status: u16) -> Self {
        match status {
            401 => Self::Unauthenticated,
            403 => Self::PermissionDenied,
            404 => Self::NotFound,
            409 => Self::Aborted,
            429 => Self::ResourceExhausted,
            502 | 503 => Self::Unavailable,
            504 => Self::DeadlineExceeded,
            ..500 => Self::InvalidArgument,
            _ => Self::Internal,
        }
    }

    fn http(self) -> u16 {
        match self {
            Self::InvalidArgument | Self::FailedPrecondition => 400,
            Self::Unauthenticated => 401,
            Self::PermissionDenied => 403,
            Self::NotFound => 404,
            Self::AlreadyExists | Self::Aborted => 409,
            Self::ResourceExhausted => 429,
            Self::Cancelled => 499,
            Self::Internal => 500,
            Self::Unavailable => 503,
            Self::DeadlineExceeded => 504,
        }
    }

    pub fn saying(self, message: impl Into<String>) -> Status {
        Status { code: self, message: message.into(), reason: None }
    }
}

#[derive(Clone)]
pub struct Status {
    code: Code,
    pub message: String,
    pub reason: Option<&'static str>,
}

impl Status {
    pub fn response(&self) -> Response {
        self.response_with(self.code.http())
    }

    pub fn response_with(&self, http: u16) -> Response {
        let mut error = json!({ "code": http, "message": self.message, "status": self.code });
        if let Some(reason) = self.reason {
            let kind = "type.googleapis.com/google.rpc.ErrorInfo";
            error["details"] = json!([{ "@type": kind, "reason": reason }]);
        }
        Response::json(http, json!({ "error": error }))
    }

    /// The form that it has inside an operation.
    pub fn numeric(&self) -> Json {
        json!({ "code": self.code as u8, "message": self.message })
    }
}

pub fn invalid(message: impl Into<String>) -> Status {
    Code::InvalidArgument.saying(message)
}

pub fn not_found(name: &str) -> Status {
    Code::NotFound.saying(format!("Resource '{name}' was not found"))
}

/// Refuses an argument unless the rule `holds`.
pub fn require(holds: bool, rule: impl Into<String>) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid(rule)) }
}
