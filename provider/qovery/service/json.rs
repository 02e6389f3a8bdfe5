//! Reshaping of Qovery's JSON that tolerates whatever it answers.

use serde_json::Value as Json;

use crate::resource::wire::{put, take};

/// What is at a dotted path, or null.
pub fn at<'a>(json: &'a Json, path: &str) -> &'a Json {
    path.split('.').fold(json, |json, key| &json[key])
}

pub fn entries(map: &Json) -> impl Iterator<Item = (&String, &Json)> {
    map.as_object().into_iter().flatten()
}

pub fn items_mut<'a>(json: &'a mut Json, path: &str) -> &'a mut [Json] {
    let list = path.split('.').try_fold(json, |json, key| json.get_mut(key));
    list.and_then(Json::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Moves what is at one dotted path to another, converted. Does nothing if nothing is there.
pub fn convert(json: &mut Json, from: &str, to: &str, convert: impl FnOnce(Json) -> Json) {
    let found = take(json, from);
    if !found.is_null() {
        put(json, to, convert(found));
    }
}

pub fn rename(json: &mut Json, from: &str, to: &str) {
    convert(json, from, to, |same| same);
}

pub fn remove(json: &mut Json, paths: &[&str]) {
    for path in paths {
        take(json, path);
    }
}

/// Answers spell an unset field as null, which many fields of a request may not be.
pub fn remove_nulls(json: &mut Json) {
    match json {
        Json::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Json::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
