//! The forms that recur in Qovery's requests and answers.

use serde_json::{Value as Json, json};

use crate::json::{items, take, text};

/// The objects in the answer to a list call.
pub fn results(answer: &Json) -> &[Json] {
    items(&answer["results"])
}

pub fn into_results(mut answer: Json) -> Vec<Json> {
    match take(&mut answer, "results") {
        Json::Array(objects) => objects,
        _ => Vec::new(),
    }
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
    present.map(|field| (*field, answer[*field].clone())).collect()
}
