//! What the API answers: a document, or a refusal.

use serde_json::Value;

pub type Result<T = Reply> = std::result::Result<T, Refusal>;

pub enum Reply {
    Json(u16, Value),
    Yaml(String),
    Empty(u16),
}

pub struct Refusal {
    pub status: u16,
    pub detail: String,
}

pub fn ok(document: Value) -> Result {
    Ok(Reply::Json(200, document))
}

pub fn refusal(status: u16, detail: impl Into<String>) -> Refusal {
    Refusal { status, detail: detail.into() }
}

/// Refuses the request as bad unless `condition` holds.
pub fn require(condition: bool, detail: impl Into<String>) -> Result<()> {
    if condition { Ok(()) } else { Err(refusal(400, detail)) }
}
