//! Fields by dotted path, as update masks name them.

use serde_json::Value as Json;

pub fn get<'a>(object: &'a Json, path: &str) -> &'a Json {
    path.split('.').fold(object, |value, key| &value[key])
}

pub fn text<'a>(object: &'a Json, path: &str) -> &'a str {
    get(object, path).as_str().unwrap_or_default()
}

/// Sets the field at a dotted path. Null clears it.
pub fn set(object: &mut Json, path: &str, value: Json) {
    match (path.split_once('.'), object) {
        (Some((key, _)), object) if value.is_null() && object[key].is_null() => {}
        (Some((key, rest)), object) => set(&mut object[key], rest, value),
        (None, Json::Object(fields)) if value.is_null() => drop(fields.remove(path)),
        (None, object) => object[path] = value,
    }
}
