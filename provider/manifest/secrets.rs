//! The kind Secret in manifests.

use base64::prelude::{BASE64_STANDARD, Engine as _};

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

fn data(secret: &Packed) -> Fields {
    secret.fields().and_then(|secret| secret.get("data")?.fields()).unwrap_or_default()
}

/// Whether the server would take every key. If not, its message could quote half a password.
pub fn has_valid_keys(secret: &Packed) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    data(secret).keys().all(|key| key.chars().all(is_allowed))
}

/// Masks the Secret's data from now on, whichever resource's message it turns up in.
pub fn mask(secret: &Packed) {
    for encoded in data(secret).into_values() {
        let encoded = encoded.text().unwrap_or_default();
        let decoded = BASE64_STANDARD.decode(&encoded).unwrap_or_default();
        redact::mask_spelling(&encoded);
        redact::mask(&String::from_utf8_lossy(&decoded));
    }
}
