//! The forms that recur in Qovery's requests and answers.

use serde_json::{Value as Json, json};

use super::CHECK_THE_ADDRESS;
use crate::json::{self, items, take, text};
use crate::operation::{Error, ErrorKind, Result};

/// The objects in the answer to a list call.
pub fn results(answer: &Json) -> Result<&[Json]> {
    match answer.get("results") {
        Some(Json::Array(objects)) => Ok(objects),
        Some(Json::Null) => Ok(&[]),
        _ => Err(off_contract("`results`")),
    }
}

pub fn into_results(mut answer: Json) -> Result<Vec<Json>> {
    results(&answer)?;
    match take(&mut answer, "results") {
        Json::Array(objects) => Ok(objects),
        _ => Ok(Vec::new()),
    }
}

/// `answer`, if it has the `field` that every such answer of Qovery's has.
pub fn holding(answer: Json, field: &str) -> Result<Json> {
    if answer[field].is_null() { Err(off_contract(&format!("`{field}`"))) } else { Ok(answer) }
}

/// For a successful answer that is not Qovery's, and so says nothing about the object.
pub fn off_contract(lacking: &str) -> Error {
    Error::new(format!("Qovery's answer has no {lacking}"))
        .with_kind(ErrorKind::Uncertain)
        .with_hint(CHECK_THE_ADDRESS)
}

/// The IDs of a list of objects, such as the groups attached to a service.
pub fn ids_in(objects: &Json) -> Vec<String> {
    items(objects).iter().map(|object| text(&object["id"]).to_owned()).collect()
}

/// The reverse of [`ids_in`].
pub fn references(ids: &[String]) -> Json {
    ids.iter().map(|id| json!({ "id": id })).collect()
}

/// These fields of `answer`. A PUT resets what it omits, so it starts from the ones that we do
/// not declare.
pub fn only(answer: &Json, fields: &[&str]) -> Json {
    let present = fields.iter().filter(|field| !answer[**field].is_null());
    json::object(present.map(|field| (*field, answer[*field].clone())))
}
