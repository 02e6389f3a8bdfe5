//! The kind Secret in manifests.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::documents::{Document, Documents};
use crate::kubernetes::packed::{Fields, Packed};
use crate::operation::redact;

pub const SECRET: &str = "Secret";

/// The server would never remove a key that was applied as `stringData`, nor see it drift.
pub fn encode_string_data(secret: &mut Fields) {
    let encoded = secret.get("stringData").and_then(Packed::fields).and_then(|plain| {
        let entries = plain.into_iter().map(|(key, value)| {
            let plain = if value.is_null() { String::new() } else { value.text()? };
            Some((key, BASE64_STANDARD.encode(plain).as_str().into()))
        });
        entries.collect::<Option<Fields>>()
    });
    if let Some(encoded) = encoded {
        let mut data = secret.get("data").and_then(Packed::fields).unwrap_or_default();
        data.extend(encoded);
        secret.insert("data".to_owned(), data.into());
        secret.remove("stringData");
    }
}

/// Errs on the side of secrecy for text that cannot be read.
pub fn holds_secret(manifest: &str) -> bool {
    let has_one =
        |documents: Documents| documents.0.iter().any(|each| each.identity.kind == SECRET);
    manifest.contains(SECRET) && Documents::parse(manifest).map_or(true, has_one)
}

/// Nothing unless `document` is a Secret.
fn data(document: &Document) -> Fields {
    let secret = (document.identity.kind == SECRET).then(|| document.packed.fields()).flatten();
    secret.and_then(|secret| secret.get("data")?.fields()).unwrap_or_default()
}

/// Refuses a key that the server would, as its message would quote what may be half a password.
pub fn check_keys(document: &Document) -> Result<(), String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if document.api_version != "v1" || data(document).keys().all(|key| key.chars().all(is_allowed))
    {
        return Ok(());
    }
    Err(format!(
        "a key of {document} has a character other than letters, digits, `-`, `_` and `.`; if a \
         value holds a comma, put it in quotes"
    ))
}

/// Masks the Secrets' data from now on, whichever resource's message it turns up in.
pub fn mask(documents: &Documents) {
    for encoded in documents.0.iter().flat_map(|each| data(each).into_values()) {
        let encoded = encoded.text().unwrap_or_default();
        let decoded = BASE64_STANDARD.decode(&encoded).unwrap_or_default();
        redact::remember_spelling(&encoded);
        redact::remember(&String::from_utf8_lossy(&decoded));
    }
}
