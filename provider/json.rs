//! Reads and reshapes a vendor's JSON. Nothing here fails or panics, whatever the vendor answers:
//! what is absent or of another type counts as empty. A `path` is keys joined by dots.

use serde_json::{Map, Value as Json};

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

pub fn object(entries: impl Iterator<Item = (impl Into<String>, Json)>) -> Json {
    Json::Object(map(entries))
}

/// `collect` would compile a sort for each caller's iterator. Through a `Vec`, all share one.
pub fn map(entries: impl Iterator<Item = (impl Into<String>, Json)>) -> Map<String, Json> {
    Map::from_iter(Vec::from_iter(entries.map(|(key, value)| (key.into(), value))))
}

pub fn at<'a>(json: &'a Json, path: &str) -> &'a Json {
    path.split('.').fold(json, |json, key| &json[key])
}

pub fn items_mut<'a>(json: &'a mut Json, path: &str) -> &'a mut [Json] {
    let list = path.split('.').try_fold(json, |json, key| json.get_mut(key));
    list.and_then(Json::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Removes and returns what is at `path`.
pub fn take(json: &mut Json, path: &str) -> Json {
    match path.split_once('.') {
        Some((key, rest)) => json.get_mut(key).map_or(Json::Null, |inner| take(inner, rest)),
        None => json.as_object_mut().and_then(|object| object.remove(path)).into(),
    }
}

/// Sets what is at `path`. Unlike indexing, it does not panic on an answer of another type.
pub fn put(json: &mut Json, path: &str, value: Json) {
    let mut at = json;
    for key in path.split('.') {
        if !at.is_object() {
            *at = Json::Null;
        }
        at = &mut at[key];
    }
    *at = value;
}

/// Moves what is at one path to another, converted. Does nothing if nothing is there.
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

/// Lays `top` over `base`, map by map. Anything else is replaced.
pub fn merge(base: &mut Json, top: &Json) {
    match (base, top) {
        (Json::Object(base), Json::Object(top)) => {
            for (key, value) in top {
                merge(base.entry(key).or_insert(Json::Null), value);
            }
        }
        (base, top) => *base = top.clone(),
    }
}
