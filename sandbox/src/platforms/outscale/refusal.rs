//! OKS's errors.

use serde_json::{Value as Json, json};

/// The body of a success, without its `ResponseContext`.
pub type Answer = Result<Json, Refusal>;

pub struct Refusal {
    pub status: u16,
    details: Json,
}

impl Refusal {
    pub fn new(status: u16, details: impl Into<String>) -> Self {
        Self { status, details: details.into().into() }
    }

    /// A request that does not fit the schema. `place` is where in it.
    pub fn malformed(place: &[&str], message: &str) -> Self {
        Self {
            status: 422,
            details: json!([{ "loc": place, "msg": message, "type": "value_error" }]),
        }
    }

    pub fn body(self) -> Json {
        let kind = match self.status {
            400 => "InvalidResource",
            403 => "ForbiddenError",
            404 => "NotFoundError",
            408 => "TimeoutError",
            409 => "ResourceConflict",
            422 => "ValidationError",
            423 => "LockedResource",
            501 => "ResourceNotImplemented",
            503 => "ResourceIsNotReady",
            _ => "InternalError",
        };
        json!({ "Errors": [{ "Type": kind, "Code": self.status.to_string(), "Details": self.details }] })
    }
}

/// Refuses the request if `is_wrong`.
pub fn refuse_if(is_wrong: bool, status: u16, details: impl Into<String>) -> Result<(), Refusal> {
    if is_wrong { Err(Refusal::new(status, details)) } else { Ok(()) }
}
