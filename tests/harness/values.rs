//! Property values as JSON, with secrets and unknowns in their wire forms.

use prost_types::value::Kind;
use prost_types::{ListValue, Struct, Value};
use serde_json::{Value as Json, json};

pub const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";

/// The sentinels for an unknown string, bool, number, array, object, asset and archive.
pub const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

pub fn secret(value: impl Into<Json>) -> Json {
    json!({ SIGNATURE_KEY: SECRET_SIGNATURE, "value": value.into() })
}

pub fn unknown() -> Json {
    UNKNOWNS[0].into()
}

pub fn is_secret(value: &Json) -> bool {
    value[SIGNATURE_KEY] == SECRET_SIGNATURE
}

/// Whether it is unknown, inside a secret or not.
pub fn is_unknown(value: &Json) -> bool {
    peek(value).as_str().is_some_and(|text| UNKNOWNS.contains(&text))
}

pub fn holds_unknown(value: &Json) -> bool {
    let text = value.to_string();
    UNKNOWNS.iter().any(|sentinel| text.contains(sentinel))
}

/// What is inside its own secret mark, if it has one.
pub fn peek(value: &Json) -> &Json {
    if is_secret(value) { peek(&value["value"]) } else { value }
}

/// Without secret marks, at any depth.
pub fn reveal(value: &Json) -> Json {
    map_children(peek(value), reveal)
}

/// With every secret replaced by `"[secret]"`: what Pulumi would store unencrypted.
pub fn unprotected(value: &Json) -> Json {
    if is_secret(value) { "[secret]".into() } else { map_children(value, unprotected) }
}

/// An object's entries. Anything else has none.
pub fn entries(value: &Json) -> impl Iterator<Item = (&String, &Json)> {
    value.as_object().into_iter().flatten()
}

/// An array's items. Anything else has none.
pub fn items(value: &Json) -> impl Iterator<Item = &Json> {
    value.as_array().into_iter().flatten()
}

pub fn map_children(value: &Json, mut change: impl FnMut(&Json) -> Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(change).collect(),
        Json::Object(entries) => entries.iter().map(|(k, v)| (k.clone(), change(v))).collect(),
        scalar => scalar.clone(),
    }
}

/// `base` with `patch` laid over it: objects merge, a null removes, and all else replaces.
pub fn merged(base: &Json, patch: &Json) -> Json {
    let Some(patch) = patch.as_object().filter(|_| !is_secret(patch) && !is_secret(base)) else {
        return patch.clone();
    };
    let mut entries = base.as_object().cloned().unwrap_or_default();
    for (key, value) in patch {
        let old = entries.remove(key).unwrap_or_default();
        if !value.is_null() {
            entries.insert(key.clone(), merged(&old, value));
        }
    }
    entries.into()
}

/// Anything but an object gives an unset field.
pub fn to_struct(object: &Json) -> Option<Struct> {
    let fields = object.as_object()?.iter().map(|(key, value)| (key.clone(), to_value(value)));
    Some(Struct { fields: fields.collect() })
}

fn to_value(value: &Json) -> Value {
    let kind = match value {
        Json::Null => Kind::NullValue(0),
        Json::Bool(flag) => Kind::BoolValue(*flag),
        Json::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Json::String(text) => Kind::StringValue(text.clone()),
        Json::Array(items) => {
            Kind::ListValue(ListValue { values: items.iter().map(to_value).collect() })
        }
        Json::Object(_) => Kind::StructValue(to_struct(value).unwrap()),
    };
    Value { kind: Some(kind) }
}

/// An unset field gives null.
pub fn from_struct(bag: Option<Struct>) -> Json {
    let Some(bag) = bag else { return Json::Null };
    bag.fields.into_iter().map(|(key, value)| (key, from_value(value))).collect()
}

fn from_value(value: Value) -> Json {
    match value.kind.expect("a value without a kind makes the engine panic") {
        Kind::NullValue(_) => Json::Null,
        Kind::BoolValue(flag) => flag.into(),
        Kind::NumberValue(number) if number as i64 as f64 == number => (number as i64).into(),
        Kind::NumberValue(number) => number.into(),
        Kind::StringValue(text) => text.into(),
        Kind::ListValue(list) => list.values.into_iter().map(from_value).collect(),
        Kind::StructValue(bag) => from_struct(Some(bag)),
    }
}

/// Inputs or outputs without the provider's private record.
pub fn without_record(properties: &Json) -> Json {
    let entries = properties.as_object().into_iter().flatten();
    let public = entries.filter(|(key, _)| !key.starts_with("__flotilla"));
    public.map(|(key, value)| (key.clone(), value.clone())).collect()
}
