//! Secrets in manifests: the kind, and text that a program has put into any other.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value as Json;

use super::documents::Documents;
use crate::json::{merge, text};
use crate::operation::redact;

/// Outside a Secret, a shorter value is most likely a word that messages need, such as `Always`.
const SHORTEST_MASKED: usize = 8;

pub fn is_secret(object: &Json) -> bool {
    object["kind"] == "Secret"
}

/// The server would never remove a key that was applied as `stringData`, nor see it drift.
pub fn encode_string_data(secret: &mut Json) {
    let is_built_in = is_secret(secret) && secret["apiVersion"] == "v1";
    let plain = secret["stringData"].as_object().filter(|_| is_built_in);
    let encoded = plain.and_then(|plain| {
        let entries = plain.iter().map(|(key, value)| {
            Some((key, BASE64_STANDARD.encode(if value.is_null() { "" } else { value.as_str()? })))
        });
        entries.collect::<Option<Json>>()
    });
    if let (Some(encoded), Json::Object(secret)) = (encoded, secret) {
        secret.remove("stringData");
        merge(secret.entry("data").or_insert(Json::Null), &encoded);
    }
}

/// Errs on the side of secrecy for text that cannot be read.
pub fn holds_secret(manifest: &str) -> bool {
    let has_one = |documents: Documents| documents.0.iter().any(|each| is_secret(&each.object));
    manifest.contains("Secret") && Documents::parse(manifest).map_or(true, has_one)
}

/// Masks the values that a webhook might quote. In a secret manifest any of them may be the secret.
pub fn mask(manifest: &str, documents: &Documents) {
    let names: HashSet<_> = documents.0.iter().map(|each| each.identity.name.as_str()).collect();
    let all_secret = redact::is_remembered(manifest);
    for document in &documents.0 {
        let data = document.object["data"].as_object().filter(|_| is_secret(&document.object));
        for encoded in data.into_iter().flat_map(|data| data.values()).map(text) {
            let decoded = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            redact::remember(encoded);
            redact::remember(&String::from_utf8_lossy(&decoded));
        }
        if all_secret {
            let namespace = document.identity.namespace.as_deref().unwrap_or_default();
            let public = format!("{} {namespace} {document}", document.api_version());
            mask_values(&document.object, &|value| names.contains(value) || public.contains(value));
        }
    }
}

fn mask_values(value: &Json, is_public: &dyn Fn(&str) -> bool) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| mask_values(item, is_public)),
        Json::Object(fields) => fields.values().for_each(|field| mask_values(field, is_public)),
        Json::String(text) if text.len() >= SHORTEST_MASKED && !is_public(text) => {
            redact::remember(text)
        }
        _ => {}
    }
}
