//! Resource Manager's errors and pages.

use serde_json::{Value as Json, json};

use crate::message::{Request, Response};

const PAGE_SIZE: usize = 4;

pub type Answer<T = Response> = Result<T, Refusal>;

#[derive(Clone)]
pub struct Refusal {
    status: u16,
    code: &'static str,
    message: String,
}

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn detail(&self) -> Json {
        json!({ "code": self.code, "message": self.message })
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        Self::json(refusal.status, json!({ "error": refusal.detail() }))
    }
}

/// Refuses with 400 unless `holds`.
pub fn require(holds: bool, code: &'static str, message: &str) -> Answer<()> {
    if holds { Ok(()) } else { Err(Refusal::new(400, code, message)) }
}

pub fn valid(holds: bool, message: &str) -> Answer<()> {
    require(holds, "InvalidParameter", message)
}

pub fn timestamp() -> String {
    jiff::Timestamp::now().to_string()
}

/// `json` without the keys that are null or an empty list, which Azure leaves out.
pub fn sparse(mut json: Json) -> Json {
    if let Json::Object(object) = &mut json {
        object
            .retain(|_, value| !value.is_null() && value.as_array().is_none_or(|v| !v.is_empty()));
    }
    json
}

/// One page of `items`. Every full page is followed by an empty one that still has a next.
pub fn page(request: &Request, items: &[Json]) -> Response {
    let number: usize = request.query("$skipToken").and_then(|n| n.parse().ok()).unwrap_or(0);
    let first = number.div_ceil(2).saturating_mul(PAGE_SIZE);
    let size = if number.is_multiple_of(2) { PAGE_SIZE } else { 0 };
    let mut body = json!({ "value": items.iter().skip(first).take(size).collect::<Vec<_>>() });
    if first.saturating_add(size) < items.len() {
        let mut query = request.query_pairs();
        query.insert("$skipToken".to_owned(), (number + 1).to_string());
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        body["nextLink"] = format!("{}{}?{query}", request.origin, request.path()).into();
    }
    Response::json(200, body)
}
